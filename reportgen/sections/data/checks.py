"""These findings and rules have their evidence in the section on data."""

import hashlib
import re
from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import amount, counted, number, percent, quoted
from reportgen.decision.review import BROKEN, FEW_EVENTS, Check, Observation, Review

FEW_GROUPS = 30


def uncertain_reading(review: Review) -> Iterator[Observation]:
    for doubt in review.doubts:
        # An answer closes this doubt alone. Counts and dates in its cause change from build to build.
        digest = hashlib.sha256(re.sub(r"\(.*?\)|[\d,.]+", "", doubt.cause).encode("utf-8", "replace")).hexdigest()
        yield Observation(None, doubt.cause, doubt.cure, about=digest[:6])


def not_probabilities(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        if model.probability_sum is not None:
            yield Observation(
                model.name,
                f"The class columns of {model.name} add up to {number(model.probability_sum)} in some rows, not to 1,"
                " so they are treated as raw scores.",
                "Save the probability of every class.",
                {"sum": model.probability_sum},
            )


def few_events(review: Review) -> Iterator[Observation]:
    label, count = review.scarcest()
    if count < FEW_EVENTS and not (review.facts.units and any(few_groups(review))):
        rows = (
            counted(round(count), "row")
            if review.facts.plain
            else f"the equivalent of {amount(round(count, 1))} independent rows"
        )
        message = (
            f"The class {quoted(label)} has only {rows}, so the figures that depend on it are rough."
            if count
            else f"No row is of the class {quoted(label)}, so the figures that need both classes have no value."
        )
        action = f"Collect more test rows of {quoted(label)} before deciding."
        scarce = sum(0 < events < FEW_EVENTS for events in review.facts.events)
        if count and scarce > 1:
            every = "Both" if scarce == len(review.facts.classes) == 2 else f"{scarce:,}"
            message = f"{every} classes have few rows ({quoted(label)} has only {rows}), so the figures are rough."
            action = "Collect more test rows before deciding."
        yield Observation(None, message, action, {"rows": count}, label=label)


def few_groups(review: Review) -> Iterator[Observation]:
    groups = review.facts.units or review.facts.rows
    if review.options.group and groups < FEW_GROUPS:
        yield Observation(
            None,
            f"There are only {groups} groups, so intervals and tests are rough.",
            "Collect test rows from more groups.",
            {"groups": groups},
        )


def imbalance(review: Review) -> Iterator[Observation]:
    support = review.facts.support
    majority, accuracy = review.facts.classes[int(np.argmax(support))], float(support.max() / review.facts.total_weight)
    rarest = int(np.argmin(np.where(support > 0, support, np.inf)))
    if review.facts.task != "multilabel" and support.max() > 4 * support[rarest]:
        share, name = float(support[rarest] / review.facts.total_weight), quoted(review.facts.classes[rarest])
        if accuracy > 0.5:
            how = (
                f"{name} is {percent(share)} of the rows{' in use' * bool(review.options.prevalence)}, and always"
                f" answering {quoted(majority)} is right"
                f" {percent(accuracy)} of the time"
            )
        else:
            how = f"{quoted(majority)} is {support.max() / support[rarest]:,.1f} times as common as {name}"
        yield Observation(
            None,
            f"The classes are imbalanced: {how}.",
            "Read precision and recall rather than accuracy.",
            {"minority_share": share, "majority_accuracy": accuracy},
        )


def rows_dropped(review: Review) -> Iterator[Observation]:
    dropped, rows = review.facts.dropped, review.facts.rows
    if dropped >= 0.05 * (rows + dropped):
        yield Observation(
            None,
            f"{dropped:,} of {rows + dropped:,} rows were incomplete and dropped for every model; they may be the hard"
            " ones.",
            "Find out why those rows have no prediction.",
            {"rows": dropped},
        )


CHECKS = (
    Check(uncertain_reading, "warning", 0),
    Check(not_probabilities, "warning", 70, BROKEN),
    Check(few_groups, "warning", 130),
    Check(few_events, "warning", 140),
    Check(rows_dropped, "warning", 150),
    Check(imbalance, "info", 180),
)

"""Checks that the rows can carry a conclusion."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.case import FEW_EVENTS, Case, Hit
from reportgen.wording import amount, counted, percent, quoted

FEW_GROUPS = 30


def uncertain_reading(case: Case) -> Iterator[Hit]:
    return (Hit(None, doubt.cause, doubt.cure) for doubt in case.doubts)


def validation_overlap(case: Case) -> Iterator[Hit]:
    if case.validation and (rows := case.validation.overlap):
        total = case.validation.data.rows
        share = f"All {total:,}" if rows >= total else f"About {rows:,} of the {total:,}"
        yield Hit(
            None,
            f"{share} validation rows are also test rows, so the thresholds were tuned on rows that judge them.",
            "Keep the two sets apart, or leave out --validation to cross-fit.",
            {"rows": rows},
        )


def few_events(case: Case) -> Iterator[Hit]:
    label, count = case.scarcest()
    design = case.data.design
    if count < FEW_EVENTS and not (design.units is not None and design.unit_count < FEW_GROUPS and case.options.group):
        rows = (
            counted(round(count), "row")
            if design.plain
            else f"the equivalent of {amount(round(count, 1))} independent rows"
        )
        message = (
            f"The class {quoted(label)} has only {rows}, so the figures that depend on it are rough."
            if count
            else f"No row is of the class {quoted(label)}, so the figures that need both classes have no value."
        )
        action = f"Collect more test rows of {quoted(label)} before deciding."
        scarce = sum(0 < size.positive_units < FEW_EVENTS for size in case.data.sides)
        if count and scarce > 1:
            every = "Both" if scarce == len(case.data.classes) == 2 else f"{scarce:,}"
            message = f"{every} classes have few rows ({quoted(label)} has only {rows}), so the figures are rough."
            action = "Collect more test rows before deciding."
        yield Hit(None, message, action, {"rows": count})


def few_groups(case: Case) -> Iterator[Hit]:
    design = case.data.design
    if case.options.group and design.unit_count < FEW_GROUPS:
        yield Hit(
            None,
            f"There are only {design.unit_count} groups, so intervals and tests are rough.",
            "Collect test rows from more groups.",
            {"groups": design.unit_count},
        )


def imbalance(case: Case) -> Iterator[Hit]:
    baseline, support = case.trivial.result, case.data.support
    rarest = int(np.argmin(np.where(support > 0, support, np.inf)))
    if baseline.majority is not None and support.max() > 4 * support[rarest]:
        share, name = float(support[rarest] / case.data.design.total), quoted(case.data.classes[rarest])
        if (baseline.majority_accuracy or 0) > 0.5:
            how = (
                f"{name} is {percent(share)} of the rows, and always answering {quoted(baseline.majority)} is right"
                f" {percent(baseline.majority_accuracy)} of the time"
            )
        else:
            how = f"{quoted(baseline.majority)} is {support.max() / support[rarest]:,.1f} times as common as {name}"
        yield Hit(
            None,
            f"The classes are imbalanced: {how}.",
            "Read precision and recall rather than accuracy.",
            {"minority_share": share, "majority_accuracy": baseline.majority_accuracy},
        )


def rows_dropped(case: Case) -> Iterator[Hit]:
    dropped, rows = case.data.dropped, case.data.rows
    if dropped >= 0.05 * (rows + dropped):
        yield Hit(
            None,
            f"{dropped:,} of {rows + dropped:,} rows were incomplete and dropped for every model; they may be the hard"
            " ones.",
            "Find out why those rows have no prediction.",
            {"rows": dropped},
        )

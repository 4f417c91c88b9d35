"""These findings and rules have their evidence in the section on errors."""

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import agree, counted, listed, number, percent, quoted, shortened
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.engine.summaries import ModelSummary
from reportgen.options.values import typed
from reportgen.sections.errors.measure import recoverable
from reportgen.sections.errors.record import Recoverable
from reportgen.stats.proportions import FP, TP

_MATERIAL_KAPPA = 0.05


def constant_model(review: Review) -> Iterator[Observation]:
    rows = review.facts.rows

    def is_constant(each: ModelSummary) -> bool:
        traits = review.engine.traits(each.name)
        # A leader that is the baseline itself is reported as that.
        return rows > 1 and traits.constant and not (traits.saves_baseline and each is review.ranked[0])

    for name, subject, each in review.faulty(is_constant):
        yield Observation(
            name,
            f"{subject} gives the same {'answer' if each.output == 'labels' else 'score'} for all {rows:,} rows.",
            "Check that it trained, and that the right column was saved.",
            {"rows": rows},
        )


def invalid_answers(review: Review) -> Iterator[Observation]:
    for each in (model for model in review.ranked if model.invalid):
        rows, rate = sum(each.invalid.values()), each.measures["invalid_rate"].value
        examples = listed((quoted(shortened(text, 40)) for text in each.invalid), 4)
        yield Observation(
            each.name,
            f"{each.name} gives an answer that is no class on {counted(rows, 'row')} ({percent(rate)}):"
            f" {examples}. These count as wrong.",
            _cure(recoverable(review, each)),
            {"rows": rows, "invalid_rate": rate},
        )


def _cure(found: Recoverable | None) -> str:
    if found is None:
        return "If such an answer stands for a class, rename it with --map FROM=TO."
    return (
        f"On {counted(found.rows, 'row')} it differs from a class only by punctuation or markup. Renaming those, as"
        " with"
        f" {typed('map', '='.join(next(iter(found.renames.items()))))}, would raise accuracy by"
        f" {number(found.accuracy_gain)}."
    )


def order_ignored(review: Review) -> Iterator[Observation]:
    names, candidate = [model.name for model in review.ranked if model.has_labels], review.subject.name
    if review.options.ordinal or not review.facts.has_steps or len(names) < 2 or candidate not in names:
        return
    kappas, comparison = review.engine.quadratic_kappas(names)
    own, best = names.index(candidate), int(np.argmax(np.nan_to_num(kappas, nan=-2)))
    if (
        kappas[best] - kappas[own] >= _MATERIAL_KAPPA
        and comparison.p_values()[best, own] * (len(names) - 1) < review.alpha
    ):
        classes = review.facts.classes
        yield Observation(
            None,
            f"The classes are the numbers {classes[0]} to {classes[-1]}. If that is an order, {names[best]} is clearly"
            f" better than {candidate}: its quadratic kappa is {number(kappas[best])}, against {number(kappas[own])}.",
            "If a near miss is better than a far one, run again with --ordinal.",
            {"kappa": kappas[best], "candidate_kappa": kappas[own]},
        )


def never_predicted(review: Review) -> Iterator[Observation]:
    for each in review.ranked:
        ignored = {
            label: float(support)
            for label, support, cells in zip(review.facts.classes, review.facts.support, each.cells, strict=False)
            if support and not cells.sums[TP] + cells.sums[FP]
        }
        if ignored:
            share = sum(ignored.values()) / float(review.facts.support.sum())
            yield Observation(
                each.name,
                f"{each.name} never predicts {listed(map(quoted, ignored), 5, 'or')}, which"
                f" {agree(len(ignored), 'is', 'are')} {percent(share)} of the true labels.",
                (
                    "Check its training data and its threshold for those classes."
                    if len(ignored) > 1
                    else "Check its training data and its threshold for that class."
                ),
                {"classes": len(ignored), "share": share},
            )


CHECKS = (
    Check(order_ignored, "warning", 77, of_choice=True),
    Check(constant_model, "critical", 20),
    Check(invalid_answers, "warning", 75),
    Check(never_predicted, "warning", 110, (*BROKEN, "poor_threshold", "no_better_than_baseline"), of_choice=True),
)

"""The findings on a model's answers: constant, invalid, blind to an order, or never some class."""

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

    def is_constant(model: ModelSummary) -> bool:
        traits = review.engine.traits(model.name)
        # A leader that is the baseline itself is reported as that.
        return rows > 1 and traits.constant and not (traits.saves_baseline and model is review.ranked[0])

    for name, subject, model in review.faulty(is_constant):
        yield Observation(
            name,
            f"{subject} gives the same {'answer' if model.output == 'labels' else 'score'} for all {rows:,} rows.",
            "Check that it trained, and that the right column was saved.",
            {"rows": rows},
        )


def invalid_answers(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        if not model.invalid:
            continue
        rows, rate = sum(model.invalid.values()), model.measures["invalid_rate"].value
        examples = listed((quoted(shortened(text, 40)) for text in model.invalid), 4)
        yield Observation(
            model.name,
            f"{model.name} gives an answer that is no class on {counted(rows, 'row')} ({percent(rate)}):"
            f" {examples}. These count as wrong.",
            _cure(recoverable(review, model)),
            {"rows": rows, "invalid_rate": rate},
        )


def _cure(mendable: Recoverable | None) -> str:
    if mendable is None:
        return "If such an answer stands for a class, rename it with --map FROM=TO."
    commonest = "=".join(next(iter(mendable.renames.items())))
    return (
        f"On {counted(mendable.rows, 'row')} it differs from a class only by punctuation or markup. Renaming those, as"
        f" with {typed('map', commonest)}, would raise accuracy by {number(mendable.accuracy_gain)}."
    )


def order_ignored(review: Review) -> Iterator[Observation]:
    names, candidate = [model.name for model in review.ranked if model.has_labels], review.subject.name
    if review.options.ordinal or not review.facts.has_steps or len(names) < 2 or candidate not in names:
        return
    kappas, comparison = review.engine.quadratic_kappas(names)
    candidate_at, best = names.index(candidate), int(np.argmax(np.nan_to_num(kappas, nan=-2)))
    kappa, best_kappa = kappas[candidate_at], kappas[best]
    is_material = best_kappa - kappa >= _MATERIAL_KAPPA
    if is_material and comparison.p_values()[best, candidate_at] * (len(names) - 1) < review.alpha:
        classes = review.facts.classes
        yield Observation(
            None,
            f"The classes are the numbers {classes[0]} to {classes[-1]}. If that is an order, {names[best]} is clearly"
            f" better than {candidate}: its quadratic kappa is {number(best_kappa)}, against {number(kappa)}.",
            "If a near miss is better than a far one, run again with --ordinal.",
            {"kappa": best_kappa, "candidate_kappa": kappa},
        )


def never_predicted(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        ignored = {
            label: float(support)
            for label, support, cells in zip(review.facts.classes, review.facts.support, model.cells, strict=False)
            if support and not cells.sums[TP] + cells.sums[FP]
        }
        if ignored:
            share = sum(ignored.values()) / float(review.facts.support.sum())
            yield Observation(
                model.name,
                f"{model.name} never predicts {listed(map(quoted, ignored), 5, 'or')}, which"
                f" {agree(len(ignored), 'is', 'are')} {percent(share)} of the true labels.",
                f"Check its training data and its threshold for {agree(len(ignored), 'that class', 'those classes')}.",
                {"classes": len(ignored), "share": share},
            )


CHECKS = (
    Check(order_ignored, "warning", 77, of_choice=True),
    Check(constant_model, "critical", 20),
    Check(invalid_answers, "warning", 75),
    Check(never_predicted, "warning", 110, (*BROKEN, "poor_threshold", "no_better_than_baseline"), of_choice=True),
)

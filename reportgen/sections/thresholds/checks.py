"""The findings whose evidence is in this section."""

from collections.abc import Iterator

import numpy as np

from reportgen.engine.summaries import ModelSummary, goal_of
from reportgen.record.core import Estimate
from reportgen.review import results
from reportgen.review.context import BROKEN, Check, Observation, Review
from reportgen.sections.curves.checks import is_reversed
from reportgen.sections.thresholds.measure import look
from reportgen.wording import counted, exact, number, sample

THRESHOLD_GAP = 0.05


def validation_overlap(review: Review) -> Iterator[Observation]:
    if rows := review.facts.validation_overlap:
        total = review.facts.validation_rows
        share = f"All {total:,}" if rows >= total else f"About {rows:,} of the {total:,}"
        yield Observation(
            None,
            f"{share} validation rows are also test rows, so the thresholds were tuned on rows that judge them.",
            "Keep the two sets apart, or leave out --validation to cross-fit.",
            {"rows": rows},
        )


def labels_contradict_scores(review: Review) -> Iterator[Observation]:
    multiclass = review.facts.task == "multiclass"
    how = "are not its highest-scoring class" if multiclass else "disagree with its scores at any threshold"
    for each in review.ranked:
        traits = review.engine.traits(each.name)
        merely_reversed = is_reversed(review, each) and (traits.lowest_score or 0) < 0.5
        if traits.conflicts > 0.1 * traits.conflicts_among and not merely_reversed:
            yield Observation(
                each.name,
                f"The saved labels of {each.name} {how} on {counted(traits.conflicts, 'row')}, so its F1 and AUC"
                " describe different things.",
                "If the score is the confidence in the predicted label, save each class's probability instead.",
                {"rows": traits.conflicts},
            )


def constraint_unmet(review: Review) -> Iterator[Observation]:
    for each in review.ranked:
        decisions = {
            review.facts.classes[at]: decision
            for at, decision in results.decisions(each, review.options).items()
            if decision.achieved
        }
        name, goal = each.name, review.options.goal
        # A threshold chosen at the limit misses it narrowly about half the time; only a clear miss is news.
        unattainable = [label for label, decision in decisions.items() if not decision.attainable]
        missed = [
            label
            for label, decision in decisions.items()
            if not decision.held and _clearly_missed(review, decision.achieved)
        ]
        if labels := unattainable or missed:
            where = f" for {sample(labels)}" if review.facts.task == "multilabel" else ""
            achieved = getattr(decisions[labels[0]].achieved, "value", None)
            message = f"The threshold of {name} for {goal}{where} gives {number(achieved)} on the test rows."
            if unattainable:
                rows = " on the validation rows" * (decisions[labels[0]].source == "validation")
                message = f"No threshold of {name} meets {goal}{where}{rows}, so the closest is used."
            yield Observation(name, message, "Relax the goal, or improve the model.", {"achieved": achieved})


def _clearly_missed(review: Review, achieved: Estimate | None) -> bool:
    goal = goal_of(review.options)
    if goal is None or achieved is None or achieved.low is None or achieved.high is None:
        return True
    return bool(goal.shortfall(achieved.low) and goal.shortfall(achieved.high))


def poor_threshold(review: Review) -> Iterator[Observation]:
    def tuned_f1(each: ModelSummary) -> float:
        return float(np.nan_to_num((each.tuned_f1 or each.measures["f1"]).value))

    best_tuned = max(review.ranked, key=tuned_f1)
    for each in review.ranked:
        if each.tuned_f1 is None or not each.has_labels or each.source in ("validation", "cross_fitted"):
            continue
        name, now, tuned = each.name, each.measures["f1"].value, tuned_f1(each)
        would_lead = each is best_tuned and review.contests["f1"].order[:1] != [name]
        if not tuned - now >= (0.01 if would_lead else THRESHOLD_GAP):
            continue
        # Flagging nearly every row raises the F1 of any model, even one that knows nothing.
        if (review.estimate(each, "roc_auc").low or 0) <= 0.5 or tuned <= review.baseline["f1"].value:
            continue
        if review.engine.p_of_tuning(name) < 2 * review.alpha:
            near = each.seen[look].fields.best_f1.printed_threshold
            where = "tuned thresholds" if near is None else f"a threshold near {exact(-near if each.negated else near)}"
            message = (
                f"The threshold holds {name} back: {review.title('f1')} is {number(now)}, and {number(tuned)}"
                f" (cross-fitted) at {where}"
            )
            yield Observation(
                name,
                message + (", which would put it first." if would_lead else "."),
                "Choose the thresholds with --optimize f1, then compare again.",
                {"f1": now, "cross_fitted_f1": tuned},
            )


CHECKS = (
    Check(validation_overlap, "critical", 10),
    Check(labels_contradict_scores, "critical", 30, BROKEN),
    Check(constraint_unmet, "warning", 80, BROKEN),
    Check(poor_threshold, "warning", 90, BROKEN),
)

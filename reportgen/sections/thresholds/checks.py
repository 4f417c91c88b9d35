"""These findings and rules have their evidence in the section on thresholds."""

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import counted, exact, listed, number, sample
from reportgen.analysis import results
from reportgen.analysis.estimates import finite
from reportgen.analysis.review import BROKEN, Check, Observation, Review
from reportgen.engine.summaries import ModelSummary, goal_of
from reportgen.sections.curves.checks import is_reversed
from reportgen.stats.goals import Goal
from reportgen.stats.standardised import p_of_independent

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

    def contradicts(each: ModelSummary) -> bool:
        traits = review.engine.traits(each.name)
        merely_reversed = is_reversed(review, each) and (traits.lowest_score or 0) < 0.5
        return traits.conflicts > 0.1 * traits.conflicts_among and not merely_reversed

    for name, subject, each in review.faulty(contradicts):
        rows = review.engine.traits(each.name).conflicts
        yield Observation(
            name,
            f"The saved labels of {subject} {how} on {counted(rows, 'row')}, so its F1 and AUC describe different"
            " things.",
            "If the score is the confidence in the predicted label, save each class's probability instead.",
            {"rows": rows},
        )


def constraint_unmet(review: Review) -> Iterator[Observation]:
    goal, text = goal_of(review.options), review.options.goal
    for each in (each for each in review.ranked if goal and goal.constrained and each.has_labels):
        assert goal is not None
        rates = {at: results.achieved(each, at, goal) for at in review.facts.targets}
        unattainable = [at for at, cut in each.cuts.items() if cut.decision.attainable is False]
        missed = unattainable or [at for at in rates if _misses(review, goal, each, at)]
        if not missed:
            continue
        where = f" for {sample(review.facts.classes[at] for at in missed)}" if review.facts.task == "multilabel" else ""
        value = finite(rates[missed[0]].value)
        message = f"The threshold of {each.name} for {text}{where} gives {number(value)} on the test rows."
        if unattainable:
            rows = " on the validation rows" * (each.source == "validation")
            message = f"No threshold of {each.name} meets {text}{where}{rows}, so the closest is used."
        elif each.source not in ("validation", "cross_fitted"):
            message = f"With its labels as they are, {each.name} misses {text}{where}: it has {number(value)}."
        yield Observation(each.name, message, "Relax the goal, or improve the model.", {"achieved": value})


def _misses(review: Review, goal: Goal, model: ModelSummary, at: int) -> bool:
    """A threshold chosen at the limit misses it narrowly about half the time, so there only a clear miss counts."""
    achieved = results.achieved(model, at, goal)
    if not achieved.defined:
        return True
    # Only the rows excuse a miss. Runs that scatter widely around the limit do not.
    intervals = [results.achieved(run, at, goal).interval for run in model.runs.values() or [model]]
    if not all(intervals) or model.source not in ("validation", "cross_fitted"):
        return bool(goal.shortfall(achieved.value))
    ends = np.mean([interval(review.options.confidence) for interval in intervals if interval], 0)
    return all(goal.shortfall(end) for end in ends.tolist())


def cheaper_choice(review: Review) -> Iterator[Observation]:
    """Costs that were given are heeded even where they do not decide."""
    options, contest = review.options, review.contests.get("expected_cost")
    if contest is None or options.cost_fp is None or options.cost_fn is None:
        return
    for each in (each for each in review.in_question if each.has_labels):
        cost, cheaper = each.measures["expected_cost"].value, []
        if not (options.goal_metric == "expected_cost" and each.source in ("validation", "cross_fitted")):
            retuned = review.engine.retuned(
                each.name, Goal("cost", 0, options.cost_fp, options.cost_fn), "expected_cost"
            )
            if retuned and retuned.value < retuned.in_use and retuned.p < review.alpha:
                where = (
                    "other thresholds" if retuned.threshold is None else f"a threshold near {exact(retuned.threshold)}"
                )
                cheaper.append((retuned.value, f"{number(retuned.value, 1)} (cross-fitted) at {where}"))
        rivals = (other for other in review.ranked if not options.cost_decides and contest.beats(other.name, each.name))
        if rival := min(rivals, key=lambda other: other.measures["expected_cost"].value, default=None):
            price = rival.measures["expected_cost"].value
            cheaper.append((price, f"{number(price, 1)} for {rival.name}"))
        trivial, own = review.baseline["expected_cost"], each.measures["expected_cost"]
        if not options.cost_decides and trivial.value < cost and p_of_independent(trivial, own) < review.alpha:
            cheaper.append((trivial.value, f"{number(trivial.value, 1)} for always answering {review.baseline_answer}"))
        if cheaper:
            yield Observation(
                each.name,
                f"Under the given costs, {each.name} costs {number(cost, 1)} per 1,000 rows, against"
                f" {listed(text for _, text in cheaper)}.",
                "If those costs are what matters, choose for them with --optimize cost.",
                {"expected_cost": cost, "cheapest": min(cheaper)[0]},
            )


def _tuning_clearly_gains(review: Review, model: ModelSummary) -> bool:
    """Intervals that lie apart settle it, and spare the paired test its passes over the rows."""
    now, tuned = model.measures["f1"].interval, model.tuned_f1 and model.tuned_f1.interval
    if now and tuned and tuned(review.options.confidence)[0] > now(review.options.confidence)[1]:
        return True
    retuned = review.engine.retuned(model.name, Goal("f1"), "f1")
    return retuned is not None and retuned.p < 2 * review.alpha


def poor_threshold(review: Review) -> Iterator[Observation]:
    def tuned_f1(each: ModelSummary) -> float:
        return float(np.nan_to_num((each.tuned_f1 or each.measures["f1"]).value))

    if review.options.cost_decides:  # then the best F1 is not what the threshold is for
        return
    # Saved labels can beat any threshold on the scores, and a rival would keep them.
    best_tuned = max(review.ranked, key=lambda each: max(tuned_f1(each), np.nan_to_num(each.measures["f1"].value)))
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
        if _tuning_clearly_gains(review, each):
            best = each.tallied["best_f1"].printed_threshold
            where = "tuned thresholds" if best is None else f"a threshold near {exact(-best if each.negated else best)}"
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
    Check(cheaper_choice, "warning", 85, BROKEN, of_candidate=True),
    Check(poor_threshold, "warning", 90, BROKEN),
)

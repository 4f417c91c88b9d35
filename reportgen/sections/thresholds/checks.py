"""These findings and rules have their evidence in the section on thresholds."""

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import counted, listed, number, sample, short
from reportgen.analysis import results
from reportgen.analysis.estimates import finite
from reportgen.analysis.review import BROKEN, Check, Observation, Review
from reportgen.analysis.standings import clear_gain
from reportgen.engine.summaries import ModelSummary, Tuned, goal_of
from reportgen.sections.curves.checks import is_reversed
from reportgen.stats.goals import Goal
from reportgen.stats.standardised import p_of_independent

_MATERIAL, _MATERIAL_ELSEWHERE = 0.01, 0.05  # of the gain for a model that is in question or would lead, and any other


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
        cost, cheaper, elsewhere = each.measures["expected_cost"].value, [], {}
        for_cost = review.aim.metric == "expected_cost" and each.source in ("tuned", "cross_fitted")
        if not for_cost and (tuned := clear_gain(review, each.name, "expected_cost", _MATERIAL)):
            cheaper.append(
                (tuned.value.value, f"about {number(tuned.value.value, 1)} with {_where(review, each.name, tuned)}")
            )
            elsewhere = {
                "cross_fitted_expected_cost": tuned.value.value,
                "threshold": _threshold(review, each.name, tuned),
            }
        rivals = (
            other
            for other in review.ranked
            if review.aim.metric != "expected_cost" and contest.beats(other.name, each.name)
        )
        if rival := min(rivals, key=lambda other: other.measures["expected_cost"].value, default=None):
            price = rival.measures["expected_cost"].value
            cheaper.append((price, f"{number(price, 1)} for {rival.name}"))
        trivial, own = review.baseline["expected_cost"], each.measures["expected_cost"]
        if (
            review.aim.metric != "expected_cost"
            and trivial.value < cost
            and p_of_independent(trivial, own) < review.alpha
        ):
            cheaper.append((trivial.value, f"{number(trivial.value, 1)} for always answering {review.baseline_answer}"))
        if cheaper:
            yield Observation(
                each.name,
                f"Under the given costs, {each.name} costs {number(cost, 1)} per 1,000 rows, against"
                f" {listed(text for _, text in cheaper)}.",
                "If those costs are what matters, let them choose the threshold: give --optimize cost, and no"
                " --threshold.",
                {"expected_cost": cost, "cheapest": min(cheaper)[0], **elsewhere},
            )


def _threshold(review: Review, model: str, tuned: Tuned) -> float | None:
    if review.facts.positive is None:
        return None
    threshold = tuned.thresholds[review.facts.positive]
    return 0.0 - threshold if review.model(model).negated else threshold


def _where(review: Review, model: str, tuned: Tuned) -> str:
    threshold = _threshold(review, model, tuned)
    return "a threshold for each label" if threshold is None else f"a threshold of {short(threshold)}"


def poor_threshold(about: Review) -> Iterator[Observation]:
    """This is about the labels in use, whether or not the choice keeps them."""
    review, metric = about.in_use or about, about.metrics[about.aim.tuned_for]
    goal, in_question = review.options.goal, [each.name for each in about.in_question]
    if review.aim.limits or review.aim.fills_capacity or (goal and review.options.tuned_by_goal != metric.name):
        return  # the thresholds are for something else
    best = metric.merit(about.candidate.model.measures[metric.name])
    for each in review.ranked:
        name, own = each.name, each.measures[metric.name]
        # Flagging nearly every row raises the F1 of any model, even one that knows nothing.
        if each.source == "cross_fitted" or (review.estimate(each, "roc_auc").low or 0) <= 0.5:
            continue
        if metric.name == "expected_cost" and name not in review.aim.thresholds:  # cheaper_choice says so
            continue
        tuned = clear_gain(review, name, metric.name, _MATERIAL)
        if tuned and name not in in_question and (name in review.aim.thresholds or metric.merit(tuned.value) > best):
            tuned = clear_gain(review, name, metric.name, _MATERIAL_ELSEWHERE)
        if tuned and metric.merit(tuned.value) < metric.merit(about.baseline[metric.name]):
            now, then = (number(measure.value, metric.digits) for measure in (own, tuned.value))
            fixed = "Leave out --threshold" if each.source == "given" else "Save its scores without the labels"
            yield Observation(
                name,
                f"Its threshold holds {name} back: {review.title(metric.name)} is {now}, and would be about {then} with"
                f" {_where(review, name, tuned)}.",
                f"{fixed} to compare it at its best."
                if each.source in ("given", "saved")
                else "Do not keep that threshold.",
                {
                    metric.name: own.value,
                    f"cross_fitted_{metric.name}": tuned.value.value,
                    "threshold": _threshold(review, name, tuned),
                },
                harm=tuned.gain.value,
            )


CHECKS = (
    Check(validation_overlap, "critical", 10),
    Check(labels_contradict_scores, "critical", 30, BROKEN),
    Check(constraint_unmet, "warning", 80, BROKEN),
    Check(cheaper_choice, "warning", 85, BROKEN, of_choice=True),
    Check(poor_threshold, "warning", 90, BROKEN, of_choice=True),
)

"""The findings on thresholds: tuned on test rows, at odds with the labels, short of a limit, costly or poor."""

import math
from collections.abc import Iterator

from reportgen._util.wording import counted, listed, number, percent, sample, short
from reportgen.decision.estimates import finite
from reportgen.decision.limits import Miss, misses
from reportgen.decision.review import BROKEN, Check, Observation, Review, clear_gain
from reportgen.engine.summaries import ModelSummary, Tuned
from reportgen.sections.curves import is_reversed
from reportgen.stats.standardised import p_of_independent

_MATERIAL, _MATERIAL_ELSEWHERE = 0.01, 0.05  # of the gain for a model that is in question or would lead, and any other
_CURES = {
    "given": "Leave out --threshold to compare it at its best.",
    "saved": "Give --optimize f1 to compare it at its best.",
}


def validation_overlap(review: Review) -> Iterator[Observation]:
    if rows := review.facts.validation_overlap:
        total = review.facts.validation_rows
        share = f"All {total:,}" if rows >= total else f"About {rows:,} of the {total:,}"
        yield Observation(
            None,
            f"{share} validation rows are also test rows, so the thresholds were tuned on rows that judge them.",
            "Keep the two sets apart, or leave out --validation.",
            {"rows": rows},
        )


def labels_contradict_scores(review: Review) -> Iterator[Observation]:
    multiclass = review.facts.task == "multiclass"
    how = "are not its highest-scoring class" if multiclass else "disagree with its scores at any threshold"

    def contradicts(model: ModelSummary) -> bool:
        traits = review.engine.traits(model.name)
        merely_reversed = is_reversed(review, model) and (traits.lowest_score or 0) < 0.5
        return traits.conflicts > 0.1 * traits.conflicts_among and not merely_reversed

    for name, subject, model in review.faulty(contradicts):
        rows = review.engine.traits(model.name).conflicts
        yield Observation(
            name,
            f"The saved labels of {subject} {how} on {counted(rows, 'row')}, so its F1 and AUC describe different"
            " things.",
            "If the score is the confidence in the predicted label, save each class's probability instead.",
            {"rows": rows},
        )


def constraint_unmet(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        if not model.has_labels:
            continue
        for miss in misses(model, review.facts, review.options):
            yield _unmet(review, model, miss)
        held, reference = review.aim.held_equal, review.engine.reference
        if held and reference and not model.is_tuned and review.contests[held].beats(reference, model.name):
            rate, reference_rate = model.measures[held].value, review.model(reference).measures[held].value
            yield Observation(
                model.name,
                f"With its labels as they are, the {review.title(held)} of {model.name} is {number(rate)}, against"
                f" {number(reference_rate)} for {reference}, so its {review.title(review.deciding)} is not comparable.",
                "Leave its threshold free, or give a limit with --optimize.",
                {"achieved": rate},
            )


def _unmet(review: Review, model: ModelSummary, miss: Miss) -> Observation:
    """Word a missed limit, with what the rows can show."""
    what, limit = miss.limit.text, miss.limit
    if review.facts.task == "multilabel":
        what += f" for {sample(review.facts.classes[at] for at in miss.targets)}"
    if miss.is_refuted:
        message = f"The threshold of {model.name} for {what} gives {number(finite(miss.value))} on the test rows."
    else:
        message = f"With its labels as they are, {model.name} is not shown to meet {what}"
        if model.is_tuned:
            rows = "the validation rows" if model.source == "validation" else "these rows"
            message = f"On {rows}, no threshold of {model.name} is shown to meet {what}"
        if math.isfinite(miss.value):
            message += (
                f": with {percent(review.options.confidence, 0)} confidence, it can promise a"
                f" {review.metrics[limit.metric].title} of {'at least' if limit.sign > 0 else 'at most'}"
                f" {number(miss.value)}"
            )
        message += "."
    action = "Relax the goal, test on more rows, or improve the model."
    return Observation(model.name, message, action, {"achieved": miss.value})


def cheaper_choice(review: Review) -> Iterator[Observation]:
    """Report a cheaper threshold or model, even where the costs do not decide."""
    options, contest = review.options, review.contests.get("expected_cost")
    if contest is None or options.cost_fp is None or options.cost_fn is None or review.aim.goal.limits:
        return
    for model in review.in_question:
        if not model.has_labels:
            continue
        cost = model.measures["expected_cost"]
        cheaper = []  # each a cost, and the words for it
        tuned_evidence = {}
        is_tuned_for_cost = review.aim.goal.metric == "expected_cost" and model.is_tuned
        tuned = None if is_tuned_for_cost else clear_gain(review, model.name, "expected_cost", _MATERIAL)
        if tuned:
            price = tuned.value.value
            cheaper.append((price, f"about {number(price, 1)} with {_where(review, model.name, tuned)}"))
            tuned_evidence = {"tuned_expected_cost": price, "threshold": _threshold(review, model.name, tuned)}
        if review.deciding != "expected_cost":
            rivals = [other for other in review.ranked if contest.beats(other.name, model.name)]
            if rivals:
                rival = min(rivals, key=lambda other: other.measures["expected_cost"].value)
                price = rival.measures["expected_cost"].value
                cheaper.append((price, f"{number(price, 1)} for {rival.name}"))
            baseline = review.baseline["expected_cost"]
            if baseline.value < cost.value and p_of_independent(baseline, cost) < review.alpha:
                price = baseline.value
                cheaper.append((price, f"{number(price, 1)} for always answering {review.baseline_answer}"))
        if cheaper:
            yield Observation(
                model.name,
                f"Under the given costs, {model.name} costs {number(cost.value, 1)} per 1,000 rows, against"
                f" {listed(text for _, text in cheaper)}.",
                "If those costs are what matters, let them choose the threshold: give --optimize cost, and no"
                " --threshold.",
                {"expected_cost": cost.value, "cheapest": min(cheaper)[0], **tuned_evidence},
            )


def _threshold(review: Review, model: str, tuned: Tuned) -> float | None:
    if review.facts.positive is None:
        return None
    threshold = tuned.thresholds[review.facts.positive]
    return 0.0 - threshold if review.model(model).negated else threshold


def _where(review: Review, model: str, tuned: Tuned) -> str:
    threshold = _threshold(review, model, tuned)
    return "a threshold for each label" if threshold is None else f"a threshold of {short(threshold)}"


def poor_threshold(review: Review) -> Iterator[Observation]:
    """Report a threshold that was not tuned on these rows, and that another clearly beats."""
    aim, metric = review.aim, review.metrics[review.aim.goal.metric]
    if aim.goal.limits or aim.held_equal or aim.capacity or metric.name == "expected_cost":
        return  # the thresholds are for something else, or cheaper_choice says so
    in_question = [model.name for model in review.in_question]
    best = metric.merit(review.subject.measures[metric.name])
    for model in review.ranked:
        name, untuned = model.name, model.measures[metric.name]
        # Flagging nearly every row raises the F1 of any model, even one that knows nothing.
        if model.source == "tuned" or (review.estimate(model, "roc_auc").low or 0) <= 0.5:
            continue
        tuned = clear_gain(review, name, metric.name, _MATERIAL)
        if tuned and name not in in_question and metric.merit(tuned.value) > best:
            tuned = clear_gain(review, name, metric.name, _MATERIAL_ELSEWHERE)
        if tuned and metric.merit(tuned.value) < metric.merit(review.baseline[metric.name]):
            now, then = (number(measure.value, metric.digits) for measure in (untuned, tuned.value))
            yield Observation(
                name,
                f"Its threshold holds {name} back: {review.title(metric.name)} is {now}, and would be about {then} with"
                f" {_where(review, name, tuned)}.",
                _CURES.get(model.source, "Check that the rows which chose it are like the test rows."),
                {
                    metric.name: untuned.value,
                    f"tuned_{metric.name}": tuned.value.value,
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

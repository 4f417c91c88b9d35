"""What to do next, worded from the recommendation."""

from collections.abc import Iterator, Sequence

from reportgen._util.wording import agree, listed
from reportgen.analysis.eligibility import preferred
from reportgen.analysis.review import Review
from reportgen.record.core import Finding, Requirement
from reportgen.sections.comparison.measure import rows_needed
from reportgen.sections.learning.measure import learning_curves
from reportgen.sections.runs.measure import settling
from reportgen.sections.summary.recommendation import models_in
from reportgen.sections.summary.record import Recommendation

_TO_SETTLE = {
    "unequal_selection": "the unequal selection rates",
    "population_shift": "the shift in the scores",
    "decay": "the decline over time",
    "slow_decline": "the slide over the builds",
}


def next_step(
    review: Review, decision: Recommendation, findings: Sequence[Finding], rules: Sequence[Requirement]
) -> str:
    reason, name = decision.reasons[0], decision.model or review.candidate.name
    if reason == "uncertain_reading":
        return f"Confirm how the inputs were read before relying on these figures. {review.doubts[0].cure}"
    if reason == "rule_failed":
        share = f"{sum(not each.passed for each in rules)} of the {len(rules)} requirements"
        return f"Hold {name} back: it fails {share if len(rules) > 1 else 'the requirement'}."
    if reason in ("none_fit", "candidate_unfit"):
        return _unfit(review, decision, findings)
    if reason == "poor_threshold":
        return "Settle the thresholds before choosing: run again with --optimize f1."
    if reason in ("unranked_model", "no_value"):
        return _unranked(review, decision)
    offered = models_in(review, decision.kind, decision.model, decision.contenders)
    relevant = [each for each in findings if each.model in (None, *offered)]
    if grave := next((each for each in relevant if each.code == reason), None):
        return f"Look closer at {grave.model} first. {grave.action}" if grave.model else grave.action
    return " ".join(
        [
            _choice(review, decision, name),
            *_unused_preference(review, decision),
            *_caveats(review, decision, name, relevant),
        ]
    )


def _unfit(review: Review, decision: Recommendation, findings: Sequence[Finding]) -> str:
    name = review.candidate.name
    if list(decision.not_offered.values()).count("reversed_scores") == len(review.ranked) > 1:
        return "Every model’s scores are reversed: check which class they are for, and that --positive names it."
    cause = next(each for each in findings if (each.model, each.code) == (name, decision.not_offered[name]))
    whole = len(decision.not_offered) == len(review.ranked) > 1
    return f"{'No model can be offered as it is. ' * whole}Look closer at {name} first. {cause.action}"


def _unranked(review: Review, decision: Recommendation) -> str:
    lacking = (
        f"{listed(decision.unranked, 4)} {agree(len(decision.unranked), 'has', 'have')} no"
        f" {review.title(decision.metric)}"
    )
    raw = any(not each.has_labels for each in review.ranked if each.name in decision.unranked)
    if not raw or review.metrics[decision.metric].needs != "labels":
        return f"Do not choose yet: {lacking}. Supply what is missing, or rank by another metric."
    cure = "Save the predicted labels too" if review.facts.task == "multiclass" else "Run again with --optimize f1"
    return f"Do not choose yet: {lacking}, for lack of a threshold. {cure}, or rank by AUC with --rank-by roc_auc."


def _choice(review: Review, decision: Recommendation, name: str) -> str:
    champion, contest, key = review.options.champion, review.contests[decision.metric], review.options.prefer
    reason = decision.reasons[0]
    if reason == "tie":
        return _tie(review, decision)
    if reason == "beaten":
        winner = next(
            other for other in contest.order if contest.beats(other, name) and other not in decision.not_offered
        )
        return f"On {review.title(decision.metric)}, the evidence supports {winner} rather than {name}."
    if reason == "preferred":
        others = listed((other for other in decision.contenders if other != name), 4, "or")
        return (
            f"{'Keep' if decision.kind == 'keep' else 'Choose'} {name}: it cannot be told apart from {others}, and has"
            f" the lowest {key}."
        )
    unchallenged = f"Of the models that can be offered, the evidence supports {name}."
    return {
        "champion_better": f"Keep {name}.",
        "no_fit_challenger": f"Keep {name}: no challenger can be offered as it is.",
        "no_clear_gain": f"Keep {name}, unless speed, size or simplicity favour a change: these rows show no clear"
        " gain from replacing it.",
        "beats_champion": f"The evidence supports replacing {champion} with {name}.",
        "clearly_best": f"The evidence supports {name}.",
        "only_fit": unchallenged if decision.not_offered else f"The evidence supports {name}.",
        "rules_passed": f"{name} meets {agree(len(review.rules), 'the requirement', 'every requirement')}.",
        "only_model": "Judge whether these figures are good enough for the intended use.",
    }[reason]


def _tie(review: Review, decision: Recommendation) -> str:
    tied, more = decision.contenders, ""
    needed, runs = review.once(rows_needed), review.once(settling)
    if needed and needed.rows and [needed.a, needed.b] == tied[:2]:
        more = f", or test on about {needed.rows:,} rows to separate the top two if their gap is real"
    elif runs and runs.runs and [runs.a, runs.b] == tied[:2]:
        more = f", or train about {runs.runs:,} runs of each to separate the top two if their gap is real"
    return f"Choose {agree(len(tied) - 1, 'between', 'among')} {listed(tied, 4)} on speed, size or simplicity{more}."


def _unused_preference(review: Review, decision: Recommendation) -> Iterator[str]:
    tied, key = decision.contenders, review.options.prefer
    if not key or len(tied) < 2 or decision.reasons[0] not in ("tie", "no_clear_gain"):
        return
    if lacking := [name for name in tied if review.options.number(name, key) is None]:
        yield f"--prefer cannot settle it, since [models] gives no {key} for {listed(lacking, 4, 'or')}."
    elif (favourite := preferred(review, tied)) is None:
        yield f"--prefer cannot settle it, since they have the same {key}."
    else:
        yield f"Of the tied models, {favourite} has the lowest {key}; --candidate {favourite} would judge it."


def _caveats(review: Review, decision: Recommendation, name: str, findings: Sequence[Finding]) -> Iterator[str]:
    if "cheaper_choice" in decision.reasons:
        yield "Under the given costs another choice is clearly cheaper: consider --optimize cost."
    if "order_ignored" in decision.reasons:
        yield "If the classes have an order, another model is better: run again with --ordinal."
    if decision.kind == "reject":
        return
    weak = dict.fromkeys(each.model for each in findings if each.model and each.code in ("weak_slice", "unequal_rates"))
    if weak:
        yield f"Before shipping {listed(weak, 4, 'or')}, look at {agree(len(weak), 'its', 'their')} weak slices."
    unsettled = [text for code, text in _TO_SETTLE.items() if code in decision.reasons]
    if unsettled:
        yield f"Look into {listed(unsettled)} before signing."
    for curve in review.once(learning_curves):
        if curve.model == name and curve.axis == "train_size" and curve.verdict in ("improving", "plateau"):
            yield f"More training data {'should' if curve.verdict == 'improving' else 'is unlikely to'} improve {name}."

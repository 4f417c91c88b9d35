"""One decision, from the tests, the rules and the findings."""

from collections.abc import Collection, Sequence

from reportgen.analysis import eligibility
from reportgen.analysis.results import model_threshold
from reportgen.analysis.review import Review
from reportgen.record.core import Finding, Requirement
from reportgen.sections.summary.record import Kind, Recommendation

# While one of these concerns the rows or the chosen model, the figures cannot be taken at their word.
_BLOCKING = ("validation_overlap", "suspiciously_perfect", "few_events", "few_groups")
# These leave the choice as it is, but belong beside it.
_CAVEATS = (
    "cheaper_choice",
    "weak_slice",
    "unequal_rates",
    "unequal_selection",
    "population_shift",
    "decay",
    "slow_decline",
    "order_ignored",
)


def recommend(review: Review, findings: Sequence[Finding], requirements: Sequence[Requirement]) -> Recommendation:
    excluded = eligibility.unfit(findings)
    tied = eligibility.contenders(review, excluded)
    unranked = [each.name for each in review.ranked if each.name not in review.contests[review.deciding].order]
    kind, model, reason = _from_tests(review, excluded, tied)
    reasons = [reason]
    if any(not each.passed for each in requirements):
        kind, model, reasons = "reject", review.candidate.name, ["rule_failed"]
    offered = models_in(review, kind, model, tied)
    concerning = [finding.code for finding in findings if finding.model in (None, *offered)]
    if reasons[0] in ("none_fit", "candidate_unfit") and any(
        each.code == "few_events" and not each.evidence["rows"] for each in findings
    ):
        kind, reasons = "undecided", ["few_events", *reasons]  # without a class, no model can beat the baseline
    elif kind != "reject":
        holds = [code for code in concerning if code in _BLOCKING]
        holds += ["poor_threshold"] * _thresholds_could_change_it(review, findings, offered, excluded)
        holds += ["unranked_model"] * any(
            _could_be_better(review, name, model) for name in unranked if name not in excluded
        )
        if holds:
            kind, reasons = "undecided", [*holds, *reasons]
    if review.doubts:
        kind, reasons = "undecided", ["uncertain_reading", *reasons]
    reasons += [code for code in concerning if code in _CAVEATS]
    chosen = next((each for each in review.ranked if each.name == model), None)
    threshold = None if chosen is None else model_threshold(chosen, review.facts)
    if threshold is not None and chosen is not None and chosen.negated:
        threshold = -threshold
    return Recommendation(
        kind, model, review.deciding, threshold, list(dict.fromkeys(reasons)), tied, excluded, unranked
    )


def _from_tests(review: Review, excluded: Collection[str], tied: list[str]) -> tuple[Kind, str | None, str]:
    contest, name, champion = review.contests[review.deciding], review.candidate.name, review.options.champion
    has_champion = champion is not None and champion != name and champion not in excluded
    if name in excluded:
        if has_champion and champion in tied:
            return "keep", champion, "no_fit_challenger"
        return "reject", None, "candidate_unfit" if review.options.candidate else "none_fit"
    if name not in contest.order or (has_champion and champion not in contest.order):
        return "undecided", name, "no_value"
    if has_champion and contest.beats(champion or "", name) and champion in tied:
        return "keep", champion, "champion_better"
    if name not in tied:
        return ("keep", champion, "no_clear_gain") if has_champion and champion in tied else ("reject", name, "beaten")
    favourite = eligibility.preferred(review, tied)
    if has_champion and not contest.beats(name, champion or ""):
        if favourite == name:
            return "adopt", name, "preferred"
        if champion not in tied:  # another challenger beats it, though the one that was named does not
            return "undecided", None, "tie"
        return "keep", champion, "preferred" if favourite == champion else "no_clear_gain"
    if has_champion:
        return "adopt", name, "beats_champion"
    if len(review.ranked) == 1:
        return ("adopt", name, "rules_passed") if review.rules else ("undecided", name, "only_model")
    if len(tied) > 1:
        return ("adopt", name, "preferred") if favourite == name else ("undecided", None, "tie")
    return (
        "adopt",
        name,
        "clearly_best" if contest.ranking.tied_with_best == [name] and len(contest.order) > 1 else "only_fit",
    )


def models_in(review: Review, kind: Kind, model: str | None, tied: list[str]) -> list[str]:
    """Those that the decision is about."""
    return [model] if model else tied if kind == "undecided" and tied else [review.candidate.name]


def _thresholds_could_change_it(
    review: Review, findings: Sequence[Finding], offered: Collection[str], excluded: Collection[str]
) -> bool:
    """A better threshold matters for the models on offer, the champion, and one that it would bring close to them."""
    if review.metrics[review.deciding].needs != "labels":
        return False
    reach = max(
        (review.estimate(each, "f1").low or 0 for each in review.ranked if each.name not in excluded), default=0
    )
    held_back = (finding for finding in findings if finding.code == "poor_threshold")
    in_question = (*offered, review.options.champion)
    return any(each.model in in_question or (each.evidence["cross_fitted_f1"] or 0) >= reach for each in held_back)


def _could_be_better(review: Review, unranked: str, chosen: str | None) -> bool:
    """A model without a value is set aside only if it is clearly behind on the metric that it does have."""
    other = review.contests["roc_auc" if review.metrics[review.deciding].needs == "labels" else "f1"]
    return not other.beats(chosen or review.candidate.name, unranked)

"""This module says which models can be offered at all, and which of them the rules apply to."""

from collections.abc import Collection, Sequence

from reportgen.analysis.baseline import shortfall
from reportgen.analysis.rankings import Contest, in_order
from reportgen.analysis.review import Candidate, Review
from reportgen.options.values import Options
from reportgen.record.core import Finding


def unfit(findings: Sequence[Finding]) -> dict[str, str]:
    """For each model that cannot be offered, the code of the finding that says why."""
    found: dict[str, str] = {}
    for finding in findings:
        if finding.model is not None and (finding.severity == "critical" or finding.code == "constraint_unmet"):
            found.setdefault(finding.model, finding.code)
    return found


def contenders(contest: Contest, offered: Collection[str]) -> list[str]:
    """No other model on offer clearly beats these. They come best first."""
    fit = [name for name in contest.order if name in offered]
    return [name for name in fit if not any(contest.beats(other, name) for other in fit)]


def by_preference(options: Options, names: Sequence[str]) -> list[str]:
    """They come best first by the number that --prefer names. The list is empty if one lacks it, or all are equal."""
    key, end = options.preference
    numbers = {name: options.number(name, key) for name in names}
    if None in numbers.values() or len(set(numbers.values())) < 2:
        return []
    return sorted(
        names, key=lambda name: ((numbers[name] or 0) * (1 if end == "lowest" else -1), name != options.champion)
    )


def _passed_over(review: Review, findings: Sequence[Finding]) -> set[str]:
    """Scripts ship the candidate as it is, so here each model must beat the baseline with the labels that it has."""
    metric, clearly = review.metrics[review.deciding], not review.options.cost_decides
    behind = {
        each.name for each in review.ranked if shortfall(review, each.name, metric, each.measures[metric.name], clearly)
    }
    return behind | set(unfit([each for each in findings if each.code != "no_better_than_baseline"]))


def pick_candidate(review: Review, findings: Sequence[Finding]) -> Candidate:
    """Return the best challenger that can be offered.

    Of tied ones, one that beats the champion, then the preferred one.
    """
    options, by_name = (
        review.options,
        {each.name: each for each in in_order(review.ranked, review.deciding, review.metrics)},
    )
    if options.candidate is not None:
        return Candidate(by_name[options.candidate], 1)
    excluded = _passed_over(review, findings)
    challengers = [name for name in by_name if name != options.champion] or list(by_name)
    tied = [
        name
        for name in contenders(review.contests[review.deciding], by_name.keys() - set(excluded))
        if name in challengers
    ]
    tied = [name for name in tied if review.contests[review.deciding].beats(name, options.champion or "")] or tied
    fit = [name for name in challengers if name not in excluded]
    return Candidate(by_name[(by_preference(options, tied) or tied or fit or challengers)[0]], len(challengers))

"""Which models can be offered at all, and which of them the rules apply to."""

from collections.abc import Collection, Sequence

from reportgen.analysis.rankings import in_order
from reportgen.analysis.review import Candidate, Review
from reportgen.record.core import Finding


def unfit(findings: Sequence[Finding]) -> dict[str, str]:
    """For each model that cannot be offered, the code of the finding that says why."""
    found: dict[str, str] = {}
    for finding in findings:
        if finding.model is not None and (finding.severity == "critical" or finding.code == "constraint_unmet"):
            found.setdefault(finding.model, finding.code)
    return found


def contenders(review: Review, excluded: Collection[str]) -> list[str]:
    """Of the models that can be offered, those that no other of them clearly beats; best first."""
    contest = review.contests[review.deciding]
    fit = [name for name in contest.order if name not in excluded]
    return [name for name in fit if not any(contest.beats(other, name) for other in fit)]


def preferred(review: Review, tied: Sequence[str]) -> str | None:
    """The one with the lowest number that --prefer names; of several, the champion or else the first.

    None if a number is missing, or all are equal.
    """
    numbers = {name: review.options.number(name, review.options.prefer or "") for name in tied}
    known = {value for value in numbers.values() if value is not None}
    if None in numbers.values() or len(known) < 2:
        return None
    lowest = [name for name in tied if numbers[name] == min(known)]
    return review.options.champion if review.options.champion in lowest else lowest[0]


def pick_candidate(review: Review, excluded: Collection[str]) -> Candidate:
    """The best challenger that can be offered. Of tied ones, one that beats the champion, then the preferred one."""
    options, by_name = (
        review.options,
        {each.name: each for each in in_order(review.ranked, review.deciding, review.metrics)},
    )
    if options.candidate is not None:
        return Candidate(by_name[options.candidate], 1)
    challengers = [name for name in by_name if name != options.champion] or list(by_name)
    tied = [name for name in contenders(review, excluded) if name in challengers]
    tied = [name for name in tied if review.contests[review.deciding].beats(name, options.champion or "")] or tied
    fit = [name for name in challengers if name not in excluded]
    return Candidate(by_name[preferred(review, tied) or (tied or fit or challengers)[0]], len(challengers))

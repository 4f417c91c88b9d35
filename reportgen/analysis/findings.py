"""Runs the checks, and leaves out each finding that another one explains."""

from collections.abc import Sequence

from reportgen.analysis.estimates import finite
from reportgen.analysis.review import Check, Review
from reportgen.record.core import Finding

_GRAVITY = ("critical", "warning", "info")


def find(review: Review, checks: Sequence[tuple[str, Check]], earlier: list[Finding]) -> list[Finding]:
    """Adds to the earlier findings. `checks` come with the section that holds their evidence."""
    found = list(earlier)
    for section, check in sorted(checks, key=lambda entry: entry[1].order):
        code, causes = check.run.__name__, {(finding.model, finding.code) for finding in found}
        for seen in check.run(review):
            explained = [cause for cause in check.explained_by if (seen.model, cause) in causes]
            if not explained or (explained == ["constant_model"] and _is_the_result(review, code, seen.model)):
                evidence = {name: None if value is None else finite(value) for name, value in seen.evidence.items()}
                found.append(Finding(code, check.severity, seen.model, seen.message, seen.action, evidence, section))
    return found


def in_reading_order(review: Review, found: list[Finding], checks: Sequence[Check]) -> list[Finding]:
    """Doubts about the reading, then the gravest. Within a severity, those that bear on the decision come first."""
    relevant = (None, review.ranked[0].name, review.candidate.name)
    order = {check.run.__name__: check.order for check in checks}

    def place(each: Finding) -> tuple[bool, int, bool, int]:
        return (
            each.code != "uncertain_reading",
            _GRAVITY.index(each.severity),
            each.model not in relevant,
            order[each.code],
        )

    return sorted(found, key=place)


def _is_the_result(review: Review, code: str, model: str | None) -> bool:
    """That even the best model only matches the baseline is the result of the review, not a symptom."""
    leader = review.ranked[0].name
    return code == "no_better_than_baseline" and model == leader and review.engine.traits(leader).answers_as_baseline

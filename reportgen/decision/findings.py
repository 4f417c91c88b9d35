"""Runs the checks, and leaves out each finding that another one explains."""

from collections.abc import Sequence

import msgspec

from reportgen.decision.estimates import finite
from reportgen.decision.review import Check, Observation, Review
from reportgen.execution.threads import for_each
from reportgen.record.core import Finding

_GRAVITY = ("critical", "warning", "info")


def find(review: Review, checks: Sequence[tuple[str, Check]], earlier: list[Finding]) -> list[Finding]:
    """Return the earlier findings and those of some checks, each paired with the section of its evidence."""
    found, checks = list(earlier), sorted(checks, key=lambda entry: entry[1].order)
    observed = for_each(lambda entry: list(entry[1].run(review)), checks)
    for (section, check), observations in zip(checks, observed, strict=True):
        causes = {(finding.model, finding.code) for finding in found}
        for each in sorted(observations, key=lambda each: (-each.harm, each.column or "", each.level or "")):
            explained = [cause for cause in check.explained_by if (each.model, cause) in causes]
            if not explained or (explained == ["constant_model"] and _is_the_result(review, check.code, each.model)):
                found.append(_finding(review, section, check, each))
    return _one_for_each_key(found)


def _one_for_each_key(found: list[Finding]) -> list[Finding]:
    # The worst keeps its evidence and its action, and the others add their messages.
    merged: dict[str | None, Finding] = {}
    for each in found:
        first = merged.setdefault(each.key, each)
        if first is not each:
            action = first.action if each.action in first.action else f"{first.action} {each.action}"
            merged[each.key] = msgspec.structs.replace(first, message=f"{first.message} {each.message}", action=action)
    return list(merged.values())


def _finding(review: Review, section: str, check: Check, seen: Observation) -> Finding:
    subject = (seen.model, seen.column, seen.about or review.level_key(seen.column, seen.level), seen.label)
    evidence = {name: None if value is None else finite(value) for name, value in seen.evidence.items()}
    key = ":".join([check.code, *(part for part in subject if part is not None)])
    return Finding(
        check.code,
        check.severity,
        seen.model,
        seen.message,
        seen.action,
        evidence,
        section,
        key,
        seen.column,
        seen.level,
        seen.label,
    )


def in_reading_order(review: Review, found: list[Finding], checks: Sequence[Check]) -> list[Finding]:
    """Sort the findings: doubts about the reading first, then the gravest.

    Within a severity, those that bear on the decision come first.
    """
    relevant = (None, review.subject.name)
    order = {check.code: check.order for check in checks}

    def place(each: Finding) -> tuple[bool, int, bool, int]:
        return (
            each.code != "uncertain_reading",
            _GRAVITY.index(each.severity),
            each.model not in relevant,
            order[each.code],
        )

    return sorted(found, key=place)


def _is_the_result(review: Review, code: str, model: str | None) -> bool:
    # That even the best model only matches the baseline is the result of the review, not a symptom.
    leader = review.ranked[0].name
    return code == "no_better_than_baseline" and model == leader and review.engine.traits(leader).answers_as_baseline

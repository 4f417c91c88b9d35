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
    findings = list(earlier)
    checks = sorted(checks, key=lambda entry: entry[1].order)
    observed = for_each(lambda check: list(check.run(review)), [check for _, check in checks])
    for (section, check), observations in zip(checks, observed, strict=True):
        causes = {(finding.model, finding.code) for finding in findings}
        for observation in sorted(observations, key=_worst_first):
            model = observation.model
            explained = [cause for cause in check.explained_by if (model, cause) in causes]
            if not explained or (explained == ["constant_model"] and _is_the_result(review, check.code, model)):
                findings.append(_finding(review, section, check, observation))
    return _one_for_each_key(findings)


def _worst_first(observation: Observation) -> tuple[float, str, str]:
    return -observation.harm, observation.column or "", observation.level or ""


def _one_for_each_key(findings: list[Finding]) -> list[Finding]:
    """Merge the findings that share a key. The worst keeps its evidence, and the others add their words."""
    merged: dict[str | None, Finding] = {}
    for finding in findings:
        first = merged.setdefault(finding.key, finding)
        if first is not finding:
            action = first.action if finding.action in first.action else f"{first.action} {finding.action}"
            merged[finding.key] = msgspec.structs.replace(
                first, message=f"{first.message} {finding.message}", action=action
            )
    return list(merged.values())


def _finding(review: Review, section: str, check: Check, observation: Observation) -> Finding:
    level_key = observation.about or review.level_key(observation.column, observation.level)
    subject = (observation.model, observation.column, level_key, observation.label)
    evidence = {name: None if value is None else finite(value) for name, value in observation.evidence.items()}
    key = ":".join([check.code, *(part for part in subject if part is not None)])
    return Finding(
        code=check.code,
        severity=check.severity,
        model=observation.model,
        message=observation.message,
        action=observation.action,
        evidence=evidence,
        section=section,
        key=key,
        column=observation.column,
        level=observation.level,
        label=observation.label,
    )


def in_reading_order(review: Review, findings: list[Finding], checks: Sequence[Check]) -> list[Finding]:
    """Sort the findings: doubts about the reading first, then the gravest.

    Within a severity, those that bear on the decision come first.
    """
    relevant = (None, review.subject.name)
    order = {check.code: check.order for check in checks}

    def place(finding: Finding) -> tuple[bool, int, bool, int]:
        return (
            finding.code != "uncertain_reading",
            _GRAVITY.index(finding.severity),
            finding.model not in relevant,
            order[finding.code],
        )

    return sorted(findings, key=place)


def _is_the_result(review: Review, code: str, model: str | None) -> bool:
    # That even the best model only matches the baseline is the result of the review, not a symptom.
    leader = review.ranked[0].name
    return code == "no_better_than_baseline" and model == leader and review.engine.traits(leader).answers_as_baseline

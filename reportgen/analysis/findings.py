"""The table of findings: which checks run, how grave each is, and which cause explains which symptom."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reportgen.analysis.case import Case, Hit
from reportgen.analysis.checks import outputs, results, rows
from reportgen.analysis.estimates import finite
from reportgen.record.schema import Finding, Severity


@dataclass(frozen=True)
class Check:
    run: Callable[[Case], Iterator[Hit]]  # its name is the finding's code
    severity: Severity
    section: str  # where its evidence is
    explained_by: tuple[str, ...] = ()  # earlier findings for the same model that make this one a mere symptom


_BROKEN = ("constant_model", "labels_contradict_scores", "reversed_scores", "duplicate_models")
CHECKS = (
    Check(rows.uncertain_reading, "warning", "data"),
    Check(rows.validation_overlap, "critical", "thresholds"),
    Check(outputs.constant_model, "critical", "errors"),
    Check(outputs.labels_contradict_scores, "critical", "thresholds", _BROKEN),
    Check(outputs.reversed_scores, "critical", "curves", _BROKEN),
    Check(outputs.duplicate_models, "warning", "comparison", _BROKEN),
    Check(outputs.suspiciously_perfect, "warning", "comparison", _BROKEN),
    Check(outputs.not_probabilities, "warning", "data", _BROKEN),
    Check(outputs.invalid_answers, "warning", "errors"),
    Check(results.constraint_unmet, "warning", "thresholds", _BROKEN),
    Check(results.poor_threshold, "warning", "thresholds", _BROKEN),
    Check(results.no_better_than_baseline, "critical", "summary", (*_BROKEN, "poor_threshold", "constraint_unmet")),
    Check(results.never_predicted, "warning", "errors", (*_BROKEN, "poor_threshold", "no_better_than_baseline")),
    Check(results.weak_slice, "warning", "slices", _BROKEN),
    Check(rows.few_groups, "warning", "data"),
    Check(rows.few_events, "warning", "data"),
    Check(rows.rows_dropped, "warning", "data"),
    Check(
        results.miscalibrated, "warning", "calibration", (*_BROKEN, "suspiciously_perfect", "no_better_than_baseline")
    ),
    Check(results.rankings_disagree, "info", "comparison"),
    Check(rows.imbalance, "info", "data"),
)
_GRAVITY = ("critical", "warning", "info")


def find(case: Case, candidate: str) -> list[Finding]:
    """Doubts about the reading, then the gravest. Within a severity, those that bear on the decision come first."""
    found: list[Finding] = []
    leader = case.ranked[0].model.name
    for check in CHECKS:
        code = check.run.__name__
        causes = {(finding.model, finding.code) for finding in found}
        for hit in check.run(case):
            explained = [cause for cause in check.explained_by if (hit.model, cause) in causes]
            # That even the best model only matches the baseline is the result of the review, not a symptom.
            decisive = (
                code == "no_better_than_baseline"
                and hit.model == leader
                and explained == ["constant_model"]
                and _is_baseline(case)
            )
            if decisive or not explained:
                evidence = {name: None if value is None else finite(value) for name, value in hit.evidence.items()}
                found.append(
                    Finding(
                        code=code,
                        severity=check.severity,
                        model=hit.model,
                        message=hit.message,
                        action=hit.action,
                        evidence=evidence,
                        section=check.section,
                    )
                )
    return sorted(
        found,
        key=lambda finding: (
            finding.code != "uncertain_reading",
            _GRAVITY.index(finding.severity),
            finding.model not in (None, leader, candidate),
        ),
    )


def _is_baseline(case: Case) -> bool:
    labels = case.ranked[0].labels
    return labels is not None and bool((labels == case.trivial.labels).all())

"""Every section, in the order of the report."""

from reportgen.sections import (
    automation,
    bands,
    calibration,
    comparison,
    curves,
    data,
    findings,
    folds,
    learning,
    methods,
    metrics,
    periods,
    prevalence,
    runs,
    segments,
    stability,
    suspects,
    swaps,
    tradeoffs,
)
from reportgen.sections.changes import section as changes
from reportgen.sections.errors import section as errors
from reportgen.sections.fairness import section as fairness
from reportgen.sections.section import SectionSpec
from reportgen.sections.slices import section as slices
from reportgen.sections.summary import section as summary
from reportgen.sections.thresholds import section as thresholds

PAGE_ONE = summary.SECTION
SECTIONS: tuple[SectionSpec, ...] = (
    PAGE_ONE,
    comparison.SECTION,
    runs.SECTION,
    tradeoffs.SECTION,
    changes.SECTION,
    curves.SECTION,
    errors.SECTION,
    suspects.SECTION,
    swaps.SECTION,
    thresholds.SECTION,
    automation.SECTION,
    bands.SECTION,
    prevalence.SECTION,
    segments.SECTION,
    slices.SECTION,
    fairness.SECTION,
    stability.SECTION,
    periods.SECTION,
    folds.SECTION,
    learning.SECTION,
    findings.SECTION,
    metrics.SECTION,
    calibration.SECTION,
    data.SECTION,
    methods.SECTION,
)

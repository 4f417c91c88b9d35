"""The parts of this section, for the catalog."""

from reportgen.sections.fairness import checks, measure, present
from reportgen.sections.section import SectionSpec

SECTION = SectionSpec(
    "fairness",
    present.title,
    present.opener,
    present.blocks,
    measure=measure.measure,
    checks=checks.CHECKS,
    scopes=checks.SCOPES,
)

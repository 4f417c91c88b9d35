"""The parts of this section, for the catalog."""

from reportgen.sections.section import SectionSpec
from reportgen.sections.slices import checks, measure, present

SECTION = SectionSpec(
    "slices",
    present.title,
    present.opener,
    present.blocks,
    measure=measure.measure,
    checks=checks.CHECKS,
    scopes=checks.SCOPES,
)

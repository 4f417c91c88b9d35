"""The parts of this section, for the catalog."""

from reportgen.sections.errors import checks, measure, present
from reportgen.sections.section import SectionSpec

SECTION = SectionSpec(
    "errors",
    present.title,
    present.opener,
    present.blocks,
    is_standard=present.is_standard,
    measure=measure.measure,
    checks=checks.CHECKS,
)

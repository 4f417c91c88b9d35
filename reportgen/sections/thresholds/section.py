"""The parts of this section, for the catalog."""

from reportgen.sections.section import SectionSpec
from reportgen.sections.thresholds import checks, measure, present

SECTION = SectionSpec(
    "thresholds",
    present.title,
    present.opener,
    present.blocks,
    is_standard=present.is_standard,
    measure=measure.measure,
    from_tallies=measure.from_tallies,
    checks=checks.CHECKS,
)

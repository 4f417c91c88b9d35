"""The parts of this section, for the catalog."""

from reportgen.sections.section import SectionSpec
from reportgen.sections.summary import checks, present

SECTION = SectionSpec("summary", present.title, present.opener, present.blocks, checks=checks.CHECKS)

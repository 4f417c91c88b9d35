"""What a section declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reportgen.decision.review import Check, Review, RuleScope
from reportgen.document.blocks import Block
from reportgen.engine.summaries import Facts, Scores
from reportgen.options.values import Options
from reportgen.sections.keys import Measured, Tallied

if TYPE_CHECKING:
    from reportgen.sections.page import Page


@dataclass(frozen=True)
class SectionSpec:
    """One question of the report. What takes a Page presents: it sees only the record, and computes no statistic."""

    name: str
    title: Callable[[Page], str]
    opener: Callable[[Page], str | None]  # its first sentence, or None if it has nothing to show
    blocks: Callable[[Page], Iterable[Block]]
    is_standard: Callable[[Page], bool] | None = None  # for one that the standard report may do without
    measure: Callable[[Review], Measured] | None = None  # gives its keys of the record
    from_tallies: Callable[[Scores, Facts, Options], Tallied] | None = None  # gives a model's keys from its scores
    checks: Sequence[Check] = ()  # raise its findings
    scopes: Mapping[str, RuleScope] = field(default_factory=dict)  # give rules their suffixes, such as .worst_slice

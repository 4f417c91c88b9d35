"""The few things to check before deciding. They concern the choice or the data, never a model that lost."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reportgen._util.wording import listed, number
from reportgen.record.core import Finding
from reportgen.sections.page import Page
from reportgen.sections.summary.phrases import suited_costs

_MOST = 3
_MISLEADING = 0.05  # a smaller miscalibration changes no decision
# These say the same of a group of rows, so one line is enough.
_ALIKE = {
    "weak_segment": "unequal_rates",
    "weak_slice": "unequal_rates",
    "no_better_than_baseline": "no_better_than_chance",
}


class Point(NamedTuple):
    """A line of the checklist: its bold start, the rest, and the section that it links to."""

    lead: str
    rest: str
    section: str


def conditions(page: Page) -> list[Finding]:
    """Return the findings that every figure rests on, which stand under the headline."""
    held = [code for code in page.choice.conditions if not page.is_answered(code)] if page.choice else []
    codes = {"uncertain_reading", *held[:1]}
    return [finding for finding in page.concerning if finding.code in codes and not finding.disposition][:2]


def points(page: Page) -> list[Point]:
    """Return the things to check, those that could change the decision most first."""
    return [*_failed_rules(page), *_findings(page), *_of_the_threshold(page)][:_MOST]


def _failed_rules(page: Page) -> Iterator[Point]:
    if failed := [rule for rule in page.record.requirements if not rule.passed and not rule.is_on_findings]:
        results = (f"{rule.rule} ({'no value' if rule.value is None else number(rule.value, 4)})" for rule in failed)
        yield Point(f"{failed[0].model} fails", f" {listed(results, 3)}.", "findings")


def _findings(page: Page) -> Iterator[Point]:
    seen = {"promise_broken"}  # it stands under the headline
    if page.choice:
        seen |= {"poor_threshold", *(finding.code for finding in conditions(page))}
    else:
        seen.add("uncertain_reading")
    for finding in page.open_findings:
        kind = _ALIKE.get(finding.code, finding.code)
        is_slight = finding.code == "miscalibrated" and (finding.evidence.get("error") or 0) < _MISLEADING
        if kind in seen or is_slight:
            continue
        seen.add(kind)
        gist = _gist(page, finding)
        first_clause = re.split(r", (?=against|so |and |but |which )|: |; ", gist)[0]
        section = "findings" if finding.section in ("summary", "data") else finding.section
        yield Point(first_clause, gist[len(first_clause) :], section)


def _gist(page: Page, finding: Finding) -> str:
    """Return a finding's first sentence or, for miscalibration, what it means for the reader."""
    if finding.code != "miscalibrated":
        return re.split(r"(?<=[^.]\.) (?=[A-Z])", finding.message)[0]
    text = f"Do not read its scores as probabilities: they are off by about {number(finding.evidence['error'], 2)}."
    if page.choice and page.choice.calibration:
        text += " reportgen apply corrects them."
    return text


def _of_the_threshold(page: Page) -> Iterator[Point]:
    if page.choice and (suits := suited_costs(page.choice)):
        yield Point(f"{suits}.", " Other costs need another.", "thresholds")

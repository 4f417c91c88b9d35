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
        said = (f"{each.rule} ({'no value' if each.value is None else number(each.value, 4)})" for each in failed)
        yield Point(f"{failed[0].model} fails", f" {listed(said, 3)}.", "findings")


def _findings(page: Page) -> Iterator[Point]:
    seen = {each.code for each in conditions(page)} | {"poor_threshold"} if page.choice else {"uncertain_reading"}
    seen.add("promise_broken")  # it stands under the headline
    for each in page.open_findings:
        kind = _ALIKE.get(each.code, each.code)
        is_slight = each.code == "miscalibrated" and (each.evidence.get("error") or 0) < _MISLEADING
        if kind not in seen and not is_slight:
            seen.add(kind)
            first = re.split(r"(?<=[^.]\.) (?=[A-Z])", each.message)[0]
            if each.code == "miscalibrated":
                first = (
                    "Do not read its scores as probabilities: they are off by about"
                    f" {number(each.evidence['error'], 2)}."
                )
                if page.choice and page.choice.calibration:
                    first += " reportgen apply corrects them."
            lead = re.split(r", (?=against|so |and |but |which )|: |; ", first)[0]
            yield Point(lead, first[len(lead) :], "findings" if each.section in ("summary", "data") else each.section)


def _of_the_threshold(page: Page) -> Iterator[Point]:
    if page.choice and (suits := suited_costs(page.choice)):
        yield Point(f"{suits}.", " Other costs need another.", "thresholds")

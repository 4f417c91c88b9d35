"""The section's conclusion and its wording, and what its template needs."""

from collections import defaultdict
from functools import cached_property

from reportgen.record.core import Finding
from reportgen.sections.findings.record import FindingsConclusion
from reportgen.sections.page import Page, Shown


def title(page: Page) -> str:
    if page.record.requirements and page.record.findings:
        return "Requirements and findings"
    return "Requirements" if page.record.requirements else "Findings"


def conclude(page: Page) -> FindingsConclusion | None:
    rules, findings = page.record.requirements, page.record.findings
    if not rules and not findings:
        return None
    critical = sum(finding.severity == "critical" for finding in findings)
    return FindingsConclusion(
        page.record.candidate, len(rules), sum(rule.passed for rule in rules), len(findings), critical
    )


def word(found: FindingsConclusion, _: Page) -> str:
    sentences = [f"{found.model} {_outcome(found.passed, found.rules)}."] if found.rules else []
    if found.findings == 1:
        sentences.append(f"The checks raised 1 finding{', and it is critical' if found.critical else ''}.")
    elif found.findings:
        sentences.append(f"The checks raised {found.findings:,} findings, {found.critical or 'none'} of them critical.")
    return " ".join(sentences)


def _outcome(passed: int, rules: int) -> str:
    if rules == 1:
        return "meets the requirement" if passed else "fails the requirement"
    if passed == rules:
        return "meets both requirements" if rules == 2 else f"meets all {rules} requirements"
    if not passed and rules == 2:
        return "meets neither requirement"
    return f"meets {passed or 'none'} of the {rules} requirements"


class Helpers(Shown):
    @property
    def grouped_findings(self) -> list[tuple[Finding, list[Finding]]]:
        """The first three findings of each code; the last of them carries the rest."""
        by_code: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.page.record.findings:
            by_code[finding.code].append(finding)
        return [
            (finding, same[3:] if at == 2 else []) for same in by_code.values() for at, finding in enumerate(same[:3])
        ]

    @cached_property
    def doubts(self) -> list[Finding]:
        """They lead page one, since every figure rests on the reading."""
        return [finding for finding in self.page.record.findings if finding.code == "uncertain_reading"]

    @cached_property
    def _watched(self) -> list[Finding]:
        """Those on the rows, and on the models that the decision is about."""
        record, decision = self.page.record, self.page.record.recommendation
        models = {record.candidate}
        if decision:
            models = {decision.model} if decision.model else {record.candidate, *decision.contenders}
            models |= {name for name in record.rankings[decision.metric].order[:1] if name in decision.not_offered}
        return [each for each in record.findings if each.model in (None, *models) and each not in self.doubts]

    @property
    def to_watch(self) -> list[Finding]:
        """The gravest of each kind, in the room that failed requirements leave on page one."""
        kinds = {"weak_slice": "unequal_rates"}  # one line on the slices is enough
        first = {kinds.get(each.code, each.code): each for each in reversed(self._watched)}
        room = max(3 - sum(not each.passed for each in self.page.record.requirements), 1)
        return [finding for finding in self._watched if finding in first.values()][:room]

    @property
    def unwatched(self) -> int:
        return len(self.page.record.findings) - len(self._watched) - len(self.doubts)

"""Did the rules hold, and did a check fire?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from reportgen._util.wording import agree, capital, counted, listed, printable, quoted
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Items,
    Lines,
    Paragraph,
    Span,
    Table,
    Text,
)
from reportgen.options.rules import most_open
from reportgen.options.table import Disposition
from reportgen.options.values import Options
from reportgen.record.builds import warnings_in
from reportgen.record.core import Finding, Requirement
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec

if TYPE_CHECKING:
    from reportgen.sections.record import Record


def with_answers(record: Record, options: Options) -> Record:
    """Return the record with the answers to its findings, what is new or gone, and the rules on open findings."""
    # A reviewer copies a key as it is printed.
    answers = {printable(key): answer for key, answer in options.dispositions.items()}
    today = record.provenance.time[:10]

    def answered(finding: Finding) -> Finding:
        answer = answers.get(printable(finding.key or ""))
        if answer and answer.until and answer.until < today:
            return replace(finding, expired=answer)
        return replace(finding, disposition=answer)

    keys = [printable(finding.key or "") for finding in record.findings]
    notices = [_unmatched(key, keys) for key in answers if key not in keys]
    record = replace(
        record,
        findings=list(map(answered, record.findings)),
        provenance=replace(record.provenance, notices=[*record.provenance.notices, *notices]),
    )
    if record.previous and (before := record.history[-1].findings) is not None:
        now = warnings_in(record.findings)
        new = [key for key in now if key not in before]
        gone = [key for key in before if key not in now]
        record = replace(record, previous=replace(record.previous, new_findings=new, gone_findings=gone))
    return replace(record, requirements=_with_rules_on_findings(Page(record), options))


def _unmatched(key: str, keys: list[str]) -> str:
    """Word the notice for an answer whose key is that of no finding."""
    alike = [other for other in keys if other.startswith(f"{key}:")]
    if not alike:
        code = key.partition(":")[0]
        alike = [other for other in keys if other.partition(":")[0] == code]
    cure = f"Of that kind there is {listed(map(quoted, alike), 3)}." if alike else "Correct its key, or remove it."
    return f"The answer to {quoted(key)} in [dispositions] matches no finding. {cure}"


def _with_rules_on_findings(page: Page, options: Options) -> list[Requirement]:
    """Judge the rules on open findings, and put them among those on models in the order given."""
    keys = [finding.key or "" for finding in page.open_findings]
    note = f"open: {listed(keys, 8)}" if keys else "none is open"
    on_models, requirements = iter(page.record.requirements), []
    for text in options.require:
        most = most_open(text)
        if most is None:
            requirements.append(next(on_models))
        else:
            requirements.append(Requirement(text, page.record.candidate, float(len(keys)), len(keys) <= most, note))
    return requirements


_MOST_KEYS = 8


def title(page: Page) -> str:
    topics = []
    if page.record.requirements:
        topics.append("rules")
    if page.record.findings or since_previous(page):
        topics.append("findings")
    return capital(listed(topics))


def opener(page: Page) -> str | None:
    rules, findings = page.record.requirements, page.record.findings
    if not rules and not findings and not since_previous(page):
        return None
    passed, answered = sum(rule.passed for rule in rules), sum(finding.disposition is not None for finding in findings)
    sentences = [f"{page.record.candidate} {_outcome(passed, len(rules))}."] if rules else []
    actionable = len(to_act_on(page))
    besides = [f"{answered:,} that {agree(answered, 'is', 'are')} answered"] if answered else []
    if remarks := len(findings) - actionable - answered:
        besides.append(f"{counted(remarks, 'remark')} that would not change the choice")
    if findings or not sentences:
        others = f", besides {listed(besides)}" if besides else ""
        sentences.append(
            f"The checks raised {counted(actionable, 'finding') if actionable else 'nothing'} to act on{others}."
        )
    return " ".join(sentences)


def _outcome(passed: int, rules: int) -> str:
    if rules == 1:
        return "meets the requirement" if passed else "fails the requirement"
    if passed == rules:
        return "meets both requirements" if rules == 2 else f"meets all {rules} requirements"
    if not passed and rules == 2:
        return "meets neither requirement"
    return f"meets {passed or 'none'} of the {rules} requirements"


def to_act_on(page: Page) -> list[Finding]:
    """Return the findings that a reader should act on.

    A model that is broken, unlike one that is weak, might be the best once it is mended.
    """
    weak = "no_better_than_baseline" if page.choice else None
    return [
        finding
        for finding in page.record.findings
        if finding in page.open_findings
        or (finding.severity == "critical" and finding.code != weak and not finding.disposition)
    ]


def is_standard(page: Page) -> bool:
    is_answered = any(finding.disposition or finding.expired for finding in page.record.findings)
    return bool(page.record.requirements or to_act_on(page) or is_answered or since_previous(page))


def blocks(page: Page) -> Iterator[Block]:
    record, choice = page.record, page.choice
    if record.requirements:
        yield _rules("requirements", record.requirements, record.candidate)
    if choice and choice.requirements and choice.model != record.candidate:
        yield _rules("requirements_of_choice", choice.requirements, f"the choice, {choice.model}")
    actionable = to_act_on(page)
    others = [finding for finding in page.record.findings if finding not in actionable and not finding.disposition]
    if actionable:
        yield Items(list(merged(actionable)))
    if others:
        yield Items(list(merged(others)), detail="full")
    answered = [(finding, answer) for finding in record.findings if (answer := finding.disposition or finding.expired)]
    if answered:
        yield _answers(answered)
    if changed := since_previous(page):
        yield Paragraph(changed)
    if page.record.findings:
        yield _every_finding(page)


def since_previous(page: Page) -> list[str | Span]:
    """Word the warnings that are new or gone, but not those about models that lost."""
    previous = page.record.previous
    if previous is None or previous.new_findings is None:
        return []
    relevant = {finding.key for finding in page.concerning + to_act_on(page)}
    before = page.record.history[-1].findings or {}
    changes = {
        "New since the previous report:": [key for key in previous.new_findings if key in relevant],
        "Gone since the previous report:": [
            key for key in previous.gone_findings or [] if before.get(key) in (None, page.subject.name)
        ],
    }
    parts: list[str | Span] = []
    for lead, keys in changes.items():
        if keys:
            parts += [Span(lead, "strong"), *_keys(keys), " "]
    return parts


def _keys(keys: list[str]) -> list[str | Span]:
    shown = [part for key in keys[:_MOST_KEYS] for part in (" ", Span(key, "code"))]
    return [*shown, (" …" if len(keys) > _MOST_KEYS else "")]


def _answers(answered: list[tuple[Finding, Disposition]]) -> Table:
    def status(finding: Finding, answer: Disposition) -> Cell:
        if finding.expired:
            return cells.noted(Cell("Expired", tone="critical"), f"was {answer.status} until {answer.until}")
        return cells.noted(Cell(answer.status.capitalize()), f"until {answer.until}" if answer.until else "")

    findings = Lines([finding for finding, _ in answered])
    answers = Lines([answer for _, answer in answered])
    columns = [
        findings.text("Finding", lambda finding: cells.noted(Cell(finding.message, tone="prose"), finding.key or "")),
        Column("Answer", [status(finding, answer) for finding, answer in answered], is_text=True),
        answers.text("By", lambda answer: answer.by),
        answers.text("Why", lambda answer: answer.note),
    ]
    return Table("dispositions", "The answers to findings. They change no figure.", columns, style="dense inputs")


def _every_finding(page: Page) -> Table:
    lines, previous = Lines(page.record.findings), page.record.previous
    new_keys = previous.new_findings if previous and previous.new_findings else []
    answers = Lines([finding.disposition or finding.expired for finding in page.record.findings])

    columns = [
        lines.text("Key", lambda finding: finding.key or ""),
        lines.text("Code", lambda finding: finding.code),
        lines.text("Severity", lambda finding: finding.severity),
        lines.text("Model", lambda finding: finding.model or ""),
        lines.text("Message", lambda finding: finding.message),
        lines.text("Action", lambda finding: finding.action),
        lines.text("Status", lambda finding: status_of(page, finding)),
        answers.text("By", lambda answer: answer.by if answer else ""),
        answers.text("Note", lambda answer: answer.note if answer else ""),
        answers.text("Until", lambda answer: answer.until if answer and answer.until else ""),
        lines.text("New", lambda finding: "yes" if finding.key in new_keys else ""),
    ]
    return Table("findings", "Every finding, with any answer.", columns, shown=False)


def status_of(page: Page, finding: Finding) -> str:
    """Return a finding's status.

    Only the open and the expired ones count for open_findings.
    """
    if finding.disposition:
        return finding.disposition.status
    if finding not in page.open_findings:
        return "remark"
    return "expired" if finding.expired else "open"


def _rules(name: str, rules: list[Requirement], whose: str) -> Table:
    def result(rule: Requirement) -> Cell:
        return Cell("Passed", tone="passed") if rule.passed else Cell("Failed", tone="critical")

    def basis(rule: Requirement) -> Cell:
        return Cell(rule.note or "the value on all rows", tone="" if rule.is_on_findings else "prose")

    lines = Lines(rules)
    columns = [
        lines.text("Requirement", lambda rule: Cell(rule.rule, tone="code")),
        lines.text("Result", result),
        lines.column("Value", lambda rule: cells.decimal(rule.value, 0 if rule.is_on_findings else 4)),
        lines.text("Basis", basis),
    ]
    subject = "the review" if all(rule.is_on_findings for rule in rules) else whose
    return Table(name, f"The rules on {subject}.", columns)


def merged(findings: list[Finding]) -> Iterator[Text]:
    """Yield one item for each kind of finding, with the worst case first."""
    by_code: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_code[finding.code].append(finding)
    for worst, *more in by_code.values():
        keys = list(dict.fromkeys(finding.key or finding.code for finding in (worst, *more)))
        also = f" There {agree(len(more), 'is', 'are')} {len(more):,} more of this kind." if more else ""
        yield [
            Span(f"{worst.severity.capitalize()}.", "strong"),
            f" {worst.message}{also} {worst.action}",
            *_keys(keys),
        ]


SECTION = SectionSpec("findings", title, opener, blocks, is_standard=is_standard)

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
    # A reviewer copies a key as it is printed.
    answers = {printable(key): each for key, each in options.dispositions.items()}
    today = record.provenance.time[:10]

    def answered(finding: Finding) -> Finding:
        answer = answers.get(printable(finding.key or ""))
        is_expired = answer is not None and (answer.until or today) < today
        return replace(finding, expired=answer) if is_expired else replace(finding, disposition=answer)

    keys = [printable(each.key or "") for each in record.findings]
    notices = [_unmatched(key, keys) for key in answers if key not in keys]
    record = replace(
        record,
        findings=list(map(answered, record.findings)),
        provenance=replace(record.provenance, notices=[*record.provenance.notices, *notices]),
    )
    if record.previous and (before := record.history[-1].findings) is not None:
        now = warnings_in(record.findings)
        new, gone = ([key for key in these if key not in those] for these, those in ((now, before), (before, now)))
        record = replace(record, previous=replace(record.previous, new_findings=new, gone_findings=gone))
    return replace(record, requirements=_with_rules_on_findings(Page(record), options))


def _unmatched(key: str, keys: list[str]) -> str:
    alike = [each for each in keys if each.startswith(f"{key}:")]
    alike = alike or [each for each in keys if each.partition(":")[0] == key.partition(":")[0]]
    cure = f"Of that kind there is {listed(map(quoted, alike), 3)}." if alike else "Correct its key, or remove it."
    return f"The answer to {quoted(key)} in [dispositions] matches no finding. {cure}"


def _with_rules_on_findings(page: Page, options: Options) -> list[Requirement]:
    keys, on_models = [finding.key or "" for finding in page.open_findings], iter(page.record.requirements)
    note = f"open: {listed(keys, 8)}" if keys else "none is open"
    return [
        next(on_models)
        if (most := most_open(text)) is None
        else Requirement(text, page.record.candidate, float(len(keys)), len(keys) <= most, note)
        for text in options.require
    ]


_MOST_KEYS = 8


def title(page: Page) -> str:
    has_findings = bool(page.record.findings or since_previous(page))
    return capital(listed((["rules"] if page.record.requirements else []) + (["findings"] if has_findings else [])))


def opener(page: Page) -> str | None:
    rules, findings = page.record.requirements, page.record.findings
    if not rules and not findings and not since_previous(page):
        return None
    passed, answered = sum(rule.passed for rule in rules), sum(finding.disposition is not None for finding in findings)
    sentences = [f"{page.record.candidate} {_outcome(passed, len(rules))}."] if rules else []
    own = len(to_act_on(page))
    besides = [f"{answered:,} that {agree(answered, 'is', 'are')} answered"] if answered else []
    if remarks := len(findings) - own - answered:
        besides.append(f"{counted(remarks, 'remark')} that would not change the choice")
    if findings or not sentences:
        others = f", besides {listed(besides)}" if besides else ""
        sentences.append(f"The checks raised {counted(own, 'finding') if own else 'nothing'} to act on{others}.")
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
    own = to_act_on(page)
    others = [finding for finding in page.record.findings if finding not in own and not finding.disposition]
    if own:
        yield Items(list(merged(own)))
    if others:
        yield Items(list(merged(others)), detail="full")
    if answered := [
        (finding, answer) for finding in page.record.findings if (answer := finding.disposition or finding.expired)
    ]:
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
    relevant = {finding.key for finding in page.concerning} | {each.key for each in to_act_on(page)}
    before = page.record.history[-1].findings or {}
    changes = {
        "New since the previous report:": [key for key in previous.new_findings if key in relevant],
        "Gone since the previous report:": [
            key for key in previous.gone_findings or [] if before.get(key) in (None, page.subject.name)
        ],
    }
    return [part for lead, keys in changes.items() if keys for part in (Span(lead, "strong"), *_keys(keys), " ")]


def _keys(keys: list[str]) -> list[str | Span]:
    shown = [part for key in keys[:_MOST_KEYS] for part in (" ", Span(key, "code"))]
    return [*shown, (" …" if len(keys) > _MOST_KEYS else "")]


def _answers(answered: list[tuple[Finding, Disposition]]) -> Table:
    lines = Lines(answered)

    def status(finding: Finding, answer: Disposition) -> Cell:
        if finding.expired:
            return cells.noted(Cell("Expired", tone="critical"), f"was {answer.status} until {answer.until}")
        return cells.noted(Cell(answer.status.capitalize()), (f"until {answer.until}" if answer.until else ""))

    columns = [
        lines.text("Finding", lambda each: cells.noted(Cell(each[0].message, tone="prose"), each[0].key or "")),
        lines.text("Answer", lambda each: status(*each)),
        lines.text("By", lambda each: each[1].by),
        lines.text("Why", lambda each: each[1].note),
    ]
    return Table("dispositions", "The answers to findings. They change no figure.", columns, style="dense inputs")


def _every_finding(page: Page) -> Table:
    lines, previous = Lines(page.record.findings), page.record.previous

    def of_answer(part: str) -> Column:
        return lines.text(part.capitalize(), lambda each: getattr(each.disposition or each.expired, part, "") or "")

    columns = [
        lines.text("Key", lambda each: each.key or ""),
        lines.text("Code", lambda each: each.code),
        lines.text("Severity", lambda each: each.severity),
        lines.text("Model", lambda each: each.model or ""),
        lines.text("Message", lambda each: each.message),
        lines.text("Action", lambda each: each.action),
        lines.text("Status", lambda each: status_of(page, each)),
        *map(of_answer, ("by", "note", "until")),
        lines.text("New", lambda each: "yes" if each.key in ((previous and previous.new_findings) or []) else ""),
    ]
    return Table("findings", "Every finding, with any answer.", columns, shown=False)


def status_of(page: Page, finding: Finding) -> str:
    """Return a finding's status.

    Only the open and the expired ones count for open_findings.
    """
    if finding.disposition:
        return finding.disposition.status
    return "remark" if finding not in page.open_findings else "expired" if finding.expired else "open"


def _rules(name: str, rules: list[Requirement], whose: str) -> Table:
    lines = Lines(rules)
    columns = [
        lines.text("Requirement", lambda each: Cell(each.rule, tone="code")),
        lines.text(
            "Result",
            lambda each: Cell("Passed" if each.passed else "Failed", tone="passed" if each.passed else "critical"),
        ),
        lines.column("Value", lambda each: cells.decimal(each.value, 0 if each.is_on_findings else 4)),
        lines.text(
            "Basis",
            lambda each: Cell(each.note or "the value on all rows", tone="" if each.is_on_findings else "prose"),
        ),
    ]
    about = "the review" if all(rule.is_on_findings for rule in rules) else whose
    return Table(name, f"The rules on {about}.", columns)


def merged(findings: list[Finding]) -> Iterator[Text]:
    """Yield one item for each kind of finding, with the worst case first."""
    by_code: defaultdict[str, list[Finding]] = defaultdict(list)
    for each in findings:
        by_code[each.code].append(each)
    for worst, *more in by_code.values():
        keys = list(dict.fromkeys(each.key or each.code for each in (worst, *more)))
        also = f" There {agree(len(more), 'is', 'are')} {len(more):,} more of this kind." if more else ""
        yield [
            Span(f"{worst.severity.capitalize()}.", "strong"),
            f" {worst.message}{also} {worst.action}",
            *_keys(keys),
        ]


SECTION = SectionSpec("findings", title, opener, blocks, is_standard=is_standard)

"""This appendix has the rules' results and the findings."""

from collections import defaultdict
from collections.abc import Iterator

from reportgen._util.wording import agree, capital, counted, listed
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Detail,
    Items,
    Lines,
    Span,
    Table,
    Text,
)
from reportgen.record.core import Finding, Requirement
from reportgen.sections.findings.record import FindingsConclusion
from reportgen.sections.page import Page
from reportgen.sections.tables import standard_if

_MOST_KEYS = 8


def title(page: Page) -> str:
    return capital(listed(["rules"] * bool(page.recorded.requirements) + ["findings"] * bool(page.record.findings)))


def conclude(page: Page) -> FindingsConclusion | None:
    rules, findings = page.record.requirements, page.record.findings
    if not page.recorded.requirements and not findings:
        return None
    critical = sum(finding.severity == "critical" for finding in findings)
    return FindingsConclusion(
        page.record.candidate, len(rules), sum(rule.passed for rule in rules), len(findings), critical
    )


def word(found: FindingsConclusion, page: Page) -> str:
    sentences = [f"{found.model} {_outcome(found.passed, found.rules)}."] if found.rules else []
    own = sum(_bears_on_the_choice(page, each) for each in page.record.findings)
    if found.findings:
        others = f", besides {counted(found.findings - own, 'remark')} that would not change the choice" * (
            found.findings > own
        )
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


def _bears_on_the_choice(page: Page, finding: Finding) -> bool:
    """A model that is broken, unlike one that is weak, might be the best once it is mended."""
    is_weak = page.choice is not None and finding.code == "no_better_than_baseline"
    return (finding in page.concerning and finding.severity != "info") or (
        finding.severity == "critical" and not is_weak
    )


def is_standard(page: Page) -> bool:
    return bool(page.recorded.requirements) or any(_bears_on_the_choice(page, each) for each in page.record.findings)


def blocks(page: Page) -> Iterator[Block]:
    of_choice, of_build = page.record.requirements, page.recorded.requirements
    if of_choice and of_choice != of_build:
        yield _rules("requirements_of_choice", of_choice, page.record.candidate, "standard")
    if of_build:
        is_news = of_choice in (of_build, []) or not all(each.passed for each in of_build)
        whose = page.recorded.candidate + " as the build judges it" * (of_choice != of_build)
        yield _rules("requirements", of_build, whose, standard_if(is_news))
    own = [each for each in page.record.findings if _bears_on_the_choice(page, each)]
    others = [each for each in page.record.findings if each not in own]
    yield from [Items(list(_merged(own)))] * bool(own)
    yield from [Items(list(_merged(others)), detail="full")] * bool(others)


def _rules(name: str, rules: list[Requirement], whose: str, detail: Detail) -> Table:
    lines = Lines(rules)
    columns = [
        lines.text("Requirement", lambda each: Cell(each.rule, tone="code")),
        lines.text(
            "Result",
            lambda each: Cell("Passed" if each.passed else "Failed", tone="passed" if each.passed else "critical"),
        ),
        lines.column("Value", lambda each: cells.decimal(each.value, 4)),
        lines.text("Basis", lambda each: Cell(each.note or "the value on all rows", tone="prose")),
    ]
    return Table(name, f"The rules on {whose}, as counted on these rows.", columns, detail=detail)


def _merged(findings: list[Finding]) -> Iterator[Text]:
    """Findings of one kind become one, with the worst case first."""
    by_code: defaultdict[str, list[Finding]] = defaultdict(list)
    for each in findings:
        by_code[each.code].append(each)
    for worst, *more in by_code.values():
        keys = list(dict.fromkeys(each.key or each.code for each in (worst, *more)))
        also = f" There {agree(len(more), 'is', 'are')} {len(more):,} more of this kind." * bool(more)
        shown = [part for key in keys[:_MOST_KEYS] for part in (" ", Span(key, "code"))]
        yield [
            Span(f"{worst.severity.capitalize()}.", "strong"),
            f" {worst.message}{also} {worst.action}",
            *shown,
            " …" * (len(keys) > _MOST_KEYS),
        ]

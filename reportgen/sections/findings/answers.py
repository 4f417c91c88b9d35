"""Findings meet their answers, the rule on open ones and the previous report here, once the choice is made."""

from msgspec.structs import replace

from reportgen._util.wording import listed, printable, quoted
from reportgen.options.rules import most_open
from reportgen.options.values import Options
from reportgen.record.builds import warnings_in
from reportgen.record.core import Finding, Requirement
from reportgen.sections.page import Page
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
    keys, on_models = [each.key or "" for each in page.open_findings], iter(page.record.requirements)
    note = f"open: {listed(keys, 8)}" if keys else "none is open"
    return [
        next(on_models)
        if (most := most_open(text)) is None
        else Requirement(text, page.record.candidate, float(len(keys)), len(keys) <= most, note)
        for text in options.require
    ]

"""JUnit has a test case for each rule and for each warning, which CI services show as they show tests."""

from typing import NamedTuple
from xml.etree import ElementTree

from reportgen._util.wording import number, printable
from reportgen.record.core import Finding, Requirement
from reportgen.render.documents import Documents

TITLE = "JUnit XML"


class _Case(NamedTuple):
    name: str
    text: str
    result: str | None  # failure or skipped


def _of_rule(rule: Requirement) -> _Case:
    # The name stays the same whichever model is the candidate, so that a service can follow the rule.
    found = "no value" if rule.value is None else number(rule.value, 0 if rule.is_on_findings else 4).replace("−", "-")
    text = f"{'The review' if rule.is_on_findings else rule.model} has {found}"
    if rule.note:
        text += f" ({rule.note})"
    return _Case(rule.rule, text, None if rule.passed else "failure")


def _of_finding(finding: Finding) -> _Case:
    # An open finding is skipped, because only a rule may fail a build.
    key, answer = finding.key or finding.code, finding.disposition
    if answer:
        return _Case(key, f"{finding.message} {answer.status.capitalize()} by {answer.by}: {answer.note}", None)
    return _Case(key, f"Open {finding.severity} finding. {finding.message} {finding.action}", "skipped")


def _counts(cases: list[_Case]) -> dict[str, str]:
    failures, skipped = (str(sum(each.result == kind for each in cases)) for kind in ("failure", "skipped"))
    return {"tests": str(len(cases)), "failures": failures, "errors": "0", "skipped": skipped}


def render(documents: Documents) -> bytes:
    record, page, title = documents.record, documents.page, printable(documents.page.options.title)
    suites = {title: list(map(_of_rule, record.requirements))}
    if findings := [finding for finding in record.findings if finding.disposition or finding in page.open_findings]:
        suites[f"{title}.findings"] = list(map(_of_finding, findings))
    totals = _counts([each for cases in suites.values() for each in cases])
    del totals["skipped"]  # the schema allows it on a suite alone
    root = ElementTree.Element("testsuites", totals, name="reportgen")
    for name, cases in suites.items():
        suite = ElementTree.SubElement(
            root, "testsuite", _counts(cases), name=name, time="0", timestamp=record.provenance.time[:-1]
        )
        ElementTree.SubElement(ElementTree.SubElement(suite, "properties"), "property", name="report", value=record.id)
        for each in cases:
            own, text = printable(each.name), printable(each.text)
            case = ElementTree.SubElement(suite, "testcase", classname=f"reportgen.{name}", name=own, time="0")
            if each.result == "failure":
                ElementTree.SubElement(case, "failure", message=text, type="requirement").text = f"{own}: {text}"
            elif each.result:
                ElementTree.SubElement(case, each.result, message=text)
            ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"

"""Writes JUnit XML, with a test case for each rule and each warning, which CI services show as they show tests."""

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
    value = "no value"
    if rule.value is not None:
        value = number(rule.value, 0 if rule.is_on_findings else 4).replace("−", "-")
    subject = "The review" if rule.is_on_findings else rule.model
    text = f"{subject} has {value}"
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
    results = [case.result for case in cases]
    failures, skipped = results.count("failure"), results.count("skipped")
    return {"tests": str(len(cases)), "failures": str(failures), "errors": "0", "skipped": str(skipped)}


def render(documents: Documents) -> bytes:
    record, page, title = documents.record, documents.page, printable(documents.page.options.title)
    suites = {title: list(map(_of_rule, record.requirements))}
    if findings := [finding for finding in record.findings if finding.disposition or finding in page.open_findings]:
        suites[f"{title}.findings"] = list(map(_of_finding, findings))
    totals = _counts([case for cases in suites.values() for case in cases])
    del totals["skipped"]  # the schema allows it on a suite alone
    root = ElementTree.Element("testsuites", totals, name="reportgen")
    for name, cases in suites.items():
        suite = ElementTree.SubElement(
            root, "testsuite", _counts(cases), name=name, time="0", timestamp=record.provenance.time[:-1]
        )
        ElementTree.SubElement(ElementTree.SubElement(suite, "properties"), "property", name="report", value=record.id)
        for case in cases:
            case_name, text = printable(case.name), printable(case.text)
            element = ElementTree.SubElement(suite, "testcase", classname=f"reportgen.{name}", name=case_name, time="0")
            if case.result == "failure":
                ElementTree.SubElement(
                    element, "failure", message=text, type="requirement"
                ).text = f"{case_name}: {text}"
            elif case.result:
                ElementTree.SubElement(element, case.result, message=text)
            ElementTree.SubElement(element, "system-out").text = text
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"

"""JUnit: a test case for each rule, which CI services show as they show tests."""

from xml.etree import ElementTree

from reportgen._util.wording import number, printable
from reportgen.render.documents import Documents

TITLE = "JUnit XML"


def render(documents: Documents) -> bytes:
    record, title = documents.record, printable(documents.page.options.title)
    rules = record.requirements
    counts = {"tests": str(len(rules)), "failures": str(sum(not rule.passed for rule in rules)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts, name="reportgen")
    suite = ElementTree.SubElement(
        root, "testsuite", counts, name=title, skipped="0", time="0", timestamp=record.provenance.time[:-1]
    )
    ElementTree.SubElement(ElementTree.SubElement(suite, "properties"), "property", name="report", value=record.id)
    for rule in rules:
        # The name stays the same whichever model is the candidate, so that a service can follow the rule.
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"reportgen.{title}", name=printable(rule.rule), time="0"
        )
        found = "no value" if rule.value is None else number(rule.value, 4).replace("−", "-")
        text = printable(f"{rule.model} has {found}" + f" ({rule.note})" * bool(rule.note))
        if not rule.passed:
            ElementTree.SubElement(
                case, "failure", message=text, type="requirement"
            ).text = f"{printable(rule.rule)}: {text}"
        ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"

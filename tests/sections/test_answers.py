"""A finding can be answered, and an answer changes no figure and no choice."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import binary, record, refusal, saved, write
from junitparser import JUnitXml

import reportgen
from reportgen.cli import main

ANSWER = {"status": "accepted", "by": "Risk <b>& Co</b>", "note": "The north is being relabelled."}
KEYS = ["unequal_rates:good:region:north", "weak_slice:good:region:north", "label_noise", "miscalibrated:good"]
TODAY = "2027-01-15"  # of SOURCE_DATE_EPOCH


def rows(is_broken=True):
    table = binary(3000)
    table["region"] = np.where(np.arange(len(table)) % 4, "south", "north")
    if is_broken:
        north = table.region == "north"
        table.loc[north, ["good", "fair"]] = np.random.default_rng(1).permutation(table[north][["good", "fair"]])
    return table


def answers(**more):
    return dict.fromkeys(KEYS, ANSWER | more)


def test_an_answer_leaves_page_one_and_stands_in_a_table():
    before, after = (reportgen.evaluate(rows(), slice="region", dispositions=each) for each in ({}, answers()))
    assert "north" in repr(before) and "north" not in repr(after) and "4 findings have been answered" in repr(after)
    for part in ("models", "recommendation", "rankings", "slices", "headline"):
        assert before.to_dict()[part] == after.to_dict()[part]
    found = {each["key"]: each["disposition"] for each in after.to_dict()["findings"] if each["disposition"]}
    assert found == answers()
    after.write("r.html", "r.md")
    assert "Risk &lt;b&gt;&amp; Co" in Path("r.html").read_text("utf-8")
    assert "being relabelled" in Path("r.md").read_text("utf-8")
    assert after.tables()["findings"].set_index("Key").Status[KEYS[0]] == "accepted"


@pytest.mark.parametrize(("until", "holds"), [(TODAY, True), ("2027-01-14", False), (None, True)])
def test_an_answer_expires_by_the_date_of_the_report(until, holds, monkeypatch):
    options = {"slice": "region", "require": "open_findings<=0", "dispositions": answers(until=until)}
    report = reportgen.evaluate(saved(rows()), **options)
    assert (report.passed, "north" in repr(report)) == (holds, not holds)
    report.write("r.html")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1900000000")
    assert reportgen.load("r.html").passed == holds
    assert main(["verify", "r.html"]) == 0


def test_the_command_prints_keys_that_can_be_pasted(capsys):
    command = ["build", saved(rows()), "--slice", "region", "--require", "open_findings<=0", "-o", "r.xml"]
    assert main(command) == 3
    printed = [each.strip() for each in capsys.readouterr().err.splitlines()[-len(KEYS) :]]
    rules, findings = JUnitXml.fromfile("r.xml")
    assert (printed, rules.failures, [each.name for each in findings if each.is_skipped]) == (KEYS, 1, KEYS)
    answer = '{ status = "mitigated", by = "Risk", note = "Checked by hand", until = 2027-06-30 }'
    write("c.toml", "\n".join(["[dispositions]", *(f"{json.dumps(each)} = {answer}" for each in printed)]))
    assert main([*command, "--config", "c.toml"]) == 0
    assert all(case.is_passed for suite in JUnitXml.fromfile("r.xml") for case in suite)


def test_warnings_about_a_model_that_lost_are_not_open():
    table = binary(3000)
    table["fair"] = table.fair**6
    found = record(table, require=["open_findings<=0", "f1>=0.5"])
    assert any(each["model"] == "fair" and each["severity"] == "warning" for each in found["findings"])
    assert [each["passed"] for each in found["requirements"]] == [True, True]


def test_an_answer_to_nothing_gets_a_notice():
    key = KEYS[0]
    notices = record(rows(), slice="region", dispositions={f"{key}x": ANSWER})["provenance"]["notices"]
    assert any("matches no finding" in each and f"'{key}'" in each for each in notices)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (ANSWER | {"status": "acepted"}, "Did you mean 'accepted'"),
        (ANSWER | {"by": " "}, "lacks 'by'"),
        (ANSWER | {"until": "next June"}, "is no date"),
        (ANSWER | {"why": "x"}, "has no 'why'"),
        ("accepted", "status ="),
    ],
)
def test_a_bad_answer_is_refused(answer, cause):
    assert cause in refusal(binary(), dispositions={"few_rows": answer})


def test_new_and_gone_findings():
    key = KEYS[1]
    sound = reportgen.evaluate(rows(False), slice="region")
    broken = reportgen.evaluate(rows(), slice="region", previous=sound)
    mended = reportgen.evaluate(rows(False), slice="region", previous=broken)
    for report, part, word in ((broken, "new_findings", "New"), (mended, "gone_findings", "Gone")):
        assert key in report.to_dict()["previous"][part]
        report.write("r.md")
        assert key in Path("r.md").read_text("utf-8").partition(f"{word} since the previous report")[2]

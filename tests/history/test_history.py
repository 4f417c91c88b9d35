"""Builds that follow each other: in the report, on the history page, and in the formats that CI reads."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, binary, calibrated, codes, pdf_pages, record, saved, value, write
from junitparser import JUnitXml
from pytest import approx

import reportgen
from reportgen.cli import main
from reportgen.document.colours import by_name

WEEK, START = 7 * 86400, 1_780_000_000
RULES = ["f1.vs_previous>=-0.04", "f1.vs_best_previous>=-0.04"]


def week(distance, seed=0, rows=6000):
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(int)
    return pd.DataFrame({"id": np.arange(rows), "y_true": truth, "m": calibrated(truth, distance, rng)})


@pytest.fixture
def play(monkeypatch):
    """Builds a report a week into archive/, each against all that came before, and returns the last."""

    def played(tables, **options):
        Path("archive").mkdir(exist_ok=True)
        for at, table in enumerate(tables):
            monkeypatch.setenv("SOURCE_DATE_EPOCH", str(START + at * WEEK))
            own = options | {"metadata": {"commit": f"c{at}"}, "require": RULES if at else []}
            report = reportgen.evaluate(saved(table), previous="archive", **own)
            report.write(f"archive/{99 - at}.json")  # the names run against the time
        return report.to_dict()

    return played


@pytest.mark.slow
@pytest.mark.parametrize(
    ("distances", "last_seed", "expected"),
    [
        ([2.5, 2.51, 2.49] * 4, 0, ([True, True], False, [], [])),
        ([2.5] * 11 + [1.9], 0, ([False, False], False, ["m"], [])),
        (np.linspace(2.5, 1.9, 12), 0, ([True, False], True, [], [])),
        ([2.5] * 12, 1, ([True, True], False, [], ["test set"])),
    ],
    ids=["steady", "sudden drop", "slow slide", "changed test set"],
)
def test_twelve_weeks_are_told_apart(play, distances, last_seed, expected):
    found = play([week(distance, last_seed * (at == 11)) for at, distance in enumerate(distances)])
    passed = [each["passed"] for each in found["requirements"]]
    fell = ["m"] if "m clearly fell" in found["conclusions"]["changes"]["sentence"] else []
    assert (passed, "slow_decline" in codes(found), fell, found["previous"]["changed"]) == expected
    assert ("slow_decline" in found["recommendation"]["reasons"]) == expected[1]
    values = [
        json.loads(Path(f"archive/{99 - at}.json").read_text())["models"][0]["metrics"]["f1"]["value"]
        for at in range(12)
    ]
    assert [each["value"] for each in found["requirements"]] == approx(
        [values[-1] - values[-2], values[-1] - max(values[:-1])]
    )
    assert [each["models"]["m"]["f1"]["value"] for each in found["history"]] == values[:-1]


def test_the_order_of_the_flags_and_a_second_format_change_nothing(play):
    play([week(2.5, rows=400), week(1.5, rows=400)])
    assert main(["render", "archive/99.json", "-o", "archive/99.html"]) == 0
    files = ["archive/98.json", "archive/99.html", "archive/99.json"]
    found = [record(week(2, rows=400), previous=each) for each in (files, files[::-1], "archive")]
    assert found[0]["history"] == found[1]["history"] == found[2]["history"]
    assert len(found[0]["history"]) == 2
    assert found[0]["previous"]["id"] == reportgen.load("archive/98.json").to_dict()["id"]


def test_a_report_stands_alone_and_grows_by_little(play):
    play([week(2.5, rows=400)] * 12)
    sizes = [len(json.dumps(json.loads(Path(f"archive/{at}.json").read_text()))) for at in (96, 88)]
    assert (sizes[1] - sizes[0]) / 8 < 1050
    shutil.move("archive/88.json", "last.json")
    shutil.rmtree("archive")
    assert main(["render", "last.json", "-o", "last.html"]) == main(["verify", "last.html"]) == 0
    assert len(record(week(2.5, rows=400), previous="last.json")["history"]) == 12


@pytest.mark.parametrize(
    ("options", "changed", "text"),
    [
        ({"threshold": 0.9}, ["threshold"], "moved from 0.32 to 0.90"),
        ({"weight": np.linspace(1, 2, 400)}, ["weights"], "The weights changed"),
        ({"prevalence": 0.02}, ["prevalence"], "but count differently"),
        ({"models": {"good": {"version": "2"}}}, ["model version"], "A model version changed"),
    ],
)
def test_what_else_changed_is_marked(options, changed, text):
    report = reportgen.evaluate(binary(), previous=reportgen.evaluate(binary()), section="changes", **options)
    assert report.to_dict()["previous"]["changed"] == changed
    report.write("r.html")
    assert text in re.sub("<[^>]*>", "", Path("r.html").read_text().partition("reportgen-record")[0])


def test_a_change_has_the_interval_of_two_independent_samples():
    before, found = record(week(2.5)), record(week(2.2, 1), previous=reportgen.evaluate(week(2.5)))
    change = next(each for each in found["previous"]["changes"] if each["metric"] == "roc_auc")
    error = np.hypot(*(each["models"][0]["metrics"]["roc_auc"]["se"] for each in (before, found)))
    assert change["change"] == approx(value(found, "roc_auc") - value(before, "roc_auc"))
    assert change["high"] - change["low"] == approx(2 * 1.96 * error, rel=0.03)


def test_a_renamed_model_gets_the_cure():
    found = record(binary(new=2), previous=reportgen.evaluate(binary(old=2)), require=RULES, candidate="new")
    assert all("NAME=PATH" in each["note"] and not each["passed"] for each in found["requirements"])


def test_the_history_page_lists_what_it_cannot_use(play):
    play([week(2.5, rows=400), week(2.4, rows=400), week(1, rows=400)])
    assert main(["render", "archive/97.json", "-o", "archive/a b/#1.html"]) == 0
    write("archive/cut.json", Path("archive/99.json").read_text()[:900])
    write("archive/edited.json", Path("archive/99.json").read_text().replace('"rows": 400', '"rows": 401'))
    write("archive/empty.pdf", "")
    shutil.copy(ROOT / "tests/record/formats/1-traits.json", "archive")
    for _ in range(2):  # its own page is no report, and no complaint
        assert (
            main(["history", "archive", "-o", "archive/index.html", "-o", "h.json", "-o", "h.pdf", "-o", "h.md"]) == 0
        )
    found = json.loads(Path("h.json").read_text())
    assert [(each["metadata"]["commit"], each["rules_passed"], each["rules"]) for each in found["history"]] == [
        ("c0", 0, 0),
        ("c1", 2, 2),
        ("c2", 0, 2),
    ]
    reasons = {Path(each["file"]).name: each["reason"] for each in found["skipped"]}
    assert set(reasons) == {"cut.json", "edited.json", "empty.pdf", "1-traits.json"}
    assert "cannot be compared" in reasons["1-traits.json"]
    page = Path("archive/index.html").read_text()
    assert {"97.json", "98.json", "99.json", "a%20b/%231.html"} <= set(re.findall(r'href="([^"]*)"', page))
    assert "c2" in pdf_pages("h.pdf")[0] and "c2" in Path("h.md").read_text()


@pytest.mark.parametrize("path", sorted((ROOT / "tests/record/formats").glob("1-*")), ids=lambda path: path.name)
def test_every_saved_report_has_a_history(path):
    assert main(["history", str(path), "-o", "h.json"]) == 0
    found = json.loads(Path("h.json").read_text())
    assert (len(found["history"]), found["skipped"]) == (1, [])


def test_the_history_page_never_replaces_a_report(play, capsys):
    play([week(2.5, rows=400)])
    assert main(["history", "archive", "-o", "archive/99.json"]) == main(["history", "absent"]) == 2
    assert "would be lost" in capsys.readouterr().err


def test_junit_has_a_case_for_each_rule():
    data = binary().rename(columns={"good": 'a<&"\x01]]>'})
    reportgen.evaluate(data, require=["f1>=0.5", "recall>=0.999"]).write("r.xml")
    (suite,) = JUnitXml.fromfile("r.xml")
    assert (suite.tests, suite.failures) == (2, 1)
    assert [(case.name, case.is_passed) for case in suite] == [("f1>=0.5", True), ("recall>=0.999", False)]
    assert 'a<&"' in list(suite)[1].result[0].message


def test_markdown_leads_with_the_decision_and_pings_nobody():
    data = binary().rename(columns={"good": "@team", "fair": "#12"})
    report = reportgen.evaluate(data, previous=reportgen.evaluate(data[:300]), title="cc @org/all, see GH-7")
    report.write("r.md")
    text = Path("r.md").read_text()
    assert not re.search(r"@\w|#\d|GH-\d", text.replace("\\", ""))
    assert text.index("**") < text.index("The test set is not the same") < text.index("| Model")


def test_markdown_fits_a_comment():
    rules = [f"f1>=0.{at:04}" for at in range(1, 1800)]
    reportgen.evaluate(binary(), require=rules).write("r.md")
    assert 50_000 < len(Path("r.md").read_text()) < 65_536


def test_the_page_leads_with_a_slide_and_names_the_rule_that_failed(monkeypatch):
    for at in range(6):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1_800_000_000 + 86_400 * at))
        reportgen.evaluate(binary(3000, seed=at, live=3 - at / 5, old=1.5), require="f1>=0.8").write(f"{at}.json")
    assert main(["history", ".", "-o", "h.md", "-o", "h.html"]) == 0
    headline, _, lead = Path("h.md").read_text("utf-8").splitlines()[2:5]
    assert re.fullmatch(
        r"\*\*The F1 of live has clearly fallen from 0\.[89]\d+ to 0\.7\d+ since 2027-01-15\*\*", headline
    )
    assert lead.startswith(r"In the latest build, live fails f1\>=0.8.")
    assert by_name(["live", "old"])["live"] == by_name(["live", "a third"])["live"]


def test_a_gate_on_the_history_does_not_pass_by_turning_to_a_model_that_was_always_worse():
    rule, before = "f1.vs_last_passed>=-0.02", reportgen.evaluate(binary(3000, best=2.5, weak=1.2))
    hurt = binary(3000, best=1.8, weak=1.2)
    report = reportgen.evaluate(hurt, previous=before, require=rule)
    assert not report.passed and report.to_dict()["candidate"] == "best"
    assert reportgen.evaluate(hurt, previous=before, require=rule, candidate="weak").passed
    renamed = binary(3000, newer=2.6, weak=1.2)
    assert reportgen.evaluate(renamed, previous=before, require=rule).passed


def test_a_gate_on_the_last_passed_build_starts_from_an_empty_archive():
    rule = "f1.vs_last_passed>=-0.02"
    Path("archive").mkdir()
    first = reportgen.evaluate(binary(), require=rule, previous="archive")
    assert not first.passed
    assert reportgen.evaluate(binary(), require=rule, previous=first).passed


def test_an_upgrade_is_neither_a_gain_nor_a_loss_on_the_same_predictions():
    earlier = ROOT / "tests/record/formats/1-0.3-flights.json"
    rows = ROOT / "sample_data/flights/predictions.csv"
    found = record(rows, previous=earlier, require="f1.vs_last_passed>=-0.001")
    assert [change["change"] for change in found["previous"]["changes"]] == approx([0] * 20, abs=1e-12)
    assert [(rule["model"], rule["passed"]) for rule in found["requirements"]] == [("forest", True)]

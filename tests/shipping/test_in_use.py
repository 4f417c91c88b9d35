"""Next month, the decision in use is held to its promise."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import as_given, binary, codes, record, refusal, saved
from scipy.special import expit, logit
from sklearn.metrics import recall_score

import reportgen
from reportgen.cli import main


def month(seed):
    return binary(3000, 0.3, seed, good=1.8, poor=1.0)


def shuffled(table):
    rows = np.arange(1200)
    table.loc[rows, "good"] = np.random.default_rng(0).permutation(table.good[rows])
    return table


def test_a_sound_month_keeps_the_decision_and_passes():
    first = ["build", saved(month(0), "jan.csv"), "--cost-fp", "1", "--cost-fn", "8", "--decision", "d.json"]
    assert main([*first, "-o", "archive/jan.json"]) == 0
    threshold, february = json.loads(Path("d.json").read_text())["threshold"], month(1)
    rules = ["--require", "roc_auc>=0.85", "--require", "open_findings<=0"]
    second = ["build", saved(february, "feb.csv"), "--in-use", "d.json", "--decision", "d.json", *rules]
    assert main([*second, "-o", "archive/feb.json", "-o", "feb.html"]) == 0
    found = reportgen.load("archive/feb.json").to_dict()
    assert found["headline"] == "The promise held. Keep good as it is"
    assert (found["candidate"], found["rank_by"]) == ("good", "expected_cost")
    came = {figure["metric"]: figure["came"]["value"] for figure in found["promise"]["figures"]}
    assert came["recall"] == pytest.approx(recall_score(february.y_true, february.good >= threshold))
    assert json.loads(Path("d.json").read_text())["report"] == found["id"]
    assert main(["verify", "feb.html"]) == 0


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (shuffled(month(1)), "ordering"),
        (month(1).query("y_true == 0 or index % 3 == 0"), "prevalence"),
        (month(1).assign(good=lambda table: expit(logit(table.good) - 2)), "threshold"),
    ],
)
def test_a_broken_promise_has_its_cause_and_fails_the_build(table, cause):
    report = reportgen.evaluate(table, in_use=reportgen.evaluate(month(0)), require="open_findings<=0")
    found = report.to_dict()
    assert (found["promise"]["cause"], report.passed) == (cause, False)
    assert "promise_broken" in codes(found)
    report.write("archive/feb.json")
    assert main(["history", "archive", "-o", "index.md"]) == 0
    assert "Broken" in Path("index.md").read_text("utf-8")


def test_a_limit_is_carried_over_and_checked():
    january = reportgen.evaluate(month(0), optimize="recall>=0.8")
    assert record(month(1), in_use=january.decision)["promise"]["held"]
    found = record(month(1).assign(good=lambda table: table.good / 2), in_use=january.decision)
    assert [figure["limit"] for figure in found["promise"]["figures"] if figure["breaks_limit"]] == ["recall>=0.8"]
    assert found["recommendation"]["choice"]["threshold"] < january.decision.threshold


def test_flags_override_and_only_one_rule_concerns_the_challenger():
    january = reportgen.evaluate(month(0))
    found = record(month(1), in_use=january, threshold={"good": 0.7}, require=["f1>=0.1", "f1.vs_champion>=-0.9"])
    assert as_given(found, "good")["threshold"] == 0.7
    assert [result["model"] for result in found["requirements"]] == ["good", "poor"]


def test_a_missing_or_rescaled_champion_is_refused():
    january = reportgen.evaluate(month(0))
    assert "'good', is not among" in refusal(month(1).drop(columns="good"), in_use=january)
    assert "cannot carry over" in refusal(month(1).assign(good=lambda t: logit(t.good)), in_use=january, score=["good"])

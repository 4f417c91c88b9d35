import numpy as np
import pytest
from helpers import binary, model, multiclass, record, refusal, value
from pytest import approx

import reportgen

DATA = binary(600, good=2.5, fair=2, poor=1).assign(s=list("ab") * 300)


def outcome(rule, data=DATA, **options):
    (found,) = record(data, require=rule, **options)["requirements"]
    return found


def test_each_form_reads_the_figure_that_it_names():
    found = record(DATA, slice="s", threshold=0.5)
    fair = model(found, "fair")
    pair = next(each for each in found["pairs"] if (each["a"], each["b"], each["metric"]) == ("good", "fair", "f1"))
    expected = {
        "f1>=0.5": fair["metrics"]["f1"]["value"],
        "recall.low>=0.5": fair["metrics"]["recall"]["low"],
        "brier.high <= 0.5": fair["metrics"]["brier"]["high"],
        "precision[0]>0.5": fair["metrics"]["npv"]["value"],
        "recall.worst_slice>=0.5": min(each["models"]["fair"]["recall"]["value"] for each in found["slices"]),
        "f1.vs_champion.low>=-0.5": -pair["high"],
    }
    checked = record(DATA, slice="s", threshold=0.5, require=list(expected), candidate="fair", champion="good")[
        "requirements"
    ]
    assert {each["rule"]: each["value"] for each in checked} == approx(expected)
    assert all(each["passed"] and each["model"] == "fair" for each in checked)


def test_the_candidate_is_the_best_challenger_and_pays_for_being_picked():
    assert outcome("f1>=0.5", champion="good")["model"] == "fair"
    for rule in ("f1.low>=0.5", "f1.vs_champion.low>=0"):
        assert outcome(rule, champion="poor")["value"] < outcome(rule, champion="poor", candidate="good")["value"]


@pytest.mark.slow
def test_the_best_of_ten_equal_challengers_rarely_beats_the_champion():
    equal = dict.fromkeys("abcdefghijk", 2)
    wins = [
        outcome("f1.vs_champion.low>0", binary(300, seed=seed, **equal), champion="a", resamples=200)["passed"]
        for seed in range(60)
    ]
    assert np.mean(wins) <= 0.05


def test_an_undefined_rule_fails_with_its_reason():
    found = outcome("roc_auc>=0.5", DATA[["y_true"]].assign(y_pred=DATA.y_true))
    assert (found["passed"], found["value"]) == (False, None)
    assert "labels only" in found["note"]


def test_a_class_of_many():
    assert (
        outcome("recall[B]>=0.1", multiclass())["value"]
        == model(record(multiclass()))["per_class"]["b"]["metrics"]["recall"]["value"]
    )
    assert "no class 'e'" in refusal(multiclass(), require="recall[e]>=0.1")


@pytest.mark.parametrize(
    ("rule", "cure"),
    [
        ("f1=0.8", "not a rule"),
        ("recal>=0.8", "Did you mean 'recall'"),
        ("f1.lo>=0.8", "Did you mean 'low'"),
        ("f1>=80", "not 80"),
        ("f1.vs_champion>=0", "--champion"),
        ("f1.worst_slice>=0", "--slice"),
        ("__import__('os').getcwd()>=0", "not a rule"),
        ("f1>=nan", "not a rule"),
    ],
)
def test_a_mistyped_rule_is_refused_before_any_file_is_read(rule, cure):
    assert cure in refusal("no-such-file.csv", require=rule)


def test_previous():
    data = DATA.assign(id=range(600))
    before = reportgen.evaluate(data)
    worse = data.assign(good=data.fair).drop(columns="fair")[::-1]
    found = record(worse, previous=before, require="roc_auc.vs_previous>=-0.02", candidate="good")
    assert found["requirements"][0]["value"] == approx(
        value(before.to_dict(), "roc_auc", "fair") - value(before.to_dict(), "roc_auc", "good")
    )
    assert (found["requirements"][0]["passed"], found["previous"]["same_test_set"], found["previous"]["removed"]) == (
        False,
        True,
        ["fair"],
    )
    assert not record(data.assign(y_true=data.y_true[::-1].to_numpy()), previous=before)["previous"]["same_test_set"]
    assert "positive class" in refusal(data, previous=before, positive=0)
    assert "averaging" in refusal(multiclass(), previous=reportgen.evaluate(multiclass()), average="micro")


@pytest.mark.parametrize(
    ("champion", "reading"),
    [("poor", "against poor as it runs today, and raises F1 by"), ("good", "clearly ahead of every challenger")],
)
def test_the_verdict_reads_challenger_against_champion(champion, reading):
    assert reading in " ".join(record(binary(3000, good=2.5, fair=2, poor=1), champion=champion)["verdict"])


def test_other_weights_make_another_test_set():
    data = binary().assign(w=[2, 5] * 200)
    report = reportgen.evaluate(data, weight="w", previous=reportgen.evaluate(data))
    assert not report.to_dict()["previous"]["same_test_set"]
    assert "but count differently" in " ".join(repr(report).split())

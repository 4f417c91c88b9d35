"""One model, threshold and value, wherever a person or a script looks."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SAMPLES, binary, given_value, model, multiclass, multilabel, record, run, saved, value
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logit
from sklearn import metrics as sk

import reportgen
from reportgen._util.wording import number, short
from reportgen.cli import main

FLIGHTS, FORMATS = SAMPLES / "flights/predictions.csv", ROOT / "tests/record/formats"
ROWS = 500
DESIGNS = {
    "plain": {},
    "weights": {"weight": np.resize([1.0, 2, 4], ROWS)},
    "groups": {"group": np.arange(ROWS) // 2},
    "folds": {"fold": np.arange(ROWS) % 4},
}
GOALS = [
    {},
    {"optimize": "mcc"},
    {"optimize": "recall>=0.7"},
    {"optimize": ["f1", "fpr<=0.2"]},
    {"cost_fp": 1, "cost_fn": 4},
    {"rank_by": "roc_auc"},
    {"rank_by": "recall"},
    {"threshold": "good=0.4"},
]
REVIEWS = st.fixed_dictionaries(
    {},
    optional={
        "champion": st.sampled_from(["good", "fair"]),
        "require": st.sampled_from(["f1>=0.3", "f1>=0.72", "roc_auc.low>=0.99"]),
    },
)


def drawn(task, seed):
    if task == "multiclass":
        return multiclass(ROWS, seed=seed), {}
    if task == "multilabel":
        truth, scores = multilabel(ROWS, seed)
        return scores, {"truth": truth}
    table = binary(ROWS, seed=seed, good=2.1, fair=1.9, third=1.5)
    scores = {name: table[name].to_numpy() for name in ("good", "fair", "third")}
    return scores | ({"good": logit(scores["good"])} if task == "raw" else {}), {"truth": table.y_true.to_numpy()}


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["binary", "binary", "raw", "multiclass", "multilabel"]),
    st.sampled_from(list(DESIGNS)),
    st.sampled_from(GOALS),
    REVIEWS,
)
def test_everything_tells_of_one_decision(seed, task, design, goal, review):
    inputs, options = drawn(task, seed)
    options |= DESIGNS[design] | review | ({} if task == "multiclass" else goal)
    report = reportgen.evaluate(inputs, resamples=100, metadata={"dataset": "drawn"}, **options)
    report.write("r.json", "r.md", "r.xml", card="card.md")
    assert main(["history", "r.json", "-o", "h.json", "--quiet"]) == 0
    found, board, page_one = report.to_dict(), report.leaderboard().set_index("model"), report.tables()["leaderboard"]
    [build] = json.loads(Path("h.json").read_text())["history"]
    choice, metric, headline = found["recommendation"]["choice"], found["rank_by"], found["headline"]

    assert list(board.index) == list(page_one.Model[:-1]) == found["rankings"][metric]["order"]
    for at, name in enumerate(board.index):
        f1 = value(found, "f1", name)
        assert board.f1[name] == page_one.filter(regex="F1$").iloc[at, 0] == build["models"][name]["f1"]["value"] == f1
    texts = [repr(report), *(Path(name).read_text("utf-8") for name in ("r.md", "card.md")), build["headline"]]
    assert all(headline in " ".join(text.replace("\\", "").split()) for text in texts)

    candidate, champion = found["candidate"], found["champion"]
    for rule in found["requirements"]:
        assert rule["model"] == build["candidate"] == candidate
        assert rule["value"] == value(found, "f1", candidate) or ".low" in rule["rule"]
        assert candidate in ElementTree.parse("r.xml").find(".//system-out").text
    assert headline.startswith(f"Build failed: {candidate} misses") == (not report.passed) == (not build["passed"])
    if choice is None:
        return
    name, threshold = choice["model"], choice["threshold"]
    own = model(found, name)
    assert (candidate != name) == (champion == name)
    assert (build["leader"], list(board.index[board.is_choice])) == (name, [name])
    assert choice["value"] == own["metrics"][metric]["value"] == board[metric][name]
    assert f"value: {choice['value']:.6f}" in texts[2]
    assert number(choice["value"], 1 if metric == "expected_cost" else 3) in texts[2]
    assert threshold == own["threshold"] == build.get("thresholds", {}).get(name)
    if task in ("binary", "raw"):
        assert board.threshold[name] == threshold
        assert short(threshold) in headline or headline.endswith("as it is")
        counted = sk.confusion_matrix(options["truth"], inputs[name] >= threshold, sample_weight=options.get("weight"))
        assert np.array(own["confusion"]) == approx(counted)


@pytest.mark.parametrize("options", [{}, {"cost_fp": 1, "cost_fn": 5}, {"prevalence": 0.05}])
def test_every_metric_of_labels_follows_from_the_corrected_cells(options):
    found = record(binary(600, m=1.5), metric="net=tp-2*fp", **options)
    own = model(found)["per_class"]["1"]
    cells, counts = own["expected_counts"], own["counts"]
    assert cells["tp"] < counts["tp"] and cells["fp"] > counts["fp"]
    assert cells["tp"] + cells["fn"] == approx(counts["tp"] + counts["fn"])
    share = options.get("prevalence", own["support"] / 600)
    negatives, positives = (1 - share) / (600 - own["support"]), share / own["support"]
    weights = np.array(
        [cells["tn"] * negatives, cells["fp"] * negatives, cells["fn"] * positives, cells["tp"] * positives]
    )
    rows = {"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 0, 1], "sample_weight": weights}
    oracles = {"f1": sk.f1_score, "precision": sk.precision_score, "recall": sk.recall_score}
    oracles |= {"accuracy": sk.accuracy_score, "mcc": sk.matthews_corrcoef}
    for metric, oracle in oracles.items():
        assert value(found, metric) == own["metrics"][metric]["value"] == approx(oracle(**rows)), metric
    assert value(found, "net") == approx(1000 * (weights[3] - 2 * weights[1]))
    assert model(found)["per_class"]["0"]["metrics"]["recall"]["value"] == approx(value(found, "specificity"))


@pytest.mark.parametrize(("options", "goal"), [({}, "f1"), ({"cost_fp": 1, "cost_fn": 8}, "cost")])
def test_no_goal_means_f1_or_the_costs(options, goal):
    data = binary(800, 0.15)
    implied, stated = record(data, **options), record(data, optimize=goal, **options)
    assert (implied["models"], implied["recommendation"]) == (stated["models"], stated["recommendation"])


def test_the_gate_judges_the_choice_on_the_flights():
    passed = reportgen.evaluate(FLIGHTS, require="f1>=0.4")
    assert (passed.passed, passed.to_dict()["candidate"], passed.leaderboard().model[0]) == (True, "forest", "forest")
    failed = run("build", FLIGHTS, "--require", "f1>=0.4", "--candidate", "reweighted", "-o", "r.json")
    assert (failed.returncode, failed.stdout.split(". ")[0]) == (3, "Build failed: reweighted misses f1>=0.4")


def test_a_rule_judges_the_expected_value_and_not_the_counted_one():
    data = binary(300, m=1.5)
    found = record(data)
    counted = sk.f1_score(data.y_true, data.m >= model(found)["threshold"])
    assert not reportgen.evaluate(data, require=f"f1>={(counted + value(found, 'f1')) / 2}").passed


@pytest.mark.parametrize(
    ("options", "candidate", "passed"),
    [
        ({"champion": "good", "require": "f1>=0.75"}, "fair", False),
        ({"champion": "good", "require": "f1>=0.5"}, "fair", True),
        ({"champion": "good", "require": "f1>=0.75", "score": "good"}, "good", True),
        ({"champion": "fair", "require": "f1>=0.75"}, "good", True),
        ({"require": "f1>=0.99"}, "good", False),
        ({"require": "f1>=0.75", "candidate": "poor"}, "poor", False),
    ],
)
def test_whom_the_gate_judges(options, candidate, passed):
    report = reportgen.evaluate(binary(1500, good=2.5, fair=1.5, poor=1), **options)
    assert (report.to_dict()["candidate"], report.passed) == (candidate, passed)


def test_the_source_of_a_threshold_is_stated_rightly():
    held = binary(600, seed=1)
    for options in ({"cost_fp": 1, "cost_fn": 8}, {"rank_by": "roc_auc"}):
        report = reportgen.evaluate(binary(600), validation=held, card="card.md", **options)
        texts = [report.tables()["leaderboard"].attrs["caption"], Path("card.md").read_text("utf-8")]
        assert all("chosen on the validation rows" in text and "on the test rows" not in text for text in texts)
        assert re.search(r"scores of 0\.\d{2,4} or more", report.to_dict()["headline"])


def test_the_seed_moves_no_threshold_and_a_limit_is_met():
    table = binary(300, 0.27, champion=1.4, alike=1.45, best=2.2).assign(id=range(300))
    rng = np.random.default_rng(0)
    repeats = pd.concat(table.assign(fold=5 * repeat + rng.permutation(300) % 5) for repeat in range(3))
    options = {"champion": "champion", "rank_by": "roc_auc", "optimize": "recall>=0.85", "require": "recall>=0.85"}
    reports = [record(repeats, fold="fold", seed=seed, resamples=200, **options) for seed in range(4)]
    assert {found["headline"] for found in reports} == {reports[0]["headline"]}
    assert reports[0]["headline"].startswith("Replace champion with best")
    assert all(found["recommendation"]["not_offered"] == {} for found in reports)


def test_swaps_go_from_a_kept_champion_to_its_best_challenger():
    found = record(None, config=SAMPLES / "mortality/review.toml")
    [swap] = found["swaps"]
    assert (swap["against"], swap["model"]) == ("age_and_sex", found["candidate"])


def test_an_upgrade_does_not_look_like_a_gain(monkeypatch):
    old = FORMATS / "1-0.2-traits.json"
    found = record(SAMPLES / "traits", previous=old, optimize="f1", require="f1.vs_previous<=0")
    assert value(found, "f1", "neighbours") != given_value(found, "f1", "neighbours")
    assert [change["change"] for change in found["previous"]["changes"]] == approx([0] * 12)
    assert (found["requirements"][0]["value"], found["previous"]["changed"]) == (approx(0), ["threshold"])
    # Release 0.3 tuned for page one, so the old figures at 0.5 are set against those that are kept as given.
    pinned = record(FLIGHTS, threshold=0.5, previous=FORMATS / "1-0.3-flights.json")
    assert [change["change"] for change in pinned["previous"]["changes"]] == approx([0] * 20)


def test_the_history_does_not_call_tuning_a_rise(monkeypatch, capsys):
    path = saved(binary(4000, 0.05, m=1.2))
    for day, options in enumerate([{"threshold": 0.5}, {}]):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1_800_000_000 + day * 86_400))
        reportgen.evaluate(path, **options).write(f"{day}.json")
    main(["history", "0.json", "1.json", "-o", "h.md"])
    assert re.search(r"has gone from (\S+) to \1 since \S+ before any tuning", capsys.readouterr().out)

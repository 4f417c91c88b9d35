"""Weights, groups and folds."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, model, multiclass, multilabel, record, refusal
from pytest import approx
from scipy import stats
from sklearn import metrics as sk


def ends(found):
    return {
        f"{name} {end}": estimate[end] for name, estimate in model(found)["metrics"].items() for end in ("low", "high")
    }


def widths(found):
    return {name: estimate["high"] - estimate["low"] for name, estimate in model(found)["metrics"].items()}


@pytest.mark.parametrize("scale", [1e-6, 3, 1e9])
def test_scaling_the_weights_changes_no_interval(scale):
    data, w = binary(), np.random.default_rng(0).lognormal(0, 1, 400)
    plain, scaled = (record(data, weight=each, optimize="f1") for each in (w, w * scale))
    assert ends(scaled) == approx(ends(plain), rel=1e-7)
    assert [pair["p"] for pair in scaled["pairs"]] == approx([pair["p"] for pair in plain["pairs"]], rel=1e-6)
    assert scaled["design"]["effective_rows"] == approx(w.sum() ** 2 / (w**2).sum())


def test_equal_weights_give_wilson_intervals():
    plain, weighted = ends(record(binary())), ends(record(binary(), weight=np.full(400, 7.0)))
    for name in ("f1", "recall", "accuracy", "roc_auc"):
        assert weighted[f"{name} low"] == approx(plain[f"{name} low"])


@pytest.mark.parametrize(
    ("weights", "cause"), [([1, -1, 1, 1], "negative"), ([1, None, 1, 1], "empty"), ([0] * 4, "every weight is 0")]
)
def test_bad_weights_are_refused(weights, cause):
    assert cause in refusal({"m": [0.1, 0.2, 0.8, 0.9]}, truth=[0, 0, 1, 1], weight=weights)


@pytest.mark.parametrize("data", [binary()[["y_true", "fair"]], multiclass()["fair"]])
def test_copies_within_a_group_are_no_new_evidence(data):
    copies = data.assign(g=np.arange(len(data)) + 5).loc[data.index.repeat(6)]
    assert widths(record(copies, group="g")) == approx(widths(record(data)), rel=0.12)
    assert widths(record(copies))["f1"] < 0.5 * widths(record(data))["f1"]
    assert record(copies, group="g")["design"]["groups"] == len(data)


def test_groups_widen_paired_tests():
    data = binary(a=2.1, b=2).assign(g=range(400))
    once, copied = record(data), record(data.loc[data.index.repeat(10)], group="g")
    for ours, theirs in zip(copied["pairs"], once["pairs"], strict=True):
        assert ours["high"] - ours["low"] == approx(theirs["high"] - theirs["low"], rel=0.08)


def test_repeated_cross_validation():
    data = binary(300).assign(id=range(300))
    repeats = pd.concat(
        [
            data.assign(fold=[f"r{repeat}f{at}" for at in np.random.default_rng(repeat).permutation(300) % 5])
            for repeat in range(3)
        ]
    )
    found = record(repeats, fold="fold", threshold=0.5)
    assert (found["rows"], found["design"]["distinct_rows"], len(found["folds"])) == (900, 300, 15)
    assert widths(found) == approx(widths(record(data, threshold=0.5)), rel=0.12)

    f1 = np.array(
        [
            [sk.f1_score(part.y_true, part[name] >= 0.5) for name in ("good", "fair")]
            for _, part in repeats.groupby("fold")
        ]
    )
    assert [fold["models"]["fair"]["f1"]["value"] for fold in found["folds"]] == approx(f1[:, 1])
    gaps = f1[:, 0] - f1[:, 1]
    t = gaps.mean() / np.sqrt((1 / 15 + 60 / 240) * gaps.var(ddof=1))
    assert found["fold_pairs"][0]["p"] == approx(2 * stats.t.sf(abs(t), 14))
    assert (found["fold_spreads"][0]["wins"], found["fold_spreads"][0]["sd"]) == (
        (gaps > 0).sum(),
        approx(f1[:, 0].std(ddof=1)),
    )

    files = {
        name: repeats[["id", "fold", "y_true", name]].sample(frac=1, random_state=len(name) + at)
        for at, name in enumerate(("good", "fair"))
    }
    assert record(files, fold="fold", threshold=0.5)["models"] == found["models"]


def test_designs_that_cannot_be_done_right_are_refused():
    data = binary(100).assign(id=np.arange(100) % 50, fold=np.arange(100) // 50)
    assert "not restart in each" in refusal(data, fold="fold")
    assert "--fold" in refusal(data)
    assert "--id" in refusal(data.drop(columns="id").assign(fold=["Fold1.Rep1", "Fold1.Rep2"] * 50), fold="fold")
    assert "one group" in refusal(binary().assign(g="x"), group="g")


def test_every_design_at_once_reaches_every_section():
    (truth, scores), rng = multilabel(), np.random.default_rng(0)
    design = {
        "weight": rng.lognormal(0, 0.5, 300),
        "group": np.arange(300) // 3,
        "fold": np.arange(300) // 60,
        "slice": {"s": rng.choice(["x", "y"], 300)},
    }
    found = record(
        scores,
        truth=truth,
        optimize="recall>=0.8",
        champion="fair",
        require=["f1.vs_champion.low>0", "recall.worst_slice>=0.6"],
        **design,
    )
    assert [each["passed"] for each in found["requirements"]] == [True, True]
    assert (len(found["folds"]), len(found["slices"]), found["design"]["groups"]) == (5, 2, 100)
    assert model(found)["per_class"]["0"]["calibration"]["steps"]

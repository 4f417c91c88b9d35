import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, given_value, model, multiclass, multilabel, record, refusal, value
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.proportion import proportion_confint

import reportgen

MERITS = {
    "f1": lambda tp, fp, p, n: 2 * tp / (tp + fp + p),
    "youden": lambda tp, fp, p, n: (tp / p - fp / n) / 2,
    "cost": lambda tp, fp, p, n: (4 * tp - fp) / (4 * p + n),
}


def cells_at(rows, thresholds):
    y, w, flagged = rows.y_true.to_numpy(bool), rows.w.to_numpy(), rows.m.to_numpy() >= np.c_[thresholds]
    return (flagged & y) @ w, (flagged & ~y) @ w, w @ y, w @ ~y


@pytest.mark.parametrize("goal", MERITS)
@pytest.mark.parametrize(("rows", "digits", "weighted"), [(600, 1, False), (2500, 6, False), (1500, 3, True)])
def test_each_goal_comes_close_to_brute_force(goal, rows, digits, weighted):
    test, held = (
        binary(rows, seed=seed, m=2).round(digits).assign(w=np.arange(rows) % 3 + 1.0 if weighted else 1.0)
        for seed in (1, 2)
    )
    options = {"optimize": goal, "cost_fp": 1, "cost_fn": 4, "score": "m", "weight": "w" if weighted else None}
    for source, validation in ((test, None), (held, held)):
        found = model(record(test, validation=validation, **options))
        best, own = (MERITS[goal](*cells_at(source, each)).max() for each in (source.m.unique(), [found["threshold"]]))
        assert best - own < 0.008
        assert np.array(found["confusion"]) == approx(
            sk.confusion_matrix(test.y_true, test.m >= found["threshold"], sample_weight=test.w)
        )
    assert found["decision"]["source"] == "validation"
    assert found["metrics"]["f1"]["value"] == approx(MERITS["f1"](*cells_at(test, [found["threshold"]]))[0])
    assert found["decision"]["usual_range"][0] <= found["threshold"] <= found["decision"]["usual_range"][1]


@pytest.mark.parametrize("goal", ["precision>=0.8", "recall>=0.9", "fpr<=0.1", "flagged<=0.25"])
def test_a_limit_takes_the_furthest_threshold_that_an_exact_test_passes(goal):
    rows = binary(2500, seed=1, m=2).assign(w=1.0)
    found = model(record(rows, score="m", optimize=goal))
    tp, fp, p, n = cells_at(rows, [found["threshold"], *rows.m[rows.y_true == 1]])
    hits, trials, alpha, wanted, merit = {
        "precision>=0.8": (tp, tp + fp, 0.025, 0.8, tp / p),
        "recall>=0.9": (tp, p, 0.05, 0.9, tp / (tp + fp)),
        "fpr<=0.1": (n - fp, n, 0.05, 0.9, tp / p),
        "flagged<=0.25": (p + n - tp - fp, p + n, 0.05, 0.75, tp / p),
    }[goal]
    passes = proportion_confint(hits, trials, alpha, "beta")[0] >= wanted
    assert passes[0]
    assert merit[0] == approx(merit[passes].max(), abs=0.005)


def test_goals_combine():
    rows, costs = binary(2500, seed=1, m=2), {"cost_fp": 3, "cost_fn": 1}
    cheapest, within, loose = (
        record(rows, optimize=["cost", *limits], **costs) for limits in ([], ["recall>=0.8"], ["recall>=0.2"])
    )
    assert value(cheapest, "recall") < 0.8 <= value(within, "recall")
    assert (within["recommendation"]["metric"], within["recommendation"]["not_offered"]) == ("expected_cost", {})
    assert model(loose)["threshold"] == approx(model(cheapest)["threshold"], abs=0.02)
    assert "cannot be best for both" in refusal(rows, optimize=["f1", "mcc"])


def test_each_label_is_tuned_on_its_own_rows():
    truth, scores = multilabel()
    found = model(record(scores, truth=truth, optimize="f1"))
    alone = [model(record({"m": scores["good"][:, at]}, truth=truth[:, at]))["threshold"] for at in range(3)]
    assert [each["threshold"] for each in found["per_class"].values()] == alone


@pytest.mark.slow
def test_the_expected_f1_holds_on_fresh_rows():
    fresh, honest, optimistic = binary(50_000, 0.15, seed=999, m=1.5), [], []
    y, score = fresh.y_true.to_numpy(bool), fresh.m.to_numpy()
    for seed in range(200):
        found = model(record(binary(200, 0.15, seed=seed, m=1.5), optimize="f1", resamples=50))
        flagged = score >= found["threshold"]
        shipped = 2 * (y & flagged).sum() / (y.sum() + flagged.sum())
        honest.append(found["metrics"]["f1"]["value"] - shipped)
        optimistic.append(found["best_f1"]["value"] - shipped)
    assert abs(np.mean(honest)) < 0.02 < np.mean(optimistic)


@given(st.integers(0, 10_000), st.sampled_from([np.float32, np.float64]), st.sampled_from([1, 1e-9, -300]))
def test_a_printed_threshold_gives_the_same_counts(seed, kind, scale):
    data = binary(60, seed=seed)
    y, score = data.y_true.to_numpy(bool), (data.fair * scale).to_numpy(kind)
    found = model(record({"m": score}, truth=y))
    sweep = found["sweep"]
    for threshold, tp, fp in zip(sweep["threshold"], sweep["tp"], sweep["fp"], strict=True):
        assert (tp, fp) == ((score[y] >= threshold).sum(), (score[~y] >= threshold).sum())
    assert len(sweep["threshold"]) == len(np.unique(score))
    assert value(record({"m": score}, truth=y, threshold=found["best_f1"]["printed_threshold"]), "f1") == approx(
        found["best_f1"]["value"]
    )


def test_a_thinned_sweep_stays_exact():
    data = binary(20_000, 0.03)
    found = model(record(data, threshold=0.123456))
    sweep = found["sweep"]
    assert 50 < len(sweep["tp"]) < 210
    assert [sweep["fp"][sweep["start"]], sweep["tp"][sweep["start"]]] == [row[1] for row in found["confusion"]]
    assert sweep["fp"] == [((data.good >= threshold) & (data.y_true == 0)).sum() for threshold in sweep["threshold"]]
    for point in found["operating_points"]:
        assert point["flagged"] == approx(1000 * (data.good >= point["threshold"]).mean())


def test_labels_come_from_threshold_then_saved_labels_then_default():
    data = pd.DataFrame({"y_true": [0, 0, 1, 1], "y_score": [0.1, 0.3, 0.4, 0.9], "y_pred": [0, 1, 1, 1]})
    assert value(record(data, threshold=0.4), "f1") == 1
    assert value(record(data), "f1") == 0.8
    assert given_value(record(data.drop(columns="y_pred")), "f1") == approx(2 / 3)
    found = record(binary(), threshold=[0.2, "fair=0.7"])
    assert [each["threshold"] for each in found["models"]] == [0.2, 0.7]


def test_an_unattainable_goal_is_said():
    data = pd.DataFrame({"y_true": [0, 1, 0, 1, 0] * 10, "y_score": [0.9, 0.8, 0.3, 0.7, 0.1] * 10})
    found = record(data, optimize="precision>=0.9")
    assert model(found)["decision"]["attainable"] is False
    assert "it can promise a precision of at least 0.4" in " ".join(found["verdict"])
    assert "constraint_unmet" in codes(found)
    assert "constraint_unmet" not in codes(record(binary(), optimize="recall>=0.8"))


def test_flagging_nothing_can_be_cheapest():
    data = pd.DataFrame({"y_true": [0, 1, 0, 1] * 10, "y_score": [0.9, 0.8, 0.3, 0.2] * 10})
    found = model(record(data, optimize="cost", cost_fp=100, cost_fn=1))
    assert found["threshold"] > 0.9
    assert found["metrics"]["expected_cost"]["value"] == approx(500)


@pytest.mark.parametrize("digits", [1, 2, 8])
@pytest.mark.parametrize("ids", [True, False])
def test_validation_overlap(digits, ids):
    test, other = (binary(seed=seed, m=2).round(digits) for seed in (1, 2))
    if ids:  # ids that restart from 0 are no overlap
        test, other = test.assign(id=range(400)), other.assign(id=range(400))
    assert "validation_overlap" not in codes(record(test, validation=other))
    assert "validation_overlap" in codes(record(test, validation=test[::-1]))
    if ids or digits == 8:
        assert "validation_overlap" in codes(record(test, validation=pd.concat([test[:100], other[100:]])))


def test_thresholds_that_cannot_apply_are_refused():
    assert "4 classes" in refusal(multiclass(), optimize="f1")
    assert "only labels" in refusal({"m": [0, 1]}, truth=[0, 1], threshold=0.5)
    assert "Did you mean 'fair'" in refusal(binary(), threshold="fiar=0.5")
    assert "no scores for 'fair'" in refusal(binary(), validation=binary().drop(columns="fair"))
    assert "fewer than two" in refusal({"m": [0.1, 0.2, 0.9]}, truth=[0, 0, 1], optimize="f1")


@pytest.mark.parametrize("weighted", [False, True])
def test_brier_split_and_net_benefit(weighted):
    data = binary(3000).round(3)
    y, p, w = (
        data.y_true.to_numpy(),
        data.fair.to_numpy() ** 2,
        np.arange(3000) % 4 + 1.0 if weighted else np.ones(3000),
    )
    found = model(record({"m": p}, truth=y, weight=w if weighted else None))
    fitted = IsotonicRegression().fit_transform(p, y, sample_weight=w)
    brier, recalibrated, base = (
        np.average((each - y) ** 2, weights=w) for each in (p, fitted, np.average(y, weights=w))
    )
    parts = [found["calibration"][name] for name in ("miscalibration", "discrimination", "uncertainty")]
    assert parts == approx([brier - recalibrated, base - recalibrated, base])
    for t in (0.1, 0.2, 0.5):
        assert found["net_benefit"][str(t)] == approx(np.average((p >= t) * np.where(y, 1, -t / (1 - t)), weights=w))


def test_gains_and_score_distributions():
    data = binary(2000)
    found, ordered = model(record(data)), data.sort_values("good", ascending=False).y_true
    assert [each["gain"] for each in found["gains"]] == approx(
        [ordered[:rows].sum() / ordered.sum() for rows in (20, 100, 200, 400)]
    )
    counts = np.histogram(data.good[data.y_true == 0], found["histogram"]["edges"])[0]
    assert found["histogram"]["negative"] == approx(counts / counts.sum(), abs=1e-5)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_the_drawn_curve_has_the_reported_area(average):
    found = model(record(multiclass(), average=average), "fair")
    assert sk.auc(found["curves"]["fpr"], found["curves"]["tpr"]) == approx(
        found["metrics"]["roc_auc"]["value"], abs=0.003
    )


def test_cost_decides_when_it_is_the_goal():
    rng = np.random.default_rng(0)
    truth = (rng.random(3000) < 0.2).astype(int)
    # The first is sure of most positives and blind to the rest; the second catches all, with many false alarms.
    scores = {"sure": truth * (rng.random(3000) < 0.8) * 0.9, "wide": np.maximum(truth, rng.random(3000) < 0.2) * 0.9}
    costs = {"truth": truth, "cost_fp": 1, "cost_fn": 12}
    found = record(scores, optimize="cost", **costs)
    assert [found["rankings"][metric]["order"][0] for metric in ("f1", "expected_cost")] == ["sure", "wide"]
    assert (found["candidate"], found["next_step"]) == ("wide", "Use wide, and flag scores of 0.50 or more.")
    assert value(found, "expected_cost", "wide") == approx(1000 * np.mean((scores["wide"] > 0) & (truth == 0)))
    ruled = record(scores, rank_by="expected_cost", require="expected_cost.high<=200", **costs)
    assert [(each["model"], each["passed"]) for each in ruled["requirements"]] == [("wide", True)]


@pytest.mark.parametrize("choice", [{"optimize": "cost"}, {"rank_by": "expected_cost"}])
def test_cost_in_every_section_and_against_other_prices(choice):
    data = binary().assign(s=["x", "y"] * 200, f=[2, 3, 4, 5] * 100)
    options = {"slice": "s", "fold": "f", "champion": "fair", **choice}
    dearer = reportgen.evaluate(data, cost_fp=10, cost_fn=30, **options)
    report = reportgen.evaluate(
        data, cost_fp=1, cost_fn=3, previous=dearer, require="expected_cost.vs_previous<=0", **options
    )
    report.write("r.html", "r.md")
    assert report.to_dict()["requirements"][0]["note"] == "the previous report has other costs"


def test_a_constant_answer_that_costs_less_is_a_finding():
    found = record(binary(), rank_by="expected_cost", cost_fp=1, cost_fn=500)
    assert "no_better_than_baseline" in codes(found, "good")
    assert found["headline"].startswith("No model clearly beats flagging all rows")
    truth, scores = multilabel()
    baseline = record(scores, truth=truth, rank_by="expected_cost", cost_fp=5, cost_fn=1)["baseline"]
    assert (baseline["answer"], baseline["metrics"]["expected_cost"]["value"]) == (
        [],
        approx(1000 * truth.sum(1).mean()),
    )

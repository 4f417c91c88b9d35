from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, model, multiclass, multilabel, record, refusal, value
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression

import reportgen
from reportgen.metrics.registry import BUILT_IN
from reportgen.options.goals import parse_goal
from reportgen.stats import goals
from reportgen.stats.design import Design
from reportgen.stats.tally import rank

GOALS = ["f1", "youden", "cost", "precision>=0.8", "recall>=0.9", "fpr<=0.1", "flagged<=0.25"]


def brute_force(y, score, w, goal):
    """The highest of the best thresholds among all distinct scores; None if none that catches anything qualifies."""
    found = []
    for threshold in np.unique(score):
        tp, fp, p, n = w @ (y & (score >= threshold)), w @ (~y & (score >= threshold)), w @ y, w @ ~y
        allowed, merit = {
            "f1": (True, 2 * tp / (tp + fp + p)),
            "youden": (True, tp / p - fp / n),
            "cost": (True, 4 * tp - fp),
            "precision>=0.8": (tp / (tp + fp) >= 0.8, tp),
            "recall>=0.9": (tp / p >= 0.9, tp / (tp + fp)),
            "fpr<=0.1": (fp / n <= 0.1, tp),
            "flagged<=0.25": ((tp + fp) / (p + n) <= 0.25, tp),
        }[goal]
        if allowed and tp:
            found.append((round(merit, 10), threshold))
    return max(found)[1] if found else None


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(("rows", "digits", "weighted"), [(80, 1, False), (2500, 6, False), (300, 3, True)])
def test_each_goal_against_brute_force(goal, rows, digits, weighted):
    test, held = (
        binary(rows, seed=seed, m=2).round(digits).assign(w=np.arange(rows) % 3 + 1.0 if weighted else 1.0)
        for seed in (1, 2)
    )
    options = {"optimize": goal, "cost_fp": 1, "cost_fn": 4, "score": "m", "weight": "w" if weighted else None}
    for source, validation in ((test, None), (held, held)):
        found = model(record(test, validation=validation, **options))
        assert found["threshold"] == brute_force(
            source.y_true.to_numpy(bool), source.m.to_numpy(), source.w.to_numpy(), goal
        )
    assert np.array(found["confusion"]) == approx(
        sk.confusion_matrix(test.y_true, test.m >= found["threshold"], sample_weight=test.w)
    )
    assert found["decision"]["source"] == "validation"
    assert found["decision"]["usual_range"][0] <= found["decision"]["usual_range"][1]


@pytest.mark.parametrize("text", GOALS)
def test_cross_fitting_judges_each_row_without_it(text):
    data = binary(1500, m=2).round(3)
    y, score, w = data.y_true.to_numpy(bool), data.m.to_numpy(), np.arange(1500) % 3 + 1.0
    design = Design(1500, w, np.arange(1500) // 3)
    folds = design.folds(y.reshape(-1, 3).any(1), goals.FOLDS, np.random.default_rng(0))
    ranked = replace(rank(score, y, w), fold=folds)
    flagged = score >= goals.fold_thresholds(ranked, goals.Goal(*parse_goal(text, BUILT_IN), 1, 4), design)[folds]
    assert (folds.reshape(-1, 3).std(1) == 0).all()
    for fold in (0, 7):
        rest = folds != fold
        assert (flagged[~rest] == (score[~rest] >= brute_force(y[rest], score[rest], w[rest], text))).all()


@pytest.mark.slow
def test_cross_fitted_f1_holds_on_fresh_rows():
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
    assert value(record(data.drop(columns="y_pred")), "f1") == approx(2 / 3)
    found = record(binary(), threshold=[0.2, "fair=0.7"])
    assert [each["threshold"] for each in found["models"]] == [0.2, 0.7]


def test_an_unattainable_goal_is_said():
    data = pd.DataFrame({"y_true": [0, 1, 0, 1, 0] * 10, "y_score": [0.9, 0.8, 0.3, 0.7, 0.1] * 10})
    found = record(data, optimize="precision>=0.9")
    assert (model(found)["decision"]["attainable"], model(found)["decision"]["held"]) == (False, False)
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


def test_multilabel_thresholds_are_per_label():
    truth, scores = multilabel()
    found = model(record(scores, truth=truth, optimize="f1"))
    expected = [brute_force(truth[:, at] == 1, scores["good"][:, at], np.ones(300), "f1") for at in range(3)]
    assert [each["threshold"] for each in found["per_class"].values()] == expected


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
    assert (found["candidate"], found["next_step"]) == ("wide", "Use wide, and flag scores of 0.90 or more.")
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

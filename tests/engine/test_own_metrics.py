"""Formulas, functions, costs by row and capacities equal a direct computation, and get all that F1 gets."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import binary, given_value, model, multiclass, multilabel, record, refusal, run, saved, value
from sklearn import metrics as sk

import reportgen

RNG = np.random.default_rng(4)
DATA = binary(3000, 0.2, a=2, b=1.5).assign(
    w=RNG.lognormal(0, 0.6, 3000), amount=RNG.lognormal(3, 1.3, 3000).round(2), s=RNG.choice(["x", "y"], 3000)
)
Y, SAID = DATA.y_true, DATA.a >= 0.5
PROFIT = "profit=90*tp-10*fp"
EVERY_WAY = pytest.mark.parametrize(
    ("engine", "weight"), [("memory", None), ("memory", "w"), ("stream", None), ("stream", "w")]
)


def weights(name):
    return DATA[name] if name else np.ones(len(DATA))


def profit(truth, said, sample_weight=None):
    return 1000 * np.average(said * np.where(truth, 90, -10), weights=sample_weight)


def choice(found):
    return found["recommendation"]["choice"]


@EVERY_WAY
def test_each_new_metric_equals_a_direct_computation(engine, weight):
    asked = [PROFIT, "mix=(f1+2*Recall)/3", "f0.5", "precision_at_200", "recall_at_10pct"]
    found, w = (
        record(DATA, metric=asked, cost_fp=3, cost_fn="amount", weight=weight, engine=engine, threshold=0.5),
        weights(weight),
    )
    order = np.argsort(-DATA.a.to_numpy())
    upto, hits = (np.append(0, np.cumsum(np.asarray(each)[order])) for each in (w, w * Y))
    expected = {
        "profit": profit(Y, SAID, w),
        "mix": (sk.f1_score(Y, SAID, sample_weight=w) + 2 * sk.recall_score(Y, SAID, sample_weight=w)) / 3,
        "f0.5": sk.fbeta_score(Y, SAID, beta=0.5, sample_weight=w),
        "precision_at_200": hits[200] / upto[200],
        "recall_at_10pct": np.interp(0.1 * upto[-1], upto, hits) / hits[-1],
        "expected_cost": 1000 * np.average((SAID != Y) * np.where(Y, DATA.amount, 3), weights=w),
    }
    assert {name: value(found, name, "a") for name in expected} == pytest.approx(expected, rel=1e-9)
    own = model(found, "a")["metrics"]
    assert all(own[name]["low"] < own[name]["value"] < own[name]["high"] for name in expected)
    assert {each["metric"] for each in found["pairs"]} >= set(expected)


def test_formulas_over_many_classes_and_labels():
    frames, (truth, scores) = multiclass(), multilabel()
    found = record(frames, metric=["both=f1+accuracy+f1_weighted", "hits=tp"], rank_by="both")
    parts = [value(found, name, "good") for name in ("f1", "accuracy", "f1_weighted")]
    assert (value(found, "both", "good"), value(found, "hits", "good")) == pytest.approx((sum(parts), 1000 * parts[1]))
    found = record(scores, truth=truth, metric="net=tp-2*fp", optimize="net")
    said = scores["good"] >= 0.5
    assert given_value(found, "net", "good") == pytest.approx(1000 * (said * np.where(truth, 1, -2)).sum(1).mean())
    assert len(choice(found)["thresholds"]) == 3


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("x=__import__('os').system('true')", "character 1"),
        ("x=tp+fpp", "character 4"),
        ("x=tp*(", "not arithmetic"),
        ("x=tp if fp else 1", "not arithmetic"),
        ("x=roc_auc", "no metric of counts"),
        ("x=3", "arithmetic on counts"),
        ("f1=tp", "is taken"),
        ("a b=tp", "cannot be a name"),
        ("profit", "is not built in"),
    ],
)
def test_anything_but_arithmetic_is_refused(formula, words):
    assert words in refusal(DATA, metric=formula)


@pytest.mark.parametrize("metric", [PROFIT, {"profit": profit}], ids=["formula", "function"])
@pytest.mark.parametrize("option", ["rank_by", "optimize"])
def test_the_threshold_is_tuned_for_the_metric(metric, option):
    found = record(DATA, metric=metric, slice="s", require="profit.worst_slice>=0", **{option: "profit"})
    best = max(profit(Y, DATA.a >= cut) for cut in np.linspace(0, 1, 201))
    assert (choice(found)["model"], choice(found)["metric"]) == ("a", "profit")
    assert profit(Y, DATA.a >= choice(found)["threshold"]) > 0.99 * best > profit(Y, SAID)
    assert choice(found)["low"] < best and found["requirements"][0]["passed"]


def test_lower_is_better_turns_the_ranking():
    found = record(DATA, metric="loss=8*fn+fp", lower_is_better="loss", rank_by="loss")
    priced = record(DATA, cost_fp=1, cost_fn=8)
    assert (choice(found)["threshold"], choice(found)["value"]) == pytest.approx(
        (choice(priced)["threshold"], choice(priced)["value"])
    )
    assert found["definitions"]["loss"] | {"direction": -1, "formula": "8*fn+fp"} == found["definitions"]["loss"]


def test_validation_rows_are_tuned_for_the_metric_that_ranks():
    held = binary(2000, 0.2, seed=9, a=2, b=1.5)
    cut = model(record(DATA, validation=held, rank_by="f2"), "a")["threshold"]
    f2 = partial(sk.fbeta_score, held.y_true, beta=2)
    assert f2(held.a >= cut) == pytest.approx(
        max(f2(held.a >= each) for each in held.a[held.y_true == 1][held.a < 0.4]), abs=0.005
    )


def test_functions_get_the_rows_as_they_were_given():
    table = DATA.assign(y_true=np.where(Y, "spam", "ham"))
    metric = {
        "Jaccard": partial(sk.jaccard_score, pos_label="spam"),
        "median": reportgen.Metric(lambda truth, p: np.median(p[truth == "ham"]), on="scores", higher_is_better=False),
    }
    report = reportgen.evaluate(saved(table), positive="spam", metric=metric, resamples=60, threshold=0.5)
    found = report.to_dict()
    assert (value(found, "Jaccard", "a"), value(found, "median", "a")) == pytest.approx(
        (sk.jaccard_score(Y, SAID), DATA.a[Y == 0].median())
    )
    report.write("r.html")
    checked = run("verify", "r.html")
    assert checked.returncode == 0 and "Could not check the figures of 'Jaccard' and 'median'" in checked.stdout
    assert reportgen.load("r.html").leaderboard().Jaccard[0] == value(found, "Jaccard", "a")


def test_a_function_that_fails_is_named():
    assert "'mine' (<lambda>) raised ZeroDivisionError" in refusal(DATA, metric={"mine": lambda y, p: 1 / 0})
    assert "no number" in refusal(DATA, metric={"mine": sk.confusion_matrix})
    assert "order of the rows" in refusal(DATA, metric={"mine": lambda y, p: float(DATA.amount @ (y * p))})
    assert "no sample_weight" in refusal(DATA, metric={"mine": lambda y, p: 1.0}, weight="w")
    assert "'mine'" in refusal(DATA, metric={"mine": profit}, engine="stream")


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_report_with_a_formula_and_costs_by_row_verifies(engine):
    built = run(
        "build",
        saved(DATA),
        "--metric",
        PROFIT,
        "--rank-by",
        "profit",
        "--cost-fp",
        3,
        "--cost-fn",
        "amount",
        "--engine",
        engine,
    )
    checked = run("verify", "report.html")
    assert (built.returncode, checked.returncode) == (0, 0) and "every number, recomputed" in checked.stdout
    assert "profit is 90*tp-10*fp" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("options", [{}, {"optimize": "cost"}, {"engine": "stream", "optimize": "cost"}])
def test_costs_by_row_choose_the_threshold_and_say_what_is_saved(options):
    def cost(said):
        return 1000 * np.mean((said != Y) * np.where(Y, DATA.amount, 3))

    made = choice(record(DATA, cost_fp=3, cost_fn="amount", champion="b", threshold={"b": 0.5}, **options))
    # The cheapest cut on these very rows leans on a few large amounts, so the steadier one is a little dearer here.
    assert cost(DATA.a >= made["threshold"]) < 1.15 * min(cost(DATA.a >= cut) for cut in np.linspace(0, 0.5, 201))
    assert made["saving"]["value"] == pytest.approx(cost(Y * 0) - made["value"])
    assert (
        made["saving_on_champion"]["value"]
        == pytest.approx(cost(DATA.b >= 0.5) - made["value"])
        == -made["gain"]["value"]
    )


@pytest.mark.parametrize(("cell", "words"), [(-1, "is negative"), (np.nan, "empty")])
def test_a_bad_cost_is_refused_with_its_place(cell, words):
    said = refusal(saved(DATA.assign(amount=DATA.amount.mask(DATA.index == 5, cell))), cost_fp=1, cost_fn="amount")
    assert "line 7" in said and "'amount'" in said and words in said


def test_tied_rows_share_the_places_and_slices_take_the_cut_of_all_rows():
    table = DATA.assign(a=DATA.a.round(1))
    found, cut = record(table, rank_by="precision_at_200", slice="s"), np.sort(table.a)[-200]
    taken = np.where(table.a == cut, (200 - (table.a > cut).sum()) / (table.a == cut).sum(), table.a > cut)
    assert value(found, "precision_at_200", "a") == pytest.approx(np.average(Y, weights=taken))
    assert found["slices"][0]["models"]["a"]["precision_at_200"]["value"] == pytest.approx(
        np.average(Y, weights=taken * (table.s == "x"))
    )
    assert (DATA.a >= choice(record(DATA, rank_by="precision_at_200"))["threshold"]).sum() == 200
    assert "more rows than the 3,000" in refusal(DATA, rank_by="recall_at_5000")


def test_history_does_not_compare_two_formulas_of_one_name():
    before = reportgen.evaluate(DATA, metric=PROFIT)
    rule = {"previous": before, "require": "profit.vs_previous>=-1"}
    assert record(DATA, metric=PROFIT, **rule)["requirements"][0]["value"] == 0
    assert record(DATA, metric="profit=tp", **rule)["requirements"][0]["value"] is None

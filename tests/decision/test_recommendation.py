"""The one decision: what it is on planted data, and that nothing in the record is at odds with it."""

import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, binary, calibrated, codes, model, record, refusal, value
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, logit
from sklearn.metrics import f1_score

import reportgen

DATA = binary(1500, good=2.5, fair=1.8)
Y = DATA.y_true
TWINS = binary(600, a=2.2, b=2.2)
LATENCY = {"a": {"latency_ms": 40}, "b": {"latency_ms": 9}}
CONFIDENCE = pd.DataFrame(
    {"y_true": Y, "y_pred": (DATA.good > 0.5) * 1, "y_score": np.maximum(DATA.good, 1 - DATA.good)}
)

# What to evaluate; then the kind, the model, the first reason, and words of the advice.
PLANTED = [
    (DATA, {}, "adopt", "good", "clearly_best", "Use good, and flag scores of"),
    (DATA, {"champion": "fair"}, "adopt", "good", "beats_champion", "Replace fair with good"),
    (DATA, {"champion": "good"}, "keep", "good", "champion_better", "Keep good"),
    (DATA, {"candidate": "fair"}, "reject", "fair", "beaten", "The candidate, fair, is clearly worse"),
    (DATA, {"require": "f1>=0.99"}, "reject", "good", "rule_failed", "Use none of these models"),
    (DATA[["y_true", "good"]], {}, "undecided", "good", "only_model", "Use good"),
    (DATA[["y_true", "good"]], {"require": "f1>=0.5"}, "adopt", "good", "rules_passed", "Use good"),
    (TWINS, {}, "undecided", None, "tie", "you could lose up to"),
    (TWINS, {"champion": "a"}, "keep", "a", "no_clear_gain", "b does not clearly beat it; staying forgoes"),
    (TWINS, {"models": LATENCY, "prefer": "latency_ms"}, "adopt", "b", "preferred", "the lowest latency_ms"),
    (TWINS, {"models": LATENCY, "prefer": "latency_ms", "champion": "b"}, "keep", "b", "preferred", "Keep b"),
    (TWINS, {"models": {"a": LATENCY["a"]}, "prefer": "latency_ms"}, "undecided", None, "tie", "cannot tell it from"),
    (
        {"good": CONFIDENCE, "fair": DATA[["y_true", "fair"]]},
        {},
        "adopt",
        "fair",
        "only_fit",
        "good has labels that contradict its scores",
    ),
    (
        {"good": (DATA.good > 0.5) * 1, "fair": DATA.fair},
        {"truth": Y, "rank_by": "roc_auc"},
        "undecided",
        "fair",
        "unranked_model",
        "good has no AUC",
    ),
    (DATA.assign(fair=logit(DATA.fair)), {"score": ["good", "fair"]}, "adopt", "good", "clearly_best", "Use good"),
    (
        DATA.round().clip(0.1, 0.9).assign(y_true=Y),
        {"optimize": "precision>=0.99"},
        "reject",
        None,
        "none_fit",
        "Relax the goal",
    ),
    (DATA, {"validation": DATA}, "undecided", "good", "validation_overlap", "Keep the two sets apart"),
    (DATA.assign(fair=logit(DATA.fair)), {}, "undecided", "good", "uncertain_reading", "Confirm how"),
    (DATA, {"cost_fp": 1, "cost_fn": 90, "rank_by": "expected_cost"}, "undecided", None, "tie", "cost"),
    (DATA.assign(fair=DATA.fair**3), {"champion": "good"}, "keep", "good", "champion_better", "Keep good"),
    (TWINS, {"models": LATENCY, "prefer": "latency_ms", "candidate": "a"}, "undecided", None, "tie", "Use a"),
]


@pytest.mark.parametrize(
    ("inputs", "options", "kind", "name", "reason", "words"), PLANTED, ids=[each[4] for each in PLANTED]
)
def test_a_planted_decision(inputs, options, kind, name, reason, words):
    found = record(inputs, **options)
    decision = found["recommendation"]
    assert (decision["kind"], decision["model"], decision["reasons"][0]) == (kind, name, reason)
    assert words in " ".join([*found["verdict"], found["next_step"]])
    if kind in ("adopt", "keep"):
        assert (decision["choice"]["model"], decision["choice"]["threshold"]) == (name, decision["threshold"])


def test_the_goal_decides():
    rng = np.random.default_rng(0)
    truth = (rng.random(4000) < 0.1).astype(int)
    # The first is sure of most positives and blind to the rest; the second catches all, with a few false alarms.
    scores = {"sure": truth * (rng.random(4000) < 0.8) * 0.9, "wide": np.maximum(truth, rng.random(4000) < 0.08) * 0.9}
    found = record(scores | {"labels": truth | (rng.random(4000) < 0.3)}, truth=truth, optimize="fpr<=0.1")
    decision = found["recommendation"]
    assert (found["rankings"]["f1"]["order"][0], decision["metric"], decision["model"]) == ("sure", "recall", "wide")
    assert decision["not_offered"] == {"labels": "constraint_unmet"}


def test_the_sample_has_one_opinion_of_its_champion():
    found = record(SAMPLES / "spam/test", champion="logistic")
    could_be_best = "logistic" in found["rankings"]["f1"]["tied_with_best"]
    assert ("logistic" in found["recommendation"]["contenders"]) == could_be_best
    assert found["headline"].startswith("Keep logistic" if could_be_best else "Replace logistic with")


def test_an_uncertain_auc_is_not_called_chance():
    found = record({"m": logit(binary(60, 0.5, seed=2, m=0.4).m)}, truth=binary(60, 0.5, seed=2).y_true)
    assert 0.5 < value(found, "roc_auc") < 0.7
    assert "not clearly better than" in found["findings"][0]["message"]


def test_costs_are_heeded_whatever_decides():
    found = record(None, config=SAMPLES / "spam/review.toml", optimize="f1", require="f1>=0.9")
    cheaper = next(each for each in found["findings"] if each["code"] == "cheaper_choice")
    assert (cheaper["model"], "cheaper_choice" in found["recommendation"]["reasons"]) == (found["candidate"], True)
    assert cheaper["evidence"]["cheapest"] < 100 < cheaper["evidence"]["expected_cost"]
    assert "cheaper_choice" not in codes(record(DATA, cost_fp=1, cost_fn=1, optimize="f1"))


def test_a_number_to_prefer_must_exist():
    assert "Did you mean 'latency_ms'?" in refusal(TWINS, models=LATENCY, prefer="latency")
    assert "'verison'" in refusal(TWINS, models={"a": {"verison": "x"}})


def test_page_one_watches_the_recommended_model():
    reportgen.evaluate(DATA.assign(fair=1 - DATA.fair)).write("r.html")
    page_one = html.unescape(Path("r.html").read_text("utf-8")).partition("<nav")[0]
    assert ("worse than chance" in page_one, "not offered" in page_one) == (False, True)


def test_agreement_on_every_row_proves_no_equality():
    labels = (DATA.good[:100] > 0.5) * 1
    found = record({"a": labels, "b": labels}, truth=Y[:100], champion="b", require="accuracy.vs_champion.low>=-0.01")
    assert (found["requirements"][0]["passed"], found["requirements"][0]["value"]) == (
        False,
        approx(-3.84 / 100, abs=1e-4),
    )


@pytest.mark.parametrize("options", [{}, {"weight": np.resize([1, 2, 5], 300)}, {"group": np.arange(300) // 3}])
@pytest.mark.parametrize("ids", [None, range(300)])
def test_adding_a_model_moves_no_other(options, ids):
    data = binary(300, 0.1, a=2, b=1.8).round(1)
    given = {"truth": data.y_true.to_numpy(), "id": ids and list(ids), "optimize": "f1"} | options
    scores = {name: data[name].to_numpy() for name in "ab"}
    before, after = record(scores, **given), record(scores | {"noise": np.random.default_rng(1).random(300)}, **given)
    for name in scores:
        assert [model(after, name)[key] for key in ("threshold", "confusion")] == [
            model(before, name)[key] for key in ("threshold", "confusion")
        ]
        assert {metric: value(after, metric, name) for metric in ("f1", "mcc", "roc_auc")} == approx(
            {metric: value(before, metric, name) for metric in ("f1", "mcc", "roc_auc")},
            abs=0.005,  # the allowance for picking a winner is resampled
        )


def test_tuned_thresholds_widen_the_comparison():
    data = binary(1000, 0.08, a=2, b=2)
    tuned = record(data, optimize="f1")
    fixed = record(data, threshold={each["name"]: each["threshold"] for each in tuned["models"]})
    (wide, *_), (narrow, *_) = tuned["pairs"], fixed["pairs"]
    assert (wide["method"], wide["high"] - wide["low"] > narrow["high"] - narrow["low"]) == (
        "paired bootstrap, with thresholds",
        True,
    )


def test_the_ranking_respects_the_corrected_test():
    data = binary(2000, a=2.5, b=2.5).assign(fold=np.arange(2000) % 5)
    data["b"] = data.b.mask(data.fold == 0, 1 - data.b)  # one bad fit
    assert record(data.drop(columns="fold"))["rankings"]["f1"]["tied_with_best"] == ["a"]
    found = record(data, fold="fold")
    assert (found["fold_pairs"][0]["p"] > 0.05, found["rankings"]["f1"]["tied_with_best"]) == (True, ["a", "b"])


def test_the_calibration_error_leaves_out_the_noise():
    rng, errors = np.random.default_rng(0), []
    for _ in range(40):
        true = rng.random(200)
        found = record({"m": expit(logit(true) + 0.9)}, truth=rng.random(200) < true, resamples=50)
        errors.append(model(found)["calibration"]["error"])
    grid = np.linspace(0.001, 0.999, 999)
    assert np.mean(errors) == approx(np.sqrt(np.mean((expit(logit(grid) + 0.9) - grid) ** 2)), abs=0.015)


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "optimize": st.sampled_from(["f1", "youden", "fpr<=0.1", "precision>=0.9", "recall>=0.8"]),
        "rank_by": st.sampled_from(["roc_auc", "accuracy", "brier", "mcc", "expected_cost"]),
        "champion": st.sampled_from("ab"),
        "candidate": st.sampled_from("cd"),
        "require": st.sampled_from(["f1>=0.7", "recall.low>=0.3"]),
        "prefer": st.just("size"),
        "fold": st.just("f"),
        "slice": st.just("s"),
        "weight": st.just("w"),
        "cost_fp": st.sampled_from([1, 8]),
    },
)


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.integers(0, 10**6), st.sampled_from([80, 400, 1500]), st.sampled_from(["", "raw", "reversed", "labels"]), OPTIONS
)
def test_no_recommendation_is_at_odds_with_its_record(seed, rows, fault, options):
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(int)
    scores = {name: calibrated(truth, rng.choice([0.3, 1.8, 2, 2.2, 2.8]), rng) for name in "abcd"}
    odd = rng.choice(list("abcd"))
    scores[odd] = {"raw": logit(scores[odd]), "reversed": 1 - scores[odd], "labels": scores[odd] > 0.5}.get(
        fault, scores[odd]
    )
    columns = {
        "fold": np.arange(rows) % 4,
        "slice": {"s": rng.integers(3, size=rows)},
        "weight": rng.uniform(1, 3, rows),
    }
    options = {"cost_fp": 40} | options if options.get("rank_by") == "expected_cost" else options
    options = {name: columns.get(name, each) for name, each in options.items()} | (
        {"cost_fn": 2} if "cost_fp" in options else {}
    )
    sizes = {name: {"size": int(rng.integers(4))} for name in scores}
    found = record(scores, truth=truth, models=sizes, resamples=200, **options)
    decision, champion = found["recommendation"], found["champion"]
    kind, choice, metric = decision["kind"], decision["choice"], decision["metric"]
    pairs = {(each["a"], each["b"]): each for each in found["pairs"] if each["metric"] == metric}
    standings = {each["model"]: each for each in decision["standings"]}
    assert not set(decision["contenders"]) & set(decision["not_offered"])
    assert choice or set(standings) <= set(decision["not_offered"])
    if choice:
        assert all(each["passed"] for each in choice["requirements"])
        assert decision["not_offered"].get(choice["model"]) in (None, "no_better_than_baseline")
        assert choice["model"] in found["headline"]
        sign = -1 if metric in ("brier", "expected_cost") else 1
        for name in set(decision["contenders"]) - {choice["model"]}:
            assert sign * standings[name]["gap"]["value"] <= choice["could_lose"] + 1e-9
    if kind in ("adopt", "keep"):
        assert decision["model"] == choice["model"]
        assert all(each["passed"] for each in found["requirements"])
        assert (choice["model"] == champion) == (kind == "keep")
    if decision["reasons"][0] == "beats_champion":
        assert standings[champion]["gap"]["low"] * standings[champion]["gap"]["high"] > 0
    assert all(each["gap"]["low"] * each["gap"]["high"] > 0 for each in standings.values() if each["clearly_worse"])
    span = {"mcc": 2, "expected_cost": 1000 * max(options.get("cost_fp", 0), 2)}.get(metric, 1)
    assert all(
        -span <= each["low"] <= each["difference"] <= each["high"] <= span
        for each in pairs.values()
        if each["low"] is not None
    )


def runs_table(qualities, rows=1500):
    rng = np.random.default_rng(0)
    truth, shared = (rng.random(rows) < 0.3).astype(int), rng.standard_normal(rows)
    parts = [
        pd.DataFrame(
            {
                "model": name,
                "seed": seed,
                "y_true": truth,
                "y_score": expit(distance * (2 * truth - 1) + shared + rng.normal(0, 0.2, rows)),
            }
        )
        for name, distances in qualities.items()
        for seed, distance in enumerate(distances)
    ]
    return pd.concat([part.assign(id=range(rows)) for part in parts], ignore_index=True)


def test_runs_give_means_and_a_lucky_seed_wins_nothing():
    table = runs_table({"net": [1.6, 0.9, 1.0], "tree": [1.0, 1.05, 0.95, 1.0]})
    report = reportgen.evaluate(table, run="seed", slice="y_true", threshold=0.5)
    found = report.to_dict()
    each = [f1_score(part.y_true, part.y_score >= 0.5) for _, part in table[table.model == "net"].groupby("seed")]
    assert (found["rows"], value(found, "f1", "net")) == (1500, approx(np.mean(each)))
    assert found["runs"][0]["spreads"]["f1"]["sd"] == approx(np.std(each, ddof=1))
    assert (found["recommendation"]["kind"], found["run_settling"]["needs"], found["rows_needed"]["rows"]) == (
        "undecided",
        "runs",
        None,
    )
    assert "more test rows alone would not" in found["conclusions"]["runs"]["sentence"]
    assert record(table, run="seed", where="seed=0")["recommendation"]["model"] == "net"
    as_folds = record(table[table.seed < 3], fold="seed")
    assert (len(as_folds["rankings"]["f1"]["tied_with_best"]), "--run" in str(as_folds["provenance"]["notices"])) == (
        2,
        True,
    )
    assert "--run" in refusal(table[table.seed < 3])
    report.write("r.html")
    assert "cover retraining" in Path("r.html").read_text("utf-8")


def test_runs_still_show_a_real_gap():
    table = runs_table({"net": [1.5, 1.55, 1.45], "rule": [1.0]})
    found = record(
        table.assign(seed=table.seed.where(table.model == "net")),
        run="seed",
        validation=table[::-1]
        .drop(columns="id")
        .assign(seed=lambda rows: rows.seed.where(rows.model == "net"), y_score=lambda rows: rows.y_score * 0.999),
    )
    assert (found["rankings"]["f1"]["tied_with_best"], [each["model"] for each in found["runs"]]) == (["net"], ["net"])


def test_a_fault_in_one_run_is_found():
    table = runs_table({"net": [1.5, 1.55, 1.45], "tree": [1.0, 1.0, 1.0]}, 600)
    one_run = (table.model == "net") & (table.seed == 1)
    faults = {
        "suspiciously_perfect": table.y_true * 0.98 + 0.01,
        "constant_model": 0.3,
        "reversed_scores": 1 - table.y_score,
        "unequal_rates": table.y_score.mask(table.id % 3 == 0, table.y_score * 0.4),
    }
    for code, scores in faults.items():
        broken = table.assign(y_score=table.y_score.mask(one_run, scores), site=table.id % 3)
        found = record(broken, run="seed", slice="site")
        assert "net in run 1" in next(each["message"] for each in found["findings"] if each["code"] == code)
        assert code in found["recommendation"]["reasons"] or found["recommendation"]["not_offered"] == {"net": code}


def test_a_goal_is_judged_on_the_mean_of_the_runs():
    table = runs_table({"net": [2.0] * 5, "tree": [1.0]})
    net, tree = (part.drop(columns="model") for _, part in table.groupby("model"))
    net["y_pred"] = (net.pop("y_score") > np.where(net.seed < 2, 0.1, 0.7)) * 1
    found = record({"net": net, "tree": tree}, run="seed", optimize="fpr<=0.1")
    unmet = next(each for each in found["findings"] if each["code"] == "constraint_unmet")
    assert 0 < unmet["evidence"]["achieved"] - net[net.y_true == 0].y_pred.mean() < 0.03
    assert "tree was trained only once" in " ".join(found["verdict"])
    assert "not covered for tree" in found["conclusions"]["methods"]["sentence"]


def test_unequal_rates_are_found_in_every_model_on_offer():
    young = np.arange(600) % 10 == 0
    found = record(
        TWINS.assign(b=TWINS.b.mask(young, TWINS.b * 0.4)), slice={"young": young}, candidate="a", threshold=0.5
    )
    assert [each["model"] for each in found["findings"] if each["code"] == "unequal_rates"] == ["b"]


def test_unequal_rates_name_the_class():
    truth, site = np.resize(list("xyz"), 600), np.arange(600) // 300
    found = record({"m": np.where((truth == "z") & (site == 1), "x", truth)}, truth=truth, slice={"site": site})
    (message,) = (each["message"] for each in found["findings"] if each["code"] == "unequal_rates")
    assert "site is 1, the recall of m for 'z' is 0.000, against 1.000" in message


def test_labels_are_held_to_the_cost_of_the_baseline():
    found = record({"m": (DATA.good > 0.5) * 1}, truth=Y, cost_fp=1, cost_fn=90, rank_by="f1")
    cheaper = next(each for each in found["findings"] if each["code"] == "cheaper_choice")
    assert cheaper["evidence"]["cheapest"] == approx(1000 * (1 - Y.mean()))

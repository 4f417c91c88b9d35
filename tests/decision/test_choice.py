"""The choice: a model, a threshold, and what following them could lose."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import as_given, binary, calibrated, codes, given_value, model, multilabel, record, value
from pytest import approx
from scipy.special import logit
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_curve, roc_curve

import reportgen

POPULATION = binary(60_000, 0.12, sharp=1.5, close=1.45, weak=1.2)
# As after class weighting, 0.5 suits the weak model and no other.
POPULATION["weak"] = POPULATION.weak**0.5
DRAW = POPULATION[:3000]


def choice_of(found):
    return found["recommendation"]["choice"]


def best_f1(scores):
    precision, recall, _ = precision_recall_curve(POPULATION.y_true, scores)
    return np.nanmax(2 * precision * recall / (precision + recall + 1e-300))


def test_it_is_not_fooled_by_the_usual_threshold():
    found = record(DRAW)
    choice = choice_of(found)
    assert (found["candidate"], choice["model"] != "weak", choice["threshold"] < 0.4) == (choice["model"], True, True)
    assert [each["as_given"]["threshold"] for each in found["models"]] == [0.5] * 3
    assert given_value(found, "f1", "sharp") == approx(f1_score(DRAW.y_true, DRAW.sharp >= 0.5))
    assert as_given(found, "sharp")["confusion"] == confusion_matrix(DRAW.y_true, DRAW.sharp >= 0.5).tolist()
    (tn, fp), (fn, tp) = confusion_matrix(DRAW.y_true, DRAW[choice["model"]] >= choice["threshold"])
    assert model(found, choice["model"])["per_class"]["1"]["counts"] == {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    assert 0 < 2 * tp / (2 * tp + fp + fn) - choice["value"] < 0.02
    low, high = choice["cost_ratio"]
    assert low < (1 - choice["threshold"]) / choice["threshold"] < high  # true of a calibrated model


@pytest.mark.slow
def test_following_it_loses_little_and_the_bound_holds():
    best, losses, bounds = max(best_f1(POPULATION[name]) for name in ("sharp", "close")), [], []
    for seed in range(40):
        choice = choice_of(record(POPULATION.sample(3000, random_state=seed), resamples=300))
        losses.append(best - f1_score(POPULATION.y_true, POPULATION[choice["model"]] >= choice["threshold"]))
        bounds.append(choice["could_lose"])
    assert np.mean(losses) < 0.015
    assert np.mean(np.less_equal(losses, bounds)) >= 0.9
    assert np.mean(bounds) < 0.06


@pytest.mark.parametrize("options", [{"rank_by": "roc_auc"}, {"score": ["sharp", "close"]}])
def test_any_ranking_and_any_scale_get_a_useful_threshold(options):
    scale = logit if "score" in options else np.asarray
    choice = choice_of(record(DRAW.assign(sharp=scale(DRAW.sharp), close=scale(DRAW.close)), **options))
    scores = POPULATION[choice["model"]]
    assert f1_score(POPULATION.y_true, scale(scores) >= choice["threshold"]) > best_f1(scores) - 0.03


def test_what_the_user_fixed_stays_fixed():
    found = record(DRAW[["y_true", "sharp"]], threshold=0.8)
    assert (choice_of(found)["threshold"], choice_of(found)["value"]) == (0.8, value(found, "f1"))
    assert "would be about" in " ".join(found["verdict"])
    labels = record({"m": (DRAW.sharp > 0.3) * 1}, truth=DRAW.y_true)
    assert (choice_of(labels)["threshold"], labels["headline"]) == (None, "Use m")


def test_costs_decide_when_nothing_else_does():
    choice = choice_of(record(DRAW, cost_fp=1, cost_fn=8))
    assert (choice["metric"], choice["threshold"], choice["cost_ratio"]) == (
        "expected_cost",
        approx(1 / 9, abs=0.05),
        None,
    )
    assert choice_of(record(DRAW, cost_fp=1, cost_fn=8, optimize="f1"))["metric"] == "f1"


def test_each_label_gets_its_own_threshold():
    truth, scores = multilabel(2000)
    choice = choice_of(record(scores, truth=truth))
    own = np.array(list(choice["thresholds"].values()))
    assert (choice["threshold"], own[0] > own[2]) == (None, True)
    assert choice["value"] == approx(f1_score(truth, scores["good"] >= own, average="macro"), abs=0.01)


def test_a_champion_stays_unless_beaten_and_may_need_only_a_threshold():
    found = record(DRAW[["y_true", "sharp", "close"]], champion="close")
    choice = choice_of(found)
    assert (found["recommendation"]["kind"], found["headline"][:28]) == ("keep", "Keep close for now, but flag")
    assert choice["gain"]["value"] == approx(choice["value"] - given_value(found, "f1", "close"))
    beaten = choice_of(record(DRAW.assign(weak=binary(60_000, 0.12, m=0.8).m[:3000]), champion="weak"))
    assert beaten["model"] != "weak"
    assert 0 < beaten["gain_from_threshold"] < beaten["gain"]["value"]


def test_recall_is_not_bought_with_false_alarms():
    eager = DRAW.assign(weak=DRAW.weak**0.5)
    found = record(eager, rank_by="recall", champion="sharp")
    assert given_value(found, "recall", "weak") > value(found, "recall", "sharp")
    assert choice_of(found)["model"] == "sharp"
    fpr, tpr, _ = roc_curve(DRAW.y_true, DRAW.weak)
    assert value(found, "recall", "weak") == approx(np.interp(value(found, "fpr", "sharp"), fpr, tpr), abs=0.02)
    fixed = record(eager, rank_by="recall", champion="sharp", threshold=0.5)
    assert (choice_of(fixed)["model"], fixed["recommendation"]["not_offered"]["weak"]) == ("sharp", "constraint_unmet")


def test_a_preferred_model_must_be_shown_to_lose_less_than_the_margin():
    data = binary(800, a=2.4, b=2.1)
    options = {"champion": "a", "models": {"a": {"speed": 1}, "b": {"speed": 9}}, "prefer": "speed=max"}
    assert choice_of(record(data, **options))["model"] == "a"
    assert choice_of(record(data, **options, margin=0.2))["model"] == "b"


def test_a_common_positive_class_does_not_condemn_a_good_order():
    found = record(binary(1500, 0.93, good=1.1, poor=0.6), rank_by="roc_auc")
    assert (choice_of(found)["model"], "no_better_than_baseline" in codes(found, "good")) == ("good", False)


def test_a_rare_class_holds_up_only_a_choice_that_it_could_change():
    rng = np.random.default_rng(0)
    truth = rng.choice(6, 3000, p=[0.4, 0.3, 0.2, 0.09, 0.007, 0.003])
    answers = {
        name: np.where(rng.random(3000) < right, truth, rng.integers(4, size=3000))
        for name, right in (("a", 0.9), ("b", 0.4))
    }
    found = record(answers, truth=truth)
    assert ("few_events" in codes(found), found["recommendation"]["kind"], choice_of(found)["conditions"]) == (
        True,
        "adopt",
        [],
    )


def test_a_failed_build_stays_red_against_the_last_that_passed(monkeypatch):
    rule = "f1.vs_last_passed>=-0.02"
    for day, scores in enumerate([DRAW.sharp, DRAW.sharp / 2, DRAW.sharp / 2]):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1_800_000_000 + day * 86_400))
        Path("old").mkdir(exist_ok=True)
        report = reportgen.evaluate(
            {"m": scores}, truth=DRAW.y_true, previous="old", threshold=0.5, require=[rule, "f1.vs_previous>=-0.02"]
        )
        report.write(f"old/{day}.json")
    found = report.to_dict()
    assert [each["passed"] for each in found["requirements"]] == [False, True]
    assert "vs_last_passed" in " ".join(found["provenance"]["notices"])


def test_four_fifths_compares_with_the_highest_rate():
    sizes, rates = {"a": 6000, "b": 3000, "c": 3000}, {"a": 0.5, "b": 0.6, "c": 0.42}
    group = np.repeat(list(sizes), list(sizes.values()))
    answers = np.concatenate([np.arange(size) < size * rates[name] for name, size in sizes.items()]) * 1
    table = pd.DataFrame({"y_true": answers ^ (np.arange(12_000) % 10 == 0), "y_pred": answers, "g": group})
    found = record(table, protected="g", require="selection_rate.worst_ratio>=0.8")
    assert (found["requirements"][0]["value"], "unequal_selection" in codes(found)) == (approx(0.7), True)
    named = record(table, protected="g=a", require="selection_rate.worst_ratio>=0.8")
    assert named["requirements"][0]["value"] == approx(0.5 / 0.6)


def test_thinned_negatives_leave_average_precision_an_interval():
    rng = np.random.default_rng(0)
    truth = np.repeat([1, 0], [225, 2000])
    found = model(record({"m": calibrated(truth, 2, rng)}, truth=truth, weight=np.where(truth, 1, 8)))["metrics"]
    assert found["average_precision"]["low"] < found["average_precision"]["value"] < found["average_precision"]["high"]


def test_findings_have_keys_that_hold_no_figure_and_no_order():
    rng = np.random.default_rng(0)
    columns = {"site": rng.choice(["n", "s"], 3000), "age": rng.uniform(18, 90, 3000)}
    scores = {"m": DRAW.sharp.mask((columns["site"] == "n") | (columns["age"] > 75), DRAW.sharp / 4)}
    first, second = (
        record(scores, truth=DRAW.y_true, slice=dict(each))["findings"]
        for each in (columns.items(), reversed(columns.items()))
    )
    keys = [each["key"] for each in first]
    assert keys == [each["key"] for each in second] == list(dict.fromkeys(keys))
    assert {"unequal_rates:m:site:n", "weak_slice:m:age:range 5"} <= set(keys)


def test_a_champion_without_scores_must_still_be_beaten():
    data = binary(2000, rules=4, fresh=1)
    data = data.assign(rules=(data.rules > 0.5) * 1)
    found = record(data, score="fresh", prediction="rules", champion="rules", rank_by="roc_auc")
    assert (found["recommendation"]["choice"]["model"], found["recommendation"]["metric"]) == ("rules", "f1")
    assert "rules has no AUC, so F1 decides." in found["verdict"]


def test_a_threshold_that_flags_nothing_costs_what_flagging_nothing_does():
    data = binary(3000, share=0.2, seed=2, m=0.8)
    found = record(data, cost_fp=100, cost_fn=1)
    assert found["recommendation"]["choice"]["value"] == approx(1000 * data.y_true.mean())
    assert found["headline"].startswith("Flag no rows")


def test_a_threshold_is_a_short_decimal_even_at_the_highest_score():
    choice = record(binary(3000, share=0.2, seed=1, m=0.8), cost_fp=100, cost_fn=1)["recommendation"]["choice"]
    assert all(each == round(each, 5) for each in choice["sweep"]["threshold"])

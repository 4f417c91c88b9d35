"""Each finding is planted once, and a healthy run must not raise it."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, binary, calibrated, codes, multiclass, multilabel, record, star_ratings, value

from reportgen.sections import catalog

CHECKS = [check for section in catalog.SECTIONS for check in section.checks]

DATA = binary(1000, 0.4, good=2.5, fair=2)
Y, GOOD = DATA.y_true, DATA.good
RNG = np.random.default_rng(7)
LEVEL = RNG.choice(list("abcd"), 1000)
THREE = multiclass(600, "abc")["good"]
GUESS = RNG.random(1000)

# What to evaluate, and so the one finding that it must raise.
PLANTED = {
    "reversed_scores": (DATA.assign(fair=1 - DATA.fair), {}),
    "constant_model": (DATA.assign(fair=0.3), {"score": ["good", "fair"]}),
    "uncertain_reading": (DATA.assign(fair=DATA.fair * 9 - 4), {}),
    "invalid_answers": (DATA[["y_true"]].assign(y_pred=np.where(GUESS < 0.02, 7, GOOD > 0.5)), {}),
    "duplicate_models": (DATA.assign(fair=GOOD), {}),
    "suspiciously_perfect": (DATA.assign(good=Y * 0.8 + GUESS / 10), {}),
    "few_events": (binary(30, 0.4, m=2.5), {}),
    "few_groups": (DATA.assign(g=np.arange(1000) % 8), {"group": "g"}),
    "never_predicted": (THREE[["y_true"]].assign(y_pred=THREE.y_true.replace("a", "b")), {}),
    "labels_contradict_scores": (
        pd.DataFrame({"y_true": Y, "y_pred": (GOOD >= 0.5) * 1, "y_score": np.maximum(GOOD, 1 - GOOD)}),
        {},
    ),
    "no_better_than_chance": (pd.DataFrame({"y_true": Y, "y_pred": (GUESS > 0.5) * 1}), {}),
    "no_better_than_baseline": (pd.DataFrame({"y_true": Y, "y_pred": (GOOD > 0.98) * 1}), {}),
    "poor_threshold": (DATA[["y_true", "good"]], {"threshold": 0.98}),
    "miscalibrated": (DATA.assign(good=0.5 + (GOOD - 0.5) / 3), {}),
    "not_probabilities": (THREE.assign(**{name: THREE[name] / 2 for name in THREE.columns[1:]}), {}),
    "imbalance": (binary(2000, 0.1, m=3), {}),
    "weak_slice": (
        DATA[["y_true"]].assign(y_pred=(np.where(LEVEL == "c", GUESS, GOOD) > 0.5) * 1, s=LEVEL),
        {"slice": "s"},
    ),
    "unequal_rates": (
        DATA[["y_true"]].assign(y_pred=(np.where(LEVEL == "c", 0.97, 0.5) < GOOD) * 1, s=LEVEL),
        {"slice": "s"},
    ),
    "weak_segment": (
        DATA[["y_true"]].assign(y_pred=(np.where(LEVEL == "c", GUESS, GOOD) > 0.5) * 1, s=LEVEL),
        {"features": "s"},
    ),
    "label_noise": (binary(3000, 0.4, m=4).assign(y_true=lambda d: d.y_true ^ (np.arange(3000) % 40 == 0)), {}),
    "population_shift": (DATA, {"reference": DATA.assign(good=GOOD**3)}),
    "decay": (
        pd.concat([binary(500, 0.4, seed=at, m=2.6 - at / 5) for at in range(8)]),
        {"time": np.arange(4000) // 500, "threshold": 0.4},
    ),
    "unequal_selection": (DATA, {"protected": GOOD + GUESS > 1}),
    "order_ignored": (star_ratings(), {}),
    "cheaper_choice": (DATA, {"cost_fp": 1, "cost_fn": 30, "optimize": "f1"}),
    "validation_overlap": (DATA, {"validation": DATA}),
    "constraint_unmet": (DATA[["y_true"]].assign(m=GOOD.round().clip(0.1, 0.88)), {"optimize": "precision>=0.99"}),
    "rows_dropped": (DATA.assign(good=GOOD.mask(GUESS < 0.2)), {"drop_incomplete": True}),
    "rankings_disagree": (
        binary(4000, 0.4, sharp=2.4, smooth=2.1).assign(sharp=lambda d: d.sharp.round().clip(0.1, 0.88)),
        {},
    ),
}


@pytest.mark.parametrize("code", PLANTED)
def test_one_cause_gives_one_finding(code):
    inputs, options = PLANTED[code]
    found = record(inputs, **options)
    # One finding says that the gap is there, and the other that the model is at fault.
    together = dict.fromkeys(["unequal_rates", "weak_slice"], ("unequal_rates", "weak_slice"))
    together["no_better_than_chance"] = ("no_better_than_chance", "no_better_than_baseline")
    assert tuple(dict.fromkeys(each["code"] for each in found["findings"])) == together.get(code, (code,))
    assert found["findings"][0]["evidence"] or code == "uncertain_reading"
    assert found["findings"][0]["action"].endswith(".")


def test_every_finding_is_planted_and_documented():
    manual = (ROOT / "docs/reading-the-report.md").read_text("utf-8")
    assert {check.run.__name__ for check in CHECKS} == {
        *PLANTED,
        "slow_decline",
        "promise_broken",
    }  # see test_history and test_in_use
    assert not [check for check in CHECKS if f"| `{check.run.__name__}` | {check.severity} |" not in manual]


@pytest.mark.parametrize("seed", range(6))
def test_a_healthy_run_stays_quiet(seed):
    data = binary(1000, 0.4, seed=seed, a=2.2, b=2.1, c=1.5).assign(s=LEVEL, g=np.arange(1000) // 4)
    assert codes(record(data, slice="s", group="g")) == set()
    assert codes(record(multiclass(600, seed=seed))) == set()


def test_slight_miscalibration_is_no_finding_however_significant():
    data = binary(200_000, 0.4, m=2)
    found = record(data.assign(m=data.m * 0.97))
    assert found["models"][0]["metrics"]["calibration_in_the_large"]["low"] > 0
    assert codes(found) == set()


def test_multilabel_miscalibration_and_thresholds():
    truth, scores = multilabel(1500)
    assert {"miscalibrated", "poor_threshold"} <= codes(record({"m": scores["good"] / 2.2}, truth=truth, threshold=0.5))


def test_a_threshold_that_would_change_the_leader():
    rng = np.random.default_rng(3)
    truth = (rng.random(20_000) < 0.3).astype(int)
    found = record(
        {"better": calibrated(truth, 2.15, rng), "tuned": calibrated(truth, 2, rng)},
        truth=truth,
        threshold={"better": 0.68, "tuned": 0.42},
    )
    (finding,) = (each for each in found["findings"] if each["code"] == "poor_threshold")
    assert finding["evidence"]["tuned_f1"] - finding["evidence"]["f1"] < 0.05
    assert finding["message"] in found["verdict"]


def test_a_small_review_capacity_is_no_fault_of_the_model():
    found = record(binary(2000, good=2.5, blind=0.001), optimize="flagged<=0.02")
    assert value(found, "f1", "good") < 0.15
    assert [each["model"] for each in found["findings"] if each["code"] == "no_better_than_baseline"] == ["blind"]


def test_the_threshold_of_a_distant_model_does_not_hold_up_the_choice():
    data = binary(3000, good=3.5, poor=1.5)
    found = record(data.assign(poor=data.poor**3), threshold=0.5)
    assert "poor_threshold" in codes(found, "poor")
    assert (found["recommendation"]["kind"], "poor" in " ".join(found["verdict"])) == ("adopt", False)


def test_noise_is_not_told_to_tune_its_threshold():
    rng = np.random.default_rng(0)
    assert codes(record({"noise": rng.random(1800) * 0.6}, truth=rng.integers(2, size=1800))) == {
        "no_better_than_chance",
        "no_better_than_baseline",
    }


def test_when_every_model_is_reversed_the_positive_class_is_suspected():
    found = record(binary(), positive=0)
    assert "Each model has reversed scores." in found["verdict"]
    assert "--positive" in found["next_step"]
    data = binary()
    with_labels = record({"a": 1 - data.good, "b": 1 - data.fair, "c": (data.good > 0.5) * 1}, truth=data.y_true)
    assert "Each model" not in str(with_labels["verdict"])


def test_a_key_names_the_subject_and_is_the_same_in_every_build():
    def keys(seed):
        table = binary(4000, seed=seed, forest=2.5)
        region = np.where(np.arange(4000) % 4, "south", "north")
        age = np.random.default_rng(seed).uniform(18, 90, 4000)
        table.loc[(region == "north") | (age > 76), "forest"] = np.nan
        table = table.fillna(pd.DataFrame({"forest": np.random.default_rng(seed).random(4000)}))
        return {each["key"] for each in record(table, slice={"region": region, "age": age})["findings"]}

    wanted = {"unequal_rates:forest:region:north", "weak_slice:forest:region:north", "weak_slice:forest:age:range 5"}
    assert wanted <= keys(1) & keys(2)

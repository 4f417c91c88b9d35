import numpy as np
import pandas as pd
import pytest
from helpers import binary, record, refusal
from pytest import approx

SIZES = np.array([100, 200, 400, 800, 1600, 3200])
DATA = binary(m=2)


def curve(validation, train=None, noise=0.001):
    runs = np.array(validation)[:, None] + np.random.default_rng(0).normal(0, noise, (len(validation), 5))
    trained = runs + 0.01 if train is None else np.full_like(runs, train)
    return record(DATA, learning_curves={"m": (SIZES[: len(runs)], trained, runs)})["learning_curves"][0]


@pytest.mark.parametrize(
    ("verdict", "validation", "noise"),
    [
        ("improving", 0.95 - 2 / SIZES**0.5, 0.001),
        ("plateau", [0.7, 0.8, 0.85, 0.851, 0.85, 0.851], 0.001),
        ("worsening", [0.8, 0.85, 0.86, 0.85, 0.83, 0.8], 0.001),
        ("unclear", [0.8] * 6, 0.08),
        ("unclear", [0.7, 0.8], 0.001),
    ],
)
def test_verdicts(verdict, validation, noise):
    found = curve(validation, noise=noise)
    assert found["verdict"] == verdict
    assert found["plateau_from"] == (400 if verdict == "plateau" else None)
    assert (found["projection"] is not None) == (verdict == "improving")


def test_a_projection_must_have_predicted_the_last_point():
    projection, true_gain = curve(0.95 - 2 / SIZES**0.5)["projection"], 2 / 3200**0.5 - 2 / 6400**0.5
    assert projection["low"] <= true_gain <= projection["high"]
    assert projection["gain"] == approx(true_gain, abs=0.002)
    jump = curve([0.7, 0.72, 0.73, 0.735, 0.737, 0.85])
    assert (jump["verdict"], jump["projection"]) == ("improving", None)


@pytest.mark.parametrize(
    ("level", "train", "fit", "advice"),
    [
        (0.85, 1, "overfitting", "fewer features"),
        (0.7, 0.705, "underfitting", "richer model"),
        (0.96, 0.965, "balanced", "unlikely"),
    ],
)
def test_the_gap(level, train, fit, advice):
    found = curve([level] * 6, train)
    assert found["fit"] == fit
    assert advice in found["advice"]


def test_errors_read_the_other_way_and_need_no_training_column():
    table = pd.DataFrame({"model": "m", "train_size": SIZES, "validation_error": 0.05 + 2 / SIZES**0.5})
    (found,) = record(DATA, learning_curves=table[::-1])["learning_curves"]
    assert (found["verdict"], found["gap"]) == ("improving", None)
    zigzag = table.assign(validation_error=[0.2, 0.1, 0.22, 0.12, 0.2, 0.15])
    assert record(DATA, learning_curves=zigzag)["learning_curves"][0]["verdict"] == "unclear"


def test_epochs():
    epochs = np.arange(1, 31)
    table = pd.DataFrame(
        {
            "model": "m",
            "epoch": epochs,
            "train_error": 0.5 / epochs,
            "validation_error": 0.2 + (epochs - 12) ** 2 / 2000,
        }
    )
    (found,) = record(DATA, learning_curves=table)["learning_curves"]
    assert (found["best_epoch"], found["overfitting_from"], found["verdict"]) == (12, 13, "worsening")
    (early,) = record(DATA, learning_curves=table[:8])["learning_curves"]
    assert (early["best_epoch"], early["overfitting_from"], early["verdict"]) == (8, None, "improving")


def test_refusals():
    table = pd.DataFrame({"model": "n", "train_size": SIZES, "validation_score": 0.8})
    assert "no model 'n'" in refusal(DATA, learning_curves=table)
    assert "train_size or epoch" in refusal(DATA, learning_curves=table.drop(columns="train_size"))
    assert "different things" in refusal(DATA, learning_curves=table.assign(train_error=0.1))


def test_a_small_error_that_keeps_halving_is_improving():
    curve = {"train_size": [100, 200, 400, 800, 1600], "validation_error": [0.064, 0.032, 0.016, 0.008, 0.004]}
    assert record(binary(m=2), learning_curves=curve)["learning_curves"][0]["verdict"] == "improving"

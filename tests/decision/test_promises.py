"""What page one promises is worded to what its test shows."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, model, record
from scipy.stats import binomtest


def test_a_limit_on_recall_passes_the_exact_test():
    table = binary(3000, m=1.5)
    found = record(table, optimize=["cost", "recall>=0.8"], cost_fp=1, cost_fn=1)
    caught = (table.m >= model(found)["threshold"])[table.y_true == 1]
    assert binomtest(int(caught.sum()), len(caught), 0.8, "greater").pvalue < 0.05
    assert caught.mean() < 0.85


@pytest.mark.parametrize(("spread", "days"), [(0.8, 40), (0, None)])
def test_days_are_the_units_only_where_they_differ(spread, days):
    rng = np.random.default_rng(1)
    day = np.arange(4000) // 100
    truth = (rng.random(4000) < (0.2 * np.exp(spread * rng.standard_normal(40)))[day]) * 1
    table = pd.DataFrame({"y_true": truth, "y_score": 1 / (1 + np.exp(1 - 2 * truth - rng.standard_normal(4000)))})
    dated = record(table.assign(day=pd.Timestamp("2026-01-01") + pd.to_timedelta(day, "D")), time="day")
    se, plain = (model(found)["metrics"]["precision"]["se"] for found in (dated, record(table)))
    assert dated["design"]["days"] == days
    assert se > 1.5 * plain if days else se == pytest.approx(plain)


def test_the_winner_among_equals_is_marked_down():
    table = binary(500, **{f"m{at}": 1.5 for at in range(30)})
    choice = record(table, resamples=50)["recommendation"]["choice"]
    alone = record(table[["y_true", choice["model"]]], resamples=50)["recommendation"]["choice"]
    assert (choice["threshold"], choice["value"] < alone["value"] - 0.02) == (alone["threshold"], True)


def test_unforeseeable_events_are_not_counted_as_wrong_labels():
    table = binary(6000, 0.15, a=2, b=1.8)
    table.loc[::15, "y_true"] = 1
    assert not record(table)["suspects"]["low"]


@pytest.mark.slow
def test_of_two_equal_models_neither_is_often_called_clearly_best_under_a_limit_on_precision():
    reports = (
        record(binary(1200, 0.25, seed, a=2, b=2), optimize="precision>=0.8", resamples=200) for seed in range(80)
    )
    assert sum("clearly_best" in found["recommendation"]["reasons"] for found in reports) <= 6

import numpy as np
import pandas as pd
import pytest
from helpers import binary, calibrated, model, record
from pytest import approx
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import reportgen


def pairs(found, metric):
    return [pair for pair in found["pairs"] if pair["metric"] == metric]


def test_delong_against_brute_force():
    data = binary(150, a=2, b=1.5, c=1).round(1)
    found, y = record(data), data.y_true == 1
    wins = {
        name: np.sign(np.subtract.outer(data[name][y].to_numpy(), data[name][~y].to_numpy())) / 2 + 0.5
        for name in "abc"
    }

    def se(matrix):
        return np.sqrt(matrix.mean(1).var(ddof=1) / y.sum() + matrix.mean(0).var(ddof=1) / (~y).sum())

    assert model(found, "a")["metrics"]["roc_auc"]["se"] == approx(se(wins["a"]))
    for pair in pairs(found, "roc_auc"):
        gap = wins[pair["a"]] - wins[pair["b"]]
        assert (pair["low"], pair["high"]) == approx(stats.norm.interval(0.95, gap.mean(), se(gap)))
        assert pair["p"] == approx(2 * stats.norm.sf(abs(gap.mean()) / se(gap)))


def test_mcnemar_and_holm_against_statsmodels():
    data = binary(300, a=2, b=1.7, c=1.5, d=1)
    found = record(data, threshold=0.5)
    for pair in pairs(found, "accuracy"):
        right = [(data[pair[side]] >= 0.5) == data.y_true for side in "ab"]
        assert pair["p"] == approx(mcnemar(pd.crosstab(*right), exact=True).pvalue)
    for metric in ("f1", "roc_auc", "accuracy"):
        tested = pairs(found, metric)
        assert [pair["p_adjusted"] for pair in tested] == approx(
            multipletests([pair["p"] for pair in tested], method="holm")[1]
        )


def test_f1_difference_matches_resampled_rows():
    data = binary(1000)
    y, a, b = (
        data[name].to_numpy()[np.random.default_rng(0).integers(1000, size=(3000, 1000))] >= 0.5 for name in data
    )
    gaps = np.subtract(*(2 * (y & each).sum(1) / (y.sum(1) + each.sum(1)) for each in (a, b)))
    (pair,) = pairs(record(data, threshold=0.5), "f1")
    assert (pair["low"], pair["high"]) == approx(np.quantile(gaps, [0.025, 0.975]), abs=0.006)


@pytest.mark.slow
def test_an_equal_model_stays_among_the_best_95_times_in_100():
    kept, sole = [], []
    for seed in range(120):
        rankings = record(binary(1000, seed=seed, a=2, b=2, c=2, d=2), resamples=500)["rankings"]
        kept += [len(rankings[metric]["tied_with_best"]) / 4 for metric in ("f1", "roc_auc")]
        sole += [len(rankings[metric]["tied_with_best"]) == 1 for metric in ("f1", "roc_auc")]
    assert 0.93 <= np.mean(kept) <= 0.975
    assert np.mean(sole) < 0.02


def test_a_clear_lead_is_a_win():
    found = record(binary(2000))
    assert found["rankings"]["f1"]["tied_with_best"] == ["good"]
    assert "good is clearly ahead of fair" in found["conclusions"]["comparison"]["sentence"]
    assert found["rows_needed"] is None


def test_a_tie_is_a_tie_and_says_how_many_rows_would_settle_it():
    data = binary(300, a=2, b=2)
    found = record(data)
    assert len(found["rankings"]["f1"]["tied_with_best"]) == 2
    assert "cannot tell it from" in found["verdict"][1]
    (pair,) = pairs(found, "f1")
    se = (pair["high"] - pair["low"]) / 2 / 1.99
    assert found["rows_needed"]["rows"] == approx(300 * (2.8 * se / pair["difference"]) ** 2, rel=0.12)


def test_a_few_rows_prove_no_win():
    truth = [0, 1] * 10
    found = record({"perfect": truth, "four wrong": [1, 0] * 2 + truth[4:]}, truth=truth)
    assert found["rankings"]["f1"]["tied_with_best"] == ["perfect", "four wrong"]


@pytest.mark.parametrize(("rows", "tied"), [(4, 2), (400, 1)])
def test_no_variance_is_not_certainty(rows, tied):
    truth = np.arange(rows) % 2
    found = record({"perfect": truth * 0.8 + 0.1, "flat": np.full(rows, 0.5)}, truth=truth)
    assert len(found["rankings"]["roc_auc"]["tied_with_best"]) == tied


def test_equal_f1_shares_a_rank_and_auc_breaks_the_tie():
    data = binary()
    found = record({"a": (data.good >= 0.5) * 0.8 + 0.1, "b": data.good}, truth=data.y_true, threshold=0.5)
    assert found["rankings"]["f1"] == {"order": ["b", "a"], "tied_with_best": ["b", "a"], "ranks": {"a": 1, "b": 1}}


def test_raw_scores_get_a_threshold_and_have_no_figures_as_given():
    data = binary()
    found = record(data.assign(good=data.good * 10, fair=data.fair * 10), score=["fair", "good"])
    assert (found["rank_by"], found["rankings"]["f1"]["order"]) == ("f1", ["good", "fair"])
    assert found["headline"].startswith("Use good, and flag scores of")
    given = found["models"][0]["as_given"]
    assert (given["threshold"], given["confusion"], given["metrics"]["f1"]["value"]) == (None, None, None)


def test_rank_by_a_loss_puts_the_lowest_first():
    report = reportgen.evaluate(binary(2000), rank_by="log_loss")
    assert report.to_dict()["rankings"]["log_loss"]["tied_with_best"] == ["good"]
    assert list(report.leaderboard().model) == ["good", "fair"]
    assert pairs(report.to_dict(), "log_loss")[0]["difference"] < 0


def test_the_order_of_the_models_changes_no_comparison():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    scores = {name: calibrated(truth, 2, rng) for name in "abc"}
    assert record(scores, truth=truth)["pairs"] == record(dict(reversed(scores.items())), truth=truth)["pairs"]

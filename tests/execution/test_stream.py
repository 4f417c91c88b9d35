"""The stream engine gives the report that the exact engine gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from agreement import cases, counts, disagreements, engine_of, with_design, written
from helpers import binary, codes, doubts, model, multiclass, record, refusal, value
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from reportgen.inputs import engine_choice as choice
from reportgen.inputs.batches import assemble, batch, levels

ROWS = 12_000
WIDE = with_design(binary(ROWS, 0.1, good=2.2, fair=1.5))
MODELS = {"score": ["good", "fair"]}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batch, "batch_size", lambda _: 2000)


def both(files, skipped=(), **options):
    paths = written(files)
    exact, found = (record(paths, engine=engine, **options) for engine in ("memory", "stream"))
    assert (engine_of(exact), engine_of(found)) == ("memory", "stream")
    assert disagreements(exact, found, skipped) == []
    return found


@pytest.mark.parametrize("name", cases(100))
def test_it_agrees_with_the_exact_engine(name):
    files, options = cases()[name]
    both(files, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"weight": "w", "rank_by": "mcc"},
        {"group": "patient", "rank_by": "log_loss"},
        {"where": ["region=north", "region=east"], "slice": "region"},
        {"reverse": "fair", "positive": 1},
        {"threshold": {"good": 0.12345}, "rank_by": "average_precision"},
    ],
)
def test_options_mean_the_same(options):
    both({"m.csv.gz": WIDE}, **MODELS, **options)


@pytest.mark.parametrize("options", [{}, {"average": "micro", "weight": "w", "slice": "region"}, {"group": "patient"}])
def test_many_classes(options):
    both({f"{name}.parquet": with_design(table) for name, table in multiclass(ROWS, "abc").items()}, **options)


def test_saved_labels_invalid_answers_and_conflicts():
    rng = np.random.default_rng(0)
    said = np.where(WIDE.good + rng.normal(0, 0.2, ROWS) > 0.4, "yes", "no").astype(object)
    said[[5000, 7001, 7002]] = "maybe", "I cannot say", "maybe"
    truth = np.where(WIDE.y_true, "yes", "no")
    files = {
        "a.csv": pd.DataFrame({"y_true": truth, "y_pred": said, "y_score": WIDE.good}),
        "b.csv": pd.DataFrame({"y_pred": np.where(WIDE.fair > 0.3, "yes", "no")}),
        "c.csv": pd.DataFrame({"y_pred": np.where(WIDE.fair > 0.3, "yes", "no")}),
    }
    assert model(both(files), "a")["invalid_answers"] == {"maybe": 2, "I cannot say": 1}


def test_thresholds_from_validation_rows_and_their_overlap():
    written(
        {"v.parquet": pd.concat([binary(3000, 0.1, 1, good=2.2, fair=1.5), WIDE[["y_true", "good", "fair"]][:500]])}
    )
    found = both({"m.parquet": WIDE[["y_true", "good", "fair"]]}, validation="v.parquet", optimize="recall>=0.8")
    assert model(found)["decision"]["source"] == "validation"
    assert "validation_overlap" in codes(found)


def test_cross_fitted_thresholds_give_the_same_figures_but_for_the_split():
    paths = written({"m.parquet": WIDE})
    exact, found = (record(paths, engine=engine, optimize="f1", **MODELS) for engine in ("memory", "stream"))
    for name in MODELS["score"]:
        assert model(found, name)["threshold"] == model(exact, name)["threshold"]
        assert abs(value(found, "f1", name) - value(exact, "f1", name)) < model(exact, name)["metrics"]["f1"]["se"]
        assert value(found, "f1", name) < model(found, name)["best_f1"]["value"]


def test_one_odd_row_outside_the_sample_decides_as_it_would_in_memory():
    stray = WIDE[["y_true", "good"]].copy()
    stray.loc[1300, "good"] = -999
    found = both({"m.parquet": stray.rename(columns={"good": "y_score"})}, skipped=["plan", "operating_points"])
    assert model(found)["output"] == "scores"
    assert "row 1301" in doubts(found)

    rare = multiclass(ROWS, "abc")["good"].assign(proba_d=0.0)
    rare.loc[1300, "y_true"] = "d"
    assert both({"m.parquet": rare})["design"]["absent_classes"] == []

    logs = pd.DataFrame({"y_true": WIDE.y_true, "y_score": np.log(WIDE.good)})
    logs.loc[[1300, 4500], "y_score"] = -np.inf
    both({"m.parquet": logs}, skipped=["operating_points"], threshold=-1)


def test_incomplete_weightless_and_unmatched_rows_are_left_out_alike():
    first = WIDE[["id", "y_true", "good", "w"]].rename(columns={"good": "y_score"})
    first.loc[2000:4200, "y_score"] = np.nan  # a whole batch
    first.loc[6000:8200, "w"] = 0
    second = WIDE[["id", "fair"]].rename(columns={"fair": "y_score"})[50:].sample(frac=1, random_state=0)
    assert (
        both({"a.parquet": first, "b.csv": second}, drop_incomplete=True, weight="w")["provenance"]["rows_dropped"]
        == 2251
    )


def test_ids_that_part_ways_outside_the_sample_are_joined():
    first, second = (WIDE[["id", "y_true", name]].rename(columns={name: "y_score"}) for name in ("good", "fair"))
    second.iloc[1200:1400] = second.iloc[1200:1400].to_numpy()[::-1]
    both({"a.parquet": first, "b.parquet": second})


def test_dates_and_numbers_with_too_many_values_to_list(monkeypatch):
    monkeypatch.setattr(levels, "MOST_VALUES", 4000)
    times = pd.Timestamp("2026-01-01", tz="Asia/Tokyo") + pd.to_timedelta(np.arange(ROWS) * 9, "min")
    table = WIDE.assign(time=times, text=times.astype(str), size=WIDE.w.where(WIDE.age > 20))
    both({"m.parquet": table}, slice=["time", "text", "size"], **MODELS)


@pytest.mark.slow
def test_very_many_groups_are_counted_and_pooled():
    rng, rows = np.random.default_rng(0), 160_000
    group = rng.permutation(rows) // 2
    truth = (rng.random(rows // 2) < 0.2).astype(int)[group]
    latent = 1.5 * truth + rng.normal(size=rows // 2)[group] + 0.3 * rng.normal(size=rows)
    paths = written({"m.parquet": pd.DataFrame({"y_true": truth, "y_score": expit(latent - 2), "g": group})})
    exact, found = (record(paths, engine=engine, group="g") for engine in ("memory", "stream"))
    assert found["design"]["groups"] == 80_000 > levels.MOST_VALUES
    for metric in ("f1", "recall", "roc_auc", "average_precision", "brier", "calibration_slope"):
        assert model(found)["metrics"][metric]["se"] == pytest.approx(model(exact)["metrics"][metric]["se"], rel=0.01)


SHAPES = {
    "probabilities": expit,
    "raw": lambda latent: np.sinh(3 * latent) * 1e4,
    "tied": lambda latent: expit(latent).round(2),
    "nearly tied": lambda latent: expit(latent).round(5),
    "bunched": lambda latent: 0.5 + 1e-9 * latent,
    "saturated": lambda latent: expit(12 * latent).astype(np.float32),
    "mostly zero": lambda latent: np.where(latent < 0.5, 0, expit(latent)),
}


@pytest.mark.slow
def test_areas_stay_close_and_within_their_recorded_bounds_when_positives_outnumber_the_bins(monkeypatch):
    monkeypatch.setattr(batch, "batch_size", lambda _: 100_000)
    rng = np.random.default_rng(0)
    truth = (rng.random(400_000) < 0.4).astype(int)
    scores = {name: shape(1.2 * truth + rng.normal(size=len(truth)) - 1) for name, shape in SHAPES.items()}
    found = record(pa.table({"y_true": truth, **scores}), score=list(scores), engine="stream", threshold=0.61)
    bounds = found["provenance"]["engine"]
    assert 0 < bounds["roc_auc_error"] < 1e-4
    for name, values in scores.items():
        assert abs(value(found, "roc_auc", name) - roc_auc_score(truth, values)) <= min(1e-6, bounds["roc_auc_error"])
        error = abs(value(found, "average_precision", name) - average_precision_score(truth, values))
        assert error <= min(1e-5, bounds["average_precision_error"])
        own = model(found, name)
        assert own["confusion"] == confusion_matrix(truth, values >= values.dtype.type(0.61)).tolist()
        for at in (3, -3):
            flagged = values >= values.dtype.type(own["sweep"]["threshold"][at])
            assert (own["sweep"]["tp"][at], own["sweep"]["fp"][at]) == (
                (flagged & (truth == 1)).sum(),
                (flagged & (truth == 0)).sum(),
            )


def test_binning_makes_no_winner_of_two_models_that_rank_alike(monkeypatch):
    monkeypatch.setattr(assemble, "_EDGES", (64, 64))
    table = binary(40_000, a=1.5)
    found = record(table.assign(b=logit(table.a)), score=["a", "b"], engine="stream", rank_by="roc_auc")
    assert value(found, "roc_auc", "a") != value(found, "roc_auc", "b")
    assert set(found["rankings"]["roc_auc"]["tied_with_best"]) == {"a", "b"}


@pytest.mark.parametrize("columns", [["y_true", "good", "fair"], ["id", "y_true", "good", "fair"]])
def test_partitioning_order_and_cores_change_no_count(columns, tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "_EDGES", (256, 256))
    whole = record(written({"m.parquet": WIDE[columns]}), engine="stream", optimize="f1")
    (tmp_path / "parts").mkdir()
    shuffled = WIDE[columns].sample(frac=1, random_state=0)
    written(
        {
            f"parts/part-{at}.parquet": shuffled[start:stop]
            for at, (start, stop) in enumerate([(0, 0), (0, 1), (1, 7000), (7000, None)])
        }
    )
    monkeypatch.setattr(pa, "cpu_count", lambda: 5)
    assert counts(record("parts", engine="stream", optimize="f1")) == counts(whole)


def test_auto_streams_past_its_limit_where_it_can(monkeypatch):
    monkeypatch.setattr(choice, "MOST_IN_MEMORY", ROWS - 1)
    written({"m.parquet": WIDE, "m.csv": WIDE, "fewer.csv": WIDE[1:], "fewer.parquet": WIDE[1:]})
    used = {path: engine_of(record(path, **MODELS)) for path in ("m.parquet", "m.csv", "fewer.csv", "fewer.parquet")}
    assert used == {"m.parquet": "stream", "m.csv": "stream", "fewer.csv": "memory", "fewer.parquet": "memory"}
    found = record("m.parquet", metric={"hits": lambda truth, said: (truth == said).mean()}, **MODELS)
    assert (engine_of(found), len(found["provenance"]["inputs"])) == ("memory", 1)
    assert "cannot call the function" in found["provenance"]["notices"][0]


def in_parts(*parts):
    Path("rows").mkdir(exist_ok=True)
    written({f"rows/part-{at}.parquet": part for at, part in enumerate(parts)})
    return "rows"


def test_a_batch_reads_its_cells_as_the_whole_column_would():
    table = WIDE[["y_true", "good", "region"]].rename(columns={"good": "y_score"}).astype({"y_true": str})
    raw = table.assign(y_score=1.5 * table.y_score)
    for parts, options in [
        ((table, table[:3].assign(y_true="NA")), {"drop_incomplete": True}),
        ((table, table[:3].assign(region=None)), {"slice": "region"}),
        ((raw, table[:9].assign(y_score=[np.inf, *[0.5] * 8])), {"threshold": 1}),
    ]:
        exact, found = (record(in_parts(*parts), engine=engine, **options) for engine in ("memory", "stream"))
        assert disagreements(exact, found, ["operating_points"]) == []
    assert "row 1: 'rows' has an infinite score" in refusal(
        in_parts(table, table[:1].assign(y_score=np.inf)), engine="stream", drop_incomplete=True
    )
    assert record(in_parts(table, table[:3].assign(region=np.nan, y_true=1)), engine="stream")["rows"] == ROWS + 3


@pytest.mark.parametrize("keys", [("id", "client_id"), ("patient",) * 2])
def test_inputs_in_different_orders_are_never_paired_by_position(keys, monkeypatch):
    key = WIDE.patient if keys[0] == "patient" else WIDE.id
    first = pd.DataFrame({keys[0]: key, "y_true": WIDE.y_true, "y_score": WIDE.good})
    paths = written(
        {"a.csv": first, "b.csv": pd.DataFrame({keys[1]: key, "y_score": WIDE.fair}).sample(frac=1, random_state=0)}
    )
    assert "one key in different orders" in refusal(paths, engine="stream")
    monkeypatch.setattr(choice, "MOST_IN_MEMORY", 100)
    assert engine_of(record(paths)) == "memory"


def test_where_hides_no_disagreement():
    first = WIDE[["id", "y_true", "good", "region"]].rename(columns={"good": "y_score"})
    second = first.assign(region=first.region.to_numpy()[::-1])
    for other, expected in ((second, "keeps other rows"), (second[::-1], "it lacks")):
        assert expected in refusal(
            written({"a.parquet": first, "b.parquet": other}), engine="stream", where="region=north"
        )

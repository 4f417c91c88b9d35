"""Every design streams, and gives the report that the exact engine gives."""

import numpy as np
import pandas as pd
import pytest
from agreement import designs, disagreements, engine_of, with_design, written
from helpers import binary, record, refusal, value

from reportgen.inputs import engine_choice, limits
from reportgen.inputs.batches import batch, pairing, planning

DESIGNS = designs()


@pytest.fixture(autouse=True)
def small_batches_samples_and_buckets(monkeypatch):
    monkeypatch.setattr(batch, "batch_size", lambda _: 2500)
    monkeypatch.setattr(planning, "_BUCKET_CELLS", 40_000)
    monkeypatch.setattr(pairing, "SAMPLE_ROWS", 4000)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_engines_agree_on_the_report_and_on_the_file_of_errors(name):
    files, options = DESIGNS[name]
    paths = sorted({path.partition("/")[0] for path in written(files)})
    exact, found = (
        record(paths, engine=engine, errors=f"{engine}.parquet", show_ids=True, **options)
        for engine in ("memory", "stream")
    )
    assert engine_of(found) == "stream"
    assert disagreements(exact, found) == []
    ours, theirs = (pd.read_parquet(f"{engine}.parquet") for engine in ("memory", "stream"))
    assert np.corrcoef(*(each.sort_values(list(each)[:4]).pop("label_doubt") for each in (ours, theirs)))[0, 1] > 0.99
    ours, theirs = (each.drop(columns="label_doubt") for each in (ours, theirs))
    pd.testing.assert_frame_equal(*(each.sort_values(list(each), ignore_index=True) for each in (ours, theirs)))


def test_faults_of_a_design_are_named():
    long, folds, labels = (next(iter(DESIGNS[name][0].values())) for name in ("long", "repeated folds", "multilabel"))
    relabelled = folds.assign(y_true=np.where(np.arange(len(folds)) == 7000, 1 - folds.y_true, folds.y_true))
    for table, options, cause in [
        (long[1:], {}, "lacks at least 1 id"),
        (long.drop(columns="id"), {}, "whether 'model' in m.parquet names a model"),
        (DESIGNS["long without ids"][0]["m.csv"][:-1], {}, "Without ids, rows are joined by position"),
        (pd.concat([long, long[:1].assign(model="late", id=-5)]), {}, "'late'"),
        (relabelled, {"fold": "fold"}, "has another true label"),
        (labels.assign(y_true_b=labels.y_true_b.where(labels.index != 1300)), {}, "row 1301 one is empty"),
    ]:
        assert cause in refusal(written({"m.parquet": table}), engine="stream", **options), cause


def test_auto_goes_by_the_memory_that_the_process_may_use_and_by_the_columns(monkeypatch, tmp_path):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text("3000000\n")
    monkeypatch.setattr(limits, "_PROCESS", tmp_path)
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(engine_choice, "_ALWAYS_FITS", 0)
    assert limits.usable_memory() == 3_000_000
    wide = binary(3000, **{f"m{at}": 1.5 for at in range(25)})
    written(
        {
            f"{name}.{kind}": each
            for name, each in (("wide", wide), ("narrow", wide[["y_true", "m0"]]))
            for kind in ("csv", "parquet")
        }
    )
    for kind in ("csv", "parquet"):
        assert [engine_of(record(f"{name}.{kind}", score="m0")) for name in ("narrow", "wide")] == ["memory", "stream"]


@pytest.mark.parametrize("seed", range(3))
def test_a_few_weighted_rows_get_the_same_standard_errors(seed):
    table = with_design(binary(300, seed=seed), seed)
    exact, found = (
        record(table, engine=each, weight="w", threshold=0.5, score=["good", "fair"]) for each in ("memory", "stream")
    )
    for ours, theirs in zip(exact["models"], found["models"], strict=True):
        for name, estimate in ours["metrics"].items():
            assert estimate["se"] == pytest.approx(theirs["metrics"][name]["se"], rel=0.01), name


@pytest.mark.parametrize("kinds", [("float32", "float64"), ("float64", "float32"), ("float64", "widened")])
def test_the_precision_of_tied_scores_is_no_shift(kinds):
    table = binary(3000, y_score=2).round(1)
    tables = {kind: table.astype({"y_score": kind}) for kind in ("float32", "float64")}
    tables["widened"] = tables["float32"].astype({"y_score": "float64"})
    written({"before.parquet": tables[kinds[0]]})
    assert value(record(tables[kinds[1]], reference="before.parquet"), "psi") == 0

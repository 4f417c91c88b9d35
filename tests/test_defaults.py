"""Under the default settings nothing hangs, leaks or comes out wrong."""

import gzip
import json
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import binary, doubts, model, record, refusal, run, saved, value, write
from pytest import approx

import reportgen

RNG = np.random.default_rng(33)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["wide", "long", "shuffled"])
def test_the_command_streams_several_batches_in_each_layout(layout):
    wide = binary(400_000, a=2, b=1.5, c=1).round(4).rename_axis("id").reset_index()
    long = wide.melt(["id", "y_true"], var_name="model", value_name="y_score")
    inputs = [saved(wide if layout == "wide" else long)] if layout != "shuffled" else []
    for seed, (name, rows) in enumerate(long.groupby("model") if layout == "shuffled" else []):
        inputs.append(saved(rows.drop(columns="model").sample(frac=1, random_state=seed), f"{name}.csv"))
    done = run("build", *inputs, "--engine", "stream", "--threshold", "0.5", "-o", "r.json")
    assert done.returncode == 0, done.stderr
    found = json.loads(Path("r.json").read_text())
    for name in "abc":
        assert model(found, name)["confusion"] == pd.crosstab(wide.y_true, wide[name] >= 0.5).to_numpy().tolist()


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_level_of_under_five_rows_is_never_named(engine):
    table = binary(600).assign(doctor=["Quill", *["Vance"] * 4, *["Ames", "Berg"] * 297, "Ames"])
    table["ward"] = np.where((table.index < 8) | (table.doctor == "Berg"), "east", "west")
    table["month"] = ["1999-01", *["2026-01"] * 299, *["2026-02"] * 300]
    options = {"slice": "doctor", "protected": ["doctor", "ward"], "time": "month", "require": "recall.worst_slice>=0"}
    report = reportgen.evaluate(saved(table), engine=engine, detail="full", **options)
    report.write("r.json", "r.html", "r.md", card="card.md")
    for name in ("r.json", "r.html", "r.md", "card.md"):
        assert not any(word in Path(name).read_text("utf-8") for word in ("Quill", "Vance", "Ames, east", "1999-01"))
    assert {each["level"]: each["rows"] for each in report.to_dict()["slices"]} == {
        "Ames": 298,
        "Berg": 297,
        "(other levels)": 5,
    }


def test_ranges_are_open_at_the_ends_and_round():
    table = binary(1000).assign(age=RNG.integers(18, 105, 1000), dose=RNG.lognormal(0, 1, 1000))
    levels = record(table, slice=["age", "dose"])["slices"]
    for column in ("age", "dose"):
        first, *inner, last = [each for each in levels if each["column"] == column]
        low, high = float(first["level"].removeprefix("under ")), float(last["level"].removesuffix(" or more"))
        assert (first["rows"], last["rows"]) == ((table[column] < low).sum(), (table[column] >= high).sum())
        assert (len(inner), low, high) == (3, round(low, 2), round(high, 1))


@pytest.mark.parametrize("option", ["features", "slice"])
def test_an_answer_does_not_close_a_finding_about_another_level(option):
    def weak_at(site):
        table = binary(4000, good=3).assign(site=np.resize(list("abcd"), 4000))
        table.loc[table.site == site, "good"] = RNG.random(1000)
        return table

    first = record(weak_at("a"), **{option: "site"})
    keys = [each["key"] for each in first["findings"] if each["column"] == "site"]
    answers = {key: {"status": "accepted", "note": "known", "by": "review"} for key in keys}
    for site, is_open in (("a", False), ("c", True)):
        found = record(weak_at(site), dispositions=answers, **{option: "site"})["findings"]
        assert {each["disposition"] is None for each in found if each["column"] == "site"} == {is_open}
    old = record(weak_at("a"), dispositions={keys[0].removesuffix(":a"): answers[keys[0]]}, **{option: "site"})
    assert any(f"'{keys[0]}'" in notice for notice in old["provenance"]["notices"])


def test_classes_that_differ_in_case_are_not_merged_where_models_tell_them_apart():
    truth = RNG.choice(list("cCxy"), 400)
    table = pd.DataFrame({"y_true": truth, "y_pred": np.where(RNG.random(400) < 0.7, truth, np.char.swapcase(truth))})
    assert "--keep-case" in refusal(table)
    assert value(record(table, keep_case=True), "accuracy") == approx((table.y_true == table.y_pred).mean())
    stray = pd.DataFrame({"y_true": ["Spam", *["spam", "ham"] * 50], "y_pred": ["Spam", *["spam", "ham"] * 50]})
    assert record(stray, positive="spam")["classes"] == ["ham", "spam"]


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_threshold_keeps_within_the_capacity(engine):
    table = binary(2000, 0.1, coarse=2).round(0).assign(coarse=lambda rows: rows.coarse * 0.9)
    found = record(table, rank_by="precision_at_400", engine=engine)
    flagged = (table.coarse >= model(found)["threshold"]).sum()
    assert flagged == (table.coarse > 0).sum() < 400
    assert model(found)["decision"]["tied_share"] == approx((400 - flagged) / (2000 - flagged))
    assert "of them at random" in " ".join(found["verdict"])


def test_a_formula_allows_for_unseen_errors():
    table = pd.DataFrame({"y_true": [1] * 100 + [0] * 200, "y_pred": [1] * 3 + [0] * 297})
    metrics = model(record(table, metric="hit=tp/(tp+fp)"))["metrics"]
    assert metrics["hit"]["low"] == approx(metrics["precision"]["low"], abs=0.05)


@pytest.mark.parametrize("digits", [3, 9])
def test_pasted_rows_raise_a_doubt_and_ties_do_not(digits):
    assert "repeat another's" in doubts(record(pd.concat([binary(300).round(digits)] * 5, ignore_index=True)))
    assert not doubts(record(binary(1500, good=1.5).round(digits - 1)))


def test_repeated_folds_count_each_row_once():
    once = binary(300).rename_axis("id").reset_index()
    repeats = [once.assign(fold=[f"{repeat}.{row % 3}" for row in RNG.permutation(300)]) for repeat in range(3)]
    found = record(pd.concat(repeats, ignore_index=True), fold="fold", threshold=0.5)
    assert model(found, "good")["confusion"] == pd.crosstab(once.y_true, once.good >= 0.5).to_numpy().tolist()
    assert model(found, "good")["per_class"]["1"]["support"] == once.y_true.sum()


@pytest.mark.parametrize("store", ["files", "database"])
def test_a_deleted_mlflow_run_is_left_out(store):
    runs = [("a" * 32, "kept", "active"), ("b" * 32, "gone", "deleted")]
    for key, name, stage in runs:
        saved(binary(y_score=2), f"mlruns/0/{key}/artifacts/predictions.csv")
        if store == "files":
            write(f"mlruns/0/{key}/meta.yaml", f"lifecycle_stage: {stage}\nrun_name: {name}\n")
    if store == "database":
        database = sqlite3.connect("mlflow.db", isolation_level=None)
        database.execute("create table runs (run_uuid, name, lifecycle_stage)")
        database.executemany("insert into runs values (?, ?, ?)", runs)
        database.close()
    assert [each["name"] for each in record("mlruns/0")["models"]] == ["kept"]


def test_polars_text_is_read():
    table = binary().assign(note="unused", site=["a", "b"] * 200)
    frame = pl.from_pandas(table).with_columns(pl.col("site").cast(pl.Categorical), tags=pl.concat_list("note"))
    frame.write_ipc("m.arrow")
    frame.write_parquet("m.parquet")
    for given in (frame, frame.lazy(), "m.arrow", "m.parquet"):
        assert record(given, slice="site")["slices"] == record(table, slice="site")["slices"]


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_delta_table_may_gain_a_column(engine):
    from deltalake import write_deltalake

    table = binary()
    write_deltalake("delta", table[:200])
    write_deltalake("delta", table[200:].assign(site="a").reset_index(drop=True), mode="append", schema_mode="merge")
    found = record("delta", slice="site", engine=engine)
    assert {each["level"]: each["rows"] for each in found["slices"]} == {"a": 200, "(empty)": 200}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read as Linux reports it")
def test_many_features_take_little_memory():
    features = pd.DataFrame(RNG.normal(size=(1500, 400)).round(3)).add_prefix("x")
    saved(binary(1500, y_score=2).join(features))
    peak = "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
    program = f"import reportgen; reportgen.evaluate('m.csv', features='all'); {peak}"
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 700_000


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_the_limit_on_unpacking_holds_in_every_engine(engine, monkeypatch):
    monkeypatch.setattr("reportgen.inputs.limits.SUSPECT_SIZE", 1 << 20)
    write("m.csv.gz", gzip.compress(b"y_true,y_score\n" + b"1,0.5\n0,0.5\n" * 500_000))
    assert "it unpacks to" in refusal("m.csv.gz", engine=engine)


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({}, []),
        ({"dataset": "Flights of 2013", "license": "Internal use"}, []),
        ({"dataset": "Flights of 2013", "dataset_id": "nyc/flights", "license": "MIT"}, ['"mit"', '"nyc/flights"']),
    ],
)
def test_the_card_states_only_valid_identifiers(metadata, expected):
    reportgen.evaluate(binary(), metadata=metadata).write(card="card.md")
    lines = Path("card.md").read_text("utf-8").split("---")[1].splitlines()
    stated = [line.split(": ")[1] for line in lines if line.startswith(("license:", "      type:"))]
    assert [each for each in stated if each != '"classification"'] == expected


def test_the_word_file_gives_its_zoom_in_percent():
    reportgen.evaluate(binary(), detail="brief").write("r.docx")
    with zipfile.ZipFile("r.docx") as file:
        assert 'w:percent="100"' in file.read("word/settings.xml").decode()

"""Faults far into a streamed input, and what only the memory engine can do."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from agreement import counts, with_design, written
from helpers import binary, record, refusal, run, write

import reportgen
from reportgen.inputs.batches import assemble, batch, pieces

ROWS = 12_000
TABLE = with_design(binary(ROWS, y_score=2))[["id", "y_true", "y_score", "w", "patient"]]
LAST = ROWS - 1100  # in the last batch, and outside the sample


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batch, "batch_size", lambda _: 2000)
    monkeypatch.setattr(pieces, "_TEXT_AT_ONCE", 100_000)


def with_cell(column, cell, row=LAST):
    table = TABLE.astype({column: object})
    table.loc[row, column] = cell
    return table


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("y_score", "high", "'high' is not a number"),
        ("y_score", None, "the cell is empty (at least 1 such row)"),
        ("y_true", "NA", "'NA' is not a usable value"),
        ("w", -1, "the weight -1 is negative"),
        ("id", 7, "at least 1 duplicate id, such as '7'"),
    ],
)
def test_a_bad_cell_gives_its_line(column, cell, cause):
    message = refusal(written({"m.csv": with_cell(column, cell)}), engine="stream", weight="w")
    assert message.startswith(f"m.csv, line {LAST + 2}, column '{column}': {cause}")


def test_a_bad_cell_in_the_last_part_leaves_no_output_and_no_temporary_file():
    Path("rows").mkdir()
    Path("scratch").mkdir()
    table = with_cell("y_score", None)
    written({"rows/part-9.parquet": table[:9000], "rows/part-10.parquet": table[9000:]})
    done = run("build", "rows", "--engine", "stream", "-o", "r.json", TMPDIR="scratch")
    assert done.returncode == 2
    assert f"rows, part-10.parquet, row {LAST - 8999}, column 'y_score'" in done.stderr
    assert not Path("r.json").exists()
    assert not list(Path("scratch").iterdir())


def test_faults_of_the_text_give_their_lines():
    lines = TABLE.to_csv(index=False).encode().splitlines(keepends=True)
    for line, cause in (
        (b"1,0\n", "2 cells where"),
        (lines[0], "the header appears"),
        (b"1,caf\xe9,0,1,1\n", "the text is not"),
    ):
        path = write("m.csv", b"".join([*lines[:LAST], line, *lines[LAST:]]))
        assert refusal(path, engine="stream").startswith(f"m.csv, line {LAST + 1}: {cause}")


def test_text_as_people_save_it_reads_as_the_clean_file_does():
    clean = record(written({"m.csv": TABLE}), engine="stream")
    text = TABLE.assign(note='two\r\n"lines"; here').to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    path = write("m.csv", f"Scores of the model\r\n\r\n{text}\r\n\r\n".encode("utf-16"))
    assert counts(record(path, engine="stream", encoding="utf-16")) == counts(clean)


def test_inputs_that_do_not_match_are_refused():
    shuffled = TABLE.sample(frac=1, random_state=0)
    faults = {
        "b.parquet: it lacks at least 1 id of a.parquet": shuffled[1:],
        "row 12001, column 'id': at least 1 duplicate id": pd.concat([shuffled, shuffled[:1].assign(y_score=0.5)]),
        f"b.parquet, row {LAST + 1}, column 'y_true'": with_cell("y_true", 1 - TABLE.y_true[LAST]),
        "share few ids or none": TABLE.assign(id=TABLE.id + 1),
        "share no id (a.parquet has 12,000 rows and b.parquet has 11,999 rows)": TABLE[["y_score"]][1:],
    }
    for expected, second in faults.items():
        assert expected in refusal(written({"a.parquet": TABLE, "b.parquet": second}), engine="stream")


def test_ids_are_neither_guessed_nor_joined_across_a_shift():
    first = TABLE.assign(id=range(ROWS))
    paths = written({"a.parquet": first, "b.parquet": first.assign(id=first.id + 1)})
    assert "shifted by 1" in refusal(paths, engine="stream", drop_incomplete=True)
    first = first.rename(columns={"id": "customer"})
    paths = written({"a.parquet": first, "b.parquet": first[::-1]})
    assert "pass --id customer" in refusal(paths, engine="stream")


def test_what_only_the_memory_engine_does_is_refused_by_name():
    TABLE.to_json("m.jsonl", orient="records", lines=True)
    for inputs, options, named in [
        ("m.jsonl", {}, "m.jsonl, which is neither Parquet nor CSV"),
        ({"m": TABLE.y_score}, {"truth": TABLE.y_true}, "truth="),
    ]:
        message = refusal(inputs, engine="stream", **options)
        assert named in message
        assert "--engine memory" in message


def test_without_pyspark_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    assert "pip install '.[spark]'" in refusal(written({"m.parquet": TABLE}), engine="spark")


def test_sparse_and_dense_vectors_read_alike():
    dense = {"type": 1, "size": None, "indices": None}
    cells = [dense | {"values": [0.3, 0.7]}, {"type": 0, "size": 2, "indices": [0], "values": [1.0]}]
    cells += [{"type": 0, "size": 2, "indices": [1], "values": [1.0]}, dense | {"values": [0.6, 0.4]}]
    truth = [1, 0, 0, 1]
    expected = record({"m": [0.7, 0.0, 1.0, 0.4]}, truth=truth)
    assert counts(record({"m": pa.table({"y_true": truth, "probability": cells})})) == counts(expected)


def test_a_streamed_report_verifies():
    assert run("build", *written({"m.parquet": TABLE}), "--engine", "stream", "-o", "r.json").returncode == 0
    done = run("verify", "r.json")
    assert (done.returncode, "every number" in done.stdout) == (0, True)


def test_only_a_terminal_gets_the_progress_bar():
    written({"m.parquet": TABLE})
    code = "from reportgen import cli; from reportgen.execution import console; console._PATIENCE = 0; cli.run()"
    command = [sys.executable, "-c", code, "build", "m.parquet", "--engine", "stream", "-o", "r.json"]
    assert "[#" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"Wrote" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"[##" in shown
    assert b" s left" in shown


def test_the_report_states_a_bound_that_holds(monkeypatch):
    monkeypatch.setattr(assemble, "_EDGES", (64, 64))
    report = reportgen.evaluate(TABLE, engine="stream")
    report.write("r.html")
    stated = float(re.search(r"moved no AUC by more than ([0-9.]+) ", Path("r.html").read_text())[1])
    assert stated / 2 < report.to_dict()["provenance"]["engine"]["roc_auc_error"] <= stated

"""A failure of the machine is never blamed on the input, and leaves nothing behind."""

import pickle
import re
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import COMMAND, binary, record, refusal, run, saved, write

import reportgen
from reportgen.cli import main
from reportgen.execution import room
from reportgen.inputs import limits
from reportgen.inputs.table import reading
from reportgen.stats.intervals import Measure, mean_of_runs


@pytest.fixture(autouse=True)
def temporary(in_scratch_folder, monkeypatch):
    (folder := Path("temporary").absolute()).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())


def limited(limit, *arguments):
    command = ["bash", "-c", f'ulimit {limit}; exec "$@"', "-", COMMAND, "build", saved(binary(3000)), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_temporary_file_that_cannot_be_written_names_its_folder(temporary):
    done = limited("-f 10", "--engine", "stream")
    assert (done.returncode, f"written in {temporary}: File too large" in done.stderr) == (1, True)


def test_a_limit_on_memory_gives_a_report_or_one_line():
    assert limited("-v 1500000", "-o", "r.json").returncode == 0
    done = limited("-v 200000")
    assert (done.returncode, done.stderr.count("\n"), "ulimit -v" in done.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (ImportError("libarrow.so: failed to map segment from shared object"), "memory"),
        (RuntimeError("can't start new thread"), "would not start a thread"),
        (pa.ArrowException("Failed to launch worker thread: Resource temporarily unavailable"), "would not start"),
    ],
)
def test_a_limit_that_a_library_meets_is_named(error, cause, monkeypatch, capsys):
    def fail(*_):
        with reading("m.csv"):
            raise error

    monkeypatch.setattr("reportgen.pipeline.read_inputs", fail)
    assert (main(["build", "m.csv"]), cause in capsys.readouterr().err) == (1, True)


def test_a_tight_limit_on_threads_is_met_before_arrow_can_abort(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    limits = {resource.RLIMIT_NPROC: (4, 4)}  # ulimit -u does not bind root
    monkeypatch.setattr(resource, "getrlimit", lambda kind: limits.get(kind, (resource.RLIM_INFINITY,) * 2))
    with pytest.raises(reportgen.ReportgenError, match="ulimit -u"):
        room.check_limits()


def test_all_outputs_land_together_or_none():
    write("e.csv", "older")
    write("broken/sections/summary.html", "{{ nothing.here }}")
    outputs = ["--errors", "e.csv", "--card", "card.md", "-o", "r.json", "-o", "r.html"]
    assert main(["build", saved(binary()), "--templates", "broken", *outputs]) == 2
    assert (Path("e.csv").read_text(), list(Path().glob("[rc].*"))) == ("older", [])


def test_a_pdf_leaves_no_folder():
    assert run("build", saved(binary()), "--detail", "brief", "-o", "r.pdf").returncode == 0


def test_a_closed_terminal_leaves_no_rows():
    code = (
        "import os, signal, sys; from reportgen import cli; from reportgen.inputs.batches import opening;"
        "opening.survey_inputs = lambda *_: signal.raise_signal(signal.SIGHUP); sys.exit(cli.run())"
    )
    command = [sys.executable, "-c", code, "build", saved(binary()), "--engine", "stream", "-o", "r.json"]
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    )
    assert (done.returncode, "Interrupted" in done.stderr) == (1, True)


def test_the_loaders_own_error_is_shown():
    write("fake/weasyprint/__init__.py", "raise OSError('cannot load library libgobject-2.0-0: no such file')")
    done = run("build", saved(binary()), "-o", "r.pdf", PYTHONPATH="fake")
    assert done.returncode == 1
    assert "cannot load library libgobject" in done.stderr and "DYLD_FALLBACK_LIBRARY_PATH" in done.stderr


def test_dates_need_no_time_zone_database_of_arrows():
    times = pd.date_range("2026-01-31 20:00", periods=400, freq="D", tz="America/New_York")
    zoned, plain = (record(binary().assign(at=each), time="at") for each in (times, times.tz_localize(None)))
    assert zoned["periods"] == plain["periods"] and zoned["periods"][0]["rows"] == 1 + 28


def test_many_protected_columns_show_only_the_widest_gaps():
    rng = np.random.default_rng(0)
    table = binary(1500).assign(**{f"p{at}": rng.choice(list("xy"), 1500) for at in range(5)})
    table["p3"] = np.where(table.good > 0.2, "x", "y")
    report = reportgen.evaluate(table, protected=[f"p{at}" for at in range(5)])
    report.write("r.html")
    page = Path("r.html").read_text("utf-8")
    assert (page.count('id="table-fairness'), "shows 12 more" in page) == (3, True)
    assert all("p3" in each for each in re.findall(r"good by ([^,]*), with each level", page))
    assert sum(name.startswith("fairness") for name in report.tables()) == 15 + 1


def test_labels_are_limited_as_classes_are(monkeypatch):
    monkeypatch.setattr(limits, "CLASSES", 3)
    table = pd.DataFrame(np.eye(8), columns=[f"{kind}_{name}" for kind in ("y_true", "proba") for name in "abcd"])
    assert "4 labels, past the limit of 3" in refusal(table)


def test_a_report_can_be_pickled_after_it_has_written():
    report = reportgen.evaluate(binary(), detail="brief")
    report.write("r.html")
    pickle.loads(pickle.dumps(report)).write("again.html")
    assert Path("again.html").read_bytes() == Path("r.html").read_bytes()


def test_a_run_without_a_value_or_a_reason_is_worded():
    assert mean_of_runs([Measure(0.5), Measure(float("nan"))], (0, 1)).reason == "in one of its runs, it has no value"


@pytest.mark.parametrize("scale", [1e-29, 1e-20, 1e28])
def test_the_scale_of_the_weights_changes_nothing_and_leaks_no_warning(scale):
    rng = np.random.default_rng(0)
    table = binary(1500).assign(
        w=rng.uniform(0.5, 2, 1500), g=rng.integers(300, size=1500), s=rng.choice(["x", "y"], 1500)
    )
    for options in ({"group": "g", "slice": "s"}, {"protected": "s", "optimize": "f1", "features": "g"}):
        plain, scaled = (record(table.assign(w=table.w * each), weight="w", **options) for each in (1, scale))
        for ours, theirs in zip(plain["models"], scaled["models"], strict=True):
            for name in ("f1", "roc_auc", "calibration_slope"):
                assert theirs["metrics"][name]["low"] == pytest.approx(ours["metrics"][name]["low"], rel=1e-3)

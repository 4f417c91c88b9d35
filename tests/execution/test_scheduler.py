"""Analyses share their passes, on few threads, and a thread that cannot start is an error."""

import logging
import subprocess
import threading

import numpy as np
import pytest
from agreement import with_design
from helpers import COMMAND, SAMPLES, binary, multiclass, record
from pyarrow import cpu_count

import reportgen
from reportgen.execution.scheduler import CURRENT, scheduling
from reportgen.execution.threads import begin, for_each

TABLE = with_design(binary(1500, a=1, b=1.5, c=2)).assign(month=np.arange(1500) % 6, sex=list("fmx") * 500)
MODELS = {"score": ["a", "b", "c"], "engine": "stream"}


@pytest.fixture
def passes(caplog):
    def count(inputs, **options):
        caplog.clear()
        caplog.set_level(1, "reportgen")
        record(inputs, **options)
        return sum(each.msg == "next" for each in caplog.records if each.levelno < logging.DEBUG)

    return count


def test_a_plain_report_takes_few_passes(passes):
    assert 3 <= passes(TABLE, **MODELS) <= 5  # after the one that checks every row


def test_all_slice_columns_share_their_passes(passes):
    one = passes(TABLE, slice="region", **MODELS)
    assert one <= 13
    assert passes(TABLE, slice=["region", "age", "month", "sex"], **MODELS) == one


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (TABLE, MODELS | {"slice": ["region", "age"], "time": "month", "protected": ["sex", "region"]}),
        (multiclass(600, [f"c{at}" for at in range(40)])["good"], {"engine": "stream"}),
    ],
)
def test_there_are_only_a_few_threads_for_each_core(inputs, options, monkeypatch):
    alive, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: (start(self), alive.append(threading.active_count())))
    before = threading.active_count()
    record(inputs, **options)
    assert before < max(alive) <= before + 2 * cpu_count() + 1


def test_a_thread_that_cannot_start_is_a_clear_error(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(reportgen.ReportgenError, match="would not start a thread"):
        record(TABLE, **MODELS)


def test_many_classes_stream_under_a_limit_on_memory():
    command = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", COMMAND, "build", SAMPLES / "digits"]
    assert subprocess.run([*command, "--engine", "stream", "-o", "r.json", "--quiet"], timeout=200).returncode == 0


def test_the_passes_are_as_many_as_the_longest_chain_of_questions():
    asked = []

    def chain(length):
        return sum(CURRENT.get().ask(length) for _ in range(length)) + shared()

    with scheduling(lambda questions: asked.append(questions) or [10 * each for each in questions]):
        shared = begin(lambda: CURRENT.get().ask(7))
        assert for_each(chain, [1, 3, 2]) == [80, 160, 110]
    assert asked == [[7, 1, 3, 2], [3, 2], [3]]


def test_a_failed_pass_reaches_the_caller_and_ends_every_analysis():
    ended = []

    def analysis(name):
        try:
            CURRENT.get().ask(name)
        finally:
            ended.append(name)

    with pytest.raises(ZeroDivisionError), scheduling(lambda _: 1 / 0):
        for_each(analysis, "ab")
    assert sorted(ended) == ["a", "b"]

"""Spark, with executors in processes of their own, gives the report that the other engines give."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from agreement import cases, counts, designs, disagreements, engine_of, with_design, written
from helpers import binary, record, refusal, run

import reportgen

pytestmark = pytest.mark.spark
TABLE = with_design(binary(12_000, y_score=2))[["id", "y_true", "y_score"]]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    import pyspark

    scratch = str(tmp_path_factory.mktemp("spark"))
    with pytest.MonkeyPatch.context() as patch:
        settings = {
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
        }
        for name, value in (settings | {"SPARK_WORKER_DIR": scratch, "SPARK_LOCAL_DIRS": scratch}).items():
            patch.setenv(name, value)
        config = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.log.level": "ERROR",
        }
        session = pyspark.sql.SparkSession.builder.master("local-cluster[2, 1, 1024]").config(map=config).getOrCreate()
        yield session
        session.stop()


@pytest.mark.parametrize("name", cases(100))
def test_the_three_engines_agree(spark, name):
    files, options = cases()[name]
    paths = written(files)
    exact, streamed, found = (record(paths, engine=engine, **options) for engine in ("memory", "stream", "spark"))
    assert engine_of(found) == "spark"
    assert disagreements(exact, found) == disagreements(exact, streamed) == []
    assert counts(found)[:2] == counts(streamed)[:2]


def test_the_executors_are_other_processes_and_the_session_stays_the_callers(spark):
    frame = spark.createDataFrame(TABLE)
    assert counts(record(frame.repartition(5))) == counts(record(TABLE, engine="stream"))
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # with the driver
    assert not spark.sparkContext._jsc.getPersistentRDDs()


def test_a_call_from_a_thread_leaves_the_users_session_running(spark):
    with ThreadPoolExecutor(1) as pool:
        assert engine_of(pool.submit(record, TABLE, engine="spark").result()) == "spark"
    assert spark.range(3).count() == 3


def test_frames_are_joined_by_id_and_their_vectors_read(spark):
    from pyspark.ml.linalg import Vectors

    table = TABLE[:3000].assign(y_score=TABLE.y_score.round(1))
    vectors = [
        (at, Vectors.sparse(2, {0: 1.0}) if p == 0 else Vectors.dense(1 - p, p))
        for at, _, p in table.itertuples(index=False)
    ]
    frames = {"m": spark.createDataFrame(vectors[::-1], ["id", "probability"]).repartition(3)}
    found = record(frames, labels=spark.createDataFrame(table[["id", "y_true"]]))
    assert disagreements(record({"m": table}), found, ["inputs", "notices", "plan"]) == []


@pytest.mark.parametrize("name", ["long without ids", "repeated folds", "sets of labels"])
def test_the_designs_agree(spark, name):
    files, options = designs()[name]
    exact, found = (
        record(written(files), engine=each, errors=f"{each}.csv", **options) for each in ("memory", "spark")
    )
    assert disagreements(exact, found) == []
    assert len(pd.read_csv("memory.csv")) == len(pd.read_csv("spark.csv")) > 0


def test_a_bad_cell_on_an_executor_gives_its_place(spark):
    table = TABLE.copy()
    table.loc[10_900, "y_score"] = None
    assert refusal(written({"m.parquet": table}), engine="spark").startswith("m.parquet, row 10901, column 'y_score'")
    assert "partition 0, row 10901, column 'y_score'" in refusal(spark.read.parquet(str(Path("m.parquet").absolute())))
    assert "1 duplicate id" in refusal(
        spark.createDataFrame(TABLE).union(spark.createDataFrame(TABLE[:1].assign(y_score=0.5)))
    )


CONNECTED = """
import json, sys, pandas, reportgen
from pyspark.sql import SparkSession, functions
session = SparkSession.builder.remote("local[2]").config(map=json.loads(sys.argv[1])).getOrCreate()
frame = session.createDataFrame(pandas.read_parquet("m.parquet")).repartition(7)
assert ".connect." in type(frame).__module__
frame = frame.withColumns({"wait": functions.expr("make_interval(0, 1)"), "age": functions.expr("interval 2 year")})
with session:
    reportgen.evaluate(frame, threshold=0.3).write("r.json")
"""


def test_spark_connect_reads_a_long_table_with_unused_intervals():
    table = designs()["long"][0]["m.parquet"]
    settings = dict.fromkeys(("spark.connect.grpc.binding.address", "spark.driver.host"), "127.0.0.1")
    settings["spark.ui.enabled"] = "false"
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    environment["SPARK_TESTING"] = "1"  # the server takes a free port
    written({"m.parquet": table})
    done = subprocess.run(
        [sys.executable, "-c", CONNECTED, json.dumps(settings)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    found = reportgen.load("r.json").to_dict()
    assert engine_of(found) == "spark"
    assert disagreements(record(table, threshold=0.3), found, ["inputs", "notices", "plan"]) == []


def test_the_command_starts_its_own_session_and_the_report_verifies_without_java():
    written({"m.csv": TABLE})
    formula = ["--metric", "profit=90*tp-10*fp", "--rank-by", "profit"]
    done = run("build", "m.csv", *formula, "--engine", "spark", "-o", "r.json")
    assert done.returncode == 0, done.stderr
    without_java = {"JAVA_HOME": os.devnull}
    assert run("verify", "r.json", **without_java).returncode == 0
    done = run("build", "m.csv", "--engine", "spark", **without_java)
    assert (done.returncode, "needs Java 17" in done.stderr) == (2, True)

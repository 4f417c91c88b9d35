"""Times whole commands beside their peers, and prints the table of docs/performance.md.

python benchmarks/speed.py --peers PEERS_PYTHON [GROUP ...]

The groups are small, features, million, rapidstats, shipping, logs, designs, wide, models, large, stream, longer,
spark, huge and history, and billion, which runs only when named.
The data sets are made once, under .tools/data. They take 10 GB, and 25 GB more with billion. Needs Linux or macOS.
"""

import argparse
import io
import itertools
import json
import multiprocessing
import os
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
DATA = HERE.parent / ".tools" / "data"
COMMAND = Path(sys.executable).with_name("reportgen")
EARLIER = "5ea2f0b"  # release 0.3
PART = 10_000_000  # rows that are made at once
WARM_CALLS = """
import statistics, sys, timeit, pandas, reportgen
table = pandas.read_parquet(sys.argv[1])
def call():
    report = reportgen.evaluate(table)
    for output in sys.argv[2:]:
        report.write(output)
print(statistics.median(timeit.repeat(call, number=1, repeat=21)))
"""
WARM_FEATURE = """
import json, statistics, sys, timeit, reportgen
call = lambda: reportgen.evaluate(sys.argv[1], **json.loads(sys.argv[2]))
print(statistics.median(timeit.repeat(call, number=1, repeat=5)))
"""
COPIES = """
import datetime, json, pathlib, re, sys
from reportgen.record import codec
data, folder, kind, count = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), *sys.argv[3:]
record = json.loads((data / "one.json").read_text())
before, _, after = re.split(r'(?s)(?<=id="reportgen-record">)(.*?)(?=</script>)', (data / "one.html").read_text())
for at in range(int(count)):
    record["provenance"]["time"] = f"{datetime.date(2024, 1, 1) + datetime.timedelta(at)}T00:00:00Z"
    record["provenance"]["options"]["metadata"] = {"commit": f"{at:07x}"}
    record["id"] = codec.identify(record)
    text = json.dumps(record, indent=1) if kind == "json" else before + json.dumps(record) + after
    (folder / f"{at}.{kind}").write_text(text)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float


def generate(path, rows, models, classes, seed):
    from pyarrow import csv, parquet

    parts = (part(path, start, min(rows - start, PART), models, classes, seed) for start in range(0, rows, PART))
    first = next(parts)
    with (csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter)(path, first.schema) as writer:
        for table in itertools.chain([first], parts):
            writer.write_table(table)


def part(path, start, rows, models, classes, seed):
    import numpy as np
    import pyarrow as pa
    from scipy.special import expit, logit, softmax

    rng = np.random.default_rng(start)
    truth = (rng.random(rows) < 0.05).astype(np.int64) if classes == 2 else rng.integers(classes, size=rows)
    columns, rng = {"id": start + np.arange(rows), "y_true": truth}, np.random.default_rng(start + seed + 1)
    if classes > 2:
        latent = rng.standard_normal((classes, rows))
        latent[truth, np.arange(rows)] += 3.5
        columns |= {f"proba_{at}": row for at, row in enumerate(softmax(3.5 * latent, axis=0))}
    for at, distance in enumerate(np.linspace(1.8, 2.2, models) if classes == 2 else []):
        columns[f"model_{at}"] = expit(
            distance * (distance * truth + rng.standard_normal(rows)) - distance**2 / 2 + logit(0.05)
        )
    for at in range(20 * ("features" in path.name)):
        columns[f"feature_{at}"] = rng.normal(size=rows) if at % 4 else rng.choice(list("abcdef"), rows)
    if "designs" in path.name:
        columns |= {
            "region": rng.integers(10, size=rows),
            "weight": rng.lognormal(0, 0.5, rows),
            "patient": rng.integers(rows // 5, size=rows),
        }
    return pa.table(columns)


def data(name, rows, models, classes=2, seed=0):
    path = DATA / name
    if not path.exists():
        # In a process of its own, or its memory would count towards every command started from this one.
        maker = multiprocessing.Process(target=generate, args=(path, rows, models, classes, seed))
        maker.start()
        maker.join()
    return path


def archive(kind, count=1000):
    """Copies of the sample's report, each with a time and a commit of its own, and so its own id."""
    folder = DATA / f"archive-{kind}"
    if not folder.exists():
        folder.mkdir()
        sample = HERE.parent / "sample_data/spam/review.toml"
        subprocess.run(
            [COMMAND, "build", "--config", sample, "--quiet", "-o", DATA / "one.html", "-o", DATA / "one.json"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        subprocess.run([sys.executable, "-c", COPIES, DATA, folder, kind, str(count)], check=True)
    return folder


def earlier_release():
    """Its command, run from a copy of its source in today's environment."""
    folder = DATA / EARLIER
    if not folder.exists():
        source = subprocess.check_output(["git", "archive", EARLIER], cwd=HERE.parent)
        with tarfile.open(fileobj=io.BytesIO(source)) as files:
            files.extractall(folder)
        shutil.copytree(folder / "templates", folder / "reportgen/templates", dirs_exist_ok=True)
    return "env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "reportgen"


def warm(*arguments):
    return Run(float(subprocess.check_output([sys.executable, "-c", WARM_CALLS, *arguments])), 0)


def warm_with(path, **options):
    command = [sys.executable, "-c", WARM_FEATURE, path, json.dumps(options, default=str)]
    return Run(float(subprocess.check_output(command)), 0)


def timed(*command, repeats=5):
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"DO_NOT_TRACK": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {command}")
        runs.append(Run(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9))
    return typical(runs)


def typical(runs):
    return Run(statistics.median(run.seconds for run in runs), max(run.gigabytes for run in runs))


def in_turns(*works, rounds):
    """A shared machine's speed drifts, so the two sides of a ratio take turns."""
    runs = [[work(repeats=1) for work in works] for _ in range(rounds)]
    return [typical(own) for own in zip(*runs, strict=True)]


def build(*arguments, to="json", repeats=5):
    outputs = [part for kind in to.split() for part in ("-o", DATA / f"report.{kind}")]
    return timed(COMMAND, "build", *arguments, *outputs, "--quiet", repeats=repeats)


def row(work, run, against=None, ratio=None, seconds=None, gigabytes=None):
    limits = [
        (ratio, against and run.seconds / against[1].seconds, "ratio {}"),
        (seconds, run.seconds, "{} s"),
        (gigabytes, run.gigabytes, "{} GB"),
    ]
    targets = [text.format(limit) + (" **missed**" if value > limit else "") for limit, value, text in limits if limit]
    compared = (
        [f"{against[0]}, {against[1].seconds:.2f} s", f"{run.seconds / against[1].seconds:.3g}"]
        if against
        else ["", ""]
    )
    cells = [
        work,
        f"{run.seconds:.{3 if run.seconds < 0.5 else 2}f} s",
        f"{run.gigabytes:.2f} GB" if run.gigabytes else "",
        *compared,
        ", ".join(targets),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def size():
    return f"{(DATA / 'report.json').stat().st_size / 1000:.0f} kB"


def shipping(million):
    decision = DATA / "decision.json"
    build(million, "--decision", decision, repeats=1)
    features = {
        "`--combine`": ["--combine"],
        "`--in-use`": ["--in-use", decision],
        "a limit": ["--optimize", "recall>=0.8"],
    }
    for title, path in (("100,000", data("100k.parquet", 100_000, 5)), ("1,000,000", million)):
        base, *runs = in_turns(
            partial(build, path), *(partial(build, path, *flags) for flags in features.values()), rounds=3
        )
        for feature, run in zip(features, runs, strict=True):
            row(f"{title} rows with {feature}", run, ("the plain report", base), 1.5)
        base = warm_with(path)
        keywords = ({"combine": True}, {"in_use": decision}, {"optimize": "recall>=0.8"})
        for feature, options in zip(features, keywords, strict=True):
            row(f"The same with {feature}, from Python, warm", warm_with(path, **options), ("the plain call", base))
    path = data("10m.parquet", 10_000_000, 5)
    peer, run = in_turns(
        partial(timed, sys.executable, HERE / "peers.py", "pyarrow", path, DATA),
        partial(timed, COMMAND, "apply", decision, path, "-o", DATA / "answers.parquet", "--quiet"),
        rounds=3,
    )
    row("`apply` on 10,000,000 rows", run, ("PyArrow", peer), 1.5)


def harness_logs(samples):
    """Three models' answers to questions with four choices, as lm-evaluation-harness saves them."""
    folder, choices = DATA / f"logs_{samples}", "ABCD"
    requests = {f"gen_args_{at}": {"arg_0": "Some question. " * 30, "arg_1": text} for at, text in enumerate(choices)}
    for skill in () if folder.exists() else (1, 2, 3):
        (folder / f"model_{skill}").mkdir(parents=True)
        rng = random.Random(skill)
        with (folder / f"model_{skill}" / "samples_quiz.jsonl").open("w") as file:
            for number in range(samples):
                answers = [[str(rng.gauss(skill * (at == number % 4), 1) - 9), "False"] for at in range(4)]
                sample = {"doc_id": number, "target": str(number % 4), "arguments": requests, "filtered_resps": answers}
                print(json.dumps(sample), file=file)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True)
    parser.add_argument(
        "groups",
        nargs="*",
        default=[
            "small",
            "features",
            "million",
            "rapidstats",
            "shipping",
            "logs",
            "designs",
            "wide",
            "models",
            "large",
            "stream",
            "longer",
            "spark",
            "huge",
            "history",
        ],
    )
    arguments = parser.parse_args()
    groups, peers = set(arguments.groups), [arguments.peers, HERE / "peers.py"]
    DATA.mkdir(parents=True, exist_ok=True)
    print("| Work | Time | Peak memory | Compared with | Ratio | Target |\n| --- | --: | --: | --- | --: | --- |")
    if "small" in groups:
        row("`reportgen --help`", timed(COMMAND, "--help"), seconds=0.3)
        row("`evaluate()`, 1,000 rows, 4 models, warm", warm(data("1k.parquet", 1000, 4)), seconds=0.1)
        small = data("10k.csv", 10_000, 4)
        peer, html, both = in_turns(
            partial(timed, *peers, "evidently", small, DATA),
            partial(build, small, to="html"),
            partial(build, small, to="html pdf"),
            rounds=9,
        )
        row("10,000 rows, 4 models, CSV to HTML", html, ("Evidently", peer), 0.2)
        row("The same, with the PDF too", both, ("Evidently", peer), 0.4)
        row("The same from Python, warm, to HTML", warm(data("10k.parquet", 10_000, 4), DATA / "warm.html"), seconds=1)
    searches = ((10_000, 9, 1.1), (1_000_000, 3, 2)) if "features" in groups else ()
    for rows, rounds, most in searches:
        path, models = data(f"features_{rows}.parquet", rows, 4), [f"--score=model_{at}" for at in range(4)]
        base, run = in_turns(
            partial(build, path, *models, to="html"),
            partial(build, path, *models, "--features", "all", to="html"),
            rounds=rounds,
        )
        row(f"{rows:,} rows and 20 `--features`, to HTML", run, ("without them", base), most)
    if groups & {"million", "rapidstats", "shipping", "designs", "large"}:
        million = data("1m.parquet", 1_000_000, 5)
    if "million" in groups:
        peer, from_text, run = in_turns(
            partial(timed, *peers, "scikit-learn", million, DATA),
            partial(build, data("1m.csv", 1_000_000, 5)),
            partial(build, million),
            rounds=9,
        )
        row(f"1,000,000 rows, 5 models, Parquet to JSON ({size()})", run, ("scikit-learn", peer), 0.15)
        row("The same from CSV", from_text, ("the million rows", run), 1.5)
    if "rapidstats" in groups:
        peer, run = in_turns(partial(timed, *peers, "rapidstats", million, DATA), partial(build, million), rounds=5)
        row("1,000,000 rows, 5 models, Parquet to JSON", run, ("rapidstats", peer), 0.5)
    if "shipping" in groups:
        shipping(million)
    for samples in (5_000, 50_000) if "logs" in groups else ():
        folder = harness_logs(samples)
        row(f"Logs of 3 language models on {samples:,} questions", build(folder, repeats=3))
        row("The same from Python, warm", warm_with(folder))
    if "designs" in groups:
        path = data("designs.parquet", 1_000_000, 5)
        flags = {"--slice": "region", "--weight": "weight", "--group": "patient"}
        base, *runs = in_turns(
            partial(build, million), *(partial(build, path, *pair) for pair in flags.items()), rounds=5
        )
        for flag, run in zip(flags, runs, strict=True):
            row(f"The million rows with `{flag}`", run, ("the million rows", base))
    if "wide" in groups:
        files = [data(f"classes_{at}.parquet", 50_000, 1, 1000, at) for at in range(3)]
        run, before = in_turns(
            partial(build, *files, to="html"),
            partial(timed, *earlier_release(), "build", *files, "-o", DATA / "earlier.html", "--quiet"),
            rounds=3,
        )
        row("50,000 rows, 1,000 classes, 3 models, to HTML", run, ("release 0.3", before), 0.5, gigabytes=3)
    if "models" in groups:
        row(
            "100,000 rows, 100 models, to HTML",
            build(data("models.parquet", 100_000, 100), to="html", repeats=3),
            seconds=20,
        )
    if "large" in groups:
        base, run = in_turns(partial(build, million), partial(build, data("10m.parquet", 10_000_000, 5)), rounds=5)
        row(f"10,000,000 rows, 5 models ({size()})", run, ("the million rows", base), 12, gigabytes=2.5)
    if "stream" in groups:
        path = data("10m.parquet", 10_000_000, 5)
        ours = partial(build, path, "--engine", "stream", repeats=1)
        # The peer takes minutes, so it runs once, in the middle of ours.
        before, peer, after = [ours(), ours()], timed(*peers, "scikit-learn", path, DATA, repeats=1), [ours(), ours()]
        run = typical(before + after)
        row("10,000,000 rows, 5 models, streamed", run, ("scikit-learn", peer), 0.045)
    if "longer" in groups:
        streamed = "the 10M streamed", build(data("10m.parquet", 10_000_000, 5), "--engine", "stream", repeats=3)
        run = build(data("100m.parquet", 100_000_000, 5), repeats=1)
        row(f"100,000,000 rows, 5 models, streamed ({size()})", run, streamed, 11, gigabytes=1.5)
    if "spark" in groups:
        path = data("20m.parquet", 20_000_000, 5)
        peer = "MLlib", timed(sys.executable, HERE / "peers.py", "mllib", path, DATA, repeats=1)
        run = build(path, "--engine", "spark", repeats=1)
        row("20,000,000 rows, 5 models, on a local Spark", Run(run.seconds, 0), peer, 0.5)  # its memory is the JVM's
    if "huge" in groups:
        run = build(data("50m.parquet", 50_000_000, 5), "--engine", "memory", repeats=1)
        row(f"50,000,000 rows, 5 models, in memory ({size()})", run, gigabytes=10)
    for kind in ("json", "html") if "history" in groups else ():
        run = timed(COMMAND, "history", archive(kind), "-o", DATA / "index.html", "--quiet", repeats=3)
        row(f"`history` of 1,000 {kind.upper()} reports", run, seconds=10)
    if "billion" in groups:
        run = build(data("1b.parquet", 1_000_000_000, 2), repeats=1)
        row(f"1,000,000,000 rows, 2 models, streamed ({size()})", run, gigabytes=1.5)


if __name__ == "__main__":
    main()

"""Has each release build reports of random inputs and options, and checks that this checkout opens and verifies them.

python tests/releases.py [CASES [FIRST_SEED]]
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import reportgen
from reportgen.verify.run import verify

RELEASES = {"0.1.0": "cb3e995", "0.2.0": "1485a51", "0.3.0": "5ea2f0b"}
BUILD = """
import json, sys, reportgen
assert reportgen.__version__ == sys.argv[1]
for options, output in json.loads(sys.argv[2]):
    reportgen.evaluate("test", **options).write(output)
"""


def outputs(kind, task, truth, names, strength, rng):
    """One model's columns."""
    marks = np.eye(len(names))[truth] if task == "multiclass" else truth
    raw = strength * marks + rng.standard_normal(marks.shape) - 1
    probability = softmax(raw, 1) if task == "multiclass" else expit(raw)
    labels = probability.argmax(1) if task == "multiclass" else (probability > 0.4).astype(int)
    rounded = probability.round(4 if task == "multiclass" else 2)
    scores = {"rounded": rounded, "float32": probability.astype("f4"), "raw": raw}.get(kind, probability)
    columns = {}
    if kind != "labels":
        columns |= {"y_score": scores} if task == "binary" else by_class("proba", names, scores)
    if kind in ("labels", "both"):
        columns |= by_class("y_pred", names, labels) if task == "multilabel" else {"y_pred": names[labels]}
    return columns


def by_class(prefix, names, matrix):
    return {f"{prefix}_{name}": column for name, column in zip(names, matrix.T, strict=True)}


def write_inputs(task, rng):
    rows = rng.choice([12, 40, 150, 600, 2500, 12_000, 70_000], p=[0.08, 0.12, 0.2, 0.2, 0.2, 0.12, 0.08])
    count = {"binary": 2, "multiclass": rng.choice([3, 5, 14]), "multilabel": 3}[task]
    in_words = task == "multilabel" or rng.random() < 0.4
    names = np.array([f"c{at}" if in_words else at for at in range(count)])
    models = rng.choice([1, 2, 3, 4, 14], p=[0.15, 0.3, 0.25, 0.2, 0.1]) if rows < 10_000 else 2
    kinds = rng.choice(["probability", "rounded", "float32", "raw", "labels", "both"], models)
    share, strengths = rng.choice([0.02, 0.1, 0.5, 0.9]), rng.uniform(0, 3, models)
    extension, has_ids = rng.choice(["csv", "parquet"]), rng.random() < 0.7
    for folder in map(Path, ("test", "validation")):
        folder.mkdir()
        if task == "multilabel":
            shared = by_class("y_true", names, truth := (rng.random((rows, count)) < 0.3).astype(int))
        else:
            truth = (rng.random(rows) < share).astype(int) if task == "binary" else rng.integers(count, size=rows)
            shared = {"y_true": names[truth]}
        shared |= {"id": np.arange(rows)} if has_ids else {}
        shared |= {
            "w": rng.lognormal(0, 0.7, rows) * (rng.random(rows) > 0.02),
            "g": rng.integers(rows // 4, size=rows),
            "s": rng.choice(list("xyz"), rows, p=[0.6, 0.37, 0.03]),
            "amount": rng.normal(size=rows),
            "part": rng.integers(4, size=rows),
            "day": (np.datetime64("2025-01-01") + np.arange(rows) * 150 // rows).astype(str),
        }
        for at, (kind, strength) in enumerate(zip(kinds, strengths, strict=True)):
            table = pd.DataFrame(shared | outputs(kind, task, truth, names, strength, rng))
            getattr(table, f"to_{extension}")(folder / f"m{at}.{extension}", index=False)
    return {"positive": str(names[1])} if task == "binary" else {}


def random_options(task, rng):
    options = {}

    def maybe(chance, **choices):
        if rng.random() < chance:
            options.update({name: values[rng.integers(len(values))] for name, values in choices.items()})

    maybe(0.3, weight=["w"])
    maybe(0.2, group=["g"])
    maybe(0.3, slice=["s", ["s", "amount"]])
    maybe(0.2, fold=["part"])
    maybe(0.15, confidence=[0.9])
    maybe(0.2, champion=["m0"])
    maybe(0.25, rank_by=["roc_auc", "mcc", "accuracy", "log_loss", "average_precision", "brier"])
    maybe(0.5 * (task != "binary"), average=["micro", "weighted"] + ["samples"] * (task == "multilabel"))
    if task != "multiclass":
        maybe(0.25, cost_fp=[1], cost_fn=[7])
        goals = ["f1", "youden", "precision>=0.6", "recall>=0.8", "fpr<=0.1"] + ["cost"] * ("cost_fp" in options)
        maybe(0.4, optimize=goals)
        maybe(0.5, validation=["validation"]) if "optimize" in options else maybe(0.25, threshold=[0.3])
    rules = ["f1>=0.5", "roc_auc.low>=0.6", "accuracy>=0.7"] + ["recall.worst_slice>=0.4"] * ("slice" in options)
    maybe(0.35, require=rules + ["f1.vs_champion>=0", "f1.vs_champion.low>=-0.02"] * ("champion" in options))
    return options


def later_options(task, options, rng):
    """These came with 0.2."""
    choices = {"time": ["day", "part"], "engine": ["stream"]}
    choices |= {"protected": ["s", ["s", "part"], "s=y"], "prevalence": [0.03]} if task == "binary" else {}
    choices |= {"target_accuracy": [0.8, 0.95]} if task != "multilabel" else {}
    found = {name: values[rng.integers(len(values))] for name, values in choices.items() if rng.random() < 0.25}
    rules = ["f1.worst_period>=0.3"] * ("time" in found) + ["selection_rate.worst_ratio>=0.8"] * ("protected" in found)
    return found | ({"require": rules} if rules and "require" not in options else {})


def trial(version, source, seed):
    """What is wrong, or None if the release built no report."""
    rng = np.random.default_rng(seed)
    task = rng.choice(["binary", "multiclass", "multilabel"], p=[0.6, 0.25, 0.15])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        options = write_inputs(task, rng) | random_options(task, rng)
        options |= later_options(task, options, rng) if version != "0.1.0" else {}
        report = Path("report." + rng.choice(["json", "html", "pdf"], p=[0.6, 0.25, 0.15]))
        builds = [(options, report.name)]
        if rng.random() < 0.15:
            builds = [(options | {"seed": 1}, "earlier.json"), (options | {"previous": "earlier.json"}, report.name)]
        command = [sys.executable, "-c", BUILD, version, json.dumps(builds)]
        subprocess.run(command, stderr=subprocess.DEVNULL, env=os.environ | {"PYTHONPATH": str(source)})
        if not report.exists():
            with contextlib.suppress(reportgen.InputError):  # this checkout may refuse it too, but not crash
                reportgen.evaluate("test", **options).tables()
            return None
        reportgen.load(report).tables()
        reportgen.load(report).write("again.html", "again.md", "again.xml", "again.docx", card="card.md")
        differences = verify(report, Path(), None).differences
    return [f"{version}, seed {seed}, {task}, {options}", *differences[:4]] if differences else []


def main(cases=100, first=0):
    failed = 0
    for version, commit in RELEASES.items():
        with tempfile.TemporaryDirectory() as source, ProcessPoolExecutor() as pool:
            files = subprocess.check_output(["git", "archive", commit, "reportgen", "templates"])
            subprocess.run(["tar", "-x", "-C", source], input=files, check=True)
            shutil.move(Path(source, "templates"), Path(source, "reportgen"))
            trials = [pool.submit(trial, version, source, seed) for seed in range(first, first + cases)]
            outcomes = [
                [f"{version}, seed {seed}", repr(each.exception())] if each.exception() else each.result()
                for seed, each in enumerate(trials, first)
            ]
        built = [lines for lines in outcomes if lines is not None]
        for lines in filter(None, built):
            print(*lines, sep="\n    ")
        print(f"{version}: {built.count([])} of {len(built)} reports verify")
        failed += not built or any(built)
    return failed


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

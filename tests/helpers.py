"""Small data sets and shortcuts that the tests share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

import reportgen
from reportgen.record import codec

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
COMMAND = shutil.which("reportgen", path=Path(sys.executable).parent)


def record(inputs, **options):
    return reportgen.evaluate(inputs, **options).to_dict()


def model(found, name=None):
    return next(each for each in found["models"] if name in (None, each["name"]))


def value(found, metric, name=None):
    return model(found, name)["metrics"][metric]["value"]


def as_given(found, name=None):
    """A model at its saved labels or at 0.5, whatever threshold the report chose."""
    own = model(found, name)
    return own["as_given"] or own


def given_value(found, metric, name=None):
    return as_given(found, name)["metrics"][metric]["value"]


def labels_of(found, table, name):
    """The labels that anyone gets from a model's printed threshold."""
    return table[name] >= model(found, name)["threshold"]


def codes(found, name=None):
    return {each["code"] for each in found["findings"] if name in (None, each["model"])}


def doubts(found):
    return " ".join(
        each["message"] + each["action"] for each in found["findings"] if each["code"] == "uncertain_reading"
    )


def saved(table, name="m.csv"):
    return write(name, table.to_csv(index=False))


def resealed(found, name="r.json"):
    """An edited record, with the id that it would have had."""
    return write(name, json.dumps(found | {"id": codec.identify(found)}))


def results(found):
    """The record without what describes the inputs."""
    kept = {key: part for key, part in found.items() if key not in ("id", "provenance")}
    return kept | {"models": sorted(found["models"], key=lambda each: each["name"])}


def refusal(inputs, **options):
    with pytest.raises(reportgen.InputError) as caught:
        reportgen.evaluate(inputs, **options)
    return str(caught.value)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def csv(name="m.csv", **columns):
    """Each column is a list, or its cells separated by spaces."""
    cells = [column.split(" ") if isinstance(column, str) else map(str, column) for column in columns.values()]
    return write(name, "".join(",".join(row) + "\n" for row in [columns, *zip(*cells, strict=True)]))


def run(*arguments, **environment):
    """The installed command, in a process of its own."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def calibrated(truth, distance, rng, share=0.3):
    return expit(distance * (distance * truth + rng.standard_normal(len(truth))) - distance**2 / 2 + logit(share))


def binary(rows=400, share=0.3, seed=0, **distances):
    """A wide table of calibrated models; the larger its distance, the better a model."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < share).astype(int)
    scores = {
        name: calibrated(truth, distance, rng, share)
        for name, distance in (distances or {"good": 2.5, "fair": 1.5}).items()
    }
    return pd.DataFrame({"y_true": truth, **scores})


def multiclass(rows=300, classes="abcd", seed=0, **distances):
    rng = np.random.default_rng(seed)
    priors = np.linspace(1, 2, len(classes)) / (1.5 * len(classes))
    truth = rng.choice(len(classes), rows, p=priors)
    frames = {}
    for name, distance in (distances or {"good": 2.5, "fair": 1.5}).items():
        latent = distance * np.eye(len(classes))[truth] + rng.standard_normal((rows, len(classes)))
        frames[name] = pd.DataFrame(
            softmax(distance * latent + np.log(priors), axis=1), columns=[f"proba_{each}" for each in classes]
        )
        frames[name].insert(0, "y_true", np.array(list(classes))[truth])
    return frames


def multilabel(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random((rows, 3)) < [0.2, 0.4, 0.6]).astype(int)
    scores = {
        name: np.column_stack([calibrated(column, distance, rng) for column in truth.T])
        for name, distance in (("good", 2.5), ("fair", 1.5))
    }
    return truth, scores


def pdf_pages(path):
    from pypdf import PdfReader

    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def star_ratings(rows=1500):
    """`exact` is more often right, but wild when it is wrong; `near` is never off by more than a star."""
    rng = np.random.default_rng(0)
    stars = rng.integers(1, 6, rows)
    exact = np.where(rng.random(rows) < 0.55, stars, np.where(stars < 3, 5, 1))
    return pd.DataFrame({"y_true": stars, "exact": exact, "near": np.clip(stars + rng.integers(-1, 2, rows), 1, 5)})

"""The samples that lm-evaluation-harness writes under --log_samples: a file for each task, a folder for each model."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen.inputs.formats.logs.rows import NO_ANSWER, as_table
from reportgen.inputs.table import DEFAULT_LABELS, Table

NAME = "lm-evaluation-harness"


def is_log(document: dict[str, Any]) -> bool:
    return {"doc_id", "target", "arguments", "filtered_resps"} <= document.keys()


def read(origin: str, path: Path, samples: list[Any]) -> Table:
    is_generated = isinstance(samples[0]["filtered_resps"][0], str)
    answers = list(map(_generated, samples)) if is_generated else _chosen(origin, samples)
    has_filters = len({sample.get("filter") for sample in samples}) > 1
    folder, rows = path.absolute().parent.name, []
    for sample, answer in zip(samples, answers, strict=True):
        model = f"{folder} ({sample['filter']})" if has_filters else folder
        rows.append({"model": model, "id": sample["doc_id"], **answer})
    return as_table(origin, rows, re.sub(r"^samples_|(_\d{4}-\d\d-\d\dT[\d.-]+?)?\.jsonl?(\.gz)?$", "", path.name))


def _generated(sample: dict[str, Any]) -> dict[str, Any]:
    return {"y_true": sample["target"], "y_pred": sample["filtered_resps"][0].strip() or NO_ANSWER}


def _choices(sample: dict[str, Any]) -> list[str]:
    requests = sample["arguments"]
    if isinstance(requests, dict):
        return [request["arg_1"].strip() for request in requests.values()]
    return [request[1].strip() for request in requests]


def _chosen(origin: str, samples: list[Any]) -> list[dict[str, Any]]:
    """Return the truth and each choice's probability. Choices that vary between samples go by their place."""
    choices = list(map(_choices, samples))
    likelihoods = [np.array([answer[0] for answer in sample["filtered_resps"]], float) for sample in samples]
    width = max(map(len, choices))
    are_classes = len(set(choices[0])) == width and all(set(own) == set(choices[0]) for own in choices)
    rows = []
    for own, logs, right in zip(
        choices, likelihoods, _right_places(origin, samples, choices, likelihoods), strict=True
    ):
        classes = own if are_classes else list(map(str, range(width)))
        shares = np.pad(np.exp(logs - np.logaddexp.reduce(logs)), (0, width - len(own)))
        row: dict[str, Any] = {"y_true": classes[right], "y_pred": classes[logs.argmax()], DEFAULT_LABELS: True}
        rows.append(row | {f"proba_{name}": share for name, share in zip(classes, shares.tolist(), strict=True)})
    return rows


def _right_places(origin: str, samples: list[Any], choices: list[list[str]], likelihoods: list[Any]) -> list[int]:
    """Return each target's place among the choices. It is logged as a place or a text, and `acc` tells which."""
    targets = [str(sample["target"]).strip() for sample in samples]
    places = [list(map(str, range(len(own)))) for own in choices]
    for options in (places, choices):
        if all(target in own and len(own) > 1 for target, own in zip(targets, options, strict=True)):
            right = [own.index(target) for target, own in zip(targets, options, strict=True)]
            hits = [logs.argmax() == at for logs, at in zip(likelihoods, right, strict=True)]
            if all(float(sample.get("acc", hit)) == hit for sample, hit in zip(samples, hits, strict=True)):
                return right
    raise InputError(
        f"{origin}: its targets are not each one of several choices. Give the samples of a multiple-choice task, or of"
        " one that generates a class."
    )

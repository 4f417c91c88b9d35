"""The samples that lm-evaluation-harness writes under --log_samples: a file for each task, a folder for each model."""

import re
from pathlib import Path

import numpy as np

from reportgen._util.errors import InputError
from reportgen.inputs.formats.logs.rows import NO_ANSWER, JsonObject, Row, as_table
from reportgen.inputs.table import DEFAULT_LABELS, Table

NAME = "lm-evaluation-harness"


def is_log(document: JsonObject) -> bool:
    return {"doc_id", "target", "arguments", "filtered_resps"} <= document.keys()


def read(origin: str, path: Path, samples: list[JsonObject]) -> Table:
    is_generated = isinstance(samples[0]["filtered_resps"][0], str)
    answers = list(map(_generated, samples)) if is_generated else _chosen(origin, samples)
    has_filters = len({sample.get("filter") for sample in samples}) > 1
    folder, rows = path.absolute().parent.name, []
    for sample, answer in zip(samples, answers, strict=True):
        model = f"{folder} ({sample['filter']})" if has_filters else folder
        rows.append({"model": model, "id": sample["doc_id"], **answer})
    task = re.sub(r"^samples_|(_\d{4}-\d\d-\d\dT[\d.-]+?)?\.jsonl?(\.gz)?$", "", path.name)
    return as_table(origin, rows, task)


def _generated(sample: JsonObject) -> Row:
    return {"y_true": sample["target"], "y_pred": sample["filtered_resps"][0].strip() or NO_ANSWER}


def _choices(sample: JsonObject) -> list[str]:
    requests = sample["arguments"]
    if isinstance(requests, dict):
        return [request["arg_1"].strip() for request in requests.values()]
    return [request[1].strip() for request in requests]


def _chosen(origin: str, samples: list[JsonObject]) -> list[Row]:
    """Return the truth and each choice's probability. Choices that vary between samples go by their place."""
    choices = list(map(_choices, samples))
    width = max(map(len, choices))
    likelihoods = np.full((len(samples), width), -np.inf)
    for at, sample in enumerate(samples):
        answers = [float(answer[0]) for answer in sample["filtered_resps"]]
        likelihoods[at, : len(answers)] = answers
    probabilities = np.exp(likelihoods - np.logaddexp.reduce(likelihoods, axis=1, keepdims=True)).tolist()
    likeliest = likelihoods.argmax(1).tolist()
    first_choices, places = set(choices[0]), list(map(str, range(width)))
    are_classes = len(first_choices) == width and all(set(offered) == first_choices for offered in choices)
    rows = []
    for at, right in enumerate(_right_places(origin, samples, choices, likeliest)):
        classes = choices[at] if are_classes else places
        row: Row = {"y_true": classes[right], "y_pred": classes[likeliest[at]], DEFAULT_LABELS: True}
        rows.append(row | {f"proba_{name}": value for name, value in zip(classes, probabilities[at], strict=True)})
    return rows


def _right_places(origin: str, samples: list[JsonObject], choices: list[list[str]], likeliest: list[int]) -> list[int]:
    """Return each target's place among the choices. It is logged as a place or a text, and `acc` tells which."""
    targets = [str(sample["target"]).strip() for sample in samples]
    numbers = list(map(str, range(max(map(len, choices)))))
    places = [numbers[: len(offered)] for offered in choices]
    for spellings in (places, choices):
        if all(target in offered and len(offered) > 1 for target, offered in zip(targets, spellings, strict=True)):
            right = [offered.index(target) for target, offered in zip(targets, spellings, strict=True)]
            hits = [answer == place for answer, place in zip(likeliest, right, strict=True)]
            if all(float(sample.get("acc", hit)) == hit for sample, hit in zip(samples, hits, strict=True)):
                return right
    raise InputError(
        f"{origin}: its targets are not each one of several choices. Give the samples of a multiple-choice task, or of"
        " one that generates a class."
    )

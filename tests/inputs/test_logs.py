"""The logs of language-model evaluations are read as saved."""

import json
import zipfile

import numpy as np
import pytest
from helpers import given_value, record, refusal, write
from pytest import approx
from scipy.special import softmax
from sklearn.metrics import f1_score, roc_auc_score

from reportgen.cli import main

RNG = np.random.default_rng(34)
CLASSES = np.array(["billing", "delivery", "refund"])
CODES = RNG.integers(3, size=60)
TRUTH = CLASSES[CODES]
LOGS = {name: RNG.normal(size=(60, 3)) + gap * np.eye(3)[CODES] - 5 for name, gap in (("large", 2), ("small", 1))}
ANSWERS = {name: CLASSES[logs.argmax(1)] for name, logs in LOGS.items()}
F1 = {name: f1_score(TRUTH, answers, average="macro") for name, answers in ANSWERS.items()}


def by_model(found, metric="f1"):
    return approx({each["name"]: given_value(found, metric, each["name"]) for each in found["models"]})


def inspect_log(path, model, epochs, task="triage"):
    header = {"status": "success", "eval": {"task": task, "model": model}}
    samples = [
        {"id": at, "epoch": epoch, "target": TRUTH[at], "scores": {"pattern": {"value": "I", "answer": answer}}}
        for epoch, answers in enumerate(epochs, 1)
        for at, answer in enumerate(answers)
    ]
    write(path, json.dumps(header | {"samples": samples}))
    if path.endswith(".eval"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", json.dumps(header))
            for each in samples:
                archive.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    return path


@pytest.mark.parametrize("ending", ["eval", "json"])
def test_inspect_logs(ending):
    for at, (name, answers) in enumerate(ANSWERS.items()):
        inspect_log(f"logs/{at}.{ending}", name, [answers])
    assert by_model(record("logs")) == F1


def test_epochs_are_runs_and_the_report_verifies():
    log = inspect_log("a.eval", "large", ANSWERS.values())
    assert main(["build", log, "-o", "r.json"]) == main(["verify", "r.json"]) == 0
    found = record(log)
    assert (found["rows"], by_model(found)) == (60, {"large": np.mean(list(F1.values()))})


def test_several_tasks_are_not_pooled():
    inspect_log("logs/a.eval", "large", [ANSWERS["large"]])
    inspect_log("logs/b.eval", "large", [ANSWERS["small"]], task="other")
    assert "--where task=" in refusal("logs")
    assert by_model(record("logs", where="task=other")) == {"large": F1["small"]}


def test_a_damaged_archive_is_refused():
    assert "damaged" in refusal(write("a.eval", "no archive"))


@pytest.mark.parametrize("targets", [CODES.astype(str), TRUTH])
def test_the_harness_gives_probabilities(targets):
    for name, logs in LOGS.items():
        requests = {f"gen_args_{at}": {"arg_0": "Text", "arg_1": f" {each}"} for at, each in enumerate(CLASSES)}
        samples = [
            {"doc_id": at, "target": target, "arguments": requests, "acc": float(row.argmax() == CODES[at])}
            | {"filtered_resps": [[str(each), "False"] for each in row]}
            for at, (target, row) in enumerate(zip(targets, logs, strict=True))
        ]
        write(f"out/{name}/samples_triage_2026-01-01T00-00-00.5.jsonl", "\n".join(map(json.dumps, samples)))
        write(f"out/{name}/results_2026-01-01T00-00-00.5.json", '{"results": {}}')
    found = record("out")
    areas = {name: roc_auc_score(TRUTH, softmax(logs, 1), multi_class="ovr") for name, logs in LOGS.items()}
    assert (by_model(found), by_model(found, "roc_auc")) == (F1, areas)


def test_promptfoo_pairs_prompts_and_providers():
    results = [
        {"promptIdx": number, "testIdx": at, "prompt": {"label": name}, "provider": {"id": "local"}, "score": 1}
        | {"vars": {"text": f"Text {at}", "topic": TRUTH[at]}, "response": {"output": f"{answer}\n"}}
        for number, (name, answers) in enumerate(ANSWERS.items())
        for at, answer in enumerate(answers)
    ]
    path = write("results.json", json.dumps({"results": {"version": 3, "results": results, "stats": {}}}))
    assert "'topic'" in refusal(path)
    assert by_model(record(path, truth="topic")) == F1


def test_the_output_of_a_transformers_pipeline():
    shares = softmax(LOGS["large"], 1)
    every = [[{"label": CLASSES[at], "score": row[at]} for at in np.argsort(-row)] for row in shares]
    outputs = {"every": every, "first": [row[0] for row in every], "two": [row[:2] for row in every]}
    found = record(outputs, truth=TRUTH)
    assert by_model(found) == dict.fromkeys(outputs, F1["large"])
    area = roc_auc_score(TRUTH, shares, multi_class="ovr")
    assert by_model(found, "roc_auc") == {"every": area, "first": None, "two": None}

"""A combination is one more model, which must earn its place on rows that did not choose it."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, model, record, saved, value
from scipy.special import expit, logit, softmax
from sklearn.metrics import confusion_matrix

import reportgen
from reportgen.cli import main

COSTS = {"cheap": {"latency_ms": 1}, "dear": {"latency_ms": 100}}


def nested(seed, rows=4000):
    """The dear model sees all that the cheap one does, and more."""
    table = binary(rows, 0.3, seed, cheap=1.5, more=1.5)
    return table.assign(dear=expit(logit(table.cheap) + logit(table.more) - logit(0.3))).drop(columns="more")


def classes(seed, form, rows=1500):
    rng = np.random.default_rng(seed)
    truth, names = rng.integers(4, size=rows), np.array(list("wxyz"))
    marks = np.eye(4)[truth] if form != "labels" else (rng.random((rows, 4)) < 0.3) * 1
    tables = {}
    for name in "ab":
        logits = 1.4 * (1.4 * marks + rng.standard_normal((rows, 4)))
        shares = expit(logits - 2) if form == "labels" else softmax(logits, axis=1)
        table = pd.DataFrame(shares, columns=[f"proba_{label}" for label in names])
        if form == "confidence":
            table = pd.DataFrame({"y_pred": names[shares.argmax(1)], "confidence": shares.max(1)})
        true = {f"y_true_{label}": marks[:, at] for at, label in enumerate(names)}
        tables[name] = table.assign(**(true if form == "labels" else {"y_true": names[truth]}))
    return tables


def test_a_mean_of_independent_models_wins_and_ships():
    test, held = (binary(3000, seed=seed, a=1.4, b=1.3, c=0.3) for seed in (0, 1))
    report = reportgen.evaluate(test, validation=held, combine=True)
    found = report.to_dict()
    assert report.decision.model in ("a + b", "b + a")
    assert "the best single model, it changes F1 by +0.0" in " ".join(found["verdict"])
    counted = confusion_matrix(test.y_true, report.decision.apply(test[["b", "a"]]).label.astype(int))
    assert counted.tolist() == model(found, report.decision.model)["confusion"]
    assert (
        record(binary(3000, seed=2, a=1.4, b=1.3), in_use=report)["headline"]
        == f"The promise held. Keep {report.decision.model} as it is"
    )


@pytest.mark.parametrize("form", ["classes", "confidence", "labels"])
def test_every_task_gains_and_is_reproduced(form):
    test = classes(0, form)
    report = reportgen.evaluate(test, validation=classes(1, form), combine=True)
    found, name = report.to_dict(), report.decision.model
    assert value(found, "f1", name) > value(found, "f1", "a") + 0.03
    answers = report.decision.apply(test)
    said = answers.label_w if form == "labels" else answers.label == "w"
    counts = model(found, name)["per_class"]["w"]["counts"]
    assert said.sum() == counts["tp"] + counts["fp"]
    assert len(record(test, combine=True)["models"]) == 3


def test_a_cascade_keeps_within_its_budget():
    table = nested(0)
    report = reportgen.evaluate(table, combine=True, models=COSTS, require="latency_ms<=50")
    found = report.to_dict()
    [cascade] = found["combinations"]
    assert report.decision.model == cascade["name"] == "cheap then dear"
    assert found["requirements"][0]["value"] == pytest.approx(1 + 100 * cascade["passed_on"])
    assert report.decision.apply(table).passed_on.mean() == pytest.approx(cascade["passed_on"], abs=0.03)
    assert value(found, "f1", "cheap then dear") > value(found, "f1", "dear") - 0.03
    assert "tradeoff" in report.figures()


def test_a_useless_partner_gains_nothing():
    found = record(nested(0), combine=True)
    assert found["recommendation"]["choice"]["model"] == "dear"
    assert "gains nothing" in " ".join(found["verdict"])


def test_cross_fitting_does_not_flatter_a_pick_among_noise():
    tables = (binary(300, seed=seed, **{f"m{at}": 0.01 for at in range(12)}) for seed in range(12))
    areas = [record(table, combine=True, resamples=50)["models"][-1]["metrics"]["roc_auc"]["value"] for table in tables]
    assert np.mean(areas) < 0.52


def test_streamed_rows_get_a_combination_that_verifies():
    assert main(["build", saved(binary(3000, a=1.4, b=1.3)), "--combine", "--engine", "stream", "-o", "r.json"]) == 0
    assert " + " in reportgen.load("r.json").decision.model
    assert main(["verify", "r.json"]) == 0


def test_a_model_without_the_number_fails_its_rule():
    found = record(nested(0), models={"cheap": {"latency_ms": 1}}, require="latency_ms<=5", candidate="dear")
    assert (found["requirements"][0]["passed"], found["requirements"][0]["note"]) == (
        False,
        "[models] gives it no latency_ms",
    )


@pytest.mark.parametrize(
    ("table", "why"), [(binary(a=1), "only one model"), (binary(a=1, b=1).round().astype(int), "only labels")]
)
def test_a_notice_says_why_it_cannot_help(table, why):
    columns = {"prediction": ["a", "b"]} if "b" in table else {}
    assert why in " ".join(record(table, combine=True, **columns)["provenance"]["notices"])

"""A decision gives exactly the report's answers, in every task and design."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, binary, model, run, saved, write
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, confusion_matrix

import reportgen
from reportgen.cli import main
from reportgen.shipping import finding

SCALES = {
    "plain": (lambda p: p, {}),
    "float32": (lambda p: p.round(2).astype(np.float32), {}),
    "percentages": (lambda p: (100 * p).round(1), {}),
    "logarithms": (np.log, {}),
    "logits": (logit, {}),
    "complement": (lambda p: (1 - p).round(2), {"reverse": ["a", "b"]}),
    "negated": (lambda p: -logit(p).round(1), {"reverse": ["a", "b"]}),
}
DESIGNS = [
    {},
    {"cost_fp": 1, "cost_fn": 8},
    {"optimize": "recall>=0.6"},
    {"group": "g"},
    {"weight": "w"},
    {"fold": "f"},
    {"prevalence": 0.1},
    {"champion": "a"},
    {"engine": "stream"},
]


def reloaded(report):
    report.decision.save("d.json")
    jsonschema.validate(
        json.loads(Path("d.json").read_text()), json.loads((ROOT / "docs/decision.schema.json").read_text())
    )
    assert reportgen.Decision.load("d.json") == report.decision
    return reportgen.Decision.load("d.json")


def assert_reproduces(report, inputs, truth, weights=None):
    found, decision = report.to_dict(), reloaded(report)
    answers = decision.apply(inputs)
    counted = confusion_matrix(
        np.asarray(truth).astype(str), answers.label, labels=found["classes"], sample_weight=weights
    )
    assert counted == pytest.approx(np.array(model(found, decision.model)["confusion"]))
    return answers


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(list(SCALES)), st.sampled_from(DESIGNS), st.integers(0, 99))
def test_two_classes(scale, design, seed):
    convert, options = SCALES[scale]
    table = binary(600, seed=seed, a=1.8, b=1.2)
    table[["a", "b"]] = convert(table[["a", "b"]])
    table = table.assign(g=np.arange(600) // 3, w=1 + np.arange(600) % 4, f=np.arange(600) % 5)
    table.to_parquet("m.parquet")
    report = reportgen.evaluate("m.parquet", score=["a", "b"], resamples=50, **options, **design)
    weights = table.w if "weight" in design else None
    for inputs in ("m.parquet", table.drop(columns="y_true"), table[report.decision.model].to_numpy()):
        assert_reproduces(report, inputs, table.y_true, weights)


def three_classes(rows=500):
    rng = np.random.default_rng(1)
    truth = rng.integers(3, size=rows)
    logits = rng.standard_normal((rows, 3)) + 2 * np.eye(3)[truth]
    return np.array(["cat", "dog", "owl"])[truth], logits, np.exp(logits) / np.exp(logits).sum(1, keepdims=True)


@pytest.mark.parametrize("form", ["columns", "array", "logits", "confidence", "labels and columns"])
def test_many_classes(form):
    truth, logits, shares = three_classes()
    names = ["cat", "dog", "owl"]
    columns = pd.DataFrame(shares, columns=[f"proba_{name}" for name in names])
    said = pd.DataFrame({"y_pred": np.array(names)[shares.argmax(1)], "confidence": shares.max(1)})
    inputs = {"columns": columns, "array": shares, "logits": logits, "confidence": said}.get(
        form, columns.assign(y_pred=said.y_pred)
    )
    target = {} if form == "logits" else {"target_accuracy": 0.9}
    report = reportgen.evaluate({"m": inputs}, truth=truth, classes=names, **target)
    answers = assert_reproduces(report, inputs, truth)
    if target:
        assert 1 - answers.refer.mean() == pytest.approx(model(report.to_dict())["selective"]["target"]["coverage"])
    if form != "confidence":
        assert_reproduces(report, logits if form == "logits" else shares, truth)


def test_two_raw_columns_and_one_class_against_the_rest():
    truth, logits, shares = three_classes()
    report = reportgen.evaluate({"m": logits[:, :2]}, truth=(truth == "dog") * 1)
    assert_reproduces(report, logits[:, :2], (truth == "dog") * 1)
    columns = pd.DataFrame(shares, columns=["proba_cat", "proba_dog", "proba_owl"])
    report = reportgen.evaluate({"m": columns}, truth=truth, positive="dog", against_rest=True)
    assert_reproduces(report, columns, np.where(truth == "dog", "dog", "not dog"))


def test_several_labels():
    rng = np.random.default_rng(0)
    truth = (rng.random((900, 3)) < [0.05, 0.2, 0.5]) * 1
    scores = expit(2 * truth + rng.standard_normal(truth.shape) - 3)
    table = pd.DataFrame(
        np.hstack([truth, scores]), columns=[f"{kind}_{x}" for kind in ("y_true", "proba") for x in "cab"]
    )
    report = reportgen.evaluate({"m": table})
    for inputs in (table.filter(like="proba"), scores):
        answers = reloaded(report).apply(inputs)
        for label, result in model(report.to_dict())["per_class"].items():
            counted = confusion_matrix(table[f"y_true_{label}"], answers[f"label_{label}"]).ravel().tolist()
            assert counted == [result["counts"][cell] for cell in ("tn", "fp", "fn", "tp")]
            assert (answers.label.str.contains(label) == answers[f"label_{label}"]).all()


@pytest.mark.parametrize("layout", ["long.csv", "wide.parquet", "folder"])
def test_batches_keep_the_order(layout, monkeypatch):
    table = binary(3000, good=2, poor=1).assign(id=np.random.default_rng(0).permutation(3000))
    report = reportgen.evaluate(table)
    report.decision.save("d.json")
    table[["id", "poor", "good"]].to_parquet("wide.parquet")
    saved(table.melt("id", ["poor", "good"], "model", "y_score"), "long.csv")
    for name in ("good", "poor"):
        saved(pd.DataFrame({"id": table.id, "y_score": table[name]}), f"folder/{name}.csv")
    monkeypatch.setattr(finding, "BATCH_CELLS", 1000)
    assert main(["apply", "d.json", layout, "-o", "answers.csv"]) == 0
    answers = pd.read_csv("answers.csv")
    assert answers.id.tolist() == table.id.tolist()
    assert answers.label.tolist() == (table.good >= report.decision.threshold).tolist()


def test_a_reweighted_model_gets_its_probabilities_back():
    old, new = binary(3000, share=0.1, m=1.5), binary(50_000, share=0.1, seed=1, m=1.5)
    truth, right = new.y_true, expit(logit(new.m) - logit(0.3) + logit(0.1))
    decision = reportgen.evaluate(old.assign(m=expit(logit(old.m) + 2))).decision
    answers = decision.apply(scores := expit(logit(new.m) + 2))
    assert brier_score_loss(truth, answers.probability) < 1.02 * brier_score_loss(truth, right)
    assert ((answers.label == "1") == (scores >= decision.threshold)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.drop(columns="good"), "no predictions of 'good'"),
        (lambda table: table.assign(good=table.good * 100), "another scale"),
        (lambda table: table.assign(good=table.good.mask(table.index == 7)), "line 9"),
    ],
)
def test_bad_predictions_write_nothing(change, cause):
    table = binary(good=2, poor=1)
    reportgen.evaluate(table).decision.save("d.json")
    result = run("apply", "d.json", saved(change(table.drop(columns="y_true"))), "-o", "answers.csv")
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["d.json", "m.csv"]


def test_a_missing_class_and_another_scale_are_refused():
    truth, logits, shares = three_classes()
    columns = pd.DataFrame(shares, columns=["proba_cat", "proba_dog", "proba_owl"])
    with pytest.raises(reportgen.InputError, match="owl"):
        reportgen.evaluate({"m": columns}, truth=truth).decision.apply(columns.iloc[:, :2])
    with pytest.raises(reportgen.InputError, match="between 0 and 1"):
        reportgen.evaluate({"m": logits[:, 0]}, truth=truth == "cat").decision.apply(shares[:, 0])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [({"format": 2}, "Upgrade"), ({"threshold": None}, "threshold is missing"), ({"treshold": 1}, "damaged")],
)
def test_a_damaged_or_later_decision_is_refused(edit, cause):
    write("d.json", json.dumps(reportgen.evaluate(binary(a=2)).decision.to_dict() | edit))
    with pytest.raises(reportgen.InputError, match=cause):
        reportgen.Decision.load("d.json")


def test_a_failed_build_leaves_the_decision_and_a_saved_report_gives_it():
    data = saved(binary(a=2, b=1))
    assert run("build", data, "-o", "r.html", "--decision", "d.json").returncode == 0
    before = Path("d.json").read_bytes()
    failed = run("build", data, "-o", "r.json", "--decision", "d.json", "--require", "f1>=0.99")
    assert (failed.returncode, "d.json is left as it is" in failed.stderr) == (3, True)
    assert reportgen.load("r.json").decision is None
    assert main(["render", "r.html", "--decision", "again.json"]) == 0
    assert Path("again.json").read_bytes() == before == Path("d.json").read_bytes()
    assert len(before) < 3000


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "formats").glob("*.json")), ids=lambda path: path.name)
def test_a_released_decision_opens_whole_and_answers_as_it_did(path):
    decision, content = reportgen.Decision.load(path), json.loads(path.read_text("utf-8"))
    flights = pd.read_csv(ROOT / "sample_data/flights/predictions.csv")
    assert decision.to_dict() == content
    assert (decision.apply(flights).label == "1").tolist() == (
        flights[content["model"]] >= content["threshold"]
    ).tolist()


def test_the_order_of_the_columns_breaks_no_tie():
    truth, _, shares = three_classes()
    votes = np.random.default_rng(0).multinomial(5, shares) / 5
    columns = pd.DataFrame(votes, columns=["proba_cat", "proba_dog", "proba_owl"])
    report = reportgen.evaluate({"m": columns}, truth=truth)
    answers = assert_reproduces(report, columns.iloc[:, ::-1].assign(patient_id=range(500)), truth)
    assert answers.id.tolist() == list(range(500))


@pytest.mark.parametrize("name", ["c", "score"])
def test_a_name_within_a_usual_column_does_not_claim_another_models_file(name):
    table = binary(good=2, poor=0.5)
    for file, column in ((name, "good"), ("other", "poor")):
        pd.DataFrame({"y_true": table.y_true, "y_score": table[column]}).to_csv(f"{file}.csv", index=False)
    decision = reportgen.evaluate([f"{name}.csv", "other.csv"]).decision
    assert decision.model == name
    with pytest.raises(reportgen.InputError, match=f"no predictions of '{name}'"):
        decision.apply("other.csv")
    assert decision.apply(["other.csv", f"{name}.csv"]).equals(decision.apply(f"{name}.csv"))


@pytest.mark.parametrize("name", ["answers.csv", "answers.parquet"])
def test_answers_that_were_private_stay_so(name):
    data = saved(binary(a=2))
    reportgen.evaluate(data).decision.save("d.json")
    Path(name).touch(0o600)
    assert main(["apply", "d.json", str(data), "-o", name]) == 0
    assert (Path(name).stat().st_mode & 0o777, Path(name).stat().st_size > 0) == (0o600, True)

"""Estimators go in as they are, and what was judged can be saved and verified."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, given_value, model, multilabel, record, refusal, results, run, saved, write
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, RepeatedStratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

import reportgen

MATRIX, Y = make_classification(600, 6, n_informative=4, random_state=0)
X = pd.DataFrame(MATRIX, columns=["a", "b", "c", "weight", "e", "id"])
THREE = make_classification(600, 6, n_informative=4, n_classes=3, random_state=0)


def test_each_kind_of_estimator():
    from lightgbm import LGBMClassifier

    words = np.array(["stay", "leave"])[Y]
    fitted = {
        "lightgbm": LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(X, words),
        "search": GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2).fit(X, words),
        "ridge": RidgeClassifier().fit(X, words),
    }
    found = record(fitted, features=X, truth=words, positive="leave", weight=np.ones(600) * 2)
    for name in ("lightgbm", "search"):
        assert given_value(found, "roc_auc", name) == pytest.approx(
            roc_auc_score(Y, fitted[name].predict_proba(X)[:, 0])
        )
    assert given_value(found, "roc_auc", "ridge") == pytest.approx(
        roc_auc_score(Y, -fitted["ridge"].decision_function(X))
    )
    assert found["segment_search"]["features"] == 6


def test_many_classes_several_labels_and_a_grid():
    grid = [RidgeClassifier(alpha).fit(*THREE) for alpha in (1.0, 500.0)]
    found = record(grid, features=THREE[0], truth=THREE[1])
    assert given_value(found, "f1", "RidgeClassifier(alpha=500.0)") == pytest.approx(
        f1_score(THREE[1], grid[1].predict(THREE[0]), average="macro")
    )
    labels = np.column_stack([Y, MATRIX[:, 0] > 0])
    fitted = OneVsRestClassifier(LogisticRegression()).fit(X, labels)
    assert given_value(record(fitted, features=X, truth=labels), "f1") == pytest.approx(
        f1_score(labels, fitted.predict(X), average="macro")
    )


def test_cross_validation_equals_scikit_learns_and_verifies():
    models = {"logit": LogisticRegression(), "tree": DecisionTreeClassifier(max_depth=3, random_state=0)}
    report = reportgen.evaluate(models, features=X, truth=Y, cv=3, learning_curves=True, save_predictions="p.csv")
    found, expected = report.to_dict(), cross_val_predict(models["logit"], X, Y, cv=3, method="predict_proba")
    assert given_value(found, "roc_auc", "logit") == pytest.approx(roc_auc_score(Y, expected[:, 1]))
    assert (len(found["folds"]), len(found["learning_curves"]), hasattr(models["logit"], "coef_")) == (3, 2, False)
    report.write("r.json")
    assert run("verify", "r.json").stdout.endswith("every number, recomputed with the recorded options.\n")


def test_groups_stay_whole_and_repeated_folds_count_each_row_once():
    options = {"features": X, "truth": Y, "group": np.arange(600) % 50}
    assert record(LogisticRegression(), cv=3, **options)["design"]["groups"] == 50
    assert "trains and tests on the group" in refusal(LogisticRegression(), cv=KFold(3), **options)
    found = record(LogisticRegression(), features=X, truth=Y, cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=2))
    assert (found["rows"], found["design"]["distinct_rows"]) == (1200, 600)


def test_what_is_missing_is_named():
    assert "Fit it first, or give cv=" in refusal({"m": LogisticRegression()}, features=X, truth=Y)
    assert "features=X" in refusal({"m": LogisticRegression().fit(X, Y)}, truth=Y)
    assert "cv= needs an estimator" in refusal({"m": MATRIX[:, 0]}, truth=Y, cv=3)


def test_validation_rows_in_each_simple_form():
    fitted = LogisticRegression().fit(X[:200], Y[:200])
    p, test = fitted.predict_proba(X)[:, 1], {"truth": Y[400:]}
    nested = model(record({"m": p[400:]}, validation={"m": {"y_true": Y[200:400], "y_score": p[200:400]}}, **test))
    assert model(record({"m": p[400:]}, validation=({"m": p[200:400]}, Y[200:400]), **test)) == nested
    assert model(record({"m": p[400:]}, validation={"y_true": Y[200:400], "m": p[200:400]}, **test)) == nested
    assert (
        model(record({"m": fitted}, features=X[400:], validation=(X[200:400], Y[200:400]), **test))["threshold"]
        == nested["threshold"]
    )


DATA, (TRUTH, SCORES) = binary(), multilabel()
SIDE = {"weight": np.arange(400) % 3 + 1, "slice": {"s": list("ab") * 200}, "cost_fp": 1, "cost_fn": np.arange(400)}
HELD = binary(seed=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        ({"p": DATA.good, "raw": DATA.fair * 9 - 4, "said": DATA.fair > 0.4}, {"truth": DATA.y_true, **SIDE}),
        ({"m": DATA.good}, {"truth": DATA.y_true, "validation": ({"m": HELD.good}, HELD.y_true)}),
        (
            {"m": LogisticRegression().fit(*THREE), "r": RidgeClassifier().fit(*THREE)},
            {"truth": THREE[1], "features": THREE[0]},
        ),
        (SCORES, {"truth": TRUTH}),
    ],
)
@pytest.mark.parametrize("name", ["p.csv", "p.parquet"])
def test_saved_predictions_give_the_same_report_and_it_verifies(inputs, options, name):
    report = reportgen.evaluate(inputs, save_predictions=name, **options)
    assert results(report.to_dict()) == results(record(inputs, **options))
    report.write("r.json")
    assert "every number" in run("verify", "r.json").stdout


def test_verify_says_plainly_when_it_recomputed_nothing():
    reportgen.evaluate(DATA).write("r.json")
    assert (
        run("verify", "r.json").stdout.splitlines()[-1] == "No number was recomputed, so the figures are NOT verified."
    )


def test_an_mlflow_run_gives_its_name():
    for at, name in enumerate(("good", "fair")):
        saved(DATA[["y_true"]].assign(y_score=DATA[name]), f"mlruns/1/{str(at) * 32}/artifacts/predictions.csv")
        write(f"mlruns/1/{str(at) * 32}/tags/mlflow.runName", f"{name}-otter-12")
    assert [each["name"] for each in record("mlruns/1")["models"]] == ["good-otter-12", "fair-otter-12"]

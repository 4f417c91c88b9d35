"""An estimator's labels as given are those of its own predict."""

import numpy as np
import pandas as pd
import pytest
from helpers import as_given, model, record, refusal, value
from pytest import approx
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, GroupKFold, TunedThresholdClassifierCV
from sklearn.svm import SVC, LinearSVC

X, Y = make_classification(600, 6, weights=[0.8], flip_y=0.1, random_state=0)


@pytest.mark.parametrize("kind", ["fixed", "tuned"])
def test_a_threshold_of_its_own_stays(kind):
    inner = LogisticRegression()
    wrapped = FixedThresholdClassifier(inner, threshold=0.15) if kind == "fixed" else TunedThresholdClassifierCV(inner)
    fitted = wrapped.fit(X, Y)
    own = model(record({"m": fitted}, features=X, truth=Y))
    assert own["threshold"] == getattr(fitted, "best_threshold_", 0.15)
    assert (own["confusion"], own["as_given"]) == (sk.confusion_matrix(Y, fitted.predict(X)).tolist(), None)


@pytest.mark.parametrize("estimator", [LinearSVC(), LogisticRegression(), RandomForestClassifier(4, random_state=0)])
def test_the_usual_cut_leaves_the_threshold_free(estimator):
    fitted = estimator.fit(X[:300], Y[:300])
    found = record({"m": fitted}, features=X[300:], truth=Y[300:], save_predictions="saved.csv")
    assert as_given(found)["confusion"] == sk.confusion_matrix(Y[300:], fitted.predict(X[300:])).tolist()
    assert model(found)["decision"]["source"] == "tuned"


@pytest.mark.parametrize("classes", [3, 4])
def test_margins_between_pairs_are_not_read_as_classes(classes):
    features, truth = make_classification(300, 8, n_informative=5, n_classes=classes, random_state=0)
    fitted = SVC(decision_function_shape="ovo").fit(features, truth)
    assert value(record({"m": fitted}, features=features, truth=truth), "accuracy") == fitted.score(features, truth)


@pytest.mark.parametrize("role", ["truth", "weight"])
def test_cross_validation_refuses_shuffled_indexes(role):
    given = {"truth": pd.Series(Y), "weight": pd.Series(np.ones(600))}
    given[role] = given[role].sample(frac=1, random_state=0)
    assert "different pandas indexes" in refusal({"m": LogisticRegression()}, features=pd.DataFrame(X), cv=3, **given)


def test_groups_reach_a_search_inside():
    search = GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=GroupKFold(2))
    found = record({"m": search}, features=X, truth=Y, cv=3, group=np.arange(600) // 10, learning_curves=True)
    assert (found["design"]["groups"], len(found["folds"])) == (60, 3)


def test_a_constant_label_is_no_obstacle():
    truth = np.column_stack([Y, np.zeros(600, int), X[:, 0] > 0])
    fitted = RandomForestClassifier(5, max_depth=3, random_state=0).fit(X, truth)
    scores = model(record({"m": fitted}, features=X, truth=truth))["per_class"]["0"]["metrics"]
    assert scores["roc_auc"]["value"] == approx(sk.roc_auc_score(Y, fitted.predict_proba(X)[0][:, 1]))

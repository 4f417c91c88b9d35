"""Columns that could be taken for something else."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, csv, given_value, model, multilabel, record, refusal, results, run, write
from pytest import approx
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score, roc_auc_score

import reportgen

TRUTH, SCORES = "0 0 1 1", ".1 .2 .8 .9"


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_multilabel_array_follows_the_order_of_the_truth(as_frame):
    truth, scores = multilabel()
    names = ["z", "a", "x"]
    given = {"truth": pd.DataFrame(truth, columns=names)} if as_frame else {"truth": truth, "classes": names}
    found = model(record({"m": scores["good"]}, **given))
    for at, name in enumerate(names):
        expected = roc_auc_score(truth[:, at], scores["good"][:, at])
        assert found["per_class"][name]["metrics"]["roc_auc"]["value"] == approx(expected)


@pytest.mark.parametrize(
    "feature",
    [
        {"p1": "19 3 14 2"},
        {"score_1": ".9 .1 .5 .2"},
        {"score": "690 730 640 820"},
        {"p1": ".9 .1 .5 .2", "p2": ".1 .9 .5 .8"},
        {"0": "0 1 0 1", "1": "1 0 1 0"},
    ],
)
def test_our_own_names_win_over_features(feature):
    assert given_value(record(csv(y_true=TRUTH, y_score=SCORES, **feature)), "roc_auc") == 1
    pycaret = csv(target=TRUTH, prediction_label=TRUTH, prediction_score=".9 .8 .8 .9", **feature)
    assert given_value(record(pycaret), "roc_auc") == 1


def test_a_feature_named_like_a_class_is_no_score():
    assert given_value(record(csv(y_true=TRUTH, y_pred=TRUTH, p1="19 3 14 2")), "roc_auc") is None


def test_two_columns_that_could_be_the_truth():
    assert "--truth" in refusal(csv(y=TRUTH, label="0 1 0 1", score=SCORES))
    assert given_value(record(csv(y="3.5 1.2 7.7 0.4", label=TRUTH, score=SCORES)), "roc_auc") == 1
    h2o = csv(predict="False False True True", **{"False": ".9 .8 .2 .1", "True": SCORES}, y="False False True True")
    assert given_value(record(h2o), "roc_auc") == 1


@pytest.mark.parametrize(("classes", "positive"), [([1, 2, 3], None), ([-1, 1], None), (["ham", "spam"], "spam")])
def test_numbered_columns_are_positions(classes, positive):
    shares = np.eye(len(classes)) * 0.7 + 0.3 / len(classes)
    given = {"truth": classes, "positive": positive}
    assert "--classes" in refusal({"m": pd.DataFrame(shares)}, **given)
    found = record({"m": pd.DataFrame(shares)}, classes=classes, **given)
    assert (len(found["classes"]), given_value(found, "f1"), given_value(found, "roc_auc")) == (len(classes), 1, 1)


def test_an_array_is_not_shifted_by_an_absent_class():
    assert "--classes" in refusal({"m": np.eye(4)[:3]}, truth=[1, 2, 3])


def test_two_logits_rank_as_their_softmax():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    logits = np.eye(2)[truth] + rng.normal(size=(200, 2)) + rng.normal(0, 5, (200, 1))
    assert given_value(record({"m": logits}, truth=truth), "roc_auc") == approx(
        roc_auc_score(truth, softmax(logits, 1)[:, 1])
    )


@pytest.mark.parametrize("options", [{"slice": "y_pred"}, {"slice": "y_score"}, {"prediction": "y_pred"}])
def test_naming_one_output_keeps_the_whole_model(options):
    path = csv(y_true=TRUTH, y_pred="0 1 1 1", y_score=SCORES)
    assert record(path, **options)["models"] == record(path)["models"]


@pytest.mark.parametrize(
    "columns",
    [
        {"obs": "no yes yes no", "pred": "no yes NA no"},
        {"obs": "no yes NA no", "pred": "no yes yes no"},
        {"obs": "no yes yes no", "pred": "no yes yes no", "g": "1 2 NA 3"},
    ],
)
def test_na_is_a_gap_where_it_cannot_be_a_class(columns):
    options = {"group": "g"} if "g" in columns else {}
    assert "line 4" in refusal(csv(**columns), **options)
    found = record(csv(**columns), drop_incomplete=True, **options)
    assert (found["task"], found["rows"]) == ("binary", 3)


def test_na_among_words_is_a_class_with_a_notice():
    assert "'NA' is read as a class" in str(record(csv(obs="a b NA", pred="a b NA"))["provenance"]["notices"])
    assert "line 4" in refusal(csv(obs="a b c", pred="a b NA"))


@pytest.mark.parametrize("saved", [None, "parquet", "feather"])
def test_pandas_periods_and_intervals_are_levels(saved):
    data = binary(60).assign(month=np.repeat(pd.period_range("2020-01", periods=2, freq="M"), 30))
    if saved is None:
        found = record(data.assign(age=pd.cut(range(60), [-1, 9, 59])), slice=["month", "age"])
        assert [each["level"] for each in found["slices"]] == ["2020-01", "2020-02", "(-1, 9]", "(9, 59]"]
    else:  # in a process that has not yet met pandas' types
        getattr(data, f"to_{saved}")(f"m.{saved}")
        assert run("build", f"m.{saved}", "--slice", "month", "-o", "r.json").returncode == 0
        assert [each["level"] for each in reportgen.load("r.json").to_dict()["slices"]] == ["2020-01", "2020-02"]


SAVERS = {
    "savetxt.txt": lambda data, path: np.savetxt(path, data, header=" ".join(data)),
    "savetxt.csv": lambda data, path: np.savetxt(path, data, header=",".join(data), delimiter=","),
    "r.tsv": lambda data, path: data.to_csv(path, sep="\t", index_label=False),
    "split.json": lambda data, path: data.to_json(path, orient="split"),
    "index.json": lambda data, path: data.to_json(path, orient="index"),
}


@pytest.mark.parametrize("name", SAVERS)
def test_other_ways_to_save_a_table(name):
    data = binary(30).round(4).assign(id=range(30))
    SAVERS[name](data, name)
    found, clean = record(name), record(data)
    assert results(found) == results(clean)
    assert found["provenance"]["fingerprint"] == clean["provenance"]["fingerprint"]


def test_a_first_line_of_numbers_is_no_header():
    found = record(write("m.csv", "0.9\n0.2\n0.7\n"), labels=write("y.csv", "1\n0\n0\n"))
    assert (found["rows"], given_value(found, "roc_auc")) == (3, 1)
    assert "--names" in refusal(write("m.csv", "0.1,0.9\n0.8,0.2\n0.3,0.7\n"), labels="y.csv")
    assert given_value(record("m.csv", labels=csv("y.csv", y_true="1 0 0"), names="proba_0,proba_1"), "roc_auc") == 1


def test_two_folders_of_the_same_models():
    for name in ("v1/a.csv", "v1/b.csv", "v2/a.csv", "v2/b.csv"):
        csv(name, y_true=TRUTH, y_score=SCORES)
    assert [each["name"] for each in record(["v1", "v2"])["models"]] == ["v1/a", "v1/b", "v2/a", "v2/b"]
    assert "validation_overlap" in codes(record("v1", validation="v1"))


def test_one_labels_file_serves_validation_only_under_other_ids():
    data = binary(400).assign(id=range(400))
    test, held = data[:200], data[200:]
    scores = {"validation": held.drop(columns="y_true"), "labels": data[["id", "y_true"]]}
    assert results(record(test.drop(columns="y_true"), **scores)) == results(record(test, validation=held))
    assert "no model has a prediction for 5 ids" in refusal(test[5:].drop(columns="y_true"), **scores)
    restarted = {"validation": held.drop(columns="y_true").assign(id=range(200)), "labels": test[["id", "y_true"]]}
    assert "those of the test rows" in refusal(test.drop(columns="y_true"), **restarted)


def test_validation_scores_on_another_scale():
    held = binary(seed=1)
    assert "one scale" in refusal(binary(), validation=held.assign(good=held.good * 100), score=["good", "fair"])


@pytest.mark.parametrize("saved", [lambda scores: scores.round(3), lambda scores: scores.astype("float32")])
def test_overlap_shows_at_another_precision(saved):
    data = binary()
    assert "validation_overlap" in codes(record(data, validation=data.assign(good=saved(data.good))))
    assert "validation_overlap" not in codes(record(data, validation=saved(binary(seed=1))))


@pytest.mark.parametrize("names", [("p0", "p1"), ("score_0", "score_1")])
def test_numbered_models_are_not_taken_for_classes(names):
    assert "--score" in refusal(csv(y_true=TRUTH, **dict(zip(names, (SCORES, ".3 .2 .7 .6"), strict=True))))


def test_a_raw_score_named_for_its_class():
    assert given_value(record(csv(label="ham ham spam spam", score_spam="-3 -1 2 4")), "roc_auc") == 1


def test_classes_are_followed_or_the_conflict_is_named():
    assert "another order" in refusal({"m": pd.DataFrame([[0.2, 0.8], [0.9, 0.1]])}, truth=[0, 1], classes=[1, 0])
    assert "--classes" in refusal({"m": pd.DataFrame(np.eye(3)[:2])}, truth=[1, 2])
    truth = pd.DataFrame({"z": [1, 0, 1], "b": [0, 1, 1]})
    assert given_value(record({"m": truth[["b", "z"]].to_numpy()}, truth=truth, classes=["b", "z"]), "f1") == 1


@pytest.mark.parametrize(("scale", "threshold"), [(lambda p: np.floor(100 * p), 50), (np.log, np.log(0.5))])
def test_a_threshold_applies_to_percentages_and_log_probabilities_as_saved(scale, threshold):
    data = binary()
    found = record({"m": scale(np.c_[1 - data.good, data.good])}, truth=data.y_true, threshold=threshold)
    assert given_value(found, "f1") == approx(f1_score(data.y_true, data.good >= 0.5))


@pytest.mark.parametrize("header", ["Actual Class", "true label"])
def test_one_column_with_spaces_stays_one(header):
    labels = write("y.csv", f"{header}\nvery bad\nvery good\nvery bad\n")
    found = record(csv(y_score=".1 .9 .2"), labels=labels, positive="very good")
    assert (found["classes"], given_value(found, "f1")) == (["very bad", "very good"], 1)


def test_an_unnamed_last_column_is_not_taken_for_row_names():
    assert "line 2" in refusal(write("m.tsv", "y_score\ty_true\n.1\t0\t1\n.9\t1\t1\n.2\t0\t0\n"))


def test_a_workbook_with_labelled_titles_and_a_totals_row():
    rows = [
        ["Model", "forest", None],
        ["Target", "spam", None],
        ["y_true", "a", "b"],
        *[[at % 2, at % 2 / 2, 0.4] for at in range(12)],
    ]
    pd.DataFrame(rows).to_excel("m.xlsx", header=False, index=False)
    assert given_value(record("m.xlsx"), "roc_auc", "a") == 1
    pd.DataFrame([*rows, [6, 3, 4.8]]).to_excel("m.xlsx", header=False, index=False)
    assert "totals row" in refusal("m.xlsx")


def test_numbered_label_columns_are_not_class_scores():
    assert len(record(csv(y_true="0 1 2 2", pred_0="0 1 1 2", pred_1="0 2 2 1", pred_2="1 0 2 0"))["models"]) == 3


def test_a_class_that_the_truth_lacks_is_found_beside_features():
    found = record(csv(truth="cat dog", cat=".7 .1", dog=".2 .6", fox=".1 .3", humidity=".5 .9"))
    assert (found["classes"], given_value(found, "f1")) == (["cat", "dog", "fox"], 1)


def test_h2o_output_beside_features_that_start_with_p():
    columns = {"y_true": [0, 0, 1, 1], "predict": [0, 0, 1, 1], "p0": [0.9, 0.8, 0.2, 0.1], "p1": [0.1, 0.2, 0.8, 0.9]}
    found = record(pd.DataFrame(columns).assign(price=[3, 9, 1, 4], plan=list("abab")), slice="plan")
    assert (found["classes"], given_value(found, "roc_auc"), len(found["slices"])) == (["0", "1"], 1, 1)


def test_an_estimator_needs_features():
    assert "features=X" in refusal({"m": DummyClassifier()}, truth=[0, 1])

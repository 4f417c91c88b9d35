"""Small inputs that evaluation tools have got wrong."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import codes, csv, given_value, model, record, refusal, write
from pytest import approx
from sklearn.metrics import auc

from reportgen.cli import main


@pytest.mark.parametrize("other", ["ok", "allowed"])
@pytest.mark.parametrize("layout", ["lone", "first", "last"])
def test_probabilities_bind_by_name(other, layout):
    fraud, rest = {"proba_fraud": ".9 .6 .2 .4 .1"}, {f"proba_{other}": ".1 .4 .8 .6 .9"}
    columns = {"lone": fraud, "first": fraud | rest, "last": rest | fraud}[layout]
    found = record(
        csv(y_true=f"fraud {other} {other} fraud {other}", **columns), positive=None if layout == "lone" else "fraud"
    )
    curves = model(found)["curves"]
    assert (given_value(found, "roc_auc"), given_value(found, "f1"), auc(curves["fpr"], curves["tpr"])) == approx(
        (5 / 6, 0.5, 5 / 6), abs=1e-5
    )


def test_an_unnamed_positive_class_is_refused():
    message = refusal(csv(y_true="fraud ok ok fraud ok", y_score=".9 .6 .2 .4 .1"))
    assert "--positive fraud or --positive ok" in message
    assert "--positive" in message


def test_reversed_scores_are_never_flipped():
    found = record(csv(y_true="0 0 1 1", y_score=".9 .8 .2 .1"))
    assert given_value(found, "roc_auc") == 0
    assert codes(found, "m") == {"reversed_scores"}


def test_confidence_in_the_predicted_label():
    assert (
        given_value(
            record(csv(y_true="0 0 1 1", prediction_label="0 0 1 1", prediction_score=".99 .9 .6 .8")), "roc_auc"
        )
        == 1
    )
    assert codes(record(csv(y_true="0 0 1 1", y_pred="0 0 1 1", y_score=".99 .9 .6 .8")), "m") == {
        "labels_contradict_scores"
    }


def test_twelve_classes_in_text_order():
    truth = list(range(1, 13)) * 2
    found = record(
        csv(
            y_true=truth,
            **{f"proba_{label}": [int(each == label) for each in truth] for label in sorted(range(1, 13), key=str)},
        )
    )
    assert (given_value(found, "f1"), given_value(found, "roc_auc")) == (1, 1)


def test_a_model_with_labels_only_is_ranked_on_f1():
    files = [csv(f"{name}.csv", y_true="0 0 1 1", y_score=".1 .6 .7 .8") for name in "ab"] + [
        csv("c.csv", y_true="0 0 1 1", y_pred="0 0 1 1")
    ]
    found = record(files)
    assert (found["rankings"]["f1"]["order"], found["rankings"]["roc_auc"]["order"]) == (["c", "a", "b"], ["a", "b"])
    assert "labels only" in model(found, "c")["metrics"]["roc_auc"]["reason"]


def test_one_unreadable_file_stops_the_report(capsys, tmp_path):
    files = [csv(f"{name}.csv", y_true="0 1", y_score=".1 .6") for name in "ab"] + [
        write("c.parquet", b"PAR1 and then nothing")
    ]
    assert main(["build", *files, "-o", write("report.html", "older")]) == 2
    assert "c.parquet" in capsys.readouterr().err
    assert (tmp_path / "report.html").read_text() == "older"


def test_one_class():
    assert given_value(record(csv(y_true="1 1 1", y_score=".2 .6 .9")), "roc_auc") is None
    found = record(csv(y_true=[1, 1, 0, 1] * 3, y_score=[0.2, 0.6, 0.3, 0.9] * 3, s=list("aabb") * 3), slice="s")
    assert [level["models"]["m"]["roc_auc"]["value"] for level in found["slices"]] == [None, 1]


def test_averages_run_over_the_classes_in_the_truth():
    absent = record(csv(y_true="a a b b", proba_a=".8 .8 .1 .1", proba_b=".1 .1 .8 .8", proba_c=".1 .1 .1 .1"))
    assert (given_value(absent, "f1"), absent["design"]["absent_classes"]) == (1, ["c"])
    assert given_value(record(csv(y_true="a b c", y_pred="a b b")), "f1") == approx(5 / 9)
    stray = record(csv(y_true="a a b b", y_pred="a c b b"))
    assert (given_value(stray, "f1"), model(stray)["confusion"][0]) == (approx(5 / 6), [1, 0, 1])


@pytest.mark.parametrize(
    ("truth", "scores", "options", "expected"),
    [
        ("1 0", ".1 .9", {}, {"f1": 0}),
        (
            "0 0 1 1",
            "40 41 42 43",
            {},
            {"roc_auc": 1, "brier": None, "log_loss": None, "calibration_slope": None, "f1": None},
        ),
        ("1" + " 0" * 9, ".5" + " .5" * 9, {}, {"roc_auc": 0.5, "average_precision": 0.1}),
        ("0 1 0 1", "1e-12 3e-12 2e-12 4e-12", {}, {"roc_auc": 1}),
        ("0 1 1 1", ".2 .5 .5 .9", {"threshold": 0.5}, {"f1": 1}),
        ("0 1 1", ".2 .5 .9", {"threshold": 2}, {"precision": None, "recall": 0, "f1": 0}),
    ],
)
def test_values(truth, scores, options, expected):
    found = record(csv(y_true=truth, y_score=scores), **options)
    assert {name: given_value(found, name) for name in expected} == approx(expected)


def test_ties_in_every_row_order():
    for rows in itertools.permutations([(1, 0.7), (0, 0.7), (1, 0.9), (0, 0.1)]):
        assert given_value(record(pd.DataFrame(rows, columns=["y_true", "y_score"])), "roc_auc") == 0.875


def test_ids_join_rows():
    found = record(
        [
            csv("a.csv", id="1 2 3", y_true="0 1 1", y_score=".1 .4 .9"),
            csv("b.csv", id="3 1 2", y_true="1 0 1", y_score=".9 .1 .4"),
        ]
    )
    assert model(found, "a")["metrics"] == model(found, "b")["metrics"]


@pytest.mark.parametrize(
    ("ids", "truth", "said"),
    [
        ("1 2 2", "0 1 1", "line 4, column 'id': 1 duplicate id, such as '2'"),
        ("1 2 4", "0 1 1", "lacks 1 id of a.csv, such as '3'"),
        ("3 2 1", "0 1 0", "(id '3')"),
    ],
)
def test_ids_that_do_not_match_are_refused(ids, truth, said):
    assert said in refusal(
        [
            csv("a.csv", id="1 2 3", y_true="0 1 1", y_score=".1 .4 .9"),
            csv("b.csv", id=ids, y_true=truth, y_score=".9 .1 .4"),
        ]
    )


@pytest.mark.parametrize("labels", ["0.0 1.0 1.0", '"0" "1" "1"', "False True True", "FALSE TRUE true"])
def test_spellings_of_0_and_1_match(labels):
    found = record(csv(y_true="0 1 1", y_pred=labels))
    assert (found["classes"], given_value(found, "f1")) == (["0", "1"], 1)


@pytest.mark.parametrize(
    ("truth", "said"), [("cat dog", "do not overlap"), ("1 2", "two numberings"), ("-1 1", "two numberings")]
)
def test_other_label_sets_are_refused(truth, said):
    assert said in refusal(csv(y_true=truth, y_pred="0 1"))


@pytest.mark.parametrize("labels", ["None NA null Mild", "01 1 001"])
def test_labels_are_text(labels):
    assert sorted(record(csv(y_true=labels, y_pred=labels))["classes"]) == sorted(labels.split())


def test_case_and_spaces_merge_with_a_notice():
    path = csv(y_true=["Spam", "spam", "spam ", "ham"], y_pred=["spam", "spam", "spam", "ham"])
    found = record(path, positive="spam")
    assert (found["classes"], given_value(found, "f1")) == (["ham", "spam"], 1)
    assert "merged" in found["provenance"]["notices"][0]
    assert len(record(path, keep_case=True)["classes"]) == 3
    assert sorted(record(csv(y_true="a A b", proba_a="1 0 0", proba_A="0 1 0", proba_b="0 0 1"))["classes"]) == [
        "A",
        "a",
        "b",
    ]


def test_probabilities_that_do_not_add_up():
    def thirds(cell):
        return record(csv(y_true="a b c", **{f"proba_{label}": [cell] * 3 for label in "cab"}))

    assert given_value(thirds(0.333), "brier") is not None
    assert [row[2] for row in model(thirds(0.333))["confusion"]] == [1, 1, 1]  # the first column wins a tie
    halves = record(csv(y_true="a b c", proba_a=".3 .1 .1", proba_b=".1 .3 .1", proba_c=".1 .1 .3"))
    assert (given_value(halves, "brier"), given_value(halves, "roc_auc")) == (None, 1)
    assert "not_probabilities" in codes(halves)


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "NA"])
@pytest.mark.parametrize("column", ["y_score", "forest"])
def test_a_missing_score(cell, column):
    files = [
        csv("a.csv", y_true="0 1 1 0", **{column: [0.1, cell, 0.8, 0.3]}),
        csv("b.csv", y_true="0 1 1 0", y_score=".1 .2 .8 .3"),
    ]
    assert f"a.csv, line 3, column '{column}'" in refusal(files)
    found = record(files, drop_incomplete=True)
    assert (found["rows"], found["provenance"]["rows_dropped"], given_value(found, "f1", "b")) == (3, 1, 1)


def test_a_float32_score_reaches_its_threshold():
    assert given_value(record({"m": np.array([0.7, 0.1], np.float32)}, truth=[1, 0], threshold=0.7), "f1") == 1


def test_large_counts_do_not_overflow():
    counts = [54_000, 54_000, 6000, 6000]
    assert given_value(
        record({"m": np.repeat([1, 0, 1, 0], counts)}, truth=np.repeat([1, 0, 0, 1], counts)), "mcc"
    ) == approx(0.8)


def test_one_positive_row_has_an_auc_without_an_interval():
    found = model(record(csv(y_true="0 0 0 1", y_score=".1 .2 .9 .5")))["metrics"]["roc_auc"]
    assert (found["value"], found["low"]) == (approx(2 / 3), None)

"""Frames and arrays from Python."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import binary, given_value, model, multiclass, multilabel, record, refusal, results

DATA = binary(60)
Y, P = DATA.y_true.to_numpy(), DATA.good.to_numpy()
EXPECTED = model(record({"m": P}, truth=Y))["metrics"]
COLUMNS = {name: DATA[name].to_numpy() for name in DATA}


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        DATA.convert_dtypes(),
        DATA.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_kinds_of_table(table):
    assert results(record(table)) == results(record(DATA))


@pytest.mark.parametrize(
    "truth",
    [
        Y.tolist(),
        Y == 1,
        Y * 1.0,
        Y[:, None],
        2 * Y - 1,
        pd.Series(Y, dtype="Int64"),
        pd.Series(Y == 1, dtype="boolean"),
        pd.Categorical(Y, [1, 0, 7]),
        pd.Series(np.where(Y, "yes", "no"), dtype="category"),
        pl.Series(np.where(Y, "yes", "no")).cast(pl.Categorical),
        pa.array(Y),
        pd.DataFrame({"y": Y}),
    ],
)
def test_kinds_of_truth(truth):
    assert model(record({"m": P}, truth=truth))["metrics"] == EXPECTED


@pytest.mark.parametrize(
    "scores",
    [
        P.tolist(),
        P[:, None],
        pd.Series(P),
        pl.Series(P),
        np.column_stack([1 - P, P]),
        np.column_stack([1 - P, P]).tolist(),
        pd.DataFrame({1: P, 0: 1 - P}),
        {"y_score": P},
    ],
)
def test_kinds_of_score(scores):
    assert model(record({"m": scores}, truth=Y))["metrics"] == EXPECTED


def test_integer_scores_are_not_taken_for_labels():
    assert given_value(record({"m": [40, 41, 42, 43]}, truth=[0, 0, 1, 1]), "roc_auc") == 1


def test_a_matrix_needs_its_classes_unless_they_are_numbers():
    data = multiclass()["good"]
    matrix = data.iloc[:, :0:-1].to_numpy()
    assert "classes=" in refusal({"model": matrix}, truth=data.y_true)
    assert results(record({"model": matrix}, truth=data.y_true, classes=np.array(list("dcba")))) == results(
        record(data)
    )
    assert "classes=" in refusal({"m": np.eye(12)}, truth=[str(at) for at in range(12)])
    assert given_value(record({"m": np.eye(12)}, truth=range(12)), "f1") == 1


def test_multilabel_matrices():
    truth, scores = multilabel()
    expected = results(record({"m": scores["good"]}, truth=truth, classes=list("xyz")))
    per_label = [np.column_stack([1 - column, column]) for column in scores["good"].T]
    assert results(record({"m": per_label}, truth=truth, classes=list("xyz"))) == expected
    frames = [pd.DataFrame(each, columns=list("xyz")) for each in (truth, scores["good"])]
    assert results(record({"m": frames[1][list("zxy")]}, truth=frames[0])) == expected


def test_different_indexes_are_not_paired_silently():
    assert "indexes" in refusal({"m": DATA.good[::-1]}, truth=DATA.y_true)
    assert "indexes" in refusal({"a": DATA.good, "b": DATA.fair[::-1]}, truth=Y)
    assert "indexes" in refusal({"m": P}, truth=DATA.y_true, weight=DATA.fair[::-1])
    named = DATA.rename_axis("id")
    assert model(record({"m": named.good[::-1]}, truth=named.y_true))["metrics"] == EXPECTED


def test_inputs_are_never_modified():
    scores, matrix, frame = P.copy(), np.column_stack([1 - P, P]), DATA.copy()
    scores[3] = np.inf
    before = scores.copy(), matrix.copy()
    record(
        {"a": scores, "b": matrix, "c": frame[["fair"]]}, truth=frame.y_true, weight=frame.good, drop_incomplete=True
    )
    assert np.array_equal(scores, before[0])
    assert np.array_equal(matrix, before[1])
    assert frame.equals(DATA)


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        (P[:10], "has 10"),
        ([], "no rows"),
        (np.zeros((60, 2, 2)), "shape"),
        (None, "shape"),
        ([[0.1, 0.9], [1.0]], "rectangular"),
    ],
)
def test_refusals(scores, said):
    assert said in refusal({"m": scores}, truth=Y)

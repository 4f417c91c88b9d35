"""Files as other tools save them give the figures that scikit-learn gives on the clean data."""

import json
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from helpers import (
    as_given,
    binary,
    doubts,
    given_value,
    multiclass,
    multilabel,
    record,
    refusal,
    results,
    saved,
    write,
)
from sklearn.metrics import f1_score, roc_auc_score

ONE = binary(300, y_score=2)
THREE = multiclass(300, "abc")["good"]
P, CODES = THREE.iloc[:, 1:].to_numpy(), pd.Index(list("abc")).get_indexer(THREE.y_true)


def figures(found):
    return pytest.approx((given_value(found, "f1"), given_value(found, "roc_auc")))


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_counts_give_every_figure_of_the_expanded_rows(engine):
    rows = ONE.round(1)
    counted = record(saved(rows.value_counts().rename("n").reset_index()), count="n", engine=engine)
    ours, theirs = (as_given(each)["metrics"] for each in (counted, record(saved(rows), engine=engine)))
    assert counted["rows"] == 300
    for name in ("f1", "roc_auc", "precision", "brier"):
        assert [ours[name][key] for key in ("value", "low", "high")] == pytest.approx(
            [theirs[name][key] for key in ("value", "low", "high")]
        )


def test_counts_that_nobody_named_are_doubted():
    assert "--count n" in doubts(record(binary(3000, y_score=2).round(1).value_counts().rename("n").reset_index()))


def test_a_file_without_a_header_and_rows_deep_in_json():
    clean = results(record(saved(ONE)))
    assert results(record(write("m.csv", ONE.to_csv(index=False, header=False)), names="y_true,y_score")) == clean
    deep = write("m.json", json.dumps({"run": {"rows": ONE.to_dict("records"), "tags": [{"a": 1}]}}))
    assert figures(record(deep, records="run.rows")) == figures(clean).expected


@pytest.mark.parametrize(("name", "scale"), [("prob_pct", lambda p: 100 * p), ("log_prob", np.log)])
def test_scores_on_other_scales(name, scale):
    found = record(ONE[["y_true"]].assign(**{name: scale(ONE.y_score)}))
    assert (f1_score(ONE.y_true, ONE.y_score >= 0.5), roc_auc_score(ONE.y_true, ONE.y_score)) == figures(found)


@pytest.mark.parametrize("written", ["|".join, str, json.dumps])
def test_label_sets_in_one_cell(written):
    truth, scores = multilabel()
    said = scores["good"] > 0.5

    def cells(marks):
        return [written([name for name, on in zip("abc", row, strict=True) if on]) for row in marks]

    found = record(saved(pd.DataFrame({"id": range(len(truth)), "y_true": cells(truth), "y_pred": cells(said)})))
    assert (found["task"], given_value(found, "f1")) == (
        "multilabel",
        pytest.approx(f1_score(truth, said, average="macro")),
    )
    assert given_value(found, "accuracy") == pytest.approx((truth == said).all(1).mean())


def test_each_label_is_judged_where_it_is_known():
    truth, scores = multilabel(600)
    known, p = np.random.default_rng(5).random(truth.shape) > [0, 0.3, 0.6], scores["good"]
    columns = {f"y_true_{at}": np.where(known[:, at], truth[:, at], np.nan) for at in range(3)}
    found = record(saved(pd.DataFrame(columns | {f"proba_{at}": p[:, at] for at in range(3)})))
    own = [(truth[rows, at], p[rows, at]) for at, rows in enumerate(known.T)]
    assert tuple(np.mean([(f1_score(y, each >= 0.5), roc_auc_score(y, each)) for y, each in own], 0)) == figures(found)


def test_the_result_of_a_hugging_face_trainer():
    result = namedtuple("PredictionOutput", "predictions label_ids metrics")(np.log(P) + 3, CODES, {})
    config = write("config.json", json.dumps({"id2label": {"0": "sad", "1": "calm", "2": "glad"}}))
    found = record({"bert": result}, classes=config)
    assert sorted(found["classes"]) == ["calm", "glad", "sad"]
    assert (f1_score(CODES, P.argmax(1), average="macro"), roc_auc_score(CODES, P, multi_class="ovr")) == figures(found)


def test_one_hot_truth_under_any_names():
    table = pd.get_dummies(THREE.y_true, prefix="is", dtype=int).join(THREE.iloc[:, 1:])
    assert figures(record(THREE)).expected == figures(record(table))


def test_a_delta_table_lacks_its_deleted_rows():
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake("table", binary(500, seed=1, y_score=0.1))
    deltalake.write_deltalake("table", ONE, mode="overwrite")
    found = record("table")
    assert found["rows"] == 300 and figures(record(ONE)).expected == figures(found)


@pytest.mark.parametrize("name", ["m.csv", "m.xlsx"])
def test_a_row_without_labels_is_not_skipped_in_silence(name):
    table = pd.DataFrame({"y_true": ["a;b", "", "b", "a;c", "c"] * 20, "y_pred": ["a", "", "b;c", "a;c", "c"] * 20})
    save = getattr(pd.DataFrame, "to_csv" if name == "m.csv" else "to_excel")
    save(table, name, index=False)
    assert "20 rows with nothing in any cell" in refusal(name)
    save(table.assign(id=range(100)), name, index=False)
    assert given_value(record(name), "accuracy") == 0.6


def test_a_grid_whose_models_are_named_by_their_settings():
    data = binary(200, a=2, b=1)
    parts = [
        pd.DataFrame({"id": range(200), "model": str({"C": c, "depth": 3}), "y_true": data.y_true, "y_score": own})
        for c, own in ((0.1, data.a), (0.5, data.b))
    ]
    assert len(record(saved(pd.concat(parts)))["models"]) == 2

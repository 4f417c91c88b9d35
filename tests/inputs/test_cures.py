"""Shapes that people save, and the options that mend a reading."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import (
    as_given,
    binary,
    codes,
    csv,
    doubts,
    given_value,
    model,
    multiclass,
    multilabel,
    record,
    refusal,
    results,
    saved,
    write,
)
from pyarrow import parquet
from pytest import approx
from sklearn import metrics

from reportgen.cli import main

DATA = binary(120)
Y, P = DATA.y_true, DATA.good
ONE = pd.DataFrame({"y_true": Y, "y_score": P})
CLASSES = ["-low", "_other_", "very high"]
MANY = multiclass(120, CLASSES)["good"]
TRUE, SHARES = MANY[["y_true"]], MANY.iloc[:, 1:].set_axis(CLASSES, axis=1)


def metrics_of(inputs, **options):
    found = record(inputs, **options)
    assert not doubts(found)
    return {name: each["value"] for name, each in as_given(found)["metrics"].items()}


@pytest.mark.parametrize("header", ["proba_{}", "{}", "{}_prob", "P(y={})", "Wahrscheinlichkeit {}", ".pred_{}"])
def test_headers_that_differ_by_the_classes(header):
    one_hot = pd.get_dummies(TRUE.y_true, prefix="is", dtype=int)
    table = pd.concat([TRUE, one_hot, SHARES.rename(columns=header.format)], axis=1)
    assert metrics_of(table)["roc_auc"] == approx(metrics.roc_auc_score(TRUE.y_true, SHARES, multi_class="ovr"))


def test_each_set_of_class_columns_in_a_wide_file_is_a_model():
    table = pd.DataFrame({"y_true": Y, "good_0": 1 - P, "good_1": P, "fair_0": 1 - DATA.fair, "fair_1": DATA.fair})
    assert results(record(table)) == results(record(DATA))


MAPS = SHARES.to_dict("records")
LISTS = [[{"label": label, "score": score} for label, score in row.items()] for row in MAPS]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(MAPS),
        pa.array([list(row.items()) for row in MAPS], pa.map_(pa.string(), pa.float64())),
        pa.array(LISTS),
        pa.array(map(str, MAPS)),
        pa.array(map(json.dumps, LISTS)),
    ],
)
def test_maps_from_class_to_probability(cells):
    parquet.write_table(pa.table({"y_true": TRUE.y_true, "out": cells}), "m.parquet")
    assert metrics_of("m.parquet") == approx(metrics_of(MANY))


@pytest.mark.parametrize("rows", [MAPS, LISTS])
def test_bare_maps(rows):
    assert metrics_of({"m": rows}, truth=TRUE.y_true) == approx(metrics_of(MANY))
    assert metrics_of(write("m.json", json.dumps(rows)), labels=TRUE) == approx(metrics_of(MANY))


def test_two_logits_give_labels():
    offset = np.random.default_rng(0).normal(size=120)
    found = metrics_of(pd.DataFrame({"label": Y, "logit_0": offset, "logit_1": offset + np.log(P / (1 - P))}))
    assert (found["f1"], found["roc_auc"]) == approx((metrics.f1_score(Y, P > 0.5), metrics.roc_auc_score(Y, P)))


@pytest.mark.parametrize("submitted", [P, (P > 0.5) * 1])
def test_a_submission_has_the_header_of_its_solution(submitted):
    solution = pd.DataFrame({"id": range(120), "Survived": Y})
    found = metrics_of(solution.assign(Survived=submitted)[::-1], labels=solution, truth="Survived")
    assert found["f1"] == approx(metrics.f1_score(Y, P > 0.5))


def test_a_truth_that_disagrees_beside_scores_is_still_refused():
    assert "disagree on the true label of 1 row" in refusal(
        ONE.assign(y_true=Y.mask(Y.index == 3, 1 - Y)), labels=ONE[["y_true"]]
    )


def test_multilabel_files_with_the_same_headers():
    truth, scores = multilabel()
    frames = [pd.DataFrame(each, columns=list("xyz")) for each in (truth, scores["good"])]
    found = metrics_of(saved(frames[1]), labels=saved(frames[0], "y.csv"))
    assert found["roc_auc"] == approx(metrics.roc_auc_score(truth, scores["good"]))


@pytest.mark.parametrize("classes", [["no", "yes"], list("abc")])
def test_an_answer_that_is_no_class_is_wrong(classes):
    rng = np.random.default_rng(0)
    truth = rng.choice(classes, 300)
    tidy = np.where(rng.random(300) < 0.8, truth, rng.choice(classes, 300))
    chatty = np.where(rng.random(300) < 0.1, "unsure", tidy)
    found = record({"tidy": tidy, "chatty": chatty}, truth=truth)
    assert (found["classes"], codes(found, "chatty"), codes(found, "tidy")) == (classes, {"invalid_answers"}, set())
    averaged = {"labels": classes[-1:] if len(classes) == 2 else classes, "average": "macro"}
    expected = {
        "f1": metrics.f1_score(truth, chatty, **averaged),
        "precision": metrics.precision_score(truth, chatty, **averaged),
        "accuracy": metrics.accuracy_score(truth, chatty),
        "balanced_accuracy": metrics.recall_score(truth, chatty, labels=classes, average="macro"),
        "mcc": metrics.matthews_corrcoef(truth, chatty),
        "cohen_kappa": metrics.cohen_kappa_score(truth, chatty),
        "invalid_rate": np.mean(chatty == "unsure"),
    }
    assert {name: given_value(found, name, "chatty") for name in expected} == approx(expected)
    assert (
        model(found, "chatty")["confusion"]
        == metrics.confusion_matrix(truth, chatty, labels=[*classes, "unsure"])[:-1].tolist()
    )
    assert given_value(found, "f1", "tidy") == given_value(record({"tidy": tidy}, truth=truth), "f1")


def test_blank_answers():
    path = csv(y_true="0 0 1 1", y_pred=[0, "", 1, ""])
    assert "--blank-is-wrong" in refusal(path)
    found = metrics_of(path, blank_is_wrong=True, cost_fp=1, cost_fn=3)
    assert [found[name] for name in ("accuracy", "precision", "specificity", "expected_cost")] == [0.5, 1, 0.5, 1000]
    assert main(["build", path, "--blank-is-wrong", "-o", "r.html"]) == 0
    assert "No class" in Path("r.html").read_text("utf-8")


def test_a_map_renames_all_at_once():
    path = csv(y_true="1 2 3", y_pred="0 1 2")
    assert "--map 0=1 --map 1=2 --map 2=3" in refusal(path)
    assert given_value(record(path, map=["0=1", "1=2", "2=3"]), "f1") == 1
    assert (
        given_value(
            record(
                csv(y_true="<=50K >50K", y_pred="<=50K. >50K."), map=["<=50K.=<=50K", ">50K.=>50K"], positive=">50K"
            ),
            "f1",
        )
        == 1
    )


def test_mljar_saves_the_truth_as_a_position():
    table = SHARES.set_axis([f"prediction_{name}" for name in (1, 2, 3)], axis=1).assign(
        target=TRUE.y_true.map(CLASSES.index)
    )
    assert "--map 1=0 --map 2=1 --map 3=2" in refusal(table)
    assert metrics_of(table, map={1: 0, 2: 1, 3: 2}) == approx(metrics_of(MANY))


def test_mlnet_lists_the_likeliest_classes_first():
    order = np.argsort(-SHARES.to_numpy(), 1)
    table = {"Instance": range(120), "Label": TRUE.y_true.map(CLASSES.index), "Assigned": order[:, 0], "Log-loss": P}
    table |= {f"#{at + 1} Score": SHARES.to_numpy()[np.arange(120), order[:, at]] for at in range(3)}
    assert metrics_of(pd.DataFrame(table | {f"#{at + 1} Class": order[:, at] for at in range(3)})) == approx(
        metrics_of(MANY)
    )


def test_a_list_in_another_order_than_the_saved_labels():
    table = pd.DataFrame({"y_true": Y, "prediction": (P > 0.5) * 1, "probability": list(np.c_[P, 1 - P])})
    assert "--classes 1 --classes 0" in refusal(table)
    assert metrics_of(table, classes=[1, 0]) == approx(metrics_of(ONE))


def test_a_workflow_set_from_tidymodels():
    table = DATA.assign(**{".row": range(120)}).melt(["y_true", ".row"], var_name="wflow_id", value_name=".pred_1")
    table = table.assign(model="rand_forest", id="Fold1", **{".config": "pre0", ".pred_0": 1 - table[".pred_1"]})
    assert results(record(table)) == results(record(DATA))


@pytest.mark.parametrize("cut", [0.3, 0.5, 0.8])
@pytest.mark.parametrize("kind", ["confidence", "positive", "each class"])
def test_pycaret_scores_are_read_as_their_values_show(cut, kind):
    label = (cut <= P) * 1
    tables = {
        "confidence": {"prediction_label": label, "prediction_score": P.where(label == 1, 1 - P)},
        "positive": {"prediction_label": label, "prediction_score": P},
        "each class": {"Label": label, "Score_0": 1 - P, "Score_1": P},
    }
    found = metrics_of(pd.DataFrame({"bought": Y} | tables[kind]), truth="bought")
    assert (found["f1"], found["roc_auc"]) == approx((metrics.f1_score(Y, label), metrics.roc_auc_score(Y, P)))


def test_numpy_files():
    np.save("p.npy", np.c_[1 - P, P].astype(">f8"))
    np.save("y.npy", Y)
    np.savez("both.npz", y_true=Y, y_score=P, classes=[0, 1])
    assert metrics_of("p.npy", labels="y.npy") == metrics_of("both.npz") == metrics_of(ONE)
    np.save("objects.npy", np.array(["a", None], object))
    assert "never loaded" in refusal("objects.npy", labels="y.npy")
    assert "damaged" in refusal(write("cut.npy", Path("p.npy").read_bytes()[:200]), labels="y.npy")
    truth, scores = multilabel()
    np.save("p.npy", scores["good"])
    np.save("y.npy", truth)
    assert metrics_of("p.npy", labels="y.npy")["roc_auc"] == approx(metrics.roc_auc_score(truth, scores["good"]))


def test_an_arrow_stream():
    table = pa.table(ONE)
    with pa.ipc.new_stream("m.arrow", table.schema) as stream:
        stream.write_table(table)
    assert metrics_of("m.arrow") == metrics_of(ONE)


def test_one_label_a_line():
    found = record(
        write("m.txt", "very bad\nok\nok\nvery bad\n"), labels=write("y.txt", "ok\nok\nok\nvery bad\n"), positive="ok"
    )
    assert (found["rows"], given_value(found, "accuracy")) == (4, 0.75)
    assert metrics_of(saved(P.rename(0).to_frame()), labels=saved(ONE[["y_true"]], "y.csv")) == metrics_of(ONE)


def test_minus_infinity_ranks_lowest():
    logs = np.log(P).mask(P < 0.01, -np.inf)
    found = metrics_of(ONE.assign(y_score=logs), threshold=-500)
    assert found["roc_auc"] == approx(metrics.roc_auc_score(Y, P.mask(P < 0.01, 0)))
    assert found["precision"] == approx(metrics.precision_score(Y, P >= 0.01))


def test_parts_come_in_numeric_order_and_may_be_empty():
    write("m/part.0.csv", "")
    for at in range(12):
        saved(ONE[["y_score"]][10 * at : 10 * at + 10], f"m/part.{at + 1}.csv")
    assert metrics_of("m", labels=ONE[["y_true"]]) == metrics_of(ONE)


def test_key_value_folders_are_one_table_unless_they_repeat_the_rows():
    ONE.assign(day=np.resize(["a/b", "c"], 120), site=np.resize([1, 2, 3], 120)).to_parquet(
        "m", partition_cols=["day", "site"]
    )
    found = record("m", slice="day")
    assert (given_value(found, "f1"), [each["level"] for each in found["slices"]]) == (
        given_value(record(ONE), "f1"),
        ["a/b", "c"],
    )
    DATA.melt("y_true", var_name="lr", value_name="y_score").to_parquet("runs", partition_cols=["lr"])
    assert "each level of 'lr'" in doubts(record("runs"))
    assert [each["name"] for each in record("runs", model_column="lr")["models"]] == ["lr=fair", "lr=good"]


def test_ids_that_pandas_saved_as_a_range():
    ONE[["y_score"]].set_axis(pd.RangeIndex(5, 125, name="case")).to_parquet("m.parquet")
    assert metrics_of("m.parquet", labels=pd.DataFrame({"case": range(5, 125), "y_true": Y})[::-1]) == metrics_of(ONE)


@pytest.mark.parametrize("key", [{}, {"id": range(120)}, {"case": [f"c{at}" for at in range(120)]}])
@pytest.mark.parametrize("holder", [0, 1])
def test_where_reaches_the_files_that_lack_its_column(key, holder):
    usage = np.resize(["public", "private", "hidden"], 120)
    tables = [ONE[[name]].assign(**key) for name in ONE]
    tables[holder] = tables[holder].assign(usage=usage)
    scores = saved(tables[1][:: -1 if key else 1])
    found = metrics_of(scores, labels=saved(tables[0], "y.csv"), where=["usage=public", "usage=Private"])
    assert found == approx(metrics_of(ONE[usage != "hidden"]))
    assert "Did you mean 'public'?" in refusal(scores, labels="y.csv", where="usage=publik")


def test_a_missing_code_leaves_ids_alone():
    found = record(csv(id="98 99 100", y_true="0 1 1", y_score=".1 .9 99.0"), missing=99, drop_incomplete=True)
    assert (found["rows"], given_value(found, "f1")) == (2, 1)


def test_a_reversed_score_keeps_its_units():
    points = (700 - 300 * P).round()
    found = record({"card": points}, truth=Y, reverse="card", threshold=560)
    assert (given_value(found, "f1"), given_value(found, "roc_auc")) == approx(
        (metrics.f1_score(Y, points <= 560), metrics.roc_auc_score(Y, -points))
    )
    best = model(found)["best_f1"]
    assert (model(found)["threshold"], best["value"]) == approx(
        (560, metrics.f1_score(Y, points <= best["printed_threshold"]))
    )
    assert metrics_of({"m": 1 - P}, truth=Y, reverse="m") == approx(metrics_of(ONE))


def test_one_class_against_the_rest():
    assert "--against-rest" in refusal(MANY, positive="_other_")
    found, actual = metrics_of(MANY, positive="_other_", against_rest=True), TRUE.y_true == "_other_"
    assert found["f1"] == approx(metrics.f1_score(actual, SHARES.idxmax(axis=1) == "_other_"))
    assert found["roc_auc"] == approx(metrics.roc_auc_score(actual, SHARES["_other_"]))


def test_two_columns_name_the_models_together():
    table = DATA.melt("y_true", var_name="kind", value_name="y_score").assign(depth=np.repeat([3, 5], 120))
    assert [each["name"] for each in record(table, model_column=["kind", "depth"])["models"]] == [
        "fair, depth=5",
        "good, depth=3",
    ]


def test_advice_is_safe_to_follow(capsys):
    assert "--positive fraud" in refusal(csv(y_true="fraud ok ok ok", y_score=".9 .1 .2 .3"))
    assert "slip" not in refusal(csv(y_true="a b c " * 5 + "a", y_score=[0.5] * 16))
    assert "'npv'?" not in refusal(ONE, rank_by="ppw")
    assert main(["build", saved(ONE), "--prevalance", "0.1"]) == 2
    assert "--resamples" not in capsys.readouterr().err


@pytest.mark.parametrize(
    "flags",
    [
        "--average macro",
        "--missing 7",
        "--map x=1",
        "--sheet a",
        "--stack",
        "--blank-is-wrong",
        "--where y_true=0 --where y_true=1",
    ],
)
def test_an_option_without_effect_gets_a_notice(flags, capsys):
    assert main(["build", saved(ONE), *flags.split(), "-o", "r.json"]) == 0
    assert any(
        line.startswith(flags.split()[0]) and "no effect" in line for line in capsys.readouterr().err.splitlines()
    )


def test_a_flag_that_overrides_itself_gets_a_notice(capsys):
    assert main(["build", saved(ONE), "--seed", "1", "--seed", "2", "-o", "r.json"]) == 0
    assert "--seed was given more than once: '2' replaces '1'" in capsys.readouterr().err


def test_lists_of_labels_beside_lists_of_their_scores():
    ordered = [sorted(row, key=row.get) for row in MAPS]
    rows = [
        {"labels": labels, "scores": [row[label] for label in labels]}
        for labels, row in zip(ordered, MAPS, strict=True)
    ]
    assert metrics_of(write("m.json", json.dumps(rows)), labels=TRUE) == approx(metrics_of(MANY))

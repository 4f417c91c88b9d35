"""Formats, layouts, files as people save them, and refusals."""

import contextlib
import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import binary, csv, doubts, given_value, model, record, refusal, results, write
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import reportgen
from reportgen.inputs import limits
from reportgen.inputs.table import from_arrow

CLEAN = "id,y_true,y_score\n1,ham,0.125\n2,spam,0.931\n3,spam,0.4\n4,ham,0.5\n"
WRITERS = {
    "csv": lambda data, path: data.to_csv(path, index=False),
    "csv.gz": lambda data, path: data.to_csv(path),
    "tsv": lambda data, path: data.to_csv(path, sep="\t", index=False),
    "txt": lambda data, path: data.to_csv(path, sep=";", decimal=",", index=False),
    "parquet": lambda data, path: data.to_parquet(path),
    "feather": lambda data, path: data.reset_index(drop=True).to_feather(path),
    "json": lambda data, path: data.to_json(path, orient="records", indent=1),
    "jsonl": lambda data, path: data.to_json(path, orient="records", lines=True),
    "xlsx": lambda data, path: data.to_excel(path, index=False),
}


def saved(data, name, kind):
    WRITERS[kind](data, f"{name}.{kind}")
    return f"{name}.{kind}"


@pytest.mark.slow
@settings(max_examples=80)
@given(st.integers(0, 1000), st.sampled_from(list(WRITERS)), st.sampled_from(["wide", "long", "files", "labels"]))
def test_one_data_set_gives_one_result(seed, kind, layout):
    data = binary(40, seed=seed).round(3).assign(id=[f"{at:03}" for at in range(40)])
    shuffled, options = data.sample(frac=1, random_state=seed), {}
    if layout == "wide":
        inputs = saved(shuffled, "wide", kind)
    elif layout == "long":
        inputs = saved(
            shuffled.melt(["id", "y_true"], var_name="model", value_name="score").sample(frac=1, random_state=1),
            "long",
            kind,
        )
    else:
        shared = ["id", "y_true"] if layout == "files" else ["id"]
        inputs = [
            saved(data[shared].assign(y_score=data[name]).sample(frac=1, random_state=at), name, kind)
            for at, name in enumerate(("good", "fair"))
        ]
        options = {"labels": saved(shuffled[["id", "y_true"]], "truth", kind)} if layout == "labels" else {}
    found, expected = record(inputs, **options), record(data)
    assume(not doubts(expected))  # in a wide table, a column that predicts nothing may be no model
    assert results(found) == results(expected)
    assert found["provenance"]["fingerprint"] == expected["provenance"]["fingerprint"]


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.sampled_from(list(WRITERS)),
    st.floats(0, 1),
    st.integers(0, 30),
    st.sampled_from([b"", b'"', b",", b"\n", b"\0", b"\xff\xfe", b"[", b"-", b"e9", b"%"]),
    st.booleans(),
)
def test_a_damaged_file_gives_a_result_or_our_own_error(kind, where, length, inserted, cut):
    path = Path(saved(binary(12).round(2).assign(id=range(12)), "m", kind))
    data = path.read_bytes()
    at = int(where * len(data))
    path.write_bytes(data[:at] + inserted + (b"" if cut else data[at + length :]))
    with contextlib.suppress(reportgen.InputError):
        assert 0 < record(path)["rows"] <= 12


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Predictions of May\nModel,forest\n\n" + CLEAN,
        "Predictions,,\n,,\n" + CLEAN + ",,\n",
        CLEAN.replace("\n3", "\n\n  \n3"),
        CLEAN.replace("id,y_true,y_score", " ID , Y_True,Y Score").replace(",", ", "),
        CLEAN.replace("0.125", "12.5%").replace("0.931", "93.1 %").replace("0.4", "40%").replace("0.5", "50%"),
        CLEAN.replace("0.125", '"0,125"').replace("0.931", '"0,931"').replace("0.4", '"0,4"').replace("0.5", '"0,5"'),
        CLEAN.replace("\n", ",\n"),
        CLEAN.rstrip(),
    ],
)
def test_as_saved_or_typed(text):
    assert results(record(write("m.csv", text), positive="spam")) == results(
        record(write("m.csv", CLEAN), positive="spam")
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "empty"),
        ("id,y_true,y_score\n", "no rows"),
        (CLEAN[:-7], "line 5: 2 cells where the header has 3"),
        (CLEAN.replace("0.4", "0,4"), "line 4: 4 cells"),
        ("y_true,y_pred\nham,ham\nspam,spam\nspam,sp", "cut off"),
        ('y_true,y_score,note\nham,0.1,"open\nspam,0.9,x\n', "line 2: a quote"),
        ('y_true,y_score,note\nham,0.1,"open\nspam,0.9,"again\nham,0.2,x\n', "line 2: a quote"),
        ("y_true,y_score,y_score\n0,0.1,0.2\n", "'y_score' appears 2 times"),
        ("y_true,y_pred\nham,ham\ny_true,y_pred\nspam,spam\n", "line 3: the header appears again"),
        (
            'Title\n\ny_true,y_score,note\nham,0.1,"two\nlines"\n\nspam,high,x\n',
            "line 7, column 'y_score': 'high' is not a number",
        ),
        ("y_true,y_score\n" + "".join(f"{at / 7},0.5\n" for at in range(50)), "look continuous"),
        ("y_true,y_score\n0,0.1\nNA,0.3\n1,0.9\n", "line 3, column 'y_true'"),
        (CLEAN.replace("ham", "häm").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ('y_true,y_score\nham,"1,234"\nspam,987\n', "thousands separator"),
        ("label,target,score\nham,spam,0.1\n", "--truth"),
        ("y_true,proba,prob\nham,0.1,0.2\n", "--score"),
        ("y_true,forest\n" + "ham,0.1\nspam,0.9\n" * 5 + "ham,1.2\n", "line 12, column 'forest'"),
        ("y_true,forest\n" + "ham,0.1\nspam,0.9\n" * 5 + "ham,oops\n", "line 12, column 'forest'"),
        ("y_true,proba_0,proba_1\nham,0.9,0.1\nspam,0.2,0.8\n", "bind to classes by name"),
        ('y_true,probability\nham,"[0.9,0.1]"\nspam,"[0.2,0.8]"\n', "--classes"),
        ("y_true,y_pred\nham,ham\nspam,spam\nspm,spam\n", "'spm' is a slip (1 row"),
        ("id,y_true,y_score\n1.23457E+18,ham,0.1\n2,spam,0.3\n", "lost digits"),
    ],
)
def test_refusals_name_file_place_and_cause(content, said):
    message = refusal(write("m.csv", content), positive="spam")
    assert message.startswith("m.csv")
    assert said in message


def test_json_refusals_name_the_line():
    rows = [{"y_true": 0, "y_score": 0.1}, {"y_true": 1}]
    assert "line 6 (record 2), column 'y_score'" in refusal(write("m.json", json.dumps(rows, indent=1)))
    assert "line 3, column 'y_score'" in refusal(write("m.jsonl", "\n\n".join(map(json.dumps, rows))))
    assert "line 2: this is not valid JSON" in refusal(write("m.jsonl", json.dumps(rows[0]) + '\n{"y_tr'))


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"truth": "y_ture"}, "'y_true'"),
        ({"score": "yscore"}, "'y_score'"),
        ({"positive": "spma"}, "'spam'"),
        ({"slice": "idd"}, "'id'"),
        ({"champion": "forrest"}, "'forest'"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(options, hint):
    assert f"Did you mean {hint}?" in refusal(write("forest.csv", CLEAN), **{"positive": "spam"} | options)


def test_encoding():
    assert record(write("m.csv", CLEAN.replace("ham", "häm").encode("utf-16")), encoding="utf-16", positive="spam")[
        "classes"
    ] == ["häm", "spam"]


def test_ids_stay_exact():
    ids = "007 7 9223372036854775806 9223372036854775807"
    backwards = [
        {"id": int(each) if len(each) > 5 else each, "y_score": score}
        for each, score in zip(ids.split(), (0.1, 0.9, 0.2, 0.8), strict=True)
    ][::-1]
    assert (
        given_value(
            record(write("m.json", json.dumps(backwards)), labels=csv("truth.csv", id=ids, y_true="0 1 0 1")), "f1"
        )
        == 1
    )


def test_a_saved_index_in_another_order_is_not_ignored():
    data = binary(20)
    files = [saved(data[["good"]], "a", "csv.gz"), saved(data[["fair"]][::-1], "b", "csv.gz")]
    labels = saved(data[["y_true"]], "truth", "csv.gz")
    assert "pairs them in another way" in refusal(files, labels=labels)
    assert given_value(record(files, labels=labels, id="Unnamed: 0"), "roc_auc", "b") == given_value(
        record(data), "roc_auc", "fair"
    )


def test_folders():
    for name in ("a", "b"):
        csv(f"runs/{name}/predictions.csv", y_true="0 1", y_score=".1 .9")
    for inputs in ("runs", ["runs/a/predictions.csv", "runs/b/predictions.csv"]):
        assert [each["name"] for each in record(inputs)["models"]] == ["a", "b"]
    write("runs/a/.hidden.csv", "junk")
    reportgen.evaluate("runs/a").write("runs/a/report.json", "runs/a/summary.md")
    assert len(record("runs/a")["models"]) == 1
    csv("lr=0.1/p.csv", y_true="0 1", y_score=".1 .9")
    assert [each["name"] for each in record(["lr=0.1/p.csv", "new=runs/a/predictions.csv"])["models"]] == ["p", "new"]


def test_a_workbook_of_several_sheets():
    with pd.ExcelWriter("m.xlsx") as book:
        binary(20).to_excel(book, sheet_name="test", startrow=2, startcol=1, index=False)
        binary(30).to_excel(book, sheet_name="train", index=False)
    assert "--sheet" in refusal("m.xlsx")
    assert record("m.xlsx", sheet="test")["rows"] == 20


def test_a_wide_file_says_what_it_left_aside():
    found = record(binary().assign(age=np.arange(400), town="x", weight=0.5))
    assert found["provenance"]["inputs"][0]["columns"] == {
        "y_true": "true labels",
        "good": "scores",
        "fair": "scores",
    } | dict.fromkeys(("age", "town", "weight"), "left aside")


def test_named_columns():
    path = csv(y="0 0 1 1", forest_score=".1 .6 .7 .8", forest_pred="0 0 1 1", svm="-2 -1 1 3", rules="1 0 1 1")
    found = record(path, truth="y", score=["forest_score", "svm"], prediction=["forest_pred", "rules"])
    assert {each["name"]: given_value(found, "f1", each["name"]) for each in found["models"]} == {
        "forest": 1,
        "svm": None,
        "rules": 0.8,
    }


def test_a_long_file_may_mix_scores_and_labels():
    found = record(csv(model="a a b b", y_true="0 1 0 1", y_score=[0.1, 0.9, "", ""], y_pred=["", "", 1, 1]))
    assert [each["output"] for each in found["models"]] == ["probabilities", "labels"]
    assert "line 3, column 'y_score'" in refusal(csv(model="a a b b", y_true="0 1 0 1", y_score=[0.1, "", 0.2, 0.3]))


P, NOT_P, LABEL, TRUTH, CONFIDENCE = ".1 .6 .4 .9 .8", ".9 .4 .6 .1 .2", "0 1 0 1 1", "0 0 1 1 1", ".9 .6 .6 .9 .8"
WORDS = {"truth": "No No Yes Yes Yes", "label": "No Yes No Yes Yes"}
TOOLS = {
    "PyCaret": (
        {"x": NOT_P, "bought": TRUTH, "prediction_label": LABEL, "prediction_score": CONFIDENCE},
        {"truth": "bought"},
    ),
    "PyCaret 2": ({"x": NOT_P, "bought": TRUTH, "Label": LABEL, "Score": CONFIDENCE}, {"truth": "bought"}),
    "mljar": ({"target": TRUTH, "prediction": P}, {}),
    "mljar with labels": ({"target": TRUTH, "prediction_0": NOT_P, "prediction_1": P, "label": LABEL}, {}),
    "AutoGluon": ({"No": NOT_P, "Yes": P, "predictions": WORDS["label"], "truth": WORDS["truth"]}, {}),
    "Ludwig": (
        {
            "label": TRUTH,
            "r_predictions": LABEL,
            "r_probabilities_False": NOT_P,
            "r_probabilities_True": P,
            "r_probability": CONFIDENCE,
        },
        {},
    ),
    "ML.NET": (
        {
            "Instance": "5 6 7 8 9",
            "Label": TRUTH,
            "Score": "-2 1 -1 3 2",
            "Probability": P,
            "Log-loss": NOT_P,
            "Assigned": LABEL,
        },
        {},
    ),
    "caret": (
        {
            "": "1 2 3 4 5",
            "cp": NOT_P,
            "pred": WORDS["label"],
            "obs": WORDS["truth"],
            "rowIndex": "9 8 7 6 5",
            "No": NOT_P,
            "Yes": P,
        },
        {},
    ),
    "tidymodels": (
        {
            ".pred_class": WORDS["label"],
            ".pred_No": NOT_P,
            ".pred_Yes": P,
            "id": "F1 F1 F1 F2 F2",
            "type": WORDS["truth"],
            ".row": "1 2 3 4 5",
        },
        {"truth": "type"},
    ),
    "H2O": ({"predict": LABEL, "p0": NOT_P, "p1": P, "actual": TRUTH}, {}),
    "Spark ML": (
        {
            "label": "0.0 0.0 1.0 1.0 1.0",
            "prediction": LABEL,
            "probability": [f'"[{a},{b}]"' for a, b in zip(NOT_P.split(), P.split(), strict=True)],
        },
        {},
    ),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_files_as_other_tools_save_them(tool):
    columns, options = TOOLS[tool]
    found = record(csv(**columns), **options)
    assert [given_value(found, name) for name in ("f1", "roc_auc", "brier")] == pytest.approx([2 / 3, 5 / 6, 0.156])


def test_a_predicted_label_is_not_taken_for_the_truth():
    assert "--truth" in refusal(csv(**TOOLS["PyCaret 2"][0]))


def test_spark_parts_with_vectors():
    Path("m").mkdir()
    write("m/_SUCCESS", "")
    for at, scores in enumerate(([0.1, 0.6], [0.4, 0.9, 0.8])):
        vectors = [{"type": 1, "size": None, "indices": None, "values": [1 - p, p]} for p in scores]
        parquet.write_table(
            pa.table({"label": [float(at)] * len(scores), "probability": vectors}), f"m/part-0000{at}.snappy.parquet"
        )
    assert model(record("m")) == model(record(csv(y_true=TRUTH, y_score=P)))


def test_multilabel_files():
    found = record(
        [
            csv("a.csv", y_true_x="1 0 1", y_true_y="0 1 1", proba_y=".1 .9 .8", proba_x=".7 .2 .6"),
            csv("b.csv", y_pred_x="1 1 1", y_pred_y="no yes yes"),
        ]
    )
    assert (found["classes"], given_value(found, "f1", "a"), given_value(found, "f1", "b")) == (["x", "y"], 1, 0.9)
    assert "no predictions for 'y'" in doubts(record(csv(y_true_x="1 0", y_true_y="0 1", proba_x=".7 .2")))


def test_limits(monkeypatch):
    assert "past the limit of 20,000" in refusal(write("m.csv", ",".join(f"c{at}" for at in range(20_001)) + "\n"))
    assert "past the limit of 500" in refusal(
        csv(model=[f"m{at}" for at in range(501)], y_true=[1] * 501, y_score=[0.5] * 501)
    )
    assert "past the limit of 5,000" in refusal(csv(y_true=[f"c{at}" for at in range(5001)], y_pred=["c1"] * 5001))
    assert "past the limit of 1,000 characters" in refusal(csv(y_true=["a", "b" * 1001], y_pred="a a"))
    monkeypatch.setattr(limits, "SUSPECT_SIZE", 1 << 20)
    assert "unpacks to" in refusal(write("m.csv.gz", gzip.compress(b"0" * (4 << 20))))
    monkeypatch.setattr(limits, "usable_memory", lambda: 10_000)
    assert "of memory, and the process may use" in refusal(saved(binary(), "m", "parquet"))


@given(st.lists(st.integers(0, 6), max_size=8), st.booleans())
def test_rows_are_picked_across_chunks(rows, ordered):
    rows = np.array(sorted(rows) if ordered else rows, int)
    table = from_arrow("t", pa.table({"x": pa.chunked_array([list("ab"), [], list("c"), list("defg")], pa.string())}))
    assert table.pick("x", rows).to_pylist() == ["abcdefg"[at] for at in rows]

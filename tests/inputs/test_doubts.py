"""The policy for doubt: a wrong reading is mended or refused, a doubtful one leads the report, a clean one is quiet."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, binary, codes, doubts, given_value, multiclass, record, refusal, results, saved
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import f1_score, roc_auc_score

import reportgen
from reportgen.cli import main
from reportgen.inputs.roles import words

DATA = binary(200, good=2.0, fair=1.5)
Y, P, Q = DATA.y_true, DATA.good, DATA.fair
ONE = pd.DataFrame({"y_true": Y, "y_score": P})
KEYS = [f"K{at * 7:04}" for at in range(200)]
LONG = DATA.melt("y_true", var_name="recipe", value_name="y_score")
GAPS = np.arange(200) % 25 == 0
THREE = multiclass(200, [0, 1, 2])["good"].assign(y_pred=lambda data: data.iloc[:, 1:].to_numpy().argmax(1))

# The table, what the doubt must say, the options that settle it, and the table that it amounts to.
DOUBTFUL = {
    "a second model": (ONE.assign(rival=Q), "'rival' was left aside", {"score": "y_score"}, ONE),
    "raw scores in a wide file": (DATA.assign(fair=Q * 9 - 4), "'fair' was left aside", {"score": "good"}, ONE),
    "a feature called score": (
        DATA.assign(score=range(500, 700)),
        "'good' and 'fair' were left aside",
        {"score": "good"},
        ONE,
    ),
    "a feature in a wide file": (
        DATA.assign(humidity=np.random.default_rng(1).random(200)),
        "'humidity' was read as a model",
        {"score": ["good", "fair"]},
        DATA,
    ),
    "training rows": (
        pd.concat([ONE.assign(part="Training", y_score=Q), ONE.assign(part="holdout")[::-1]]),
        "--where part=holdout",
        {"where": {"part": "holdout"}},
        ONE,
    ),
    "a flag for training rows": (
        pd.concat([ONE.assign(is_train=1)[:50], ONE.assign(is_train=0)]),
        "--where is_train=0",
        {"where": "is_train=0"},
        ONE,
    ),
    "a long table": (LONG, "each level of 'recipe'", {"model_column": "recipe"}, DATA),
    "a shuffled long table": (
        LONG.assign(case=KEYS * 2).sample(frac=1, random_state=0),
        "each level of 'recipe'",
        {"model_column": "recipe"},
        DATA,
    ),
    "development rows": (
        pd.concat([ONE.assign(split="1_Trainingsdaten")[:50], ONE.assign(split="2_dev")]),
        "--where split=2_dev",
        {"where": "split=2_dev"},
        ONE,
    ),
    "a long table that lacks a row": (
        LONG.assign(case=KEYS * 2)[:-1],
        "each level of 'recipe'",
        {"model_column": "recipe", "drop_incomplete": True},
        DATA[:-1],
    ),
    "a stray in class columns": (
        ONE[["y_true"]].assign(proba_0=(1 - P).mask(GAPS, -1), proba_1=P.mask(GAPS, -1)),
        "--missing=-1",
        {"missing": -1, "drop_incomplete": True},
        ONE[~GAPS],
    ),
    "a stray score": (
        ONE.assign(y_score=P.mask(GAPS, -999)),
        "--missing=-999",
        {"missing": -999, "drop_incomplete": True},
        ONE[~GAPS],
    ),
    "a code in the truth": (
        THREE.assign(y_true=THREE.y_true.mask(GAPS, -1)),
        "--missing=-1",
        {"missing": -1, "drop_incomplete": True},
        THREE[~GAPS],
    ),
    "padded rows": (pd.concat([ONE.assign(image=KEYS)] * 2)[:204], "--id image", {"id": "image"}, ONE),
    "other words for a class": (
        THREE[["y_true"]].assign(y_pred=THREE.y_pred.replace(2, "two")),
        "--map two=2",
        {"map": {"two": 2}},
        THREE[["y_true", "y_pred"]],
    ),
}


def figures(found):
    return found["rows"], sorted(
        (given_value(found, "f1", each["name"]) or 0, given_value(found, "roc_auc", each["name"]) or 0)
        for each in found["models"]
    )


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubt_comes_first_and_its_flags_cure_it(name):
    table, flags, cure, meant = DOUBTFUL[name]
    found = record(saved(table))
    assert found["findings"][0]["code"] == "uncertain_reading"
    assert flags in doubts(found)
    cured = record("m.csv", **cure)
    assert not doubts(cured)
    assert figures(cured) == figures(record(meant.reset_index(drop=True)))


def test_a_doubt_leads_page_one_and_the_terminal(capsys):
    assert main(["build", saved(ONE.assign(rival=Q)), "-o", "r.html", "-o", "r.md"]) == 0
    assert capsys.readouterr().out.startswith("Confirm how the inputs were read; if the figures hold")
    for path, verdict in (("r.html", 'class="lead"'), ("r.md", "On new data")):
        text = Path(path).read_text("utf-8")
        assert 0 < text.index("looks like a model") < text.index(verdict)
    main(["build", "m.csv", "--quiet", "-o", "r.json"])
    assert "--score" in capsys.readouterr().err


@pytest.mark.parametrize("sample", ["spam/test", "digits", "traits"])
def test_the_samples_raise_no_doubt(sample):
    assert not doubts(record(SAMPLES / sample))


@given(st.integers(0, 10**6), st.sampled_from([60, 300, 3000]))
def test_a_clean_file_raises_no_doubt(seed, rows):
    rng, data = np.random.default_rng(seed), binary(rows, seed=seed)
    extras = {
        "age": rng.integers(18, 90, rows),
        "town": rng.choice(list("abc"), rows),
        "ref": [f"r{at}" for at in range(rows)],
    }
    assert not doubts(record(data.assign(**extras), resamples=50))
    assert not doubts(
        record(data[["y_true"]].assign(y_score=data.good, y_pred=data.good > 0.4, **extras), resamples=50)
    )


KINDS = {
    "shares": lambda rng, rows: rng.random(rows),
    "normal": lambda rng, rows: rng.normal(size=rows),
    "flags": lambda rng, rows: rng.integers(2, size=rows),
    "counts": lambda rng, rows: rng.integers(900, size=rows),
    "a permutation": lambda rng, rows: rng.permutation(rows),
    "constant": lambda rng, rows: np.full(rows, 0.01),
    "words": lambda rng, rows: rng.choice(["north", "south", "east"], rows),
    "keys": lambda rng, rows: np.char.add("k", rng.permutation(rows).astype(str)),
    "empty": lambda rng, rows: np.full(rows, np.nan),
}
NAMES = "score prob pred prediction label target y class model id index fold p1 p0 0 1 a cat_prob proba_x Score x_1 zz"
LAYOUTS = {
    "one model": lambda: [ONE],
    "common names": lambda: [ONE.set_axis(["actual", "probability"], axis=1)],
    "labels only": lambda: [pd.DataFrame({"y_true": Y, "y_pred": (P > 0.5) * 1})],
    "wide": lambda: [DATA],
    "classes": lambda: [multiclass(200)["good"]],
    "by position": lambda: [ONE, pd.DataFrame({"y_score": Q})],
    "by an id of its own": lambda: [ONE.assign(case=KEYS), pd.DataFrame({"y_score": Q, "case": KEYS})[::-1]],
}


def outcome(tables):
    """The figures, or None if the reading was doubted or refused."""
    try:
        found = record([saved(table, f"m{at}.csv") for at, table in enumerate(tables)], resamples=50)
    except reportgen.InputError:
        return None
    return None if doubts(found) else results(found)["models"]


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=25)
@given(st.sampled_from(NAMES.split()), st.sampled_from(list(KINDS)), st.integers(0, 1000))
def test_an_unrelated_column_changes_no_figure_in_silence(layout, name, kind, seed):
    tables, rng = LAYOUTS[layout](), np.random.default_rng([seed, 1])
    clean = outcome(tables)
    assert clean
    # Numbers under an output's name are a model's by that name, and shares in a wide table by the layout.
    assume(not words.is_output(name) or kind in ("words", "keys", "empty"))
    assume(layout != "wide" or kind not in ("shares", "constant"))
    assert outcome([table.assign(**{name: KINDS[kind](rng, 200)}) for table in tables]) in (None, clean)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_plainly_unrelated_column_is_neither_refused_nor_doubted(layout):
    tables, towns = LAYOUTS[layout](), KINDS["words"](np.random.default_rng(0), 200)
    clean = outcome(tables)
    assert clean
    assert outcome([tables[0].assign(town=towns), *tables[1:]]) == clean


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*NAMES.split(), "Kunde Nr", "uid", "Unnamed: 0"]), min_size=2, max_size=2),
    st.sampled_from([KEYS, range(200), range(1000, 3000, 10)]),
    st.booleans(),
)
def test_renaming_the_id_changes_no_figure_in_silence(names, ids, same_name):
    def tables(first, second):
        return [ONE.assign(**{first: ids}), pd.DataFrame({"y_score": Q, second: ids}).sample(frac=1, random_state=0)]

    assume(ids is KEYS or not any(map(words.is_output, names)))
    clean = outcome(tables("id", "id"))
    assert clean
    assert outcome(tables(names[0], names[0 if same_name else 1])) in (None, clean)


@pytest.mark.parametrize("names", [("Customer ID", "customer_id"), ("id", "orderKey"), ("filename", "filename")])
@pytest.mark.parametrize("ids", [KEYS, range(200), range(10**17, 10**17 + 200)])
def test_a_column_named_like_an_id_joins_the_files(names, ids):
    second = pd.DataFrame({names[1]: ids, "y_score": Q}).sample(frac=1, random_state=0)
    files = [saved(ONE.assign(**{names[0]: ids}), "a.csv"), saved(second, "b.csv")]
    found = record(files)
    assert (given_value(found, "roc_auc", "b"), doubts(found)) == (approx(roc_auc_score(Y, Q)), "")
    assert names[0] in found["provenance"]["plan"]["join"]


def test_the_models_of_a_long_table_join_on_their_own_id():
    table = LONG.assign(case=KEYS * 2).rename(columns={"recipe": "model"}).sample(frac=1, random_state=0)
    found = record(table.drop(columns="y_true"), labels=pd.DataFrame({"case": KEYS, "y_true": Y}))
    assert figures(found) == figures(record(DATA))


@pytest.mark.parametrize("options", [{}, {"drop_incomplete": True}])
def test_shifted_ids_are_named_and_never_dropped(options):
    labels = saved(pd.DataFrame({"id": range(1, 201), "y_true": Y}), "y.csv")
    message = refusal(saved(pd.DataFrame({"id": range(200), "y_score": P})), labels=labels, **options)
    assert "shifted" in message
    assert "drop" not in message


@pytest.mark.parametrize("key", ["id", "slide"])
@pytest.mark.parametrize("path", ["{0}/fold_{1}.csv", "{0}/{0}{1}.csv", "{0}/fold_{1}/p.csv"])
def test_files_with_other_rows_are_folds(key, path):
    for name in ("good", "fair"):
        for at, rows in enumerate(np.array_split(np.arange(200), 3)):
            saved(
                DATA.assign(y_score=DATA[name], **{key: KEYS})[[key, "y_true", "y_score"]].iloc[rows],
                "runs/" + path.format(name, at),
            )
    assert "--stack" in refusal("runs/good")
    found = record("runs", stack=True)
    assert (figures(found), len(found["folds"])) == (figures(record(DATA)), 3)
    assert [each["name"] for each in found["models"]] == ["fair", "good"]


def test_rows_that_repeat_exactly_count_once():
    found = record(pd.concat([ONE.assign(id=KEYS)] * 2, ignore_index=True)[:203])
    assert figures(found) == figures(record(ONE))
    assert "3 rows repeated another exactly" in str(found["provenance"]["notices"])


def test_a_copy_of_the_truth_is_a_model_only_if_named():
    table = DATA.assign(outcome_flag=Y, is_negative=1 - Y)
    assert figures(record(table)) == figures(record(DATA))
    assert given_value(record(table, prediction="outcome_flag"), "f1") == 1


def test_a_feature_called_model_splits_no_table():
    table = ONE.assign(model=np.resize(["coupe", "van", "van"], 200), id=KEYS)
    assert (figures(record(table)), doubts(record(table))) == (figures(record(ONE)), "")
    assert "has 199" in refusal(LONG.rename(columns={"recipe": "model"})[:-1])


def test_a_recoded_truth_that_the_predictions_follow_is_refused():
    table = THREE[["y_pred"]].assign(label=(THREE.y_true + 1) % 3, indexed=THREE.y_true)
    assert "follow 'indexed'" in refusal(table)
    assert given_value(record(table, truth="indexed"), "f1") == approx(
        f1_score(THREE.y_true, THREE.y_pred, average="macro")
    )


@pytest.mark.parametrize(
    "table",
    [
        DATA,
        ONE.assign(rival=Q),
        LONG.rename(columns={"recipe": "model"}),
        THREE,
        ONE[["y_true"]].assign(Label=(P > 0.5) * 1, Score=np.maximum(P, 1 - P)),
    ],
)
def test_the_flags_from_inspect_pin_the_reading(table, capsys):
    assert main(["inspect", saved(table), "-o", "never.html"]) == 0
    printed = capsys.readouterr().out
    assert "true labels" in printed
    assert main(["build", "m.csv", *shlex.split(printed.partition("To pin this reading:")[2]), "-o", "r.json"]) == 0
    pinned = reportgen.load("r.json").to_dict()
    assert figures(pinned) == figures(record("m.csv"))
    assert "uncertain_reading" not in codes(pinned)


def test_numbered_rows_out_of_order_beside_a_file_without_ids():
    shuffled = pd.DataFrame({"id": range(200), "y_score": P}).sample(frac=1, random_state=0)
    assert "in the order of 'id'" in doubts(record(saved(shuffled), labels=saved(ONE[["y_true"]], "y.csv")))


@pytest.mark.parametrize("options", [{}, {"truth": "y_true", "score": "y_score"}])
def test_what_each_run_adds_joins_nothing(options):
    for name in ("good", "fair"):
        when = pd.date_range("2026-01-01" if name == "good" else "2026-02-01", periods=200, freq="s")
        saved(ONE.assign(y_score=DATA[name], rank=DATA[name].rank().astype(int), stamp=when), f"runs/{name}.csv")
    found = record("runs", **options)
    assert (figures(found), doubts(found)) == (figures(record(DATA)), "")


def test_a_map_spares_the_model_that_needs_none():
    truth, labels = THREE.y_true + 1, THREE.y_pred
    found = record({"a": labels, "b": labels + 1}, truth=truth, map={0: 1, 1: 2, 2: 3})
    assert (
        given_value(found, "f1", "a")
        == given_value(found, "f1", "b")
        == approx(f1_score(truth, labels + 1, average="macro"))
    )
    assert "--map 1=0 --map=-1=1" in refusal({"isolation": 1 - 2 * (P > 0.5)}, truth=Y)


@pytest.mark.parametrize("slip", ["spam.", "ｓｐａｍ"])
def test_true_labels_that_look_alike(slip):
    assert "two classes" in doubts(
        record(pd.DataFrame({"y_true": ["spam", "spam", slip], "proba_spam": [0.9, 0.8, 0.7]}))
    )


def test_values_never_pick_a_join():
    second = pd.DataFrame({"Kunde": KEYS, "y_score": Q}).sample(frac=1, random_state=0)
    files = [saved(ONE.assign(Kunde=KEYS), "a.csv"), saved(second, "b.csv")]
    assert "'Kunde' pairs them in another way" in refusal(files)
    assert given_value(record(files, id="Kunde"), "roc_auc", "b") == approx(roc_auc_score(Y, Q))

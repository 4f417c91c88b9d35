"""Every metric against scikit-learn, statsmodels or brute force, with and without weights."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import binary, codes, model, multiclass, multilabel, record, results, value
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logit
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

from reportgen.metrics.registry import BUILT_IN
from reportgen.options.values import Options

AVERAGED = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}


def weights_for(rows, weighted):
    return np.random.default_rng(5).lognormal(0, 1, rows) if weighted else None


def binary_oracle(y, score, label, w):
    fits = [
        sm.GLM(y, design, family=sm.families.Binomial(), offset=offset, var_weights=w).fit(tol=1e-12).params[-1]
        for design, offset in ((sm.add_constant(logit(score)), None), (np.ones((len(y), 1)), logit(score)))
    ]
    return {
        **{name: oracle(y, label, sample_weight=w) for name, oracle in AVERAGED.items()},
        "accuracy": sk.accuracy_score(y, label, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, label, sample_weight=w),
        "specificity": sk.recall_score(y, label, pos_label=0, sample_weight=w),
        "npv": sk.precision_score(y, label, pos_label=0, sample_weight=w),
        "mcc": sk.matthews_corrcoef(y, label, sample_weight=w),
        "cohen_kappa": sk.cohen_kappa_score(y, label, sample_weight=w),
        "roc_auc": sk.roc_auc_score(y, score, sample_weight=w),
        "average_precision": sk.average_precision_score(y, score, sample_weight=w),
        "brier": sk.brier_score_loss(y, score, sample_weight=w),
        "log_loss": sk.log_loss(y, score, sample_weight=w),
        "calibration_slope": fits[0],
        "calibration_in_the_large": fits[1],
    }


def check(metrics, expected):
    assert {name: metrics[name]["value"] for name in expected} == approx(expected, rel=1e-8, abs=1e-10)
    for name in expected:
        declared, found = BUILT_IN[name], metrics[name]
        assert declared.low <= found["low"] <= found["value"] <= found["high"] <= declared.high, name
        assert found["low"] < found["high"], name


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "digits"), [(300, 9), (5000, 2), (70_000, 9)])
def test_binary(rows, digits, weighted):
    data, w = binary(rows, 0.1), weights_for(rows, weighted)
    y, score = data.y_true.to_numpy(), data.good.round(digits).clip(0.004, 0.996).to_numpy()
    found = model(record({"m": score}, truth=y, weight=w, threshold=0.5))
    expected = binary_oracle(y, score, score >= 0.5, w)
    # These four have their oracles in test_validation.py.
    assert {*expected, "gini", "ks", "lr_positive", "lr_negative"} == set(Options().metrics_for("binary"))
    check(found["metrics"], expected)
    assert np.array(found["confusion"]) == approx(sk.confusion_matrix(y, score >= 0.5, sample_weight=w))
    precision, recall, thresholds = sk.precision_recall_curve(y, score, sample_weight=w)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-300))[:-1]
    assert found["best_f1"]["value"] == approx(f1.max())
    assert found["best_f1"]["threshold"] == thresholds[f1 > f1.max() - 1e-12].max()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_multiclass(average, weighted):
    data, w = multiclass()["fair"], weights_for(300, weighted)
    y, scores = data.y_true.to_numpy(str), data.iloc[:, 1:].to_numpy()
    label, hot = np.array(list("abcd"))[scores.argmax(1)], y[:, None] == np.array(list("abcd"))
    found = model(record(data, weight=w, average=average))
    expected = {
        "accuracy": sk.accuracy_score(y, label, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, label, sample_weight=w),
        "mcc": sk.matthews_corrcoef(y, label, sample_weight=w),
        "cohen_kappa": sk.cohen_kappa_score(y, label, sample_weight=w),
        "brier": sk.brier_score_loss(y, scores, sample_weight=w),
        "log_loss": sk.log_loss(y, scores, sample_weight=w),
        "average_precision": sk.average_precision_score(hot, scores, average=average, sample_weight=w),
    }
    for suffix, kind in {"": average, "_macro": "macro", "_micro": "micro", "_weighted": "weighted"}.items():
        expected |= {
            name + suffix: oracle(y, label, average=kind, sample_weight=w) for name, oracle in AVERAGED.items()
        }
        expected[f"roc_auc{suffix}"] = sk.roc_auc_score(hot, scores, average=kind, sample_weight=w)
    pairs = [(a, hot[:, a] | hot[:, b]) for a in range(4) for b in range(4) if a != b]
    expected["roc_auc_hand_till"] = np.mean(
        [
            sk.roc_auc_score(hot[rows, a], scores[rows, a], sample_weight=None if w is None else w[rows])
            for a, rows in pairs
        ]
    )
    check(found["metrics"], expected)
    assert np.array(found["confusion"]) == approx(sk.confusion_matrix(y, label, sample_weight=w))
    for at, name in enumerate("abcd"):
        check(
            found["per_class"][name]["metrics"], binary_oracle(hot[:, at].astype(int), scores[:, at], label == name, w)
        )


@pytest.mark.parametrize("weighted", [False, True])
def test_multilabel(weighted):
    (y, scores), w = multilabel(), weights_for(300, weighted)
    score, label = scores["fair"], scores["fair"] >= 0.5
    found = record(scores, truth=y, weight=w, classes=["x", "y", "z"], threshold=0.5)
    expected = {
        "hamming_loss": sk.hamming_loss(y, label, sample_weight=w),
        "exact_match": sk.accuracy_score(y, label, sample_weight=w),
    }
    for kind in ("macro", "micro", "weighted", "samples"):
        expected |= {
            f"{name}_{kind}": oracle(y, label, average=kind, sample_weight=w, zero_division=0)
            for name, oracle in AVERAGED.items()
        }
        rows = (y.any(1) & ~y.all(1)) | (kind != "samples")
        expected[f"roc_auc_{kind}"] = sk.roc_auc_score(
            y[rows], score[rows], average=kind, sample_weight=None if w is None else w[rows]
        )
    check(model(found, "fair")["metrics"], expected | {"f1": expected["f1_macro"], "accuracy": expected["exact_match"]})
    check(model(found, "fair")["per_class"]["y"]["metrics"], binary_oracle(y[:, 1], score[:, 1], label[:, 1], w))
    assert (found["task"], found["rankings"]["f1"]["order"]) == ("multilabel", ["good", "fair"])


def test_proportions_and_f1_have_wilson_intervals():
    found = model(record(binary(), confidence=0.9, threshold=0.5))
    (tn, fp), (fn, tp) = found["confusion"]
    for name, hits, trials in (
        ("accuracy", tp + tn, 400),
        ("precision", tp, tp + fp),
        ("recall", tp, tp + fn),
        ("npv", tn, tn + fn),
    ):
        assert (found["metrics"][name]["low"], found["metrics"][name]["high"]) == approx(
            proportion_confint(hits, trials, 0.1, "wilson")
        )
    ends = [2 * j / (1 + j) for j in proportion_confint(tp, tp + fp + fn, 0.1, "wilson")]
    assert [found["metrics"]["f1"]["low"], found["metrics"]["f1"]["high"]] == approx(ends)


@pytest.mark.slow
def test_standard_errors_match_resampled_rows():
    data, rng = multiclass(600)["fair"], np.random.default_rng(1)
    hot, scores = data.y_true.to_numpy(str)[:, None] == np.array(list("abcd")), data.iloc[:, 1:].to_numpy()
    oracles = {
        "f1": lambda y, s: sk.f1_score(y.argmax(1), s.argmax(1), average="macro"),
        "roc_auc_weighted": lambda y, s: sk.roc_auc_score(y, s, average="weighted"),
        "roc_auc_micro": lambda y, s: sk.roc_auc_score(y, s, average="micro"),
        "roc_auc_hand_till": lambda y, s: sk.roc_auc_score(y.argmax(1), s, multi_class="ovo"),
        "average_precision": sk.average_precision_score,
    }
    found, draws = model(record(data))["metrics"], rng.integers(600, size=(120, 600))
    for name, oracle in oracles.items():
        assert found[name]["se"] == approx(np.std([oracle(hot[rows], scores[rows]) for rows in draws]), rel=0.2), name


def test_perfect_model_keeps_an_honest_interval():
    found = model(record({"m": [0.1] * 10 + [0.9] * 10}, truth=[0] * 10 + [1] * 10))["metrics"]
    for name in ("roc_auc", "f1", "mcc", "average_precision", "balanced_accuracy"):
        assert found[name]["value"] == found[name]["high"] == 1
        assert 0.5 < found[name]["low"] < 0.9


def labels_from_counts(counts, classes):
    cells = [
        (actual, predicted)
        for actual, row in zip(classes, counts, strict=True)
        for predicted, count in zip(classes, row, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(cells, columns=["y_true", "y_pred"])


def test_worked_examples():
    four = record(labels_from_counts([[50, 27, 21, 10], [3, 8, 0, 2], [0, 0, 4, 0], [0, 0, 1, 1]], "abcd"))
    assert value(four, "accuracy") == approx(63 / 127)
    assert [each["metrics"]["precision"]["value"] for each in model(four)["per_class"].values()] == approx(
        [50 / 53, 8 / 35, 4 / 26, 1 / 13]
    )
    assert four["baseline"]["metrics"]["accuracy"]["value"] == approx(108 / 127)

    spam = record(labels_from_counts([[0, 10], [0, 90]], ["ham", "spam"]), positive="spam")
    assert value(spam, "f1") == approx(18 / 19)
    assert codes(spam, "model") == {"no_better_than_baseline"}
    assert "not clearly better than a constant answer" in " ".join(spam["verdict"])

    three = record(
        {
            name: labels_from_counts([[3430 - fp, fp], [70 - tp, tp]], [0, 1])
            for name, tp, fp in (("c", 70, 3430), ("b", 7, 3), ("a", 28, 28))
        }
    )
    assert three["rankings"]["f1"]["order"] == ["a", "b", "c"]
    assert [value(three, "f1", name) for name in "abc"] == approx([4 / 9, 0.175, 140 / 3570])


def values(found):
    return {name: estimate["value"] for name, estimate in model(found)["metrics"].items()}


@given(st.integers(0, 10_000), st.booleans())
def test_weight_two_equals_a_repeated_row(seed, several):
    data = multiclass(60, seed=seed)["fair"] if several else binary(60, seed=seed).round(1)
    counts = np.random.default_rng(seed).integers(0, 4, 60)
    fixed = {} if several else {"threshold": 0.5}
    repeated = data.loc[data.index.repeat(counts)]
    assert values(record(data, weight=counts, **fixed)) == approx(values(record(repeated, **fixed)), abs=1e-7)


@given(st.integers(0, 10_000), st.permutations("abcd"))
def test_renaming_classes_changes_no_value(seed, names):
    data, new = multiclass(60, seed=seed)["fair"], dict(zip("abcd", names, strict=True))
    renamed = data.replace({"y_true": new}).rename(
        columns={f"proba_{old}": f"proba_{name}" for old, name in new.items()}
    )
    assert values(record(renamed)) == approx(values(record(data)))


@given(
    st.integers(0, 10_000),
    st.sampled_from([{}, {"weight": "w"}, {"group": "g"}, {"optimize": "f1", "slice": "s", "fold": "f"}]),
)
def test_row_order_changes_nothing(seed, options):
    rng = np.random.default_rng(seed)
    data = (
        binary(120, seed=seed)
        .round(1)
        .assign(
            w=rng.integers(2, 5, 120),
            g=rng.integers(40, size=120),
            s=rng.choice(["x", "y"], 120),
            f=rng.integers(3, size=120),
        )
    )
    assert results(record(data.sample(frac=1, random_state=seed), **options)) == results(record(data, **options))


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 2), st.sampled_from([0, 0.5, 1, 0.3])), min_size=1, max_size=8
    ),
    st.booleans(),
)
def test_undefined_is_null_with_a_reason(rows, several):
    truth, labels, scores = (np.array(column) for column in zip(*rows, strict=True))
    data = {"y_true": truth % 2, "y_score": scores}
    if several:
        data = {"y_true": truth, **{f"proba_{at}": np.where(labels == at, scores, (1 - scores) / 2) for at in range(3)}}
    found = model(record(pd.DataFrame(data)))
    for metrics in (found["metrics"], *(each["metrics"] for each in found["per_class"].values())):
        for estimate in metrics.values():
            assert (
                estimate.get("reason")
                if estimate["low"] is None
                else estimate["low"] <= estimate["value"] + 1e-12 <= estimate["high"] + 2e-12
            )


def test_micro_averages_count_every_false_alarm():
    truth, scores = multilabel()
    truth[:, 0] = 0
    found = record({"m": scores["good"]}, truth=truth, average="micro", threshold=0.5)
    assert value(found, "f1") == approx(sk.f1_score(truth, scores["good"] >= 0.5, average="micro"))
    assert value(found, "roc_auc") == approx(sk.roc_auc_score(truth.ravel(), scores["good"].ravel()))
    data = multiclass()["fair"]
    for level in record(data.assign(s=data.y_true < "c"), slice="s", average="micro")["slices"]:
        assert level["models"]["model"]["f1"]["value"] == approx(level["models"]["model"]["accuracy"]["value"])


def test_row_order_changes_nothing_when_every_column_has_the_same_two_values():
    rows = itertools.product([0, 1], repeat=6)
    data = pd.DataFrame(rows, columns=["y_true", "y_score", "y_pred", "w", "s", "f"]).assign(w=lambda data: data.w + 1)
    options = {"weight": "w", "slice": "s", "fold": "f"}
    for seed in range(3):
        assert results(record(data.sample(frac=1, random_state=seed), **options)) == results(record(data, **options))


@pytest.mark.parametrize("weights", [None, np.linspace(1, 4, 400)])
def test_metrics_that_are_given_on_request(weights):
    data = binary()
    labels, rules = data.good >= 0.5, [f"{name}>=0" for name in ("fpr", "fnr", "selection_rate", "f2[1]")]
    (tn, fp), (fn, tp) = sk.confusion_matrix(data.y_true, labels, sample_weight=weights)
    expected = {"fpr": fp / (fp + tn), "fnr": fn / (fn + tp), "selection_rate": np.average(labels, weights=weights)}
    expected["f2"] = sk.fbeta_score(data.y_true, labels, beta=2, sample_weight=weights)
    found = model(record(data, weight=weights, require=rules, threshold=0.5), "good")["metrics"]
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)
    assert all(found[name]["low"] < expected[name] < found[name]["high"] for name in expected)
    assert "f2" not in model(record(data))["metrics"]
    assert record(data, rank_by="fnr")["rankings"]["fnr"]["order"] == ["good", "fair"]


def test_f2_is_averaged_like_f1():
    data = multiclass()["good"]
    labels = data.iloc[:, 1:].idxmax(axis=1).str[-1]
    found = model(record(data, rank_by="f2_weighted"))["metrics"]["f2_weighted"]["value"]
    assert found == pytest.approx(sk.fbeta_score(data.y_true, labels, beta=2, average="weighted"))


@pytest.mark.parametrize(
    ("other", "ours"), [("ppv", "precision"), ("sensitivity", "recall"), ("tpr", "recall"), ("auc", "roc_auc")]
)
def test_other_names(other, ours):
    found = record(binary(), rank_by=other, require=f"{other}>=0")
    assert (found["rank_by"], found["requirements"][0]["value"]) == (
        ours,
        model(found, "good")["metrics"][ours]["value"],
    )

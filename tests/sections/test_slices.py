import numpy as np
import pandas as pd
import pytest
from helpers import binary, calibrated, codes, labels_of, multilabel, record, refusal
from pytest import approx
from sklearn import metrics as sk


def levels(column, **options):
    return {
        each["level"]: each["rows"]
        for each in record(binary(len(column)).assign(s=column), slice="s", score="good", **options)["slices"]
    }


def test_slices_against_scikit_learn():
    data = binary(900).assign(s=list("abc") * 300, w=np.arange(900) % 5 + 1)
    found = record(data, slice="s", weight="w")
    recalls = []
    for level, (name, part) in zip(found["slices"], data.groupby("s"), strict=True):
        assert (level["level"], level["rows"]) == (name, 300)
        assert level["positive_rate"] == approx(np.average(part.y_true, weights=part.w))
        assert level["models"]["fair"]["f1"]["value"] == approx(
            sk.f1_score(part.y_true, labels_of(found, part, "fair"), sample_weight=part.w)
        )
        assert level["models"]["fair"]["roc_auc"]["value"] == approx(
            sk.roc_auc_score(part.y_true, part.fair, sample_weight=part.w)
        )
        recalls.append(sk.recall_score(part.y_true, labels_of(found, part, "fair"), sample_weight=part.w))
    (gap,) = (each for each in found["slice_gaps"] if (each["model"], each["metric"]) == ("fair", "recall"))
    assert gap["gap"] == approx(np.ptp(recalls))


def test_kinds_of_level():
    assert levels(["01", "2.50", "", "10"] * 10) == {"2.50": 10, "01": 10, "10": 10, "(empty)": 10}
    assert levels(np.arange(100.0)) == {
        "under 20": 20,
        "20 to 39": 20,
        "40 to 59": 20,
        "60 to 79": 20,
        "80 or more": 20,
    }
    days = pd.date_range("2024-01-01", "2024-03-31")
    assert levels(days) == levels(days.strftime("%Y-%m-%d")) == {"2024-01": 31, "2024-02": 29, "2024-03": 31}
    assert levels(["North", "north ", "North", "South"] * 10) == {"North": 30, "South": 10}
    pooled = levels(["big"] * 50 + [f"level {at}" for at in range(50)] * 5)
    assert (len(pooled), pooled["big"], pooled["(other levels)"]) == (20, 50, 160)
    assert levels(days.strftime("%d/%m/%Y")) == levels(days)
    unsettled = [f"{day}/{month}/2024" for day in range(1, 11) for month in range(1, 11)]
    assert "the day or the month first" in refusal(binary(100).assign(s=unsettled), slice="s")


def test_slicing_changes_no_other_number():
    data = binary().round(1).assign(s=list("ab") * 200)
    assert record(data, slice="s")["models"] == record(data)["models"]


def test_where_the_leader_loses():
    data = binary(3000).assign(s=list("aaaab") * 600)
    data.loc[data.s == "b", "good"] = binary(3000, m=0.5).m
    a, b = record(data, slice="s")["slices"]
    assert (a["leader_loses_to"], b["leader_loses_to"], b["clear_loss"], b["weak_models"]) == (
        None,
        "fair",
        True,
        ["good"],
    )


@pytest.mark.slow
@pytest.mark.parametrize("case", ["random", "prevalence", "calibrated prevalence", "groups"])
def test_weak_slice_is_rare_where_no_level_is_weak(case):
    raised = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        level = rng.integers(10, size=2000)
        share = np.linspace(0.05, 0.6, 10)[level] if "prevalence" in case else 0.3
        truth = (rng.random(2000) < share).astype(int)
        data = pd.DataFrame(
            {
                "y_true": truth,
                "m": calibrated(truth, 2, rng, share if "calibrated" in case else 0.3),
                "s": level,
                "g": range(2000),
            }
        )
        data = data.loc[data.index[:400].repeat(5)] if case == "groups" else data
        raised.append("weak_slice" in codes(record(data, slice="s", group="g", score="m", resamples=50)))
    assert np.mean(raised) <= 0.05


def test_shared_errors_and_ids_only_on_request():
    data = binary().assign(id=[f"patient-{at}" for at in range(400)])
    wrong = (data[["good", "fair"]] >= 0.5).ne(data.y_true, axis=0)
    found = record(data, threshold=0.5)
    assert found["errors"]["wrong_by"] == np.bincount(wrong.sum(axis=1)).tolist()
    assert found["errors"]["overlaps"][0]["either_wrong"] == wrong.any(axis=1).sum()
    assert "patient-" not in str(found)
    doubt = data[["good", "fair"]].sub(data.y_true, axis=0).abs().mean(axis=1)[wrong.all(axis=1)]
    assert [each["id"] for each in record(data, show_ids=True, threshold=0.5)["errors"]["shared"]] == list(
        data.id[doubt.nlargest(20).index]
    )


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", "samples"])
def test_a_level_without_any_true_label(average):
    truth, scores = multilabel()
    found = record(scores, truth=truth, slice={"site": np.where(truth.any(1), "some", "none")}, average=average)
    assert found["slices"][0]["models"]["good"]["roc_auc"]["value"] is None


def test_a_level_that_is_never_caught_is_no_all_clear():
    rng = np.random.default_rng(0)
    age = rng.choice(["20-39", "40-59", "60+"], 3000)
    odds = np.select([age == "20-39", age == "40-59"], [-4.5, -2], 0.5) + rng.normal(0, 1, 3000)
    risk = 1 / (1 + np.exp(-odds))
    found = record({"m": risk}, truth=rng.random(3000) < risk, slice={"age": np.append(age[:-1], "")})
    gap = next(each for each in found["findings"] if each["code"] == "unequal_rates")
    assert "Where age is 20-39, the recall of m is 0.000" in gap["message"]
    assert "mix of classes may explain it" in gap["message"]
    assert "No level is clearly weaker" not in found["conclusions"]["slices"]["sentence"]
    for each in found["slice_gaps"]:
        assert "(other levels)" not in (each["lowest"], each["highest"])
        assert each["low"] < each["gap"] < each["high"]
    assert found["slice_gaps"][-1]["left_out"] == ["(other levels)"]

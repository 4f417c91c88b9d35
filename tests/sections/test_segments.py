"""Segments and suspect labels, on planted faults."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, calibrated, codes, multiclass, multilabel, record, refusal, results
from scipy.special import expit, logit

import reportgen

ROWS = 8000
RNG = np.random.default_rng(1)
FEATURES = pd.DataFrame(
    {
        "age": RNG.integers(18, 90, ROWS),
        "region": RNG.choice(["north", "south", "east"], ROWS),
        "income": np.where(RNG.random(ROWS) < 0.1, np.nan, RNG.lognormal(10, 1, ROWS)),
        "share": RNG.random(ROWS),
    }
)
INSIDE = ((FEATURES.age > 60) & (FEATURES.region == "north")).to_numpy()
DATA = binary(ROWS, seed=3, m=2.5)
NOISE = RNG.permutation(DATA.m)
BLIND = DATA.assign(m=np.where(INSIDE, NOISE, DATA.m)).join(FEATURES)


def rows_of(segment, table=FEATURES):
    def meets(column, levels, low, high, **_):
        if levels:
            return table[column].isin(levels) | (table[column].isna() & ("(empty)" in levels))
        return table[column].between(-np.inf if low is None else low, np.inf if high is None else high, "right")

    return np.all([meets(**each) for each in segment["conditions"]], 0)


def is_planted(segment, inside=INSIDE):
    return (rows_of(segment) & inside).sum() > 0.8 * (rows_of(segment) | inside).sum()


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_planted_segment_is_found_counted_and_put_on_page_one(engine):
    report = reportgen.evaluate(BLIND, score="m", features="all", engine=engine)
    found = report.to_dict()
    (worst,) = found["segments"]
    assert [each["name"] for each in found["models"]] == ["m"]
    assert is_planted(worst) and (worst["kind"], worst["cause"]) == ("weak", "ordering")
    assert worst["rows"] == rows_of(worst).sum() and worst["share"] == pytest.approx(rows_of(worst).mean())
    assert worst["metrics"]["roc_auc"]["low"] < 0.55 and worst["elsewhere"]["roc_auc"]["value"] > 0.94
    assert 0.4 < worst["measured_rows"] / worst["rows"] < 0.6
    assert "Where age is above 60 and region is north, m does clearly worse" in repr(report)


def test_a_threshold_that_does_not_suit_is_told_from_a_poor_order():
    (worst,) = record(DATA.assign(m=expit(logit(DATA.m) - 5 * INSIDE)), features=FEATURES)["segments"]
    assert is_planted(worst) and worst["cause"] == "threshold"


def test_missing_values_are_a_condition():
    gaps = FEATURES.income.isna().to_numpy()
    worst = record(DATA.assign(m=np.where(gaps, NOISE, DATA.m)), features=FEATURES)["segments"][0]
    assert [(each["column"], each["levels"]) for each in worst["conditions"]] == [("income", ["(empty)"])]


def test_behind_means_worse_than_the_rival_and_not_just_less_ahead():
    def segments(distance):
        rng, truth = np.random.default_rng(0), DATA.y_true.to_numpy()
        rival = np.where(INSIDE, calibrated(truth, distance, rng), calibrated(truth, 1, rng))
        return record(binary(ROWS, seed=3, m=2).assign(rival=rival), features=FEATURES)["segments"]

    (found,) = segments(5)
    assert is_planted(found) and (found["kind"], found["rival"]) == ("behind", "rival")
    assert segments(2) == []


def test_many_classes_several_labels_and_weights():
    frame = multiclass(ROWS, m=2.5)["m"]
    frame.loc[INSIDE, "y_true"] = RNG.permutation(frame.y_true[INSIDE])
    assert is_planted(record(frame, features=FEATURES)["segments"][0])
    truth, scores = multilabel(ROWS)
    truth[INSIDE] = RNG.permutation(truth[INSIDE])
    weights = RNG.lognormal(0, 0.5, ROWS)
    worst = record(scores, truth=truth, features=FEATURES, weight=weights)["segments"][0]
    assert is_planted(worst) and worst["share"] == pytest.approx(np.average(rows_of(worst), weights=weights))


def test_without_a_segment_page_one_says_what_could_have_been_seen():
    report = reportgen.evaluate(DATA, features=FEATURES.to_numpy()[:, [0, 3]].astype(float), detail="brief")
    report.write("r.html")
    assert (
        "confirmed no weak segment, which does not rule one out"
        in Path("r.html").read_text("utf-8").partition("<script")[0]
    )


def test_useless_and_telling_columns_are_left_out_with_a_notice():
    more = {"customer_id": RNG.permutation(ROWS), "note": [f"text {at}" for at in range(ROWS)], "one": 1}
    table = BLIND.assign(**more, gap=(BLIND.y_true - BLIND.m).abs() * 10)
    found = record(table, score="m", features="all")
    said = " ".join(found["provenance"]["notices"])
    assert all(f"'{name}'" in said for name in (*more, "gap")) and found["segment_search"]["features"] == 4
    assert "there is no column 'agee' (--features)" in refusal(BLIND, features="agee")


def test_the_search_changes_no_other_number_and_ignores_the_order_of_rows_and_columns():
    table = BLIND.round(1)
    found = record(table, score="m", features="all")
    assert found["models"] == record(table, score="m")["models"]
    assert results(found) == results(
        record(table.sample(frac=1, random_state=0).iloc[:, ::-1], score="m", features="all")
    )


def test_slices_open_with_the_level_that_loses_most():
    table = DATA.assign(m=np.where((FEATURES.region == "south") | (FEATURES.share < 0.1), NOISE, DATA.m))
    report = reportgen.evaluate(table, slice={"a": FEATURES.share < 0.1, "z": FEATURES.region})
    assert "where z is south or a is True" in report.to_dict()["conclusions"]["slices"]["sentence"]


def flipped(table, share, classes):
    rng = np.random.default_rng(2)
    wrong, places = rng.random(len(table)) < share, pd.Index(classes).get_indexer(table.y_true)
    others = np.array(classes)[(places + rng.integers(1, len(classes), len(table))) % len(classes)]
    return table.assign(y_true=np.where(wrong, others, table.y_true)), wrong


def test_wrong_labels_are_found_as_well_as_cleanlab_finds_them():
    from cleanlab.count import num_label_issues
    from cleanlab.rank import get_label_quality_scores

    frames = multiclass(3000, good=3, fair=2)
    noisy, wrong = flipped(frames["good"], 0.06, list("abcd"))
    found = record({name: each.assign(y_true=noisy.y_true) for name, each in frames.items()}, errors="e.csv")
    errors, given = pd.read_csv("e.csv"), pd.Index(list("abcd")).get_indexer(noisy.y_true)
    mean = np.mean([each.iloc[:, 1:] for each in frames.values()], 0)
    theirs = np.argsort(get_label_quality_scores(given, mean))[: wrong.sum()]
    assert wrong[errors.nlargest(wrong.sum(), "label_doubt").row - 1].sum() >= wrong[theirs].sum() > 0.8 * wrong.sum()
    assert found["suspects"]["rows"] == pytest.approx(wrong.sum(), rel=0.2)
    assert found["suspects"]["rows"] == pytest.approx(num_label_issues(given, mean), rel=0.5)
    assert errors.label_doubt.between(0, 1).all() and errors.agreement.is_monotonic_decreasing
    assert "label_noise" in codes(found)


def test_suspects_name_their_classes():
    table = binary(6000, 0.4, sharp=4, echo=3.2)
    wrong = (table.y_true == 0) & (np.arange(6000) % 8 == 0) & (table.echo > 1e-4)
    # Positives alone could be events that no model foresees, so some labels are wrong the other way too.
    dropped = (table.y_true == 1) & (np.arange(6000) % 40 == 0)
    # One model has learned a third of the wrong labels.
    table = table.assign(
        y_true=table.y_true + wrong - dropped, echo=np.where(wrong & (np.arange(6000) % 3 == 0), 0.9, table.echo)
    )
    found = record(table, threshold=0.5, champion="echo", candidate="sharp")["suspects"]
    assert (found["pairs"][0]["given"], found["pairs"][0]["likelier"]) == ("1", "0")
    assert found["low"] <= found["rows"] <= found["high"] and found["rows"] == pytest.approx(
        (wrong | dropped).sum(), rel=0.5
    )


def test_a_lone_model_is_never_ahead_of_itself():
    found = record(flipped(binary(3000, m=3), 0.05, [0, 1])[0])
    assert found["suspects"]["low"] > 0 and found["suspects"]["best_without"] is None

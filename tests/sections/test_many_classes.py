"""When to trust an answer, classes that have an order, invalid answers, and the file of errors."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from agreement import disagreements, with_design
from helpers import (
    SAMPLES,
    binary,
    codes,
    model,
    multiclass,
    multilabel,
    pdf_pages,
    record,
    refusal,
    run,
    saved,
    star_ratings,
    value,
)
from pytest import approx
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import reportgen

FRAMES = multiclass(1500, "abcdefg", good=2.2, fair=1.5)
GOOD = FRAMES["good"]
PROBABILITIES = GOOD.filter(like="proba").to_numpy()
ANSWER, SURE = np.array(list("abcdefg"))[PROBABILITIES.argmax(1)], PROBABILITIES.max(1)
RIGHT = (GOOD.y_true == ANSWER).to_numpy()
STATED = pd.DataFrame({"y_true": GOOD.y_true, "y_pred": ANSWER, "confidence": SURE.round(1)})
WEIGHTS = np.linspace(1, 4, 1500)


def best_cut(sure, right, goal):
    """This is the lowest cut-off at which Wilson's interval, with half a row taken off, lies above the goal."""
    sizes = {cut: (sure >= cut).sum() for cut in np.unique(sure)}
    lows = {
        cut: proportion_confint(max(right[sure >= cut].sum() - 0.5, 0), size, method="wilson")[0]
        for cut, size in sizes.items()
    }
    return min(cut for cut, low in lows.items() if low >= goal)


@pytest.mark.parametrize("weight", [None, WEIGHTS])
@pytest.mark.parametrize(("inputs", "sure"), [(GOOD, SURE), (STATED, SURE.round(1))])
def test_accuracy_against_coverage(inputs, sure, weight):
    points = model(record(inputs, weight=weight))["selective"]["points"]
    assert len(points) > 5
    assert points[-1]["coverage"] == approx(1)
    for point in points:
        rows = sure >= point["confidence"]
        assert point["coverage"] == approx(np.average(rows, weights=weight))
        assert point["accuracy"] == approx(np.average(RIGHT[rows], weights=None if weight is None else weight[rows]))
        assert point["accuracy_interval"][0] <= round(point["accuracy"], 5) <= point["accuracy_interval"][1]


def test_the_cut_off_from_validation_rows():
    held = multiclass(800, "abcdefg", 1, good=2.2)["good"]
    chances = held.filter(like="proba").to_numpy()
    cut = best_cut(chances.max(1), held.y_true.to_numpy() == np.array(list("abcdefg"))[chances.argmax(1)], 0.9)
    found = record({"good": GOOD}, validation={"good": held}, target_accuracy=0.9)
    target = model(found)["selective"]["target"]
    assert (target["confidence"], target["source"]) == (cut, "validation")
    assert (target["coverage"], target["accuracy"]) == approx(((cut <= SURE).mean(), RIGHT[cut <= SURE].mean()))
    assert target["held"] == (target["accuracy"] >= 0.9)
    assert f"leaves {1 - target['coverage']:.1%} to a person" in found["conclusions"]["automation"]["sentence"]
    assert "validation_overlap" in codes(record({"good": GOOD}, validation={"good": GOOD}, target_accuracy=0.9))


def test_the_cut_off_without_validation_rows_and_out_of_reach():
    found = record(FRAMES, target_accuracy=0.9)
    target = model(found, "good")["selective"]["target"]
    assert ((target["confidence"] <= SURE) == (best_cut(SURE, RIGHT, 0.9) <= SURE)).all()
    assert "good automates" in found["conclusions"]["automation"]["sentence"]
    hopeless = record(STATED.assign(confidence=0.7), target_accuracy=0.99)
    assert [model(hopeless)["selective"]["target"][key] for key in ("confidence", "coverage", "held")] == [
        None,
        0,
        False,
    ]
    assert "No cut-off is shown to reach" in hopeless["conclusions"]["automation"]["sentence"]
    assert "--confidence-column" in refusal(STATED.drop(columns="confidence"), target_accuracy=0.9)


def test_two_classes_can_be_automated_too():
    table = binary(1500, m=2)
    sure, right = np.maximum(table.m, 1 - table.m).to_numpy(), ((table.m >= 0.5) == table.y_true).to_numpy()
    cut = model(record(table, target_accuracy=0.95, threshold=0.5))["selective"]["target"]["confidence"]
    assert ((sure >= cut) == (sure >= best_cut(sure, right, 0.95))).all()
    assert model(record(table))["selective"] is None


def test_the_chosen_cut_off_holds_on_fresh_rows():
    rng, gaps, claims = np.random.default_rng(0), [], []
    for _ in range(40):
        sure = rng.beta(4, 1.5, 1000)
        table = pd.DataFrame({"y_true": rng.integers(3, size=1000), "confidence": sure})
        table["y_pred"] = (table.y_true + (rng.random(1000) > sure)) % 3
        target = model(record(table, target_accuracy=0.85, resamples=50))["selective"]["target"]
        fresh = rng.beta(4, 1.5, 200_000)
        gaps.append(fresh[fresh >= target["confidence"]].mean() - 0.85)
        claims.append(target["accuracy_interval"][0] <= 0.85 + gaps[-1] <= target["accuracy_interval"][1])
    assert np.mean(np.greater_equal(gaps, 0)) >= 0.9 <= np.mean(claims)
    assert np.mean(gaps) < 0.05


def test_a_saved_confidence_gets_a_calibration_curve():
    found = record(STATED.rename(columns={"confidence": "p"}).assign(p=0.99), confidence_column="p")
    assert model(found)["calibration"]["brier"] == approx(metrics.brier_score_loss(RIGHT, np.full(1500, 0.99)))
    assert "miscalibrated" in codes(found)
    assert "miscalibrated" not in codes(record(STATED.assign(confidence=SURE)))
    reportgen.evaluate(STATED, detail="full").write("r.html")
    assert "that is its saved confidence" in Path("r.html").read_text("utf-8")
    assert "no column 'q'" in refusal(STATED, confidence_column="q")
    assert model(record(STATED.assign(confidence=100 * SURE)))["selective"] is None
    wide = pd.DataFrame({"y_true": GOOD.y_true, "a": ANSWER, "a_confidence": SURE, "b": ANSWER[::-1]})
    assert [bool(model(record(wide, prediction=["a", "b"]), name)["selective"]) for name in "ab"] == [True, False]


def test_a_confidence_in_one_of_two_labels_gives_an_auc_only_if_it_is_a_probability():
    table = binary(600, m=2)
    said = pd.DataFrame(
        {"y_true": table.y_true, "y_pred": (table.m >= 0.5) * 1, "confidence": np.maximum(table.m, 1 - table.m)}
    )
    assert value(record(said), "roc_auc") == approx(metrics.roc_auc_score(table.y_true, table.m))
    found = record(said.assign(confidence=2 * said.confidence - 1), target_accuracy=0.9)
    assert (value(found, "roc_auc"), model(found)["selective"]["target"]["coverage"] > 0.5) == (None, True)


@pytest.mark.parametrize("k", [1, 2, 6])
def test_top_k(k):
    name = f"top_{k}_accuracy"
    found = record(FRAMES, rank_by=name, require=f"{name}.low>=0.1", weight=WEIGHTS)
    assert value(found, name, "good") == approx(
        metrics.top_k_accuracy_score(GOOD.y_true, PROBABILITIES, k=k, sample_weight=WEIGHTS)
    )
    assert (found["rank_by"], found["requirements"][0]["passed"]) == (name, True)


def test_a_tie_for_the_last_places_counts_in_proportion():
    table = pd.DataFrame(
        [["b", 0.4, 0.2, 0.2, 0.2], ["a", 0.25, 0.25, 0.25, 0.25]],
        columns=["y_true", *(f"proba_{each}" for each in "abcd")],
    )
    assert value(record(table, rank_by="top_2_accuracy"), "top_2_accuracy") == approx((1 / 3 + 1 / 2) / 2)


@pytest.mark.parametrize("weight", [None, WEIGHTS])
def test_ordered_classes(weight):
    stars, words = star_ratings(), ["awful", "poor", "fine", "good", "great"]
    by_words = record(stars.map(lambda star: words[star - 1]), ordinal=True, classes=words, weight=weight)
    for found in (record(stars, ordinal=True, weight=weight), by_words):
        for name in ("exact", "near"):
            kappa = metrics.cohen_kappa_score(stars.y_true, stars[name], weights="quadratic", sample_weight=weight)
            apart = abs(stars.y_true - stars[name])
            expected = [kappa, np.average(apart, weights=weight), np.average(apart <= 1, weights=weight)]
            assert [value(found, metric, name) for metric in ("quadratic_kappa", "mae", "within_one")] == approx(
                expected
            )
        assert [found["recommendation"][key] for key in ("kind", "model", "metric")] == [
            "adopt",
            "near",
            "quadratic_kappa",
        ]
        assert found["rankings"]["f1"]["order"][0] == "exact"
        assert "order_ignored" not in codes(found)
    assert "--classes" in refusal(stars.map(lambda star: words[star - 1]), ordinal=True)
    assert "--ordinal" in refusal(stars, rank_by="mae")


def test_steps_follow_the_numbers_and_an_invalid_answer_is_the_furthest():
    table = pd.DataFrame({"y_true": [10, 20, 40, 40], "y_pred": ["20", "unsure", "10", "40"]})
    assert value(record(table, ordinal=True), "mae") == (1 + 2 + 3 + 0) / 4


def test_an_order_is_mentioned_only_where_it_would_change_the_answer():
    assert "--ordinal" in record(star_ratings())["next_step"]
    assert "order_ignored" not in codes(record(SAMPLES / "digits"))


def test_what_map_would_recover():
    said = ANSWER.astype(object)
    said[:90] = [
        pattern.format(each) for pattern, each in zip(["**{}**", "{}.", "<b>{}</b>"] * 30, ANSWER, strict=False)
    ]
    said[90:100] = "I am not sure"
    report = reportgen.evaluate(STATED.assign(y_pred=said))
    found = report.to_dict()
    assert (model(found)["recoverable"]["rows"], model(found)["recoverable"]["accuracy_gain"]) == (
        90,
        approx(RIGHT[:90].sum() / 1500),
    )
    assert np.sum(model(found)["confusion"], 0)[-1] == 100
    assert f"would raise accuracy by {RIGHT[:90].sum() / 1500:.3f}" in found["findings"][0]["action"]
    report.write("r.html")
    assert "I am not sure" in Path("r.html").read_text("utf-8")
    assert (
        model(record(pd.DataFrame({"y_true": [1, 2, 3] * 9, "y_pred": [-1, *[2, 3, 1] * 8, 2, 3]})))["recoverable"]
        is None
    )


def test_the_file_of_errors_puts_likely_wrong_labels_first():
    frames = {name: table.assign(id=np.arange(1500) + 100, text="=HYPERLINK(1)") for name, table in FRAMES.items()}
    for table in frames.values():
        table.iloc[7, :8] = ["a", 0, 0, 0, 0, 0, 0, 1.0]
    paths = [saved(table, f"{name}.csv") for name, table in frames.items()]
    found = record(paths, errors="out/e.csv", keep="text", show_ids=True)
    with Path("out/e.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    wrong = [table.filter(like="proba").idxmax(axis=1).str[-1] != table.y_true for table in frames.values()]
    assert {int(row["id"]) for row in rows} == set(frames["good"].id[wrong[0] | wrong[1]])
    assert [rows[0][key] for key in ("id", "truth", "good_answer", "fair_confidence", "other_class")] == [
        "107",
        "a",
        "g",
        "1.0",
        "g",
    ]
    assert rows[0]["text"] == "'=HYPERLINK(1)"
    assert "HYPERLINK" not in str(found)
    top = np.mean([table.filter(like="proba").max(axis=1) for table in frames.values()], 0)
    assert all(each["confidence"] == approx(top[int(each["id"]) - 100]) for each in found["errors"]["shared"])
    assert run("build", *paths, "--errors", "e.parquet", "--keep", "text", "-o", "r.json").returncode == 0
    assert set(pd.read_parquet("e.parquet").text) == {"=HYPERLINK(1)"}
    Path("e.parquet").unlink()
    assert (run("verify", "r.json").returncode, Path("e.parquet").exists()) == (0, False)
    assert "no column 'txt'" in refusal(paths, errors="e.csv", keep="txt")
    assert "would be lost" in refusal(paths, errors="good.csv")


def test_without_ids_the_file_gives_each_rows_place():
    table = pd.DataFrame({"y_true": [0, 1, 1, 0, 1], "y_score": [0.1, None, 0.2, 0.9, 0.3], "part": list("xyyyx")})
    record(table, errors="e.csv", drop_incomplete=True, where="part=y", keep="y_score")
    assert pd.read_csv("e.csv")[["row", "y_score"]].to_numpy().tolist() == [[4, 0.9], [3, 0.2]]
    truth, scores = multilabel()
    record(scores, truth=truth, threshold=0.5, errors="e.csv")
    assert len(pd.read_csv("e.csv")) == np.any([(each >= 0.5) != truth for each in scores.values()], (0, 2)).sum()


def test_confused_classes_stand_together():
    rng, truth = np.random.default_rng(0), np.arange(4000) % 80
    found = reportgen.evaluate(
        pd.DataFrame({"y_true": truth, "y_pred": np.where(rng.random(4000) < 0.3, (truth + 40) % 80, truth)})
    )
    order = model(found.to_dict())["confusion_order"]
    assert {abs(order.index(at) - order.index(at + 40)) for at in range(40)} == {1}
    assert "confusion" in found.figures()


@pytest.mark.parametrize(
    ("average", "hidden"), [("macro", "Balanced accuracy"), ("micro", "Micro recall"), ("weighted", "Weighted recall")]
)
def test_each_metric_is_shown_once(average, hidden):
    titles = list(reportgen.evaluate(FRAMES, average=average).tables()["metrics"].Metric)
    assert "Accuracy" in titles
    assert hidden not in titles
    assert not [
        title for title in titles if title.startswith(("Macro", "Micro", "Weighted")) and average not in title.lower()
    ]


def test_it_all_streams():
    said = np.where(np.arange(1500) % 50, ANSWER, np.char.add(ANSWER, "!"))
    paths = [
        saved(with_design(table), f"{name}.csv")
        for name, table in (("good", GOOD), ("llm", STATED.assign(y_pred=said)))
    ]
    options = {"target_accuracy": 0.9, "ordinal": True, "classes": list("abcdefg"), "weight": "w", "group": "patient"}
    exact, found = (record(paths, engine=engine, **options) for engine in ("memory", "stream"))
    assert disagreements(exact, found, ["points"]) == []


def test_the_text_sample_takes_at_most_five_pages():
    reportgen.evaluate(config=SAMPLES / "definitions/review.toml").write("r.pdf")
    pages = pdf_pages("r.pdf")
    assert len(pages) <= 5
    assert "to a person" in pages[0]
    assert "Its weakest classes" in pages[0]

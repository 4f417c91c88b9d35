"""Each section's conclusion on planted data: its sentence in the record, and on the page."""

import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, csv, record

import reportgen
from reportgen.options.contents import SECTIONS

DATA = binary(1000, good=2.5, fair=1.0)
Y, GOOD = DATA.y_true, DATA.good
TWINS = binary(300, a=2, b=2)
LEVEL = np.resize(list("abcd"), 1000)
NOISE = np.random.default_rng(5).random(1000)
SMALL = pd.DataFrame({"y_true": [1, 1, 1, 0, 0], "a": [0.9, 0.8, 0.2, 0.7, 0.1], "b": [0.9, 0.3, 0.2, 0.4, 0.1]})
SIZES = [100, 200, 400, 800]
CURVES = {"good": (SIZES, [0.95] * 4, [0.9] * 4), "fair": (SIZES, [0.95] * 4, [0.6, 0.66, 0.72, 0.78])}
THREE = pd.DataFrame({"y_true": list("aaaabbcc"), "y_pred": list("abbabbcc")})

# The section, what to evaluate, and words that its sentence must hold.
PLANTED = [
    ("findings", DATA, {"require": ["f1>=0.5", "f1>=0.99"]}, "good meets 1 of the 2"),
    ("findings", DATA, {"require": "f1>=0.99"}, "good fails the requirement"),
    ("findings", DATA.assign(fair=1 - DATA.fair), {}, "1 finding to act on"),
    ("comparison", DATA, {}, "good is clearly ahead of fair."),
    ("comparison", TWINS, {}, "this test cannot tell"),
    ("changes", DATA.assign(id=range(1000)), {"previous": DATA.assign(id=range(1000))}, "is the same"),
    ("changes", DATA.assign(id=range(1000)), {"previous": DATA}, "same true labels"),
    ("changes", DATA, {"previous": DATA[:500]}, "(500 rows then)"),
    ("curves", SMALL, {}, "orders the rows clearly better than the other"),
    ("thresholds", DATA, {"threshold": 0.95}, "good would do clearly better"),
    ("thresholds", DATA, {}, "does about as well: F1 is at most 0.01 worse"),
    ("thresholds", DATA, {"threshold": 0.5}, "No other threshold is clearly better"),
    ("thresholds", DATA, {"optimize": "youden"}, "balanced accuracy is at most"),
    ("thresholds", DATA, {"validation": binary(seed=1)}, "gives the best F1"),
    (
        "errors",
        SMALL,
        {"threshold": 0.5, "candidate": "a"},
        "a misses 1 of 3 and raises 1 false alarm. On 20.0% of the rows, every model is wrong",
    ),
    ("errors", THREE, {}, "takes 'a' for 'b': 50.0%"),
    ("calibration", DATA, {}, "No model is flagged"),
    ("calibration", DATA.assign(good=0.5 + (GOOD - 0.5) / 3), {}, "scores of good stray"),
    ("slices", DATA.assign(s=LEVEL), {"slice": "s"}, "In no level is good clearly weaker"),
    (
        "slices",
        DATA.assign(s=LEVEL, good=GOOD.mask(LEVEL == "c", NOISE)),
        {"slice": "s"},
        "good does clearly worse where s is c.",
    ),
    ("folds", DATA.assign(f=LEVEL), {"fold": "f"}, "and wins 4 of them"),
    ("learning", DATA, {"learning_curves": CURVES}, "should help fair; it is unlikely to help good."),
    ("data", DATA.assign(good=GOOD.mask(Y.index < 3)), {"drop_incomplete": True}, "997 rows; 3 incomplete rows were"),
    (
        "runs",
        pd.concat([DATA[["y_true"]].assign(seed=at, y_score=DATA[name]) for at, name in enumerate(("good", "fair"))]),
        {"run": "seed"},
        "Over 2 runs, model has F1 from",
    ),
    ("tradeoffs", TWINS, {"models": {"a": {"mb": 4}, "b": {"mb": 3}}}, "b has the lowest mb, 3."),
    ("segments", DATA.assign(s=LEVEL), {"features": "s"}, "confirmed no weak segment, which does not rule one out"),
    ("suspects", DATA, {}, "so they are not counted"),
    ("swaps", SMALL, {"threshold": 0.5}, "fixes 1 row and breaks 1."),
    ("bands", DATA, {}, "The 10% of rows that good scores highest hold"),
    ("prevalence", SMALL, {"prevalence": 0.1}, "expected to be 10.0% in use"),
    ("fairness", SMALL, {"protected": np.array([0, 0, 0, 1, 1])}, "No selection rates of"),
    ("stability", DATA, {"reference": DATA}, "No model’s scores have moved far"),
    ("periods", DATA, {"time": np.arange(1000) // 250}, "over these 4 periods"),
    ("automation", DATA, {"target_accuracy": 0.95}, "good automates"),
    ("methods", DATA, {"confidence": 0.9}, "at the 90% level"),
]


@pytest.mark.parametrize(("section", "inputs", "options", "words"), PLANTED, ids=[each[0] for each in PLANTED])
def test_a_conclusion(section, inputs, options, words):
    if "previous" in options:
        options = {"previous": reportgen.evaluate(options["previous"])}
    found = record(inputs, **options)["conclusions"][section]
    assert words in found["sentence"]


def test_every_section_is_planted():
    assert {each[0] for each in PLANTED} == set(SECTIONS) - {"metrics"}  # a table, with nothing to conclude


def test_the_page_opens_each_section_with_the_recorded_sentence():
    report = reportgen.evaluate(csv(y_true="0 1 1 0", y_pred="0 1 0 0"), detail="full")
    report.write("r.html")
    page = html.unescape(Path("r.html").read_text("utf-8"))
    shown = {
        name: each["sentence"] for name, each in report.to_dict()["conclusions"].items() if each and each["sentence"]
    }
    assert list(shown) == ["errors", "findings", "data", "methods"]
    assert all(f'<p class="opener">{sentence}</p>' in page for sentence in shown.values())

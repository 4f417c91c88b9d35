"""The headline says what the recommendation says, and the key figures are the record's."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import binary, model, multiclass

import reportgen

CLEAR, TIED = binary(1500, a=2.6, b=2), binary(600, a=2, b=2)
FAST_B = {"models": {"a": {"ms": 9}, "b": {"ms": 1}}, "prefer": "ms"}
RAW = CLEAR.assign(a=np.log(CLEAR.a / (1 - CLEAR.a)))


def page_one(inputs, **options):
    report = reportgen.evaluate(inputs, **options)
    report.write("r.md")
    return report.to_dict(), Path("r.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("inputs", "options", "reason", "expected"),
    [
        (CLEAR, {}, "clearly_best", "**Use a, at threshold 0.500.** Its lead on F1 is more than chance"),
        (
            CLEAR,
            {"champion": "b"},
            "beats_champion",
            "**Replace b with a, at threshold 0.500.** a is clearly better than the champion on F1.",
        ),
        (CLEAR, {"champion": "a"}, "champion_better", "**Keep a.** The champion is clearly better than b"),
        (TIED, {"champion": "a"}, "no_clear_gain", "**Keep a.** On these 600 rows, b shows no clear gain"),
        (TIED, {}, "tie", "too close to call.** On F1, these 600 rows do not single one out, which is not proof"),
        (
            TIED,
            FAST_B,
            "preferred",
            "**Use b, at threshold 0.500.** On F1 it cannot be told apart from a, and it has the lowest ms.",
        ),
        (CLEAR, {"require": ["f1>=0.99", "f1>=0"]}, "rule_failed", "**Hold a back.** It fails 1 of the 2"),
        (CLEAR, {"candidate": "b"}, "beaten", "**Do not choose b.**"),
        (CLEAR[["y_true", "a"]], {}, "only_model", "**Judge a against your needs.**"),
        (CLEAR[["y_true", "a"]], {"require": "f1>=0.5"}, "rules_passed", "no other model was compared"),
        (CLEAR.assign(a=1 - CLEAR.a, b=1 - CLEAR.b), {}, "none_fit", "**Use none of these"),
        (CLEAR.assign(b=1 - CLEAR.b), {"candidate": "b"}, "candidate_unfit", "**Do not use b as it is.**"),
        (CLEAR.assign(b=1 - CLEAR.b), {"champion": "a"}, "no_fit_challenger", "**Keep a.** The challenger, b, has"),
        (CLEAR, {"threshold": 0.98}, "poor_threshold", "**Settle the thresholds"),
        (CLEAR[:40], {}, "few_events", "**Do not choose yet.** A class has too few rows"),
        (RAW, {"score": ["a", "b"]}, "unranked_model", "**Do not choose yet.** a has no F1."),
        (
            CLEAR.assign(a=1 - CLEAR.a),
            {"reverse": "a"},
            "clearly_best",
            "**Use a, where 1 minus its score is 0.500 or more.**",
        ),
        (
            CLEAR,
            {"cost_fp": 1, "cost_fn": 30},
            "clearly_best",
            "But under the given costs, another choice is clearly cheaper.",
        ),
        (CLEAR[CLEAR.y_true == 0], {}, "few_events", "**Do not choose yet.**"),
        (multiclass(), {}, "clearly_best", "**Use good.** Its lead on macro F1"),
    ],
)
def test_the_headline(inputs, options, reason, expected):
    found, text = page_one(inputs, **options)
    assert found["recommendation"]["reasons"][0] == reason
    assert expected in text.splitlines()[2]


def test_key_figures_and_citations():
    report = reportgen.evaluate(CLEAR, champion="b", require="f1>=0.99", cost_fp=1, cost_fn=30)
    report.write("held.html")
    passing = reportgen.evaluate(CLEAR, champion="b", section="swaps")
    passing.write("r.html")
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", Path("r.html").read_text("utf-8"))).split())
    right_a, right_b = ((CLEAR[name] >= 0.5) == CLEAR.y_true for name in "ab")
    (_, alarms), (missed, _) = model(passing.to_dict(), "a")["confusion"]
    gain = passing.leaderboard().f1.diff(-1)[0]
    assert f"{gain:+.3f} F1 against the champion" in text
    assert f"{(right_a & ~right_b).sum()} rows fixed and {(right_b & ~right_a).sum()} broken" in text
    assert f"{missed / 1.5:.1f} missed and {alarms / 1.5:.1f} false alarms in 1,000 rows" in text
    page = Path("held.html").read_text("utf-8")
    numbers = dict(re.findall(r'<section id="(\w+)">\n<h2[^>]*><span class="number">(\d+)', page))
    cited = dict(re.findall(r'href="#(\w+)">Section\s(\d+)', page))
    assert set(cited) == {"findings", "thresholds"} and cited.items() <= numbers.items()

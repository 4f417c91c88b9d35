"""Page one says what the record says, and a figure that appears twice is the same figure."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, multiclass, multilabel
from pytest import approx

import reportgen

CLEAR, TIED = binary(1500, a=2.6, b=2), binary(600, a=2, b=2)
FAST_B = {"models": {"a": {"ms": 9}, "b": {"ms": 1}}, "prefer": "ms"}
SITE = np.resize(["north", "south", "east"], 1500)


def page_one(inputs, **options):
    report = reportgen.evaluate(inputs, **options)
    report.write("r.md")
    return report.to_dict(), Path("r.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("inputs", "options", "reason", "expected"),
    [
        (CLEAR, {}, "clearly_best", r"Use a, and flag scores of 0\.\d+ or more"),
        (
            CLEAR,
            {"champion": "b"},
            "beats_champion",
            r"Replace b with a, .* It gives .* fewer misses, against b as it runs today, and raises F1 by",
        ),
        (CLEAR, {"champion": "a"}, "champion_better", "Keep a.* It is clearly ahead of every challenger"),
        (TIED, {"champion": "a"}, "no_clear_gain", "Keep a for now; b may well be better.* staying could lose"),
        (
            binary(9000, a=2, b=2),
            {},
            "tie",
            "is as good in this test; should another be better in truth, choosing a loses at most 0.0",
        ),
        (TIED, FAST_B, "preferred", "Use b, .* It has the lowest ms"),
        (
            CLEAR,
            {"require": ["f1>=0.99", "f1>=0"]},
            "rule_failed",
            "Use none of these models.* 1 of 2 rules are met by a",
        ),
        (CLEAR, {"candidate": "b"}, "beaten", "Use a, .* The candidate, b, is clearly worse"),
        (CLEAR[["y_true", "a"]], {}, "only_model", "Use a, .* Against the baseline"),
        (CLEAR.assign(a=1 - CLEAR.a, b=1 - CLEAR.b), {}, "none_fit", "Check that the predictions match their rows"),
        (
            CLEAR.assign(b=1 - CLEAR.b),
            {"candidate": "b"},
            "candidate_unfit",
            "b has reversed scores, so it is not offered",
        ),
        (CLEAR, {"threshold": 0.98}, "clearly_best", "flag scores of 0.98 or more.* Its threshold holds a back"),
        (CLEAR[:40], {}, "few_events", "Test on more cases of the rare class; if the figures hold, use"),
        (CLEAR.assign(a=1 - CLEAR.a), {"reverse": "a"}, "clearly_best", "Use a, and flag where 1 minus the score is"),
        (CLEAR, {"cost_fp": 1, "cost_fn": 9}, "clearly_best", "Ranking by cost, F1 and AUC.* 9 for a miss"),
        (
            CLEAR,
            {"noun": "claims", "positive_noun": "frauds"},
            "clearly_best",
            "of frauds are caught.* in 1,000 claims",
        ),
        (multiclass(), {}, "clearly_best", "Use good .* Its weakest classes.* Most often taken for"),
        (
            multiclass(2000),
            {"target_accuracy": 0.95},
            "clearly_best",
            "Use good, and pass answers under 0.* to a person",
        ),
    ],
)
def test_the_headline(inputs, options, reason, expected):
    found, text = page_one(inputs, **options)
    assert found["recommendation"]["reasons"][0] == reason
    assert text.splitlines()[2].replace("\\", "") == f"**{found['headline']}**"
    assert re.search(expected, " ".join(text.replace("**", "").split()))
    assert ("Before you sign" in text) <= ("require" in options)


def test_a_multilabel_report_names_its_worst_label():
    truth, scores = multilabel()
    report = reportgen.evaluate(scores, truth=truth)
    worst = report.tables()["classes"].sort_values("F1").Label.iloc[0]
    assert report.tables()["weakest"].Label[0] == worst
    assert f"Its worst label is '{worst}'" in report.to_dict()["conclusions"]["errors"]["sentence"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"champion": "b"},
        {"champion": "a", "threshold": {"a": 0.3}},
        {"optimize": "f1"},
        {"prevalence": 0.02},
        {"cost_fp": 1, "cost_fn": 6, "champion": "b"},
        {"weight": np.arange(1500) % 4 + 1},
    ],
)
def test_a_figure_that_appears_twice_is_the_same(options):
    """Page one has what to expect on new rows, and the evidence has what anyone can count."""
    data = CLEAR.assign(a=CLEAR.a**2)
    found, text = page_one(data, **options)
    tables, choice = reportgen.evaluate(data, **options).tables(), found["recommendation"]["choice"]
    flagged, late = data.a >= choice["printed_threshold"], data.y_true == 1
    weights = pd.Series(options.get("weight", 1), data.index)
    recall, fpr = (np.average(flagged[side], weights=weights[side]) for side in (late, ~late))
    share = options.get("prevalence", np.average(late, weights=weights))
    way = tables["other_ways"].set_index("Way").loc["The choice"]
    assert list(way[["Caught", "Missed", "False alarms"]]) == approx(
        [1000 * share * recall, 1000 * share * (1 - recall), 1000 * (1 - share) * fpr]
    )
    caught, missed = tables["matrices"]["a: flagged"][0], tables["matrices"]["a: not flagged"][0]
    assert caught / (caught + missed) == approx(recall)

    tp, fn, fp = tables["in_a_thousand"].iloc[-1, 1:]
    metrics, board = tables["metrics"].set_index("Metric").a, tables["leaderboard"].set_index("Model").loc["a"]
    assert [metrics["Recall"], board.Recall] == approx([tp / (tp + fn)] * 2)
    assert [metrics["F1"], board.F1] == approx([2 * tp / (2 * tp + fp + fn)] * 2)
    assert recall - 0.02 < board.Recall <= recall + 1e-12
    assert re.search(rf"\*\*({board.Recall:.0%}|{board.Recall:.1%})\*\* of positives are caught", text)
    assert board.Threshold == way.Threshold == choice["printed_threshold"]
    assert board["F1" if choice["metric"] == "f1" else "Cost per 1,000 rows"] == approx(choice["value"])


def test_a_cut_off_gives_the_coverage_that_is_shown_with_it():
    frames = multiclass(2000)
    shown = reportgen.evaluate(frames, target_accuracy=0.95).tables()["automation"].set_index("Model").loc["good"]
    assert (frames["good"].filter(like="proba").max(axis=1) >= shown["Cut-off"]).mean() == approx(shown.Automated)


@pytest.mark.parametrize(
    ("data", "options", "section", "evidence"),
    [
        (
            CLEAR.assign(a=CLEAR.a.mask(SITE == "east", CLEAR.a / 9), site=SITE),
            {"slice": "site"},
            "slices",
            "site is east",
        ),
        (CLEAR.assign(a=CLEAR.a**3), {}, "calibration", "figure-reliability_of_choice"),
        (CLEAR.assign(a=CLEAR.a / 2), {"candidate": "a"}, "thresholds", "The usual 0.5"),
        (CLEAR, {"cost_fp": 1, "cost_fn": 30, "optimize": "f1"}, "thresholds", "Lowest cost"),
    ],
)
def test_a_check_links_to_a_section_that_shows_it(data, options, section, evidence):
    reportgen.evaluate(data, **options).write("r.html")
    page = html.unescape(Path("r.html").read_text("utf-8"))
    cited = dict(re.findall(r'href="#(\w+)">(?:Section|Appendix)\s(\w+)', page))
    number, body = re.search(
        rf'(?s)<section id="{section}".*?"number">(?:Appendix )?(\w+)(.*?)</section>', page
    ).groups()
    assert (cited[section], evidence in body) == (number, True)


def test_the_terminal_leads_with_the_headline_and_fits():
    names = {f"{'a rather long name ' * 3}{at}": 2 + at / 30 for at in range(14)}
    data = binary(1500, **names).assign(site=SITE)
    report = reportgen.evaluate(data, slice="site", cost_fp=1, cost_fn=3, champion=next(iter(names)))
    lines = repr(report).splitlines()
    assert (len(lines) <= 18, max(map(len, lines)) <= 100, lines[0][:4] in ("Keep", "Repl")) == (True, True, True)


def test_a_rule_that_a_threshold_could_meet_gets_a_goal_that_passes():
    data = binary(3000, share=0.1, seed=2, m=1.5)
    failed = reportgen.evaluate(data, require="recall>=0.91")
    (goal,) = re.findall(r"try --optimize '(.*?)'", " ".join(failed.to_dict()["verdict"]))
    assert not failed.passed and reportgen.evaluate(data, require="recall>=0.91", optimize=goal).passed


@pytest.mark.parametrize("options", [{}, {"optimize": "f1"}, {"validation": binary(2000, seed=1, new=2.5, old=1.2)}])
def test_now_is_the_champion_as_it_runs(options):
    data = binary(2000, new=2.5, old=1.2)
    now = reportgen.evaluate(data, champion="old", **options).tables()["in_a_thousand"].iloc[0]
    assert list(now[:2]) == ["Now: old at 0.5", approx(1000 * ((data.old >= 0.5) & (data.y_true == 1)).mean())]


def test_a_gain_in_auc_is_not_credited_with_what_the_threshold_does():
    found = reportgen.evaluate(binary(2000, share=0.1, new=2.5, old=1.2), champion="old", rank_by="auc").to_dict()
    assert "raises AUC" in found["verdict"][0] and "fewer" not in found["verdict"][0]


def test_a_rule_on_the_champion_keeps_its_text_in_the_ranking():
    report = reportgen.evaluate(binary(old=2, weak=1), champion="old", require="f1.vs_champion.low>0")
    report.write("r.md")
    assert "in use.low" not in Path("r.md").read_text("utf-8")
    assert "candidate, fails f1.vs_champion.low" in Path("r.md").read_text("utf-8").replace("\\", "")

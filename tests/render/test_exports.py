"""Tables and figures on their way out: DataFrames, Matplotlib figures, the workbook and the zip."""

import io
import itertools
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import ROOT, SAMPLES, binary, model, multiclass, run, saved
from PIL import Image
from pytest import approx
from sklearn.metrics import roc_curve

import reportgen

FORMULAS = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "http://example.org"]


@pytest.fixture(scope="module")
def demo():
    return reportgen.evaluate(config=SAMPLES / "spam/review.toml")


def test_values_stand_unrounded_under_their_own_headings(demo):
    tables, found, board = demo.tables(), demo.to_dict(), demo.leaderboard()
    same = {
        "Model": "model",
        "F1 rank": "f1_rank",
        "F1": "f1",
        "F1 low": "f1_low",
        "AUC high": "roc_auc_high",
        "Recall": "recall",
    }
    board = board.set_index("model", drop=False).loc[tables["leaderboard"].Model[:-1]]
    for heading, key in same.items():
        assert list(tables["leaderboard"][heading][:-1]) == list(board[key]), heading
    assert tables["leaderboard"].F1.iloc[-1] == found["baseline"]["metrics"]["f1"]["value"]
    assert tables["leaderboard"]["Cost per 1,000 rows rank note"][0] == "could be the best"
    brier = model(found, "forest")["metrics"]["brier"]
    row = tables["metrics"].set_index("Metric").loc["Brier score"]
    assert list(row[["forest", "forest low", "forest high"]]) == [brier["value"], brier["low"], brier["high"]]
    assert list(tables["bands"].Capture) == [band["capture"] for band in model(found, "forest")["bands"]]
    assert tables["pairs"]["F1 p"].min() < 1e-6  # printed as <0.001


def test_every_table_and_figure_of_the_page_is_numbered_and_exported(demo):
    demo.write("r.json", "standard.html")
    reportgen.load("r.json", detail="full").write("full.html")
    pages = [Path(f"{name}.html").read_text("utf-8") for name in ("standard", "full")]
    tables, figures = demo.tables(), demo.figures()
    assert set(re.findall(r'id="table-(\w+)"', "".join(pages))) == {*tables, "signoff"} - {"findings"}
    assert {
        "leaderboard",
        "at_a_glance",
        "reliability_of_choice",
        *re.findall(r'id="figure-(\w+)"', "".join(pages)),
    } == set(figures)
    for page, kind in itertools.product(pages, ("Table", "Figure")):
        numbers = re.findall(rf"<b>{kind}\s(\d+)\.", page)
        assert numbers == [str(at + 1) for at in range(max(len(numbers), 3))]
    assert not [name for table in tables.values() for name in table.columns if not name or "*" in name]
    roc = figures["curves"].axes[0]
    assert roc.get_xlim()[1] < 0.35 and roc.get_ylim()[0] > 0.6
    assert "boosting, AUC 0.989" in [text.get_text() for text in figures["curves"].legends[0].texts]
    assert len({(line.get_color(), line.get_linestyle()) for line in roc.lines if len(line.get_xdata()) > 2}) == 5


def test_recall_at_equal_false_alarm_rates():
    data = binary(2000, good=2.5, coarse=2).round({"coarse": 1})
    table = reportgen.evaluate(data).tables()["equal_false_alarms"].set_index("Model")
    for name in ("good", "coarse"):
        fpr, tpr, _ = roc_curve(data.y_true, data[name], drop_intermediate=False)
        assert [table.loc[name, f"At {rate}%"] for rate in (1, 5, 20)] == approx(
            [tpr[fpr <= rate].max() for rate in (0.01, 0.05, 0.2)]
        )
    assert table.loc["coarse", "At 5% gap"] == approx(table["At 5%"].diff().iloc[1])
    assert "At 0.1%" not in table  # one row would decide it


def test_names_are_whole_and_gaps_are_empty():
    long = "gradient_boosting_" * 5
    data = multiclass(classes=[f"a rather long name for class number {at}" for at in range(5)], **{long: 2, "m": 1})
    data["labels"] = data["m"][["y_true"]].assign(y_pred=np.roll(data["m"].y_true, 1))
    report = reportgen.evaluate(data)
    tables, classes = report.tables(), report.to_dict()["classes"]
    assert long in list(tables["pairs"].First)
    assert list(tables["confusion"].Actual) == list(tables["confusion"].columns[1:-1]) == classes
    assert set(tables["confusion"]["Predicted by"]) == {long}
    assert tables["confusion"][classes].to_numpy().tolist() == model(report.to_dict(), long)["confusion"]
    assert np.isnan(tables["leaderboard"].set_index("Model").loc["labels", "Macro AUC"])


def test_the_workbook_and_the_zip_hold_the_same_tables_and_no_formula():
    report = reportgen.evaluate(
        binary(**dict(zip(FORMULAS, np.linspace(2.5, 1, 5), strict=True))), section=["comparison", "curves"]
    )
    report.write("r.xlsx", "r.zip", "r.json")
    tables, book, bundle = report.tables(), openpyxl.load_workbook("r.xlsx"), zipfile.ZipFile("r.zip")
    assert book.sheetnames == list(tables)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {cell.value for cell in book["leaderboard"]["A"][1:6]} == set(FORMULAS)
    for name, table in tables.items():
        numbers = table.dropna(axis=1, how="all").select_dtypes("number").to_numpy(float)
        text = pd.read_csv(io.BytesIO(bundle.read(f"tables/{name}.csv")))
        assert not [
            cell for cell in [*text.columns, *text.to_numpy().flat] if isinstance(cell, str) and cell[0] in "=@+-"
        ]
        for other in (text, pd.read_excel("r.xlsx", name, engine="openpyxl")):
            assert other.dropna(axis=1, how="all").select_dtypes("number").to_numpy(float) == approx(
                numbers, nan_ok=True, rel=1e-12
            )
    assert bundle.read("report.json") == Path("r.json").read_bytes()
    for name in report.figures():
        assert bundle.read(f"figures/{name}.svg").startswith(b"<svg")
        assert Image.open(io.BytesIO(bundle.read(f"figures/{name}.png"))).size[0] >= 4 * 300


def test_the_same_bytes_from_a_saved_report_in_another_process():
    reportgen.evaluate(saved(binary()), section="comparison").write("a.xlsx", "a.zip", "a.html")
    done = run(
        "render", "a.html", "-o", "b.xlsx", "-o", "b.zip", SOURCE_DATE_EPOCH="5", TZ="Asia/Tokyo", PYTHONHASHSEED="7"
    )
    assert done.returncode == 0
    assert all(Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes() for kind in ("xlsx", "zip"))


@pytest.mark.parametrize(
    ("name", "released"), json.loads((ROOT / "tests/render/released_names.json").read_text("utf-8")).items()
)
def test_the_released_tables_columns_and_figures_keep_their_names(name, released):
    report = reportgen.load(ROOT / "tests/record/formats" / name)
    tables = report.tables()
    for table, columns in released["tables"].items():
        assert set(columns) <= set(tables[table].columns), table
    assert set(released["figures"]) <= set(report.figures())


def test_the_cheapest_choice_for_each_ratio_is_within_reach_of_brute_force():
    table = binary(3000, 0.15, a=1.5, b=1.4)
    for row in reportgen.evaluate(table).tables()["cost_ratios"].itertuples():
        prices = np.where(table.y_true, row[1], 1)

        def cost(flagged, prices=prices):
            return 1000 * np.mean((flagged != table.y_true) * prices)

        assert row.Cost == pytest.approx(cost(table[row.Model] >= row.Threshold), abs=0.01)
        assert row.Cost <= 1.03 * min(cost(table[name] >= cut) for name in "ab" for cut in np.linspace(0, 1, 201))


def test_the_zip_has_a_table_and_a_paragraph_for_a_paper():
    report = reportgen.evaluate(binary(**{"a_1 & 5%": 2, r"\\input{x}": 1}))
    report.write("r.zip")
    with zipfile.ZipFile("r.zip") as bundle:
        latex, paragraph = (
            bundle.read(f"paper/{name}").decode() for name in ("comparison.tex", "methods_and_results.txt")
        )
    f1 = f"{report.leaderboard().f1[0]:.3f}"
    assert rf"a\_1 \& 5\% & {f1} (" in latex
    assert r"\input" not in latex
    assert f"a_1 & 5% had F1 {f1}" in paragraph


@pytest.mark.slow
@pytest.mark.parametrize("sample", ["spam", "mortality", "definitions"])
def test_a_saved_chart_names_its_axes_bands_and_lines(sample):
    for name, figure in reportgen.evaluate(config=SAMPLES / sample / "review.toml").figures().items():
        if figure.get_suptitle():  # a heat map
            continue
        legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
        keys = " ".join(text.get_text() for legend in legends for text in legend.texts)
        first, last = figure.axes[0], figure.axes[-1]
        is_a_list = first.yaxis_inverted()
        assert keys and last.get_xlabel() and (first.get_ylabel() or is_a_list), name
        if is_a_list or any(ax.collections for ax in figure.axes):
            assert "interval" in keys or "deviation" in keys, name

"""An honest report verifies years later, and an edited one never does."""

import hashlib
import json
from pathlib import Path

import pytest
from helpers import ROOT, binary, record, resealed, saved, write
from pypdf import PdfWriter

import reportgen
from reportgen.cli import main
from reportgen.record import archive

FORMATS = Path(__file__).parent.parent / "record/formats"


def verified(path, capsys, data=ROOT):
    return main(["verify", str(path), "--data", str(data)]), capsys.readouterr().out


def released(name):
    return json.loads((FORMATS / name).read_text("utf-8"))


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.*")), ids=lambda path: path.name)
def test_every_saved_report_verifies_and_so_does_its_new_rendering(path, capsys):
    code, said = verified(path, capsys)
    assert (code, "recomputed at the recorded thresholds" in said or "every number" in said) == (0, True), said
    assert path.suffix == ".json" or "matches" in said
    if path.suffix == ".json":
        assert main(["render", str(path), "-o", "r.html"]) == 0
        assert verified("r.html", capsys)[0] == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model["metrics"]["f1"].update(value=0.99),
        lambda model: model["metrics"]["roc_auc"].update(value=0.999),
        lambda model: model["per_class"]["spam"]["counts"].update(tp=1),
        lambda model: model["metrics"].pop("brier") and model["metrics"].update(brier=model["metrics"]["f1"]),
        lambda model: model["confusion"][0].reverse(),
        lambda model: model.update(threshold=0.5),
    ],
)
def test_an_old_record_edited_with_care_still_fails(edit, capsys):
    found = released("1-spam.json")
    edit(found["models"][0])
    code, said = verified(resealed(found), capsys)
    assert (code, "DIFFERS: models[boosting]" in said) == (3, True)


def test_library_rounding_is_allowed_only_across_versions(capsys):
    found = record(saved(binary()))
    found["models"][0]["metrics"]["f1"]["low"] *= 1 + 4e-9
    assert verified(resealed(found), capsys, ".")[0] == 3
    found["provenance"]["versions"]["scipy"] = "1.11.0"
    assert verified(resealed(found), capsys, ".")[0] == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model["metrics"]["roc_auc"].update(value=0.9),
        lambda model: model["confusion"][1].reverse(),
        lambda model: model["as_given"]["metrics"]["f1"].update(value=0.9),
    ],
)
def test_a_later_version_checks_the_counts_and_areas_and_names_the_rest(edit, capsys):
    found = record(saved(binary(seed=3, good=1.5, fair=1)), slice="y_true", require="f1.low>0.1")
    found["models"][0]["metrics"]["f1"]["low"] -= 0.01
    assert verified(resealed(found), capsys, ".")[0] == 3
    found["provenance"]["versions"]["reportgen"] = "0.3.9"
    code, said = verified(resealed(found), capsys, ".")
    assert (code, "Could not check the intervals" in said) == (0, True), said
    edit(found["models"][0])
    assert verified(resealed(found), capsys, ".")[0] == 3


@pytest.mark.parametrize("part", [lambda found: found, lambda found: found["original"]])
def test_an_edit_of_a_migrated_record_is_seen(part, capsys):
    found = reportgen.load(FORMATS / "1-0.3-flights.json").to_dict()
    assert verified(write("r.json", json.dumps(found)), capsys)[0] == 0
    part(found)["headline"] = "Use naive_bayes"
    assert "does not match its id" in verified(write("r.json", json.dumps(found)), capsys)[1]


def test_paths_with_backslashes_resolve(capsys):
    found = released("1-traits.json")
    found["provenance"]["inputs"][0]["path"] = "C:\\work\\" + found["provenance"]["inputs"][0]["path"].replace(
        "/", "\\"
    )
    assert verified(resealed(found), capsys)[0] == 0
    found["provenance"]["inputs"][0]["path"] = found["provenance"]["inputs"][0]["path"].removeprefix("C:\\work\\")
    assert verified(resealed(found), capsys)[0] == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [("<b>0.944</b>", "<b>0.954</b>"), (">forest</bdi></th>", ">jungle</bdi></th>"), (">0.565<", ">0.165<")],
)
def test_an_old_layout_is_checked_against_its_record(old, new, capsys):
    page = (FORMATS / "1-spam.html").read_text("utf-8")
    assert old in page
    code, said = verified(write("r.html", page.replace(old, new, 1)), capsys)
    assert (code, "DIFFERS: the leaderboard" in said) == (3, True)


def test_an_old_pdf_is_checked_against_its_record(capsys):
    pdf = PdfWriter(clone_from=FORMATS / "1-spam.pdf")
    del pdf.pages[0]
    pdf.write("r.pdf")
    assert "DIFFERS: the leaderboard" in verified("r.pdf", capsys)[1]


@pytest.mark.parametrize("stamp", ["reportgen layout  ", "reportgen layout 9"])
def test_a_changed_stamp_hides_no_edit(stamp, capsys):
    report = reportgen.evaluate(saved(binary()), section="data", threshold=0.5)
    report.write("r.html")
    page = Path("r.html").read_text("utf-8").replace("reportgen layout ", stamp)
    write("r.html", page.replace(f'"strong">{report.leaderboard().f1[0]:.3f}', '"strong">0.999'))
    assert verified("r.html", capsys, ".")[0] == 3


def test_an_edited_record_is_neither_rendered_nor_compared_with(capsys):
    found = record(saved(binary()))
    found["models"][0]["metrics"]["f1"]["value"] = 0.1
    write("r.json", json.dumps(found))
    assert main(["render", "r.json", "-o", "r.md"]) == main(["build", "m.csv", "--previous", "r.json"]) == 2
    assert capsys.readouterr().err.count("does not match its id") == 2


def test_keys_of_a_later_version_survive_rendering():
    later = resealed(record(binary()) | {"later": {"flag": False}})
    reportgen.load(later).write("r.html")
    assert json.loads(archive.extract(Path("r.html")))["later"] == {"flag": False}
    assert reportgen.load("r.html").to_dict() == reportgen.load(later).to_dict()


def test_a_large_old_report_verifies(capsys):
    """Past 60,000 rows, the tallies have bins of many rows."""
    rows = []
    for at in range(70_000):  # in whole numbers, so that the file has the recorded hash on any machine
        draws = hashlib.sha256(b"%d" % at).digest()
        truth = int(draws[0] < 5)
        rows.append(f"{truth},0.{sum(draws[1:5]) * 500 + draws[5] + truth * 170_000 + 1:06}\n")
    Path("large.csv").write_bytes(("y_true,y_score\n" + "".join(rows)).encode())
    found = json.loads((FORMATS.parent / "large-0.1.json").read_text("utf-8"))
    code, said = verified(resealed(found), capsys, ".")
    assert (code, "recomputed at the recorded thresholds" in said) == (0, True), said
    found["models"][0]["metrics"]["roc_auc"]["value"] += 0.01
    assert verified(resealed(found), capsys, ".")[0] == 3


def test_a_row_without_any_figure_is_no_fault(capsys):
    """Raw scores give no labels, and one class gives no AUC."""
    reportgen.evaluate(write("m.csv", "y_true,y_score\n0,-2\n0,3\n"), classes=[0, 1], section="data").write("r.html")
    page = Path("r.html").read_text("utf-8").replace(f"layout {reportgen.__version__}", "layout 9.0.0")
    assert "Checked that the leaderboard" in verified(write("r.html", page), capsys, ".")[1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["html", "pdf"])
def test_this_layout_can_be_checked_by_a_later_version_at_any_detail(kind, capsys, monkeypatch):
    names = {f"model {at}": 1 + at / 9 for at in range(10)}
    reportgen.evaluate(saved(binary(**names)), champion="model 1", cost_fp=1, cost_fn=4).write("r.json")
    assert main(["render", "r.json", "--detail", "brief" if kind == "pdf" else "full", "-o", f"r.{kind}"]) == 0
    assert "Checked that the visible document matches" in verified(f"r.{kind}", capsys, ".")[1]
    monkeypatch.setattr("reportgen.verify.document.VERSION", "9.0.0")
    assert "Checked that the leaderboard matches" in verified(f"r.{kind}", capsys, ".")[1]


@pytest.mark.parametrize("kind", ["html", pytest.param("pdf", marks=pytest.mark.slow)])
@pytest.mark.parametrize("options", [{"require": "roc_auc>=0.8"}, {"combine": True}, {}], ids=str)
def test_a_later_version_reads_rows_with_notes_and_takes_no_list_of_names_for_a_row(kind, options, capsys, monkeypatch):
    distances = {"m1": 2, "m2": 0.7, "m3": 0} if options else {f"m{at}": 1.5 for at in range(14)}
    reportgen.evaluate(saved(binary(**distances)), **options).write(f"r.{kind}")
    monkeypatch.setattr("reportgen.verify.document.VERSION", "9.0.0")
    assert "Checked that the leaderboard matches" in verified(f"r.{kind}", capsys, ".")[1]

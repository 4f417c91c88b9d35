import json
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from helpers import ROOT, SAMPLES, binary, model, multiclass, record, resealed, value, write
from pypdf import PdfWriter
from sklearn.metrics import confusion_matrix

import reportgen
from reportgen.record import codec
from reportgen.record.decision_file import DecisionFile
from reportgen.sections.record import Record
from reportgen.verify import visible as shown

RELEASED = sorted((Path(__file__).parent / "formats").iterdir())
# What each release itself showed on page one: the headline, each model's threshold, F1, AUC and deciding metric, and
# the rules' results.
SHOWN = json.loads((Path(__file__).parent / "as_released.json").read_text("utf-8"))


def unordered(part):
    if isinstance(part, dict):
        return {key: unordered(each) for key, each in part.items()}
    return sorted(map(unordered, part), key=str) if isinstance(part, list) else part


def test_the_published_schema_is_current_and_fits():
    published = json.loads((ROOT / "docs/record.schema.json").read_text("utf-8"))
    # Versions of msgspec list the alternatives of a union in different orders.
    assert unordered(published) == unordered(json.loads(codec.json_schema(Record))), "run `make schema`"
    decision_schema = json.loads((ROOT / "docs/decision.schema.json").read_text("utf-8"))
    assert unordered(decision_schema) == unordered(json.loads(codec.json_schema(DecisionFile))), "run `make schema`"
    for found in (record(None, config=SAMPLES / "spam/review.toml"), record(SAMPLES / "traits"), record(multiclass())):
        jsonschema.validate(found, published)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.name)
def test_a_released_report_opens_whole(path):
    saved, report = json.loads(path.with_suffix(".json").read_text("utf-8")), reportgen.load(path)
    found, shown = report.to_dict(), SHOWN[path.stem]
    assert (found["format"], found["id"], found["original"] or found) == (2, saved["id"], saved)
    assert found["headline"] == shown["headline"]
    assert [[rule["model"], rule["rule"], rule["passed"]] for rule in found["requirements"]] == shown["rules"]
    for each in found["models"]:
        figures = dict(shown["models"][each["name"]])
        assert each["decision"]["printed_threshold"] == figures.pop("threshold")
        assert {name: each["metrics"][name]["value"] for name in figures} == pytest.approx(figures, abs=5e-5)
    for each, old in zip(found["models"], saved["models"], strict=True):
        if found["original"] and (given := each.get("as_given")):
            assert (given["metrics"], given["confusion"]) == (old["metrics"], old["confusion"])
    report.write("r.md")
    text = Path("r.md").read_text("utf-8").replace("\\", "").replace("\u200b", "")
    assert [sentence for sentence in (shown["headline"], *saved["verdict"]) if sentence.rstrip(".") not in text] == []


def test_a_champion_that_was_ranked_at_another_threshold_gets_its_counts_there():
    found = reportgen.load(RELEASED[0].with_name("1-0.3-retuned-champion.json")).to_dict()
    flights = pd.read_csv(SAMPLES / "flights/predictions.csv")
    assert model(found, "logistic")["confusion"] == confusion_matrix(flights.y_true, flights.logistic >= 0.108).tolist()
    jsonschema.validate(found, json.loads((ROOT / "docs/record.schema.json").read_text("utf-8")))


def test_a_large_record_is_packed_and_comes_back():
    report = reportgen.evaluate(multiclass(2000, [f"c{at}" for at in range(120)]), section="methods")
    report.write("r.html")
    assert 'type="application/gzip"' in Path("r.html").read_text("utf-8")
    assert reportgen.load("r.html").to_dict() == report.to_dict()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda found: found.update(format=3), "Upgrade reportgen"),
        (lambda found: found.pop("format"), "not a reportgen report"),
        (lambda found: found.update(rows="many"), "damaged"),
        (lambda found: found["document"].update(logo="file:///logo.png"), "damaged"),
        (lambda found: found["provenance"]["options"].update(page_size="A4 } p { display: none"), "damaged"),
        (lambda found: found["recommendation"]["choice"].update(model="nobody"), "do not fit together"),
    ],
)
def test_a_loaded_record_is_not_trusted(change, said):
    found = record(binary())
    change(found)
    with pytest.raises(reportgen.InputError, match=said):
        reportgen.load(resealed(found)).write("r.html")


def test_text_in_a_loaded_record_stays_text():
    found = record(binary(share=0.1))
    found["verdict"][0] = found["findings"][0]["code"] = found["findings"][0]["section"] = found["provenance"][
        "fingerprint"
    ] = '"><img src=x>'
    reportgen.load(resealed(found)).write("r.html")
    assert "<img src=x" not in Path("r.html").read_text("utf-8")


def test_other_files_are_refused():
    blank = PdfWriter()
    blank.add_blank_page(10, 10)
    blank.write("other.pdf")
    for path in (
        "other.pdf",
        write("page.html", "<p>Hello</p>"),
        write("list.json", "[1]"),
        write("cut.pdf", "%PDF-1.7"),
        "missing.json",
    ):
        with pytest.raises(reportgen.InputError, match=path):
            reportgen.load(path)


def test_two_unreadable_pdfs_do_not_count_as_the_same():
    assert shown.substance(b"%PDF-1.7 one", "pdf") != shown.substance(b"%PDF-1.7 other", "pdf")


@pytest.mark.parametrize("definitions", [{}, {"profit": {"title": "profit in euros", "direction": 1, "formula": "tp"}}])
def test_a_record_with_a_metric_that_this_version_does_not_know_opens(definitions):
    found = json.loads(json.dumps(record(binary(), rank_by="mcc", require="mcc>=0.1")).replace("mcc", "profit"))
    report = reportgen.load(resealed(found | {"definitions": definitions}))
    report.write("r.html", "r.md")
    assert list(report.leaderboard()["profit"]) == [value(found, "profit", name) for name in ("good", "fair")]
    assert ("profit in euros" in Path("r.md").read_text().lower()) == bool(definitions)


def test_a_report_of_the_first_release_that_has_a_previous_one_renders_in_every_format():
    report = reportgen.load(RELEASED[0].with_name("1-traits.json"))
    now = record(SAMPLES / "traits", previous=report, section="data")
    saved = json.loads(RELEASED[0].with_name("1-traits.json").read_text("utf-8")) | {"previous": now["previous"]}
    reportgen.load(resealed(saved)).write("r.md", "r.html", "r.xml", "r.xlsx")
    assert "What changed.** For forest" in Path("r.md").read_text("utf-8")

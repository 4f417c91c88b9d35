"""The model card, as the Hugging Face library reads it."""

from pathlib import Path

import pytest
from helpers import ROOT, SAMPLES, binary, multiclass, refusal, saved
from huggingface_hub import ModelCard

import reportgen
from reportgen.cli import main


def card_of(path="card.md"):
    return ModelCard(Path(path).read_text("utf-8"))


def test_the_card_describes_the_choice():
    report = reportgen.evaluate(
        config=SAMPLES / "mortality/review.toml", card="card.md", metadata={"license": "mit", "dataset_id": "flchain"}
    )
    card, found = card_of(), report.to_dict()
    choice = found["recommendation"]["choice"]
    values = {each.metric_type: each.metric_value for each in card.data.eval_results}
    assert (card.data.model_name, card.data.license) == (choice["model"], "mit")
    assert values[choice["metric"]] == pytest.approx(choice["value"], abs=1e-6)
    auc = report.leaderboard().set_index("model").roc_auc[choice["model"]]
    assert values["roc_auc"] == pytest.approx(auc, abs=1e-6)
    for part in ("Olmsted", "An invented use", "0.15 or more", "sex: F", "no clinical advice", "unequal_selection"):
        assert part in card.text
    assert "Missing" not in card.text


def test_what_was_not_supplied_is_marked_and_names_stay_text():
    name = '"a": [b] # <i>\\'
    reportgen.evaluate(saved(binary(**{name: 2.5})), metadata={"dataset_id": "made"}).write("r.json", card="card.md")
    card = card_of()
    assert (card.data.model_name, card.data.license, card.text.count("**Missing.**")) == (name, None, 6)
    assert "<i>" not in card.text
    assert main(["render", "r.json", "--card", "again.md"]) == 0
    assert Path("again.md").read_bytes() == Path("card.md").read_bytes()


@pytest.mark.parametrize("path", sorted((ROOT / "tests/record/formats").glob("*.json")), ids=lambda path: path.stem)
def test_any_saved_report_has_a_card(path):
    reportgen.load(path).write(card="card.md")
    assert "## Open findings" in card_of().text


def test_many_classes_have_no_threshold():
    reportgen.evaluate(multiclass(), card="card.md")
    assert "highest score" in card_of().text


def test_a_card_is_markdown_and_replaces_no_other_output(capsys):
    assert "End the name in .md" in refusal(binary(), card="card.txt")
    assert main(["build", saved(binary()), "--card", "r.md", "-o", "r.md"]) == 2
    assert "its own file" in capsys.readouterr().err

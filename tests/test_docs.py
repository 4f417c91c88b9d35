"""The docs' examples run, and their links and option lists are whole."""

import re
import shlex
import shutil
from pathlib import Path

import docx
import pytest
from helpers import ROOT, SAMPLES, write

import reportgen
from reportgen.cli import main
from reportgen.options.table import FLAGS, flag

PAGES = {
    path: path.read_text("utf-8")
    for path in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md")))
}
EXAMPLES = {
    path.name: found
    for path, text in PAGES.items()
    if (found := re.findall(r"(?s)```(sh|python|toml)\n(.*?)```", text))
}
CONFIGS = {"tutorial.md": "review.toml", "review.md": "sample_data/mortality/review.toml", "shipping.md": "budget.toml"}


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page):
    shutil.copytree(SAMPLES, "sample_data")
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(code, {})
        if language == "toml":
            with Path(CONFIGS[page]).open("a", encoding="utf-8") as config:
                config.write(f"\n{code}")
        for line in code.splitlines() if language == "sh" else []:
            assert main(shlex.split(line, comments=True)[1:]) == 3 * line.endswith("# exits with 3"), line
    if page == "tutorial.md":  # what it says will happen
        assert "**Replace logistic with forest" in Path("summary.md").read_text("utf-8")
        write("review.toml", Path("review.toml").read_text().replace("0.6", "0.99"))
        assert main(["build", "--config", "review.toml", "-o", "summary.md"]) == 3
        assert "**Build failed: forest misses" in Path("summary.md").read_text("utf-8")
    if page == "shipping.md":
        assert reportgen.load("february.html").to_dict()["headline"] == "The promise held. Keep forest as it is"
        assert reportgen.Decision.load("budget.json").model == "logistic then forest"
    if page == "review.md":
        filed = " ".join(docx.Document("review.docx").element.xpath("//w:t/text()"))
        assert all("free to the applicant" in each for each in (filed, Path("card.md").read_text("utf-8")))


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r'(?:\]\(|src=")([^)#"]*)#?([^)"]*)', text):
            target = target or path.name
            assert (path.parent / target).exists(), f"{path.name}: {target}"
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in (path.parent / target).read_text("utf-8").lower(), anchor


def test_every_option_is_listed():
    assert not [name for name in FLAGS if f"`{flag(name)}`" not in PAGES[ROOT / "docs/command.md"]]

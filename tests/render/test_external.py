"""The report in a real browser, and under veraPDF. These tests fail, rather than skip, without their tools."""

import functools
import http.server
import io
import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from helpers import ROOT, SAMPLES, binary, pdf_pages
from PIL import Image
from playwright.sync_api import sync_playwright

import reportgen
from reportgen.cli import main
from reportgen.record import archive

pytestmark = pytest.mark.external
JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"

BROKEN_WORDS = """[...document.querySelectorAll("th, td")].flatMap((cell) => {
  const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\b[A-Za-z]{2,14}\\b/g)) {
    const range = document.createRange();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
  return broken;
})"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The samples' reports are served on loopback, and with Jenkins' default policy under ?jenkins."""
    folder = tmp_path_factory.mktemp("site")
    report = reportgen.evaluate(config=SAMPLES / "spam/review.toml")
    report.write(folder / "spam.html")
    report.write(folder / "spam.json")
    reportgen.load(folder / "spam.json", detail="full").write(folder / "full.html")
    for name in ("digits", "traits"):
        reportgen.evaluate(SAMPLES / name).write(folder / f"{name}.html")
    for name in ("mortality", "definitions", "flights"):
        reportgen.evaluate(config=SAMPLES / name / "review.toml").write(folder / f"{name}.html")

    assert main(["history", str(folder / "spam.html"), "-o", str(folder / "history.html")]) == 0

    class Handler(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            if self.path.endswith("?jenkins"):
                self.send_header("Content-Security-Policy", JENKINS)
            super().end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", report
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking", "--disable-component-update"]
        )


def test_no_request_no_error_and_a_sidebar(browser, site):
    page, requests, errors = browser.new_page(viewport={"width": 1300, "height": 900}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(f"{site[0]}/spam.html")
    assert [url for url in requests if not url.startswith("data:")] == [f"{site[0]}/spam.html"]
    assert errors == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)")
    sidebar = page.locator("nav").bounding_box()
    assert sidebar["x"] + sidebar["width"] <= page.locator("main").bounding_box()["x"]


def test_tables_sort_from_the_keyboard(browser, site):
    page = browser.new_page()
    page.goto(f"{site[0]}/spam.html")
    page.locator(".leaderboard").get_by_role("button", name="F1").focus()
    board = site[1].leaderboard()
    for ascending in (True, False):
        page.keyboard.press("Enter")
        *names, baseline = page.locator(".leaderboard tbody th").all_inner_texts()
        assert [each.split()[1] for each in names] == list(board.sort_values("f1", ascending=ascending).model)
        assert baseline == "Flag no e-mails"


def explorer_of(page):
    box = page.locator(".explorer")
    return box, lambda: box.locator("dd").all_inner_texts()


def test_the_explorer_speaks_as_the_tables_do(browser, site):
    page = browser.new_page()
    page.goto(f"{site[0]}/full.html")
    box, shown = explorer_of(page)
    table = page.locator("#table-operating_points")
    assert box.locator("dt").all_inner_texts() == table.locator("thead th").all_inner_texts()[1:]
    in_use = table.locator("tr.marked td").all_inner_texts()
    assert (
        shown() == in_use and in_use[0] in page.locator(".leaderboard tbody tr").first.locator("td").all_inner_texts()
    )
    for row in table.locator("tbody tr").all():
        box.get_by_label("Threshold", exact=True).fill(row.locator("td").first.inner_text())
        assert shown() == row.locator("td").all_inner_texts()
    box.get_by_label("Threshold", exact=True).fill("0.123456")
    assert "nearest threshold" in box.inner_text()
    box.get_by_label("Threshold", exact=True).fill("high")
    assert "Type a number" in box.inner_text()
    box.get_by_role("button", name="Reset").click()
    assert shown() == in_use


def test_the_explorer_shows_exact_counts_under_a_limit_and_after_back(browser, site):
    page, rows = browser.new_page(), pd.read_csv(SAMPLES / "spam/test/forest.csv")
    page.goto(f"{site[0]}/spam.html")
    box, shown = explorer_of(page)

    def counted():
        flagged, spam = rows.proba_spam >= float(shown()[0]), rows.y_true == "spam"
        alarms, missed = (1000 * each.mean() for each in (flagged & ~spam, ~flagged & spam))
        assert [float(shown()[at]) for at in (3, 4, 9)] == pytest.approx(
            [missed, alarms, 5 * alarms + missed], abs=0.05
        )
        return missed, alarms

    box.get_by_label("At most").fill("10")
    box.get_by_label("Model").select_option("forest")
    assert 8 < counted()[1] <= 10
    box.get_by_label("What to limit").select_option("missed")
    assert 8 < counted()[0] <= 10
    before = shown()
    for _ in range(9):
        box.get_by_role("slider").press("ArrowRight")
    assert counted() and shown() != before
    page.goto(f"{site[0]}/digits.html")
    page.go_back()
    after = shown()
    box.get_by_role("slider").dispatch_event("input")  # reads the handle again
    assert shown() == after


def test_the_explorer_starts_at_the_choice(browser):
    reportgen.evaluate(binary(good=1.5, share=0.1)).write("r.html")
    page = browser.new_page()
    page.goto(Path("r.html").resolve().as_uri())
    chosen = page.locator("#table-other_ways tr.marked td").all_inner_texts()
    shown = explorer_of(page)[1]()
    assert (shown[0], float(shown[2])) == (chosen[0], pytest.approx(float(chosen[2]), abs=0.5))


@pytest.mark.parametrize("width", [360, 1280])
def test_a_reader_can_try_their_costs_and_read_the_curves(browser, site, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(f"{site[0]}/flights.html")
    box, shown = explorer_of(page)
    for row in page.locator("#table-cost_ratios tbody tr").all():
        name, threshold = row.locator("td").all_inner_texts()[:2]
        box.get_by_label("A miss costs").fill(row.locator("th").inner_text())
        assert (box.get_by_label("Model").input_value(), shown()[0]) == (name.split()[-1], threshold)
    box.get_by_label("Model").select_option("forest")
    for row in page.locator("#table-other_ways tbody tr").all():
        box.get_by_label("Threshold", exact=True).fill(row.locator("td").first.inner_text())
        assert "holds no counts" not in box.inner_text()
    rows = pd.read_csv(SAMPLES / "flights/predictions.csv")
    recall = (rows.forest[rows.y_true == 1] > rows.forest[rows.y_true == 0].quantile(0.9)).mean()
    assert float(page.locator(".readout dd").first.inner_text()[7:11]) == pytest.approx(recall, abs=0.02)
    assert b"In 1,000 flights" in downloaded(page, re.compile(r"CSV: Table\s3\."))[1]
    assert b"Late flights caught" in downloaded(page, "CSV: What to expect")[1]


@pytest.mark.parametrize("width", [360, 1280])
def test_a_kept_champion_stands_beside_its_challenger(browser, site, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(f"{site[0]}/mortality.html")
    assert "light_chains is clearly ahead on AUC" in page.locator(".lead").inner_text()
    assert "Switching from age_and_sex to light_chains" in page.locator("#swaps").inner_text()
    assert "With light_chains" in page.locator("#table-fairness thead").inner_text()
    page.locator("#summary .note a").click()
    assert "no clinical advice" in page.locator(":target").inner_text()


def downloaded(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def test_copying_and_downloads(browser, site):
    page = browser.new_page(permissions=["clipboard-read"])
    page.goto(f"{site[0]}/spam.html")
    page.locator(".leaderboard").get_by_role("button", name="AUC").click()
    page.get_by_role("button", name=re.compile(r"Copy: Table\s1\.")).click()
    board = site[1].tables()["leaderboard"]
    expected = pd.concat([board[:-1].sort_values("AUC"), board[-1:]], ignore_index=True)
    text = page.evaluate("navigator.clipboard.readText()")
    name, content = downloaded(page, re.compile(r"CSV: Table\s1\."))
    for table, rtol in ((pd.read_csv(io.StringIO(text), sep="\t"), 1e-3), (pd.read_csv(io.BytesIO(content)), 1e-12)):
        assert "Cost per 1,000 e-mails" in table
        assert table.Model.iloc[-1].endswith("the ends of a 95% interval.")
        table = table[:-1].set_axis(expected.columns, axis=1)
        assert list(table.Model) == list(expected.Model)
        numbers = expected.select_dtypes("number")
        pd.testing.assert_frame_equal(table[numbers.columns], numbers, check_dtype=False, rtol=rtol)
    assert (name, re.search(r"\.\d{7}", text)) == ("spam-filter-review-leaderboard.csv", None)
    name, content = downloaded(page, re.compile(r"SVG: Figure\s2\."))
    drawn = " ".join(ElementTree.fromstring(content).itertext())
    assert (name, "AUC 0.989" in drawn, "higher is better" in drawn) == ("spam-filter-review-curves.svg", True, True)
    assert json.loads(downloaded(page, "Record")[1]) == site[1].to_dict()


def test_a_compressed_record_downloads_as_json(browser, monkeypatch):
    monkeypatch.setattr(archive, "_PLAIN_UP_TO", 0)
    report = reportgen.evaluate(binary(), section="methods")
    report.write("r.html")
    page = browser.new_page()
    page.goto(Path("r.html").resolve().as_uri())
    assert json.loads(downloaded(page, "Record")[1]) == report.to_dict()


@pytest.mark.parametrize("name", ["spam", "digits", "traits", "mortality", "definitions", "history"])
@pytest.mark.parametrize("width", [360, 1280])
def test_everything_is_accessible_and_fits_the_screen(browser, site, name, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(f"{site[0]}/{name}.html")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("[...document.querySelectorAll('th, td')].every(cell => cell.offsetWidth > 0)")
    headline = page.locator(".headline").bounding_box()
    assert headline["y"] + headline["height"] < 600
    for image in page.locator("figure img:visible").all():
        pixels_per_point = image.bounding_box()["width"] / image.evaluate("image => image.naturalWidth * 0.75")
        assert 8.5 * pixels_per_point >= 8.5  # the size of its text
    page.evaluate((ROOT / ".tools/axe/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    violations = page.evaluate("axe.run()")["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []


def test_printing_strands_no_heading_or_footer(browser, site):
    page = browser.new_page()
    page.goto(f"{site[0]}/spam.html")
    page.pdf(path="printed.pdf", format="A4", margin=dict.fromkeys(("top", "bottom", "left", "right"), "1cm"))
    pages, headings = pdf_pages("printed.pdf"), page.locator("h2, h3, thead").all_text_contents()
    assert "Signature" in "".join(pages) and "Copy" not in "".join(pages)
    for text in pages:
        assert not [each for each in headings if "".join(text.split()).endswith("".join(each.split()))]


@pytest.mark.parametrize(("scripts", "query"), [(False, ""), (True, "?jenkins")])
def test_complete_without_scripts_and_under_jenkins(browser, site, scripts, query):
    page = browser.new_page(java_script_enabled=scripts)
    page.goto(f"{site[0]}/spam.html{query}")
    text = page.locator("body").inner_text()
    for part in (" ".join(site[1].to_dict()["verdict"]), "Type II", "Other ways to run", "Sign-off"):
        assert part in text
    assert page.locator("button, input").count() == 0
    assert all(len(image.get_attribute("alt")) > 25 for image in page.locator("img").all())


def test_a_notebook_keeps_its_own_style(browser, site):
    page = browser.new_page()
    page.set_content("<h2>Notebook</h2>" + site[1]._repr_html_())
    assert page.frame_locator("iframe").locator("h1").inner_text() == "Spam filter review"
    assert page.frame_locator("iframe").locator(".explorer input").first.is_enabled()
    assert page.evaluate("getComputedStyle(document.querySelector('h2')).color") == "rgb(0, 0, 0)"


def test_the_pdf_is_pdf_a_3u():
    Image.new("RGBA", (40, 20), "red").save("logo.png")
    reportgen.evaluate(config=SAMPLES / "spam/review.toml", logo="logo.png").write("demo.pdf")
    reportgen.evaluate(binary(**{"猫": 2, "نموذج": 1, "\U000f0000": 1.5}), section="methods").write("scripts.pdf")
    assert "猫" in pdf_pages("scripts.pdf")[0]
    program = shutil.which("verapdf", path=f"{ROOT / '.tools/verapdf/bin'}{os.pathsep}{os.environ['PATH']}")
    assert program, "install veraPDF; .ci/run shows how"
    environment = os.environ | {"PATH": f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"}
    checked = subprocess.run(
        [program, "--flavour", "3u", "--format", "text", "-v", "demo.pdf", "scripts.pdf"],
        capture_output=True,
        text=True,
        env=environment,
    )
    assert checked.stdout.count("PASS") == 2, checked.stdout + checked.stderr

"""The report in a real browser, and under veraPDF. These tests fail, rather than skip, without their tools."""

import functools
import http.server
import io
import json
import os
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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The demo and the digits report, served on loopback; with Jenkins' default policy under ?jenkins."""
    folder = tmp_path_factory.mktemp("site")
    report = reportgen.evaluate(config=SAMPLES / "spam/review.toml")
    report.write(folder / "spam.html")
    reportgen.evaluate(SAMPLES / "digits").write(folder / "digits.html")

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
    page.locator(".leaderboard").get_by_role("button", name="Recall").focus()
    board = site[1].leaderboard()
    for ascending in (True, False):
        page.keyboard.press("Enter")
        assert page.locator(".leaderboard tbody bdi").all_inner_texts() == list(
            board.sort_values("recall", ascending=ascending).model
        )


def explorer_of(page):
    box = page.locator(".explorer")
    return box, lambda: box.locator("dd").all_inner_texts()


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def test_the_explorer_speaks_as_the_tables_do(browser, site):
    page = browser.new_page()
    page.goto(f"{site[0]}/spam.html")
    box, shown = explorer_of(page)
    table = page.locator("#table-operating_points")
    assert box.locator("dt").all_inner_texts() == table.locator("thead th").all_inner_texts()[1:]
    in_use = table.locator("tr.marked td").all_inner_texts()
    assert (
        shown() == in_use and in_use[0] == page.locator(".leaderboard tbody tr").first.locator("td").last.inner_text()
    )
    for row in table.locator("tbody tr").all():
        enter(box.get_by_label("Threshold", exact=True), row.locator("td").first.inner_text())
        assert shown() == row.locator("td").all_inner_texts()
    enter(box.get_by_label("Threshold", exact=True), "0.123456")
    assert "nearest threshold" in box.inner_text()
    enter(box.get_by_label("Threshold", exact=True), "high")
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

    box.get_by_label("Model").select_option("forest")
    enter(box.get_by_label("At most"), "10")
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


def test_the_explorer_says_why_its_counts_are_not_the_cross_fitted_ones(browser):
    reportgen.evaluate(binary(), optimize="f1", section="thresholds").write("r.html")
    page = browser.new_page()
    page.goto(Path("r.html").resolve().as_uri())
    assert "the leaderboard’s are cross-fitted" in page.locator(".explorer").inner_text()


def downloaded(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def test_copying_and_downloads(browser, site):
    page = browser.new_page(permissions=["clipboard-read"])
    page.goto(f"{site[0]}/spam.html")
    page.get_by_role("button", name="Copy: Table 1.").click()
    expected = site[1].tables()["leaderboard"]
    copied = pd.read_csv(io.StringIO(page.evaluate("navigator.clipboard.readText()")), sep="\t")
    name, content = downloaded(page, "CSV: Table 1.")
    for table in (copied, pd.read_csv(io.BytesIO(content))):
        pd.testing.assert_frame_equal(table.fillna(0), expected.fillna(0), check_dtype=False)
    assert name == "leaderboard.csv"
    name, content = downloaded(page, "SVG: Figure 2.")
    assert name == "curves.svg" and "AUC 0.989" in "".join(ElementTree.fromstring(content).itertext())
    assert json.loads(downloaded(page, "Record")[1]) == site[1].to_dict()


def test_a_compressed_record_downloads_as_json(browser, monkeypatch):
    monkeypatch.setattr(archive, "_PLAIN_UP_TO", 0)
    report = reportgen.evaluate(binary(), section="methods")
    report.write("r.html")
    page = browser.new_page()
    page.goto(Path("r.html").resolve().as_uri())
    assert json.loads(downloaded(page, "Record")[1]) == report.to_dict()


def test_on_a_phone_charts_fit_and_row_names_stay(browser, site):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(f"{site[0]}/spam.html")
    for image in page.locator("figure img").all():
        box, points = image.bounding_box(), image.evaluate("image => image.naturalWidth * 0.75")
        assert box["x"] >= 0 and box["x"] + box["width"] <= 390
        assert 7 * box["width"] / points >= 11  # the size of the text, in px
    name = page.locator(".leaderboard tbody th").first
    before = name.bounding_box()["x"]
    assert page.locator(".scroll").first.evaluate("box => (box.scrollLeft = 150, box.scrollLeft)") == 150
    assert name.bounding_box()["x"] == before
    page.locator("#errors").scroll_into_view_if_needed()
    page.locator(".to-contents").click()
    assert 0 <= page.locator("nav h2").bounding_box()["y"] < 400


def test_printing_strands_no_heading_or_footer(browser, site):
    page = browser.new_page()
    page.goto(f"{site[0]}/spam.html")
    page.pdf(path="printed.pdf", format="A4", margin=dict.fromkeys(("top", "bottom", "left", "right"), "1cm"))
    pages, headings = pdf_pages("printed.pdf"), page.locator("h2, h3, caption, thead").all_text_contents()
    assert "Signature" in pages[-1] and "Copy" not in "".join(pages)
    for text in pages:
        assert not [each for each in headings if "".join(text.split()).endswith("".join(each.split()))]


@pytest.mark.parametrize(("scripts", "query"), [(False, ""), (True, "?jenkins")])
def test_complete_without_scripts_and_under_jenkins(browser, site, scripts, query):
    page = browser.new_page(java_script_enabled=scripts)
    page.goto(f"{site[0]}/spam.html{query}")
    text = page.locator("body").inner_text()
    for part in (" ".join(site[1].to_dict()["verdict"]), "Type II", "Operating points", "Sign-off"):
        assert part in text
    assert page.locator("button, input").count() == 0
    assert all(len(image.get_attribute("alt")) > 30 for image in page.locator("img").all())


@pytest.mark.parametrize("name", ["spam", "digits", "history"])
@pytest.mark.parametrize("width", [390, 1280])
def test_accessible_and_within_the_screen(browser, site, name, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(f"{site[0]}/{name}.html")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.evaluate((ROOT / ".tools/axe/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    violations = page.evaluate("axe.run()")["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []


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

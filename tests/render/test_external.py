"""The report in a real browser, and under veraPDF. These tests fail, rather than skip, without their tools."""

import functools
import http.server
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLES, binary, model, pdf_pages
from PIL import Image
from playwright.sync_api import sync_playwright

import reportgen

pytestmark = pytest.mark.external
JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The demo and the digits report, served on loopback; with Jenkins' default policy under ?jenkins."""
    folder = tmp_path_factory.mktemp("site")
    report = reportgen.evaluate(config=SAMPLES / "spam/review.toml")
    report.write(folder / "spam.html")
    reportgen.evaluate(SAMPLES / "digits").write(folder / "digits.html")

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


def test_the_slider_shows_exact_counts(browser, site):
    page = browser.new_page()
    page.goto(f"{site[0]}/spam.html")
    row = page.locator(".sliders tbody tr").first

    def check(found):
        (tn, fp), (fn, tp) = found["confusion"]
        rates = [f"{found['metrics'][name]['value']:.3f}" for name in ("precision", "recall", "f1")]
        assert row.locator("td").all_inner_texts()[2:] == [*map(str, (tp, fp, fn, tn)), *rates]

    check(model(site[1].to_dict(), "boosting"))
    row.get_by_role("slider").focus()
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    check(
        model(
            reportgen.evaluate(
                SAMPLES / "spam/test/boosting.csv", threshold=row.locator("td").nth(1).inner_text()
            ).to_dict()
        )
    )


@pytest.mark.parametrize(("scripts", "query"), [(False, ""), (True, "?jenkins")])
def test_complete_without_scripts_and_under_jenkins(browser, site, scripts, query):
    page = browser.new_page(java_script_enabled=scripts)
    page.goto(f"{site[0]}/spam.html{query}")
    text = page.locator("body").inner_text()
    for part in (" ".join(site[1].to_dict()["verdict"]), "Type II", "Operating points", "Sign-off"):
        assert part in text
    assert page.locator("button, input").count() == 0
    assert all(len(image.get_attribute("alt")) > 30 for image in page.locator("img").all())


@pytest.mark.parametrize("name", ["spam", "digits"])
@pytest.mark.parametrize("width", [360, 1300])
def test_accessible_and_within_the_screen(browser, site, name, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(f"{site[0]}/{name}.html")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.evaluate((ROOT / ".tools/axe/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    violations = page.evaluate("axe.run()")["violations"]
    assert [
        (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
    ] == []


def test_a_notebook_keeps_its_own_style(browser, site):
    page = browser.new_page()
    page.set_content("<h2>Notebook</h2>" + site[1]._repr_html_())
    assert page.frame_locator("iframe").locator("h1").inner_text() == "Spam filter review"
    assert page.frame_locator("iframe").locator(".sliders input").first.is_enabled()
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

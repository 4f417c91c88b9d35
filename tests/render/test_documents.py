"""The HTML, PDF and Markdown as a reader gets them."""

import base64
import html
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, binary, multiclass, multilabel, pdf_pages, refusal, write
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.render import fonts

NAMES = ["$5-$10", "<=50K", "a&b", "_base", "a|b", "[red]x", "</script><b>", "{{ 7*7 }}"]


def page(report):
    report.write("r.html")
    return Path("r.html").read_text("utf-8")


def visible(text):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", "", text)).split())


def charts(text):
    return [
        ElementTree.fromstring(base64.b64decode(data))
        for data in re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', text)
    ]


def words(text):
    return sum(bool(re.search("[A-Za-z]", word)) for word in text.split())


def test_the_demo():
    report = reportgen.evaluate(config=SAMPLES / "spam/review.toml")
    report.write("r.pdf", "r.html", "r.md")
    pages, found = pdf_pages("r.pdf"), report.to_dict()
    assert (len(pages) <= 7, words(pages[0]) <= 260) == (True, True)
    for part in ("Replace logistic with forest", "Flag no e-mails", "Before you sign", "3 of 3", "1,150 e-mails"):
        assert part in pages[0]
    assert all(found["id"] in text and f"{at} of {len(pages)}" in text for at, text in enumerate(pages, 1))
    assert {"Which threshold?", "Would more data help?", "Sign-off"} <= {
        each.title for each in PdfReader("r.pdf").outline if not isinstance(each, list)
    }
    assert Path("r.html").stat().st_size < 700_000
    assert len(Path("r.md").read_text("utf-8")) < 4000


def test_the_plain_report_is_short_and_each_level_of_detail_is_a_render_away():
    reportgen.evaluate(SAMPLES / "spam/test").write("r.pdf")
    pages = pdf_pages("r.pdf")
    assert (len(pages) <= 5, words(pages[0]) <= 260, sum(map(words, pages)) <= 1100) == (True, True, True)
    standard, brief, full = (page(reportgen.load("r.pdf", detail=each)) for each in (None, "brief", "full"))
    assert re.findall(r'<section id="(\w+)"', brief) == ["summary"]
    for left_out in ("Gini", "Miscalibration", "Newly flagged", "holds naive_bayes back"):
        assert left_out not in visible(standard)
    assert all(each in visible(full) for each in ("Gini", "Miscalibration", "Newly flagged"))


@pytest.mark.slow
def test_seven_slice_columns_stay_short():
    rng = np.random.default_rng(0)
    columns = {f"feature {at}": rng.integers(3 + 2 * at, size=4000) for at in range(7)}
    data = binary(4000, a=2, b=1.9, c=1.5, d=1, e=1.2)
    scores = {
        name: data[name].mask(sum(each == 0 for each in columns.values()) > 1, data[name] / 5) for name in "abcde"
    }
    reportgen.evaluate(scores, truth=data.y_true, slice=columns).write("r.pdf")
    assert len(pdf_pages("r.pdf")) <= 7


def test_users_text_stays_text():
    report = reportgen.evaluate(
        binary(**dict.fromkeys(NAMES, 2)), title="<i>x</i> & \x1b[31m", section=["calibration", "findings"]
    )
    text = page(report)
    report.write("r.pdf", "r.md")
    drawn = ["".join(charts(text)[0].itertext())]
    markdown = Path("r.md").read_text("utf-8")
    for name in NAMES:
        for shown in (visible(text), pdf_pages("r.pdf")[0], repr(report), re.sub(r"\\(.)", r"\1", markdown), *drawn):
            assert name in shown
    assert "<i>" not in text
    assert "\x1b" not in text + markdown + repr(report)
    assert not re.search(r"(?<!\\)[<$\[]", markdown)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", markdown):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


def test_a_control_character_does_not_break_a_chart():
    assert "a\\x07b" in "".join(charts(page(reportgen.evaluate(binary(**{"a\x07b": 2}))))[0].itertext())


def test_right_to_left_names_are_isolated_and_drawn_as_outlines():
    text = page(reportgen.evaluate(binary(**{"نموذج": 2.5, "b": 1})))
    assert "<bdi>نموذج</bdi> is clearly ahead" in text
    assert not list(charts(text)[0].iter("{http://www.w3.org/2000/svg}text"))


def test_a_character_without_a_font_is_spelled_out_with_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(fonts, "_search", lambda characters: ([], characters))
    report = reportgen.evaluate(binary(猫=2), section="methods")
    report.write("r.pdf")
    assert "[U+732B]" in pdf_pages("r.pdf")[0]
    assert "No installed font has 猫" in caplog.text
    assert "猫" in visible(page(report))


def test_size_does_not_grow_with_rows():
    assert len(page(reportgen.evaluate(binary(300_000, a=1, b=2, c=3, d=2, e=1))).encode()) < 800_000


@pytest.mark.slow
@pytest.mark.parametrize("case", ["30 models", "100 classes", "long names"])
def test_extremes_stay_short(case):
    inputs = {
        "30 models": lambda: binary(**{f"model {at}": 1 + at / 20 for at in range(30)}),
        "100 classes": lambda: multiclass(3000, [f"class {at}" for at in range(100)], a=3, b=2.5, c=2),
        "long names": lambda: binary(**{f"{'gradient_boosting_' * 6}{at}": 2 for at in range(9)}),
    }[case]()
    reportgen.evaluate(inputs, page_size="letter").write("r.pdf", "r.html")
    pages = pdf_pages("r.pdf")
    assert len(pages) <= 7
    assert "Table 1." in pages[0].replace("\u00a0", " ") and pages[1].startswith("1 How sure")
    assert max(Path(name).stat().st_size for name in ("r.pdf", "r.html")) < 1_500_000
    assert PdfReader("r.pdf").pages[0].mediabox.width == 612


@pytest.mark.slow
@settings(max_examples=15)
@given(
    st.integers(0, 10_000),
    st.integers(1, 12),
    st.sampled_from(["binary", "multiclass", "multilabel"]),
    st.lists(st.sampled_from(["probabilities", "scores", "labels", "constant"]), min_size=1, max_size=3),
)
def test_every_mix_of_outputs_renders(seed, rows, task, outputs):
    rng = np.random.default_rng(seed)
    shape = {"binary": (rows,), "multiclass": (rows, 3), "multilabel": (rows, 3)}[task]
    truth = rng.integers(3, size=rows) if task == "multiclass" else rng.integers(2, size=shape)
    truth.flat[0] = 1
    assume(task != "multiclass" or set(outputs) != {"labels"} or len(set(truth)) == 3)
    shares = rng.dirichlet([1, 1, 1], rows) if task != "binary" else rng.random(rows)
    kinds = {
        "probabilities": shares,
        "scores": shares * 9 - 4.5,
        "labels": truth[::-1],
        "constant": np.full(shape, 1 / 3),
    }
    classes = [0, 1, 2] if task == "multiclass" else None
    report = reportgen.evaluate(
        {f"m{at}": kinds[kind] for at, kind in enumerate(outputs)},
        truth=truth,
        classes=classes,
        slice={"s": rng.choice(["a", "b"], rows)},
        champion="m0",
        show_ids=True,
        detail="full",
    )
    report.write("r.md")
    assert not re.search(
        r"\b(None|nan|inf)\b|\b1 (rows|models)", visible(page(report)) + Path("r.md").read_text("utf-8") + repr(report)
    )


def test_a_multilabel_report_with_every_design():
    truth, scores = multilabel()
    design = {"weight": np.arange(300) % 3 + 1, "group": np.arange(300) // 3, "fold": np.arange(300) // 100}
    text = visible(
        page(
            reportgen.evaluate(
                scores, truth=truth, optimize="precision>=0.8", cost_fp=1, cost_fn=2, detail="full", **design
            )
        )
    )
    for part in ("in 100 groups", "effective sample size is 257", "Hamming loss", "Nadeau and Bengio"):
        assert part in text


def test_a_missing_value_comes_with_its_reason_and_empty_sections_go():
    text = page(reportgen.evaluate(pd.DataFrame({"y_true": [0, 1, 1], "y_pred": [0, 1, 0]})))
    assert "No AUC for model: the model has labels only" in visible(text)
    assert re.findall(r'<section id="(\w+)"', text) == [
        "summary",
        "errors",
        "findings",
        "metrics",
        "data",
        "methods",
    ]


def test_chosen_sections_leave_no_dead_link():
    text = page(reportgen.evaluate(binary(share=0.1), section=["errors"]))
    assert (
        set(re.findall(r'href="#(\w+)"', text)) - {"contents"}
        == set(re.findall(r'<section id="(\w+)"', text))
        == {"summary", "errors"}
    )


def test_the_record_carries_logo_and_stylesheet():
    Image.new("RGBA", (40, 20), "red").save("logo.png")
    reportgen.evaluate(
        binary(), logo="logo.png", stylesheet=write("s.css", "h1 { color: teal } /* </style><p>x */"), section="methods"
    ).write("r.json")
    for name in ("logo.png", "s.css"):
        Path(name).unlink()
    text = page(reportgen.load("r.json"))
    assert 'class="logo" src="data:image/png' in text
    assert "h1 { color: teal }" in text.partition("</style>")[0]
    assert text.count("</style>") == 1
    assert "not a readable PNG" in refusal(binary(), logo=write("logo.png", "text"))


def test_a_pdf_reads_no_other_file(tmp_path):
    report = reportgen.evaluate(
        binary(),
        stylesheet=write("s.css", f'h1 {{ background: url("{(tmp_path / write("x.svg", "<svg/>")).as_uri()}") }}'),
        section="methods",
    )
    with pytest.raises(reportgen.InputError, match="fetches nothing"):
        report.write("r.html", "r.pdf")
    assert not Path("r.html").exists()


def test_custom_templates_must_be_given_again():
    write(
        "mine/sections/methods.html",
        '<p>Our own words on {{ record.rows }} rows.</p>{% include "default/sections/methods.html" %}',
    )
    text = page(reportgen.evaluate(binary(), templates="mine"))
    assert "Our own words on 400 rows. Limits" in visible(text.replace("</p>", "</p> "))
    assert page(reportgen.load("r.html", templates="mine")) == text
    with pytest.raises(reportgen.InputError, match="--templates"):
        page(reportgen.load("r.html"))
    write("mine/sections/methods.html", "\n{{ no_such_thing }}")
    with pytest.raises(reportgen.InputError, match="other templates"):
        page(reportgen.load("r.html", templates="mine"))
    with pytest.raises(reportgen.InputError, match=r"methods\.html, line 2"):
        page(reportgen.evaluate(binary(), templates="mine"))


@pytest.mark.parametrize("name", ["summary", "bands", "signoff"])
def test_any_section_can_be_extended(name):
    write(
        f"mine/sections/{name}.html",
        f'{{% include "default/sections/{name}.html" %}}<p>For {{{{ record.candidate }}}}.</p>',
    )
    assert visible(page(reportgen.evaluate(binary(), templates="mine"))).count("For good.") == 1

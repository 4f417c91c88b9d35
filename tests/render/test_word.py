"""The Word file says what the PDF says, in Word's own structures."""

import re
import shutil
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import docx
import pytest
from docx.shared import Mm, Pt
from helpers import ROOT, SAMPLES, binary, pdf_pages, run, saved, write
from PIL import Image

import reportgen
from reportgen.cli import main


def text_of(path):
    return "\n".join(each.text for each in docx.Document(path).element.body.xpath(".//w:p")) + " ".join(
        docx.Document(path).element.body.xpath(".//w:fldSimple//w:t/text()")
    )


def words(text):
    return Counter(re.findall(r"[^\W\d_]{2,}|\d[\d.,]*\d", text))


def company_template(name="company.docx"):
    document = docx.Document()
    document.styles["Heading 1"].font.size, document.styles["Normal"].font.name = Pt(23), "Liberation Serif"
    document.styles["Caption"].delete()
    first = document.sections[0]
    first.header.paragraphs[0].text, first.footer.paragraphs[0].text = "Model Risk Office", "Internal use only"
    Image.new("RGB", (9, 9), "green").save("draft.png")
    document.add_paragraph("Placeholder to be replaced")
    document.add_picture("draft.png")
    document.add_section().left_margin = Mm(30)  # it takes over the header
    document.core_properties.author = "Template Author"
    document.save(name)
    return name


@pytest.fixture(scope="module")
def mortality(tmp_path_factory):
    folder = tmp_path_factory.mktemp("word")
    reportgen.evaluate(config=SAMPLES / "mortality/review.toml").write(*(folder / f"r.{x}" for x in ("docx", "html")))
    return folder


@pytest.mark.slow
def test_it_has_every_word_table_and_figure_of_the_pdf(mortality):
    report = reportgen.load(mortality / "r.html")
    report.write("r.pdf")
    page = (mortality / "r.html").read_text("utf-8")
    document, printed = docx.Document(mortality / "r.docx"), " ".join(pdf_pages("r.pdf"))
    in_charts = " ".join(
        text.get_text()
        for figure in report.figures().values()
        for text in figure.findobj(lambda each: hasattr(each, "get_text"))
    )
    footer = " ".join(document.sections[0].footer._element.xpath(".//w:t/text()"))
    assert set(words(printed)) - set(words(f"{text_of(mortality / 'r.docx')} {in_charts} {footer}")) == set()
    captions = [each for each in document.paragraphs if each.style.name == "Caption"]
    assert len(captions) == len(re.findall(r"(?:Table|Figure)\s\d+\.", printed)) > 20
    assert len(document.tables) == page.count("<table") + page.count('class="key-figures"')
    charts = document.element.body.xpath("w:p//wp:inline")
    assert len(charts) == page.count("<figure")
    for each in charts:
        assert len(each.docPr.get("descr")) > 25
        image = document.part.related_parts[each.graphic.graphicData.pic.blipFill.blip.embed].image
        assert image.px_width / each.extent.cx.inches >= 299


def test_it_is_made_of_words_own_structures(mortality):
    document = docx.Document(mortality / "r.docx")
    headings = [each.text for each in document.paragraphs if each.style.name == "Heading 1"]
    assert headings[0] == "1\u2002How sure is the lead?" and "Sign-off" in headings
    assert all(each._element.xpath("w:tr[1]/w:trPr/w:tblHeader") for each in document.tables[1:])
    body = document.element.body
    links, marks = body.xpath(".//w:hyperlink/@w:anchor"), body.xpath(".//w:bookmarkStart/@w:name")
    assert links and set(links) <= set(marks) and len(marks) == len(set(marks))


def test_the_same_bytes_from_a_saved_report_in_another_process(mortality):
    assert run("render", mortality / "r.html", "-o", "r.docx", SOURCE_DATE_EPOCH="5").returncode == 0
    assert Path("r.docx").read_bytes() == (mortality / "r.docx").read_bytes()


@pytest.mark.parametrize("name", ["1-spam.pdf", "1-traits.json"])
def test_any_saved_report_at_each_level_of_detail(name):
    counts = []
    for detail in ("brief", "standard"):
        reportgen.load(ROOT / "tests/record/formats" / name, detail=detail).write("r.docx")
        counts.append(len(docx.Document("r.docx").tables))
    assert 0 < counts[0] < counts[1]


def test_users_text_stays_text():
    name = "</w:t>&{ INCLUDETEXT x }"
    write("logo.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"><path d="M0 0H4V1H0z"/></svg>')
    table = binary(**{name: 2.5, "bell\a": 1})
    reportgen.evaluate(table, title="<b>\x00" + "x" * 300, logo="logo.svg").write("r.docx")
    assert name in text_of("r.docx") and "bell\\x07" in text_of("r.docx")
    fields = docx.Document("r.docx").element.xpath("//@w:instr | //w:instrText")
    assert {each.split()[0] for each in fields} == {"SEQ"}


@pytest.mark.parametrize("suffix", ["docx", "dotx"])
def test_a_template_gives_styles_margins_header_and_footer(suffix):
    with zipfile.ZipFile(company_template("t.zip")) as given, zipfile.ZipFile(f"t.{suffix}", "w") as copy:
        kind = b"template.main" if suffix == "dotx" else b"document.main"
        for name in given.namelist():
            copy.writestr(name, given.read(name).replace(b"document.main", kind))
    options = ["--word-template", f"t.{suffix}", "--detail", "brief"]
    assert main(["build", saved(binary()), *options, "-o", "r.docx"]) == 0
    document = docx.Document("r.docx")
    (page,) = document.sections
    assert (page.header.paragraphs[0].text, page.footer.paragraphs[0].text) == (
        "Model Risk Office",
        "Internal use only",
    )
    assert (round(page.left_margin.mm), document.styles["Heading 1"].font.size.pt) == (30, 23)
    room = page.page_width - page.left_margin - page.right_margin
    assert all(sum(column.width for column in each.columns) <= room + Pt(1) for each in document.tables)
    with zipfile.ZipFile("r.docx") as made:
        everything = b"".join(map(made.read, made.namelist()))
    assert not [
        each for each in (b"Placeholder to", b"Template Author", Path("draft.png").read_bytes()) if each in everything
    ]


@pytest.mark.parametrize(
    ("template", "output", "cause"),
    [
        ("none.docx", "r.docx", "No such file"),
        ("m.csv", "r.docx", "not a Word file"),
        ("company.docx", "company.docx", "would be lost"),
    ],
)
def test_a_bad_template_writes_nothing(template, output, cause, capsys):
    company_template()
    assert main(["build", saved(binary()), "--word-template", template, "-o", "r.json", "-o", output]) == 2
    assert cause in capsys.readouterr().err and not Path("r.json").exists()


@pytest.mark.external
def test_libreoffice_lays_it_out(mortality, tmp_path):
    assert shutil.which("soffice"), "install LibreOffice Writer"
    reportgen.load(mortality / "r.html", word_template=company_template()).write("filed.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", mortality / "r.docx", "filed.docx"]
    subprocess.run(command, check=True, capture_output=True)
    plain, filed = pdf_pages("r.pdf"), pdf_pages("filed.pdf")
    assert len(plain) <= 8 and "Before you sign" in plain[0] and plain[1].startswith("1 How sure")
    assert all("Model Risk Office" in each for each in filed)
    figures = {each for each in words(text_of(mortality / "r.docx")) if re.fullmatch(r"0\.\d{3}", each)}
    for pages in (plain, filed):  # a number that a narrow cell broke would be missing
        assert figures <= set(words(" ".join(pages)))

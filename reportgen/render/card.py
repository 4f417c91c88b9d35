"""The model card describes the choice in Markdown, with the front matter that the Hugging Face Hub reads."""

import json
from collections.abc import Iterator
from dataclasses import replace

from reportgen._util.wording import printable
from reportgen.document.blocks import Section
from reportgen.document.layout import lay_out
from reportgen.render.documents import Documents
from reportgen.render.templates import environment
from reportgen.sections import card
from reportgen.sections.page import Page


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        page = documents.page
        whole = replace(page.wording, short_names={})
        (section,) = lay_out([Section("card", "", list(card.blocks(page)))], {"card": "standard"}, whole)
        name = page.subject.name if page.has_a_model else "No model is offered"
        template = environment(documents.templates, html=False).get_template("card.md")
        body = template.render(documents.variables, name=name, blocks=section.blocks)
    return "\n".join(["---", *_front_matter(page), "---", "", body]).encode()


def _text(value: str) -> str:
    """A JSON string is a YAML string."""
    return json.dumps(printable(value), ensure_ascii=False)


def _front_matter(page: Page) -> Iterator[str]:
    given = {key.casefold(): value for key, value in page.options.metadata.items()}
    if "license" in given:
        yield f"license: {_text(given['license'])}"
    yield "tags: [classification]"
    if not page.has_a_model or not (figures := card.figures(page)):
        return
    dataset = _text(given.get("dataset", "not supplied"))
    yield from ("model-index:", f"- name: {_text(page.subject.name)}", "  results:", "  - task:")
    yield f"      type: {_text(given.get('task', 'classification'))}"
    yield from ("    dataset:", f"      name: {dataset}", f"      type: {dataset}", "    metrics:")
    for metric, estimate in figures.items():
        yield f"    - type: {_text(metric)}"
        yield f"      name: {_text(page.title(metric))}"
        yield f"      value: {estimate.value:.6f}"  # YAML 1.1 would read 1e-05 as text

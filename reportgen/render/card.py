"""The model card describes the choice in Markdown, with the front matter that the Hugging Face Hub reads."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from reportgen._util.wording import printable
from reportgen.document.blocks import Section
from reportgen.document.layout import lay_out
from reportgen.render.documents import Documents
from reportgen.render.templates import environment
from reportgen.sections import card
from reportgen.sections.page import Page

_DATASET_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_LICENCES = frozenset(
    """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0
    cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0
    cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m ecl-2.0 epl-1.0 epl-2.0 eupl-1.1
    eupl-1.2 gemma gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 llama2 llama3 llama3.1 llama3.2 llama3.3 mit
    mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl
    zlib
    """.split()  # noqa: SIM905
)


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        page = documents.page
        with_full_names = replace(page.wording, short_names={})
        (section,) = lay_out([Section("card", "", list(card.blocks(page)))], {"card": "standard"}, with_full_names)
        name = page.subject.name if page.has_a_model else "No model is offered"
        template = environment(documents.templates, html=False).get_template("card.md")
        body = template.render(documents.variables, name=name, blocks=section.blocks)
    return "\n".join(["---", *_front_matter(page), "---", "", body]).encode()


def _text(value: str) -> str:
    # A JSON string is a YAML string.
    return json.dumps(printable(value), ensure_ascii=False)


def _front_matter(page: Page) -> Iterator[str]:
    metadata = {key.casefold(): value for key, value in page.options.metadata.items()}
    licence = metadata.get("license", "").strip().lower()
    if licence in _LICENCES:
        yield f"license: {_text(licence)}"
    yield "tags: [classification]"
    # The Hub takes results only for a dataset that has an id.
    dataset_id = metadata.get("dataset_id", metadata.get("dataset", ""))
    if not page.has_a_model or not _DATASET_ID.fullmatch(dataset_id):
        return
    figures = card.figures(page)
    if not figures:
        return
    yield from ("model-index:", f"- name: {_text(page.subject.name)}", "  results:", "  - task:")
    yield f"      type: {_text(metadata.get('task', 'classification'))}"
    yield "    dataset:"
    yield f"      name: {_text(metadata.get('dataset', dataset_id))}"
    yield f"      type: {_text(dataset_id)}"
    yield "    metrics:"
    for metric, estimate in figures.items():
        yield f"    - type: {_text(metric)}"
        yield f"      name: {_text(page.title(metric))}"
        yield f"      value: {estimate.value:.6f}"  # YAML 1.1 would read 1e-05 as text

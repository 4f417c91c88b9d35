"""The check of what an HTML or PDF file shows against the record inside it."""

import difflib
import re
from dataclasses import replace
from typing import cast

from reportgen._util.errors import InputError, ReportgenError
from reportgen._util.version import VERSION
from reportgen._util.wording import quoted
from reportgen.document.blocks import Detail
from reportgen.options.contents import DETAILS
from reportgen.record import archive, migrations
from reportgen.render import formats
from reportgen.render.documents import Documents
from reportgen.verify.leaderboard import leaderboard_faults, ranking_as_shown
from reportgen.verify.outcome import Outcome
from reportgen.verify.visible import leaderboard_text, substance, visible

_STAMP = re.compile(r"reportgen layout ([0-9a-f]{12}|\d+\.\d+\.\d+\S*), matplotlib \S+(, weasyprint \S+, pango \d+)?")


def check_document(documents: Documents, saved: bytes, outcome: Outcome) -> None:
    kind = archive.format_of(saved)
    if kind == "html":
        saved = saved.replace(b"\r\n", b"\n")  # as a checkout on Windows may have made them
    stamp, shown = visible(saved, kind)
    stamp, _, level = stamp.partition("; ")
    if level in DETAILS:
        documents = replace(documents, detail=cast(Detail, level))
    layout = _STAMP.fullmatch(stamp)
    if layout and layout[1] != VERSION:
        _check_leaderboard(documents, saved, f"another version laid it out ({stamp})", outcome)
        return
    try:
        expected = formats.module(kind).render(documents)
    except InputError:
        raise
    except ReportgenError:
        _check_leaderboard(documents, saved, "laying out a PDF needs Pango", outcome)
        return
    differences = []
    if saved != expected and substance(saved, kind) != substance(expected, kind):
        expected_stamp, wanted = visible(expected, kind)
        other_libraries = layout is not None and stamp != expected_stamp.partition("; ")[0]
        if other_libraries and (kind == "pdf" or shown == wanted):  # they break a PDF's lines elsewhere
            _check_leaderboard(documents, saved, f"other libraries laid it out ({stamp})", outcome)
            return
        differences = _changed_text(shown, wanted) or [
            "the document's text matches its record, but a chart, its style or its structure was changed."
        ]
    outcome.report(differences, "that the visible document matches its record.")


def _changed_text(shown: list[str], wanted: list[str]) -> list[str]:
    differences = []
    for change, start, end, wanted_start, wanted_end in difflib.SequenceMatcher(None, shown, wanted).get_opcodes():
        if change != "equal":
            shown_text = quoted(" ".join(shown[start:end]))
            wanted_text = quoted(" ".join(wanted[wanted_start:wanted_end]))
            differences.append(f"the document shows {shown_text} where its record gives {wanted_text}.")
    return differences


def _check_leaderboard(documents: Documents, saved: bytes, why: str, outcome: Outcome) -> None:
    with documents.guarded():
        figures = ranking_as_shown(documents.page)
        if documents.saved.was_migrated:
            figures = migrations.ranking_as_shown(documents.saved.content)
        faults = leaderboard_faults(documents.page, figures, leaderboard_text(saved, archive.format_of(saved)))
    if faults and documents.record.document.templates_sha256:
        outcome.unchecked.append("the leaderboard, which custom templates may have changed.")
    else:
        outcome.report(faults, "that the leaderboard matches the record.")
    outcome.unchecked.append(
        f"the rest of the visible document, because {why}. `reportgen render` lays its record out afresh."
    )

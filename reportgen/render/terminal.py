"""Page one as plain text, for the terminal."""

import textwrap
import unicodedata
from collections.abc import Sequence

from reportgen._util.wording import counted, listed, printable, shortened
from reportgen.document.blocks import Column, Items, Paragraph, Table, plain
from reportgen.render.documents import Documents

_WIDTH, _LINES = 100, 19  # one more line says what was written


def _width(text: str) -> int:
    """Return how many columns of a terminal a text takes."""
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def aligned(rows: list[list[str]], text_columns: int) -> list[str]:
    """Align rows of cells. The first columns hold text, and keep to the left."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padding = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (
            cell + pad if at < text_columns else pad + cell
            for at, (cell, pad) in enumerate(zip(row, padding, strict=True))
        )
        lines.append("  ".join(cells).rstrip())
    return lines


def summary(documents: Documents) -> str:
    """Return page one as text: the headline and its reasons, the ranking, and the checks."""
    lead: list[str] = []
    checks: list[str] = []
    ranking: list[str] = []
    for block in documents.at("brief")[0].blocks:
        if isinstance(block, Paragraph):
            lead += _wrapped(plain(block.text), most=2 if block.role == "headline" else 7)
        elif isinstance(block, Items):
            checks += [line for item in block.items for line in _wrapped(plain(item), "- ", 2)]
        elif isinstance(block, Table) and block.style.startswith("leaderboard"):
            ranking = _ranking(block)
    if changes := documents.record.conclusions.get("changes"):
        lead += _wrapped(changes.sentence, most=2)
    room = max(_LINES - len(as_read(documents)) - len(lead) - len(checks) - 2, 4)
    if len(ranking) == room + 1:
        ranking.pop()  # the baseline
    elif len(ranking) > room:
        ranking = [*ranking[: room - 1], f"and {counted(len(documents.record.models) - room + 2, 'more model')}"]
    lines = [*lead, "", *ranking]
    if checks:
        lines += ["", *checks]
    return "\n".join(lines)


def _wrapped(text: str, bullet: str = "", most: int | None = None) -> list[str]:
    """Wrap a text into at most `most` lines. Wide characters take two columns, so they make the lines shorter."""
    width = _WIDTH if _width(text) <= len(text) else _WIDTH // 2
    return textwrap.wrap(
        text,
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        max_lines=most,
        placeholder=" …",
        break_on_hyphens=False,
    )


def _ranking(table: Table) -> list[str]:
    """Return the ranking's lines. Minor columns go from the right, and names get shorter, until it fits."""
    minor = [at for at, column in enumerate(table.columns) if column.minor]
    for kept in range(len(minor), -1, -1):
        columns = [column for at, column in enumerate(table.columns) if at not in minor[kept:]]
        for name_width in (40, 24):
            lines = _ranking_lines(columns, name_width)
            if max(map(_width, lines)) <= _WIDTH:
                return lines
    return _ranking_lines([column for column in table.columns if not column.minor], 16)


def _ranking_lines(columns: Sequence[Column], name_width: int) -> list[str]:
    names, *figures = columns
    rows = [[column.title for column in columns]]
    for name, *cells in zip(names.cells, *(column.cells for column in figures), strict=True):
        label = shortened(name.text, name_width)
        if name.small:
            label += f" ({name.small})"
        rows.append([label, *(f"{cell.text} {cell.small}".strip() for cell in cells)])
    return aligned(rows, 1)


def as_read(documents: Documents) -> list[str]:
    """Return the lines that say what was read.

    Routine notices share the first line. One that names a flag asks for an action, and gets a line of its own.
    """
    record = documents.record
    lines = [
        f"Read {counted(len(record.models) - len(record.combinations), 'model')} on {counted(record.rows, 'row')}."
    ]
    for notice in map(printable, record.provenance.notices):
        joined = f"{lines[0]} {notice}"
        if "--" not in notice and _width(joined) <= _WIDTH:
            lines[0] = joined
        else:
            lines += _wrapped(notice)
    return lines


def failures(documents: Documents) -> list[str]:
    """Return the lines that say why the build fails.

    The keys of open findings stand on lines of their own, to be copied.
    """
    page = documents.page
    lines = [f"{model} fails {listed(rules, 10)}." for model, rules in page.failures.items()]
    if failed := [rule.rule for rule in page.record.requirements if rule.is_on_findings and not rule.passed]:
        lines.append(f"The review fails {listed(failed)}. Mend these findings, or answer them in [dispositions]:")
        lines += [f"  {printable(finding.key or '')}" for finding in page.open_findings]
    return lines

"""The layout picks the blocks of one level of detail, numbers them, resolves their links and words their text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import ascii_uppercase

from reportgen._util.wording import capital, printable
from reportgen.document.blocks import (
    Block,
    Column,
    Detail,
    Facts,
    Figure,
    Heading,
    Items,
    KeyFigures,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
    plain,
    spans,
)

_LEVELS = {"brief": 0, "standard": 1, "full": 2, None: 3}


@dataclass(frozen=True)
class Wording:
    """How a report words its text: with long names shortened, and the user's nouns in place of ours."""

    short_names: Mapping[str, str]
    nouns: Mapping[str, str]

    def names(self, text: str) -> str:
        for name, short in self.short_names.items():
            text = text.replace(name, short)
        return printable(text)

    def prose(self, text: str) -> str:
        text = self.names(text)
        for ours, theirs in self.nouns.items():
            # Neither a flag, nor a quoted name.
            pattern = rf"(?<![\w'-])[{ours[0]}{ours[0].upper()}]{ours[1:]}(?![\w'])"
            text = re.sub(pattern, partial(_in_the_same_case, printable(theirs)), text)
        return text


def _in_the_same_case(word: str, match: re.Match[str]) -> str:
    return capital(word) if match[0][0].isupper() else word


def named(sections: Sequence[Section]) -> list[Section]:
    """Give each table and figure its own name.

    A second table or figure of one kind ends in _2, whichever of them are shown.
    """
    seen = Counter[tuple[str, str]]()

    def with_name(block: Block) -> Block:
        if not isinstance(block, Table | Figure):
            return block
        name = block.name if isinstance(block, Table) else block.call[0]
        seen[block.kind, name] += 1
        count = seen[block.kind, name]
        return replace(block, name=name if count == 1 else f"{name}_{count}")

    return [replace(section, blocks=list(map(with_name, section.blocks))) for section in sections]


def lay_out(sections: Sequence[Section], levels: Mapping[str, Detail], wording: Wording) -> list[Section]:
    """Pick, number and word the blocks to show.

    `levels` holds the sections to show, each with its level of detail. The first section is page one.
    """
    counts = Counter[str]()
    labels: dict[str, str] = {}  # such as "Table 3", by the target of a link

    def numbered(block: Block, level: Detail) -> Block:
        if isinstance(block, Table):
            block = replace(
                block, columns=[column for column in block.columns if _LEVELS[column.detail] <= _LEVELS[level]]
            )
        if not isinstance(block, Table | Figure) or not block.caption:
            return block
        counts[block.kind] += 1
        label = f"{block.kind.capitalize()}\u00a0{counts[block.kind]}"
        labels[f"{block.kind}-{block.name}"] = label
        return replace(block, label=label)

    shown = []
    for section in sections:
        if section.name not in levels:
            continue
        level = levels[section.name]
        number = ""
        if section.title and section.name not in ("about", "signoff"):
            part = "Appendix" if section.in_appendix else "Section"
            counts[part] += 1
            number = ascii_uppercase[counts[part] - 1] if section.in_appendix else str(counts[part])
            labels[section.name] = f"{part}\u00a0{number}"
        blocks = [numbered(block, level) for block in section.blocks if _is_shown(block, level)]
        shown.append(replace(section, number=number, blocks=blocks))
    shown_blocks = [block for section in shown for block in section.blocks]
    all_words = " ".join(text for block in shown_blocks for text in words_of(block)).lower()
    return [
        replace(
            section,
            title=wording.prose(section.title),
            blocks=[_worded(block, wording, labels, all_words) for block in section.blocks],
        )
        for section in shown
    ]


def _is_shown(block: Block, level: Detail) -> bool:
    if isinstance(block, Table | Figure) and not block.shown:
        return False
    if block.is_digest and level == "full":
        return False
    return _LEVELS[block.detail] <= _LEVELS[level]


def _worded_text(text: Text, wording: Wording, labels: Mapping[str, str]) -> list[str | Span]:
    """Word a text. A link gets the label of its target, or is dropped if that is not shown."""
    parts: list[str | Span] = []
    for part in spans(text):
        if isinstance(part, str):
            parts.append(wording.prose(part))
        elif part.style in ("code", "verbatim"):
            parts.append(replace(part, text=printable(part.text)))
        elif part.style != "link":
            parts.append(replace(part, text=wording.prose(part.text)))
        elif part.target in labels:
            parts.append(replace(part, text=labels[part.target]))
    return parts


def _worded_column(column: Column, wording: Wording) -> Column:
    cells = []
    for cell in column.cells:
        text = wording.prose(cell.text) if cell.tone == "prose" else wording.names(cell.text)
        cells.append(replace(cell, text=text, small=wording.names(cell.small)))
    return replace(column, title=wording.prose(column.title), cells=cells)


def _worded(block: Block, wording: Wording, labels: Mapping[str, str], all_words: str) -> Block:
    """Word a block. `all_words` is the document's text in lower case, which tells the terms that it uses."""
    text = partial(_worded_text, wording=wording, labels=labels)
    match block:
        case Heading() | Paragraph():
            return replace(block, text=text(block.text))
        case Items():
            return replace(block, items=list(map(text, block.items)))
        case Facts():
            entries = [
                (printable(term), text(meaning))
                for term, meaning in block.entries
                if not block.only_if_used or re.search(rf"\b{re.escape(term.lower())}", all_words)
            ]
            return replace(block, entries=entries)
        case KeyFigures():
            return replace(
                block,
                figures=[replace(figure, label=text(figure.label), note=text(figure.note)) for figure in block.figures],
            )
        case Figure():
            return replace(block, caption=text(block.caption), alt=wording.prose(block.alt))
        case Table():
            columns = [_worded_column(column, wording) for column in block.columns]
            return replace(block, caption=text(block.caption), columns=columns)
    return block


def words_of(block: Block) -> Iterator[str]:
    match block:
        case Heading() | Paragraph():
            yield plain(block.text)
        case Items():
            yield from map(plain, block.items)
        case KeyFigures():
            yield from (plain(figure.label) for figure in block.figures)
        case Figure():
            yield plain(block.caption)
        case Table():
            yield plain(block.caption)
            yield from (column.title for column in block.columns)
            yield from (cell.text for cell in block.columns[0].cells)

"""The layout picks the blocks of one level of detail, numbers them, resolves their links and words their text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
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
    """Long names are shortened in all text, and the user's nouns take the place of ours."""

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


def _in_the_same_case(word: str, found: re.Match[str]) -> str:
    return capital(word) if found[0][0].isupper() else word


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
        return replace(block, name=name if seen[block.kind, name] == 1 else f"{name}_{seen[block.kind, name]}")

    return [replace(section, blocks=list(map(with_name, section.blocks))) for section in sections]


def lay_out(sections: Sequence[Section], levels: Mapping[str, Detail], wording: Wording) -> list[Section]:
    """Pick, number and word the blocks to show.

    `levels` holds the sections to show, each with its level of detail. The first section is page one.
    """
    counts, labels, shown = Counter[str](), dict[str, str](), []

    def numbered(block: Block, level: Detail) -> Block:
        if isinstance(block, Table):
            block = replace(
                block, columns=[column for column in block.columns if _LEVELS[column.detail] <= _LEVELS[level]]
            )
        if not isinstance(block, Table | Figure) or not block.caption:
            return block
        counts[block.kind] += 1
        labels[f"{block.kind}-{block.name}"] = label = f"{block.kind.capitalize()}\u00a0{counts[block.kind]}"
        return replace(block, label=label)

    for section in (each for each in sections if each.name in levels):
        level = levels[section.name]
        kept = [
            each for each in section.blocks if _LEVELS[each.detail] <= _LEVELS[level] and getattr(each, "shown", True)
        ]
        kept = [each for each in kept if not (each.is_digest and level == "full")]
        number = ""
        if section.title and section.name not in ("about", "signoff"):
            counts[part := "Appendix" if section.in_appendix else "Section"] += 1
            number = ascii_uppercase[counts[part] - 1] if section.in_appendix else str(counts[part])
            labels[section.name] = f"{part}\u00a0{number}"
        shown.append(replace(section, number=number, blocks=[numbered(each, level) for each in kept]))
    said = " ".join(text for each in shown for block in each.blocks for text in words_of(block)).lower()

    def worded(text: Text) -> list[str | Span]:
        found: list[str | Span] = []
        for part in spans(text):
            if isinstance(part, str):
                found.append(wording.prose(part))
            elif part.style != "link":
                found.append(
                    replace(part, text=(printable if part.style in ("code", "verbatim") else wording.prose)(part.text))
                )
            elif part.target in labels:
                found.append(replace(part, text=labels[part.target]))
        return found

    return [
        replace(
            each,
            title=wording.prose(each.title),
            blocks=[_worded(block, worded, wording, said) for block in each.blocks],
        )
        for each in shown
    ]


def _worded(block: Block, text: Callable[[Text], Text], wording: Wording, said: str) -> Block:
    def column(own: Column) -> Column:
        cells = [
            replace(
                cell,
                text=(wording.prose if cell.tone == "prose" else wording.names)(cell.text),
                small=wording.names(cell.small),
            )
            for cell in own.cells
        ]
        return replace(own, title=wording.prose(own.title), cells=cells)

    match block:
        case Heading() | Paragraph():
            return replace(block, text=text(block.text))
        case Items():
            return replace(block, items=list(map(text, block.items)))
        case Facts():
            used = (
                each
                for each in block.entries
                if not block.only_if_used or re.search(rf"\b{re.escape(each[0].lower())}", said)
            )
            return replace(block, entries=[(printable(term), text(meaning)) for term, meaning in used])
        case KeyFigures():
            return replace(
                block,
                figures=[replace(figure, label=text(figure.label), note=text(figure.note)) for figure in block.figures],
            )
        case Figure():
            return replace(block, caption=text(block.caption), alt=wording.prose(block.alt))
        case Table():
            return replace(block, caption=text(block.caption), columns=list(map(column, block.columns)))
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

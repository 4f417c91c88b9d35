"""Weights, groups and folds, and the rows that repeated cross-validation shows again."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import counted, natural_key, quoted
from reportgen.inputs import cells, limits
from reportgen.inputs.load.align import agreed
from reportgen.inputs.load.blocks import Block
from reportgen.inputs.load.canonical import key_hashes
from reportgen.inputs.predictions import Division
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, in_any
from reportgen.stats.design import Column, Design

LEAVE_ONE_OUT = "For leave-one-out predictions, leave out --fold."


class StudyDesign(NamedTuple):
    design: Design
    folds: Division | None
    distinct_rows: int
    id_hashes: Column | None


def study_design(blocks: list[Block], truth: Array, options: Options, notices: list[str]) -> StudyDesign:
    rows = blocks[0].rows
    keyed = next((block for block in blocks if "id" in block.shared), None)
    groups = agreed(blocks, "group") if options.group else None
    fold = agreed(blocks, "fold") if options.fold else None
    units = None if groups is None else cells.key_codes(groups)
    folds, distinct = None, rows
    if fold is not None:
        encoded = fold.cast(pa.string()).dictionary_encode()
        names, codes = fold_levels(encoded.dictionary, options)
        folds = Division(names, codes[encoded.indices.to_numpy()])
        if keyed:
            row_codes = same_rows(keyed, truth, units)
            distinct = int(row_codes.max()) + 1
            if distinct < rows and units is None:
                units = row_codes
        notices += about_folds(names, bool(keyed), rows, distinct, options)
    if units is not None and units.max() + 1 == rows:
        units = None
    if units is not None and not units.any():
        raise one_group(options)
    ids = None if keyed is None else key_hashes(keyed.shared["id"])
    return StudyDesign(Design(rows, agreed(blocks, "weight"), units), folds, distinct, ids)


def same_rows(keyed: Block, truth: Array, groups: Array | None) -> Array:
    """Code each distinct row.

    A row that comes again in another fold has the same code, and must have the same truth and group.
    """
    codes = cells.key_codes(keyed.shared["id"])
    if codes.max() + 1 < keyed.rows:
        _check_repeats(keyed, codes, truth, "true label")
        if groups is not None:
            _check_repeats(keyed, codes, groups, "group")
    return codes


def about_folds(names: Sequence[str], has_ids: bool, rows: int, distinct: int, options: Options) -> Iterator[str]:
    """Yield the notices about the folds. Repeated folds without ids are refused."""
    if not has_ids:
        matches = [re.search(r"(?i)rep(?:eat)?\D?(\d+)", name) for name in names]
        repeats = {match[1] for match in matches if match}
        if len(repeats) > 1:
            raise InputError(
                f"--fold {quoted(options.fold)}: the folds are repeated, but no id says which rows are the same. Name"
                " the row ids with --id."
            )
        yield "There are no ids, so each row is taken to appear in one fold only. Repeated cross-validation needs --id."
    if rows == distinct * len(names):
        yield "Every fold holds every row, as runs do. For means over runs, use --run instead of --fold."
    if distinct < rows:
        yield (
            f"{counted(distinct, 'row')} appear {rows:,} times in all; the repeats of a row count as one piece of"
            " evidence."
        )


def one_group(options: Options) -> InputError:
    return InputError(
        f"--group {quoted(options.group or options.id)}: every row is in one group, so there is nothing to compare it"
        " with. Name a column with several groups."
    )


def fold_levels(values: pa.Array, options: Options) -> tuple[tuple[str, ...], Array]:
    """Return the folds' names in order, and the place of each of the different `values` among them."""
    limits.check_count(f"--fold {quoted(options.fold)}", len(values), limits.FOLDS, "folds", LEAVE_ONE_OUT)
    unsorted = values.to_pylist()
    if len(unsorted) < 2:
        raise InputError(
            f"--fold {quoted(options.fold)}: every row is in one fold. Name the column of folds, or leave out --fold."
        )
    names = sorted(unsorted, key=natural_key)
    return tuple(names), np.array([names.index(name) for name in unsorted], np.int16)


def _check_repeats(block: Block, same_row: Array, values: Array, what: str) -> None:
    first_seen = np.unique(same_row, return_index=True)[1][same_row]
    if (differs := in_any(values != values.take(first_seen, -1))).any():
        row = cells.first(differs)
        raise InputError(
            f"{block.origin}, {block.place(row)}: the id {quoted(block.shared['id'][row])} has another {what} than at"
            f" {block.place(int(first_seen[row]))} ({'at least ' if block.partial else ''}"
            f"{counted(int(differs.sum()), 'such row')}). An id must name the same row in every fold, not restart in"
            " each."
        )

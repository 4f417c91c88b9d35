"""Joins the blocks by id, or by position, so that every model is judged on the same rows."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.errors import InputError
from reportgen._util.wording import counted, quoted, sample
from reportgen.inputs import cells, keys
from reportgen.inputs.formats.memory import unequal_indexes
from reportgen.inputs.keys import comparable
from reportgen.inputs.load.blocks import Block, BlockColumn, Matrix, gaps, subset, take
from reportgen.inputs.notes import Notes
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Column
from reportgen.options.values import Options, typed
from reportgen.stats.arrays import Array


@dataclass(frozen=True)
class LeftOut:
    """How many rows were left out, by the reason."""

    dropped: int = 0
    weightless: int = 0
    copies: Counter[str] = field(default_factory=Counter)  # by origin

    def __add__(self, other: "LeftOut") -> "LeftOut":
        return LeftOut(self.dropped + other.dropped, self.weightless + other.weightless, self.copies + other.copies)


class Aligned(NamedTuple):
    blocks: list[Block]  # row for row the same
    left_out: LeftOut
    spare_ids: Column | None = None  # those of a labels file that no model has


def align(blocks: list[Block], options: Options, notes: Notes, spare_labels: bool) -> Aligned:
    """Bring every block to the same rows.

    `spare_labels` lets a labels file hold more rows than the predictions, as when it serves validation rows too.
    """
    sizes = [block.rows for block in blocks]
    blocks = [_without_copies(block) for block in blocks]
    copies: Counter[str] = Counter()
    for block, size in zip(blocks, sizes, strict=True):
        if block.rows < size:
            copies[block.origin] += size - block.rows
    keyed = [block for block in blocks if "id" in block.shared]
    dropped, spare = 0, None
    if len(keyed) == len(blocks):
        if spare_labels:
            spare = _spare_ids(blocks)
        blocks, dropped = _by_id(blocks, options, spare_labels)
    else:
        _check_positions(blocks, keyed, options)
    if len(blocks) > 1:
        how = "position"
        if len(keyed) == len(blocks):
            how = sample(dict.fromkeys(block.headers["id"] for block in keyed)) + (" and fold" if options.fold else "")
        notes.joined_by(how)
    usable = usable_rows(blocks, options)
    return Aligned(usable.blocks, usable.left_out + LeftOut(dropped, 0, copies), spare)


def _spare_ids(blocks: list[Block]) -> Column | None:
    """Return the ids of a labels file that the first model lacks."""
    listed = next((block.shared["id"] for block in blocks if not block.models), None)
    if not listed:
        return None
    listed, judged = comparable(listed, next(block.shared["id"] for block in blocks if block.models))
    return listed.filter(pc.invert(pc.is_in(listed, value_set=judged)))


def usable_rows(blocks: list[Block], options: Options) -> Aligned:
    """Leave out the rows of weight 0 and, under --drop-incomplete, the incomplete ones."""
    incomplete = np.zeros(blocks[0].rows, bool)
    if options.drop_incomplete:
        for block in blocks:
            for column in _needed(block):
                incomplete |= gaps(column)
    weights = next((block.shared["weight"] for block in blocks if "weight" in block.shared), None)
    unusable = incomplete if weights is None else incomplete | (weights == 0)
    if unusable.any():
        blocks = [subset(block, np.flatnonzero(~unusable)) for block in blocks]
    return Aligned(blocks, LeftOut(int(incomplete.sum()), int(unusable.sum() - incomplete.sum())))


def note_left_out(origin: str, kept: int, left_out: LeftOut, notices: list[str]) -> None:
    dropped, weightless = left_out.dropped, left_out.weightless
    for place, count in left_out.copies.items():
        notices.append(f"{place}: {counted(count, 'row')} repeated another exactly, id included, and counted once.")
    if dropped:
        notices.append(f"Dropped {counted(dropped, 'incomplete row')} for every model.")
    if weightless:
        notices.append(f"Left out {counted(weightless, 'row')} with a weight of 0.")
    if not kept and not dropped:
        raise InputError(f"{origin}: every weight is 0. Give weights above 0, or leave out --weight.")
    if not kept:
        raise InputError(
            f"{origin}: no row is complete for every model. Fill in the gaps, or leave out the model that has them."
        )


def _without_copies(block: Block) -> Block:
    # A distributed sampler pads its last batch with rows that it has already seen.
    if "id" not in block.shared:
        return block
    key = row_key(block, with_fold=True).drop_null()
    if keys.is_unique(key) or len(key) < block.rows:
        return block
    first = keys.first_rows(key)
    for column in (*block.shared.values(), *_outputs(block)):
        if column is not None and not _same(column, take(column, first)):
            return block
    return subset(block, np.unique(first))


def _same(first: Any, second: Any) -> bool:
    """Return whether two columns of one kind are equal."""
    if isinstance(first, Levels):
        return np.array_equal(first.codes, second.codes)
    if isinstance(first, Matrix):
        return _same(first.values, second.values)
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return bool(first.equals(second))


def _outputs(block: Block) -> list[BlockColumn | None]:
    return [column for model in block.models for column in (model.labels, model.scores, model.confidence)]


def _needed(block: Block) -> list[BlockColumn]:
    """Return the columns in which a gap makes a row incomplete."""
    shared = [block.shared.get(role) for role in ("truth", "id", "fold", "group", "weight", "cost_fp", "cost_fn")]
    return [column for column in (*shared, *_outputs(block)) if column is not None]


def _check_positions(blocks: list[Block], keyed: list[Block], options: Options) -> None:
    for block in blocks:
        if block.rows != blocks[0].rows:
            raise InputError(
                f"{block.origin} has {counted(block.rows, 'row')} and {blocks[0].origin} has {blocks[0].rows:,}."
                " Without ids, rows are joined by position: save the same rows under a header in every file, or add an"
                " id column to each. If they are the folds of one model, pass --stack."
            )
    for block in keyed:
        _refuse_duplicates(block, row_key(block, with_fold=True), options)
        ours, theirs = comparable(block.shared["id"], keyed[0].shared["id"])
        if not ours.equals(theirs):
            bare = next(other for other in blocks if "id" not in other.shared)
            raise InputError(
                f"{bare.origin} has no ids, and {block.origin} and {keyed[0].origin} differ in theirs or in their"
                " order. Add the id column to it."
            )
    indexed = [block for block in blocks if block.index is not None]
    for block in indexed:
        if not block.index.equals(indexed[0].index):
            raise unequal_indexes(indexed[0].origin, block.origin)


def row_key(block: Block, with_fold: bool) -> Column:
    if with_fold and "fold" in block.shared:
        return pc.binary_join_element_wise(
            *(block.shared[role].cast(pa.string()) for role in ("id", "fold")), " in fold "
        )
    return block.shared["id"]


def _refuse_duplicates(block: Block, key: Column, options: Options, is_alone: bool = False) -> None:
    present = key.drop_null()
    if keys.is_unique(present):
        return
    codes = cells.key_codes(key.cast(pa.string()).fill_null(""))
    first_rows = np.unique(codes, return_index=True)[1]
    repeat = cells.mask(key.is_valid()) & ~np.isin(np.arange(len(key)), first_rows)
    cure = "Give each row its own id"
    if options.fold:
        cure += "; in repeated cross-validation, give each repeat's folds their own names instead, as in Fold1.Rep2"
    else:
        cure += (
            "; name the column of seeds with --run, the fold with --fold for repeated cross-validation, or the model"
            " with --model-column for a long table"
        )
    if is_alone and not (options.id or options.fold):
        cure += f". If different rows share an id, pass {typed('group', block.headers['id'])}"
    raise InputError(
        f"{block.origin}, {block.place(cells.first(repeat))}, column {quoted(block.headers['id'])}:"
        f" {'at least ' if block.partial else ''}{counted(int(repeat.sum()), 'duplicate id')}, such as"
        f" {sample(key.filter(pa.array(repeat)).unique()[:3].to_pylist())}. {cure}."
    )


def _by_id(blocks: list[Block], options: Options, spare_labels: bool) -> tuple[list[Block], int]:
    """Return the blocks with the rows that all of them have, in one order, and the number of rows dropped."""
    nameless = [int(row_key(block, with_fold=True).null_count) for block in blocks]  # the rows without an id
    blocks = [
        subset(block, np.flatnonzero(~gaps(row_key(block, with_fold=True)))) if count else block
        for block, count in zip(blocks, nameless, strict=True)
    ]
    first = max((block for block in blocks if block.models), key=lambda block: "fold" in block.shared)
    _refuse_duplicates(first, row_key(first, with_fold=True), options, is_alone=len(blocks) == 1)
    positions: list[Array | None] = []  # of the rows of `first` in each block; None where the order is the same
    surplus: set[str] = set()
    for block in blocks:
        with_fold = "fold" in block.shared and "fold" in first.shared
        ours, theirs = comparable(row_key(first, with_fold), row_key(block, with_fold))
        if block.models and not with_fold and "fold" in first.shared:
            _refuse_duplicates(first, ours, options)
        if ours.equals(theirs) and (block.models or with_fold or "fold" not in first.shared):
            positions.append(None)
            continue
        _refuse_duplicates(block, theirs, options)
        matches = pc.index_in(ours, value_set=theirs)
        lacking = ours.filter(matches.is_null())
        extra = theirs.filter(pc.invert(pc.is_in(theirs, value_set=ours)))
        if spare_labels and not block.models:
            extra = extra[:0]
        none_match = len(lacking) == len(ours) and not block.partial
        if none_match or (not options.drop_incomplete and (len(lacking) or len(extra))):
            if len(lacking):
                raise _unmatched(block, first, lacking, none_match)
            raise _unmatched(first, block, extra, none_match)
        surplus.update(map(str, extra.to_pylist()))
        positions.append(matches.fill_null(-1).to_numpy())
    common = np.ones(first.rows, bool)
    for rows in positions:
        if rows is not None:
            common &= rows >= 0
    kept = np.flatnonzero(common)
    joined = []
    for block, rows in zip(blocks, positions, strict=True):
        if rows is not None:
            joined.append(subset(block, rows[kept]))
        elif common.all():
            joined.append(replace(block, index=None))
        else:
            joined.append(subset(block, kept))
    return joined, max(first.rows - len(kept) + len(surplus), *nameless)


def _unmatched(lacks: Block, has: Block, ids: Column, none_match: bool) -> InputError:
    cure = "Save the same rows in every file, or pass --drop-incomplete to judge only the rows that all of them have."
    if none_match:
        cure = (
            f"Its own are written like {sample(lacks.shared['id'][:3].to_pylist())}. Ids must match exactly: 007 is"
            " not 7. If the files are the folds of one model, pass --stack."
        )
    return InputError(
        f"{lacks.origin}: it lacks {'at least ' if lacks.partial else ''}{counted(len(ids), 'id')} of {has.origin},"
        f" such as {sample(ids[:3].to_pylist())}. {cure}"
    )


def agreed(blocks: list[Block], role: str) -> Any:
    """Return the column of this role. Every input that has it must say the same."""
    holders = [block for block in blocks if role in block.shared]
    for block in holders[1:]:
        ours, theirs = holders[0].shared[role], block.shared[role]
        if isinstance(ours, np.ndarray):
            differs = ~np.isclose(ours, theirs, rtol=1e-6, atol=0)
        elif ours.type != theirs.type and role.startswith("slice"):
            continue  # 1.0 in one format may be written 1 in another
        else:
            left, right = comparable(ours, theirs)
            if left.equals(right):
                continue
            left, right = left.cast(pa.string()).fill_null(""), right.cast(pa.string()).fill_null("")
            differs = cells.mask(pc.not_equal(left, right))
        if differs.any():
            row = cells.first(differs)
            raise disagreement(holders[0], block, role, differs, (ours[row], theirs[row]))
    return holders[0].shared[role] if holders else None


def disagreement(first: Block, second: Block, role: str, rows: Array, values: tuple[object, object]) -> InputError:
    row = cells.first(rows)
    by_id = "id" in first.shared and "id" in second.shared
    example = f" (id {quoted(second.shared['id'][row])})" if by_id else ""
    cure = "Save every model's predictions for the same test set"
    cure += "." if by_id else ", in the same order or with an id column."
    if role == "truth" and second.models and not first.models:
        cure += f" If the column holds the predicted labels, pass {typed('prediction', second.headers[role])}."
    return InputError(
        f"{second.origin}, {second.place(row)}, column {quoted(second.headers[role])}: {quoted(values[1])}{example}, "
        f"but {first.origin}, {first.place(row)}, has {quoted(values[0])}. "
        f"They disagree on {'the true label of ' if role == 'truth' else ''}{'at least ' if first.partial else ''}"
        f"{counted(int(rows.sum()), 'row')}. {cure}"
    )

"""The first pass notes what must be known about all the batches."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from reportgen._util.wording import quoted
from reportgen.execution.runner import unsupported
from reportgen.inputs import cells, keys
from reportgen.inputs.batches.batch import Batch
from reportgen.inputs.batches.loader import Loader, Misaligned
from reportgen.inputs.load.align import LeftOut, row_key
from reportgen.inputs.load.blocks import Block, Matrix, RawModel
from reportgen.inputs.load.canonical import key_hashes
from reportgen.inputs.load.classes import counts_of
from reportgen.inputs.load.columns import truth_holders
from reportgen.inputs.load.study_design import same_rows
from reportgen.inputs.notes import Notes
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Column
from reportgen.stats.arrays import Array, in_any
from reportgen.stats.design import as_array

_MOST_ANSWERS = 100_000


@dataclass(frozen=True)
class Survey:
    """What holds for all the rows.

    Witnesses are rows that show it, such as one of each class and the highest score. With those rows added, a sample
    leads to the same reading as the whole would.
    """

    rows: int = 0
    distinct: int = 0  # fewer where repeated cross-validation shows a row again
    selected: int = 0  # by --where, of the inputs that have models
    left_out: LeftOut = field(default_factory=LeftOut)
    labels: dict[Hashable, Counter[str]] = field(default_factory=dict)  # by block, and by model or None for the truth
    witnesses: dict[Hashable, tuple[float, Batch]] = field(default_factory=dict)  # the best merit, and its rows
    has_surprises: bool = False  # some witnesses show what the plan did not foresee
    text_keys: frozenset[str] = frozenset()  # the roles whose keys are not all whole numbers
    id_ranges: list[tuple[int, int]] | None = field(default_factory=list)  # None unless each batch's ids are distinct
    used: frozenset[str] = frozenset()

    def __add__(self, other: "Survey") -> "Survey":
        for key, counts in other.labels.items():
            self.labels.setdefault(key, Counter()).update(counts)
            if len(self.labels[key]) > _MOST_ANSWERS:
                raise unsupported(f"count more than {_MOST_ANSWERS:,} different labels in a column")
        better = {
            key: (merit, rows)
            for key, (merit, rows) in other.witnesses.items()
            if key not in self.witnesses or merit > self.witnesses[key][0]
        }
        return Survey(
            self.rows + other.rows,
            self.distinct + other.distinct,
            self.selected + other.selected,
            self.left_out + other.left_out,
            self.labels,
            self.witnesses | better,
            self.has_surprises or other.has_surprises,
            self.text_keys | other.text_keys,
            None if self.id_ranges is None or other.id_ranges is None else self.id_ranges + other.id_ranges,
            self.used | other.used,
        )


def surveyed(loader: Loader, batch: Batch) -> tuple[list[Block], Survey]:
    """Read one batch, and return its blocks and its share of the survey."""
    notes = Notes()
    blocks, kept, left_out = loader.read(batch, notes)
    if not blocks:
        return blocks, Survey(selected=kept, left_out=left_out)
    keyed = [block for block in blocks if "id" in block.shared]
    if not loader.is_joined:
        for block in keyed[1:]:
            _check_same_ids(keyed[0], block)
    surprises = dict(_surprises(loader, blocks))
    witnesses = dict(_witnesses(blocks)) | {key: (0, row) for key, row in surprises.items()}
    return blocks, Survey(
        rows=blocks[0].rows,
        distinct=_distinct(blocks, keyed[0]) if loader.ids and loader.options.fold else blocks[0].rows,
        selected=kept,
        left_out=left_out,
        labels={key: counts_of(levels) for key, levels in label_columns(blocks)},
        witnesses={key: (merit, _behind(loader, batch, blocks, row)) for key, (merit, row) in witnesses.items()},
        has_surprises=bool(surprises),
        text_keys=frozenset(role for role in ("id", "group") if _holds_text(blocks, role)),
        id_ranges=_id_range(keyed[0].shared["id"]) if keyed and not loader.is_joined else [],
        used=frozenset(notes.used),
    )


def _check_same_ids(first: Block, block: Block) -> None:
    with_fold = "fold" in block.shared and "fold" in first.shared
    ours, theirs = keys.comparable(row_key(first, with_fold), row_key(block, with_fold))
    if not ours.equals(theirs):
        raise Misaligned(
            f"{block.origin} and {first.origin} differ in their {quoted(block.headers['id'])} or in its order."
            " Give every input the same column of ids, and name it with --id."
        )


def _holds_text(blocks: list[Block], role: str) -> bool:
    column = _first(blocks, role)
    return column is not None and cells.is_text(column)


def _distinct(blocks: list[Block], keyed: Block) -> int:
    # A join brings all the repeats of a row to one batch.
    truth, groups = truth_holders(blocks)[0].shared["truth"], _first(blocks, "group")
    if isinstance(truth, Levels):
        truth = np.unique(list(map(cells.label_key, truth.names)), return_inverse=True)[1][truth.codes]
    else:
        truth = truth.values
    return int(same_rows(keyed, truth, None if groups is None else cells.key_codes(groups)).max()) + 1


def _surprises(loader: Loader, blocks: list[Block]) -> Iterator[tuple[Hashable, int]]:
    """Yield a row for each thing that the plan did not foresee, such as a new class."""
    known = loader.truth.names or ()
    for block in blocks:
        for key, position in block.surprises.items():
            for row in np.flatnonzero(block.positions == position):
                yield ("surprise", key), int(row)
        truth = block.shared.get("truth")
        if block.table == loader.plans[0].position and isinstance(truth, Levels):
            for code, name in enumerate(truth.names):
                if name not in known and (truth.codes == code).any():
                    yield ("surprise", name), cells.first(truth.codes == code)


def _behind(loader: Loader, batch: Batch, blocks: list[Block], row: int) -> Batch:
    """Return the rows of each input that gave one row of the blocks."""
    places = [
        [as_array(block.positions)[row] for block in blocks if loader.input_of(block) == at]
        for at in range(len(loader.heads))
    ]
    return batch.take(*(np.searchsorted(batch.positions(at), positions) for at, positions in enumerate(places)))


def id_hashes(as_text: bool, blocks: list[Block]) -> Array:
    ids = _first(blocks, "id")
    return np.empty(0, np.uint64) if ids is None else key_hashes(ids.cast(pa.string()) if as_text else ids)


def _first(blocks: Sequence[Block], role: str) -> Column | None:
    return next((block.shared[role] for block in blocks if role in block.shared), None)


def label_columns(blocks: Sequence[Block]) -> Iterator[tuple[Hashable, Levels]]:
    """Yield each column of labels, under its key in `Survey.labels`."""
    for at, block in enumerate(blocks):
        truth = block.shared.get("truth")
        if isinstance(truth, Levels):
            yield (at, None), truth
        for number, model in enumerate(block.models):
            if isinstance(model.labels, Levels):
                yield (at, number), model.labels


def _id_range(ids: Column) -> list[tuple[int, int]] | None:
    if cells.is_text(ids) or not keys.is_unique(ids):
        return None
    return [(int(ids.to_numpy().min()), int(ids.to_numpy().max()))]


def _witnesses(blocks: Sequence[Block]) -> Iterator[tuple[Hashable, tuple[float, int]]]:
    """Yield each witness's key, with its merit and its row. Among all the batches, the highest merit wins."""
    for at, block in enumerate(blocks):
        if "truth" in block.shared:
            for name, row in _truth_witnesses(block.shared["truth"], block.rows):
                yield (at, name), (0, row)
        for number, model in enumerate(block.models):
            for kind, merit, row in _score_witnesses(model, block.rows):
                yield (at, number, kind), (merit, row)


def _truth_witnesses(truth: Levels | Matrix, rows: int) -> Iterator[tuple[Hashable, int]]:
    """Yield a row of each class or label. Of several labels, also a row with a gap and one without exactly one."""
    if isinstance(truth, Matrix):
        marks = {"gap": in_any(truth.values < 0), "not one": (truth.values == 1).sum(0) != 1}
        for name, marked in (*marks.items(), *enumerate(truth.values == 1)):
            if marked.any():
                yield name, cells.first(marked)
        return
    last_rows = np.full(len(truth.names), -1)
    last_rows[truth.codes] = np.arange(rows)
    for name, row in zip(truth.names, last_rows, strict=True):
        if row >= 0:
            yield name, row


def _score_witnesses(model: RawModel, rows: int) -> Iterator[tuple[str, float, int]]:
    """Yield the kind, merit and row of each score that bears on how a model's scores are read."""
    saved = model.scores.values if isinstance(model.scores, Matrix) else model.scores
    values = np.atleast_2d(np.asarray(model.confidence if saved is None else saved))
    if values.dtype.kind != "f":
        return
    infinite = np.isinf(values)
    if infinite.any():
        yield "infinite", 0, cells.first(in_any(infinite))
        values = np.where(infinite, 0, values)
    lowest, highest = int(values.argmin()), int(values.argmax())
    yield "lowest", -float(values.flat[lowest]), lowest % rows
    yield "highest", float(values.flat[highest]), highest % rows
    if len(values) > 1:
        gaps = np.abs(values.sum(0, dtype=float) - 1)
        yield "sum", float(gaps.max()), int(gaps.argmax())
    searched = values[0, :64] if cells.has_fractions(values[0, :64]) else values[0]
    fractions = searched != searched.round()
    yield "fraction", float(fractions.any()), cells.first(fractions)
    yield values.dtype.name, 0, 0

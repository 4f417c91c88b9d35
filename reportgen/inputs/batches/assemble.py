"""Surveyed rows become Predictions whose columns are read again in every pass."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.execution.runner import Unsupported, unsupported
from reportgen.execution.scheduler import scheduling
from reportgen.execution.streamed import StreamedDesign
from reportgen.inputs import cells
from reportgen.inputs.batches.levels import MOST_VALUES, codes_among, streamed_levels, value_counts
from reportgen.inputs.batches.passes import Passes, Store
from reportgen.inputs.batches.planning import Surveyed
from reportgen.inputs.batches.survey import Survey, label_columns
from reportgen.inputs.cells.as_numbers import are_raw
from reportgen.inputs.load.align import note_left_out
from reportgen.inputs.load.assemble import assemble, with_reversals
from reportgen.inputs.load.binding import saved_scores
from reportgen.inputs.load.blocks import Block, Matrix
from reportgen.inputs.load.canonical import key_hashes
from reportgen.inputs.load.columns import ColumnName, settle_columns, truth_holders
from reportgen.inputs.load.features import feature
from reportgen.inputs.load.levels import Kind
from reportgen.inputs.load.study_design import LEAVE_ONE_OUT, StudyDesign, about_folds, fold_levels, one_group
from reportgen.inputs.notes import Notes
from reportgen.inputs.predictions import Division, Feature, Predictions
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, generator, in_any, mix
from reportgen.stats.design import Column, Derived, Design, Stored
from reportgen.stats.hashing import content_hashes, row_hashes

MOST_SCORE_COLUMNS = 500  # models times classes
_EDGES, _ALL_EDGES = (1 << 11, 1 << 15), 1 << 20  # sampled for one tally at the least and the most, and for all of them
_POSITION = Stored("position")
_IDS = Derived(key_hashes, (Stored("id"),), kept=True)


def load_streamed(surveyed: Surveyed, options: Options, notes: Notes, stack: ExitStack) -> Predictions:
    """Load Predictions whose rows can be read for as long as `stack` lasts."""
    survey, loader = surveyed.survey, surveyed.loader
    note_left_out(loader.heads[0].origin, survey.rows, survey.left_out, notes.notices)
    notes.used |= survey.used
    blocks = _with_counts(loader.placed(loader.read(surveyed.specimen, notes).blocks), survey)
    _refuse_infinite_probabilities(blocks)
    _refuse_unknown_labels(truth_holders(blocks)[0])
    columns = settle_columns(blocks, options, notes)
    scores = [columns.read(blocks, ("scores", at)) for at in range(len(columns.bindings))]
    score_columns = sum(1 if score is None else len(score) for score in scores)
    classes = len(columns.classes.names)
    if max(score_columns, classes * len(scores) // 4) > MOST_SCORE_COLUMNS:
        raise unsupported(
            f"measure {len(scores):,} models on {classes:,} classes at once", "Compare fewer, or use --engine memory."
        )
    precisions = [None if score is None else score.dtype for score in scores]
    passes = Passes(Store(loader, columns, precisions, survey.text_keys), surveyed.blocks)
    stack.enter_context(scheduling(passes.make_pass))
    edges = int(np.clip(_ALL_EDGES // score_columns, *_EDGES))
    source = _Streamed(surveyed, blocks, passes, edges, options, notes.notices)
    data = replace(assemble(blocks, columns, source, options, notes), dropped=survey.left_out.dropped)
    return with_reversals(data, options, notes)


@dataclass(frozen=True)
class _Streamed:
    """The RowSource of streamed rows."""

    surveyed: Surveyed
    specimen: list[Block]
    passes: Passes
    edges: int
    options: Options
    notices: list[str]

    def _in_specimen(self, name: ColumnName) -> Any:
        return self.passes.store.columns.read(self.specimen, name)

    def column(self, name: ColumnName) -> Stored | None:
        return None if self._in_specimen(name) is None else Stored(name)

    def study_design(self) -> StudyDesign:
        has_ids, survey, options = self.surveyed.has_ids, self.surveyed.survey, self.options
        keys, draws = self._random_keys(has_ids)
        plain = StreamedDesign(survey.rows, anchor=_POSITION, keys=keys, draws=draws, edges=self.edges)
        folds = None
        if options.fold:
            folds = _folds(plain, options)
            self.notices.extend(about_folds(folds.names, has_ids, survey.rows, survey.distinct, options))
        groups = None
        if options.group:
            groups = Stored("group")
        elif survey.distinct < survey.rows:  # the repeats of a row are one group
            groups = Stored("id")
        design = _study_design(plain, groups, self.passes, options)
        return StudyDesign(design, folds, survey.distinct, _IDS if has_ids else None)

    def levels(self, name: str, kind: Kind, design: Design, notices: list[str]) -> Division:
        assert isinstance(design, StreamedDesign)
        table = self._in_specimen(f"slice {name}")
        return streamed_levels(name, table, self.options.keep_case, kind, design, notices)

    def feature(self, name: str) -> Feature | str:
        role = f"feature {name}"
        return feature(self._in_specimen(role), name, lambda codes_of: Derived(codes_of, (Stored(role),), kept=True))

    def _random_keys(self, has_ids: bool) -> tuple[Column, Column]:
        # The first keys, for samples and folds, do not depend on the rows' order. No two rows share the second.
        salt = generator(self.options.seed, "row keys").integers(2**64, dtype=np.uint64)

        def salted(keys: Array) -> Array:
            return mix(keys.astype(np.uint64) ^ salt)

        def content(codes: Array, *scores: Array) -> Array:
            return salted(content_hashes(codes, map(row_hashes, scores)))

        distinct = Derived(salted, (_IDS if has_ids else _POSITION,), kept=True)
        models = sorted(enumerate(self.passes.store.columns.bindings), key=lambda entry: entry[1].described.name)
        names: list[ColumnName] = ["truth", *(("scores", at) for at, binding in models if binding.scorer)]
        # Equal rows would get one key, and so one fold.
        if has_ids or len(np.unique(content(*map(self._in_specimen, names)))) < 0.99 * self.specimen[0].rows:
            return distinct, distinct
        return Derived(content, tuple(map(Stored, names)), kept=True), distinct


def _refuse_infinite_probabilities(blocks: list[Block]) -> None:
    for block in blocks:
        for model in block.models:
            if model.scores is None:
                continue
            scores = saved_scores(model)
            infinite = np.isinf(scores)
            if infinite.any() and not are_raw(scores[~infinite]):
                raise Unsupported(
                    f"{block.origin}, {block.place(cells.first(in_any(infinite)))}: {quoted(model.name)} has an"
                    " infinite score among probabilities. Correct the cell, or pass --missing inf --drop-incomplete."
                )


def _refuse_unknown_labels(block: Block) -> None:
    truth = block.shared["truth"]
    if isinstance(truth, Matrix) and (truth.values < 0).any():
        place = f"{block.origin}, {block.place(cells.first(in_any(truth.values < 0)))}"
        raise unsupported(f"judge each label on other rows, and at {place} one is empty")


def _with_counts(blocks: list[Block], survey: Survey) -> list[Block]:
    """Give the specimen's columns of labels the counts of all the rows."""
    counted = {}  # by the identity of the column that each replaces
    for key, levels in label_columns(blocks):
        counts = survey.labels[key]
        names = tuple(dict.fromkeys([*levels.names, *sorted(counts)]))
        counted[id(levels)] = replace(levels, names=names, counts=tuple(counts[name] for name in names))
    return [
        replace(
            block,
            shared={role: counted.get(id(value), value) for role, value in block.shared.items()},
            models=tuple(replace(model, labels=counted.get(id(model.labels), model.labels)) for model in block.models),
        )
        for block in blocks
    ]


def _folds(plain: StreamedDesign, options: Options) -> Division:
    column = Stored("fold")
    counts = value_counts(column, plain)
    if counts is None:
        raise InputError(f"--fold {quoted(options.fold)}: there are more than {MOST_VALUES:,} folds. {LEAVE_ONE_OUT}")
    values, _ = counts
    names, codes = fold_levels(values, options)
    return Division(names, plain.column(partial(codes_among, values, codes), column))


def _study_design(plain: StreamedDesign, groups: Stored | None, passes: Passes, options: Options) -> StreamedDesign:
    design = replace(plain, weights=Stored("weight") if options.weight else None)
    if groups:
        if counts := value_counts(groups, plain):
            values, _ = counts
            count = slots = len(values)
            units = plain.column(partial(codes_among, values, np.arange(count, dtype=np.int32)), groups)
        else:  # pools of whole groups are independent too, and this many fix a standard error to about 0.3%
            hashes = plain.column(key_hashes, groups)
            count, slots = passes.distinct(hashes, _POSITION, plain.rows), MOST_VALUES
            units = plain.column(lambda keys: (keys & (MOST_VALUES - 1)).astype(np.int32), hashes)
        if count == 1 and plain.rows > 1:
            raise one_group(options)
        if count < plain.rows:
            design = replace(design, units=units, known_slots=slots, groups=count)
    return design if design.plain else design.measured()

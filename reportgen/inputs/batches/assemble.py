"""From a survey to Predictions whose columns are read again in every pass."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen._util.wording import quoted
from reportgen.execution.runner import Unsupported, unsupported
from reportgen.execution.streamed import Stored, StreamedDesign
from reportgen.execution.threads import for_each, together
from reportgen.inputs import cells
from reportgen.inputs.batches.batch import repeated_id
from reportgen.inputs.batches.levels import MOST_VALUES, codes_among, streamed_levels, value_counts
from reportgen.inputs.batches.passes import Passes, Store
from reportgen.inputs.batches.planning import Surveyed
from reportgen.inputs.batches.survey import Survey, label_columns
from reportgen.inputs.cells.as_numbers import are_raw
from reportgen.inputs.load.align import note_left_out, usable_rows
from reportgen.inputs.load.assemble import bind_to_classes, named_models, slice_table, truth_holders, with_reversals
from reportgen.inputs.load.binding import saved_scores
from reportgen.inputs.load.blocks import Block
from reportgen.inputs.load.canonical import fingerprint, key_hashes
from reportgen.inputs.load.study_design import one_group
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import Basis
from reportgen.inputs.predictions import MODEL_COLUMNS, Levels, Model, Predictions
from reportgen.options import Options
from reportgen.stats.arrays import Array, generator, in_any, mix
from reportgen.stats.design import Column, Derived
from reportgen.stats.hashing import content_hashes

MOST_SCORE_COLUMNS = 500  # models times classes
_EDGES, _ALL_EDGES = (1 << 11, 1 << 15), 1 << 20  # sampled for one tally at the least and the most, and for all of them
_POSITION, _TRUTH = Stored("position"), Stored("truth")
_IDS = Derived(key_hashes, (Stored("id"),), kept=True)


def assemble(found: Surveyed, options: Options, notes: Notes) -> tuple[Predictions, Passes]:
    survey, loader = found.survey, found.loader
    note_left_out(loader.heads[0].origin, survey.rows, survey.dropped, survey.weightless, notes.notices)
    notes.used |= survey.used
    blocks = _with_counts(usable_rows(loader.blocks(found.specimen, notes), options)[0], survey)
    raw, holders = named_models(blocks), truth_holders(blocks)
    _refuse_infinite_probabilities(blocks)
    classes, bindings = bind_to_classes(holders, raw, options, notes)
    sample = [binding.of(model) for binding, model in zip(bindings, raw, strict=True)]
    columns = sum(1 if each.scores is None else len(each.scores) for each in sample)
    if max(columns, len(classes.names) * len(sample) // 4) > MOST_SCORE_COLUMNS:
        raise unsupported(
            f"measure {len(sample):,} models on {len(classes.names):,} classes at once",
            "Compare fewer, or use --engine memory.",
        )
    precisions = [None if each.scores is None else each.scores.dtype for each in sample]
    passes = Passes(Store(loader, classes, bindings, precisions, survey.text_keys), found.blocks)
    models = [
        replace(each, **{kind: Stored((kind, at)) for kind in MODEL_COLUMNS if getattr(each, kind) is not None})  # type: ignore[arg-type]
        for at, each in enumerate(sample)
    ]
    has_ids = loader.keyed is not None
    if loader.keyed and loader.by_position and (repeat := _repeated_id(found, passes)):
        if loader.keyed.bases.get(loader.keyed.roles["id"]) != Basis.VALUES:
            raise repeated_id(loader.heads[loader.keyed.position], loader.keyed.roles["id"], *repeat)
        has_ids = False  # it only looked like an id in the sample
    keys, draws = _random_keys(has_ids, classes.codes(holders[0].shared["truth"]), sample, models, options)
    plain = StreamedDesign(
        survey.rows, anchor=_POSITION, keys=keys, draws=draws, edges=int(np.clip(_ALL_EDGES // columns, *_EDGES))
    )
    design = _study_design(plain, passes, options)

    def with_strays(at: int) -> Model:
        if not (stray := bindings[at].stray):
            return models[at]
        count = plain.sum(plain.derived(partial(np.equal, len(classes.names)), models[at].labels))
        return replace(models[at], invalid={stray: round(count)} if count else {})

    def of_division(division: tuple[str, str]) -> tuple[Levels, list[str]]:
        (option, name), notices = division, list[str]()
        return streamed_levels(
            name, slice_table(blocks, name), options.keep_case, option == "time", plain, notices
        ), notices

    task = "multiclass" if classes.positive is None else "binary"
    data = Predictions(task, classes.names, classes.positive, _TRUTH, (), design, has_ids=has_ids)  # type: ignore[arg-type]
    sizes, counted, slices, with_ids, without_ids = passes.lead(
        lambda: together(
            lambda: data.class_sizes,
            lambda: for_each(with_strays, range(len(models))),
            lambda: for_each(of_division, options.divisions),
            lambda: fingerprint(_TRUTH, classes.keys, _IDS if has_ids else None, plain),
            lambda: fingerprint(_TRUTH, classes.keys, None, plain) if options.previous else "",
        )
    )
    notes.notices += [notice for _, notices in slices for notice in notices]
    data = replace(
        data,
        models=tuple(counted),
        divisions={key: levels for key, (levels, _) in zip(options.divisions, slices, strict=True)},
        truth_elsewhere=not holders[-1].models,
        distinct_rows=survey.rows,
        dropped=survey.dropped,
        fingerprint=with_ids,
        fingerprint_without_ids=without_ids,
        known_sizes=sizes,
    )
    return with_reversals(data, options, notes), passes


def _refuse_infinite_probabilities(blocks: list[Block]) -> None:
    for block, model in ((each, model) for each in blocks for model in each.models if model.scores is not None):
        infinite = np.isinf(scores := saved_scores(model))
        if infinite.any() and not are_raw(scores[~infinite]):
            raise Unsupported(
                f"{block.origin}, {block.place(cells.first(in_any(infinite)))}: {quoted(model.name)} has an infinite"
                " score"
                " among probabilities. Correct the cell, or pass --missing inf --drop-incomplete."
            )


def _with_counts(blocks: list[Block], survey: Survey) -> list[Block]:
    """The specimen's labels, with the counts of all the rows."""
    known = {}
    for key, levels in label_columns(blocks):
        names = tuple(dict.fromkeys([*levels.names, *sorted(survey.labels[key])]))
        known[id(levels)] = replace(levels, names=names, counts=tuple(survey.labels[key][name] for name in names))
    return [
        replace(
            block,
            shared={role: known.get(id(value), value) for role, value in block.shared.items()},
            models=tuple(replace(model, labels=known.get(id(model.labels), model.labels)) for model in block.models),
        )
        for block in blocks
    ]


def _random_keys(
    has_ids: bool, truth: Array, sample: list[Model], models: list[Model], options: Options
) -> tuple[Column, Column]:
    """Keys for samples and folds, which should not depend on the order of the rows, and keys that no two rows share."""
    salt = generator(options.seed, "row keys").integers(2**64, dtype=np.uint64)

    def salted(keys: Array) -> Array:
        return mix(keys.astype(np.uint64) ^ salt)

    def content(codes: Array, *scores: Array) -> Array:
        return salted(content_hashes(codes, [(each,) for each in scores]))

    distinct = Derived(salted, (_IDS if has_ids else _POSITION,), kept=True)
    scored = sorted((at for at, each in enumerate(sample) if each.scores is not None), key=lambda at: sample[at].name)
    # Equal rows would get one key, and so one fold.
    if has_ids or len(np.unique(content(truth, *(np.asarray(sample[at].scores) for at in scored)))) < 0.99 * len(truth):
        return distinct, distinct
    return Derived(content, (_TRUTH, *(models[at].scores for at in scored)), kept=True), distinct


def _repeated_id(found: Surveyed, passes: Passes) -> tuple[str, list[int]] | None:
    """One of them, with two of its positions."""
    ranges, loader, store = found.survey.id_ranges, found.loader, passes.store
    if ranges is not None and all(before[1] < after[0] for before, after in itertools.pairwise(sorted(ranges))):
        return None
    suspects = passes.distinct(_IDS, _POSITION, found.survey.rows)[1]
    if not len(suspects):
        return None

    def holding(blocks: list[Block]) -> list[tuple[int, str]]:
        if not blocks:
            return []
        ids, positions = store.column(blocks, "id"), loader.ids_of(blocks)[1]
        return [
            (int(positions[row]), str(ids[row])) for row in np.flatnonzero(np.isin(key_hashes(ids), suspects))[:100]
        ]

    seen: dict[str, int] = {}
    for position, value in sorted(passes.blocks({"id"}).map(holding).total()):  # two texts can share a hash
        if seen.setdefault(value, position) != position:
            return value, [seen[value], position]
    return None


def _study_design(plain: StreamedDesign, passes: Passes, options: Options) -> StreamedDesign:
    design = replace(plain, weights=Stored("weight") if options.weight else None)
    if options.group:
        groups = Stored("group")
        if listed := passes.lead(lambda: value_counts(groups, plain)):
            count = slots = len(listed[0])
            units = plain.column(partial(codes_among, listed[0], np.arange(count, dtype=np.int32)), groups)
        else:  # pools of whole groups are independent too, and this many fix a standard error to about 0.3%
            hashes = plain.column(key_hashes, groups)
            count, slots = passes.distinct(hashes, _POSITION, plain.rows)[0], MOST_VALUES
            units = plain.column(lambda keys: (keys & (MOST_VALUES - 1)).astype(np.int32), hashes)
        if count == 1 < plain.rows:
            raise one_group(options)
        if count < plain.rows:
            design = replace(design, units=units, known_slots=slots, groups=count)
    return design if design.plain else passes.lead(design.measured)

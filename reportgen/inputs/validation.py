"""Matches validation predictions to the test predictions, and looks for rows that are in both."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import counted, quoted, sample
from reportgen.inputs.cells import label_key
from reportgen.inputs.predictions import Model, Predictions, Validation
from reportgen.inputs.table import Column
from reportgen.options.values import Options, thresholds
from reportgen.stats.arrays import Array
from reportgen.stats.design import Design, as_array
from reportgen.stats.hashing import content_hashes, row_hashes, same_under_one_id, shared_rows
from reportgen.stats.tally import in_precision

_HEAD = 200  # scores of each batch
_MOST_COMPARED = 4_000_000


def match_validation(test: Predictions, held: Predictions, options: Options) -> Validation:
    if held.task != test.task or list(map(label_key, held.classes)) != list(map(label_key, test.classes)):
        raise InputError(
            f"--validation has the classes {sample(held.classes)}, but the test rows have {sample(test.classes)}. Give"
            " predictions for the same task."
        )
    if options.asks_for_thresholds:
        for target in held.targets:
            size = held.class_sizes[target]
            if not size.positive_rows or not size.negative_rows:
                raise InputError(
                    f"--validation needs rows with and without {quoted(held.classes[target])} to choose a threshold."
                    " Give more validation rows."
                )
    scored = {model.name: model for model in held.models if model.scores is not None}
    tuned = [model for model in test.models if model.scores is not None and model.algorithm not in thresholds(options)]
    if options.target_accuracy is not None:
        by_threshold = {model.name for model in tuned if options.asks_for_thresholds}
        tuned = [model for model in test.models if model.probability or model.name in by_threshold]
        with_confidence = {model.name for model in held.models if model.confidence is not None}
        for model in test.models:
            if model.confidence is not None and model.name not in with_confidence:
                raise InputError(
                    f"--validation has no labels with a confidence for {quoted(model.name)}. Name each as NAME=PATH."
                )
    for model in tuned:
        if model.name not in scored:
            hint = nearest(model.name, scored, "models with scores there") if scored else "It holds labels only."
            raise InputError(f"--validation has no scores for {quoted(model.name)}. {hint} Name each as NAME=PATH.")
    for model in tuned:
        _check_scale(model, scored[model.name], test.design, held.design)
    overlap = _overlap(test, held, [(model, scored[model.name]) for model in tuned]) if tuned else 0
    if options.labels:
        _check_labels_file(test, held, overlap, options)
    return Validation(held, overlap)


def _check_scale(tested: Model, held: Model, test_design: Design, held_design: Design) -> None:
    """Refuse a model that has probabilities in one set of rows, and many scores outside 0 to 1 in the other."""

    def rows_outside(_: Design, scores: Array) -> float:
        return float(((scores < 0) | (scores > 1)).sum() / len(scores))

    if tested.probability == held.probability:
        return
    if tested.probability:
        with_probabilities, other_scores, design = "test", held.own_scores, held_design
    else:
        with_probabilities, other_scores, design = "validation", tested.own_scores, test_design
    if design.add_up(rows_outside, other_scores) > 0.2 * design.rows:
        raise InputError(
            f"--validation: {quoted(tested.name)} has probabilities on the {with_probabilities} rows but other scores"
            " on the rest, so a threshold cannot carry over. Save both on one scale."
        )


def _text(ids: Column) -> Column:
    return ids.cast(pa.string())


def _check_labels_file(test: Predictions, held: Predictions, overlap: int, options: Options) -> None:
    # One labels file can serve both sets only if each of its rows belongs to exactly one of them.
    held_ids = pa.array([], pa.string()) if held.ids is None else _text(held.ids)
    shared = test.ids is None or held.ids is None or pc.is_in(_text(test.ids), value_set=held_ids).true_count
    if held.truth_elsewhere and shared and not overlap:
        raise InputError(
            f"--validation has no true labels, and no ids of its own to find them by in {options.labels}, so it would"
            " get those of the test rows. Save the true labels beside the validation predictions."
        )
    if test.spare_ids is not None:
        unused = _text(test.spare_ids).filter(pc.invert(pc.is_in(_text(test.spare_ids), value_set=held_ids)))
        if len(unused):
            raise InputError(
                f"{options.labels}: no model has a prediction for {counted(len(unused), 'id')}, such as"
                f" {sample(unused[:3].to_pylist())}. Save those too, or pass --drop-incomplete to leave them out."
            )


def _overlap(test: Predictions, held: Predictions, pairs: list[tuple[Model, Model]]) -> int:
    """Return how many validation rows are also test rows, by their truth and scores."""

    def heads_of(_: Design, *scores: Array) -> list[list[Array]]:
        return [[of_model[:, :_HEAD].copy() for of_model in scores]]

    test_scores = [model.own_scores for model, _ in pairs]
    held_scores = [np.asarray(model.scores) for _, model in pairs]
    heads_by_batch = test.design.add_up(heads_of, *test_scores)
    digits = []
    for index, scores in enumerate(held_scores):
        test_heads = np.hstack([heads[index] for heads in heads_by_batch])
        digits.append(_saved_digits(test_heads, scores))

    def content(truth: Array, *scores: Array) -> Array:
        return content_hashes(truth, map(row_hashes, map(_rounded, scores, digits)))

    test_hashes = test.design.column(content, test.truth, *test_scores)
    held_hashes = content(as_array(held.truth), *held_scores)
    if not isinstance(test_hashes, np.ndarray):
        return _streamed_overlap(test_hashes, held_hashes, test.design)
    if test.ids is not None and held.ids is not None:
        held_rows = pc.index_in(_text(test.ids), value_set=_text(held.ids)).fill_null(-1).to_numpy()
        assert test.source_rows is not None
        rows = test.source_rows.argsort()  # the order of the file, in which neighbours are alike
        rows = rows[held_rows[rows] >= 0]
        if len(rows) and (count := same_under_one_id(test_hashes[rows], held_hashes[held_rows[rows]])):
            return count
    return shared_rows(test_hashes, held_hashes)


def _streamed_overlap(test_hashes: Column, held_hashes: Array, design: Design) -> int:
    """Estimate the overlap from the rows whose hash is low.

    Equal rows are in or out together, so they are a fair sample of the matches.
    """
    share = min(_MOST_COMPARED / (design.rows + len(held_hashes)), 1.0)
    limit = np.uint64(min(int(share * 2**64), 2**64 - 1))

    def step(_: Design, hashes: Array) -> list[Array]:
        distinct, times = np.unique(hashes[hashes <= limit], return_counts=True)
        return [np.repeat(distinct, np.minimum(times, 3))]  # only a content that occurs twice in all is evidence

    sample = np.concatenate(design.add_up(step, test_hashes))
    return round(
        shared_rows(sample, held_hashes[held_hashes <= limit], design.rows / (design.rows + len(held_hashes))) / share
    )


def _saved_digits(*sides: Array) -> int | None:
    """Return the fewest decimals to which either side was rounded, or None if neither was.

    The same row may have been saved as float32, or with a few decimals, in one of the two sets.
    """
    heads = [side[:, :2000].astype(float) for side in sides]
    for digits in range(2, 7):
        if any(np.allclose(head, head.round(digits), rtol=1e-7, atol=0) for head in heads):
            return digits
    return None


def _rounded(scores: Array, digits: int | None) -> Array:
    return in_precision(scores, np.dtype(np.float32)) if digits is None else scores.astype(float).round(digits)

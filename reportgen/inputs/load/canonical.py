"""Puts rows in an order that depends only on their content, and fingerprints the test set."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.execution.threads import in_parallel, lazily
from reportgen.inputs import cells
from reportgen.inputs.predictions import MODEL_COLUMNS, Model, Predictions
from reportgen.inputs.table import Column
from reportgen.stats.arrays import Array, mix
from reportgen.stats.design import Design, as_array
from reportgen.stats.hashing import content_hashes, output_hashes, row_hashes

_TIE_BITS, _HALF = np.uint64(12), np.uint64(32)


def in_canonical_order(data: Predictions, keep_source_rows: bool) -> Predictions:
    """Sort the rows by a hash of their content.

    Random splits and resamples follow this order, so no result depends on the order of the input.

    The scores are permuted in place: they are our own copies, and a second copy may not fit.
    """
    design, truth = data.design.whole, as_array(data.truth)
    outputs = [_outputs(model) for model in sorted(data.models, key=lambda model: model.name)]
    keys: Array = content_hashes(truth, lazily(output_hashes, outputs, data.rows), in_any_order=True)
    if data.known is not None:
        keys = mix(keys) + row_hashes(data.known)
    if design.units is not None:
        keys = mix(mix(keys) + row_hashes(design.units))  # mixed first, or the truth and this could trade places
    if design.weights is not None:  # in the upper bits, so that equal weights leave the order as it is
        ranks = np.unique(design.weights, return_inverse=True)[1]  # so that scaling the weights changes nothing
        keys = keys >> _HALF | row_hashes(ranks) << _HALF
    # Slices and folds only order rows that are otherwise the same, so asking for one changes no other number.
    keys >>= _TIE_BITS
    keys <<= _TIE_BITS
    if extra := [as_array(levels.codes) for levels in (*data.divisions.values(), data.folds) if levels is not None]:
        keys |= row_hashes(np.stack(extra)) >> (np.uint64(64) - _TIE_BITS)
    order = keys.argsort()
    if data.features or data.costs is not None:
        order = _by_features(data, keys, order)
    del keys
    columns = [column for scores, *_ in outputs if scores is not None for column in scores]
    # + 0 turns -0.0 into 0.0
    in_parallel(lambda column: np.add(column.take(order), 0.0, out=column), columns, data.rows)

    def in_order(model: Model) -> dict[str, Any]:
        by_kind = {kind: getattr(model, kind) for kind in MODEL_COLUMNS if kind != "scores"}
        return {kind: column.take(order, -1) for kind, column in by_kind.items() if column is not None}

    weights, units = (None if column is None else column[order] for column in (design.weights, design.units))
    return replace(
        data,
        truth=truth.take(order, -1),
        known=None if data.known is None else data.known.take(order, -1),
        models=tuple(replace(model, **in_order(model)) for model in data.models),
        design=Design(design.rows, weights, units),
        divisions={key: replace(levels, codes=as_array(levels.codes)[order]) for key, levels in data.divisions.items()},
        features=tuple(replace(feature, codes=as_array(feature.codes).take(order)) for feature in data.features),
        costs=None if data.costs is None else as_array(data.costs)[order],
        folds=None if data.folds is None else replace(data.folds, codes=as_array(data.folds.codes)[order]),
        ids=data.ids.take(order) if keep_source_rows and data.ids is not None else None,
        source_rows=np.asarray(data.source_rows)[order] if keep_source_rows else None,
        kept={name: column.take(order) for name, column in data.kept.items()},
    )


def _outputs(model: Model) -> list[Array | None]:
    """Return a model's scores, its labels and, if it has no scores, its confidence."""
    confidence = model.confidence if model.scores is None else None
    return [None if column is None else as_array(column) for column in (model.scores, model.labels, confidence)]


def _by_features(data: Predictions, keys: Array, order: Array) -> Array:
    # Features and costs, too, only order the rows that are otherwise the same.
    ordered = keys.take(order)
    same = ordered[1:] == ordered[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    columns = [feature.codes for feature in data.features]
    if data.costs is not None:
        columns.append(data.costs)
    mixed = np.zeros(len(tied), np.uint64)
    for column in columns:
        mixed = mix(mixed + row_hashes(as_array(column).take(order[tied])))
    order[tied] = order[tied][np.lexsort((mixed, ordered[tied]))]
    return order


def fingerprint(truth: Column, class_keys: Sequence[str], ids: Column | None, design: Design) -> str:
    """Return a hash of which id, given as its hash, has which true label.

    It is a sum, so the rows' order does not count.
    """
    classes = np.array(
        [int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], "little") for key in class_keys], np.uint64
    )

    def step(_: Design, codes: Array, id_keys: Array | None = None) -> Array:
        keys = classes.take(codes) if codes.ndim == 1 else (classes[:, None] * codes).sum(0, dtype=np.uint64)
        if id_keys is not None:
            keys += id_keys
        return np.array([mix(keys).sum(), mix(keys).sum()])

    columns = [truth] if ids is None else [truth, ids]
    sums = design.unweighted().add_up(step, *columns)
    return hashlib.sha256(f"{design.rows} {sums[0]} {sums[1]}".encode()).hexdigest()


def key_hashes(keys: Column) -> Array:
    """Return 64 bits for each id or group. No two whole numbers share theirs."""
    if not cells.is_text(keys):
        return mix(keys.to_numpy().astype(np.uint64))
    from pandas.util import hash_array

    return mix(hash_array(keys.to_numpy(zero_copy_only=False), categorize=False))

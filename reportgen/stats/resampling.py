"""The bootstrap of label counts, at a cost that does not grow with the number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.counts import Counts
from reportgen.stats.design import Column, Design

MOST_POOLS = 1024


@dataclass(frozen=True)
class Bootstrap:
    """Rows are pooled; a resample multiplies each pool by a factor. All models share it, which pairs them."""

    pool: Array  # of each row
    factors: Array  # resamples by pools
    design: Design

    def sums(self, codes: Column, count: int, marked: Column | None = None) -> Array:
        """The weight under each code in each resample, of the marked rows or else of all."""
        pools = self.factors.shape[1]

        def step(batch: Design, pool: Array, code: Array, rows: Array | slice = slice(None)) -> Array:
            keys = pool[rows].astype(np.intp) * count + code[rows]
            return np.bincount(keys, None if batch.weights is None else batch.weights[rows], pools * count)

        columns = (self.pool, codes) if marked is None else (self.pool, codes, marked)
        by_pool = self.design.add_up(step, *columns).reshape(pools, count)
        if count > 100:  # then few pools hold any one code
            from scipy.sparse import csr_array

            return np.ascontiguousarray(self.factors @ csr_array(by_pool.astype(float)))
        result: Array = self.factors @ by_pool
        return result

    def counts(self, truth: Array, labels: Array, classes: int) -> Counts:
        if truth.ndim == 2:
            cells = [
                self.sums(actual.view(np.int8) * 2 + flagged, 4) for actual, flagged in zip(truth, labels, strict=True)
            ]
            return Counts(*np.stack(cells, axis=-1).swapaxes(0, 1))
        valid = labels < classes
        if classes == 2 and valid.all():
            zeros_right, zeros_wrong, ones_wrong, ones_right = self.sums(truth * 2 + labels, 4).T
            right, wrong = np.stack([zeros_right, ones_right], -1), np.stack([zeros_wrong, ones_wrong], -1)
            return Counts(right[:, ::-1], wrong[:, ::-1], wrong, right)
        correct = truth == labels
        tp, fn, fp = (
            self.sums(codes, classes, rows)
            for codes, rows in ((truth, correct), (truth, ~correct), (labels, ~correct & valid))
        )
        total = (tp + fn).sum(-1, keepdims=True)
        tn = total - tp - fn - fp
        tn[tn < 1e-12 * total] = 0  # or a ratio of two empty cells would depend on rounding
        return Counts(tn, fp, fn, tp)


def plan(columns: Sequence[Array], design: Design, resamples: int, rng: np.random.Generator) -> Bootstrap:
    """`columns` holds the truth and every model's labels."""
    patterns = _patterns(columns, design.rows) if design.plain else None
    if patterns is not None:
        # Rows of one pattern are interchangeable, so one multinomial draw equals resampling the rows.
        sizes = np.bincount(patterns)
        return Bootstrap(patterns, rng.multinomial(design.rows, sizes / design.rows, resamples) / sizes, design)
    # Random pools of whole units are themselves independent units, and 1,024 of them fix a variance to about 4%.
    count = min(design.unit_count, MOST_POOLS)
    pool = (
        np.arange(count) if count == design.unit_count else rng.integers(count, size=design.unit_count, dtype=np.int16)
    )
    picks = rng.integers(count, size=(resamples, count)) + np.arange(resamples)[:, None] * count
    factors = np.bincount(picks.ravel(), minlength=resamples * count).reshape(resamples, count).astype(float)
    return Bootstrap(pool if design.units is None else pool[design.units], factors, design)


def _patterns(columns: Sequence[Array], rows: int) -> Array | None:
    """A code for each distinct combination of the columns, or None if there are too many."""
    keys, size = np.zeros(rows, np.int32), 1
    flat = [row for column in columns for row in np.atleast_2d(column)]
    for at, column in enumerate(flat, 1):
        values = int(column.max()) + 1
        keys *= values
        keys += column
        size *= values
        if size > MOST_POOLS or at == len(flat):
            seen = np.zeros(size, bool)
            seen[keys] = True
            size = int(np.count_nonzero(seen))
            if size > MOST_POOLS:
                return None
            keys = (np.cumsum(seen, dtype=np.int32) - 1)[keys]
    return keys.astype(np.int16)


def spread(replicates: Array, design: Design) -> Array:
    """Centred and scaled so that inner products are covariances. A resample without a value adds nothing."""
    missing = np.isnan(replicates)
    count = np.maximum(len(replicates) - missing.sum(0), 1) if missing.any() else np.array(len(replicates))
    centred: Array = np.array(replicates, order="F")  # each class's resamples side by side in memory
    centred[missing] = 0
    centred -= centred.sum(0) / count
    centred[missing] = 0
    # The bootstrap understates a variance by (n - 1) / n.
    centred *= np.sqrt(design.unit_count / max(design.unit_count - 1, 1) / np.maximum(count - 1, 1))
    return centred

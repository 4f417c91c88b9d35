"""The bootstrap of label counts, at a cost that does not grow with the number of rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.counts import Counts
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.patterns import Patterns
from reportgen.stats.sums import ByKey, summed

MOST_POOLS = 1024


@dataclass(frozen=True)
class Bootstrap:
    """Rows are pooled; a resample multiplies each pool by a factor. All models share it, which pairs them."""

    pool: Column  # of each row
    factors: Array  # resamples by pools
    design: Design

    def sums(self, codes: Column, count: int, marked: Column | None = None) -> Array:
        """Return the weight under each code in each resample, of the marked rows or else of all."""
        pools = self.factors.shape[1]

        def step(batch: BatchDesign, pool: Array, code: Array, rows: Array | slice = slice(None)) -> ByKey:
            keys = pool[rows].astype(np.intp) * count + code[rows]
            return summed(keys, None if batch.weights is None else batch.weights[rows], pools * count)

        columns = (self.pool, codes) if marked is None else (self.pool, codes, marked)
        by_pool = self.design.add_up(step, *columns, size=pools * count).array().reshape(pools, count)
        if count > 100:  # then few pools hold any one code
            from scipy.sparse import csr_array

            return np.ascontiguousarray(self.factors @ csr_array(by_pool.astype(float)))
        result: Array = self.factors @ by_pool
        return result

    def counts(self, truth: Column, labels: Column, classes: int, multilabel: bool = False) -> Counts:
        design = self.design
        if multilabel:

            def of_label(label: int) -> Array:
                def cell(actual: Array, answer: Array) -> Array:
                    return np.asarray(actual[label].view(np.int8) * 2 + answer[label])

                return self.sums(design.derived(cell, truth, labels), 4)

            cells = design.for_each(of_label, range(classes))
            return Counts(*np.stack(cells, axis=-1).swapaxes(0, 1))
        if classes == 2:  # the third answer is one that is no class
            matrix = self.sums(design.derived(lambda actual, answer: actual * 3 + answer, truth, labels), 6)
            right, alarms, invalid = matrix[:, [0, 4]], matrix[:, [3, 1]], matrix[:, [2, 5]]
            return Counts((right + invalid)[:, ::-1], alarms, alarms[:, ::-1] + invalid, right)
        wrong = design.column(np.not_equal, truth, labels)
        alarm = design.derived(lambda marks, answer: marks & (answer < classes), wrong, labels)
        kinds = (truth, design.derived(np.logical_not, wrong)), (truth, wrong), (labels, alarm)
        tp, fn, fp = design.for_each(lambda kind: self.sums(kind[0], classes, kind[1]), kinds)
        total = (tp + fn).sum(-1, keepdims=True)
        tn = total - tp - fn - fp
        tn[tn < 1e-12 * total] = 0  # or a ratio of two empty cells would depend on rounding
        return Counts(tn, fp, fn, tp)


def plan(design: Design, resamples: int, rng: np.random.Generator) -> Bootstrap:
    if isinstance(design, Patterns):
        pool_of_pattern = np.arange(len(design.repeats))
        if not design.is_weighted:  # one multinomial draw equals resampling the rows
            drawn = rng.multinomial(design.rows, design.repeats / design.rows, resamples)
            return Bootstrap(pool_of_pattern, drawn / design.repeats, design)
        # A pattern's weight varies as a count of this many equal rows does. Every metric is a ratio of such weights.
        sizes = np.asarray(design.weights) ** 2 / design.squares
        return Bootstrap(pool_of_pattern, rng.poisson(sizes, (resamples, len(sizes))) / sizes, design)
    # Random pools of whole units are themselves independent units, and 1,024 of them fix a variance to about 4%.
    pool, count = design.pools(MOST_POOLS, rng)
    picks = rng.integers(count, size=(resamples, count)) + np.arange(resamples)[:, None] * count
    factors = np.bincount(picks.ravel(), minlength=resamples * count).reshape(resamples, count).astype(float)
    return Bootstrap(pool, factors, design)


def spread(replicates: Array, design: Design) -> Array:
    """Return the replicates, centred and scaled so that inner products are covariances.

    A resample without a value adds nothing.
    """
    missing = np.isnan(replicates)
    count = np.maximum(len(replicates) - missing.sum(0), 1) if missing.any() else np.array(len(replicates))
    centred: Array = np.array(replicates, order="F")  # each class's resamples side by side in memory
    centred[missing] = 0
    centred -= centred.sum(0) / count
    centred[missing] = 0
    # The bootstrap understates a variance by (n - 1) / n.
    centred *= np.sqrt(design.unit_count / max(design.unit_count - 1, 1) / np.maximum(count - 1, 1))
    return centred


def centred(values: Array) -> Array:
    """Centre and scale some draws.

    The inner product of two of these is a covariance. A draw without a value adds nothing.
    """
    usable = np.isfinite(values)
    gaps = np.where(usable, values - (values[usable].mean() if usable.any() else 0), 0)
    return np.asarray(gaps / np.sqrt(max(usable.sum() - 1, 1)))

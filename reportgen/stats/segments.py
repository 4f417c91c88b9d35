"""A search for the rows on which a loss is higher than it should be, by conditions on one or two columns."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.stats.arrays import Array

Condition = tuple[int, tuple[int, ...]]  # a column, and the bins of it that qualify
Rule = tuple[Condition, ...]
FEWEST_ROWS = 15
_SEEDS, _ROUNDS, _LARGEST, _PROMISING = 24, 3, 0.5, 3.0
_STRIKING = 5.0
_FOR_A_BOUND, _FOR_A_COLUMN = 0.25, 0.5  # in standard errors: what a longer rule must gain over a shorter one


@dataclass(frozen=True)
class Binned:
    codes: Array
    count: int  # of its bins, the last of which holds the missing values
    ordered: bool


@dataclass(frozen=True)
class Target:
    """Each row has a residual loss, and a share of positives may add to what a set of rows loses."""

    residuals: Array
    weights: Array
    positive: Array
    by_mix: Callable[[Array], Array] = np.zeros_like
    lead: Array | None = None  # rows that stand out in this, either way, are worth a look too


def search(columns: Sequence[Binned], targets: Sequence[Target], most: Sequence[int]) -> list[list[Rule]]:
    """Return the most promising rules for each target. Each stands out even without the rows of those before it.

    The best single conditions are seeds. Each gets its best partner, which then gets its own best partner in turn.
    """
    starts = np.cumsum([0, *(column.count for column in columns)])
    bins = np.zeros((len(columns[0].codes), starts[-1]), np.float32)
    for start, column in zip(starts, columns, strict=False):
        bins[np.arange(len(bins)), column.codes + start] = 1

    def rules(target: Target, count: int) -> list[Rule]:
        by_loss = _Search(columns, bins, starts, target)
        if target.lead is None:
            return by_loss.distinct(by_loss.pool(), count)
        by_lead = _Search(columns, bins, starts, Target(target.lead, target.weights, target.positive), two_sided=True)
        leads = by_lead.pool()
        return by_loss.distinct(by_loss.pool() | leads, count, by_lead.distinct(leads, 2, least=_STRIKING))

    return list(map(rules, targets, most))


def marks(rule: Rule, *codes: Array) -> Array:
    """Mark the rows that meet the rule, from the codes of its columns."""
    meets = [np.isin(np.arange(128), bins).take(column) for (_, bins), column in zip(rule, codes, strict=True)]
    return np.asarray(np.logical_and.reduce(meets))


_Pool = dict[Rule, tuple[Array, float]]  # each rule's rows, and its handicap for being long


class _Search:
    def __init__(
        self, columns: Sequence[Binned], bins: Array, starts: Array, target: Target, two_sided: bool = False
    ) -> None:
        weights = target.weights / target.weights.mean()
        centred = weights * (target.residuals - np.average(target.residuals, weights=weights))
        self._bins, self._by_mix, self._two_sided = bins, target.by_mix, two_sided
        self._sd = float(np.sqrt(centred @ centred / (weights @ weights))) or 1.0
        self._skew = 0.0 if two_sided else max(float(np.mean(centred**3) / (np.mean(centred**2) or 1) ** 1.5), 0)
        self._values = np.array([centred, weights, weights * target.positive, weights**2], np.float32)
        sums = self._values[:2] @ bins
        means = np.split(sums[0] / (sums[1] + FEWEST_ROWS), starts[1:-1])
        self._conditions: list[Condition] = []
        lengths = []
        for position, column in enumerate(columns):
            for qualifying, length in _conditions(column, means[position]):
                self._conditions.append((position, qualifying))
                lengths.append(length)
        self._column = np.array([position for position, _ in self._conditions])
        self._handicap = (_FOR_A_BOUND * np.array(lengths)).astype(np.float32)
        # Which bins meet each condition. Held densely, this would grow with the square of the columns.
        members = np.concatenate([starts[position] + np.array(qualifying) for position, qualifying in self._conditions])
        ends = np.cumsum([0, *(len(qualifying) for _, qualifying in self._conditions)])
        self._members = scipy.sparse.csr_array(
            (np.ones(len(members), np.float32), members, ends), (len(self._conditions), starts[-1])
        )

    def _scores(self, sums: Array) -> Array:
        """Return by how many standard errors each set of rows stands out. Few rows with a skewed loss do so easily."""
        floors = np.array([-np.inf, 1e-9, 0, 1e-9], np.float32).reshape(4, *[1] * (sums.ndim - 1))
        excess, weight, positives, squares = np.maximum(sums, floors)
        share, rows = weight / len(self._bins), weight**2 / squares
        z = (excess + weight * self._by_mix(positives / weight)) / (
            self._sd * np.sqrt(squares * np.maximum(1 - share, 0.1))
        )
        z = np.abs(z) if self._two_sided else np.maximum(z, 0)
        z /= np.sqrt(1 + z * self._skew / (3 * np.sqrt(rows)))
        return np.where((rows >= FEWEST_ROWS) & (share <= _LARGEST), z, -np.inf)

    def _within(self, rows: Array) -> Array:
        """Score every further condition, within each line of marked rows."""
        by_bin = (self._values[:, None] * rows).reshape(-1, len(self._bins)) @ self._bins
        sums = (self._members @ by_bin.T).T
        return np.asarray(self._scores(sums.reshape(4, len(rows), -1)) - self._handicap)

    def _rows(self, conditions: Array) -> Array:
        return np.asarray(self._members[conditions].toarray() @ self._bins.T)

    def pool(self) -> _Pool:
        """Return the candidate rules: the seeds, and the pairs that grow from them."""

        def entry(rows: Array, *places: int) -> _Pool:
            handicap = float(self._handicap[list(places)].sum()) + _FOR_A_COLUMN * (len(places) - 1)
            return {tuple(self._conditions[place] for place in sorted(places)): (rows, handicap)}

        order = np.argsort(-self._within(np.ones((1, len(self._bins)), np.float32))[0], kind="stable")
        # At most two of one column, so that the seeds differ.
        by_column = np.argsort(self._column[order], kind="stable")
        ranks = np.empty_like(order)
        ranks[by_column] = np.arange(len(order)) - np.searchsorted(self._column, self._column)
        seeds = order[ranks < (6 if self._column[-1] < 6 else 2)][:_SEEDS]
        candidates, rows = _Pool(), self._rows(seeds)
        for seed, seed_rows in zip(seeds, rows, strict=True):
            candidates |= entry(seed_rows, seed)
        if self._column[-1] == 0:  # with one column, there are no pairs
            return candidates
        for _ in range(_ROUNDS):
            scores = np.where(self._column == self._column[seeds, None], -np.inf, self._within(rows))
            best = np.argsort(-scores.max(1), kind="stable")[: np.isfinite(scores.max(1)).sum()]
            if not len(best):
                break
            partners = scores.argmax(1)[best]
            others = self._rows(partners)
            for seed, partner, both in zip(seeds[best], partners, rows[best] * others, strict=True):
                candidates |= entry(both, seed, partner)
            kept = np.sort(np.unique(partners, return_index=True)[1])[: _SEEDS // 3]
            seeds, rows = partners[kept], others[kept]
        return candidates

    def distinct(self, pool: _Pool, most: int, leads: Collection[Rule] = (), least: float = _PROMISING) -> list[Rule]:
        """Return the best rules of a pool, each judged without the rows of those before it."""
        rules = list(pool)
        rows, handicaps = map(np.array, zip(*pool.values(), strict=True))
        sizes = rows.sum(1)
        head_start = 1.5 * np.array([rule in leads for rule in rules])
        chosen: list[Rule] = []
        while len(chosen) < most:
            scores = self._scores(self._values @ rows.T) + head_start
            scores = np.where((rows.sum(1) > sizes / 2) & (scores >= least), scores - handicaps, -np.inf)
            best = int(scores.argmax())
            if scores[best] == -np.inf:
                break
            chosen.append(rules[best])
            rows = rows * (1 - rows[best])
        return chosen


def _conditions(column: Binned, means: Array) -> list[tuple[tuple[int, ...], int]]:
    """Return the sets of bins worth trying, each with how much longer it is to say than one level or one bound."""
    known = column.count - 1
    if column.ordered:
        spans = (span for span in itertools.combinations(range(known + 1), 2) if span != (0, known))
        ranges = [(tuple(range(start, stop)), int(start > 0 and stop < known)) for start, stop in spans]
        return [((known,), 0), *ranges]
    # The bin before the missing values pools the rare levels, which have no name.
    worst = [level for level in np.argsort(-means, kind="stable").tolist() if level != known - 1]
    several = [(tuple(sorted(worst[:count])), count - 1) for count in range(2, min(len(worst) - 1, 5))]
    single = [((level,), 0) for level in sorted(worst)]
    return [*single, *several]


def p_of_excess(mean: float, variance: float, df: float) -> float:
    """Return the one-sided p-value of an excess."""
    return float(scipy.special.stdtr(min(df, 1e12), -mean / variance**0.5)) if variance > 0 else 1.0

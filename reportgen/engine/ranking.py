"""Tallies one model's scores: by sorting in memory, and in sampled bins where the rows are streamed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reportgen._util.caching import remembered
from reportgen.execution.threads import for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.stats import areas
from reportgen.stats.areas import AreaKind, class_size
from reportgen.stats.arrays import first_highest
from reportgen.stats.binning import Sampling, rank_in_bins
from reportgen.stats.design import Column, Design, as_array
from reportgen.stats.tally import Ranked, Tally, rank


@dataclass(frozen=True)
class Scored:
    """One model's scores, ranked once for each target class."""

    data: Predictions
    model: Model
    scores: dict[int, Column]
    ranked: dict[int, Ranked]
    pool: Callable[[], Tally] | None  # gives one tally of all the classes, where a micro average needs it
    _areas: dict[tuple[AreaKind, int], areas.Area] = field(default_factory=dict)

    @property
    def probability(self) -> bool:
        return self.model.probability

    def area(self, kind: AreaKind, at: int) -> areas.Area:
        """Return one class's area, which is kept since each average needs it too."""
        if (kind, at) not in self._areas:
            self._areas[kind, at] = kind.of(self.ranked[at].tally, self.data.class_sizes[at])
        return self._areas[kind, at]

    def alone(self, at: int) -> tuple["Scored", int]:
        """Return the rows on which a class is known, and the place of the class among them."""
        if self.data.known is None:
            return self, at
        part = self.data.of_label(at, self.model)
        scored = sort_scores(part, part.models[0], False)
        assert scored is not None
        return scored, 0

    @remembered
    def present(self) -> list[int]:
        """The targets that some row has."""
        return [at for at, ranked in self.ranked.items() if ranked.tally.positives]

    @remembered
    def pooled(self) -> Tally:
        assert self.pool is not None
        return self.pool()

    @remembered
    def top_label(self) -> tuple[Column, Column, Ranked]:
        """A probability, whether it came true, and their ranking.

        The probability is the positive class's or, with more classes, the likeliest class's.
        """
        data, design = self.data, self.data.design
        if data.positive is not None:
            return self.scores[data.positive], data.actual(data.positive), self.ranked[data.positive]
        highest = design.column(partial(np.max, axis=0), self.model.own_scores)
        likeliest = design.column(lambda scores: first_highest(scores)[1], self.model.own_scores)
        right = design.column(np.equal, likeliest, data.truth)
        return highest, right, rank_rows(highest, right, design)


def rank_rows(scores: Column, actual: Column, design: Design, at_tenths: bool = False) -> Ranked:
    if design.sampling:
        return rank_in_bins([(scores, actual)], class_size(actual, design), design, design.sampling)[0]
    return rank(as_array(scores), as_array(actual), design.whole.weights, tenths="as marks" if at_tenths else None)


def sort_scores(data: Predictions, model: Model, micro: bool) -> Scored | None:
    """Tally a model's scores for each target and, for a `micro` average, for all of them together."""
    if model.scores is None:
        return None
    scores = data.scores_of(model)
    in_pool = [at for at in scores if data.pooled_classes[at]] if micro and data.positive is None else []
    if data.design.sampling:
        ranked, pool = _binned(data.design.sampling, data, scores, in_pool)
    else:
        ranked, pool = _sorted(data, scores, in_pool)
    return Scored(data, model, scores, ranked, pool)


_Tallied = tuple[dict[int, Ranked], Callable[[], Tally] | None]


def _sorted(data: Predictions, scores: dict[int, Column], in_pool: list[int]) -> _Tallied:
    shared = None  # the distinct scores of all the targets' positive rows
    if in_pool:
        shared = np.unique(
            np.concatenate([as_array(values)[as_array(data.actual(at))] for at, values in scores.items()])
        )

    def of_class(at: int) -> Ranked:
        pooled_scores = shared if data.pooled_classes[at] else None
        weights = data.design_of(at).whole.weights
        values, actual = as_array(scores[at]), as_array(data.actual(at))
        ranking = rank(values, actual, weights, pooled_scores, "apart" if at == data.positive else None)
        return replace(ranking, known=None if data.known is None else data.known[at])

    ranked = dict(zip(scores, in_parallel(of_class, data.targets, data.rows), strict=True))
    if shared is None:
        return ranked, None
    return ranked, lambda: areas.pooled_tally([ranked[at] for at in in_pool], shared, data.design)


def _binned(sampling: Sampling, data: Predictions, scores: dict[int, Column], in_pool: list[int]) -> _Tallied:
    design, sizes = data.design, data.class_sizes
    problems = {at: (values, data.actual(at)) for at, values in scores.items()}

    def of_class(at: int) -> Ranked:
        return rank_in_bins([problems[at]], sizes[at], design, sampling)[0]

    def of_pool() -> list[Ranked]:
        if not in_pool:
            return []
        size = areas.pooled_size([sizes[at] for at in in_pool], design.unit_count)
        return rank_in_bins([problems[at] for at in in_pool], size, design, sampling)

    by_class, pooled = together(lambda: for_each(of_class, data.targets), of_pool)
    cells = {at: ranking.run_cell for at, ranking in zip(in_pool, pooled, strict=True)}
    ranked = {at: replace(ranking, pooled_cell=cells.get(at)) for at, ranking in zip(scores, by_class, strict=True)}
    if not pooled:
        return ranked, None
    return ranked, lambda: pooled[0].tally

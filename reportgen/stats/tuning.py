"""The threshold optimiser, and how much its choice flatters the rows that made it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.cut_tables import CutTable, Pools
from reportgen.stats.logistic import logistic_fit

_DUST = 1e-12
_STEADIED = 0.8  # the share of the best threshold's optimism that the steadied one has


@dataclass(frozen=True)
class Objective:
    """What thresholds are tuned for. Both formulas are higher for better."""

    of_target: Formula  # chooses one label's threshold
    overall: Formula  # judges them all, with the labels on the last axis
    pooled: bool = False  # the labels' counts are added up, so the best threshold for one depends on the others


@dataclass(frozen=True)
class Constraint:
    """Where one label's threshold may lie. A threshold is allowed where its slack is at least 0."""

    in_resamples: Array  # the slack, by resample and threshold
    with_margin: Array  # the slack that the sample itself can show, by threshold

    @property
    def resamples_with_margin(self) -> Array:
        """The slack that each resample could show, if it needed the same margin as the sample."""
        return np.asarray(self.in_resamples - self.in_resamples[0] + self.with_margin)


@dataclass(frozen=True)
class Tuning:
    chosen: list[int]  # the position in each label's table
    attainable: list[bool]  # whether that meets the label's constraint
    picks: list[Array | None]  # for each label, the best position in each draw; None where a constraint chose
    at_best: Array  # the objective in each resample, at its own best thresholds
    if_rechosen: Array  # the objective on all the rows, at the thresholds that each resample would choose
    merit_flattery: Array  # what each resample's best thresholds add to its objective, over that on all the rows
    flattery: Array  # what each resample's thresholds add to its recall and take from its false alarms, by label


def best(merits: Array, slack: Array | None = None) -> Array:
    """Return the position of the highest merit on the last axis, among those whose slack is at least 0.

    Where there is none, the nearest are allowed. The highest threshold wins a tie.
    """
    merits = np.where(np.isnan(merits), np.finfo(float).min, merits)
    if slack is not None:
        merits = np.where(slack >= np.minimum(slack.max(-1, keepdims=True), 0), merits, -np.inf)
    return np.asarray(np.argmax(merits >= merits.max(-1, keepdims=True) - _DUST, -1))


def tune(
    tables: Sequence[CutTable],
    objective: Objective,
    pools: Pools,
    draws_of: Callable[[int], Counts],
    constraint_of: Callable[[int], Constraint] | None = None,
) -> Tuning:
    """Choose a threshold for each label.

    It is the median of those that are best in the label's draws, moved towards that of a smooth fit. That is steadier
    than the single best one. If it breaks the label's constraint, it is the best of those that meet it. The pools'
    resamples, which all models share, then show how the result would vary.
    """
    chosen, attainable, in_resamples, on_all_rows, as_chosen = [], [], [], [], []
    picks: list[Array | None] = []
    for label, (table, others) in enumerate(zip(tables, _other_labels(tables, objective), strict=True)):
        draws = draws_of(label)
        merits = objective.of_target(draws + others)
        in_draws = best(merits)
        position = int(np.quantile(in_draws[1:], 0.5, method="lower"))
        position = _steadied(position, in_draws[1:], draws.at(0), partial(_with_others, objective, others))
        constraint = constraint_of(label) if constraint_of else None
        if constraint and constraint.with_margin[position] < 0:
            position = int(best(merits[0], constraint.with_margin))
            picks.append(None)
        else:
            picks.append(in_draws)
        chosen.append(position)
        attainable.append(constraint is None or bool(constraint.with_margin[position] >= 0))
        counts = table.counts(pools.resamples)
        merits = objective.of_target(counts + others)
        rechosen = best(merits, constraint.in_resamples if constraint else None)
        in_resamples.append(counts.at(np.arange(len(rechosen)), rechosen))
        on_all_rows.append(counts.at(0, rechosen))
        as_chosen.append(counts.at(0, best(merits, constraint.resamples_with_margin) if constraint else rechosen))
    resampled, whole = Counts.stacked(in_resamples), Counts.stacked(on_all_rows)
    flattery = np.nan_to_num([_recall(resampled) - _recall(whole), _false_alarms(whole) - _false_alarms(resampled)])
    at_best, if_rechosen = objective.overall(resampled), objective.overall(Counts.stacked(as_chosen))
    return Tuning(chosen, attainable, picks, at_best, if_rechosen, at_best - objective.overall(whole), flattery)


def _with_others(objective: Objective, others: Counts, counts: Counts) -> Array:
    return objective.of_target(counts + others)


def _recall(counts: Counts) -> Array:
    return ratio(counts.tp, counts.tp + counts.fn)


def _false_alarms(counts: Counts) -> Array:
    return ratio(counts.fp, counts.fp + counts.tn)


def _steadied(position: int, in_draws: Array, counts: Counts, merit: Formula) -> int:
    """Move a threshold halfway to the best one under a smooth fit, but no further than the draws go."""
    flagged = counts.tp + counts.fp
    if not 0 < flagged[position] < flagged[-1]:
        return position
    sizes = np.diff(flagged, prepend=0).clip(0)
    middles = ((flagged - sizes / 2) / flagged[-1]).clip(1e-9, 1 - 1e-9)
    hits = np.cumsum(sizes * logistic_fit(scipy.special.ndtri(middles), np.diff(counts.tp, prepend=0), sizes))
    alarms = flagged - hits
    smooth = best(merit(Counts(alarms[-1] - alarms, alarms, hits[-1] - hits, hits)))
    halfway = (flagged[position] + flagged[np.clip(smooth, *np.quantile(in_draws, [0.05, 0.95], method="nearest"))]) / 2
    return position if abs(flagged[position] - halfway) < _DUST else int(np.argmin(np.abs(flagged - halfway)))


def of_winning(tunings: Sequence[Tuning]) -> tuple[Array, float]:
    """Return what winning adds to a model's flattery, beyond that of its thresholds, and the same for the objective.

    This is Efron's bootstrap again, with the model chosen together with the thresholds. Tied winners share a resample.
    """
    at_best = np.nan_to_num([tuning.at_best[1:] for tuning in tunings], nan=-np.inf)
    wins = at_best >= at_best.max(0) - _DUST
    shares = wins / wins.sum(0) / wins.shape[1]

    def beyond_its_own(gaps: Array) -> Array:
        return np.asarray(np.tensordot(shares, gaps - gaps.mean(1, keepdims=True), 2).round(9))

    in_rates = beyond_its_own(np.array([tuning.flattery[:, 1:].swapaxes(0, 1) for tuning in tunings]))
    in_merit = beyond_its_own(np.nan_to_num([tuning.merit_flattery[1:] for tuning in tunings]))
    return (in_rates, float(in_merit)) if in_merit > _DUST else (np.zeros_like(in_rates), 0.0)


def _other_labels(tables: Sequence[CutTable], objective: Objective) -> list[Counts]:
    """Return, for a pooled objective, the counts of all labels but one, at about their best thresholds."""
    others = [Counts(*np.zeros(4))] * len(tables)
    if not objective.pooled:
        return others
    for _ in range(3):
        counts = [table.counts(np.ones(len(table.weights))) for table in tables]
        tuned = [
            of_label.at(best(objective.of_target(of_label + rest)))
            for of_label, rest in zip(counts, others, strict=True)
        ]
        total = Counts.stacked(tuned).pooled(True)
        others = [total + of_label.scaled(-1) for of_label in tuned]
    return others


def optimism(draws: Counts, picks: Array | None) -> tuple[float, float]:
    """Return how much tuning raises the recall, and lowers the false alarm rate, on the rows that it is done on.

    This is Efron's bootstrap: each draw's best threshold is judged on that draw, and again on the sample.
    """
    if picks is None:
        return 0.0, 0.0

    def excess(flagged: Array) -> float:
        rates = ratio(flagged, flagged[:, -1:])
        gaps = (rates[np.arange(len(picks)), picks] - rates[0, picks])[1:]
        known = gaps[~np.isnan(gaps)]
        return _STEADIED * float(known.mean()) if len(known) else 0.0

    return max(excess(draws.tp), 0.0), max(-excess(draws.fp), 0.0)


def on_new_rows(counts: Counts, in_recall: Array, in_false_alarms: Array) -> Counts:
    """Return the counts with that optimism taken out. Flagging no row, or every row, owes nothing to tuning."""
    tuned = (counts.tp + counts.fp > 0) & (counts.tn + counts.fn > 0)
    missed = np.clip(in_recall * (counts.tp + counts.fn), -counts.fn, counts.tp) * tuned
    alarms = np.clip(in_false_alarms * (counts.fp + counts.tn), -counts.fp, counts.tn) * tuned
    return Counts(counts.tn - alarms, counts.fp + alarms, counts.fn + missed, counts.tp - missed)


def suited_costs(counts: Counts, position: int) -> tuple[float, float] | None:
    """Return how many false alarms a miss may cost for a threshold to be within about 2% of the cheapest."""
    if not counts.tp[position] or not counts.tn[position] or not counts.fp[position] + counts.fn[position]:
        return None
    ratios = np.geomspace(1e-4, 1e5, 433)
    costs = counts.fp + ratios[:, None] * counts.fn
    excess = ratio(costs[:, position], costs.min(1))
    if np.isnan(excess).all() or np.nanmin(excess) > 1.25:
        return None
    suited = ratios[excess <= np.nanmin(excess) + 0.02]
    return float(suited[0]), float(suited[-1])

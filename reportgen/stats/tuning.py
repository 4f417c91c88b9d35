"""The threshold optimiser, and how much its choice flatters the rows that made it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.cut_tables import CutTable, Pools

_DUST = 1e-12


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


@dataclass(frozen=True)
class Tuning:
    chosen: list[int]  # the position in each label's table
    attainable: list[bool]  # whether that meets the label's constraint
    picks: list[Array | None]  # for each label, the best position in each draw; None where a constraint chose
    at_best: Array  # the objective in each resample, at its own best thresholds
    if_rechosen: Array  # the objective on all the rows, at each resample's best thresholds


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

    It is the median of those that are best in the label's draws, which is steadier than the single best one. If that
    breaks the label's constraint, it is the best of those that meet it. The pools' resamples, which all models share,
    then show how the result would vary.
    """
    chosen, attainable, in_resamples, on_all_rows = [], [], [], []
    picks: list[Array | None] = []
    for label, (table, others) in enumerate(zip(tables, _other_labels(tables, objective), strict=True)):
        merits = objective.of_target(draws_of(label) + others)
        in_draws = best(merits)
        position = int(np.quantile(in_draws[1:], 0.5, method="lower"))
        constraint = constraint_of(label) if constraint_of else None
        if constraint and constraint.with_margin[position] < 0:
            position = int(best(merits[0], constraint.with_margin))
            picks.append(None)
        else:
            picks.append(in_draws)
        chosen.append(position)
        attainable.append(constraint is None or bool(constraint.with_margin[position] >= 0))
        counts = table.counts(pools.resamples)
        rechosen = best(objective.of_target(counts + others), constraint.in_resamples if constraint else None)
        in_resamples.append(counts.at(np.arange(len(rechosen)), rechosen))
        on_all_rows.append(counts.at(0, rechosen))
    at_best, if_rechosen = (objective.overall(Counts.stacked(parts)) for parts in (in_resamples, on_all_rows))
    return Tuning(chosen, attainable, picks, at_best, if_rechosen)


def _other_labels(tables: Sequence[CutTable], objective: Objective) -> list[Counts]:
    """Return, for a pooled objective, the counts of all labels but one, at about their best thresholds."""
    others = [Counts(*np.zeros(4))] * len(tables)
    for _ in range(3 if objective.pooled else 0):
        counts = [table.counts(np.ones(len(table.weights))) for table in tables]
        tuned = [own.at(best(objective.of_target(own + rest))) for own, rest in zip(counts, others, strict=True)]
        total = Counts.stacked(tuned).pooled(True)
        others = [total + own.scaled(-1) for own in tuned]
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
        return float(known.mean()) if len(known) else 0.0

    return max(excess(draws.tp), 0.0), max(-excess(draws.fp), 0.0)


def on_new_rows(counts: Counts, in_recall: Array, in_false_alarms: Array) -> Counts:
    """Return the counts with that optimism taken out. Flagging no row, or every row, owes nothing to tuning."""
    tuned = (counts.tp + counts.fp > 0) & (counts.tn + counts.fn > 0)
    missed = np.minimum(in_recall * (counts.tp + counts.fn), counts.tp) * tuned
    alarms = np.minimum(in_false_alarms * (counts.fp + counts.tn), counts.tn) * tuned
    return Counts(counts.tn - alarms, counts.fp + alarms, counts.fn + missed, counts.tp - missed)


def suited_costs(counts: Counts, at: int) -> tuple[float, float] | None:
    """Return how many false alarms a miss may cost for a threshold to be within about 2% of the cheapest."""
    if not counts.tp[at] or not counts.tn[at] or not counts.fp[at] + counts.fn[at]:
        return None
    ratios = np.geomspace(1e-4, 1e5, 433)
    costs = counts.fp + ratios[:, None] * counts.fn
    excess = ratio(costs[:, at], costs.min(1))
    if np.isnan(excess).all() or np.nanmin(excess) > 1.25:
        return None
    suited = ratios[excess <= np.nanmin(excess) + 0.02]
    return float(suited[0]), float(suited[-1])

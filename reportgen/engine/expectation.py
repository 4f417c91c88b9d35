"""From what was counted at a tuned threshold to what to expect on new rows.

The four cells of each target are corrected once, and every metric of labels follows from them.
"""

from dataclasses import replace

import numpy as np

from reportgen.engine.from_counts import is_priced_by_row, of_all_targets
from reportgen.engine.summaries import Aim, Assessment, ModelSummary
from reportgen.engine.thresholds import Thresholds
from reportgen.engine.tuner import Tuner
from reportgen.metrics.kinds import Metric
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.compare import Comparison
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.intervals import Measure, moved, widened
from reportgen.stats.resampling import centred
from reportgen.stats.tuning import Tuning, of_winning, on_new_rows

# Near a smooth optimum, two tuned models also differ by luck that thresholds judged on all the rows do not show.
# This factor on the variance from rechoosing was set by the tuning designs of benchmarks/decisions.py.
_AT_AN_OPTIMUM = 3.0
_AT_A_LIMIT = 1.4  # the same under a limit; set on three designs that benchmarks/decisions.py does not have
_UNDERSTATED = 1.3  # resamples overstate how far apart the models are, and so understate the luck of winning
_NEGLIGIBLE = 0.001  # less flattery than this is within the noise of the resampling
_FADING = (6, 16)  # how far behind, in multiples of that luck


def expected(counted: Assessment, thresholds: Thresholds, aim: Aim, options: Options) -> Assessment:
    """Return the assessment of each run with the optimism of tuning taken out."""
    tuner = thresholds.tuner
    if tuner is None or not thresholds.tunings:
        return counted
    tuned_for = options.metrics[aim.metric if aim.held_equal else aim.goal.metric]
    winning = _of_winning(thresholds, aim)
    models, moves = [], []
    for summary, model in zip(counted.models, tuner.data.models, strict=True):
        tuning = thresholds.tunings.get(model.algorithm)
        move = None  # how far its value moves when its thresholds are chosen again
        if tuning:
            summary = _corrected(summary, model.algorithm, tuner, tuning, winning[model.algorithm], aim, options)
            if model.algorithm != thresholds.reference:
                move = centred(tuned_for.direction * tuning.if_rechosen[1:])
        models.append(summary)
        moves.append(move)
    is_at_an_optimum = not (aim.goal.limits or aim.held_equal)
    if is_at_an_optimum:
        factor = _AT_AN_OPTIMUM
    elif aim.goal.limits:
        factor = _AT_A_LIMIT
    else:
        factor = 1.0

    def comparison(name: str, as_counted: Comparison) -> Comparison:
        offsets = np.array([-model.optimism.get(name, 0.0) for model in models])
        shifted = replace(as_counted.shifted(offsets), rows_only=False)
        if options.form(name) == options.form(tuned_for.name):
            return _with_rechoosing(shifted, moves, factor)
        return shifted

    if is_at_an_optimum:
        models = [_widened(model, tuned_for, move) for model, move in zip(models, moves, strict=True)]
    comparisons = {name: comparison(name, as_counted) for name, as_counted in counted.comparisons.items()}
    return replace(counted, models=models, comparisons=comparisons)


def _of_winning(thresholds: Thresholds, aim: Aim) -> dict[str, Array]:
    """Return, for each tuned model, the flattery of being picked.

    All that are close to the best share it, so that it changes no difference between them. It fades out for those that
    could not have won.
    """
    tunings = thresholds.tunings
    in_rates, in_merit = of_winning(list(tunings.values()))
    top = max(np.nan_to_num([tuning.at_best[0] for tuning in tunings.values()], nan=-np.inf))
    if in_merit <= _NEGLIGIBLE * max(abs(top), 1) or aim.metric != aim.goal.metric:
        return dict.fromkeys(tunings, np.zeros_like(in_rates))
    behind = {name: np.nan_to_num(top - tuning.at_best[0]) / in_merit for name, tuning in tunings.items()}
    return {name: in_rates * _UNDERSTATED * np.interp(gap, _FADING, (1, 0)) for name, gap in behind.items()}


def _corrected(
    model: ModelSummary, algorithm: str, tuner: Tuner, tuning: Tuning, winning: Array, aim: Aim, options: Options
) -> ModelSummary:
    """Return one run's summary with the figures to expect on new rows."""
    data, counted = tuner.data, model.counted.at(tuner.data.targets)
    corrected = on_new_rows(counted, *(tuner.optimism(algorithm, tuning) + winning))
    for limit in aim.goal.limits:  # what the rows show with confidence is not corrected away
        breaks = (limit.slack(limit.rate(corrected)) < 0) & np.array(tuning.attainable)
        corrected = Counts(*np.where(breaks, counted.cells, corrected.cells))

    def optimism_of(metric: Metric) -> float:
        formula = of_all_targets(metric, data, options)
        if not is_priced_by_row(metric, options):
            return float(_gap(formula, counted, corrected))
        costs = tuner.counts_at(algorithm, tuning.chosen, metric.name).at(0)
        corrected_costs = on_new_rows(costs, *(tuner.optimism(algorithm, tuning, metric.name) + winning))
        return float(_gap(formula, costs, corrected_costs))

    label_metrics = [options.metrics[name] for name in model.measures if options.metrics[name].needs == "labels"]
    optimism = {metric.name: optimism_of(metric) for metric in label_metrics}
    by_class = corrected if data.positive is None else _of_both_classes(corrected, data.positive)
    per_class = {label: dict(measures) for label, measures in model.per_class.items()}
    for metric in label_metrics:
        if metric.of_class and metric.name in per_class[data.classes[0]]:
            gaps = _gap(metric.of_class.formula, model.counted, by_class)
            for measures, gap in zip(per_class.values(), gaps.tolist(), strict=True):
                measures[metric.name] = _less(measures[metric.name], gap, metric)
    measures = {
        metric.name: _less(model.measures[metric.name], optimism[metric.name], metric) for metric in label_metrics
    }
    return replace(model, measures=model.measures | measures, per_class=per_class, expected=by_class, optimism=optimism)


def _gap(formula: Formula, counted: Counts, corrected: Counts) -> Array:
    return np.asarray(np.nan_to_num(formula(counted) - formula(corrected)))


def _less(measure: Measure, optimism: float, metric: Metric) -> Measure:
    return moved(measure, -optimism, (metric.low, metric.high))


def _of_both_classes(counts: Counts, positive: int) -> Counts:
    of_positive = counts.at(0)
    of_negative = Counts(*of_positive.cells[::-1])
    return Counts.stacked([of_negative, of_positive] if positive else [of_positive, of_negative])


def _widened(model: ModelSummary, metric: Metric, moves: Array | None) -> ModelSummary:
    """Widen the tuned metric's interval, since its correction is itself uncertain."""
    if moves is None:
        return model
    span = metric.low, metric.high
    measure = widened(model.measures[metric.name], float(moves @ moves), len(moves) / 2, span, "thresholds")
    return replace(model, measures=model.measures | {metric.name: measure})


def _with_rechoosing(comparison: Comparison, moves: list[Array | None], factor: float) -> Comparison:
    """Add how far each tuned model's value moves when its thresholds are chosen again."""
    draws = max((len(move) for move in moves if move is not None), default=0)
    if not draws:
        return comparison
    stacked = np.stack([np.zeros(draws) if move is None else move for move in moves])
    return comparison.plus(stacked @ stacked.T * factor, draws / 2)

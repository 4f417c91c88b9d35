"""The first decision: each model's thresholds. Everything after it is measured at them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from reportgen.engine import labelling
from reportgen.engine.aim import is_tunable
from reportgen.engine.labelling import Labelling
from reportgen.engine.ranking import sort_scores
from reportgen.engine.study import grids_of
from reportgen.engine.summaries import Aim, Cut
from reportgen.engine.tuner import Grids, Tuner
from reportgen.execution.threads import for_each
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options
from reportgen.record.core import LabelOrigin, LabelSource
from reportgen.stats.capacity import Capacity
from reportgen.stats.resampling import centred
from reportgen.stats.tuning import Tuning, on_new_rows

_MATERIAL = 0.005  # for less gain than this, a champion keeps its threshold
_CLEAR = 1.645  # standard errors, in a one-sided test
Cuts = dict[int, Cut]  # by target


@dataclass(frozen=True)
class Thresholds:
    """The labels that the report is about, and those before tuning, by run."""

    labellings: dict[str, Labelling]
    as_given: dict[str, Labelling]
    tuner: Tuner | None  # of the test rows; with many classes there is none
    tunings: dict[str, Tuning] = field(default_factory=dict)  # by algorithm, where the test rows chose
    reference: str | None = None  # the algorithm whose rate the others were held to
    margins: dict[str, float] = field(default_factory=dict)  # by algorithm, what being sure of the limits gave up


@dataclass(frozen=True)
class _Chosen:
    cuts: dict[str, Cuts]
    tunings: dict[str, Tuning]
    reference: str | None
    margins: dict[str, float]


def choose_thresholds(
    data: Predictions, validation: Predictions | None, grids: Mapping[str, Grids], aim: Aim, options: Options
) -> Thresholds:
    """Tune every threshold that the user left free: on the validation rows if they serve, or else on the test rows."""
    given = _as_given(data, options)
    if data.task == "multiclass":
        return Thresholds(given, given, None)
    free = [model for model in data.models if _is_free(model, given[model.name], options)]
    algorithms = list(dict.fromkeys(model.algorithm for model in free))
    if aim.capacity:
        filling = {model.name: _filling(data, model, aim.capacity) for model in free}
        labellings = given | filling
        return Thresholds(labellings, given, Tuner(data, grids, [given, labellings], options))
    if validation and _can_choose_for(validation, free):
        chosen = _on_validation(validation, algorithms, aim, options)
        labellings = _with_cuts(data, given, chosen.cuts)
        tuner = Tuner(data, grids, [given, labellings], options)
        return Thresholds(labellings, given, tuner, {}, chosen.reference, chosen.margins)
    tuner = Tuner(data, grids, [given], options)
    chosen = _tune_all(tuner, given, list(filter(tuner.can_tune, algorithms)), aim, options, "tuned")
    labellings = _with_cuts(data, given, chosen.cuts)
    return Thresholds(labellings, given, tuner, chosen.tunings, chosen.reference, chosen.margins)


def _as_given(data: Predictions, options: Options) -> dict[str, Labelling]:
    return {model.name: labelling.as_given(data, model, options) for model in data.models}


def _is_free(model: Model, given: Labelling, options: Options) -> bool:
    """Return whether a model's threshold may be tuned.

    Saved labels stay unless the user asks for tuning, and a given threshold always does.
    """
    if model.scores is None or given.source == "given":
        return False
    return given.source != "saved" or options.asks_for_thresholds or model.has_default_labels


def _with_cuts(data: Predictions, given: dict[str, Labelling], cuts: Mapping[str, Cuts]) -> dict[str, Labelling]:
    tuned = [model for model in data.models if model.algorithm in cuts]
    return given | {model.name: labelling.at_cuts(data, model, cuts[model.algorithm]) for model in tuned}


def _filling(data: Predictions, model: Model, capacity: Capacity) -> Labelling:
    cutoff = model.cutoffs[capacity]
    has_tie = 1e-9 < cutoff.tied < 1 - 1e-9
    decision = LabelOrigin("tuned", cutoff.threshold, tied_share=cutoff.tied if has_tie else None)
    return labelling.at_cuts(data, model, dict.fromkeys(data.targets, Cut(cutoff.threshold, decision)))


def _can_choose_for(validation: Predictions, free: list[Model]) -> bool:
    scored = {model.name for model in validation.models if model.scores is not None}
    return is_tunable(validation) and all(model.name in scored for model in free)


def _on_validation(validation: Predictions, free: list[str], aim: Aim, options: Options) -> _Chosen:
    given = _as_given(validation, options)
    grids = {model.name: grids_of(sort_scores(validation, model, False), aim) for model in validation.models}
    return _tune_all(Tuner(validation, grids, [given], options), given, free, aim, options, "validation")


def _tune_all(
    tuner: Tuner, given: Mapping[str, Labelling], free: list[str], aim: Aim, options: Options, source: LabelSource
) -> _Chosen:
    tunings = dict(zip(free, for_each(partial(tuner.tuning, goal=aim.goal), free), strict=True))
    labelled = [name for name, runs in tuner.runs.items() if all(given[run].source != "none" for run in runs.values())]
    champion, reference = options.champion, None
    # A threshold for each label is much to ship, so it must gain something unless it was asked for.
    must_gain = tuner.data.task == "multilabel" and not (options.asks_for_thresholds or aim.held_equal)
    for name in labelled:
        if name in tunings and (name == champion or must_gain) and _keeps_its_labels(tuner, given, name, aim, options):
            del tunings[name]
    if aim.held_equal:
        # A metric such as recall can be bought with false alarms, so every free threshold takes one model's rate.
        counts = {name: tuner.counts(name, given) for name in labelled}
        counts |= {name: tuner.counts_at(name, tuning.chosen) for name, tuning in tunings.items()}
        f1 = {name: np.nan_to_num(tuner.objective("f1").overall(counts[name].at(0))) for name in sorted(counts)}
        reference = champion if champion in counts else max(f1, key=f1.__getitem__)
        others = [name for name in tunings if name != reference]
        tunings |= {name: tuner.matching(name, aim.metric, aim.held_equal, counts[reference]) for name in others}
    cuts = {name: _cuts(tuner, name, tuning, aim, source) for name, tuning in tunings.items()}
    margins = {}
    if aim.goal.limits:
        margins = {name: _given_up(tuner, name, tuning, aim) for name, tuning in tunings.items()}
    return _Chosen(cuts, tunings, reference, margins)


def _given_up(tuner: Tuner, algorithm: str, tuning: Tuning, aim: Aim) -> float:
    """Return how much better the goal's metric would be with the threshold right at the limits."""
    counts = tuner.counts_at(algorithm, tuning.chosen, aim.goal.metric).at(0)
    return max(float(np.nan_to_num(tuning.at_best[0] - tuner.objective(aim.goal.metric).overall(counts))), 0.0)


def _keeps_its_labels(tuner: Tuner, given: Mapping[str, Labelling], champion: str, aim: Aim, options: Options) -> bool:
    """Return whether a new threshold would gain the champion too little to be worth a change.

    A threshold in use was chosen on other rows, so it stays until these rows clearly speak against it.
    """
    is_in_use = all(given[run].source == "in_use" for run in tuner.runs[champion].values())
    if aim.held_equal:
        return not aim.goal.limits
    if aim.goal.limits and not is_in_use:
        return False
    for limit in aim.goal.limits:
        slacks = np.nan_to_num(limit.slack(limit.rate(tuner.counts(champion, given))), nan=-1)
        if (np.quantile(slacks, options.confidence, axis=0) < 0).any():
            return False
    metric, tuning = aim.goal.metric, tuner.tuning(champion, aim.goal)
    merit = tuner.objective(metric).overall
    counts = tuner.counts_at(champion, tuning.chosen, metric)
    tuned = float(merit(on_new_rows(counts.at(0), *tuner.optimism(champion, tuning, metric))))
    now = merit(tuner.counts(champion, given, metric))
    least = options.metrics[metric].in_units(_MATERIAL, tuned)
    if is_in_use:
        least = max(least, _CLEAR * float(np.linalg.norm(centred((merit(counts) - now)[1:]))))
    return tuned - float(now[0]) < least


def _cuts(tuner: Tuner, algorithm: str, tuning: Tuning, aim: Aim, source: LabelSource) -> Cuts:
    cuts = {}
    for label, (at, grid) in enumerate(tuner.grids(algorithm).items()):
        position, limits = tuning.chosen[label], aim.goal.limits
        threshold = float(grid[position])
        usual_range = None
        if (picks := tuning.picks[label]) is not None:
            low, high = np.quantile(grid[picks[1:]], [0.05, 0.95], method="nearest").tolist()
            usual_range = low, high
        decision = LabelOrigin(
            source=source,
            printed_threshold=threshold,
            usual_range=usual_range,
            attainable=tuning.attainable[label] if limits else None,
            promised={limit.metric: float(tuner.sure_rates(algorithm, limit, label)[position]) for limit in limits},
        )
        cuts[at] = Cut(threshold, decision)
    return cuts

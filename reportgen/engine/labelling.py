"""Where each model's labels come from: a given or optimized threshold, its saved labels, or the default."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from reportgen.engine.score_measures import Scored
from reportgen.engine.summaries import Cut, goal_of
from reportgen.errors import InputError
from reportgen.options import Options, thresholds
from reportgen.predictions import Model, Predictions
from reportgen.record.core import Decision, LabelSource
from reportgen.stats import goals
from reportgen.stats.arrays import Array
from reportgen.stats.design import Design
from reportgen.stats.goals import NOTHING, Goal
from reportgen.stats.tally import Ranked, Tally, as_written, in_precision, printable_thresholds, rank, shortest_between
from reportgen.streams import stream
from reportgen.wording import quoted


@dataclass(frozen=True)
class Labelling:
    source: LabelSource
    labels: Array | None
    cuts: dict[int, Cut] = field(default_factory=dict)  # by target class
    rechosen: dict[int, Array] = field(default_factory=dict)  # if cross-fitted, the bins chosen on halves of the rows


@dataclass(frozen=True)
class Split:
    """The folds for cross-fitting. Groups are split once. Other rows are dealt in the order of a model's own scores.

    Either way, a model's split does not depend on which other models there are.
    """

    of_groups: Array | None
    deals: dict[int, Callable[[Array], Array]]


def cross_fitting_split(data: Predictions, options: Options) -> Split | None:
    """None where some fold would leave no positive row to choose a threshold on."""
    present, design = [at for at in data.targets if data.support[at]], data.design
    if data.task == "multiclass" or not present:
        return None
    rarest = data.actual(min(present, key=lambda at: data.class_sizes[at].positive_rows))
    if np.count_nonzero(design.per_unit(rarest)) < 2:
        return None
    rng = stream(options, "cross-fitting")
    if design.units is not None:
        return Split(design.folds(rarest, goals.FOLDS, rng), {})
    return Split(None, {at: design.dealer(data.actual(at), goals.FOLDS, rng) for at in data.targets})


def cuts_known_in_advance(
    data: Predictions, model: Model, options: Options, validation: Predictions | None
) -> dict[int, Cut]:
    """The thresholds that do not depend on the test rows."""
    given = thresholds(options)
    threshold, goal = given.get(model.algorithm, given.get(None)), goal_of(options)
    if model.scores is None or data.task == "multiclass":
        return {}
    if threshold is not None:
        threshold = -threshold if model.negated else threshold
        return dict.fromkeys(data.targets, Cut(threshold, Decision(source="given", printed_threshold=threshold)))
    if goal and validation:
        held = next(other.scores for other in validation.models if other.name == model.name)
        assert held is not None
        return {
            at: choose(
                rank(values, validation.actual(at), validation.design.weights),
                goal,
                validation.design,
                options,
                "validation",
                test,
            )[0]
            for at, values, test in zip(data.targets, held, model.scores, strict=True)
        }
    if not goal and model.labels is None and model.probability:
        return dict.fromkeys(data.targets, Cut(0.5, Decision(source="default", printed_threshold=0.5)))
    return {}


def label(
    data: Predictions, model: Model, scored: Scored | None, cuts: dict[int, Cut], split: Split | None, options: Options
) -> Labelling:
    goal = goal_of(options)
    if scored and cuts:
        flags = [scored.scores[at] >= in_precision(cut.threshold, scored.scores[at].dtype) for at, cut in cuts.items()]
        return Labelling(next(iter(cuts.values())).decision.source, _as_labels(data, flags), cuts)
    if scored and goal:
        if split is None:
            raise InputError(
                f"--optimize {quoted(options.goal)}: a threshold cannot be chosen on some rows and judged on others"
                " with fewer than two independent positive rows. Give --validation or --threshold."
            )
        cuts, rechosen = choose_for_each_class(scored, goal, options)
        return Labelling("cross_fitted", cross_fitted(scored, goal, split), cuts, rechosen)
    return Labelling("none" if model.labels is None else "argmax" if model.argmax else "saved", model.labels)


def choose_for_each_class(scored: Scored, goal: Goal, options: Options) -> tuple[dict[int, Cut], dict[int, Array]]:
    """As `choose`, on the test rows themselves."""
    cuts, halves = {}, {}
    for at, ranked in scored.ranked.items():
        cuts[at], halves[at] = choose(ranked, goal, scored.data.design, options, "cross_fitted", scored.scores[at])
    return cuts, halves


def cross_fitted(scored: Scored, goal: Goal, split: Split) -> Array:
    flags = []
    for ranked in scored.ranked.values():
        folds = ranked.fold if split.of_groups is None else split.of_groups
        assert folds is not None
        flags.append(goals.cross_fitted(ranked, goal, folds, scored.data.design))
    return _as_labels(scored.data, flags)


def _as_labels(data: Predictions, flags: list[Array]) -> Array:
    if data.positive is None:
        return np.stack(flags)
    return (flags[0] if data.positive else ~flags[0]).view(np.int8)


def choose(
    ranked: Ranked, goal: Goal, design: Design, options: Options, source: LabelSource, test: Array
) -> tuple[Cut, Array]:
    """The threshold, and the bins that halves of the rows would choose."""
    tally = ranked.tally
    choice = goals.choose(tally, goal)
    if choice.bin == NOTHING:
        threshold = printed = _above(max(float(tally.top[0]), float(test.max())))
    else:
        threshold = as_written(tally.threshold[choice.bin])
        # The short form must cut both the rows that it was chosen on and the test rows as the exact one does.
        upto = in_precision(np.array([threshold]), test.dtype)
        below = [np.max(test, where=test < upto, initial=-np.inf), *tally.top[choice.bin + 1 : choice.bin + 2]]
        printed = float(shortest_between(np.array([max(below)]), upto)[0])
    halves = goals.choices_on_halves(ranked, goal, design, stream(options, "halves"))
    high, low = (_printed(tally, int(bin_)) for bin_ in np.quantile(halves, [0.05, 0.95], method="nearest"))
    attainable = choice.attainable if goal.constrained else None
    return Cut(
        threshold, Decision(source=source, printed_threshold=printed, usual_range=(low, high), attainable=attainable)
    ), halves


def _printed(tally: Tally, bin_: int) -> float:
    return _above(float(tally.top[0])) if bin_ == NOTHING else float(printable_thresholds(tally, np.array([bin_]))[0])


def _above(score: float) -> float:
    """A threshold that flags nothing, with room to spare for float32."""
    return round(score + 0.001, 3) if abs(score) < 100 else float(math.ceil(score + abs(score) / 1000))

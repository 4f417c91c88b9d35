"""This module says where each model's labels come from: a given or optimized threshold, its saved labels, or the
default.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.engine.from_counts import of_one_target
from reportgen.engine.ranking import Scored, Split, rank_rows
from reportgen.engine.summaries import Cut, goal_of
from reportgen.execution.streamed import StreamedDesign
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options, thresholds
from reportgen.record.core import Decision, LabelSource
from reportgen.stats import goals
from reportgen.stats.arrays import Array, generator
from reportgen.stats.capacity import neighbours
from reportgen.stats.design import Column, Design, as_array, dealer
from reportgen.stats.goals import NOTHING, Goal
from reportgen.stats.sums import ByKey, highest
from reportgen.stats.tally import FOLDS, Ranked, Tally, as_written, in_precision, printable_thresholds, shortest_between


@dataclass(frozen=True)
class Labelling:
    source: LabelSource
    labels: Column | None
    cuts: dict[int, Cut] = field(default_factory=dict)  # by target class
    rechosen: dict[int, Array] = field(default_factory=dict)  # if cross-fitted, the bins chosen on halves of the rows
    pinned: dict[int, float] = field(
        default_factory=dict
    )  # where a share of these rows sets a cut, the precision there


def goal_for(data: Predictions, options: Options) -> Goal | None:
    goal = goal_of(options)
    if goal is None or goal.constrained or goal.kind in ("f1", "youden", "cost"):
        return goal
    formula, sign = of_one_target(options.metrics[goal.kind], data, options), options.metrics[goal.kind].direction
    return replace(goal, merit=lambda counts: sign * formula(counts))


def cross_fitting_split(data: Predictions, options: Options) -> Split | None:
    """The answer is None where some fold would leave no positive row to choose a threshold on."""
    present, design = [at for at in data.targets if data.support[at]], data.design
    if data.task == "multiclass" or not present:
        return None
    rarest, rng = (
        min(present, key=lambda at: data.class_sizes[at].positive_rows),
        generator(options.seed, "cross-fitting"),
    )
    if design.units is not None:
        marked = design.by_unit(data.actual(rarest))[0] > 0
        return Split(design.folds(marked, FOLDS, rng)) if np.count_nonzero(marked) > 1 else None
    if data.class_sizes[rarest].counts[1] < 2:
        return None
    if isinstance(design, StreamedDesign):
        return Split(design.dealt(design.keys, FOLDS, rng))
    return Split(deals={at: dealer(as_array(data.actual(at)), FOLDS, rng) for at in data.targets})


def cuts_known_in_advance(
    data: Predictions, model: Model, options: Options, validation: Predictions | None
) -> dict[int, Cut]:
    """Return the thresholds that do not depend on the test rows."""
    given = thresholds(options)
    threshold, goal = given.get(model.algorithm, given.get(None)), goal_for(data, options)
    if model.scores is None or data.task == "multiclass":
        return {}
    if threshold is not None:
        threshold = -threshold if model.negated else threshold
        return dict.fromkeys(data.targets, Cut(threshold, Decision(source="given", printed_threshold=threshold)))
    if goal and validation:
        validation = validation.by_cost if goal.kind == "cost" and validation.costs is not None else validation
        held = next(validation.judged_scores(other) for other in validation.models if other.name == model.name)
        return {
            at: choose(
                rank_rows(values, validation.actual(at), validation.design_of(at)),
                goal,
                validation.design_of(at),
                options,
                (test, data.design),
            )[0]
            for (at, test), values in zip(data.scores_of(model).items(), as_array(held), strict=True)
        }
    if not goal and model.labels is None and model.probability:
        return dict.fromkeys(data.targets, Cut(0.5, Decision(source="default", printed_threshold=0.5)))
    return {}


def label(
    data: Predictions, model: Model, scored: Scored | None, cuts: dict[int, Cut], split: Split | None, options: Options
) -> Labelling:
    goal = goal_for(data, options)
    if scored and cuts:
        return Labelling(next(iter(cuts.values())).decision.source, at_cuts(data, scored.scores, cuts), cuts)
    if scored and goal:
        if split is None:
            raise InputError(
                f"--optimize {quoted(options.goal)}: a threshold cannot be chosen on some rows and judged on others"
                " with fewer than two independent positive rows. Give --validation or --threshold."
            )
        cuts, rechosen = choose_for_each_class(scored, goal, options)
        pinned = {
            at: _precision_at(each.tally, goal.limit, data.rows)
            for at, each in scored.ranked.items()
            if goal.kind == "flagged"
        }
        return Labelling("cross_fitted", cross_fitted(scored, goal), cuts, {} if pinned else rechosen, pinned)
    if model.labels is None:
        return Labelling("none", None)
    return Labelling("argmax" if model.argmax else "saved", data.judged(model.labels))


def _precision_at(tally: Tally, share: float, rows: int) -> float:
    flagged, near = np.append(0, tally.tp + tally.fp), neighbours(min(share, 1 - share) * rows) / rows
    ends = np.clip([share - near, share + near], 0, 1) * flagged[-1]
    return float(np.ptp(np.interp(ends, flagged, np.append(0, tally.tp))) / np.ptp(ends))


def choose_for_each_class(scored: Scored, goal: Goal, options: Options) -> tuple[dict[int, Cut], dict[int, Array]]:
    """This is `choose` on the test rows themselves."""
    cuts, halves = {}, {}
    for at, ranked in scored.ranked.items():
        cuts[at], halves[at] = choose(ranked, goal, scored.data.design_of(at), options)
    return cuts, halves


def at_cuts(data: Predictions, scores: dict[int, Column], cuts: dict[int, Cut]) -> Column:
    return _as_labels(
        data, [data.design.column(partial(reaches, cut.threshold), scores[at]) for at, cut in cuts.items()]
    )


def reaches(threshold: float, scores: Array) -> Array:
    return np.asarray(scores >= in_precision(threshold, scores.dtype))


def cross_fitted(scored: Scored, goal: Goal) -> Column:
    """Return the labels when each fold is cut at the threshold chosen on the other folds."""
    design = scored.data.design

    def flags(at: int) -> Column:
        cuts = goals.fold_thresholds(scored.ranked[at], goal, scored.data.design_of(at))
        return design.column(lambda scores, fold: scores >= cuts.take(fold), scored.scores[at], scored.ranked[at].folds)

    return _as_labels(scored.data, [flags(at) for at in scored.ranked])


def _as_labels(data: Predictions, flags: list[Column]) -> Column:
    if (positive := data.positive) is None:
        return data.judged(data.design.column(lambda *parts: np.stack(parts), *flags))
    return data.design.column(lambda flagged: (flagged if positive else ~flagged).view(np.int8), flags[0])


def choose(
    ranked: Ranked, goal: Goal, design: Design, options: Options, test: tuple[Column, Design] | None = None
) -> tuple[Cut, Array]:
    """Return the threshold, and the bins that halves of the rows would choose.

    With `test`, these are validation rows.
    """
    tally = ranked.tally
    choice = goals.choose(tally, goal)
    threshold = math.inf if choice.bin == NOTHING else as_written(tally.threshold[choice.bin])
    # The short form must cut both the rows that it was chosen on and the test rows as the exact one does.
    below = np.max(tally.top[choice.bin + 1 : choice.bin + 2], initial=-np.inf)
    kind = tally.threshold.dtype
    if test is not None:
        own = test[1].add_up(partial(_highest_below, threshold), test[0]).array()
        below, kind = max(below, own[()]), own.dtype
    if choice.bin == NOTHING:
        threshold = printed = _above(float(below))
    else:
        printed = float(shortest_between(np.array([below]), in_precision(np.array([threshold]), kind))[0])
    halves = goals.choices_on_halves(ranked, goal, design, generator(options.seed, "halves"))
    high, low = (_printed(tally, int(bin_)) for bin_ in np.quantile(halves, [0.05, 0.95], method="nearest"))
    source: LabelSource = "cross_fitted" if test is None else "validation"
    attainable = choice.attainable if goal.constrained else None
    return Cut(
        threshold, Decision(source=source, printed_threshold=printed, usual_range=(low, high), attainable=attainable)
    ), halves


def _highest_below(threshold: float, _: Design, scores: Array) -> ByKey:
    return highest(np.max(scores, where=~reaches(threshold, scores), initial=-np.inf))


def _printed(tally: Tally, bin_: int) -> float:
    return _above(float(tally.top[0])) if bin_ == NOTHING else float(printable_thresholds(tally, np.array([bin_]))[0])


def _above(score: float) -> float:
    """Return a threshold that flags nothing, with room to spare for float32."""
    return round(score + 0.001, 3) if abs(score) < 100 else float(math.ceil(score + abs(score) / 1000))

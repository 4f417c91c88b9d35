"""The models are compared as each would be shipped: at its own best threshold, unless the user fixed one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from reportgen.analysis import rankings
from reportgen.analysis.review import Aim, Review, Standings
from reportgen.engine.summaries import Tuned, goal_of
from reportgen.execution.threads import begin, for_each, together
from reportgen.metrics.kinds import AtCapacity, Function, Metric
from reportgen.options.values import Options
from reportgen.stats.areas import ClassSize
from reportgen.stats.arrays import ratio
from reportgen.stats.counts import Counts
from reportgen.stats.goals import Goal

if TYPE_CHECKING:
    from reportgen.engine.engine import Engine

_MATERIAL = 0.005  # for less gain than this, a champion keeps its threshold
MakeReview = Callable[["Engine", Aim], Review]


@dataclass(frozen=True)
class Comparisons:
    in_use: Standings
    retuned: Standings  # with every free threshold at its best
    challenge: Standings  # the same, but with the champion as it is


def in_units(share: float, metric: Metric, value: float) -> float:
    """A margin is in the metric's own units, or for a cost and the like a share of its value."""
    return share if metric.span <= 2 else share * abs(value)


def aim_of(engine: "Engine", options: Options) -> Aim:
    sources = engine.sources
    by_default = "f1" if any(each != "none" or engine.can_tune(name) for name, each in sources.items()) else "roc_auc"
    costs = "expected_cost" if options.cost_fp is not None and not options.optimize else None
    metric = options.metrics[options.rank_by or costs or options.goal_metric or by_default]
    if metric.needs != "labels" and options.champion and not engine.has_scores(options.champion):
        metric = options.metrics["f1"]  # a champion must be beaten, and this one has only its labels to be judged by
    by_function = isinstance(metric.compute, Function) and engine.facts.positive is None  # no label has its own value
    optimum = metric.needs == "labels" and not metric.held_equal and not by_function
    tuned_for = metric.name if optimum else "f1" if options.cost_fp is None else "expected_cost"
    # Validation rows alone imply F1, which is no goal that the user set.
    unfixed = (
        "default",
        "none",
        "argmax",
        *["validation"] * (not options.optimize and metric.name != options.tuned_by_goal),
    )
    free = [name for name, source in sources.items() if source in unfixed and engine.can_tune(name)]
    aim = Aim(metric.name, tuned_for, _limits(engine, options, metric, tuned_for, free))
    if isinstance(metric.compute, AtCapacity):
        return replace(
            aim, thresholds={name: engine.filling(name, metric.compute.capacity) for name in free}, fills_capacity=True
        )
    if aim.limits:
        own = {
            name: engine.thresholds_meeting(name, aim.limits)
            for name in free
            if name != options.champion or sources[name] == "none"
        }
        return replace(aim, thresholds=own)
    tuned = dict(zip(free, for_each(lambda name: engine.tuned(name, tuned_for), free), strict=True))
    champion = tuned.get(options.champion or "")
    if champion and champion.gain.value < in_units(_MATERIAL, options.metrics[tuned_for], champion.value.value):
        del tuned[options.champion or ""]
    return replace(aim, thresholds={name: each.thresholds for name, each in tuned.items()})


def _limits(engine: "Engine", options: Options, metric: Metric, tuned_for: str, free: list[str]) -> list[Goal]:
    """A metric such as recall can be bought with alarms. Without a goal that limits those, the champion's rate does."""
    goal, targets = goal_of(options), len(engine.facts.targets)
    usable = [name for name, source in engine.sources.items() if source != "none" or name in free]
    if (
        not metric.held_equal
        or len(usable) < len(engine.sources)
        or not any(map(_has_both, engine.facts.class_sizes))
        or engine.facts.task == "multiclass"
    ):
        return []
    if goal and goal.constrained and (goal.kind == "recall") == (metric.held_equal == "recall"):
        return [goal] * targets
    moving = [name for name in free if name != options.champion or engine.sources[name] == "none"]
    shares = {
        name: engine.shares(name, engine.tuned(name, tuned_for).thresholds if name in moving else None)
        for name in usable
    }
    own = shares.get(options.champion or "") or max(shares.values(), key=_f1)
    rates = ratio(own.tp, own.tp + own.fn) if metric.held_equal == "recall" else ratio(own.fp, own.fp + own.tn)
    return [Goal(metric.held_equal, each) for each in np.nan_to_num(rates).tolist()]


def _has_both(size: ClassSize) -> bool:
    return bool(size.positive_rows and size.negative_rows)


def _f1(counts: Counts) -> float:
    return float(np.nan_to_num(ratio(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)).mean())


def compare_all(engine: "Engine", options: Options, make_review: MakeReview) -> Comparisons:
    aim, sources = aim_of(engine, options), engine.sources
    in_use = begin(lambda: make_review(engine, aim))
    stays = options.champion in aim.thresholds and sources[options.champion or ""] != "none"

    def at(thresholds: Mapping[str, dict[int, float]]) -> Standings:
        other_baseline = aim.metric == "expected_cost" and not options.cost_decides
        if not (thresholds or other_baseline or "cross_fitted" in sources.values()):
            return _standings(in_use())
        review = replace(make_review(engine.relabelled(thresholds, aim.metric), aim), in_use=in_use())
        # Cross-fitted labels were already judged on rows that did not choose their thresholds.
        return _standings(review) if thresholds else replace(_standings(in_use()), review=review)

    others = {name: each for name, each in aim.thresholds.items() if name != options.champion}
    retuned, challenge = together(lambda: at(aim.thresholds), lambda: at(others) if stays else None)
    return Comparisons(_standings(in_use()), retuned, challenge or retuned)


def _standings(review: Review) -> Standings:
    engine, aim = review.engine, review.aim
    if aim.limits:
        found = engine.at_limits(aim.metric, aim.limits)
    elif aim.metric == aim.tuned_for and "tuned" in engine.sources.values():
        found = engine.on_new_rows(aim.metric)
    else:
        values = {each.name: each.measures[aim.metric] for each in review.ranked}
        return Standings(review, review.contests[aim.metric], values)
    contest = rankings.contest(engine, found, review.folds, aim.metric, review.options, restated=True)
    return Standings(review, contest, {each.name: each.measures[aim.metric] for each in found.models})


def clear_gain(review: Review, model: str, metric: str, least: float) -> Tuned | None:
    """These are the model's best thresholds, if they gain clearly and at least this much over its labels."""
    if not review.model(model).has_labels or not review.engine.can_tune(model):
        return None
    found = review.engine.tuned(model, metric)
    low = found.gain.interval(review.options.confidence)[0] if found.gain.interval else math.nan
    return found if low > 0 and found.gain.value >= in_units(least, review.metrics[metric], found.value.value) else None

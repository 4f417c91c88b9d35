"""The finding of a slow decline, and the rules that compare a model with earlier builds."""

import math
from collections.abc import Iterator, Sequence

from reportgen._util.wording import number, sample
from reportgen.decision.review import BROKEN, Check, Observation, Review, RuleScope
from reportgen.engine.summaries import ModelSummary
from reportgen.options.rules import Rule
from reportgen.record.builds import Build
from reportgen.sections.changes.measure import since, unlike
from reportgen.stats.trend import Trend, is_gradual, trend

_FOLLOWED = ("f1", "roc_auc")
_WINDOW, _FEWEST_BUILDS = 26, 4
_MATERIAL_FALL = 0.01
_LOOKS = 3  # every build asks again, so each takes only a share of the risk


def slow_decline(review: Review) -> Iterator[Observation]:
    slides = {}
    for model in review.ranked:
        for metric in _FOLLOWED:
            if slide := _slide(review, model, metric):
                slides[model.name, metric] = slide
    for model in review.ranked:
        for metric in _FOLLOWED:
            if (model.name, metric) not in slides:
                continue
            fall, builds, gradual = slides[model.name, metric]
            if gradual and fall.falls(review.alpha, _LOOKS * len(slides), _MATERIAL_FALL):
                yield Observation(
                    model.name,
                    f"The {review.title(metric)} of {model.name} has slid by about {number(-fall.change)} over the last"
                    f" {builds} builds, a clear trend rather than one step.",
                    f"Find what drifts, and gate on {metric}.vs_best_previous.",
                    {"change": fall.change, "builds": builds},
                )
                break


def _slide(review: Review, model: ModelSummary, metric: str) -> tuple[Trend, int, bool] | None:
    """Return a metric's trend over the recent builds, how many builds it rests on, and whether it is gradual."""
    recent = review.history[1 - _WINDOW :]
    pairs = [since(review, build, model.name, metric) for build in recent]
    now = review.estimate(model, metric)
    series = [*(pair.before if pair and pair.after == now else None for pair in pairs), now]
    rows = [*(build.effective_rows for build in recent), review.facts.effective_rows]
    points = [
        (at, estimate.value, estimate.se**2, rows[at])
        for at, estimate in enumerate(series)
        if estimate and estimate.value is not None and estimate.se is not None
    ]
    if len(points) < _FEWEST_BUILDS or points[-1][0] < len(series) - 1:
        return None
    times, values, variances, sizes = zip(*points, strict=True)
    fitted = trend(times, values, variances, sizes)
    return (fitted, len(points), is_gradual(times, values, sizes)) if fitted else None


def _predecessor(review: Review, name: str, build: Build) -> str:
    """Return the earlier model that one must keep up with.

    A model that the user names follows its own past. Any other must match the model that the rules judged then, or a
    gate would pass by turning to a model that was always worse.
    """
    is_named = name in (review.options.candidate, review.options.champion)
    return build.judged if build.judged and not is_named else name


def _against(review: Review, name: str, rule: Rule, builds: Sequence[Build]) -> tuple[float, str]:
    """Return a model's change since the best of these builds, and a note on it."""
    if not builds:
        return math.nan, "there is no earlier report"
    sign = review.metrics[rule.metric].direction
    compared = [(since(review, build, name, rule.figure, _predecessor(review, name, build)), build) for build in builds]
    if pairs := [(pair, build) for pair, build in compared if pair]:
        pair, build = max(reversed(pairs), key=lambda entry: sign * (entry[0].before.value or 0))
        note = f"the change since report {build.id} of {build.time[:10]}"
        if (earlier := _predecessor(review, name, build)) != name:
            note += f", which judged {earlier}"
        if pair.as_given:
            note += ", before tuning, since the two did not tune the threshold alike"
        return (pair.after.value or 0) - (pair.before.value or 0), note
    latest = builds[-1]
    if obstacle := unlike(rule.metric, latest, review.options):
        return math.nan, f"the previous report has {obstacle}"
    if _predecessor(review, name, latest) not in latest.models:
        return math.nan, (
            f"the previous report has no model named {name}, only {sample(latest.models, 4)}; to give this one its"
            " earlier name, pass it as NAME=PATH"
        )
    return math.nan, "the previous report has no value"


def _last_passed(history: Sequence[Build]) -> Sequence[Build]:
    """Return the last build that passed or, until one has, the first, which had nothing to be compared with."""
    return [build for build in history if build.passed][-1:] or history[:1]


CHECKS = (Check(slow_decline, "warning", 114, BROKEN),)
SCOPES: dict[str, RuleScope] = {
    "vs_previous": lambda review, model, rule, _: _against(review, model.name, rule, review.history[-1:]),
    "vs_best_previous": lambda review, model, rule, _: _against(review, model.name, rule, review.history),
    "vs_last_passed": lambda review, model, rule, _: _against(review, model.name, rule, _last_passed(review.history)),
}

"""Each model's scores are sorted once. All that needs them is taken here, so that they can be let go."""

from collections.abc import Callable
from dataclasses import dataclass, field

from reportgen.engine.ranking import Scored, sort_scores
from reportgen.engine.score_measures import measure_class, measure_losses, measure_scores
from reportgen.engine.selective import reliability
from reportgen.engine.summaries import Aim, Asked, Reliability, Result
from reportgen.execution import progress
from reportgen.execution.threads import begin, for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.stats.arrays import Array
from reportgen.stats.bands import Bands, bands
from reportgen.stats.cut_tables import round_thresholds
from reportgen.stats.intervals import Measures
from reportgen.stats.tally import Tally


@dataclass(frozen=True)
class FromScores:
    measures: Measures
    per_class: dict[int, Measures] = field(default_factory=dict)
    from_tallies: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Study:
    """What one run's scores give. `from_scores` waits for passes that other work can share meanwhile."""

    grids: dict[int, Array]  # for each target, the thresholds that tuning may try
    from_scores: Callable[[], FromScores]


@dataclass(frozen=True)
class _Tallies:
    scored: Scored
    per_class: dict[int, Measures]
    bands: Bands | None

    @property
    def probability(self) -> bool:
        return self.scored.probability

    @property
    def tallies(self) -> dict[int, Tally]:
        return {at: ranked.tally for at, ranked in self.scored.ranked.items()}

    @property
    def pooled(self) -> Tally:
        return self.scored.pooled

    def for_each_class(self, function: Callable[[int], Result]) -> dict[int, Result]:
        targets = self.scored.data.targets
        return dict(zip(targets, for_each(function, targets), strict=True))  # tallies are too small for threads

    def reliability(self, target: int | None) -> Reliability:
        scored, data = self.scored, self.scored.data
        if target is None:
            return reliability(*scored.top_label, data.design)
        brier = self.per_class[target]["brier"].value
        scored, at = scored.alone(target)
        return reliability(scored.scores[at], scored.data.actual(at), scored.ranked[at], scored.data.design, brier)


def study_all(data: Predictions, aim: Aim, options: Options, asked: Asked) -> dict[str, Study]:
    """Sort each run's scores, and begin to measure all that no threshold changes."""
    progress.stage("Ranking the scores")
    metrics, compared = [options.metrics[name] for name in asked.names], asked.compared

    def study(model: Model) -> Study:
        losses = begin(lambda: measure_losses(data, model, metrics, compared, options))
        scored = sort_scores(data, model, True)

        def from_scores() -> FromScores:
            if scored is None:
                return FromScores(measure_scores(None, metrics, options.average, compared))
            measures, per_class, banded = together(
                lambda: measure_scores(scored, metrics, options.average, compared) | losses(),
                lambda: _class_measures(scored),
                lambda: _bands(scored),
            )
            if data.positive is not None:
                per_class = {data.positive: {name: measure.without_spread() for name, measure in measures.items()}}
            tallied = begin(lambda: asked.from_tallies(_Tallies(scored, per_class, banded)))
            return FromScores(measures, per_class, tallied)

        return Study(grids_of(scored, aim), begin(from_scores))

    # With more classes than models, the threads go to the classes: they divide more evenly, in less memory.
    size = 0 if len(data.targets) > len(data.models) else data.rows * len(data.targets)
    return dict(zip((model.name for model in data.models), in_parallel(study, data.models, size), strict=True))


def grids_of(scored: Scored | None, aim: Aim) -> dict[int, Array]:
    """Return, for each target, the thresholds that tuning may try."""
    if scored is None or scored.data.task == "multiclass":
        return {}
    data = scored.data
    count = 140 if len(data.models) * len(data.targets) <= 200 else 50
    return {
        at: round_thresholds(ranked.tally, count, aim.goal.limits, data.design.effective_rows)
        for at, ranked in scored.ranked.items()
    }


def _bands(scored: Scored) -> Bands | None:
    if scored.data.positive is None:
        return None
    scores, actual, ranked = scored.top_label
    return bands(ranked, scores, actual, scored.data.design) if ranked.tally.has_both_classes else None


def _class_measures(scored: Scored) -> dict[int, Measures]:
    """Measure each class against the rest, unless the task has a positive class."""
    data = scored.data
    if data.positive is not None:
        return {}
    targets, drawn = data.targets, len(data.classes) <= MOST_DRAWN_CLASSES
    measures = in_parallel(lambda at: measure_class(scored, at, with_recalibration=drawn), targets, data.rows)
    return dict(zip(targets, measures, strict=True))

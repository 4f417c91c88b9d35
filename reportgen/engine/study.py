"""Each model's scores are sorted once. All that needs them is taken here, so that they can be let go."""

from collections.abc import Callable
from dataclasses import dataclass, field

from reportgen.engine import labelling
from reportgen.engine.labelling import Labelling
from reportgen.engine.ranking import Scored, sort_scores
from reportgen.engine.score_measures import measure_class, measure_losses, measure_scores
from reportgen.engine.selective import reliability
from reportgen.engine.summaries import Asked, Cut, Keys, Reliability, Result
from reportgen.engine.threshold_variation import deviations
from reportgen.execution import progress
from reportgen.execution.threads import begin, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.stats.arrays import Array
from reportgen.stats.bands import Bands, bands
from reportgen.stats.intervals import Measures
from reportgen.stats.tally import Tally
from reportgen.stats.tuning import round_thresholds


@dataclass(frozen=True)
class FromScores:
    measures: Measures
    per_class: dict[int, Measures] = field(default_factory=dict)
    moves: dict[str, Array] = field(default_factory=dict)  # of each metric, as the thresholds are chosen again
    tallied: Callable[[], Keys] = dict


@dataclass(frozen=True)
class Study:
    """The functions wait for passes that other work can share meanwhile."""

    labelling: Labelling
    grids: dict[int, Array]  # for each target, the thresholds that tuning may try
    from_scores: Callable[[], FromScores]


@dataclass(frozen=True)
class _Tallies:
    scored: Scored
    cuts: dict[int, Cut]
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
        data = self.scored.data
        return dict(zip(data.targets, in_parallel(function, data.targets, data.rows), strict=True))

    def reliability(self, target: int | None) -> Reliability:
        scored, data = self.scored, self.scored.data
        if target is None:
            return reliability(*scored.top_label, data.design)
        brier = self.per_class[target]["brier"].value
        scored, at = scored.alone(target)
        return reliability(scored.scores[at], scored.data.actual(at), scored.ranked[at], scored.data.design, brier)


def study_all(data: Predictions, validation: Predictions | None, options: Options, asked: Asked) -> dict[str, Study]:
    progress.stage("Ranking the scores")
    split = labelling.cross_fitting_split(data, options) if options.goal and not validation else None
    metrics, compared = [options.metrics[name] for name in asked.names], asked.compared

    def study(model: Model) -> Study:
        cuts = labelling.cuts_known_in_advance(data, model, options, validation)
        losses = begin(lambda: measure_losses(data, model, metrics, compared, options))
        scored = sort_scores(data, model, True, {at: cut.threshold for at, cut in cuts.items()}, split)
        is_priced = data.costs is not None and options.tuned_by_goal == "expected_cost" and not cuts
        tuned_on = sort_scores(data.by_cost, model, False, None, split) if is_priced else scored
        decided = labelling.label(data, model, tuned_on, cuts, split, options)

        def from_scores() -> FromScores:
            if scored is None:
                return FromScores(measure_scores(None, metrics, options.average, compared))
            measures, per_class, banded, moves = together(
                lambda: measure_scores(scored, metrics, options.average, compared) | losses(),
                lambda: _class_measures(scored),
                lambda: _bands(scored),
                lambda: (
                    deviations(scored, tuned_on, decided.rechosen, asked.names, options)
                    if tuned_on and decided.rechosen
                    else {}
                ),
            )
            if data.positive is not None:
                per_class = {data.positive: {name: measure.without_spread() for name, measure in measures.items()}}
            tallied = begin(lambda: asked.from_tallies(_Tallies(scored, decided.cuts, per_class, banded)))
            return FromScores(measures, per_class, moves, tallied)

        tunable = scored.ranked if scored and data.task != "multiclass" else {}
        grids = {at: round_thresholds(each.tally, grid_size(data)) for at, each in tunable.items()}
        return Study(decided, grids, begin(from_scores))

    # With more classes than models, the threads go to the classes: they divide more evenly, in less memory.
    size = 0 if len(data.targets) > len(data.models) else data.rows * len(data.targets)
    return dict(zip((model.name for model in data.models), in_parallel(study, data.models, size), strict=True))


def grid_size(data: Predictions) -> int:
    return 140 if len(data.models) * len(data.targets) <= 200 else 50


def _bands(scored: Scored) -> Bands | None:
    if scored.data.positive is None:
        return None
    scores, actual, ranked = scored.top_label
    return bands(ranked, scores, actual, scored.data.design) if ranked.tally.has_both_classes else None


def _class_measures(scored: Scored) -> dict[int, Measures]:
    """Only a task with more than two classes has these."""
    data = scored.data
    targets, drawn = data.targets if data.positive is None else [], len(data.classes) <= MOST_DRAWN_CLASSES
    found = in_parallel(lambda at: measure_class(scored, at, with_recalibration=drawn), targets, data.rows)
    return dict(zip(targets, found, strict=True))

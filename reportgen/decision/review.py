"""The review that a section is given to measure and check, and what it gives back."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from reportgen._util.wording import EMPTY_LEVEL, OTHER_LEVELS, constant_answer, counted, in_run
from reportgen.decision.estimates import estimate
from reportgen.decision.rankings import Contest
from reportgen.engine.summaries import Aim, Facts, Level, ModelSummary, Tuned
from reportgen.execution.threads import begin
from reportgen.metrics.registry import Registry
from reportgen.options.goals import Goal
from reportgen.options.rules import Rule
from reportgen.options.values import Options
from reportgen.record.builds import Build
from reportgen.record.core import Estimate, ReadingDoubt, Severity
from reportgen.record.decision_file import Combination, DecisionFile
from reportgen.stats.intervals import Measure, Measures
from reportgen.stats.learning_curves import CurveRuns

if TYPE_CHECKING:
    from reportgen.engine.engine import Engine

FEW_EVENTS = 20
FEWEST_ROWS = 10
Result = TypeVar("Result")


@dataclass(frozen=True)
class Candidate:
    """A model that rules are checked against."""

    model: ModelSummary
    picked_from: int  # 1 if the user named it

    @property
    def name(self) -> str:
        return self.model.name

    def confidence(self, options: Options) -> float:
        """Return the level of the candidate's intervals.

        The best of several is flattered by the picking, so its bounds must hold for all of them at once.
        """
        return 1 - (1 - options.confidence) / self.picked_from


class Faulty(NamedTuple):
    model: str
    subject: str  # for a sentence
    summary: ModelSummary  # of the run, unless all have the fault


@dataclass(frozen=True)
class Review:
    engine: "Engine"
    options: Options
    rules: Sequence[Rule]
    ranked: Sequence[ModelSummary]  # best first, by the deciding metric
    as_given: Mapping[str, ModelSummary]  # each model before tuning
    subject: ModelSummary  # what the sections are about: the choice once there is one, and until then the leader
    contests: dict[str, Contest]
    folds: Sequence[Level]
    baseline: Measures
    baseline_labels: list[str]
    curves: Sequence[CurveRuns]
    history: Sequence[Build]  # oldest first
    doubts: Sequence[ReadingDoubt]
    combinations: Mapping[str, Combination]
    in_use: DecisionFile | None
    rival: str | None = None  # of the choice: the champion, or else the best of the others
    answers: dict[Callable[["Review"], object], Callable[[], object]] = field(default_factory=dict)  # for `once`

    @property
    def facts(self) -> Facts:
        return self.engine.facts

    @property
    def aim(self) -> Aim:
        return self.engine.aim

    @property
    def deciding(self) -> str:
        return self.aim.metric

    @property
    def contest(self) -> Contest:
        """The comparison on the deciding metric."""
        return self.contests[self.deciding]

    @property
    def error_metric(self) -> str:
        """The metric by which single errors are weighed: the goal's, unless that counts only one kind."""
        return "f1" if self.metrics[self.aim.goal.metric].held_equal else self.aim.goal.metric

    @property
    def metrics(self) -> Registry:
        return self.options.metrics

    @property
    def alpha(self) -> float:
        return 1 - self.options.confidence

    @property
    def baseline_answer(self) -> str:
        return constant_answer(self.baseline_labels, self.facts.task == "multilabel")

    def title(self, metric: str) -> str:
        return self.metrics.title(metric, None if self.facts.task == "binary" else self.options.average)

    def estimate(self, model: ModelSummary, metric: str) -> Estimate:
        return estimate(model.measures[metric], self.options.confidence)

    def beats_chance(self, model: ModelSummary) -> bool:
        """Return whether the interval of a model's AUC lies above 0.5."""
        low = self.estimate(model, "roc_auc").low
        return low is not None and low > 0.5

    @property
    def in_question(self) -> list[ModelSummary]:
        """The subject, and then the champion."""
        champion = [model for model in self.ranked if self.options.champion == model.name != self.subject.name]
        return [self.subject, *champion]

    def model(self, name: str) -> ModelSummary:
        return next(model for model in self.ranked if model.name == name)

    def faulty(self, has_fault: Callable[[ModelSummary], bool]) -> Iterator["Faulty"]:
        """Yield the models with this fault in any of their runs, since each run enters the means."""
        for model in self.ranked:
            runs = model.runs if len(model.runs) > 1 else {"": model}
            faulty_runs = [run for run, summary in runs.items() if has_fault(summary)]
            if len(faulty_runs) == len(runs):
                yield Faulty(model.name, model.name, model)
            elif faulty_runs:
                yield Faulty(model.name, in_run(model.name, faulty_runs[0]), runs[faulty_runs[0]])

    def once(self, question: Callable[["Review"], Result]) -> Result:
        """Return the answer to a question, which is worked out only for the first section or check that asks."""
        if question not in self.answers:
            self.answers[question] = begin(partial(question, self))
        return cast(Result, self.answers[question]())

    @property
    def trained_once(self) -> list[str]:
        """The models that have one run, if others have several."""
        once = [model.name for model in self.ranked if len(model.runs) < 2]
        return once if len(once) < len(self.ranked) else []

    def level_key(self, column: str | None, level: str | None) -> str | None:
        """Return what stands for a level in a finding's key. Ranges are cut anew in each build, so they go by place."""
        for partition in self.facts.partitions:
            if partition.column == column and partition.ranges and level in partition.levels:
                return level if level in (EMPTY_LEVEL, OTHER_LEVELS) else f"range {partition.levels.index(level) + 1}"
        return level

    def scarcest(self) -> tuple[str, float]:
        """Return the class in the truth that has the fewest independent rows, and how many."""
        sizes = zip(self.facts.classes, self.facts.events, strict=True)
        counts = [(name, events) for name, events in sizes if events or self.facts.task == "binary"]
        return min(counts, key=lambda entry: entry[1])


@dataclass(frozen=True)
class Observation:
    """What a check saw, what to do about it, and its subject: a model, column, level or class."""

    model: str | None
    message: str
    action: str
    evidence: dict[str, float | None] = field(default_factory=dict)
    column: str | None = None
    level: str | None = None
    label: str | None = None
    about: str | None = None  # stands for the level in the key, where the subject is more than one level
    harm: float = 0.0  # orders the findings of one check, worst first


@dataclass(frozen=True)
class Check:
    run: Callable[[Review], Iterator[Observation]]
    severity: Severity
    order: int  # among all checks; a cause comes before its symptoms
    explained_by: tuple[str, ...] = ()  # findings for the same model that make this one a mere symptom
    of_choice: bool = False  # it runs once the others have helped to choose

    @property
    def code(self) -> str:
        return self.run.__name__


# A model that has one of these findings is not checked for finer faults.
BROKEN = ("constant_model", "labels_contradict_scores", "reversed_scores", "duplicate_models")
# How a rule's suffix gets its value, and a note on that value.
RuleScope = Callable[[Review, Candidate, Rule, Measure], tuple[float, str]]


def end_of(measure: Measure, rule: Rule, confidence: float) -> float:
    """Return the figure that a rule tests: the value, or one end of its interval."""
    if rule.end is None:
        return measure.value
    if measure.interval is None:
        return math.nan
    low, high = measure.interval(confidence)
    return high if rule.end == "high" else low


def worst_level(
    review: Review, candidate: Candidate, rule: Rule, levels: Sequence[tuple[str, Level]]
) -> tuple[float, str]:
    """Return the candidate's worst value among some levels, and where it is. Each level comes with its column."""
    confidence, direction = candidate.confidence(review.options), review.metrics[rule.metric].direction
    values = []
    for column, level in levels:
        measure = level.measures[candidate.name][rule.metric]
        if measure.defined:
            size = f", only {counted(level.rows, 'row')}" if level.rows < FEWEST_ROWS else ""
            values.append((end_of(measure, rule, confidence), f"{column} = {level.name}{size}"))
    if not values:
        return math.nan, "no level has a value"
    value, where = min(values, key=lambda entry: -math.inf if math.isnan(entry[0]) else entry[0] * direction)
    skipped = f"; no value in {counted(len(levels) - len(values), 'level')}" if len(values) < len(levels) else ""
    return value, f"{'no interval ' if math.isnan(value) else ''}at {where}{skipped}"


def clear_gain(review: Review, model: str, metric: str, least: float) -> Tuned | None:
    """Return the model's best thresholds, if they gain clearly and at least this much over its labels."""
    if not review.model(model).has_labels or not review.engine.can_tune(model):
        return None
    tuned = review.engine.tuned(model, Goal(metric))
    low = tuned.gain.interval(review.options.confidence)[0] if tuned.gain.interval else math.nan
    return tuned if low > 0 and tuned.gain.value >= review.metrics[metric].in_units(least, tuned.value.value) else None

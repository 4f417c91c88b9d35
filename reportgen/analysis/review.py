"""This module holds the review that a section is given to measure and check, and what it gives back."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from reportgen._util.wording import constant_answer, counted, in_run
from reportgen.analysis.estimates import estimate
from reportgen.analysis.rankings import Contest
from reportgen.engine.summaries import Facts, Keys, Level, ModelSummary
from reportgen.execution.threads import begin
from reportgen.metrics.registry import Registry
from reportgen.options.rules import Rule
from reportgen.options.values import Options
from reportgen.record.builds import Build
from reportgen.record.core import Estimate, ReadingDoubt, Severity
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure, Measures
from reportgen.stats.learning_curves import CurveRuns

if TYPE_CHECKING:
    from reportgen.engine.engine import Engine

FEW_EVENTS = 20
FEWEST_ROWS = 10
Result = TypeVar("Result")


@dataclass(frozen=True)
class Candidate:
    model: ModelSummary
    picked_from: int  # 1 if the user named it

    @property
    def name(self) -> str:
        return self.model.name

    def confidence(self, options: Options) -> float:
        """The best of several is flattered by the picking, so its bounds must hold for all of them at once."""
        return 1 - (1 - options.confidence) / self.picked_from


class Faulty(NamedTuple):
    model: str
    subject: str  # for a sentence
    summary: ModelSummary  # of the run, unless all have the fault


@dataclass(frozen=True)
class Aim:
    """The choice is made by this."""

    metric: str  # decides between the models
    tuned_for: str  # what free thresholds make best
    limits: Sequence[Goal] = ()  # for each target, the operating point at which all models are compared
    thresholds: Mapping[str, dict[int, float]] = field(default_factory=dict)  # of the models that may have new ones
    fills_capacity: bool = False  # those thresholds flag as many rows as the metric counts


@dataclass(frozen=True)
class Standings:
    """The models are compared here on the aim's metric, as they would fare on new rows."""

    review: "Review"
    contest: Contest
    values: Measures  # by model


@dataclass(frozen=True)
class Review:
    engine: "Engine"
    options: Options
    rules: Sequence[Rule]
    ranked: Sequence[ModelSummary]  # best first, by `metric`
    metric: str  # leads the ranking
    deciding: str  # picks the candidate
    candidate: Candidate
    contests: dict[str, Contest]
    folds: Sequence[Level]
    baseline: Measures
    baseline_labels: list[str]
    curves: Sequence[CurveRuns]
    history: Sequence[Build]  # oldest first
    doubts: Sequence[ReadingDoubt]
    aim: Aim
    rival: str | None = None  # of the choice, in the review that is about it
    in_use: "Review | None" = None  # of the labels as the user has them, where these are others
    best_case: "Standings | None" = None  # the models at their own best thresholds, for the checks that exclude one
    answers: dict[Callable[..., Any], Callable[[], Any]] = field(default_factory=dict)

    @property
    def facts(self) -> Facts:
        return self.engine.facts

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

    @property
    def in_question(self) -> list[ModelSummary]:
        """The candidate comes first, and then the champion. In the review of the choice, that is the candidate."""
        return [
            self.candidate.model,
            *(each for each in self.ranked if self.options.champion == each.name != self.candidate.name),
        ]

    def model(self, name: str) -> ModelSummary:
        return next(each for each in self.ranked if each.name == name)

    def faulty(self, has_fault: Callable[[ModelSummary], bool]) -> Iterator["Faulty"]:
        """The models with this fault in any of their runs, since each run enters the means."""
        for model in self.ranked:
            runs = model.runs if len(model.runs) > 1 else {"": model}
            found = [run for run, each in runs.items() if has_fault(each)]
            if len(found) == len(runs):
                yield Faulty(model.name, model.name, model)
            elif found:
                yield Faulty(model.name, in_run(model.name, found[0]), runs[found[0]])

    def once(self, question: Callable[["Review"], Result]) -> Result:
        """Work that several sections, or a section's measuring and its checks, all need is done only once."""
        if question not in self.answers:
            self.answers[question] = begin(partial(question, self))
        return cast(Result, self.answers[question]())

    @property
    def trained_once(self) -> list[str]:
        """These models have one run, while others have several."""
        once = [each.name for each in self.ranked if len(each.runs) < 2]
        return once if len(once) < len(self.ranked) else []

    def scarcest(self) -> tuple[str, float]:
        """Return the class in the truth that has the fewest independent rows, and how many."""
        sizes = zip(self.facts.classes, self.facts.class_sizes, strict=True)
        counts = [
            (name, size.positive_units) for name, size in sizes if size.positive_units or self.facts.task == "binary"
        ]
        return min(counts, key=lambda entry: entry[1])


@dataclass(frozen=True)
class Measured:
    """A section adds these keys to the record, and to each model. A model's `per_class` holds keys for each class."""

    record: Keys = field(default_factory=dict)
    models: Mapping[str, Keys] = field(default_factory=dict)


@dataclass(frozen=True)
class Observation:
    """A check says what it saw, what to do about it, and its subject: a model, column, level or class."""

    model: str | None
    message: str
    action: str
    evidence: dict[str, float | None] = field(default_factory=dict)
    column: str | None = None
    level: str | None = None
    label: str | None = None
    harm: float = 0.0  # orders the findings of one check, worst first


@dataclass(frozen=True)
class Check:
    run: Callable[[Review], Iterator[Observation]]
    severity: Severity
    order: int  # among all checks; a cause comes before its symptoms
    explained_by: tuple[str, ...] = ()  # findings for the same model that make this one a mere symptom
    of_choice: bool = False  # it runs once the others have helped to choose, and at the chosen thresholds

    @property
    def code(self) -> str:
        return self.run.__name__


# A model that has one of these findings is not checked for finer faults.
BROKEN = ("constant_model", "labels_contradict_scores", "reversed_scores", "duplicate_models")
# How a rule's suffix gets its value, and a note on that value.
RuleScope = Callable[[Review, Rule, Measure], tuple[float, str]]


def worst_level(review: Review, rule: Rule, levels: Sequence[tuple[str, Level]]) -> tuple[float, str]:
    """This is about the candidate. Each level comes with its column."""
    confidence, direction = review.candidate.confidence(review.options), review.metrics[rule.metric].direction
    values = [
        (
            end_of(measure, rule, confidence),
            f"{column} = {level.name}" + f", only {counted(level.rows, 'row')}" * (level.rows < FEWEST_ROWS),
        )
        for column, level in levels
        if (measure := level.measures[review.candidate.name][rule.metric]).defined
    ]
    if not values:
        return math.nan, "no level has a value"
    value, where = min(values, key=lambda entry: -math.inf if math.isnan(entry[0]) else entry[0] * direction)
    skipped = f"; no value in {counted(len(levels) - len(values), 'level')}" if len(values) < len(levels) else ""
    return value, f"{'no interval ' if math.isnan(value) else ''}at {where}{skipped}"


def end_of(measure: Measure, rule: Rule, confidence: float) -> float:
    if rule.end is None:
        return measure.value
    return math.nan if measure.interval is None else measure.interval(confidence)[rule.end == "high"]

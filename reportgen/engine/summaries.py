"""The engine answers with these summaries. None of them holds a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeVar

import numpy as np

from reportgen.metrics.kinds import Task
from reportgen.options.goals import Goal
from reportgen.record.core import Count, LabelOrigin, LabelSource, Scale
from reportgen.stats.areas import ClassSize
from reportgen.stats.arrays import Array
from reportgen.stats.bands import Bands
from reportgen.stats.capacity import Capacity
from reportgen.stats.compare import Comparison
from reportgen.stats.counts import Counts
from reportgen.stats.intervals import Measure, Measures
from reportgen.stats.proportions import Cells
from reportgen.stats.tally import Tally

Result = TypeVar("Result")
Output = Literal["probabilities", "scores", "labels"]


@dataclass(frozen=True)
class Partition:
    """A division of the rows by the levels of a column, or by fold."""

    kind: str  # fold, or the option that names the column
    column: str
    levels: tuple[str, ...]
    ranges: bool = False  # of numbers, cut at their quantiles


@dataclass(frozen=True)
class Facts:
    """What is known before any model is measured."""

    models: int
    has_invalid_answers: bool
    has_reference: bool
    has_steps: bool
    has_features: bool
    task: Task
    classes: tuple[str, ...]
    positive: int | None
    targets: list[int]  # the classes that have scores and thresholds: the positive one of two, otherwise all
    rows: int
    distinct_rows: int
    dropped: int
    support: Array  # the weight of each class
    class_sizes: list[ClassSize]
    weighted: bool
    total_weight: float
    effective_rows: float
    units: int | None  # groups or repeated ids; None when rows are independent
    days_are_units: bool
    df: float
    partitions: tuple[Partition, ...]
    fingerprints: tuple[str, ...]  # with the ids, and without
    has_ids: bool
    truth_elsewhere: bool  # so the rows had to be paired with it
    validation_rows: int
    validation_overlap: int
    references: dict[str, str]  # of each protected column, the level that the others are compared with
    named_references: frozenset[str]  # the columns whose level the user named
    favourable: int | None
    # Under --prevalence, what each class's weights were multiplied by. Only what counts actual rows is free of them.
    class_factors: Array | None
    sampled_weights: bool

    def as_sampled(self, weight: Array, at: int | list[int] | Array) -> Array:
        """Take the factors of --prevalence out of a weight of the rows of a class, or an array of them."""
        if self.class_factors is None:
            return weight
        actual = np.asarray(weight / self.class_factors[at])
        return (actual if self.sampled_weights else np.rint(actual).astype(np.int64))[()]

    def per_repeat(self, counts: Array) -> Array:
        """Return counts as a mean over the repeats of a cross-validation, so that each row counts once."""
        return counts if self.distinct_rows == self.rows else counts / (self.rows / self.distinct_rows)

    @property
    def events(self) -> list[float]:
        """How many independent rows each class has. Days widen the intervals, but make no class rare."""
        return [size.positive_rows if self.days_are_units else size.positive_units for size in self.class_sizes]

    @property
    def plain(self) -> bool:
        return not self.weighted and self.units is None


@dataclass(frozen=True)
class Cut:
    threshold: float
    decision: LabelOrigin


@dataclass(frozen=True)
class Reliability:
    """A probability against whether it came true."""

    tally: Tally
    squares: Tally | None  # of the weights
    clustering: float
    brier: float
    p: Callable[[], float]  # of the test for miscalibration, which takes a pass of its own


class Scores(Protocol):
    """One model's tallies. They can be large, so they last only while the sections look at them."""

    @property
    def probability(self) -> bool: ...
    @property
    def tallies(self) -> dict[int, Tally]: ...
    @property
    def pooled(self) -> Tally: ...
    def reliability(self, target: int | None) -> Reliability:
        """Return the reliability of one class or, for None, of the likeliest."""

    @property
    def bands(self) -> Bands | None:
        """The bands of the scores, or None unless the task has two classes."""

    def for_each_class(self, function: Callable[[int], Result]) -> dict[int, Result]: ...


@dataclass(frozen=True)
class Asked:
    names: Sequence[str]  # the metrics to measure
    compared: Sequence[str]  # those to compare in pairs
    from_tallies: Callable[[Scores], object]  # the engine only hands the result back


@dataclass(frozen=True)
class ModelSummary:
    name: str
    output: Output
    source: LabelSource
    cuts: dict[int, Cut]  # by target class
    measures: Measures
    per_class: dict[str, Measures]
    cells: list[Cells]  # of each class against the rest; empty without labels
    invalid: dict[str, int]
    mends: dict[str, str]  # the class that each of some invalid answers is, but for punctuation or markup
    probability_sum: float | None
    negated: bool
    saved_as: Scale | None
    from_tallies: Callable[[], object]  # what the sections made of its tallies; None without scores
    runs: "dict[str, ModelSummary]" = field(default_factory=dict)  # with --run; `measures` are their means
    median_run: str | None = None  # the one that gives the counts, thresholds and curves
    expected: Counts | None = None  # of each class on new rows, where `measures` are not those of `cells`
    optimism: dict[str, float] = field(default_factory=dict)  # by metric: the counted value less the expected one

    @property
    def has_labels(self) -> bool:
        return self.source != "none"

    @property
    def is_tuned(self) -> bool:
        return self.source in ("tuned", "validation")

    @property
    def counted(self) -> Counts:
        """The four cells of each class, as counted on these rows."""
        return Counts(*np.array([cells.sums for cells in self.cells], float).T)


@dataclass(frozen=True)
class Assessment:
    models: list[ModelSummary]
    baseline_answer: list[str]  # of the best model that always gives the same one
    baseline: Measures
    comparisons: dict[str, Comparison]  # by metric, with the models in the order of `models`


@dataclass(frozen=True)
class Level:
    """The same metrics on part of the rows. Labels stay as they were decided on all rows."""

    name: str
    rows: int
    shares: Array  # of each class
    positive_rate: Measure | None
    measures: dict[str, Measures]  # by model
    rival: tuple[str, float] | None  # a model that is ahead of the leader here, and the p-value of its lead


@dataclass(frozen=True)
class Outcomes:
    """How one level fares, with one class against the rest."""

    name: str
    rows: int
    observed: Measure
    # By model: with labels, selection_rate, recall and fpr; with probabilities, `excess`, observed less predicted.
    measures: dict[str, Measures]


@dataclass(frozen=True)
class Automated:
    """The figures at the cut-off for the target accuracy."""

    cut: float | None  # None where no cut-off reaches the target
    best_promise: float  # the highest accuracy that some cut-off shows
    by_validation: bool
    coverage: Measure
    accuracy: Measure


@dataclass(frozen=True)
class Selective:
    tally: Tally  # by confidence, with the wrong rows as its positives
    sizes: Array  # how many independent, equally weighted rows the rows down to each bin are worth
    automated: Automated | None


@dataclass(frozen=True)
class Moved:
    rows: Count
    positives: Count
    rate: Measure


@dataclass(frozen=True)
class Swap:
    """What one model's labels change against another's."""

    fixed: Count
    broken: Count
    net: Measure  # as a share of the rows
    newly_flagged: Moved | None  # of two classes
    newly_cleared: Moved | None


@dataclass(frozen=True)
class ErrorCounts:
    wrong_by: list[Count]  # the rows that exactly 0, 1, 2, ... models get wrong
    both_wrong: list[list[Count]]  # for each two of the first models


@dataclass(frozen=True)
class Traits:
    """What a model's saved output is like."""

    constant: bool
    saves_baseline: bool  # its saved labels are the baseline's
    answers_as_baseline: bool
    lowest_score: float | None
    conflicts: int  # rows whose saved label no threshold, or no highest score, would give
    conflicts_among: int
    mendable: float  # the share of the rows that those answers would get right


@dataclass(frozen=True)
class Tuned:
    """A model's best thresholds for one metric, beside the labels that it has."""

    thresholds: dict[int, float]  # by target
    value: Measure  # to expect on new rows
    gain: Measure  # over its labels, with more for better; undefined if it has none
    losses: Array  # how much its labels lose against the best thresholds: on these rows, and then in each resample


@dataclass(frozen=True)
class Sweep:
    """A two-class model at each round threshold, from the highest down."""

    thresholds: Array
    shares: Counts  # of all the rows
    values: Array  # of the metric
    se: Array
    in_use: int | None


@dataclass(frozen=True)
class Condition:
    column: str
    levels: list[str] | None
    low: float | None = None
    high: float | None = None
    whole: bool = False  # the column holds whole numbers


@dataclass(frozen=True)
class Segment:
    kind: str  # weak, or behind the rival
    conditions: list[Condition]
    rows: int
    share: float
    share_of_errors: float  # this and the rest are of the rows that confirmed it
    harm: float
    there: Level
    elsewhere: Level


@dataclass(frozen=True)
class Search:
    segments: list[Segment]  # worst first
    features: int
    confirming_rows: int


@dataclass(frozen=True)
class Noise:
    rows: list[float]  # with wrong labels: the estimate, and the ends of its interval
    pairs: dict[tuple[int, int], float]  # by given and likelier class or, with several labels, by label and given value


@dataclass(frozen=True)
class Aim:
    """The metric that decides between the models, and the goal for their thresholds."""

    metric: str
    goal: Goal
    held_equal: str | None = None  # the rate that all models share, where the metric could be bought with it
    capacity: Capacity | None = None  # that free thresholds fill, in place of the goal

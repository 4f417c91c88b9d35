"""Each kind of computation says what it needs, and the engine supplies that. A new metric of a kind needs no code."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

from reportgen.stats.areas import AreaKind
from reportgen.stats.arrays import Array
from reportgen.stats.capacity import Capacity
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.intervals import Measure

Task = Literal["binary", "multiclass", "multilabel"]
Needs = Literal["labels", "scores", "probabilities"]
AVERAGES = ("macro", "micro", "weighted", "samples")


class Computation:
    needs: ClassVar[Needs] = "labels"


@dataclass(frozen=True)
class FromCounts(Computation):
    """A formula over one class's four counts. A Rate gets Wilson's interval, and any other formula the bootstrap's."""

    formula: Formula
    undefined: str  # why it can lack a value
    of_matrix: Formula | None = None  # with one label in each row, in place of an average over the classes
    matrix_is_macro: bool = False  # so that the rarest class moves it most
    set_by_truth: bool = False  # only the truth can leave it undefined, so averages skip such a class
    of_negatives: bool = False  # its denominator counts negative rows
    mirror: str = ""  # the metric of the other class that it equals, among two


@dataclass(frozen=True, kw_only=True)
class Expression(FromCounts):
    """A user's formula. Over several classes, `overall` takes their counts and gives each metric by name."""

    text: str
    overall: Callable[[Counts, Callable[[str], Array]], Array]


@dataclass(frozen=True)
class Function(Computation):
    """A user's function, which is called on the rows themselves. A saved report has only its name."""

    name: str
    call: Callable[..., object] | None = None
    stand_in: Formula | None = None  # for tuning the threshold between two classes


class FunctionOfScores(Function):
    needs = "scores"


@dataclass(frozen=True)
class AtCapacity(Computation):
    """Precision or recall among the rows with the highest scores."""

    needs = "scores"
    rate: Literal["precision", "recall"]
    capacity: Capacity


@dataclass(frozen=True)
class Answers:
    """A batch of rows: class codes or, for multilabel data, label-by-row matrices."""

    truth: Array
    labels: Array
    classes: int
    positive: int | None
    settings: tuple[float, ...]  # the values of the metric's options
    steps: Array | None = None  # of classes that have an order, each one's place


@dataclass(frozen=True)
class RowShare(Computation):
    """The share of the rows that a function marks."""

    marks: Callable[[Answers], Array]
    of_class: FromCounts | None = None


@dataclass(frozen=True)
class RowMean(Computation):
    """The mean of a value that each row has."""

    values: Callable[[Answers], Array]
    # The highest value of a row, from the metric's settings and the number of targets.
    ceiling: Callable[[tuple[float, ...], int], float] = lambda _settings, _targets: 1.0


@dataclass(frozen=True)
class FromMatrix(Computation):
    """A formula over confusion matrices of ordered classes. Their last column holds the answers that are no class."""

    formula: Callable[[Array, Array], Array]  # from the matrices, and each class's place
    undefined: str = ""


@dataclass(frozen=True)
class ScoreMean(Computation):
    """The mean of a value between 0 and 1 that each row has, from the truth and a score for each class."""

    needs = "scores"
    values: Callable[[Array, Array], Array]


@dataclass(frozen=True)
class FromTally(Computation):
    """An area, such as AUC, from the tally of the scores."""

    needs = "scores"
    area: AreaKind
    over_pairs_of_classes: bool = False
    scale: tuple[float, float] | None = None  # a factor and an offset


@dataclass(frozen=True)
class Loss(Computation):
    """The mean of a loss on a probability and its outcome."""

    needs = "probabilities"
    values: Callable[[Array, Array], Array]
    ceiling: float = 1.0
    of_true_class: bool = False  # for multiclass data; otherwise it is summed over the classes


@dataclass(frozen=True)
class Recalibration(Computation):
    """A coefficient of the logistic fit of the outcome on logit(p)."""

    needs = "probabilities"
    coefficient: Literal["slope", "intercept"]


@dataclass(frozen=True)
class FromReference(Computation):
    """How far the scores have moved from the model's reference scores."""

    needs = "scores"


@dataclass(frozen=True)
class Recorded(Computation):
    """A metric whose values are in a saved report, but which this version cannot compute."""


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Computation
    direction: int = 1  # 1: higher is better; -1: lower is better; 0: neither, so it cannot rank
    low: float = 0.0
    high: float = 1.0
    tasks: tuple[Task, ...] = ("binary", "multiclass", "multilabel")
    averaged: bool = False  # has a named form for each average, such as f1_micro
    other_names: tuple[str, ...] = ()
    # Flagging every row, or none, makes it perfect. So models are compared with this rate held equal.
    held_equal: Literal["fpr", "recall"] | None = None
    on_request: bool = False  # in the record only when an option names it
    settings: tuple[str, ...] = ()  # the options that it needs. It is in the record whenever they are given
    digits: int = 3
    name: str = ""  # the registry fills in these three
    base: str = ""  # for a named form, the metric that it averages
    average: str = ""

    @property
    def needs(self) -> Needs:
        return self.compute.needs

    def form(self, average: str) -> tuple[str, str]:
        """Return the plain metric and its average. Under the macro average, `f1` and `f1_macro` have the same form."""
        return self.base, self.average or average

    def merit(self, measure: Measure) -> float:
        """Return a key for sorting, lowest for the best. It is rounded, so that two ways of reaching one value tie."""
        return -round(measure.value, 12) * self.direction if measure.defined else math.inf

    def in_units(self, margin: float, value: float) -> float:
        """Return a margin in the metric's own units. For a cost and the like, it is a share of the value."""
        return margin if self.span <= 2 else margin * abs(value)

    @property
    def of_class(self) -> FromCounts | None:
        """How one class's counts give it, if they do."""
        compute = self.compute.of_class if isinstance(self.compute, RowShare) else self.compute
        return compute if isinstance(compute, FromCounts) else None

    @property
    def has_a_best_threshold(self) -> bool:
        compute = self.compute
        return (
            self.needs == "labels"
            and not self.held_equal
            and bool(self.direction)
            and not isinstance(compute, FromMatrix | Recorded)
        )

    @property
    def span(self) -> float:
        return self.high - self.low

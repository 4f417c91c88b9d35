"""The ways in which a metric can be computed. The engine knows these kinds, and no metric by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reportgen.stats.areas import AreaKind
from reportgen.stats.arrays import Array
from reportgen.stats.counts import Formula

Task = Literal["binary", "multiclass", "multilabel"]


@dataclass(frozen=True)
class FromCounts:
    """A formula over one class's four counts. A Rate gets Wilson's interval, and any other formula the bootstrap's."""

    formula: Formula
    undefined: str  # why it can lack a value
    of_matrix: Formula | None = None  # with one label in each row, in place of an average over the classes
    matrix_is_macro: bool = False  # so that the rarest class moves it most
    set_by_truth: bool = False  # only the truth can leave it undefined, so averages skip such a class
    of_negatives: bool = False  # its denominator counts negative rows
    mirror: str = ""  # the metric of the other class that it equals, among two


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
class RowShare:
    """The share of the rows that a function marks."""

    marks: Callable[[Answers], Array]
    of_class: FromCounts | None = None


@dataclass(frozen=True)
class RowMean:
    """The mean of a value that each row has."""

    values: Callable[[Answers], Array]
    ceiling: Callable[[tuple[float, ...], int], float] = lambda _settings, _targets: 1.0


@dataclass(frozen=True)
class FromMatrix:
    """A formula over confusion matrices of ordered classes, whose last column holds the answers that are no class."""

    formula: Callable[[Array, Array], Array]  # from the matrices, and each class's place
    undefined: str = ""


@dataclass(frozen=True)
class ScoreMean:
    """The mean of a value between 0 and 1 that each row has, from the truth and a score for each class."""

    values: Callable[[Array, Array], Array]


@dataclass(frozen=True)
class FromTally:
    area: AreaKind
    over_pairs_of_classes: bool = False
    scale: tuple[float, float] | None = None  # a factor and an offset


@dataclass(frozen=True)
class Loss:
    """The mean of a loss on a probability and its outcome."""

    values: Callable[[Array, Array], Array]
    ceiling: float = 1.0
    of_true_class: bool = False  # for multiclass data; otherwise it is summed over the classes


@dataclass(frozen=True)
class Recalibration:
    """A coefficient of the logistic fit of the outcome on logit(p)."""

    coefficient: Literal["slope", "intercept"]


@dataclass(frozen=True)
class FromReference:
    """How far the scores have moved from the model's reference scores."""


Computation = (
    FromCounts | RowShare | RowMean | FromMatrix | ScoreMean | FromTally | Loss | Recalibration | FromReference
)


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
    on_request: bool = False  # in the record only when an option names it
    settings: tuple[str, ...] = ()  # the options that it needs. It is in the record whenever they are given
    digits: int = 3
    base: str = ""  # for a named form, the metric that it averages
    average: str = ""

    @property
    def needs(self) -> Literal["labels", "scores", "probabilities"]:
        if isinstance(self.compute, FromCounts | RowShare | RowMean | FromMatrix):
            return "labels"
        return "scores" if isinstance(self.compute, FromTally | FromReference | ScoreMean) else "probabilities"

    @property
    def of_class(self) -> FromCounts | None:
        """How one class's counts give it, if they do."""
        compute = self.compute.of_class if isinstance(self.compute, RowShare) else self.compute
        return compute if isinstance(compute, FromCounts) else None

    @property
    def span(self) -> float:
        return self.high - self.low

"""What the inputs hand to the analysis: every model's answers on the same rows, in canonical order."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.metrics import Task
from reportgen.stats.areas import ClassSize, class_size
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.design import Design


@dataclass(frozen=True)
class Model:
    name: str
    scores: Array | None  # one row of scores for each of `Predictions.targets`
    labels: Array | None  # shaped like the truth; an answer that is no class has the code after the last class
    probability: bool = False
    argmax: bool = False  # the labels were not saved, but taken from the highest probability
    probability_sum: float | None = None  # what columns that look like probabilities add up to, if not to 1
    invalid: dict[str, int] = field(default_factory=dict)  # answers that are no class, commonest first, with their rows
    negated: bool = False  # a lower saved score means positive, so `scores` holds their negatives
    run_of: tuple[str, str] | None = None  # with --run, the algorithm and the run that this is

    @property
    def algorithm(self) -> str:
        """The name that the user knows it by."""
        return self.run_of[0] if self.run_of else self.name


@dataclass(frozen=True)
class Levels:
    """A column of categories."""

    names: tuple[str, ...]
    codes: Array
    from_strings: bool = False  # Python gave them as strings, even if they look like numbers

    def rows_by_level(self) -> list[Array]:
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes, minlength=len(self.names)))[:-1])


@dataclass(frozen=True)
class Predictions:
    task: Task
    classes: tuple[str, ...]
    positive: int | None
    truth: Array  # a class code for each row; for multilabel, a label-by-row matrix of booleans
    models: tuple[Model, ...]
    design: Design
    slices: dict[str, Levels] = field(default_factory=dict)
    folds: Levels | None = None
    has_ids: bool = False
    truth_elsewhere: bool = False  # no model's own table has the true labels
    spare_ids: Any = None  # those that only the labels file has
    # These two are kept only where an option needs them.
    ids: Any = None  # an Arrow array
    source_rows: Array | None = None  # each row's position in the input
    distinct_rows: int = 0  # fewer than the rows when repeated cross-validation shows a row again
    dropped: int = 0
    fingerprint: str = ""
    fingerprint_without_ids: str = ""  # to compare with a report that had none
    whole_support: Array | None = None  # for part of the rows, the support among all of them

    @property
    def rows(self) -> int:
        return self.design.rows

    @property
    def targets(self) -> list[int]:
        """The classes that have scores and thresholds: the positive one of two, otherwise all."""
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    @cached_property
    def support(self) -> Array:
        if self.task == "multilabel":
            return np.array([self.design.weighted(actual).sum() for actual in self.truth])
        return self.design.sums(self.truth, len(self.classes))

    @cached_property
    def pooled_classes(self) -> Array:
        """What a micro average runs over. A false alarm counts even where this slice has no such row."""
        support = self.support if self.whole_support is None else self.whole_support
        return (support > 0) | (self.task == "multilabel")

    @cached_property
    def class_sizes(self) -> list[ClassSize]:
        return [class_size(self.actual(index), self.design) for index in range(len(self.classes))]

    def actual(self, index: int) -> Array:
        return indicator(self.truth, index)

    def take(self, rows: Array) -> "Predictions":
        """These rows alone, with the scores but none of the other columns."""
        models = tuple(
            replace(model, scores=None if model.scores is None else model.scores.take(rows, 1), labels=None)
            for model in self.models
        )
        return Predictions(
            self.task,
            self.classes,
            self.positive,
            self.truth.take(rows, -1),
            models,
            self.design.take(rows),
            whole_support=self.support,
        )


@dataclass(frozen=True)
class Validation:
    data: Predictions
    overlap: int  # rows that are also test rows

"""What the inputs hand to the analysis: every model's answers on the same rows, in memory or streamed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from reportgen._util.caching import remembered
from reportgen.execution.threads import for_each
from reportgen.metrics.kinds import Task
from reportgen.record.core import Output, Scale
from reportgen.stats.areas import ClassSize, class_size
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.capacity import Capacity, Cutoff
from reportgen.stats.design import Column, Derived, Design, as_array
from reportgen.stats.shift import Reference

MODEL_COLUMNS = ("scores", "labels", "confidence", "mended")


@dataclass(frozen=True)
class Model:
    name: str
    scores: Column | None  # one row of scores for each of `Predictions.targets`
    labels: Column | None  # shaped like the truth; an answer that is no class has the code after the last class
    probability: bool = False
    argmax: bool = False  # the labels were not saved, but taken from the highest probability
    has_default_labels: bool = False  # they are only the usual cut of an estimator, so its threshold is free
    probability_sum: float | None = None  # what columns that look like probabilities add up to, if not to 1
    invalid: dict[str, int] = field(default_factory=dict)  # answers that are no class, commonest first, with their rows
    saved_as: Scale | None = None  # the scores were turned from these into probabilities
    negated: bool = False  # a lower saved score means positive, so `scores` holds their negatives
    run_of: tuple[str, str] | None = None  # with --run, the algorithm and the run that this is
    reference: Reference | None = None  # its scores in development
    confidence: Column | None = None  # in the saved label, where that was saved
    mends: dict[str, str] = field(default_factory=dict)  # answers that are a class but for punctuation or markup
    cutoffs: dict[Capacity, Cutoff] = field(default_factory=dict)  # among all the rows, for the metrics that need them
    mended: Column | None = None  # the labels, were those taken for their classes
    output: Output | None = None  # how it was saved
    cuts_in_use: tuple[float, ...] = ()  # the threshold of each target in the decision that is running

    @property
    def own_scores(self) -> Column:
        """The scores of a model that is known to have them."""
        assert self.scores is not None
        return self.scores

    @property
    def own_labels(self) -> Column:
        assert self.labels is not None
        return self.labels

    @property
    def algorithm(self) -> str:
        """The name that the user knows it by."""
        return self.run_of[0] if self.run_of else self.name


@dataclass(frozen=True)
class Levels:
    """A column of categories as it was read. The code -1 marks an empty cell."""

    names: tuple[str, ...]
    codes: Array
    from_strings: bool = False  # Python gave them as strings, even if they look like numbers
    counts: tuple[int, ...] | None = None  # of each level among all the rows, where `codes` are those of a sample

    def rows_by_level(self) -> list[Array]:
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes, minlength=len(self.names)))[:-1])


@dataclass(frozen=True)
class Division:
    """A division of the rows into a few levels: slices, periods, a protected attribute or folds."""

    names: tuple[str, ...]
    codes: Column
    ranges: bool = False  # each level is a range of numbers

    def rows_by_level(self) -> Sequence[Column]:
        levels = range(len(self.names))
        if not isinstance(self.codes, np.ndarray):
            return [Derived(partial(_rows_with, level), (self.codes,), kept=True) for level in levels]
        if len(levels) < 8:  # a few passes are faster than a sort
            return [_rows_with(level, self.codes) for level in levels]
        return Levels(self.names, self.codes).rows_by_level()


@dataclass(frozen=True)
class Feature:
    """A column of --features, in bins.

    Its codes number the levels and then the rarer ones together, or else the ranges. The next code marks a gap.
    """

    name: str
    levels: tuple[str, ...]
    cuts: tuple[float, ...]  # each is the upper end of a range
    codes: Column
    whole: bool = False  # it holds whole numbers

    @property
    def bins(self) -> int:
        return len(self.levels or self.cuts) + 2


def _rows_with(level: int, codes: Array) -> Array:
    return np.flatnonzero(codes == level)


@dataclass(frozen=True)
class Protected:
    references: dict[str, str]  # each column's level that the others are compared with
    named: frozenset[str]  # the columns for which the user named it
    favourable: int  # the class that people want


@dataclass(frozen=True)
class Predictions:
    task: Task
    classes: tuple[str, ...]
    positive: int | None
    truth: Column  # a class code for each row; for multilabel, a label-by-row matrix of booleans
    models: tuple[Model, ...]
    design: Design
    divisions: dict[tuple[str, str], Division] = field(default_factory=dict)  # as in Options, with any intersections
    features: tuple[Feature, ...] = ()
    costs: Column | None = None  # of two classes, what an error costs in each row, where a column says so
    protected: Protected | None = None
    folds: Division | None = None
    has_ids: bool = False
    truth_elsewhere: bool = False  # no model's own table has the true labels
    spare_ids: Any = None  # those that only the labels file has
    # These three are kept only where an option needs them.
    ids: Any = None  # an Arrow array
    source_rows: Array | None = None  # each row's position in the input
    kept: dict[str, Any] = field(default_factory=dict)  # the columns of --keep, as Arrow arrays
    steps: Array | None = None  # each class's place, where they have an order or may have
    distinct_rows: int = 0  # fewer than the rows when repeated cross-validation shows a row again
    dropped: int = 0
    fingerprint: str = ""
    fingerprint_without_ids: str = ""  # to compare with a report that had none
    whole_support: Array | None = None  # for part of the rows, the support among all of them
    known_sizes: list[ClassSize] | None = None  # where finding them again would take a pass
    by_row: Design | None = None  # where days are the units, the design without them
    as_sampled: Design | None = None  # under --prevalence, the design before each class was reweighted
    class_factors: Array | None = None  # and by what
    known: Array | None = None  # like a multilabel truth that has gaps; where this is false, so is the truth
    class_names: tuple[str, ...] = ()  # by number, where the truth was saved as numbers

    @property
    def rows(self) -> int:
        return self.design.rows

    @property
    def targets(self) -> list[int]:
        """The classes that have scores and thresholds: the positive one of two, otherwise all."""
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    @remembered
    def support(self) -> Array:
        weights = np.array([size.weights[1] for size in self.class_sizes])
        return weights if self.design.is_weighted else weights.astype(np.int64)

    @remembered
    def pooled_classes(self) -> Array:
        """What a micro average runs over. A false alarm counts even where this slice has no such row."""
        support = self.support if self.whole_support is None else self.whole_support
        return (support > 0) | (self.task == "multilabel")

    @remembered
    def class_sizes(self) -> list[ClassSize]:
        def of_class(index: int) -> ClassSize:
            design, actual = self.where_known(index, self.actual(index))
            return class_size(actual, design)

        return self.known_sizes or for_each(of_class, range(len(self.classes)))

    def class_named(self, given: str) -> str:
        """Return a class's name. One that was saved as a number answers to that too."""
        return {str(number): name for number, name in enumerate(self.class_names)}.get(given, given)

    @remembered
    def known_share(self) -> float:
        return 1.0 if self.known is None else self.design.sum(self.known.mean(0)) / self.design.total

    def where_known(self, label: int, *columns: Column) -> tuple[Any, ...]:
        """Return the design and the columns, without the rows on which this label is unknown."""
        if self.known is None:
            return self.design, *columns
        rows = np.flatnonzero(self.known[label])
        return self.design.take(rows), *(self.design.pick(column, rows) for column in columns)

    def design_of(self, label: int) -> Design:
        """Return the design with no weight on the rows where this label is unknown."""
        return self.design if self.known is None else self.design.reweighted(self.known[label].astype(float))

    def judged(self, labels: Column) -> Column:
        """Return the labels as they are judged: where the truth is unknown, no answer is wrong."""
        return labels if self.known is None else as_array(labels) & self.known

    def judged_scores(self, model: Model) -> Column:
        """Return the scores as they are judged.

        Where the truth is unknown, a score is the lowest of the others, so that it moves no threshold.
        """
        if self.known is None:
            return model.own_scores
        scores = as_array(model.own_scores)
        return np.where(self.known, scores, scores.min(1, where=self.known, initial=scores.max(), keepdims=True))

    def of_label(self, label: int, model: Model) -> "Predictions":
        """Return one label of one model, on the rows where it is known."""
        design, truth, scores = self.where_known(label, as_array(self.truth)[[label]], as_array(model.scores)[[label]])
        label_model = Model(model.name, scores, None, model.probability)
        return Predictions(self.task, (self.classes[label],), None, truth, (label_model,), design)

    def actual(self, index: int) -> Column:
        return self.design.column(partial(indicator, index=index), self.truth)

    def scores_of(self, model: Model) -> dict[int, Column]:
        """Return a model's scores, by target class."""
        scores = self.judged_scores(model)
        return {target: self.design.column(itemgetter(row), scores) for row, target in enumerate(self.targets)}

    def summary_score(self, scores: Column) -> Column:
        """Return one number for each row: the positive class's score, or else the highest."""
        return self.design.column(partial(np.max, axis=0) if self.positive is None else itemgetter(0), scores)

    @property
    def row_costs(self) -> Column:
        assert self.costs is not None
        return self.costs

    @remembered
    def by_cost(self) -> "Predictions":
        """The same rows, each weighted by what its error costs, so that the fewest errors are the lowest cost."""
        design = self.design.reweighted(self.design.column(partial(np.maximum, 1e-30), self.row_costs))
        weighted = replace(self, design=design, known_sizes=None)
        return replace(weighted, known_sizes=weighted.class_sizes)

    def at_prevalence(self, share: float) -> "Predictions":
        """Reweight the two classes, so that the positive one has this share of the same total."""
        wanted = np.where(np.arange(2) == self.positive, share, 1 - share)
        factors = wanted * self.design.total / self.support
        design = self.design.reweighted(self.design.column(factors.take, self.truth))
        by_row = None if self.by_row is None else self.by_row.reweighted(self.design.column(factors.take, self.truth))
        return replace(
            self, design=design, by_row=by_row, as_sampled=self.design, class_factors=factors, known_sizes=None
        )

    def take(self, rows: Column) -> "Predictions":
        """Return these rows alone, with the scores but none of the other columns."""
        design = self.design
        models = tuple(
            replace(
                model,
                scores=None if model.scores is None else design.pick(model.scores, rows),
                labels=None,
                confidence=None,
                mended=None,
            )
            for model in self.models
        )
        truth = design.pick(self.truth, rows)
        return Predictions(
            self.task,
            self.classes,
            self.positive,
            truth,
            models,
            design.take(rows),
            steps=self.steps,
            costs=None if self.costs is None else design.pick(self.costs, rows),
            whole_support=self.support,
            known=None if self.known is None else self.known[:, as_array(rows)],
            as_sampled=None if self.as_sampled is None else self.as_sampled.take(rows),
        )


@dataclass(frozen=True)
class Validation:
    data: Predictions
    overlap: int  # rows that are also test rows

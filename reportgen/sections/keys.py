"""The keys that sections add to the record, to a model and to a class. `record.py` gives their defaults."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypedDict, cast

from reportgen.engine.summaries import ModelSummary
from reportgen.record.builds import Build
from reportgen.record.core import Count, Estimate, Pair

if TYPE_CHECKING:  # the sections import this module
    from reportgen.sections.automation import Selective
    from reportgen.sections.bands import Band
    from reportgen.sections.calibration import Calibration
    from reportgen.sections.changes.record import Previous
    from reportgen.sections.comparison import RowsNeeded
    from reportgen.sections.curves import Curves
    from reportgen.sections.errors.record import Confusion, Errors, Recoverable
    from reportgen.sections.fairness.record import Disparity, ProtectedLevel
    from reportgen.sections.folds import Fold, FoldSpread
    from reportgen.sections.learning import LearningCurve
    from reportgen.sections.periods import Period
    from reportgen.sections.runs import Runs, Settling
    from reportgen.sections.segments import Segment, SegmentSearch
    from reportgen.sections.slices.record import Slice, SliceGap
    from reportgen.sections.stability import ScoreShift
    from reportgen.sections.suspects import Suspects
    from reportgen.sections.swaps import Swap
    from reportgen.sections.thresholds.record import BestF1, Gain, Histogram, OperatingPoint, Sweep


class ClassKeys(TypedDict, total=False):
    best_f1: BestF1
    sweep: Sweep | None
    calibration: Calibration | None


class ModelKeys(ClassKeys, total=False):
    curves: Curves | None
    bands: list[Band]
    ks_threshold: float | None
    cross_fitted_f1: Estimate | None
    operating_points: list[OperatingPoint]
    gains: list[Gain]
    histogram: Histogram | None
    selective: Selective | None
    as_sampled: dict[str, float | None]
    confusion: list[list[Count]] | None
    top_confusions: list[Confusion]
    taken_for: list[Confusion]
    confusion_order: list[int]
    recoverable: Recoverable | None
    net_benefit: dict[str, float]
    shift: ScoreShift | None


class RecordKeys(TypedDict, total=False):
    pairs: list[Pair]
    rows_needed: RowsNeeded | None
    swaps: list[Swap]
    runs: list[Runs]
    run_settling: Settling | None
    previous: Previous | None
    history: list[Build]
    sampled_prevalence: float | None
    errors: Errors | None
    slices: list[Slice]
    slice_gaps: list[SliceGap]
    fairness: list[Disparity]
    protected_levels: list[ProtectedLevel]
    favourable: str | None
    periods: list[Period]
    folds: list[Fold]
    fold_spreads: list[FoldSpread]
    fold_pairs: list[Pair]
    learning_curves: list[LearningCurve]
    segments: list[Segment]
    segment_search: SegmentSearch | None
    suspects: Suspects | None


@dataclass(frozen=True)
class Measured:
    """What a section adds to the record, and to each model."""

    record: RecordKeys = field(default_factory=lambda: RecordKeys())
    models: Mapping[str, ModelKeys] = field(default_factory=dict)


@dataclass(frozen=True)
class Tallied:
    """What a section takes from one model's ranked scores, for the model and for each class."""

    model: ModelKeys = field(default_factory=lambda: ModelKeys())
    classes: Mapping[str, ClassKeys] = field(default_factory=dict)

    def __or__(self, other: Tallied) -> Tallied:
        names = [*self.classes, *other.classes]
        classes = {name: self.classes.get(name, ClassKeys()) | other.classes.get(name, ClassKeys()) for name in names}
        return Tallied(self.model | other.model, classes)


def tallied(model: ModelSummary) -> Tallied:
    """Return what all the sections took from a model's scores. A model with only labels has nothing."""
    return cast(Tallied, model.from_tallies() or Tallied())

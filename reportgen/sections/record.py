"""The whole record: the envelope, with the keys of every section. A new key needs an empty default."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec

from reportgen.record import core
from reportgen.record.builds import Build
from reportgen.record.core import Conclusion, Count, Estimate, Pair
from reportgen.record.decision_file import Combination, DecisionFile
from reportgen.record.promise import Promise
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
from reportgen.sections.summary.record import Recommendation
from reportgen.sections.suspects import Suspects
from reportgen.sections.swaps import Swap
from reportgen.sections.thresholds.record import BestF1, Gain, Histogram, OperatingPoint, Sweep


class ClassResult(core.ClassResult, frozen=True, kw_only=True):
    best_f1: BestF1 | None = None
    sweep: Sweep | None = None
    calibration: Calibration | None = None


class ModelResult(core.ModelResult, frozen=True, kw_only=True):
    per_class: Mapping[str, ClassResult]
    curves: Curves | None = None
    bands: list[Band] = []  # from the highest scores down
    ks_threshold: float | None = None
    best_f1: BestF1
    cross_fitted_f1: Estimate | None = None
    sweep: Sweep | None = None
    operating_points: list[OperatingPoint] = []
    gains: list[Gain] = []
    histogram: Histogram | None = None
    selective: Selective | None = None
    as_sampled: dict[str, float | None] = {}  # the same labels, at the rows' own prevalence
    confusion: list[list[Count]] | None
    top_confusions: list[Confusion]
    taken_for: list[Confusion] = []  # the commonest confusion of each of the weakest classes
    confusion_order: list[int] = []  # of many classes, with those that it confuses side by side
    recoverable: Recoverable | None = None
    calibration: Calibration | None = None
    net_benefit: dict[str, float] = {}
    shift: ScoreShift | None = None


class Record(core.Record, frozen=True, kw_only=True):
    models: Annotated[Sequence[ModelResult], msgspec.Meta(min_length=1)]
    headline: str
    verdict: list[str]
    next_step: str
    recommendation: Recommendation
    pairs: list[Pair]
    rows_needed: RowsNeeded | None
    swaps: list[Swap] = []
    runs: list[Runs] = []
    run_settling: Settling | None = None
    previous: Previous | None  # the latest of `history`
    history: list[Build] = []
    sampled_prevalence: float | None = None  # where --prevalence restates the figures
    errors: Errors | None
    slices: list[Slice]
    slice_gaps: list[SliceGap]
    fairness: list[Disparity] = []
    protected_levels: list[ProtectedLevel] = []
    favourable: str | None = None
    periods: list[Period] = []  # oldest first
    folds: list[Fold]
    fold_spreads: list[FoldSpread]
    fold_pairs: list[Pair]
    learning_curves: list[LearningCurve]
    segments: list[Segment] = []  # worst first
    segment_search: SegmentSearch | None = None
    suspects: Suspects | None = None
    combinations: list[Combination] = []
    in_use: DecisionFile | None = None
    promise: Promise | None = None
    conclusions: dict[str, Conclusion] = {}  # by section

"""This is the whole record: the envelope, with the keys of every section. A new key needs an empty default."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, cast

import msgspec
from msgspec.structs import asdict, replace

from reportgen.record import core
from reportgen.record.builds import Build
from reportgen.record.core import Baseline, Conclusion, Count, Decision, Estimate, Metrics, Pair, Part, Ranking
from reportgen.sections.automation.record import AutomationConclusion, Selective
from reportgen.sections.bands.record import Band, BandsConclusion
from reportgen.sections.calibration.record import Calibration, CalibrationConclusion
from reportgen.sections.changes.record import ChangesConclusion, Previous
from reportgen.sections.comparison.record import ComparisonConclusion, RowsNeeded
from reportgen.sections.curves.record import Curves, CurvesConclusion
from reportgen.sections.data.record import DataConclusion
from reportgen.sections.errors.record import Confusion, Errors, ErrorsConclusion, Recoverable
from reportgen.sections.fairness.record import Disparity, FairnessConclusion, ProtectedLevel
from reportgen.sections.findings.record import FindingsConclusion
from reportgen.sections.folds.record import Fold, FoldsConclusion, FoldSpread
from reportgen.sections.learning.record import LearningConclusion, LearningCurve
from reportgen.sections.methods.record import MethodsConclusion
from reportgen.sections.periods.record import Period, PeriodsConclusion
from reportgen.sections.prevalence.record import PrevalenceConclusion
from reportgen.sections.runs.record import Runs, RunsConclusion, Settling
from reportgen.sections.segments.record import Segment, SegmentsConclusion, SegmentSearch
from reportgen.sections.slices.record import Slice, SliceGap, SlicesConclusion
from reportgen.sections.stability.record import ScoreShift, StabilityConclusion
from reportgen.sections.summary.record import Recommendation
from reportgen.sections.suspects.record import Suspects, SuspectsConclusion
from reportgen.sections.swaps.record import Swap, SwapsConclusion
from reportgen.sections.thresholds.record import BestF1, Gain, Histogram, OperatingPoint, Sweep, ThresholdsConclusion
from reportgen.sections.tradeoffs.record import TradeoffsConclusion


class Conclusions(Part, frozen=True):
    findings: FindingsConclusion | None = None
    comparison: ComparisonConclusion | None = None
    swaps: SwapsConclusion | None = None
    segments: SegmentsConclusion | None = None
    suspects: SuspectsConclusion | None = None
    runs: RunsConclusion | None = None
    tradeoffs: TradeoffsConclusion | None = None
    changes: ChangesConclusion | None = None
    curves: CurvesConclusion | None = None
    metrics: Conclusion | None = None
    bands: BandsConclusion | None = None
    thresholds: ThresholdsConclusion | None = None
    automation: AutomationConclusion | None = None
    prevalence: PrevalenceConclusion | None = None
    errors: ErrorsConclusion | None = None
    calibration: CalibrationConclusion | None = None
    slices: SlicesConclusion | None = None
    fairness: FairnessConclusion | None = None
    stability: StabilityConclusion | None = None
    periods: PeriodsConclusion | None = None
    folds: FoldsConclusion | None = None
    learning: LearningConclusion | None = None
    data: DataConclusion | None = None
    methods: MethodsConclusion | None = None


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


class AdvisedClass(Part, frozen=True, kw_only=True):
    metrics: Metrics
    counts: dict[str, Count] | None
    threshold: float | None
    decision: Decision | None


class AdvisedModel(Part, frozen=True, kw_only=True):
    """These keys of a model change with its threshold. The metrics are only those of labels."""

    name: str
    threshold: float | None
    decision: Decision
    metrics: Metrics
    per_class: dict[str, AdvisedClass]
    reversed: bool | None
    confusion: list[list[Count]] | None
    top_confusions: list[Confusion]
    selective: Selective | None = None
    as_sampled: dict[str, float | None] = {}


class Advised(Part, frozen=True, kw_only=True):
    """These keys of the record are measured again here, about the choice and with each model as it would be shipped."""

    models: list[AdvisedModel]
    baseline: Baseline
    rankings: dict[str, Ranking]
    pairs: list[Pair]
    errors: Errors | None
    slices: list[Slice]
    slice_gaps: list[SliceGap]
    periods: list[Period]
    folds: list[Fold]
    fold_spreads: list[FoldSpread]
    fold_pairs: list[Pair]
    runs: list[Runs]
    swaps: list[Swap] = []
    fairness: list[Disparity] = []
    protected_levels: list[ProtectedLevel] = []


class Record(core.Record, frozen=True, kw_only=True):
    models: Annotated[Sequence[ModelResult], msgspec.Meta(min_length=1)]
    verdict: list[str]
    next_step: str
    recommendation: Recommendation | None = None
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
    conclusions: Conclusions | None = None
    headline: str | None = None
    advised: Advised | None = None  # null where the choice is the candidate or the champion, with its labels in use


def as_advised(record: Record) -> Record:
    """A document shows this view, in which the choice takes the place of the candidate."""
    choice, advised = record.recommendation and record.recommendation.choice, record.advised
    if choice:
        own = {each.rule: each for each in choice.requirements}
        rules = (each for each in record.requirements if each.rule in own or each.is_on_findings)
        record = replace(record, candidate=choice.model, requirements=[own.get(each.rule, each) for each in rules])
    if advised is None:
        return record
    changed = {each.name: each for each in advised.models}

    def overlaid(whole: Any, part: AdvisedModel | AdvisedClass) -> Any:
        return replace(whole, **asdict(part) | {"metrics": whole.metrics | part.metrics})

    def model(whole: ModelResult) -> ModelResult:
        if (part := changed.get(whole.name)) is None:
            return whole
        classes = {name: overlaid(each, part.per_class[name]) for name, each in whole.per_class.items()}
        return replace(cast(ModelResult, overlaid(whole, part)), per_class=classes)

    return replace(record, **asdict(advised) | {"models": list(map(model, record.models))})

"""The record's structure. Saved reports are decoded into it, so a new field needs an empty default."""

from typing import Annotated, Any, Literal

import msgspec

from reportgen.metrics import Task

FORMAT = 1
Count = int | float  # rows, or a sum of weights
Severity = Literal["critical", "warning", "info"]
LabelSource = Literal["given", "validation", "cross_fitted", "saved", "default", "argmax", "none"]


class Part(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Estimate(Part, frozen=True, omit_defaults=True):
    value: float | None
    low: float | None
    high: float | None
    se: float | None
    method: str | None
    reason: str | None = None  # why there is no value, or no interval


Metrics = dict[str, Estimate]


class Decision(Part, frozen=True):
    """Where a model's labels come from."""

    source: LabelSource
    printed_threshold: float | None = None  # short, and cuts the rows exactly as the threshold does
    usual_range: tuple[float, float] | None = None  # of the thresholds chosen on random halves of the rows
    attainable: bool | None = None  # whether any threshold met the constraint where it was chosen
    achieved: Estimate | None = None  # the constrained rate on the test rows
    held: bool | None = None


class BestF1(Part, frozen=True):
    """Chosen on the rows that it is measured on, so optimistic."""

    value: float | None
    threshold: float | None
    printed_threshold: float | None = None
    reason: str | None = None


class Sweep(Part, frozen=True):
    """Exact points of the threshold sweep, thinned, from the lowest threshold up."""

    threshold: list[float]
    tp: list[Count]
    fp: list[Count]
    precision: list[float]
    recall: list[float]
    f1: list[float]
    fpr: list[float | None]
    positives: Count
    negatives: Count
    start: int  # the point of the threshold in use, or else of the best F1


class Curves(Part, frozen=True):
    fpr: list[float]
    tpr: list[float]
    recall: list[float]
    precision: list[float]


class OperatingPoint(Part, frozen=True):
    """Counts and cost are per 1,000 rows."""

    threshold: float
    notes: list[str]
    flagged: float
    caught: float
    missed: float
    false_alarms: float
    precision: float | None
    recall: float
    f1: float
    fpr: float
    cost: float | None


class Gain(Part, frozen=True):
    share: float
    gain: float
    lift: float


class Histogram(Part, frozen=True):
    """The share of each true class between the edges."""

    edges: list[float]
    positive: list[float]
    negative: list[float]


class ReliabilityStep(Part, frozen=True):
    start: float
    end: float
    observed: float
    low: float
    high: float


class Calibration(Part, frozen=True):
    brier: float  # miscalibration - discrimination + uncertainty
    miscalibration: float
    discrimination: float
    uncertainty: float
    steps: list[ReliabilityStep]
    p: float | None  # only where the miscalibration is large enough to matter; for multiclass, only the top label's


class ClassResult(Part, frozen=True):
    support: Count
    metrics: Metrics
    counts: dict[str, Count] | None = None  # tp, fp, fn, tn
    threshold: float | None = None
    decision: Decision | None = None
    best_f1: BestF1 | None = None
    sweep: Sweep | None = None
    calibration: Calibration | None = None


class Confusion(Part, frozen=True):
    actual: str
    predicted: str
    count: Count
    share: float  # of the actual class


class ModelResult(Part, frozen=True):
    name: str
    output: Literal["probabilities", "scores", "labels"]
    threshold: float | None
    decision: Decision
    confusion: list[list[Count]] | None
    top_confusions: list[Confusion]
    metrics: Metrics
    per_class: dict[str, ClassResult]
    best_f1: BestF1
    cross_fitted_f1: Estimate | None
    net_benefit: dict[str, float]
    sweep: Sweep | None
    curves: Curves | None
    operating_points: list[OperatingPoint]
    gains: list[Gain]
    histogram: Histogram | None
    calibration: Calibration | None
    invalid_answers: dict[str, int] = {}  # the commonest answers that are no class, with their rows
    reversed: bool | None = None  # true where a score at or below a threshold is positive


class Baseline(Part, frozen=True):
    """The best model that always gives the same answer."""

    answer: list[str]
    metrics: Metrics
    majority: str | None  # the commonest class
    majority_accuracy: float | None
    prevalence: float  # the chance level of precision
    net_benefit: dict[str, float]  # of treating all


class Ranking(Part, frozen=True):
    order: list[str]
    tied_with_best: list[str]
    ranks: dict[str, int]  # equal values share a rank


class Pair(Part, frozen=True):
    a: str
    b: str
    metric: str
    difference: float
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    method: str


class RowsNeeded(Part, frozen=True):
    a: str
    b: str
    metric: str
    difference: float
    rows: int | None  # null when there is no gap to confirm


class Finding(Part, frozen=True):
    code: str
    severity: Severity
    model: str | None
    message: str
    action: str
    evidence: dict[str, float | None]
    section: str


class Overlap(Part, frozen=True):
    a: str
    b: str
    both_wrong: Count
    either_wrong: Count


class SharedError(Part, frozen=True):
    id: str
    actual: str
    confidence: float | None  # the mean probability that the models put on a wrong answer


class Errors(Part, frozen=True):
    models: list[str]
    wrong_by: list[Count]  # the rows that exactly 0, 1, 2, ... models get wrong
    all_wrong: Count
    overlaps: list[Overlap]
    shared: list[SharedError]


class Slice(Part, frozen=True):
    column: str
    level: str
    rows: int
    positive_rate: float | None
    models: dict[str, Metrics]
    leader_loses_to: str | None
    clear_loss: bool  # the loss is significant, allowing for every level and rival
    weak_models: list[str]


class SliceGap(Part, frozen=True):
    column: str
    model: str
    metric: str
    gap: float
    lowest: str
    highest: str


class Fold(Part, frozen=True):
    fold: str
    rows: int
    models: dict[str, Metrics]


class FoldSpread(Part, frozen=True):
    model: str
    metric: str
    mean: float
    sd: float
    lowest: float
    highest: float
    wins: int  # folds in which it alone is best
    folds: int


class CurvePoint(Part, frozen=True):
    step: float
    train: float | None
    train_sd: float | None
    validation: float
    validation_sd: float | None


class Projection(Part, frozen=True):
    step: float
    gain: float
    low: float
    high: float


class LearningCurve(Part, frozen=True):
    model: str
    verdict: Literal["plateau", "improving", "worsening", "unclear"]
    points: list[CurvePoint]
    axis: Literal["train_size", "epoch"]
    measure: Literal["score", "error"]
    plateau_from: float | None
    gap: float | None
    fit: Literal["overfitting", "underfitting", "balanced"] | None
    projection: Projection | None
    best_epoch: float | None
    overfitting_from: float | None
    advice: str


class Requirement(Part, frozen=True):
    rule: str
    model: str
    value: float | None
    passed: bool
    note: str


class Change(Part, frozen=True):
    model: str
    metric: str
    before: float | None
    after: float | None
    change: float | None


class Previous(Part, frozen=True):
    id: str
    created: str
    rows: int
    same_test_set: bool
    matched_by_ids: bool  # without ids, "same" means only the same true labels
    leader: str | None
    changes: list[Change]
    added: list[str]
    removed: list[str]


class StudyDesign(Part, frozen=True):
    total_weight: Count
    effective_rows: float
    groups: int | None
    distinct_rows: int
    absent_classes: list[str]


class InputFile(Part, frozen=True):
    path: str | None  # null for data that was in memory
    sha256: str | None
    rows: int
    role: str
    name: str
    named: bool  # the name was given, not taken from the path
    columns: dict[str, str]  # how each column was read
    layout: str = ""
    bases: dict[str, str] = {}  # what each of those readings rests on


class ReadingDoubt(Part, frozen=True):
    cause: str
    cure: str


class ReadingPlan(Part, frozen=True):
    """What `columns` and `bases` do not say about how the inputs were read."""

    join: str | None  # what paired the rows of several inputs
    flags: list[str]  # that pin what was not given
    doubts: list[ReadingDoubt]


class Provenance(Part, frozen=True):
    inputs: list[InputFile]
    options: dict[str, Any]
    versions: dict[str, str]
    time: Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
    fingerprint: str
    has_ids: bool
    rows_dropped: int
    notices: list[str]
    plan: ReadingPlan | None = None


class Document(Part, frozen=True):
    logo: Annotated[str, msgspec.Meta(pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]*$")] | None
    stylesheet: str | None
    templates_sha256: str | None


class Record(Part, frozen=True):
    """A reportgen report."""

    format: int
    id: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]*$")]
    task: Task
    rows: int
    classes: list[str]
    positive: str | None
    average: str | None
    verdict: list[str]
    next_step: str
    rank_by: str
    champion: str | None
    candidate: str
    models: Annotated[list[ModelResult], msgspec.Meta(min_length=1)]
    baseline: Baseline
    rankings: dict[str, Ranking]
    pairs: list[Pair]
    rows_needed: RowsNeeded | None
    findings: list[Finding]
    errors: Errors | None
    slices: list[Slice]
    slice_gaps: list[SliceGap]
    folds: list[Fold]
    fold_spreads: list[FoldSpread]
    fold_pairs: list[Pair]
    learning_curves: list[LearningCurve]
    requirements: list[Requirement]
    previous: Previous | None
    design: StudyDesign
    document: Document
    provenance: Provenance

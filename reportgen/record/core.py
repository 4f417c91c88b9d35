"""The record's envelope, to which sections/record.py adds the keys of each section.

Saved reports are decoded into these types, so a new field needs a default of None or an empty list or dict.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec

from reportgen.metrics.kinds import Task
from reportgen.options.rules import most_open
from reportgen.options.table import Disposition

FORMAT = 2
Count = int | float  # rows, or a sum of weights
Severity = Literal["critical", "warning", "info"]
# "tuned" is on the test rows. "cross_fitted" labels each row at a threshold that other rows chose.
LabelSource = Literal["given", "validation", "cross_fitted", "saved", "default", "argmax", "none", "tuned", "in_use"]

MOST_DRAWN_CLASSES = 50  # past this, a class has no curves of its own, and there is no confusion matrix


class Part(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Conclusion(Part, frozen=True, kw_only=True):
    """The sentence that opens a section."""

    sentence: str = ""


class Estimate(Part, frozen=True, omit_defaults=True):
    value: float | None
    low: float | None
    high: float | None
    se: float | None
    method: str | None
    reason: str | None = None  # why there is no value, or no interval


Metrics = dict[str, Estimate]


class Definition(Part, frozen=True):
    """A metric that is not built in is shown by this, wherever the report is opened."""

    title: str
    direction: int = 1  # 1 where higher is better, and -1 where lower is
    digits: int = 3
    formula: str | None = None
    function: str | None = None  # its name, since a report holds no code
    on: Literal["labels", "scores"] | None = None  # what that function takes


class LabelOrigin(Part, frozen=True):
    """Where a model's labels come from."""

    source: LabelSource
    printed_threshold: float | None = None  # short, and cuts the rows exactly as the threshold does
    usual_range: tuple[float, float] | None = None  # of the thresholds that resamples of the rows choose
    attainable: bool | None = None  # whether the rows that chose it show that it meets the limits
    promised: dict[str, float] = {}  # by limited rate, the value that those rows can promise
    tied_share: float | None = None  # of the rows that tie just below the threshold, what a capacity has room for


class ClassResult(Part, frozen=True, kw_only=True):
    support: Count
    metrics: Metrics
    counts: dict[str, Count] | None = None  # tp, fp, fn, tn
    expected_counts: dict[str, float] | None = None  # the same on as many new rows, where `metrics` rest on these
    threshold: float | None = None
    decision: LabelOrigin | None = None


Scale = Literal["percentages", "logarithms", "logits"]  # of saved scores that stand for probabilities


class AsGiven(Part, frozen=True, kw_only=True):
    """A tuned model's figures at its saved labels, or at 0.5. Raw scores have neither, so theirs are null."""

    threshold: float | None
    decision: LabelOrigin
    confusion: list[list[Count]] | None
    metrics: Metrics
    per_class: dict[str, ClassResult]


class ModelResult(Part, frozen=True, kw_only=True):
    name: str
    output: Literal["probabilities", "scores", "labels"]
    threshold: float | None
    decision: LabelOrigin
    metrics: Metrics  # to expect on new rows
    per_class: Mapping[str, ClassResult]
    as_given: AsGiven | None = None
    invalid_answers: dict[str, int] = {}  # the commonest answers that are no class, with their rows
    reversed: bool | None = None  # true where a score at or below a threshold is positive
    saved_as: Scale | None = None  # its scores and thresholds are given as probabilities all the same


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


class Finding(Part, frozen=True):
    code: str
    severity: Severity
    model: str | None
    message: str
    action: str
    evidence: dict[str, float | None]
    section: str
    key: str | None = None  # the code and the subject: the model and these three
    column: str | None = None
    level: str | None = None
    label: str | None = None  # a class
    disposition: Disposition | None = None
    expired: Disposition | None = None  # an answer whose last day came before the report's


class Requirement(Part, frozen=True):
    rule: str
    model: str
    value: float | None
    passed: bool
    note: str

    @property
    def is_on_findings(self) -> bool:
        return most_open(self.rule) is not None


class StudyDesign(Part, frozen=True):
    total_weight: Count
    effective_rows: float
    groups: int | None
    distinct_rows: int
    absent_classes: list[str]
    days: int | None = None  # or periods, where they differ so much that they are the units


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


class EngineUsed(Part, frozen=True):
    """The bounds hold for every AUC and every average precision in the report, whatever the order within each bin."""

    name: Literal["memory", "stream", "spark"]
    roc_auc_error: float = 0.0
    average_precision_error: float = 0.0


class Output(Part, frozen=True, kw_only=True, omit_defaults=True):
    """How one model's predictions were saved, and how they become its scores."""

    model: str
    gives: Literal["probabilities", "scores", "labels"]
    saved_as: Scale | None = None
    complement: bool = False  # the score is 1 less the saved probability
    reversed: bool = False  # a score at or below the threshold is positive
    is_difference: bool = False  # of two raw scores, the positive class's less the other's
    confidence_is_score: bool = False  # of two classes, 1 less the confidence is the other's probability
    has_usual_labels: bool = False  # its saved labels were those of the highest score, or of 0.5
    usual_range: tuple[float, float] | None = None  # of eight in ten raw scores
    order: list[str | None] = []  # the class of each saved score, in a list or in `score_columns`
    aliases: dict[str, str] = {}  # other spellings of the classes
    label_columns: list[str] = []
    score_columns: list[str] = []
    confidence_column: str | None = None


class Provenance(Part, frozen=True):
    inputs: list[InputFile]
    options: dict[str, Any]
    versions: dict[str, str]
    time: Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
    fingerprint: str
    has_ids: bool
    rows_dropped: int
    notices: list[str]
    plan: ReadingPlan
    engine: EngineUsed
    outputs: list[Output] = []  # of the models that give the choice its answers


class Document(Part, frozen=True):
    logo: Annotated[str, msgspec.Meta(pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]*$")] | None
    stylesheet: str | None
    templates_sha256: str | None


class Record(Part, frozen=True, kw_only=True):
    format: int
    id: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]*$")]
    task: Task
    rows: int
    classes: list[str]
    positive: str | None
    average: str | None
    rank_by: str
    champion: str | None
    candidate: str  # the model that the rules judged
    models: Sequence[ModelResult]
    baseline: Baseline
    rankings: dict[str, Ranking]
    findings: list[Finding]
    requirements: list[Requirement]
    design: StudyDesign
    document: Document
    provenance: Provenance
    definitions: dict[str, Definition] = {}
    original: dict[str, Any] | None = None  # of a migrated report, the record as it was saved

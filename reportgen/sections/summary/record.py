"""The types that page one adds to the record."""

from typing import Literal

from reportgen.record.core import Estimate, LabelSource, Part, Requirement
from reportgen.record.decision_file import Line

Kind = Literal["adopt", "keep", "undecided", "reject"]


class Standing(Part, frozen=True, kw_only=True):
    """How one model compares with the choice on the deciding metric."""

    model: str
    gap: Estimate | None  # its value less the choice's
    could_be_best: bool
    clearly_worse: bool  # than the choice, allowing for all the pairs
    failed_rules: list[str]


class ChoiceSweep(Part, frozen=True, kw_only=True):
    """The chosen model is cut at each of some round thresholds here, from the one that flags most."""

    metric: str
    threshold: list[float]
    caught: list[float]  # these two per 1,000 rows
    false_alarms: list[float]
    value: list[float | None]
    low: list[float | None]
    high: list[float | None]


class Choice(Part, frozen=True, kw_only=True):
    model: str
    threshold: float | None  # null for saved labels, many classes, or a threshold for each label
    metric: str
    value: float  # to expect on new rows
    could_lose: float  # the most that another model or threshold is likely to gain over it
    low: float | None
    high: float | None
    printed_threshold: float | None
    thresholds: dict[str, float]  # by label
    source: LabelSource
    conditions: list[str]  # the codes of the findings that must be cleared first
    requirements: list[Requirement]
    rival: str | None  # the champion, or else the best of the others
    held_equal: str | None  # one model's rate, at which the others' thresholds were set, as in fpr<=0.1
    gain: Estimate | None  # its value less the champion's with its labels as given
    gain_from_threshold: float | None  # the same for the champion at its own best threshold
    cost_ratio: tuple[float, float] | None  # how many false alarms a miss costs where this threshold is right
    sweep: ChoiceSweep | None
    saving: Estimate | None = None  # of cost per 1,000 rows, against flagging nothing
    saving_on_champion: Estimate | None = None
    margin_gave_up: float | None = None  # of the goal's metric, to be sure of the limits
    calibration: dict[str, Line] = {}  # where its probabilities need it, as in the decision file


class Recommendation(Part, frozen=True):
    """The headline, the verdict and the next step are worded from this."""

    kind: Kind
    model: str | None  # to adopt, keep or reject; if undecided, the one in question, and null in a tie
    metric: str  # that decides
    threshold: float | None
    reasons: list[str]  # codes; the first settles the kind
    contenders: list[str]  # the models that can be offered and that no other of those clearly beats
    not_offered: dict[str, str]  # the code of the finding that excludes each, rule_failed or no_gain
    unranked: list[str]  # without a value of the metric
    choice: Choice | None = None
    standings: list[Standing] = []  # best first

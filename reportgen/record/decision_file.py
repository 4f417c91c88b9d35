"""The decision file: what gives the chosen model's answers, and what the report promised of them.

Saved files are decoded into these types, so a new field needs a default.
"""

from typing import Annotated, Any, Literal

import msgspec

from reportgen._util.errors import InputError
from reportgen.metrics.kinds import Task
from reportgen.record.core import Output, Part

FORMAT = 1


class Line(Part, frozen=True):
    """A logistic curve: the probability is 1 / (1 + exp(-(intercept + slope * x)))."""

    intercept: float
    slope: float


class Ingredient(Part, frozen=True):
    """One model of a combination, and what puts it on the common scale."""

    model: str
    reads: Literal["probabilities", "scores", "confidence"]
    lines: Annotated[list[Line], msgspec.Meta(min_length=1)]  # one, or one for each class


class Recipe(Part, frozen=True, omit_defaults=True):
    """How several models give one set of probabilities."""

    kind: Literal["mean", "cascade"]
    parts: Annotated[list[Ingredient], msgspec.Meta(min_length=2)]
    pass_on_from: float | None = None  # the first model's doubt at which a cascade asks the second


class Combination(Part, frozen=True, kw_only=True):
    """An entry that --combine, or the decision in use, added to the comparison."""

    name: str
    recipe: Recipe
    chosen_on: Literal["validation", "cross_fitted", "in_use"]
    passed_on: float | None  # the share of the rows that reach a cascade's second model
    numbers: dict[str, float]  # its costs, from those of its parts in [models]


class Promised(Part, frozen=True):
    value: float
    low: float | None
    high: float | None


class Goal(Part, frozen=True):
    metric: str
    limits: list[str]


class Costs(Part, frozen=True):
    """Each is a number, or the column that gives it."""

    false_alarm: float | str
    miss: float | str


class DecisionFile(Part, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    format: int
    report: str  # its id
    model: str
    version: str | None
    task: Task
    classes: Annotated[list[str], msgspec.Meta(min_length=1)]
    positive: str | None
    labels_from: Literal["threshold", "highest", "saved"]
    threshold: float | None
    thresholds: dict[str, float] = {}  # by label
    refer_under: float | None = None  # a less confident answer goes to a person
    calibration: dict[str, Line] = {}  # by class; with many classes, under "answer"
    combination: Recipe | None = None
    outputs: Annotated[list[Output], msgspec.Meta(min_length=1)]
    goal: Goal
    costs: Costs | None
    confidence: Annotated[float, msgspec.Meta(ge=0.5, lt=1)]
    promised: dict[str, Promised]
    share_of_positives: float | None
    effective_rows: Annotated[float, msgspec.Meta(gt=0)]
    compared_with: list[str] = []
    options: dict[str, Any] = {}  # of the build, which --in-use and apply take over

    @property
    def positive_code(self) -> int | None:
        """The place of the positive class among the classes."""
        return None if self.positive is None else self.classes.index(self.positive)

    @property
    def targets(self) -> list[str]:
        """The classes that have scores: the positive one of two, and otherwise all."""
        return self.classes if self.positive is None else [self.positive]

    @property
    def cuts(self) -> list[float]:
        """The threshold of each target, as it compares with scores in which higher means positive."""
        sign = -1 if self.combination is None and self.outputs[0].reversed else 1
        cuts = [self.thresholds.get(label, self.threshold) for label in self.targets]
        return [sign * cut for cut in cuts if cut is not None]


ANSWER = "answer"  # the key of the calibration of a confidence


def encode(decision: DecisionFile) -> bytes:
    return msgspec.json.format(msgspec.json.encode(decision), indent=2) + b"\n"


def decode(content: object, origin: str) -> DecisionFile:
    """Check the JSON values of a decision file, and return them as one."""
    if not isinstance(content, dict) or type(content.get("format")) is not int or content["format"] < 1:
        raise damaged(origin, "it has no format")
    if content["format"] > FORMAT:
        raise InputError(
            f"{origin}: the decision has format {content['format']}, newer than the {FORMAT} that this version reads."
            " Upgrade reportgen."
        )
    try:
        decision = msgspec.convert(content, DecisionFile)
    except msgspec.ValidationError as error:
        raise damaged(origin, error) from None
    if fault := _fault(decision):
        raise damaged(origin, fault)
    return decision


def damaged(origin: str, cause: object) -> InputError:
    return InputError(
        f"{origin}: this is not a decision file, or a damaged one ({cause}). Write it again with --decision."
    )


def _fault(decision: DecisionFile) -> str | None:
    """Return how the keys contradict each other, if they do."""
    recipe, classes = decision.combination, decision.classes
    parts = [part.model for part in recipe.parts] if recipe else [decision.model]
    if parts != [output.model for output in decision.outputs]:
        return "its outputs are not those of its model"
    if decision.task == "binary" and (len(classes) != 2 or decision.positive not in classes):
        return "its positive class is not one of two classes"
    if decision.task != "binary" and decision.positive is not None:
        return "only two classes have a positive one"
    if decision.labels_from == "threshold" and len(decision.cuts) != len(decision.targets):
        return "a threshold is missing"
    if recipe and recipe.kind == "cascade" and recipe.pass_on_from is None:
        return "its cascade has no cut"
    allowed = {"binary": [1], "multiclass": [1, len(classes)], "multilabel": [len(classes)]}[decision.task]
    if recipe and any(len(part.lines) not in allowed for part in recipe.parts):
        return "its combination lacks a label"
    return None

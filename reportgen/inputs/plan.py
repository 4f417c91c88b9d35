"""The plan: how each table will be read.

The deciding stage makes it, and the loading stage follows it.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum

from reportgen._util.errors import InputError
from reportgen.inputs.table import Table
from reportgen.options.values import Options, typed
from reportgen.record.core import Scale


class Basis(IntEnum):
    """What a reading rests on, from the weakest up."""

    PLACE = 1  # the wide layout, or the only column of a file
    WEAK_NAME = 2
    NAME = 3
    OUR_NAME = 4
    TOOL = 5
    FLAG = 6

    @property
    def words(self) -> str:
        return {Basis.PLACE: "layout", Basis.TOOL: "tool's layout", Basis.FLAG: "flag"}.get(self, "name")


@dataclass(frozen=True)
class ModelColumns:
    name: str | None = None  # None: the model is named after its input
    prediction: str | None = None
    score: str | None = None  # one score, or a list of them in each cell
    confidence: str | None = None  # the probability of the predicted class
    gives_score: bool = True  # of two classes, 1 less that confidence is the probability of the other
    class_scores: dict[str, str] = field(default_factory=dict)  # class to column
    label_predictions: dict[str, str] = field(default_factory=dict)  # multilabel
    ranked: dict[str, str] = field(default_factory=dict)  # the column of each place's class, to that of its score
    label_order: tuple[str, ...] = ()  # multilabel: as the columns stand in the table
    saved_as: Scale | None = None
    has_default_labels: bool = False
    in_unit_range: bool = False  # it was taken for a model because its values lie between 0 and 1

    @property
    def readings(self) -> dict[str, str]:
        """What each of the model's columns is read as."""
        columns: dict[str, list[str | None]] = {
            "predicted labels": [self.prediction, *self.label_predictions.values()],
            "scores": [self.score],
            "probability of the predicted class": [self.confidence],
            "class scores": [*self.class_scores.values(), *self.ranked, *self.ranked.values()],
        }
        return {name: reading for reading, names in columns.items() for name in names if name}


@dataclass(frozen=True)
class Input:
    """An opened table, and where it came from."""

    table: Table
    name: str
    named: bool  # by the user, so that the name wins over any in the table
    has_models: bool = True  # false for a file of labels, and for the arrays that Python gives as options


@dataclass(frozen=True)
class TablePlan:
    """One input, or one model's rows of a long table."""

    source: Input
    table: Table
    layout: str = ""
    roles: dict[str, str] = field(default_factory=dict)  # id, fold, group, weight or "slice <name>", to its column
    truth: str | dict[str, str] | None = None  # a column, or one for each label
    fold_parts: tuple[str, ...] = ()  # columns that only together name a fold
    model_columns: tuple[str, ...] = ()
    model_name: str | None = None  # what those columns say
    among_others: bool = False  # they name other models too
    run_column: str | None = None
    run: str | None = None
    models: tuple[ModelColumns, ...] = ()
    bases: dict[str, Basis] = field(default_factory=dict)  # of each column in use
    notices: tuple[str, ...] = ()
    position: int = 0  # among the tables, as they were given
    input: int = 0  # the position of its source; a long table gives several

    @property
    def truth_columns(self) -> list[str]:
        if isinstance(self.truth, dict):
            return list(self.truth.values())
        return [self.truth] if self.truth else []

    @property
    def readings(self) -> dict[str, str]:
        """What each column in use is read as."""
        words = {
            "id": "row ids",
            "fold": "folds",
            "group": "groups",
            "weight": "weights",
            "cost_fp": "costs",
            "cost_fn": "costs",
        }
        # Of a column's several readings, the last one wins.
        readings = {name: "feature" for role, name in self.roles.items() if role.startswith("feature ")}
        readings |= {name: "slice" for role, name in self.roles.items() if not role.startswith("feature ")}
        readings |= {name: words[role] for role, name in self.roles.items() if role in words}
        readings |= dict.fromkeys(self.fold_parts, "folds") | dict.fromkeys(self.model_columns, "model names")
        if self.run_column:
            readings[self.run_column] = "runs"
        for model in self.models:
            readings |= model.readings
        return readings | dict.fromkeys(self.truth_columns, "true labels")


@dataclass(frozen=True)
class Doubt:
    """Another reading that the values make likely."""

    cause: str
    cure: str  # the flags for it
    settles: bool = False  # the values show the reading in use to be wrong, so it is refused
    explains: bool = True  # it can be the cause of another refusal


@dataclass(frozen=True)
class Plan:
    tables: list[TablePlan]
    doubts: list[Doubt]
    options: Options  # with the names of the classes settled
    also: str = ""  # the question that would follow any other refusal


class OpenPositive(InputError):
    """Nothing says which of two classes is positive."""


def which_positive(classes: Iterable[str]) -> str:
    """Return the end of a sentence that asks for the positive class."""
    flags = " or ".join(typed("positive", name) for name in sorted(classes))
    return f"the class that the models should find, and that high scores stand for, with {flags}"


@contextmanager
def explained(doubts: Sequence[Doubt], also: str) -> Iterator[None]:
    """Add to a refusal the doubts that may be its cause and the next question, so that one answer is enough."""
    try:
        yield
    except InputError as error:
        causes = [f"This may be why. {doubt.cause} {doubt.cure}" for doubt in doubts if doubt.explains][:2]
        next_question = [also] if also and not isinstance(error, OpenPositive) else []
        raise type(error)("\n".join([str(error), *causes, *next_question])) from None


def settle(doubts: Iterable[Doubt]) -> list[Doubt]:
    """Refuse the reading if the values show it to be wrong, and otherwise return the distinct doubts."""
    kept = list(dict.fromkeys(doubts))
    for doubt in kept:
        if doubt.settles:
            raise InputError(f"{doubt.cause} {doubt.cure}")
    return kept

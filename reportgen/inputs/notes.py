"""What reading has to tell the user, besides the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen.inputs.plan import Basis, Doubt, TablePlan
from reportgen.inputs.roles.words import stem
from reportgen.inputs.table import VALUES
from reportgen.options.values import typed


@dataclass
class Notes:
    notices: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that pin what was not given
    join: str | None = None  # what paired the rows of several inputs
    used: set[str] = field(default_factory=set)  # each --missing and --map that changed a cell, as typed
    scorers: dict[str, Any] = field(default_factory=dict)  # by model, its columns and their binding, for --reference

    def extend(self, other: "Notes") -> None:
        self.notices += other.notices
        self.doubts += other.doubts
        self.scorers |= other.scorers
        self.flags, self.join, self.used = other.flags, other.join, self.used | other.used

    def joined_by(self, how: str) -> None:
        self.join = self.join or how
        self.notices.append(
            f"Rows were joined by {how}{', since the inputs share no id' if how == 'position' else ''}."
        )

    def pin(self, tables: Sequence[TablePlan]) -> None:
        """Note the flags that would pin this reading.

        A flag applies to every input, so only what all of them agree on can be pinned.
        """
        with_models = [plan for plan in tables if plan.models]
        choices = {
            "truth": {_pin("truth", plan, plan.truth) for plan in tables if plan.truth},
            "id": {_pin("id", plan, plan.roles.get("id")) for plan in tables},
            "model_column": {_pin("model_column", plan, *plan.model_columns) for plan in with_models},
            "models": {_model_flags(plan) for plan in with_models},
        }
        self.flags = [found.pop() for found in choices.values() if len(found) == 1 and "" not in found]


def _pin(option: str, plan: TablePlan, *columns: object) -> str:
    guessed = all(isinstance(name, str) and plan.bases.get(name, Basis.FLAG) < Basis.FLAG for name in columns)
    guessed &= not any(name in plan.table.made_from for name in columns if isinstance(name, str))
    return typed(option, *columns) if guessed and columns != (VALUES,) else ""


def _model_flags(plan: TablePlan) -> str:
    """Class columns have no flag, and --score would take a confidence for the positive class's probability."""
    scores = [name for model in plan.models if (name := model.score)]
    labels = [model.prediction for model in plan.models if model.prediction]
    if any(model.class_scores or model.ranked or model.confidence for model in plan.models) or len(
        {*map(stem, scores + labels)} - {""}
    ) > len(plan.models):
        return ""
    return f"{_pin('score', plan, *scores)} {_pin('prediction', plan, *labels)}".strip()

"""What reading has to tell the user, besides the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reportgen.inputs.plan import Basis, Doubt, TablePlan
from reportgen.inputs.roles.words import stem
from reportgen.inputs.table import VALUES
from reportgen.options.values import typed

if TYPE_CHECKING:
    from reportgen.inputs.load.binding import Binding
    from reportgen.inputs.load.blocks import RawModel


@dataclass
class Notes:
    notices: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that pin what was not given
    join: str | None = None  # what paired the rows of several inputs
    used: set[str] = field(default_factory=set)  # each --missing and --map that changed a cell, as typed
    scorers: "dict[str, tuple[RawModel, Binding]]" = field(default_factory=dict)  # by model, for --reference

    def extend(self, other: "Notes") -> None:
        self.notices += other.notices
        self.doubts += other.doubts
        self.scorers |= other.scorers
        self.flags, self.join, self.used = other.flags, other.join, self.used | other.used

    def joined_by(self, how: str) -> None:
        self.join = self.join or how
        reason = ", since the inputs share no id" if how == "position" else ""
        self.notices.append(f"Rows were joined by {how}{reason}.")

    def pin(self, tables: Sequence[TablePlan]) -> None:
        """Note the flags that would pin this reading.

        A flag applies to every input, so only what all of them agree on can be pinned.
        """
        with_models = [plan for plan in tables if plan.models]
        truth_flags = {_pin("truth", plan, plan.truth) for plan in tables if plan.truth}
        id_flags = {_pin("id", plan, plan.roles.get("id")) for plan in tables}
        model_column_flags = {_pin("model_column", plan, *plan.model_columns) for plan in with_models}
        model_flags = {_model_flags(plan) for plan in with_models}
        self.flags = []
        for candidates in (truth_flags, id_flags, model_column_flags, model_flags):
            if len(candidates) == 1 and (agreed := candidates.pop()):
                self.flags.append(agreed)


def _pin(option: str, plan: TablePlan, *columns: object) -> str | None:
    """Return the flag that names these columns, if each was guessed and stands in the file under that name."""
    if not columns or columns == (VALUES,):
        return None
    for name in columns:
        if not isinstance(name, str) or name in plan.table.made_from:
            return None
        if plan.bases.get(name, Basis.FLAG) == Basis.FLAG:
            return None
    return typed(option, *columns)


def _model_flags(plan: TablePlan) -> str | None:
    """Return the --score and --prediction flags that give a table's models, if any can."""
    # Class columns have no flag, and --score would take a confidence for the positive class's probability.
    if any(model.class_scores or model.ranked or model.confidence for model in plan.models):
        return None
    scores = [model.score for model in plan.models if model.score]
    labels = [model.prediction for model in plan.models if model.prediction]
    stems = {stem(name) for name in scores + labels} - {""}
    if len(stems) > len(plan.models):
        return None
    flags = [flag for flag in (_pin("score", plan, *scores), _pin("prediction", plan, *labels)) if flag]
    return " ".join(flags) if flags else None

"""The unused columns that `--features all` searches."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen._util.wording import sample
from reportgen.inputs import cells
from reportgen.inputs.plan import ModelColumns, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.table import UNNAMED_INDEX, matching

_OF_ERRORS = r"(.*_)?(loss|residual|error|correct|wrong|entropy|confidence|pred|prediction|proba)"


def with_features(plan: TablePlan, rest: Clues, earlier: list[TablePlan]) -> TablePlan:
    """Add the unused columns as features, but none that would make a segment of the errors themselves."""
    made = plan.table.made_from
    taken = {name for each in earlier for name in each.readings} | {*made, UNNAMED_INDEX}
    free = [name for name in rest.free if name not in taken and not any(name in own for own in made.values())]
    telling = [name for name in free if _gives_errors_away(rest, plan.models, name)]
    roles = {f"feature {name}": name for name in free if name not in telling}
    notices = plan.notices
    if telling:
        notices += (
            f"The search for segments leaves out {sample(telling, 12)}: these follow the truth or a model's output.",
        )
    return replace(plan, roles=plan.roles | roles, notices=notices)


def positive_score(clues: Clues, model: ModelColumns) -> str | None:
    """Return the one column that says how likely the positive class of two is."""
    own = {cells.label_key(cells.renamed(label, clues.options)): name for label, name in model.class_scores.items()}
    name = model.score or own.get(clues.positive or "")
    return name if name and len(clues.classes) == 2 and clues.columns[name].numeric else None


def _gives_errors_away(clues: Clues, models: Sequence[ModelColumns], name: str) -> bool:
    """Return whether a column copies the truth, is named like a loss, or follows the scores within each class."""
    column = clues.columns[name]
    if evidence.is_recoding(column, clues.truth) or matching([name], _OF_ERRORS):
        return True
    sides = [clues.truth == label for label in clues.classes] if column.numeric and len(clues.classes) == 2 else []
    scores = (clues.columns[own] for model in models[:10] if sides and (own := positive_score(clues, model)))
    return any(
        all(evidence.follows(replace(score, values=score.values[rows]), column.values[rows]) for rows in sides)
        for score in scores
    )

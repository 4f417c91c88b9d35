"""The unused columns that `--features all` searches."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen._util.wording import sample
from reportgen.inputs.plan import ModelColumns, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.table import UNNAMED_INDEX, matching

_OF_ERRORS = r"(.*_)?(loss|residual|error|correct|wrong|entropy|confidence|pred|prediction|proba)"


def with_features(plan: TablePlan, rest: Clues, earlier: list[TablePlan]) -> TablePlan:
    """Add the unused columns as features, but none that would make a segment of the errors themselves."""
    taken = {UNNAMED_INDEX}
    for other in earlier:
        taken.update(other.readings)
    for derived, sources in plan.table.made_from.items():
        taken.update([derived, *sources])
    free = [name for name in rest.free if name not in taken]
    telling = [name for name in free if _gives_errors_away(rest, plan.models, name)]
    roles = {f"feature {name}": name for name in free if name not in telling}
    notices = plan.notices
    if telling:
        notices += (
            f"The search for segments leaves out {sample(telling, 12)}: these follow the truth or a model's output.",
        )
    return replace(plan, roles=plan.roles | roles, notices=notices)


def positive_scores(clues: Clues, models: Sequence[ModelColumns]) -> list[Profile]:
    """Return, for each model that has one, the column that says how likely the positive class of two is."""
    if len(clues.classes) != 2:
        return []
    scores = []
    for model in models:
        by_key = {clues.key_of(label): name for label, name in model.class_scores.items()}
        name = model.score
        if not name and clues.positive is not None:
            name = by_key.get(clues.positive)
        if name and clues.columns[name].numeric:
            scores.append(clues.columns[name])
    return scores


def _gives_errors_away(clues: Clues, models: Sequence[ModelColumns], name: str) -> bool:
    """Return whether a column copies the truth, is named like a loss, or follows the scores within each class."""
    column = clues.columns[name]
    if evidence.is_recoding(column, clues.truth) or matching([name], _OF_ERRORS):
        return True
    if not column.numeric or len(clues.classes) != 2:
        return False
    sides = [clues.truth == label for label in clues.classes]
    for scores in positive_scores(clues, models[:10]):
        if all(evidence.follows(replace(scores, values=scores.values[rows]), column.values[rows]) for rows in sides):
            return True
    return False

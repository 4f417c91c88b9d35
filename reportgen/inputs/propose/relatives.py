"""Columns that rise and fall with a model's scores are that model again: on another scale, or cut into labels."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile
from reportgen.inputs.propose.proposal import Clues
from reportgen.inputs.propose.scales import as_probabilities
from reportgen.inputs.table import matching
from reportgen.options.values import thresholds
from reportgen.stats.arrays import Array

_OF_ERRORS = r"(.*_)?(loss|residual|error|correct|wrong|entropy|confidence|pred|prediction|proba)"
_FEWEST_ORDERS = math.log(10_000)  # in which the values could stand, so that no column follows another by chance


def follows(scores: Profile, values: Array) -> int:
    """This is 1 where the values only rise with the scores, -1 where they only fall, and otherwise 0."""
    known = ~np.isnan(scores.values) & ~np.isnan(values)
    ours, theirs = scores.values[known], values[known]
    with np.errstate(all="ignore"):
        steps = np.sign(np.diff(ours[:100])) * np.sign(np.diff(theirs[:100]))
    if (steps > 0).any() and (steps < 0).any():  # the first rows settle most columns, without a sort
        return 0
    for sign in (1, -1) if len(ours) >= 20 and scores.distinct >= 10 else ():
        order = np.lexsort((sign * theirs, ours))
        after, before = sign * theirs[order[1:]], sign * theirs[order[:-1]]
        # Rounding can make a tie of two scores whose other values differ.
        split_ties = np.count_nonzero((ours[order[1:]] == ours[order[:-1]]) & (after != before))
        if (after >= before).all() and split_ties <= max(0.3 * np.count_nonzero(after != before), 1):
            sizes = np.unique(theirs, return_counts=True)[1]
            orders = math.lgamma(len(theirs) + 1) - sum(math.lgamma(size + 1) for size in sizes[sizes > 1])
            return sign if orders > _FEWEST_ORDERS else 0
    return 0


def without_relatives(clues: Clues, names: Sequence[str]) -> list[str]:
    """Of each family, this keeps the column that is best as a probability.

    Exact copies stay, since they are more often a slip than a rescaling; so do the models that an option names.
    """
    options = clues.options
    if len(names) < 2:
        return list(names)
    columns, actual = [clues.columns[name] for name in names], clues.truth == clues.positive
    steps = np.array([np.diff(column.values[:100]) for column in columns])
    up, down = (steps > 0).astype(np.float32), (steps < 0).astype(np.float32)
    alike = (up @ down.T + down @ up.T == 0) | (up @ up.T + down @ down.T == 0)
    wanted = {options.champion, options.candidate, *thresholds(options), *options.models, *options.reverse}

    def merit(at: int) -> tuple[bool, bool, float]:
        loss = float(np.nansum((columns[at].values - actual) ** 2))
        return names[at] not in wanted, columns[at].distinct <= 2, round(loss, 6)

    dropped = set()
    for best, other in itertools.combinations(sorted(range(len(names)), key=merit), 2):
        if alike[best, other] and best not in dropped and names[other] not in wanted:
            finer, coarser = sorted((columns[best], columns[other]), key=lambda each: -each.distinct)
            if follows(finer, coarser.values) and not finer.column.equals(coarser.column):
                dropped.add(other)
    return [name for at, name in enumerate(names) if at not in dropped]


def positive_score(clues: Clues, model: ModelColumns) -> str | None:
    """This is the one column that says how likely the positive class of two is."""
    own = {cells.label_key(cells.renamed(label, clues.options)): name for label, name in model.class_scores.items()}
    name = model.score or own.get(clues.positive or "")
    return name if name and len(clues.classes) == 2 and clues.columns[name].numeric else None


def relatives_of(clues: Clues, model: ModelColumns) -> dict[str, Array | None]:
    """Return each unused column that is a function of the model's scores.

    For a cut of them, it gives the rows above.
    """
    name, found = positive_score(clues, model), dict[str, Array | None]()
    for other in clues.free if name else ():
        scores, column = clues.columns[name or ""], clues.columns[other]
        if column.distinct == 2 and not evidence.is_recoding(column, clues.truth) and "" not in column.labels:
            marks = column.labels == column.labels[0]
            if sign := follows(scores, marks.astype(float)):
                found[other] = marks == (sign > 0)
        elif (
            column.numeric
            and column.distinct > 2
            and _in_step(scores.values[:40], column.values[:40])
            and (follows(scores, column.values) or follows(column, scores.values))
        ):
            found[other] = None
    return found


def _in_step(first: Array, second: Array) -> bool:
    """This spares most columns a sort."""
    with np.errstate(invalid="ignore"):
        products = np.diff(first) * np.diff(second)
    return not ((products > 0).any() and (products < 0).any())


def other_cuts(clues: Clues, model: ModelColumns) -> dict[str, Array]:
    """These are the cuts that would label some row differently than the model does without them."""
    if model.prediction or not (name := positive_score(clues, model)):
        return {}
    cuts = {other: above for other, above in relatives_of(clues, model).items() if above is not None}
    if not cuts:
        return {}
    # A cut near 0.5 may differ from it only on rows that were not sampled.
    shares = as_probabilities(clues.columns.whole(name).values, model.saved_as if model.score else None)
    if not 0 <= np.nanmin(shares) <= np.nanmax(shares) <= 1:
        return cuts

    def differs(other: str) -> bool:
        labels, high = clues.columns.whole(other).labels, clues.columns[other].labels[cuts[other]][0]
        # A score that was rounded to 0.5 may lie on either side.
        return bool(np.where(labels == high, shares < 0.5, (shares > 0.5) & (labels != "")).any())

    return {other: above for other, above in cuts.items() if differs(other)}


def with_saved_labels(clues: Clues, model: ModelColumns) -> ModelColumns:
    """One cut of the scores that is written in the classes is the model's own labels."""
    negative = next(iter(clues.classes.keys() - {clues.positive}), "")
    cuts = other_cuts(clues, model)
    own = [
        name
        for name, above in cuts.items()
        if (clues.answers(name) == np.where(above, clues.positive or "", negative)).all()
    ]
    return replace(model, prediction=own[0]) if len(own) == len(cuts) == 1 else model


def gives_errors_away(clues: Clues, models: Sequence[ModelColumns], name: str) -> bool:
    """So does a copy of the truth, a column named like a loss, and one that follows the scores within each class."""
    column = clues.columns[name]
    if evidence.is_recoding(column, clues.truth) or matching([name], _OF_ERRORS):
        return True
    sides = [clues.truth == label for label in clues.classes] if column.numeric and len(clues.classes) == 2 else []
    scores = (clues.columns[own] for model in models[:10] if sides and (own := positive_score(clues, model)))
    return any(
        all(follows(replace(each, values=each.values[rows]), column.values[rows]) for rows in sides) for each in scores
    )

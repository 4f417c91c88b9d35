"""Doubts about which column is the truth."""

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import quoted
from reportgen.inputs.doubts.rows import FEWEST_ROWS
from reportgen.inputs.plan import Basis, Doubt, ModelColumns, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import agreement, words
from reportgen.inputs.roles.clues import Clues
from reportgen.options.values import typed
from reportgen.stats.arrays import Array


def renamed_predictions(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Refuse a weakly named truth that only gives a model's labels other names."""
    truth, prediction = plan.truth, plan.models[0].prediction if plan.models else None
    if not isinstance(truth, str) or plan.bases[truth] != Basis.WEAK_NAME or not prediction:
        return
    if len(clues.truth) >= FEWEST_ROWS and _renames(clues.truth, clues.answers(prediction)):
        cause = f"{quoted(truth)} was read as the truth, but only repeats {quoted(prediction)} in other words."
        yield Doubt(cause, "Name the true labels with --truth.", settles=True)


def _renames(first: Array, second: Array) -> bool:
    """Return whether two columns of labels part the rows alike, under different names."""
    pairs = set(zip(first, second, strict=True))
    return len(pairs) == len(set(first)) == len(set(second)) > 1 and bool((first != second).any())


def other_truth(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a truth that looks like a prediction, or that the predictions follow less than another column."""
    truth = plan.truth
    if not isinstance(truth, str) or plan.bases[truth] == Basis.FLAG or not plan.models:
        return
    model = plan.models[0]
    decided = agreement.decisions(clues, model)
    if decided is None or len(decided) < FEWEST_ROWS:
        return
    has_standard_name = plan.bases[truth] >= Basis.OUR_NAME
    truth_fit = evidence.kappa(decided, clues.truth)
    candidates = {name: clues.columns[name].labels for name in clues.free if clues.holds_classes(name)}
    fits = {name: evidence.kappa(decided, labels) for name, labels in candidates.items() if (labels != decided).any()}
    rival = max((name for name in fits if fits[name] > 0.3), key=fits.__getitem__, default=None)
    if model.prediction:
        is_like_prediction = False
    elif rival or plan.bases[truth] < Basis.NAME:
        is_like_prediction = truth_fit == 1 or _threshold_gives_truth(clues, model)
    else:
        is_like_prediction = truth_fit == 1 and not has_standard_name
    if is_like_prediction:
        cure = f"If it does hold the true labels, confirm that with {typed('truth', truth)}."
        if rival:
            cure = f"Name the truth with --truth: it could be {quoted(rival)} or {quoted(truth)}."
        yield Doubt(
            f"{quoted(truth)} was read as the truth, but on every row it is what the scores decide, like a prediction.",
            cure,
            settles=rival is not None and "truth" not in words.parse(truth).roles,
        )
    is_weakly_named = plan.bases[truth] == Basis.WEAK_NAME
    is_called_true = "truth" in words.parse(truth).roles and not is_weakly_named
    better = [name for name, fit in fits.items() if fit > truth_fit + 0.1]
    for name in better:
        recoded = evidence.is_recoding(clues.columns[name], clues.truth)
        could_be_truth = is_weakly_named or words.parse(name).roles & {"truth", "label"}
        if recoded or (name == rival and truth_fit < 0.2 and could_be_truth):
            yield Doubt(
                f"the predictions follow {quoted(name)} more closely than {quoted(truth)}, which is read as the truth.",
                "Name the right one with --truth.",
                settles=not is_called_true or (recoded and not has_standard_name),
            )


def _threshold_gives_truth(clues: Clues, model: ModelColumns) -> bool:
    if not model.score:
        return False
    return evidence.separates(clues.columns[model.score].values, clues.truth == clues.positive)


def no_truth(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Refuse a lone score that is never under 0.5, beside a `label`: they look like an answer and its confidence."""
    truth, model = plan.truth, next(iter(plan.models), None)
    if not isinstance(truth, str) or plan.bases[truth] > Basis.NAME or "truth" in words.parse(truth).roles:
        return
    if model is None or len(plan.models) > 1 or model.prediction or not model.score or len(clues.truth) < FEWEST_ROWS:
        return
    column = clues.columns[model.score]
    if column.probability and column.finite.min() >= 0.5 and np.mean(clues.truth != clues.positive) > 0.1:
        yield Doubt(
            f"{quoted(model.score)} is never under 0.5, like a confidence, so {quoted(truth)} may be a prediction.",
            "Name the true labels with --truth, or give a file that has them with --labels.",
            settles=True,
        )

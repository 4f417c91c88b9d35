"""Doubts about which rows belong in the test set, and how often."""

import math
from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import quoted, sample
from reportgen.inputs import keys
from reportgen.inputs.plan import Basis, Doubt, ModelColumns, TablePlan
from reportgen.inputs.profile import evidence, repeats
from reportgen.inputs.profile.columns import profile
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.joins import key_columns
from reportgen.inputs.table import Column, matching
from reportgen.options.values import typed
from reportgen.stats.arrays import Array

FEWEST_ROWS = 20  # on fewer, chance explains too much
_COMPARED_ROWS = 5000
_SPLIT_COLUMN = r"(is_?|in_?)?(train|training|test|valid|validation|holdout|sample)(_set)?|split|_partind_"
_SUBJECT = ".*(patient|subject|person|participant|user|customer|speaker|session|household|case|group|site).*"
_COUNT = "(row_)?counts?|cnt|freq|frequency|n|total|(n_|num_)?(rows|cases|obs)"
# From the rows that a model saw to those that it saw least.
_STAGES = (
    r".*(train|trn|entren|entra.n|apprenti|trein|addestr|обуч|训练|訓練|学習|학습).*|fit|learn|analysis|in.?sample",
    r"(.*[\W_\d])?(val|dev)(id.*|elop.*|[\W_\d].*)?",
    r".*(test|tst|hold.?out|prueba|тест|测试|テスト|테스트|out.?of).*|oo[st]|eval|assessment",
)


def mixed_splits(_: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a table in which some column tells training rows from test rows."""
    for name in clues.free:
        column = clues.columns[name]
        if column.fractions or not 1 < column.distinct <= 24:
            continue
        levels = sorted(set(column.labels) - {""})
        if any(len(level.split()) > 4 for level in levels):
            continue  # sentences
        tested = _test_level(name, levels)
        if tested is not None:
            yield Doubt(
                f"{quoted(name)} seems to mark training and test rows ({sample(levels)}), and all of them were judged.",
                f"Keep the test rows, as in {typed('where', f'{name}={tested}')}.",
            )


def _test_level(name: str, levels: list[str]) -> str | None:
    """Return the level that marks the test rows, or None if neither the header nor the levels suggest a split."""
    is_named_split = len(levels) in (2, 3) and bool(matching([name], _SPLIT_COLUMN)) and name.lower() != "sample"
    by_stage = [matching(levels, stage) for stage in _STAGES]
    stages = [members for members in by_stage if members]
    if len(stages) > 1 and (stages[0] != stages[-1] or is_named_split):
        return stages[-1][0]
    if not is_named_split:
        return None
    marks_training = matching([name], ".*(train|sample|partind).*")
    return levels[0] if marks_training else levels[-1]


def repeated_levels(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a table that was read as one model's, although a column seems to name several."""
    truth, id_column = next(iter(plan.truth_columns), None), plan.roles.get("id")
    if "fold" not in plan.roles and not clues.options.count:
        candidates = [name for name in clues.free if not matching([name], ".*fold.*")]
        repeating = [
            name for name in candidates if repeats.repeats_rows(clues.columns, name, truth, id_column, clues.free)
        ]
        if repeating:
            yield Doubt(
                f"the same rows seem to repeat under each level of {sample(repeating)}, yet all were read as one"
                " model's.",
                "Name it with --model-column if the levels are models, with --run if seeds, and else with --slice.",
            )
            return
    named = matching(clues.free, layouts.MODEL_NAMES)
    if named and not id_column and not plan.layout:
        yield Doubt(
            f"{quoted(named[0])} was read as a feature, since its levels hold different rows.",
            f"If it names models, pass {typed('model_column', named[0])}; if not, {typed('slice', named[0])}.",
        )


def repeated_rows(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt rows that recur under an unrecognised id: as copies, or from repeated cross-validation."""
    if "id" in plan.roles or plan.table.rows < FEWEST_ROWS or clues.options.count:
        return
    for name, values in key_columns(clues).items():
        # Different rows may have one text, which as an id would make them count once.
        could_be_id = not clues.columns[name].fractions and (words.is_key(name) or not _is_prose(values))
        repeated = could_be_id and len(keys.without_copies(plan.table, values)) < len(values)
        if "fold" in plan.roles and isinstance(plan.truth, str):
            first, truth = keys.first_rows(values), repeats.codes(plan.table, plan.truth)
            repeated |= bool((first != np.arange(len(first))).mean() >= 0.5 and (truth[first] == truth).all())
        if repeated:
            cause = f"rows with one {quoted(name)} appear more than once, and each time counted as new evidence."
            yield Doubt(cause, f"If it is the id, pass {typed('id', name)}.")
            return


def unequal_copies(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Refuse rows that would count once for their id, truth and outputs, although another column tells them apart."""
    id_column = plan.roles.get("id")
    if id_column is None or plan.bases[id_column] == Basis.FLAG or "fold" in plan.roles or clues.options.count:
        return
    ids = clues.columns[id_column].column
    if ids.null_count or keys.is_unique(ids):
        return
    first = keys.first_rows(ids)

    def differs(name: str) -> bool:
        cells = clues.columns[name].column
        return str(cells.to_pylist()) != str(cells.take(first).to_pylist())  # as text, NaN equals itself

    if any(map(differs, plan.readings)):
        return  # loading refuses these, with their place
    unused = [name for name in clues.free[:200] if not matching([name], layouts.SAVED_INDEX)]
    if telling := list(filter(differs, unused)):
        yield Doubt(
            f"some rows have one {quoted(id_column)} and the same predictions, but differ in {sample(telling)}.",
            f"If they are copies, to count once, pass {typed('id', id_column)}. If not, give each row its own id or, in"
            f" a lone table, pass {typed('group', id_column)}.",
            settles=True,
        )


def _is_prose(values: Column) -> bool:
    return any(" " in str(value) for value in values[:20].to_pylist())


def counted_rows(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a column that is named like a count, if each combination of the other columns stands only once."""
    if not plan.models or not plan.truth or clues.options.count or "weight" in plan.roles:
        return
    rows = len(clues.columns.rows)
    for name in matching(clues.free, _COUNT):
        column = clues.columns[name]
        if column.fractions or len(column.finite) < rows or column.finite.min() < 0 or column.finite.max() < 2:
            continue
        coarse = [other for other in clues.free if other != name and clues.columns[other].distinct <= 0.7 * rows]
        outputs = [output for model in plan.models[:20] for output in model.readings]
        parts = [*plan.truth_columns, *outputs, *coarse]
        if len(set(zip(*(clues.columns[part].labels for part in parts), strict=True))) == rows:
            yield Doubt(
                f"each combination of {sample(parts)} stands only once, so {quoted(name)} may count the rows that"
                " have it. Each line was read as one row.",
                f"If so, pass {typed('count', name)}.",
            )
            return


def shared_subjects(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Look for a column whose rows belong together.

    Rows of one patient, say, share their truth and the models' errors, and so are fewer pieces of evidence.
    """
    options, model = clues.options, next(iter(plan.models), None)
    if model is None or not model.readings or not clues.classes or options.group or options.count or options.fold:
        return
    errors = _residuals(clues, model)
    if errors is None:
        return
    candidates = {name: clues.columns[name] for name in clues.free} | dict(clues.described())
    for name, subject in candidates.items():
        if subject.fractions or subject.distinct < max(10, 3 * len(clues.classes)):
            continue
        if subject.numeric and not words.is_key(name) and not matching([name], _SUBJECT):
            continue  # a measurement that tells the classes apart looks the same
        order = np.argsort(subject.labels, kind="stable")
        same_subject = (subject.labels[order[1:]] == subject.labels[order[:-1]]) & (subject.labels[order[1:]] != "")
        later, earlier = order[1:][same_subject], order[:-1][same_subject]
        if len(later) < 15 or evidence.kappa(clues.truth[later], clues.truth[earlier]) < 0.8:
            continue
        if evidence.correlation(errors[later], errors[earlier]) > max(0.25, 3 / math.sqrt(len(later))):
            yield Doubt(
                f"rows with one {quoted(name)} share their truth and their errors, yet each counted as new evidence, so"
                " the intervals may be too narrow.",
                f"If they belong together, pass {typed('group', name)}.",
                explains=False,
            )
            return


def _residuals(clues: Clues, model: ModelColumns) -> Array | None:
    """Return a model's scores or else its mistakes, less their mean in each true class."""
    scored = [name for name in (model.score, *model.class_scores.values()) if name and not clues.columns[name].lists]
    if scored:
        errors = clues.columns[scored[0]].values.copy()
    elif model.prediction:
        errors = (clues.answers(model.prediction) != clues.truth).astype(float)
    else:
        return None
    for label in set(clues.truth):
        in_class = (clues.truth == label) & np.isfinite(errors)
        if in_class.any():
            errors[in_class] -= errors[in_class].mean()
    return errors


def pasted_rows(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt rows that repeat in their truth and every score. Rows that merely tie would often differ in their truth."""
    options, table = clues.options, plan.table
    scores = [name for model in plan.models for name in (model.score, *model.class_scores.values()) if name][:10]
    scores = [name for name in scores if clues.columns[name].fractions]
    if not scores or not plan.truth or options.group or options.fold or options.count:
        return
    first_scores = clues.columns.whole(scores[0]).values
    reach = min(_COMPARED_ROWS / table.rows, 1) / 2
    low, high = np.quantile(clues.columns[scores[0]].finite, [0.5 - reach, 0.5 + reach])
    rows = np.flatnonzero((first_scores >= low) & (first_scores <= high))[
        : 4 * _COMPARED_ROWS
    ]  # a band of scores holds all copies
    values = np.array([profile(table.pick(name, rows), table).values for name in scores])
    truth = np.unique(profile(table.pick(plan.truth_columns[0], rows), table).labels, return_inverse=True)[1]
    _, firsts, ties, sizes = np.unique(values, axis=1, return_index=True, return_inverse=True, return_counts=True)
    mixed = np.count_nonzero(np.bincount(ties, truth != truth[firsts][ties]))
    # Neighbouring scores show how often two different rows differ in their truth.
    by_chance = np.count_nonzero((np.diff(truth[firsts]) != 0) & (sizes[1:] > 1))
    if len(sizes) < 0.9 * len(rows) and by_chance >= 10 and mixed < 0.3 * by_chance:
        yield Doubt(
            f"about {1 - len(sizes) / len(rows):.0%} of the rows repeat another's true label and every score, yet each"
            " counted as new evidence, so the intervals may be too narrow.",
            "Remove the copies, or name a column that marks them with --group.",
            explains=False,
        )

"""Doubts about which rows belong in the test set, and how often."""

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import quoted, sample
from reportgen.inputs import keys
from reportgen.inputs.plan import Doubt, TablePlan
from reportgen.inputs.profile import repeats
from reportgen.inputs.propose import names
from reportgen.inputs.propose.joins import key_columns
from reportgen.inputs.propose.proposal import Clues
from reportgen.inputs.table import matching
from reportgen.options.values import typed

FEWEST_ROWS = 20  # on fewer, chance explains too much
_SPLIT_COLUMN = r"(is_?|in_?)?(train|training|test|valid|validation|holdout|sample)(_set)?|split|_partind_"
# From the rows that a model saw to those that it saw least.
_STAGES = (
    r".*(train|trn|entren|entra.n|apprenti|trein|addestr|обуч|训练|訓練|学習|학습).*|fit|learn|analysis|in.?sample",
    r"(.*[\W_\d])?(val|dev)(id.*|elop.*|[\W_\d].*)?",
    r".*(test|tst|hold.?out|prueba|тест|测试|テスト|테스트|out.?of).*|oo[st]|eval|assessment",
)


def mixed_splits(_: TablePlan, clues: Clues) -> Iterator[Doubt]:
    for name in clues.free:
        column = clues.columns[name]
        if column.fractions or not 1 < column.distinct <= 24:
            continue
        levels = sorted(set(column.labels) - {""})
        stages = [found for stage in _STAGES if (found := matching(levels, stage))]
        marks = len(levels) in (2, 3) and matching([name], _SPLIT_COLUMN) and name.lower() != "sample"
        if (len(stages) > 1 and stages[0] != stages[-1]) or marks:
            seen_first = matching([name], ".*(train|sample|partind).*")
            tested = stages[-1][0] if len(stages) > 1 else levels[0 if seen_first else -1]
            yield Doubt(
                f"{quoted(name)} seems to mark training and test rows ({sample(levels)}), and all of them were judged.",
                f"Keep the test rows, as in {typed('where', f'{name}={tested}')}.",
            )


def repeated_levels(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    truth, id_column = next(iter(plan.truth_columns), None), plan.roles.get("id")
    others = [name for name in clues.free if not matching([name], ".*fold.*")] if "fold" not in plan.roles else []
    if found := [name for name in others if repeats.repeats_rows(clues.columns, name, truth, id_column, clues.free)]:
        yield Doubt(
            f"the same rows seem to repeat under each level of {sample(found)}, yet all were read as one model's.",
            f"If the levels are models, pass {typed('model_column', *found)}; if seeds, {typed('run', found[0])}; if"
            f" neither, {typed('slice', found[0])}.",
        )
    elif not id_column and not plan.layout and (found := matching(clues.free, *names.COMMON.model)):
        yield Doubt(
            f"{quoted(found[0])} was read as a feature, since its levels hold different rows.",
            f"If it names models, pass {typed('model_column', found[0])}; if not, {typed('slice', found[0])}.",
        )


def repeated_rows(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Copies of whole rows, or rows that repeated cross-validation shows again, under an id of the user's own."""
    if "id" in plan.roles or plan.table.rows < FEWEST_ROWS:
        return
    for name, values in key_columns(clues).items():
        repeated = not clues.columns[name].fractions and len(keys.without_copies(plan.table, values)) < len(values)
        if "fold" in plan.roles and isinstance(plan.truth, str):
            first, truth = keys.first_rows(values), repeats.codes(plan.table, plan.truth)
            repeated |= bool((first != np.arange(len(first))).mean() >= 0.5 and (truth[first] == truth).all())
        if repeated:
            cause = f"rows with one {quoted(name)} appear more than once, and each time counted as new evidence."
            yield Doubt(cause, f"If it is the id, pass {typed('id', name)}.")
            return

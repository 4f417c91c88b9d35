"""Shapes the truth: sets of labels become a column for each label, and one-hot columns become one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import counted, quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.plan import Basis, Doubt, TablePlan
from reportgen.inputs.profile.columns import Profiles
from reportgen.inputs.roles import label_columns, label_sets, layouts, scales
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.outputs import named_answers
from reportgen.inputs.roles.rows import truth_candidates
from reportgen.inputs.table import Made, Recipe, Table, normalised
from reportgen.options.values import Options, typed

Draft = tuple[TablePlan, Clues]  # a plan in the making, and what is known of its table


def with_shapes(drafts: list[Draft], options: Options) -> list[Draft]:
    """Return the drafts with each truth in its final shape: one column of classes, or one column for each label."""
    of_models = [clues for plan, clues in drafts if plan.source.has_models]
    has_truth = any(plan.truth for plan, _ in drafts)

    def may_hold_marks(plan: TablePlan) -> bool:
        if options.truth:
            return False
        if options.labels:
            return not plan.source.has_models
        return not has_truth

    drafts = [
        _with_marks((plan, clues), of_models) if may_hold_marks(plan) else (plan, clues) for plan, clues in drafts
    ]
    return [_as_classes(draft, of_models) for draft in _with_sets(drafts, of_models, options)]


def with_table(draft: Draft, table: Table) -> Draft:
    plan, clues = draft
    free = tuple(name for name in clues.free if name in table.types)
    return replace(plan, table=table), replace(clues, columns=Profiles(table), free=free)


def _with_truth(draft: Draft, truth: str | dict[str, str], basis: Basis) -> Draft:
    plan, clues = draft
    plan = replace(plan, truth=truth)
    return replace(plan, bases=plan.bases | dict.fromkeys(plan.truth_columns, basis)), clues


def _with_marks(draft: Draft, of_models: Sequence[Clues]) -> Draft:
    """Take columns of 0 and 1 for the truth, also over a weak name: one of the labels may be called y, or class."""
    plan, clues = draft
    if any(plan.bases[name] > Basis.WEAK_NAME for name in plan.truth_columns):
        return draft
    unused = tuple(name for name in clues.free if name not in plan.readings or name == plan.truth)
    family = label_columns.marked_truth(replace(clues, free=unused), of_models, not plan.source.has_models)
    if family and set(plan.truth_columns or truth_candidates(clues)) <= set(family.values()):
        return _with_truth(draft, family, Basis.NAME)
    return draft


def _with_sets(drafts: list[Draft], of_models: Sequence[Clues], options: Options) -> list[Draft]:
    """Spread a truth whose cells are sets of labels over a column for each label."""

    @cache
    def is_named(text: str) -> bool:
        headers = {name for plan, clues in drafts if plan.source.has_models for name in clues.free}
        return normalised(text) in map(normalised, options.classes) or bool(label_columns.families(headers, [text]))

    truth_at = {at: plan.truth for at, (plan, _) in enumerate(drafts) if isinstance(plan.truth, str)}
    if not truth_at:
        return drafts
    first = min(truth_at)
    _, first_clues = drafts[first]
    separator = label_sets.separator_in(first_clues.columns[truth_at[first]].column, is_named)
    if separator is None:
        return drafts
    readings = {}
    for at, name in truth_at.items():
        plan, _ = drafts[at]
        readings[at] = label_sets.read_sets(plan.table.column(name), separator, options.classes)
    true_labels = readings[first].labels
    offered = [label for clues in of_models for label in _offered(clues, true_labels)]
    labels = list(dict.fromkeys([*options.classes, *true_labels, *offered]))
    return [_spread_truth(draft, readings[at], labels) if at in readings else draft for at, draft in enumerate(drafts)]


def _spread_truth(draft: Draft, reading: label_sets.SetReading, labels: Sequence[str]) -> Draft:
    plan, clues = draft
    _check_empty_rows(plan, clues)
    name = plan.truth_columns[0]
    table, headers = label_sets.spread(plan.table, name, reading, labels)
    notice = f"{table.origin}: each cell of {quoted(name)} is read as a set of labels, and an empty one as none."
    plan = replace(plan, notices=(*plan.notices, notice))
    return _with_truth(with_table((plan, clues), table), headers, plan.bases[name])


def _check_empty_rows(plan: TablePlan, clues: Clues) -> None:
    # Without an id or a number in every row, a row that has no labels looks like one that is not there.
    table = plan.table
    if table.empty_rows and "id" not in plan.roles and not any(clues.columns[name].fractions for name in table.names):
        raise InputError(
            f"{table.origin}: {counted(table.empty_rows, 'row')} with nothing in any cell could be rows without labels,"
            " or no rows at all. Add a column 'id' to keep them, or remove them."
        )


def _offered(clues: Clues, labels: Sequence[str]) -> Iterator[str]:
    """Yield the labels that a table's models have, some of which may be true of no row."""
    yield from clues.after(layouts.MULTILABEL_SCORE)
    yield from clues.after(layouts.MULTILABEL_PREDICTION)
    table, numbered = clues.columns.table, all(map(cells.is_whole, labels))
    given = filter(None, map(table.find, (*clues.options.prediction, *clues.options.score)))
    for name in {*given, *named_answers(clues)}:
        if separator := label_sets.separator_for(clues.columns[name].column, labels):
            yield from label_sets.read_sets(table.column(name), separator, clues.options.classes).labels
        elif numbered and clues.columns[name].lists:
            first_scores = cells.number_lists(table.take(np.arange(1)), name, may_be_empty=True)
            yield from map(str, range(len(first_scores)))


def _as_classes(draft: Draft, of_models: Sequence[Clues]) -> Draft:
    """Turn a one-hot truth, in which each row has exactly one label, into one column of classes."""
    plan, clues = draft
    truth, table = plan.truth, plan.table
    if not isinstance(truth, dict) or len(truth) < 2 or not of_models:
        return draft
    is_named_multilabel = plan.bases[plan.truth_columns[0]] == Basis.OUR_NAME and not table.made_from
    if is_named_multilabel and not _models_choose_one(of_models, len(truth)):
        return draft
    if not label_columns.has_one_each(table, plan.truth_columns):
        return draft
    name = f"{plan.truth_columns[0]} to {plan.truth_columns[-1]}"
    table = table.with_made(Recipe([name], plan.truth_columns, partial(_one_class, truth, name)))
    notice = f"{table.origin}: each row has exactly one of {sample(truth)}, so they are read as classes."
    return _with_truth(with_table((replace(plan, notices=(notice,)), clues), table), name, Basis.FLAG)


def _one_class(truth: dict[str, str], name: str, table: Table) -> Made:
    marks = np.array([cells.parse_numbers(table.column(header)).values for header in truth.values()])
    not_one_hot = marks.sum(0) != 1
    return Made(
        {name: pa.array(list(truth)).take(marks.argmax(0))},
        {None: cells.first(not_one_hot)} if not_one_hot.any() else {},
    )


def _models_choose_one(of_models: Sequence[Clues], label_count: int) -> bool:
    """Return whether the models too give one class for each row, and no option needs several labels."""
    options = of_models[0].options
    if label_count == 2 or options.threshold or options.asks_for_thresholds or options.average == "samples":
        return False
    families = [clues.after(layouts.MULTILABEL_SCORE) for clues in of_models]
    if any(clues.after(layouts.MULTILABEL_PREDICTION) for clues in of_models):
        return False
    for clues, family in zip(of_models, families, strict=True):
        scores = [clues.columns[name].values for name in family.values()]
        if scores and not scales.add_up(np.array(scores)):
            return False
    return True


def on_shared_labels(plans: list[TablePlan], options: Options) -> tuple[list[TablePlan], list[Doubt]]:
    """Narrow multilabel plans to the labels that every model has. That is a doubt, unless --classes names them."""
    truth = plans[0].truth
    if not isinstance(truth, dict):
        return plans, []
    model_labels = []  # for each model, its plan and the keys of its labels
    for plan in plans:
        for model in plan.models:
            model_labels.append((plan, set(map(cells.label_key, model.class_scores or model.label_predictions))))
    shared = [label for label in truth if all(cells.label_key(label) in keys for _, keys in model_labels)]
    if len(shared) in (0, len(truth)):
        return plans, []
    left_out = {cells.label_key(label) for label in truth if label not in shared}

    def kept(columns: dict[str, str]) -> dict[str, str]:
        return {label: name for label, name in columns.items() if cells.label_key(label) not in left_out}

    lacking = next(plan for plan, keys in model_labels if left_out - keys)
    doubt = Doubt(
        f"{lacking.table.origin} has no predictions for {sample(label for label in truth if label not in shared)}, so"
        f" every model is judged on {sample(shared)} alone.",
        f"If that is meant, pass {typed('classes', *shared[:30])}; if not, give a column for each label.",
    )
    narrowed = []
    for plan in plans:
        models = tuple(
            replace(model, class_scores=kept(model.class_scores), label_predictions=kept(model.label_predictions))
            for model in plan.models
        )
        kept_truth = kept(plan.truth) if isinstance(plan.truth, dict) else plan.truth
        narrowed.append(replace(plan, truth=kept_truth, models=models))
    if set(map(cells.label_key, shared)) == set(map(cells.label_key, options.classes)):
        return narrowed, []
    return narrowed, [doubt]

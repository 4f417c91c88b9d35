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
from reportgen.inputs.table import Made, Recipe, Table, normalised
from reportgen.options.values import Options, typed

Draft = tuple[TablePlan, Clues]


def with_shapes(drafts: list[Draft], options: Options) -> list[Draft]:
    of_models = [clues for plan, clues in drafts if plan.source.has_models]
    has_truth = any(plan.truth for plan, _ in drafts)
    drafts = [
        _with_marks((plan, clues), of_models)
        if not options.truth and (not plan.source.has_models if options.labels else not has_truth)
        else (plan, clues)
        for plan, clues in drafts
    ]
    return [_as_classes(each, of_models) for each in _with_sets(drafts, of_models, options)]


def with_table(draft: Draft, table: Table) -> Draft:
    plan, clues = draft
    free = tuple(name for name in clues.free if name in table.types)
    return replace(plan, table=table), replace(clues, columns=Profiles(table), free=free)


def _with_truth(draft: Draft, truth: str | dict[str, str], basis: Basis) -> Draft:
    plan = replace(draft[0], truth=truth)
    return replace(plan, bases=plan.bases | dict.fromkeys(plan.truth_columns, basis)), draft[1]


def _with_marks(draft: Draft, of_models: Sequence[Clues]) -> Draft:
    # One of several labels may happen to be called y, or class.
    plan, clues = draft
    if any(plan.bases[name] > Basis.WEAK_NAME for name in plan.truth_columns):
        return draft
    unused = tuple(name for name in clues.free if name not in plan.readings or name == plan.truth)
    family = label_columns.marked_truth(replace(clues, free=unused), of_models, not plan.source.has_models)
    fits = family and set(plan.truth_columns) <= set(family.values())
    return _with_truth(draft, family, Basis.NAME) if family and fits else draft


def _with_sets(drafts: list[Draft], of_models: Sequence[Clues], options: Options) -> list[Draft]:
    @cache
    def is_named(text: str) -> bool:
        headers = {name for plan, clues in drafts if plan.source.has_models for name in clues.free}
        return normalised(text) in map(normalised, options.classes) or bool(label_columns.families(headers, [text]))

    held = [(plan, clues, plan.truth) for plan, clues in drafts if isinstance(plan.truth, str)]
    if not held or not (separator := label_sets.separator_in(held[0][1].columns[held[0][2]].column, is_named)):
        return drafts
    read = {
        id(plan): label_sets.read_sets(plan.table.column(name), separator, options.classes) for plan, _, name in held
    }
    true = read[id(held[0][0])].labels
    labels = list(
        dict.fromkeys([*options.classes, *true, *(each for own in of_models for each in _offered(own, true))])
    )

    def spread(plan: TablePlan, clues: Clues) -> Draft:
        _check_empty_rows(plan, clues)
        table, headers = label_sets.spread(plan.table, name := plan.truth_columns[0], read[id(plan)], labels)
        notice = f"{table.origin}: each cell of {quoted(name)} is read as a set of labels, and an empty one as none."
        plan = replace(plan, notices=(*plan.notices, notice))
        return _with_truth(with_table((plan, clues), table), dict(headers), plan.bases[name])

    return [spread(plan, clues) if id(plan) in read else (plan, clues) for plan, clues in drafts]


def _check_empty_rows(plan: TablePlan, clues: Clues) -> None:
    # Without an id or a number in every row, a row that has no labels looks like one that is not there.
    table = plan.table
    if table.empty_rows and "id" not in plan.roles and not any(clues.columns[name].fractions for name in table.names):
        raise InputError(
            f"{table.origin}: {counted(table.empty_rows, 'row')} with nothing in any cell could be rows without labels,"
            " or no rows at all. Add a column 'id' to keep them, or remove them."
        )


def _offered(clues: Clues, labels: Sequence[str]) -> Iterator[str]:
    # A model may have a label that no row has.
    yield from (*clues.after(layouts.MULTILABEL_SCORE), *clues.after(layouts.MULTILABEL_PREDICTION))
    table, numbered = clues.columns.table, all(map(cells.is_whole, labels))
    given = filter(None, map(table.find, (*clues.options.prediction, *clues.options.score)))
    for name in {*given, *named_answers(clues)}:
        if separator := label_sets.separator_for(clues.columns[name].column, labels):
            yield from label_sets.read_sets(table.column(name), separator, clues.options.classes).labels
        elif numbered and clues.columns[name].lists:
            yield from map(str, range(len(cells.number_lists(table.take(np.arange(1)), name, True))))


def _as_classes(draft: Draft, of_models: Sequence[Clues]) -> Draft:
    # Columns of which exactly one is 1 in each row are classes.
    plan, clues = draft
    truth, table = plan.truth, plan.table
    if not isinstance(truth, dict) or len(truth) < 2 or not of_models:
        return draft
    if (
        plan.bases[plan.truth_columns[0]] == Basis.OUR_NAME
        and not table.made_from
        and not _choose_one(of_models, len(truth))
    ):
        return draft
    if not label_columns.has_one_each(table, plan.truth_columns):
        return draft
    name = f"{plan.truth_columns[0]} to {plan.truth_columns[-1]}"
    table = table.with_made(Recipe([name], plan.truth_columns, partial(_one_class, truth, name)))
    notice = f"{table.origin}: each row has exactly one of {sample(truth)}, so they are read as classes."
    return _with_truth(with_table((replace(plan, notices=(notice,)), clues), table), name, Basis.FLAG)


def _one_class(truth: dict[str, str], name: str, table: Table) -> Made:
    marks = np.array([cells.parse_numbers(table.column(each)).values for each in truth.values()])
    odd = marks.sum(0) != 1
    return Made({name: pa.array(list(truth)).take(marks.argmax(0))}, {None: cells.first(odd)} if odd.any() else {})


def _choose_one(of_models: Sequence[Clues], count: int) -> bool:
    """Our own headers for several labels hold, unless the models too give one class, and no option needs labels."""
    options = of_models[0].options
    if count == 2 or options.threshold or options.asks_for_thresholds or options.average == "samples":
        return False
    scores = [[clues.columns[name] for name in clues.after(layouts.MULTILABEL_SCORE).values()] for clues in of_models]
    has_labels = any(clues.after(layouts.MULTILABEL_PREDICTION) for clues in of_models)
    return not has_labels and all(not own or scales.add_up(np.array([each.values for each in own])) for own in scores)


def on_shared_labels(plans: list[TablePlan], options: Options) -> tuple[list[TablePlan], list[Doubt]]:
    """Multilabel models are judged on the labels that all of them have, or on those of them that --classes names."""
    truth = plans[0].truth
    own = [
        (plan, {*map(cells.label_key, model.class_scores or model.label_predictions)})
        for plan in plans
        for model in plan.models
    ]
    if not isinstance(truth, dict):
        return plans, []
    shared = [label for label in truth if all(cells.label_key(label) in keys for _, keys in own)]
    if len(shared) in (0, len(truth)):
        return plans, []
    left_out = {cells.label_key(label) for label in truth if label not in shared}

    def kept(columns: dict[str, str]) -> dict[str, str]:
        return {label: name for label, name in columns.items() if cells.label_key(label) not in left_out}

    lacking = next(plan for plan, keys in own if left_out - keys)
    doubt = Doubt(
        f"{lacking.table.origin} has no predictions for {sample(label for label in truth if label not in shared)}, so"
        f" every model is judged on {sample(shared)} alone.",
        f"If that is meant, pass {typed('classes', *shared[:30])}; if not, give a column for each label.",
    )
    narrowed = [
        replace(
            plan,
            truth=kept(plan.truth) if isinstance(plan.truth, dict) else plan.truth,
            models=tuple(
                replace(model, class_scores=kept(model.class_scores), label_predictions=kept(model.label_predictions))
                for model in plan.models
            ),
        )
        for plan in plans
    ]
    return narrowed, (
        [doubt] if set(map(cells.label_key, shared)) != set(map(cells.label_key, options.classes)) else []
    )

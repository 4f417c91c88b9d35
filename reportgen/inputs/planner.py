"""The plan for some tables: the tool, the rows and the join of each, then its models, and then the checks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from reportgen._util.wording import natural_key, quoted, sample
from reportgen.inputs import cells, doubts, keys
from reportgen.inputs.plan import Basis, Doubt, Input, Plan, TablePlan, explained, settle, which_positive
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile, Profiles
from reportgen.inputs.roles import agreement, joins, layouts, models, rows, wide, words
from reportgen.inputs.roles.class_names import with_class_names
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.features import with_features
from reportgen.inputs.roles.label_columns import models_of_labels
from reportgen.inputs.roles.scales import scale_of
from reportgen.inputs.roles.shapes import Draft, on_shared_labels, with_shapes, with_table
from reportgen.inputs.selection import split_by_model, split_by_run
from reportgen.inputs.table import DEFAULT_LABELS, Column, Table, matching
from reportgen.options.values import EVERY_COLUMN, Options
from reportgen.stats.arrays import Array


def make_plan(inputs: Sequence[Input], options: Options) -> Plan:
    """Decide how each table will be read. The holder is the table that holds the truth."""
    drafts, raised = plan_rows(inputs, options)
    holder, _ = drafts[0]
    if not holder.truth:
        return Plan([plan for plan, _ in drafts], [], options)
    classes = cells.classes_in(holder.table, holder.truth) if isinstance(holder.truth, str) else {}
    options = with_class_names(options, classes, holder.table.class_names.get(holder.truth_columns[0], ()))
    also = " ".join(_next_questions(holder, classes, options))
    one_model = sum(source.has_models for source in inputs) > 1  # in each table
    with explained((), also):
        tables, model_doubts = _plan_models(drafts, classes, options, one_model)
        return Plan(tables, settle(raised + model_doubts), options, also)


def _next_questions(holder: TablePlan, classes: dict[str, str], options: Options) -> Iterator[str]:
    """Yield what any refusal should ask as well."""
    if isinstance(holder.truth, str) and _could_be_another(holder, holder.truth):
        yield f"The truth was taken from {quoted(holder.truth)}; if another column has it, name that with --truth."
    if len(classes) == 2 and options.positive is None and not cells.implied_positive(classes):
        yield f"Also name {which_positive(classes.values())}."


def _could_be_another(holder: TablePlan, truth: str) -> bool:
    """Return whether the truth has a weak name, or is one of several columns that are called true."""
    others = [name for name in holder.table.names if name != truth and "truth" in words.parse(name).roles]
    return holder.bases[truth] == Basis.WEAK_NAME or (holder.bases[truth] == Basis.NAME and bool(others))


def _plan_models(
    drafts: Sequence[Draft], classes: dict[str, str], options: Options, one_model: bool
) -> tuple[list[TablePlan], list[Doubt]]:
    """Find each table's models, and check the whole of its plan."""
    holder, holder_clues = drafts[0]
    truth_name = holder.truth if isinstance(holder.truth, str) else ""
    holder_ids = _ids(holder)
    raised: list[Doubt] = []

    def holder_profiles(columns: Sequence[str], sampled_rows: Array, ids: Column | None) -> dict[str, Profile]:
        return {name: evidence.profile_at(holder.table, name, sampled_rows, holder_ids, ids) for name in columns}

    tables: list[TablePlan] = []
    for plan, clues in drafts:
        ids = None if plan is holder else _ids(plan)
        sampled_rows = clues.columns.rows
        truth = evidence.labels_at(holder.table, holder.truth_columns[0], sampled_rows, holder_ids, ids)
        unused = () if holder.source.has_models else _rest(holder, holder_clues).free
        described = partial(holder_profiles, unused, sampled_rows, ids)
        clues = replace(
            clues, options=options, classes=classes, truth=truth, truth_name=truth_name, described=described
        )
        if plan.source.has_models:
            plan = _with_models(plan, _rest(plan, clues), holder, one_model or bool(plan.model_columns))
            if plan.table is not clues.columns.table:
                _, clues = with_table((plan, clues), plan.table)
            plan = _with_notices(_with_scales(plan, clues), _rest(plan, clues))
        rest = _rest(plan, clues)
        raised += doubts.about(plan, rest)
        if EVERY_COLUMN in options.features:
            plan = with_features(plan, rest, tables)
        tables.append(plan)
    tables, label_doubts = on_shared_labels(tables, options)
    return tables, raised + label_doubts


def _with_scales(plan: TablePlan, clues: Clues) -> TablePlan:
    if not clues.classes:
        return plan
    return replace(plan, models=tuple(replace(model, saved_as=scale_of(clues, model)) for model in plan.models))


def _with_notices(plan: TablePlan, rest: Clues) -> TablePlan:
    """Say which scores are converted, and which columns that could be models are left aside."""
    origin, notices = plan.table.origin, list(plan.notices)
    for model in plan.models:
        if model.saved_as:
            scores = sample(name for name, reading in model.readings.items() if "scores" in reading)
            notices.append(
                f"{origin}: the values of {scores} are read as {model.saved_as}, and shown as probabilities."
            )
    if plan.models and not plan.layout and not (rest.options.score or rest.options.features):
        aside = [name for name in rest.free if _could_be_a_model(rest, name, bool(plan.models[0].name))]
        if aside:
            flags = sorted({"--prediction" if rest.holds_classes(name) else "--score" for name in aside}, reverse=True)
            notices.append(
                f"{origin}: left aside {sample(aside, 12)}. If that includes a model, name each model with"
                f" {' or '.join(flags)}."
            )
    return replace(plan, notices=tuple(notices))


def _could_be_a_model(rest: Clues, name: str, among_named_models: bool) -> bool:
    column, output = rest.columns[name], words.parse(name).output
    is_points = output == "score" and not column.fractions  # such as credit_score
    return wide.can_be_a_model(rest, name) and (
        column.probability
        or (output is not None and not is_points)
        or (among_named_models and rest.holds_classes(name))
    )


def _ids(plan: TablePlan) -> Column | None:
    return cells.keys(plan.table, plan.roles["id"], may_be_empty=True) if "id" in plan.roles else None


def plan_rows(inputs: Sequence[Input], options: Options) -> tuple[list[Draft], list[Doubt]]:
    """Plan everything but the models. The table that holds the truth comes first."""
    truth_elsewhere = any(not source.has_models for source in inputs if options.labels or source.table.find("y_true"))
    drafts: list[Draft] = []
    for index, source in enumerate(inputs):
        for plan, clues in _with_row_roles(source, options, truth_elsewhere):
            drafts.append((replace(plan, input=index, position=len(drafts)), clues))
    drafts = with_shapes(drafts, options)
    holder = next((draft for draft in drafts if draft[0].truth), None)
    if holder is None:
        return drafts, []
    return _with_joining_ids([holder, *(draft for draft in drafts if draft is not holder)], options)


def _with_joining_ids(drafts: list[Draft], options: Options) -> tuple[list[Draft], list[Doubt]]:
    """Take the columns that join the tables for their ids, and return any doubts about the join."""
    if len(drafts) == 1:
        plan, clues = drafts[0]
        if _ids_are_groups(plan, options):
            plan = replace(plan, roles={role: name for role, name in plan.roles.items() if role != "id"})
        return [(plan, clues)], []
    with_truth = [replace(clues, free=(*_rest(plan, clues).free, *plan.truth_columns[:1])) for plan, clues in drafts]
    id_columns = [plan.roles.get("id") for plan, _ in drafts]
    shared = list(joins.shared_keys(with_truth, id_columns))
    key = joins.joining_key(shared, id_columns)
    if key:
        for index, name in enumerate(key.columns):
            plan, clues = drafts[index]
            if name and name != plan.roles.get("id"):
                plan = replace(plan, roles=plan.roles | {"id": name}, bases=plan.bases | {name: Basis.WEAK_NAME})
                drafts[index] = plan, clues
    elif all(id_columns):
        return drafts, []
    plans = [plan for plan, _ in drafts]
    raised = doubts.joins.about([plan.table for plan in plans], shared, key, options)
    if not raised and not key:
        raised = list(doubts.joins.shuffled_alone(plans))[:1]
    return drafts, raised


def _ids_are_groups(plan: TablePlan, options: Options) -> bool:
    """Return whether --group names the ids of a lone table, which needs none, and different rows share them."""
    if options.id or options.fold or plan.roles.get("id") != plan.roles.get("group"):
        return False
    ids = _ids(plan)
    return ids is not None and not keys.is_unique(keys.without_copies(plan.table, ids))


def _rest(plan: TablePlan, clues: Clues) -> Clues:
    """Take the columns in use out of the free ones. Slicing by a model's output does not take it from the model."""
    taken = set(matching(clues.free, *clues.layout.fold, *clues.layout.model))
    for name, reading in plan.readings.items():
        is_output = matching([name], *clues.layout.prediction) or (words.is_output(name) and not words.stem(name))
        if reading != "slice" or plan.models or not is_output:
            taken.add(name)
    return replace(clues, free=tuple(name for name in clues.free if name not in taken))


def _with_row_roles(source: Input, options: Options, truth_elsewhere: bool) -> Iterator[Draft]:
    """Find the columns that describe the rows, such as the truth and the id. A long table gives several drafts."""
    table = source.table
    wanted = {role: getattr(options, role) for role in ("id", "fold", "group", "weight")}
    wanted |= {f"slice {name}": name for _, name in options.divisions}
    wanted |= options.cost_columns
    wanted |= {f"feature {name}": name for name in options.named_features if name not in (options.group, options.id)}
    roles = {role: name for role, given in wanted.items() if given and (name := table.find(given))}
    outputs: set[str | None] = set()
    if source.has_models:
        outputs = {table.find(name) for name in (*options.score, *options.prediction, *options.model_column)}
    if not truth_elsewhere and options.truth:
        outputs.discard(table.find(options.truth))
    run = table.find(options.run) if options.run and source.has_models else None
    count = table.find(options.count) if options.count else None
    reserved = {run, DEFAULT_LABELS, count, *outputs}
    reserved |= {name for role, name in roles.items() if role != "group" and not role.startswith("slice ")}
    free = tuple(name for name in table.names if name not in reserved)
    clues = Clues(Profiles(table), options, layouts.NO_TOOL, free)
    if source.has_models:
        clues = replace(clues, layout=rows.tool_of(clues, truth_elsewhere))
    truth, truth_basis = rows.truth_of(clues, not source.has_models)
    bases = dict.fromkeys(roles.values(), Basis.FLAG)
    if not options.id and (key := rows.id_of(clues)):
        roles["id"], bases[key] = key, Basis.NAME
    parts = tuple(matching(table.names, *clues.layout.fold))
    fold_parts = parts if roles.get("fold") in parts and len(parts) > 1 else ()
    plan = TablePlan(source, table, clues.layout.name, roles, truth, fold_parts)
    plan = replace(plan, bases=bases | dict.fromkeys(plan.truth_columns, truth_basis), run_column=run)
    if source.has_models:
        unclaimed = replace(clues, free=tuple(name for name in clues.free if name not in plan.readings))
        model_columns, basis = rows.model_columns_of(unclaimed, next(iter(plan.truth_columns), None), roles.get("id"))
        plan = replace(plan, model_columns=model_columns, bases=plan.bases | dict.fromkeys(model_columns, basis))
    if not plan.model_columns and run is None:
        yield plan, clues
    else:
        yield from _split(plan, clues)


def _split(plan: TablePlan, clues: Clues) -> Iterator[Draft]:
    """Yield the rows of each model and run of a long table."""
    table, run = plan.table, plan.run_column
    by_model: Sequence[tuple[str | None, Table]] = [(None, table)]
    if plan.model_columns:
        by_model = list(split_by_model(table, plan.model_columns))
    for name, model_table in by_model:
        for run_name, part in split_by_run(model_table, run):
            profiles = Profiles(part)
            # Here a model that has only labels leaves its scores empty, and the other way round.
            free = tuple(column for column in clues.free if not words.is_output(column) or not profiles[column].empty)
            split = replace(plan, table=part, model_name=name, among_others=len(by_model) > 1, run=run_name)
            yield split, replace(clues, columns=profiles, free=free)


def _with_models(plan: TablePlan, clues: Clues, holder: TablePlan, one_model: bool) -> TablePlan:
    if isinstance(holder.truth, dict):
        return _with_multilabel_models(plan, clues, holder, list(holder.truth))
    confidence = plan.table.find(clues.options.confidence_column) if clues.options.confidence_column else None
    clues = replace(clues, free=tuple(name for name in clues.free if name != confidence))
    answer = _answer_under_the_truths_name(plan, clues, holder, one_model)
    if answer:
        plan = replace(plan, truth=None)
    table_models, bases = models.models_of(clues, one_model, answer)
    table_models = tuple(models.with_confidence(clues, model, len(table_models) > 1) for model in table_models)
    confidence_basis = Basis.FLAG if confidence else Basis.NAME
    confidence_bases = {model.confidence: confidence_basis for model in table_models if model.confidence}
    return _with_default_labels(replace(plan, models=table_models, bases=plan.bases | confidence_bases | bases), clues)


def _with_multilabel_models(plan: TablePlan, clues: Clues, holder: TablePlan, labels: list[str]) -> TablePlan:
    if isinstance(plan.truth, str) and plan.truth in labels:  # a label that happens to be called y
        clues = replace(clues, free=(*clues.free, plan.truth))
        plan = replace(plan, truth=None)
    given = list(clues.options.classes)
    numbers = [str(number) for number in range(len(labels))]
    is_numbered = sorted(labels, key=natural_key) == numbers
    if set(given) == set(labels):
        labels = given
    elif is_numbered:
        labels = numbers
    has_order = is_numbered or labels == given or not holder.table.made_from
    table, table_models = models_of_labels(clues, labels, has_order)
    bases = {name: Basis.OUR_NAME for model in table_models for name in model.readings}
    return _with_default_labels(replace(plan, table=table, models=tuple(table_models), bases=plan.bases | bases), clues)


def _answer_under_the_truths_name(plan: TablePlan, clues: Clues, holder: TablePlan, one_model: bool) -> str | None:
    """Return a column that is named like the truth but differs from --labels, as in a contest's submission."""
    if holder.source.has_models or clues.options.score or clues.options.prediction:
        return None
    column = plan.truth if isinstance(plan.truth, str) else plan.table.find(clues.truth_name)
    if column is None:
        return None
    differs = (clues.columns[column].labels != clues.truth) & (clues.truth != "")
    if not differs.any():
        return None
    without_column = replace(clues, free=tuple(name for name in clues.free if name != column))
    others, _ = models.models_of(without_column, one_model)
    if not others or others[0].in_unit_range or clues.holds_scores(column):
        return column
    if not others[0].prediction and agreement.gives_labels(clues, others[0], column):
        return column
    return None


def _with_default_labels(plan: TablePlan, clues: Clues) -> TablePlan:
    if DEFAULT_LABELS not in plan.table.types or set(clues.columns[DEFAULT_LABELS].labels) != {"1"}:
        return plan
    return replace(plan, models=tuple(replace(model, has_default_labels=True) for model in plan.models))

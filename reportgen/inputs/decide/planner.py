"""This module puts each question to the recognisers and the policy in turn: the tool, the rows, the join, then the
models.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from reportgen._util.wording import natural_key, sample
from reportgen.inputs import cells
from reportgen.inputs.decide.joins import decide_join
from reportgen.inputs.decide.policy import choose, settle
from reportgen.inputs.decide.shapes import Draft, on_shared_labels, with_shapes, with_table
from reportgen.inputs.doubts import about, joins
from reportgen.inputs.plan import Basis, Doubt, Input, ModelColumns, Plan, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile, Profiles
from reportgen.inputs.propose import models, names, relatives, rows
from reportgen.inputs.propose.class_names import with_class_names
from reportgen.inputs.propose.joins import Pairings
from reportgen.inputs.propose.label_columns import models_of_labels
from reportgen.inputs.propose.proposal import Clues, Proposal
from reportgen.inputs.propose.scales import scale_of
from reportgen.inputs.selection import split_by_model, split_by_run
from reportgen.inputs.table import UNNAMED_INDEX, Column, Table, matching
from reportgen.options.values import EVERY_COLUMN, Options
from reportgen.stats.arrays import Array


def make_plan(inputs: Sequence[Input], options: Options) -> Plan:
    drafts, doubts = plan_rows(inputs, options)
    holder, of_holder = drafts[0]
    if not holder.truth:
        return Plan([plan for plan, _ in drafts], [], options)
    classes = cells.classes_in(holder.table, holder.truth) if isinstance(holder.truth, str) else {}
    options = with_class_names(options, classes, holder.table.class_names.get(holder.truth_columns[0], ()))
    holder_ids, tables = _ids(holder), list[TablePlan]()
    one_model = sum(each.has_models for each in inputs) > 1

    def beside(columns: Sequence[str], rows: Array, ids: Column | None) -> dict[str, Profile]:
        return {name: evidence.profile_at(holder.table, name, rows, holder_ids, ids) for name in columns}

    for plan, clues in drafts:
        ids, rows = None if plan is holder else _ids(plan), clues.columns.rows
        truth = evidence.labels_at(holder.table, holder.truth_columns[0], rows, holder_ids, ids)
        unused = () if holder.source.has_models else _rest(holder, of_holder).free
        clues = replace(
            clues, options=options, classes=classes, truth=truth, described=partial(beside, unused, rows, ids)
        )
        if plan.source.has_models:
            plan = _with_models(plan, _rest(plan, clues), holder, one_model or bool(plan.model_columns))
            clues = clues if plan.table is clues.columns.table else with_table((plan, clues), plan.table)[1]
            plan = _with_forms(plan, _rest(plan, clues))
        doubts += about(plan, rest := _rest(plan, clues))
        tables.append(_with_features(plan, rest, tables) if EVERY_COLUMN in options.features else plan)
    tables, of_labels = on_shared_labels(tables, options)
    return Plan(tables, settle(doubts + of_labels), options)


def _with_features(plan: TablePlan, rest: Clues, earlier: list[TablePlan]) -> TablePlan:
    """A column that gives the truth or a model's errors away would make a segment of the errors themselves."""
    made = plan.table.made_from
    taken = {name for each in earlier for name in each.readings} | {*plan.relatives, *made, UNNAMED_INDEX}
    free = [name for name in rest.free if name not in taken and not any(name in own for own in made.values())]
    telling = [name for name in free if relatives.gives_errors_away(rest, plan.models, name)]
    notice = f"The search for segments leaves out {sample(telling, 12)}: these follow the truth or a model's output."
    roles = {f"feature {name}": name for name in free if name not in telling}
    return replace(plan, roles=plan.roles | roles, notices=(*plan.notices, *[notice] * bool(telling)))


def _with_forms(plan: TablePlan, clues: Clues) -> TablePlan:
    """This finds the scale of each model's scores, and the unused columns that only repeat them."""
    if not clues.classes:
        return plan
    found, same, notices, bases = [], list[str](), list(plan.notices), dict(plan.bases)
    for model in plan.models:
        model = replace(model, saved_as=scale_of(clues, model))
        own = relatives.relatives_of(clues, model)
        same += own
        if own and bases[next(iter(model.readings))] < Basis.FLAG:
            model = relatives.with_saved_labels(clues, model)
            bases = {model.prediction or "": Basis.VALUES} | bases
        scores = sample(name for name, reading in model.readings.items() if "scores" in reading)
        if model.saved_as:
            notices.append(
                f"{plan.table.origin}: the values of {scores} are read as {model.saved_as}, and shown as probabilities."
            )
        if model.name and (again := [name for name in own if clues.columns[name].probability]):
            notices.append(
                f"{plan.table.origin}: {sample(again)} only repeats {scores} on another scale, so they are one model."
                " To compare them all the same, name each with --score."
            )
        found.append(model)
    return replace(plan, models=tuple(found), relatives=tuple(same), notices=tuple(notices), bases=bases)


def _ids(plan: TablePlan) -> Column | None:
    return cells.keys(plan.table, plan.roles["id"], may_be_empty=True) if "id" in plan.roles else None


def plan_rows(inputs: Sequence[Input], options: Options) -> tuple[list[Draft], list[Doubt]]:
    """This plans everything but the models. The table that holds the truth comes first."""
    elsewhere = any(not each.has_models for each in inputs if options.labels or each.table.find("y_true"))
    drafts = [
        (replace(plan, input=at), clues)
        for at, each in enumerate(inputs)
        for plan, clues in _with_row_roles(each, options, elsewhere)
    ]
    drafts = with_shapes([(replace(plan, position=at), clues) for at, (plan, clues) in enumerate(drafts)], options)
    holder = next((draft for draft in drafts if draft[0].truth), drafts[0])
    drafts = [holder, *(draft for draft in drafts if draft is not holder)]
    if not holder[0].truth:
        return drafts, []
    with_truth = [replace(clues, free=(*_rest(plan, clues).free, *plan.truth_columns[:1])) for plan, clues in drafts]
    pairings = Pairings(with_truth, [plan.roles.get("id") for plan, _ in drafts], holder[0].truth_columns[0])
    key = decide_join(pairings)
    doubts = joins.about(pairings, key) if len(drafts) > 1 and (key or not all(pairings.ids)) else []
    for at, name in enumerate(key.columns if key else ()):
        plan, clues = drafts[at]
        if name and name != plan.roles.get("id"):
            drafts[at] = replace(plan, roles=plan.roles | {"id": name}, bases=plan.bases | {name: Basis.VALUES}), clues
    return drafts, doubts


def _rest(plan: TablePlan, clues: Clues) -> Clues:
    """The columns in use are taken out. Slicing by a model's output does not take it from the model."""
    outputs = (names.OUTPUT, *clues.layout.prediction, *clues.layout.score, *names.COMMON.prediction)
    taken = {
        name
        for name, reading in plan.readings.items()
        if reading != "slice" or plan.models or not matching([name], *outputs)
    }
    folds = matching(clues.free, *clues.layout.fold, *clues.layout.model)
    return replace(clues, free=tuple(name for name in clues.free if name not in taken and name not in folds))


def _decided(plan: TablePlan, found: Proposal | None) -> TablePlan:
    return replace(plan, bases=plan.bases | dict.fromkeys(found.columns, found.basis)) if found else plan


def _with_row_roles(source: Input, options: Options, truth_elsewhere: bool) -> Iterator[Draft]:
    table = source.table
    wanted = {role: getattr(options, role) for role in ("id", "fold", "group", "weight")}
    wanted |= {f"slice {name}": name for _, name in options.divisions}
    wanted |= options.cost_columns
    wanted |= {f"feature {name}": name for name in options.named_features if name not in (options.group, options.id)}
    roles = {role: name for role, given in wanted.items() if given and (name := table.find(given))}
    outputs = {
        table.find(name) for name in (*options.score, *options.prediction, *options.model_column) if source.has_models
    }
    if not truth_elsewhere and options.truth:
        outputs.discard(table.find(options.truth))
    run = table.find(options.run) if options.run and source.has_models else None
    reserved = (
        {run, options.count and table.find(options.count)}
        | outputs
        | {
            roles.get(role)
            for role in (
                "id",
                "fold",
                "weight",
                *options.cost_columns,
                *(f"feature {name}" for name in options.named_features),
            )
        }
    )
    clues = Clues(Profiles(table), options, names.NO_TOOL, tuple(name for name in table.names if name not in reserved))
    tool = choose(table.origin, "a tool's output", rows.tools(clues, truth_elsewhere) if source.has_models else ())
    clues = replace(clues, layout=tool.reading if tool else names.NO_TOOL)
    truth = choose(table.origin, "the truth", rows.truths(clues, not source.has_models, truth_elsewhere))
    key = None if options.id else choose(table.origin, "the ids", rows.ids(clues))
    parts = tuple(matching(table.names, *clues.layout.fold))
    plan = TablePlan(
        source,
        table,
        clues.layout.name,
        roles | ({"id": key.reading} if key else {}),
        truth.reading if truth else None,
        parts if roles.get("fold") in parts and len(parts) > 1 else (),
        bases=dict.fromkeys(roles.values(), Basis.FLAG),
    )
    plan = _decided(_decided(plan, truth), key)
    unclaimed = replace(clues, free=tuple(name for name in clues.free if name not in plan.readings))
    proposals = rows.model_names(unclaimed, next(iter(plan.truth_columns), None), plan.roles.get("id"))
    long = choose(table.origin, "the models' names", proposals if source.has_models else ())
    if long is None and run is None:
        yield plan, clues
        return
    plan = replace(_decided(plan, long), model_columns=long.reading if long else (), run_column=run)
    by_model: Sequence[tuple[str | None, Table]] = (
        list(split_by_model(table, long.reading)) if long else [(None, table)]
    )
    for name, run_name, part in ((name, *each) for name, own in by_model for each in split_by_run(own, run)):
        profiles = Profiles(part)  # here a model that has only labels leaves its scores empty, and the other way round
        free = tuple(
            column for column in clues.free if not matching([column], names.OUTPUT) or not profiles[column].empty
        )
        split = replace(plan, table=part, model_name=name, among_others=len(by_model) > 1, run=run_name)
        yield split, replace(clues, columns=profiles, free=free)


def _with_models(plan: TablePlan, clues: Clues, holder: TablePlan, one_model: bool) -> TablePlan:
    if isinstance(holder.truth, dict):
        if isinstance(plan.truth, str) and plan.truth in holder.truth:  # a label that happens to be called y
            plan, clues = replace(plan, truth=None), replace(clues, free=(*clues.free, *plan.truth_columns))
        labels, given = list(holder.truth), list(clues.options.classes)
        numbered = sorted(labels, key=natural_key) == list(map(str, range(len(labels))))
        labels = given if set(given) == set(labels) else sorted(labels, key=natural_key) if numbered else labels
        table, several = models_of_labels(clues, labels, numbered or labels == given or not holder.table.made_from)
        bases = {name: Basis.OUR_NAME for each in several for name in each.readings}
        return replace(plan, table=table, models=tuple(several), bases=plan.bases | bases)
    stated = plan.table.find(clues.options.confidence_column or "\0")
    clues = replace(clues, free=tuple(name for name in clues.free if name != stated))
    found = _find_models(plan, clues, list(models.outputs(clues)), one_model)
    sure = tuple(models.with_confidence(clues, each, len(found.models) > 1) for each in found.models)
    added = [new.confidence for old, new in zip(found.models, sure, strict=True) if new.confidence and new != old]
    found = replace(
        found, models=sure, bases=found.bases | dict.fromkeys(added, Basis.FLAG if stated else Basis.OUR_NAME)
    )
    own = plan.truth if isinstance(plan.truth, str) and not holder.source.has_models else None
    if own is None or not ((clues.columns[own].labels != clues.truth) & (clues.truth != "")).any():
        return found
    # Beside --labels, a column with the truth's name but other values may be the prediction.
    named = [*models.outputs(clues), Proposal(own, (own,), Basis.WEAK_NAME, "")]
    other = _find_models(replace(plan, truth=None), replace(clues, free=(*clues.free, own)), named, one_model)
    first = found.models[0] if len(found.models) == 1 else ModelColumns()
    scores = {cells.label_key(label): name for label, name in first.class_scores.items()} or {
        clues.positive or "": first.score or ""
    }
    values = {label: clues.columns[name].values for label, name in scores.items() if name}
    decided = bool(values) and not first.prediction and evidence.reproduces(values, clues.columns[own].labels)
    return other if not found.models or decided or models.holds_scores(clues, own) else found


def _find_models(plan: TablePlan, clues: Clues, outputs: list[Proposal], one_model: bool) -> TablePlan:
    origin, options = plan.table.origin, clues.options
    scoring = [each for each in outputs if models.holds_scores(clues, each.reading)]
    labelling = [each for each in outputs if each not in scoring]
    if len(options.prediction) == 1 and not options.score and (one_model or not models.stem(options.prediction[0])):
        name = plan.table.require(options.prediction[0], "--prediction")
        labelling.append(Proposal(name, (name,), Basis.FLAG, ""))
    elif options.score or options.prediction:
        saved = (
            None if options.prediction or len(options.score) > 1 else choose(origin, "the predicted labels", labelling)
        )
        found = models.flagged(clues, saved.reading if saved else None, one_model)
        return replace(
            plan, models=found, bases=plan.bases | {name: Basis.FLAG for each in found for name in each.readings}
        )
    saved = choose(origin, "the predicted labels", labelling)
    prediction = saved.reading if saved else None
    clues = replace(clues, free=tuple(name for name in clues.free if name != prediction))
    scored = choose(origin, "the scores", models.scores(clues, prediction, scoring))
    found = scored.reading if scored else (ModelColumns(),) if saved else ()
    found = tuple(replace(model, prediction=model.prediction or prediction) for model in found)
    return replace(_decided(_decided(plan, saved), scored), models=found)

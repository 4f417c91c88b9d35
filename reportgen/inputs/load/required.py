"""This module refuses a plan that lacks something: the truth, a model, or a column that a flag names."""

from collections.abc import Sequence

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.table import UNNAMED_INDEX, Table
from reportgen.options.table import flag
from reportgen.options.values import Options


def check_named_columns(plans: Sequence[TablePlan], options: Options, validation: bool) -> None:
    tables = [plan.table for plan in plans if plan.source.name]
    if not any(plan.truth for plan in plans):
        raise _no_truth(tables, options, validation)
    wanted = {role: getattr(options, role) for role in ("id", "weight", "group", "fold")} | options.cost_columns
    named = [(role, role, column) for role, column in wanted.items()]
    named += [
        ("features", f"feature {name}", name)
        for name in options.named_features
        if name not in (options.group, options.id)
    ]
    for option, role, column in named + [(option, f"slice {name}", name) for option, name in options.divisions]:
        if column and not any(role in plan.roles for plan in plans) and not (validation and role in ("id", "group")):
            also = ", which the validation rows need too" if validation else ""
            raise no_such_column(column, flag(option) + also, tables)
    if options.confidence_column and not any(model.confidence for plan in plans for model in plan.models):
        if not any(table.find(options.confidence_column) for table in tables):
            raise no_such_column(options.confidence_column, "--confidence-column", tables)
        raise InputError(
            f"--confidence-column {quoted(options.confidence_column)} needs one model's saved labels beside it. Name"
            " those"
            f" with --prediction or, for several models, call each one's column <model>_{options.confidence_column}."
        )
    if options.run and not any(plan.run_column for plan in plans):
        raise no_such_column(options.run, "--run", tables)
    from_python = any("id" in plan.roles and not plan.source.name for plan in plans)
    for plan in (plan for plan in plans if plan.source.name):
        if options.id and not from_python and "id" not in plan.roles:
            raise no_such_column(options.id, "--id", [plan.table])
        if not plan.source.has_models and not plan.truth and not set(plan.roles) - {"id"}:
            raise _no_truth([plan.table], options, False)
        if plan.source.has_models:
            _check_models(plan)


def _check_models(plan: TablePlan) -> None:
    table = plan.table
    if not plan.models:
        raise InputError(
            f"{table.origin}: no column holds predictions; the columns are {_columns(table)}. Name a model's scores"
            " with --score or its labels with --prediction, or call them y_score and y_pred. A copy of the truth is"
            " a model only if it is named."
        )
    if any(plan.truth in (model.score, model.prediction) for model in plan.models if plan.truth):
        raise table.refusal(
            plan.truth_columns[0],
            None,
            "it holds the true labels, so it cannot also be a model. Check --truth, --score and --prediction.",
        )
    if plan.model_columns and len(plan.models) > 1:
        raise InputError(
            f"{table.origin}: {sample(plan.model_columns)} names a model in each row, but"
            f" {sample(model.name for model in plan.models)} could each hold its scores. Name the right one with"
            " --score."
        )


def _columns(table: Table) -> str:
    return sample((name for name in table.names if name != UNNAMED_INDEX), 12)


def _no_truth(tables: list[Table], options: Options, validation: bool) -> InputError:
    if options.truth:
        return no_such_column(options.truth, "--truth", tables)
    if validation:
        return InputError(
            f"{tables[0].origin}: the validation rows have no true labels. Save y_true beside the scores or,"
            ' in Python, give validation=({"model": scores}, y).'
        )
    elsewhere = "" if options.labels else ", or give a file that has them with --labels (in Python, truth=y)"
    return InputError(
        f"{tables[0].origin}: no column holds the true labels; the columns are {_columns(tables[0])}. Name it with"
        f" --truth{elsewhere}."
    )


def no_such_column(wanted: str, flag: str, tables: Sequence[Table]) -> InputError:
    names = list(dict.fromkeys(name for table in tables for name in table.names if name != UNNAMED_INDEX))
    several = "," in wanted and all(part.strip() in names for part in wanted.split(","))
    cure = "Repeat the flag for each column." if several else nearest(wanted, names, "columns")
    return InputError(f"{tables[0].origin}: there is no column {quoted(wanted)} ({flag}). {cure}")

"""Refuses a plan that lacks something: the truth, a model, or a column that a flag names."""

from collections.abc import Iterator, Sequence

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile, Profiles
from reportgen.inputs.roles import layouts, wide, words
from reportgen.inputs.roles.clues import Clues, question
from reportgen.inputs.roles.rows import truth_candidates
from reportgen.inputs.table import UNNAMED_INDEX, Table, normalised
from reportgen.options.table import flag
from reportgen.options.values import Options


def check_named_columns(plans: Sequence[TablePlan], options: Options, validation: bool) -> None:
    tables = [plan.table for plan in plans if plan.source.name]
    if not any(plan.truth for plan in plans):
        raise _no_truth(tables, options, validation)
    for option, role, column in _named_columns(options):
        is_optional = validation and role in ("id", "group")
        if column and not is_optional and not any(role in plan.roles for plan in plans):
            also = ", which the validation rows need too" if validation else ""
            raise no_such_column(column, flag(option) + also, tables)
    if options.confidence_column:
        _check_confidence(options.confidence_column, plans, tables)
    if options.run and not any(plan.run_column for plan in plans):
        raise no_such_column(options.run, "--run", tables)
    from_python = any("id" in plan.roles and not plan.source.name for plan in plans)
    for plan in plans:
        if not plan.source.name:
            continue
        if options.id and not from_python and "id" not in plan.roles:
            raise no_such_column(options.id, "--id", [plan.table])
        if not plan.source.has_models and not plan.truth and not set(plan.roles) - {"id"}:
            raise _no_truth([plan.table], options, False)
        if plan.source.has_models:
            _check_models(plan)


def _named_columns(options: Options) -> list[tuple[str, str, str | None]]:
    """Return the option, the role and the column of everything that a flag can name."""
    by_role = {role: getattr(options, role) for role in ("id", "weight", "group", "fold")} | options.cost_columns
    features = [name for name in options.named_features if name not in (options.group, options.id)]
    return [
        *((role, role, column) for role, column in by_role.items()),
        *(("features", f"feature {name}", name) for name in features),
        *((option, f"slice {name}", name) for option, name in options.divisions),
    ]


def _check_confidence(column: str, plans: Sequence[TablePlan], tables: Sequence[Table]) -> None:
    in_use = [model.confidence for plan in plans for model in plan.models if model.confidence]
    if any(normalised(name).endswith(normalised(column)) for name in in_use):
        return
    if not any(table.find(column) for table in tables):
        raise no_such_column(column, "--confidence-column", tables)
    raise InputError(
        f"--confidence-column {quoted(column)} needs one model's saved labels beside it. Name those with --prediction"
        f" or, for several models, call each one's column <model>_{column}."
    )


def _check_models(plan: TablePlan) -> None:
    table = plan.table
    if not plan.models:
        cure = "Name each model's scores with --score, or its labels with --prediction."
        if plan.truth:
            cure += " If this file has only the true labels, give it with --labels."
        profiles = Profiles(table)
        unused = [name for name in table.names[:200] if name not in plan.readings]
        candidates = [name for name in unused if not profiles[name].is_free_text]
        classes = set(profiles[plan.truth].labels) - {""} if isinstance(plan.truth, str) else set()
        candidates.sort(key=lambda name: (not words.is_output(name), classes.isdisjoint(profiles[name].labels)))
        raise _open_role(table, "a model's predictions", candidates, cure)
    if plan.truth and any(plan.truth in (model.score, model.prediction) for model in plan.models):
        raise table.refusal(
            plan.truth_columns[0],
            None,
            "it holds the true labels, so it cannot also be a model. Check --truth, --score and --prediction.",
        )
    if plan.model_columns and len(plan.models) > 1:
        raise InputError(
            f"{table.origin}: {sample(plan.model_columns)} names a model in each row, but"
            f" {sample(model.name for model in plan.models)} could each hold its output. Name the right one with"
            " --score or --prediction."
        )


def _open_role(table: Table, role: str, columns: Sequence[str], cure: str) -> InputError:
    """Return the error for a role that no column was given. `columns` are those that might fill it."""
    if table.nameless:
        cure = "The file has no header, so name its columns with --names, as in y_true,y_score."
    if candidates := [name for name in columns if name != UNNAMED_INDEX]:
        return question(table.origin, role, candidates, cure)
    return InputError(f"{table.origin}: no column holds {role}. {cure}")


def _no_truth(tables: list[Table], options: Options, validation: bool) -> InputError:
    if options.truth:
        return no_such_column(options.truth, "--truth", tables)
    if validation:
        return InputError(
            f"{tables[0].origin}: the validation rows have no true labels. Save y_true beside the scores or,"
            ' in Python, give validation=({"model": scores}, y).'
        )
    elsewhere = "" if options.labels else ", or give a file that has them with --labels (in Python, truth=y)"
    table = tables[0]
    clues = Clues(Profiles(table), options, layouts.NO_TOOL, table.names)
    answers = _first_predicted_labels(clues)
    candidates = truth_candidates(clues) or _columns_of_classes(clues, answers)
    cure = " ".join([f"Name it with --truth{elsewhere}.", *_next_questions(clues, candidates, answers)])
    return _open_role(table, "the true labels", candidates, cure)


def _first_predicted_labels(clues: Clues) -> Profile | None:
    columns = (clues.columns[name] for name in clues.predictions)
    return next((column for column in columns if not column.fractions and not column.is_free_text), None)


def _columns_of_classes(clues: Clues, answers: Profile | None) -> list[str]:
    """Return the columns that could be a truth, the likeliest first."""
    columns = {name: clues.columns[name] for name in clues.free[:200] if not words.is_output(name)}
    names = [name for name, column in columns.items() if not column.fractions and not column.is_free_text]
    names = [name for name in names if not 20 < columns[name].distinct == len(clues.columns.rows)]
    names.sort(key=lambda name: (columns[name].distinct < 2, columns[name].distinct))
    if answers is None:
        return names
    fits = {name: evidence.kappa(columns[name].labels, answers.labels) for name in names}
    return sorted(names, key=lambda name: -max(fits[name], wide.SOME_AGREEMENT))


def _next_questions(clues: Clues, candidates: Sequence[str], answers: Profile | None) -> Iterator[str]:
    """Yield what else would be open once the truth is named, so that one answer is enough."""
    options = clues.options
    if not (options.score or options.prediction or any(map(words.is_output, clues.free))):
        yield "Unless each other column is a model, also name scores with --score, or labels with --prediction."
    of_candidates = [set(clues.columns[name].labels) - {""} for name in candidates]
    predicted = set() if answers is None else set(answers.labels) - {""}
    if predicted and candidates and not options.map and all(map(predicted.isdisjoint, of_candidates)):
        yield f"None has the predicted labels ({sample(sorted(predicted))}), so also match them with --map FROM=TO."
    likeliest = [keys for keys in of_candidates if not predicted or keys & predicted][:1] or of_candidates
    if options.positive is None and any(len(keys) == 2 and not cells.implied_positive(keys) for keys in likeliest):
        yield "If it has two classes other than 0 and 1, also name the one to find with --positive."


def no_such_column(wanted: str, flag: str, tables: Sequence[Table]) -> InputError:
    names = list(dict.fromkeys(name for table in tables for name in table.names if name != UNNAMED_INDEX))
    several = "," in wanted and all(part.strip() in names for part in wanted.split(","))
    cure = "Repeat the flag for each column." if several else nearest(wanted, names, "columns")
    return InputError(f"{tables[0].origin}: there is no column {quoted(wanted)} ({flag}). {cure}")

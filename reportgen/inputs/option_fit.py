"""Checks that the options fit the data: that each model, class and metric they name exists."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs.cells import label_key
from reportgen.inputs.formats.folders import KINDS, suffix_of
from reportgen.inputs.load.outputs import is_same_scale
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics.kinds import AtCapacity, Function
from reportgen.options.rules import Rule, rules_on_models
from reportgen.options.table import flag
from reportgen.options.values import Options, pairs, thresholds, typed
from reportgen.record.core import InputFile
from reportgen.record.decision_file import DecisionFile
from reportgen.stats.learning_curves import CurveRuns


def fitting_decision(
    decision: DecisionFile | None, data: Predictions, options: Options, notices: list[str]
) -> DecisionFile | None:
    """Return the decision in use, once its models are found among these and on the scales that it knows."""
    if decision is None:
        return None
    if options.champion != decision.model:
        notices.append(f"--champion overrides {quoted(decision.model)}, so the promise in --in-use is not checked.")
        return None
    models = {model.algorithm: model for model in data.models}
    for earlier in decision.outputs:
        if earlier.model not in models:
            raise InputError(
                f"--in-use: the model in use, {quoted(earlier.model)}, is not among these predictions."
                f" {nearest(earlier.model, models, 'models')} Add its predictions, or give it that name with NAME=PATH."
            )
        current = models[earlier.model].output
        assert current is not None
        needs_scores = decision.combination is not None or decision.labels_from == "threshold"
        if needs_scores and (
            current.gives != earlier.gives or not is_same_scale(earlier.usual_range, current.usual_range)
        ):
            what = f"{current.gives} on another scale" if current.gives == earlier.gives else current.gives
            raise InputError(
                f"--in-use: {quoted(earlier.model)} had {earlier.gives} when the decision was made, but has {what}"
                " here, so its threshold cannot carry over. Save its predictions as they were saved then."
            )
    positive = "" if data.positive is None else data.classes[data.positive]
    has_fixed_classes = decision.combination is not None or data.task != "multiclass"
    if (
        data.task != decision.task
        or label_key(positive) != label_key(decision.positive or "")
        or (has_fixed_classes and sorted(map(label_key, data.classes)) != sorted(map(label_key, decision.classes)))
    ):
        raise InputError(
            f"--in-use: the decision is for the classes {sample(decision.classes)}, but these rows have"
            f" {sample(data.classes)}, or another positive one. Give predictions for the same task."
        )
    return decision


def check_fit(data: Predictions, options: Options, notices: list[str], in_use: DecisionFile | None) -> list[Rule]:
    """Refuse options that do not fit the data, and return the rules with each class spelled as the data has it."""
    models = {model.algorithm: model for model in data.models}
    _check_model_names(models, options, in_use)
    _check_thresholds(data, models, options, notices)
    _check_task(data, models, options)
    _check_preference(models, options)
    rules = [_with_class(rule, data) for rule in rules_on_models(options.require, options.metrics)]
    for metric in (options.rank_by, options.goal.metric, *options.asked_metrics, *(rule.metric for rule in rules)):
        if metric:
            _check_metric(metric, data, options)
    return rules


def _check_model_names(models: Collection[str], options: Options, in_use: DecisionFile | None) -> None:
    named = [("--champion", options.champion), ("--candidate", options.candidate)]
    named += [("--threshold", name) for name in thresholds(options)]
    named += [("[models]", name) for name in options.models]
    for option, name in named:
        if name is not None and name not in models and not (in_use and name == in_use.model):
            raise InputError(f"{option}: there is no model {quoted(name)}. {nearest(name, models, 'models')}")


def _check_thresholds(data: Predictions, models: dict[str, Model], options: Options, notices: list[str]) -> None:
    given = thresholds(options)
    asks_for_thresholds = bool(options.optimize) if options.combine else options.asks_for_thresholds
    if data.task == "multiclass" and (given or asks_for_thresholds or options.cost_fp is not None):
        raise InputError(
            f"Thresholds, goals and costs need a yes-or-no decision, but there are {len(data.classes)} classes"
            f" ({sample(data.classes)}), of which the highest-scoring is the answer. Leave out --threshold, --optimize,"
            " the costs and, unless it serves --target-accuracy or --combine, --validation."
        )
    unscored = [name for name, model in models.items() if model.scores is None]
    if set(unscored) & given.keys() or (len(unscored) == len(models) and (given or asks_for_thresholds)):
        raise InputError(
            f"There are only labels for {sample(unscored)}, so no threshold can be set. Save scores too, or leave the"
            " threshold out."
        )
    if unscored and (None in given or asks_for_thresholds):
        notices.append(f"There are no scores for {sample(unscored)}, so the saved labels are used.")
    for name, model in models.items():
        threshold = given.get(name, given.get(None, 0))
        if model.probability and not 0 <= threshold <= 1:
            notices.append(f"The threshold {threshold:g} lies outside 0 to 1, although the scores are probabilities.")


def _check_task(data: Predictions, models: dict[str, Model], options: Options) -> None:
    if options.prevalence is not None and (data.task != "binary" or not data.support.all()):
        raise InputError("--prevalence needs two classes, and rows of both. Leave it out.")
    has_confidence = any(model.probability or model.confidence is not None for model in models.values())
    if options.target_accuracy is not None and (data.task == "multilabel" or not has_confidence):
        raise InputError(
            "--target-accuracy needs one answer in each row, and how sure a model is of it. Save each class's"
            " probability, or name a column beside the labels with --confidence-column."
        )
    if options.average == "samples" and data.task != "multilabel":
        raise InputError("--average samples needs several labels in each row. Use macro, weighted or micro.")


def _check_preference(models: Collection[str], options: Options) -> None:
    if not options.prefer:
        return
    key, _ = options.preference
    if any(options.number(name, key) is not None for name in models):
        return
    if options.number_keys:
        cure = nearest(key, options.number_keys, "numbers")
    else:
        cure = "Give each one, as in forest = { latency_ms = 12 }."
    raise InputError(f"--prefer {quoted(options.prefer)}: no model has such a number in [models]. {cure}")


def _check_metric(metric: str, data: Predictions, options: Options) -> None:
    declared = options.metrics[metric]
    if isinstance(declared.compute, AtCapacity) and declared.compute.capacity.amount > data.rows:
        raise InputError(
            f"{quoted(metric)} counts more rows than the {data.rows:,} that there are. Give fewer, or a share as"
            " in recall_at_10pct."
        )
    if isinstance(declared.compute, Function) and metric == options.goal.metric and data.positive is None:
        raise InputError(
            f"The function {quoted(metric)} cannot choose a threshold for each label. Write it as a formula, or"
            " give --optimize f1."
        )
    fits_any_task = declared.needs == "labels" and "multiclass" in declared.tasks and metric not in options.metrics.own
    if data.task not in declared.tasks and not fits_any_task:
        raise InputError(
            f"The metric {quoted(metric)} is for {' and '.join(declared.tasks)} data, and this is {data.task}."
            " Choose another."
        )


def idle_options(
    data: Predictions, options: Options, given: Collection[str], files: list[InputFile], used: Collection[str]
) -> list[str]:
    """Return a notice for each option that was given and changed nothing.

    `used` holds those that changed a cell.
    """
    suffixes = [suffix_of(Path(file.path)) for file in files if file.path]
    kinds = {KINDS.get(suffix, "folder") if suffix else "folder" for suffix in suffixes}
    is_binary = data.task == "binary"
    cases = [  # the option, whether it is idle, and why
        (
            "average",
            is_binary,
            f"on two classes, where F1 is that of the positive class. To average, use --rank-by f1_{options.average}",
        ),
        ("sheet", "workbook" not in kinds, "without a workbook"),
        ("records", not kinds & {"json", "folder"}, "without a JSON file"),
        ("encoding", not kinds & {"delimited", "json", "folder"}, "without a text file"),
        (
            "classes",
            is_binary and "--classes" not in used and not data.class_names,
            "on two classes without a list of scores",
        ),
        ("blank_is_wrong", "--blank-is-wrong" not in used, "where no predicted label is blank"),
        ("features", not data.features, "without a column that can be searched"),
        ("favourable", not options.protected, "without --protected"),
        ("margin", not (options.prefer and options.champion), "without --prefer and --champion"),
        ("keep", not options.errors, "without --errors"),
        ("show_ids", bool(options.section) and "errors" not in options.section, "without --section errors"),
    ]
    notices = [f"{flag(name)} has no effect {why}." for name, is_idle, why in cases if is_idle and name in given]
    if options.metrics.own and not (options.rank_by or options.optimize or options.require):
        name = next(iter(options.metrics.own))
        notices.append(f"The choice does not go by {name}. For that, add {typed('rank_by', name)}.")
    cell_flags = [typed("missing", code) for code in options.missing]
    cell_flags += [typed("map", f"{old}={new}") for old, new in pairs(options, "map")]
    return notices + [
        f"{text} has no effect: no label or score is written so." for text in cell_flags if text not in used
    ]


def _with_class(rule: Rule, data: Predictions) -> Rule:
    if rule.label is None or rule.label in data.classes:
        return rule
    alike = [name for name in data.classes if label_key(name) == label_key(data.class_named(rule.label))]
    if len(alike) != 1:
        raise InputError(
            f"--require {quoted(rule.text)}: there is no class {quoted(rule.label)}."
            f" {nearest(rule.label, data.classes, 'classes')}"
        )
    return replace(rule, label=alike[0])


def check_curves(data: Predictions, curves: list[CurveRuns], notices: list[str]) -> None:
    models = list(dict.fromkeys(model.algorithm for model in data.models))
    unknown = [curve.model for curve in curves if curve.model not in models]
    if unknown and not set(models) <= {curve.model for curve in curves}:
        raise InputError(
            f"--learning-curves: there is no model {quoted(unknown[0])}. {nearest(unknown[0], models, 'models')}"
        )
    if unknown:
        notices.append(f"The learning curves of {sample(unknown)} have no predictions to go with, and are left out.")

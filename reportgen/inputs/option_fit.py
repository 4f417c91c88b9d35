"""Checks that the options fit the data: that each model, class and metric they name exists."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs.cells import label_key
from reportgen.inputs.formats.folders import KINDS, suffix_of
from reportgen.inputs.load.outputs import is_same_scale
from reportgen.inputs.predictions import Predictions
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
    for then in decision.outputs:
        if then.model not in models:
            raise InputError(
                f"--in-use: the model in use, {quoted(then.model)}, is not among these predictions."
                f" {nearest(then.model, models, 'models')} Add its predictions, or give it that name with NAME=PATH."
            )
        now = models[then.model].output
        assert now is not None
        needs_scores = decision.combination is not None or decision.labels_from == "threshold"
        if needs_scores and (now.gives != then.gives or not is_same_scale(then.usual_range, now.usual_range)):
            what = f"{now.gives} on another scale" if now.gives == then.gives else now.gives
            raise InputError(
                f"--in-use: {quoted(then.model)} had {then.gives} when the decision was made, but has {what} here, so"
                " its threshold cannot carry over. Save its predictions as they were saved then."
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
    models, given = {model.algorithm: model for model in data.models}, thresholds(options)
    named = [("--champion", options.champion), ("--candidate", options.candidate)]
    for option, name in (
        named + [("--threshold", name) for name in given] + [("[models]", name) for name in options.models]
    ):
        if name is not None and name not in models and not (in_use and name == in_use.model):
            raise InputError(f"{option}: there is no model {quoted(name)}. {nearest(name, models, 'models')}")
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
        if model.probability and not 0 <= (threshold := given.get(name, given.get(None, 0))) <= 1:
            notices.append(f"The threshold {threshold:g} lies outside 0 to 1, although the scores are probabilities.")
    if options.prevalence is not None and (data.task != "binary" or not data.support.all()):
        raise InputError("--prevalence needs two classes, and rows of both. Leave it out.")
    sure = [model.probability or model.confidence is not None for model in models.values()]
    if options.target_accuracy is not None and (data.task == "multilabel" or not any(sure)):
        raise InputError(
            "--target-accuracy needs one answer in each row, and how sure a model is of it. Save each class's"
            " probability, or name a column beside the labels with --confidence-column."
        )
    if options.average == "samples" and data.task != "multilabel":
        raise InputError("--average samples needs several labels in each row. Use macro, weighted or micro.")
    if options.prefer and all(options.number(name, options.preference[0]) is None for name in models):
        known = options.number_keys
        cure = (
            nearest(options.preference[0], known, "numbers")
            if known
            else "Give each one, as in forest = { latency_ms = 12 }."
        )
        raise InputError(f"--prefer {quoted(options.prefer)}: no model has such a number in [models]. {cure}")
    rules = [_with_class(rule, data) for rule in rules_on_models(options.require, options.metrics)]
    for metric in filter(
        None, (options.rank_by, options.goal.metric, *options.asked_metrics, *(rule.metric for rule in rules))
    ):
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
        borrowed = declared.needs == "labels" and "multiclass" in declared.tasks and metric not in options.metrics.own
        if data.task not in declared.tasks and not borrowed:
            raise InputError(
                f"The metric {quoted(metric)} is for {' and '.join(declared.tasks)} data, and this is {data.task}."
                " Choose another."
            )
    return rules


def idle_options(
    data: Predictions, options: Options, given: Collection[str], files: list[InputFile], used: Collection[str]
) -> list[str]:
    """Return a notice for each option that was given and changed nothing.

    `used` holds those that changed a cell.
    """
    kinds = {KINDS.get(suffix_of(Path(file.path)) or "", "folder") for file in files if file.path}
    idle = {
        "average": data.task == "binary"
        and f"on two classes, where F1 is that of the positive class. To average, use --rank-by f1_{options.average}",
        "sheet": "workbook" not in kinds and "without a workbook",
        "records": "json" not in kinds and "folder" not in kinds and "without a JSON file",
        "encoding": not kinds & {"delimited", "json", "folder"} and "without a text file",
        "classes": data.task == "binary"
        and "--classes" not in used
        and not data.class_names
        and "on two classes without a list of scores",
        "blank_is_wrong": "--blank-is-wrong" not in used and "where no predicted label is blank",
        "features": not data.features and "without a column that can be searched",
        "favourable": not options.protected and "without --protected",
        "margin": not (options.prefer and options.champion) and "without --prefer and --champion",
        "keep": not options.errors and "without --errors",
        "show_ids": "errors" not in (options.section or ["errors"]) and "without --section errors",
    }
    notices = [f"{flag(name)} has no effect {why}." for name, why in idle.items() if why and name in given]
    if options.metrics.own and not (options.rank_by or options.optimize or options.require):
        name = next(iter(options.metrics.own))
        notices.append(f"The choice does not go by {name}. For that, add {typed('rank_by', name)}.")
    cells = [typed("missing", code) for code in options.missing]
    cells += [typed("map", f"{old}={new}") for old, new in pairs(options, "map")]
    return notices + [f"{text} has no effect: no label or score is written so." for text in cells if text not in used]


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

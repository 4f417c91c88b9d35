"""What a report aims at: the metric that decides between the models, and the goal for their thresholds."""

from reportgen._util.errors import InputError
from reportgen.engine.summaries import Aim
from reportgen.inputs.predictions import Predictions
from reportgen.metrics.kinds import AtCapacity, Function
from reportgen.options.goals import Goal
from reportgen.options.values import Options, typed


def is_tunable(data: Predictions) -> bool:
    """Return whether some target has the negative row and the two independent positive ones that tuning needs."""
    sizes = [data.class_sizes[at] for at in data.targets]
    return data.task != "multiclass" and any(size.positive_units > 1 and size.negative_rows for size in sizes)


def aim_of(data: Predictions, options: Options, has_validation: bool) -> Aim:
    """Settle the aim from the options and from what the models saved."""
    goal, tunable = options.goal, is_tunable(data)
    if options.optimize and not (tunable or has_validation):
        raise InputError(
            f"{typed('optimize', *options.optimize)}: a threshold cannot be tuned on fewer than two independent"
            " positive rows, or without a negative one. Give --validation or --threshold."
        )
    if isinstance(options.metrics[goal.metric].compute, Function) and data.positive is None:
        goal = Goal("f1")  # a function gives no value for one label alone
    has_labels = any(model.labels is not None or model.probability for model in data.models)
    can_label = has_labels or tunable or bool(options.threshold) or options.asks_for_thresholds
    default_metric = goal.metric if can_label else "roc_auc"
    metric = options.metrics[options.rank_by or default_metric]
    champion = [model for model in data.models if model.algorithm == options.champion]
    if metric.needs != "labels" and any(model.scores is None for model in champion):
        metric = options.metrics[goal.metric]  # the champion must be beaten, and has only its labels to be judged by
    if options.optimize or not tunable:
        return Aim(metric.name, goal)
    capacity = metric.compute.capacity if isinstance(metric.compute, AtCapacity) else None
    return Aim(metric.name, goal, metric.held_equal, capacity)

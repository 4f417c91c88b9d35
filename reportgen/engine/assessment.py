"""The models' labels are counted here, beside the trivial baseline's, and the models are compared on all the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.engine.from_counts import of_all_targets
from reportgen.engine.label_measures import Labelled, LabelMeasures, disagreements, labelled, measure_labels, no_labels
from reportgen.engine.labelling import Labelling
from reportgen.engine.outputs import output_kind
from reportgen.engine.score_measures import missing_output
from reportgen.engine.study import FromScores, Study
from reportgen.engine.summaries import Asked, Assessment, ModelSummary
from reportgen.execution import progress
from reportgen.execution.threads import for_each, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics.kinds import Metric
from reportgen.metrics.registry import PER_CLASS
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.compare import Comparison, compare
from reportgen.stats.counts import Counts
from reportgen.stats.design import Column
from reportgen.stats.intervals import Measures

# With two classes only the positive answer has any F1, so the commonest class is the best answer only for these.
_FAVOUR_THE_COMMONEST = ("accuracy", "specificity", "npv", "f1_macro", "f1_micro", "f1_weighted")


@dataclass(frozen=True)
class Counted:
    """What counting the labels gives. Each run is a model of its own here."""

    assessment: Assessment
    rows: Labelled  # the labels of the models that have any, and then the baseline's
    disagreements: Array  # between those
    paired: dict[str | None, Measures]  # the compared metrics with their spreads; None is the baseline


def count(
    data: Predictions,
    studies: dict[str, Study],
    labellings: dict[str, Labelling],
    asked: Asked,
    aim: str,
    options: Options,
) -> Counted:
    """Count every model's labels, beside the constant answer that is best by `aim`."""
    progress.stage("Counting and resampling")
    answer, constant = trivial_answer(data, aim, options)
    labels = {name: labelling.labels for name, labelling in labellings.items() if labelling.labels is not None}
    rows = labelled(data, [*labels.values(), constant])
    (*of_models, trivial), differing = together(
        lambda: measure_labels(data, rows, asked.names, options, len(labels)),
        lambda: disagreements(rows),
    )
    counted = dict(zip(labels, of_models, strict=True))
    unlabelled = no_labels([options.metrics[name] for name in asked.names], data)
    scored = {name: study.from_scores() for name, study in studies.items()}
    by_model: dict[str, Measures] = {}
    for name, from_scores in scored.items():
        from_labels = counted[name].overall if name in counted else unlabelled
        by_model[name] = from_scores.measures | from_labels
    models = [
        _summary(
            data,
            model,
            labellings[model.name],
            scored[model.name],
            counted.get(model.name),
            {name: by_model[model.name][name] for name in asked.names},
            options,
        )
        for model in data.models
    ]
    with_labels = [at for at, name in enumerate(by_model) if name in labels]
    between_models = np.zeros((len(by_model), len(by_model)), np.int64)
    between_models[np.ix_(with_labels, with_labels)] = differing[:-1, :-1]

    def comparison(metric: str) -> Comparison:
        return compare([measures[metric] for measures in by_model.values()], between_models)

    label_metrics = [name for name in asked.compared if options.metrics[name].needs == "labels"]
    comparisons = dict(zip(label_metrics, for_each(comparison, label_metrics), strict=True))
    baseline = {name: measure.without_spread() for name, measure in trivial.overall.items()}
    paired = {
        name: {metric: measures[metric] for metric in label_metrics}
        for name, measures in [(None, trivial.overall), *by_model.items()]
    }
    return Counted(Assessment(models, answer, baseline, comparisons), rows, differing, paired)


def compare_scores(studies: dict[str, Study], asked: Asked, options: Options) -> dict[str, Comparison]:
    """Compare the models on each metric that needs scores."""
    score_metrics = [name for name in asked.compared if options.metrics[name].needs != "labels"]
    by_model = [study.from_scores().measures for study in studies.values()]

    def comparison(metric: str) -> Comparison:
        return compare([measures[metric] for measures in by_model])

    return dict(zip(score_metrics, for_each(comparison, score_metrics), strict=True))


def _summary(
    data: Predictions,
    model: Model,
    labelling: Labelling,
    from_scores: FromScores,
    counted: LabelMeasures | None,
    measures: Measures,
    options: Options,
) -> ModelSummary:
    measures = {name: measure.without_spread() for name, measure in measures.items()}
    of_classes = [name for name in PER_CLASS if name in measures]
    unscored = {
        name: missing_output(None)
        for name in of_classes
        if options.metrics[name].needs == "scores" and model.scores is None
    }
    unlabelled = no_labels([options.metrics[name] for name in of_classes], data)
    per_class = {}
    for at, name in enumerate(data.classes):
        from_labels = counted.per_class[at] if counted else unlabelled
        # The negative class of two has the same AUC as the positive.
        per_class[name] = from_labels | {"roc_auc": measures["roc_auc"]} | from_scores.per_class.get(at, {}) | unscored
    return ModelSummary(
        name=model.name,
        output=output_kind(model),
        source=labelling.source,
        cuts=labelling.cuts,
        measures=measures,
        per_class=per_class,
        cells=counted.cells if counted else [],
        invalid=model.invalid if labelling.labels is model.labels else {},  # a threshold replaces saved labels
        mends=model.mends,
        probability_sum=model.probability_sum,
        negated=model.negated,
        saved_as=model.saved_as,
        from_tallies=from_scores.from_tallies,
    )


def trivial_answer(data: Predictions, aim: str, options: Options) -> tuple[list[str], Column]:
    """Return the constant answer that is best by `aim` within any limits, and its labels."""
    flag_all = _should_flag_all(data, aim, options)
    if data.task == "multilabel":
        constant = data.design.column(partial(np.full_like, fill_value=flag_all), data.truth)
        return list(data.classes) if flag_all else [], data.judged(constant)
    if data.positive is None or flag_all is None:
        answer = int(np.argmax(data.support))
    else:
        answer = data.positive if flag_all else 1 - data.positive
    return [data.classes[answer]], data.design.column(partial(np.full_like, fill_value=answer), data.truth)


def _should_flag_all(data: Predictions, aim: str, options: Options) -> bool | None:
    """Return whether to flag every row or none, or None where the commonest class is the best answer."""
    if options.goal.limits:
        return all(limit.metric == "recall" for limit in options.goal.limits)
    if aim == "expected_cost":
        return _is_cheaper_to_flag_all(data, options)
    if aim in options.metrics.own and options.metrics[aim].needs == "labels" and data.task != "multiclass":
        return _is_better_to_flag_all(data, options.metrics[aim], options)
    if aim in _FAVOUR_THE_COMMONEST and data.task != "multilabel":
        return None
    return True


def _is_cheaper_to_flag_all(data: Predictions, options: Options) -> bool:
    if not options.fixed_costs:
        return bool(data.by_cost.support.argmax() == data.positive)
    positives = float(data.support[data.targets].sum())
    negatives = sum(data.class_sizes[at].weights[0] for at in data.targets)
    alarm_cost, miss_cost = options.fixed_costs
    return bool(negatives * alarm_cost <= positives * miss_cost)


def _is_better_to_flag_all(data: Predictions, metric: Metric, options: Options) -> bool:
    negatives, positives = np.array([data.class_sizes[at].weights for at in data.targets]).T
    flagged = np.array([[0], [1]])  # no row, and then every row
    cleared = 1 - flagged
    counts = Counts(tn=negatives * cleared, fp=negatives * flagged, fn=positives * cleared, tp=positives * flagged)
    values = of_all_targets(metric, data, options)(counts)
    merits = np.nan_to_num(metric.direction * values, nan=-np.inf)
    return bool(merits.argmax() == 1)

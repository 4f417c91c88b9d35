"""The models' labels are counted here, beside the trivial baseline's, and the models are compared on all the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.engine.from_counts import of_all_targets
from reportgen.engine.label_measures import Labelled, LabelMeasures, disagreements, labelled, measure_labels, no_labels
from reportgen.engine.labelling import Labelling
from reportgen.engine.score_measures import missing_output
from reportgen.engine.study import FromScores, Study
from reportgen.engine.summaries import Asked, Assessment, ModelSummary
from reportgen.execution import progress
from reportgen.execution.threads import for_each, together
from reportgen.inputs.predictions import Model, Predictions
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
    """Each run is a model of its own here."""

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
    labels = {name: each.labels for name, each in labellings.items() if each.labels is not None}
    rows = labelled(data, [*labels.values(), constant])
    (*each, trivial), differing = together(
        lambda: measure_labels(data, rows, asked.names, options, len(labels)),
        lambda: disagreements(rows),
    )
    counted, unlabelled = (
        dict(zip(labels, each, strict=True)),
        no_labels(map(options.metrics.__getitem__, asked.names), data),
    )
    scored = {name: study.from_scores() for name, study in studies.items()}
    measures = {
        name: own.measures | (counted[name].overall if name in counted else unlabelled) for name, own in scored.items()
    }
    models = [
        _summary(
            data,
            model,
            labellings[model.name],
            scored[model.name],
            counted.get(model.name),
            {name: measures[model.name][name] for name in asked.names},
            options,
        )
        for model in data.models
    ]
    with_labels = [at for at, name in enumerate(measures) if name in labels]
    between = np.zeros((len(measures), len(measures)), np.int64)
    between[np.ix_(with_labels, with_labels)] = differing[:-1, :-1]

    def comparison(name: str) -> Comparison:
        return compare([own[name] for own in measures.values()], between)

    of_labels = [name for name in asked.compared if options.metrics[name].needs == "labels"]
    comparisons = dict(zip(of_labels, for_each(comparison, of_labels), strict=True))
    baseline = {name: measure.without_spread() for name, measure in trivial.overall.items()}
    paired = {
        name: {metric: own[metric] for metric in of_labels}
        for name, own in [(None, trivial.overall), *measures.items()]
    }
    return Counted(Assessment(models, answer, baseline, comparisons), rows, differing, paired)


def compare_scores(studies: dict[str, Study], asked: Asked, options: Options) -> dict[str, Comparison]:
    names = [name for name in asked.compared if options.metrics[name].needs != "labels"]
    measures = [study.from_scores().measures for study in studies.values()]
    return dict(zip(names, for_each(lambda name: compare([own[name] for own in measures]), names), strict=True))


def _summary(
    data: Predictions,
    model: Model,
    decided: Labelling,
    study: FromScores,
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
    per_class = {}
    for at, name in enumerate(data.classes):
        found = counted.per_class[at] if counted else no_labels([options.metrics[each] for each in of_classes], data)
        # The negative class of two has the same AUC as the positive.
        per_class[name] = found | {"roc_auc": measures["roc_auc"]} | study.per_class.get(at, {}) | unscored
    return ModelSummary(
        name=model.name,
        output="labels" if model.scores is None else "probabilities" if model.probability else "scores",
        source=decided.source,
        cuts=decided.cuts,
        measures=measures,
        per_class=per_class,
        cells=counted.cells if counted else [],
        invalid=model.invalid if decided.labels is model.labels else {},  # a threshold replaces saved labels
        mends=model.mends,
        probability_sum=model.probability_sum,
        negated=model.negated,
        saved_as=model.saved_as,
        from_tallies=study.from_tallies,
    )


def trivial_answer(data: Predictions, aim: str, options: Options) -> tuple[list[str], Column]:
    """Return the constant answer that is best by `aim` within any limits, and its labels."""
    flag_all = aim not in _FAVOUR_THE_COMMONEST or data.task == "multilabel"
    if is_settled := bool(options.goal.limits):
        flag_all = all(limit.metric == "recall" for limit in options.goal.limits)
    elif is_settled := aim == "expected_cost":
        positives = float(data.support[data.targets].sum())
        negatives = sum(data.class_sizes[at].weights[0] for at in data.targets)
        if options.fixed_costs:
            flag_all = negatives * options.fixed_costs[0] <= positives * options.fixed_costs[1]
        else:
            flag_all = bool(data.by_cost.support.argmax() == data.positive)
    elif (
        is_settled := aim in options.metrics.own
        and options.metrics[aim].needs == "labels"
        and data.task != "multiclass"
    ):
        metric, sizes = options.metrics[aim], np.array([data.class_sizes[at].weights for at in data.targets]).T
        sides = np.array([[1], [0]])
        values = of_all_targets(metric, data, options)(
            Counts(*(size * side for size in sizes for side in (sides, 1 - sides)))
        )
        flag_all = bool(np.nan_to_num(metric.direction * values, nan=-np.inf).argmax())
    if data.task == "multilabel":
        constant = data.design.column(partial(np.full_like, fill_value=flag_all), data.truth)
        return list(data.classes) * bool(flag_all), data.judged(constant)
    answer = int(np.argmax(data.support))
    if data.positive is not None and (flag_all or is_settled):
        answer = data.positive if flag_all else 1 - data.positive
    return [data.classes[answer]], data.design.column(partial(np.full_like, fill_value=answer), data.truth)

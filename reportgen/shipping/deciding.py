"""The decision file of a report. It follows from the record alone, so a saved report gives it too."""

from typing import Any, Literal

from reportgen._util.wording import listed
from reportgen.options.table import OptionTable
from reportgen.record.core import Output
from reportgen.record.decision_file import FORMAT, Costs, DecisionFile, Goal, Promised
from reportgen.sections.page import Page, has_labels

_CARRIED_OVER = (
    *("optimize", "rank_by", "metric", "lower_is_better", "average", "ordinal", "prevalence", "target_accuracy"),
    *("against_rest", "classes", "map", "missing", "blank_is_wrong", "keep_case", "id", "model_column"),
)
_PROMISED = {
    "binary": ("f1", "recall", "precision", "specificity", "roc_auc"),
    "multiclass": ("f1", "accuracy", "roc_auc"),
    "multilabel": ("f1", "recall", "precision", "roc_auc"),
}
_EVERY_ANSWER = 1.01  # where no cut-off reaches the target accuracy, all are referred


def obstacle(page: Page) -> str | None:
    """Return why a report has no decision to ship, if it has none."""
    if failed := [result.rule for result in page.record.requirements if not result.passed]:
        return f"the build fails {listed(failed, 3)}"
    if page.choice is None:
        return "the report chooses no model"
    if not has_labels(page.subject):
        return f"{page.subject.name} has no threshold or labels"
    return None


def decision_of(page: Page) -> DecisionFile | None:
    record, choice, model, options = page.record, page.choice, page.subject, page.options
    if choice is None or obstacle(page):
        return None
    combination = page.combinations.get(model.name)
    outputs = record.provenance.outputs or [_as_far_as_known(page)]
    versions = [options.models[output.model].version for output in outputs if output.model in options.models]
    costs = None
    if options.cost_fp is not None and options.cost_fn is not None:
        costs = Costs(options.cost_fp, options.cost_fn)
    labels_from: Literal["threshold", "highest", "saved"]
    if choice.threshold is not None or choice.thresholds:
        labels_from = "threshold"
    elif choice.source == "argmax":
        labels_from = "highest"
    else:
        labels_from = "saved"
    goal = options.goal
    return DecisionFile(
        format=FORMAT,
        report=record.id,
        model=model.name,
        version=", ".join(filter(None, versions)) or None,
        task=record.task,
        classes=record.classes,
        positive=record.positive,
        labels_from=labels_from,
        threshold=choice.threshold,
        thresholds=choice.thresholds,
        refer_under=_refer_under(page),
        calibration=choice.calibration,
        combination=combination.recipe if combination else None,
        outputs=outputs,
        goal=Goal(goal.metric, [limit.text for limit in goal.limits]),
        costs=costs,
        confidence=options.confidence,
        promised=_promised(page),
        share_of_positives=None if record.positive is None else record.baseline.prevalence,
        effective_rows=record.design.effective_rows,
        compared_with=[other.name for other in page.models if other is not model][:50],
        options=_options(page),
    )


def _refer_under(page: Page) -> float | None:
    """Return the confidence under which an answer goes to a person, if there is a target accuracy."""
    selective = page.subject.selective
    if not selective or not selective.target:
        return None
    return _EVERY_ANSWER if selective.target.confidence is None else selective.target.confidence


def _promised(page: Page) -> dict[str, Promised]:
    goal, metrics = page.options.goal, page.subject.metrics
    names = [page.deciding, goal.metric, *(limit.metric for limit in goal.limits), *_PROMISED[page.record.task]]
    figures = {name: metrics[name] for name in names if name in metrics}
    return {
        name: Promised(figure.value, figure.low, figure.high)
        for name, figure in figures.items()
        if figure.value is not None
    }


def _options(page: Page) -> dict[str, Any]:
    """Return the options that a decision carries over, without those at their defaults."""
    given = {name: getattr(page.options, name) for name in _CARRIED_OVER}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in given.items()
        if value != getattr(OptionTable, name)
    }


def _as_far_as_known(page: Page) -> Output:
    """Describe the output of a model in a report of format 1, which does not name its columns."""
    model = page.subject
    return Output(
        model=model.name,
        gives=model.output,
        saved_as=model.saved_as,
        complement=page.is_complemented(model),
        reversed=bool(model.reversed),
    )

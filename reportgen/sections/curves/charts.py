"""The section's charts."""

from typing import Any

from matplotlib.figure import Figure

from reportgen.layout.frame import CHANCE, Frame, grid, label_axes
from reportgen.record.core import fields_of
from reportgen.sections.curves.record import ModelFields


def curves(frame: Frame) -> Figure:
    record = frame.page.record
    models = [model for model in frame.page.featured if fields_of(model, ModelFields).curves]
    keys = [*frame.model_keys([model.name for model in models]), ("chance", CHANCE)]
    figure, (roc, pr) = grid(2, 2, 2.5, keys, left=0.55, gap=0.7)
    roc.plot([0, 1], [0, 1], **CHANCE)
    pr.axhline(record.baseline.prevalence, **CHANCE)
    for model in reversed(models):  # the leader on top
        drawn = fields_of(model, ModelFields).curves
        assert drawn is not None
        roc.plot(drawn.fpr, drawn.tpr, **frame.line(model.name))
        pr.plot(
            [0, *drawn.recall],
            [*drawn.precision[:1], *drawn.precision],
            drawstyle="steps-pre",
            **frame.line(model.name),
        )
        recall, precision, specificity = (model.metrics[name].value for name in ("recall", "precision", "specificity"))
        look: dict[str, Any] = frame.dot(model.name, 5.5) | {"markeredgecolor": "white", "markeredgewidth": 0.6}
        if recall is not None and specificity is not None and record.average != "samples":
            roc.plot([1 - specificity], [recall], **look)
            if precision is not None:
                pr.plot([recall], [precision], **look)
    for ax, title, x_label, y_label in (
        (roc, "ROC", "False positive rate", "True positive rate"),
        (pr, "Precision–recall", "Recall", "Precision"),
    ):
        ax.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))
        ax.set_title(title)
        label_axes(ax, x_label, y_label)
    return figure


CHARTS = {"curves": curves}

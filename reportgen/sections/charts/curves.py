"""The ROC and precision-recall curves, with their axes on the range where the models differ."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen._util.wording import number
from reportgen.document.canvas import CHANCE, Look, cover, dot, grid, label_axes, line
from reportgen.sections.curves import drawn_curves
from reportgen.sections.frame import Frame
from reportgen.sections.record import ModelResult

_SPANS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 1)


def _span(needed: float) -> float:
    return next((span for span in _SPANS if span >= needed), 1)


def _operating(frame: Frame, model: ModelResult) -> tuple[float, float, float | None] | None:
    """Return the false alarm rate, recall and precision. An average of them need not be on an averaged curve."""
    recall, precision, specificity = (model.metrics[name].value for name in ("recall", "precision", "specificity"))
    if recall is None or specificity is None or frame.page.record.task != "binary":
        return None
    return 1 - specificity, recall, precision


def _named(frame: Frame) -> list[ModelResult]:
    """Return the two models that the axes are fitted to, and whose thresholds are marked."""
    page = frame.page
    return page.digest([page.by_name[name] for name in drawn_curves(page)], lambda model: model.name)


def _corner(frame: Frame) -> tuple[float, float]:
    """Return the highest false alarm rate and the lowest recall to show. No model is left outside."""
    across, down = [0.0], [0.0]
    for name, drawn in drawn_curves(frame.page).items():
        model = frame.page.by_name[name]
        fpr, tpr = max(zip(drawn.fpr, drawn.tpr, strict=True), key=lambda point: point[1] - point[0])
        is_named = model in _named(frame)
        room = 2.5 if is_named else 1.15
        across.append(room * fpr if tpr > fpr else 1)
        down.append(room * (1 - tpr))
        if is_named:
            for metric, reach in (("specificity", across), ("recall", down)):
                if (value := model.metrics[metric].value) is not None:
                    reach.append(1.15 * (1 - value))
    return _span(max(across)), 1 - _span(max(down))


def _shows_guessing(frame: Frame) -> bool:
    """Return whether the diagonal crosses the corner that is shown."""
    most_fpr, least_recall = _corner(frame)
    return most_fpr >= least_recall


def _mark(frame: Frame, ax: Axes, name: str, x: float, y: float) -> None:
    ax.plot([x], [y], **frame.dot(name, 6.5), markeredgecolor="white", markeredgewidth=0.8)


def draw_roc(frame: Frame, ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], **CHANCE)
    for name, drawn in drawn_curves(frame.page).items():
        ax.plot(drawn.fpr, drawn.tpr, **frame.line(name))
    for model in reversed(_named(frame)):
        if point := _operating(frame, model):
            _mark(frame, ax, model.name, *point[:2])
    ax.grid(True)
    most_fpr, least_recall = _corner(frame)
    cover(ax, (0, most_fpr), (least_recall, 1))
    label_axes(ax, "False alarm rate", "Share caught (recall)")


def _draw_precision(frame: Frame, ax: Axes) -> None:
    chance, least_recall = frame.page.record.baseline.prevalence, _corner(frame)[1]
    seen: list[float] = []  # the precisions that the axis must cover
    for name, drawn in drawn_curves(frame.page).items():
        ax.plot([0, *drawn.recall], [*drawn.precision[:1], *drawn.precision], drawstyle="steps-pre", **frame.line(name))
        points = [
            (recall, precision)
            for recall, precision in zip(drawn.recall, drawn.precision, strict=True)
            if recall >= max(least_recall, 0.02)
        ]
        if frame.page.by_name[name] in _named(frame):
            # In the last stretch of recall, every curve dives.
            seen += [precision for recall, precision in points if recall <= 1 - (1 - least_recall) / 8]
        else:
            seen.append(max((precision for _, precision in points), default=chance))
    for model in _named(frame):
        if point := _operating(frame, model):
            _, recall, precision = point
            if precision is not None:
                _mark(frame, ax, model.name, recall, precision)
                seen.append(precision)
    low, high = min(seen, default=0), min(1.1 * max(seen, default=1), 1)
    low = max(low - 0.15 * (high - low), 0) if least_recall else 0
    cover(ax, (least_recall, 1), (low, high))
    if low < chance < high and _shows_guessing(frame):
        ax.axhline(chance, **CHANCE)
    ax.grid(True)
    label_axes(ax, "Share caught (recall)", "Alarms right (precision)")


def curve_keys(frame: Frame) -> list[tuple[str, Look]]:
    """Return the legend: each model that has a colour of its own, with its AUC, then the rest, the dots and chance."""
    page = frame.page
    named = [name for name in drawn_curves(page) if page.role(name) != "other"]
    keys = [
        (f"{label}, AUC {number(page.by_name[name].metrics['roc_auc'].value)}", frame.line(name))
        for name, label in zip(named, frame.labels(named, 1.3), strict=True)
    ]
    if len(named) < len(drawn_curves(page)):
        keys.append(("other models", line("other")))
    if any(_operating(frame, model) for model in _named(frame)):
        keys.append(("at its threshold", dot("other")))
    return [*keys, ("guessing", CHANCE)] if _shows_guessing(frame) else keys


def curves(frame: Frame) -> Figure:
    figure, (roc, precision) = grid(2, 1.55, keys=curve_keys(frame), top=0.06)
    draw_roc(frame, roc)
    _draw_precision(frame, precision)
    return figure


CHARTS = {"curves": curves}

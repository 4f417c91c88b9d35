"""How each model's scores are spread within each true class."""

from matplotlib.figure import Figure

from reportgen.render.charts.frame import Frame


def draw(frame: Frame) -> Figure:
    record = frame.view.record
    models = [model for model in frame.view.featured if model.histogram]
    positive, negative = record.positive or "", next(label for label in record.classes if label != record.positive)
    colour = frame.look(models[0].name)["color"]
    keys = [
        (f"actually {frame.fit(positive, 2)}", {"color": colour, "linewidth": 1.3}),
        (f"actually {frame.fit(negative, 2)}", {"color": "#c3c9d1", "linewidth": 5}),
    ]
    figure, axes = frame.panels([model.name for model in models], 0.75, "Score", keys)
    for ax, model in zip(axes, models, strict=True):
        assert model.histogram is not None
        ax.stairs(model.histogram.negative, model.histogram.edges, fill=True, color="#c3c9d1", linewidth=0)
        ax.stairs(model.histogram.positive, model.histogram.edges, color=frame.look(model.name)["color"], linewidth=1.1)
        ax.grid(False, axis="x")
    return figure

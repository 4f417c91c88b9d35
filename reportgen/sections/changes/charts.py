"""The section's charts."""

from matplotlib.figure import Figure

from reportgen.document.frame import Frame
from reportgen.document.trends import Step, over_builds


def history(frame: Frame) -> Figure:
    page, own = frame.page, frame.page.record
    steps = [Step(build.time[:10], build.models, build.changed) for build in own.history]
    steps.append(
        Step("now", {model.name: model.metrics for model in page.models}, own.previous.changed if own.previous else [])
    )
    return over_builds(
        frame, steps, {model.name: frame.look(model.name) for model in page.leaders(5)}, page.record.average
    )


CHARTS = {"history": history}

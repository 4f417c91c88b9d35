"""The chart of the leading models over the builds."""

from matplotlib.figure import Figure

from reportgen.document.trends import Step, over_builds
from reportgen.sections.frame import Frame


def history(frame: Frame) -> Figure:
    page, record = frame.page, frame.page.record
    steps = [Step(build.time[:10], build.models, build.changed) for build in record.history]
    steps.append(
        Step(
            "now",
            {model.name: model.metrics for model in record.models},
            record.previous.changed if record.previous else [],
        )
    )
    names = list(dict.fromkeys(model.name for model in (page.subject, *page.leaders(5))))
    titles = {metric: page.title(metric) for metric in ("f1", "roc_auc")}
    return over_builds(frame, steps, names, titles, frame.captioned(frame.band_key))


CHARTS = {"history": history}

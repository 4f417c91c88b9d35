"""What the browser's threshold explorer shows. It is worded here, so that it cannot differ from the tables."""

from typing import Any

from reportgen._util.wording import exact, number
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import OperatingPoint


def columns(page: Page) -> list[str]:
    titles = [
        "Threshold",
        "Flagged",
        "Caught",
        "Missed",
        "False alarms",
        "Precision",
        "Recall",
        "F1",
        "False alarm rate",
    ]
    return titles + ["Cost"] * (page.options.cost_fp is not None)


def explorer(page: Page) -> dict[str, Any] | None:
    models = sorted(page.featured, key=lambda model: model.name != page.record.candidate)
    found = [own for model in models if (own := _of_model(page, model))]
    return {"columns": columns(page), "models": found} if found else None


def _of_model(page: Page, model: ModelResult) -> dict[str, Any] | None:
    own = model
    if own.sweep is None or not own.operating_points:
        return None
    swept = [
        operating_point(threshold, [], tp, fp, own.sweep.positives, own.sweep.negatives, page.options)
        for threshold, tp, fp in zip(own.sweep.threshold, own.sweep.tp, own.sweep.fp, strict=True)
    ]
    # A listed point takes the place of the swept one that flags the same rows.
    by_rows = {round(point.flagged, 9): point for point in (*swept, *own.operating_points)}
    stops = sorted(by_rows.values(), key=lambda point: point.threshold)
    start = next(
        (point for point in stops if "in use" in point.notes), by_rows[round(swept[own.sweep.start].flagged, 9)]
    )
    caveats = {
        "The threshold in use was chosen on these rows, so the counts here are optimistic; the leaderboard’s are"
        " cross-fitted.": model.decision.source == "cross_fitted",
        "The leaderboard uses the saved labels, and these counts use the scores.": model.decision.source == "saved",
        "A score at or below the threshold is flagged.": model.reversed,
        "The threshold is on 1 minus the saved probability.": page.is_complemented(model),
        "These are the counts of the median run.": page.options.run,
    }
    return {
        "name": model.name,
        "start": stops.index(start),
        "caveat": " ".join(text for text, applies in caveats.items() if applies),
        "stops": [[_limited(point), "|".join(_cells(point))] for point in stops],
    }


def _limited(point: OperatingPoint) -> list[float]:
    """The figures that a limit can be put on."""
    return [float(f"{each:.7g}") for each in (point.false_alarms, point.missed, point.flagged)]


def _cells(point: OperatingPoint) -> list[str]:
    counts, rates = (
        (point.flagged, point.caught, point.missed, point.false_alarms),
        (point.precision, point.recall, point.f1, point.fpr),
    )
    cost = [] if point.cost is None else [number(point.cost, 1)]
    return [
        ", ".join(point.notes),
        exact(point.threshold),
        *(number(each, 1) for each in counts),
        *map(number, rates),
        *cost,
    ]

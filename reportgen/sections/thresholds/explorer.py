"""This module holds what the browser's threshold explorer shows.

It is worded here, so that it cannot differ from the tables.
"""

from typing import Any

from reportgen.document import cells
from reportgen.document.blocks import Cell
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import OWN_POINT, OperatingPoint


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
    return titles + ["Cost"] * bool(page.options.fixed_costs)


def explorer(page: Page) -> dict[str, Any] | None:
    models = sorted(page.featured, key=lambda model: model is not page.subject)
    found = [own for model in models if (own := _of_model(page, model))]
    return {"columns": columns(page), "models": found, "unit": page.wording.prose(page.per_thousand)} if found else None


def _of_model(page: Page, model: ModelResult) -> dict[str, Any] | None:
    sweep = model.sweep
    if sweep is None or not model.operating_points:
        return None
    points = [
        operating_point(threshold, [], tp, fp, sweep.positives, sweep.negatives, page.options)
        for threshold, tp, fp in zip(sweep.threshold, sweep.tp, sweep.fp, strict=True)
    ]
    start = next((point for point in model.operating_points if OWN_POINT in point.notes), points[sweep.start])
    # A named point takes the place of the swept one that flags the same rows.
    by_rows = {round(point.flagged, 6): point for point in (*points, *model.operating_points, start)}
    stops = sorted(by_rows.values(), key=lambda point: point.threshold)
    caveats = {
        "Page one has what to expect on new rows.": model.decision.source in ("tuned", "cross_fitted"),
        "Page one uses the saved labels, and these counts use the scores.": model.decision.source == "saved",
        "A score at or below the threshold is flagged.": model.reversed,
        "The threshold is on 1 minus the saved probability.": page.is_complemented(model),
        "These are the counts of the median run.": page.options.run,
    }
    return {
        "name": model.name,
        "start": stops.index(start),
        "caveat": page.wording.prose(" ".join(text for text, applies in caveats.items() if applies)),
        "stops": [
            [_limited(point), "|".join([", ".join(point.notes), *(each.text for each in cells_of(point))])]
            for point in stops
        ],
    }


def _limited(point: OperatingPoint) -> list[float]:
    """A limit can be put on the first three, and the threshold can be typed."""
    return [*(float(f"{each:.7g}") for each in (point.false_alarms, point.missed, point.flagged)), point.threshold]


def cells_of(point: OperatingPoint) -> list[Cell]:
    counts = (point.flagged, point.caught, point.missed, point.false_alarms)
    found = [cells.threshold(point.threshold), *(cells.decimal(each, 1) for each in counts)]
    found += map(cells.decimal, (point.precision, point.recall, point.f1, point.fpr))
    return found if point.cost is None else [*found, cells.decimal(point.cost, 1)]

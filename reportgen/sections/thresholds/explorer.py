"""What the browser's threshold explorer shows.

It is worded here, so that it cannot differ from the tables.
"""

from reportgen.document import cells
from reportgen.document.blocks import Cell
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import OWN_POINT, OperatingPoint
from reportgen.sections.thresholds.ways import ways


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
    if page.options.fixed_costs:
        titles.append("Cost")
    return titles


def explorer(page: Page) -> dict[str, object] | None:
    models = sorted(page.featured, key=lambda model: model is not page.subject)
    entries = [entry for model in models if (entry := _of_model(page, model))]
    if not entries:
        return None
    return {"columns": columns(page), "models": entries, "unit": page.wording.prose(page.per_thousand)}


def stops_of(page: Page, model: ModelResult) -> list[OperatingPoint]:
    """Return every threshold of a model that the record has counts for, those in any table too, lowest first."""
    sweep = model.sweep
    if sweep is None or not model.operating_points:
        return []
    swept = [
        operating_point(threshold, [], tp, fp, sweep.positives, sweep.negatives, page.options)
        for threshold, tp, fp in zip(sweep.threshold, sweep.tp, sweep.fp, strict=True)
    ]
    named = []
    if page.choice and page.choice.sweep and model is page.subject:
        positives = 1000 * page.record.baseline.prevalence
        named = [
            operating_point(way.threshold, [], way.caught, way.false_alarms, positives, 1000 - positives, page.options)
            for way in ways(page, page.choice, page.choice.sweep)
            if way.threshold is not None
        ]
    by_threshold = {point.threshold: point for point in (*swept, *named, *model.operating_points)}
    return sorted(by_threshold.values(), key=lambda point: point.threshold)


def is_on_offer(page: Page, model: ModelResult) -> bool:
    """Return whether a model may be the best for other costs. A rule that it fails now may hold at their threshold."""
    return page.record.recommendation.not_offered.get(model.name) in (None, "rule_failed", "no_better_than_baseline")


def _of_model(page: Page, model: ModelResult) -> dict[str, object] | None:
    if not (stops := stops_of(page, model)):
        return None
    assert model.sweep is not None
    in_use = [point.threshold for point in stops if OWN_POINT in point.notes]
    start = in_use[0] if in_use else model.sweep.threshold[model.sweep.start]
    caveats = {
        "Page one has what to expect on new rows.": model.decision.source in ("tuned", "cross_fitted"),
        "Page one uses the saved labels, and these counts use the scores.": model.decision.source == "saved",
        "A score at or below the threshold is flagged.": model.reversed,
        "The threshold is on 1 minus the saved probability.": page.is_complemented(model),
        "These are the counts of the median run.": page.options.run,
    }
    return {
        "name": model.name,
        "offered": is_on_offer(page, model),
        "start": [point.threshold for point in stops].index(start),
        "caveat": page.wording.prose(" ".join(text for text, applies in caveats.items() if applies)),
        "stops": [
            [_limited(point), "|".join([", ".join(point.notes), *(cell.text for cell in cells_of(point))])]
            for point in stops
        ],
    }


def _limited(point: OperatingPoint) -> list[float]:
    # A limit can be put on the first three, and the threshold can be typed.
    return [*(float(f"{count:.7g}") for count in (point.false_alarms, point.missed, point.flagged)), point.threshold]


def cells_of(point: OperatingPoint) -> list[Cell]:
    counts = (point.flagged, point.caught, point.missed, point.false_alarms)
    row = [cells.threshold(point.threshold), *(cells.decimal(count, 1) for count in counts)]
    row += map(cells.decimal, (point.precision, point.recall, point.f1, point.fpr))
    return row if point.cost is None else [*row, cells.decimal(point.cost, 1)]

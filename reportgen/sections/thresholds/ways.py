"""The other ways to run the chosen model, from the counts of its sweep."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from reportgen._util.wording import number, percent
from reportgen.document import cells
from reportgen.document.blocks import Cell, Column, Lines, Table
from reportgen.sections.page import Page, as_given, has_labels
from reportgen.sections.record import ModelResult
from reportgen.sections.summary.record import Choice, ChoiceSweep
from reportgen.sections.tables import in_thousand

_NEAR, _NEAR_COST = 0.01, 0.02  # the latter is a share of the cost


class Way(NamedTuple):
    """One threshold, as counted on these rows. The counts are per 1,000."""

    name: str
    threshold: float | None
    caught: float
    false_alarms: float
    value: float | None  # of the sweep's metric


class Plateau(NamedTuple):
    """A stretch of thresholds that do about equally well."""

    low: float
    high: float
    loss: str  # the most that any of them loses, as it is printed


def plateau(page: Page, sweep: ChoiceSweep) -> Plateau | None:
    """Return the stretch around the chosen threshold that does about as well."""
    choice, metric = page.choice, page.metrics[sweep.metric]
    if (
        choice is None
        or choice.source != "tuned"
        or choice.threshold is None
        or choice.held_equal
        or page.options.goal.limits
    ):
        return None
    threshold = choice.threshold
    start = min(range(len(sweep.threshold)), key=lambda at: abs(sweep.threshold[at] - threshold))
    chosen_value, is_amount = sweep.value[start] or 0, metric.span > 2
    reach = _NEAR_COST * abs(chosen_value) if is_amount else _NEAR

    def is_near(at: int) -> bool:
        value = sweep.value[at]
        return value is not None and metric.direction * (chosen_value - value) <= reach

    def end(step: int) -> float:
        last = start
        while 0 <= last + step < len(sweep.value) and is_near(last + step):
            last += step
        return sweep.threshold[last]

    low, high = sorted((end(-1), end(1)))
    loss = percent(_NEAR_COST, 0) if is_amount else f"{_NEAR:g}"
    return Plateau(low, high, loss) if low < high else None


def ways(page: Page, choice: Choice, sweep: ChoiceSweep) -> Iterator[Way]:
    """Yield the choice, and then the thresholds that are worth setting beside it."""
    points = zip(sweep.threshold, sweep.caught, sweep.false_alarms, sweep.value, strict=True)
    swept = [Way("", *point) for point in points]

    def nearest(threshold: float) -> Way:
        return min(swept, key=lambda way: abs((way.threshold or 0) - threshold))

    def of_model(name: str, model: ModelResult) -> Way:
        counts, threshold = page.counted(model), model.decision.printed_threshold
        value = model.metrics[sweep.metric].value if threshold is None else nearest(threshold).value
        return Way(name, threshold, counts["tp"], counts["fp"], value)

    yield of_model("The choice", page.subject)
    if page.subject.as_given and has_labels(given := as_given(page.subject)):
        yield of_model("The usual 0.5" if given.threshold == 0.5 else "As given", given)
    for code, name in (("poor_threshold", f"Best {page.title(sweep.metric)}"), ("cheaper_choice", "Lowest cost")):
        if (finding := page.finding(code)) and (threshold := finding.evidence.get("threshold")) is not None:
            yield nearest(threshold)._replace(name=name, threshold=threshold)
    chosen_counts = page.counted(page.subject)
    if fewer_misses := [way for way in swept if way.caught >= chosen_counts["tp"] + chosen_counts["fn"] / 2]:
        yield fewer_misses[-1]._replace(name="Half the misses")
    if fewer_alarms := [way for way in swept if way.caught and way.false_alarms <= chosen_counts["fp"] / 2]:
        yield fewer_alarms[0]._replace(name="Half the false alarms")


def other_ways(page: Page, choice: Choice, sweep: ChoiceSweep) -> Table:
    chosen, *others = ways(page, choice, sweep)
    # Of the ways that flag the same rows, the first is kept.
    by_counts = {(round(way.caught, 6), round(way.false_alarms, 6)): way for way in reversed([chosen, *others])}
    lines = Lines(sorted(by_counts.values(), key=lambda way: -way.caught - way.false_alarms))
    positives = 1000 * page.record.baseline.prevalence

    def count(title: str, read: Callable[[Way], float], minor: bool = False) -> Column:
        return lines.column(title, lambda way: Cell(in_thousand(read(way)), read(way)), minor=minor)

    def price(way: Way) -> Cell:
        gained = way.caught - chosen.caught
        if abs(gained) <= 1e-9:
            return Cell("–")
        ratio = (way.false_alarms - chosen.false_alarms) / gained
        if ratio > 20:
            digits = 0
        elif ratio > 1:
            digits = 1
        else:
            digits = 2
        return Cell(number(ratio, digits), ratio)

    columns = [
        lines.text(f"In {page.per_thousand}", lambda way: way.name, "Way"),
        lines.column(
            "Threshold",
            lambda way: cells.threshold(way.threshold) if way.threshold is not None else Cell("as saved"),
        ),
        count("Flagged", lambda way: way.caught + way.false_alarms, minor=True),
        count("Caught", lambda way: way.caught),
        count("Missed", lambda way: max(positives - way.caught, 0)),
        count("False alarms", lambda way: way.false_alarms),
    ]
    caption = f"Other ways to run {choice.model}, as counted on these rows."
    if sweep.metric == "expected_cost":
        columns.append(lines.column("Cost", lambda way: cells.decimal(way.value, page.places(sweep.metric))))
    else:
        columns.append(lines.column("Price of a catch", price))
        caption += " The price is the false alarms added for each catch gained, or saved for each catch lost."
    return Table("other_ways", caption, columns, [way is chosen for way in lines.items], {"Model": choice.model})

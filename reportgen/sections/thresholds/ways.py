"""The other ways to run the chosen model, from the counts of its sweep."""

from collections.abc import Callable, Iterator
from operator import itemgetter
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


def plateau(page: Page, sweep: ChoiceSweep) -> tuple[float, float, str] | None:
    """Return the ends of the stretch around the chosen threshold that does about as well, and how near that is."""
    choice, metric = page.choice, page.metrics[sweep.metric]
    if (
        choice is None
        or choice.source != "tuned"
        or choice.threshold is None
        or choice.held_equal
        or page.options.goal.limits
    ):
        return None
    at = min(range(len(sweep.threshold)), key=lambda at: abs(sweep.threshold[at] - (choice.threshold or 0)))
    own, is_amount = sweep.value[at] or 0, metric.span > 2
    reach = _NEAR_COST * abs(own) if is_amount else _NEAR

    def end(step: int) -> float:
        last = at
        while (
            0 <= last + step < len(sweep.value)
            and (value := sweep.value[last + step]) is not None
            and metric.direction * (own - value) <= reach
        ):
            last += step
        return sweep.threshold[last]

    low, high = sorted((end(-1), end(1)))
    return (low, high, percent(_NEAR_COST, 0) if is_amount else f"{_NEAR:g}") if low < high else None


def ways(page: Page, choice: Choice, sweep: ChoiceSweep) -> Iterator[Way]:
    swept = list(map(Way, [""] * len(sweep.value), sweep.threshold, sweep.caught, sweep.false_alarms, sweep.value))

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
    own = page.counted(page.subject)
    if fewer_misses := [way for way in swept if way.caught >= own["tp"] + own["fn"] / 2]:
        yield fewer_misses[-1]._replace(name="Half the misses")
    if fewer_alarms := [way for way in swept if way.caught and way.false_alarms <= own["fp"] / 2]:
        yield fewer_alarms[0]._replace(name="Half the false alarms")


def other_ways(page: Page, choice: Choice, sweep: ChoiceSweep) -> Table:
    chosen, *others = ways(page, choice, sweep)
    by_counts = {(round(each.caught, 6), round(each.false_alarms, 6)): each for each in reversed([chosen, *others])}
    lines, positives = (
        Lines(sorted(by_counts.values(), key=lambda each: -each.caught - each.false_alarms)),
        1000 * page.record.baseline.prevalence,
    )

    def count(title: str, read: Callable[[Way], float], minor: bool = False) -> Column:
        return lines.column(title, lambda each: Cell(in_thousand(read(each)), read(each)), minor=minor)

    def price(each: Way) -> Cell:
        gained = each.caught - chosen.caught
        ratio = (each.false_alarms - chosen.false_alarms) / gained if abs(gained) > 1e-9 else None
        return Cell("–") if ratio is None else Cell(number(ratio, 0 if ratio > 20 else 1 if ratio > 1 else 2), ratio)

    columns = [
        lines.text(f"In {page.per_thousand}", itemgetter(0), "Way"),
        lines.column(
            "Threshold",
            lambda each: cells.threshold(each.threshold) if each.threshold is not None else Cell("as saved"),
        ),
        count("Flagged", lambda each: each.caught + each.false_alarms, minor=True),
        count("Caught", lambda each: each.caught),
        count("Missed", lambda each: max(positives - each.caught, 0)),
        count("False alarms", lambda each: each.false_alarms),
    ]
    caption = f"Other ways to run {choice.model}, as counted on these rows."
    if sweep.metric == "expected_cost":
        columns.append(lines.column("Cost", lambda each: cells.decimal(each.value, page.places(sweep.metric))))
    else:
        columns.append(lines.column("Price of a catch", price))
        caption += " The price is the false alarms added for each catch gained, or saved for each catch lost."
    return Table("other_ways", caption, columns, [each is chosen for each in lines.items], {"Model": choice.model})

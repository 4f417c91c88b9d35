"""This section lists the segments that a search found and other rows confirmed."""

from collections.abc import Iterator

from reportgen._util.wording import capital, counted, in_words
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Lines, Paragraph, Span, Table
from reportgen.sections.page import Page
from reportgen.sections.segments.record import Segment
from reportgen.sections.segments.wording import cure, rule
from reportgen.sections.tables import heading

_CAUSES = {"ordering": "poor order", "threshold": "wrong threshold", None: "unclear"}


def title(_: Page) -> str:
    return "Where does it fail?"


def is_standard(page: Page) -> bool:
    """Without a segment, page one says all that there is to say."""
    return bool(page.record.segments)


def opener(page: Page) -> str | None:
    search, segments = page.record.segment_search, page.record.segments
    if search is None:
        return None
    searched = f"A search of {counted(search.features, 'column')}"
    if not search.confirming_rows:
        return "There are too few independent rows to search for where it fails."
    if not segments:
        return f"{searched} confirmed no weak segment, which does not rule one out."
    found = f"{in_words(len(segments))} segment{'s' * (len(segments) > 1)}"
    return f"{searched} found {found} where {search.model} falls short."


def blocks(page: Page) -> Iterator[Block]:
    if not (lines := Lines(page.record.segments)).items:
        return
    first, by_threshold = lines.items[0], page.record.task != "multiclass"
    metric = next(iter(first.metrics))

    def beside(title: str, name: str, places: int) -> Column:
        def cell(each: Segment) -> Cell:
            other = each.elsewhere[name].value
            shown = cells.decimal(other, places).text
            found = cells.with_part(cells.decimal(each.metrics[name].value, places), "elsewhere", other, f"({shown})")
            return cells.with_part(
                cells.with_part(found, "low", each.metrics[name].low, ""), "high", each.metrics[name].high, ""
            )

        return lines.column(title, cell)

    def fault(each: Segment) -> str:
        if each.kind == "behind":
            return f"behind {each.rival}"
        return "scores are shifted" if each.cause == "threshold" and not by_threshold else _CAUSES[each.cause]

    places = min(page.places(metric), 2)
    columns = [
        lines.text("Where", rule),
        lines.column("Rows", lambda each: cells.share(each.share, 0)),
        lines.column("Errors", lambda each: cells.share(each.share_of_errors, 0)),
        beside(heading(page, metric), metric, places),
    ]
    if page.record.task == "binary" and metric != "recall":
        columns.append(beside("Recall", "recall", 2))
    if page.by_name[first.model].output != "labels":
        columns.append(beside("AUC", "roc_auc", 2))
    if first.rival:
        theirs = f"{heading(page, metric)} of {first.rival}"
        columns.append(
            lines.column(
                theirs, lambda each: cells.decimal(each.rival_metrics[metric].value, places), "Rival", minor=True
            )
        )
    caption = (
        "The segments that lose most come first, with their shares of the rows and of the errors. Each figure is from"
        " rows that the search did not see; in brackets is the figure elsewhere."
    )
    yield Table(
        "segments", caption, [*columns, lines.text("Fault", fault)], about={"Model": first.model}, style="dense"
    )
    for each in {each.cause: each for each in lines.items if each.cause}.values():
        yield Paragraph([Span(f"{capital(fault(each))}.", "strong"), f" {cure(each, by_threshold)}"])

"""This section has the measures that credit scoring uses: Gini, KS and bands of scores."""

from collections.abc import Iterator

from reportgen._util.wording import agree, listed, percent
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Column,
    Lines,
    Table,
)
from reportgen.sections.bands.record import SEPARATION
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult
from reportgen.sections.tables import metric_column, missing_of, model_column, size_heading


def title(_: Page) -> str:
    return "How well do the scores separate?"


def _has_bands(model: ModelResult) -> bool:
    return len(model.bands) > 1


def opener(page: Page) -> str | None:
    if (model := page.focus(_has_bands)) is None:
        return None
    top = next(band for band in model.bands if band.capture)
    text = (
        f"The {percent(top.capture / top.lift, 0)} of rows that {model.name} scores"
        f" {'lowest' if model.reversed else 'highest'} hold {percent(top.capture, 0)} of the positives."
    )
    breaks = [str(place) for place, band in enumerate(model.bands, 1) if band.breaks_order]
    if not breaks:
        return f"{text} No band has a clearly higher rate than the one before it."
    which = f"{agree(len(breaks), 'band', 'bands')} {listed(breaks)}"
    return f"{text} The order breaks at {which}, with a clearly higher rate than the band before."


def is_standard(page: Page) -> bool:
    return page.asks_for(*SEPARATION)


def blocks(page: Page) -> Iterator[Block]:
    models = Lines(page.featured)
    metrics = [name for name in SEPARATION if any(model.metrics[name].value is not None for model in page.featured)]
    columns = [model_column(page, models)]
    for metric in metrics:
        columns.append(metric_column(page, models, metric))
        columns += [models.column("KS at", lambda each: cells.threshold(each.ks_threshold), minor=True)] * (
            metric == "ks"
        )
    caption = (
        "Gini is twice the AUC less 1. KS is the widest gap between recall and the false alarm rate. A flag"
        " multiplies the odds of a positive by the positive likelihood ratio, and no flag by the negative one."
    )
    yield Table("discrimination", caption + missing_of(page, page.featured, metrics), columns, style="stacked")
    model = page.focus(_has_bands)
    assert model is not None
    bands = Lines(model.bands)
    places = [
        cells.noted(cells.count(at), "out of order" * band.breaks_order) for at, band in enumerate(model.bands, 1)
    ]
    columns = [
        Column("Band", places, is_text=True),
        bands.column("Scores up to" if model.reversed else "Scores from", lambda band: cells.threshold(band.threshold)),
        bands.column(size_heading(page), lambda band: cells.count(band.rows), minor=True),
        bands.column("Positives", lambda band: cells.count(band.positives), minor=True),
        bands.column("Observed rate", lambda band: cells.estimated_share(band.observed)),
        *[bands.column("Predicted", lambda band: cells.share(band.predicted))] * (model.output == "probabilities"),
        bands.column("Capture", lambda band: cells.share(band.capture)),
        bands.column("Lift", lambda band: cells.decimal(band.lift, 2)),
    ]
    caption = (
        f"Tenths of the rows by the score of {model.name}; tied scores stay together. Capture and lift run down to"
        " each band."
    )
    caption += " The tenths and rates are those in use; the counts are of the test rows." * bool(
        page.options.prevalence
    )
    yield Table("bands", caption, columns, [band.breaks_order for band in model.bands], {"Model": model.name})

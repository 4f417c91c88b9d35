"""How far apart do the scores keep the two classes, and what does each tenth of the rows hold?"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from reportgen._util.wording import agree, listed, percent
from reportgen.decision.estimates import estimate
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Column,
    Lines,
    Table,
)
from reportgen.engine.summaries import Facts, Scores
from reportgen.options.values import Options
from reportgen.record.core import Count, Estimate, Part
from reportgen.sections.keys import Tallied
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import metric_column, missing_of, model_column, size_heading
from reportgen.stats.areas import widest_gap
from reportgen.stats.intervals import Measure, critical, wilson
from reportgen.stats.standardised import p_of_independent
from reportgen.stats.tally import printable_thresholds

if TYPE_CHECKING:
    from reportgen.sections.record import ModelResult


SEPARATION = ("gini", "ks", "lr_positive", "lr_negative")


class Band(Part, frozen=True):
    threshold: float  # flags this band and those above it
    rows: Count
    positives: Count
    observed: Estimate
    predicted: float | None  # the mean probability
    capture: float  # the share of all positives in this band and those above it
    lift: float  # of the same rows
    breaks_order: bool  # its rate is clearly above that of the band before


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Tallied:
    tenths = scores.bands
    if tenths is None or facts.positive is None:
        return Tallied()
    tally, weight = scores.tallies[facts.positive], tenths.positive + tenths.negative
    rates = [
        _rate(share, size, facts)
        for share, size in zip((tenths.positive / weight).tolist(), tenths.sizes.tolist(), strict=True)
    ]
    capture = np.cumsum(tenths.positive) / tenths.positive.sum()
    flagged_share = np.cumsum(weight) / weight.sum()
    thresholds = tenths.thresholds.tolist()
    ks_threshold = float(printable_thresholds(tally, np.array([widest_gap(tally)]))[0])
    positives = facts.as_sampled(tenths.positive, facts.positive)
    negatives = facts.as_sampled(tenths.negative, 1 - facts.positive)

    def breaks_order(at: int) -> bool:
        higher = at > 0 and rates[at].value > rates[at - 1].value
        return higher and p_of_independent(rates[at - 1], rates[at]) * (len(rates) - 1) < 1 - options.confidence

    bands = [
        Band(
            threshold=thresholds[at],
            rows=(positives[at] + negatives[at]).item(),
            positives=positives[at].item(),
            observed=estimate(rate, options.confidence),
            predicted=float(tenths.mean_score[at]) if scores.probability else None,
            capture=float(capture[at]),
            lift=float(capture[at] / flagged_share[at]),
            breaks_order=breaks_order(at),
        )
        for at, rate in enumerate(rates)
    ]
    return Tallied({"bands": bands, "ks_threshold": ks_threshold})


def _rate(share: float, size: float, facts: Facts) -> Measure:
    method = "Wilson" if facts.plain else "Wilson, effective size"
    df = facts.df if facts.units else math.inf
    return Measure(share, share * (1 - share) / size, method, lambda level: wilson(share, size, critical(level, df)))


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
    yield _separation_table(page)
    yield _bands_table(page)


def _separation_table(page: Page) -> Table:
    models = Lines(page.featured)
    metrics = [name for name in SEPARATION if any(model.metrics[name].value is not None for model in page.featured)]
    columns = [model_column(page, models)]
    for metric in metrics:
        columns.append(metric_column(page, models, metric))
        if metric == "ks":
            columns.append(models.column("KS at", lambda model: cells.threshold(model.ks_threshold), minor=True))
    caption = (
        "Gini is twice the AUC less 1. KS is the widest gap between recall and the false alarm rate. A flag"
        " multiplies the odds of a positive by the positive likelihood ratio, and no flag by the negative one."
    )
    return Table("discrimination", caption + missing_of(page, page.featured, metrics), columns, style="stacked")


def _bands_table(page: Page) -> Table:
    model = page.focus(_has_bands)
    assert model is not None
    bands = Lines(model.bands)
    places = [
        cells.noted(cells.count(place), "out of order" if band.breaks_order else "")
        for place, band in enumerate(model.bands, 1)
    ]
    columns = [
        Column("Band", places, is_text=True),
        bands.column("Scores up to" if model.reversed else "Scores from", lambda band: cells.threshold(band.threshold)),
        bands.column(size_heading(page), lambda band: cells.count(band.rows), minor=True),
        bands.column("Positives", lambda band: cells.count(band.positives), minor=True),
        bands.column("Observed rate", lambda band: cells.estimated_share(band.observed)),
    ]
    if model.output == "probabilities":
        columns.append(bands.column("Predicted", lambda band: cells.share(band.predicted)))
    columns += [
        bands.column("Capture", lambda band: cells.share(band.capture)),
        bands.column("Lift", lambda band: cells.decimal(band.lift, 2)),
    ]
    caption = (
        f"Tenths of the rows by the score of {model.name}; tied scores stay together. Capture and lift run down to"
        " each band."
    )
    if page.options.prevalence:
        caption += " The tenths and rates are those in use; the counts are of the test rows."
    return Table("bands", caption, columns, [band.breaks_order for band in model.bands], {"Model": model.name})


SECTION = SectionSpec("bands", title, opener, blocks, is_standard=is_standard, from_tallies=from_tallies)

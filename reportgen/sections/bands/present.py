"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import agree, listed, percent
from reportgen.sections.bands.record import SEPARATION, BandsConclusion
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult


def title(_: Page) -> str:
    return "Discrimination and bands"


def _has_bands(model: ModelResult) -> bool:
    return len(model.bands) > 1


def conclude(page: Page) -> BandsConclusion | None:
    if not any(map(_has_bands, page.featured)):
        return None
    model = page.focus(_has_bands)
    bands = model.bands
    top = next(band for band in bands if band.capture)
    return BandsConclusion(
        model.name, top.capture / top.lift, top.capture, [at for at, band in enumerate(bands, 1) if band.breaks_order]
    )


def word(found: BandsConclusion, page: Page) -> str:
    end = "lowest" if page.by_name[found.model].reversed else "highest"
    text = (
        f"The {percent(found.top_share, 0)} of rows that {found.model} scores {end} hold"
        f" {percent(found.top_capture, 0)} of the positives."
    )
    if not found.breaks:
        return f"{text} No band has a clearly higher rate than the one before it."
    which = f"{agree(len(found.breaks), 'band', 'bands')} {listed(map(str, found.breaks))}"
    return f"{text} The order breaks at {which}, with a clearly higher rate than the band before."


class Helpers(Shown):
    @property
    def banded(self) -> ModelResult:
        return self.page.focus(_has_bands)

    @property
    def separation(self) -> list[str]:
        return [
            name for name in SEPARATION if any(model.metrics[name].value is not None for model in self.page.featured)
        ]

"""This appendix shows whether the probabilities match the observed rates."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from reportgen._util.wording import listed
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.sections.page import Page
from reportgen.sections.record import ClassResult, ModelResult
from reportgen.sections.tables import class_word, listed_classes, missing_of, model_column, standard_if, which_classes

_FITS = {"calibration_slope": "Slope", "calibration_in_the_large": "In the large"}
_ASKED_BY = ("brier", "log_loss", *_FITS)
_EXPLAINED = (
    "The Brier score is miscalibration, less discrimination, plus uncertainty. With a slope below 1 the probabilities"
    " are too extreme, and with “in the large” below 0 they are too high."
)


def title(_: Page) -> str:
    return "Can the scores be read as risks?"


def opener(page: Page) -> str | None:
    if not any(model.output == "probabilities" or model.calibration for model in page.featured):
        return None
    miscalibrated = page.flagged("miscalibrated")
    if page.subject.name in miscalibrated:
        return (
            f"The scores of {page.subject.name} stray from the observed rates by more than chance, so do not read"
            " them as risks."
        )
    if miscalibrated:
        return f"Only the scores of {listed(miscalibrated)} stray clearly from the observed rates."
    return "No model is flagged as miscalibrated, which takes a gap from the observed rates that is large and clear."


def calibrated_focus(page: Page) -> ModelResult | None:
    return page.focus(lambda model: model.output == "probabilities")


def is_standard(page: Page) -> bool:
    return page.asks_for(*_ASKED_BY)


def blocks(page: Page) -> Iterator[Block]:
    models, asked = Lines([each for each in page.featured if each.calibration]), standard_if(page.asks_for(*_ASKED_BY))
    band = f"with a {page.level} band. A calibrated model follows the diagonal."
    if models.items:
        what = (
            "How often the answer is right, against its probability"
            if page.record.task == "multiclass"
            else "The observed rate against the predicted probability"
        )
        band += "".join(
            f" For {each.name}, that is its saved confidence."
            for each in models.items
            if each.output != "probabilities"
        )
        alt = "Observed rate against predicted probability."
        yield Figure(("reliability", "model"), f"{what}, {band}", alt, detail="full")
        yield Figure(("reliability_of_choice",), f"{what}, {band}", alt, is_digest=True)
        columns = _columns(models.items, "Top-label Brier" if page.record.task == "multiclass" else "Brier")
        yield Table(
            "calibration",
            _EXPLAINED + missing_of(page, models.items, list(_FITS)),
            [model_column(page, models), *columns],
            style="stacked",
            detail=asked,
        )
    if page.record.task != "binary" and (focus := calibrated_focus(page)):
        classes = Lines([entry for entry in listed_classes(focus, 10) if entry[1].calibration])
        which = which_classes(page, focus, len(classes.items))
        if any(result.calibration and result.calibration.steps for _, result in classes.items):
            yield Figure(
                ("reliability", "class"),
                f"{which}, {band}",
                "Observed rate against predicted probability, for each class.",
                detail=standard_if(not models.items),
            )
        columns = [
            classes.text(class_word(page).capitalize(), itemgetter(0)),
            *_columns([result for _, result in classes.items], "Brier"),
        ]
        yield Table(
            "class_calibration",
            f"{which}. {_EXPLAINED}",
            columns,
            about={"Model": focus.name},
            style="stacked",
            detail="full",
        )
    if any(each.net_benefit for each in page.featured) and 0 < page.record.baseline.prevalence < 1:
        caption = "Decision curves. At the risk where you would act, the highest line is the best policy."
        yield Figure(
            ("decision",),
            caption,
            "Net benefit against the risk threshold, with flagging all and flagging none.",
            detail="full",
        )


def _columns(results: Sequence[ModelResult | ClassResult], brier: str) -> list[Column]:
    parts = {"brier": brier} | {name: name.capitalize() for name in ("miscalibration", "discrimination", "uncertainty")}
    columns = [
        Column(
            title,
            [cells.decimal(getattr(each.calibration, part), 4) for each in results],
            minor=part in ("discrimination", "uncertainty"),
        )
        for part, title in parts.items()
    ]
    fitted = {name: title for name, title in _FITS.items() if all(name in each.metrics for each in results)}
    return columns + [
        Column(title, [cells.estimate(each.metrics[name], 2) for each in results]) for name, title in fitted.items()
    ]

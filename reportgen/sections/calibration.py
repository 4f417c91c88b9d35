"""Can the probabilities be read as risks?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from reportgen._util.wording import counted, listed, number
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.engine.summaries import Facts, ModelSummary, Reliability, Scores
from reportgen.execution.threads import for_each
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES, Part
from reportgen.sections.keys import Measured, Tallied, tallied
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import class_word, listed_classes, missing_of, model_column, standard_if, which_classes
from reportgen.stats.benefit import net_benefit
from reportgen.stats.calibration import calibration_error, isotonic_starts
from reportgen.stats.intervals import critical, wilson

if TYPE_CHECKING:
    from reportgen.sections.record import ClassResult, ModelResult


class ReliabilityStep(Part, frozen=True):
    start: float
    end: float
    observed: float
    low: float
    high: float


class Calibration(Part, frozen=True):
    brier: float  # miscalibration - discrimination + uncertainty
    miscalibration: float
    discrimination: float
    uncertainty: float
    steps: list[ReliabilityStep]
    p: float | None  # only where the miscalibration is large enough to matter; for multiclass, only the top label's
    error: float | None = None  # the root mean square gap between probability and rate, without the sample's noise


# Miscalibration matters from this share of the Brier score of always predicting the base rate. With balanced
# classes, that is probabilities off by about 0.05.
MATERIAL_SHARE = 0.01


# The steps were chosen from the data, which a plain interval ignores. benchmarks/fitted_intervals.py set this factor.
_CHOSEN_STEPS = 1.6
_MOST_STEPS = 40


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Tallied:
    if not scores.probability:
        return Tallied()
    if len(facts.classes) > MOST_DRAWN_CLASSES:
        most_steps = 0
    else:  # curves share one budget of points, so the record stays small however many there are
        points = max(3000 // facts.models // len(facts.targets), 30)
        most_steps = min(points // 4, _MOST_STEPS)
    multiclass = facts.task == "multiclass"  # there the top label is tested instead of each class
    fits = scores.for_each_class(
        lambda target: _fit(scores.reliability(target), facts, options, most_steps, tested=not multiclass)
    )
    if facts.positive is not None:
        return Tallied(
            {"calibration": fits[facts.positive], "net_benefit": net_benefit(scores.tallies[facts.positive])}
        )
    overall = _fit(scores.reliability(None), facts, options, _MOST_STEPS, tested=True) if multiclass else None
    return Tallied(
        {"calibration": overall}, {facts.classes[target]: {"calibration": fit} for target, fit in fits.items()}
    )


def stated(review: Review) -> dict[str, Calibration]:
    """Return the calibration of each model that saved a confidence beside its labels."""

    def fit(name: str) -> Calibration | None:
        reliability = review.engine.stated_reliability(name)
        return _fit(reliability, review.facts, review.options, _MOST_STEPS, tested=True) if reliability else None

    names = [model.name for model in review.ranked]
    fits = zip(names, for_each(fit, names), strict=True)
    return {name: calibration for name, calibration in fits if calibration}


def measure(review: Review) -> Measured:
    return Measured(models={name: {"calibration": fit} for name, fit in review.once(stated).items()})


def _fit(reliability: Reliability, facts: Facts, options: Options, most_steps: int, tested: bool) -> Calibration:
    """Fit an isotonic curve of the observed rate, and decompose the Brier score by it."""
    tally, brier = reliability.tally, reliability.brier
    positive, weight = tally.positive[::-1].astype(float), (tally.positive + tally.negative)[::-1].astype(float)
    starts = isotonic_starts(positive, weight)
    ends = np.append(starts[1:], len(weight)) - 1
    weights = np.add.reduceat(weight, starts)
    observed = np.minimum(np.add.reduceat(positive, starts) / weights, 1)
    squares = (reliability.squares.positive + reliability.squares.negative)[::-1] if reliability.squares else weight
    sizes = weights**2 / np.add.reduceat(squares, starts) / reliability.clustering
    prevalence = tally.positives / (tally.positives + tally.negatives)
    uncertainty, variances = prevalence * (1 - prevalence), weights * observed * (1 - observed) / weights.sum()
    recalibrated = float(variances.sum())
    miscalibration = max(brier - recalibrated, 0.0)
    # The isotonic fit also follows noise, which would make any small sample look miscalibrated.
    material = uncertainty > 0 and miscalibration - float((variances / sizes).sum()) >= MATERIAL_SHARE * uncertainty
    lowest, highest, z = tally.threshold[::-1], tally.top[::-1], critical(options.confidence, facts.df)
    steps = []
    for at in np.unique(np.linspace(0, len(starts) - 1, most_steps).round().astype(int)):
        low, high = wilson(float(observed[at]), float(sizes[at]) / _CHOSEN_STEPS, z)
        values = (lowest[starts[at]], highest[ends[at]], observed[at], low, high)
        start, end, rate, low, high = (round(float(value), 5) for value in values)
        steps.append(ReliabilityStep(start=start, end=end, observed=rate, low=low, high=high))
    return Calibration(
        brier=brier,
        miscalibration=miscalibration,
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
        steps=steps,
        p=reliability.p() if material and tested else None,
        error=calibration_error((lowest + highest.astype(float)) / 2, positive, weight, squares),
    )


def _fits(review: Review, model: ModelSummary) -> list[Calibration]:
    if review.facts.task == "multilabel":
        return [fit for keys in tallied(model).classes.values() if (fit := keys.get("calibration"))]
    fit = review.once(stated).get(model.name) or tallied(model).model.get("calibration")
    return [fit] if fit else []


def miscalibrated(review: Review) -> Iterator[Observation]:
    fits = {model.name: _fits(review, model) for model in review.ranked}
    tests = sum(map(len, fits.values()))
    for model in review.ranked:
        name = model.name
        failing = [fit for fit in fits[name] if fit.p is not None and fit.p * tests < review.alpha]
        if failing:
            worst = max(failing, key=lambda fit: fit.error or 0)
            where = f" for {counted(len(failing), 'label')}; at worst" if review.facts.task == "multilabel" else ":"
            scores = "probabilities" if model.output == "probabilities" else "confidences"
            yield Observation(
                name,
                f"The {scores} of {name} are miscalibrated{where} they are off by about {number(worst.error, 2)}"
                " (root mean square).",
                "Recalibrate before reading the scores as risks.",
                {"error": worst.error, "miscalibration": worst.miscalibration, "brier": worst.brier, "p": worst.p},
            )


CHECKS = (Check(miscalibrated, "warning", 160, (*BROKEN, "suspiciously_perfect", "no_better_than_baseline")),)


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
    models = Lines([model for model in page.featured if model.calibration])
    band = f"with a {page.level} band. A calibrated model follows the diagonal."
    if models.items:
        what = (
            "How often the answer is right, against its probability"
            if page.record.task == "multiclass"
            else "The observed rate against the predicted probability"
        )
        for model in models.items:
            if model.output != "probabilities":
                band += f" For {model.name}, that is its saved confidence."
        alt = "Observed rate against predicted probability."
        yield Figure(("reliability", "model"), f"{what}, {band}", alt, detail="full")
        yield Figure(("reliability_of_choice",), f"{what}, {band}", alt, is_digest=True)
        columns = _columns(models.items, "Top-label Brier" if page.record.task == "multiclass" else "Brier")
        yield Table(
            "calibration",
            _EXPLAINED + missing_of(page, models.items, list(_FITS)),
            [model_column(page, models), *columns],
            style="stacked",
            detail=standard_if(is_standard(page)),
        )
    if page.record.task != "binary" and (focus := calibrated_focus(page)):
        classes = Lines([(label, result) for label, result in listed_classes(focus, 10) if result.calibration])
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
    if any(model.net_benefit for model in page.featured) and 0 < page.record.baseline.prevalence < 1:
        caption = "Decision curves. At the risk where you would act, the highest line is the best policy."
        yield Figure(
            ("decision",),
            caption,
            "Net benefit against the risk threshold, with flagging all and flagging none.",
            detail="full",
        )


def _columns(results: Sequence[ModelResult | ClassResult], brier_title: str) -> list[Column]:
    def part(name: str) -> list[Cell]:
        return [cells.decimal(getattr(result.calibration, name), 4) for result in results]

    columns = [
        Column(brier_title, part("brier")),
        Column("Miscalibration", part("miscalibration")),
        Column("Discrimination", part("discrimination"), minor=True),
        Column("Uncertainty", part("uncertainty"), minor=True),
    ]
    for metric, title in _FITS.items():
        if all(metric in result.metrics for result in results):
            columns.append(Column(title, [cells.estimate(result.metrics[metric], 2) for result in results]))
    return columns


SECTION = SectionSpec(
    "calibration",
    title,
    opener,
    blocks,
    is_standard=is_standard,
    measure=measure,
    from_tallies=from_tallies,
    checks=CHECKS,
)

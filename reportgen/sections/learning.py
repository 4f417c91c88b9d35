"""Would more data help?"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen._util.wording import amount, listed, number
from reportgen.decision.review import Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Figure,
    Lines,
    Paragraph,
    Table,
)
from reportgen.record.core import Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import name_of
from reportgen.stats.arrays import Array
from reportgen.stats.calibration import isotonic_starts
from reportgen.stats.intervals import critical
from reportgen.stats.learning_curves import CurveRuns

Verdict = Literal["plateau", "improving", "worsening", "unclear"]
Fit = Literal["overfitting", "underfitting", "balanced"]


class CurvePoint(Part, frozen=True):
    step: float
    train: float | None
    train_sd: float | None
    validation: float
    validation_sd: float | None


class Projection(Part, frozen=True):
    step: float
    gain: float
    low: float
    high: float


class LearningCurve(Part, frozen=True):
    model: str
    verdict: Verdict
    points: list[CurvePoint]
    axis: Literal["train_size", "epoch"]
    measure: Literal["score", "error"]
    plateau_from: float | None
    gap: float | None
    fit: Fit | None
    projection: Projection | None
    best_epoch: float | None
    overfitting_from: float | None
    advice: str


FLAT = 0.005  # a change smaller than this, over one doubling of the data, is no change
WIDE_GAP = 0.03
_MOST_POINTS = 120


def measure(review: Review) -> Measured:
    return Measured({"learning_curves": review.once(learning_curves)})


def learning_curves(review: Review) -> list[LearningCurve]:
    """Read each curve, and project it only where a fit has earned that."""
    finals: defaultdict[str, list[float]] = defaultdict(list)  # the last validation values, by measure
    for curve in review.curves:
        finals[curve.measure].append(_sign(curve) * float(np.nanmean(curve.validation[-1])))
    return [_read(curve, max(finals[curve.measure])) for curve in review.curves]


def _sign(curve: CurveRuns) -> int:
    return 1 if curve.measure == "score" else -1


def _read(curve: CurveRuns, best_final: float) -> LearningCurve:
    """Return a curve's verdict, fit and advice. Its values are signed here so that higher is better."""
    merit = _sign(curve) * np.nanmean(curve.validation, 1)
    in_percent = np.abs(merit).min() > 5 and np.abs(merit).max() <= 100
    scale = 100 if in_percent else max(abs(float(merit[-1])), 1.0)
    flat = FLAT * scale
    trained = None if curve.train is None else _sign(curve) * np.nanmean(curve.train, 1)
    gap = None if trained is None else float(trained[-1] - merit[-1])
    by_epoch = curve.axis == "epoch"
    verdict = _epoch_verdict(merit, flat) if by_epoch else _size_verdict(curve, merit, flat)
    fit: Fit | None = None
    if trained is not None and gap is not None:
        # It underfits if it is poor even on its own training rows: far from perfect, or below what a rival reaches.
        perfect = scale if curve.measure == "score" and merit[-1] > 0 else 0
        poor = perfect - trained[-1] > 0.1 * scale or trained[-1] < best_final - 2 * flat
        if gap > WIDE_GAP * scale:
            fit = "overfitting"
        elif poor:
            fit = "underfitting"
        else:
            fit = "balanced"
    plateau_from = overfitting_from = None
    if verdict == "plateau":
        away = np.flatnonzero(np.abs(merit - merit[-2:].mean()) > flat + _noise(merit))
        start = min(away[-1] + 1, len(merit) - 2) if len(away) else 0
        plateau_from = float(curve.steps[start])
    best = int(np.argmax(merit))
    if by_epoch and verdict == "worsening" and (trained is None or trained[-1] > trained[best]):
        overfitting_from = float(curve.steps[best + 1])
    projection = _projection(curve, merit, flat) if verdict == "improving" and not by_epoch else None
    return LearningCurve(
        model=curve.model,
        verdict=verdict,
        points=_points(curve, best),
        axis="epoch" if by_epoch else "train_size",
        measure="score" if curve.measure == "score" else "error",
        plateau_from=plateau_from,
        gap=gap,
        fit=fit,
        projection=projection,
        best_epoch=float(curve.steps[best]) if by_epoch else None,
        overfitting_from=overfitting_from,
        advice=(
            _epoch_advice(verdict, float(curve.steps[best]), overfitting_from)
            if by_epoch
            else _size_advice(verdict, fit, projection)
        ),
    )


def _points(curve: CurveRuns, best: int) -> list[CurvePoint]:
    def summary(runs: Array) -> tuple[float, float | None]:
        known = runs[~np.isnan(runs)]
        return float(known.mean()), float(known.std(ddof=1)) if len(known) > 1 else None

    points = []
    for at in np.union1d(np.linspace(0, len(curve.steps) - 1, _MOST_POINTS).round().astype(int), [best]):
        train, train_sd = (None, None) if curve.train is None else summary(curve.train[at])
        validation, validation_sd = summary(curve.validation[at])
        points.append(
            CurvePoint(
                step=float(curve.steps[at]),
                train=train,
                train_sd=train_sd,
                validation=validation,
                validation_sd=validation_sd,
            )
        )
    return points


def _noise(merit: Array) -> float:
    """Return how far the points stray from any curve that rises, and then perhaps falls."""
    peak, squares, pooled = int(np.argmax(merit)), 0.0, 0
    for side in (merit[: peak + 1], merit[peak:][::-1]):
        for step in np.split(side, isotonic_starts(side, np.ones(len(side)))[1:]):
            squares += float(step.var()) * len(step)
            pooled += len(step) - 1
    return math.sqrt(squares / max(pooled, len(merit) / 3))


def _size_verdict(curve: CurveRuns, merit: Array, flat: float) -> Verdict:
    """Judge a curve by its slope over the last doubling of the data, against the slope's uncertainty."""
    if len(merit) < 3:
        return "unclear"
    doublings = np.log2(curve.steps)
    start = min(int(np.argmin(np.abs(doublings - (doublings[-1] - 1)))), len(merit) - 2)
    contrast = doublings[start:] - doublings[start:].mean()
    contrast /= contrast @ contrast
    slope, runs = float(contrast @ merit[start:]), curve.validation[start:]
    margin = 2 * _noise(merit) * float(np.linalg.norm(contrast))
    count = int((~np.isnan(runs)).sum(1).min())  # the fewest runs at any size
    if count > 1:
        paired = curve.paired and not np.isnan(runs).any()
        variance = (contrast @ runs).var(ddof=1) if paired else contrast**2 @ np.nanvar(runs, 1, ddof=1)
        margin = critical(0.9, count - 1) * math.sqrt(variance / count)
    # Near a perfect score, a small step can still be a good share of the errors that are left.
    least_gain = min(flat, max(_room(curve, merit), flat / 2) / 5)
    if slope > max(least_gain, margin):
        return "improving"
    if -slope > max(flat, margin):
        return "worsening"
    return "plateau" if abs(slope) <= flat and slope + margin <= 3 * flat else "unclear"


def _room(curve: CurveRuns, merit: Array) -> float:
    """Return how far the last point is from perfect, where the scale shows that."""
    last = float(merit[-1])
    if curve.measure == "score" and 0 <= last <= 1:
        return 1 - last
    return -last if last <= 0 else math.inf


def _epoch_verdict(merit: Array, flat: float) -> Verdict:
    if len(merit) < 3:
        return "unclear"
    noise, last = _noise(merit), max(len(merit) // 4, 1)
    if merit.max() - merit[-1] > flat + 3 * noise:
        return "worsening"
    gain = float(merit[-last:].mean() - merit[-2 * last : -last].mean())
    if gain > max(flat, 2 * noise * math.sqrt(2 / last)):
        return "improving"
    return "plateau" if noise <= 3 * flat else "unclear"


def _projection(curve: CurveRuns, merit: Array, flat: float) -> Projection | None:
    """Return the gain from doubling the data, by fitting power laws a + b / n**c.

    There is none unless a fit without the last point predicts that point.
    """
    if len(merit) < 5:
        return None
    sizes = curve.steps / curve.steps[-1]

    def fitted(exponent: float, count: int) -> tuple[float, Array]:
        """Return the squared error on the first points, and the values at the last size and at twice that."""
        line = np.polyfit(sizes[:count] ** -exponent, merit[:count], 1, w=np.sqrt(sizes[:count]))
        misfit = np.polyval(line, sizes[:count] ** -exponent) - merit[:count]
        return float(misfit**2 @ sizes[:count]), np.polyval(line, np.array([1.0, 2.0]) ** -exponent)

    exponents = np.linspace(0.05, 1.5, 30)
    _, predicted = min((fitted(exponent, len(merit) - 1) for exponent in exponents), key=lambda fit: fit[0])
    miss = abs(float(predicted[0] - merit[-1]))
    if miss > min(flat, max(abs(float(merit[-1] - merit[-2])) / 2, flat / 5)):
        return None
    fits = [fitted(exponent, len(merit)) for exponent in exponents]
    least, (now, doubled) = min(fits, key=lambda fit: fit[0])
    gains = [float(values[1] - values[0]) for error, values in fits if error <= 3 * least + (flat / 5) ** 2]
    room = _room(curve, merit)
    gain, low, high = (
        float(min(max(value, 0.0), room)) for value in (doubled - now, min(gains) - miss, max(gains) + miss)
    )
    return Projection(step=2 * float(curve.steps[-1]), gain=gain, low=low, high=high) if gain else None


def _size_advice(verdict: Verdict, fit: Fit | None, projection: Projection | None) -> str:
    if verdict == "improving":
        advice = "More training samples should help."
        if projection:
            advice = (
                f"Doubling the training data should gain about {number(projection.gain)} ({number(projection.low)} to"
                f" {number(projection.high)})."
            )
        if fit == "overfitting":
            advice += " It overfits, so fewer features may help too."
        elif fit == "underfitting":
            advice += " A richer model may help too."
        return advice
    if verdict == "plateau":
        advice = "More of the same data is unlikely to help."
        if fit == "overfitting":
            advice += " It overfits: try fewer features or more regularisation."
        elif fit == "underfitting":
            advice += " It underfits: try a richer model or better features."
        return advice
    if verdict == "worsening":
        return "It gets worse with more data: check the added rows, and whether training converges."
    return "The curve does not settle it: measure more sizes or more folds."


def _epoch_advice(verdict: Verdict, best: float, overfitting_from: float | None) -> str:
    if verdict == "worsening":
        cause = (
            "both curves get worse after it"
            if overfitting_from is None
            else f"overfitting starts at epoch {amount(overfitting_from)}"
        )
        return f"Stop at epoch {amount(best)}: {cause}."
    advice = {
        "improving": "training longer should help",
        "plateau": "training longer is unlikely to help",
        "unclear": "the curve is too short or noisy to say more",
    }
    return f"The best epoch is {amount(best)}; {advice[verdict]}."


_OUTLOOKS = {"improving": "should help", "plateau": "is unlikely to help", "worsening": "hurts"}


def title(page: Page) -> str:
    return "Would longer training help?" if shown_curves(page)[0].axis == "epoch" else "Would more data help?"


def opener(page: Page) -> str | None:
    curves = shown_curves(page)
    if not curves:
        return None
    verdicts = {curve.model: curve.verdict for curve in curves}

    def models(verdict: str) -> list[str]:
        return [name for name, reached in verdicts.items() if reached == verdict]

    more = "Longer training" if curves[0].axis == "epoch" else "More data"
    parts = [f"{outlook} {listed(models(verdict))}" for verdict, outlook in _OUTLOOKS.items() if models(verdict)]
    sentences = [f"{more} {'; it '.join(parts)}."] if parts else []
    if unclear := models("unclear"):
        sentences.append(f"The curves do not settle whether {more.lower()} would help {listed(unclear, 5, 'or')}.")
    return " ".join(sentences)


def shown_curves(page: Page) -> list[LearningCurve]:
    return [curve for model in page.featured for curve in page.record.learning_curves if curve.model == model.name]


def blocks(page: Page) -> Iterator[Block]:
    curves = shown_curves(page)
    with_gap = any(curve.gap is not None for curve in curves)
    caption = "Learning curves, with bands of one standard deviation."
    if with_gap:
        caption += " A wide gap means overfitting."
    if curves[0].axis == "epoch":
        caption += " The upright line is the best epoch."
    yield Figure(("learning",), caption, "Training and validation curves for each model.", detail="full")
    yield Figure(("learning_of_choice",), caption, "Training and validation curves.", is_digest=True)
    for curve in curves:
        if curve.model == page.subject.name:
            yield Paragraph(f"{curve.model}: {curve.advice}", "note", is_digest=True)
    lines = Lines(curves)
    columns = [lines.text("Model", lambda curve: name_of(page, curve.model)), lines.text("Verdict", _verdict_text)]
    if with_gap:
        columns.append(lines.column("Gap", lambda curve: cells.decimal(curve.gap)))
    columns.append(lines.text("What follows", lambda curve: curve.advice))
    yield Table("learning", "What each learning curve says.", columns, detail="full")


def _verdict_text(curve: LearningCurve) -> str:
    return curve.verdict if curve.plateau_from is None else f"{curve.verdict} from {amount(curve.plateau_from)}"


SECTION = SectionSpec("learning", title, opener, blocks, measure=measure)

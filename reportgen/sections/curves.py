"""How well do the scores order the rows?"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import msgspec
import numpy as np

from reportgen._util.wording import number
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Explorer,
    Figure,
    Lines,
    Table,
)
from reportgen.engine.summaries import Facts, ModelSummary, Scores
from reportgen.options.values import Options, typed
from reportgen.record.core import Part
from reportgen.sections.errors.matrices import matrices
from reportgen.sections.keys import Tallied
from reportgen.sections.page import Page, has_labels
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import class_word, led_by, name_of
from reportgen.stats.arrays import Array
from reportgen.stats.tally import Tally
from reportgen.stats.thinning import evenly_along, rounded


class Curves(Part, frozen=True):
    fpr: list[float]
    tpr: list[float]
    recall: list[float]
    precision: list[float]
    # The highest recall within each false alarm rate, for two classes.
    recall_at_fpr: dict[str, float] = msgspec.field(default_factory=dict)


_EQUAL_RATES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2)


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Tallied:
    return Tallied({"curves": _curves(scores, facts, options)})


def _curves(scores: Scores, facts: Facts, options: Options) -> Curves | None:
    """Return the ROC and precision-recall curves whose areas are the model's AUC and average precision."""
    average, points = options.average, min(max(2000 // facts.models, 60), 200)
    tallies = [tally for tally in scores.tallies.values() if tally.has_both_classes]
    if not tallies:
        return None
    if facts.positive is not None or average == "micro":
        tally = tallies[0] if facts.positive is not None else scores.pooled
        fpr, tpr, recall, precision = _paths(tally)
        roc, pr = evenly_along([fpr, tpr], points), evenly_along([recall, precision], points)
        rates = _EQUAL_RATES if facts.positive is not None else ()
        return Curves(
            fpr=rounded(fpr[roc]),
            tpr=rounded(tpr[roc]),
            recall=rounded(recall[pr]),
            precision=rounded(precision[pr]),
            recall_at_fpr={str(rate): float(tpr[np.searchsorted(fpr, rate + 1e-12) - 1]) for rate in rates},
        )
    steps = np.linspace(0, 1, min(points, 101))
    fpr_grid, recall_grid = steps**3, 1 - (1 - steps) ** 2  # densest where good models differ
    heights = []
    for tally in tallies:
        fpr, tpr, recall, precision = _paths(tally)
        heights.append([np.interp(fpr_grid, fpr, tpr), precision[np.searchsorted(recall[:-1], recall_grid)]])
    weights = [tally.positives for tally in tallies] if average == "weighted" else None
    tpr, precision = np.average(heights, axis=0, weights=weights)
    return Curves(
        fpr=[0.0, *rounded(fpr_grid)],
        tpr=[0.0, *rounded(tpr)],
        recall=rounded(recall_grid),
        precision=rounded(precision),
    )


def _paths(tally: Tally) -> tuple[Array, Array, Array, Array]:
    """Return the ROC curve's false and true positive rates, then the other curve's recall and precision."""
    fpr, tpr = np.append(0, tally.fp / tally.negatives), np.append(0, tally.tp / tally.positives)
    catches = np.flatnonzero(tally.positive)
    return fpr, tpr, tpr[catches + 1], tally.tp[catches] / (tally.tp[catches] + tally.fp[catches])


def is_reversed(review: Review, model: ModelSummary) -> bool:
    auc = review.estimate(model, "roc_auc")
    return auc.value is not None and (auc.value <= 0.2 or (auc.high is not None and auc.high < 0.5))


def reversed_scores(review: Review) -> Iterator[Observation]:
    for name, subject, run in review.faulty(partial(is_reversed, review)):
        auc = run.measures["roc_auc"].value
        # Shuffled rows give an AUC a little below a half, now and then.
        may_be_shuffled = review.facts.truth_elsewhere and auc > 0.35
        order = "that its rows are in the order of the true labels, and " if may_be_shuffled else ""
        yield Observation(
            name,
            f"{subject} has an AUC of {number(auc)}, worse than chance: its scores seem to belong to another"
            " class. They were not flipped.",
            f"Check {order}which class its scores are for. If lower means positive, pass {typed('reverse', name)}.",
            {"roc_auc": auc},
        )


CHECKS = (Check(reversed_scores, "critical", 40, BROKEN),)


def title(page: Page) -> str:
    if page.record.task == "binary":
        return "What is caught, and what is missed?"
    return "How well do the scores order the rows?"


def opener(page: Page) -> str | None:
    if not any(model.curves for model in page.featured):
        return None
    name = page.subject.name
    by_opponent = {
        led_by(pair, name).b: pair
        for pair in page.record.pairs
        if pair.metric == "roc_auc" and name in (pair.a, pair.b)
    }
    opponents = [model.name for model in (page.rival, *page.models) if model and model.name in by_opponent]
    if not opponents:
        best = page.by_name[next(iter(page.record.rankings["roc_auc"].order), name)]
        return f"{best.name} has an AUC of {number(best.metrics['roc_auc'].value)}, where guessing would give 0.500."
    pair = by_opponent[opponents[0]]
    if page.is_clear(pair):
        ahead, behind = (pair.a, pair.b) if pair.difference > 0 else (pair.b, pair.a)
        return (
            f"{ahead} orders the rows clearly better than {behind}: on average it catches more for the same false"
            " alarms."
        )
    return f"Neither {name} nor {opponents[0]} orders the rows clearly better than the other."


def drawn_curves(page: Page) -> dict[str, Curves]:
    return {model.name: model.curves for model in page.featured if model.curves}


def blocks(page: Page) -> Iterator[Block]:
    record, curves = page.record, drawn_curves(page)
    caption = "ROC and precision–recall curves; higher is better."
    if record.task != "binary":
        caption += f" Each {class_word(page)} is set against the rest, and the curves are averaged."
    elif has_labels(page.subject):
        caption += " Dots are the thresholds."
    yield Figure(("curves",), caption, "ROC and precision–recall curves of the leading models.")
    points = [{"name": page.short(name), "fpr": curve.fpr, "recall": curve.tpr} for name, curve in curves.items()]
    yield Explorer({"curves": points, "prevalence": record.baseline.prevalence if record.positive else None})
    yield from matrices(page)
    if len(curves) > 1 and record.positive is not None:
        yield from _at_equal_rates(page, curves)


def _at_equal_rates(page: Page, curves: dict[str, Curves]) -> Iterator[Block]:
    record, lines, first = page.record, Lines(list(curves)), next(iter(curves))
    negatives = record.rows * (1 - page.subject.per_class[page.positive].support / record.design.total_weight)

    def column(rate: str) -> Column:
        def cell(name: str) -> Cell:
            recall = curves[name].recall_at_fpr[rate]
            gap = None if name == first else recall - curves[first].recall_at_fpr[rate]
            return cells.with_part(
                cells.decimal(recall), "gap", gap, "" if gap is None else number(gap, 3, signed=True)
            )

        return lines.column(f"At {100 * float(rate):g}% false alarms", cell, f"At {100 * float(rate):g}%")

    # At least five rows stand behind each rate.
    if rates := [rate for rate in curves[first].recall_at_fpr if float(rate) * negatives >= 5]:
        caption = f"The highest recall within each false alarm rate, and its gap from {first}. The gaps are not tested."
        yield Table(
            "equal_false_alarms",
            caption,
            [lines.text("Model", partial(name_of, page)), *map(column, rates)],
            style="stacked",
            detail="full",
        )


SECTION = SectionSpec("curves", title, opener, blocks, from_tallies=from_tallies, checks=CHECKS)

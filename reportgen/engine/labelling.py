"""A model's labels and where they come from: a threshold, the saved labels, or the highest score."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from reportgen.engine.summaries import Cut
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options, thresholds
from reportgen.record.core import LabelOrigin, LabelSource
from reportgen.stats.arrays import Array
from reportgen.stats.design import Column
from reportgen.stats.tally import in_precision

USUAL_THRESHOLD = 0.5


@dataclass(frozen=True)
class Labelling:
    source: LabelSource
    labels: Column | None
    cuts: dict[int, Cut] = field(default_factory=dict)  # by target class


def as_given(data: Predictions, model: Model, options: Options) -> Labelling:
    """Return the labels before any tuning: at --threshold, or else as in use, or else as saved, or else at 0.5."""
    given = thresholds(options)
    threshold = given.get(model.algorithm, given.get(None))
    has_threshold = model.scores is not None and data.task != "multiclass"
    if has_threshold and threshold is not None:
        return at_threshold(data, model, -threshold if model.negated else threshold, "given")
    if model.cuts_in_use:
        cuts = [Cut(cut, LabelOrigin("in_use", cut)) for cut in model.cuts_in_use]
        return at_cuts(data, model, dict(zip(data.targets, cuts, strict=True)))
    if model.labels is not None:
        return Labelling("argmax" if model.argmax else "saved", data.judged(model.labels))
    if has_threshold and model.probability:
        return at_threshold(data, model, USUAL_THRESHOLD, "default")
    return Labelling("none", None)


def at_threshold(data: Predictions, model: Model, threshold: float, source: LabelSource) -> Labelling:
    return at_cuts(data, model, dict.fromkeys(data.targets, Cut(threshold, LabelOrigin(source, threshold))))


def at_cuts(data: Predictions, model: Model, cuts: dict[int, Cut]) -> Labelling:
    """Return the labels that a threshold for each target gives."""
    design, scores, positive = data.design, data.scores_of(model), data.positive
    flags = [design.column(partial(reaches, cut.threshold), scores[at]) for at, cut in cuts.items()]
    if positive is None:
        labels = data.judged(design.column(lambda *parts: np.stack(parts), *flags))
    else:
        labels = design.column(lambda flagged: (flagged if positive else ~flagged).view(np.int8), flags[0])
    return Labelling(next(iter(cuts.values())).decision.source, labels, cuts)


def reaches(threshold: float, scores: Array) -> Array:
    return np.asarray(scores >= in_precision(threshold, scores.dtype))

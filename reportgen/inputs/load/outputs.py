"""A model's binding as plain data, from which a decision can read its later predictions alike."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.load.binding import Binding, saved_scores
from reportgen.inputs.load.blocks import RawModel, take
from reportgen.record.core import Output
from reportgen.stats.arrays import Array

_CELLS_COMPARED = 400_000


def output_of(model: RawModel, binding: Binding, names: Sequence[str]) -> Output:
    """Describe how a model was saved. `names` are the classes as the report calls them."""
    columns, is_probability = model.columns, binding.described.probability
    is_raw = binding.scorer is not None and not is_probability
    order: list[str | None] = [names[at] if at < len(names) else None for at in binding.order]
    score_columns = [columns.score] if columns.score else list(columns.class_scores.values())
    if columns.label_order:
        order = list(columns.label_order)
        score_columns = [columns.class_scores[label] for label in columns.label_order] if columns.class_scores else []
    aliases = {key: names[at] for key, at in binding.classes.index.items()}
    return Output(
        model=model.name,
        gives=_gives(binding),
        saved_as=columns.saved_as,
        is_difference=binding.is_difference,
        confidence_is_score=is_probability and saved_scores(model) is model.confidence,
        has_usual_labels=_has_usual_labels(model, binding),
        usual_range=usual_range(saved_scores(model)) if is_raw else None,
        order=order,
        aliases={key: name for key, name in aliases.items() if cells.label_key(key) != cells.label_key(name)},
        label_columns=[columns.prediction] if columns.prediction else list(columns.label_predictions.values()),
        score_columns=score_columns,
        confidence_column=columns.confidence,
    )


def _gives(binding: Binding) -> Literal["probabilities", "scores", "labels"]:
    if binding.described.probability:
        return "probabilities"
    return "labels" if binding.scorer is None else "scores"


def usual_range(scores: Array) -> tuple[float, float] | None:
    """Return the rounded range of eight in ten scores, which tells their scale and names no row."""
    thinned = scores[..., :: max(scores.size // _CELLS_COMPARED, 1)]
    finite = thinned[np.isfinite(thinned)]
    if not finite.size:
        return None
    low, high = (float(f"{end:.2g}") for end in np.quantile(finite, [0.1, 0.9]))
    return low, high


def is_same_scale(then: tuple[float, float] | None, now: tuple[float, float] | None) -> bool:
    """Return whether two usual ranges differ by no more than drift could explain."""
    if then is None or now is None or then[0] == then[1] or now[0] == now[1]:
        return True
    old_width, new_width = then[1] - then[0], now[1] - now[0]
    gap = max(now[0] - then[1], then[0] - now[1])
    return 1 / 20 < new_width / old_width < 20 and gap < 3 * old_width


def _has_usual_labels(model: RawModel, binding: Binding) -> bool:
    """Return whether the first rows' saved labels are just the highest score, or a probability cut at 0.5."""
    if model.labels is None or model.scores is None or binding.scorer is None:
        return False
    saved = saved_scores(model)
    rows = saved.shape[-1]
    head = take(model, np.arange(min(rows, _CELLS_COMPARED * rows // saved.size)))
    labels, scores, positive = binding.labels(head), binding.scores(head), binding.classes.positive
    assert labels is not None
    assert scores is not None
    if labels.ndim == 1 and positive is None:
        return np.array_equal(labels, scores.argmax(0))
    flagged = labels if positive is None else (labels == positive)[None]
    return binding.described.probability and bool(((flagged == (scores >= 0.5)) | (scores == 0.5)).all())

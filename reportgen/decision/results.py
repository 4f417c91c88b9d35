"""The envelope's entries for the models and the baseline."""

import itertools
from typing import TypeVar

import msgspec
import numpy as np

from reportgen.decision.estimates import estimates
from reportgen.decision.review import Review
from reportgen.engine.summaries import Facts, ModelSummary
from reportgen.options.values import Options
from reportgen.record.core import AsGiven, Baseline, ClassResult, Count, LabelOrigin, ModelResult, Part
from reportgen.stats.arrays import Array
from reportgen.stats.benefit import net_benefit_of_treating_all
from reportgen.stats.counts import Counts
from reportgen.stats.intervals import Measure, Measures

_LISTED_ANSWERS = 10
_SCORE_FIELDS = ("threshold", "printed_threshold", "usual_range", "edges", "ks_threshold")
Result = TypeVar("Result", bound=Part)


def _shared_cut(model: ModelSummary, facts: Facts) -> int | None:
    """Return a target whose threshold stands for the whole model, if there is one."""
    # Of several labels, only a given or default threshold is the same for all.
    if facts.positive is None and model.source not in ("given", "default"):
        return None
    return next(iter(model.cuts), None)


def model_threshold(model: ModelSummary, facts: Facts) -> float | None:
    shared = _shared_cut(model, facts)
    return None if shared is None else model.cuts[shared].threshold


def counts_in(counts: Counts, at: int, facts: Facts) -> dict[str, Count]:
    """Return one class's cells as rows of the sample, whatever --prevalence weighted them by."""
    cells = np.array(counts.at(at).cells)
    if facts.class_factors is not None:
        cells = cells / facts.class_factors[[1 - at, 1 - at, at, at]]
    return dict(zip(("tn", "fp", "fn", "tp"), facts.per_repeat(cells).tolist(), strict=True))


def _actual_counts(model: ModelSummary, at: int, facts: Facts) -> dict[str, Count]:
    sums = facts.as_sampled(np.array(model.cells[at].sums), [1 - at, 1 - at, at, at])
    return dict(zip(("tn", "fp", "fn", "tp"), facts.per_repeat(sums).tolist(), strict=True))


def matrix_in_record(matrix: Array) -> list[list[Count]]:
    """Return a confusion matrix without the column for answers that are no class, unless there are some."""
    rows: list[list[Count]] = (matrix if matrix[:, -1].any() else matrix[:, :-1]).tolist()
    return rows


def as_given(review: Review, name: str) -> AsGiven:
    model, facts = review.as_given[name], review.facts
    has_matrix = model.has_labels and facts.task == "binary"
    confusion = matrix_in_record(review.engine.confusion(name, as_given=True)) if has_matrix else None
    result = model_result(model, facts, review.options)
    return AsGiven(
        threshold=result.threshold,
        decision=result.decision,
        confusion=confusion,
        metrics=result.metrics,
        per_class=dict(result.per_class),
    )


def model_result(model: ModelSummary, facts: Facts, options: Options) -> ModelResult:
    """Return a model's entry in the record, before the sections add to it."""
    origins = {at: cut.decision for at, cut in model.cuts.items()}
    classes = {
        name: ClassResult(
            support=facts.per_repeat(facts.as_sampled(facts.support[at], at)).item(),
            metrics=estimates(model.per_class[name], options.confidence),
            counts=_actual_counts(model, at, facts) if model.cells else None,
            expected_counts=counts_in(model.expected, at, facts) if model.expected else None,
            threshold=model.cuts[at].threshold if at in model.cuts else None,
            decision=origins.get(at),
        )
        for at, name in enumerate(facts.classes)
    }
    shared = _shared_cut(model, facts)
    return ModelResult(
        name=model.name,
        output=model.output,
        threshold=model_threshold(model, facts),
        decision=LabelOrigin(source=model.source) if shared is None else origins[shared],
        metrics=estimates(model.measures, options.confidence),
        per_class=classes,
        invalid_answers=dict(itertools.islice(model.invalid.items(), _LISTED_ANSWERS)),
        reversed=model.negated or None,
        saved_as=model.saved_as,
    )


def in_saved_units(result: Result, negated: bool) -> Result:
    """Turn every score and threshold back to how the model saved it, where --reverse negated them."""
    if not negated:
        return result
    return msgspec.convert(_turned(msgspec.to_builtins(result), None), type(result))


def _turned(value: object, key: str | None) -> object:
    """Negate the scores anywhere in a value. `key` is the field that holds it."""
    if isinstance(value, dict):
        return {name: _turned(part, name) for name, part in value.items()}
    if isinstance(value, list | tuple):
        parts = value[::-1] if key == "usual_range" else value
        return [_turned(part, key) for part in parts]
    if key in _SCORE_FIELDS and isinstance(value, float):
        return 0.0 - value  # which, unlike -value, never gives -0.0
    return value


def baseline(facts: Facts, answer: list[str], measures: Measures, options: Options) -> Baseline:
    shares = facts.support / facts.total_weight
    present = shares[shares > 0]
    if facts.positive is not None:
        prevalence = float(shares[facts.positive])
    else:
        prevalence = float(np.average(present, weights=present if options.average == "weighted" else None))
    chance = (
        Measure(0.5, reason="one answer for every row ranks nothing")
        if 0 < prevalence < 1
        else Measure(np.nan, reason="the truth has only one class")
    )
    single = facts.task != "multilabel"
    return Baseline(
        answer=answer,
        metrics=estimates(measures | {"roc_auc": chance}, options.confidence),
        majority=facts.classes[int(np.argmax(shares))] if single else None,
        majority_accuracy=float(shares.max()) if single else None,
        prevalence=prevalence,
        net_benefit=net_benefit_of_treating_all(prevalence) if facts.positive is not None else {},
    )

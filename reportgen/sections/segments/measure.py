"""This asks the engine to search the features, for the choice and against its rival."""

from typing import Any, Literal, cast

import scipy

from reportgen.decision.estimates import estimates
from reportgen.decision.review import Measured, Review
from reportgen.engine import summaries
from reportgen.record.core import Estimate
from reportgen.sections.segments.record import Condition, Segment, SegmentSearch

_MOST = 5
_AS_WELL = 0.85  # of the separation between the classes elsewhere


def searched(review: Review) -> tuple[list[Segment], SegmentSearch | None]:
    model = review.subject
    if not review.facts.has_features or not model.has_labels:
        return [], None
    others = [review.rival, review.options.champion, *(each.name for each in review.ranked)]
    rival = next((name for name in others if name and name != model.name and review.model(name).has_labels), None)
    shown = ["recall", "precision", "fpr"] if review.facts.task == "binary" else []
    names = list(dict.fromkeys([review.error_metric, "f1", "accuracy", *shown, "roc_auc"]))
    found = review.engine.segments([model.name, *filter(None, [rival])], review.error_metric, names)
    metric = review.metrics[review.error_metric]

    def holds(segment: summaries.Segment) -> bool:
        """To be behind is to be worse than the rival there, by the figure that the reader sees."""
        merits = [metric.merit(segment.there.measures[name][metric.name]) for name in (model.name, rival or model.name)]
        return segment.kind == "weak" or merits[1] < merits[0]

    segments = [_segment(review, each, rival) for each in found.segments if holds(each)][:_MOST]
    return segments, SegmentSearch(model.name, found.features, found.confirming_rows)


def measure(review: Review) -> Measured:
    segments, search = review.once(searched)
    return Measured({"segments": segments, "segment_search": search})


def _segment(review: Review, found: summaries.Segment, rival: str | None) -> Segment:
    model, confidence, positive = review.subject.name, review.options.confidence, review.facts.positive
    there, elsewhere = (estimates(each.measures[model], confidence) for each in (found.there, found.elsewhere))
    return Segment(
        kind=cast(Any, found.kind),
        model=model,
        conditions=[Condition(**vars(each)) for each in found.conditions],
        rows=found.rows,
        share=found.share,
        measured_rows=found.there.rows,
        share_of_errors=found.share_of_errors,
        harm=found.harm,
        cause=_cause(there["roc_auc"], elsewhere["roc_auc"]) if found.kind == "weak" else None,
        positive_rate=None if positive is None else float(found.there.shares[positive]),
        positive_rate_elsewhere=None if positive is None else float(found.elsewhere.shares[positive]),
        metrics=there,
        elsewhere=elsewhere,
        rival=rival,
        rival_metrics=estimates(found.there.measures[rival], confidence) if rival else {},
    )


def _cause(there: Estimate, elsewhere: Estimate) -> Literal["ordering", "threshold"] | None:
    """AUCs are compared as distances between the classes, on which 0.99 is far from 0.95."""
    if there.value is None or there.low is None or there.high is None or elsewhere.value is None:
        return None
    value, low, usual = scipy.special.ndtri([there.value, there.low, min(elsewhere.value, 0.999)])
    if value >= _AS_WELL * usual:
        return "threshold" if low > usual / 2 else None
    return "ordering" if there.high < elsewhere.value else None

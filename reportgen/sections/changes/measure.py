"""Asks the engine, and fills in the record."""

import math

from reportgen.estimates import finite
from reportgen.metrics import METRICS
from reportgen.options import Options
from reportgen.record.core import Record
from reportgen.review.context import Measured, Review
from reportgen.sections.changes.record import Change, Fields, Previous

_FREE_OF_PREVALENCE = ("roc_auc", "gini", "ks", "psi")


def comparable(metric: str, previous: Record, options: Options) -> bool:
    """Costs, and a prevalence that figures were restated for, must be the same in both."""
    settings = (*METRICS[metric].settings, *["prevalence"] * (metric not in _FREE_OF_PREVALENCE))
    return all(previous.provenance.options.get(name) == getattr(options, name) for name in settings)


def measure(review: Review) -> Measured:
    previous, facts = review.previous, review.facts
    if previous is None:
        return Measured(Fields(None))
    before, now = {model.name: model for model in previous.models}, [model.name for model in review.ranked]
    changes = []
    for model in (model for model in review.ranked if model.name in before):
        for name in dict.fromkeys([review.metric, "f1", "roc_auc", "precision", "recall"]):
            saved, new = before[model.name].metrics.get(name), finite(model.measures[name].value)
            old = saved.value if saved and comparable(name, previous, review.options) else None
            changes.append(Change(model.name, name, old, new, None if old is None or new is None else new - old))
    ranking = previous.rankings.get(previous.rank_by)
    same_weights = math.isclose(previous.design.effective_rows, facts.effective_rows)
    found = Previous(
        id=previous.id,
        created=previous.provenance.time,
        rows=previous.rows,
        same_test_set=previous.provenance.fingerprint in facts.fingerprints and same_weights,
        matched_by_ids=previous.provenance.has_ids and facts.has_ids,
        leader=ranking.order[0] if ranking and ranking.order else None,
        changes=changes,
        added=[name for name in now if name not in before],
        removed=[name for name in before if name not in now],
    )
    return Measured(Fields(found))

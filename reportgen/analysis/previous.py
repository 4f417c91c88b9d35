"""What moved since an archived report."""

import math
from collections.abc import Sequence

from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.record.schema import Change, ModelResult, Previous, Record


def comparable(metric: str, previous: Record, options: Options) -> bool:
    prices = [previous.provenance.options.get(name) for name in ("cost_fp", "cost_fn")]
    return metric != "expected_cost" or prices == [options.cost_fp, options.cost_fn]


def changes_since(
    previous: Record, data: Predictions, models: Sequence[ModelResult], metric: str, options: Options
) -> Previous:
    before = {model.name: model for model in previous.models}
    now = [model.name for model in models]
    changes = []
    for model in (model for model in models if model.name in before):
        for name in dict.fromkeys([metric, "f1", "roc_auc", "precision", "recall"]):
            old, new = getattr(before[model.name].metrics.get(name), "value", None), model.metrics[name].value
            old = old if comparable(name, previous, options) else None
            changes.append(
                Change(
                    model=model.name,
                    metric=name,
                    before=old,
                    after=new,
                    change=None if old is None or new is None else new - old,
                )
            )
    ranking = previous.rankings.get(previous.rank_by)
    return Previous(
        id=previous.id,
        created=previous.provenance.time,
        rows=previous.rows,
        same_test_set=previous.provenance.fingerprint in (data.fingerprint, data.fingerprint_without_ids)
        and math.isclose(previous.design.effective_rows, data.design.effective_rows),  # or the weights differ
        matched_by_ids=previous.provenance.has_ids and data.has_ids,
        leader=ranking.order[0] if ranking and ranking.order else None,
        changes=changes,
        added=[name for name in now if name not in before],
        removed=[name for name in before if name not in now],
    )

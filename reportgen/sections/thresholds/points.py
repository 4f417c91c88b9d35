"""An operating point from its counts, for the table and the explorer alike."""

from reportgen.options.values import Options
from reportgen.sections.thresholds.record import OperatingPoint


def operating_point(
    threshold: float, notes: list[str], tp: float, fp: float, positives: float, negatives: float, options: Options
) -> OperatingPoint:
    missed, scale = positives - tp, 1000 / (positives + negatives)
    cost = None
    if options.fixed_costs:
        cost_fp, cost_fn = options.fixed_costs
        cost = (cost_fp * fp + cost_fn * missed) * scale
    return OperatingPoint(
        threshold=threshold,
        notes=notes,
        flagged=(tp + fp) * scale,
        caught=tp * scale,
        missed=missed * scale,
        false_alarms=fp * scale,
        precision=tp / (tp + fp) if tp + fp else None,
        recall=tp / positives,
        f1=2 * tp / (tp + fp + positives),
        fpr=fp / negatives,
        cost=cost,
    )

"""Checks a finished plan against the values. Nothing here picks a column, so no figure depends on it."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.inputs.doubts import joins, models, rows, truth
from reportgen.inputs.plan import Doubt, TablePlan
from reportgen.inputs.roles.clues import Clues

__all__ = ["about", "joins"]
_CHECKS = (
    rows.mixed_splits,
    rows.repeated_levels,
    rows.repeated_rows,
    rows.unequal_copies,
    rows.pasted_rows,
    rows.counted_rows,
    rows.shared_subjects,
    truth.renamed_predictions,
    truth.other_truth,
    truth.no_truth,
    models.left_aside,
    models.perfect_columns,
    models.scores_against_labels,
    models.reversed_scores,
    models.unrelated_columns,
    models.both_classes,
    models.no_probabilities,
)


def about(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Return the doubts about one table's plan. `clues.free` holds the columns that it leaves aside."""
    for check in _CHECKS:
        for doubt in check(plan, clues):
            yield replace(doubt, cause=f"{plan.source.table.origin}: {doubt.cause}")

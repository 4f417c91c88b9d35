"""Gathers what is known about the rows before any model is measured."""

from reportgen.engine import runs
from reportgen.engine.summaries import Facts, Partition
from reportgen.inputs.predictions import Predictions, Validation


def facts_of(data: Predictions, validation: Validation | None) -> Facts:
    design = data.design
    partitions = [
        Partition(kind, column, division.names, division.ranges) for (kind, column), division in data.divisions.items()
    ]
    if data.folds:
        partitions.append(Partition("fold", "", data.folds.names))
    return Facts(
        models=len(runs.runs_of(data)),
        has_invalid_answers=any(model.invalid for model in data.models),
        has_reference=any(model.reference for model in data.models),
        has_features=bool(data.features),
        has_steps=data.steps is not None,
        task=data.task,
        classes=data.classes,
        positive=data.positive,
        targets=data.targets,
        rows=data.rows,
        distinct_rows=data.distinct_rows,
        dropped=data.dropped,
        support=data.support,
        class_sizes=data.class_sizes,
        weighted=design.is_weighted,
        total_weight=design.total,
        effective_rows=design.effective_rows,
        units=None if design.units is None else design.unit_count,
        days_are_units=data.by_row is not None,
        df=design.df,
        partitions=tuple(partitions),
        fingerprints=(data.fingerprint, data.fingerprint_without_ids),
        has_ids=data.has_ids,
        truth_elsewhere=data.truth_elsewhere,
        validation_rows=validation.data.rows if validation else 0,
        validation_overlap=validation.overlap if validation else 0,
        references=data.protected.references if data.protected else {},
        named_references=data.protected.named if data.protected else frozenset(),
        favourable=data.protected.favourable if data.protected else None,
        class_factors=data.class_factors,
        sampled_weights=(data.as_sampled or design).is_weighted,
    )

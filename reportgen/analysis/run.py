"""Runs every analysis and gathers the answers into a Record."""

from dataclasses import replace

from reportgen import progress
from reportgen.analysis import findings, ranking, verdict
from reportgen.analysis.case import Case
from reportgen.analysis.errors import shared_errors
from reportgen.analysis.folds import fold_results
from reportgen.analysis.learning import learning_curves
from reportgen.analysis.models import in_saved_units, judge
from reportgen.analysis.previous import changes_since
from reportgen.analysis.requirements import check_rule, pick_candidate
from reportgen.analysis.slices import slice_results
from reportgen.metrics import names_for
from reportgen.options import Options
from reportgen.predictions import CurveRuns, Predictions, Validation
from reportgen.record.schema import FORMAT, Document, Provenance, Record, StudyDesign
from reportgen.rules import Rule


def analyse(
    data: Predictions,
    options: Options,
    rules: list[Rule],
    validation: Validation | None,
    curves: list[CurveRuns],
    previous: Record | None,
    document: Document,
    provenance: Provenance,
) -> Record:
    asked = [name for name in (options.rank_by, *(rule.metric for rule in rules)) if name]
    asked += ["invalid_rate"] * any(model.invalid for model in data.models)
    names = list(dict.fromkeys([*names_for(data.task, options.cost_fp is not None), *asked]))
    paired = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules if rule.scope == "vs_champion")]
    compared = list(dict.fromkeys(["f1", "roc_auc", "accuracy", *filter(None, paired)]))
    judged, trivial = judge(data, validation.data if validation else None, options, names, compared)

    progress.stage("Comparing the models")
    metric = ranking.leading_metric(judged, options)
    contests = ranking.contests(data, judged, compared, options)
    # The spreads of scores are as long as the data, and only the contests need them.
    judged = [
        replace(
            each, measures={name: found if name == "f1" else found.light() for name, found in each.measures.items()}
        )
        for each in judged
    ]
    ranked = ranking.in_order(judged, metric)
    deciding = options.goal_metric or metric
    candidate = pick_candidate(ranking.in_order(judged, deciding), options)
    needed = ranking.rows_needed(data, contests[deciding], options)

    if data.slices or data.folds:
        progress.stage("Measuring slices and folds")
    sliced = slice_results(data, ranked, metric, options)
    folds, fold_spreads, fold_pairs = fold_results(data, ranked, metric, options)

    case = Case(
        data,
        options,
        ranked,
        trivial,
        contests,
        sliced.weak,
        validation,
        provenance.plan.doubts if provenance.plan else [],
    )
    found, learning = findings.find(case, candidate.name), learning_curves(curves)
    requirements = [check_rule(rule, candidate, contests, sliced.levels, previous, options) for rule in rules]
    return Record(
        format=FORMAT,
        id="",
        task=data.task,
        rows=data.rows,
        classes=list(data.classes),
        positive=None if data.positive is None else data.classes[data.positive],
        average=None if data.task == "binary" else options.average,
        verdict=verdict.verdict(case, metric, candidate, found),
        next_step=verdict.next_step(case, deciding, candidate, found, requirements, needed, learning),
        rank_by=metric,
        champion=options.champion,
        candidate=candidate.name,
        models=[in_saved_units(each) for each in judged],
        baseline=trivial.result,
        rankings={name: contests[name].ranking for name in (metric, "f1", "roc_auc", options.goal_metric) if name},
        pairs=[pair for contest in contests.values() for pair in contest.pairs],
        rows_needed=needed,
        findings=found,
        errors=shared_errors(
            data, {each.model.name: each.labels for each in ranked if each.labels is not None}, options.show_ids
        ),
        slices=[level.result for level in sliced.levels],
        slice_gaps=sliced.gaps,
        folds=folds,
        fold_spreads=fold_spreads,
        fold_pairs=fold_pairs,
        learning_curves=learning,
        requirements=requirements,
        previous=changes_since(previous, data, [each.result for each in ranked], metric, options) if previous else None,
        design=StudyDesign(
            total_weight=data.rows if data.design.weights is None else data.design.total,
            effective_rows=data.design.effective_rows,
            groups=data.design.unit_count if options.group else None,
            distinct_rows=data.distinct_rows,
            absent_classes=[name for name, support in zip(data.classes, data.support, strict=True) if not support],
        ),
        document=document,
        provenance=provenance,
    )

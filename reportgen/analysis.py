"""Assesses the models, has every section measure and check, and gathers the answers into a Record."""

from collections.abc import Sequence
from typing import Any

import msgspec

from reportgen import progress
from reportgen.contents import PAGE_ONE
from reportgen.engine.summaries import Assessment, Engine, ModelSummary
from reportgen.layout.page import Page
from reportgen.learning_runs import CurveRuns
from reportgen.metrics import names_for
from reportgen.options import Options
from reportgen.record.core import FORMAT, Document, ModelResult, Part, Provenance, Record, StudyDesign
from reportgen.review import contests, findings, results
from reportgen.review.context import Candidate, Measured, Review
from reportgen.review.requirements import check_rule
from reportgen.rules import Rule
from reportgen.sections import catalog


def analyse(
    engine: Engine,
    options: Options,
    rules: list[Rule],
    curves: list[CurveRuns],
    previous: Record | None,
    document: Document,
    provenance: Provenance,
) -> Record:
    assessment = _assess(engine, options, rules)
    review = _review(engine, assessment, options, rules, curves, previous, provenance)
    if engine.facts.partitions:
        progress.stage("Measuring slices and folds")
    measured: list[Measured] = [measure(review) for measure in catalog.declared("measure", "measure").values()]
    checks = [(name, check) for name, own in catalog.declared("checks", "CHECKS").items() for check in own]
    scopes = {name: scope for own in catalog.declared("checks", "SCOPES").values() for name, scope in own.items()}
    found, requirements = findings.find(review, checks), [check_rule(review, rule, scopes) for rule in rules]
    page_one = catalog.modules("measure")[PAGE_ONE].decide(review, found, requirements)
    facts, ranked_by = engine.facts, (review.metric, "f1", "roc_auc", review.deciding)
    record: Record = catalog.Record(
        format=FORMAT,
        id="",
        task=facts.task,
        rows=facts.rows,
        classes=list(facts.classes),
        positive=None if facts.positive is None else facts.classes[facts.positive],
        average=None if facts.task == "binary" else options.average,
        rank_by=review.metric,
        champion=options.champion,
        candidate=review.candidate.name,
        models=[_model(model, review, measured) for model in assessment.models],
        baseline=results.baseline(facts, review.baseline_labels, review.baseline, options),
        rankings={name: review.contests[name].ranking for name in ranked_by},
        findings=found,
        requirements=requirements,
        design=StudyDesign(
            total_weight=facts.total_weight if facts.weighted else facts.rows,
            effective_rows=facts.effective_rows,
            groups=(facts.units or facts.rows) if options.group else None,
            distinct_rows=facts.distinct_rows,
            absent_classes=[name for name, support in zip(facts.classes, facts.support, strict=True) if not support],
        ),
        document=document,
        provenance=provenance,
        **_merged(page_one, *(each.fields for each in measured)),
    )
    return msgspec.structs.replace(record, conclusions=catalog.Conclusions(**catalog.conclusions(Page(record))))


def _assess(engine: Engine, options: Options, rules: list[Rule]) -> Assessment:
    asked = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules)]
    asked += ["invalid_rate"] * engine.facts.has_invalid_answers
    names = list(dict.fromkeys([*names_for(engine.facts.task, options), *filter(None, asked)]))
    paired = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules if rule.scope == "vs_champion")]
    compared = list(dict.fromkeys(["f1", "roc_auc", "accuracy", *filter(None, paired)]))
    looks = catalog.declared("measure", "look").values()
    return engine.assess(names, compared, lambda scores: {look: look(scores, engine.facts, options) for look in looks})


def _review(
    engine: Engine,
    assessment: Assessment,
    options: Options,
    rules: list[Rule],
    curves: list[CurveRuns],
    previous: Record | None,
    provenance: Provenance,
) -> Review:
    metric = contests.leading_metric(assessment.models, options)
    deciding = options.goal_metric or metric
    return Review(
        engine=engine,
        options=options,
        rules=rules,
        ranked=contests.in_order(assessment.models, metric),
        metric=metric,
        deciding=deciding,
        candidate=_candidate(contests.in_order(assessment.models, deciding), options),
        contests={name: contests.contest(engine, assessment, name, options) for name in assessment.comparisons},
        baseline=assessment.baseline,
        baseline_labels=assessment.baseline_answer,
        curves=curves,
        previous=previous,
        doubts=provenance.plan.doubts if provenance.plan else [],
    )


def _candidate(ranked: Sequence[ModelSummary], options: Options) -> Candidate:
    if options.candidate is not None:
        return Candidate(next(each for each in ranked if each.name == options.candidate), 1)
    challengers = [each for each in ranked if each.name != options.champion] or list(ranked)
    return Candidate(challengers[0], len(challengers))


def _merged(*parts: Part | None) -> dict[str, Any]:
    return {name: value for part in parts if part is not None for name, value in msgspec.structs.asdict(part).items()}


def _model(model: ModelSummary, review: Review, measured: list[Measured]) -> ModelResult:
    own = results.model_result(model, review.facts, review.options)
    parts = [each.models[model.name] for each in measured if each.models]
    classes = {
        name: catalog.ClassResult(**_merged(result, *(part.classes.get(name) for part in parts)))
        for name, result in own.per_class.items()
    }
    whole = catalog.ModelResult(**_merged(own, *(part.fields for part in parts)) | {"per_class": classes})
    return results.in_saved_units(whole)

"""Assesses the models, has every section measure and check, and gathers the answers into a Record."""

from dataclasses import replace
from typing import Any

import msgspec

from reportgen.analysis import eligibility, findings, rankings, results
from reportgen.analysis.requirements import check_rule
from reportgen.analysis.review import Candidate, Measured, Review
from reportgen.document.page import Page
from reportgen.engine.summaries import Assessment, Engine, ModelSummary
from reportgen.execution import progress
from reportgen.metrics import names_for
from reportgen.options import Options
from reportgen.options.contents import PAGE_ONE
from reportgen.options.rules import Rule
from reportgen.record.builds import Build
from reportgen.record.core import FORMAT, Document, ModelResult, Part, Provenance, Record, StudyDesign
from reportgen.sections import catalog
from reportgen.stats.learning_curves import CurveRuns


def analyse(
    engine: Engine,
    options: Options,
    rules: list[Rule],
    curves: list[CurveRuns],
    previous: list[Build],
    document: Document,
    provenance: Provenance,
) -> Record:
    assessment = _assess(engine, options, rules)
    review = _review(engine, assessment, options, rules, curves, previous, provenance)
    if engine.facts.partitions:
        progress.stage("Measuring slices and folds")
    checks = [(name, check) for name, own in catalog.declared("checks", "CHECKS").items() for check in own]
    found = findings.find(review, [entry for entry in checks if not entry[1].of_candidate], [])
    review = replace(review, candidate=eligibility.pick_candidate(review, eligibility.unfit(found)))
    found = findings.find(review, [entry for entry in checks if entry[1].of_candidate], found)
    found = findings.in_reading_order(review, found, [check for _, check in checks])
    scopes = {name: scope for own in catalog.declared("checks", "SCOPES").values() for name, scope in own.items()}
    requirements = [check_rule(review, rule, scopes) for rule in rules]
    measured: list[Measured] = [measure(review) for measure in catalog.declared("measure", "measure").values()]
    page_one = catalog.modules("measure")[PAGE_ONE].decide(review, found, requirements)
    bounds = {f"{name}_error": bound for name, bound in engine.error_bounds().items()}
    used = provenance.engine and msgspec.structs.replace(provenance.engine, **bounds)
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
            total_weight=facts.total_weight if facts.sampled_weights else facts.rows,
            effective_rows=facts.effective_rows,
            groups=(facts.units or facts.rows) if options.group else None,
            distinct_rows=facts.distinct_rows,
            absent_classes=[name for name, support in zip(facts.classes, facts.support, strict=True) if not support],
        ),
        document=document,
        provenance=msgspec.structs.replace(provenance, engine=used),
        **_merged(page_one, *(each.fields for each in measured)),
    )
    return msgspec.structs.replace(record, conclusions=catalog.Conclusions(**catalog.conclusions(Page(record))))


def _assess(engine: Engine, options: Options, rules: list[Rule]) -> Assessment:
    asked = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules)]
    asked += ["invalid_rate"] * engine.facts.has_invalid_answers + ["psi"] * engine.facts.has_reference
    asked += [
        f"top_{k}_accuracy" for k in (3, 5) if engine.facts.task == "multiclass" and len(engine.facts.classes) > 2 * k
    ]
    asked += ["selection_rate"] * (options.prevalence is not None)
    names = list(dict.fromkeys([*names_for(engine.facts.task, options), *filter(None, asked)]))
    paired = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules if rule.scope == "vs_champion")]
    paired += ["expected_cost"] * ("expected_cost" in names)  # costs are heeded whatever decides
    compared = list(dict.fromkeys(["f1", "roc_auc", "accuracy", *filter(None, paired)]))
    looks = catalog.declared("measure", "look").values()
    return engine.assess(names, compared, lambda scores: {look: look(scores, engine.facts, options) for look in looks})


def _review(
    engine: Engine,
    assessment: Assessment,
    options: Options,
    rules: list[Rule],
    curves: list[CurveRuns],
    previous: list[Build],
    provenance: Provenance,
) -> Review:
    metric = rankings.leading_metric(assessment.models, options)
    aim = options.goal_metric
    deciding = aim if aim and any(each.measures[aim].defined for each in assessment.models) else metric
    names = list(dict.fromkeys([*assessment.comparisons, "precision", "recall"]))
    folds = [level for each in engine.facts.partitions if each.kind == "fold" for level in engine.by_level(each, names)]
    return Review(
        engine=engine,
        options=options,
        rules=rules,
        ranked=rankings.in_order(assessment.models, metric),
        metric=metric,
        deciding=deciding,
        candidate=Candidate(assessment.models[0], 1),  # until the checks have shown which models can be offered
        contests={name: rankings.contest(engine, assessment, folds, name, options) for name in assessment.comparisons},
        folds=folds,
        baseline=assessment.baseline,
        baseline_labels=assessment.baseline_answer,
        curves=curves,
        history=previous,
        doubts=provenance.plan.doubts if provenance.plan else [],
    )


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

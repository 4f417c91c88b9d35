"""The models are assessed, every section measures and checks, and the answers are gathered into a Record."""

from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from reportgen.analysis import eligibility, findings, rankings, results
from reportgen.analysis.requirements import check_rule
from reportgen.analysis.review import Candidate, Measured, Review
from reportgen.document.page import Page
from reportgen.engine.summaries import Assessment, Keys, ModelSummary, Scores
from reportgen.execution import progress
from reportgen.execution.threads import for_each, together
from reportgen.options.contents import PAGE_ONE
from reportgen.options.rules import Rule
from reportgen.options.values import Options
from reportgen.record import codec
from reportgen.record.builds import Build
from reportgen.record.core import FORMAT, Document, Provenance, StudyDesign
from reportgen.sections import catalog
from reportgen.sections.record import ClassResult, Conclusions, ModelResult, Record
from reportgen.stats.learning_curves import CurveRuns

if TYPE_CHECKING:
    from reportgen.engine.engine import Engine


def analyse(
    engine: "Engine",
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
    scopes = {name: scope for own in catalog.declared("checks", "SCOPES").values() for name, scope in own.items()}
    found, requirements, measured = together(
        lambda: findings.find(review, [entry for entry in checks if entry[1].of_candidate], found),
        lambda: for_each(lambda rule: check_rule(review, rule, scopes), rules),
        lambda: for_each(lambda measure: measure(review), catalog.declared("measure", "measure").values()),
    )
    found = findings.in_reading_order(review, found, [check for _, check in checks])
    page_one = catalog.modules("measure")[PAGE_ONE].decide(review, found, requirements)
    bounds = {f"{name}_error": bound for name, bound in engine.error_bounds.items()}
    used = provenance.engine and msgspec.structs.replace(provenance.engine, **bounds)
    facts, ranked_by = engine.facts, (review.metric, "f1", "roc_auc", review.deciding)
    record = Record(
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
        definitions=codec.definitions(options.metrics),
        **_merged(*(each.record for each in (page_one, *measured))),
    )
    return msgspec.structs.replace(record, conclusions=msgspec.convert(catalog.conclusions(Page(record)), Conclusions))


def _assess(engine: "Engine", options: Options, rules: list[Rule]) -> Assessment:
    asked = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules)]
    asked += ["invalid_rate"] * engine.facts.has_invalid_answers + ["psi"] * engine.facts.has_reference
    asked += [
        f"top_{k}_accuracy" for k in (3, 5) if engine.facts.task == "multiclass" and len(engine.facts.classes) > 2 * k
    ]
    asked += ["selection_rate"] * (options.prevalence is not None)
    names = list(dict.fromkeys([*options.metrics_for(engine.facts.task), *filter(None, asked)]))
    paired = [options.rank_by, options.goal_metric, *(rule.metric for rule in rules if rule.scope == "vs_champion")]
    paired += ["expected_cost"] * ("expected_cost" in names)  # costs are heeded whatever decides
    compared = list(dict.fromkeys(["f1", "roc_auc", "accuracy", *filter(None, paired)]))
    readers = catalog.declared("measure", "from_tallies").values()

    def from_tallies(scores: Scores) -> Keys:
        return _merged(*for_each(lambda read: read(scores, engine.facts, options), readers))

    return engine.assess(names, compared, from_tallies)


def _review(
    engine: "Engine",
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
    folds = [level for own in engine.by_level("fold", names).values() for level in own]
    return Review(
        engine=engine,
        options=options,
        rules=rules,
        ranked=rankings.in_order(assessment.models, metric, options.metrics),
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


def _merged(*parts: Keys) -> Keys:
    """Where several parts have keys for each class, those are merged too."""
    found: Keys = {}
    for part in parts:
        classes = found.get("per_class", {})
        found |= part
        if "per_class" in part:
            found["per_class"] = classes | {
                name: classes.get(name, {}) | own for name, own in part["per_class"].items()
            }
    return found


def _model(model: ModelSummary, review: Review, measured: list[Measured]) -> ModelResult:
    own = results.model_keys(model, review.facts, review.options)
    keys = _merged(own, model.tallied, *(each.models.get(model.name, {}) for each in measured))
    keys["per_class"] = {name: ClassResult(**own) for name, own in keys["per_class"].items()}
    return results.in_saved_units(ModelResult(**keys))

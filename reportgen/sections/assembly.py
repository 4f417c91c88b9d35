"""The models are assessed, every section measures and checks, and the answers are gathered into a Record."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from reportgen.analysis import eligibility, findings, rankings, results
from reportgen.analysis.choice import Advice, advise
from reportgen.analysis.requirements import check_rules
from reportgen.analysis.review import Aim, Candidate, Measured, Review
from reportgen.analysis.standings import compare_all
from reportgen.engine.summaries import Asked, Facts, Keys, ModelSummary, Scores
from reportgen.execution import progress
from reportgen.execution.threads import for_each, together
from reportgen.options.rules import Rule
from reportgen.options.values import Options
from reportgen.record import codec
from reportgen.record.builds import Build
from reportgen.record.core import FORMAT, Document, Finding, Provenance, StudyDesign
from reportgen.sections import catalog
from reportgen.sections.findings.answers import with_answers
from reportgen.sections.page import Page
from reportgen.sections.record import Advised, AdvisedModel, ClassResult, Conclusions, ModelResult, Record
from reportgen.sections.summary.recommendation import recommend
from reportgen.sections.summary.wording import worded
from reportgen.stats.learning_curves import CurveRuns

if TYPE_CHECKING:
    from reportgen.engine.engine import Engine


@dataclass(frozen=True)
class Context:
    """This goes with the predictions."""

    rules: list[Rule]
    curves: list[CurveRuns]
    previous: list[Build]
    provenance: Provenance


def what_to_ask(facts: Facts, options: Options, rules: list[Rule]) -> Asked:
    asked = [options.rank_by, options.tuned_by_goal, *options.asked_metrics, *(rule.metric for rule in rules)]
    asked += ["invalid_rate"] * facts.has_invalid_answers + ["psi"] * facts.has_reference
    asked += [f"top_{k}_accuracy" for k in (3, 5) if facts.task == "multiclass" and len(facts.classes) > 2 * k]
    asked += ["selection_rate"] * (options.prevalence is not None)
    names = list(dict.fromkeys([*options.metrics_for(facts.task), *filter(None, asked)]))
    paired = [
        options.rank_by,
        options.goal_metric,
        *options.asked_metrics,
        *(rule.metric for rule in rules if rule.scope == "vs_champion"),
    ]
    paired += ["expected_cost"] * ("expected_cost" in names)  # costs are heeded whatever decides
    readers = catalog.declared("measure", "from_tallies").values()

    def from_tallies(scores: Scores) -> Keys:
        return _merged(*for_each(lambda read: read(scores, facts, options), readers))

    return Asked(names, list(dict.fromkeys(["f1", "roc_auc", "accuracy", *filter(None, paired)])), from_tallies)


def analyse(engine: "Engine", options: Options, context: Context, document: Document) -> Record:
    compared = compare_all(engine, options, partial(_review, options, context))
    if engine.facts.partitions:
        progress.stage("Measuring slices and folds")
    checks = [(name, check) for name, own in catalog.declared("checks", "CHECKS").items() for check in own]
    scopes = {name: scope for own in catalog.declared("checks", "SCOPES").values() for name, scope in own.items()}
    review = replace(compared.in_use.review, best_case=compared.retuned)
    early = findings.find(review, [entry for entry in checks if not entry[1].of_choice], [])
    excluded = eligibility.unfit(early)
    review = replace(review, candidate=eligibility.pick_candidate(review, early))
    measuring = catalog.declared("measure", "measure")

    def about_the_choice() -> tuple[Advice, list[Finding], Advised | None, Keys]:
        advice = advise(compared, excluded, scopes)
        about = advice.review if advice.model else review
        found, keys, advised = together(
            lambda: findings.find(about, [entry for entry in checks if entry[1].of_choice], early),
            lambda: for_each(
                lambda measure: measure(about).record, catalog.declared("measure", "of_the_choice").values()
            ),
            lambda: _advised(
                review, about, [measuring[name] for name in catalog.declared("measure", "FOLLOWS_LABELS")]
            ),
        )
        return advice, findings.in_reading_order(about, found, [check for _, check in checks]), advised, _merged(*keys)

    (advice, found, advised, of_choice), requirements, measured = together(
        about_the_choice,
        lambda: check_rules(review, review.candidate, scopes),
        lambda: for_each(lambda measure: measure(review), measuring.values()),
    )
    facts, provenance = engine.facts, context.provenance
    bounds = {f"{name}_error": bound for name, bound in engine.error_bounds.items()}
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
        models=[_model(review.model(name), review, measured) for name in engine.sources],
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
        provenance=msgspec.structs.replace(
            provenance, engine=provenance.engine and msgspec.structs.replace(provenance.engine, **bounds)
        ),
        definitions=codec.definitions(options.metrics),
        verdict=[],
        next_step="",
        recommendation=recommend(review, advice, found, requirements),
        advised=advised,
        **of_choice,
        **_record_keys(review, measured),
    )
    record = with_answers(record, options)
    record = msgspec.structs.replace(record, **worded(Page(record)))
    return msgspec.structs.replace(record, conclusions=msgspec.convert(catalog.conclusions(Page(record)), Conclusions))


def _review(options: Options, context: Context, engine: "Engine", aim: Aim) -> Review:
    assessment = engine.assessment()
    metric, goal = rankings.leading_metric(assessment.models, options), options.goal_metric
    names = list(dict.fromkeys([*assessment.comparisons, "precision", "recall"]))
    folds = [level for own in engine.by_level("fold", names).values() for level in own]
    return Review(
        engine=engine,
        options=options,
        rules=context.rules,
        ranked=rankings.in_order(assessment.models, metric, options.metrics),
        metric=metric,
        deciding=goal if goal and any(each.measures[goal].defined for each in assessment.models) else metric,
        candidate=Candidate(assessment.models[0], 1),  # until the checks have shown which models can be offered
        contests={name: rankings.contest(engine, assessment, folds, name, options) for name in assessment.comparisons},
        folds=folds,
        baseline=assessment.baseline,
        baseline_labels=assessment.baseline_answer,
        curves=context.curves,
        history=context.previous,
        doubts=context.provenance.plan.doubts if context.provenance.plan else [],
        aim=aim,
    )


def _record_keys(review: Review, measured: list[Measured], *ranked_too: str) -> Keys:
    ranked_by = (review.metric, "f1", "roc_auc", review.deciding, *review.options.asked_metrics[:1], *ranked_too)
    return _merged(*(each.record for each in measured)) | {
        "baseline": results.baseline(review.facts, review.baseline_labels, review.baseline, review.options),
        "rankings": {name: review.contests[name].ranking for name in ranked_by},
    }


def _advised(in_use: Review, about: Review, sections: list[Callable[[Review], Measured]]) -> Advised | None:
    if about.in_use is None and about.candidate.name in (in_use.candidate.name, in_use.options.champion):
        return None
    measured = for_each(lambda measure: measure(about), sections)

    def of_labels(keys: Keys) -> Keys:
        own = {name: each for name, each in keys["metrics"].items() if about.metrics[name].needs == "labels"}
        return keys | {"metrics": own}

    def model(summary: ModelSummary) -> AdvisedModel:
        own = results.model_keys(summary, about.facts, about.options)
        keys = of_labels(_merged(own, *(each.models.get(summary.name, {}) for each in measured)))
        keys["per_class"] = {name: of_labels(each) for name, each in keys["per_class"].items()}
        return results.in_saved_units(msgspec.convert(keys, AdvisedModel), summary.negated)

    models = [model(each) for each in about.ranked if each.source in ("tuned", "cross_fitted")]
    return msgspec.convert(_record_keys(about, measured, about.aim.metric) | {"models": models}, Advised)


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
    keys = _merged(own, model.tallied(), *(each.models.get(model.name, {}) for each in measured))
    keys["per_class"] = {name: ClassResult(**own) for name, own in keys["per_class"].items()}
    return results.in_saved_units(ModelResult(**keys), model.negated)

"""The sections' part in a run: what they ask the engine for, their checks, and the Record of their answers."""

import operator
from collections.abc import Sequence
from functools import partial, reduce

from msgspec.structs import asdict, replace

from reportgen.decision import findings, results
from reportgen.decision.choice import Advice
from reportgen.decision.promise import promise_of
from reportgen.decision.review import Check, Review, RuleScope
from reportgen.engine.summaries import Aim, Asked, Facts, ModelSummary, Scores
from reportgen.execution import progress
from reportgen.execution.threads import for_each, together
from reportgen.options.rules import Rule
from reportgen.options.values import Options
from reportgen.record import codec
from reportgen.record.core import FORMAT, Conclusion, Document, Finding, Output, Provenance, StudyDesign
from reportgen.sections.catalog import PAGE_ONE, SECTIONS
from reportgen.sections.findings import with_answers
from reportgen.sections.keys import ClassKeys, Measured, ModelKeys, RecordKeys, Tallied, tallied
from reportgen.sections.page import Page
from reportgen.sections.record import ClassResult, ModelResult, Record
from reportgen.sections.summary.recommendation import recommend
from reportgen.sections.summary.wording import with_words


def what_to_ask(facts: Facts, aim: Aim, options: Options, rules: list[Rule], promised: Sequence[str]) -> Asked:
    """Return the metrics to measure, and those to compare in pairs."""
    paired = ["f1", "roc_auc", "accuracy", aim.metric, options.rank_by, aim.held_equal, *options.asked_metrics]
    paired += [rule.metric for rule in rules if rule.scope == "vs_champion"]
    if options.cost_fp is not None:  # costs are heeded whatever decides
        paired.append("expected_cost")
    names = [*options.metrics_for(facts.task), *paired, aim.goal.metric]
    names += [rule.metric for rule in rules] + [limit.metric for limit in aim.goal.limits]
    if facts.has_invalid_answers:
        names.append("invalid_rate")
    if facts.has_reference:
        names.append("psi")
    if facts.task == "multiclass":
        names += [f"top_{k}_accuracy" for k in (3, 5) if len(facts.classes) > 2 * k]
    names += [name for name in promised if options.settings_of(name) is not None]
    if options.prevalence is not None:
        names.append("selection_rate")
    readers = [section.from_tallies for section in SECTIONS if section.from_tallies]

    def from_tallies(scores: Scores) -> Tallied:
        return reduce(operator.or_, for_each(lambda read: read(scores, facts, options), readers))

    return Asked(_distinct(names), _distinct(paired), from_tallies)


def _distinct(names: list[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def checks(of_choice: bool) -> list[tuple[str, Check]]:
    """Return the checks that run after the choice, or those that help to make it, each with its section."""
    return [(section.name, check) for section in SECTIONS for check in section.checks if check.of_choice == of_choice]


def rule_scopes() -> dict[str, RuleScope]:
    return {name: scope for section in SECTIONS for name, scope in section.scopes.items()}


def assemble(
    review: Review,
    advice: Advice,
    early: list[Finding],
    provenance: Provenance,
    document: Document,
) -> Record:
    """Have every section measure and check the choice, and gather the answers."""
    facts, options = review.facts, review.options
    if facts.partitions:
        progress.stage("Measuring slices and folds")
    find_the_rest = partial(findings.find, review, checks(of_choice=True), early)
    measurings = [partial(section.measure, review) for section in SECTIONS if section.measure]
    all_findings, *measured = together(find_the_rest, *measurings)
    all_checks = [check for _, check in checks(of_choice=True) + checks(of_choice=False)]
    all_findings = findings.in_reading_order(review, all_findings, all_checks)
    bounds = {f"{name}_error": bound for name, bound in review.engine.error_bounds.items()}
    ranked_by = _distinct([review.deciding, options.rank_by, "f1", "roc_auc", *options.asked_metrics[:1]])
    of_sections = RecordKeys()
    for section in measured:
        of_sections |= section.record
    record = Record(
        format=FORMAT,
        id="",
        task=facts.task,
        rows=facts.rows,
        classes=list(facts.classes),
        positive=None if facts.positive is None else facts.classes[facts.positive],
        average=None if facts.task == "binary" else options.average,
        rank_by=review.deciding,
        champion=options.champion,
        candidate=advice.candidate,
        models=for_each(lambda name: _model(review.model(name), review, measured), review.as_given),
        baseline=results.baseline(facts, review.baseline_labels, review.baseline, options),
        rankings={name: review.contests[name].ranking for name in ranked_by},
        findings=all_findings,
        requirements=advice.requirements,
        design=StudyDesign(
            total_weight=facts.total_weight if facts.sampled_weights else facts.rows,
            effective_rows=facts.effective_rows,
            days=facts.units if facts.days_are_units else None,
            groups=(facts.units or facts.rows) if options.group else None,
            distinct_rows=facts.distinct_rows,
            absent_classes=[name for name, support in zip(facts.classes, facts.support, strict=True) if not support],
        ),
        document=document,
        provenance=replace(
            provenance,
            engine=replace(provenance.engine, **bounds),
            outputs=_outputs(review, provenance),
        ),
        definitions=codec.definitions(options.metrics),
        headline="",
        verdict=[],
        next_step="",
        recommendation=recommend(review, advice, all_findings),
        combinations=list(review.combinations.values()),
        in_use=review.in_use,
        promise=review.once(promise_of),
        **of_sections,
    )
    record = with_words(Page(with_answers(record, options)))
    return replace(record, conclusions=_conclusions(Page(record)))


def _conclusions(page: Page) -> dict[str, Conclusion]:
    """Word the opening sentence of each section that has something to show."""
    openers = {section.name: section.opener(page) for section in SECTIONS if section is not PAGE_ONE}
    return {name: Conclusion(sentence=sentence) for name, sentence in openers.items() if sentence is not None}


def _outputs(review: Review, provenance: Provenance) -> list[Output]:
    """Return the outputs that give the subject its answers."""
    combination = review.combinations.get(review.subject.name)
    names = [part.model for part in combination.recipe.parts] if combination else [review.subject.name]
    by_name = {output.model: output for output in provenance.outputs}
    return [by_name[name] for name in names]


def _model(model: ModelSummary, review: Review, measured: list[Measured]) -> ModelResult:
    """Return a model's entry, with what the sections add to it and to its classes."""
    plain, from_scores = results.model_result(model, review.facts, review.options), tallied(model)
    keys = from_scores.model.copy()
    for section in measured:
        keys |= section.models.get(model.name, ModelKeys())
    per_class = {
        name: ClassResult(**asdict(result), **from_scores.classes.get(name, ClassKeys()))
        for name, result in plain.per_class.items()
    }
    as_given = results.as_given(review, model.name) if model.is_tuned else None
    entry = ModelResult(**asdict(replace(plain, per_class=per_class, as_given=as_given)), **keys)
    return results.in_saved_units(entry, model.negated)

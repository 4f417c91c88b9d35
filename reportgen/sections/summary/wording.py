"""The wording of the headline and the next step, which the record saves with the verdict."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen._util.wording import agree, counted, listed, short
from reportgen.options.rules import number_rule, parse_rule
from reportgen.options.values import typed
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import Record
from reportgen.sections.summary.asides import asides
from reportgen.sections.summary.combinations import about_combinations
from reportgen.sections.summary.phrases import baseline_answer, by_cause, cut, each_of, suited_costs
from reportgen.sections.summary.record import Choice, Recommendation
from reportgen.sections.summary.verdict import about_gain, about_limits, about_risk, likely_better
from reportgen.stats.limits import RATES, Limit

_CONDITIONS = {
    "uncertain_reading": "Confirm how the inputs were read",
    "validation_overlap": "Keep the validation rows apart from the test rows",
    "suspiciously_perfect": "Rule out a leak",
    "few_events": "Test on more cases of the rare class",
    "few_groups": "Test on more groups",
}


def with_words(page: Page) -> Record:
    """Return the record with its headline, verdict and next step. A failed build says so first."""
    advice = page.record.recommendation
    if choice := advice.choice:
        headline = _headline(page, advice, choice)
        sentences = [about_gain(page, advice, choice), about_limits(page, choice), about_risk(page, advice, choice)]
        sentences.append(about_combinations(page, choice))
        verdict = [*filter(None, sentences), *asides(page, advice, choice)]
    else:
        headline, verdict = _without_a_choice(page, advice)
    if promise := page.record.promise:
        headline = f"The promise {'held' if promise.held else 'was broken'}. {headline}"
    if failure := _failure(page):
        headline = f"Build failed: {failure}. {headline}"
    verdict += _how_to_pass(page)
    next_step = " ".join([f"{headline}.", *_steps(page, advice)])
    return replace(page.record, headline=headline, verdict=verdict, next_step=next_step)


def _action(page: Page, choice: Choice) -> str:
    """Say what to do: which model to run, and how."""
    champion, model = page.record.champion, page.subject
    stays = champion == choice.model
    if stays:
        action = f"Keep {champion}"
    elif champion:
        action = f"Replace {champion} with {choice.model}"
    else:
        action = f"Use {choice.model}"
    if likely_better(page, choice):
        action += " for now"
    target = model.selective.target if model.selective else None
    if target and target.confidence is not None and target.coverage < 1:
        if choice.threshold is not None:
            action += f", {cut(page, model)}"
        return f"{action}, and pass answers under {short(target.confidence)} confidence to a person"
    if stays and choice.source in ("default", "given", "in_use"):
        return action if action.endswith("for now") else f"{action} as it is"
    if choice.thresholds:
        return f"{action}, with a threshold for each label"
    if choice.threshold is None:
        return action
    return f"{action}, {'but' if stays and model.as_given else 'and'} {cut(page, model)}"


def _headline(page: Page, advice: Recommendation, choice: Choice) -> str:
    action = _action(page, choice)
    if conditions := [code for code in choice.conditions if not page.is_answered(code)]:
        return f"{_CONDITIONS[conditions[0]]}; if the figures hold, {action[0].lower()}{action[1:]}"
    if _is_last_resort(advice, choice):
        if choice.threshold is not None and page.subject.metrics["precision"].value is None:
            return f"Flag no {page.rows}: no model is shown to do better"
        return f"No model clearly beats {baseline_answer(page)}; if you need one, {action[0].lower()}{action[1:]}"
    if better := likely_better(page, choice):
        return f"{action}; {better} may well be better, and more {page.rows} are needed to tell"
    return action


def _is_last_resort(advice: Recommendation, choice: Choice) -> bool:
    return choice.model in advice.not_offered


def _failure(page: Page) -> str | None:
    """Return why the build fails, with the model and the rule."""
    causes = [f"{model} misses {listed(rules, 2)}" for model, rules in page.failures.items()]
    for rule in page.record.requirements:
        if rule.is_on_findings and not rule.passed:
            count = len(page.open_findings)
            causes.append(
                f"{counted(count, 'finding')} on {page.subject.name} or the data {agree(count, 'has', 'have')} no"
                f" answer ({rule.rule})"
            )
    return ", and ".join(causes) or None


def _how_to_pass(page: Page) -> Iterator[str]:
    if not page.failed_rules:
        return
    choice = page.choice
    if choice and page.options.candidate and choice.model != page.record.champion:
        yield f"{choice.model} meets the rules; to have it judged, leave out --candidate."
    elif limit := _limit_that_may_pass(page):
        yield f"Another threshold may pass: try {typed('optimize', limit.text)}."


def _limit_that_may_pass(page: Page) -> Limit | None:
    """Return the failed rule as a limit for --optimize, if it is one and the threshold is free."""
    if number_rule(page.failed_rules[0], page.metrics):
        return None
    rule, model = parse_rule(page.failed_rules[0], page.metrics), page.by_name[page.record.candidate]
    is_plain = len(page.failed_rules) == 1 and rule.metric in RATES and not (rule.scope or rule.label)
    if not is_plain or page.record.task == "multiclass" or model.output == "labels" or model.decision.source == "given":
        return None
    limit = Limit(rule.metric, rule.limit)
    is_new = all(given.metric != limit.metric for given in page.options.goal.limits)
    return limit if is_new and ("<" in rule.operator) == (limit.sign < 0) and 0 < rule.limit < 1 else None


def _without_a_choice(page: Page, advice: Recommendation) -> tuple[str, list[str]]:
    causes, title = set(advice.not_offered.values()), page.title(advice.metric)
    none = f"Do not use {page.subject.name}" if len(page.models) == 1 else "Use none of these models"
    blocking = next((code for code in advice.reasons if code in _CONDITIONS), None)
    if not advice.standings and not causes:
        why = page.subject.metrics[advice.metric].reason
        return f"No model can be judged on {title}", [f"There is no value of {title}: {why}."]
    verdict = [
        f"{'Each model' if len(names) == len(page.models) > 1 else each_of(names)} {cause}."
        for cause, names in by_cause(page, advice.not_offered).items()
    ]
    if "constraint_unmet" in causes and (unmet := page.finding("constraint_unmet")):
        verdict.append(unmet.message)
    if blocking:
        return _CONDITIONS[blocking], verdict
    if causes <= {"reversed_scores", "no_better_than_chance"}:
        return "Check that the predictions match their rows and classes", [*verdict, *_steps(page, advice)]
    return f"{none} as {'it is' if len(page.models) == 1 else 'they are'}", verdict


def _steps(page: Page, advice: Recommendation) -> Iterator[str]:
    """Yield the steps that follow the headline in a script's log, where the page is not at hand."""
    choice = advice.choice
    obstacles = []
    if choice:
        obstacles = choice.conditions
    elif page.subject.name in advice.not_offered:
        obstacles = [advice.not_offered[page.subject.name]]
    for code in dict.fromkeys([*obstacles, *advice.reasons]):
        if (finding := page.finding(code)) and not page.is_answered(code):
            yield finding.action
    if page.record.positive is not None and list(advice.not_offered.values()) == ["reversed_scores"] * len(page.models):
        yield "If the scores are for the other class, name that with --positive."
    if "unranked_model" in advice.reasons or "no_value" in advice.reasons:
        if any(not has_labels(page.by_name[name]) for name in advice.unranked):
            yield "Save the predicted labels too, or rank by AUC with --rank-by roc_auc."
        else:
            yield "Supply what is missing, or rank by another metric."
    if choice and (suits := suited_costs(choice)):
        yield f"{suits}."

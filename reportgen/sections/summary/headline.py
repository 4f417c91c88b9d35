"""The recommendation becomes one line, and one sentence on how sure it is."""

from typing import NamedTuple

from reportgen._util.wording import agree, listed, short
from reportgen.sections.page import Page
from reportgen.sections.summary.record import Recommendation

_NOT_YET = "Do not choose yet"
_HELD_UP = {
    "uncertain_reading": ("Confirm how the inputs were read", "Every figure here rests on a reading that is in doubt."),
    "validation_overlap": (_NOT_YET, "The validation rows overlap the test rows, so these figures may flatter."),
    "suspiciously_perfect": (_NOT_YET, "A result is so near to perfect that a leak must be ruled out first."),
    "few_events": (_NOT_YET, "A class has too few rows for these figures to be relied on."),
    "few_groups": (_NOT_YET, "There are too few groups for these figures to be relied on."),
    "none_fit": ("Use none of these as they are", "No model on offer is free of a critical finding or a missed goal."),
}


class Headline(NamedTuple):
    kind: str
    action: str
    certainty: str
    is_whole: bool = False  # whether the record's next step would only repeat it, and the findings


def headline(page: Page) -> Headline:
    record, own = page.record, page.record
    if (decision := own.recommendation) is None:  # version 0.1 made none
        return Headline("undecided", own.verdict[0], " ".join(own.verdict[1:2]))
    if record.headline:
        return Headline(decision.kind, record.headline, " ".join(record.verdict), True)
    reason, name = decision.reasons[0], decision.model or record.candidate
    if reason in _HELD_UP:
        return Headline(decision.kind, *_HELD_UP[reason])
    if reason == "poor_threshold":
        held_back = listed(page.flagged(reason), 3)
        return Headline(
            decision.kind,
            "Settle the thresholds before choosing",
            f"At another threshold, {held_back} would have a clearly higher F1.",
        )
    title, champion = page.title(decision.metric), record.champion
    rows = "this one row" if record.design.distinct_rows == 1 else f"these {record.design.distinct_rows:,} rows"
    others = [other for other in decision.contenders if other != name]
    replaces = champion not in (None, name)
    use = (f"Replace {champion} with {name}" if replaces else f"{'Keep' if champion else 'Use'} {name}") + _at(
        page, decision
    )
    keep, rules = f"Keep {name}", record.requirements
    failed = f"{sum(not rule.passed for rule in rules)} of the {len(rules)} requirements"
    close = f", though {listed(others, 3)} {agree(len(others), 'is', 'are')} too close to it to call" * bool(others)
    tied = (
        listed(decision.contenders, 3, "or")
        if len(decision.contenders) < 4
        else f"among the {len(decision.contenders)} leading models"
    )
    lacking = (
        f"{listed(decision.unranked or [name], 3)} {agree(len(decision.unranked) or 1, 'has', 'have')} no {title}."
    )
    action, certainty = {
        "beats_champion": (use, f"{name} is clearly better than the champion on {title}{close}."),
        "clearly_best": (use, f"Its lead on {title} is more than chance would explain on {rows}."),
        "only_fit": (use, f"Of the models that can be offered and ranked, it alone could be the best on {title}."),
        "preferred": (
            keep if decision.kind == "keep" else use,
            f"On {title} it cannot be told apart from {listed(others, 3, 'or')}, and it has the lowest"
            f" {page.options.prefer}.",
        ),
        "rules_passed": (
            use,
            f"It meets {agree(len(rules), 'the requirement', 'every requirement')} on {rows}; no other model was"
            " compared.",
        ),
        "champion_better": (keep, f"The champion is clearly better than {record.candidate} on {title}."),
        "no_fit_challenger": (keep, f"The challenger, {record.candidate}, has a critical finding or misses the goal."),
        "no_clear_gain": (
            keep,
            f"On {rows}, {record.candidate} shows no clear gain in {title}, which is not proof that it has none.",
        ),
        "rule_failed": (f"Hold {name} back", f"It fails {failed if len(rules) > 1 else 'the requirement'} on {rows}."),
        "beaten": (f"Do not choose {name}", f"Another model is clearly better on {title}."),
        "candidate_unfit": (f"Do not use {name} as it is", "It has a critical finding, or misses the goal."),
        "tie": (
            f"Choose {tied}: too close to call",
            f"On {title}, {rows} do not single one out, which is not proof that they are equal.",
        ),
        "only_model": (
            f"Judge {name} against your needs",
            "No other model and no requirement was given to hold it against.",
        ),
        "unranked_model": (_NOT_YET, lacking),
        "no_value": (_NOT_YET, lacking),
    }[reason]
    if "cheaper_choice" in decision.reasons and decision.kind != "reject":
        certainty += " But under the given costs, another choice is clearly cheaper."
    return Headline(decision.kind, action, certainty, decision.kind in ("adopt", "keep") and reason != "no_clear_gain")


def _at(page: Page, decision: Recommendation) -> str:
    model = page.by_name.get(decision.model or "")
    if model is None or model.decision.printed_threshold is None or model.decision.source == "saved":
        return ""
    threshold = short(model.decision.printed_threshold)
    if page.is_complemented(model):
        return f", where 1 minus its score is {threshold} or more"
    return f", for scores up to {threshold}" if model.reversed else f", at threshold {threshold}"

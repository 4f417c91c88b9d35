"""The headlines of releases 0.1 and 0.2, which their records do not hold."""

from reportgen._util.wording import agree, listed, short
from reportgen.metrics.registry import BUILT_IN
from reportgen.record.codec import Content

_NOT_YET = "Do not choose yet"
_HELD_UP = {
    "uncertain_reading": ("Confirm how the inputs were read", "Every figure here rests on a reading that is in doubt."),
    "validation_overlap": (_NOT_YET, "The validation rows overlap the test rows, so these figures may flatter."),
    "suspiciously_perfect": (_NOT_YET, "A result is so near to perfect that a leak must be ruled out first."),
    "few_events": (_NOT_YET, "A class has too few rows for these figures to be relied on."),
    "few_groups": (_NOT_YET, "There are too few groups for these figures to be relied on."),
    "none_fit": ("Use none of these as they are", "No model on offer is free of a critical finding or a missed goal."),
}


def words_before_the_choice(saved: Content) -> Content:
    """Return the headline that the report had, and a verdict with all the other words of its page one."""
    if saved.get("recommendation") is None:
        headline, *verdict = saved["verdict"]
        return {"headline": headline.removesuffix("."), "verdict": [*verdict, saved["next_step"]]}
    headline, certainty = _headline(saved, saved["recommendation"])
    return {"headline": headline, "verdict": [certainty, *saved["verdict"], saved["next_step"]]}


def _headline(saved: Content, advice: Content) -> tuple[str, str]:
    reason = advice["reasons"][0]
    if reason in _HELD_UP:
        return _HELD_UP[reason]
    if reason == "poor_threshold":
        held_back = listed(
            dict.fromkeys(finding["model"] for finding in saved["findings"] if finding["code"] == reason), 3
        )
        return (
            "Settle the thresholds before choosing",
            f"At another threshold, {held_back} would have a clearly higher F1.",
        )
    action, certainty = _by_reason(saved, advice)[reason]
    if "cheaper_choice" in advice["reasons"] and advice["kind"] != "reject":
        certainty += " But under the given costs, another choice is clearly cheaper."
    return action, certainty


def _by_reason(saved: Content, advice: Content) -> dict[str, tuple[str, str]]:
    """Return, for each reason that a recommendation may have, the headline and the sentence on how certain it is."""
    candidate, champion, rules = saved["candidate"], saved["champion"], saved["requirements"]
    name, title = advice["model"] or candidate, BUILT_IN.title(advice["metric"], saved["average"])
    count = saved["design"]["distinct_rows"]
    rows = "this one row" if count == 1 else f"these {count:,} rows"
    contenders, unranked = advice["contenders"], advice["unranked"] or [name]
    others = [other for other in contenders if other != name]
    keep = f"Keep {name}"
    if champion is None:
        use = f"Use {name}"
    elif champion == name:
        use = keep
    else:
        use = f"Replace {champion} with {name}"
    use += _at(saved, advice["model"])
    failed = f"{sum(not rule['passed'] for rule in rules)} of the {len(rules)} requirements"
    close = f", though {listed(others, 3)} {agree(len(others), 'is', 'are')} too close to it to call" if others else ""
    tied = listed(contenders, 3, "or") if len(contenders) < 4 else f"among the {len(contenders)} leading models"
    lacking = f"{listed(unranked, 3)} {agree(len(unranked), 'has', 'have')} no {title}."
    return {
        "beats_champion": (use, f"{name} is clearly better than the champion on {title}{close}."),
        "clearly_best": (use, f"Its lead on {title} is more than chance would explain on {rows}."),
        "only_fit": (use, f"Of the models that can be offered and ranked, it alone could be the best on {title}."),
        "preferred": (
            keep if advice["kind"] == "keep" else use,
            f"On {title} it cannot be told apart from {listed(others, 3, 'or')}, and it has the lowest"
            f" {saved['provenance']['options'].get('prefer')}.",
        ),
        "rules_passed": (
            use,
            f"It meets {agree(len(rules), 'the requirement', 'every requirement')} on {rows}; no other model was"
            " compared.",
        ),
        "champion_better": (keep, f"The champion is clearly better than {candidate} on {title}."),
        "no_fit_challenger": (keep, f"The challenger, {candidate}, has a critical finding or misses the goal."),
        "no_clear_gain": (
            keep,
            f"On {rows}, {candidate} shows no clear gain in {title}, which is not proof that it has none.",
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
    }


def _at(saved: Content, name: str | None) -> str:
    """Return the clause that names a model's threshold, or an empty one."""
    model = next((model for model in saved["models"] if model["name"] == name), None)
    if model is None or model["decision"]["printed_threshold"] is None or model["decision"]["source"] == "saved":
        return ""
    threshold = short(model["decision"]["printed_threshold"])
    if name in saved["provenance"]["options"].get("reverse", ()) and model["output"] == "probabilities":
        return f", where 1 minus its score is {threshold} or more"
    return f", for scores up to {threshold}" if model.get("reversed") else f", at threshold {threshold}"

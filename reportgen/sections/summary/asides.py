"""The verdict's last sentences, which explain a surprising figure or why a model was passed over."""

from collections.abc import Iterator

from reportgen._util.wording import agree, listed, percent, short
from reportgen.sections.page import Page
from reportgen.sections.summary.phrases import by_cause, each_of, why_not
from reportgen.sections.summary.record import Choice, Recommendation


def asides(page: Page, advice: Recommendation, choice: Choice) -> Iterator[str]:
    """Explain a surprising figure, or why a model was passed over."""
    if share := page.subject.decision.tied_share:
        yield (
            f"The {page.rows} with the next score tie, and not all fit: to fill the places left, take"
            f" {percent(share)} of them at random."
        )
    yield from _poor_thresholds(page, choice)
    if choice.thresholds:
        cuts = [f"{label} {short(threshold)}" for label, threshold in choice.thresholds.items()]
        yield f"The thresholds are {listed(cuts, 6)}{'; --decision writes them all' if len(cuts) > 6 else ''}."
    yield from _clear_winners(page, choice)
    asked = page.options.rank_by
    if asked and page.metrics[asked].needs != "labels" and page.metrics[choice.metric].needs == "labels":
        yield f"{page.record.champion} has no {page.title(asked)}, so {page.title(choice.metric)} decides."
    yield from _passed_over(page, advice, choice)
    if "unranked_model" in advice.reasons:
        yield (
            f"{listed(advice.unranked, 3)} {agree(len(advice.unranked), 'has', 'have')} no {page.title(choice.metric)},"
            " and could be better."
        )
    retrained = {spread.model for spread in page.record.runs if len(spread.values) > 1}
    once = [name for name in (choice.model, choice.rival) if name and name not in retrained]
    if retrained and once:
        yield f"{listed(once)} {agree(len(once), 'was', 'were')} trained only once, and the tests leave that luck out."


def _poor_thresholds(page: Page, choice: Choice) -> Iterator[str]:
    """Say where a fixed threshold holds back the choice, or a model that would otherwise beat it."""
    if choice.source in ("given", "saved", "validation") and (poor := page.finding("poor_threshold")):
        yield poor.message
    for finding in page.record.findings:
        if finding.code != "poor_threshold" or finding.model is None or finding.model == choice.model:
            continue
        tuned = finding.evidence.get(f"tuned_{choice.metric}")
        would_lead = tuned is not None and page.metrics[choice.metric].direction * (tuned - choice.value) > 0
        if would_lead and page.by_name[finding.model].decision.source in ("given", "saved"):
            yield finding.message


def _passed_over(page: Page, advice: Recommendation, choice: Choice) -> Iterator[str]:
    """Say why the models ahead of the choice, the champion and the named candidate were not chosen."""
    order, named = list(page.standings), page.options.candidate
    ahead = [
        name for name in order[: order.index(choice.model)] if advice.not_offered.get(name) not in (None, "no_gain")
    ]
    champion = [
        name
        for name in advice.not_offered
        if name == page.record.champion != choice.model and "beats_champion" not in advice.reasons
    ]
    failed = page.record.candidate if page.failed_rules else None
    left_out = [choice.model, failed, *champion] if failed else [choice.model]
    passed_over = [name for name in (*ahead, *champion, named) if name in advice.not_offered and name not in left_out]
    for cause, names in by_cause(page, dict.fromkeys(filter(None, passed_over))).items():
        yield f"{each_of(names)} {cause}, so it is not offered."
    accounted_for = (choice.model, failed, *advice.not_offered, *advice.contenders)
    if named and named not in accounted_for and named in page.standings:
        yield f"The candidate, {named}, is {'clearly worse' if page.standings[named].clearly_worse else 'behind'}."


def _clear_winners(page: Page, choice: Choice) -> Iterator[str]:
    """Name a model that clearly beats the choice on F1 or AUC, and say why the choice stands."""
    for metric in ("roc_auc", "f1"):
        pairs = [pair for pair in page.record.pairs if (pair.metric, pair.b) == (metric, choice.model)]
        winner = next((pair for pair in pairs if page.is_clear(pair) and pair.difference > 0), None)
        if winner and metric != choice.metric:
            why = f"does not clearly beat it on {page.title(choice.metric)}, which decides"
            if winner.a in page.record.recommendation.not_offered:
                why = why_not(page, winner.a)
            lead = page.figure(metric, winner.difference)
            yield f"{winner.a} is clearly ahead on {page.title(metric)}, by {lead}, but {why}."
            return

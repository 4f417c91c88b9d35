"""The findings of a broken promise, and of a model that chance or a constant answer would match."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen._util.wording import number
from reportgen.decision.baseline import shortfall
from reportgen.decision.promise import promise_of
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.engine.summaries import ModelSummary

_CHECK_THE_READING = (
    "Before you judge it, check that its rows are in the order of the true labels, that the ids match, and that its"
    " classes are named or numbered like the true ones."
)
# Each metric has its value for shuffled answers, and the one from which a model is only short of evidence.
_BY_CHANCE = {"roc_auc": (0.5, 0.62), "mcc": (0.0, 0.2)}
_CAUSES = {
    "prevalence": (
        "The share of positives has changed, which explains it.",
        "If the new share will last, plan with the figures of this report.",
    ),
    "threshold": ("Its scores have shifted, and a new threshold would mend it.", "Ship the new decision."),
    "ordering": (
        "It orders the rows worse than it did, which no threshold can mend.",
        "Check its inputs for drift or faults, and retrain or replace it.",
    ),
    "unclear": (
        "Neither the share of positives nor its threshold is shown to be the cause.",
        "Check what has changed in the rows and their labels.",
    ),
}
_FEWEST_ROWS = 10  # outside the commonest class


def _at_chance(review: Review, model: ModelSummary) -> Observation | None:
    metric = "mcc" if model.output == "labels" else "roc_auc"
    estimate = review.estimate(model, metric)
    chance, promising = _BY_CHANCE[metric]
    rows = sum(review.facts.events)
    if review.facts.task != "multilabel":
        rows -= max(review.facts.events)
    if estimate.value is None or estimate.low is None or rows < _FEWEST_ROWS:
        return None
    # One wrong pairing in forty would pass the usual test, so rows that were paired must clear a higher bar.
    lowest = estimate.value - (estimate.value - estimate.low) * (1.9 if review.facts.truth_elsewhere else 1)
    if lowest > chance:
        return None
    # Before a model on paired rows is blamed for a shortfall, its reading is suspected, unless it may yet be good.
    near = (
        review.facts.truth_elsewhere and estimate.high is not None and estimate.high - chance < 2 * (promising - chance)
    )
    if estimate.value >= promising and not (near and shortfall(review, model)):
        return None
    message = (
        f"{model.name} is {_how_much_better(estimate.value, estimate.low, chance)} than its own answers shuffled:"
        f" {review.title(metric)} {number(estimate.value)}, where chance gives {chance:g}."
    )
    return Observation(model.name, message, _CHECK_THE_READING, {metric: estimate.value, "chance": chance})


def _how_much_better(value: float, low: float, chance: float) -> str:
    if value <= chance:
        return "no better"
    return "not clearly better" if low <= chance else "hardly better"


def no_better_than_chance(review: Review) -> Iterator[Observation]:
    return filter(None, (_at_chance(review, model) for model in review.ranked))


def no_better_than_baseline(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        if observation := shortfall(review, model):
            yield replace(observation, action=_CHECK_THE_READING) if _at_chance(review, model) else observation


def promise_broken(review: Review) -> Iterator[Observation]:
    """Report a broken promise. It concerns the review, so it stays open whichever model runs next."""
    promise = review.once(promise_of)
    if promise is None or promise.cause is None:
        return
    shortfalls, evidence = [], dict[str, float | None]()
    for figure in promise.figures:
        if not (figure.clearly_worse or figure.breaks_limit):
            continue
        digits = review.metrics[figure.metric].digits
        promised = figure.limit if figure.breaks_limit else number(figure.promised.value, digits)
        shortfalls.append(f"{review.title(figure.metric)} is {number(figure.came.value, digits)}, against {promised}")
        evidence |= {figure.metric: figure.came.value, f"promised_{figure.metric}": figure.promised.value}
    why, action = _CAUSES[promise.cause]
    message = f"{promise.model} falls clearly short of its promise: {'; '.join(shortfalls)}. {why}"
    yield Observation(None, message, action, evidence, about=promise.model)


CHECKS = (
    Check(promise_broken, "warning", 50, of_choice=True),
    Check(no_better_than_chance, "critical", 45, BROKEN),
    Check(no_better_than_baseline, "critical", 100, (*BROKEN, "constraint_unmet")),
)

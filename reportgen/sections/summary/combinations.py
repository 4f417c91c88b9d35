"""What page one says of combinations."""

from reportgen._util.wording import listed, percent
from reportgen.record.decision_file import Combination
from reportgen.sections.page import Page
from reportgen.sections.summary.record import Choice, Standing


def about_combinations(page: Page, choice: Choice) -> str | None:
    """Say what the chosen combination gains on the best single model, or that none gains anything."""
    combination, not_offered = page.combinations.get(choice.model), page.record.recommendation.not_offered
    if combination is None:
        tried = [name for name, other in page.combinations.items() if other.chosen_on != "in_use"]
        if not tried or any(name not in not_offered for name in tried):
            return None
        return f"Combining models ({listed(tried)}) gains nothing that is worth running a second one."
    singles = [standing for standing in page.standings.values() if standing.model not in page.combinations]
    offered = [standing for standing in singles if standing.model not in not_offered]
    sentences = [_what_it_is(page, combination)]
    if singles:
        sentences.append(_gain(page, choice, singles[0], "the best single model"))
    if offered and offered[0] is not singles[0]:
        sentences.append(_gain(page, choice, offered[0], "the best that is on offer"))
    return " ".join(sentences)


def _what_it_is(page: Page, combination: Combination) -> str:
    names = [part.model for part in combination.recipe.parts]
    if combination.passed_on is None:
        return f"It is the mean of the calibrated scores of {listed(names)}."
    costs = [f"{key} {value:.3g}" for key, value in combination.numbers.items()]
    on_average = f" ({listed(costs, 2)} on average)" if costs else ""
    return (
        f"{names[0]} answers first, and passes the {percent(combination.passed_on, 0)} of {page.rows} that it is least"
        f" sure of to {names[1]}{on_average}."
    )


def _gain(page: Page, choice: Choice, single: Standing, role: str) -> str:
    gap, metric = single.gap, choice.metric
    assert gap is not None
    value, low, high = (None if figure is None else -figure for figure in (gap.value, gap.high, gap.low))
    text = f"Against {single.model}, {role}, it changes {page.title(metric)} by {page.figure(metric, value, True)}"
    if low is None or high is None:
        return f"{text}."
    return f"{text} ({page.figure(metric, low, True)} to {page.figure(metric, high, True)})."

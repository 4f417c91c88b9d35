"""This estimates the wrong labels, and compares the models again without them."""

from msgspec.structs import replace

from reportgen.decision.estimates import finite
from reportgen.decision.review import Measured, Review
from reportgen.sections.suspects.record import SuspectPair, Suspects

_MOST_PAIRS = 5


def estimated(review: Review) -> Suspects | None:
    if (noise := review.engine.noise()) is None:
        return None
    classes, (rows, low, high) = review.facts.classes, map(round, noise.rows)

    def pair(given: int, other: int, count: float) -> SuspectPair:
        if review.facts.task != "multilabel":
            return SuspectPair(classes[given], classes[other], round(count))
        sides = f"not {classes[given]}", classes[given]
        return SuspectPair(sides[other], sides[1 - other], round(count))

    largest = sorted(noise.pairs.items(), key=lambda entry: (-round(entry[1]), entry[0]))[:_MOST_PAIRS]
    found = Suspects(rows=rows, low=low, high=high, pairs=[pair(*key, count) for key, count in largest if count >= 1])
    model, metric = review.subject, review.metrics[review.deciding]
    if not low or not model.measures[metric.name].defined:
        return found
    rest = review.engine.without_suspects(model.name, metric.name)
    other, p = rest.rival or (model.name, 1.0)
    merits = [metric.merit(each.measures[metric.name]) for each in (review.model(other), model)]
    is_new = other != model.name and merits[0] >= merits[1]
    return replace(
        found,
        left_out=review.facts.rows - rest.rows,
        metric=metric.name,
        value_without=finite(rest.measures[model.name][metric.name].value),
        best_without=other
        if is_new and p * (len(review.ranked) - 1) < review.alpha and not metric.held_equal
        else None,
    )


def measure(review: Review) -> Measured:
    return Measured({"suspects": review.once(estimated)})

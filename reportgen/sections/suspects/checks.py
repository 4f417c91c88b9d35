"""This finding has its evidence in the section on suspect labels."""

from collections.abc import Iterator

from reportgen._util.wording import number, roughly
from reportgen.decision.review import Check, Observation, Review
from reportgen.sections.suspects.measure import estimated

_LEAST_SHARE, _OF_THE_SHORTFALL = 0.01, 0.25


def label_noise(review: Review) -> Iterator[Observation]:
    """Wrong labels matter where they change the choice, or make up much of what it seems to lack."""
    found, model = review.once(estimated), review.subject
    if found is None or found.metric is None or found.value_without is None:
        return
    metric, value = review.metrics[found.metric], model.measures[found.metric].value
    room = (metric.high if metric.direction > 0 else metric.low) - value
    matters = room and (found.value_without - value) / room >= _OF_THE_SHORTFALL
    if found.best_without or (matters and found.low >= max(_LEAST_SHARE * review.facts.rows, 10)):
        figures = [number(each, metric.digits) for each in (found.value_without, value)]
        effect = f"the {review.title(metric.name)} of {model.name} would be {figures[0]}, not {figures[1]}"
        yield Observation(
            None,
            f"About {roughly(found.rows):,} true labels look wrong, and without the likeliest"
            f" {f'{found.best_without} would be ahead of {model.name}' if found.best_without else effect}.",
            "They are only suspects, since models with one blind spot also agree. Have someone check the rows with the"
            " highest label_doubt in the file that --errors writes.",
            {"rows": found.rows, "low": found.low, "value_without": found.value_without},
        )


CHECKS = (Check(label_noise, "warning", 125, of_choice=True),)

"""The findings whose evidence is in this section."""

from collections.abc import Iterator

from reportgen._util.wording import counted, number
from reportgen.analysis.review import BROKEN, Check, Observation, Review
from reportgen.engine.summaries import ModelSummary
from reportgen.record.core import fields_of
from reportgen.sections.calibration.measure import parts
from reportgen.sections.calibration.record import Calibration, ModelFields


def _fits(review: Review, model: ModelSummary) -> list[Calibration]:
    part = review.once(parts)[model.name]
    holders = part.classes.values() if review.facts.task == "multilabel" else [part.fields]
    return [fit for holder in holders if (fit := fields_of(holder, ModelFields).calibration)]


def miscalibrated(review: Review) -> Iterator[Observation]:
    fits = {each.name: _fits(review, each) for each in review.ranked}
    tests = sum(map(len, fits.values()))
    for each in review.ranked:
        name = each.name
        failing = [fit for fit in fits[name] if fit.p is not None and fit.p * tests < review.alpha]
        if failing:
            worst = max(failing, key=lambda fit: fit.error or 0)
            where = f" for {counted(len(failing), 'label')}; at worst" if review.facts.task == "multilabel" else ":"
            yield Observation(
                name,
                f"The {'probabilities' if each.output == 'probabilities' else 'confidences'} of {name} are"
                f" miscalibrated{where} they are off by about"
                f" {number(worst.error, 2)} (root mean square).",
                "Recalibrate before reading the scores as risks.",
                {"error": worst.error, "miscalibration": worst.miscalibration, "brier": worst.brier, "p": worst.p},
            )


CHECKS = (Check(miscalibrated, "warning", 160, (*BROKEN, "suspiciously_perfect", "no_better_than_baseline")),)

"""These findings and rules have their evidence in the section on calibration."""

from collections.abc import Iterator

from reportgen._util.wording import counted, number
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.engine.summaries import ModelSummary
from reportgen.sections.calibration.measure import stated
from reportgen.sections.calibration.record import Calibration


def _fits(review: Review, model: ModelSummary) -> list[Calibration]:
    if review.facts.task == "multilabel":
        return [keys["calibration"] for keys in model.tallied().get("per_class", {}).values() if "calibration" in keys]
    return list(filter(None, [review.once(stated).get(model.name) or model.tallied().get("calibration")]))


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

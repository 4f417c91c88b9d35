"""These findings and rules have their evidence in the section on stability."""

from collections.abc import Iterator

from reportgen._util.wording import number
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.sections.stability.measure import shifts
from reportgen.sections.stability.record import LARGE_SHIFT


def population_shift(review: Review) -> Iterator[Observation]:
    found = review.once(shifts)
    for each in (each for each in review.ranked if each.name in found):
        psi, p = each.measures["psi"].value, min(found[each.name].p * len(found), 1.0)
        if psi >= LARGE_SHIFT and p < review.alpha:
            yield Observation(
                each.name,
                f"The scores of {each.name} have moved from the reference by more than sampling explains: PSI is"
                f" {number(psi)}, and {LARGE_SHIFT} is usually called large.",
                "Find out how these rows differ, and check the threshold and the calibration on them.",
                {"psi": psi, "p_adjusted": p},
            )


CHECKS = (Check(population_shift, "warning", 112, BROKEN),)

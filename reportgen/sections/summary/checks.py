"""The findings whose evidence is in this section."""

from collections.abc import Iterator

from reportgen._util.wording import number
from reportgen.analysis.review import BROKEN, FEW_EVENTS, Check, Observation, Review
from reportgen.engine.summaries import goal_of


def no_better_than_baseline(review: Review) -> Iterator[Observation]:
    baseline, goal = review.baseline["f1"], goal_of(review.options)
    answer = review.baseline_answer
    enough = review.scarcest()[1] >= FEW_EVENTS  # with fewer, the lack of rows is the cause
    for each in review.ranked:
        name, f1, auc = each.name, each.measures["f1"], review.estimate(each, "roc_auc")
        action = "Do not ship it as it is: revisit its features, training or threshold."
        # A threshold chosen for another goal gives up F1 on purpose, so then the scores are judged instead.
        other_goal = goal and goal.kind != "f1" and each.source in ("validation", "cross_fitted")
        if review.options.cost_decides and each.has_labels:
            cost, least = (measures["expected_cost"].value for measures in (each.measures, review.baseline))
            if cost >= least * (1 - 1e-12):
                message = (
                    f"{name} costs no less than always answering {answer}: {number(cost, 1)} against {number(least, 1)}"
                    " per 1,000 rows."
                )
                yield Observation(name, message, action, {"expected_cost": cost, "baseline": least})
        elif each.has_labels and f1.defined and baseline.defined and not other_goal:
            worse = f1.value <= baseline.value + 1e-12
            if worse or (enough and review.engine.p_against_baseline(name) > review.alpha):
                how = "no better" if worse else "not clearly better"
                message = (
                    f"{name} is {how} than always answering {answer}: {review.title('f1')} {number(f1.value)} against"
                    f" {number(baseline.value)}."
                )
                yield Observation(name, message, action, {"f1": f1.value, "baseline": baseline.value})
        elif auc.value is not None and (auc.value <= 0.5 or (enough and auc.low is not None and auc.low <= 0.5)):
            message = f"{name} ranks the rows no better than chance: AUC {number(auc.value)}."
            if auc.value > 0.5:
                message = (
                    f"{name} is not clearly better than chance: its AUC of {number(auc.value)} could be as low as"
                    f" {number(auc.low)}."
                )
                action = "Test it on more rows, or improve it, before shipping it."
            yield Observation(name, message, action, {"roc_auc": auc.value, "baseline": 0.5})


CHECKS = (Check(no_better_than_baseline, "critical", 100, (*BROKEN, "poor_threshold", "constraint_unmet")),)

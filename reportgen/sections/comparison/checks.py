"""These findings and rules have their evidence in the section on comparison."""

import math
from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import listed, number
from reportgen.decision.review import BROKEN, Candidate, Check, Observation, Review
from reportgen.options.rules import Rule
from reportgen.stats.intervals import Measure


def duplicate_models(review: Review) -> Iterator[Observation]:
    for at, each in enumerate(review.ranked):
        twins = (other.name for other in review.ranked[:at] if review.engine.same_output(other.name, each.name))
        if twin := next(twins, None):
            message = f"{each.name} and {twin} give the same predictions on every row."
            yield Observation(
                each.name, message, "Check whether one file was saved twice.", {"rows": review.facts.rows}
            )


def suspiciously_perfect(review: Review) -> Iterator[Observation]:
    if review.facts.rows < 50 or sum(sorted(review.facts.events)[:-1]) < 10:
        return  # a perfect score on so few rows can be luck
    # One-against-the-rest AUCs run close to 1 for any good model of many classes.
    limits = {"roc_auc": 0.9995 if review.facts.task == "binary" else 0.999999, "f1": 0.999}
    for model, subject, each in review.faulty(
        lambda each: any(each.measures[name].value >= limits[name] for name in limits)
    ):
        values = {name: each.measures[name].value for name in limits}
        shown = listed(f"{review.title(name)} {number(value)}" for name, value in values.items() if not np.isnan(value))
        yield Observation(
            model,
            f"{subject} is all but perfect ({shown}), which often means leakage.",
            "Check that no feature reveals the label and that no test row was trained on.",
            dict(values),
        )


def rankings_disagree(review: Review) -> Iterator[Observation]:
    f1, auc = (review.contests[name].ranking for name in ("f1", "roc_auc"))
    both = [name for name in f1.order if name in auc.order]
    if len(both) < 2:
        return
    by_f1, by_auc = both[0], next(name for name in auc.order if name in both)
    # Leaders that are tied on both counts swap places by chance.
    if (
        f1.ranks[by_f1] < f1.ranks[by_auc]
        and auc.ranks[by_auc] < auc.ranks[by_f1]
        and (by_auc not in f1.tied_with_best or by_f1 not in auc.tied_with_best)
    ):
        yield Observation(
            None,
            f"{by_f1} leads on {review.title('f1')} but {by_auc} on AUC: F1 judges the predicted labels, and AUC"
            " the order of the scores.",
            "F1 describes the thresholds in use; AUC matters more if they may move a long way.",
            {"f1_rank_of_auc_leader": f1.ranks[by_auc], "auc_rank_of_f1_leader": auc.ranks[by_f1]},
        )


def _against_champion(review: Review, candidate: Candidate, rule: Rule, _: Measure) -> tuple[float, str]:
    model, champion, contest = candidate.name, review.options.champion or "", review.contests[rule.metric]
    if model == champion or champion not in contest.order:
        return (
            math.nan,
            "it is the champion itself" if model == champion else f"{champion} has no value to compare with",
        )
    value = contest.difference(model, champion)
    if rule.end:
        value = contest.interval(model, champion, candidate.confidence(review.options))[rule.end == "high"]
    return value, "the difference has no interval" if math.isnan(value) else f"the difference from {champion}"


CHECKS = (
    Check(duplicate_models, "warning", 50, BROKEN),
    Check(suspiciously_perfect, "warning", 60, BROKEN),
    Check(rankings_disagree, "info", 170, of_choice=True),
)
SCOPES = {"vs_champion": _against_champion}

"""Checks for weak spots in a sound model's results."""

import itertools
from collections.abc import Iterator

import numpy as np

from reportgen.analysis.case import FEW_EVENTS, Case, Hit
from reportgen.analysis.label_metrics import measure_labels
from reportgen.analysis.models import Judged, in_saved_units
from reportgen.analysis.ranking import compare_labels
from reportgen.analysis.thresholds import goal_of
from reportgen.record.schema import Estimate
from reportgen.wording import agree, counted, exact, listed, number, percent, quoted, sample

THRESHOLD_GAP = 0.05


def no_better_than_baseline(case: Case) -> Iterator[Hit]:
    baseline, goal = case.trivial.measures["f1"], goal_of(case.options)
    answer = case.baseline_answer
    enough = case.scarcest()[1] >= FEW_EVENTS  # with fewer, the lack of rows is the cause
    for each in case.ranked:
        name, f1, auc = each.model.name, each.measures["f1"], each.result.metrics["roc_auc"]
        action = "Do not ship it as it is: revisit its features, training or threshold."
        # A threshold chosen for another goal gives up F1 on purpose, so then the scores are judged instead.
        other_goal = goal and goal.kind != "f1" and each.result.decision.source in ("validation", "cross_fitted")
        if case.options.cost_decides and each.labels is not None:
            cost, least = (measures["expected_cost"].value for measures in (each.measures, case.trivial.measures))
            if cost >= least * (1 - 1e-12):
                message = (
                    f"{name} costs no less than always answering {answer}: {number(cost, 1)} against {number(least, 1)}"
                    " per 1,000 rows."
                )
                yield Hit(name, message, action, {"expected_cost": cost, "baseline": least})
        elif each.labels is not None and f1.defined and baseline.defined and not other_goal:
            worse = f1.value <= baseline.value + 1e-12
            if worse or (
                enough
                and compare_labels(case.data, [f1, baseline], [each.labels, case.trivial.labels]).p_values()[0, 1]
                > case.alpha
            ):
                how = "no better" if worse else "not clearly better"
                message = (
                    f"{name} is {how} than always answering {answer}: {case.title('f1')} {number(f1.value)} against"
                    f" {number(baseline.value)}."
                )
                yield Hit(name, message, action, {"f1": f1.value, "baseline": baseline.value})
        elif auc.value is not None and (auc.value <= 0.5 or (enough and auc.low is not None and auc.low <= 0.5)):
            yield Hit(
                name,
                f"{name} ranks the rows no better than chance: AUC {number(auc.value)}.",
                action,
                {"roc_auc": auc.value, "baseline": 0.5},
            )


def constraint_unmet(case: Case) -> Iterator[Hit]:
    for each in case.ranked:
        decisions = {
            label: result.decision
            for label, result in each.result.per_class.items()
            if result.decision and result.decision.achieved
        }
        name, goal = each.model.name, case.options.goal
        # A threshold chosen at the limit misses it narrowly about half the time; only a clear miss is news.
        unattainable = [label for label, decision in decisions.items() if not decision.attainable]
        missed = [
            label
            for label, decision in decisions.items()
            if not decision.held and _clearly_missed(case, decision.achieved)
        ]
        if labels := unattainable or missed:
            where = f" for {sample(labels)}" if case.data.task == "multilabel" else ""
            achieved = getattr(decisions[labels[0]].achieved, "value", None)
            message = f"The threshold of {name} for {goal}{where} gives {number(achieved)} on the test rows."
            if unattainable:
                rows = " on the validation rows" * (decisions[labels[0]].source == "validation")
                message = f"No threshold of {name} meets {goal}{where}{rows}, so the closest is used."
            yield Hit(name, message, "Relax the goal, or improve the model.", {"achieved": achieved})


def _clearly_missed(case: Case, achieved: Estimate | None) -> bool:
    goal = goal_of(case.options)
    if goal is None or achieved is None or achieved.low is None or achieved.high is None:
        return True
    return bool(goal.shortfall(achieved.low) and goal.shortfall(achieved.high))


def poor_threshold(case: Case) -> Iterator[Hit]:
    def tuned_f1(each: Judged) -> float:
        return float(np.nan_to_num(getattr(each.result.cross_fitted_f1, "value", None) or each.measures["f1"].value))

    best_tuned = max(case.ranked, key=tuned_f1)
    for each in case.ranked:
        if each.tuned is None or each.labels is None or each.result.decision.source in ("validation", "cross_fitted"):
            continue
        name, now, tuned = each.model.name, each.measures["f1"].value, tuned_f1(each)
        would_lead = each is best_tuned and case.contests["f1"].order[:1] != [name]
        if not tuned - now >= (0.01 if would_lead else THRESHOLD_GAP):
            continue
        # Flagging nearly every row raises the F1 of any model, even one that knows nothing.
        if (each.result.metrics["roc_auc"].low or 0) <= 0.5 or tuned <= case.trivial.measures["f1"].value:
            continue
        labelings = [each.tuned, each.labels]
        pair = [found.overall["f1"] for found in measure_labels(case.data, labelings, ["f1"], case.options)]
        if compare_labels(case.data, pair, labelings).p_values()[0, 1] < 2 * case.alpha:
            near = in_saved_units(each).best_f1.printed_threshold
            where = "tuned thresholds" if near is None else f"a threshold near {exact(near)}"
            message = (
                f"The threshold holds {name} back: {case.title('f1')} is {number(now)}, and {number(tuned)}"
                f" (cross-fitted) at {where}"
            )
            yield Hit(
                name,
                message + (", which would put it first." if would_lead else "."),
                "Choose the thresholds with --optimize f1, then compare again.",
                {"f1": now, "cross_fitted_f1": tuned},
            )


def never_predicted(case: Case) -> Iterator[Hit]:
    for each in case.ranked:
        ignored = {
            label: result.support
            for label, result in each.result.per_class.items()
            if result.support and result.counts and not result.counts["tp"] + result.counts["fp"]
        }
        if ignored:
            share = sum(ignored.values()) / float(case.data.support.sum())
            yield Hit(
                each.model.name,
                f"{each.model.name} never predicts {listed(map(quoted, ignored), 5, 'or')}, which"
                f" {agree(len(ignored), 'is', 'are')} {percent(share)} of the true labels.",
                (
                    "Check its training data and its threshold for those classes."
                    if len(ignored) > 1
                    else "Check its training data and its threshold for that class."
                ),
                {"classes": len(ignored), "share": share},
            )


def weak_slice(case: Case) -> Iterator[Hit]:
    position = {each.model.name: at for at, each in enumerate(case.ranked)}
    spots = sorted(case.weak, key=lambda spot: (spot.column, spot.level, position[spot.model], spot.p))
    levels = [list(same) for _, same in itertools.groupby(spots, lambda spot: (spot.column, spot.level))]
    for first, *rest in sorted(levels, key=lambda same: (position[same[0].model], same[0].p)):
        others = list(dict.fromkeys(spot.model for spot in rest if spot.model != first.model))
        also = f" {listed(others, 4)} {agree(len(others), 'is', 'are')} weak there too." if others else ""
        yield Hit(
            first.model,
            f"Where {first.column} is {first.level}, the {first.what} of {first.model} is {number(first.rate)}, against"
            f" {number(first.elsewhere)} elsewhere.{also}",
            "Look at those rows, and at how well the training data covers them.",
            {"rate": first.rate, "elsewhere": first.elsewhere, "p_adjusted": first.p},
        )


def miscalibrated(case: Case) -> Iterator[Hit]:
    fits = {
        each.model.name: (
            [each.result.calibration]
            if case.data.task != "multilabel"
            else [result.calibration for result in each.result.per_class.values()]
        )
        for each in case.ranked
    }
    tests = sum(fit is not None for found in fits.values() for fit in found)
    for each in case.ranked:
        name = each.model.name
        failing = [fit for fit in fits[name] if fit and fit.p is not None and fit.p * tests < case.alpha]
        if failing:
            worst = max(failing, key=lambda fit: fit.miscalibration)
            where = f" for {counted(len(failing), 'label')}; at worst" if case.data.task == "multilabel" else ":"
            yield Hit(
                name,
                f"The probabilities of {name} are miscalibrated{where} they are off by about"
                f" {number(worst.miscalibration**0.5, 2)} (root mean square).",
                "Recalibrate before reading the scores as risks.",
                {"miscalibration": worst.miscalibration, "brier": worst.brier, "p": worst.p},
            )


def rankings_disagree(case: Case) -> Iterator[Hit]:
    f1, auc = (case.contests[name].ranking for name in ("f1", "roc_auc"))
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
        yield Hit(
            None,
            f"{by_f1} leads on {case.title('f1')} but {by_auc} on AUC: F1 judges the predicted labels, and AUC"
            " the order of the scores.",
            "F1 describes the thresholds in use; AUC matters more if they may move a long way.",
            {"f1_rank_of_auc_leader": f1.ranks[by_auc], "auc_rank_of_f1_leader": auc.ranks[by_f1]},
        )

"""The checks behind the findings. Each looks for one cause, and says what it saw and what to do."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen import metrics
from reportgen.analysis.label_metrics import measure_labels
from reportgen.analysis.models import Judged, Trivial
from reportgen.analysis.ranking import Contest, compare_labels
from reportgen.analysis.slices import WeakSpot
from reportgen.analysis.thresholds import goal_of
from reportgen.options import Options
from reportgen.predictions import Predictions, Validation
from reportgen.record.schema import Estimate
from reportgen.stats.arrays import Array
from reportgen.stats.tally import rank
from reportgen.wording import agree, amount, counted, exact, listed, number, percent, quoted, sample

FEW_EVENTS = 20
FEW_GROUPS = 30
THRESHOLD_GAP = 0.05


@dataclass(frozen=True)
class Case:
    data: Predictions
    options: Options
    ranked: Sequence[Judged]  # best first
    trivial: Trivial
    contests: dict[str, Contest]
    weak: Sequence[WeakSpot]
    validation: Validation | None

    @property
    def alpha(self) -> float:
        return 1 - self.options.confidence

    def title(self, metric: str) -> str:
        return metrics.title(metric, None if self.data.task == "binary" else self.options.average)

    def scarcest(self) -> tuple[str, float]:
        """The class in the truth that has the fewest independent rows, and how many."""
        data = self.data
        counts = [
            (size.positive_units, name)
            for size, name in zip(data.sides, data.classes, strict=True)
            if size.positive_units or data.task == "binary"
        ]
        return min(counts)[::-1]


@dataclass(frozen=True)
class Hit:
    model: str | None
    message: str
    action: str
    evidence: dict[str, float | None] = field(default_factory=dict)


def validation_overlap(case: Case) -> Iterator[Hit]:
    if case.validation and (rows := case.validation.overlap):
        yield Hit(
            None,
            f"About {rows:,} of the {case.validation.data.rows:,} validation rows are also test rows, so the thresholds were tuned on rows that judge them.",
            "Keep the two sets apart, or leave out --validation to cross-fit.",
            {"rows": rows},
        )


def _is_constant(values: Array) -> bool:
    return bool((values.min(-1) == values.max(-1)).all())


def constant_model(case: Case) -> Iterator[Hit]:
    for each in case.ranked if case.data.rows > 1 else []:
        model = each.model
        output = model.labels if model.scores is None else model.scores
        # A leader that is the baseline itself is reported as that.
        is_baseline = model.scores is None and each is case.ranked[0] and _same(output, case.trivial.labels)
        if output is not None and _is_constant(output) and not is_baseline:
            what = "answer" if model.scores is None else "score"
            yield Hit(
                model.name,
                f"{model.name} gives the same {what} for all {case.data.rows:,} rows.",
                "Check that it trained, and that the right column was saved.",
                {"rows": case.data.rows},
            )


def _is_reversed(each: Judged) -> bool:
    auc = each.result.metrics["roc_auc"]
    return auc.value is not None and (auc.value <= 0.2 or (auc.high is not None and auc.high < 0.5))


def labels_contradict_scores(case: Case) -> Iterator[Hit]:
    data = case.data
    for each in case.ranked:
        scores, saved = each.model.scores, each.model.labels
        if scores is None or saved is None or each.model.argmax:
            continue
        if data.task == "multiclass":
            conflicts, among = int(np.count_nonzero(scores[saved, np.arange(data.rows)] < scores.max(0))), data.rows
        else:
            flags = saved if data.positive is None else [saved == data.positive]
            conflicts = sum(_fewest_conflicts(values, flagged) for values, flagged in zip(scores, flags, strict=True))
            among = sum(min(count := int(np.count_nonzero(flagged)), data.rows - count) for flagged in flags)
        if conflicts > 0.1 * among and not (_is_reversed(each) and scores.min() < 0.5):
            how = (
                "are not its highest-scoring class"
                if data.task == "multiclass"
                else "disagree with its scores at any threshold"
            )
            yield Hit(
                each.model.name,
                f"The saved labels of {each.model.name} {how} on {counted(conflicts, 'row')}, so its F1 and AUC describe different things.",
                "If the score is the confidence in the predicted label, save each class's probability instead.",
                {"rows": conflicts},
            )


def _fewest_conflicts(scores: Array, flagged: Array) -> int:
    if np.max(scores, where=~flagged, initial=-np.inf) <= np.min(scores, where=flagged, initial=np.inf):
        return 0
    tally = rank(scores, flagged, None).tally
    return int(min((tally.fp - tally.tp).min(), 0) + tally.positives)


def reversed_scores(case: Case) -> Iterator[Hit]:
    for each in filter(_is_reversed, case.ranked):
        auc = each.measures["roc_auc"].value
        yield Hit(
            each.model.name,
            f"{each.model.name} has an AUC of {number(auc)}, worse than chance: its scores seem to belong to another class. They were not flipped.",
            "Check which class its scores are for.",
            {"roc_auc": auc},
        )


def _same(first: Array | None, second: Array | None) -> bool:
    return first is second if first is None or second is None else np.array_equal(first, second)


def duplicate_models(case: Case) -> Iterator[Hit]:
    seen: dict[bytes, list[Judged]] = {}
    for each in case.ranked:
        output = each.model.labels if each.model.scores is None else each.model.scores
        assert output is not None
        alike = seen.setdefault(output[..., :64].tobytes(), [])
        twins = (other for other in alike if _same(other.model.scores, each.model.scores))
        twin = next((other for other in twins if _same(other.model.labels, each.model.labels)), None)
        alike.append(each)
        if twin:
            yield Hit(
                each.model.name,
                f"{each.model.name} and {twin.model.name} give the same predictions on every row.",
                "Check whether one file was saved twice.",
                {"rows": case.data.rows},
            )


def suspiciously_perfect(case: Case) -> Iterator[Hit]:
    if case.data.rows < 50 or sum(sorted(size.positive_units for size in case.data.sides)[:-1]) < 10:
        return  # a perfect score on so few rows can be luck
    for each in case.ranked:
        values = {name: each.measures[name].value for name in ("roc_auc", "f1")}
        # One-against-the-rest AUCs run close to 1 for any good model of many classes.
        if values["f1"] >= 0.999 or values["roc_auc"] >= (0.9995 if case.data.task == "binary" else 0.999999):
            shown = listed(
                f"{case.title(name)} {number(value)}" for name, value in values.items() if not np.isnan(value)
            )
            yield Hit(
                each.model.name,
                f"{each.model.name} is all but perfect ({shown}), which often means leakage.",
                "Check that no feature reveals the label and that no test row was trained on.",
                dict(values),
            )


def no_better_than_baseline(case: Case) -> Iterator[Hit]:
    baseline = case.trivial.measures["f1"]
    answer = "every label" if case.data.task == "multilabel" else quoted(case.trivial.result.answer[0])
    enough = case.scarcest()[1] >= FEW_EVENTS  # with fewer, the lack of rows is the cause
    for each in case.ranked:
        name, f1, auc = each.model.name, each.measures["f1"], each.result.metrics["roc_auc"]
        action = "Do not ship it as it is: revisit its features, training or threshold."
        if each.labels is not None and f1.defined and baseline.defined:
            worse = f1.value <= baseline.value + 1e-12
            if worse or (
                enough
                and compare_labels(case.data, [f1, baseline], [each.labels, case.trivial.labels]).p_values()[0, 1]
                > case.alpha
            ):
                how = "no better" if worse else "not clearly better"
                message = f"{name} is {how} than always answering {answer}: {case.title('f1')} {number(f1.value)} against {number(baseline.value)}."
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
            cause = (
                f"No threshold of {name} meets {goal}{where}; the closest"
                if unattainable
                else f"The threshold of {name} that was chosen for {goal}{where}"
            )
            yield Hit(
                name,
                f"{cause} gives {number(achieved)} on the test rows.",
                "Relax the goal, or improve the model.",
                {"achieved": achieved},
            )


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
        labelings = [each.tuned, each.labels]
        pair = [found.overall["f1"] for found in measure_labels(case.data, labelings, ["f1"], case.options)]
        if compare_labels(case.data, pair, labelings).p_values()[0, 1] < 2 * case.alpha:
            near = each.result.best_f1.printed_threshold
            where = "tuned thresholds" if near is None else f"a threshold near {exact(near)}"
            message = f"The threshold holds {name} back: {case.title('f1')} is {number(now)}, and {number(tuned)} (cross-fitted) at {where}"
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
                f"{each.model.name} never predicts {listed(map(quoted, ignored), 5, 'or')}, which {agree(len(ignored), 'is', 'are')} {percent(share)} of the true labels.",
                "Check its training data and its threshold for those classes."
                if len(ignored) > 1
                else "Check its training data and its threshold for that class.",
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
            f"Where {first.column} is {first.level}, the {first.what} of {first.model} is {number(first.rate)}, against {number(first.elsewhere)} elsewhere.{also}",
            "Look at those rows, and at how well the training data covers them.",
            {"rate": first.rate, "elsewhere": first.elsewhere, "p_adjusted": first.p},
        )


def not_probabilities(case: Case) -> Iterator[Hit]:
    for model in (each.model for each in case.ranked):
        if model.probability_sum is not None:
            yield Hit(
                model.name,
                f"The class columns of {model.name} add up to {number(model.probability_sum)} in some rows, not to 1, so they are treated as raw scores.",
                "Save the probability of every class.",
                {"sum": model.probability_sum},
            )


def miscalibrated(case: Case) -> Iterator[Hit]:
    fits = {
        each.model.name: [each.result.calibration]
        if case.data.task != "multilabel"
        else [result.calibration for result in each.result.per_class.values()]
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
                f"The probabilities of {name} are miscalibrated{where} they are off by about {number(worst.miscalibration**0.5, 2)} (root mean square).",
                "Recalibrate it before reading its scores as risks; the order of its scores is not affected.",
                {"miscalibration": worst.miscalibration, "brier": worst.brier, "p": worst.p},
            )


def few_events(case: Case) -> Iterator[Hit]:
    label, count = case.scarcest()
    design = case.data.design
    if count < FEW_EVENTS and not (design.units is not None and design.unit_count < FEW_GROUPS and case.options.group):
        rows = (
            counted(round(count), "row")
            if design.plain
            else f"the equivalent of {amount(round(count, 1))} independent rows"
        )
        message = (
            f"The class {quoted(label)} has only {rows}, so the figures that depend on it are rough."
            if count
            else f"No row is of the class {quoted(label)}, so the figures that need both classes have no value."
        )
        yield Hit(None, message, f"Collect more test rows of {quoted(label)} before deciding.", {"rows": count})


def few_groups(case: Case) -> Iterator[Hit]:
    design = case.data.design
    if case.options.group and design.unit_count < FEW_GROUPS:
        yield Hit(
            None,
            f"There are only {design.unit_count} groups, so intervals and tests are rough.",
            "Collect test rows from more groups.",
            {"groups": design.unit_count},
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
            f"{by_f1} leads on {case.title('f1')} but {by_auc} on AUC: F1 judges the labels as they are cut, and AUC the order of the scores.",
            "If the threshold may change, go by AUC; if it is fixed, by F1.",
            {"f1_rank_of_auc_leader": f1.ranks[by_auc], "auc_rank_of_f1_leader": auc.ranks[by_f1]},
        )


def imbalance(case: Case) -> Iterator[Hit]:
    baseline, support = case.trivial.result, case.data.support
    rarest = int(np.argmin(np.where(support > 0, support, np.inf)))
    if baseline.majority is not None and support.max() > 4 * support[rarest]:
        share = float(support[rarest] / case.data.design.total)
        yield Hit(
            None,
            f"The classes are imbalanced: {quoted(case.data.classes[rarest])} is {percent(share)} of the rows, and always answering "
            f"{quoted(baseline.majority)} is right {percent(baseline.majority_accuracy)} of the time.",
            "Read precision and recall rather than accuracy.",
            {"minority_share": share, "majority_accuracy": baseline.majority_accuracy},
        )


def rows_dropped(case: Case) -> Iterator[Hit]:
    dropped, rows = case.data.dropped, case.data.rows
    if dropped >= 0.05 * (rows + dropped):
        yield Hit(
            None,
            f"{dropped:,} of {rows + dropped:,} rows were incomplete and dropped for every model; they may be the hard ones.",
            "Find out why those rows have no prediction.",
            {"rows": dropped},
        )

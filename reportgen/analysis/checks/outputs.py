"""Checks that what a model saved is what it is taken for."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.case import Case, Hit
from reportgen.analysis.models import Judged
from reportgen.options import typed
from reportgen.stats.arrays import Array
from reportgen.stats.tally import rank
from reportgen.wording import counted, listed, number, percent, quoted, shortened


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
            valid = np.flatnonzero(saved < len(scores))
            conflicts, among = int(np.count_nonzero(scores[saved[valid], valid] < scores.max(0)[valid])), len(valid)
        else:
            if each.model.invalid:
                scores, saved = scores[:, saved < 2], saved[saved < 2]
            flags = saved if data.positive is None else [saved == data.positive]
            conflicts = sum(_fewest_conflicts(values, flagged) for values, flagged in zip(scores, flags, strict=True))
            among = sum(min(count := int(np.count_nonzero(flagged)), len(flagged) - count) for flagged in flags)
        if conflicts > 0.1 * among and not (_is_reversed(each) and scores.min() < 0.5):
            how = (
                "are not its highest-scoring class"
                if data.task == "multiclass"
                else "disagree with its scores at any threshold"
            )
            yield Hit(
                each.model.name,
                f"The saved labels of {each.model.name} {how} on {counted(conflicts, 'row')}, so its F1 and AUC"
                " describe different things.",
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
            f"{each.model.name} has an AUC of {number(auc)}, worse than chance: its scores seem to belong to another"
            " class. They were not flipped.",
            f"Check which class its scores are for. If lower means positive, pass {typed('reverse', each.model.name)}.",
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


def invalid_answers(case: Case) -> Iterator[Hit]:
    for each in (each for each in case.ranked if each.model.invalid):
        rows, rate = sum(each.model.invalid.values()), each.measures["invalid_rate"].value
        examples = listed((quoted(shortened(text, 40)) for text in each.model.invalid), 4)
        if rate > 0:  # a threshold may have replaced the saved labels
            yield Hit(
                each.model.name,
                f"{each.model.name} gives an answer that is no class on {counted(rows, 'row')} ({percent(rate)}):"
                f" {examples}. These count as wrong.",
                "If such an answer stands for a class, rename it with --map FROM=TO.",
                {"rows": rows, "invalid_rate": rate},
            )


def not_probabilities(case: Case) -> Iterator[Hit]:
    for model in (each.model for each in case.ranked):
        if model.probability_sum is not None:
            yield Hit(
                model.name,
                f"The class columns of {model.name} add up to {number(model.probability_sum)} in some rows, not to 1,"
                " so they are treated as raw scores.",
                "Save the probability of every class.",
                {"sum": model.probability_sum},
            )

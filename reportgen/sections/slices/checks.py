"""The findings of weak slices and unequal error rates, and the rule on the worst slice."""

import itertools
from collections import Counter
from collections.abc import Iterator

from reportgen._util.wording import agree, in_run, listed, number, quoted
from reportgen.decision.review import BROKEN, Candidate, Check, Observation, Review, worst_level
from reportgen.engine.summaries import Level, Partition
from reportgen.execution.threads import for_each
from reportgen.options.rules import Rule
from reportgen.sections.slices.measure import spots
from reportgen.sections.slices.weak_spots import excess_errors
from reportgen.stats.intervals import Measure
from reportgen.stats.standardised import Excess

LARGE_GAP = 0.1
_MOST_CLASSES = 20


def weak_slice(review: Review) -> Iterator[Observation]:
    position = {model.name: at for at, model in enumerate(review.ranked)}
    position[review.subject.name] = -1  # a finding names the first of the models that it concerns
    ordered = sorted(review.once(spots), key=lambda spot: (spot.column, spot.level, position[spot.model], spot.p))
    levels = [list(same) for _, same in itertools.groupby(ordered, lambda spot: (spot.column, spot.level))]
    for first, *rest in sorted(levels, key=lambda same: (position[same[0].model], same[0].p)):
        others = list(dict.fromkeys(spot.model for spot in rest if spot.model != first.model))
        also = f" {listed(others, 4)} {agree(len(others), 'is', 'are')} weak there too." if others else ""
        yield Observation(
            first.model,
            f"Where {first.column} is {first.level}, the {first.what} of {in_run(first.model, first.run)} is"
            f" {number(first.rate)}, against"
            f" {number(first.elsewhere)} elsewhere.{also}",
            "Look at those rows, and at how well the training data covers them.",
            {"rate": first.rate, "elsewhere": first.elsewhere, "p_adjusted": first.p},
            column=first.column,
            level=first.level,
            harm=(first.model == review.subject.name) + first.extra,
        )


def unequal_rates(review: Review) -> Iterator[Observation]:
    """Report a level whose error rates differ widely from the rest.

    A large, clear gap matters to the people in that level, whether or not the model is at fault.
    """
    rates, gaps = _rates(review), []
    in_question = [model.name for model in review.in_question]
    tests = Counter[str]()
    for (model, _, _, _), excesses in rates.items():
        tests[model] += len(excesses)
    for key in sorted(rates, key=lambda key: key[0] not in in_question):
        model, partition, kind, of_class = key
        # Adding a model must not hide a gap of the candidate's. The tests are one-sided, hence the 2.
        count = 2 * (tests[model] if model in in_question else tests.total())
        clear = {
            level: excess
            for level, excess in zip(partition.levels, rates[key], strict=True)
            if excess.p * count < review.alpha and excess.rate - excess.elsewhere >= LARGE_GAP
        }
        if clear:
            levels = dict(sorted(clear.items(), key=lambda item: -item[1].rate))
            gaps.append((model, partition, kind, of_class, levels))
    yield from for_each(lambda gap: _unequal(review, *gap), gaps)


def _rates(review: Review) -> dict[tuple[str, Partition, str, int | None], list[Excess]]:
    """Return each level's excess errors, by model, column, kind of error and class.

    With several classes only each one's misses count, since they are the others' false alarms.
    """
    by_pair = review.once(excess_errors)
    if review.facts.task != "multiclass":
        return {(*pair, kind, None): excesses for pair, kinds in by_pair.items() for kind, excesses in kinds.items()}
    if len(review.facts.classes) > _MOST_CLASSES:
        return {}
    keys = [(*pair, "miss rate", of_class) for pair in by_pair for of_class in range(len(review.facts.classes))]
    misses = for_each(lambda key: review.engine.excess_errors(key[1], key[0], key[3])["miss rate"], keys)
    return dict(zip(keys, misses, strict=True))


def _unequal(
    review: Review, model: str, partition: Partition, kind: str, of_class: int | None, levels: dict[str, Excess]
) -> Observation:
    (level, worst), *others = levels.items()
    what, rate, elsewhere, rows = kind, worst.rate, worst.elsewhere, "positives are"
    if kind == "miss rate":
        what, rate, elsewhere = "recall", 1 - rate, 1 - elsewhere
    scope = ""
    if of_class is not None:
        scope, rows = f" for {quoted(review.facts.classes[of_class])}", "that class is"
    also = f" So too where it is {listed((name for name, _ in others), 4, 'or')}." if others else ""
    weak = any((spot.model, spot.column, spot.level) == (model, partition.column, level) for spot in review.once(spots))
    positives, at = review.engine.excess_positives(partition, of_class), partition.levels.index(level)
    # Where positives are rarer, a calibrated model misses more of them; where they are commoner, it raises more alarms.
    mix = positives[at + len(partition.levels) * (kind == "miss rate")]
    explained = not weak and review.facts.task != "multilabel" and mix.p < review.alpha / 2
    cause = "The mix of classes there does not explain it."
    if explained:
        cause = f"The mix of classes may explain it: {rows} {'rarer' if kind == 'miss rate' else 'commoner'} there."
    return Observation(
        model,
        f"Where {partition.column} is {level}, the {what} of {in_run(model, worst.run)}{scope} is {number(rate)},"
        f" against {number(elsewhere)} elsewhere.{also} {cause}",
        "Decide whether that gap is acceptable for those rows; one threshold may not suit every level.",
        {"rate": rate, "elsewhere": elsewhere, "explained_by_mix": float(explained)},
        column=partition.column,
        about="+".join(sorted(str(review.level_key(partition.column, name)) for name in levels)),
        harm=(model == review.subject.name) + worst.rate - worst.elsewhere,
        label=None if of_class is None else review.facts.classes[of_class],
    )


def _ruled_levels(review: Review) -> list[tuple[str, Level]]:
    metrics = list(dict.fromkeys(rule.metric for rule in review.rules if rule.scope == "worst_slice"))
    by_column = review.engine.by_level("slice", metrics)
    return [(partition.column, level) for partition, levels in by_column.items() for level in levels]


def _worst_slice(review: Review, candidate: Candidate, rule: Rule, _: Measure) -> tuple[float, str]:
    return worst_level(review, candidate, rule, review.once(_ruled_levels))


CHECKS = (
    Check(unequal_rates, "warning", 115, BROKEN, of_choice=True),
    Check(weak_slice, "warning", 120, BROKEN, of_choice=True),
)
SCOPES = {"worst_slice": _worst_slice}

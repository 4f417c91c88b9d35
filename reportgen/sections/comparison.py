"""Which differences are clear, and how many rows would settle a tie?"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen._util.wording import agree, listed, number, roughly
from reportgen.decision.review import BROKEN, Candidate, Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.engine.summaries import ModelSummary
from reportgen.options.rules import Rule
from reportgen.record.core import Estimate, Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.summary.ranking import ranking
from reportgen.sections.summary.record import Standing
from reportgen.sections.tables import heading, led_by, model_column, pair_table, released_heading, standard_if
from reportgen.stats.compare import variance_to_separate
from reportgen.stats.intervals import Measure, critical


class RowsNeeded(Part, frozen=True):
    a: str
    b: str
    metric: str
    difference: float
    rows: int | None  # null when there is no gap to confirm


class ClearPairs(Part, frozen=True):
    metric: str
    clear: int
    pairs: int


def measure(review: Review) -> Measured:
    pairs = [pair for contest in review.contests.values() for pair in contest.pairs]
    return Measured({"pairs": pairs, "rows_needed": review.once(rows_needed)})


def tie_variances(review: Review, rival: int) -> tuple[float, float, float]:
    """Return the variance of the leader's gap from rows, that from runs, and the total at which the gap would show."""
    contest = review.contest
    comparison, bound = contest.comparison, critical(1 - 2 * review.alpha / max(len(contest.order) - 1, 2))
    se = comparison.se[0, rival]
    if comparison.second:
        se = np.fmax(se, comparison.second.se[0, rival])
    of_runs = float(comparison.retraining[0, rival])
    return float(se**2) - of_runs, of_runs, variance_to_separate(float(comparison.difference[0, rival]), bound)


def rows_needed(review: Review) -> RowsNeeded | None:
    contest = review.contest
    tied = contest.ranking.tied_with_best
    if len(tied) < 2:
        return None
    rival = contest.order.index(tied[1])
    difference, rows = float(contest.comparison.difference[0, rival]), None
    of_rows, of_runs, needed = tie_variances(review, rival)
    if of_rows > 0 and needed > of_runs:  # otherwise there is no gap, or more rows alone cannot confirm it
        rows = roughly(review.facts.distinct_rows * max(of_rows / (needed - of_runs), 1.1))
    return RowsNeeded(a=tied[0], b=tied[1], metric=contest.metric, difference=difference, rows=rows)


def duplicate_models(review: Review) -> Iterator[Observation]:
    for at, model in enumerate(review.ranked):
        twins = (other.name for other in review.ranked[:at] if review.engine.same_output(other.name, model.name))
        if twin := next(twins, None):
            message = f"{model.name} and {twin} give the same predictions on every row."
            yield Observation(
                model.name, message, "Check whether one file was saved twice.", {"rows": review.facts.rows}
            )


def suspiciously_perfect(review: Review) -> Iterator[Observation]:
    if review.facts.rows < 50 or sum(sorted(review.facts.events)[:-1]) < 10:
        return  # a perfect score on so few rows can be luck
    # One-against-the-rest AUCs run close to 1 for any good model of many classes.
    limits = {"roc_auc": 0.9995 if review.facts.task == "binary" else 0.999999, "f1": 0.999}

    def is_perfect(run: ModelSummary) -> bool:
        return any(run.measures[name].value >= limit for name, limit in limits.items())

    for model, subject, run in review.faulty(is_perfect):
        values = {name: run.measures[name].value for name in limits}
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
    if model == champion:
        return math.nan, "it is the champion itself"
    if champion not in contest.order:
        return math.nan, f"{champion} has no value to compare with"
    value = contest.difference(model, champion)
    if rule.end:
        low, high = contest.interval(model, champion, candidate.confidence(review.options))
        value = high if rule.end == "high" else low
    return value, "the difference has no interval" if math.isnan(value) else f"the difference from {champion}"


CHECKS = (
    Check(duplicate_models, "warning", 50, BROKEN),
    Check(suspiciously_perfect, "warning", 60, BROKEN),
    Check(rankings_disagree, "info", 170, of_choice=True),
)
SCOPES = {"vs_champion": _against_champion}


def title(_: Page) -> str:
    return "How sure is the lead?"


def opener(page: Page) -> str:
    if len(page.models) == 1:
        return ""
    if page.choice and (sentences := list(_standings(page))):
        return " ".join(sentences)
    counts = []
    for metric in page.ranked_headline:
        if pairs := [pair for pair in page.record.pairs if pair.metric == metric]:
            counts.append(ClearPairs(metric, sum(map(page.is_clear, pairs)), len(pairs)))
    if not counts:
        return "No two models have a value of the same metric, so none can be compared in pairs."
    return _clear_pairs(counts, page)


def _position(standing: Standing, gap: Estimate, direction: int) -> Literal["worse", "ahead", "tied", "behind"]:
    """Return where a model stands against the choice."""
    value, low, high = gap.value or 0, gap.low or 0, gap.high or 0
    if standing.clearly_worse:
        return "worse"
    if min(direction * low, direction * high) > 0:
        return "ahead"
    if standing.could_be_best or direction * value >= 0 or low * high <= 0:
        return "tied"
    return "behind"


def _standings(page: Page) -> Iterator[str]:
    name, direction, title = page.subject.name, page.metrics[page.deciding].direction, page.title(page.deciding)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for standing in page.standings.values():
        if standing.gap:
            groups[_position(standing, standing.gap, direction)].append(standing.model)
    if names := groups["worse"]:
        every = "every other model" if len(names) == len(page.models) - 1 > 2 else listed(names, 4)
        yield f"On {title}, {name} is clearly ahead of {every}."
    if names := groups["tied"]:
        start = "This test cannot tell it" if groups["worse"] else f"On {title}, this test cannot tell {name}"
        yield f"{start} from {listed(names, 4, 'or')}."
    if names := groups["behind"]:
        yield (
            f"{listed(names, 4)} {agree(len(names), 'is', 'are')} behind, but not clearly so once every pair is"
            " allowed for."
        )
    if names := groups["ahead"]:
        yield f"{listed(names, 4)} {agree(len(names), 'has', 'have')} the better {title} on these rows."


def _clear_pairs(counts: list[ClearPairs], page: Page) -> str:
    two_models = len(page.models) == 2
    clear = [count for count in counts if count.clear]
    unclear = listed((page.title(count.metric) for count in counts if not count.clear), conjunction="or")
    if not clear:
        return f"{'The two models do not' if two_models else 'No two models'} differ clearly on {unclear}."
    rest = f", but {'not' if two_models else 'for no pair'} on {unclear}." if unclear else "."
    if two_models:
        return f"The two models differ clearly on {listed(page.title(count.metric) for count in clear)}{rest}"
    shares = [f"{_share(count)} on {page.title(count.metric)}" for count in clear]
    return f"The difference is clear for {listed(shares)}{rest}"


def _share(count: ClearPairs) -> str:
    if count.pairs == 1:
        return "the one pair"
    if count.clear == count.pairs:
        return f"all {count.pairs:,} pairs"
    return f"{count.clear:,} of the {count.pairs:,} pairs"


def is_standard(page: Page) -> bool:
    return len(page.models) > 1


def gaps(page: Page) -> dict[str, dict[str, Estimate]]:
    """Return, for two metrics, each other model's value less the subject's."""
    metrics = dict.fromkeys([page.deciding, "roc_auc", "f1"])
    by_metric = {metric: _gaps_in(page, metric) for metric in metrics}
    shown = [metric for metric in metrics if any(model.name in by_metric[metric] for model in page.featured)]
    return {metric: by_metric[metric] for metric in shown[:2]}


def _gaps_in(page: Page, metric: str) -> dict[str, Estimate]:
    if page.choice and metric == page.deciding:
        return {standing.model: standing.gap for standing in page.standings.values() if standing.gap}
    subject, by_model = page.subject.name, {}
    for pair in page.record.pairs:
        if pair.metric == metric and subject in (pair.a, pair.b):
            other = pair.b if pair.a == subject else pair.a
            gap = led_by(pair, other)
            by_model[other] = Estimate(gap.difference, gap.low, gap.high, None, None)
    return by_model


def blocks(page: Page) -> Iterator[Block]:
    if by_metric := gaps(page):
        name = page.subject.name
        caption = (
            f"Differences from {name} on the same rows, with {page.level} intervals. A line that crosses zero is a tie,"
            " and one that barely clears it may be chance."
        )
        alt = f"Each model’s difference from {name} in {listed(page.titles(by_metric))}."
        yield Figure(("differences",), caption, alt)
        compared = {other for by_model in by_metric.values() for other in by_model}
        lines = Lines([model for model in page.models if model.name in compared])
        columns = [model_column(page, lines)]
        for metric, by_model in by_metric.items():
            differences = [
                cells.estimate(by_model[model.name], page.places(metric), signed=True)
                if model.name in by_model
                else Cell("n/a")
                for model in lines.items
            ]
            columns.append(Column(f"{heading(page, metric)} difference", differences, released_heading(page, metric)))
        yield Table("differences", f"Each model minus {name}.", columns, detail="full")
    if len(page.on_page_one) < len(page.models):
        yield ranking(page, page.models, f"All {len(page.models):,} models.", standard_if(len(page.models) <= 30))
    caption = (
        "First minus second on the same rows, with its unadjusted interval. p is Holm-adjusted over all pairs, and"
        " bold where clear."
    )
    yield from pair_table(page, "pairs", page.record.pairs, caption)


SECTION = SectionSpec(
    "comparison", title, opener, blocks, is_standard=is_standard, measure=measure, checks=CHECKS, scopes=SCOPES
)

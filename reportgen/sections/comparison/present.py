"""This section shows how far the other models are from the choice."""

from collections import defaultdict
from collections.abc import Iterator

from reportgen._util.wording import agree, listed
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.record.core import Estimate
from reportgen.sections.comparison.record import ClearPairs
from reportgen.sections.page import Page
from reportgen.sections.summary.ranking import ranking
from reportgen.sections.tables import heading, led_by, model_column, pair_table, released_heading, standard_if


def title(_: Page) -> str:
    return "How sure is the lead?"


def opener(page: Page) -> str:
    counts = []
    for metric in page.ranked_headline:
        if pairs := [pair for pair in page.record.pairs if pair.metric == metric]:
            counts.append(ClearPairs(metric, sum(map(page.is_clear, pairs)), len(pairs)))
    if len(page.models) == 1:
        return ""
    if page.choice and (sentences := list(_standings(page))):
        return " ".join(sentences)
    if not counts:
        return "No two models have a value of the same metric, so none can be compared in pairs."
    return _clear_pairs(counts, page)


def _standings(page: Page) -> Iterator[str]:
    name, sign, title = page.subject.name, page.metrics[page.deciding].direction, page.title(page.deciding)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for each in page.standings.values():
        if gap := each.gap:
            ahead = min(sign * (gap.low or 0), sign * (gap.high or 0)) > 0
            tied = each.could_be_best or sign * (gap.value or 0) >= 0 or (gap.low or 0) * (gap.high or 0) <= 0
            groups["worse" if each.clearly_worse else "ahead" if ahead else "tied" if tied else "behind"].append(
                each.model
            )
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
    two, clear = len(page.models) == 2, [each for each in counts if each.clear]
    unclear = listed((page.title(each.metric) for each in counts if not each.clear), conjunction="or")
    if not clear:
        return f"{'The two models do not' if two else 'No two models'} differ clearly on {unclear}."
    rest = f", but {'not' if two else 'for no pair'} on {unclear}." if unclear else "."
    if two:
        return f"The two models differ clearly on {listed(page.title(each.metric) for each in clear)}{rest}"
    return (
        f"The difference is clear for {listed(f'{_share(each)} on {page.title(each.metric)}' for each in clear)}{rest}"
    )


def _share(count: ClearPairs) -> str:
    if count.pairs == 1:
        return "the one pair"
    return f"{'all' if count.clear == count.pairs else f'{count.clear:,} of the'} {count.pairs:,} pairs"


def is_standard(page: Page) -> bool:
    return len(page.models) > 1


def gaps(page: Page) -> dict[str, dict[str, Estimate]]:
    """For two metrics, this has each other model's value less that of the subject."""
    name, found = page.subject.name, dict[str, dict[str, Estimate]]()
    if page.choice:
        found[page.deciding] = {each.model: each.gap for each in page.standings.values() if each.gap}
    for metric in dict.fromkeys([page.deciding, "roc_auc", "f1"]):
        own = (
            led_by(pair, pair.b if pair.a == name else pair.a)
            for pair in page.record.pairs
            if pair.metric == metric and name in (pair.a, pair.b)
        )
        found.setdefault(metric, {pair.a: Estimate(pair.difference, pair.low, pair.high, None, None) for pair in own})
    return dict([(metric, own) for metric, own in found.items() if any(each.name in own for each in page.featured)][:2])


def blocks(page: Page) -> Iterator[Block]:
    if found := gaps(page):
        name = page.subject.name
        caption = (
            f"Differences from {name} on the same rows, with {page.level} intervals. A line that crosses zero is a tie,"
            " and one that barely clears it may be chance."
        )
        yield Figure(("differences",), caption, f"Each model’s difference from {name} in {listed(page.titles(found))}.")
        lines = Lines([each for each in page.models if any(each.name in own for own in found.values())])

        def column(metric: str) -> Column:
            own = found[metric]
            return lines.column(
                f"{heading(page, metric)} difference",
                lambda each: (
                    cells.estimate(own[each.name], page.places(metric), True) if each.name in own else Cell("n/a")
                ),
                released_heading(page, metric),
            )

        yield Table(
            "differences", f"Each model minus {name}.", [model_column(page, lines), *map(column, found)], detail="full"
        )
    if len(page.on_page_one) < len(page.models):
        yield ranking(page, page.models, f"All {len(page.models):,} models.", standard_if(len(page.models) <= 30))
    caption = (
        "First minus second on the same rows, with its unadjusted interval. p is Holm-adjusted over all pairs, and"
        " bold where clear."
    )
    yield from pair_table(page, "pairs", page.record.pairs, caption)

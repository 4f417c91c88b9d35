"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Page, Shown
from reportgen.metrics import METRICS
from reportgen.record.core import fields_of
from reportgen.sections.bands.record import SEPARATION
from reportgen.sections.comparison.record import ClearPairs, ComparisonConclusion, Fields
from reportgen.wording import listed, number


def title(page: Page) -> str:
    return "All metrics" if len(page.models) == 1 else "Head to head"


def conclude(page: Page) -> ComparisonConclusion:
    own, counts = fields_of(page.record, Fields), []
    for metric in page.ranked_headline:
        if pairs := [pair for pair in own.pairs if pair.metric == metric]:
            counts.append(ClearPairs(metric, sum(map(page.is_clear, pairs)), len(pairs)))
    ruled_out = []
    for metric in page.ranked_headline[:1]:  # where page one and the table of pairs would seem to disagree
        beaten = {pair.b for pair in own.pairs if pair.metric == metric and page.is_clear(pair)}
        ranking = page.record.rankings[metric]
        ruled_out = [name for name in ranking.order if name not in beaten and name not in ranking.tied_with_best]
    return ComparisonConclusion(counts, ruled_out, own.rows_needed)


def word(found: ComparisonConclusion, page: Page) -> str:
    if len(page.models) == 1:
        return f"Every figure for {page.models[0].name}, with its {page.level} interval."
    if not found.metrics:
        return "No two models have a value of the same metric, so none can be compared in pairs."
    sentences = [_clear_pairs(found.metrics, page)]
    if found.ruled_out:
        sentences.append(
            f"Page one can still rule out {listed(found.ruled_out, 3)} on {page.title(page.ranked_headline[0])}: it"
            " adjusts for one model’s comparisons, not for all pairs."
        )
    if (needed := found.rows_needed) and needed.rows:
        gap = number(abs(needed.difference), page.places(needed.metric))
        sentences.append(
            f"If the gap of {gap} between {needed.a} and {needed.b} is real, about {needed.rows:,} test rows would"
            " probably show it."
        )
    return " ".join(sentences)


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


class Helpers(Shown):
    @property
    def metric_names(self) -> list[str]:
        """For the table of all metrics, without the forms that repeat a plain one."""
        names = self.page.models[0].metrics
        repeats = {f"{name}_{self.page.record.average}" for name in names} | {
            "calibration_slope",
            "calibration_in_the_large",
            "exact_match",
            "psi",
            *SEPARATION,
        }
        shown = [
            name
            for name in names
            if name not in repeats
            and not METRICS[name].settings
            and any(model.metrics[name].value is not None for model in self.page.featured)
        ]
        return sorted(shown, key=lambda name: list(METRICS).index(METRICS[name].base))

"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import listed, number
from reportgen.sections.bands.record import SEPARATION
from reportgen.sections.comparison.record import ClearPairs, ComparisonConclusion
from reportgen.sections.page import Page, Shown


def title(page: Page) -> str:
    return "All metrics" if len(page.models) == 1 else "Head to head"


def conclude(page: Page) -> ComparisonConclusion:
    own, counts = page.record, []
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
        """For the table of all metrics, each once. The other averages are in the record."""
        page, names = self.page, self.page.models[0].metrics
        elsewhere = {
            "calibration_slope",
            "calibration_in_the_large",
            "exact_match",
            "psi",
            "expected_cost",
            *SEPARATION,
        }
        # With one label in each row, these are accuracy or recall again.
        repeats = {"macro": ["balanced_accuracy"], "weighted": ["recall"], "micro": ["precision", "recall", "f1"]}
        again = repeats.get(page.record.average or "", []) if page.record.task == "multiclass" else []

        def is_repeat(name: str) -> bool:
            same = "recall" if name == "balanced_accuracy" else "accuracy"
            values = [[model.metrics[each].value or 0 for each in (name, same)] for model in page.featured]
            return name in again and all(abs(ours - theirs) < 1e-12 for ours, theirs in values)

        shown = [
            name
            for name in names
            if name not in elsewhere
            and not is_repeat(name)
            and (not page.metrics[name].average or name in page.headline)
            and any(model.metrics[name].value is not None for model in page.featured)
        ]
        places = {name: at for at, name in enumerate(page.metrics)}
        return sorted(shown, key=lambda name: places.get(page.metrics[name].base, 0))

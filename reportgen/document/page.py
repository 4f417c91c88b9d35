"""Which models a report shows, in what order, and under what titles."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from reportgen._util.wording import natural_key, shortened
from reportgen.metrics.registry import Registry
from reportgen.options.values import Options
from reportgen.record import codec
from reportgen.record.core import Pair

if TYPE_CHECKING:
    from reportgen.sections.record import ModelResult, Record

# Okabe and Ito's colours, with the yellow darkened.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c7a00")
FEATURED = len(COLOURS)
ON_PAGE_ONE = 10
WIDTH = 7.0  # of a chart, in inches: that of the text on a page
NARROW = 3.1  # on a phone, where it makes the text about 11 px


@dataclass(frozen=True)
class Page:
    record: Record

    @cached_property
    def options(self) -> Options:
        return codec.options_of(self.record)

    @property
    def metrics(self) -> Registry:
        return self.options.metrics

    @cached_property
    def by_name(self) -> dict[str, ModelResult]:
        return {model.name: model for model in self.record.models}

    @cached_property
    def models(self) -> list[ModelResult]:
        """Best first; models without a value of the ranking metric follow."""
        ranked = [name for metric in self.headline for name in self.record.rankings[metric].order]
        return [self.by_name[name] for name in dict.fromkeys(ranked + sorted(self.by_name, key=natural_key))]

    def leaders(self, count: int) -> list[ModelResult]:
        """The first models, with the champion and the candidate among them wherever they rank."""
        named = {self.record.champion, self.record.candidate} & self.by_name.keys()
        others = [model.name for model in self.models if model.name not in named][: count - len(named)]
        return [model for model in self.models if model.name in named or model.name in others]

    @cached_property
    def featured(self) -> list[ModelResult]:
        return self.leaders(FEATURED)

    @cached_property
    def featured_names(self) -> list[str]:
        """A model's place here fixes its colour, line style and marker."""
        return [model.name for model in self.featured]

    @property
    def has_long_names(self) -> bool:
        """They wrap, and page one must stay one page."""
        return max(len(model.name) for model in self.models[:ON_PAGE_ONE]) > 40

    @cached_property
    def on_page_one(self) -> list[ModelResult]:
        return self.leaders(5 if self.has_long_names else ON_PAGE_ONE if len(self.models) <= ON_PAGE_ONE else FEATURED)

    def focus(self, qualifies: Callable[[ModelResult], bool]) -> ModelResult:
        """The one model that gets the detail: the candidate, or else the best that has it to show."""
        return next(filter(qualifies, [self.by_name[self.record.candidate], *self.featured]))

    def in_question(self, qualifies: Callable[[ModelResult], bool] = lambda _: True) -> list[ModelResult]:
        """The focus and then the champion, which gets the same detail."""
        focus, champion = self.focus(qualifies), self.by_name.get(self.record.champion or "")
        return [focus, *([champion] if champion and champion is not focus and qualifies(champion) else [])]

    @property
    def headline(self) -> list[str]:
        return list(dict.fromkeys([self.record.rank_by, "f1", "roc_auc", *self.record.rankings]))

    @property
    def ranked_headline(self) -> list[str]:
        return [metric for metric in self.headline if self.record.rankings[metric].order]

    @property
    def deciding(self) -> str:
        """The metric that picks the model."""
        aim = self.options.goal_metric
        return aim if aim in self.record.rankings and aim else self.record.rank_by

    def title(self, metric: str) -> str:
        return self.metrics.title(metric, self.record.average)

    def titles(self, metrics: Iterable[str]) -> list[str]:
        return [self.title(metric) for metric in metrics]

    @cached_property
    def short_names(self) -> dict[str, str]:
        """For long names outside the leaderboard: as short as still tells the models apart."""
        for width in (36, 60, 90):
            short = {name: shortened(name, width) for name in self.by_name}
            if len(set(short.values())) == len(short):
                return {name: short[name] for name in sorted(short, key=len, reverse=True) if len(name) > 48}
        return {}

    def is_complemented(self, model: ModelResult) -> bool:
        """Whether --reverse made 1 - p of its probabilities. Its thresholds are then on that."""
        return model.name in self.options.reverse and model.output == "probabilities"

    def colour(self, name: str) -> str:
        return COLOURS[self.featured_names.index(name)] if name in self.featured_names else "#6b7480"

    def places(self, metric: str) -> int:
        return self.metrics[metric].digits if metric in self.metrics else 3

    def is_contender(self, model: ModelResult, metric: str) -> bool:
        ranking = self.record.rankings[metric]
        return len(ranking.order) > 1 and model.name in ranking.tied_with_best

    def is_clear(self, pair: Pair) -> bool:
        return pair.p_adjusted is not None and pair.p_adjusted < 1 - self.options.confidence

    @property
    def level(self) -> str:
        return f"{100 * self.options.confidence:g}%"

    def flagged(self, code: str) -> list[str]:
        """The models that have this finding."""
        return [finding.model or "" for finding in self.record.findings if finding.code == code]


@dataclass(frozen=True)
class Shown:
    """The base of what a section offers its template. There, every member of every such class is one of `view`."""

    page: Page

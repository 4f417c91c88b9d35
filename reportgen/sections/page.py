"""A page is a record as its reader meets it: which models are shown, in what order, and in what words."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import asdict, replace

from reportgen._util.names import short_names
from reportgen._util.wording import capital, in_words, listed, natural_key, number, quoted
from reportgen.document.colours import NEXT_FEW
from reportgen.document.layout import Wording
from reportgen.metrics.registry import Registry
from reportgen.options.rules import rules_on_models
from reportgen.options.table import OptionTable
from reportgen.options.values import Options, with_combinations
from reportgen.record import codec
from reportgen.record.core import Finding, Pair
from reportgen.record.decision_file import Combination
from reportgen.sections.summary.record import Choice, Standing

if TYPE_CHECKING:
    from reportgen.sections.record import ClassResult, ModelResult, Record

FEATURED, ON_PAGE_ONE = 8, 8
_MEANS_YES = ("true", "yes", "y", "t", "positive", "pos")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Page:
    record: Record

    @cached_property
    def options(self) -> Options:
        numbers = {name: combination.numbers for name, combination in self.combinations.items()}
        return with_combinations(codec.options_of(self.record), numbers)

    @cached_property
    def combinations(self) -> dict[str, Combination]:
        return {combination.name: combination for combination in self.record.combinations}

    @property
    def metrics(self) -> Registry:
        return self.options.metrics

    @property
    def choice(self) -> Choice | None:
        return self.record.recommendation.choice

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """How each model compares with the choice, if there is one."""
        advice = self.record.recommendation
        return {standing.model: standing for standing in advice.standings} if advice.choice else {}

    @cached_property
    def by_name(self) -> dict[str, ModelResult]:
        return {model.name: model for model in self.record.models}

    @property
    def champion(self) -> ModelResult | None:
        return None if self.record.champion is None else self.by_name[self.record.champion]

    @property
    def positive(self) -> str:
        """The positive class, for code that runs only on two classes."""
        assert self.record.positive is not None
        return self.record.positive

    @cached_property
    def subject(self) -> ModelResult:
        """The model that the report is about: the choice, or else the one that is in question."""
        advice = self.record.recommendation
        return self.by_name[advice.choice.model if advice.choice else advice.model or self.record.candidate]

    @property
    def has_a_model(self) -> bool:
        """Whether the report advises a model."""
        advice = self.record.recommendation
        return advice.choice is not None or advice.kind in ("adopt", "keep")

    @cached_property
    def rival(self) -> ModelResult | None:
        """The champion, or else the best of the others."""
        rival_of_choice = self.choice.rival if self.choice else None
        names = [rival_of_choice, self.record.champion, *(model.name for model in self.models)]
        return next((self.by_name[name] for name in names if name and name != self.subject.name), None)

    @cached_property
    def today(self) -> ModelResult | None:
        """The champion with its labels as given, unless the advice leaves it so."""
        champion = self.champion
        if champion is None or (champion is self.subject and champion.as_given is None):
            return None
        given = as_given(champion)
        return given if has_labels(given) else None

    @cached_property
    def models(self) -> list[ModelResult]:
        """Every model, best first. Those without a value of any ranked metric come last."""
        ranked = [name for metric in self.headline for name in self.record.rankings[metric].order]
        return [self.by_name[name] for name in dict.fromkeys(ranked + sorted(self.by_name, key=natural_key))]

    def leaders(self, count: int) -> list[ModelResult]:
        """Return the best models, with the subject and the champion wherever they rank."""
        named = {self.record.champion, self.record.candidate, self.subject.name} & self.by_name.keys()
        others = [model.name for model in self.models if model.name not in named][: max(count - len(named), 0)]
        return [model for model in self.models if model.name in named or model.name in others]

    @cached_property
    def featured(self) -> list[ModelResult]:
        """The models that the sections' tables and charts show."""
        return self.leaders(FEATURED)

    @cached_property
    def on_page_one(self) -> list[ModelResult]:
        """The models that page one lists. There are fewer where long names wrap, so that it stays one page."""
        longest_name = max(len(self.short(model.name)) for model in self.featured)
        return self.leaders(5 if longest_name > 28 else ON_PAGE_ONE)

    def focus(self, qualifies: Callable[[ModelResult], object]) -> ModelResult | None:
        """Return the model that gets the detail: the subject, or else the best that has it to show."""
        return next(filter(qualifies, [self.subject, *self.featured]), None)

    def in_question(self, qualifies: Callable[[ModelResult], object] = lambda _: True) -> list[ModelResult]:
        """Return the focus and then the champion, or its challenger where the champion stays."""
        focus, other = self.focus(qualifies), self.champion
        if other is focus and self.choice:
            other = self.rival
        models = [focus] if other is focus else [focus, other]
        return [model for model in models if model and qualifies(model)]

    def digest(self, items: Sequence[Item], whose: Callable[[Item], str]) -> list[Item]:
        """Return two of the items: the subject's and its rival's, or else the first. `whose` names an item's model."""
        preferred = [model.name for model in (self.subject, self.rival) if model]

        def place(item: Item) -> int:
            name = whose(item)
            return preferred.index(name) if name in preferred else len(preferred)

        return sorted(items, key=place)[:2]

    @property
    def deciding(self) -> str:
        """The metric that decides between the models."""
        return self.record.recommendation.metric

    @cached_property
    def headline(self) -> list[str]:
        """The ranked metrics, with the deciding one first."""
        names = [self.deciding, self.record.rank_by, "f1", "roc_auc", *self.record.rankings]
        return [name for name in dict.fromkeys(names) if name in self.record.rankings]

    @property
    def ranked_headline(self) -> list[str]:
        return [metric for metric in self.headline if self.record.rankings[metric].order]

    def title(self, metric: str) -> str:
        return self.metrics.title(metric, self.record.average).replace("1,000 rows", f"1,000 {self.rows}")

    def titles(self, metrics: Iterable[str]) -> list[str]:
        return [self.title(metric) for metric in metrics]

    def places(self, metric: str) -> int:
        """Return the decimal places that a metric is shown with."""
        return self.metrics[metric].digits if metric in self.metrics else 3

    def figure(self, metric: str, value: float | None, signed: bool = False) -> str:
        return number(value, self.places(metric), signed)

    @property
    def rows(self) -> str:
        """The user's word for the rows."""
        return self.options.noun

    @cached_property
    def positives(self) -> str:
        """The word for the positive rows: the user's, or else the class's name if that is a telling word."""
        if self.options.positive_noun:
            return self.options.positive_noun
        label = self.record.positive
        if label and any(map(str.isalpha, label)) and label.lower() not in _MEANS_YES:
            return f"{quoted(label)} {self.rows}"
        return "positives"

    @cached_property
    def short_names(self) -> dict[str, str]:
        return short_names(list(self.by_name))

    @cached_property
    def wording(self) -> Wording:
        nouns = {"positives": self.positives, "rows": self.rows}
        return Wording(
            self.short_names, {ours: theirs for ours, theirs in nouns.items() if not re.search(rf"\b{ours}\b", theirs)}
        )

    @property
    def report_title(self) -> str:
        """The title that the user gave, or else one that says what was compared."""
        if self.options.title != OptionTable.title:
            return self.options.title
        names, topic = [self.short(model.name) for model in self.models], self.options.positive_noun
        if len(names) == 1:
            what = f"{names[0]} evaluated"
        elif len(names) <= 3 and len("".join(names)) < 45:
            what = f"{listed(names)} compared"
        elif topic:
            what = f"{in_words(len(names))} models compared"
        else:
            what = f"{self.short(self.subject.name)} and {in_words(len(names) - 1)} other models compared"
        return f"{capital(topic)}: {what}" if topic else what

    @property
    def per_thousand(self) -> str:
        if self.options.prevalence:
            return "1,000 rows in use"
        return "1,000 rows, by weight" if self.options.weight else "1,000 rows"

    def in_a_thousand(self, positives: float, negatives: float) -> tuple[float, float]:
        """Turn counts of actual rows into counts in 1,000, at the prevalence in use."""
        label, share = self.positive, self.record.baseline.prevalence
        classes = self.subject.per_class
        all_positives = classes[label].support
        all_negatives = sum(result.support for name, result in classes.items() if name != label)
        return 1000 * share * positives / (all_positives or 1), 1000 * (1 - share) * negatives / (all_negatives or 1)

    def counted(self, model: ModelResult) -> dict[str, float]:
        """Return a two-class model's four counts in 1,000 of these rows."""
        return self._per_thousand(self._of_positives(model).counts)

    def expected(self, model: ModelResult) -> dict[str, float]:
        """Return a two-class model's four counts in 1,000 new rows."""
        positives = self._of_positives(model)
        return self._per_thousand(positives.expected_counts or positives.counts)

    def _of_positives(self, model: ModelResult) -> ClassResult:
        return model.per_class[self.positive]

    def _per_thousand(self, counts: Mapping[str, float] | None) -> dict[str, float]:
        assert counts is not None
        tp, fp = self.in_a_thousand(counts["tp"], counts["fp"])
        fn, tn = self.in_a_thousand(counts["fn"], counts["tn"])
        return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}

    def short(self, name: str) -> str:
        return self.short_names.get(name, name)

    def is_complemented(self, model: ModelResult) -> bool:
        """Return whether --reverse made a probability 1 - p, so that its thresholds are on that."""
        return model.name in self.options.reverse and model.output == "probabilities"

    @cached_property
    def _roles(self) -> dict[str, str]:
        named = {self.record.champion or "": "champion", self.subject.name: "choice"}
        others = [model.name for model in self.models if model.name not in named]
        return dict(zip(others, NEXT_FEW, strict=False)) | named

    def role(self, name: str) -> str:
        """Return the role that gives a model its colour and its dashes."""
        return self._roles.get(name, "other")

    def could_be_best(self, model: ModelResult, metric: str) -> bool:
        ranking = self.record.rankings[metric]
        return len(ranking.order) > 1 and model.name in ranking.tied_with_best

    def is_clear(self, pair: Pair) -> bool:
        return pair.p_adjusted is not None and pair.p_adjusted < 1 - self.options.confidence

    @property
    def level(self) -> str:
        """The confidence level in words, such as "95%"."""
        return f"{100 * self.options.confidence:g}%"

    @property
    def retrained(self) -> list[str]:
        """The models that have several training runs."""
        return [run.model for run in self.record.runs if len(run.values) > 1]

    def flagged(self, code: str) -> list[str]:
        """Return the models that have a finding of this kind."""
        return list(dict.fromkeys(finding.model or "" for finding in self.record.findings if finding.code == code))

    @cached_property
    def concerning(self) -> list[Finding]:
        """The findings about the rows or the subject."""
        return [finding for finding in self.record.findings if finding.model in (None, self.subject.name)]

    @cached_property
    def open_findings(self) -> list[Finding]:
        """The warnings about the rows or the subject that nobody has answered."""
        return [finding for finding in self.concerning if finding.severity != "info" and finding.disposition is None]

    @cached_property
    def failed_rules(self) -> list[str]:
        """The rules that the candidate fails."""
        return [rule.rule for rule in self.record.requirements if not rule.passed and not rule.is_on_findings]

    @cached_property
    def failures(self) -> dict[str, list[str]]:
        """The failed rules, by the model that was judged on them."""
        failures: dict[str, list[str]] = {}
        for result in self.record.requirements:
            if result.rule in self.failed_rules:
                failures.setdefault(result.model, []).append(result.rule)
        return failures

    def is_answered(self, code: str) -> bool:
        answers = [finding.disposition for finding in self.concerning if finding.code == code]
        return bool(answers) and all(answers)

    def finding(self, *codes: str) -> Finding | None:
        """Return the worst of these kinds that concerns the rows or the subject."""
        return next((finding for finding in self.concerning if finding.code in codes), None)

    def asks_for(self, *metrics: str) -> bool:
        """Return whether an option or a rule names one of these metrics."""
        named = [self.options.rank_by, *(rule.metric for rule in rules_on_models(self.options.require, self.metrics))]
        return any(name in metrics for name in named)


def has_labels(model: ModelResult) -> bool:
    return model.decision.source != "none"


def as_given(model: ModelResult) -> ModelResult:
    """Return the model with its figures from before tuning."""
    if (given := model.as_given) is None:
        return model
    classes = {label: replace(model.per_class[label], **asdict(result)) for label, result in given.per_class.items()}
    return replace(model, **asdict(given) | {"per_class": classes, "as_given": None})

"""What tables of models, classes and pairs have in common."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sized
from typing import TYPE_CHECKING

import msgspec

from reportgen._util.wording import constant_answer, exact, listed, number, quoted, separating_digits
from reportgen.record.core import Estimate, Pair
from reportgen.sections.page import Shown

if TYPE_CHECKING:
    from reportgen.sections.record import ClassResult, ModelResult

LISTED_CLASSES = 20


class Tables(Shown):
    @property
    def kind_of_rows(self) -> str:
        """What a rate is a share of."""
        options = self.page.options
        return "rows in use" if options.prevalence else "weighted rows" if options.weight else "rows"

    def column_title(self, metric: str) -> str:
        """Without the average, for narrow columns."""
        return "Exact match" if metric == "accuracy" and self.page.record.task == "multilabel" else metric.capitalize()

    def digits(self, metric: str) -> int:
        values = [model.metrics[metric].value for model in self.page.models]
        return separating_digits(
            [value and value * self.page.metrics[metric].direction for value in values],
            self.page.metrics[metric].digits,
        )

    def role(self, model: ModelResult) -> str:
        if model.name == self.page.record.champion:
            return "champion"
        decided = self.page.record.champion or self.page.record.requirements or self.page.options.candidate
        return "candidate" if decided and model.name == self.page.record.candidate and len(self.page.models) > 1 else ""

    @property
    def baseline_name(self) -> str:
        return f"always {constant_answer(self.page.record.baseline.answer, self.page.record.task == 'multilabel')}"

    def threshold(self, model: ModelResult) -> str:
        decision = model.decision
        if decision.printed_threshold is not None:
            return (
                "≤ " * bool(model.reversed)
                + exact(decision.printed_threshold)
                + ("†" if decision.source == "cross_fitted" else "")
            )
        return {"saved": "as saved", "argmax": "top class", "none": "none", "cross_fitted": "per label†"}.get(
            decision.source, "per label"
        )

    @property
    def complement_note(self) -> str:
        names = [model.name for model in self.page.models if self.page.is_complemented(model)]
        return f"For {listed(names, 4)}, scores and thresholds are 1 minus the saved probability." if names else ""

    @property
    def cross_fitted(self) -> bool:
        return any(model.decision.source == "cross_fitted" for model in self.page.models)

    def reasons(self, models: Iterable[ModelResult], names: Iterable[str]) -> list[str]:
        """Why figures are n/a, one sentence for each reason."""
        names = list(names)
        return explain_gaps(
            ((model.name, name, model.metrics[name]) for model in models for name in names), self.page.title
        )

    def class_reasons(self, classes: Iterable[tuple[str, ClassResult]], names: list[str]) -> list[str]:
        cells = ((quoted(label), name, result.metrics[name]) for label, result in classes for name in names)
        return explain_gaps(cells, self.page.metrics.title)

    def pair_rows(self, pairs: Iterable[Pair]) -> list[tuple[str, str, dict[str, Pair]]]:
        """Every pair of up to five models; of more, the leader against each of the others."""
        position = {model.name: at for at, model in enumerate(self.page.featured)}
        rows: defaultdict[tuple[str, str], dict[str, Pair]] = defaultdict(dict)
        for pair in pairs:
            if (
                pair.a in position
                and pair.b in position
                and (len(position) <= 5 or self.page.featured[0].name in (pair.a, pair.b))
            ):
                pair = led_by(pair, min(pair.a, pair.b, key=position.__getitem__))
                rows[pair.a, pair.b][pair.metric] = pair
        return [(a, b, rows[a, b]) for a, b in sorted(rows, key=lambda names: (position[names[0]], position[names[1]]))]

    def listed_classes(self, model: ModelResult, most: int = LISTED_CLASSES) -> list[tuple[str, ClassResult]]:
        """The classes in the truth or, where there are too many, the model's weakest."""
        present = [(label, result) for label, result in model.per_class.items() if result.support]
        if len(present) <= most:
            return present
        metric = "roc_auc" if model.decision.source == "none" else "f1"
        return sorted(present, key=lambda entry: (entry[1].metrics[metric].value or 0, -entry[1].support))[:most]

    def which_classes(self, model: ModelResult, shown: Sized) -> str:
        one, several = ("label", "labels") if self.page.record.task == "multilabel" else ("class", "classes")
        whole = len(shown) == sum(bool(result.support) for result in model.per_class.values())
        return f"Each {one} of {model.name}" if whole else f"The {len(shown)} weakest {several} of {model.name}"


def explain_gaps(cells: Iterable[tuple[str, str, Estimate]], title: Callable[[str], str]) -> list[str]:
    missing: defaultdict[str | None, list[tuple[str, str]]] = defaultdict(list)
    for who, metric, estimate in cells:
        if estimate.value is None:
            missing[estimate.reason].append((who, title(metric)))
    sentences = []
    for reason, where in missing.items():
        names, titles = (dict.fromkeys(part) for part in zip(*where, strict=True))
        sentences.append(f"No {listed(titles, 4, 'or')} for {listed(names, 4)}: {reason}.")
    return sentences


def led_by(pair: Pair, first: str) -> Pair:
    """The pair with this model first."""
    if pair.a == first:
        return pair
    low, high = (None if end is None else -end for end in (pair.high, pair.low))
    return msgspec.structs.replace(pair, a=pair.b, b=pair.a, difference=-pair.difference, low=low, high=high)


def interval(estimate: Estimate | Pair, digits: int = 3, signed: bool = False) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    joint = " to " if signed or estimate.low < 0 else "–"
    return f"{number(estimate.low, digits, signed)}{joint}{number(estimate.high, digits, signed)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]

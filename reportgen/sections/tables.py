"""The parts that the sections' tables of models, classes and pairs share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING

import msgspec

from reportgen._util.wording import agree, capital, counted, listed, number, p_value, percent, quoted
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Detail, Drawn, Lines, Table
from reportgen.options.rules import most_open, number_rule, parse_rule
from reportgen.record.core import Estimate, Pair
from reportgen.sections.page import Page, has_labels

if TYPE_CHECKING:
    from reportgen.sections.record import ClassResult, ModelResult

TREND_CAPTION = "The band is each build’s own interval. A tick marks a build at which something else changed."
_SCOPES = {
    "worst_slice": "{} in every slice",
    "worst_period": "{} in every period",
    "worst_ratio": "the ratio of {} between groups",
    "vs_champion": "{} minus that of the model in use",
    "vs_previous": "{} minus the previous build’s",
    "vs_best_previous": "{} minus the best earlier build’s",
    "vs_last_passed": "{} minus the last passed build’s",
}
_NO_THRESHOLD = {"saved": "as saved", "argmax": "top class", "none": "none"}


def name_of(page: Page, name: str) -> Cell:
    return Cell(name, dot=page.role(name))


def model_column(page: Page, models: Lines[ModelResult], title: str = "Model") -> Column:
    return models.text(title, lambda model: name_of(page, model.name))


def metric_column(page: Page, models: Lines[ModelResult], metric: str, detail: Detail | None = "brief") -> Column:
    return models.column(
        heading(page, metric),
        lambda model: cells.estimate(model.metrics[metric], page.places(metric)),
        released_heading(page, metric),
        detail,
    )


def heading(page: Page, metric: str) -> str:
    """Return the heading of a metric's column.

    Only the section on fairness speaks of a selection rate, where it is that of the wanted outcome.
    """
    if metric == "accuracy" and page.record.task == "multilabel":
        return "Exact match"
    return "Flagged" if metric == "selection_rate" else capital(page.title(metric))


def released_heading(page: Page, metric: str) -> str:
    """Return the heading of an exported column, which has none of the user's nouns."""
    return capital(page.metrics.title(metric, page.record.average))


def threshold_of(page: Page, model: ModelResult) -> Cell:
    decision = model.decision
    if decision.printed_threshold is None:
        return Cell(_NO_THRESHOLD.get(decision.source, "per label"))
    cell = cells.threshold(decision.printed_threshold)
    counts = model.per_class[page.record.positive].counts if page.record.positive is not None else None
    if counts and not counts["tp"] + counts["fp"]:
        return replace(cell, text="flags nothing")
    if model.reversed:
        cell = cells.noted(replace(cell, text=f"≤ {cell.text}"), "≤", "")
    return cells.noted(cell, "on 1 minus the saved probability", "on 1 − p") if page.is_complemented(model) else cell


def why_missing(page: Page, estimates: Iterable[tuple[str, str, Estimate]]) -> str:
    """Return a sentence for each reason why values are missing. Each estimate comes after its owner and its metric."""
    missing: defaultdict[str | None, list[tuple[str, str]]] = defaultdict(list)
    for who, metric, estimate in estimates:
        if estimate.value is None:
            missing[estimate.reason].append((who, page.metrics.title(metric)))
    sentences = []
    for reason, where in missing.items():
        names, titles = (dict.fromkeys(part) for part in zip(*where, strict=True))
        sentences.append(f" No {listed(titles, 4, 'or')} for {listed(names, 4)}: {reason}.")
    which = "this class" if page.record.positive is None else f"the class {quoted(page.record.positive)}"
    return "".join(sentences).replace("this class", which)


def missing_of(page: Page, models: Iterable[ModelResult], metrics: Sequence[str]) -> str:
    return why_missing(page, ((model.name, name, model.metrics[name]) for model in models for name in metrics))


def missing_of_classes(page: Page, classes: Iterable[tuple[str, ClassResult]], metrics: Sequence[str]) -> str:
    return why_missing(
        page, ((quoted(label), name, result.metrics[name]) for label, result in classes for name in metrics)
    )


def led_by(pair: Pair, first: str) -> Pair:
    """Return the pair with this model first, and its difference turned round if need be."""
    if pair.a == first:
        return pair
    low, high = (None if end is None else -end for end in (pair.high, pair.low))
    return msgspec.structs.replace(pair, a=pair.b, b=pair.a, difference=-pair.difference, low=low, high=high)


def pair_table(page: Page, name: str, pairs: Iterable[Pair], caption: str) -> Iterator[Block]:
    """Yield the table of every pair of up to five models or, of more, of the leader against each of the others."""
    position = {model.name: at for at, model in enumerate(page.featured)}
    by_names: defaultdict[tuple[str, str], dict[str, Pair]] = defaultdict(dict)
    for pair in pairs:
        if pair.a not in position or pair.b not in position:
            continue
        has_leader = position[pair.a] == 0 or position[pair.b] == 0
        if len(position) <= 5 or has_leader:
            pair = led_by(pair, min(pair.a, pair.b, key=position.__getitem__))
            by_names[pair.a, pair.b][pair.metric] = pair
    lines = Lines(sorted(by_names, key=lambda names: (position[names[0]], position[names[1]])))

    def of_metric(metric: str) -> list[Column]:
        def difference(names: tuple[str, str]) -> Cell:
            pair = by_names[names].get(metric)
            return cells.bounded(pair.difference, pair, page.places(metric), signed=True) if pair else Cell("n/a")

        def p(names: tuple[str, str]) -> Cell:
            pair = by_names[names].get(metric)
            if pair is None:
                return Cell()
            return cells.strong(Cell(p_value(pair.p_adjusted), pair.p_adjusted), page.is_clear(pair))

        title = released_heading(page, metric)
        return [
            lines.column(heading(page, metric), difference, f"{title} difference"),
            lines.column("p", p, f"{title} p"),
        ]

    metrics = [metric for metric in page.headline if any(metric in by_metric for by_metric in by_names.values())]
    if metrics:
        # The report shows the two names in one column, and the exports in two.
        columns = [
            replace(lines.text("Pair", " − ".join), exported=False),
            lines.text("First", itemgetter(0), detail=None),
            lines.text("Second", itemgetter(1), detail=None),
        ]
        for metric in metrics:
            columns += of_metric(metric)
        yield Table(name, caption, columns, style="stacked", detail="full")


def weakest_classes(model: ModelResult) -> list[tuple[str, ClassResult]]:
    """Return the classes in the truth, the weakest first."""
    metric = "f1" if has_labels(model) else "roc_auc"

    def strength(entry: tuple[str, ClassResult]) -> tuple[float, float]:
        _, result = entry
        return result.metrics[metric].value or 0, -result.support

    return sorted(_classes_in_truth(model), key=strength)


def _classes_in_truth(model: ModelResult) -> list[tuple[str, ClassResult]]:
    return [(label, result) for label, result in model.per_class.items() if result.support]


def listed_classes(model: ModelResult, most: int) -> list[tuple[str, ClassResult]]:
    """Return all the classes in the truth or, where there are too many, the model's weakest."""
    weakest = weakest_classes(model)
    return weakest[:most] if len(weakest) > most else _classes_in_truth(model)


def class_word(page: Page, count: int = 1) -> str:
    if page.record.task == "multilabel":
        return agree(count, "label", "labels")
    return agree(count, "class", "classes")


def which_classes(page: Page, model: ModelResult, shown: int) -> str:
    if shown == len(weakest_classes(model)):
        return f"Each {class_word(page)} of {model.name}"
    return f"The {shown} weakest {class_word(page, shown)} of {model.name}"


def size_heading(page: Page) -> str:
    return "Weight" if page.options.weight else "Rows"


def standard_if(asked: object) -> Detail:
    """Return the level of a block that the standard report has only if an option, a rule or a finding asks for it."""
    return "standard" if asked else "full"


def shown_if(condition: object) -> Detail | None:
    """Return the level of a column that is shown if the condition holds, and otherwise only exported."""
    return "brief" if condition else None


def bar(role: str, share: float, text: str, value: float | None) -> Cell:
    return Cell(text, value, drawn=Drawn(role, 0, share))


def in_thousand(count: float) -> str:
    """Word a count in 1,000 rows, with a decimal only where it is small."""
    return number(count, 0 if count >= 9.95 or not count else 1)


def taken_for(model: ModelResult, label: str) -> Cell:
    """Return the class that a class is most often taken for, with any that tie."""
    confusions = [confusion for confusion in (*model.taken_for, *model.top_confusions) if confusion.actual == label]
    if not confusions:
        return Cell("–")
    share = confusions[0].share
    tied = list(dict.fromkeys(confusion.predicted for confusion in confusions if confusion.share == share))
    cell = Cell(listed(map(quoted, tied), 3, "or"), " or ".join(tied))
    return cells.with_part(cell, "share", share, f"in {percent(share, 0)}{' each' if len(tied) > 1 else ''}")


def in_plain_words(page: Page, text: str) -> str:
    """Word a rule for a reader."""
    if (most := most_open(text)) is not None:
        return f"at most {counted(most, 'open finding')}" if most else "no open finding"
    if rule := number_rule(text, page.metrics):
        what = rule.metric
    else:
        rule = parse_rule(text, page.metrics)
        what = page.title(rule.metric) + (f" of {quoted(rule.label)}" if rule.label else "")
    if rule.scope in _SCOPES:
        what = _SCOPES[rule.scope].format(what)
    sign = {">=": "≥", "<=": "≤"}.get(rule.operator, rule.operator)
    words = f"{what} {sign}\u00a0{rule.limit:g}".replace("\u00a0-", "\u00a0−")
    if rule.end == "low":
        words += " at its lower bound"
    elif rule.end == "high":
        words += " at its upper bound"
    return words


def mean_and_sd(mean: float, sd: float | None, digits: int) -> Cell:
    cell = cells.decimal(mean, digits)
    return cell if sd is None else cells.with_part(cell, "SD", sd, f"± {number(sd, digits)}")

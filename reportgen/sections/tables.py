"""The sections' tables of models, classes and pairs share these parts."""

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
        lambda each: cells.estimate(each.metrics[metric], page.places(metric)),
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
    return why_missing(page, ((quoted(label), name, each.metrics[name]) for label, each in classes for name in metrics))


def led_by(pair: Pair, first: str) -> Pair:
    if pair.a == first:
        return pair
    low, high = (None if end is None else -end for end in (pair.high, pair.low))
    return msgspec.structs.replace(pair, a=pair.b, b=pair.a, difference=-pair.difference, low=low, high=high)


def pair_table(page: Page, name: str, pairs: Iterable[Pair], caption: str) -> Iterator[Block]:
    """Yield the table of every pair of up to five models or, of more, of the leader against each of the others."""
    position = {model.name: at for at, model in enumerate(page.featured)}
    found: defaultdict[tuple[str, str], dict[str, Pair]] = defaultdict(dict)
    for pair in pairs:
        if (
            pair.a in position
            and pair.b in position
            and (len(position) <= 5 or 0 in (position[pair.a], position[pair.b]))
        ):
            pair = led_by(pair, min(pair.a, pair.b, key=position.__getitem__))
            found[pair.a, pair.b][pair.metric] = pair
    lines = Lines(sorted(found, key=lambda names: (position[names[0]], position[names[1]])))

    def of_metric(metric: str) -> list[Column]:
        def difference(names: tuple[str, str]) -> Cell:
            pair = found[names].get(metric)
            return cells.bounded(pair.difference, pair, page.places(metric), True) if pair else Cell("n/a")

        def p(names: tuple[str, str]) -> Cell:
            pair = found[names].get(metric)
            return (
                cells.strong(Cell(p_value(pair.p_adjusted), pair.p_adjusted), page.is_clear(pair)) if pair else Cell()
            )

        title = released_heading(page, metric)
        return [
            lines.column(heading(page, metric), difference, f"{title} difference"),
            lines.column("p", p, f"{title} p"),
        ]

    if metrics := [metric for metric in page.headline if any(metric in own for own in found.values())]:
        both = lines.text("Pair", lambda names: f"{names[0]} − {names[1]}")
        apart = [lines.text(title, itemgetter(at), detail=None) for at, title in enumerate(("First", "Second"))]
        columns = [replace(both, exported=False), *apart, *(each for metric in metrics for each in of_metric(metric))]
        yield Table(name, caption, columns, style="stacked", detail="full")


def weakest_classes(model: ModelResult) -> list[tuple[str, ClassResult]]:
    """Return the classes in the truth, the weakest first."""
    metric = "f1" if has_labels(model) else "roc_auc"
    present = (entry for entry in model.per_class.items() if entry[1].support)
    return sorted(present, key=lambda entry: (entry[1].metrics[metric].value or 0, -entry[1].support))


def listed_classes(model: ModelResult, most: int) -> list[tuple[str, ClassResult]]:
    """Return all the classes in the truth or, where there are too many, the model's weakest."""
    weakest = weakest_classes(model)
    return weakest[:most] if len(weakest) > most else [entry for entry in model.per_class.items() if entry[1].support]


def class_word(page: Page, count: int = 1) -> str:
    return agree(count, *(("label", "labels") if page.record.task == "multilabel" else ("class", "classes")))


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
    """Otherwise the column is only exported."""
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
    if (most := most_open(text)) is not None:
        return f"at most {counted(most, 'open finding')}" if most else "no open finding"
    if rule := number_rule(text, page.metrics):
        what = rule.metric
    else:
        rule = parse_rule(text, page.metrics)
        what = page.title(rule.metric) + (f" of {quoted(rule.label)}" if rule.label else "")
    sure = {"low": " at its lower bound", "high": " at its upper bound"}.get(rule.end or "", "")
    sign = {">=": "≥", "<=": "≤"}.get(rule.operator, rule.operator)
    return f"{_SCOPES.get(rule.scope or '', '{}').format(what)} {sign}\u00a0{rule.limit:g}{sure}".replace(
        "\u00a0-", "\u00a0−"
    )


def mean_and_sd(mean: float, sd: float | None, digits: int) -> Cell:
    cell = cells.decimal(mean, digits)
    return cell if sd is None else cells.with_part(cell, "SD", sd, f"± {number(sd, digits)}")

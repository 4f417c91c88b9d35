"""The leaderboard and verdict as plain text."""

import unicodedata

from reportgen.render import openers
from reportgen.render.templates import capital, interval
from reportgen.render.view import View
from reportgen.wording import number, printable

_COLUMNS = ("precision", "recall", "accuracy")


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def aligned(rows: list[list[str]], text_columns: int) -> list[str]:
    """The first columns hold text, and keep to the left."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padding = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (
            cell + pad if at < text_columns else pad + cell
            for at, (cell, pad) in enumerate(zip(row, padding, strict=True))
        )
        lines.append("  ".join(cells).rstrip())
    return lines


def summary(view: View) -> str:
    record = view.record
    header = [
        "Model",
        *(cell for metric in view.headline for cell in ("Rank", capital(view.title(metric)), f"{view.level} interval")),
    ]
    rows = [header + [view.column_title(name) for name in _COLUMNS] + ["Threshold"]]
    digits = {metric: view.digits(metric) for metric in view.headline}
    for model in view.models:
        row = [model.name]
        for metric in view.headline:
            rank, found = record.rankings[metric].ranks.get(model.name, ""), model.metrics[metric]
            row += [
                f"{'*' if view.is_contender(model, metric) else ''}{rank}",
                number(found.value, digits[metric]),
                interval(found, digits[metric]).replace("–", "-"),
            ]
        rows.append(row + [number(model.metrics[name].value) for name in _COLUMNS] + [view.threshold(model)])
    trivial = {name: number(found.value, view.places(name)) for name, found in record.baseline.metrics.items()}
    rows.append(
        [
            view.baseline_name,
            *(cell for metric in view.headline for cell in ("", trivial.get(metric, ""), "")),
            *(trivial[name] for name in _COLUMNS),
            "",
        ]
    )
    lines = [f"Check how the inputs were read. {doubt.message} {doubt.action}" for doubt in view.doubts[:3]]
    lines += aligned(rows, 1)
    notes = ["* could be the best"] * (len(view.models) > 1) + ["† figures are cross-fitted"] * view.cross_fitted
    lines += [*notes, *view.reasons(view.models, [*view.headline, "precision"]), "", " ".join(record.verdict)]
    if record.previous:
        lines.append(openers.changes(view))
    for rule in record.requirements:
        lines.append(
            f"{'passed' if rule.passed else 'FAILED'}: {rule.rule} for {rule.model}: {number(rule.value, 4)}"
            + (f" ({rule.note})" if rule.note else "")
        )
    lines += [
        f"{finding.severity}: {finding.message}" + (f" ({len(more)} more of this kind)" if more else "")
        for finding, more in view.grouped_findings
        if finding not in view.doubts
    ]
    return "\n".join(map(printable, [*lines, f"Next: {record.next_step}"]))

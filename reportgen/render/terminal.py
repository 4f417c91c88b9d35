"""The leaderboard and verdict as plain text."""

import unicodedata

from reportgen._util.wording import number, printable
from reportgen.document.tables import Tables, capital, interval
from reportgen.render.documents import Documents
from reportgen.sections.findings.present import Helpers as Findings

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


def summary(documents: Documents) -> str:
    record, page = documents.record, documents.page
    tables, findings, said = Tables(page), Findings(page), record
    header = [
        "Model",
        *(cell for metric in page.headline for cell in ("Rank", capital(page.title(metric)), f"{page.level} interval")),
    ]
    columns = [name for name in _COLUMNS if name not in page.headline]
    rows = [header + [tables.column_title(name) for name in columns] + ["Threshold"]]
    digits = {metric: tables.digits(metric) for metric in page.headline}
    for model in page.models:
        row = [model.name]
        for metric in page.headline:
            rank, found = record.rankings[metric].ranks.get(model.name, ""), model.metrics[metric]
            row += [
                f"{'*' if page.is_contender(model, metric) else ''}{rank}",
                number(found.value, digits[metric]),
                interval(found, digits[metric]).replace("–", "-"),
            ]
        rows.append(row + [number(model.metrics[name].value) for name in columns] + [tables.threshold(model)])
    trivial = {name: number(found.value, page.places(name)) for name, found in record.baseline.metrics.items()}
    rows.append(
        [
            tables.baseline_name,
            *(cell for metric in page.headline for cell in ("", trivial.get(metric, ""), "")),
            *(trivial[name] for name in columns),
            "",
        ]
    )
    lines = [f"Check how the inputs were read. {doubt.message} {doubt.action}" for doubt in findings.doubts[:3]]
    lines += aligned(rows, 1)
    notes = ["* could be the best"] * (len(page.models) > 1) + ["† figures are cross-fitted"] * tables.cross_fitted
    lines += [*notes, *tables.reasons(page.models, [*page.headline, "precision"]), "", " ".join(said.verdict)]
    if page.options.target_accuracy is not None and (automation := documents.conclusions.get("automation")):
        lines.append(automation.sentence)
    if changes := documents.conclusions.get("changes"):
        lines.append(changes.sentence)
    for rule in record.requirements:
        lines.append(
            f"{'passed' if rule.passed else 'FAILED'}: {rule.rule} for {rule.model}: {number(rule.value, 4)}"
            + (f" ({rule.note})" if rule.note else "")
        )
    lines += [
        f"{finding.severity}: {finding.message}" + (f" ({len(more)} more of this kind)" if more else "")
        for finding, more in findings.grouped_findings
        if finding not in findings.doubts
    ]
    return "\n".join(map(printable, [*lines, f"Next: {said.next_step}"]))

"""The comparison for a paper: a LaTeX table, and a paragraph of methods and results."""

import re

from reportgen._util.wording import counted, listed, percent, printable, short
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult

_SPELLED = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
}
_THRESHOLDS = {
    "tuned": "Thresholds were chosen on the test set, and the figures are corrected for that by a bootstrap.",
    "cross_fitted": "Thresholds were cross-fitted on the test set.",
    "validation": "Thresholds were chosen on a separate validation set.",
}


def escaped(text: str) -> str:
    return re.sub(r"[\\~^<>|\[\]*−&%$#_{}]", lambda match: _SPELLED.get(match[0], f"\\{match[0]}"), printable(text))


def _figure(page: Page, model: ModelResult, metric: str) -> str:
    estimate = model.metrics[metric]
    value, low, high = (page.figure(metric, figure) for figure in (estimate.value, estimate.low, estimate.high))
    return value if estimate.low is None else f"{value} ({low} to {high})"


def table(page: Page) -> str:
    """Return the ranking as a table for the package booktabs."""
    metrics = page.ranked_headline
    rows = [["Model", *page.titles(metrics)]]
    rows += [[model.name, *(_figure(page, model, metric) for metric in metrics)] for model in page.models]
    if any(model.threshold is not None for model in page.models):
        rows[0].append("Threshold")
        for row, model in zip(rows[1:], page.models, strict=True):
            row.append(short(model.decision.printed_threshold))
    header, *body = (" & ".join(map(escaped, row)) + r" \\" for row in rows)
    caption = f"The models on {page.record.rows:,} {page.rows}, with {page.level} confidence intervals."
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def paragraph(page: Page) -> str:
    """Return the methods and results in plain text, with the report's id to check them by."""
    record, model, title = page.record, page.subject, page.title(page.deciding)
    classes = f"{len(record.classes):,} classes"
    if record.positive is not None:
        classes = f"{percent(record.baseline.prevalence)} {page.positives}"
    sentences = [f"We evaluated {counted(len(page.models), 'classifier')} on {record.rows:,} {page.rows} ({classes})."]
    if model.decision.source in _THRESHOLDS:
        sentences.append(_THRESHOLDS[model.decision.source])
    tests = {page.title(pair.metric): pair.method for pair in record.pairs if pair.metric in page.ranked_headline}
    if tests:
        methods = "; ".join(f"{metric}: {method}" for metric, method in tests.items())
        sentences.append(f"Differences were tested in pairs ({methods}), with Holm's adjustment.")
    figures = [f"{page.title(metric)} {_figure(page, model, metric)}" for metric in page.ranked_headline]
    sentences.append(f"{model.name} had {listed(figures)}, with {page.level} confidence intervals.")
    others = [standing for standing in page.standings.values() if standing.model != model.name]
    if worse := [standing.model for standing in others if standing.clearly_worse]:
        sentences.append(f"Its {title} was significantly better than that of {listed(worse, 8)}.")
    if rest := [standing.model for standing in others if not standing.clearly_worse]:
        sentences.append(f"Its {title} was not shown to be better than that of {listed(rest, 8, 'or')}.")
    sentences.append(
        f"The figures are from reportgen {record.provenance.versions.get('reportgen')}, report {record.id}."
    )
    return printable(" ".join(sentences)) + "\n"

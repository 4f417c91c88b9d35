"""The blocks of the history page. It leads with how the model in question has moved, and which rules have failed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from reportgen._util.wording import capital, counted, listed, number, shortened
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Figure, Heading, Lines, Paragraph, Table
from reportgen.record.builds import Build, has_another_threshold, like_with_like
from reportgen.record.core import Estimate
from reportgen.sections.tables import TREND_CAPTION

Row = Mapping[str, Any]  # a build, as the JSON output has it
_MOST_MODELS, _MOST_KEYS = 5, 3
_TITLES = {"f1": "F1", "roc_auc": "AUC"}


def _subject(row: Row) -> str:
    """Return the model that a build's report is about."""
    advice = row["recommendation"]
    if advice["choice"]:
        return str(advice["choice"]["model"])
    return str(advice["model"] or row["candidate"])


def followed(rows: Sequence[Row]) -> list[str]:
    """Return the latest build's model, and those that are in most builds."""
    counts = Counter(name for row in reversed(rows) for name in row["models"])
    return list(dict.fromkeys([_subject(rows[-1]), *(name for name, _ in counts.most_common())]))[:_MOST_MODELS]


class _Move(NamedTuple):
    """How a figure changed from a model's first build to its last."""

    fell: bool  # clearly
    sentence: str


def _has_value(build: Build, name: str, metric: str) -> bool:
    estimate = build.models.get(name, {}).get(metric)
    return estimate is not None and estimate.value is not None


def _is_clearly_above(upper: Estimate, lower: Estimate) -> bool:
    """Return whether one interval lies wholly above the other."""
    return upper.low is not None and lower.high is not None and upper.low > lower.high


def _move(builds: Sequence[Build], name: str, metric: str) -> _Move | None:
    measured = [build for build in builds if _has_value(build, name, metric)]
    if len(measured) < 2:
        return None
    pair = like_with_like(measured[0], measured[-1], name, metric)
    if pair is None:
        return None
    first, last, since = pair.before, pair.after, measured[0].time[:10]
    if pair.as_given:
        since += ", before any tuning of its threshold"
    elif metric == "f1" and has_another_threshold(measured[0], measured[-1], name):
        since += ", with another threshold"
    fell = _is_clearly_above(first, last)
    if fell:
        verb = "has clearly fallen"
    elif _is_clearly_above(last, first):
        verb = "has clearly risen"
    else:
        verb = "has gone"
    change = f"from {number(first.value)} to {number(last.value)}"
    return _Move(fell, f"The {_TITLES[metric]} of {name} {verb} {change} since {since}.")


def _on_moves(rows: Sequence[Row], builds: Sequence[Build]) -> list[str]:
    """Return a sentence on each of up to three models that fell, and one on the latest build's model if it did not."""
    falls, of_subject = [], []
    for name in followed(rows):
        moves = [move for metric in _TITLES if (move := _move(builds, name, metric))]
        if fall := next((move for move in moves if move.fell), None):
            falls.append(fall.sentence)
        elif moves and name == _subject(rows[-1]):
            of_subject.append(moves[0].sentence)
    return [*falls[:1], *of_subject, *falls[1:3]]


def answer(rows: Sequence[Row], builds: Sequence[Build], left_out: int) -> list[str]:
    """Return the sentences that lead the page, the headline first."""
    unused = [f"{counted(left_out, 'file')} could not be used."] if left_out else []
    if not rows:
        return ["There is no build to show.", *unused]
    sentences = _on_moves(rows, builds)
    if failed := rows[-1]["failed_rules"]:
        sentences.append(f"In the latest build, {rows[-1]['candidate']} fails {listed(failed, 3)}.")
    if rows[-1]["promise_held"] is False:
        sentences.append("In the latest build, the decision in use broke its promise.")
    span = f"from {builds[0].time[:10]} to {builds[-1].time[:10]}" if len(builds) > 1 else f"on {builds[0].time[:10]}"
    outcome = ""
    if any(row["rules"] for row in rows):
        failures = sum(not build.passed for build in builds)
        outcome = f"; {failures or 'none'} failed a rule"
    return [*sentences, f"{counted(len(builds), 'build')} {span}{outcome}.", *unused]


def blocks(rows: Sequence[Row], builds: Sequence[Build], skipped: Sequence[Mapping[str, str]]) -> Iterator[Block]:
    headline, *rest = answer(rows, builds, len(skipped))
    yield Paragraph(headline.removesuffix("."), "headline")
    if rest:
        yield Paragraph(" ".join(rest), "lead")
    if len(rows) > 1:
        yield Figure(("history",), TREND_CAPTION, "F1 and AUC of each model in each build.")
    if rows:
        yield _builds(Lines(rows[::-1]))
    if skipped:
        files = Lines(skipped)
        columns = [
            files.text("File", itemgetter("file")),
            files.text("Reason", lambda file: f"{capital(file['reason'])}."),
        ]
        yield Heading("Left out", detail="brief")
        yield Table("left_out", "Files that are damaged, edited, or not comparable with the rest.", columns)


def _builds(lines: Lines[Row]) -> Table:
    def metadata(key: str, row: Row) -> Cell:
        text = str(row["metadata"].get(key, ""))
        return Cell(shortened(text, 20), text)

    def figure(metric: str, row: Row) -> Cell:
        estimates = row["models"].get(_subject(row), {})
        return cells.decimal(estimates.get(metric, {}).get("value"))

    def rules(row: Row) -> Cell:
        if row["failed_rules"]:
            return cells.noted(
                Cell("Failed", tone="critical"), f"{row['candidate']} misses {listed(row['failed_rules'], 3)}"
            )
        return cells.noted(Cell("Passed"), f"by {row['candidate']}") if row["rules"] else Cell("no rules")

    def advice(row: Row) -> str:
        return shortened(row["headline"].rpartition(". ")[2] if row["failed_rules"] else row["headline"], 90)

    def promise(row: Row) -> Cell:
        if row["promise_held"] is None:
            return Cell()
        return Cell("Held") if row["promise_held"] else Cell("Broken", tone="critical")

    has_promises = any(row["promise_held"] is not None for row in lines.items)
    keys = Counter(key for row in lines.items for key in row["metadata"])
    columns = [
        lines.text("Time (UTC)", lambda row: cells.noted(Cell(row["time"][:10]), row["time"][11:16])),
        *(lines.text(key, partial(metadata, key), minor=True) for key, _ in keys.most_common(_MOST_KEYS)),
        lines.text("Advice", advice, "Recommendation"),
        lines.text("Model", _subject),
        *(lines.column(title, partial(figure, metric)) for metric, title in _TITLES.items()),
        lines.text("Rules", rules, "Rules passed"),
        *([lines.text("Promise", promise)] if has_promises else []),
        lines.text("Changed", lambda row: ", ".join(row["changed"]), minor=True),
        lines.text("Report", lambda row: Cell(links={kind.upper(): url for kind, url in row["links"].items()})),
    ]
    caption = (
        "The builds, latest first. F1 and AUC are those of the model in that row, at the threshold of its page one."
    )
    return Table("builds", caption, columns, style="dense stacked")

"""The history page leads with its answer: how the model in question has moved, and which rules have failed."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from reportgen._util.wording import capital, counted, listed, number, shortened
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Figure, Heading, Lines, Paragraph, Table
from reportgen.record.builds import Build, has_another_threshold, like_with_like
from reportgen.sections.tables import TREND_CAPTION

Row = Mapping[str, Any]  # a build, as the JSON output has it
_MOST_MODELS, _MOST_KEYS = 5, 3
_TITLES = {"f1": "F1", "roc_auc": "AUC"}


def _subject(row: Row) -> str:
    """Return the model that a build's report is about."""
    advice = row["recommendation"]
    return str(advice["choice"]["model"] if advice["choice"] else advice["model"] or row["candidate"])


def followed(rows: Sequence[Row]) -> list[str]:
    """Return the latest build's model, and those that are in most builds."""
    counts = Counter(name for row in reversed(rows) for name in row["models"])
    return list(dict.fromkeys([_subject(rows[-1]), *(name for name, _ in counts.most_common())]))[:_MOST_MODELS]


def _move(builds: Sequence[Build], name: str, metric: str) -> tuple[bool, str] | None:
    # A change from the first build to the last is called clear only where their intervals do not meet.
    known = [build for build in builds if (own := build.models.get(name, {}).get(metric)) and own.value is not None]
    if len(known) < 2 or (pair := like_with_like(known[0], known[-1], name, metric)) is None:
        return None
    first, last, since = pair.before, pair.after, known[0].time[:10]
    if pair.as_given:
        since += ", before any tuning of its threshold"
    elif metric == "f1" and has_another_threshold(known[0], known[-1], name):
        since += ", with another threshold"
    fell, rose = (
        (a.low if a.low is not None else -math.inf) > (b.high if b.high is not None else math.inf)
        for a, b in ((first, last), (last, first))
    )
    verb = "has clearly fallen" if fell else "has clearly risen" if rose else "has gone"
    return (
        fell,
        f"The {_TITLES[metric]} of {name} {verb} from {number(first.value)} to {number(last.value)} since {since}.",
    )


def answer(rows: Sequence[Row], builds: Sequence[Build], left_out: int) -> list[str]:
    """Return the sentences that lead the page, the headline first."""
    unused = [f"{counted(left_out, 'file')} could not be used."] if left_out else []
    if not rows:
        return ["There is no build to show.", *unused]
    moves = {name: [move for metric in _TITLES if (move := _move(builds, name, metric))] for name in followed(rows)}
    falls = [sentence for own in moves.values() for sentence in [sentence for fell, sentence in own if fell][:1]]
    own = moves[_subject(rows[-1])]
    sentences = [sentence for _, sentence in own[:1]] if not any(fell for fell, _ in own) else []
    sentences = [*falls[:1], *sentences, *falls[1:3]]
    if failed := rows[-1]["failed_rules"]:
        sentences.append(f"In the latest build, {rows[-1]['candidate']} fails {listed(failed, 3)}.")
    if rows[-1]["promise_held"] is False:
        sentences.append("In the latest build, the decision in use broke its promise.")
    span = f"from {builds[0].time[:10]} to {builds[-1].time[:10]}" if len(builds) > 1 else f"on {builds[0].time[:10]}"
    outcome = (
        f"; {sum(not each.passed for each in builds) or 'none'} failed a rule"
        if any(row["rules"] for row in rows)
        else ""
    )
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
    if (files := Lines(skipped)).items:
        columns = [
            files.text("File", itemgetter("file")),
            files.text("Reason", lambda each: f"{capital(each['reason'])}."),
        ]
        yield Heading("Left out", detail="brief")
        yield Table("left_out", "Files that are damaged, edited, or not comparable with the rest.", columns)


def _builds(lines: Lines[Row]) -> Table:
    def given(key: str) -> Column:
        return lines.text(
            key, lambda row: Cell(shortened(text := str(row["metadata"].get(key, "")), 20), text), minor=True
        )

    def figure(metric: str) -> Column:
        return lines.column(
            _TITLES[metric],
            lambda row: cells.decimal(row["models"].get(_subject(row), {}).get(metric, {}).get("value")),
        )

    def rules(row: Row) -> Cell:
        if row["failed_rules"]:
            return cells.noted(
                Cell("Failed", tone="critical"), f"{row['candidate']} misses {listed(row['failed_rules'], 3)}"
            )
        return cells.noted(Cell("Passed"), f"by {row['candidate']}") if row["rules"] else Cell("no rules")

    def advice(row: Row) -> str:
        return shortened(row["headline"].rpartition(". ")[2] if row["failed_rules"] else row["headline"], 90)

    def promise(row: Row) -> Cell:
        return {True: Cell("Held"), False: Cell("Broken", tone="critical"), None: Cell()}[row["promise_held"]]

    has_promises = any(row["promise_held"] is not None for row in lines.items)
    keys = Counter(key for row in lines.items for key in row["metadata"])
    columns = [
        lines.text("Time (UTC)", lambda row: cells.noted(Cell(row["time"][:10]), row["time"][11:16])),
        *(given(key) for key, _ in keys.most_common(_MOST_KEYS)),
        lines.text("Advice", advice, "Recommendation"),
        lines.text("Model", _subject),
        *map(figure, _TITLES),
        lines.text("Rules", rules, "Rules passed"),
        *([lines.text("Promise", promise)] if has_promises else []),
        lines.text("Changed", lambda row: ", ".join(row["changed"]), minor=True),
        lines.text("Report", lambda row: Cell(links={kind.upper(): url for kind, url in row["links"].items()})),
    ]
    caption = (
        "The builds, latest first. F1 and AUC are those of the model in that row, at the threshold of its page one."
    )
    return Table("builds", caption, columns, style="dense stacked")

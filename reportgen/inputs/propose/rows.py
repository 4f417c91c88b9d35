"""Recognisers of a table's tool, its truth, its ids, and the columns that name the models of a long table."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from reportgen.inputs import cells, limits
from reportgen.inputs.plan import Basis
from reportgen.inputs.profile import evidence
from reportgen.inputs.propose import names
from reportgen.inputs.propose.proposal import Clues, Proposal
from reportgen.inputs.table import matching
from reportgen.options import typed

_KEYS = (*names.OURS.id, *names.COMMON.id, names.NOT_MODELS)


def tools(clues: Clues, truth_elsewhere: bool) -> Iterator[Proposal]:
    for preference, tool in enumerate(names.TOOLS):
        marked = [matching(clues.columns.table.names, mark) for mark in tool.marks]
        if all(marked) and (not tool.proof or _borne_out(replace(clues, layout=tool), truth_elsewhere)):
            yield Proposal(tool, (), Basis.TOOL, "", preference)


def _borne_out(clues: Clues, truth_elsewhere: bool) -> bool:
    """In these layouts `label` is the prediction, though it is more often the truth."""
    table, options, tool = clues.columns.table, clues.options, clues.layout
    label, score = (matching(table.names, mark)[0] for mark in tool.marks[-2:])
    others = [name for name in table.names if name != label and not matching([name], tool.marks[-1], *_KEYS)]
    if options.score or options.prediction or matching(others, *names.OURS.prediction, *names.COMMON.prediction):
        return False
    if options.truth:
        truth_elsewhere = table.find(options.truth) != label
    elif matching(others, *names.OURS.truth, *names.COMMON.truth) or (others and (label, score) == ("Label", "Score")):
        truth_elsewhere = True
    answers = clues.columns[label]
    if not truth_elsewhere or tool.proof == "confidence":
        return truth_elsewhere and evidence.is_confidence(clues.columns[score], answers.labels, answers.distinct)
    scores = {cells.label_key(label): clues.columns[name] for label, name in clues.after(tool.prefix).items()}
    values = {label: column.values for label, column in scores.items()}
    return evidence.adds_to_one(list(scores.values())) and evidence.reproduces(values, answers.labels)


def truths(clues: Clues, only_labels: bool, submitted: Collection[str]) -> Iterator[Proposal]:
    """`submitted` holds the headers of the first file of predictions."""
    table = clues.columns.table
    if clues.options.truth:
        if (name := table.find(clues.options.truth)) in clues.free:
            yield Proposal(name, (name or "",), Basis.FLAG, "")
        return
    if several := clues.after(names.MULTILABEL_TRUTH):
        yield Proposal(several, tuple(several.values()), Basis.OUR_NAME, "", 2)
    # Beside a column called false, one called true is a class's probability too.
    outputs = matching(clues.free, *clues.layout.prediction, "true" if matching(clues.free, "false") else "")
    named = [each for each in clues.named("truth") if each.reading not in outputs]
    yield from named
    for weak in named if named and named[0].basis == Basis.COMMON_NAME else []:
        # Beside `gold` or `y`, a column called `label` may as well be the prediction.
        ours, theirs = (clues.columns[each.reading].labels for each in (named[0], weak))
        if (ours != theirs).any() and (np.mean(ours == theirs) > 0.5 or set(ours) == set(theirs)):
            yield replace(weak, basis=Basis.COMMON_NAME)
    rest = [name for name in clues.free if not matching([name], *_KEYS) and name not in clues.options.slice]
    unique = {name for name in rest if only_labels and clues.columns[name].distinct == len(clues.columns.rows)}
    rest = [name for name in rest if name not in unique] or rest
    if only_labels and len(rest) == 1:
        yield Proposal(rest[0], tuple(rest), Basis.VALUES, "")
    elif (
        only_labels
        and rest
        and all(clues.columns[name].share for name in rest)
        and set(rest) == set(submitted) - set(matching(submitted, *_KEYS)) - unique
    ):
        yield Proposal({name: name for name in rest}, tuple(rest), Basis.CLASS_NAMES, "")  # multilabel


def ids(clues: Clues) -> Iterator[Proposal]:
    folds = [
        name
        for name in matching(clues.free, *clues.layout.fold)
        if clues.columns[name].distinct < len(clues.columns.rows)
    ]
    return (each for each in clues.named("id") if each.reading not in folds)


def model_names(clues: Clues, truth: str | None, id_column: str | None) -> Iterator[Proposal]:
    table = clues.columns.table
    if given := tuple(dict.fromkeys(table.require(name, "--model-column") for name in clues.options.model_column)):
        yield Proposal(given, given, Basis.FLAG, "")
    varied = [name for name in matching(clues.free, *clues.layout.model) if clues.columns.whole(name).distinct > 1]
    if len(varied) == 2 and len({*zip(*(table.column(name).to_pylist() for name in varied), strict=True)}) == clues.columns.whole(varied[0]).distinct:  # fmt: skip  # noqa: E501
        varied.pop()  # the first tells them apart alone
    if varied:
        yield Proposal(tuple(varied), tuple(varied), Basis.TOOL, typed("model_column", *varied))
    for name in matching(clues.free, *names.COMMON.model):
        if not clues.columns[name].fractions and same_rows(clues, name, truth, id_column, slack=0.1):
            yield Proposal((name,), (name,), Basis.COMMON_NAME, typed("model_column", name))
    for name in table.partitions[:1]:
        if name in clues.free and (truth or id_column) and repeats_rows(clues, name, truth, id_column):
            yield Proposal((name,), (name,), Basis.VALUES, typed("model_column", name))


def _by_level(clues: Clues, name: str, column: str) -> list[list[str]]:
    levels, values = (clues.columns.whole(each).labels for each in (name, column))
    found: dict[str, list[str]] = {}
    for level, value in zip(levels.tolist(), values.tolist(), strict=True):
        found.setdefault(level, []).append(value)
    return list(found.values())


def same_rows(clues: Clues, name: str, truth: str | None, id_column: str | None, slack: float = 0) -> bool:
    """Whether each level of a column could hold the same rows, but for a share that some of them lack."""
    if id_column:
        return (
            clues.columns.whole(name).distinct == 1
            or clues.columns.whole(id_column).distinct < clues.columns.table.rows
        )
    counts = sorted(map(Counter, _by_level(clues, name, truth or name)), key=Counter.total)
    return counts[0].total() >= (1 - slack) * counts[-1].total() and (
        not truth or all(each <= counts[-1] for each in counts)
    )


def repeats_rows(clues: Clues, name: str, truth: str | None, id_column: str | None) -> bool:
    """Whether the levels of a column clearly do hold the same rows: the same ids, or the truth in the same order."""
    column, rows = clues.columns[name], clues.columns.table.rows
    if column.lists or column.distinct > min(limits.MODELS, rows // 8) or (column.distinct < 2 and rows < 2000):
        return False
    sizes = cells.level_sizes(clues.columns.table.column(name))
    if len(sizes) < 2 or sizes.min() < max(sizes.max(), 8) or not same_rows(clues, name, truth, id_column):
        return False
    keys = [other for other in clues.free if not clues.columns[other].fractions and other != name]
    for key in (
        [id_column]
        if id_column
        else [key for key in keys if clues.columns[key].distinct >= min(sizes[0], 500) / len(sizes)]
    ):
        parts = _by_level(clues, name, key)
        if len(set(parts[0])) == sizes[0] and all(set(part) == set(parts[0]) for part in parts):
            return True
    parts = _by_level(clues, name, truth) if truth and not id_column else [[]]
    return len(set(parts[0])) > 1 and all(part == parts[0] for part in parts)

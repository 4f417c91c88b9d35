"""This module holds recognisers of a table's tool, its truth, its ids, and the columns that name the models of a long
table.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.inputs import cells, limits
from reportgen.inputs.plan import Basis
from reportgen.inputs.profile import evidence, repeats
from reportgen.inputs.propose import names, relatives
from reportgen.inputs.propose.proposal import Clues, Proposal
from reportgen.inputs.table import matching
from reportgen.options.values import typed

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


def truths(clues: Clues, only_labels: bool, elsewhere: bool) -> Iterator[Proposal]:
    table = clues.columns.table
    if clues.options.truth:
        if (name := table.find(clues.options.truth)) in clues.free:
            yield Proposal(name, (name or "",), Basis.FLAG, "")
        return
    if several := clues.after(names.MULTILABEL_TRUTH):
        limits.check_labels(table.origin, len(several))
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
    divided = [name for _, name in clues.options.divisions]
    rest = [name for name in clues.free if not matching([name], *_KEYS) and name not in divided]
    unique = {name for name in rest if only_labels and clues.columns[name].distinct == len(clues.columns.rows)}
    rest = [name for name in rest if name not in unique] or rest
    if only_labels and len(rest) == 1:
        yield Proposal(rest[0], tuple(rest), Basis.VALUES, "")
    elif table.nameless and (only_labels or not elsewhere):
        columns = {name: clues.columns[name] for name in rest}
        few = [name for name, own in columns.items() if not own.fractions and 1 < own.distinct <= len(own.values) / 2]
        cuts = [
            name
            for name in few
            if any(relatives.follows(own, columns[name].values) for own in columns.values() if own.fractions)
        ]
        for name in [name for name in few if name not in cuts] or few:
            yield Proposal(name, (name,), Basis.VALUES, typed("truth", name))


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
    varied = [name for name in matching(clues.free, *clues.layout.model) if repeats.codes(table, name).any()]
    if len(varied) == 2:
        first, second = (repeats.codes(table, name).astype(np.int64) for name in varied)
        varied = varied[: 1 if len(np.unique(first * table.rows + second)) == first.max() + 1 else 2]
    if varied:
        yield Proposal(tuple(varied), tuple(varied), Basis.TOOL, typed("model_column", *varied))
    for name in matching(clues.free, *names.COMMON.model):
        if clues.columns[name].fractions or clues.columns[name].lists:
            continue
        if clues.options.run or repeats.could_repeat(table, name, truth, id_column):  # runs may differ in number
            yield Proposal((name,), (name,), Basis.COMMON_NAME, typed("model_column", name))
    for name in table.partitions[:1]:
        if name in clues.free and repeats.repeats_rows(clues.columns, name, truth, id_column, clues.free):
            yield Proposal((name,), (name,), Basis.VALUES, typed("model_column", name))

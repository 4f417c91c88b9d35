"""Checks that a model calls the classes what the truth calls them, and suggests a --map where it does not."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen._util.wording import listed, natural_key, quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.load.blocks import BLANK, Matrix, RawModel
from reportgen.inputs.load.classes import column_classes, counts_of
from reportgen.inputs.plan import Doubt
from reportgen.inputs.predictions import Levels
from reportgen.options.values import Options, typed
from reportgen.stats.arrays import Array, first_highest


def doubts(model: RawModel, truth: Levels, options: Options) -> Iterator[Doubt]:
    classes = {cells.label_key(text): text for text in sorted(counts_of(truth), key=natural_key)}
    named = column_classes(model, options)
    if isinstance(model.scores, Matrix) and len(named) == len(model.scores.values):
        yield from _columns(model, named, model.scores.values, truth, classes, options)
    if isinstance(model.labels, Levels):
        yield from _labels(model, model.labels, truth, classes, {cells.label_key(name) for name in named})


def _flags(renames: dict[str, str]) -> str:
    shown = [f"{old}={new}" for old, new in renames.items() if cells.label_key(old) != cells.label_key(new)]
    return typed("map", *shown[:12]) + (" and so on" if len(shown) > 12 else "")


def _stands_for(answers: Sequence[str], codes: Array, truth: Levels, wanted: Sequence[str]) -> dict[str, str]:
    """Map an answer to the wanted true class most of whose rows get it. Empty `answers` are passed over."""
    renames = {}
    for name in wanted[:50]:
        given = Counter(codes[truth.codes == truth.names.index(name)].tolist())
        code, count = given.most_common(1)[0]
        if count > given.total() / 2 and answers[code] and count > np.count_nonzero(codes == code) / 3:
            renames[answers[code]] = name
    return renames


def _lone_and_alike(ours: dict[str, str], theirs: dict[str, str]) -> bool:
    return len(ours) == len(theirs) == 1 and cells.is_whole(*ours) == cells.is_whole(*theirs)


def _labels(
    model: RawModel, labels: Levels, truth: Levels, classes: dict[str, str], scored: set[str]
) -> Iterator[Doubt]:
    predicted = {cells.label_key(text): text for text in sorted(counts_of(labels), key=natural_key) if text != BLANK}
    if not predicted.keys() - classes.keys() or _lone_and_alike(classes, predicted):
        return
    place = f"{model.origin}, column {quoted(model.columns.prediction)}"
    both = (
        f"{place}: the predicted labels ({sample(predicted.values())}) and the true ones ({sample(classes.values())})"
    )
    in_order = dict(zip(predicted.values(), classes.values(), strict=False)) if len(predicted) == len(classes) else {}
    foreign = [text if cells.label_key(text) not in classes and text != BLANK else "" for text in labels.names]
    renames = _stands_for(foreign, labels.codes, truth, [text for key, text in classes.items() if key not in predicted])
    if not predicted.keys() & classes.keys():
        likely = in_order if in_order and len(renames) != len(classes) else renames
        example = _flags(likely) or "--map FROM=TO"
        cure = (
            f"Say which is which, as in {example}, once you have checked it. If the column holds scores, name it with"
            " --score."
        )
        yield Doubt(f"{both} do not overlap.", cure, settles=True)
    elif in_order and len(classes) > 1 and all(map(cells.is_whole, classes | predicted)):
        steps = {int(cells.label_key(new)) - int(cells.label_key(old)) for old, new in in_order.items()}
        if steps in ({1}, {-1}) or (set(classes | predicted) == {"-1", "0", "1"} and len(classes) == 2):
            by_rows = _stands_for(labels.names, labels.codes, truth, list(classes.values()))
            cure = f"If they are, pass {_flags(by_rows if len(by_rows) == len(classes) else in_order)}."
            yield Doubt(f"{both} look like two numberings of the same classes.", cure, settles=True)
    renames = {
        old: new for old, new in renames.items() if cells.label_key(old) not in scored and counts_of(labels)[old] > 2
    }
    if renames:
        cause = (
            f"{place}: {sample(renames)} counted as wrong, but may stand for {sample(renames.values())}, never"
            " predicted."
        )
        yield Doubt(cause, f"If so, pass {_flags(renames)}.")


def _columns(
    model: RawModel, named: Sequence[str], values: Array, truth: Levels, classes: dict[str, str], options: Options
) -> Iterator[Doubt]:
    scored = {cells.label_key(name): name for name in named}
    extra = [name for key, name in scored.items() if key not in classes]
    lacking = [text for key, text in classes.items() if key not in scored]
    # Bare numbers from 0 may be positions even where every true label is among them.
    unsure = list(model.columns.class_scores.values()) == list(named) and extra[:1] == ["0"] and len(named) > 2
    if not extra or not (lacking or (unsure and not options.classes)) or _lone_and_alike(classes, scored):
        return
    cause = (
        f"{model.origin}: the columns {sample(model.columns.class_scores.values() or named)} name the classes"
        f" {sample(named)}, but the true labels are {sample(classes.values())}."
    )
    numbered = sorted(scored, key=natural_key) == list(map(str, range(len(scored)))) and len(scored) > 1
    by_position = set(classes) <= set(map(str, range(len(scored))))
    renames = _stands_for([name if name in extra else "" for name in named], first_highest(values)[1], truth, lacking)
    if by_position and not numbered:  # as mljar saves the truth
        renames = {name: str(at) for at, name in enumerate(named)}
    elif numbered and len(scored) == len(classes) and len(renames) < len(classes):
        renames = dict(zip(sorted(named, key=natural_key), classes.values(), strict=True))
    ways = [f"rename them, as in {_flags(renames) or '--map FROM=TO'}"]
    if numbered:
        ways.append("give their order with --classes")
    cure = f"Columns bind to classes by name: {listed(ways, 2, 'or')}. If each is a model, name them with --score."
    yield Doubt(cause, cure, settles=len(extra) == len(scored) or numbered or bool(renames))

"""A decision's answers for new predictions."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.engine.labelling import USUAL_THRESHOLD, reaches
from reportgen.engine.recipes import Said, Shape, follow
from reportgen.inputs import cells, keys
from reportgen.inputs.reading import Reading
from reportgen.inputs.sources import resolve
from reportgen.inputs.table import Column, Table
from reportgen.options.settings import settle
from reportgen.options.values import Options
from reportgen.record.core import Output
from reportgen.record.decision_file import ANSWER, DecisionFile, Line
from reportgen.shipping.finding import Located, locate, missing_model, open_input
from reportgen.shipping.scoring import Scored, score
from reportgen.stats.arrays import Array
from reportgen.stats.platt import calibrated, log_odds

_FROM_THE_DECISION = ("map", "missing", "blank_is_wrong", "classes", "against_rest")


@dataclass(frozen=True)
class Answers:
    """The answers for one batch of rows."""

    table: pa.Table
    index: Any  # of a pandas input


@dataclass(frozen=True)
class _Batch:
    origin: str
    ids: Column | None
    index: Any
    scored: dict[str, Scored]  # by model


def answers(decision: DecisionFile, inputs: object, given: Mapping[str, Any]) -> Iterator[Answers]:
    """Yield the answers a batch at a time, in the order of the input. `given` holds options for reading it."""
    carried = {name: decision.options[name] for name in _FROM_THE_DECISION if name in decision.options}
    options = settle({**carried, "positive": decision.positive, **given}).options
    with ExitStack() as stack:
        reading = Reading(options, Path(), stack.enter_context(ThreadPoolExecutor(1)))
        sources = resolve(inputs, Path(), (), False, [])
        wanted = [source for source in sources if source.name in (output.model for output in decision.outputs)]
        if len(wanted) == len(decision.outputs):
            sources = wanted
        opened = [open_input(source, decision, reading, stack) for source in sources]
        located = [locate(output, opened, decision, options) for output in decision.outputs]
        is_one_table = all(place.opened is located[0].opened and not place.model_columns for place in located)
        if is_one_table or len(located) == 1:
            batches = _batches(located, decision.outputs, decision, options)
        else:
            pairs = zip(located, decision.outputs, strict=True)
            by_model = [list(_batches([place], [output], decision, options)) for place, output in pairs]
            batches = iter([_joined(by_model)])
        for batch in batches:
            columns = {} if batch.ids is None else {"id": batch.ids}
            yield Answers(pa.table(columns | _answer(decision, batch)), batch.index)


def _batches(
    located: Sequence[Located], outputs: Sequence[Output], decision: DecisionFile, options: Options
) -> Iterator[_Batch]:
    """Read the models that share one table."""
    first, is_first = located[0], True
    for batch in first.opened.batches([name for place in located for name in place.needed]):
        scored, table = {}, None
        for place, output in zip(located, outputs, strict=True):
            table = place.rows_of(batch, output.model)
            if table is not None:
                scored[output.model] = score(table, place.columns, output, decision, options, is_first)
        if table is not None:
            is_first = False
            yield _Batch(table.origin, _ids(table, first.id), table.index, scored)
    if is_first:
        raise missing_model(first.opened.source.origin, outputs[0].model, ())


def _ids(table: Table, name: str | None) -> Column | None:
    return None if name is None else cells.flat(table.column(name))


def _joined(by_model: Sequence[Sequence[_Batch]]) -> _Batch:
    """Pair the rows of a combination's parts, by id or else by position, in the order of the first."""
    first, *others = map(_whole, by_model)
    scored = dict(first.scored)
    for other in others:
        [(model, other_scored)] = other.scored.items()
        rows = _count(first)
        if first.ids is not None and other.ids is not None:
            our_ids, their_ids = (ids.cast(pa.string()) for ids in (first.ids, other.ids))
            places = keys.positions(our_ids, their_ids)
            if (places < 0).any() or pc.count_distinct(their_ids).as_py() < len(their_ids):
                raise InputError(
                    f"{other.origin}: {quoted(model)} needs exactly one row for each id in {first.origin}."
                )
            other_scored = other_scored.take(places)
        elif _count(other) != rows:
            raise InputError(
                f"{other.origin}: it has {_count(other):,} rows, but {first.origin} has {rows:,}. Add ids."
            )
        scored[model] = other_scored
    return _Batch(first.origin, first.ids, first.index, scored)


def _count(batch: _Batch) -> int:
    """Return the number of rows."""
    arrays = (array for scored in batch.scored.values() for array in vars(scored).values())
    return int(next(array for array in arrays if array is not None).shape[-1])


def _whole(batches: Sequence[_Batch]) -> _Batch:
    """Concatenate one model's batches."""
    first = batches[0]
    [model] = first.scored
    by_field = zip(*(vars(batch.scored[model]).values() for batch in batches), strict=True)
    scored = Scored(*(None if parts[0] is None else np.concatenate(parts, -1) for parts in by_field))
    ids = None
    if first.ids is not None:
        id_table = pa.concat_tables(pa.table({"id": batch.ids}) for batch in batches)
        ids = cells.flat(id_table["id"])
    return _Batch(first.origin, ids, first.index, {model: scored})


def _answer(decision: DecisionFile, batch: _Batch) -> dict[str, Any]:
    """Return the columns of a batch's answers, by name."""
    passed_on = None
    if recipe := decision.combination:
        said = {part.model: _said(batch, part.model, part.reads) for part in recipe.parts}
        scores, passed_on = follow(recipe, said, Shape(decision.task, len(decision.classes), decision.positive_code))
        scored = Scored(scores, labels=None, highest=scores.argmax(0), confidence=None)
        is_probability = True
    else:
        output = decision.outputs[0]
        scored = batch.scored[output.model]
        is_probability = output.gives == "probabilities" and not output.reversed
    labels = _labels(decision, scored, batch.origin)
    probabilities = scored.scores if is_probability else None
    if decision.task == "multilabel":
        columns = _of_several_labels(decision, labels, probabilities)
    else:
        columns = _of_one_class(decision, labels, probabilities, scored.confidence, batch.origin)
    return columns if passed_on is None else columns | {"passed_on": passed_on}


def _said(batch: _Batch, model: str, reads: str) -> Said:
    scored = batch.scored[model]
    if reads != "confidence" and scored.scores is not None:
        return Said(scored.scores)
    if reads == "confidence" and scored.confidence is not None and scored.labels is not None:
        return Said(scored.confidence, scored.labels)
    raise _lacks(batch.origin, model, "labels with a confidence" if reads == "confidence" else reads)


def _lacks(origin: str, model: str, what: str) -> InputError:
    return InputError(f"{origin}: the decision needs the {what} of {quoted(model)}. Save them as for the report.")


def _labels(decision: DecisionFile, scored: Scored, origin: str) -> Array:
    """Return a class code for each row or, with several labels, a mark for each label and row."""
    cuts, positive = decision.cuts, decision.positive_code
    if decision.labels_from == "saved":
        if scored.labels is not None:
            return scored.labels
        if not decision.outputs[0].has_usual_labels:
            raise _lacks(origin, decision.model, "predicted labels")
        cuts = [] if decision.task == "multiclass" else [USUAL_THRESHOLD] * len(decision.targets)
    if not cuts and scored.highest is not None:
        return scored.highest
    if not cuts or scored.scores is None:
        raise _lacks(origin, decision.model, "scores")
    flags = np.array([reaches(cut, scores) for cut, scores in zip(cuts, scored.scores, strict=True)])
    if positive is None:
        return flags
    is_second_class = flags[0] if positive == 1 else ~flags[0]
    return np.asarray(is_second_class).view(np.int8)


def _calibrated(probabilities: Array, line: Line | None) -> Array:
    return probabilities if line is None else calibrated(log_odds(probabilities), line.intercept, line.slope)


def _of_one_class(
    decision: DecisionFile,
    labels: Array,
    probabilities: Array | None,
    saved_confidence: Array | None,
    origin: str,
) -> dict[str, Any]:
    positive = decision.positive_code
    no_class = labels == len(decision.classes)
    codes = pa.array(labels, mask=no_class) if no_class.any() else pa.array(labels)
    columns = {"label": pa.DictionaryArray.from_arrays(codes, decision.classes, safe=False)}
    confidence = saved_confidence if probabilities is None or decision.labels_from == "saved" else None
    if confidence is None and probabilities is not None and (positive is None or decision.refer_under is not None):
        top = probabilities.max(0)
        confidence = top if positive is None else np.where(labels == positive, top, 1 - top)
    if probabilities is not None and decision.positive is not None:
        columns["probability"] = _calibrated(probabilities[0], decision.calibration.get(decision.positive))
    elif confidence is not None:
        chance_of_right = _calibrated(confidence, decision.calibration.get(ANSWER))
        columns["probability"] = (
            chance_of_right if positive is None else np.where(labels == positive, chance_of_right, 1 - chance_of_right)
        )
    if decision.refer_under is not None:
        if confidence is None:
            raise _lacks(origin, decision.model, "confidence")
        columns["refer"] = ~reaches(decision.refer_under, confidence)
    return columns


def _of_several_labels(decision: DecisionFile, flags: Array, probabilities: Array | None) -> dict[str, Any]:
    _, flagged_labels = np.nonzero(flags.T)
    starts = np.append(0, np.cumsum(flags.sum(0)))
    sets = pa.LargeListArray.from_arrays(starts, pa.array(decision.classes).take(flagged_labels))
    columns = {"label": pc.binary_join(sets, "|")}
    columns |= {f"label_{name}": marks for name, marks in zip(decision.classes, flags, strict=True)}
    if probabilities is not None:
        for name, values in zip(decision.classes, probabilities, strict=False):
            columns[f"probability_{name}"] = _calibrated(values, decision.calibration.get(name))
    return columns

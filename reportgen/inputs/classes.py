"""Settles the classes and the positive one, and binds each model's labels and scores to them by name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.errors import InputError, nearest
from reportgen.inputs import cells, limits
from reportgen.inputs.blocks import Block, Matrix, RawModel
from reportgen.options import Options
from reportgen.predictions import Levels, Model
from reportgen.stats.arrays import Array, code_type, first_highest
from reportgen.wording import counted, listed, natural_key, quoted, sample

_NATURAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))  # false and true have the keys 0 and 1


@dataclass(frozen=True)
class Spelling:
    """Which spellings are one label."""

    keep_case: bool
    apart: frozenset[str]  # labels that have probability columns of their own in more than one case

    def key(self, text: str) -> str:
        folded = cells.label_key(text, self.keep_case)
        return cells.label_key(text, True) if folded in self.apart else folded


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    index: dict[str, int]  # by key
    positive: int | None
    spelling: Spelling
    rarest: str  # a sentence that points at a label rare enough to be a slip, for messages

    def find(self, text: str) -> int:
        return self.index[self.spelling.key(text)]

    def codes(self, levels: Levels) -> Array:
        # A level may have lost all its rows to --drop-incomplete, and so be no class.
        mapping = [self.index.get(self.spelling.key(text), 0) for text in levels.names]
        result: Array = np.array(mapping, code_type(len(self.names)))[levels.codes]
        return result


def _counts(levels: Levels) -> Counter[str]:
    counts = np.bincount(levels.codes, minlength=len(levels.names))
    return Counter({name: int(count) for name, count in zip(levels.names, counts, strict=True) if count})


def _column_classes(model: RawModel, options: Options) -> Sequence[str]:
    return (model.scores.names or options.classes) if isinstance(model.scores, Matrix) else ()


def settle_classes(
    holders: Sequence[Block], models: Sequence[RawModel], options: Options, notices: list[str]
) -> Classes:
    """`holders` are the blocks that have the truth."""
    truths, origin = [block.shared["truth"] for block in holders], holders[0].origin
    folded = [Counter(cells.label_key(name) for name in _column_classes(model, options)) for model in models]
    spelling = Spelling(
        options.keep_case, frozenset(key for counts in folded for key, count in counts.items() if count > 1)
    )
    true_counts = [_counts(truth) for truth in truths]
    true_keys = {spelling.key(text) for text in true_counts[0]}
    labelled = [(model, _counts(model.labels)) for model in models if isinstance(model.labels, Levels)]
    for model, counts in labelled:
        _check_labels(model, {spelling.key(text): text for text in counts}, true_keys, true_counts[0])
    for model in models:
        _check_columns(
            model, {spelling.key(name): name for name in _column_classes(model, options)}, true_keys, true_counts[0]
        )
    from_columns = Counter(name for model in models for name in _column_classes(model, options))
    names = _names([*true_counts, *(counts for _, counts in labelled), from_columns], spelling, notices)
    limits.check_count(origin, len(names), limits.CLASSES, "classes", "Check the columns of labels.")
    for model in models:
        if isinstance(model.scores, Matrix) and not _column_classes(model, options):
            _add_positions(model, len(model.scores.values), names, truths[0].from_strings)
    positive = None
    predicted = [(model.origin, model.columns.prediction, counts) for model, counts in labelled]
    rarest = _rarest([(origin, holders[0].headers["truth"], true_counts[0]), *predicted], spelling)
    if len(names) <= 2:
        lone = {spelling.key(found[0]) for model in models if len(found := _column_classes(model, options)) == 1}
        positive = _positive(names, lone, options.positive, spelling, origin)
    elif options.positive is not None:
        raise InputError(
            f"{origin}: --positive needs two classes, but there are {len(names)}: {sample(names.values(), 10)}."
            f"{rarest} For more than two classes, leave out --positive."
        )
    if doubtful := [name for name in names.values() if name.lower() in cells.NOT_A_WORD]:
        notices.append(f"{sample(doubtful)} is read as a class. If it marks a missing value, empty those cells.")
    order = sorted(names, key=natural_key)
    return Classes(
        tuple(names[key] for key in order),
        {key: at for at, key in enumerate(order)},
        None if positive is None else order.index(positive),
        spelling,
        rarest,
    )


def _rarest(columns: Sequence[tuple[str, str | None, Counter[str]]], spelling: Spelling) -> str:
    totals: Counter[str] = Counter()
    for _, _, counts in columns:
        totals.update({spelling.key(text): count for text, count in counts.items()})
    found = (
        (totals[spelling.key(text)], text, count, origin, column)
        for origin, column, counts in columns
        for text, count in counts.items()
    )
    _, text, count, origin, column = min(found, key=lambda entry: entry[:2])
    if 10 * totals[spelling.key(text)] > max(totals.values()) > 30:
        return ""
    return f" If {quoted(text)} is a slip ({counted(count, 'row')} in {origin}, column {quoted(column)}), correct it."


def _names(columns: list[Counter[str]], spelling: Spelling, notices: list[str]) -> dict[str, str]:
    """Each class takes its commonest spelling in the first column that has it, which is the truth."""
    names: dict[str, str] = {}
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for at, counts in enumerate(columns):
        in_column = Counter(map(spelling.key, counts))
        for text in sorted(counts, key=lambda text: (-counts[text], text != text.strip(), text.swapcase())):
            key = spelling.key(text)
            is_number = cells.is_whole(key) and not text.strip().isalpha()
            names.setdefault(key, key if is_number else text.strip())
            # 1, 1.0 and True from different tools are no news, and neither is the case of a header.
            if in_column[key] > 1 or not (cells.is_whole(key) or at == len(columns) - 1):
                seen[key].add(text)
    merged = [
        f"{sample(sorted(texts))} as {quoted(names[key])}" for key, texts in sorted(seen.items()) if len(texts) > 1
    ]
    if merged:
        notices.append(f"Labels were merged: {listed(merged, 4)}. To keep different case apart, pass --keep-case.")
    return names


def _check_labels(model: RawModel, found: dict[str, str], true_keys: set[str], truth: Iterable[str]) -> None:
    place = f"{model.origin}, column {quoted(model.columns.prediction)}"
    both = f"the predicted labels ({sample(sorted(found.values()))}) and the true ones ({sample(sorted(truth))})"
    if not found.keys() & true_keys and not (len(true_keys) == len(found) == 1 and _same_kind(*true_keys, *found)):
        raise InputError(
            f"{place}: {both} do not overlap. Write both the same way; if the column holds scores, name it with"
            " --score."
        )
    if len(true_keys) > 1 and all(map(cells.is_whole, true_keys | found.keys())):
        ours, theirs = ({int(key) for key in keys} for keys in (true_keys, found))
        shifted = any({value + step for value in theirs} == ours for step in (1, -1))
        if shifted or (ours | theirs == {-1, 0, 1} and len(ours) == len(theirs) == 2):
            raise InputError(f"{place}: {both} look like two numberings of the same classes. Write both the same way.")


def _same_kind(first: str, second: str) -> bool:
    return cells.is_whole(first) == cells.is_whole(second)


def _check_columns(model: RawModel, found: dict[str, str], true_keys: set[str], truth: Iterable[str]) -> None:
    if not found or (len(true_keys) == len(found) == 1 and _same_kind(*true_keys, *found)):
        return
    positions = len(found) > 1 and found.keys() == set(map(str, range(len(found))))
    if not found.keys() & true_keys or (positions and true_keys - found.keys() and found.keys() - true_keys):
        cure = "Name them proba_<class>, or give their order with --classes" if positions else "Write both the same way"
        raise InputError(
            f"{model.origin}: the probability columns name the classes {sample(found.values())}, but the true labels"
            f" are {sample(sorted(truth))}. Columns bind to classes by name. {cure}. If each column is a model, name"
            " them with --score."
        )


def _add_positions(model: RawModel, width: int, names: dict[str, str], text_in_memory: bool) -> None:
    """A list without names is read only where its order cannot be in doubt."""
    positions = [str(at) for at in range(width)]
    # Past ten classes, a model fitted on numbers kept as text has them in another order: 1, 10, 11, 2.
    # Without a 0, the classes may as well be numbered from 1.
    if names.keys() <= set(positions) and (width <= 10 or not text_in_memory) and (width == 2 or "0" in names):
        for key in positions:
            names.setdefault(key, key)
    elif len(names) != width or not (
        names.keys() == {"no", "yes"} or all(len(key.lstrip("-")) == 1 and cells.is_whole(key) for key in names)
    ):
        raise InputError(
            f"{model.origin}: each row has {width} scores, but nothing says which class each is for; the labels are"
            f" {sample(names.values(), 10)}. Give their order with --classes, once for each (in Python,"
            " classes=model.classes_)."
        )


def _positive(names: dict[str, str], lone: set[str], given: str | None, spelling: Spelling, origin: str) -> str:
    """The key of the positive class. Completes `names` where the rows show one class only."""
    wanted = None if given is None else spelling.key(given)
    by_lower = {key.lower(): key for key in names}
    for negative, positive in _NATURAL_PAIRS:
        if by_lower.keys() <= {negative, positive} and len(by_lower) == len(names):
            words = any(name.isalpha() for name in names.values())
            for key in (negative, positive):
                if key not in by_lower:
                    names[key] = {"0": "false", "1": "true"}.get(key, key) if words else key
            wanted = wanted or by_lower.get(positive, positive)
            break
    if wanted is None and len(lone) == 1:
        wanted = next(iter(lone))
    if wanted is None:
        example = sorted(names.values())[-1]
        raise InputError(
            f"{origin}: the classes are {sample(sorted(names.values()))}, and nothing says which is positive. Name it,"
            f" as in --positive {quoted(example)}."
        )
    if wanted not in names and len(names) == 2:
        raise InputError(
            f"--positive: there is no class {quoted(given)}. {nearest(given or '', names.values(), 'classes')}"
        )
    names.setdefault(wanted, (given or "").strip())
    if len(names) == 1:
        names[f"not {wanted}"] = f"not {names[wanted]}"
    return wanted


def bind(model: RawModel, classes: Classes, options: Options, notices: list[str]) -> Model:
    labels = classes.codes(model.labels) if isinstance(model.labels, Levels) else None
    if isinstance(model.scores, Matrix):
        return _bind_columns(model, model.scores.values, labels, classes, options, notices)
    scores = model.scores
    if classes.positive is None:
        column = quoted(model.columns.score or model.columns.confidence)
        if labels is None:
            raise InputError(
                f"{model.origin}, column {column}: one score cannot describe {len(classes.names)} classes"
                f" ({sample(classes.names)}).{classes.rarest} For more than two classes, give a proba_<class>"
                " column for each."
            )
        if scores is not None or model.confidence is not None:
            notices.append(
                f"{model.origin}: {column} is not used, since one score cannot describe {len(classes.names)} classes."
            )
        return Model(model.name, None, labels)
    if model.confidence is not None:
        if labels is None:
            raise InputError(
                f"{model.origin}: {quoted(model.columns.confidence)} is the probability of the predicted class, which"
                " is not saved. Name it with --prediction."
            )
        scores = np.where(labels == classes.positive, model.confidence, _complement(model.confidence))
    return Model(
        model.name, None if scores is None else scores[None], labels, scores is not None and _in_unit_range(scores)
    )


def _in_unit_range(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)


def _complement(probability: Array) -> Array:
    """1 - p, without the dust that would put 1 - 0.9 below a threshold of 0.1."""
    rest = 1 - probability
    short = np.round(rest.astype(float), np.finfo(rest.dtype).precision).astype(rest.dtype)
    return np.where(np.abs(short - rest) <= np.finfo(rest.dtype).eps / 4, short, rest)


def _bind_columns(
    model: RawModel, values: Array, labels: Array | None, classes: Classes, options: Options, notices: list[str]
) -> Model:
    named = _column_classes(model, options)
    order = [classes.find(name) for name in named] if named else list(range(len(classes.names)))
    if len(order) != len(values) or len(set(order)) < len(order):
        raise InputError(
            f"{model.origin}: each row has {len(values)} scores, for the classes {sample(named or classes.names, 10)}."
            " Give exactly one for each class."
        )
    in_range = _in_unit_range(values)
    probability, total = in_range, None
    if len(values) > 1:
        sums = values.sum(0, dtype=float)
        worst, allowed = float(sums[np.argmax(np.abs(sums - 1))]), _rounding_allowance(values)
        if abs(worst - 1) > allowed and (probability or np.median(np.abs(sums - 1)) <= allowed):
            probability, total = False, worst
    if classes.positive is not None:
        if classes.positive in order and len(values) == 2 and not in_range and _are_logits(values):
            at = order.index(classes.positive)
            notices.append(
                f"{model.origin}: its two columns are raw scores, such as logits, so its score is the positive"
                " class's minus the other's."
            )
            return Model(model.name, values[[at]] - values[[1 - at]], labels)
        if classes.positive in order:
            return Model(
                model.name, values[[order.index(classes.positive)]], labels, probability, probability_sum=total
            )
        if not probability:
            raise InputError(
                f"{model.origin}: its scores are for {quoted(named[0])}, not for the positive class. Save the positive"
                " class's, or change --positive."
            )
        notices.append(
            f"{model.origin}: the probability of {quoted(classes.names[classes.positive])} is taken as 1 minus that of"
            f" {quoted(named[0])}."
        )
        return Model(model.name, _complement(values), labels, True)
    lacking = (
        [name for at, name in enumerate(classes.names) if at not in set(order)]
        if len(order) < len(classes.names)
        else []
    )
    if lacking and (not probability or len(values) == 1):
        raise InputError(
            f"{model.origin}: there is no probability column for {sample(lacking)}.{classes.rarest} Give a column"
            " for each class."
        )
    if lacking:
        notices.append(
            f"{model.origin}: there is no probability column for {sample(lacking)}; the others add up to 1, so it is"
            " taken as 0."
        )
    argmax = labels is None and probability
    if argmax:
        labels = np.array(order, code_type(len(classes.names)))[first_highest(values)[1]]
    return Model(model.name, _in_class_order(values, order, len(classes.names)), labels, probability, argmax, total)


def _are_logits(values: Array) -> bool:
    """Percentages, log probabilities, or a margin and its negative are not: there either column tells all."""
    spread, own = (np.subtract(*np.quantile(part, [0.9, 0.1])) for part in (values.sum(0), values[0]))
    logs = np.abs(np.logaddexp(*values)) < 0.02
    return bool(spread > 0.05 * own and logs.mean() < 0.9)


def _rounding_allowance(values: Array) -> float:
    """How far from 1 a row may add up: half a unit in the last saved decimal for each class, within reason."""
    head = values[:, :200].astype(float)
    digits = next((digits for digits in (2, 3, 4, 5) if np.allclose(head, head.round(digits), rtol=0, atol=1e-7)), 6)
    return min(max(len(values) * 0.5 * 10.0**-digits, 0.01), 0.1) + 1e-6


def _in_class_order(values: Array, order: list[int], count: int) -> Array:
    if order == list(range(count)):
        return values
    arranged = np.zeros((count, values.shape[1]), values.dtype)
    arranged[order] = values
    return arranged


def bind_multilabel(model: RawModel) -> Model:
    scores = model.scores.values if isinstance(model.scores, Matrix) else None
    labels = model.labels.values == 1 if isinstance(model.labels, Matrix) else None
    return Model(model.name, scores, labels, scores is not None and _in_unit_range(scores))

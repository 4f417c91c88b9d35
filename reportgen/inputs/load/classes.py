"""Settles the classes and the positive one. The truth decides them; a model's stray answer adds none."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import counted, listed, natural_key, quoted, sample
from reportgen.inputs import cells, limits
from reportgen.inputs.load.blocks import BLANK, Block, Matrix, RawModel
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import Doubt, OpenPositive, which_positive
from reportgen.inputs.predictions import Levels
from reportgen.inputs.profile import evidence
from reportgen.options.values import Options, typed
from reportgen.stats.arrays import Array, code_type

_COMPARED_ROWS = 20_000
_NO_LABEL = re.compile(
    r"un(known|label+ed|sure|certain|clear|decided|determined|resolved|rated|reviewed|verified)|unk|missing|pending|tb[dc]"
    r"|inconclusive|indeterminate|censored|skip(ped)?|ignored?|(not|no)[\W_]?(label+ed|label|known|sure|reviewed)|\?+"
)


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
    index: dict[str, int]  # by key; under --against-rest, several keys share the negative class
    positive: int | None
    spelling: Spelling
    hint: str  # a sentence that points at a true label which may be no class, for messages
    suspects_a_gap: bool = False  # the hint takes that label for a missing one

    @property
    def keys(self) -> list[str]:
        """One key for each class."""
        return list(self.index) if len(self.index) == len(self.names) else list(map(cells.label_key, self.names))

    def find(self, text: str) -> int:
        """Return a label's code. One that is no class gets the code after the last class."""
        return self.index.get(self.spelling.key(text), len(self.names))

    def codes(self, levels: Levels | Matrix) -> Array:
        if isinstance(levels, Matrix):  # of several labels in each row
            return np.asarray(levels.values == 1)
        class_of_level = np.array([self.find(name) for name in levels.names], code_type(len(self.names)))
        return np.asarray(class_of_level.take(levels.codes))


def counts_of(levels: Levels) -> Counter[str]:
    counts = levels.counts or np.bincount(levels.codes, minlength=len(levels.names))
    return Counter({name: int(count) for name, count in zip(levels.names, counts, strict=True) if count})


def column_classes(model: RawModel, options: Options) -> Sequence[str]:
    """Return the class of each column of scores, where its header or --classes says so."""
    if not isinstance(model.scores, Matrix):
        return ()
    named, given = model.scores.names or (), [cells.label_key(name) for name in options.classes]
    if len(named) != len(given) or set(named) != set(map(str, range(len(named)))):
        return named or options.classes
    # `DataFrame(predict_proba(X))` numbers its columns, whatever the classes are.
    if set(given) == set(named) and given != sorted(given, key=int):
        raise InputError(
            f"{model.origin}: its columns {sample(named)} could be positions or classes, and --classes gives another"
            " order. Leave out --classes if they are classes; if they are positions, rename them with --map."
        )
    return [options.classes[int(name)] for name in named]


def settle_classes(holders: Sequence[Block], models: Sequence[RawModel], options: Options, notes: Notes) -> Classes:
    """Settle the classes and the positive one, from the blocks that hold the truth."""
    truths, origin = [block.shared["truth"] for block in holders], holders[0].origin
    spelling = _spelling(models, options)
    if any(
        isinstance(model.scores, Matrix) and column_classes(model, options) != model.scores.names for model in models
    ):
        notes.used.add("--classes")
    true_counts = [counts_of(truth) for truth in truths]
    predicted = [counts_of(model.labels) for model in models if isinstance(model.labels, Levels)]
    from_columns = Counter(name for model in models for name in column_classes(model, options))
    _check_case(truths[0], models, spelling, origin)
    true_keys = {spelling.key(text) for text in true_counts[0]}
    offered = {spelling.key(text) for counts in (*predicted, from_columns) for text in counts} - {BLANK}
    keys = _class_keys(true_keys, predicted, from_columns, spelling, options)
    names = _names([*true_counts, *predicted, from_columns + Counter(options.classes)], keys, spelling, notes.notices)
    limits.check_count(origin, len(names), limits.CLASSES, "classes", "Check the columns of labels.")
    for model in models:
        if isinstance(model.scores, Matrix) and not column_classes(model, options):
            _add_positions(model, len(model.scores.values), names, truths[0].from_strings)
            offered |= set(names)
    place = f"{origin}, column {quoted(holders[0].headers['truth'])}"
    gap_cure = _gap_cure(true_counts[0], offered, spelling)
    hint = f" {gap_cure}" if gap_cure else _slip_hint(true_counts[0], offered, place)
    if doubtful := [name for name in names.values() if name.lower() in cells.NOT_A_WORD]:
        notes.notices.append(
            f"{sample(doubtful)} is read as a class. If it marks a gap, pass {typed('missing', doubtful[0])}."
        )
    notes.doubts.extend([*_look_alikes(names, true_keys, place), *_joined(names, true_keys, from_columns, place)])
    if gap_cure and (options.against_rest or (options.positive is None and len(names) > 2)):
        read = f"counted as not {quoted(options.positive)}" if options.against_rest else "read as a class"
        notes.doubts.append(Doubt(f"{place}: a true label that looks like a mark for unknown was {read}.", gap_cure))
    if len(names) > 2 and options.against_rest:
        return _against_rest(names, options, spelling)
    if options.against_rest:
        notes.notices.append("--against-rest has no effect on two classes.")
    positive = None
    if len(names) <= 2:
        scored = [column_classes(model, options) for model in models]
        lone = {spelling.key(classes[0]) for classes in scored if len(classes) == 1}
        # With stray answers and no positive class, both classes count alike.
        if len(true_keys) < 2 or offered <= true_keys or lone or options.positive or cells.natural_positive(names):
            suggested = next(iter(lone)) if len(lone) == 1 else _implied_by_names(names, truths[0], models, options)
            positive = _positive(names, suggested, options.positive, spelling, origin)
    elif options.positive is not None:
        cause = f"{origin}: --positive needs two classes, but there are {len(names)}: {sample(names.values(), 10)}."
        if gap_cure:
            raise InputError(f"{cause}{hint} To judge every class, leave out --positive.")
        raise InputError(
            f"{cause}{hint} To judge {quoted(options.positive)} against all the others, add --against-rest; to judge"
            " every class, leave out --positive. If one of them only marks rows that have no label yet, see --missing."
        )
    order = sorted(names, key=natural_key)
    index = {key: at for at, key in enumerate(order)}
    positive_code = None if positive is None else index[positive]
    return Classes(tuple(names[key] for key in order), index, positive_code, spelling, hint, bool(gap_cure))


def _spelling(models: Sequence[RawModel], options: Options) -> Spelling:
    apart: set[str] = set()
    for model in models:
        columns_per_key = Counter(map(cells.label_key, column_classes(model, options)))
        apart.update(key for key, count in columns_per_key.items() if count > 1)
    return Spelling(options.keep_case, frozenset(apart))


def _check_case(truth: Levels, models: Sequence[RawModel], spelling: Spelling, origin: str) -> None:
    """Refuse to merge true labels that differ in case, if both are common and a model tells them apart."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, count in counts_of(truth).items():
        spellings[spelling.key(text)][cells.label_key(text, True)] += count
    pairs = [counts.most_common(2) for counts in spellings.values() if len(counts) > 1]
    common = [(first, second) for (first, most), (second, fewer) in pairs if fewer >= max(2, most / 10)]
    if not common:
        return
    sides = {text: side for pair in common for side, text in enumerate(pair)}

    def sides_in(levels: Levels) -> Array:
        return np.array([sides.get(cells.label_key(text, True), -1) for text in levels.names] + [-1])[levels.codes]

    true_sides = sides_in(truth)
    for model in models:
        if not isinstance(model.labels, Levels):
            continue
        predicted_sides = sides_in(model.labels)
        both = (true_sides >= 0) & (predicted_sides >= 0)
        if evidence.kappa(true_sides[both], predicted_sides[both]) * both.sum() ** 0.5 > 3:
            raise InputError(
                f"{origin}: the true labels {sample(common[0])} differ only in case, but both are common and"
                f" {quoted(model.name)} tells them apart. If they are two classes, pass --keep-case; if they are one,"
                " write them alike."
            )


def _class_keys(
    true_keys: set[str], predicted: list[Counter[str]], from_columns: Counter[str], spelling: Spelling, options: Options
) -> set[str]:
    # The classes are those of the truth and, unless that is a yes-or-no question, those with a column of scores.
    declared = {spelling.key(text) for text in options.classes}
    given = set() if options.positive is None else {spelling.key(options.positive)}
    if len(true_keys) == 2 and (given or cells.natural_positive(true_keys)) and not options.against_rest:
        return true_keys if given else true_keys | declared
    keys = true_keys | declared | {spelling.key(text) for text in from_columns}
    if len(keys) == 1 and not cells.natural_positive(keys) and given <= keys:  # only the answers can name the other
        answers = [text for text, _ in sum(predicted, Counter[str]()).most_common() if text != BLANK]
        others = [key for key in map(spelling.key, answers) if key not in keys]
        keys.update(others[:1] if given else others)
    return keys


def _against_rest(names: dict[str, str], options: Options, spelling: Spelling) -> Classes:
    wanted = spelling.key(options.positive or "")
    if wanted not in names:
        raise _no_class(options.positive, names)
    order = sorted([names[wanted], f"not {names[wanted]}"], key=natural_key)
    positive = order.index(names[wanted])
    index = {key: positive if key == wanted else 1 - positive for key in names}
    return Classes(tuple(order), index, positive, spelling, "")


def _gap_cure(counts: Counter[str], offered: set[str], spelling: Spelling) -> str | None:
    """Return the cure for a true label such as -100, which stands apart from the others."""
    keys = {spelling.key(text): text for text in counts}
    numbers = sorted(int(key) for key in keys if cells.is_whole(key))
    codes = [key for key in keys if _NO_LABEL.fullmatch(key)]
    for pair in cells.NATURAL_PAIRS:
        if len(keys) == 3 and set(pair) < keys.keys():
            codes += [key for key in keys if key not in pair and not cells.is_whole(key)]
    if len(numbers) == len(keys) > 2:
        if numbers[0] < 0 <= numbers[1]:
            codes.append(str(numbers[0]))
        if numbers[-1] > 2 * numbers[-2] + 2:
            codes.append(str(numbers[-1]))
    for key in codes:
        if key not in offered or key in ("-100", "-999"):
            label = keys[key]
            rows = counted(counts[label], "row")
            return f"If {label} ({rows}) marks rows without a label, pass {typed('missing', label)} --drop-incomplete."
    return None


def _look_alikes(names: dict[str, str], true_keys: set[str], place: str) -> Iterator[Doubt]:
    """Yield a doubt for true labels that differ only by a full stop, or by full-width letters."""
    seen: dict[str, str] = {}
    for key in sorted(true_keys):
        plain = unicodedata.normalize("NFKC", key).rstrip(".,;")
        first = seen.setdefault(plain, key)
        if first != key:
            yield Doubt(
                f"{place}: {sample([names[first], names[key]])} were read as two classes.",
                "If they are one, write them alike.",
            )


def _joined(names: dict[str, str], true_keys: set[str], scored: Collection[str], place: str) -> Iterator[Doubt]:
    # There may be too few classes such as a|b to show that the cells are sets.
    parts = {key: [part.strip() for part in re.split(r"[|;,+]", key)] for key in sorted(true_keys)}
    joined = [names[key] for key, labels in parts.items() if len(labels) > 1 and set(labels) <= true_keys]
    if joined and not scored:
        single = [names[key] for key, labels in parts.items() if len(labels) == 1]
        yield Doubt(
            f"{place}: {sample(joined)} was read as a class of its own, but looks like a set of labels.",
            f"If a row can have several, pass {typed('classes', *single[:30])}; if not,"
            f" {typed('classes', *single[:30], *joined)}.",
        )


def _slip_hint(counts: Counter[str], offered: set[str], place: str) -> str:
    """Return a sentence to append about a rare true label that may be a typing error. It is empty if there is none."""
    rare = sorted((count, text) for text, count in counts.items() if count == 1 or count <= 0.02 * counts.total())
    never_predicted = [(count, text) for count, text in rare if cells.label_key(text) not in offered]
    for count, text in never_predicted[:20]:
        if count <= 0.02 * counts.total() or difflib.get_close_matches(text, counts.keys() - {text}, 1, 0.8):
            return f" If {quoted(text)} is a slip ({counted(count, 'row')} in {place}), correct it."
    return ""


def _names(columns: list[Counter[str]], keys: set[str], spelling: Spelling, notices: list[str]) -> dict[str, str]:
    # Each class takes its commonest spelling in the first column that has it, which is the truth.
    names: dict[str, str] = {}
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for at, counts in enumerate(columns):
        in_column = Counter(map(spelling.key, counts))
        for text in sorted(counts, key=lambda text: (-counts[text], text != text.strip(), text.swapcase())):
            if (key := spelling.key(text)) not in keys:
                continue
            is_number = cells.is_whole(key) and not text.strip().isalpha()
            names.setdefault(key, key if is_number else text.strip())
            # 1, 1.0 and True from different tools are no news, and neither is the case of a header.
            if at < len(columns) - 1 and (in_column[key] > 1 or not cells.is_whole(key)):
                seen[key].add(text)
    merged = [
        f"{sample(sorted(texts))} as {quoted(names[key])}" for key, texts in sorted(seen.items()) if len(texts) > 1
    ]
    if merged:
        notices.append(f"Labels were merged: {listed(merged, 4)}. To keep different case apart, pass --keep-case.")
    return names


def _add_positions(model: RawModel, width: int, names: dict[str, str], text_in_memory: bool) -> None:
    """Complete `names` from the positions in a list of scores, or refuse a list whose order is in doubt."""
    positions = [str(at) for at in range(width)]
    # Past ten classes, a model fitted on numbers kept as text has them in another order: 1, 10, 11, 2.
    # Without a 0, the classes may as well be numbered from 1.
    if names.keys() <= set(positions) and (width <= 10 or not text_in_memory) and (width == 2 or "0" in names):
        for key in positions:
            names.setdefault(key, key)
        return
    are_digits = all(len(key.lstrip("-")) == 1 and cells.is_whole(key) for key in names)
    has_obvious_order = are_digits or names.keys() == {"no", "yes"}
    if len(names) != width or not has_obvious_order:
        raise InputError(
            f"{model.origin}: each row has {counted(width, 'score')}, but nothing says which class each is for; the"
            f" labels are {sample(names.values(), 10)}. Give their order with --classes, once for each (in Python,"
            " classes=model.classes_)."
        )


def _no_class(given: str | None, names: dict[str, str]) -> InputError:
    return InputError(
        f"--positive: there is no class {quoted(given)}. {nearest(given or '', names.values(), 'classes')}"
    )


def _implied_by_names(names: dict[str, str], truth: Levels, models: Sequence[RawModel], options: Options) -> str | None:
    """Return the class that the names imply to be positive, unless a model's lone score is lower for it.

    Of Fraud and Not Fraud, predict_proba(X)[:, 1] is for the second.
    """
    implied = cells.implied_positive(names)
    if implied is None or options.positive or cells.natural_positive(names):  # the scores would decide nothing
        return implied
    rows = slice(None, None, max(len(truth.codes) // _COMPARED_ROWS, 1))
    is_implied = np.array([cells.label_key(name) == cells.label_key(implied) for name in truth.names], float)
    lone = [
        model.scores for model in models if isinstance(model.scores, np.ndarray) and model.name not in options.reverse
    ]
    is_lower = any(evidence.correlation(scores[rows], is_implied[truth.codes[rows]]) < 0 for scores in lone)
    return None if is_lower else implied


def _positive(names: dict[str, str], suggested: str | None, given: str | None, spelling: Spelling, origin: str) -> str:
    """Return the key of the positive class. Completes `names` where the rows show one class only."""
    wanted = None if given is None else spelling.key(given)
    by_lower = {key.lower(): key for key in names}
    for negative, positive in cells.NATURAL_PAIRS:
        if by_lower.keys() <= {negative, positive} and len(by_lower) == len(names):
            in_words = any(name.isalpha() for name in names.values())
            for key in (negative, positive):
                if key not in by_lower:
                    names[key] = {"0": "false", "1": "true"}.get(key, key) if in_words else key
            wanted = wanted or by_lower.get(positive, positive)
            break
    wanted = wanted or suggested
    if wanted is None:
        raise OpenPositive(f"{origin}: nothing says which class is positive. Name {which_positive(names.values())}.")
    if wanted not in names and len(names) == 2:
        raise _no_class(given, names)
    names.setdefault(wanted, (given or "").strip())
    if len(names) == 1:
        names[f"not {wanted}"] = f"not {names[wanted]}"
    return wanted

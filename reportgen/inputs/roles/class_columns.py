"""Families of columns with one score for each class: headers that differ by exactly the classes."""

import itertools
import re
from collections.abc import Iterator

from reportgen.inputs import cells
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import words
from reportgen.inputs.roles.clues import Clues, question
from reportgen.options.values import pairs

Family = dict[str, str]  # the part of each header that differs, to the header


def families(clues: Clues) -> Iterator[tuple[str, Family]]:
    """Yield each family with the text around its classes. No column is in two."""
    candidates = [(affix, checked(clues, affix, members)) for affix, members in _candidates(clues)]
    taken: set[str] = set()

    def fit(entry: tuple[str, Family]) -> tuple[int, int, int, int]:
        affix, family = entry
        bound = _bound(clues, family)
        return len(family), len(bound), sum(map(len, bound)), len(affix)  # prob_no_rust is for "no rust", not rust

    for affix, family in sorted(candidates, key=fit, reverse=True):
        if family and taken.isdisjoint(family.values()):
            taken.update(family.values())
            yield affix, family


def _bound(clues: Clues, family: Family) -> Family:
    """Return the members that name a true class."""
    return {label: name for label, name in family.items() if clues.key_of(label) in clues.classes}


def _candidates(clues: Clues) -> Iterator[tuple[str, Family]]:
    """Yield, for each text found around a class or before a name, the numeric columns with that text."""
    spellings = {re.sub(r"\W", "_", key): text for key, text in clues.classes.items() if not cells.is_whole(key)}
    longest_classes = sorted(clues.classes, key=len)[-3:]
    mapped_classes = [old for old, _ in pairs(clues.options, "map")[:12]]
    anchors = [*longest_classes, *mapped_classes, "0"]
    affixes = {(start, "") for start in map(_leading_outputs, clues.free) if start}
    for anchor in anchors:
        pattern = re.compile(rf"(?<![0-9])({_spellings_of(anchor)})(?![0-9])", re.IGNORECASE)
        for name in clues.free:
            affixes |= {(name[: match.start()], name[match.end() :]) for match in pattern.finditer(name)}
    for prefix, suffix in sorted(affixes):
        members = [name for name in clues.free if name.startswith(prefix) and name.endswith(suffix)]
        labels = {name[len(prefix) : len(name) - len(suffix)]: name for name in members if clues.columns[name].numeric}
        family = {}
        for label, name in labels.items():
            # R writes a dot for each space, and other tools an underscore.
            known = label if _bound(clues, {label: name}) else spellings.get(re.sub(r"\W", "_", label.lower()), label)
            family[known] = name
        family.pop("", None)
        yield f"{prefix} {suffix}", family


def _spellings_of(label: str) -> str:
    """Return a regular expression for the ways in which a header may write a class."""
    if label == "0":
        return r"0(\.0)?|false"
    if label == "1":
        return r"1(\.0)?|true"
    if cells.is_whole(label):
        return re.escape(label) + r"(\.0)?"
    return re.sub(r"\W", r"[\\W_]", label)


def _leading_outputs(header: str) -> str:
    """Return the start of a header as far as each word marks an output, as `predicted_prob_` does."""
    parts = re.findall(r"[^\W_]+[\W_]+(?=.)", header)
    start = "".join(itertools.takewhile(words.is_output, parts))
    return start if header.startswith(start) else ""


def checked(clues: Clues, affix: str, members: Family) -> Family:
    """Return the members that hold the classes' scores, or none if the values rule that out."""
    output, bound = words.parse(affix).output, _bound(clues, members)
    profiles = [clues.columns[name] for name in bound.values()]
    if bound and output not in words.SCORES and all(evidence.is_recoding(profile, clues.truth) for profile in profiles):
        return {}  # a one-hot truth
    if summing := _summing(clues, members, is_named=output is not None or not affix.strip()):
        return summing
    others = [label for label in members if label not in bound]
    # Numbered models and features look like classes, but have more of their kind beside them.
    if not bound or any(label.isdigit() or (affix.strip() and clues.columns[members[label]].share) for label in others):
        return {}
    are_numbered = all(map(str.isdigit, bound))
    named_as_scores = output in words.SCORES and (not are_numbered or any(profile.share for profile in profiles))
    if not named_as_scores and not any(profile.fractions for profile in profiles):
        return {}
    if len(bound) < max(len(clues.classes), 2):
        if are_numbered and any(_numbers_a_model(clues, name, label) for label, name in bound.items()):
            return {}
        is_bare = (
            not affix.strip() and not any(map(str.isdigit, bound)) and all(profile.probability for profile in profiles)
        )
        return bound if output or is_bare else {}
    if len(bound) == 2 and are_numbered and all(profile.share for profile in profiles):
        if output is None:
            return {}
        cure = "They do not add up to 1, as two classes would. Name each model's column with --score."
        raise question(clues.columns.table.origin, "the scores", list(bound.values()), cure)
    return bound if output or not words.parse(affix).rest else {}


def _numbers_a_model(clues: Clues, header: str, number: str) -> bool:
    """Return whether a number follows a name, as in prob_v0, and the column is lower in the rows of that class."""
    before = re.search(rf"([^\W\d_]+)[\W_]*{number}", header)
    if before is None or words.parse(before[1]).roles & {"label", *words.OUTPUTS}:
        return False
    return evidence.leaning(clues.columns[header].values, clues.truth, clues.key_of(number)) < 0


def _summing(clues: Clues, family: Family, is_named: bool) -> Family:
    """Return the columns that add up to 1: those of the true classes, with any for classes that the test rows lack."""
    bound = _bound(clues, family)
    extra = {label: name for label, name in family.items() if label not in bound and clues.columns[name].share}
    numbered = {label: name for label, name in family.items() if label.isdigit()}
    if len(numbered) == len(clues.options.classes) > 1 and "0" in numbered and is_named:
        return numbered
    choices = [bound, bound | extra, numbered] if bound or is_named else []
    if len(bound) > 1:
        choices += [bound | {label: name} for label, name in extra.items()]
    return next((choice for choice in choices if adds_to_one(clues, choice)), {})


def adds_to_one(clues: Clues, family: Family) -> bool:
    return evidence.adds_to_one([clues.columns[name] for name in family.values()])


def after_prefix(clues: Clues, prefix: str) -> Family:
    """Return the columns of a layout's own prefix, without any that would spoil the sum."""
    family = clues.after(prefix)
    if adds_to_one(clues, family):
        return family
    return _summing(clues, family, is_named=True) or family


def names_a_class(clues: Clues, family: Family) -> bool:
    return bool(_bound(clues, family))

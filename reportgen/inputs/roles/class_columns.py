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
    found = [(affix, checked(clues, affix, members)) for affix, members in _candidates(clues)]
    taken: set[str] = set()

    def fit(entry: tuple[str, Family]) -> tuple[int, int, int]:
        affix, family = entry
        return len(family), len(_bound(clues, family)), len(affix)

    for affix, family in sorted(found, key=fit, reverse=True):
        if family and taken.isdisjoint(family.values()):
            taken.update(family.values())
            yield affix, family


def _bound(clues: Clues, family: Family) -> Family:
    """Return the members that name a true class."""
    return {
        label: name
        for label, name in family.items()
        if cells.label_key(cells.renamed(label, clues.options)) in clues.classes
    }


def _candidates(clues: Clues) -> Iterator[tuple[str, Family]]:
    """Yield, for each text found around a class or before a name, the numeric columns with that text."""
    spellings = {re.sub(r"\W", "_", key): text for key, text in clues.classes.items() if not cells.is_whole(key)}
    anchors = [*sorted(clues.classes, key=len)[-3:], *(old for old, _ in pairs(clues.options, "map")[:12]), "0"]
    affixes = {(start, "") for start in map(_leading_outputs, clues.free) if start}
    for anchor in anchors:
        spelled = {"0": r"0(\.0)?|false", "1": r"1(\.0)?|true"}.get(anchor, re.escape(anchor) + r"(\.0)?")
        spelled = spelled if cells.is_whole(anchor) else re.sub(r"\W", r"[\\W_]", anchor)
        pattern = re.compile(rf"(?<![0-9])({spelled})(?![0-9])", re.IGNORECASE)
        affixes |= {(name[: at.start()], name[at.end() :]) for name in clues.free for at in pattern.finditer(name)}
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
    is_named_class = output in words.SCORES and not all(map(str.isdigit, bound))
    if not any(
        is_named_class or profile.fractions or (profile.share and output in words.SCORES) for profile in profiles
    ):
        return {}
    if len(bound) < max(len(clues.classes), 2):
        is_bare = (
            not affix.strip() and not any(map(str.isdigit, bound)) and all(profile.probability for profile in profiles)
        )
        return bound if output or is_bare else {}
    if len(bound) == 2 and all(map(str.isdigit, bound)) and all(profile.share for profile in profiles):
        if output is None:
            return {}
        cure = "They do not add up to 1, as two classes would. Name each model's column with --score."
        raise question(clues.columns.table.origin, "the scores", list(bound.values()), cure)
    return bound if output or not words.parse(affix).rest else {}


def _summing(clues: Clues, family: Family, is_named: bool) -> Family:
    """Return the columns that add up to 1: those of the true classes, with any for classes that the test rows lack."""
    bound = _bound(clues, family)
    extra = {label: name for label, name in family.items() if label not in bound and clues.columns[name].share}
    numbered = {label: name for label, name in family.items() if label.isdigit()}
    if len(numbered) == len(clues.options.classes) > 1 and "0" in numbered and is_named:
        return numbered
    choices = [bound, bound | extra, numbered] if bound or is_named else []
    choices += [bound | {label: extra[label]} for label in extra if len(bound) > 1]
    return next((each for each in choices if evidence.adds_to_one([clues.columns[name] for name in each.values()])), {})


def after_prefix(clues: Clues, prefix: str) -> Family:
    """Return the columns of a layout's own prefix, without any that would spoil the sum."""
    family = clues.after(prefix)
    if evidence.adds_to_one([clues.columns[name] for name in family.values()]):
        return family
    return _summing(clues, family, is_named=True) or family


def names_a_class(clues: Clues, family: Family) -> bool:
    return bool(_bound(clues, family))

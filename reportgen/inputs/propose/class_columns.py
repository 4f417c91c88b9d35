"""This module holds recognisers of columns that hold one score for each class: headers that differ by exactly the
classes.
"""

import re
from collections.abc import Iterator

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.propose import names
from reportgen.inputs.propose.proposal import Clues, Proposal
from reportgen.inputs.table import matching, normalised
from reportgen.options.values import pairs
from reportgen.stats.arrays import Array

Family = dict[str, str]  # the part of each header that differs, to the header


def class_columns(clues: Clues, labels: Array | None) -> Iterator[Proposal]:
    """`labels` are the saved ones, which the scores should reproduce."""
    if clues.columns.table.nameless:  # the numbers in its made-up headers are no classes
        shares = [name for name in clues.free if clues.columns[name].probability]
        if evidence.adds_to_one([clues.columns[name] for name in shares]):
            yield _proposal([("", {str(at): name for at, name in enumerate(shares)})], Basis.CLASS_NAMES)
        return
    if ours := clues.after(names.OURS.prefix):
        bound = {label: name for label, name in ours.items() if _key(clues, label)}
        sums = [
            len(bound) < len(ours) and evidence.adds_to_one([clues.columns[name] for name in each.values()])
            for each in (ours, bound)
        ]
        yield _proposal([("", bound if sums == [False, True] else ours)], Basis.TOOL, -1)
        return
    ranked = {f"#{at} Class": f"#{at} Score" for at in range(1, len(matching(clues.free, r"#\d+_score")) + 1)}
    if (
        ranked
        and {*ranked} <= {*clues.free}
        and evidence.adds_to_one([clues.columns[name] for name in ranked.values()])
    ):
        yield Proposal((ModelColumns(ranked=ranked),), (*ranked, *ranked.values()), Basis.TOOL, "")
    own = clues.after(clues.layout.prefix)
    if found := _summing(clues, own, True) or (
        len(own) == 1 and clues.layout.proof == "" and _key(clues, *own) and own
    ):
        yield _proposal([("", found)], Basis.TOOL)
    several: list[tuple[str, Family]] = []
    raw: list[tuple[str, Family]] = []
    for preference, ((prefix, suffix), family) in enumerate(_families(clues).items()):
        common = not suffix and bool(re.fullmatch(names.COMMON.prefix, normalised(prefix + "x")[:-1]))
        as_output = bool(matching([prefix + suffix], names.OUTPUT))
        summing = _summing(clues, family, as_output or (common and "0" in family))
        found = summing or {label: name for label, name in family.items() if _key(clues, label)}
        if not found or not _borne_out(clues, found, labels, trusted=(common or as_output, common and bool(summing))):
            continue
        if summing and not common and labels is None:
            several.append((re.sub(r"^[\W_]+|[\W_]+$", "", prefix + suffix), found))
        elif summing:
            foreign = not any(_key(clues, label) for label in found)
            yield _proposal([("", found)], Basis.CLASS_NAMES, (-common or preference) + len(clues.free) ** 2 * foreign)
        elif _complete(clues, found, family, prefix + suffix, common):
            if as_output and not common and labels is None and len(found) > 2:
                raw.append((re.sub(r"^[\W_]+|[\W_]+$", "", prefix + suffix), found))
            yield _proposal(
                [("", found)], Basis.COMMON_NAME if common else Basis.WEAK_NAME if as_output else Basis.HINT, 1
            )
    basis = Basis.CLASS_NAMES if several else Basis.WEAK_NAME
    for name, family in raw:  # on other scales, but not the logits of a model whose probabilities are there too
        if all(np.mean(_highest(clues, family) == _highest(clues, other)) < 0.995 for _, other in several):
            several.append((name, family))
    if several:
        yield _proposal(several, basis)


def _highest(clues: Clues, family: Family) -> Array:
    return np.asarray(np.argmax([clues.columns[family[label]].values for label in sorted(family)], 0))


def _proposal(models: list[tuple[str, Family]], basis: Basis, preference: int = 0) -> Proposal:
    found = tuple(ModelColumns(name if len(models) > 1 else None, class_scores=family) for name, family in models)
    columns = tuple(name for _, family in models for name in family.values())
    return Proposal(found, columns, basis, "the headers proba_<class>", preference)


def _key(clues: Clues, label: str) -> str | None:
    key = cells.label_key(cells.renamed(label, clues.options))
    return key if key in clues.classes else None


def _families(clues: Clues) -> dict[tuple[str, str], Family]:
    """For each text found around a class in some header, the numeric columns that have the same text around them."""
    words = {re.sub(r"\W", "_", key): text for key, text in clues.classes.items() if not cells.is_whole(key)}
    anchors = [*sorted(clues.classes, key=len)[-3:], *(old for old, _ in pairs(clues.options, "map")[:12]), "0"]
    affixes = {
        (found[1], "") for name in clues.free if (found := re.match(r"(?i)(prob\w*?_|score_|prediction_).", name))
    }
    for anchor in anchors:
        spelled = {"0": r"0(\.0)?|false", "1": r"1(\.0)?|true"}.get(anchor, re.escape(anchor) + r"(\.0)?")
        spelled = spelled if cells.is_whole(anchor) else re.sub(r"\W", r"[\\W_]", anchor)
        pattern = re.compile(rf"(?<![0-9])({spelled})(?![0-9])", re.IGNORECASE)
        affixes |= {(name[: at.start()], name[at.end() :]) for name in clues.free for at in pattern.finditer(name)}
    families = {}
    for prefix, suffix in sorted(affixes):
        members = [name for name in clues.free if name.startswith(prefix) and name.endswith(suffix)]
        labels = {name[len(prefix) : len(name) - len(suffix)]: name for name in members if clues.columns[name].numeric}
        # R writes a dot for each space, and other tools an underscore.
        families[prefix, suffix] = {
            label if _key(clues, label) else words.get(re.sub(r"\W", "_", label.lower()), label): name
            for label, name in labels.items()
            if label
        }
    return families


def _summing(clues: Clues, family: Family, whatever_the_names: bool) -> Family:
    """Return the columns that add up to 1: those of the true classes, with any for classes that the test rows lack."""
    bound = {label: name for label, name in family.items() if _key(clues, label)}
    extra = {label: name for label, name in family.items() if label not in bound and clues.columns[name].share}
    numbered = {label: name for label, name in family.items() if label.isdigit()}
    if len(numbered) == len(clues.options.classes) > 1 and "0" in numbered and whatever_the_names:
        return numbered
    choices = [bound, bound | extra, numbered] if bound or whatever_the_names else []
    choices += [bound | {label: extra[label]} for label in extra if len(bound) > 1]
    return next((each for each in choices if evidence.adds_to_one([clues.columns[name] for name in each.values()])), {})


def _borne_out(clues: Clues, family: Family, labels: Array | None, trusted: tuple[bool, bool]) -> bool:
    """`trusted` says whether the headers are enough without saved labels, and whether they are even against them."""
    if all(evidence.is_recoding(clues.columns[name], clues.truth) for name in family.values()) and not trusted[0]:
        return False
    if set(family.values()) == set(family) and all(
        evidence.is_recoding(clues.columns[name], clues.truth) for name in family
    ):
        return False
    scores = {_key(clues, label) or label: clues.columns[name].values for label, name in family.items()}
    if labels is not None:
        return trusted[1] or evidence.reproduces(scores, labels)
    leanings = [evidence.leaning(values, clues.truth, label) for label, values in list(scores.items())[:10]]
    if family == {"0": "0"}:  # as pandas calls any column without a name
        return leanings[0] > 0
    if len(leanings) == 2 and min(leanings) < -evidence.SOME < evidence.SOME < max(leanings) and not trusted[1]:
        return False  # both rise with the same class, as two numbered models do
    return trusted[0] or (sum(leanings) / len(leanings) ** 0.5 > evidence.SOME and min(leanings) > -1)


def _complete(clues: Clues, found: Family, family: Family, affix: str, common: bool) -> bool:
    """Return whether columns that do not add up to 1 are still the scores of classes, not features or numbered
    models.
    """
    profiles, rest = [clues.columns[name] for name in found.values()], set(family) - set(found)
    if any(label.isdigit() or (affix and clues.columns[family[label]].share) for label in rest):
        return False
    if len(found) < max(len(clues.classes), 2):
        return common and (len(affix) > 1 or all(each.probability for each in profiles))
    numbered = len(found) == 2 and all(label.isdigit() for label in found)
    return common or (
        any(each.fractions for each in profiles) and not (numbered and all(each.share for each in profiles))
    )

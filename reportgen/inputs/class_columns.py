"""Finds the columns that hold one score for each class, where no prefix of ours marks them."""

import itertools
from collections.abc import Collection, Iterator

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs import cells, layouts
from reportgen.inputs.layouts import COMMON
from reportgen.inputs.roles import Columns, has_fractions, matching
from reportgen.options import Options
from reportgen.stats.arrays import Array
from reportgen.wording import sample


def classes_or_models(columns: Columns, *names: str) -> InputError:
    return InputError(
        f"{columns.table.origin}: {sample(names)} could be classes or models. Name each model with --score or"
        " --prediction, or each class as proba_<class>."
    )


def sure_class_columns(columns: Columns, options: Options, classes: Collection[str]) -> dict[str, str]:
    """Columns that --classes names, or that add up to 1."""
    # `DataFrame(predict_proba(X))` numbers its columns, whatever the classes are.
    numbered = {name: name for name in itertools.takewhile(set(columns.free).__contains__, map(str, itertools.count()))}
    if len(numbered) == len(options.classes) > 1:
        given = [cells.label_key(name) for name in options.classes]
        if set(given) == set(numbered) and given != list(numbered):
            raise InputError(
                f"{columns.table.origin}: its columns {sample(numbered)} could be positions or classes, and --classes"
                " gives another order. Name them proba_<class>."
            )
        return dict(zip(options.classes, numbered, strict=True))
    if len(numbered) > 2 and "0" not in classes and _adds_to_one(columns, numbered):
        raise InputError(
            f"{columns.table.origin}: its columns are numbered from 0, but no true label is 0. Name them"
            " proba_<class>, or give their order with --classes."
        )
    for prefix, bound, extra in _candidates(columns, classes):
        if bound and _adds_to_one(columns, bound):
            return bound
        if (bound or len(prefix) > 1) and extra and _adds_to_one(columns, bound | extra):
            return bound | extra
        for label in extra if len(bound) > 1 else ():  # a class that the test rows lack, beside features
            if _adds_to_one(columns, bound | {label: extra[label]}):
                return bound | {label: extra[label]}
    return numbered if numbered and _adds_to_one(columns, numbered) else {}


def loose_class_columns(columns: Columns, classes: Collection[str], may_be_wide: bool) -> dict[str, str]:
    """Columns that only their names tie to the classes."""
    for prefix, bound, extra in _candidates(columns, classes):
        whole, weak = len(bound) == len(classes) > 1, len(prefix) <= 1
        if not bound or (extra and (prefix or not whole)):
            continue
        if weak and not whole and not all(_is_probability(columns.head(name)) for name in bound.values()):
            continue  # a feature such as p1
        if may_be_wide and len(bound) > 1 and not any(has_fractions(columns.head(name)) for name in bound.values()):
            raise classes_or_models(columns, *bound.values())  # or each model's labels, as in pred_0 and pred_1
        if may_be_wide and len(classes) <= 2 and all(cells.is_whole(cells.label_key(label)) for label in bound):
            # p0 and p1, or score_1 beside other probabilities, may as well be models with a number each.
            free = [name for name in columns.free if not matching([name], layouts.NOT_MODELS)]
            models = [name for name in (free if weak else bound.values()) if _is_probability(columns.head(name))]
            if len(names := dict.fromkeys([*bound.values(), *models])) > 1 and models:
                raise classes_or_models(columns, *names)
        return bound
    return {}


def _is_probability(values: Array) -> bool:
    return _is_share(values) and has_fractions(values)


def _candidates(columns: Columns, classes: Collection[str]) -> Iterator[tuple[str, dict[str, str], dict[str, str]]]:
    """For each common prefix, its columns that name a true class, and its others that lie between 0 and 1."""
    for prefix in "|".join(COMMON.class_prefix).split("|"):
        found = columns.suffixes(prefix)
        bound = {label: name for label, name in found.items() if cells.label_key(label) in classes}
        others = {label: name for label, name in found.items() if label not in bound} if bound or prefix else {}
        yield prefix, bound, {label: name for label, name in others.items() if _is_share(columns.head(name))}


def _is_share(values: Array) -> bool:
    return bool(np.isfinite(values).any()) and not ((values < 0) | (values > 1)).any()


def _adds_to_one(columns: Columns, found: dict[str, str]) -> bool:
    total = np.sum([columns.head(name) for name in found.values()], axis=0)
    return len(found) > 1 and bool(np.isfinite(total).any()) and not (np.abs(total - 1) > 0.02).any()

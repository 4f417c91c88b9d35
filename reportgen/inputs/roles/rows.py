"""The roles that describe the rows: a table's tool, its truth, its ids, and the models' names in a long table."""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from reportgen.inputs import cells, limits
from reportgen.inputs.plan import Basis
from reportgen.inputs.profile import evidence, repeats
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.clues import Clues, question
from reportgen.inputs.table import matching


class _Claim(IntEnum):
    """How strongly a header names the truth. The lowest is the strongest."""

    TRUTH = 0  # actual
    PREDICTED_TRUTH = 1  # actual_churn, beside churn_pred
    LABEL = 2  # label, target
    LIKELY = 3  # actual_churn alone, y, class
    PREDICTED = 4  # churn, beside churn_pred
    NAMED_LABEL = 5  # churn_label


_PLAIN_CLAIMS = (_Claim.TRUTH, _Claim.LABEL)


def tool_of(clues: Clues, truth_elsewhere: bool) -> layouts.Layout:
    """Return the layout of the tool that wrote a table, or NO_TOOL."""
    for tool in layouts.TOOLS:
        is_marked = all(matching(clues.columns.table.names, mark) for mark in tool.marks)
        if is_marked and (not tool.proof or _borne_out(replace(clues, layout=tool), truth_elsewhere)):
            return tool
    return layouts.NO_TOOL


def _borne_out(clues: Clues, truth_elsewhere: bool) -> bool:
    """Check a layout in which `label` is the prediction, though that is more often the truth."""
    table, options, tool = clues.columns.table, clues.options, clues.layout
    label, score = (matching(table.names, mark)[0] for mark in tool.marks[-2:])
    others = [name for name in table.names if name != label and not matching([name], tool.marks[-1])]
    others = [name for name in others if not matching([name], layouts.IDS, layouts.NOT_MODELS)]
    if options.score or options.prediction or any(words.parse(name).output == "prediction" for name in others):
        return False
    if options.truth:
        truth_elsewhere = table.find(options.truth) != label
    elif any(_claim(name, ()) in _PLAIN_CLAIMS for name in others) or (others and (label, score) == ("Label", "Score")):
        truth_elsewhere = True
    if not truth_elsewhere:
        return False
    answers = clues.columns[label]
    if tool.proof == "confidence":
        return evidence.is_confidence(clues.columns[score], answers.labels, answers.distinct)
    scores = {cells.label_key(label): clues.columns[name] for label, name in clues.after(tool.prefix).items()}
    values = {label: column.values for label, column in scores.items()}
    return evidence.adds_to_one(list(scores.values())) and evidence.reproduces(values, answers.labels)


def _claim(name: str, predicted: tuple[frozenset[str], ...]) -> _Claim | None:
    """Return a header's claim to be the truth, if it has one. `predicted` holds what the outputs' headers name."""
    header = words.parse(name)
    is_predicted = bool(header.subject) and any(header.subject <= subject for subject in predicted)
    if header.roles & {"about", *words.OUTPUTS}:
        return None
    if "truth" in header.roles:
        if not header.rest:
            return _Claim.TRUTH
        return _Claim.PREDICTED_TRUTH if is_predicted else _Claim.LIKELY
    if "label" in header.roles:
        if not header.rest:
            return _Claim.LABEL if matching([name], "labels?|targets?|y_test|label_ids") else _Claim.LIKELY
        return _Claim.PREDICTED if is_predicted else _Claim.NAMED_LABEL
    return _Claim.PREDICTED if is_predicted and "key" not in header.roles else None


def _predicted(clues: Clues) -> tuple[frozenset[str], ...]:
    """Return, for each output, the words of its header that mark no role."""
    return tuple(words.parse(name).subject for name in clues.free if words.is_output(name))


def _claims(clues: Clues, predicted: tuple[frozenset[str], ...]) -> dict[str, _Claim]:
    """Return the claim of each free column that could be the truth."""
    # Beside a column called false, one called true is a class's probability.
    taken = matching(clues.free, *clues.layout.prediction, "true" if matching(clues.free, "false") else "")
    taken += [name.removesuffix("x") + "y" for name in clues.free if name.endswith("_x")]  # of a merge, or a point
    divided = [clues.columns.table.find(name) for _, name in clues.options.divisions]
    claims = {}
    for name in clues.free:
        claim = None if name in taken else _claim(name, predicted)
        if claim is not None and (claim <= _Claim.LABEL or name not in divided):
            claims[name] = claim
    if len(claims) == 1 and min(claims.values()) <= _Claim.LABEL:  # a lone strong claim holds whatever the values
        return claims
    return {name: claim for name, claim in claims.items() if _can_be_truth(clues, name)}


def truth_candidates(clues: Clues) -> list[str]:
    """Return the columns with the best claim to be the truth. More than one leave the role open."""
    claims = _claims(clues, _predicted(clues))
    if not claims:
        return []
    strongest = min(claims.values())
    best = [name for name, claim in claims.items() if claim == strongest]
    if strongest == _Claim.LABEL:  # beside `y` or `actual_churn`, a column called `label` may as well be the prediction
        labels = set(clues.columns[best[0]].labels)
        best += [name for name in claims if claims[name] == _Claim.LIKELY and set(clues.columns[name].labels) == labels]
    if not all(_says_the_same(clues, name, best[0]) for name in best):
        return best
    forms = [*best, *(name for name in claims if name not in best and _says_the_same(clues, name, best[0]))]
    truth = _best_form(clues, forms)
    others = [name for name in claims if name not in forms]
    if strongest == _Claim.TRUTH or not others or clues.columns[truth].lists:
        return [truth]
    # A feature may be called target or labels. Then it lacks the predicted labels, which another column may have.
    answers = _predicted_labels(clues)
    known = {name: len(answers & set(clues.columns[name].labels)) for name in (truth, *others)}
    lacks_them = not known[truth] or known[truth] < max(known.values()) == len(answers)
    return [*others, truth] if answers and lacks_them else [truth]


def _predicted_labels(clues: Clues) -> set[str]:
    of_labels = [name for name in clues.predictions[:20] if not clues.columns[name].fractions]
    return {label for name in of_labels for label in clues.answers(name)} - {""}


def _best_form(clues: Clues, forms: list[str]) -> str:
    """Of a class's name and its number, return the one that most models use, or else that shows the positive class."""
    if len(forms) == 1:
        return forms[0]
    predictions = clues.predictions[:20]
    in_headers = {word for subject in _predicted(clues) for word in subject}
    given = clues.options.positive

    def preference(name: str) -> tuple[int, bool, bool, bool]:
        labels = set(clues.columns[name].labels) - {""}
        shared: dict[frozenset[str], int] = {}  # by model
        for other in predictions:
            model = words.parse(other).subject
            shared[model] = max(shared.get(model, 0), len(labels & set(clues.columns[other].labels)))
        has_positive = cells.label_key(given) in labels if given else cells.natural_positive(labels) is not None
        return sum(shared.values()), bool(labels & in_headers), has_positive, clues.columns[name].words > 0

    return max(forms, key=preference)


def _can_be_truth(clues: Clues, name: str) -> bool:
    column = clues.columns[name]
    if column.empty or 20 < column.distinct == len(column.values):
        return False
    return not (column.fractions and column.distinct > min(20, len(column.values) / 2))


def _says_the_same(clues: Clues, name: str, other: str) -> bool:
    """Return whether two columns are equal, or one has the names for the other's numbers."""
    column, other_column = clues.columns[name], clues.columns[other]
    is_recoded = set(column.labels) != set(other_column.labels) and evidence.is_recoding(column, other_column.labels)
    return bool((column.labels == other_column.labels).all()) or (
        is_recoded and column.distinct == other_column.distinct
    )


def _are_forms_of_one_truth(clues: Clues, by_label: dict[str, str]) -> bool:
    """Return whether these are columns such as y_true_id and y_true_name, and no marks for labels of those names."""
    is_named = any(words.parse(label).rest for label in by_label)
    return not is_named and not all(clues.columns[name].share for name in by_label.values())


def truth_of(clues: Clues, only_labels: bool) -> tuple[str | dict[str, str] | None, Basis]:
    """Return the column of true labels, or one for each label."""
    table = clues.columns.table
    if clues.options.truth:
        name = table.find(clues.options.truth)
        return (name if name in clues.free else None), Basis.FLAG
    for layout, basis in ((clues.layout, Basis.TOOL), (layouts.OURS, Basis.OUR_NAME)):
        if named := matching(clues.free, *layout.truth):
            if len(named) > 1:
                raise question(table.origin, "the true labels", named, "Name it with --truth.")
            return named[0], basis
    several = clues.after(layouts.MULTILABEL_TRUTH)
    if several and not _are_forms_of_one_truth(clues, several):
        limits.check_labels(table.origin, len(several))
        return several, Basis.OUR_NAME
    if candidates := truth_candidates(clues):
        is_plain = _claim(candidates[0], _predicted(clues)) in (*_PLAIN_CLAIMS, _Claim.PREDICTED_TRUTH)
        basis = Basis.NAME if is_plain else Basis.WEAK_NAME
        return (candidates[0] if len(candidates) == 1 else None), basis
    if not only_labels:
        return None, Basis.PLACE
    divided = [name for _, name in clues.options.divisions]
    rest = [name for name in clues.free if not matching([name], layouts.NOT_MODELS) and name not in divided]
    rest = [name for name in rest if not words.is_key(name)]
    # A column with another value in every row, such as a text, holds no classes.
    rest = [name for name in rest if clues.columns[name].distinct < len(clues.columns.rows)] or rest
    return (rest[0] if len(rest) == 1 else None), Basis.PLACE


def id_of(clues: Clues) -> str | None:
    folds = matching(clues.free, *clues.layout.fold)
    free = [name for name in clues.free if name not in folds or clues.columns[name].distinct == len(clues.columns.rows)]
    for patterns in (clues.layout.id, layouts.OURS.id, (layouts.IDS,)):
        named = matching(free, *patterns)
        if len(named) > 1:
            raise question(clues.columns.table.origin, "the ids", named, "Name it with --id.")
        if named:
            return named[0]
    return None


def model_columns_of(clues: Clues, truth: str | None, id_column: str | None) -> tuple[tuple[str, ...], Basis]:
    """Return the columns that name the model of each row of a long table."""
    table = clues.columns.table
    if clues.options.model_column:
        given = [table.require(name, "--model-column") for name in clues.options.model_column]
        return tuple(dict.fromkeys(given)), Basis.FLAG
    varied = [name for name in matching(clues.free, *clues.layout.model) if repeats.codes(table, name).any()]
    if len(varied) == 2:
        first, second = (repeats.codes(table, name).astype(np.int64) for name in varied)
        combinations = len(np.unique(first * table.rows + second))
        if combinations == first.max() + 1:  # the second column adds nothing
            varied = varied[:1]
    if varied:
        return tuple(varied), Basis.TOOL
    named = matching(clues.free, "model|model_name") or matching(clues.free, layouts.MODEL_NAMES)
    named = [name for name in named if not clues.columns[name].fractions and not clues.columns[name].lists]
    if not clues.options.run:  # runs may differ in number
        named = [name for name in named if repeats.could_repeat(table, name, truth, id_column)]
    if len(named) > 1:
        raise question(table.origin, "the models' names", named, "Name it with --model-column.")
    return tuple(named), Basis.NAME

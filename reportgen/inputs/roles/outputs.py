"""The columns that are named as a model's output, and what the values say that each one holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.roles import class_columns, layouts, words
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.table import VALUES, matching

# Of several columns for one model, the first of these kinds is read.
_ORDER = ("classes", "probability", "score", "logit", "prediction", "confidence")
# Attributions come in a column for each class too, and the likeliest classes alone give no AUC.
_NOT_SCORES = r"(.*[\W_])?(shap|lime|top_?[0-9]+)([\W_].*)?"


@dataclass(frozen=True)
class Output:
    """A column, or a family of them, that could hold a model's labels or scores."""

    columns: ModelColumns
    kind: str  # one of _ORDER, as its name has it
    basis: Basis
    subject: tuple[str, ...] = ()  # the words that name its model

    @property
    def names(self) -> list[str]:
        return list(self.columns.readings)


def named_answers(clues: Clues) -> list[str]:
    """Return the columns that are named as a prediction or a score, whatever they hold."""
    of_tool = matching(clues.free, *clues.layout.prediction, *clues.layout.score)
    return [name for name in clues.free if name in of_tool or words.is_output(name) or _is_bare(clues, name)]


def _is_bare(clues: Clues, name: str) -> bool:
    return clues.columns.table.bare and name == VALUES


def outputs_of(clues: Clues) -> list[Output]:
    """Return every output among the free columns, the likeliest of each model first."""
    outputs = list(_of_classes(clues))
    in_families = {name for family in outputs for name in family.names}
    for name in clues.free:
        output = _by_layout(clues, name)
        if output is None and name not in in_families:
            output = _by_words(clues, name)
        if output is not None:
            outputs.append(output)
    return sorted(outputs, key=lambda output: strength(clues, output))


def strength(clues: Clues, output: Output) -> tuple[bool, int, bool, int]:
    """Return a key by which the best of one model's columns sorts first."""
    is_raw = not output.columns.prediction and not clues.columns[output.names[-1]].share
    return has_too_few_scores(clues, output), -output.basis, is_raw, _ORDER.index(output.kind)


def has_too_few_scores(clues: Clues, output: Output) -> bool:
    """Return whether it is one score for each row, where more than two classes need one each."""
    if not output.columns.score or len(clues.classes) <= 2 or clues.options.against_rest:
        return False
    return not clues.columns[output.names[0]].lists


def single(clues: Clues, name: str, kind: str, basis: Basis, subject: tuple[str, ...] = ()) -> Output:
    """Return the output of one column: labels if its name and its values say so, and otherwise scores."""
    is_labels = kind == "prediction" and not clues.holds_scores(name)
    return Output(ModelColumns(prediction=name) if is_labels else ModelColumns(score=name), kind, basis, subject)


def _by_layout(clues: Clues, name: str) -> Output | None:
    if _is_bare(clues, name):
        return single(clues, name, "prediction", Basis.OUR_NAME)
    for layout, basis in ((clues.layout, Basis.TOOL), (layouts.OURS, Basis.OUR_NAME)):
        kinds = [(pattern, "prediction") for pattern in layout.prediction]
        kinds += zip(layout.score, ("probability", "score"), strict=False)
        kinds += [(pattern, "confidence") for pattern in layout.confidence]
        for pattern, kind in kinds:
            if matching([name], pattern) and (layout is layouts.OURS or len(matching(clues.free, pattern)) == 1):
                return single(clues, name, kind, basis)
    return None


def _by_words(clues: Clues, name: str) -> Output | None:
    header = words.parse(name, clues.topic)
    if header.output is None or clues.columns.table.nameless:
        return None
    subject = _subject(clues, name)
    if subject is None:
        return None
    column = clues.columns[name]
    if header.output == "prediction":
        is_key = "key" in header.roles and not clues.holds_classes(name)
        return None if column.empty or is_key else single(clues, name, "prediction", Basis.NAME, subject)
    if not (column.numeric or column.lists):
        return None
    is_only_a_score = header.output == "score" and "prediction" not in header.roles
    if is_only_a_score and not column.lists and not column.fractions and column.distinct <= 2:
        return None  # a grader's mark of right or wrong
    return single(clues, name, header.output, Basis.NAME, subject)


def _subject(clues: Clues, text: str) -> tuple[str, ...] | None:
    """Return the words that name a model, or None for a column of another task, which has a truth of its own."""
    header, our_task = words.parse(text, clues.topic), words.parse(clues.truth_name).subject
    if not our_task:
        return header.rest
    headers = map(words.parse, clues.free)
    tasks = [other.subject for other in headers if "truth" in other.roles and other.roles.isdisjoint(words.SCORES)]
    if any(task and task != our_task and task <= header.subject for task in tasks):
        return None
    return tuple(word for word in header.rest if word.lower() not in our_task)


def _of_classes(clues: Clues) -> Iterator[Output]:
    if clues.columns.table.nameless:  # the numbers in its made-up headers are no classes
        return
    ours = class_columns.after_prefix(clues, layouts.OURS.prefix)
    if ours and not _are_models(clues, ours):
        yield Output(ModelColumns(class_scores=ours), "classes", Basis.TOOL)
        return
    places = len(matching(clues.free, r"#\d+_score"))
    ranked = {f"#{place} Class": f"#{place} Score" for place in range(1, places + 1)}
    if ranked and {*ranked, *ranked.values()} <= {*clues.free}:
        yield Output(ModelColumns(ranked=ranked), "classes", Basis.TOOL)
        return
    if of_tool := class_columns.checked(clues, "probability", clues.after(clues.layout.prefix)):
        yield Output(ModelColumns(class_scores=of_tool), "classes", Basis.TOOL)
        return
    for affix, family in class_columns.families(clues):
        header, subject = words.parse(affix, clues.topic), _subject(clues, affix)
        if subject is not None and not matching([affix], _NOT_SCORES):
            kind = "classes" if len(family) > 1 else header.output or "probability"
            yield Output(ModelColumns(class_scores=family), kind, Basis.NAME, subject)


def _are_models(clues: Clues, family: dict[str, str]) -> bool:
    """Return whether proba_<name> names models or the event, since no name is a class and they add up to no 1."""
    is_bound = class_columns.names_a_class(clues, family) or any(map(str.isdigit, family))
    return len(clues.classes) == 2 and not is_bound and not class_columns.adds_to_one(clues, family)

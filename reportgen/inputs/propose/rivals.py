"""Recognisers that look at a finished plan, and say where the values speak for another."""

from collections.abc import Iterator

import numpy as np

from reportgen.inputs import keys
from reportgen.inputs.plan import Basis, Doubt, ModelColumns, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.propose import models, names, rows
from reportgen.inputs.propose.joins import key_columns
from reportgen.inputs.propose.proposal import Clues
from reportgen.inputs.table import matching
from reportgen.options import typed
from reportgen.stats.arrays import Array
from reportgen.wording import agree, quoted, sample

_FEWEST_ROWS = 20  # on fewer, chance explains too much


def rivals(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """`clues.free` holds the columns that the plan leaves aside."""
    for recogniser in (_mixed_splits, _repeated_rows, _other_truth, _models_left_aside, _features_read_as_models):
        for doubt in recogniser(plan, clues):
            yield Doubt(f"{plan.source.table.origin}: {doubt.cause}", doubt.cure, doubt.settles)


def _mixed_splits(_: TablePlan, clues: Clues) -> Iterator[Doubt]:
    for name in (
        name for name in clues.free if not clues.columns[name].fractions and clues.columns[name].distinct <= 6
    ):
        levels = sorted(set(clues.columns[name].labels) - {""})
        held = [level for level in levels if not matching([level], names.SPLIT_LEVEL)]
        tested = matching(held, ".*(test|hold|oo[st]|eval|prueba|out).*")
        if len(levels) > 1 and (
            matching([name], names.SPLIT_COLUMN) or (len(held) < len(levels) and (tested or not held))
        ):
            level = (tested or held or levels)[0 if "train" in name.lower() else -1]
            yield Doubt(
                f"{quoted(name)} seems to mark training and test rows ({sample(levels)}), and all of them were judged.",
                f"Keep the test rows, as in {typed('where', f'{name}={level}')}.",
            )


def _repeated_rows(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    truth, id_column = plan.truth if isinstance(plan.truth, str) else None, plan.roles.get("id")
    found = [name for name in clues.free if "fold" not in plan.roles and not matching([name], ".*fold.*")]
    if found := [name for name in found if rows.repeats_rows(clues, name, truth, id_column)]:
        yield Doubt(
            f"the same rows seem to repeat under each level of {sample(found)}, yet all were read as one model's.",
            f"If the levels are models, pass {typed('model_column', *found)}; if repeats, {typed('fold', found[0])}.",
        )
    elif not id_column and not plan.layout and (found := matching(clues.free, *names.COMMON.model)):
        cause = f"{quoted(found[0])} was read as a feature, since its levels hold different rows."
        yield Doubt(
            cause, f"If it names models, pass {typed('model_column', found[0])}; if not, {typed('slice', found[0])}."
        )
    for name, values in key_columns(clues).items() if not id_column and plan.table.rows >= _FEWEST_ROWS else ():
        copies = len(values) - len(keys.without_copies(plan.table, values))
        first = keys.first_rows(values) if "fold" in plan.roles else np.arange(len(values))
        again = (first != np.arange(len(first))).mean() >= 0.5 and truth is not None
        if (copies and not clues.columns[name].fractions) or (again and (labels := clues.columns.whole(truth or "").labels)[first].tolist() == labels.tolist()):  # fmt: skip  # noqa: E501
            cause = f"rows with one {quoted(name)} appear more than once, and each time counted as new evidence."
            yield Doubt(cause, f"If it is the id, pass {typed('id', name)}.")
            return


def _decisions(clues: Clues, model: ModelColumns) -> Array | None:
    """The labels that a model gives the sampled rows, where that is plain."""
    if model.prediction:
        return models.answers(clues, model.prediction)
    if len(model.class_scores) > 1:
        highest = np.argmax([clues.columns[name].values for name in model.class_scores.values()], 0)
        return np.asarray(np.array([label.lower() for label in model.class_scores], object)[highest])
    if (
        model.score
        and len(clues.classes) == 2
        and clues.positive in clues.classes
        and clues.columns[model.score].probability
    ):
        (negative,) = set(clues.classes) - {clues.positive}
        return np.where(clues.columns[model.score].values >= 0.5, clues.positive, negative).astype(object)
    return None


def _other_truth(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    truth, decided = plan.truth, _decisions(clues, plan.models[0]) if plan.models else None
    if not isinstance(truth, str) or plan.bases[truth] == Basis.FLAG or decided is None or len(decided) < _FEWEST_ROWS:
        return
    own, canonical = evidence.kappa(decided, clues.truth), plan.bases[truth] >= Basis.OUR_NAME
    others = [
        name
        for name in clues.free
        if models.holds_classes(clues, name) and (clues.columns[name].labels != decided).any()
    ]
    fits = {name: evidence.kappa(decided, clues.columns[name].labels) for name in others}
    best = max(fits, key=fits.__getitem__, default=None)
    if own == 1 and not plan.models[0].prediction and (fits.get(best or "", 0) > 0.3 or not canonical):
        yield Doubt(
            f"{quoted(truth)} was read as the truth, but on every row it is what the scores decide, like a prediction.",
            f"Name the truth, as in {typed('truth', best or truth)}.",
        )
    for name in (name for name in others if fits[name] > own + 0.1):
        recoded = evidence.is_recoding(clues.columns[name], clues.truth)
        if recoded or (fits[name] > 0.3 and own < 0.2 and matching([name], *names.COMMON.truth, *names.WEAK.truth)):
            yield Doubt(
                f"the predictions follow {quoted(name)} more closely than {quoted(truth)}, which is read as the truth.",
                f"Name the truth, with {typed('truth', name)} or {typed('truth', truth)}.",
                recoded and not canonical,
            )


def _models_left_aside(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    read = [name for model in plan.models for name in model.readings]
    if not read or not clues.classes or any(plan.bases[name] == Basis.FLAG for name in read):
        return
    wide, decided = bool(plan.models[0].name), _decisions(clues, plan.models[0])
    scored, labelled, size = [], [], len(clues.truth) ** 0.5
    for name in (name for name in clues.free if not matching([name], names.NOT_MODELS, names.BY_PRODUCT)):
        column, as_output = clues.columns[name], bool(matching([name], names.OUTPUT))
        if plan.layout and (not as_output or matching([name], *clues.layout.score, *clues.layout.confidence)):
            continue  # tools also save the features, and one model's scores in several forms
        if models.holds_classes(clues, name):
            answers = models.answers(clues, name)
            fit = evidence.kappa(answers, clues.truth)
            new = decided is None or wide or (answers != decided).any()
            labelled += [name] * bool(new and ((as_output and fit > 0.1) or (0.5 < fit < 1 and fit * size > 3)))
        elif len(clues.classes) == 2 and column.numeric and column.distinct > 2 and (wide or column.share or as_output):
            twins = (
                abs(evidence.correlation(column.values, clues.columns[other].values)) > 0.999 for other in read[:20]
            )
            leaks = any(
                evidence.separates(column.values, clues.truth == label) for label in clues.classes
            )  # a residual
            needed = max(evidence.SOME if column.fractions else 3.5, 0.15 * size)
            scored += [name] * (
                evidence.signal(column, clues.truth) > needed and not any(twins) and not (leaks and column.outside)
            )
    if found := scored + labelled:
        kept = [model.score for model in plan.models if model.score and (wide or clues.columns[model.score].share)]
        flags = [
            typed("score", *kept, *scored),
            typed("prediction", *filter(None, (each.prediction for each in plan.models)), *labelled),
        ]
        yield Doubt(
            f"{sample(found)}"
            f" {agree(len(found), 'was left aside, but looks like a model', 'were left aside, but look like models')}.",
            f"Name the columns to compare, as in {' '.join(filter(None, flags))}.",
        )


def _features_read_as_models(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    if len(plan.models) == 1 and (saved := plan.models[0].prediction) and (score := plan.models[0].score):
        column, labels = clues.columns[score], models.answers(clues, saved)
        guessed = min(plan.bases[saved], plan.bases[score]) < Basis.OUR_NAME and len(clues.classes) == 2
        if (
            guessed
            and column.numeric
            and abs(evidence.leaning(column.values, labels, labels[0])) < 0.5 * len(labels) ** 0.5 * _balance(labels)
        ):
            yield Doubt(
                f"{quoted(saved)} and {quoted(score)} were read as one model, but the scores do not give those labels.",
                "If one is something else, rename it; --threshold 0.5 ignores the labels.",
            )
    columns = {
        model.name: model for model in plan.models if model.name in plan.bases and plan.bases[model.name] < Basis.FLAG
    }
    signals = {name: evidence.signal(clues.columns[name], clues.truth) for name in columns if name and len(columns) > 1}
    idle = [name for name in signals if _is_idle(clues, name, signals[name])]
    if idle and len(clues.truth) >= _FEWEST_ROWS and max(signals.values()) > evidence.CLEAR:
        flags = (
            typed("score" if model.score else "prediction", name) for name, model in columns.items() if name not in idle
        )
        yield Doubt(
            f"{sample(idle)} {agree(len(idle), 'was read as a model, but shows', 'were read as models, but show')} no"
            " clear link with the truth, like an unrelated column.",
            f"Name the models; without {agree(len(idle), 'it', 'them')}, that is {' '.join(flags)}.",
        )


def _is_idle(clues: Clues, name: str, signal: float) -> bool:
    """On few rows a weak model shows no clear link either, but it still does about as well as the base rate."""
    actual, values = clues.truth == clues.positive, clues.columns[name].values
    poor = not np.nanmean((values - actual) ** 2) < 1.1 * actual.var() if clues.columns[name].share else True
    return signal < (3 if len(actual) >= 200 else evidence.CLEAR * poor) and not matching([name], names.BASELINE)


def _balance(labels: Array) -> float:
    """The rank correlation with these labels of scores that give them exactly."""
    share = float(np.mean(labels == labels[0]))
    return float(np.sqrt(3 * share * (1 - share)))

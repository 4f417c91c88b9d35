"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import agree, amount, counted, listed, number, percent, quoted
from reportgen.sections.errors.record import ErrorsConclusion, Overlap
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ClassResult, ModelResult


def title(_: Page) -> str:
    return "Errors"


def conclude(page: Page) -> ErrorsConclusion | None:
    record, shared = page.record, page.record.errors
    if shared is None or all(model.decision.source == "none" for model in page.featured):
        return None
    model = Helpers(page).labelled_focus
    return ErrorsConclusion(
        model=model.name,
        models=len(shared.models),
        all_wrong=shared.all_wrong,
        counts=None if record.positive is None else model.per_class[record.positive].counts,
        wrong_labels=model.metrics["hamming_loss"].value if record.task == "multilabel" else None,
        commonest=next(iter(model.top_confusions), None),
        worst_classes={
            label: f1
            for label, result in Helpers(page).weakest_first[:3]
            if (f1 := result.metrics["f1"].value or 0) < 1
        }
        if len(record.classes) > 4
        else {},
    )


def word(found: ErrorsConclusion, page: Page) -> str:
    text = _own_errors(found, page)
    if worst := found.worst_classes:
        kind = (
            agree(len(worst), "label is", "labels are")
            if page.record.task == "multilabel"
            else agree(len(worst), "class is", "classes are")
        )
        text += f" Its worst {kind} {listed(f'{quoted(label)} (F1 {number(f1, 2)})' for label, f1 in worst.items())}."
    if found.models == 1:
        return text
    every = "both models" if found.models == 2 else f"all {found.models} models"
    if not found.all_wrong:
        return f"{text} On no row are {every} wrong."
    share = percent(found.all_wrong / page.record.design.total_weight)
    rows = f"{share} of the rows" if page.options.weight else f"{counted(int(found.all_wrong), 'row')} ({share})"
    return f"{text} {every.capitalize()} are wrong on {'' if found.all_wrong == 1 else 'the same '}{rows}."


def _own_errors(found: ErrorsConclusion, page: Page) -> str:
    if counts := found.counts:
        alarms = f"{amount(counts['fp'])} false {'alarm' if counts['fp'] == 1 else 'alarms'}"
        return (
            f"For the class {quoted(page.record.positive)}, {found.model} misses {amount(counts['fn'])} of"
            f" {amount(counts['fn'] + counts['tp'])} and raises"
            f" {alarms}{' (by weight)' if page.options.weight else ''}."
        )
    if found.wrong_labels is not None:
        return f"{found.model} gets {percent(found.wrong_labels)} of the single labels wrong."
    if top := found.commonest:
        return (
            f"{found.model} most often takes {quoted(top.actual)} for {quoted(top.predicted)}: {percent(top.share)} of"
            " that class’s rows."
        )
    if page.by_name[found.model].invalid_answers:
        return f"The only errors of {found.model} are answers that are no class."
    return f"{found.model} makes no error on these rows."


class Helpers(Shown):
    @property
    def labelled_focus(self) -> ModelResult:
        return self.page.focus(lambda model: model.decision.source != "none")

    @property
    def weakest_first(self) -> list[tuple[str, ClassResult]]:
        """The focus's classes that are in the truth."""
        present = [entry for entry in self.labelled_focus.per_class.items() if entry[1].support]
        return sorted(present, key=lambda entry: (entry[1].metrics["f1"].value or 0, -entry[1].support))

    def overlaps(self, model: ModelResult) -> list[tuple[str, Overlap]]:
        shared = self.page.record.errors
        found = shared.overlaps if shared else []
        return [
            (each.b if each.a == model.name else each.a, each)
            for each in found
            if model.name in (each.a, each.b) and each.either_wrong
        ]

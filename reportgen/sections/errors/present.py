"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Page, Shown
from reportgen.record.core import ModelResult, fields_of
from reportgen.sections.errors.record import ErrorsConclusion, Fields, ModelFields, Overlap
from reportgen.wording import amount, counted, percent, quoted


def title(_: Page) -> str:
    return "Errors"


def conclude(page: Page) -> ErrorsConclusion | None:
    record, shared = page.record, fields_of(page.record, Fields).errors
    if shared is None or all(model.decision.source == "none" for model in page.featured):
        return None
    model = Helpers(page).labelled_focus
    return ErrorsConclusion(
        model=model.name,
        models=len(shared.models),
        all_wrong=shared.all_wrong,
        counts=None if record.positive is None else model.per_class[record.positive].counts,
        wrong_labels=model.metrics["hamming_loss"].value if record.task == "multilabel" else None,
        commonest=next(iter(fields_of(model, ModelFields).top_confusions), None),
    )


def word(found: ErrorsConclusion, page: Page) -> str:
    text = _own_errors(found, page)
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

    def overlaps(self, model: ModelResult) -> list[tuple[str, Overlap]]:
        shared = fields_of(self.page.record, Fields).errors
        found = shared.overlaps if shared else []
        return [
            (each.b if each.a == model.name else each.a, each)
            for each in found
            if model.name in (each.a, each.b) and each.either_wrong
        ]

"""The section's conclusion and its wording, and what its template needs."""

from collections.abc import Iterable

from reportgen._util.wording import agree, counted, listed, quoted, sample
from reportgen.document.tables import explain_gaps
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult
from reportgen.sections.slices.record import Slice, SlicesConclusion


def title(_: Page) -> str:
    return "Slices"


def conclude(page: Page) -> SlicesConclusion | None:
    levels = page.record.slices
    if not levels:
        return None
    return SlicesConclusion(
        weak_levels=[(level.column, level.level) for level in levels if level.weak_models],
        weak_models=[model.name for model in page.models if any(model.name in level.weak_models for level in levels)],
        levels=len(levels),
        leader_loses=sum(level.leader_loses_to is not None for level in levels),
        leader_loses_clearly=sum(level.clear_loss for level in levels),
        unequal=list(dict.fromkeys(page.flagged("unequal_rates"))),
        too_small=list(dict.fromkeys(name for gap in page.record.slice_gaps for name in gap.left_out)),
    )


def word(found: SlicesConclusion, page: Page) -> str:
    text = "No level is clearly weaker than the rest, allowing for its mix of classes."
    if who := found.weak_models:
        where = listed((f"{column} is {level}" for column, level in found.weak_levels), 4, "or")
        text = f"{listed(who, 4)} {agree(len(who), 'does', 'do')} clearly worse where {where}."
    if unequal := [name for name in found.unequal if name not in found.weak_models]:
        gap = f"Recall or false alarms differ widely between levels for {listed(unequal)}."
        text = f"{text} {gap}" if found.weak_models else gap
    if small := found.too_small:
        text += f" For some rates, {sample(small, 4)} {agree(len(small), 'is', 'are')} too small to judge."
    if len(page.models) == 1:
        return text
    leader, metric = page.models[0].name, page.title(page.record.rank_by)
    if not found.leader_loses:
        return f"{text} No model overtakes {leader} on {metric} in any level."
    margin = f"{agree(found.leader_loses, 'by no', 'never by')} more than chance would explain"
    if found.leader_loses_clearly:
        margin = f"clearly so in {found.leader_loses_clearly}"
    return (
        f"{text} Another model is ahead of {leader} on {metric} in {found.leader_loses} of"
        f" {counted(found.levels, 'level')}, {margin}."
    )


class Helpers(Shown):
    @property
    def slice_columns(self) -> dict[str, list[Slice]]:
        columns: dict[str, list[Slice]] = {}
        for level in self.page.record.slices:
            columns.setdefault(level.column, []).append(level)
        return columns

    def level_reasons(self, levels: Iterable[Slice], model: ModelResult, names: list[str]) -> list[str]:
        cells = ((quoted(level.level), name, level.models[model.name][name]) for level in levels for name in names)
        which = "this class" if self.page.record.positive is None else f"the class {quoted(self.page.record.positive)}"
        return [sentence.replace("this class", which) for sentence in explain_gaps(cells, self.page.title)]

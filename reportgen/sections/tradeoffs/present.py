"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import agree, listed
from reportgen.sections.page import Page, Shown
from reportgen.sections.tradeoffs.record import TradeoffsConclusion


def title(page: Page) -> str:
    return f"Quality against {Helpers(page).number_key}"


def conclude(page: Page) -> TradeoffsConclusion | None:
    shown, decision = Helpers(page), page.record.recommendation
    if decision is None or len(shown.numbers) < 2:
        return None
    tied = {name: value for name, value in shown.numbers.items() if name in decision.contenders}
    least = min(tied.values(), default=0.0)
    return TradeoffsConclusion(
        shown.number_key, decision.metric, [name for name in tied if tied[name] == least], least, len(tied)
    )


def word(found: TradeoffsConclusion, page: Page) -> str:
    title = page.title(found.metric)
    if not found.contenders:
        return f"No model that could be recommended on {title} has a value of {found.key}."
    if found.contenders == 1:
        return (
            f"{found.lowest[0]} has a {found.key} of {found.value:g}, and no other model with that number could be"
            f" recommended on {title}."
        )
    verb = agree(len(found.lowest), "has", "share")
    return (
        f"Of the {found.contenders} models that could be the best on {title}, {listed(found.lowest)} {verb} the lowest"
        f" {found.key}, {found.value:g}."
    )


class Helpers(Shown):
    @property
    def number_keys(self) -> list[str]:
        return list(dict.fromkeys(key for note in self.page.options.models.values() for key in note.numbers))

    @property
    def number_key(self) -> str:
        return self.page.options.preference[0] or next(iter(self.number_keys), "")

    @property
    def numbers(self) -> dict[str, float]:
        """Of the models that have one, and a value of the deciding metric to set against it."""
        page, key = self.page, self.number_key
        ranked = (model.name for model in page.models if model.metrics[page.deciding].value is not None)
        return {name: value for name in ranked if (value := page.options.number(name, key)) is not None}

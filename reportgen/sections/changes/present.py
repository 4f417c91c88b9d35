"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import agree, counted, listed
from reportgen.document.tables import capital
from reportgen.sections.changes.record import ChangesConclusion, Previous
from reportgen.sections.page import Page

_CHANGES = {
    "weights": "the weights",
    "prevalence": "the prevalence in use",
    "threshold": "a threshold",
    "model version": "a model version",
}


def title(page: Page) -> str:
    return "History" if len(page.record.history) > 1 else "Since the previous report"


def conclude(page: Page) -> ChangesConclusion | None:
    previous = page.record.previous
    if previous is None:
        return None
    fell = (each.model for each in previous.changes if each.metric in ("f1", "roc_auc") and (each.high or 0) < 0)
    return ChangesConclusion(
        "different" if not previous.same_test_set else "same" if previous.matched_by_ids else "same labels",
        list(dict.fromkeys(fell)),
        page.flagged("slow_decline"),
    )


def word(found: ChangesConclusion, page: Page) -> str:
    previous = page.record.previous
    assert previous is not None
    sentences = [_test_set(found, previous)]
    if others := [_CHANGES[what] for what in previous.changed if what in _CHANGES]:
        sentences.append(f"{capital(listed(others))} changed.")
    for metric in ("f1", "roc_auc"):
        if fell := [each.model for each in previous.changes if each.metric == metric and (each.high or 0) < 0]:
            sentences.append(f"{listed(fell, 4)} clearly fell on {page.title(metric)}.")
    if found.sliding:
        sentences.append(
            f"{listed(found.sliding, 4)} {agree(len(found.sliding), 'has', 'have')} been sliding over several builds."
        )
    if not previous.changes:
        sentences.append("No model has a name from that report; to give one its earlier name, pass it as NAME=PATH.")
    return " ".join(sentences)


def _test_set(found: ChangesConclusion, previous: Previous) -> str:
    since = f"report {previous.id} of {previous.created[:10]}"
    if found.test_set == "different" and previous.changed and "test set" not in previous.changed:
        return (
            f"The rows have the same true labels as in {since}, but count differently, so a change may come from that."
        )
    if found.test_set == "different":
        return (
            f"The test set is not the same as in {since} ({counted(previous.rows, 'row')} then), so a change may come"
            " from the rows rather than the models."
        )
    if found.test_set == "same":
        return f"The test set is the same as in {since}: the same ids with the same true labels."
    return f"The test set has the same true labels as in {since}; without ids, the rows themselves cannot be matched."

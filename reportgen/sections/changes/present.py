"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Page
from reportgen.record.core import fields_of
from reportgen.sections.changes.record import ChangesConclusion, Fields
from reportgen.wording import counted


def title(_: Page) -> str:
    return "Since the previous report"


def conclude(page: Page) -> ChangesConclusion | None:
    previous = fields_of(page.record, Fields).previous
    if previous is None:
        return None
    return ChangesConclusion(
        "different" if not previous.same_test_set else "same" if previous.matched_by_ids else "same labels"
    )


def word(found: ChangesConclusion, page: Page) -> str:
    previous = fields_of(page.record, Fields).previous
    assert previous is not None
    since = f"report {previous.id} of {previous.created[:10]}"
    if found.test_set == "different":
        return (
            f"The test set is not the same as in {since} ({counted(previous.rows, 'row')} then), so a change may come"
            " from the rows rather than the models."
        )
    if found.test_set == "same":
        return f"The test set is the same as in {since}: the same ids with the same true labels."
    return f"The test set has the same true labels as in {since}; without ids, the rows themselves cannot be matched."

"""Checks a reviewer's answer to a finding, as the config file or Python gives it."""

from collections.abc import Mapping
from datetime import date, datetime

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted

_STATUSES = ("accepted", "mitigated", "disputed")
_REQUIRED = {"status": "accepted, mitigated or disputed", "by": "who answers", "note": "why"}
_PARTS = (*_REQUIRED, "until")


def checked_answer(key: str, entry: object) -> dict[str, str]:
    def refusal(cause: str) -> InputError:
        return InputError(f"[dispositions] {quoted(key)}: {cause}")

    if not isinstance(entry, Mapping) or any(isinstance(value, Mapping) for value in entry.values()):
        raise refusal(
            'write the key in quotes, then = { status = "accepted", by = "…", note = "…" }. If it is an option, move'
            " it above [dispositions]."
        )
    for name in entry:
        if name not in _PARTS:
            raise refusal(f"an answer has no {quoted(name)}. {nearest(str(name), _PARTS, 'parts')}")
    answer = {name: " ".join(str(value).split()) for name, value in entry.items() if value is not None}
    for name, meaning in _REQUIRED.items():
        if not answer.get(name):
            raise refusal(f"it lacks {quoted(name)}. Add that, to say {meaning}.")
    answer["status"] = answer["status"].lower()
    if answer["status"] not in _STATUSES:
        raise refusal(
            f"the status cannot be {quoted(entry['status'])}. {nearest(answer['status'], _STATUSES, 'choices')}"
        )
    if "until" in answer:
        try:
            answer["until"] = date.isoformat(datetime.fromisoformat(answer["until"]))
        except ValueError:
            raise refusal(f"{quoted(answer['until'])} is no date. Write it as in until = 2027-06-30.") from None
    return answer

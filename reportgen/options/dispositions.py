"""A reviewer's answer to a finding is checked here, as the config file or Python gives it."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted

_STATUSES = ("accepted", "mitigated", "disputed")
_PARTS = {"status": "accepted, mitigated or disputed", "by": "who answers", "note": "why", "until": ""}


def checked_answer(key: str, entry: Any) -> dict[str, str]:
    def refusal(cause: str) -> InputError:
        return InputError(f"[dispositions] {quoted(key)}: {cause}")

    if not isinstance(entry, Mapping) or any(isinstance(each, Mapping) for each in entry.values()):
        raise refusal(
            'write the key in quotes, then = { status = "accepted", by = "…", note = "…" }. If it is an option, move'
            " it above [dispositions]."
        )
    for name in (name for name in entry if name not in _PARTS):
        raise refusal(f"an answer has no {quoted(name)}. {nearest(str(name), _PARTS, 'parts')}")
    answer = {name: " ".join(str(each).split()) for name, each in entry.items() if each is not None}
    for name in (name for name, meaning in _PARTS.items() if meaning and not answer.get(name)):
        raise refusal(f"it lacks {quoted(name)}. Add that, to say {_PARTS[name]}.")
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

"""Reading a decision, from its file or from a saved report, and the options that --in-use takes from it."""

import os
from pathlib import Path
from typing import Any

import msgspec

from reportgen._util.errors import InputError
from reportgen.options.table import IN_MEMORY
from reportgen.record import decision_file, saved
from reportgen.record.decision_file import DecisionFile
from reportgen.sections.page import Page
from reportgen.sections.record import Record
from reportgen.shipping.deciding import decision_of, obstacle

_OF_THE_FILES = ("id", "model_column", "classes", "map", "missing")  # next month's may be laid out otherwise


def read_decision(path: Path) -> DecisionFile:
    """Return the decision in a decision file or a saved report."""
    if path.suffix.lower() not in (".html", ".pdf"):
        try:
            content = msgspec.json.decode(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the path of the decision.") from None
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise decision_file.damaged(str(path), error) from None
        if not isinstance(content, dict) or "provenance" not in content:
            return decision_file.decode(content, str(path))
    return required_decision(Page(saved.read_intact(path, Record).record), str(path))


def required_decision(page: Page, origin: str) -> DecisionFile:
    decision = decision_of(page)
    if decision is None:
        raise InputError(f"{origin}: this report has no decision, since {obstacle(page)}. Give one that passed.")
    return decision


def take_over(values: dict[str, Any]) -> tuple[DecisionFile, dict[str, Any]]:
    """Return the decision that --in-use names, and the given options with its own beneath them."""
    given = values["in_use"]
    if not isinstance(given, DecisionFile | str | os.PathLike):
        raise InputError("in_use= takes a path, a Decision or a Report. Give one of those.")
    decision = given if isinstance(given, DecisionFile) else read_decision(Path(given))
    defaults = {name: value for name, value in decision.options.items() if name not in _OF_THE_FILES}
    defaults["champion"] = decision.model
    if decision.options.get("ordinal") and "classes" in decision.options:
        defaults["classes"] = decision.options["classes"]
    if decision.positive is not None:
        defaults["positive"] = decision.positive
    if reversed_models := [output.model for output in decision.outputs if output.reversed or output.complement]:
        defaults["reverse"] = reversed_models
    if costs := decision.costs:
        defaults |= {"cost_fp": costs.false_alarm, "cost_fn": costs.miss}
    for name in ("cost_fp", "cost_fn"):
        if defaults.get(name) == IN_MEMORY and name not in values:
            raise InputError(f"--in-use: the decision's costs were an array. Give {name}= for the new rows too.")
    if "threshold" in values and "=" not in str(values["threshold"]) and not isinstance(values["threshold"], dict):
        defaults.pop("optimize", None)  # one threshold for all leaves nothing to tune
    options = defaults | values
    if isinstance(given, DecisionFile):
        options["in_use"] = IN_MEMORY
    return decision, options

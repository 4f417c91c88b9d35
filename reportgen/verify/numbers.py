"""The check within one version: the report is built again, and its numbers are compared with the recorded ones."""

from pathlib import Path

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.options.rules import rules_on_models
from reportgen.pipeline import build_record
from reportgen.record import codec
from reportgen.record.saved import Saved
from reportgen.sections.record import Record
from reportgen.verify.counts import check_counts
from reportgen.verify.differences import Difference, differences
from reportgen.verify.inputs import recorded_run
from reportgen.verify.outcome import Outcome

_STRICT, _LIBRARY_ROUNDING = 1e-9, 1e-7  # SciPy 1.12's t quantile differs from later ones by 2e-9


def check_numbers(report: Saved[Record], data: Path, outcome: Outcome) -> None:
    """Build a report of this version again, and compare every number."""
    record = report.record
    functions = [name for name, definition in record.definitions.items() if definition.function]
    options = codec.options_of(record)
    if options.goal.metric in functions and any(model.as_given for model in record.models):
        check_counts(record, data, outcome, f"the function {quoted(options.goal.metric)} chose the thresholds")
        return
    try:
        fresh = build_record(*recorded_run(record, data), data)[0]
    except InputError as error:
        outcome.differences.append(f"the inputs no longer give a report: {error}")
        return
    same_libraries = record.provenance.versions == fresh.record.provenance.versions
    mismatches = list(
        differences(_numbers(report), _numbers(fresh), (), _STRICT if same_libraries else _LIBRARY_ROUNDING)
    )
    if functions:
        ruled = [rule.metric for rule in rules_on_models(options.require, options.metrics)]
        decides = any(name in functions for name in (options.rank_by, options.goal.metric, *ruled))
        mismatches = [mismatch for mismatch in mismatches if not _follows_a_function(mismatch, functions, decides)]
        follows = ", and the choice, ranking and findings that follow from that" if decides else ""
        outcome.unchecked.append(f"the figures of {sample(functions)}, since a report holds no code{follows}.")
    unexplained = list(map(str, mismatches))
    if unexplained and not same_libraries:
        unexplained.insert(0, "the report was built with other versions, which may explain the following.")
    outcome.recomputed = True
    checked = "every number not named below" if functions else "every number"
    outcome.report(unexplained, f"{checked}, recomputed with the recorded options.")


def _follows_a_function(difference: Difference, functions: list[str], decides: bool) -> bool:
    words = {word for part in difference.place for word in str(part).strip("[]").split(", ")}
    counted = (
        difference.place[0] in ("models", "rows", "classes", "design", "provenance") and "cross_fitted_f1" not in words
    )
    return bool(words & {*functions, "sentence"}) or (decides and not counted)


def _numbers(report: Saved[Record]) -> dict[str, object]:
    """Return the parts of a record that a new build must repeat."""
    numbers = {key: value for key, value in report.content.items() if key not in ("id", "document")}
    numbers["provenance"] = {key: report.content["provenance"][key] for key in ("fingerprint", "rows_dropped")}
    return numbers

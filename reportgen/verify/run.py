"""The steps of `reportgen verify`."""

from pathlib import Path

from reportgen._util.errors import InputError
from reportgen._util.version import VERSION
from reportgen.record import archive, saved
from reportgen.render.documents import Documents
from reportgen.sections.record import Record
from reportgen.verify.counts import check_counts
from reportgen.verify.document import check_document
from reportgen.verify.inputs import check_inputs
from reportgen.verify.numbers import check_numbers
from reportgen.verify.outcome import Outcome


def verify(path: Path, data: Path, templates: Path | None) -> Outcome:
    report, outcome = saved.read(path, Record), Outcome()
    if not data.is_dir():
        raise InputError(f"{data}: there is no such folder. Give --data the folder that the report was built in.")
    document = archive.read_bytes(path)
    if archive.format_of(document) != "json":
        check_document(Documents(report, templates), document, outcome)
    if not report.matches_id:
        outcome.differences.append(
            f"the record does not match its id, {report.record.id}: it was edited after it was written."
        )
    if check_inputs(report.record, data, outcome):
        version = report.record.provenance.versions.get("reportgen")
        if version == VERSION:
            check_numbers(report, data, outcome)
        else:
            check_counts(report.record, data, outcome, f"version {version} built it")
    return outcome

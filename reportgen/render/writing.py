"""Writes the files of a run. All are rendered before any is written, so that they land together."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from reportgen._util.errors import InputError, ReportgenError
from reportgen._util.wording import listed, quoted
from reportgen.execution import progress
from reportgen.inputs.overwriting import protect_inputs
from reportgen.record import decision_file
from reportgen.render import card, formats, output
from reportgen.render.documents import Documents
from reportgen.shipping.deciding import decision_of, obstacle


def check_paths(reports: Sequence[Path], others: Mapping[str, str | Path | None], template: str | Path | None) -> None:
    """Refuse paths that cannot be written, or that clash.

    `others` holds the further files by their flags. This needs no record, so it can come before the work.
    """
    taken: dict[Path, str] = {}  # the flag that writes each file
    for path in reports:
        output.format_of(path)  # refuses an unknown extension, or a folder
        taken[path.resolve()] = "-o"
    for flag, given in others.items():
        if not given:
            continue
        path = Path(given)
        output.check_place(path, flag)
        if flag == "--card" and path.suffix.lower() != ".md":
            raise InputError(f"--card {quoted(path)}: a model card is Markdown. End the name in .md.")
        if flag == "--decision" and path.suffix.lower() != ".json":
            raise InputError(f"--decision {quoted(path)}: a decision is JSON. End the name in .json.")
        if taken.setdefault(path.resolve(), flag) != flag:
            raise InputError(f"{path}: both {taken[path.resolve()]} and {flag} would write it. Give each its own file.")
    if template and Path(template).resolve() in taken:
        raise InputError(f"{template}: this is the Word template, and would be lost. Give another path to -o.")


def write(
    documents: Documents,
    paths: Sequence[Path],
    card_path: Path | None,
    decision_path: Path | None,
    ready: Mapping[Path, bytes],
) -> None:
    """Write the reports, the model card, the decision and the files that are `ready`."""
    check_paths(paths, {"--card": card_path, "--decision": decision_path}, documents.word_template)
    kinds = {path: output.format_of(path) for path in paths}
    protect_inputs(documents.record, [*paths, *ready, *filter(None, [card_path, decision_path])])
    rendered: dict[str, bytes] = {}
    failure = None
    for kind in dict.fromkeys(kinds.values()):
        progress.stage(f"Writing the {formats.module(kind).TITLE}")
        try:
            rendered[kind] = formats.module(kind).render(documents)
        except InputError:
            raise
        except ReportgenError as error:  # no Pango, which the other formats do not need
            failure = error
    written = {path: rendered[kind] for path, kind in kinds.items() if kind in rendered} | dict(ready)
    if card_path:
        written[card_path] = card.render(documents)
    if decision_path and (decision := decision_of(documents.page)):
        written[decision_path] = decision_file.encode(decision)
    elif decision_path:
        kept = "is left as it is" if decision_path.exists() else "was not written"
        progress.log.warning(f"There is no decision to ship, since {obstacle(documents.page)}: {decision_path} {kept}.")
    output.write_all(written)
    if written:
        progress.log.info(f"Wrote {listed(map(str, written), 10)}")
    if failure:
        raise failure

"""Turns each INPUT into the tables to read, and gives each a name."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from reportgen._util.errors import InputError, nearest
from reportgen._util.paths import on_disk, readable
from reportgen._util.wording import quoted, sample
from reportgen.inputs import limits
from reportgen.inputs.formats import logs
from reportgen.inputs.formats.folders import parts_of, suffix_of
from reportgen.inputs.formats.mlflow import Run, run_of

_OUR_OUTPUTS = (".html", ".pdf", ".docx", ".dotx", ".md", ".toml", ".xml", ".zip")
_OUR_RECORD = re.compile(rb'\s*\{\s*("format":\s*\d+,\s*"(id|report)":|"history":)')


@dataclass(frozen=True)
class Source:
    name: str
    named: bool  # by the user, so that the name wins over any in the table
    path: str | None = None  # as given
    data: Any = None  # the frame or array, where there is no path

    @property
    def origin(self) -> str:
        return readable(self.path) if self.path is not None else f"the data for {quoted(self.name)}"


def resolve(inputs: object, base: Path, other_files: Collection[str], stack: bool, notices: list[str]) -> list[Source]:
    """Return the sources that the inputs stand for.

    `other_files` have another role, such as the labels, so a folder's listing leaves them out.

    With `stack`, the files of one folder share its name, which makes them the folds of one model.
    """
    taken = {on_disk(base, path).resolve() for path in other_files}
    entries: list[tuple[str | None, object]]
    if isinstance(inputs, Mapping):
        entries = [(str(name), value) for name, value in inputs.items()]
    elif isinstance(inputs, list | tuple) and all(isinstance(entry, str | os.PathLike | Source) for entry in inputs):
        entries = [_split(entry, base) for entry in inputs]
    else:
        entries = [_split(inputs, base)]
    sources: list[Source] = []
    runs: dict[str | None, str] = {}
    for name, value in entries:
        if isinstance(value, Source):
            sources.append(value)
        elif isinstance(value, str | os.PathLike):
            paths = _files(os.fspath(value), base, taken, notices)
            if name and len(paths) > 1 and not stack:
                raise InputError(
                    f"{value}: the name {quoted(name)} is for one model, but the folder holds {len(paths)} files. Name"
                    " one file or, if they are the folds of one model, pass --stack."
                )
            for path in paths:
                run = Run() if name else run_of(on_disk(base, path))
                if run.is_deleted:
                    notices.append(f"{readable(path)}: its MLflow run was deleted, so it is left out.")
                    continue
                sources.append(Source(readable(name) if name else _stem(path), bool(name), path))
                if run.name:
                    runs[path] = run.name
        else:
            sources.append(Source(name or "model", bool(name), data=value))
    if not sources:
        raise InputError(
            " ".join([*notices[-1:], "There are no predictions to read. Give a file, a folder or NAME=PATH."])
        )
    if stack:
        return _named_by_folder(sources, base)
    sources = _named_by_run(sources, runs)
    limits.check_count(sources[0].origin, len(sources), limits.MODELS, "files", "Compare fewer models at a time.")
    return _distinctly_named(sources)


def _named_by_run(sources: list[Source], runs: dict[str | None, str]) -> list[Source]:
    """Name each file of an MLflow run after that run. `runs` holds the runs' names by path."""
    files_in_run = Counter(runs.values())
    renamed = []
    for source in sources:
        if run := runs.get(source.path):
            source = replace(source, name=run if files_in_run[run] == 1 else f"{run}/{source.name}")
        renamed.append(source)
    return renamed


def _named_by_folder(sources: list[Source], base: Path) -> list[Source]:
    paths = {
        source.path: on_disk(base, source.path).absolute() for source in sources if source.path and not source.named
    }
    # In forest/fold_1/predictions.csv, the model's folder is the one above.
    nested = len(paths) > 1 and len({path.parent for path in paths.values()}) == len(paths)
    folders = {given: str(path.parent.parent if nested else path.parent) for given, path in paths.items()}
    models = [Source(readable(PurePath(folder).name) or "model", False, folder) for folder in set(folders.values())]
    names = {model.path: model.name for model in _distinctly_named(models)}
    return [
        replace(source, name=names[folders[source.path]], named=True) if source.path in folders else source
        for source in sources
    ]


def _split(entry: object, base: Path) -> tuple[str | None, object]:
    """Split NAME=PATH. Either side may hold an equals sign too, so a path that exists decides."""
    if not isinstance(entry, str) or "=" not in entry or _exists(on_disk(base, entry)):
        return None, entry
    splits = [(entry[: sign.start()], entry[sign.end() :]) for sign in re.finditer("=", entry)]
    for name, path in splits:
        if path and _exists(on_disk(base, path)):
            return name, path
    return splits[0]


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path raises on long names)


def _files(given: str, base: Path, taken: set[Path], notices: list[str], depth: int = 0) -> list[str]:
    """Return the tables at a path: itself, those in that folder, or else those in the folders below."""
    path = on_disk(base, given)
    if not given or not _exists(path):
        beside = [readable(other.name) for other in _listing(path.parent)] if os.path.isdir(path.parent) else []  # noqa: PTH112
        hint = nearest(path.name, beside, "files there") if beside else "Check the path."
        raise InputError(f"{readable(given)}: there is no such file or folder. {hint}")
    if not path.is_dir() or parts_of(path):
        return [given]
    entries = [entry for entry in _listing(path) if not is_our_output(entry)]
    # A folder that --validation names too is still read, and the overlap reported.
    untaken = [entry for entry in entries if entry.resolve() not in taken]
    if depth or any(entry.is_dir() or suffix_of(entry) for entry in untaken):
        entries = untaken
    tables = [entry for entry in entries if (parts_of(entry) if entry.is_dir() else suffix_of(entry))]
    # Arrays beside tables are more often features or weights than predictions.
    tables = [entry for entry in tables if suffix_of(entry) not in (".npy", ".npz")] or tables
    tables = logs.among(tables)
    paths = [(PurePath(given) / entry.name).as_posix() for entry in tables]
    skipped = [entry for entry in entries if entry not in tables]
    if not paths and depth < 4:
        folders = [entry for entry in skipped if entry.is_dir()]
        skipped = [entry for entry in skipped if entry not in folders]
        for folder in folders:
            paths += _files((PurePath(given) / folder.name).as_posix(), base, taken, notices, depth + 1)
    if skipped:
        notices.append(f"{readable(given)}: did not read {sample(readable(entry.name) for entry in skipped)}.")
    if not paths and not depth:
        raise InputError(
            f"{readable(given)}: the folder holds no CSV, Parquet, Arrow, JSON, NumPy or xlsx file. Give the folder"
            " with the predictions."
        )
    return paths


def _listing(folder: Path) -> list[Path]:
    try:
        visible = (
            entry
            for entry in folder.iterdir()
            if not entry.name.startswith((".", "~$", "_SUCCESS", "__MACOSX", "__pycache__"))
        )
        return sorted(visible, key=lambda entry: readable(entry.name))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Check the folder's permissions.") from None


def is_our_output(path: Path) -> bool:
    if path.suffix.lower() == ".json" and path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            return bool(_OUR_RECORD.match(file.read(100)))
    return path.suffix.lower() in _OUR_OUTPUTS


def _stem(path: str) -> str:
    name = PurePath(readable(path)).name
    suffix = suffix_of(Path(name))
    stem = name[: -len(suffix)] if suffix else name
    return stem or name or "model"


def _distinctly_named(sources: list[Source]) -> list[Source]:
    """Tell files of one name apart, by the parts of their paths that differ."""
    renamed = []
    for source in sources:
        twins = [PurePath(other.origin).parts for other in sources if other.name == source.name and not other.named]
        if source.named or len(twins) < 2:
            renamed.append(source)
            continue
        differing = [part for part in PurePath(source.origin).parts if not all(part in twin for twin in twins)]
        folder = PurePath(source.origin).parent.name
        renamed.append(replace(source, name="/".join(differing) or folder or source.name))
    # Two folders of the same models need both the folder and the file.
    counts = Counter(source.name for source in renamed)
    renamed = [
        replace(new, name=f"{new.name}/{old.name}") if counts[new.name] > 1 and new.name != old.name else new
        for old, new in zip(sources, renamed, strict=True)
    ]
    for name, count in Counter(source.name for source in renamed).items():
        if count > 1:
            raise InputError(
                f"{count} inputs are named {quoted(name)}. Give each once, with its own name, as in NAME=PATH."
            )
    return renamed

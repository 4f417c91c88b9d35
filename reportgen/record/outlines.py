"""This module reads many saved reports quickly, for what a history needs of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.record import archive, codec
from reportgen.record.builds import Build, settings_in, warnings_in
from reportgen.record.core import Estimate, Finding, Metrics, Part, Provenance, Ranking, Requirement, StudyDesign

_SUFFIXES = (".json", ".html", ".pdf")


class _Model(Part, frozen=True):
    name: str
    threshold: float | None
    metrics: Metrics


class _Recommendation(Part, frozen=True):
    kind: str
    model: str | None


class Outline(Part, frozen=True, kw_only=True):
    """These are the keys of a record that every released version has, and a few later ones."""

    id: str
    task: str
    rows: int
    positive: str | None
    average: str | None
    rank_by: str
    candidate: str
    next_step: str
    models: list[_Model]
    rankings: dict[str, Ranking]
    findings: list[Finding]
    requirements: list[Requirement]
    design: StudyDesign
    provenance: Provenance
    recommendation: _Recommendation | None = None
    headline: str | None = None

    @property
    def kind(self) -> dict[str, str | None]:
        """Reports that differ in any of these cannot be compared."""
        return {"task": self.task, "positive class": self.positive, "averaging": self.average}


@dataclass(frozen=True)
class Entry:
    outline: Outline
    build: Build
    history: list[Build]  # its own, where that was asked for
    path: Path | None


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


def entry_of(
    content: codec.Content, figures: Sequence[str], origin: str, with_history: bool, path: Path | None = None
) -> Entry:
    try:
        outline = msgspec.convert(content, Outline)
        history = msgspec.convert(content.get("history") or [], list[Build]) if with_history else []
        intact = codec.identify(content) == outline.id
        build = _build(outline, content, figures)
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError) as error:
        raise codec.damaged(origin, error) from None
    if not intact:
        raise codec.edited(origin, outline.id)
    return Entry(outline, build, history, path)


def _build(outline: Outline, content: codec.Content, figures: Sequence[str]) -> Build:
    provenance, options = outline.provenance, outline.provenance.options

    def of_model(model: _Model, saved: dict[str, Any]) -> Metrics:
        found = {name: model.metrics[name] for name in figures if name in model.metrics}
        for name, (metric, _, label) in (
            (name, name.removesuffix("]").partition("[")) for name in figures if "[" in name
        ):
            if own := saved["per_class"].get(label, {}).get("metrics", {}).get(metric):
                found[name] = msgspec.convert(own, Estimate)
        return found

    ranking = outline.rankings.get(outline.rank_by)
    return Build(
        id=outline.id,
        time=provenance.time,
        fingerprint=provenance.fingerprint,
        passed=all(rule.passed for rule in outline.requirements),
        models={
            model.name: of_model(model, saved) for model, saved in zip(outline.models, content["models"], strict=True)
        },
        rows=outline.rows,
        effective_rows=outline.design.effective_rows,
        has_ids=provenance.has_ids,
        confidence=float(options.get("confidence", 0.95)),
        leader=ranking.order[0] if ranking and ranking.order else None,
        thresholds={model.name: model.threshold for model in outline.models if model.threshold is not None},
        versions={
            name: str(note["version"]) for name, note in options.get("models", {}).items() if note.get("version")
        },
        settings=settings_in(options),
        findings=None if outline.headline is None else warnings_in(outline.findings),
    )


def read_entry(path: Path, figures: Sequence[str], with_history: bool = False) -> Entry:
    return entry_of(codec.content_of(archive.extract(path), str(path)), figures, str(path), with_history, path)


def reports_in(folder: Path) -> list[Path]:
    """Return the files in it and below it that may be reports."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def read_files(paths: Sequence[Path], figures: Sequence[str]) -> list[Entry | Skipped]:
    """A page of `reportgen history` is passed over."""
    found: list[Entry | Skipped] = []
    for path in paths:
        try:
            found.append(read_entry(path, figures))
        except archive.IsHistory:
            continue
        except InputError as error:
            found.append(Skipped(path, str(error).removeprefix(f"{path}: ").partition(". ")[0].rstrip(".")))
    return found


def mismatch(
    theirs: dict[str, str | None], ours: dict[str, str | None], same: Callable[[str], str] = str.casefold
) -> str | None:
    for what, before in theirs.items():
        if same(before or "") != same(ours[what] or ""):
            return f"its {what} is {quoted(before)} rather than {quoted(ours[what])}, so its figures cannot be compared"
    return None

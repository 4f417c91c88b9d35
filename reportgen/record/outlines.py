"""Reads many saved reports quickly, for what a history needs of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from reportgen._util.errors import UnreadableFile
from reportgen._util.wording import quoted
from reportgen.record import archive, codec, migrations
from reportgen.record.builds import Build, settings_in, warnings_in
from reportgen.record.core import Estimate, Finding, Metrics, Part, Provenance, Ranking, Requirement, StudyDesign

_SUFFIXES = (".json", ".html", ".pdf")


class _Class(Part, frozen=True):
    metrics: dict[str, Any]  # few of them are wanted, so they are not decoded


class _Figures(Part, frozen=True):
    threshold: float | None
    metrics: Metrics
    per_class: dict[str, _Class]


class _Model(_Figures, frozen=True):
    name: str
    as_given: _Figures | None = None


class _Choice(Part, frozen=True):
    model: str
    threshold: float | None
    metric: str
    value: float


class _Recommendation(Part, frozen=True):
    kind: str
    model: str | None
    choice: _Choice | None = None


class _Promise(Part, frozen=True):
    held: bool


class Outline(Part, frozen=True, kw_only=True):
    """The keys of a record that a history needs."""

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
    recommendation: _Recommendation
    headline: str
    promise: _Promise | None = None

    @property
    def kind(self) -> dict[str, str | None]:
        """The kind of report. Reports that differ in any part of it cannot be compared."""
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
        content, intact = migrations.upgraded(content)
        outline = msgspec.convert(content, Outline)
        history = msgspec.convert(content.get("history") or [], list[Build]) if with_history else []
        build = _build(outline, figures)
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError) as error:
        raise codec.damaged(origin, error) from None
    if not intact:
        raise codec.edited(origin, outline.id)
    return Entry(outline, build, history, path)


def _build(outline: Outline, figures: Sequence[str]) -> Build:
    provenance, options = outline.provenance, outline.provenance.options

    def of_model(model: _Figures) -> Metrics:
        estimates = {name: model.metrics[name] for name in figures if name in model.metrics}
        for name in figures:
            metric, bracket, label = name.removesuffix("]").partition("[")
            if bracket and label in model.per_class and metric in model.per_class[label].metrics:
                estimates[name] = msgspec.convert(model.per_class[label].metrics[metric], Estimate)
        return estimates

    choice = outline.recommendation.choice
    leader = choice.model if choice else next(iter(outline.rankings[outline.rank_by].order), None)
    before_tuning = {model.name: model.as_given for model in outline.models if model.as_given}
    return Build(
        id=outline.id,
        time=provenance.time,
        fingerprint=provenance.fingerprint,
        passed=all(rule.passed for rule in outline.requirements),
        models={model.name: of_model(model) for model in outline.models},
        as_given={name: of_model(untuned) for name, untuned in before_tuning.items()},
        given_thresholds={
            name: untuned.threshold for name, untuned in before_tuning.items() if untuned.threshold is not None
        },
        rows=outline.rows,
        effective_rows=outline.design.effective_rows,
        has_ids=provenance.has_ids,
        confidence=float(options.get("confidence", 0.95)),
        leader=leader,
        candidate=None if outline.candidate == leader else outline.candidate,
        release=provenance.versions.get("reportgen"),
        thresholds={model.name: model.threshold for model in outline.models if model.threshold is not None},
        versions={
            name: str(note["version"]) for name, note in options.get("models", {}).items() if note.get("version")
        },
        settings=settings_in(options),
        findings=warnings_in(outline.findings) if all(finding.key for finding in outline.findings) else None,
    )


def read_entry(path: Path, figures: Sequence[str], with_history: bool = False) -> Entry:
    return entry_of(codec.content_of(archive.extract(path), str(path)), figures, str(path), with_history, path)


def reports_in(folder: Path) -> list[Path]:
    """Return the files in it and below it that may be reports."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def read_files(paths: Sequence[Path], figures: Sequence[str]) -> list[Entry | Skipped]:
    """Read saved reports for a history, and pass over any page of `reportgen history`."""
    results: list[Entry | Skipped] = []
    for path in paths:
        try:
            results.append(read_entry(path, figures))
        except archive.IsHistory:
            continue
        except UnreadableFile as error:
            results.append(Skipped(path, error.cause))
    return results


def mismatch(
    theirs: dict[str, str | None], ours: dict[str, str | None], same: Callable[[str], str] = str.casefold
) -> str | None:
    """Return why two kinds of report cannot be compared, if they cannot. `same` normalises the values."""
    for what, their_value in theirs.items():
        if same(their_value or "") != same(ours[what] or ""):
            difference = f"{quoted(their_value)} rather than {quoted(ours[what])}"
            return f"its {what} is {difference}, so its figures cannot be compared"
    return None

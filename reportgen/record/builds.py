"""What a history keeps of each saved report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from reportgen.record.core import Estimate, Finding, Metrics, Part


class Build(Part, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    time: str
    fingerprint: str
    passed: bool  # true without rules
    models: dict[str, Metrics]  # a figure of one class is named as in recall[spam]
    rows: int
    effective_rows: float
    has_ids: bool
    confidence: float
    leader: str | None = None  # the choice, or else the first in the ranking
    candidate: str | None = None  # the model that the rules judged, if that was not the leader
    release: str | None = None  # of reportgen, since another may tune in another way
    as_given: dict[str, Metrics] = {}  # of the tuned models, the same figures before tuning
    given_thresholds: dict[str, float] = {}  # and the thresholds for those
    thresholds: dict[str, float] = {}
    versions: dict[str, str] = {}
    settings: dict[str, Any] = {}  # the options that were set, of those that change what a figure means
    findings: dict[str, str | None] | None = None  # each warning's key, and its model; null without keys
    changed: list[str] = []  # since the build before: test set, weights, prevalence, threshold, model version

    @property
    def judged(self) -> str | None:
        return self.candidate or self.leader


def warnings_in(findings: Sequence[Finding]) -> dict[str, str | None]:
    """Return the model of each warning or critical finding, by the finding's key."""
    return {finding.key or finding.code: finding.model for finding in findings if finding.severity != "info"}


def settings_in(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were set, of those that change what a figure means."""
    given = {name: options.get(name) for name in ("weight", "prevalence", "cost_fp", "cost_fn", "ordinal")}
    given["optimize"] = sorted(options.get("optimize") or ()) or None
    for definition in options.get("metric") or ():
        name, _, formula = definition.partition("=")
        if formula:
            given[f"metric {name.strip()}"] = "".join(formula.split())
    return {name: value for name, value in given.items() if value is not None and value is not False}


def has_another_threshold(before: Build, after: Build, model: str) -> bool:
    """Return whether a model's threshold changed between two builds.

    A threshold that is tuned for the same goal in both builds may move without counting as a change.
    """
    tuned = [model in build.as_given for build in (before, after)]
    if all(tuned):
        return before.settings.get("optimize") != after.settings.get("optimize")
    return any(tuned) or before.thresholds.get(model) != after.thresholds.get(model)


class Alike(NamedTuple):
    """One figure in two builds."""

    before: Estimate
    after: Estimate
    as_given: bool  # at least one of the two is from before tuning


def like_with_like(before: Build, after: Build, model: str, figure: str, earlier: str | None = None) -> Alike | None:
    """Return a model's figure in two builds, or that of an `earlier` model in the first.

    Unless both builds tuned it in the same way, its figures before tuning are taken, where those are at one threshold.
    """
    earlier = earlier or model
    as_reported = before.models.get(earlier, {}).get(figure), after.models.get(model, {}).get(figure)
    old, new = as_reported
    are_tuned_alike = model in before.as_given and model in after.as_given and before.release == after.release
    is_one_threshold = _threshold_as_given(before, model) == _threshold_as_given(after, model)
    if earlier == model and is_one_threshold and not are_tuned_alike:
        untuned = before.as_given.get(model, {}).get(figure, old), after.as_given.get(model, {}).get(figure, new)
        if all(map(_has_value, untuned)):
            old, new = untuned
    if old is None or new is None or old.value is None or new.value is None:
        return None
    return Alike(old, new, as_given=(old, new) != as_reported)


def _threshold_as_given(build: Build, model: str) -> float | None:
    return (build.given_thresholds if model in build.as_given else build.thresholds).get(model)


def _has_value(estimate: Estimate | None) -> bool:
    return estimate is not None and estimate.value is not None


def changes_between(before: Build, after: Build, same_rows: bool | None = None) -> list[str]:
    """Return the names of what differs between two builds. Without `same_rows`, their fingerprints tell that."""
    if same_rows is None:
        same_rows = before.fingerprint == after.fingerprint
    shared = before.models.keys() & after.models.keys()
    restated = before.settings.get("prevalence") != after.settings.get("prevalence")
    differs = {
        "test set": not same_rows,
        "weights": before.settings.get("weight") != after.settings.get("weight")
        or (same_rows and not restated and not math.isclose(before.effective_rows, after.effective_rows)),
        "prevalence": restated,
        "threshold": any(has_another_threshold(before, after, name) for name in shared),
        "model version": any(before.versions.get(name) != after.versions.get(name) for name in shared),
    }
    return [what for what, has_changed in differs.items() if has_changed]


def in_order(builds: Sequence[Build]) -> list[Build]:
    """Return the builds oldest first, each report once, and with what changed at each."""
    latest = {build.id: build for build in sorted(builds, key=lambda build: build.time)}
    ordered = sorted(latest.values(), key=lambda build: (build.time, build.id))
    return [
        replace(build, changed=changes_between(ordered[at - 1], build) if at else [])
        for at, build in enumerate(ordered)
    ]

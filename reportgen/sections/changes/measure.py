"""This asks the engine for what the section on changes records."""

import math

from msgspec.structs import replace

from reportgen.analysis.estimates import finite
from reportgen.analysis.results import model_threshold
from reportgen.analysis.review import Measured, Review
from reportgen.options.values import Options
from reportgen.record.builds import Build, changes_between, settings_in
from reportgen.record.core import Estimate
from reportgen.sections.changes.record import Change, Previous
from reportgen.stats.intervals import Measure, critical, difference

_FREE_OF_PREVALENCE = ("roc_auc", "gini", "ks", "psi")


def unlike(metric: str, build: Build, options: Options) -> str | None:
    """Return what keeps an earlier value of this metric from being compared."""
    differs = [name for name in options.metrics[metric].settings if build.settings.get(name) != getattr(options, name)]
    if (own := f"metric {metric}") in build.settings and build.settings[own] != settings_in(vars(options)).get(own):
        return "another formula"
    if differs:
        return "other costs" if "cost" in differs[0] else "no order"
    return (
        "another prevalence"
        if metric not in _FREE_OF_PREVALENCE and build.settings.get("prevalence") != options.prevalence
        else None
    )


def earlier(build: Build, model: str, figure: str, options: Options) -> Estimate | None:
    found = build.models.get(model, {}).get(figure)
    return found if found and found.value is not None and not unlike(figure.partition("[")[0], build, options) else None


def measure(review: Review) -> Measured:
    if not review.history:
        return Measured({"previous": None})
    latest, facts, options = review.history[-1], review.facts, review.options
    now = [model.name for model in review.ranked]
    changes = [
        _change(
            model.name,
            name,
            earlier(latest, model.name, name, options),
            latest.confidence,
            model.measures[name],
            options,
        )
        for model in review.ranked
        if model.name in latest.models
        for name in dict.fromkeys([review.metric, "f1", "roc_auc", "precision", "recall"])
    ]
    thresholds = {
        each.name: -cut if each.negated else cut
        for each in review.ranked
        if (cut := model_threshold(each, facts)) is not None
    }
    this = replace(
        latest,
        models={name: {} for name in now},
        effective_rows=facts.effective_rows,
        thresholds=thresholds,
        versions={name: note.version for name, note in options.models.items() if note.version},
        settings=settings_in(vars(options)),
    )
    same_rows = latest.fingerprint in facts.fingerprints
    found = Previous(
        id=latest.id,
        created=latest.time,
        rows=latest.rows,
        same_test_set=same_rows and math.isclose(latest.effective_rows, facts.effective_rows),
        matched_by_ids=latest.has_ids and facts.has_ids,
        leader=latest.leader,
        changes=changes,
        added=[name for name in now if name not in latest.models],
        removed=[name for name in latest.models if name not in now],
        changed=changes_between(latest, this, same_rows),
    )
    return Measured({"previous": found, "history": list(review.history)})


def _change(model: str, metric: str, old: Estimate | None, level: float, new: Measure, options: Options) -> Change:
    if old is None or old.value is None or not new.defined:
        return Change(model, metric, old.value if old else None, finite(new.value), None)
    value, low, high = old.value, old.low, old.high

    def rescaled(confidence: float) -> tuple[float, float]:
        assert low is not None and high is not None
        factor = critical(confidence) / critical(level)
        return value - (value - low) * factor, value + (high - value) * factor

    interval = difference(new, Measure(value, interval=None if None in (low, high) else rescaled)).interval
    return Change(
        model, metric, value, new.value, new.value - value, *(interval(options.confidence) if interval else ())
    )

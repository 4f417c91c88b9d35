"""The figures of the section on changes: this build, set against the previous one."""

import math
from collections.abc import Sequence

from reportgen._util.version import VERSION
from reportgen.decision.estimates import as_measure, estimate, estimates
from reportgen.decision.results import model_threshold
from reportgen.decision.review import Review
from reportgen.engine.summaries import ModelSummary
from reportgen.options.values import Options
from reportgen.record.builds import Alike, Build, changes_between, like_with_like, settings_in
from reportgen.record.core import Estimate, Metrics
from reportgen.sections.changes.record import Change, Previous
from reportgen.sections.keys import Measured
from reportgen.stats.intervals import Measure, difference

_FREE_OF_PREVALENCE = ("roc_auc", "gini", "ks", "psi")


def unlike(metric: str, build: Build, options: Options) -> str | None:
    """Return what keeps an earlier value of this metric from being compared."""
    differs = [name for name in options.metrics[metric].settings if build.settings.get(name) != getattr(options, name)]
    formula_key = f"metric {metric}"
    if formula_key in build.settings and build.settings[formula_key] != settings_in(vars(options)).get(formula_key):
        return "another formula"
    if differs:
        return "other costs" if "cost" in differs[0] else "no order"
    if metric not in _FREE_OF_PREVALENCE and build.settings.get("prevalence") != options.prevalence:
        return "another prevalence"
    return None


def this_build(review: Review) -> Build:
    """Return the build in hand as a history would keep it, with the figures that are compared."""
    facts, options = review.facts, review.options
    names = [review.deciding, "f1", "roc_auc", "precision", "recall"]
    history_rules = [rule for rule in review.rules if rule.is_on_history]

    def figures(model: ModelSummary) -> Metrics:
        measures = {name: model.measures[name] for name in names}
        for rule in history_rules:
            available = model.measures if rule.label is None else model.per_class[rule.label]
            if rule.metric in available:
                measures[rule.figure] = available[rule.metric]
        return estimates(measures, options.confidence)

    def thresholds(models: Sequence[ModelSummary]) -> dict[str, float]:
        cuts = [(model, model_threshold(model, facts)) for model in models]
        return {model.name: -cut if model.negated else cut for model, cut in cuts if cut is not None}

    given = [review.as_given[model.name] for model in review.ranked if model.is_tuned]
    return Build(
        id="",
        time="",
        fingerprint=facts.fingerprints[0],
        passed=True,
        models={model.name: figures(model) for model in review.ranked},
        rows=facts.rows,
        effective_rows=facts.effective_rows,
        has_ids=facts.has_ids,
        confidence=options.confidence,
        release=VERSION,
        as_given={model.name: figures(model) for model in given},
        given_thresholds=thresholds(given),
        thresholds=thresholds(review.ranked),
        versions={name: note.version for name, note in options.models.items() if note.version},
        settings=settings_in(vars(options)),
    )


def since(review: Review, build: Build, model: str, figure: str, earlier: str | None = None) -> Alike | None:
    """Return a figure then and now, if the two can be compared."""
    if unlike(figure.partition("[")[0], build, review.options):
        return None
    return like_with_like(build, review.once(this_build), model, figure, earlier)


def measure(review: Review) -> Measured:
    if not review.history:
        return Measured({"previous": None})
    latest, now, facts = review.history[-1], review.once(this_build), review.facts
    metrics = dict.fromkeys([review.deciding, "f1", "roc_auc", "precision", "recall"])
    same_rows = latest.fingerprint in facts.fingerprints
    previous = Previous(
        id=latest.id,
        created=latest.time,
        rows=latest.rows,
        same_test_set=same_rows and math.isclose(latest.effective_rows, facts.effective_rows),
        matched_by_ids=latest.has_ids and facts.has_ids,
        leader=latest.leader,
        changes=[_change(review, name, metric) for name in now.models if name in latest.models for metric in metrics],
        added=[name for name in now.models if name not in latest.models],
        removed=[name for name in latest.models if name not in now.models],
        changed=changes_between(latest, now, same_rows),
    )
    return Measured({"previous": previous, "history": list(review.history)})


def _change(review: Review, model: str, metric: str) -> Change:
    latest, confidence = review.history[-1], review.options.confidence
    pair = since(review, latest, model, metric)
    if pair is None:
        return Change(model, metric, None, review.once(this_build).models[model][metric].value, None)
    before, after = _as_measure(pair.before, latest.confidence), _as_measure(pair.after, confidence)
    change = estimate(difference(after, before), confidence)
    return Change(model, metric, before.value, after.value, change.value, change.low, change.high, pair.as_given)


def _as_measure(saved: Estimate, level: float) -> Measure:
    assert saved.value is not None
    return as_measure(saved.value, saved.low, saved.high, level)

"""Refuses, before any file is read, options that are wrong whatever the data."""

from pathlib import Path

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import listed, quoted
from reportgen.metrics.kinds import AVERAGES
from reportgen.options.contents import DETAILS, SECTIONS
from reportgen.options.rules import SCOPES, rules_on_models
from reportgen.options.table import ENGINES, REPEATABLE, flag
from reportgen.options.values import Options, pairs, thresholds


def check(options: Options) -> None:
    choices = {
        "average": AVERAGES,
        "page_size": ("A4", "letter"),
        "section": SECTIONS,
        "detail": DETAILS,
        "engine": ENGINES,
    }
    metrics = options.metrics
    if options.rank_by is not None and not (options.rank_by in metrics and metrics[options.rank_by].direction):
        rankable = [name for name, metric in metrics.items() if metric.direction]
        raise InputError(
            f"--rank-by cannot be {quoted(options.rank_by)}. {nearest(options.rank_by, rankable, 'choices')}"
        )
    for name, allowed in choices.items():
        given = getattr(options, name)
        values = given if name in REPEATABLE else [given]
        for value in values:
            if value is not None and value not in allowed:
                raise InputError(f"{flag(name)} cannot be {quoted(value)}. {nearest(value, allowed, 'choices')}")
    ranges = {
        "confidence": (0.5, 0.9999),
        "resamples": (50, 100_000),
        "seed": (0, 2**63 - 1),
        "target_accuracy": (0, 1),
        "margin": (0, 1),
        "cost_fp": (0, 10**15),
        "cost_fn": (0, 10**15),
    }
    for name, (low, high) in ranges.items():
        value = getattr(options, name)
        if value is not None and not isinstance(value, str) and not low <= value <= high:
            raise InputError(f"{flag(name)} cannot be {value}. Give a value from {low:,} to {high:,}.")
    if (options.cost_fp is None) != (options.cost_fn is None) or options.cost_fp == options.cost_fn == 0:
        raise InputError("Costs come as a pair. Give both --cost-fp and --cost-fn, at least one above 0.")
    rules = rules_on_models(options.require, metrics)
    named = [options.rank_by or "f1", *options.asked_metrics, *(rule.metric for rule in rules)]
    for metric in named:
        if options.settings_of(metric) is None:
            needed = listed(map(flag, metrics[metric].settings))
            raise InputError(f"Ranking by or requiring the {metrics[metric].title} needs more. Give {needed}.")
    if options.goal.metric == "expected_cost" and options.cost_fp is None:
        raise InputError("Optimizing a cost needs the costs. Give --cost-fp and --cost-fn.")
    if options.prevalence is not None and not 1e-9 <= options.prevalence <= 1 - 1e-9:
        raise InputError(
            f"--prevalence cannot be {options.prevalence:g}. Give a share between 0 and 1, as in 0.05 for 5%."
        )
    if "psi" in named and not (options.reference or options.validation):
        raise InputError("psi compares the scores with earlier ones. Give those with --reference.")
    if options.errors and Path(options.errors).suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"--errors {quoted(options.errors)}: the extension picks the format. End it in .csv or .parquet."
        )
    pairs(options, "where")  # refuses one that is not COL=VALUE
    renames = set(pairs(options, "map"))
    if len(dict(renames)) < len(renames):
        raise InputError("--map gives one label two new names. Give each label one.")
    if options.against_rest and options.positive is None:
        raise InputError("--against-rest needs the class of interest. Name it with --positive.")
    if None in thresholds(options) and options.asks_for_thresholds:
        raise InputError(
            "--threshold fixes every threshold, which leaves --optimize and --validation none to choose. "
            "Drop one of them, or fix a single model with --threshold MODEL=X."
        )
    if options.champion is not None and options.champion == options.candidate:
        raise InputError("--champion and --candidate name the same model. Name its challenger as the candidate.")
    for rule in rules:
        option = SCOPES[rule.scope] if rule.scope else None
        if option and not getattr(options, option):
            raise InputError(f"--require {quoted(rule.text)} has nothing to compare. Add {flag(option)}.")

"""How often does the report name a winner, when there is none and when there is one? Prints docs/decisions.md's table.

python benchmarks/decisions.py [--runs N] [--only TEXT] [--tuning]

Each run goes through `reportgen.evaluate`. It fails if a false rate is above 5% by more than two standard errors.
"""

import argparse
import os
import re
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import reportgen


def scores(truth, distance, noise, share):
    return expit(distance * (distance * truth + noise) - distance**2 / 2 + logit(share))


def correlated(rng, rows, correlation, count=2):
    shared = rng.standard_normal(rows) * np.sqrt(correlation)
    return [shared + rng.standard_normal(rows) * np.sqrt(1 - correlation) for _ in range(count)]


def sole_winner(found):
    """This is the model that the report calls clearly the best."""
    made = found["recommendation"]
    return made["choice"]["model"] if {"clearly_best", "only_fit"} & set(made["reasons"]) else None


def evaluate(inputs, **options):
    return reportgen.evaluate(inputs, resamples=300, **options).to_dict()


def tuned(rng, gap, rows, share, correlation, goal="f1", **options):
    truth = (rng.random(rows) < share).astype(int)
    first, second = correlated(rng, rows, correlation)
    table = {"a": scores(truth, 2 + gap, first, share), "b": scores(truth, 2, second, share)}
    return sole_winner(evaluate(table, truth=truth, optimize=goal, **options))


def equals(rng, gap, rows, share, count, distance=2, correlation=0.8):
    truth = (rng.random(rows) < share).astype(int)
    noises = dict(zip("abcdefghij", correlated(rng, rows, correlation, count), strict=False))
    return truth, {name: scores(truth, distance + gap * (name == "a"), noise, share) for name, noise in noises.items()}


def winner(rng, gap, rows, share, count, **options):
    truth, table = equals(rng, gap, rows, share, count)
    return sole_winner(evaluate(table, truth=truth, **options))


def thinned(rng, gap, rows, share):
    truth, table = equals(rng, gap, rows, share, 2)
    return sole_winner(evaluate(table, truth=truth, weight=np.where(truth, 1, 8), rank_by="average_precision"))


def replaced(rng, gap, rows, share, count, **options):
    truth, table = equals(rng, gap, rows, share, count)
    choice = evaluate(table, truth=truth, champion="b", **options)["recommendation"]["choice"]
    return None if choice["model"] == "b" else choice["model"]


def called_worse(rng, gap, rows, count, **options):
    truth, table = equals(rng, -gap, rows, 0.3, count)
    worse = [
        each["model"]
        for each in evaluate(table, truth=truth, **options)["recommendation"]["standings"]
        if each["clearly_worse"]
    ]
    return min(worse, default=None)


def preferred(rng, gap, rows, loss):
    """The faster model is `loss` less accurate, or `gap` better than that. It wins if it replaces the champion."""
    truth, draw = rng.integers(2, size=rows), rng.random(rows)
    wrong = {"a": (draw < 0.1) | (draw > 0.96 - max(loss - gap, 0)), "b": draw < 0.14}
    models = {"a": {"ms": 1}, "b": {"ms": 9}}
    labels = {name: truth ^ marks for name, marks in wrong.items()}
    found = evaluate(labels, truth=truth, champion="b", rank_by="accuracy", prefer="ms", models=models)
    return "a" if found["recommendation"]["choice"]["model"] == "a" else None


def automated(rng, gap, rows, ceiling):
    """Even the surest answers are right only `ceiling` of the time, plus `gap`. The target is 0.9."""
    truth, sure = rng.integers(3, size=rows), rng.random(rows)
    right = rng.random(rows) < np.minimum(0.4 + sure, ceiling + gap)
    table = pd.DataFrame({"y_true": truth, "y_pred": np.where(right, truth, (truth + 1) % 3), "sure": sure})
    found = evaluate({"a": table}, confidence_column="sure", target_accuracy=0.9)
    return "a" if found["models"][0]["selective"]["target"]["held"] else None


def rejected(rng, gap, rows):
    """At 93% positives, no model beats the baseline on F1. It counts as found if one with an AUC is offered."""
    truth, table = equals(rng, 0, rows, 0.93, 1, gap)
    table = table if gap else {"a": rng.random(rows)}
    return "a" if evaluate(table, truth=truth, rank_by="roc_auc")["recommendation"]["choice"] else None


def fitted(train, labels, test, neighbours):
    """Nearest class means or nearest neighbours: learners whose fit varies a good deal with the training rows."""
    if neighbours:
        distances = ((test[:, None] - train) ** 2).sum(-1)
        return labels[np.argpartition(distances, neighbours, 1)[:, :neighbours]].mean(1)
    ones, zeros = train[labels == 1].mean(0), train[labels == 0].mean(0)
    return expit((test - (ones + zeros) / 2) @ (ones - zeros))


def refitted(rng, gap, rows, folds, features, neighbours=0):
    """Two learners of one kind, each on its own features, which are equally telling unless there is a gap."""
    truth, fold = rng.integers(2, size=rows), rng.permutation(rows) % folds
    table = {"y_true": truth, "fold": fold}
    for name, distance in (("a", 1.2 + gap), ("b", 1.2)):
        x = rng.standard_normal((rows, features)) + truth[:, None] * distance / np.sqrt(features)
        table[name] = np.empty(rows)
        for at in range(folds):
            table[name][fold == at] = fitted(x[fold != at], truth[fold != at], x[fold == at], neighbours)
    return sole_winner(evaluate(pd.DataFrame(table), fold="fold", score=["a", "b"]))


def seeds(rng, gap, rows, runs, luck, flag):
    """Each run has a quality of its own, drawn with the standard deviation `luck`."""
    truth, noises, parts = (rng.random(rows) < 0.3).astype(int), correlated(rng, rows, 0.9, 2 * runs), []
    for at, noise in enumerate(noises):
        distance = 2 + gap * (at < runs) + luck * rng.standard_normal()
        part = {"id": np.arange(rows), "y_true": truth, "y_score": scores(truth, distance, noise, 0.3)}
        parts.append(pd.DataFrame(part | {"model": "ab"[at // runs], "seed": at % runs}))
    return sole_winner(evaluate(pd.concat(parts, ignore_index=True), **{flag: "seed"}))


def not_inferior(rng, gap, rows, loss, both_ways):
    """The challenger is `loss` less accurate, or `gap` better than that. It wins if the rule passes."""
    truth, draw = rng.integers(2, size=rows), rng.random(rows)
    broken, fixed = both_ways + max(loss - gap, 0), both_ways + max(gap - loss, 0)
    wrong = {"a": (draw < 0.1) | (draw > 1 - broken), "b": draw < 0.1 + fixed}
    labels = {name: truth ^ rows_wrong for name, rows_wrong in wrong.items()}
    found = evaluate(labels, truth=truth, champion="b", require="accuracy.vs_champion.low>=-0.01")
    return "a" if found["requirements"][0]["passed"] else None


def finding(found, code):
    return "a" if any(each["code"] == code for each in found["findings"]) else None


def cheaper(rng, gap, rows, share):
    """The threshold in use is the cheapest one, or `gap` above it."""
    truth = (rng.random(rows) < share).astype(int)
    table = {name: scores(truth, 2, noise, share) for name, noise in zip("ab", correlated(rng, rows, 0.9), strict=True)}
    return finding(evaluate(table, truth=truth, cost_fp=1, cost_fn=9, threshold=0.1 + gap), "cheaper_choice")


def unequal(rng, gap, rows, levels):
    """In one level, the scores of the positives are `gap` lower."""
    truth, level = (rng.random(rows) < 0.3).astype(int), rng.integers(levels, size=rows)
    noise = rng.standard_normal(rows) - gap * truth * (level == 0)
    return finding(evaluate({"a": scores(truth, 2, noise, 0.3)}, truth=truth, slice={"s": level}), "unequal_rates")


def drifting(rng, gap, periods, rows, shares, wobble):
    """The distance falls by `gap` over the periods. It wobbles from one to the next, and the prevalence moves."""
    period = np.repeat(np.arange(periods), rows)
    truth = (rng.random(len(period)) < np.linspace(*shares, periods)[period]).astype(int)
    distance = (1.8 - np.linspace(0, gap, periods) + wobble * rng.standard_normal(periods))[period]
    table = {"a": expit(1.8 * (distance * truth + rng.standard_normal(len(period))) - 2.5)}
    return finding(evaluate(table, truth=truth, time=period), "decay")


def shifted(rng, gap, rows):
    truth = (rng.random(rows) < 0.3).astype(int)
    now, then = (1.5 * rng.permutation(truth) + rng.standard_normal(rows) for _ in range(2))
    now = np.sort(now)[np.argsort(np.argsort(truth + rng.standard_normal(rows)))]
    found = evaluate({"a": expit(now + gap - 1)}, truth=truth, reference={"a": expit(then - 1)})
    return finding(found, "population_shift")


def selecting(rng, gap, rows, levels):
    """Every other level is selected at four fifths of the reference's rate, less `gap` in one."""
    level = np.maximum(rng.integers(-1, levels, size=rows), 0)
    flagged = rng.random(rows) < 0.5 * np.where(level, 0.8 - gap * (level == 1), 1)
    truth = flagged ^ (rng.random(rows) < 0.1)
    return finding(evaluate({"a": flagged * 1}, truth=truth * 1, protected=level), "unequal_selection")


def selecting_small(rng, gap, rows):
    """The largest level lies between two smaller ones, of which the lower has four fifths of the higher, less `gap`."""
    level = rng.choice(3, rows, p=[0.5, 0.25, 0.25])
    flagged = rng.random(rows) < np.array([0.52, 0.6, 0.6 * (0.8 - gap)])[level]
    truth = flagged ^ (rng.random(rows) < 0.1)
    return finding(evaluate({"a": flagged * 1}, truth=truth * 1, protected=level), "unequal_selection")


def sliding(rng, gap, builds, rows, wobble, fresh):
    """The distance falls by `gap` over the builds. Each build is retrained, and has new test rows if `fresh`."""
    report, truth = None, None
    for at, fall in enumerate(np.linspace(0, gap, builds)):
        if fresh or truth is None:
            truth, shared = (rng.random(rows) < 0.3).astype(int), rng.standard_normal(rows)
        noise = 0.95 * shared + np.sqrt(1 - 0.95**2) * rng.standard_normal(rows)
        os.environ["SOURCE_DATE_EPOCH"] = str(86400 * at)
        table = {"a": scores(truth, 2.2 - fall + wobble * rng.standard_normal(), noise, 0.3)}
        report = reportgen.evaluate(table, truth=truth, previous=report, resamples=300)
    return finding(report.to_dict(), "slow_decline")


@dataclass(frozen=True)
class Design:
    name: str
    trial: Callable
    gap: float  # of the runs in which a is truly better, or the finding is due


TUNING = [
    Design(
        "Free thresholds; two models, 1,000 rows, 10% positive", partial(winner, rows=1000, share=0.1, count=2), 0.8
    ),
    Design(
        "A champion is replaced by recall at its false alarm rate",
        partial(replaced, rows=1500, share=0.2, count=5, rank_by="recall"),
        0.6,
    ),
    Design("A model is clearly worse; five models, 1,000 rows", partial(called_worse, rows=1000, count=5), 0.6),
    Design(
        "`--optimize f1`; 1,000 rows, 8% positive, correlation 0.94",
        partial(tuned, rows=1000, share=0.08, correlation=0.94),
        0.8,
    ),
    Design("The same, correlation 0.99", partial(tuned, rows=1000, share=0.08, correlation=0.99), 0.8),
    Design(
        "`--fold`; ten folds, 300 rows, class means on 30 features",
        partial(refitted, rows=300, folds=10, features=30),
        1.2,
    ),
    Design(
        "`--fold`; five folds, 200 rows, one neighbour",
        partial(refitted, rows=200, folds=5, features=4, neighbours=1),
        1.4,
    ),
    Design("`--run`; three seeds, 2,000 rows", partial(seeds, rows=2000, runs=3, luck=0.15, flag="run"), 0.6),
    Design("The same seeds passed as `--fold`", partial(seeds, rows=2000, runs=3, luck=0.15, flag="fold"), 0.6),
    Design(
        "`accuracy.vs_champion.low>=-0.01`; 0.02 worse, 100 rows",
        partial(not_inferior, rows=100, loss=0.02, both_ways=0),
        0.12,
    ),
    Design("`population_shift`; 80 rows on each side", partial(shifted, rows=80), 1.2),
]
HELD_OUT = [
    Design(
        "Average precision; 225 positives, and negatives weighted by 8", partial(thinned, rows=2250, share=0.1), 0.6
    ),
    Design("Free thresholds; two models, 400 rows, 35% positive", partial(winner, rows=400, share=0.35, count=2), 0.9),
    Design("A model is clearly worse; seven models, 2,000 rows", partial(called_worse, rows=2000, count=7), 0.5),
    Design(
        "Free thresholds; five models, 3,000 rows, 30% positive", partial(winner, rows=3000, share=0.3, count=5), 0.4
    ),
    Design(
        "Free thresholds and costs; three models, 600 rows",
        partial(winner, rows=600, share=0.2, count=3, cost_fp=1, cost_fn=6),
        1.0,
    ),
    Design("A champion is replaced; five models, 1,500 rows", partial(replaced, rows=1500, share=0.2, count=5), 0.6),
    Design(
        "`--prevalence 0.001`; three models, 40,000 rows",
        partial(winner, rows=40_000, share=0.1, count=3, prevalence=0.001),
        2.0,
    ),
    Design(
        "`--prevalence 0.002` and `--threshold`; three models",
        partial(winner, rows=2000, share=0.5, count=3, prevalence=0.002, threshold=0.5),
        1.0,
    ),
    Design(
        "A model is clearly worse; ten models and `--threshold`",
        partial(called_worse, rows=1000, count=10, threshold=0.5),
        0.6,
    ),
    Design("`--prefer` replaces a champion; 0.075 worse, 300 rows", partial(preferred, rows=300, loss=0.075), 0.075),
    Design("The same; 0.02 worse, 3,000 rows", partial(preferred, rows=3000, loss=0.02), 0.02),
    Design("`--target-accuracy 0.9` holds; 0.88 at best, 600 rows", partial(automated, rows=600, ceiling=0.88), 0.09),
    Design("The same; 0.899 at best, 3,000 rows", partial(automated, rows=3000, ceiling=0.899), 0.04),
    Design("A model is offered by AUC; 93% positive, 2,000 rows", partial(rejected, rows=2000), 1.0),
    Design(
        "`decay`; 4 periods of 2,000 rows that wobble by 0.15",
        partial(drifting, periods=4, rows=2000, shares=(0.3, 0.3), wobble=0.15),
        1.3,
    ),
    Design(
        "`unequal_selection`; 6,000 rows, the largest level in the middle", partial(selecting_small, rows=6000), 0.1
    ),
    Design(
        "`slow_decline`; 12 builds, each on 800 new rows",
        partial(sliding, builds=12, rows=800, wobble=0, fresh=True),
        0.6,
    ),
    Design(
        "`slow_decline`; 6 builds on the same 5,000 rows, that wobble by 0.15",
        partial(sliding, builds=6, rows=5000, wobble=0.15, fresh=False),
        1.0,
    ),
    Design(
        "`--optimize f1`; 400 rows, 25% positive, correlation 0.8",
        partial(tuned, rows=400, share=0.25, correlation=0.8),
        0.8,
    ),
    Design(
        "`--optimize f1`; 5,000 rows, 3% positive, correlation 0.98",
        partial(tuned, rows=5000, share=0.03, correlation=0.98),
        0.5,
    ),
    Design(
        "`--optimize 'fpr<=0.1'`; 1,500 rows, 20% positive, correlation 0.95",
        partial(tuned, rows=1500, share=0.2, correlation=0.95, goal="fpr<=0.1"),
        0.4,
    ),
    Design(
        "`--optimize 'precision>=0.8'`; 1,000 rows, 30% positive, correlation 0.95",
        partial(tuned, rows=1000, share=0.3, correlation=0.95, goal="precision>=0.8"),
        0.6,
    ),
    Design(
        "`--optimize cost`; 1,000 rows, 10% positive, correlation 0.97",
        partial(tuned, rows=1000, share=0.1, correlation=0.97, goal="cost", cost_fp=1, cost_fn=5),
        0.8,
    ),
    Design(
        "`--fold`; four folds, 400 rows, five neighbours",
        partial(refitted, rows=400, folds=4, features=6, neighbours=5),
        1.2,
    ),
    Design(
        "`--fold`; ten folds, 150 rows, class means on 80 features",
        partial(refitted, rows=150, folds=10, features=80),
        1.6,
    ),
    Design("`--run`; five seeds, 600 rows", partial(seeds, rows=600, runs=5, luck=0.25, flag="run"), 0.7),
    Design("`--run`; two seeds, 5,000 rows", partial(seeds, rows=5000, runs=2, luck=0.1, flag="run"), 0.7),
    Design(
        "`accuracy.vs_champion.low>=-0.01`; 0.011 worse, 500 rows",
        partial(not_inferior, rows=500, loss=0.011, both_ways=0.002),
        0.03,
    ),
    Design("`cheaper_choice`; 1,000 rows, 15% positive", partial(cheaper, rows=1000, share=0.15), 0.5),
    Design("`unequal_rates`; 1,500 rows, six levels", partial(unequal, rows=1500, levels=6), 0.8),
    Design(
        "`decay`; 12 periods of 300 rows, steady",
        partial(drifting, periods=12, rows=300, shares=(0.3, 0.3), wobble=0),
        0.6,
    ),
    Design(
        "`decay`; 6 periods of 500 rows, prevalence from 40% to 5%",
        partial(drifting, periods=6, rows=500, shares=(0.4, 0.05), wobble=0),
        0.8,
    ),
    Design(
        "`decay`; 8 periods of 1,500 rows that wobble by 0.15",
        partial(drifting, periods=8, rows=1500, shares=(0.2, 0.2), wobble=0.15),
        0.8,
    ),
    Design("`population_shift`; 150 rows on each side", partial(shifted, rows=150), 1.0),
    Design(
        "`unequal_selection`; 2,000 rows, four levels at exactly four fifths",
        partial(selecting, rows=2000, levels=5),
        0.25,
    ),
]


def rates(design, runs):
    rng = np.random.default_rng(zlib.crc32(design.name.encode()))
    false = np.mean([design.trial(rng, 0) is not None for _ in range(runs)])
    return false, np.mean([design.trial(rng, design.gap) == "a" for _ in range(runs // 4)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600, help="without a gap; a quarter as many have one")
    parser.add_argument("--only", default="", help="run the designs whose name matches this pattern")
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out designs")
    arguments = parser.parse_args()
    designs = [each for each in TUNING + HELD_OUT * (not arguments.tuning) if re.search(arguments.only, each.name)]
    allowed, misses = 0.05 + 2 * np.sqrt(0.05 * 0.95 / arguments.runs), 0
    print("| Design | Held out | False | Real gap | Found |\n| --- | --- | --: | --: | --: |")
    with ProcessPoolExecutor() as pool:
        for design, (false, power) in zip(
            designs, pool.map(rates, designs, [arguments.runs] * len(designs)), strict=True
        ):
            misses += false > allowed
            cells = [design.name, "yes" * (design in HELD_OUT), f"{false:.1%}", f"{design.gap:g}", f"{power:.0%}"]
            print(f"| {' | '.join(cells)} |", flush=True)
    return 1 if misses else 0


if __name__ == "__main__":
    raise SystemExit(main())

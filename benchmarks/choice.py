"""What does following the report's advice lose? Prints the first table of docs/decisions.md.

    python benchmarks/choice.py [POPULATION.parquet ...] [--runs N] [--only TEXT]

A population has y_true and a column of probabilities for each model, on so many rows that they stand for the truth.
Each run draws a test set from it, and the choice is judged on all its rows. Three invented populations always run.
It fails if a draw has no choice, or if `could_lose` holds clearly less often than 93% of the time.
"""

import argparse
import os
import re
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

import reportgen

ROWS, MISS = 3000, 8
INVENTED = {  # the share of positives, each model's distance between the classes, and the correlation of their noise
    "close, 40% positive": (0.4, (3.0, 2.95, 2.9, 2.85, 2.5), 0.9),
    "close, 4% positive": (0.04, (2.3, 2.2, 2.2, 2.1, 1.6), 0.8),
    "weak, 25% positive": (0.25, (1.1, 1.05, 1.0, 0.9, 0.7), 0.7),
}


@cache
def population(name):
    if name not in INVENTED:
        table = pd.read_parquet(name)
        scores = [column for column in table.select_dtypes("float") if table[column].between(0, 1).all()]
        return table[["y_true", *scores]]
    (share, distances, correlation), rng = INVENTED[name], np.random.default_rng(0)
    truth, shared = (rng.random(200_000) < share).astype(int), rng.standard_normal(200_000)
    table = {"y_true": truth}
    for at, distance in enumerate(distances):  # each is miscalibrated in its own way
        noise = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.standard_normal(len(truth))
        odds = distance * (distance * truth + noise) - distance**2 / 2 + logit(share)
        table[f"m{at}"] = expit(odds * (1, 0.5, 1.5)[at % 3] + (0, 1.5)[at % 2]).round(4)
    return pd.DataFrame(table)


def merits(truth, scores, cuts, by_cost):
    """Higher is better."""
    tp, fp = (len(own) - np.searchsorted(np.sort(own), cuts) for own in (scores[truth == 1], scores[truth == 0]))
    return -1000 * (fp + MISS * (truth.sum() - tp)) / len(truth) if by_cost else 2 * tp / (tp + fp + truth.sum())


@cache
def retrained(name, model, run):
    """Another training run: the same model, with a little noise of its own."""
    scores = population(name)[model].to_numpy()
    if run is None:
        return scores
    rng = np.random.default_rng([run, zlib.crc32(model.encode())])
    odds = logit(scores.clip(1e-4, 1 - 1e-4))
    return expit(odds + rng.uniform(0, 0.3) * odds.std() * rng.standard_normal(len(scores)))


def on_population(name, model, cuts, by_cost, runs):
    truth = population(name).y_true.to_numpy()
    return np.mean([merits(truth, retrained(name, model, run), cuts, by_cost) for run in runs], 0)


@cache
def best(name, by_cost, runs):
    models = population(name).columns[1:]
    cuts = {model: np.quantile(population(name)[model], np.linspace(0, 1, 2001)) for model in models}
    return max(on_population(name, model, cuts[model], by_cost, runs).max() for model in models)


def binary(rng, name, draw=None, runs=(None,), champion=None, **options):
    table = population(name)
    models, rows = list(table.columns[1:]), rng.integers(len(table), size=ROWS)
    sample = draw(rng, name, rows) if draw else table.iloc[rows]
    if champion is not None:
        options["champion"] = sorted(models, key=lambda model: -table[model].corr(table.y_true, method="spearman"))[
            champion
        ]
    scores = {} if "run" in options else {"score": models}
    found = reportgen.evaluate(sample.reset_index(drop=True), resamples=500, **scores, **options).to_dict()
    if (choice := found["recommendation"]["choice"]) is None:
        return None
    by_cost = "cost_fn" in options
    value, top = (
        on_population(name, choice["model"], [choice["threshold"]], by_cost, runs)[0],
        best(name, by_cost, runs),
    )
    scale = -top if by_cost else 1
    return (top - value) / scale, choice["could_lose"] / scale, (abs(choice["value"]) - abs(value)) / scale


def thinned(rng, name, _):
    """Negatives are drawn a third as often, and weigh three times as much."""
    table = population(name)
    weights = np.where(table.y_true, 1.0, 3.0)
    return table.assign(w=weights).iloc[rng.choice(len(table), ROWS, p=1 / weights / (1 / weights).sum())]


def in_groups(rng, name, rows):
    """Each of a thousand rows is seen about three times."""
    group = rng.integers(ROWS // 3, size=ROWS)
    return population(name).iloc[rows[group]].assign(g=group)


def in_folds(rng, name, rows):
    return population(name).iloc[rows].assign(fold=np.arange(ROWS) % 5, id=np.arange(ROWS))


def in_runs(rng, name, rows):
    table = population(name)
    shared = {"id": np.arange(ROWS), "y_true": table.y_true.to_numpy()[rows]}
    return pd.concat(
        pd.DataFrame(shared | {"model": model, "seed": run, "y_score": retrained(name, model, run)[rows]})
        for model in table.columns[1:]
        for run in rng.choice(12, 3, replace=False)
    )


@cache
def classes(count):
    rng, rows = np.random.default_rng(count), 200_000
    priors = 1 / np.arange(1, count + 1) / (1 / np.arange(1, count + 1)).sum()
    truth, shared = rng.choice(count, rows, p=priors), rng.standard_normal((rows, count))
    answers = {
        f"m{at}": softmax(
            distance * np.eye(count)[truth] + 0.9 * shared + 0.44 * rng.standard_normal((rows, count)), 1
        ).argmax(1)
        for at, distance in enumerate((2.4, 2.37, 2.33, 2.2))
    }
    f1 = {
        name: (2 * np.bincount(truth[said == truth], minlength=count) / (np.bincount(truth) + np.bincount(said))).mean()
        for name, said in answers.items()
    }
    return truth, answers, f1


def many_classes(rng, count):
    (truth, answers, f1), rows = classes(count), rng.integers(200_000, size=ROWS)
    found = reportgen.evaluate({name: said[rows] for name, said in answers.items()}, truth=truth[rows], resamples=500)
    choice = found.to_dict()["recommendation"]["choice"]
    return choice and (
        max(f1.values()) - f1[choice["model"]],
        choice["could_lose"],
        choice["value"] - f1[choice["model"]],
    )


def several_labels(rng):
    """Each invented population is one label."""
    tables, rows = list(map(population, INVENTED)), rng.integers(200_000, size=ROWS)
    models = tables[0].columns[1:]
    truth, *scores = (np.column_stack([each[name].to_numpy()[rows] for each in tables]) for name in tables[0])
    found = reportgen.evaluate(dict(zip(models, scores, strict=True)), truth=truth, resamples=500)
    choice = found.to_dict()["recommendation"]["choice"]
    cuts = zip(INVENTED, choice["thresholds"].values(), strict=True)
    value = np.mean([on_population(name, choice["model"], [cut], False, (None,))[0] for name, cut in cuts])
    return (
        np.mean([best(name, False, (None,)) for name in INVENTED]) - value,
        choice["could_lose"],
        choice["value"] - value,
    )


EVERYWHERE = {"plain": {}, "a miss costs 8 false alarms": {"cost_fp": 1, "cost_fn": MISS}}
DESIGNS = {
    "`--optimize f1`": {"optimize": "f1"},
    "the second best is champion": {"champion": 1},
    "the fourth best is champion": {"champion": 3},
    "`--weight`": {"draw": thinned, "weight": "w"},
    "`--group`": {"draw": in_groups, "group": "g"},
    "`--fold`": {"draw": in_folds, "fold": "fold"},
    "`--run`": {"draw": in_runs, "run": "seed", "runs": tuple(range(12))},
    "`--engine stream`": {"engine": "stream"},
}


def summary(title, trial, runs):
    rng = np.random.default_rng(zlib.crc32(title.encode()))
    found = [trial(rng) for _ in range(runs)]
    loss, bound, error = np.array([each for each in found if each]).T
    held, shown = np.mean(loss <= bound + 1e-12), (lambda x: f"{x:.1%}") if "costs" in title else (lambda x: f"{x:.3f}")
    cells = [
        title,
        f"{len(loss) / runs:.0%}",
        shown(loss.mean()),
        shown(bound.mean()),
        f"{held:.1%}",
        shown(error.mean()),
    ]
    return f"| {' | '.join(cells)} |", len(loss) < runs or held < 0.93 - 2 * np.sqrt(0.07 * 0.93 / runs)


def print_lines(summarise, trials, only, runs):
    """Print a table's line for each trial whose title matches, and return 1 if any missed its target."""
    trials = {title: trial for title, trial in trials.items() if re.search(only, title)}
    failed = False
    with ProcessPoolExecutor() as pool:
        for line, missed in pool.map(summarise, trials, trials.values(), [runs] * len(trials)):
            print(line, flush=True)
            failed |= missed
    return int(failed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("populations", nargs="*")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", default="", help="run the rows whose title matches this pattern")
    arguments = parser.parse_args()
    names = [*arguments.populations, *INVENTED]
    trials = {
        f"{name if name in INVENTED else Path(name).stem}; {title}": partial(binary, name=name, **options)
        for name in names
        for title, options in (EVERYWHERE | DESIGNS if name in (names[0], "close, 4% positive") else EVERYWHERE).items()
    }
    trials |= {
        "10 classes": partial(many_classes, count=10),
        "40 classes, long-tailed": partial(many_classes, count=40),
    }
    trials |= {"3 labels": several_labels}
    print("| Population and design | A choice | Mean loss | Mean `could_lose` | It held | Bias of `value` |")
    print("| --- | --: | --: | --: | --: | --: |")
    return print_lines(summary, trials, arguments.only, arguments.runs)


if __name__ == "__main__":
    raise SystemExit(main())

"""How often the search for segments is wrong or right, and how well wrong labels are found and counted."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import reportgen

ROWS = 6000


def features(rng, rows=ROWS):
    numbers = {f"x{at}": rng.normal(size=rows) if at % 2 else rng.uniform(0, 100, rows).round() for at in range(15)}
    levels = {f"c{at}": rng.choice(list("abcdefgh"[: 3 + at]), rows) for at in range(5)}
    return pd.DataFrame(numbers | levels)


def outputs(task, rng, distance, share=0.25):
    """The distance between the classes may differ from row to row. There are two models, and the second is poorer."""
    rows, classes = len(distance), {"binary": 1, "multiclass": 4, "multilabel": 3}[task]
    if task == "multiclass":
        truth = rng.integers(classes, size=rows)
        scores = [
            softmax(2 * (each[:, None] * np.eye(classes)[truth] + rng.normal(size=(rows, classes))), 1)
            for each in (distance, 0.8 * distance)
        ]
    else:
        truth = (rng.random((rows, classes)) < share).astype(int)
        scores = [
            expit(2 * (each[:, None] * (truth - 0.5) + rng.normal(size=truth.shape)) - 1.1)
            for each in (distance, 0.8 * distance)
        ]
    if task == "binary":
        truth, scores = truth[:, 0], [each[:, 0] for each in scores]
    return truth, dict(zip(("a", "b"), scores, strict=True))


def evaluate(scores, truth, **options):
    return reportgen.evaluate(scores, truth=truth, resamples=100, **options).to_dict()


def sound(seed, design):
    rng = np.random.default_rng(seed)
    table, task = features(rng), design if design.startswith("multi") else "binary"
    distance, options = np.full(ROWS, 2.0), {}
    if design == "groups":  # a group shares its features, and how hard it is
        options["group"] = group = rng.integers(400, size=ROWS)
        table, distance = table.iloc[group].reset_index(drop=True), rng.uniform(0.5, 3.5, 400)[group]
    if design == "weights":
        options["weight"] = rng.lognormal(0, 1, ROWS)
    share = expit(table.x1.to_numpy()[:, None] - 1.1) if design == "base rates" else 0.03 if design == "rare" else 0.25
    truth, scores = outputs(task, rng, distance, share)
    if design == "base rates":  # the models know them
        scores = {name: expit(np.log(each / (1 - each)) + table.x1.to_numpy()) for name, each in scores.items()}
    return bool(evaluate(scores, truth, features=table, **options)["segments"])


def planted(seed, design):
    rng = np.random.default_rng(seed)
    table, task = features(rng), design if design.startswith("multi") else "binary"
    inside = ((table.x0 > 68) & (table.c1 == "b")).to_numpy()
    distance = np.where(inside, {"no order": 0.0, "shifted": 2.0, "base rate": 2.0}.get(design, 0.8), 2.0)
    truth, scores = outputs(task, rng, distance, np.where(inside[:, None] & (design == "base rate"), 0.8, 0.25))
    if design == "shifted":
        scores = {name: expit(np.log(each / (1 - each)) - 3 * inside) for name, each in scores.items()}
    for each in evaluate(scores, truth, features=table)["segments"][:3]:
        marks = np.all([meets(table, own) for own in each["conditions"]], 0)
        if (marks & inside).sum() > 0.5 * (marks | inside).sum():
            return True, each["cause"] == ("threshold" if design in ("shifted", "base rate") else "ordering")
    return False, False


def meets(table, condition):
    column, low, high = table[condition["column"]], condition["low"], condition["high"]
    if condition["levels"]:
        return column.isin(condition["levels"])
    return (column > (-np.inf if low is None else low)) & (column <= (np.inf if high is None else high))


def wrong_labels(seed, design):
    (task, distance, share), rng = design, np.random.default_rng(seed)
    truth, scores = outputs(task, rng, np.full(3000, distance))
    wrong, classes = rng.random(3000) < share, 2 if task == "binary" else 4
    given = np.where(wrong, (truth + rng.integers(1, classes, 3000)) % classes, truth)
    with TemporaryDirectory() as folder:
        found = evaluate(scores, given, errors=f"{folder}/e.csv")
        ours = pd.read_csv(f"{folder}/e.csv").nlargest(wrong.sum(), "label_doubt").row - 1
    mean = np.mean(list(scores.values()), 0)
    own = np.where(given, mean, 1 - mean) if task == "binary" else mean[np.arange(3000), given]
    ratio = found["suspects"]["rows"] / max(wrong.sum(), 1)
    raised = any(each["code"] == "label_noise" for each in found["findings"])
    hits = [wrong[rows].sum() / max(wrong.sum(), 1) for rows in (ours.to_numpy(), np.argsort(own)[: wrong.sum()])]
    return *hits, 0.5 <= ratio <= 2, raised


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=10_000)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.runs)
    noisy = [
        (task, *each)
        for task in ("binary", "multiclass")
        for each in ((2.5, 0), (1.2, 0), (2.5, 0.02), (2.5, 0.1), (1.5, 0.05))
    ]
    trials = {
        "a segment, for sound models": (
            sound,
            ["plain", "rare", "base rates", "groups", "weights", "multiclass", "multilabel"],
        ),
        "the planted segment, and its cause": (
            planted,
            ["no order", "less order", "shifted", "base rate", "multiclass", "multilabel"],
        ),
        "wrong labels found by label_doubt, and by the mean probability; counted within twofold; label_noise": (
            wrong_labels,
            noisy,
        ),
    }
    with ProcessPoolExecutor() as pool:
        for title, (trial, designs) in trials.items():
            print(title)
            for design in designs:
                shares = np.atleast_1d(np.mean(list(pool.map(trial, seeds, [design] * len(seeds))), 0))
                print(f"  {design!s:32}", *(f"{each:6.1%}" for each in shares), flush=True)


if __name__ == "__main__":
    main()

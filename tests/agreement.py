"""What it means for an engine to agree with the exact one, and data on which to try that."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import binary, multiclass, multilabel

from reportgen.verify.differences import differences, entry_name

# Which points stand for a curve follows the bins, and a random split follows the engine.
_MAY_DIFFER = {"curves", "sweep", "steps", "cross_fitted_f1", "usual_range", "id", "provenance", "message", "action"}
_MAY_DIFFER |= {
    "evidence",
    "next_step",
    "advice",
    "rows_needed",
    "points",
    "verdict",
    "headline",
    "sentence",
    "choice",
    "standings",
    "harm",
    "suspects",
}


def disagreements(exact, found, skipped=()):
    """Thresholds, counts and the figures at them are exact, areas are close, and standard errors are within 1%."""
    faults = []
    if bool(exact["recommendation"]["choice"]) != bool(found["recommendation"]["choice"]):
        faults.append("only one engine makes a choice")
    for each in differences(exact, found, (), 1e-9):
        words = {word for part in each.place for word in str(part).strip("[]").split(", ")}
        if not words & {*_MAY_DIFFER, *skipped} and not _close(each, words, _holder(exact, each.place)):
            faults.append(str(each))
    kept = ("fingerprint", "rows_dropped", "notices", "inputs", "plan", "has_ids")
    ours, theirs = ({key: each["provenance"][key] for key in kept if key not in skipped} for each in (exact, found))
    return faults + [str(each) for each in differences(ours, theirs, (), 0)]


def _holder(found, place):
    """The dict or list in which a difference lies."""
    for part in place[:-1]:
        if isinstance(found, list) and isinstance(part, str):
            found = next(each for each in found if part == f"[{entry_name(each)}]")
        else:
            found = found[part]
    return found


def _close(difference, words, holder):
    old, new, key = difference.recorded, difference.fresh, difference.place[-1]
    if not isinstance(old, float) or not isinstance(new, float):
        return False
    # How tuned thresholds vary is drawn from random pools, which follow the engine.
    room = 0.15 if isinstance(holder, dict) and "with thresholds" in (holder.get("method") or "") else 0.01
    if key == "se":
        return math.isclose(old, new, rel_tol=room)
    if key in ("low", "high"):
        return abs(old - new) <= room * (holder["high"] - holder["low"])
    if key in ("p", "p_adjusted"):
        return abs(old - new) < room
    if any(word.startswith("roc_auc") for word in words):
        return abs(old - new) <= 1e-6
    if "average_precision" in words or any(word.startswith("calibration_") for word in words):
        return abs(old - new) <= 1e-5
    if key == "error":  # the root of a mean square near 0
        return abs(old**2 - new**2) <= 1e-4
    return bool(words & {"calibration", "gains"}) and abs(old - new) <= 2e-3


def counts(found):
    """Everything that neither the partitioning nor the cores may change."""
    models = {each["name"]: (each["confusion"], each["threshold"], each["sweep"]) for each in found["models"]}
    return found["rows"], found["rankings"], found["errors"], models


def with_design(table, seed=0):
    rng, rows = np.random.default_rng(seed), len(table)
    return table.assign(
        id=np.arange(rows) * 3 + 7,
        w=rng.lognormal(0, 0.7, rows),
        patient=rng.integers(rows // 6, size=rows),
        region=rng.choice(["north", "South", "south", "east", None], rows, p=[0.4, 0.05, 0.3, 0.2, 0.05]),
        age=rng.integers(18, 90, rows),
    )


def cases(rows=12_000):
    """For each, the files to write and the options."""
    wide = with_design(binary(rows, 0.1, good=2.2, close=2.1, fair=1.5))
    models = {"score": ["good", "close", "fair"]}
    shuffled = {
        f"{name}.parquet": table.assign(id=[f"r{at}" for at in range(rows)]).sample(frac=1, random_state=len(name) + at)
        for at, (name, table) in enumerate(multiclass(rows, "abc").items())
    }
    rules = {"require": ["f1.low>=0.3", "recall.worst_slice>=0.9"], "cost_fp": 1, "cost_fn": 4, "champion": "fair"}
    return {
        "plain": ({"m.parquet": wide}, models),
        "every design": (
            {"m.parquet": wide},
            models | rules | {"weight": "w", "group": "patient", "slice": ["region", "age"], "threshold": 0.3},
        ),
        "classes joined by id": (shuffled, {}),
    }


def designs(rows=9000):
    """These are as `cases`. Each has more rows than a sample takes."""
    wide = with_design(binary(rows, 0.2, good=2.2, fair=1.5))[["id", "y_true", "good", "fair", "region"]]
    long = wide.melt(["id", "y_true", "region"], var_name="model", value_name="y_score")
    noisy = (long.y_score * np.random.default_rng(1).uniform(0.7, 1, len(long))).round(6)
    runs = pd.concat([long.assign(seed=1), long.assign(seed=2, y_score=noisy)])
    folds = wide.assign(fold=np.arange(rows) % 3)
    again = folds.assign(fold=3 + np.arange(rows) // 7 % 3, good=wide.good**1.1)
    truth, scores = multilabel(rows)
    names = [f"{kind}_{name}" for kind in ("y_true", "proba") for name in "abc"]
    labels = {name: pd.DataFrame(np.hstack([truth, own]), columns=names) for name, own in scores.items()}

    def as_sets(marks):
        return ["|".join(np.array(list("abc"))[each]) for each in marks]

    sets = pd.DataFrame({"y_true": as_sets(truth > 0), "y_pred": as_sets(scores["good"] > 0.4)})
    sets.loc[1130, "y_true"] = "a|rare"
    one_hot = multiclass(rows, "abc")["good"]
    one_hot = one_hot.join(pd.get_dummies(one_hot.pop("y_true"), prefix="y_true", dtype=int))
    fixed = {"threshold": 0.3}
    return {
        "long": ({"m.parquet": long.sample(frac=1, random_state=0)}, fixed | {"keep": "region", "slice": "region"}),
        "long without ids": ({"m.csv": long.drop(columns="id")}, fixed),
        "long, with gaps": ({"m.parquet": long[40:]}, fixed | {"drop_incomplete": True, "where": "region=north"}),
        "runs": (
            {f"{name}.parquet": own.drop(columns="model") for name, own in runs.groupby("model")},
            fixed | {"run": "seed"},
        ),
        "folds": ({"m.parquet": folds}, fixed | {"fold": "fold"}),
        "repeated folds": ({"m.parquet": pd.concat([folds, again])}, fixed | {"fold": "fold"}),
        "a file for each fold": (
            {f"m/fold{at}.csv": own.drop(columns="fold") for at, own in folds.groupby("fold")},
            fixed | {"stack": True},
        ),
        "copies": ({"m.parquet": pd.concat([wide, wide[:3]])}, fixed),
        "multilabel": ({f"{name}.parquet": own for name, own in labels.items()}, fixed),
        "multilabel by row": (
            {"m.parquet": with_design(labels["good"])},
            fixed | {"average": "samples", "weight": "w", "slice": "region"},
        ),
        "sets of labels": ({"m.parquet": sets}, {}),
        "one-hot classes": ({"m.parquet": one_hot}, {}),
    }


def written(files):
    for name, table in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        table.to_csv(name, index=False) if ".csv" in name else table.to_parquet(name, index=False, row_group_size=2500)
    return list(files)


def engine_of(found):
    return found["provenance"]["engine"]["name"]

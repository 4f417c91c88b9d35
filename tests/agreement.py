"""What it means for an engine to agree with the exact one, and data on which to try that."""

import math

import numpy as np
from helpers import binary, multiclass

from reportgen.verify.differences import differences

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
    """Counts and figures at a threshold are exact, areas are close, and standard errors are within 1%."""
    faults = list(_other_advice(exact["recommendation"], found["recommendation"]))
    if _thresholds(exact) != _thresholds(found):  # tuning is random too, and may end on a neighbour
        skipped = (*skipped, "advised", "conclusions", "threshold")
    for each in differences(exact, found, (), 1e-9):
        words = {word for part in each.place for word in str(part).strip("[]").split(", ")}
        if not words & {*_MAY_DIFFER, *skipped} and not _close(each, words):
            faults.append(str(each))
    kept = ("fingerprint", "rows_dropped", "notices", "inputs", "plan", "has_ids")
    ours, theirs = ({key: each["provenance"][key] for key in kept if key not in skipped} for each in (exact, found))
    return faults + [str(each) for each in differences(ours, theirs, (), 0)]


def _thresholds(found):
    return [
        (each["threshold"], [own["threshold"] for own in each["per_class"].values()])
        for each in (found["advised"] or found)["models"]
    ]


def _other_advice(exact, found):
    """Each model's estimate for new rows moves by a small part of its interval."""
    values = {each["model"]: each["value"] for each in found["standings"]}
    for each in exact["standings"]:
        old, new = each["value"], values[each["model"]]
        if old["low"] is not None and abs(old["value"] - new["value"]) > 0.2 * (old["high"] - old["low"]):
            yield f"{each['model']} stands at {old['value']} and at {new['value']}"
    if bool(exact["choice"]) != bool(found["choice"]):
        yield "only one engine makes a choice"


def _close(difference, words):
    old, new, key = difference.recorded, difference.fresh, difference.place[-1]
    if not isinstance(old, float) or not isinstance(new, float):
        return False
    holder = difference.holders[0][0]
    if key == "se":
        return math.isclose(old, new, rel_tol=0.01)
    if key in ("low", "high"):
        return abs(old - new) <= 0.01 * (holder["high"] - holder["low"])
    if key in ("p", "p_adjusted"):
        return abs(old - new) < 0.01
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


def written(files):
    for name, table in files.items():
        table.to_csv(name, index=False) if ".csv" in name else table.to_parquet(name, index=False, row_group_size=2500)
    return list(files)


def engine_of(found):
    return found["provenance"]["engine"]["name"]

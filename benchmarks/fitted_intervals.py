"""Coverage of the figures that rest on a fit: cross-fitted ones, calibration and cost. For docs/coverage.md.

python benchmarks/fitted_intervals.py [--runs N]

Each run goes through `reportgen.evaluate`. The true values follow from the normal distribution of the scores.
"""

import argparse
import os
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

import reportgen

# Rows, the share of positives, the distance between the classes, the goal, and the true calibration slope.
SETTINGS = [
    (200, 0.3, 1.5, "f1", 0.4),
    (600, 0.1, 2.2, "f1", 1.0),
    (3000, 0.05, 1.8, "f1", 0.7),
    (800, 0.2, 2.0, "cost", 1.5),
    (300, 0.4, 2.5, "recall>=0.9", 0.5),
    (1500, 0.15, 1.5, "fpr<=0.1", 1.0),
]
MISS = 4  # the cost of one; a false alarm costs 1


def simulate(setting, runs):
    rows, share, distance, goal, slope = setting
    rng, hits, errors = np.random.default_rng(zlib.crc32(repr(setting).encode())), defaultdict(list), []

    def draw(count):
        truth = (rng.random(count) < share).astype(int)
        return truth, distance * (distance * truth + rng.standard_normal(count)) - distance**2 / 2 + logit(share)

    _, odds = draw(1_000_000)
    true_error = np.sqrt(np.mean((expit(odds / slope) - expit(odds)) ** 2))
    in_the_large = brentq(lambda shift: expit(odds / slope + shift).mean() - expit(odds).mean(), -9, 9)
    for _ in range(runs):
        truth, odds = draw(rows)
        report = reportgen.evaluate(
            {"m": expit(odds / slope)}, truth=truth, optimize=goal, cost_fp=1, cost_fn=MISS, resamples=300
        )
        (model,) = report.to_dict()["models"]
        cut = (slope * logit(min(model["threshold"], 1 - 1e-16)) - logit(share) + distance**2 / 2) / distance
        tp, fp = share * ndtr(distance - cut), (1 - share) * ndtr(-cut)
        true = {
            "f1": 2 * tp / (tp + fp + share),
            "precision": tp / (tp + fp) if tp + fp else np.nan,
            "recall": tp / share,
            "expected_cost": 1000 * (fp + MISS * (share - tp)),
            "calibration_slope": slope,
            "calibration_in_the_large": in_the_large,
        }
        for name, value in true.items():
            if (found := model["metrics"][name])["low"] is not None:
                hits[name].append(found["low"] <= value <= found["high"])
        steps = model["calibration"]["steps"]
        for p in np.quantile(expit(odds / slope), [0.3, 0.6, 0.9], method="nearest"):
            step = min(steps, key=lambda step: max(step["start"] - p, p - step["end"]))
            hits["band"].append(step["low"] <= expit(slope * logit(p)) <= step["high"])
        errors.append(model["calibration"]["error"])
    return [f"{100 * np.mean(each):.1f}" for each in hits.values()], f"{np.mean(errors):.3f} / {true_error:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(
        "| Goal | Rows | Positives | F1 | Precision | Recall | Cost | Slope | In the large | Band | Calibration"
        " error, mean / true |"
    )
    print("| --- |" + " --: |" * 10)
    with ProcessPoolExecutor() as pool:
        for (rows, share, _, goal, _), (covered, error) in zip(
            SETTINGS, pool.map(simulate, SETTINGS, [runs] * len(SETTINGS)), strict=True
        ):
            print(f"| `{goal}` | {rows:,} | {share:.0%} | {' | '.join(covered)} | {error} |", flush=True)


if __name__ == "__main__":
    main()

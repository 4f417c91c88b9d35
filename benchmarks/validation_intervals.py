"""How often do the intervals of a validator's figures hold the truth? Prints a table of docs/coverage.md.

python benchmarks/validation_intervals.py [--runs N]

Each run goes through `reportgen.evaluate`. The true values come from two million rows.
"""

import argparse
import os
import zlib
from concurrent.futures import ProcessPoolExecutor

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.special import expit

import reportgen

# Rows, the share of positives, the distance between the classes, and the rows in a group.
SETTINGS = [(300, 0.3, 1.0, 1), (3000, 0.1, 2.0, 1), (1500, 0.25, 1.5, 5)]
FIGURES = ("ks", "lr_positive", "lr_negative", "psi", "ratio", "top band", "precision in use", "F1 in use")


def figures(rng, rows, share, distance, size):
    unit = np.arange(rows) // size
    truth, level = (rng.random(unit[-1] + 1) < share)[unit] * 1, (rng.random(unit[-1] + 1) < 0.4)[unit] * 1

    def scores(shift):
        noise = 0.6 * rng.standard_normal(unit[-1] + 1)[unit] + 0.8 * rng.standard_normal(rows)
        return {
            "m": expit(
                distance * (rng.permutation(truth[::size])[unit] if shift else truth) + noise + shift - 0.3 * level - 1
            )
        }

    options = {"truth": truth, "threshold": 0.5, "resamples": 50, "group": unit if size > 1 else None}
    now = scores(0)
    found = reportgen.evaluate(now, reference=scores(0.3), protected=level, **options).to_dict()
    own, in_use = found["models"][0], reportgen.evaluate(now, prevalence=0.02, **options).to_dict()["models"][0]
    named = [own["metrics"][name] for name in FIGURES[:4]]
    return [
        *named,
        found["fairness"][0]["ratio"],
        own["bands"][0]["observed"],
        in_use["metrics"]["precision"],
        in_use["metrics"]["f1"],
    ]


def coverage(setting, runs):
    rng = np.random.default_rng(zlib.crc32(str(setting).encode()))
    true = [each["value"] for each in figures(rng, 2_000_000, *setting[1:])]
    found = zip(*(figures(rng, *setting) for _ in range(runs)), strict=True)
    return [
        np.mean([each["low"] <= value <= (each["high"] or np.inf) for each in estimates if each["low"] is not None])
        for value, estimates in zip(true, found, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    runs = parser.parse_args().runs
    print(f"| Setting | {' | '.join(FIGURES)} |\n| --- |{' --: |' * len(FIGURES)}")
    with ProcessPoolExecutor() as pool:
        for (rows, share, _, size), found in zip(
            SETTINGS, pool.map(coverage, SETTINGS, [runs] * len(SETTINGS)), strict=True
        ):
            name = f"{rows:,} rows, {share:.0%} positive" + f", groups of {size}" * (size > 1)
            print(f"| {name} | {' | '.join(f'{100 * each:.1f}' for each in found)} |", flush=True)


if __name__ == "__main__":
    main()

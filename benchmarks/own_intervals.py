"""How often the intervals of formulas, functions, capacities and costs by row cover the value in the population."""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.special import expit, logit

import reportgen

# Each setting has its rows, its share of positives, the spread of the log of the amounts, and that of the weights.
SETTINGS = [(500, 0.3, 1.0, 0), (2000, 0.03, 1.5, 0), (5000, 0.1, 2.0, 0), (2000, 0.15, 1.0, 0.7)]


def draw(rows, share, tail, spread, seed):
    rng = np.random.default_rng(seed)
    truth, shared = rng.random(rows) < share, rng.standard_normal(rows)
    scores = {
        name: expit(d * (d * truth + 0.7 * shared + 0.714 * rng.standard_normal(rows)) - d**2 / 2 + logit(share))
        for name, d in (("new", 2.0), ("old", 1.4))
    }
    return truth, scores, rng.lognormal(3, tail, rows), rng.lognormal(0, spread, rows)


def harmonic(truth, said, sample_weight=None):
    return 2 * np.average(truth * said, weights=sample_weight) / np.average(truth + said, weights=sample_weight)


def population(rows, share, tail, spread):
    truth, scores, _, _ = draw(4_000_000, share, tail, spread, 0)
    said = scores["new"] >= 0.3
    tp, fp, fn = (np.mean(each) for each in (truth & said, ~truth & said, truth & ~said))
    hits, miss = np.cumsum(truth[np.argsort(-scores["new"])]), np.exp(3 + tail**2 / 2)
    cost = {name: 1000 * np.mean((truth != (p >= 0.3)) * np.where(truth, miss, 2)) for name, p in scores.items()}
    top = 100 * len(truth) // rows
    return {
        "profit": 1000 * (90 * tp - 10 * fp),
        "f0.5": 1.25 * tp / (1.25 * tp + 0.25 * fn + fp),
        "function": 2 * tp / (2 * tp + fp + fn),
        "precision_at_100": hits[top] / top,
        "recall_at_10pct": hits[len(truth) // 10] / hits[-1],
        "expected_cost": cost["new"],
        "saving": 1000 * share * miss - cost["new"],
        "saving_on_champion": cost["old"] - cost["new"],
    }


def at_thresholds(share, tail, spread, thresholds):
    """The population's recall and precision at each threshold that a report printed."""
    truth, scores, _, _ = draw(4_000_000, share, tail, spread, 0)
    caught, flagged = (
        len(own) - np.searchsorted(np.sort(own), thresholds) for own in (scores["new"][truth], scores["new"])
    )
    return {"recall, flagged<=0.1": caught / truth.sum(), "precision, flagged<=0.1": caught / flagged}


def trial(setting, seed):
    truth, scores, amounts, weights = draw(*setting, seed)
    common = {"truth": truth * 1, "weight": weights if setting[3] else None, "resamples": 500}
    metric = {"profit": "90*tp-10*fp", "function": harmonic}
    rules = [f"{name}>=0" for name in ("f0.5", "precision_at_100", "recall_at_10pct")]
    options = {"metric": metric, "require": rules, "threshold": 0.3, "cost_fp": 2, "cost_fn": amounts}
    found = reportgen.evaluate(scores, **common, **options, champion="old", rank_by="f1").to_dict()
    choice = found["recommendation"]["choice"] or {}
    own = found["models"][0]["metrics"] | (choice if choice.get("model") == "new" else {})
    limited = reportgen.evaluate({"new": scores["new"]}, **common, optimize="flagged<=0.1").to_dict()["models"][0]
    own["threshold"] = limited["threshold"]
    return own | {f"{name}, flagged<=0.1": limited["metrics"][name] for name in ("recall", "precision")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    seeds = range(1, parser.parse_args().runs + 1)
    with ProcessPoolExecutor() as pool:
        for setting in SETTINGS:
            found = list(pool.map(trial, [setting] * len(seeds), seeds))
            print("{} rows, {:.0%} positive, amounts spread {}, weights spread {}".format(*setting))
            truths = population(*setting) | at_thresholds(*setting[1:], [each["threshold"] for each in found])
            for name, true in truths.items():
                runs = [at for at, each in enumerate(found) if each.get(name) and each[name]["low"] is not None]
                own, true = [found[at][name] for at in runs], np.broadcast_to(true, len(found))[runs]
                covered = np.mean([each["low"] <= value <= each["high"] for each, value in zip(own, true, strict=True)])
                width = np.mean([each["high"] - each["low"] for each in own]) / np.std([each["value"] for each in own])
                print(
                    f"  {name:26}{covered:7.1%} of {len(own)}, {width / 3.92:.2f} times as wide as its scatter",
                    flush=True,
                )


if __name__ == "__main__":
    main()

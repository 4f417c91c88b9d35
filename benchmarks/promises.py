"""How often does each promise of page one come true on new rows? Prints the second table of docs/decisions.md.

    python benchmarks/promises.py [POPULATION.parquet ...] [--runs N] [--only TEXT]

The populations are those of choice.py. It fails if a promise clearly holds less often than it should.
"""

import argparse
import re
import zlib
from functools import cache, partial
from pathlib import Path

import choice as populations
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.metrics import f1_score

import reportgen

LIMITS = {"precision>=0.6": "recall", "recall>=0.8": "precision", "fpr<=0.1": "recall"}  # with what each maximises


def rates(truth, scores, cuts):
    tp, fp = (len(own) - np.searchsorted(np.sort(own), cuts) for own in (scores[truth == 1], scores[truth == 0]))
    positives = truth.sum()
    return {
        "precision": tp / np.maximum(tp + fp, 1),
        "recall": tp / positives,
        "fpr": fp / (len(truth) - positives),
        "f1": 2 * tp / (tp + fp + positives),
    }


def meets(found, limit):
    name, sign, value = re.split("([<>])=", limit)
    return found[name] >= float(value) if sign == ">" else found[name] <= float(value)


def report(table, rows, rng, **options):
    sample = table.iloc[rng.integers(len(table), size=rows)].reset_index(drop=True)
    return reportgen.evaluate(sample, score=list(table.columns[1:]), resamples=300, **options).to_dict()


def of_choice(table, made):
    return rates(table.y_true.to_numpy(), table[made["model"]].to_numpy(), made["threshold"])


@cache
def best_within(name, limit):
    table = populations.population(name)
    found = [
        rates(table.y_true.to_numpy(), table[model].to_numpy(), np.quantile(table[model], np.linspace(0, 1, 4001)))
        for model in table.columns[1:]
    ]
    return max(np.max(each[LIMITS[limit]] * meets(each, limit)) for each in found)


def under_a_limit(rng, name, limit):
    table = populations.population(name)
    if (made := report(table, 3000, rng, optimize=limit)["recommendation"]["choice"]) is None:
        return {}
    found = of_choice(table, made)
    loss = best_within(name, limit) - found[LIMITS[limit]]
    return {"is met": meets(found, limit), "`could_lose` holds": loss <= made["could_lose"]}


def plain(rng, table, rows):
    table = table()
    found = report(table, rows, rng)
    if (made := found["recommendation"]["choice"]) is None:
        return {}
    real, stated = of_choice(table, made), next(each for each in found["models"] if each["name"] == made["model"])
    return {
        "F1's interval covers": made["low"] <= real["f1"] <= made["high"],
        "no wrong labels are counted": not (found["suspects"] or {}).get("low"),
        "bias of F1": made["value"] - real["f1"],
        "bias of caught": stated["metrics"]["recall"]["value"] - real["recall"],
        "bias of right": stated["metrics"]["precision"]["value"] - real["precision"],
    }


@cache
def forty_models():
    rng = np.random.default_rng(40)
    truth, shared = (rng.random(100_000) < 0.15).astype(int), rng.standard_normal(100_000)
    noise = 0.85 * shared + 0.527 * rng.standard_normal((40, 100_000))
    odds = 1.5 * (np.linspace(1.4, 1.5, 40)[:, None] * truth + noise) - 1.125 + logit(0.15)
    return pd.DataFrame({"y_true": truth} | {f"m{at}": row for at, row in enumerate(expit(odds))})


@cache
def with_days(name):
    """Return a population with its own days, or else with invented ones that differ in their share of positives."""
    table, rng = populations.population(name), np.random.default_rng(7)
    if name not in populations.INVENTED and {"month", "day"} <= set(saved := pd.read_parquet(name)):
        return table.assign(date=pd.to_datetime(saved[["month", "day"]].assign(year=2013)))
    chances = rng.lognormal(0, 0.5, 1500)
    days = np.where(
        table.y_true, rng.choice(1500, len(table), p=chances / chances.sum()), rng.integers(1500, size=len(table))
    )
    return table.assign(date=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))


def over_days(rng, name):
    table = with_days(name)
    sample = table[table.date.isin(rng.choice(table.date.unique(), 40, replace=False))]
    options = {"score": list(table.columns[1:-1]), "time": "date", "cost_fp": 1, "cost_fn": populations.MISS}
    made = reportgen.evaluate(sample, resamples=300, **options).to_dict()["recommendation"]["choice"]
    if made is None:
        return {}
    cost = -populations.on_population(name, made["model"], [made["threshold"]], True, (None,))[0]
    return {"the cost's interval covers": made["low"] <= cost <= made["high"]}


def next_month(rng, name, shuffled):
    table = populations.population(name)
    january, february = (table.iloc[rng.integers(len(table), size=3000)].reset_index(drop=True) for _ in range(2))
    options = {"score": list(table.columns[1:]), "resamples": 300}
    if (decision := reportgen.evaluate(january, **options).decision) is None:
        return {}
    rows = np.arange(int(shuffled * 3000))
    february.loc[rows, decision.model] = rng.permutation(february[decision.model].to_numpy()[rows])
    held = reportgen.evaluate(february, in_use=decision, **options).to_dict()["promise"]["held"]
    return {"the promise is called broken": not held} if shuffled else {"the promise is said to hold": held}


def combined(rng, name, within_budget):
    """Under the budget, the best model is a hundred times as dear as the others."""
    table = populations.population(name)
    sample, names = table.iloc[rng.integers(len(table), size=3000)].reset_index(drop=True), list(table.columns[1:])
    options = {"score": names, "resamples": 300}
    if within_budget:
        names = ["logistic", "boosting"] if "boosting" in names else [names[-1], names[0]]
        costs = {"models": {names[0]: {"cost": 1}, names[1]: {"cost": 100}}, "require": "cost<=50", "score": names}
    alone = reportgen.evaluate(sample, **options | ({"score": names[1:]} if within_budget else {}))
    together = reportgen.evaluate(sample, combine=True, **options | (costs if within_budget else {}))
    if alone.decision is None or together.decision is None:
        return {}
    before, after = (
        rates(table.y_true.to_numpy(), (each.decision.apply(table).label == "1").to_numpy() * 1, 1)["f1"]
        for each in (alone, together)
    )
    made, grid = together.to_dict()["recommendation"]["choice"], np.linspace(0, 1, 401)
    best = max(
        rates(table.y_true.to_numpy(), table[each], np.quantile(table[each], grid))["f1"].max() for each in names
    )
    found = {"gain in F1": after - before, "F1's interval covers": made["low"] <= after <= made["high"]}
    return found if within_budget else found | {"`could_lose` holds": best - after <= made["could_lose"]}


def combined_classes(rng, name):
    table = pd.read_parquet(name)
    models = dict.fromkeys(column.partition(":")[0] for column in table if ":" in column)
    scores = {
        each: table.filter(like=f"{each}:").rename(columns=lambda c: f"proba_{c.partition(':')[2]}") for each in models
    }
    rows = rng.integers(len(table), size=3000)
    sample = {each: own.iloc[rows].reset_index(drop=True) for each, own in scores.items()}
    reports = [
        reportgen.evaluate(sample, truth=table.y_true.to_numpy()[rows], combine=combine, resamples=300)
        for combine in (False, True)
    ]
    before, after = (f1_score(table.y_true, each.decision.apply(scores).label, average="macro") for each in reports)
    made = reports[1].to_dict()["recommendation"]["choice"]
    return {"gain in macro F1": after - before, "F1's interval covers": made["low"] <= after <= made["high"]}


def summary(title, trial, runs):
    rng = np.random.default_rng(zlib.crc32(title.encode()))
    found = pd.DataFrame(filter(None, (trial(rng) for _ in range(runs)))).astype(float)
    means, cells, missed = found.mean(), [], False
    for name, mean in means.items():
        cells.append(f"{name} {mean:+.3f}" if name.startswith(("bias", "gain")) else f"{name} {mean:.1%}")
        if name.startswith("bias"):
            missed |= abs(mean) > 0.03 + 2 * found[name].sem()
        elif name.startswith("gain"):
            missed |= mean < (-0.01 if "budget" in title else -0.002) - 2 * found[name].sem()
        else:
            missed |= mean < 0.93 - 2 * np.sqrt(0.07 * 0.93 / len(found))
    return f"| {title} | {len(found) / runs:.0%} | {'; '.join(cells)} |", missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("populations", nargs="*")
    parser.add_argument("--classes", nargs="*", default=[], help="populations with columns named MODEL:CLASS")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", default="", help="run the rows whose title matches this pattern")
    arguments, trials = parser.parse_args(), {}
    for name in [*arguments.populations, *populations.INVENTED]:
        title = name if name in populations.INVENTED else Path(name).stem
        trials |= {f"{title}; `{limit}`": partial(under_a_limit, name=name, limit=limit) for limit in LIMITS}
        trials[f"{title}; 1,000 rows"] = partial(plain, table=partial(populations.population, name), rows=1000)
        trials[f"{title}; 40 days"] = partial(over_days, name=name)
        trials[f"{title}; next month, unchanged"] = partial(next_month, name=name, shuffled=0)
        trials[f"{title}; next month, 40% shuffled"] = partial(next_month, name=name, shuffled=0.4)
        trials[f"{title}; `--combine`"] = partial(combined, name=name, within_budget=False)
        trials[f"{title}; a cascade on half the budget"] = partial(combined, name=name, within_budget=True)
    for name in arguments.classes:
        trials[f"{Path(name).stem}; `--combine`"] = partial(combined_classes, name=name)
    trials["40 close models; 1,000 rows"] = partial(plain, table=forty_models, rows=1000)
    print("| Population and design | A choice | On the whole population |")
    print("| --- | --: | --- |")
    return populations.print_lines(summary, trials, arguments.only, arguments.runs)


if __name__ == "__main__":
    raise SystemExit(main())

"""How often each 95% interval holds the true value, and how often one of several equal models is called the winner.

python benchmarks/intervals.py [--runs N] [--only WORD]      prints the tables of docs/coverage.md

True values come from scikit-learn on two million rows of the same population.
"""

import argparse
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache

from reportgen.metrics.registry import BUILT_IN

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.special import expit, logit, ndtri, softmax
from sklearn import metrics

from reportgen.engine.label_measures import compare_labels, labelled, measure_labels
from reportgen.engine.ranking import sort_scores
from reportgen.engine.score_measures import measure_losses, measure_scores
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options
from reportgen.stats.compare import beaten_by, compare
from reportgen.stats.design import Design

HEADLINE = ["f1", "roc_auc"]
OTHERS = ["accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv", "mcc", "cohen_kappa"]
OTHERS += ["average_precision", "brier", "log_loss"]
POPULATION_ROWS = 2_000_000


@dataclass(frozen=True)
class Setting:
    rows: int
    share: float  # of positives in the sample; with more classes, of the rarest
    auc: float  # sets the distance between the classes
    kind: str = "plain"
    classes: int = 2
    group_size: int = 1
    models: int = 2

    @property
    def name(self):
        parts = [self.kind] * (self.kind != "plain") + [f"{self.classes} classes"] * (self.classes > 2)
        parts += [f"groups of {self.group_size}"] * (self.group_size > 1) + [f"{self.models} models"] * (
            self.models > 2
        )
        return ", ".join(parts) or "plain"


SETTINGS = [
    *(
        Setting(rows, share, auc)
        for rows, share in ((100, 0.5), (100, 0.15), (1000, 0.02))
        for auc in (0.7, 0.93, 0.99)
    ),
    *(Setting(rows, share, auc) for rows, share in ((1000, 0.3), (10_000, 0.02)) for auc in (0.8, 0.99)),
    Setting(10_000, 0.5, 0.9),
    Setting(1000, 0.3, 0.9, models=4),
    *(
        Setting(rows, share, auc, kind)
        for kind in ("ties", "wide positives")
        for rows, share, auc in ((100, 0.15, 0.8), (300, 0.05, 0.95), (1000, 0.1, 0.99))
    ),
    *(
        Setting(rows, share, auc, kind)
        for kind in ("weights", "down-sampled")
        for rows, share, auc in ((100, 0.3, 0.8), (300, 0.05, 0.93), (300, 0.3, 0.99), (3000, 0.1, 0.9))
    ),
    Setting(300, 0.3, 0.8, group_size=5),
    Setting(500, 0.15, 0.97, group_size=5),
    Setting(1000, 0.3, 0.9, group_size=25),
    Setting(3000, 0.05, 0.9, group_size=5),
    Setting(300, 0.05, 0.9, "mixed groups", group_size=10),
    Setting(2000, 0.2, 0.93, "mixed groups", group_size=100),
    Setting(1000, 0.3, 0.9, "weights", group_size=5),
    Setting(100, 1 / 3, 0.8, classes=3),
    Setting(100, 0.15, 0.99, classes=3),
    Setting(150, 0.1, 0.95, classes=10),
    Setting(1000, 0.02, 0.93, classes=4),
    Setting(1000, 0.1, 0.9, "weights", classes=4),
    Setting(1000, 0.1, 0.9, classes=4, group_size=5),
    Setting(200, 0.1, 0.93, "multilabel", classes=4),
    *(
        Setting(rows, share, auc, f"{hidden}% hidden")
        for auc in (0.97, 0.999)
        for rows, share, hidden in ((200, 0.1, 20), (500, 0.06, 10), (1000, 0.05, 5), (300, 0.05, 10), (2000, 0.05, 5))
    ),
]
# No constant was tuned on these.
HELD_OUT = [
    Setting(60, 0.4, 0.85),
    Setting(250, 0.08, 0.9),
    Setting(600, 0.6, 0.96),
    Setting(4000, 0.01, 0.95),
    Setting(400, 0.2, 0.88, "ties"),
    Setting(500, 0.08, 0.92, "wide positives"),
    Setting(300, 0.08, 0.99, "15% hidden"),
    Setting(800, 0.05, 0.95, "8% hidden"),
    Setting(150, 0.2, 0.995, "12% hidden"),
    Setting(200, 0.4, 0.95, "weights"),
    Setting(1200, 0.06, 0.85, "weights"),
    Setting(200, 0.4, 0.93, "down-sampled"),
    Setting(800, 0.2, 0.98, "down-sampled"),
    Setting(6000, 0.3, 0.85, "down-sampled"),
    Setting(2500, 0.09, 0.95, "down-sampled"),
    Setting(600, 0.25, 0.93, group_size=3),
    Setting(1500, 0.15, 0.85, "mixed groups", group_size=30),
    Setting(250, 0.1, 0.97, classes=5),
    Setting(500, 0.15, 0.9, "weights", classes=3),
    Setting(400, 0.05, 0.97, "multilabel", classes=3),
]


def draw(setting, rng):
    """Equally good, correlated models. Returns the truth, each model's scores and labels, and the design."""
    rows, classes, size = setting.rows, setting.classes, setting.group_size
    unit = np.arange(rows) // size
    width = 1 if classes == 2 else classes

    def noise():  # half of its variance is shared within a group
        own = rng.standard_normal((width, rows))
        return own if size == 1 else (own + rng.standard_normal((width, unit[-1] + 1))[:, unit]) / np.sqrt(2)

    # A group has one true class, as a patient has one diagnosis; a mixed group has a rate of its own.
    chance = rng.random(unit[-1] + 1)[unit]
    weights, priors = None, np.array([*[(1 - setting.share) / (classes - 1)] * (classes - 1), setting.share])
    if setting.kind == "multilabel":
        actual = truth = rng.random((classes, rows)) < priors[:, None]
    else:
        truth = np.searchsorted(np.cumsum(priors)[:-1], chance).astype(np.int8)
        if setting.kind == "mixed groups":
            truth = (rng.random(rows) < 2 * setting.share * chance).astype(np.int8)
        actual = truth[None] == (1 if classes == 2 else np.arange(classes)[:, None])
    if setting.kind == "weights":
        weights = rng.lognormal(0, 0.8, unit[-1] + 1)[unit]
    if setting.kind == "down-sampled":  # one negative in ten was kept
        weights, priors = np.where(truth == 1, 1.0, 10.0), priors * [10, 1] / (priors @ [10, 1])
    spread = np.where(actual, 2, 1) if setting.kind == "wide positives" else 1
    distance, shared, outputs = ndtri(setting.auc) * np.sqrt(1 + np.max(spread) ** 2), noise(), []
    # Some positives look just like negatives, to every model.
    shows = actual & (rng.random(rows) >= int(setting.kind.split("%")[0]) / 100) if "hidden" in setting.kind else actual
    for _ in range(setting.models):
        latent = distance * shows + (shared + noise()) / np.sqrt(2) * spread
        latent = np.round(latent) if setting.kind == "ties" else latent
        if classes == 2 or setting.kind == "multilabel":
            rates = priors[-width:, None]
            # Cut so as to flag about as many rows as are positive.
            flagged = latent >= (distance - ndtri(rates)) / 2
            scores = expit(distance * latent - distance**2 / 2 + logit(rates))
            outputs.append((scores, flagged[0].astype(np.int8) if classes == 2 else flagged))
        else:
            scores = softmax(distance * latent + np.log(priors)[:, None], axis=0)
            outputs.append((scores, scores.argmax(0).astype(np.int8)))
    return truth, outputs, Design(rows, weights, None if size == 1 else unit)


@cache
def true_values(setting):
    truth, [(scores, labels)], design = draw(setting, np.random.default_rng(0))
    weighted = {"sample_weight": design.weights}
    actual = (
        truth
        if truth.ndim == 2
        else truth[None] == (1 if setting.classes == 2 else np.arange(setting.classes)[:, None])
    )
    truth, labels = truth.T, labels.T
    tn, fp, fn, tp = metrics.multilabel_confusion_matrix(truth, labels, **weighted).reshape(-1, 4)[-len(scores) :].T
    found = {"f1": 2 * tp / (2 * tp + fp + fn), "precision": tp / (tp + fp), "recall": tp / (tp + fn)}
    found |= {
        "specificity": tn / (tn + fp),
        "npv": tn / (tn + fn),
        "accuracy": metrics.accuracy_score(truth, labels, **weighted),
    }
    for name, oracle in (("roc_auc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)):
        found[name] = [oracle(each, score, **weighted) for each, score in zip(actual, scores, strict=True)]
    if truth.ndim == 1:
        oracles = {
            "balanced_accuracy": metrics.balanced_accuracy_score,
            "mcc": metrics.matthews_corrcoef,
            "cohen_kappa": metrics.cohen_kappa_score,
        }
        found |= {name: oracle(truth, labels, **weighted) for name, oracle in oracles.items()}
        probabilities = scores[0] if setting.classes == 2 else scores.T
        found |= {
            "brier": metrics.brier_score_loss(truth, probabilities, **weighted),
            "log_loss": metrics.log_loss(truth, probabilities, **weighted),
        }
    return {name: float(np.mean(values)) for name, values in found.items()}


def simulate(setting, runs, names):
    true = true_values(replace(setting, rows=POPULATION_ROWS, group_size=1, models=1))
    names = [name for name in names if name in true]
    rng = np.random.default_rng(zlib.crc32(repr(setting).encode()))
    covered, winners, kept = ({name: [] for name in each} for each in (names, HEADLINE, HEADLINE))
    task = "binary" if setting.classes == 2 else "multilabel" if setting.kind == "multilabel" else "multiclass"
    for run in range(runs):
        truth, outputs, design = draw(setting, rng)
        models = tuple(Model(str(at), scores, labels, True) for at, (scores, labels) in enumerate(outputs))
        data = Predictions(
            task, tuple(map(str, range(setting.classes))), 1 if task == "binary" else None, truth, models, design
        )
        labelings = [model.labels for model in models]
        rows = labelled(data, labelings)
        declared = [BUILT_IN[name] for name in names]
        options = Options(resamples=300, seed=run)
        counted = measure_labels(data, rows, names, options)
        found = [
            each.overall
            | measure_scores(sort_scores(data, model, False), declared, "macro", HEADLINE)
            | measure_losses(data, model, declared, (), options)
            for each, model in zip(counted, models, strict=True)
        ]
        for name in names:
            bounds = [each[name].interval(0.95) for each in found if each[name].interval]
            covered[name] += [low <= true[name] <= high for low, high in bounds]
        for name in HEADLINE:
            measures = [each[name] for each in found]
            if all(each.defined for each in measures):
                best = ~beaten_by(
                    compare_labels(rows, measures) if name == "f1" else compare(measures), 1, 0.95, rng
                ).any(1)
                winners[name].append(best.sum() == 1)
                kept[name].append(best.mean())
    # An interval that is nearly always withheld has no coverage to measure.
    given = {name: hits for name, hits in covered.items() if len(hits) >= 0.2 * runs * setting.models}
    return (
        true,
        *({name: float(np.mean(hits)) for name, hits in each.items()} for each in (given, winners, kept)),
        set(names) - set(given),
    )


def meets_target(setting, true, coverage):
    """No ceiling where the errors are a count of a few rows, which no interval can cover at an even rate."""
    return coverage >= 0.93 and (coverage <= 0.98 or not 0.05 <= true <= 0.95 or "hidden" in setting.kind)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1500)
    parser.add_argument("--only", default="", help="run the settings whose name holds this")
    parser.add_argument("--headline", action="store_true", help="F1 and AUC only")
    parser.add_argument("--tuning", action="store_true", help="the settings that constants were tuned on, instead")
    arguments = parser.parse_args()
    settings = [setting for setting in (SETTINGS if arguments.tuning else HELD_OUT) if arguments.only in setting.name]
    names, count = HEADLINE if arguments.headline else HEADLINE + OTHERS, len(settings)
    print(
        "| Setting | Rows | Positives | True F1 | F1 covered | True AUC | AUC covered | False winner, F1 / AUC | Kept,"
        " F1 / AUC | Others below 93% |"
    )
    print("| --- | --: | --: | --: | --: | --: | --: | --: | --: | --- |")
    by_metric, misses = {name: [] for name in names}, 0
    with ProcessPoolExecutor() as pool:
        results = pool.map(simulate, settings, [arguments.runs] * count, [names] * count)
        for setting, (true, covered, winners, kept, withheld) in zip(settings, results, strict=True):
            cells = [setting.name, f"{setting.rows:,}", f"{setting.share:.0%}"]
            for name in HEADLINE:
                met = meets_target(setting, true[name], covered[name])
                misses += not met
                cells += [f"{true[name]:.3f}", f"{100 * covered[name]:.1f}{'' if met else ' (off target)'}"]
            cells += [" / ".join(f"{100 * rates[name]:.1f}" for name in HEADLINE) for rates in (winners, kept)]
            short = [f"{name} {100 * rate:.1f}" for name, rate in covered.items() if name in OTHERS and rate < 0.93]
            cells.append(", ".join([*short, *(f"{name} withheld" for name in sorted(withheld))]))
            print(f"| {' | '.join(cells)} |", flush=True)
            for name, rate in covered.items():
                by_metric[name].append(100 * rate)
    print("\n| Metric | Lowest | Median | Highest |\n| --- | --: | --: | --: |")
    for name, rates in by_metric.items():
        figures = [f"{value:.1f}" for value in np.percentile(rates, [0, 50, 100])] if rates else ["withheld"] * 3
        print(f"| {name} | {' | '.join(figures)} |")
    return 1 if misses else 0


if __name__ == "__main__":
    raise SystemExit(main())

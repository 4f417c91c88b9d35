"""Trains the sample models and saves their predictions. Needs scikit-learn.

python sample_data/make_samples.py path/to/spambase.csv.gz
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, learning_curve, train_test_split
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

HERE = Path(__file__).parent


def scaled(model):
    return make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), model)


MODELS = {
    "boosting": HistGradientBoostingClassifier(random_state=0),
    "forest": RandomForestClassifier(300, random_state=0),
    "logistic": scaled(LogisticRegression(max_iter=2000)),
    "neighbours": scaled(KNeighborsClassifier(15)),
    "naive_bayes": GaussianNB(),
}


def save(columns, path):
    path = HERE / path
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


def spam(source):
    features = pd.read_csv(source)
    labels = features.pop("type")
    rest, test = train_test_split(features.index, test_size=1150, stratify=labels, random_state=0)
    train, validation = train_test_split(rest, test_size=900, stratify=labels[rest], random_state=0)
    capitals = pd.cut(features["capitalTotal"], [0, 50, 250, np.inf], labels=["few", "some", "many"])
    curves = []
    for name, model in MODELS.items():
        fitted = clone(model).fit(features.loc[train], labels[train])
        for folder, rows in (("test", sorted(test)), ("validation", sorted(validation))):
            probability = fitted.predict_proba(features.loc[rows])[:, list(fitted.classes_).index("spam")]
            columns = {"id": rows, "y_true": labels[rows], "proba_spam": probability, "capitals": capitals[rows]}
            save(columns, f"spam/{folder}/{name}.csv")
        sizes, trained, validated = learning_curve(
            model,
            features.loc[train],
            labels[train] == "spam",
            train_sizes=[125, 250, 500, 1000, 1500, 2000],
            cv=StratifiedKFold(5, shuffle=True, random_state=0),
            scoring="f1",
            shuffle=True,
            random_state=0,
        )
        curves += [
            (name, sizes[at], fold + 1, trained[at, fold], score) for (at, fold), score in np.ndenumerate(validated)
        ]
    save(
        pd.DataFrame(curves, columns=["model", "train_size", "fold", "train_score", "validation_score"]),
        "spam/learning_curves.csv",
    )


def digits():
    images, digit = load_digits(return_X_y=True)
    train, test = train_test_split(np.arange(len(digit)), test_size=0.5, stratify=digit, random_state=0)
    test = np.sort(test)
    for name in ("forest", "logistic", "naive_bayes"):
        fitted = clone(MODELS[name]).fit(images[train], digit[train])
        probabilities = {
            f"proba_{label}": column
            for label, column in zip(fitted.classes_, fitted.predict_proba(images[test]).T, strict=True)
        }
        save({"id": test, "y_true": digit[test], **probabilities}, f"digits/{name}.csv")

    traits = {"even": (0, 2, 4, 6, 8), "large": (7, 8, 9), "loop": (0, 6, 8, 9), "prime": (2, 3, 5, 7)}
    truth = np.column_stack([np.isin(digit, members) for members in traits.values()]).astype(int)
    test = test[:400]
    for name in ("forest", "logistic", "neighbours"):
        fitted = MultiOutputClassifier(MODELS[name]).fit(images[train], truth[train])
        columns = {"id": test} | {f"y_true_{trait}": truth[test, at] for at, trait in enumerate(traits)}
        columns |= {
            f"proba_{trait}": both[:, 1] for trait, both in zip(traits, fitted.predict_proba(images[test]), strict=True)
        }
        save(columns, f"traits/{name}.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spambase", help="the spam table of the R package kernlab, as CSV")
    spam(parser.parse_args().spambase)
    digits()

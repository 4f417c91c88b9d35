"""Trains the sample models and saves their predictions. Needs scikit-learn.

python sample_data/make_samples.py [--spambase FILE] [--flchain FILE] [--wordnet FILE] [--digits]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, learning_curve, train_test_split
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

HERE = Path(__file__).parent
# WordNet's lexicographer files 3 to 28.
NOUN_CATEGORIES = [
    "tops",
    "act",
    "animal",
    "artifact",
    "attribute",
    "body",
    "cognition",
    "communication",
    "event",
    "feeling",
    "food",
    "group",
    "location",
    "motive",
    "object",
    "person",
    "phenomenon",
    "plant",
    "possession",
    "process",
    "quantity",
    "relation",
    "shape",
    "state",
    "substance",
    "time",
]
FIVE_YEARS = 1826  # days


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


def mortality(source):
    """Death within five years of a blood sample. The models learn from the first two years, and face the later ones."""
    people = pd.read_csv(source).rename(columns={"rownames": "id", "sample.yr": "year"})
    people = people[(people.futime >= FIVE_YEARS) | (people.death == 1)]  # the others were lost to follow-up
    people["y_true"] = np.where(people.futime < FIVE_YEARS, "died", "lived")
    people["male"] = people.sex == "M"
    people["age_band"] = np.where(people.age >= 70, "70 and over", "under 70")
    people[["log_kappa", "log_lambda"]] = np.log(people[["kappa", "lambda"]])
    early, test = people[people.year <= 1996], people[people.year > 1996]
    train, validation = train_test_split(early, test_size=0.35, stratify=early.y_true, random_state=0)
    blood = ["age", "male", "log_kappa", "log_lambda"]
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    models = {
        "age_and_sex": (clone(logistic), blood[:2]),
        "light_chains": (clone(logistic), blood),
        "boosting": (HistGradientBoostingClassifier(max_depth=3, max_iter=60, random_state=0), [*blood, "creatinine"]),
    }
    fitted = {name: model.fit(train[inputs], train.y_true == "died") for name, (model, inputs) in models.items()}
    for part, rows in (("test", test), ("validation", validation.sort_index())):
        scores = {name: fitted[name].predict_proba(rows[inputs])[:, 1] for name, (_, inputs) in models.items()}
        described = ["id", "y_true", *["year", "sex", "age_band"] * (part == "test")]
        save({name: rows[name].to_numpy() for name in described} | scores, f"mortality/{part}.csv")


def definitions(source):
    """Which of WordNet's categories a noun belongs to, from its definition alone."""
    lines = [line for line in Path(source).read_text().splitlines() if not line.startswith(" ")]
    nouns = pd.DataFrame(
        [
            (f"n{line[:8]}", NOUN_CATEGORIES[int(line[9:11]) - 3], line.partition("| ")[2].split(";")[0].strip())
            for line in lines
        ],
        columns=["id", "y_true", "text"],
    )
    nouns = nouns[nouns.groupby("y_true").id.transform("size") > 300]
    nouns = nouns.sample(frac=1, random_state=0).groupby("y_true").head(1500)
    train, test = train_test_split(nouns, test_size=1200, stratify=nouns.y_true, random_state=0)
    test = test.sort_values("id")
    save(test, "definitions/labels.csv")
    models = {
        "logistic": LogisticRegression(C=10, max_iter=300),
        "naive_bayes": MultinomialNB(alpha=0.1),
        "svm": LinearSVC(C=0.5, random_state=0),
    }
    for name, model in models.items():
        fitted = make_pipeline(TfidfVectorizer(sublinear_tf=True), model).fit(train.text, train.y_true)
        columns = {"y_pred": fitted.predict(test.text)}
        if name != "svm":
            columns = {
                f"proba_{label}": each.round(4)
                for label, each in zip(fitted.classes_, fitted.predict_proba(test.text).T, strict=True)
            }
        save({"id": test.id.to_numpy()} | columns, f"definitions/models/{name}.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spambase", help="the spam table of the R package kernlab, as CSV")
    parser.add_argument("--flchain", help="the flchain table of the R package survival, as CSV")
    parser.add_argument("--wordnet", help="the file data.noun of WordNet 3.0")
    parser.add_argument("--digits", action="store_true")
    given = parser.parse_args()
    if given.spambase:
        spam(given.spambase)
    if given.flchain:
        mortality(given.flchain)
    if given.wordnet:
        definitions(given.wordnet)
    if given.digits:
        digits()

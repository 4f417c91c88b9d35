"""A clean data set goes through what people do to one. It must come out with its figures, or say why not.

GENERATED_FILES=5000 pytest -s tests/inputs/test_generated.py makes a long run.
"""

import os
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import given_value
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from sklearn.metrics import f1_score, roc_auc_score

import reportgen

FILES = int(os.environ.get("GENERATED_FILES", "60"))
TRUTHS = ("y_true", "label", "target", "Actual", "y", "gold", "churned", "ground truth")
SCORES = ("y_score", "score", "prob", "propensity", "p_hat", "Probability", "risk", "model_output")
LABELS = ("y_pred", "prediction", "Predicted", "answer", "decision")
MODELS = ("forest", "logreg", "xgb_v2", "Net 3")
PAIRS = ((0, 1), (False, True), ("no", "yes"), (-1, 1), ("ham", "spam"), (1, 2), (0.0, 1.0))
CLASSES = (("cat", "dog", "fox", "owl"), (0, 1, 2, 3), (1, 2, 3, 4), ("very low", "low", "high", "very high"))
QUESTION_THE_READING = ("uncertain_reading", "no_better_than_chance", "reversed_scores")
WRAPPERS = ("{}", "tensor({})", "[{}]", "{}.0", "b'{}'", "row_{}", "np.int64({})")


@dataclass
class Case:
    truth: pd.DataFrame
    models: dict[str, pd.DataFrame]
    figures: list[tuple[float | None, float | None]]  # each model's F1 and AUC; None where the file does not settle it
    options: dict = field(default_factory=dict)
    extra: pd.DataFrame | None = None
    clean: bool = True  # nothing was done that makes it ambiguous
    steps: list[str] = field(default_factory=list)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def two_classes(rng, rows, names, coarse):
    share, pair, steps = rng.uniform(0.1, 0.5), pick(rng, PAIRS), []
    truth, shared = rng.random(rows) < share, rng.standard_normal(rows)
    options = {"positive": str(pair[1])} if pair in (("ham", "spam"), (1, 2)) else {}
    models, figures, clean = {}, [], True
    for name in names:
        distance = rng.uniform(1, 2.5)
        noise = 0.6 * shared + 0.8 * rng.standard_normal(rows)
        p = expit(distance * (distance * truth + noise) - distance**2 / 2 + logit(share))
        p = (p * 20).astype(int) / 20 + 0.025 if coarse else p.round(6).clip(1e-6, 1 - 1e-6)
        flagged, score, form = p >= 0.5, pick(rng, SCORES), pick(rng, range(12))
        own = np.array(pair, object)[(p > np.quantile(p, rng.uniform(0.5, 0.85))) * 1]
        columns = {
            0: {pick(rng, (score, "risk_pct", "probability")): (p * 100).round(4)},
            1: {pick(rng, (score, "log_prob")): np.log(p)},
            2: {pick(rng, (score, "logit")): logit(p)},
            3: {"p_stay": 1 - p, "p_go": p},
            4: {score: p, "shown": [f"{each:.4%}" for each in p], "rank": pd.Series(p).rank()},
            5: {score: p, pick(rng, LABELS): own},
            6: {pick(rng, LABELS): own},
            7: {f"prob_{pair[0]}": 1 - p, f"prob_{pair[1]}": p},
            8: {pick(rng, LABELS): np.array(pair, object)[flagged * 1], "confidence": np.maximum(p, 1 - p)},
        }.get(form, {score: p})
        flagged = own == pair[1] if form in (5, 6) else flagged
        clean &= form > 8
        auc = roc_auc_score(truth, p) if form != 6 else None
        figures.append((None if form <= 2 else f1_score(truth, flagged), auc))
        models[name] = pd.DataFrame(columns)
        steps.append(f"form {form}")
    return Case(pd.DataFrame({"": np.array(pair, object)[truth * 1]}), models, figures, options, None, clean, steps)


def many_classes(rng, rows, names, coarse):
    count = pick(rng, (3, 4))
    classes, truth = np.array(pick(rng, CLASSES)[:count], object), rng.integers(count, size=rows)
    models, figures, clean, steps = {}, [], True, []
    for name in names:
        distance = rng.uniform(1.2, 2.5)
        logits = distance * (distance * np.eye(count)[truth] + rng.standard_normal((rows, count)))
        p, form = softmax(logits, 1), 0 if coarse else pick(rng, range(7))
        header = pick(rng, ("proba_{}", "prob_{}", "{}_prob", "P({})", "score.{}"))
        values = {1: p * 100, 2: np.log(p), 3: logits}.get(form, p)
        header = "logit_{}" if form == 3 else header
        columns = {header.format(classes[at]): values[:, at] for at in rng.permutation(count)}
        answers = {pick(rng, LABELS): classes[p.argmax(1)]}
        models[name] = pd.DataFrame(answers if form == 0 else columns | answers if form == 4 else columns)
        auc = None if form == 0 else roc_auc_score(truth, p, multi_class="ovr")
        figures.append((f1_score(truth, p.argmax(1), average="macro"), auc))
        clean &= form not in (1, 2, 3) and not {"answer", "decision"} & set(models[name])
        steps.append(f"form {form}")
    case = Case(pd.DataFrame({"": classes[truth]}), models, figures, {}, None, clean, steps)
    if rng.random() < 0.15:
        header = pick(rng, ("is_{}", "y_true_{}", "{}_true", "label_{}"))
        case.truth = pd.DataFrame({header.format(each): (truth == at) * 1 for at, each in enumerate(classes)})
        case.clean = False
    return case


def ordinary_columns(rng, case):
    rows = len(case.truth)
    lean = pd.factorize(case.truth.iloc[:, 0])[0] == 0
    columns = {
        "age": (rng.normal(45, 12, rows) + 5 * lean).round().clip(18, 95).astype(int),
        "amount": rng.lognormal(3 + 0.4 * lean, 1).round(2),
        "region": rng.choice(["north", "south", "east"], rows),
        "is_member": (rng.random(rows) < 0.3 + 0.1 * lean) * 1,
        "visits": rng.poisson(2 + lean),
        "zip": rng.integers(10000, 10000 + rows // 4, rows),
        "created": pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(10**7, size=rows), "s"),
        "text": [f"note {each} about an order" for each in rng.integers(10**6, size=rows)],
        "hour": rng.integers(24, size=rows),
        "balance": rng.normal(0.3 * lean, 1).round(3),
    }
    return pd.DataFrame(
        {name: columns[name] for name in rng.permutation(list(columns))[: rng.integers(6)]}, range(rows)
    )


def save(frame, path, rng):
    kind = pick(rng, ("csv", "csv", "tsv", "parquet", "jsonl"))
    frame, path = frame.infer_objects(), f"{path}.{kind}"
    if kind == "parquet":
        frame.to_parquet(path, index=False)
    elif kind == "jsonl":
        frame.to_json(path, orient="records", lines=True, double_precision=15, date_format="iso")
    else:
        frame.to_csv(path, index=False, sep="\t" if kind == "tsv" else pick(rng, ",,;"))
    return path


def in_one_table(rng, case, folder, counted):
    parts = list(case.models.values())
    if len(parts) > 1:
        lone = all(part.shape[1] == 1 for part in parts)
        parts = [
            part.set_axis([name], axis=1) if lone else part.add_prefix(f"{name}_") for name, part in case.models.items()
        ]
        case.clean &= lone
    frame = pd.concat([case.truth, *parts], axis=1)
    if counted:
        name = pick(rng, ("count", "n", "freq", "customers"))
        frame, case.clean = frame.value_counts().rename(name).reset_index(), False
        case.options |= {"count": name} if rng.random() < 0.5 else {}
    else:
        frame = pd.concat([frame, case.extra], axis=1)
    frame = frame.sample(frac=1, random_state=rng.integers(99))[rng.permutation(frame.columns)]
    return [save(frame, folder / "all", rng)]


def in_several_files(rng, case, folder):
    rows, apart = len(case.truth), rng.random() < 0.6
    key = pick(rng, ("id", "idx", "customer", None))
    ids = rng.choice(10 * rows, rows, replace=False) if rng.random() < 0.7 else np.arange(rows)

    def written(parts, name, wrapper="{}"):
        frame = pd.concat(parts, axis=1)
        if key:
            frame.insert(0, key, ids if wrapper == "{}" else list(map(wrapper.format, ids)))
        if shuffled := rng.random() < (0.6 if key else 0.05):
            frame = frame.sample(frac=1, random_state=rng.integers(99))
        case.clean &= wrapper == "{}" and bool(key or not shuffled)
        return save(frame, folder / name, rng)

    if apart:
        case.options["labels"] = written([case.truth, case.extra], "truth")
    return [
        written([part] if apart else [case.truth, part, case.extra], name, pick(rng, WRAPPERS + ("{}",) * 12))
        for name, part in case.models.items()
    ]


def generate(number, folder):
    rng = np.random.default_rng(number)
    rows, counted = int(pick(rng, (150, 400, 1000, 3000))), rng.random() < 0.08
    names = rng.permutation(MODELS)[: pick(rng, (1, 1, 2, 3))]
    case = pick(rng, (two_classes, two_classes, many_classes))(rng, rows, names, counted)
    if list(case.truth) == [""]:
        case.truth.columns = [name := pick(rng, TRUTHS)]
        if name in ("churned", "y", "gold"):
            case.options |= {"truth": name} if (named := rng.random() < 0.8) else {}
            case.clean &= named
    case.extra = ordinary_columns(rng, case)
    together = counted or rng.random() < 0.5
    return case, in_one_table(rng, case, folder, counted) if together else in_several_files(rng, case, folder)


def has_the_figures(found, case):
    got = [tuple(given_value(found, name, each["name"]) for name in ("f1", "roc_auc")) for each in found["models"]]

    def agrees(ours, theirs):
        f1 = theirs[0] is None or (ours[0] is not None and abs(ours[0] - theirs[0]) < 1e-9)
        return f1 and (theirs[1] is None or (ours[1] is not None and abs(ours[1] - theirs[1]) < 1e-4))

    alike = len(got) == len(case.figures) and all(any(agrees(ours, each) for ours in got) for each in case.figures)
    return alike and found["rows"] == len(case.truth)


def outcome(number):
    with tempfile.TemporaryDirectory() as folder:
        case, paths = generate(number, Path(folder))
        try:
            found = reportgen.evaluate(paths, **case.options).to_dict()
        except reportgen.InputError as error:
            return case, "refused", str(error)
    raised = [each for each in found["findings"] if each["code"] in QUESTION_THE_READING]
    if any(": left aside " in notice for notice in found["provenance"]["notices"]) and not has_the_figures(found, case):
        return case, "named", ""
    if raised:
        return case, "doubted", f"{raised[0]['message']} {raised[0]['action']}"
    return case, "right" if has_the_figures(found, case) else "misread", str(found["provenance"]["inputs"])


@pytest.mark.slow
def test_no_generated_file_is_misread_in_silence():
    seen = Counter()

    @seed(25)
    @settings(max_examples=FILES)
    @given(st.integers(0, 2**32))
    def check(number):
        case, result, detail = outcome(number)
        seen["clean" if case.clean else "changed", result] += 1
        assert result != "misread", (case.steps, case.options, detail)

    check()
    print(dict(seen))
    clean = sum(count for (kind, _), count in seen.items() if kind == "clean")
    assert clean > FILES / 20 and clean - seen["clean", "right"] <= 0.02 * clean
    assert seen["changed", "right"] > FILES / 4

"""Whatever the task and the options, a report that can be built can be shown in full."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from releases import later_options, random_options, write_inputs

import reportgen


def with_faults():
    """Shuffles the outputs where s is y, so that there are segments and weak slices to show."""
    for path in Path("test").iterdir():
        table = getattr(pd, f"read_{path.suffix[1:]}")(path).head(2500)
        own, rows = table.filter(regex="^(y_score|y_pred|proba)").columns, table.index[table.s == "y"]
        for name in own if len(rows) else ():
            table.loc[rows, name] = table.loc[np.roll(rows, 1), name].to_numpy()
        getattr(table, f"to_{path.suffix[1:]}")(path, index=False)


def newest_options(task, options, rng):
    choices = {"features": [["s", "amount"]]} if rng.random() < 0.7 else {}
    if task == "binary" and rng.random() < 0.4:
        choices |= {"metric": ["profit=9*tp-fp"], "rank_by": ["profit", "f2", "recall", "precision_at_10pct"]}
    if "cost_fn" in options and task == "binary" and rng.random() < 0.5:
        choices |= {"cost_fn": ["w"]}
    return {name: values[rng.integers(len(values))] for name, values in choices.items()}


def shown(seed):
    rng = np.random.default_rng(seed)
    task = ["binary", "multiclass", "multilabel"][seed % 3]
    options = write_inputs(task, rng) | random_options(task, rng)
    options |= later_options(task, options, rng) | newest_options(task, options, rng)
    with_faults()
    try:
        report = reportgen.evaluate("test", detail="full", resamples=100, **options)
    except reportgen.InputError:
        return None
    assert "leaderboard" in report.tables()
    report.write("r.md", "r.xml", card="card.md")
    return report


@pytest.mark.slow
def test_random_reports_are_shown_in_full(tmp_path, monkeypatch):
    reports = []
    for seed in range(15):
        (folder := tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(folder)
        reports.append(shown(seed))
    tasks = {found["task"] for each in reports if each and (found := each.to_dict())["segments"]}
    assert tasks == {"binary", "multiclass", "multilabel"}

"""promptfoo's results. Each pair of prompt and provider is a model, and each test variable a column."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from reportgen._util.wording import shortened
from reportgen.inputs.formats.logs.rows import NO_ANSWER, as_table
from reportgen.inputs.table import EPOCH, Table

NAME = "promptfoo"
_OURS = ("model", "id", "y_pred")


def is_log(document: dict[str, Any]) -> bool:
    summary = document.get("results")
    return isinstance(summary, dict) and {"results", "stats", "version"} <= summary.keys()


def read(origin: str, _: Path, documents: list[Any]) -> Table:
    results = sorted(
        documents[0]["results"]["results"], key=lambda each: (int(each["promptIdx"]), int(each["testIdx"]))
    )
    names, rows = _model_names(results), []
    for result in results:
        row = {f"vars.{key}" if key in _OURS else key: value for key, value in result["vars"].items()}
        output = (result.get("response") or {}).get("output")  # None where the provider failed, which stays a gap
        answer = (output.strip() or NO_ANSWER) if isinstance(output, str) else output
        rows.append(row | {"model": names[result["promptIdx"]], "id": result["testIdx"], "y_pred": answer})
    return as_table(origin, _with_repeats(rows, results), None)


def _model_names(results: list[Any]) -> dict[str, str]:
    """Name each model by its prompt, its provider, or both, as far as they differ."""
    prompts = {each["promptIdx"]: shortened(" ".join(each["prompt"]["label"].split()), 60) for each in results}
    providers = {each["promptIdx"]: each["provider"].get("label") or each["provider"]["id"] for each in results}
    for names in (providers, prompts, {at: f"{prompts[at]}, {providers[at]}" for at in prompts}):
        if len(set(names.values())) == len(names):
            return names
    return {at: f"{prompts[at]}, {providers[at]} ({int(at) + 1})" for at in prompts}


def _with_repeats(rows: list[dict[str, Any]], results: list[Any]) -> list[dict[str, Any]]:
    """Make runs of the tests that --repeat ran several times, each time under a new number."""
    tests = [(each["promptIdx"], json.dumps(each["vars"], sort_keys=True)) for each in results]
    if len(set(Counter(tests).values())) != 1:
        return rows
    first_ids: dict[str, str] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for row, test in zip(rows, tests, strict=True):
        seen[test] += 1
        row |= {"id": first_ids.setdefault(test[1], row["id"]), EPOCH: seen[test]}
    return rows

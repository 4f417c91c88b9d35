"""promptfoo's results. Each pair of prompt and provider is a model, and each test variable a column."""

import json
from collections import Counter
from pathlib import Path

from reportgen._util.wording import shortened
from reportgen.inputs.formats.logs.rows import NO_ANSWER, JsonObject, Row, as_table
from reportgen.inputs.table import EPOCH, Table

NAME = "promptfoo"
_OURS = ("model", "id", "y_pred")  # a test variable of such a name gets a prefix


def is_log(document: JsonObject) -> bool:
    summary = document.get("results")
    return isinstance(summary, dict) and {"results", "stats", "version"} <= summary.keys()


def read(origin: str, _: Path, documents: list[JsonObject]) -> Table:
    results = sorted(
        documents[0]["results"]["results"], key=lambda result: (int(result["promptIdx"]), int(result["testIdx"]))
    )
    names, rows = _model_names(results), []
    for result in results:
        row = {f"vars.{key}" if key in _OURS else key: value for key, value in result["vars"].items()}
        response = result.get("response") or {}
        answer = response.get("output")  # None where the provider failed, which stays a gap
        if isinstance(answer, str):
            answer = answer.strip() or NO_ANSWER
        rows.append(row | {"model": names[result["promptIdx"]], "id": result["testIdx"], "y_pred": answer})
    return as_table(origin, _with_repeats(rows, results), None)


def _model_names(results: list[JsonObject]) -> dict[str, str]:
    """Name each model by its prompt, its provider, or both, as far as they differ."""
    prompts = {result["promptIdx"]: shortened(" ".join(result["prompt"]["label"].split()), 60) for result in results}
    providers = {result["promptIdx"]: result["provider"].get("label") or result["provider"]["id"] for result in results}
    both = {index: f"{prompts[index]}, {providers[index]}" for index in prompts}
    for names in (providers, prompts, both):
        if len(set(names.values())) == len(names):
            return names
    return {index: f"{name} ({int(index) + 1})" for index, name in both.items()}


def _with_repeats(rows: list[Row], results: list[JsonObject]) -> list[Row]:
    """Make runs of the tests that --repeat ran several times, each time under a new number."""
    tests = [(result["promptIdx"], json.dumps(result["vars"], sort_keys=True)) for result in results]
    if len(set(Counter(tests).values())) != 1:
        return rows
    first_ids: dict[str, str] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for row, test in zip(rows, tests, strict=True):
        seen[test] += 1
        _, variables = test
        row["id"] = first_ids.setdefault(variables, row["id"])
        row[EPOCH] = seen[test]
    return rows

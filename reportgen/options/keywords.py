"""The options of `evaluate`, as editors and `help()` show them.

A test keeps them in step with table.py.
"""

import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

from reportgen.options.table import FLAGS, OptionTable

PathLike = str | os.PathLike[str]
Label = str | int | float | bool
Names = str | Sequence[str]
Data = Any  # a column's name or a path, or else the array or table itself
Function = TypeVar("Function", bound=Callable[..., Any])


PYTHON_ONLY = {
    "cv": "fit copies of the estimators in these folds: a number, or a scikit-learn splitter",
    "save_predictions": "write what is judged to this CSV or Parquet file, so that the report verifies",
}


class Keywords(TypedDict, total=False):
    truth: Data
    id: Data
    score: Names | None
    prediction: Names | None
    model_column: Names | None
    labels: Data
    classes: Iterable[Label] | PathLike | None
    count: Data
    names: Names | None
    records: str | None
    positive: Label | None
    against_rest: bool
    where: Names | Mapping[str, Label | Sequence[Label]] | None
    missing: Label | Sequence[Label] | None
    map: Names | Mapping[Any, Label] | None
    reverse: Names | None
    stack: bool
    blank_is_wrong: bool
    drop_incomplete: bool
    keep_case: bool
    encoding: str | None
    sheet: str | None
    threshold: float | Names | Mapping[str, float] | None
    rank_by: str | None
    metric: Names | Mapping[str, Any] | None
    lower_is_better: Names | None
    average: str
    confidence: float
    resamples: int
    seed: int
    optimize: Names | None
    validation: Data
    cost_fp: Data
    cost_fn: Data
    slice: Data
    features: Data
    learning_curves: Data
    show_ids: bool
    confidence_column: str | None
    target_accuracy: float | None
    ordinal: bool
    errors: PathLike | None
    keep: Names | None
    weight: Data
    group: Data
    fold: Data
    run: str | None
    reference: Data
    time: Data
    protected: Data
    favourable: Label | None
    prevalence: float | None
    require: Names | None
    champion: str | None
    candidate: str | None
    prefer: str | None
    margin: float
    previous: Data
    combine: bool
    decision: PathLike | None
    in_use: Any  # a path, a Decision or a Report
    engine: str
    title: str
    detail: str
    noun: str
    positive_noun: str | None
    page_size: str
    section: Names | None
    logo: PathLike | None
    stylesheet: PathLike | None
    templates: PathLike | None
    word_template: PathLike | None
    card: PathLike | None
    config: PathLike | None
    quiet: bool
    purpose: str
    intended_use: str
    data_description: str
    limitations: str
    models: Mapping[str, Mapping[str, Any]]
    metadata: Mapping[str, Any]
    reviewers: Names
    dispositions: Mapping[str, Mapping[str, Any]]
    cv: Any
    save_predictions: PathLike | None


def described(function: Function) -> Function:
    """Spell out `**options` in the function's signature and docstring."""
    defaults, signature = OptionTable(), inspect.signature(function)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(defaults, name, None))
        for name in Keywords.__annotations__
    ]
    inputs = next(iter(signature.parameters.values()))
    function.__signature__ = signature.replace(parameters=[inputs, *keywords])  # type: ignore[attr-defined]
    lines = [f"{name}: {_help(name)}" for name in Keywords.__annotations__]
    function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:\n" + textwrap.indent("\n".join(lines), "    ")
    return function


def _help(name: str) -> str:
    if name in FLAGS:
        return FLAGS[name].help
    return PYTHON_ONLY.get(name, "for the report, as in the config file")

"""Turns flags, keyword arguments and a TOML file into checked Options."""

import json
import logging
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from numbers import Number, Real
from pathlib import Path
from typing import Any

import msgspec

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.metrics.own import from_function, registry
from reportgen.metrics.registry import Registry, canonical
from reportgen.options.checks import check
from reportgen.options.dispositions import checked_answer
from reportgen.options.goals import NUMBER
from reportgen.options.table import FLAGS, IN_MEMORY, REPEATABLE, OptionTable
from reportgen.options.values import Options

_NAMES = [option.name for option in fields(OptionTable)]
_MAY_HOLD_DATA = (
    "truth",
    "id",
    "weight",
    "count",
    "group",
    "fold",
    "slice",
    "features",
    "labels",
    "validation",
    "reference",
    "time",
    "protected",
    "learning_curves",
    "previous",
    "cost_fp",
    "cost_fn",
)
_TEXTUAL = {option.name for option in fields(OptionTable) if option.type in (str, str | None)} | REPEATABLE
# From the given values to the decision in use, and the values with its defaults.
TakeOver = Callable[[dict[str, Any]], tuple[object, dict[str, Any]]]


@dataclass(frozen=True)
class Settings:
    options: Options
    data: dict[str, Any]  # the options that Python gave as arrays, frames or reports
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    given: frozenset[str] = frozenset()  # the options that were set, if only to their defaults
    notices: tuple[str, ...] = ()
    time: str | None = None  # of an earlier report, by which its answers were judged


def settle(given: Mapping[str, Any], take_over: TakeOver | None = None) -> Settings:
    """Return checked settings. Flags win over the config file, and that over the decision in use."""
    values = {name: value for name, value in given.items() if value is not None}
    extra_data = {"validation_side": values.pop("validation_side")} if "validation_side" in values else {}
    _refuse_unknown([*values, *(given.keys() - extra_data.keys())], _NAMES, "option")
    if "config" in values:
        saved = _read_toml(os.fspath(values["config"]))
        if "require" in saved and "require" in values:
            logging.getLogger("reportgen").warning(
                f"--require replaces the rules in {values['config']}, which are not checked."
            )
        values = saved | values
    named = frozenset(name for name in values if values[name] is not False)
    if "in_use" in values and take_over:
        extra_data["in_use"], values = take_over(values)
    inputs, outputs = tuple(values.pop("inputs", ())), tuple(values.pop("output", ()))
    data = {name: values[name] for name in _MAY_HOLD_DATA if name in values and not _is_text(values[name], name)}
    values |= dict.fromkeys(data, IN_MEMORY)
    lower_is_better = _plain("lower_is_better", values.get("lower_is_better", ()))
    options = _convert(values, "Option")
    functions = {}
    if isinstance(values.get("metric"), Mapping):
        for name, definition in values["metric"].items():
            if not isinstance(definition, str):  # a string is a formula
                functions[str(name)] = from_function(str(name), definition, lower_is_better)
    own_metrics = registry(options.metric, options.lower_is_better, functions).own
    options = replace(options, metrics=Registry(own_metrics, options.number_keys))
    if _is_model_config(options.classes):
        options = replace(options, classes=_id2label(options.classes[0]))
    if options.ordinal and not options.rank_by:
        options = replace(options, rank_by="quadratic_kappa")
    check(options)
    return Settings(options, data | extra_data, inputs, outputs, named)


def _is_text(value: object, name: str) -> bool:
    """Return whether a flag could have given this value: names, paths or a number, rather than the data itself."""
    if name == "protected" and isinstance(value, Mapping):  # from columns to their reference levels, or to their cells
        return all(isinstance(level, str | Number) for level in value.values())
    if name.startswith("cost_") and isinstance(value, Real):
        return True
    if name in REPEATABLE and isinstance(value, list | tuple):
        return all(isinstance(item, str | os.PathLike) for item in value)
    return isinstance(value, str | os.PathLike) or type(value) is int


def _refuse_unknown(given: Iterable[str], known: list[str], kind: str) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"There is no {kind} {quoted(name)}. {nearest(name, known, 'choices')}")


def _convert(values: Mapping[str, Any], place: str) -> Options:
    """Convert each value to its declared type, one by one, so that an error can name its option."""
    converted = {}
    for declared in fields(OptionTable):
        if declared.name not in values:
            continue
        try:
            plain = _plain(declared.name, values[declared.name])
            converted[declared.name] = msgspec.convert(plain, declared.type, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{place} {quoted(declared.name)} has the wrong kind of value. {error}.") from None
    return Options(**converted)


def _plain(name: str, value: Any) -> Any:
    """Return the forms that people write (one value for a list, 1 for "1", a Path), as the declared type."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        if name == "threshold":
            return [f"{model}={threshold}" for model, threshold in value.items()]
        if name in ("where", "map", "protected"):
            texts = []
            for key, entry in value.items():
                entries = entry if isinstance(entry, list | tuple) else [entry]
                texts += [f"{key}={item}" for item in entries]
            return texts
        if name == "metric":
            return [f"{key}={entry}" if isinstance(entry, str) else str(key) for key, entry in value.items()]
        if name == "metadata":
            return {str(key): str(entry) for key, entry in value.items()}
        if name == "models":
            return {model: _model_note(model, note) for model, note in value.items()}
        if name == "dispositions":
            return {key: checked_answer(key, entry) for key, entry in value.items()}
        return value
    if name == "names" and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if name in REPEATABLE:
        return [_text(item) for item in (value if isinstance(value, list | tuple | range) else [value])]
    if name.startswith("cost_") and isinstance(value, str):
        with suppress(ValueError):  # otherwise it names a column
            return float(value)
    if name == "rank_by" and isinstance(value, str):
        return canonical(value)
    if name == "page_size" and isinstance(value, str):
        return "A4" if value.lower() == "a4" else value.lower()
    return _text(value) if name in _TEXTUAL else value


def _text(value: object) -> object:
    return str(value) if isinstance(value, Number | os.PathLike | str) or hasattr(value, "item") else value


def _model_note(model: str, note: object) -> dict[str, object]:
    if not isinstance(note, Mapping):
        raise InputError(
            f"[models]: {quoted(model)} needs a table of version, notes and numbers. If it is an option, move it above"
            " [models]."
        )
    texts = {key: value for key, value in note.items() if key in ("version", "notes") or not isinstance(value, Real)}
    for key, text in texts.items():
        if key not in ("version", "notes") and re.fullmatch(NUMBER, str(text).strip()):
            raise InputError(
                f"[models]: {quoted(key)} of {quoted(model)} is in quotes, so it is text. Write {key} = {text}."
            )
    _refuse_unknown(texts, ["version", "notes"], f"text for model {quoted(model)} named")
    numbers = {str(key): float(value) for key, value in note.items() if key not in texts}
    for key, number in numbers.items():
        if not math.isfinite(number):
            raise InputError(f"[models]: {quoted(key)} of {quoted(model)} is {number}. Give a finite number.")
    return {**{key: str(text) for key, text in texts.items()}, "numbers": numbers}


def _read_toml(path: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path given to --config.") from None
    except ValueError as error:
        raise InputError(f"{path}: this is not TOML in UTF-8: {error}. Correct it there.") from None
    values = {key.replace("-", "_"): value for key, value in document.items()}
    _refuse_unknown(
        values, [name for name in _NAMES if name != "config"] + ["inputs", "output"], f"key in {path} named"
    )
    folder = Path(path).parent
    classes = _plain("classes", values.get("classes", ()))
    if _is_model_config(classes):
        values["classes"] = _beside(folder, classes[0], named=False)
    for name, value in values.items():
        if name in ("inputs", "output") or (name in FLAGS and FLAGS[name].is_path):
            several = name in ("inputs", "output", "validation", "reference", "previous")
            entries = value if several and isinstance(value, list) else [value]
            if not all(isinstance(entry, str) for entry in entries):
                raise InputError(f"{path}: key {quoted(name)} takes a path in quotes.")
            paths = [_beside(folder, entry, named=name in ("inputs", "validation", "reference")) for entry in entries]
            values[name] = paths if several else paths[0]
    _convert({name: value for name, value in values.items() if name in _NAMES}, f"{path}: key")
    return values


def _beside(folder: Path, entry: str, named: bool) -> str:
    """Return a path of the config file as seen from here. With `named`, it may be NAME=PATH."""
    split = re.fullmatch(r"([^=]+=)(.+)", entry) if named and not (folder / entry).exists() else None
    name, path = split.groups() if split else ("", entry)
    return name + (folder / path).as_posix()


def _is_model_config(classes: Sequence[str]) -> bool:
    return len(classes) == 1 and classes[0].lower().endswith(".json")


def _id2label(path: str) -> tuple[str, ...]:
    """Return the class names in a model's config.json. The record holds them, so it needs this file no more."""
    try:
        names = json.loads(Path(path).read_text("utf-8-sig"))["id2label"]
        return tuple(str(names[str(at)]) for at in range(len(names)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path given to --classes.") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f'{path}: it has no "id2label" with a name for each class from 0. Give the model\'s config.json, or each'
            " class with --classes."
        ) from None

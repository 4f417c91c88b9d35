"""This module tries the flags that a refusal or a doubt suggests, so that none leads to a wrong figure or round in a
circle.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen._util.errors import InputError
from reportgen.inputs.plan import Doubt
from reportgen.inputs.predictions import Predictions
from reportgen.inputs.profile import evidence
from reportgen.options.table import REPEATABLE
from reportgen.options.values import Options
from reportgen.stats.arrays import indicator
from reportgen.stats.design import as_array

Reader = Callable[[Options], tuple[Predictions, list[Doubt]]]

_VALUE = r"""(?:'[^']*'|"'")+|(?!(?:and|or|if|to|for|once|FROM=TO)\b)[^\s'-][^\s]*?(?=[.,;]?(?:\s|$))"""
_NAMES = "truth|id|score|prediction|model-column|run|slice|where|map|classes|positive|missing|count|group|optimize"
_FLAG = (
    rf"--(?:(?:{_NAMES}|confidence-column)(?: (?:{_VALUE})|=(?:'[^']*'|-[\w.]*\w))|drop-incomplete|stack|against-rest)"
)
_FLAGS = re.compile(
    rf"(?:(?<=pass )|(?<=as in )|(?<=with )|(?<=, )|(?<= or )|(?<=that is )|(?<=add )){_FLAG}(?: {_FLAG})*(?! and so"
    r" on)"
)
_MOST_STEPS, _MOST_WAYS, _SAMPLE = 3, 6, 5000


@dataclass(frozen=True)
class _Trial:
    flags: str  # with any that the reading went on to need
    fault: str = ""
    by_chance: bool = False


def tried(advice: str, options: Options, read: Reader, standing: list[Doubt]) -> str:
    """Flags that fail are left out where others pass, and otherwise the advice says what they lead to.

    `standing` holds the doubts that this advice is not meant to settle.
    """
    ways = [way for way in dict.fromkeys(_FLAGS.findall(advice)) if way != "--against-rest" or options.positive]
    ways = ways[:_MOST_WAYS]
    trials = {way: _try(way, options, read, standing, _MOST_STEPS) for way in ways}
    passed = [way for way, trial in trials.items() if not trial.fault and not trial.by_chance]
    # These change nothing, or do not apply to every input.
    useless = [
        way
        for way, trial in trials.items()
        if trial.fault and (trial.fault in advice or any(f"({flag})" in trial.fault for flag in way.split()))
    ]
    for way, trial in trials.items():
        if way in passed:
            advice = re.sub(_alone(way), trial.flags.replace("\\", r"\\"), advice)
        elif passed or way in useless:
            advice = _without(advice, way)
    if not passed and (left := [entry for entry in trials.items() if entry[0] not in useless]):
        way, trial = min(left, key=lambda entry: bool(entry[1].fault))
        outcome = trial.fault or "no model does better than chance."
        advice += f" That was tried, and is not enough: with {way}, {outcome}"
    return advice or "No flag settles this for every input, so change the files."


def _alone(way: str) -> str:
    return rf"(?<!\S){re.escape(way)}(?=[.,;]?(?:$| (?!--)))"


def _without(advice: str, way: str) -> str:
    """This takes out one of several alternatives, or else its clause, or else its sentence."""
    flags, text = _alone(way), r"(?:(?![.;] )[^\n])*"
    for pattern, rest in (
        (rf"; if \w+, {flags}(?=[.;])", ""),
        (rf"(?:,| or)(?: with)? {flags}(?=[.;]|,? or|, --)|{flags} or (?:with )?(?=--)", ""),
        (rf"; {text}{flags}{text}?(?=[.;](?:\s|$))", ""),
        (rf"(?:^|(?<=\. )){text}{flags}{text}; if ({text}?), (?=--)", r"If \1, pass "),
        (rf"(?:^|(?<=\. )){text}{flags}{text}; if ", "If "),
        (rf"(?:^|(?<=\. )){text}{flags}[^\n]*?\.(?: |$)", ""),
    ):
        shorter, count = re.subn(pattern, rest, advice, count=1)
        if count:
            return shorter.rstrip()
    return advice


def _with_flags(options: Options, flags: str) -> Options:
    words = [part for word in shlex.split(flags) for part in (word.split("=", 1) if word.startswith("--") else [word])]
    while words:
        name = words.pop(0).removeprefix("--").replace("-", "_")
        now = getattr(options, name)
        value = True if isinstance(now, bool) else words.pop(0)
        options = replace(options, **{name: (*now, value) if name in REPEATABLE else value})  # type: ignore[arg-type]
    return options


def _try(flags: str, options: Options, read: Reader, standing: list[Doubt], steps: int) -> _Trial:
    try:
        data, doubts = read(_with_flags(options, flags))
    except InputError as error:
        fault = cure = str(error).partition("\n")[0]
    else:
        if not (new := [doubt for doubt in doubts if doubt.cause not in [each.cause for each in standing]]):
            return _Trial(flags, by_chance=not _beats_chance(data))
        fault, cure = f"{new[0].cause} {new[0].cure}", new[0].cure
    # Only advice that leaves no choice can be followed for the user.
    ways = [way for way in _FLAGS.findall(cure) if way not in flags] if steps > 1 else []
    further = [_try(f"{flags} {way}", options, read, standing, steps - 1) for way in ways[:2]]
    passed = [each for each in further if not each.fault and not each.by_chance]
    return passed[0] if len(passed) == 1 else _Trial(flags, fault)


def _beats_chance(data: Predictions) -> bool:
    """On few rows nothing clearly does, so there it is enough not to be worse."""
    rows = np.linspace(0, data.rows - 1, min(data.rows, _SAMPLE)).astype(np.intp)
    truth, found = as_array(data.truth)[..., rows], []
    for model in data.models[:20]:
        outputs = as_array(model.own_labels if model.scores is None else model.scores)[..., rows]
        links = [
            evidence.correlation(
                1.0 * (indicator(outputs, at) if model.scores is None else outputs[row]), 1.0 * indicator(truth, at)
            )
            for row, at in enumerate(data.targets[:50])
        ]
        found.append(np.mean(links) * len(rows) ** 0.5)
    return bool(max(found) >= (1 if len(rows) >= 100 else 0))

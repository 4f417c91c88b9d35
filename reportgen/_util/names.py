"""Shortens long model names to what tells them apart."""

import re
from collections.abc import Sequence

from reportgen._util.wording import shortened

_LONG = 28
_PARAMETER = re.compile(r"""["']?([A-Za-z_][\w.]*)["']?\s*[=:]\s*(\([^()]*\)|\[[^\[\]]*\]|[^,;\s(){}/|]+)""")


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Shorten the long names.

    Only the names that change are listed, longest first. Those of a tuning grid keep the parameters that differ.
    """
    unchanged = {name: name for name in names}
    by_parameters = {}
    if any(len(name) > _LONG for name in names):
        by_parameters = _by_parameters(names)
    for texts in (unchanged | by_parameters, unchanged):
        for width in (36, 60, 90):
            short = {name: shortened(text, width) if len(text) > 48 else text for name, text in texts.items()}
            if len(set(short.values())) == len(names):
                return {name: short[name] for name in sorted(names, key=len, reverse=True) if short[name] != name}
    return {}


def _by_parameters(names: Sequence[str]) -> dict[str, str]:
    """Shorten each name that lists parameters, such as SVC(C=1, gamma=2), to those that set it apart."""
    parameters: dict[str, dict[str, str]] = {}
    stems = {}
    for name in names:
        if first := _PARAMETER.search(name):
            parameters[name] = dict(_PARAMETER.findall(name))
            stems[name] = re.split(r"[\s({,]*$", name[: first.start()])[0]
    keys = {key for values in parameters.values() for key in values}
    # A pipeline's step, as in clf__max_depth, only lengthens a name that is clear without it.
    bare = {key: re.sub(r"^param_|.*(__|\.)", "", key) for key in keys}
    if len(set(bare.values())) < len(keys):
        bare = {key: key for key in keys}
    short = {}
    for name, values in parameters.items():
        siblings = [parameters[other] for other in parameters if stems[other] == stems[name]]
        differing = ", ".join(
            f"{bare[key]}={_rounded(value)}"
            for key, value in values.items()
            if any(sibling.get(key) != value for sibling in siblings)
        )
        if not differing:
            short[name] = stems[name] or name
        elif stems[name] and len(set(stems.values())) > 1:
            short[name] = f"{stems[name]} {differing}"
        else:
            short[name] = differing
    return short


def _rounded(value: str) -> str:
    value = value.strip("'\"")
    return f"{float(value):.3g}" if re.fullmatch(r"-?\d*\.\d{5,}(e-?\d+)?", value) else value

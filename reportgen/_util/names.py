"""Long model names are shortened to what tells them apart."""

import re
from collections.abc import Sequence

from reportgen._util.wording import shortened

_LONG = 28
_PARAMETER = re.compile(r"""["']?([A-Za-z_][\w.]*)["']?\s*[=:]\s*(\([^()]*\)|\[[^\[\]]*\]|[^,;\s(){}/|]+)""")


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Shorten the long names.

    Only the names that change are listed, longest first. Those of a tuning grid keep the parameters that differ.
    """
    long = [name for name in names if len(name) > _LONG]
    start = dict(zip(names, names, strict=True)) | (
        _by_parameters([name for name in names if _PARAMETER.search(name)]) if long else {}
    )
    for found in (start, dict(zip(names, names, strict=True))):
        for width in (36, 60, 90):
            short = {name: shortened(own, width) if len(own) > 48 else own for name, own in found.items()}
            if len(set(short.values())) == len(names):
                return {name: short[name] for name in sorted(names, key=len, reverse=True) if short[name] != name}
    return {}


def _by_parameters(names: Sequence[str]) -> dict[str, str]:
    settings = {name: dict(_PARAMETER.findall(name)) for name in names}
    stems = {
        name: re.split(r"[\s({,]*$", name[: found.start()])[0] for name in names if (found := _PARAMETER.search(name))
    }
    keys = list(dict.fromkeys(key for own in settings.values() for key in own))
    # A pipeline's step, as in clf__max_depth, only lengthens a name that is clear without it.
    bare = {key: re.sub(r"^param_|.*(__|\.)", "", key) for key in keys}
    bare = bare if len(set(bare.values())) == len(keys) else dict(zip(keys, keys, strict=True))
    short = {}
    for name, own in settings.items():
        kin = [settings[other] for other in names if stems[other] == stems[name]]
        differing = [
            f"{bare[key]}={_rounded(value)}"
            for key, value in own.items()
            if any(each.get(key) != value for each in kin)
        ]
        stem = stems[name] if len(set(stems.values())) > 1 or not differing else ""
        short[name] = " ".join(filter(None, [stem, ", ".join(differing)])) or name
    return short


def _rounded(value: str) -> str:
    value = value.strip("'\"")
    return f"{float(value):.3g}" if re.fullmatch(r"-?\d*\.\d{5,}(e-?\d+)?", value) else value

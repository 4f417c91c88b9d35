"""The only code that knows of older releases. It moves what they saved into the current format.

A migrated record keeps its id, and holds what was saved under `original`, so that the id can still be checked.
A released migration never changes, since a migrated record is checked by migrating its original again.
"""

from reportgen.record import codec
from reportgen.record.migrations import format_1


def upgraded(content: codec.Content) -> tuple[codec.Content, bool]:
    """Return a saved record in the current format, and whether it matches its id."""
    if original := content.get("original"):
        again, intact = upgraded(original)
        return content, intact and again["id"] == content["id"] and codec.identify(again) == codec.identify(content)
    intact = codec.identify(content) == content["id"]
    if content["format"] == 1:
        content = format_1.migrated(content) | {"original": content}
    return content, intact


def ranking_as_shown(content: codec.Content) -> dict[str, list[float]]:
    """Return, for each model, the figures that the release which saved a migrated record put in its ranking."""
    return format_1.ranking_as_shown(content["original"])

"""A finished record, fresh or from a file."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from reportgen.record import archive, codec
from reportgen.record.core import Record
from reportgen.sections import catalog


@dataclass(frozen=True)
class Saved:
    record: Record
    content: codec.Content  # what its id covers, and what is written again
    origin: str | None = None  # the file that it came from

    @property
    def matches_id(self) -> bool:
        return codec.identify(self.content) == self.record.id


def seal(record: Record) -> Saved:
    content = codec.to_dict(record)
    content["id"] = codec.identify(content)
    return Saved(msgspec.structs.replace(record, id=content["id"]), content)


def read(path: Path) -> Saved:
    """Even if it was edited, which `verify` must be able to say."""
    return Saved(*codec.decode(archive.extract(path), str(path), catalog.Record), str(path))


def read_intact(path: Path) -> Saved:
    saved = read(path)
    if not saved.matches_id:
        raise codec.edited(str(path), saved.record.id)
    return saved

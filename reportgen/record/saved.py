"""This module holds a finished record, fresh or from a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic

import msgspec

from reportgen.record import archive, codec
from reportgen.record.codec import Whole


@dataclass(frozen=True)
class Saved(Generic[Whole]):
    record: Whole
    content: codec.Content  # what its id covers, and what is written again
    origin: str | None = None  # the file that it came from

    @property
    def matches_id(self) -> bool:
        return codec.identify(self.content) == self.record.id


def seal(record: Whole) -> Saved[Whole]:
    content = codec.to_dict(record)
    content["id"] = codec.identify(content)
    return Saved(msgspec.structs.replace(record, id=content["id"]), content)


def read(path: Path, kind: type[Whole]) -> Saved[Whole]:
    """An edited report is read too, since `verify` must be able to say so."""
    return Saved(*codec.decode(archive.extract(path), str(path), kind), str(path))


def read_intact(path: Path, kind: type[Whole]) -> Saved[Whole]:
    saved = read(path, kind)
    if not saved.matches_id:
        raise codec.edited(str(path), saved.record.id)
    return saved

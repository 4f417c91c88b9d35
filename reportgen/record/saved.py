"""A finished record, fresh or from a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic

import msgspec

from reportgen.record import archive, codec, migrations
from reportgen.record.codec import Whole


@dataclass(frozen=True)
class Saved(Generic[Whole]):
    record: Whole
    content: codec.Content  # what is written again, with any keys of a later version
    origin: str | None = None  # the file that it came from
    matches_id: bool = True
    was_migrated: bool = False  # the file has an older format


def seal(record: Whole) -> Saved[Whole]:
    """Give a fresh record its id."""
    content = codec.to_dict(record)
    content["id"] = codec.identify(content)
    return Saved(msgspec.structs.replace(record, id=content["id"]), content)


def read(path: Path, kind: type[Whole]) -> Saved[Whole]:
    """Read a saved report, even an edited one, since `verify` must be able to say so."""
    origin = str(path)
    saved = codec.content_of(archive.extract(path), origin)
    try:
        content, matches_id = migrations.upgraded(saved)
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise codec.damaged(origin, error) from None
    return Saved(codec.decode(content, origin, kind), content, origin, matches_id, was_migrated=content is not saved)


def read_intact(path: Path, kind: type[Whole]) -> Saved[Whole]:
    saved = read(path, kind)
    if not saved.matches_id:
        raise codec.edited(str(path), saved.record.id)
    return saved

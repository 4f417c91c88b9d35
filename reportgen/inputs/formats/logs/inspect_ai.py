"""Inspect's logs, as JSON or as an .eval archive. The truth is the target, the prediction the scorer's answer."""

import json
import struct
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import counted
from reportgen.inputs import cells, limits
from reportgen.inputs.formats.logs.rows import NO_ANSWER, as_table
from reportgen.inputs.table import EPOCH, Table

NAME = "Inspect"
_ZSTANDARD = 93  # as a method of compression in a zip file, which Python reads only from 3.14 on
_USED = ("id", "epoch", "target", "scores", "metadata")


def is_log(document: dict[str, Any]) -> bool:
    return isinstance(document.get("eval"), dict) and "task" in document["eval"] and "model" in document["eval"]


def unpack(origin: str, path: Path) -> dict[str, Any]:
    """Return an .eval archive as the same log in JSON would be."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            entries = {entry.filename: entry for entry in archive.infolist()}  # a sample that was run again comes last
            limits.check_unpacked(origin, path.stat().st_size, sum(entry.file_size for entry in entries.values()))
            header = json.loads(_entry(file, archive, entries.get("header.json") or entries["_journal/start.json"]))
            samples = (
                json.loads(_entry(file, archive, entries[name])) for name in entries if name.startswith("samples/")
            )
            return {**header, "samples": [{key: sample.get(key) for key in _USED} for sample in samples]}
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, AttributeError, struct.error) as error:
        raise OSError(str(error)) from None


def _entry(file: BinaryIO, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.compress_type != _ZSTANDARD:
        return archive.read(entry)
    file.seek(entry.header_offset + 26)  # the lengths of the name and of the extra field, which precede the data
    file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
    return bytes(pa.decompress(file.read(entry.compress_size), entry.file_size, "zstd", asbytes=True))


def read(origin: str, _: Path, documents: list[Any]) -> Table:
    log, rows, lenient = documents[0], [], 0
    samples = log.get("samples") or []
    scores = [sample.get("scores") or {} for sample in samples]
    scorers = list(dict.fromkeys(name for own in scores for name, score in own.items() if score.get("answer")))
    if samples and not scorers:
        raise InputError(
            f"{origin}: no scorer recorded an answer, only marks. Use a scorer that does, such as pattern."
        )
    for sample, own in zip(samples, scores, strict=True):
        row = {
            f"metadata.{key}": value for key, value in (sample.get("metadata") or {}).items() if not _is_nested(value)
        }
        row |= {
            "model": log["eval"]["model"],
            "id": sample["id"],
            EPOCH: sample["epoch"],
            "y_true": _target(origin, sample),
        }
        for name in scorers:
            # A sample that failed has no score, and stays a gap.
            answer = (own[name].get("answer") or NO_ANSWER) if name in own else None
            row["y_pred" if len(scorers) == 1 else f"pred_{name}"] = answer
            if answer and own[name].get("value") == "C" and cells.label_key(answer) != cells.label_key(row["y_true"]):
                lenient += 1
        rows.append(row)
    notices = []
    if log.get("status") != "success":
        notices.append(f"{origin}: this evaluation did not finish, so it may lack samples.")
    if lenient:
        notices.append(
            f"{origin}: the scorer accepts {counted(lenient, 'answer')} unlike the target. Here they are wrong."
        )
    return as_table(origin, rows, log["eval"]["task"], notices)


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _target(origin: str, sample: dict[str, Any]) -> str:
    targets = sample["target"] if isinstance(sample["target"], list) else [sample["target"]]
    if len(targets) != 1:
        raise InputError(f"{origin}, sample {sample['id']}: it has {len(targets)} targets. Give each sample one class.")
    return str(targets[0])

"""Inspect's logs, as JSON or as an .eval archive. The truth is the target, the prediction the scorer's answer."""

import json
import struct
import zipfile
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import counted
from reportgen.inputs import cells, limits
from reportgen.inputs.formats.logs.rows import NO_ANSWER, JsonObject, as_table
from reportgen.inputs.table import EPOCH, Table

NAME = "Inspect"
_ZSTANDARD = 93  # as a method of compression in a zip file, which Python reads only from 3.14 on
_USED = ("id", "epoch", "target", "scores", "metadata")


def is_log(document: JsonObject) -> bool:
    return isinstance(document.get("eval"), dict) and "task" in document["eval"] and "model" in document["eval"]


def unpack(origin: str, path: Path) -> JsonObject:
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


def read(origin: str, _: Path, documents: list[JsonObject]) -> Table:
    log = documents[0]
    samples = log.get("samples") or []
    scores = [sample.get("scores") or {} for sample in samples]
    scorers = _answering_scorers(scores)
    if samples and not scorers:
        raise InputError(
            f"{origin}: no scorer recorded an answer, only marks. Use a scorer that does, such as pattern."
        )
    rows = []
    lenient = 0  # answers that a scorer marks C, for correct, although they differ from the target
    for sample, by_scorer in zip(samples, scores, strict=True):
        metadata = sample.get("metadata") or {}
        row = {f"metadata.{key}": value for key, value in metadata.items() if not isinstance(value, dict | list)}
        row |= {
            "model": log["eval"]["model"],
            "id": sample["id"],
            EPOCH: sample["epoch"],
            "y_true": _target(origin, sample),
        }
        for name in scorers:
            column = "y_pred" if len(scorers) == 1 else f"pred_{name}"
            if name not in by_scorer:  # a sample that failed has no score, and stays a gap
                row[column] = None
                continue
            answer = by_scorer[name].get("answer") or NO_ANSWER
            row[column] = answer
            if by_scorer[name].get("value") == "C" and cells.label_key(answer) != cells.label_key(row["y_true"]):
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


def _answering_scorers(scores: list[JsonObject]) -> list[str]:
    """Return the scorers that recorded an answer for some sample."""
    names = []
    for by_scorer in scores:
        names += [name for name, score in by_scorer.items() if score.get("answer")]
    return list(dict.fromkeys(names))


def _target(origin: str, sample: JsonObject) -> str:
    targets = sample["target"] if isinstance(sample["target"], list) else [sample["target"]]
    if len(targets) != 1:
        raise InputError(f"{origin}, sample {sample['id']}: it has {len(targets)} targets. Give each sample one class.")
    return str(targets[0])

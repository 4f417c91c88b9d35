"""Reads the logo and the stylesheet, and hashes any custom templates, for the record."""

import base64
import hashlib
import re
from importlib import resources
from pathlib import Path

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.inputs import limits
from reportgen.options.contents import SECTION_TEMPLATES

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
_SUFFIXES = (".html", ".css", ".js", ".md")
_MOST_BYTES = 300_000  # it is stored twice in an HTML report, which should stay small


def _read(path: Path, flag: str) -> bytes:
    try:
        limits.check_count(str(path), path.stat().st_size, _MOST_BYTES, "bytes", f"Give {flag} a smaller file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path given to {flag}.") from None


def read_logo(path: Path) -> str:
    """Return the image as a data URI."""
    from xml.etree import ElementTree

    from PIL import Image

    kind = _IMAGES.get(path.suffix.lower())
    if kind is None:
        raise InputError(f"{path}: a logo is a PNG, JPEG or SVG file. Convert it to one of them.")
    data = _read(path, "--logo")
    try:
        if kind == "svg+xml":
            ElementTree.fromstring(data)
        else:
            with Image.open(path, formats=[kind]) as image:
                image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise InputError(f"{path}: this is not a readable {path.suffix[1:].upper()} image. Save it again.") from None
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def read_stylesheet(path: Path) -> str:
    try:
        return _read(path, "--stylesheet").decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the stylesheet is not UTF-8. Save it as UTF-8.") from None


def folder_hash(folder: Path) -> str:
    """Hash a user's templates. They are code, so a record carries only this."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Give --templates the folder that holds your templates.")
    files, known = _files(folder), [*_files(built_in_folder()), *SECTION_TEMPLATES.values()]
    if not files.keys() & known:
        first = next(iter(files), "")
        example = f", not even {quoted(first)}" if files else ""
        intended = next((name for name in known if Path(name).name == Path(first).name), first)
        raise InputError(
            f"{folder}: no file there has the path of a built-in template{example}."
            f" {nearest(intended, known, 'templates')}"
        )
    return _hash(files)


def built_in_folder() -> Path:
    return Path(str(resources.files("reportgen.templates")))


def _files(folder: Path) -> dict[str, Path]:
    """Return a folder's templates by relative path, without hidden files."""
    files = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        is_hidden = re.search(r"(^|/)\.", name)
        if path.suffix in _SUFFIXES and path.is_file() and not is_hidden:
            files[name] = path
    return dict(sorted(files.items()))


def _hash(files: dict[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in files.items():
        content = path.read_bytes().replace(b"\r\n", b"\n")
        digest.update(name.encode("utf-8", "surrogateescape") + hashlib.sha256(content).digest())
    return digest.hexdigest()

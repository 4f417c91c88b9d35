"""The logo and stylesheet, which the record carries."""

import base64
from pathlib import Path

from reportgen._util.errors import InputError
from reportgen.inputs import limits

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
_MOST_BYTES = 300_000  # it is stored twice in an HTML report, which should stay small


def _read(path: Path, flag: str) -> bytes:
    try:
        limits.check_count(str(path), path.stat().st_size, _MOST_BYTES, "bytes", f"Give {flag} a smaller file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path given to {flag}.") from None


def read_logo(path: Path) -> str:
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

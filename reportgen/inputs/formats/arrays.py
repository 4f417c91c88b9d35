"""Reads NumPy's .npy and .npz files. An array of Python objects is a pickle, and is never loaded."""

import tokenize
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import sample
from reportgen.inputs import limits
from reportgen.inputs.formats import memory
from reportgen.inputs.table import VALUES, Table
from reportgen.stats.arrays import Array


def read_numpy(origin: str, path: Path, labels: Sequence[str] | None) -> Table:
    """Read a NumPy file. `labels` names the columns of a bare multilabel matrix."""
    arrays = _load(origin, path)
    lengths = Counter(len(array) for array in arrays.values() if array.ndim)
    if not lengths:
        raise InputError(f"{origin}: it holds no array with a value for each row. Save the predictions again.")
    rows = max(lengths, key=lambda length: (lengths[length], length))
    columns = {name: array for name, array in arrays.items() if array.ndim in (1, 2) and len(array) == rows}
    if len(arrays) == 1 and next(iter(arrays)) in (VALUES, "arr_0"):
        (array,) = arrays.values()
        data = {name: array[name] for name in array.dtype.names} if array.dtype.names else array
        return replace(memory.as_model(origin, data, labels), in_memory=False)
    if (truth := columns.get("y_true")) is not None and truth.ndim == 2 and truth.shape[1] > 1:  # multilabel
        for name in [name for name, array in columns.items() if array.shape == truth.shape]:
            columns |= {f"{name}_{at}": cells for at, cells in enumerate(columns.pop(name).T)}
    skipped = [name for name, array in arrays.items() if array.ndim not in (1, 2) or len(array) != rows]
    notices = [f"{origin}: did not read {sample(skipped)}, for lack of one value or list in each of {rows:,} rows."]
    return replace(memory.as_table(origin, columns), in_memory=False, notices=tuple(notices if skipped else ()))


def _load(origin: str, path: Path) -> dict[str, Array]:
    try:
        if not zipfile.is_zipfile(path):
            with path.open("rb") as file:
                return {VALUES: _plain(np.lib.format.read_array(file, allow_pickle=False))}
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(origin, path.stat().st_size, sum(entry.file_size for entry in archive.infolist()))
            return {
                name.removesuffix(".npy"): _plain(np.lib.format.read_array(archive.open(name), allow_pickle=False))
                for name in archive.namelist()
            }
    except InputError:
        raise
    except (ValueError, SyntaxError, TypeError, RuntimeError, tokenize.TokenError, zipfile.BadZipFile) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{origin}: it holds Python objects, which are never loaded since they can run code. Save text as"
                " array.astype(str), and numbers as array.astype(float)."
            ) from None
        raise OSError(str(error)) from None


def _plain(array: Array) -> Array:
    """Arrow takes only this machine's byte order."""
    return array.astype(array.dtype.newbyteorder("="), copy=False)

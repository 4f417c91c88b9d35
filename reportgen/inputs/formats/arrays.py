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
    notices: tuple[str, ...] = ()
    if skipped := [name for name in arrays if name not in columns]:
        notices = (
            f"{origin}: did not read {sample(skipped)}, for lack of one value or list in each of {rows:,} rows.",
        )
    truth = columns.get("y_true")
    if truth is not None and truth.ndim == 2 and truth.shape[1] > 1:  # multilabel
        matrices = [name for name, array in columns.items() if array.shape == truth.shape]
        for name in matrices:
            matrix = columns.pop(name)
            columns |= {f"{name}_{label}": cells for label, cells in enumerate(matrix.T)}
    return replace(memory.as_table(origin, columns), in_memory=False, notices=notices)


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
        if "allow_pickle" in str(error):  # NumPy has no error of its own for this
            raise InputError(
                f"{origin}: it holds Python objects, which are never loaded since they can run code. Save text as"
                " array.astype(str), and numbers as array.astype(float)."
            ) from None
        raise OSError(str(error)) from None


def _plain(array: Array) -> Array:
    """Return the array in this machine's byte order, the only one that Arrow takes."""
    return array.astype(array.dtype.newbyteorder("="), copy=False)

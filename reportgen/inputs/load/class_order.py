"""Gives each class its place, where the classes have an order or look as if they might."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import sample
from reportgen.inputs import cells
from reportgen.inputs.predictions import Predictions
from reportgen.options.values import Options

_SHORT_RUN, _MOST_ORDERED = 11, 101


def with_steps(data: Predictions, options: Options) -> Predictions:
    """Set each class's place on the scale, under --ordinal or where the classes are a short run of whole numbers."""
    keys = [cells.label_key(name) for name in data.classes]
    numbers = [int(key) for key in keys] if all(map(cells.is_whole, keys)) else None
    if not options.ordinal:
        if data.task == "multiclass" and numbers and _is_short_run(numbers):
            return replace(data, steps=np.array(numbers))
        return data
    if data.task != "multiclass" or len(keys) > _MOST_ORDERED:
        raise InputError(f"--ordinal is for 3 to {_MOST_ORDERED} classes, with one in each row. Leave it out.")
    given = [cells.label_key(name) for name in options.classes]
    if given and set(keys) <= set(given):
        return replace(data, steps=np.array([given.index(key) for key in keys]))
    if numbers and not given:  # a number that no row has still takes its step
        lowest = min(numbers)
        offsets = [number - lowest for number in numbers]
        unit = math.gcd(*offsets)
        return replace(data, steps=np.array([offset // unit for offset in offsets], float))
    values = cells.parse_numbers(pa.array(keys)).values
    if given or np.isnan(values).any():
        raise InputError(
            f"--ordinal needs the order of {sample(data.classes, 10)}. Give --classes once for each, from the lowest"
            " up."
        )
    return replace(data, steps=np.argsort(np.argsort(values)))


def _is_short_run(numbers: list[int]) -> bool:
    span = max(numbers) - min(numbers)
    return span == len(numbers) - 1 and span < _SHORT_RUN

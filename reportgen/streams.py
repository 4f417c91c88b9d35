"""Seeded random numbers."""

import zlib

import numpy as np

from reportgen.options import Options


def stream(options: Options, purpose: str) -> np.random.Generator:
    """Each purpose has its own stream, so switching one analysis on moves no other."""
    return np.random.default_rng([options.seed, zlib.crc32(purpose.encode())])

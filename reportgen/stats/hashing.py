"""Hashes of rows' content, and the test for two samples that share rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy

from reportgen.stats.arrays import BLOCK, Array, blocks, mix

_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(columns: Array) -> Array:
    """Return one hash for each row of a column, or of several stacked."""
    stacked = np.atleast_2d(columns)
    keys = np.zeros(stacked.shape[1], np.uint64)
    for block in blocks(len(keys), BLOCK // 2):
        for column in stacked[:, block]:
            keys[block] += _ODD
            keys[block] += np.add(column, 0.0, dtype=float).view(np.uint64)
            mix(keys[block])
    return keys


def output_hashes(output: Sequence[Array | None]) -> Array:
    """Return, for each row, one hash of what a model saved for it."""
    combined, *more = (row_hashes(values) for values in output if values is not None)
    for other in more:
        mix(combined)
        combined += other
    return combined


def content_hashes(truth: Array, outputs: Iterable[Array], in_any_order: bool = False) -> Array:
    """Return, for each row, a hash of its truth and of the models' outputs.

    Each model's part is salted, or two rows that swap two models' scores would be alike. With `in_any_order` the
    salt comes from the model's own content, so that its place among the others does not count.
    """
    keys, salts = row_hashes(truth), set[int]()
    for hashes in outputs:
        salt = int(hashes.sum()) >> 1 if in_any_order else 0
        while salt in salts:
            salt += 1
        salts.add(salt)
        for block in blocks(len(keys)):
            keys[block] += mix(hashes[block] ^ np.uint64(salt))
    return keys


def shared_rows(first: Array, second: Array, share: float | None = None) -> int:
    """Estimate how many rows are in both samples, by their content hashes. It is 0 if chance explains the matches.

    Coarse scores repeat by chance. But in separate samples, the two rows of a content that occurs exactly twice
    fall on different sides no more often than a coin says. `share` is that of the first among all the rows.
    """
    if np.array_equal(np.sort(first), np.sort(second)):
        return len(first)
    _, codes, counts = np.unique(np.concatenate([first, second]), return_inverse=True, return_counts=True)
    twice = counts == 2
    in_first = np.bincount(codes[: len(first)], minlength=len(counts))
    pairs, across = int(twice.sum()), int((in_first[twice] == 1).sum())
    share = share or len(first) / (len(first) + len(second))
    chance = 2 * share * (1 - share)
    return round((across - chance * pairs) / (1 - chance)) if _beyond_chance(across, pairs, chance) else 0


def same_under_one_id(first: Array, second: Array) -> int:
    """Count the rows that match when paired by id, if that is more than any other pairing would give."""
    contents, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    shares = [np.bincount(part, minlength=len(contents)) / len(first) for part in np.split(codes, 2)]
    # Files sorted by class or score match under restarted ids too, but then their neighbours match as well.
    matches, chance = int((first == second).sum()), float(shares[0] @ shares[1])
    chance = max(chance, float((first == np.roll(second, 1)).mean()))
    return matches if _beyond_chance(matches, len(first), chance) else 0


def _beyond_chance(hits: int, trials: int, chance: float) -> bool:
    return hits > 0 and float(scipy.special.betainc(hits, trials - hits + 1, min(chance, 1))) < 1e-4

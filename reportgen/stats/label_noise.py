"""Wrong labels show as a floor under the errors: however sure the models are, some labels still disagree."""

from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.stats.arrays import Array

_FLOORS = np.array([0, 0.002, 0.005, 0.01, 0.015, 0.022, 0.03, 0.04, 0.053, 0.07, 0.09, 0.115, 0.15, 0.2, 0.26, 0.33])
_BINS, _STEPS = 48, 8
_SURE = 0.95


def stacking_weights(evidence: Array, truth: Array) -> Array:
    """Fit the weights that stack the models.

    The softmax of the models' evidence, weighted by these, is calibrated. Its axes are model, class and row.
    """
    weights = np.full(len(evidence), 0.5 / len(evidence))
    of_truth = evidence[:, truth, np.arange(len(truth))].sum(1, dtype=float)
    flat = evidence.reshape(len(evidence), -1)

    def fit(candidate: Array) -> tuple[float, Array]:
        """Return the penalised log likelihood of some weights, and the chances that they give."""
        logits = np.tensordot(candidate.astype(evidence.dtype), evidence, 1)
        highest = logits.max(0)
        odds = np.exp(logits - highest)
        totals = odds.sum(0)
        likelihood = candidate @ of_truth - (highest + np.log(totals)).sum(dtype=float) - candidate @ candidate / 2
        return float(likelihood), odds / totals

    likelihood, chances = fit(weights)
    for _ in range(_STEPS):
        means = np.einsum("mkn,kn->mn", evidence, chances).astype(float)
        curvature = (flat * chances.ravel()) @ flat.T - means @ means.T + np.eye(len(weights))
        step = np.linalg.lstsq(curvature, of_truth - means.sum(1) - weights)[0]
        for _ in range(6):
            new_likelihood, new_chances = fit(weights + step)
            if new_likelihood > likelihood:
                break
            step /= 2
        else:
            break
        gain = new_likelihood - likelihood
        weights, likelihood, chances = weights + step, new_likelihood, new_chances
        if gain < 0.01:
            break
    return weights


@dataclass(frozen=True)
class Floors:
    """A fitted model of wrong labels.

    An event has the chance expit(slope * margin + offset), and its label is then wrong at one of two rates.
    """

    shares: Array  # of the labels that are wrong: the likeliest, and the ends of its interval
    slope: float
    offset: float
    missed: float  # of the events, the share that is labelled otherwise
    invented: float

    def chance(self, margins: Array) -> Array:
        return np.asarray(scipy.special.expit(self.slope * margins + self.offset))

    def wrong(self, margins: Array, labelled: Array) -> Array:
        """Return the chance that each label is wrong."""
        p = self.chance(margins)
        if_wrong = np.where(labelled, (1 - p) * self.invented, p * self.missed)
        if_right = np.where(labelled, p * (1 - self.missed), (1 - p) * (1 - self.invented))
        return np.asarray(if_wrong / (if_wrong + if_right + 1e-300))


def floors(margins: Array, labelled: Array, z: float, both: bool = True) -> Floors:
    """Estimate the rates at which labels miss and invent an event.

    The rates are found by profile likelihood on a grid. Unless `both`, no label invents an event.
    """
    order = np.argsort(margins, kind="stable")
    # The bins are narrowest at the ends, where the floors show.
    starts = np.unique((np.sin(np.linspace(0, np.pi / 2, _BINS, endpoint=False)) ** 2 * len(order)).astype(np.intp))
    starts = np.unique(np.searchsorted(margins[order], margins[order][starts]))
    rows, hits, x = (
        np.add.reduceat(values[order].astype(float), starts) for values in (np.ones(len(order)), labelled, margins)
    )
    x /= rows
    missed, invented = (rates.reshape(-1, 1) for rates in np.meshgrid(_FLOORS, _FLOORS if both else [0.0]))
    slope, offset, room = np.ones_like(missed), np.zeros_like(missed), 1 - missed - invented
    for step in range(_STEPS + 1):  # Fisher scoring, at every point of the grid at once
        p = scipy.special.expit(slope * x + offset)
        seen = np.clip(invented + room * p, 1e-9, 1 - 1e-9)
        if step == _STEPS:
            break
        gradient = room * p * (1 - p)
        information = rows * gradient**2 / (seen * (1 - seen))
        score = (hits - rows * seen) * gradient / (seen * (1 - seen))
        # The steps in slope and offset solve [[a, b], [b, c]] @ steps = [u, v].
        a, b, c = information @ x**2 + 0.1, information @ x, information.sum(1) + 0.1
        u, v = score @ x, score.sum(1)
        slope = slope + np.clip((c * u - b * v) / (a * c - b * b), -slope[:, 0] / 2, slope[:, 0])[:, None]
        offset = offset + np.clip((a * v - b * u) / (a * c - b * b), -1, 1)[:, None]
    likelihood = np.log(seen) @ hits + np.log1p(-seen) @ (rows - hits)
    shares = (p * missed + (1 - p) * invented) @ rows / rows.sum()
    # Of those that fit about as well, the one with the fewest wrong labels is taken.
    best = int(np.where(likelihood >= likelihood.max() - 0.25, shares, np.inf).argmin())
    fits = likelihood >= likelihood.max() - (z**2 + 1) / 2
    fitting = shares[fits]
    if not _can_be_told_apart(p[best], rows, missed[fits], invented[fits] if both else None):
        return Floors(np.array([0.0, 0.0, fitting.max()]), float(slope[0, 0]), float(offset[0, 0]), 0.0, 0.0)
    fitted = np.column_stack([slope, offset, missed, invented])[best].tolist()
    return Floors(np.array([shares[best], fitting.min(), fitting.max()]), *fitted)


def _can_be_told_apart(chances: Array, rows: Array, missed: Array, invented: Array | None) -> bool:
    """Return whether a floor is one of wrong labels, and not of events that no model could foresee.

    The models must be sure of most rows and, of two classes, the floor must show under both.
    """
    is_sure = (chances > _SURE) | ((chances < 1 - _SURE) & (invented is not None))
    return bool(rows[is_sure].sum() > rows.sum() / 2 and missed.min() > 0 and (invented is None or invented.min() > 0))

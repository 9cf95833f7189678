"""The drift that a run of pairs shows, with error bars taken from the data's own disagreement.

A still scene repeats its errors in every frame, and so does an imperfect lens model. Both are tied to places in the
image. So the error bars come from leaving out one region of the image, in all pairs at once. Errors that move a whole
pair, such as vibration, show in the scatter between pairs instead. Each parameter gets the larger of the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .changes import belief_in_trend
from .model import LEAN_Y, PITCH
from .residuals import LOOSE_PRIOR, Residuals

# Student's t for the fifteen or so regions that carry most of a parameter's weight.
SIGMAS_95 = 2.13
# How far a baseline is expected to lean. It settles what a scene without depth variation leaves open.
LEAN_SIGMA_RAD = np.radians(0.5)

# Aliasing and interpolation shift neighbouring matches alike, so that no amount of data shows or removes it.
# Measured on generated scenes. The shift that is common to the whole image goes into the pitch.
_INTERPOLATION_SIGMA_PX = np.array([2.0, 0.6, 0.6, 0.6, 0.6, 0.6]) * 1e-3


@dataclass(frozen=True, eq=False)
class Estimate:
    """The six drift parameters at the latest pair, their covariance, and their change per pair."""

    drift: np.ndarray
    covariance: np.ndarray
    rate: np.ndarray

    @property
    def error(self) -> np.ndarray:
        """Half-widths of the 95% intervals."""
        return SIGMAS_95 * np.sqrt(self.covariance.diagonal())

    def rms(self, form: np.ndarray) -> tuple[float, float]:
        """The root of a quadratic form of the drift, and a 95% bound on its error."""
        value, variance = self.drift @ form @ self.drift, (form * self.covariance).sum()
        return float(value**0.5), SIGMAS_95 * float(variance**0.5)

    def with_lean_as_pitch(self, form: np.ndarray) -> "Estimate":
        """With the shift that the baseline's lean gives the whole scene counted as pitch. `form` describes the scene.

        A lean is never corrected, and near things it is hard to tell from pitch. Only their sum lines up the rows.
        """
        mixing = np.eye(6)
        mixing[PITCH, LEAN_Y:] = form[PITCH, LEAN_Y:] / form[PITCH, PITCH]
        return Estimate(mixing @ self.drift, mixing @ self.covariance @ mixing.T, mixing @ self.rate)


def estimate(pairs: Sequence[Residuals], ages: np.ndarray) -> Estimate:
    """Fit the pairs together. A parameter that is on the move gets a slope, so that the estimate does not lag."""
    belief = belief_in_trend(pairs, ages)
    moving = np.flatnonzero(belief)
    slopes = 6 + np.arange(len(moving))
    span = max(ages.max(), 1)
    # For each pair, the matrix from the unknowns (six values now, then the slopes) to that pair's drift.
    design = np.zeros((len(pairs), 6, 6 + len(moving)))
    design[:, :, :6] = np.eye(6)
    design[:, moving, slopes] = -ages[:, None] / span
    information, moment = np.array([p.information for p in pairs]), np.array([p.moment for p in pairs])
    by_region = _by_region(information, moment, ages / span, moving)
    transposed = design.swapaxes(1, 2)
    by_pair = transposed @ information.sum(axis=1) @ design, (transposed @ moment.sum(axis=1)[..., None])[..., 0]

    prior = np.zeros((6 + len(moving),) * 2)
    prior[:6, :6] = LOOSE_PRIOR
    normal, target = by_pair[0].sum(axis=0) + prior, by_pair[1].sum(axis=0)
    normal[slopes, slopes] += (1 / belief[moving] - 1) / np.linalg.inv(normal)[slopes, slopes]
    inverse = np.linalg.inv(normal)
    unknowns = inverse @ target
    undetermined = (inverse @ prior @ inverse)[:6, :6]
    across_regions, across_pairs = (_jackknife(normal, target, *parts) + undetermined for parts in (by_region, by_pair))
    widen = np.sqrt(np.maximum(across_pairs.diagonal() / across_regions.diagonal(), 1))
    covariance = across_regions * np.outer(widen, widen)
    mean_square_slopes = normal.diagonal()[:6] / sum(pair.weights.sum() for pair in pairs)
    covariance += np.diag(_INTERPOLATION_SIGMA_PX**2 / mean_square_slopes)
    rate = np.zeros(6)
    rate[moving] = unknowns[6:] / span
    return Estimate(*_with_lean_prior(unknowns[:6], covariance), rate)


def _by_region(
    information: np.ndarray, moment: np.ndarray, ages: np.ndarray, moving: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations of each region that holds matches, summed over the pairs."""
    powers = (-ages) ** np.arange(3)[:, None]
    parameter = np.concatenate([np.arange(6), moving])
    power = (np.arange(len(parameter)) >= 6).astype(int)
    information, moment = np.tensordot(powers, information, 1), np.tensordot(powers, moment, 1)
    matrices = information.transpose(1, 0, 2, 3)[:, power[:, None] + power, parameter[:, None], parameter]
    used = matrices[:, 0, 0] > 0
    return matrices[used], moment.swapaxes(0, 1)[:, power, parameter][used]


def _jackknife(normal: np.ndarray, target: np.ndarray, matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The drift's covariance, from how the solution moves when each part is left out."""
    if len(matrices) < 2:
        return np.zeros((6, 6))
    solutions = np.linalg.solve(normal - matrices, (target - vectors)[..., None])[:, :6, 0]
    solutions -= solutions.mean(axis=0)
    return solutions.T @ solutions * (1 - 1 / len(solutions))


def _with_lean_prior(drift: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weigh the prior against the measured covariance; in the normal equations, repeated frames would outvote it."""
    gain = covariance[:, LEAN_Y:] @ np.linalg.inv(covariance[LEAN_Y:, LEAN_Y:] + LEAN_SIGMA_RAD**2 * np.eye(2))
    return drift - gain @ drift[LEAN_Y:], covariance - gain @ covariance[LEAN_Y:]

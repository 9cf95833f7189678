"""The recent pairs that agree with each other. One stray pair is kept out; a lasting jump starts a new run."""

from collections import deque

import numpy as np

from .estimate import Estimate, estimate
from .residuals import Residuals
from .verdict import Verdict

WINDOW_PAIRS = 40
CONFIRMING_PAIRS = 3

_JUMP_SIGMAS = 4.0
# The scatter between pairs that is assumed until it has been seen: about that of a small drone in flight.
_ASSUMED_SCATTER = np.radians([0.025, 0.05, 0.025, 0.06, 0.7, 1.2])
_ASSUMED_PAIRS = 2


class Track:
    """`estimate` is None until a pair has entered. `pairs` are those behind it, by the count at which they came."""

    def __init__(self) -> None:
        self.estimate: Estimate | None = None
        self.pairs: dict[int, Residuals] = {}
        self.confirmed = False
        self._held: dict[int, Residuals] = {}
        self._surprises: deque[np.ndarray] = deque(maxlen=WINDOW_PAIRS)

    def add(self, count: int, pair: Residuals) -> Verdict:
        """Offer the monitor's `count`th pair. The verdict is GOOD if it entered the estimate."""
        if self.estimate is None and not self._held:
            return self._enter({count: pair})
        if self.estimate is not None:
            expected = self.estimate.drift + self.estimate.rate * min(count - max(self.pairs), CONFIRMING_PAIRS)
            if self._agrees(pair, expected, self.estimate.covariance.diagonal()):
                self._surprises.append(pair.drift - expected)
                return self._enter({n: p for n, p in self.pairs.items() if count - n < WINDOW_PAIRS} | {count: pair})
        if not self.confirmed:  # the first pairs have no more standing than the one that contradicts them
            self.estimate, self.pairs = None, {}
        if not all(self._agrees(pair, other.drift, other.variance) for other in self._held.values()):
            self._held = {count: pair}
            return Verdict.DIFFERENT_MOMENTS
        self._held[count] = pair
        return self._enter(self._held) if len(self._held) == CONFIRMING_PAIRS else Verdict.UNCONFIRMED

    def _agrees(self, pair: Residuals, drift: np.ndarray, variance: np.ndarray) -> bool:
        squares = np.square([*self._surprises, *[_ASSUMED_SCATTER] * _ASSUMED_PAIRS]).mean(axis=0)
        return bool(((pair.drift - drift) ** 2 < _JUMP_SIGMAS**2 * (squares + pair.variance + variance)).all())

    def _enter(self, pairs: dict[int, Residuals]) -> Verdict:
        self.pairs, self._held = pairs, {}
        self.confirmed |= len(pairs) >= CONFIRMING_PAIRS
        self.estimate = estimate(list(pairs.values()), max(pairs) - np.array(list(pairs), float))
        return Verdict.GOOD

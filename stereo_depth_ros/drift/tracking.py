"""The recent pairs that agree with each other. One stray pair is kept out; a lasting jump starts a new run."""

from collections import deque

import numpy as np

from .changes import pairs_before_step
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
    """`pairs` are those behind `estimate`, by the count at which they came. It is None while there are none.

    `history` counts every pair that has entered, and `jumped` says whether a new run has followed a confirmed one.
    """

    def __init__(self) -> None:
        self.estimate: Estimate | None = None
        self.pairs: dict[int, Residuals] = {}
        self.history = 0
        self.jumped = False
        self._wary = False
        self._held: dict[int, Residuals] = {}
        self._surprises: deque[np.ndarray] = deque(maxlen=WINDOW_PAIRS)

    @property
    def confirmed(self) -> bool:
        """Whether several pairs have agreed."""
        return self.history >= CONFIRMING_PAIRS

    def add(self, count: int, pair: Residuals) -> Verdict:
        """Offer the monitor's `count`th pair. The verdict is GOOD if it entered the estimate."""
        if self.estimate is None and not self._wary:
            return self._enter({count: pair})
        if self.estimate is not None:
            expected = self.estimate.drift + self.estimate.rate * min(count - max(self.pairs), CONFIRMING_PAIRS)
            if self._agrees(pair, expected, self.estimate.covariance.diagonal()):
                self._surprises.append(pair.drift - expected)
                return self._enter({n: p for n, p in self.pairs.items() if count - n < WINDOW_PAIRS} | {count: pair})
        held = self._held
        self.contradict()
        if not all(self._agrees(pair, other.drift, other.variance) for other in held.values()):
            self._held = {count: pair}
            return Verdict.DIFFERENT_MOMENTS
        self._held = held | {count: pair}
        if len(self._held) < CONFIRMING_PAIRS:
            return Verdict.UNCONFIRMED
        self.jumped = self.confirmed
        return self._enter(self._held)

    def contradict(self) -> None:
        """Note a pair that does not fit. From now on, only pairs that agree several times in a row start a run."""
        self._wary, self._held = True, {}
        if not self.confirmed:  # the first pairs have no more standing than the one that contradicts them
            self.estimate, self.pairs, self.history = None, {}, 0

    def _agrees(self, pair: Residuals, drift: np.ndarray, variance: np.ndarray) -> bool:
        squares = np.square([*self._surprises, *[_ASSUMED_SCATTER] * _ASSUMED_PAIRS]).mean(axis=0)
        return bool(((pair.drift - drift) ** 2 < _JUMP_SIGMAS**2 * (squares + pair.variance + variance)).all())

    def _enter(self, pairs: dict[int, Residuals]) -> Verdict:
        self.history += len(pairs.keys() - self.pairs.keys())
        run, ages = list(pairs.values()), max(pairs) - np.array(list(pairs), float)
        stale = pairs_before_step(run, ages, 1.5 * _ASSUMED_SCATTER, CONFIRMING_PAIRS)
        self.jumped |= stale > 0
        self.pairs, self._held = dict(list(pairs.items())[stale:]), {}
        self.estimate = estimate(run[stale:], ages[stale:])
        return Verdict.GOOD

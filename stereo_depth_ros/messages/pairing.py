"""Pairing two streams of messages by stamp, with an account of every message that finds no partner."""

import math
from collections import Counter, deque
from collections.abc import Callable
from itertools import pairwise
from statistics import median_low
from typing import Any, Protocol

from .header import NS_PER_S, stamp_ns
from .settings import InputSettings

Pair = tuple[Any, Any]

NO_PARTNER = "no partner"
ZERO_STAMP = "zero stamp"
CLOCK_JUMP = "clock jump"

_HISTORY = 16
_FIRST_TOLERANCE_NS = 5_000_000  # Until the frame period is known; right for up to 100 frames a second.


class Synchronizer(Protocol):
    """What message_filters does: queue messages, and give up a pair as soon as there is one."""

    def add(self, side: int, message: Any) -> Pair | None:
        """Take a message of side 0 or 1, and return the pair that it completes."""


class NearestStamp:
    """The `Synchronizer` for bags, and for nodes where message_filters is not installed."""

    def __init__(self, queue_size: int, tolerance_ns: int) -> None:
        self._queues: tuple[dict[int, Any], ...] = ({}, {})
        self._queue_size = queue_size
        self._tolerance_ns = tolerance_ns

    def add(self, side: int, message: Any) -> Pair | None:
        """Take a message of side 0 or 1, and return the pair that it completes."""
        stamp, own, other = stamp_ns(message), self._queues[side], self._queues[1 - side]
        nearest = min(other, key=lambda candidate: abs(candidate - stamp), default=None)
        if nearest is not None and abs(nearest - stamp) <= self._tolerance_ns:
            partner = other.pop(nearest)
            return (partner, message) if side else (message, partner)
        own[stamp] = message
        if len(own) > self._queue_size:
            del own[min(own)]
        return None


class Pairer:
    """Pairs left and right messages. Each message ends up in one pair, or under one reason in `drops`."""

    def __init__(
        self,
        settings: InputSettings,
        on_drop: Callable[[int, int, str], None] | None = None,
        synchronizer: Callable[[int, int], Synchronizer] = NearestStamp,
    ) -> None:
        self.drops: Counter[str] = Counter()
        self._settings = settings
        self._on_drop = on_drop
        self._new_synchronizer = synchronizer
        self._waiting: tuple[dict[int, Any], ...] = ({}, {})
        self._stamps: tuple[deque[int], ...] = (deque(maxlen=_HISTORY), deque(maxlen=_HISTORY))
        self._stuck_at_zero = [False, False]
        self._restart()

    def add(self, side: int, message: Any) -> Pair | None:
        """Take a message of side 0 or 1, and return the pair that it completes."""
        stamp, history = stamp_ns(message), self._stamps[side]
        # One zero is where a simulation or a data set starts. More are a driver that sets no stamps.
        self._stuck_at_zero[side] = bool(history) and stamp == history[-1] == 0
        if self._stuck_at_zero[side]:
            self._count(side, stamp, ZERO_STAMP)
            return None
        jumped = bool(history) and stamp <= history[-1]
        if jumped:
            self._drop_before(side, math.inf, CLOCK_JUMP)
            history.clear()
        history.append(stamp)
        retuned = abs(self._wanted_tolerance_ns() - self._tolerance_ns) > self._tolerance_ns / 10
        earlier = self._restart() if jumped or retuned else None
        self._waiting[side][stamp] = message
        pair = self._claim(self._synchronizer.add(side, message) or earlier)
        if len(self._waiting[side]) > self._settings.queue_size:
            self._drop_before(side, min(self._waiting[side]) + 1, NO_PARTNER)
        return pair

    def flush(self) -> None:
        """Count what still waits as dropped: the streams have ended."""
        for side in (0, 1):
            self._drop_before(side, math.inf, NO_PARTNER)
        self._restart()

    @property
    def skew_s(self) -> float | None:
        """The typical distance from a recent stamp to the nearest of the other side, right minus left."""
        left, right = self._stamps
        if not left or not right:
            return None
        # Where the histories overlap only in part, the stamps outside the overlap say nothing.
        inside = [stamp for stamp in left if right[0] <= stamp <= right[-1]]
        if not inside:
            return (right[-1] - left[-1]) / NS_PER_S
        return median_low(min((other - stamp for other in right), key=abs) for stamp in inside) / NS_PER_S

    def advice(self) -> str | None:
        """Why the stamps seen lately cannot be paired, and the remedy. None if they can."""
        if any(self._stuck_at_zero):
            return "the images' stamps are zero, so they cannot be paired: make the driver set header.stamp"
        skew_s, period_ns = self.skew_s, self._period_ns()
        if skew_s is None or period_ns is None or round(abs(skew_s) * NS_PER_S) <= self._tolerance_ns:
            return None
        skew = f"{abs(skew_s) * 1e3:.4g} ms" if abs(skew_s) < 1 else f"{abs(skew_s):.6g} s"
        found = f"left and right stamps never match: they are skewed by {skew}"
        if abs(skew_s) * NS_PER_S > 0.55 * period_ns:
            return (
                f"{found}, over half a frame. Stamp both cameras from one clock (check use_sim_time) or, "
                "if one stream only arrives late, raise queue_size"
            )
        tolerance_s = math.ceil(abs(skew_s) * 1.5e3) / 1e3
        return (
            f"{found}. Trigger the cameras together, or accept the difference with "
            f"approximate_sync:=true approximate_sync_tolerance_seconds:={tolerance_s:g}"
        )

    def _period_ns(self) -> int | None:
        gaps = sorted(later - earlier for history in self._stamps for earlier, later in pairwise(history))
        return gaps[len(gaps) // 4] if gaps else None  # Lost frames lengthen gaps, so take a short one.

    def _wanted_tolerance_ns(self) -> int:
        if not self._settings.approximate_sync:
            return 0
        allowed, period = round(self._settings.approximate_sync_tolerance_seconds * NS_PER_S), self._period_ns()
        if period is None:
            return allowed or _FIRST_TOLERANCE_NS
        # With more than half a period, one lost image would leave all later ones paired with the wrong frame.
        return min(allowed or period, period // 2)

    def _restart(self) -> Pair | None:
        """Move what waits into a new synchronizer, and return the newest pair that it finds there."""
        self._tolerance_ns = self._wanted_tolerance_ns()
        self._synchronizer = self._new_synchronizer(self._settings.queue_size, self._tolerance_ns)
        pair = None
        for side, waiting in enumerate(self._waiting):
            for message in waiting.values():
                pair = self._synchronizer.add(side, message) or pair
        return pair

    def _claim(self, pair: Pair | None) -> Pair | None:
        """Take a pair off the waiting lists. Older messages can no longer be paired in order."""
        if pair is None or any(stamp_ns(message) not in self._waiting[side] for side, message in enumerate(pair)):
            return None
        for side, message in enumerate(pair):
            del self._waiting[side][stamp_ns(message)]
            self._drop_before(side, stamp_ns(message), NO_PARTNER)
        return pair

    def _drop_before(self, side: int, end_ns: float, reason: str) -> None:
        for stamp in [stamp for stamp in self._waiting[side] if stamp < end_ns]:
            del self._waiting[side][stamp]
            self._count(side, stamp, reason)

    def _count(self, side: int, stamp: int, reason: str) -> None:
        self.drops[reason] += 1
        if self._on_drop:
            self._on_drop(side, stamp, reason)

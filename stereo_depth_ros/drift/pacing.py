"""Choosing which pairs of a stream to monitor."""


class Pacer:
    """Thins a stream by its stamps alone, so that a recording gives the same choice at any speed."""

    def __init__(self) -> None:
        self._due_ns: int | None = None

    def due(self, stamp_ns: int, rate_hz: float) -> bool:
        """Whether this pair is one of about `rate_hz` a second."""
        period_ns = round(1e9 / rate_hz)
        if self._due_ns is None or not -1.25 * period_ns <= stamp_ns - self._due_ns < period_ns:
            self._due_ns = stamp_ns  # the start, a gap, or a jump back
        if stamp_ns < self._due_ns - period_ns // 10:  # a camera at just this rate must not lose pairs to jitter
            return False
        self._due_ns += period_ns
        return True

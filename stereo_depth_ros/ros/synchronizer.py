"""Pairing through message_filters, where that is installed."""

from typing import Any

from ..messages.pairing import NearestStamp, Pair, Synchronizer

try:
    import message_filters
except ImportError:
    message_filters = None


def new_synchronizer(queue_size: int, tolerance_ns: int) -> Synchronizer:
    """The synchronizer for a node's `Pairer`."""
    return (MessageFilters if message_filters else NearestStamp)(queue_size, tolerance_ns)


class MessageFilters:
    """message_filters' exact or approximate synchronizer, fed by hand so that subscriptions can come and go."""

    def __init__(self, queue_size: int, tolerance_ns: int) -> None:
        self._inputs = [message_filters.SimpleFilter(), message_filters.SimpleFilter()]
        self._found: list[Pair] = []
        if tolerance_ns:
            slop_s = (tolerance_ns + 1.5) / 1e9  # It accepts less than its slop, which it rounds down to nanoseconds.
            synchronizer = message_filters.ApproximateTimeSynchronizer(self._inputs, queue_size, slop_s)
        else:
            synchronizer = message_filters.TimeSynchronizer(self._inputs, queue_size)
        found = self._found
        synchronizer.registerCallback(lambda left, right: found.append((left, right)))

    def add(self, side: int, message: Any) -> Pair | None:
        """Take a message of side 0 or 1, and return the pair that it completes."""
        self._inputs[side].signalMessage(message)
        return self._found.pop() if self._found else None

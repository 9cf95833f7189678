"""Timing contenders fairly on a machine whose speed wanders."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from statistics import median
from typing import Any

import cv2

Row = dict[str, Any]
"""One line of a table: figures under their headings."""

_LEAST_TURN_S = 0.02


def in_turns(contenders: Sequence[Callable[..., Any]], inputs: Sequence[Sequence[Any]], turns: int) -> list[float]:
    """Each contender's median milliseconds a call, after one call that is not timed.

    They take turns, so that a slow spell hits all alike, and each call gets the next of `inputs` as its arguments.
    A turn repeats a quick contender, whose single calls are too noisy.
    """
    timings: list[list[float]] = [[] for _ in contenders]
    feeds = [cycle(inputs) for _ in contenders]
    for contender in contenders:
        contender(*inputs[-1])
    for _ in range(turns):
        for contender, feed, times in zip(contenders, feeds, timings, strict=True):
            end = time.perf_counter() + _LEAST_TURN_S
            times.append(seconds_of(contender, *next(feed)))
            while time.perf_counter() < end:
                times.append(seconds_of(contender, *next(feed)))
    return [1e3 * median(times) for times in timings]


def seconds_of(work: Callable[..., Any], *arguments: Any) -> float:
    """The time of one call."""
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


@contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    """Limit OpenCV's own threads, which serve the peer and this package's remap alike."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        cv2.setNumThreads(before)

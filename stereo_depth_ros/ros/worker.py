"""A thread that always takes the newest pair, and the account of what became of each."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Generic, TypeVar

from ..errors import StereoError

log = logging.getLogger("stereo_depth_ros")

Job = TypeVar("Job")

OVERTAKEN = "overtaken by a newer pair"
BAD_INPUT = "bad input"
INTERNAL_ERROR = "internal error"
COMPILING = "compiling or loading kernels: the first start on a machine can take a minute"

_REMEMBER_S = 3.0


class SkippedError(StereoError):
    """A pair that gives no result, and the short `reason` under which it is counted."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Worker(Generic[Job]):
    """Runs `handle` on the newest job offered, so that latency cannot build up. No error of a job ends the thread.

    `handle` may return a reason to count a job as dropped although nothing is wrong. `prepare` runs first.
    """

    def __init__(self, handle: Callable[[Job], str | None], prepare: Callable[[], None] = lambda: None) -> None:
        self.done = 0
        self.ready_s = math.inf  # time.monotonic() when `prepare` ended
        self.busy_since_s = math.inf  # likewise when the job in hand was taken
        self._handle, self._prepare = handle, prepare
        self._drops: Counter[str] = Counter()
        self._waiting: Job | None = None
        self._stopping = False
        self._failures: dict[str, tuple[str, float]] = {}
        self._last_failure: str | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)
        self._thread.start()

    def offer(self, job: Job) -> None:
        """Hand over a job, in place of any that still waits."""
        with self._changed:
            if self._waiting is not None:
                self._drops[OVERTAKEN] += 1
            self._waiting = job
            self._changed.notify()

    @property
    def preparing(self) -> bool:
        """Whether `prepare` is still running."""
        return self.ready_s == math.inf

    def drop(self, reason: str) -> None:
        """Count a job that is not even offered."""
        with self._changed:
            self._drops[reason] += 1

    def drop_values(self) -> dict[str, int]:
        """The jobs that gave no result, by reason, for the diagnostics."""
        with self._changed:
            return {f"pairs dropped: {reason}": count for reason, count in self._drops.items()}

    def problems(self) -> list[str]:
        """The latest failure of each kind, while it is recent or nothing has worked since."""
        return [
            message
            for reason, (message, time_s) in self._failures.copy().items()
            if reason == self._last_failure or time.monotonic() - time_s < _REMEMBER_S
        ]

    def stop(self) -> None:
        """Let the job in hand finish, but do not wait for a compiler."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout=0 if self.preparing else 2.0)

    def _run(self) -> None:
        self._attempt(self._prepare)
        self.ready_s = time.monotonic()
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._waiting is not None)
            job, self._waiting = self._waiting, None
        if job is None or self._stopping:
            return False
        self.busy_since_s = time.monotonic()
        reason = self._attempt(lambda: self._handle(job))
        self.busy_since_s = math.inf
        with self._changed:
            if reason:
                self._drops[reason] += 1
            else:
                self.done += 1
        return True

    def _attempt(self, action: Callable[[], str | None]) -> str | None:
        """Run the action, and return the reason why it gave no result."""
        try:
            reason = action()
        except StereoError as error:
            reason, message = getattr(error, "reason", BAD_INPUT), str(error)
        except Exception as error:  # A robot is better served by the next frame than by a dead node.
            reason, message = INTERNAL_ERROR, f"internal error, please report it with the log: {error!r}"
            if message not in self.problems():
                log.exception("A pair failed")
        else:
            self._last_failure = None
            return reason
        self._failures[reason], self._last_failure = (message, time.monotonic()), reason
        return reason

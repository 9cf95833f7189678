"""A thread that always takes the newest pair, and the account of what became of each."""

import logging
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
        self.preparing = True
        self._handle, self._prepare = handle, prepare
        self._drops: Counter[str] = Counter()
        self._waiting: Job | None = None
        self._stopping = False
        self._failure: tuple[str, float] | None = None
        self._last_failed = False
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
    def drops(self) -> Counter[str]:
        """The jobs that gave no result, by reason."""
        with self._changed:
            return self._drops.copy()

    def problems(self) -> list[str]:
        """The last failure, while it is recent or nothing has worked since."""
        failure = self._failure
        return [failure[0]] if failure and (self._last_failed or time.monotonic() - failure[1] < _REMEMBER_S) else []

    def stop(self) -> None:
        """Let the job in hand finish, but do not wait for a compiler."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout=2.0)

    def _run(self) -> None:
        self._attempt(self._prepare)
        self.preparing = False
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._waiting is not None)
            job, self._waiting = self._waiting, None
        if job is None or self._stopping:
            return False
        reason = self._attempt(lambda: self._handle(job))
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
            if self.problems() != [message]:
                log.exception("A pair failed")
        else:
            self._last_failed = False
            return reason
        self._failure, self._last_failed = (message, time.monotonic()), True
        return reason

"""Threads that share out tasks, which may hand out tasks of their own."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any


class _Batch:
    """The tasks of one call. Taking one from the iterator is atomic."""

    def __init__(self, tasks: Sequence[Callable[[], Any]]) -> None:
        self.waiting = enumerate(tasks)
        self._ended: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()
        self._count = len(tasks)

    def run_one(self) -> bool:
        """Whether there was a task left to run."""
        for index, task in self.waiting:
            try:
                self._ended.put((index, task(), None))
            except BaseException as error:
                self._ended.put((index, None, error))
            return True
        return False

    def results(self) -> list[Any]:
        """Waits for every task, also after one has failed, since they write to memory that the caller will reuse."""
        ended = sorted(self._ended.get() for _ in range(self._count))
        for _, _, error in ended:
            if error:
                raise error
        return [result for _, result, _ in ended]


class Team:
    """`threads` threads, the caller's among them.

    A free thread takes from the newest batch. So all threads share a long search first, and a short task that was
    handed out beside it fills the gap at its end.
    """

    def __init__(self, threads: int) -> None:
        self._helpers = threads - 1
        self._pool = ThreadPoolExecutor(max(self._helpers, 1), "stereo")
        self._open: list[_Batch] = []

    def together(self, *tasks: Callable[[], Any]) -> list[Any]:
        """The tasks' results. No task is waited for before it has started, so they may nest."""
        if not self._helpers or len(tasks) < 2:
            return [task() for task in tasks]
        batch = _Batch(tasks)
        self._open.append(batch)
        try:
            for _ in range(min(self._helpers, len(tasks) - 1)):
                self._pool.submit(self._help)
            while batch.run_one():
                pass
            self._help(since=batch)
        finally:
            self._open.remove(batch)
        return batch.results()

    def _help(self, since: _Batch | None = None) -> None:
        """Run tasks while there are any. A caller leaves older batches alone, which could keep it from its own."""
        while True:
            batches = self._open.copy()
            if not any(batch.run_one() for batch in reversed(batches[batches.index(since) if since else 0 :])):
                return

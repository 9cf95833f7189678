"""Run a stage of a pipeline on a thread of its own."""

import queue
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
_END = object()


def ahead(items: Generator[Item, None, None], depth: int = 2) -> Generator[Item, None, None]:
    """Yield `items`, made by another thread at most `depth` ahead. Its errors are raised here; closing stops it."""
    waiting: queue.Queue[tuple[Any, BaseException | None]] = queue.Queue(depth)
    unwanted = threading.Event()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    waiting.put((item, None))
                    if unwanted.is_set():
                        return
            waiting.put((_END, None))
        except BaseException as error:
            waiting.put((_END, error))

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        while (entry := waiting.get())[0] is not _END:
            yield entry[0]
        if entry[1]:
            raise entry[1]
    finally:
        unwanted.set()
        while thread.is_alive():
            with suppress(queue.Empty):
                waiting.get(timeout=0.01)

"""Running the parts, and their figures as Markdown."""

import platform
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

from ...matching.cpu.device import Cpu
from ...settings import Settings
from ..tables import Table
from . import library, memory, processes, stages, streams
from .options import PARTS, Case, Options
from .timing import Row

_MEASURES: dict[str, Callable[[Case, Options], Iterator[Row]]] = {
    "matching": library.matching,
    "depth": library.depth,
    "chain": library.chain,
    "stages": stages.stages,
    "memory": memory.memory,
    "command": processes.command,
    "start": processes.start,
    "bag": streams.bag,
    "topics": streams.topics,
    "soak": streams.soak,
}
_STAGED = ("auto", "sgm", "census"), ("cpu", "sgm", "census")
_MOST_COLUMNS = 8


def measure(part: str, cases: Sequence[Case] | None, options: Options) -> list[Row]:
    """The rows of one part, for these cases or for its own."""
    return [row for case in cases or PARTS[part].cases for row in _MEASURES[part](case, options)]


def obstacle(part: str, settings: Settings) -> str | None:
    """Why a part cannot be measured here, if it cannot."""
    if PARTS[part].needs and not find_spec(PARTS[part].needs):
        return f"it needs the package {PARTS[part].needs}"
    if part in ("memory", "bag") and sys.platform != "linux":
        return "it reads Linux's account of memory"
    if part == "stages" and (settings.backend, settings.matcher, settings.cost) not in _STAGED:
        return "it times census SGM on the CPU"
    passed_on = {"topics": streams.NODE_SETTINGS, "soak": ()}.get(part)
    changed = [each.name for each in settings.declarations() if getattr(settings, each.name) != each.default]
    if passed_on is not None and (ignored := [name for name in changed if name not in passed_on]):
        return f"it cannot change {ignored[0]}"
    return None


def table(part: str, rows: list[Row]) -> Table:
    """A line for each row or, if that would be too wide to read, a column."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, *([_text(row.get(heading, "")) for heading in headings] for row in rows)]
    if len(headings) > _MOST_COLUMNS:
        lines = [list(column) for column in zip(*lines, strict=True)]
    return Table(PARTS[part].title, lines[0], lines[1:])


def machine() -> dict[str, Any]:
    """What the figures depend on, besides the settings."""
    described = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", described.read_text()) if described.exists() else []
    return {
        "processor": models[0] if models else platform.machine(),
        "compiled for": numba.config.CPU_NAME or get_host_cpu_name(),
        "cores": Cpu().threads,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "numba": numba.__version__,
        "OpenCV": cv2.__version__,
    }


def _text(value: Any) -> str:
    """Three significant digits, which is more than a timing has, but never an exponent."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"

"""Compiling numba kernels, with a cache on disk that never serves stale code."""

import hashlib
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from inspect import isfunction
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import numba
from numba.core import event, serialize

log = logging.getLogger("stereo_depth_ros")

_PACKAGE = __name__.partition(".")[0]
_OWN_IMPORT = re.compile(rf"^from (\.[\w.]*|{_PACKAGE}[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_choosing_folder = Lock()  # numba takes the folder from a global, and threads make kernels side by side


def cache_folder() -> Path:
    """Where compiled kernels are kept: outside the installation, which may be read-only."""
    default = os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's raises for a container's user without a home)
    return Path(os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or default) / _PACKAGE


@cache
def _source(module: str) -> tuple[str, list[str]]:
    """A module's text, and the modules of this package that it has imported."""
    loaded = sys.modules[module]
    text = Path(str(loaded.__file__)).read_text(encoding="utf-8")
    imports = [(resolve_name(home, loaded.__package__), listed) for home, listed in _OWN_IMPORT.findall(text)]
    homes = [(home, name) for home, listed in imports for name in re.findall(r"(?:^|,)\W*(\w+)", listed)]
    names = [f"{home}.{name}" if f"{home}.{name}" in sys.modules else home for home, name in homes]
    return text, [name for name in names if name in sys.modules]


def _fingerprint(function: Any) -> str:
    """A hash of everything that a kernel can inline. numba itself watches only the kernel's own file."""
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [function.__module__, *(inner.__module__ for inner in enclosed if isfunction(inner))]
    for name in modules:
        modules += sorted(set(_source(name)[1]) - set(modules))
    checked = str(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
    return hashlib.sha256("".join([checked, *(_source(name)[0] for name in modules)]).encode()).hexdigest()[:16]


@cache
def _can_cache() -> bool:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        if os.access(cache_folder(), os.W_OK):
            return True
    except OSError:
        pass
    log.warning(
        "%s is not writable, so every start compiles. Set NUMBA_CACHE_DIR to a writable folder.", cache_folder()
    )
    return False


class _Files:
    """Stands in for numba's index and numbered files, which a power cut, a full disk or a second process can break.

    Each compiled form is one file that is named after its key and has a checksum. A bad one is compiled again.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        return pickle.loads(stored[32:]) if hashlib.sha256(stored[32:]).digest() == stored[:32] else None

    def save(self, key: Any, compiled: Any) -> None:
        content, unfinished = serialize.dumps(compiled), self._folder / f"{uuid4()}.tmp"
        try:
            unfinished.write_bytes(hashlib.sha256(content).digest() + content)
            unfinished.replace(self._path(key))
        except OSError as error:
            unfinished.unlink(missing_ok=True)
            log.warning("The kernel %s is not cached, so the next start compiles it again: %s", self._name, error)

    def _path(self, key: Any) -> Path:
        """The key holds the arguments' types, the processor and the function's code."""
        described = repr((key, numba.__version__, sys.version))
        return self._folder / f"{self._name}-{hashlib.sha256(described.encode()).hexdigest()[:24]}"


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function on first use, without the GIL, and cache it. `options` go to `numba.njit`."""
    if function is None:
        return lambda function: kernel(function, **options)
    compiled = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
    if _can_cache():
        config: Any = numba.config
        with _choosing_folder:
            shared, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder() / _fingerprint(function))
            try:
                compiled.enable_caching()
            finally:
                config.CACHE_DIR = shared
        compiled._cache._cache_file = _Files(Path(compiled._cache.cache_path), function.__qualname__)
    return compiled


class _Announcer(event.Listener):
    """Says once that a wait is the compiler's."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(_PACKAGE):
            self.said = True
            log.info("Compiling kernels for this processor. Later starts load them from %s.", cache_folder())

    def on_end(self, ended: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Announcer())

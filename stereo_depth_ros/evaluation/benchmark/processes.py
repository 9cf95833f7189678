"""Interfaces that are whole processes, timed from start to exit."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import StereoError
from ...settings import Settings
from .options import Case, Options
from .timing import Row, in_turns, seconds_of
from .workload import write_pair

_COMMAND = "stereo_depth_ros"
_SCRIPTS = f"{__package__}.scripts"
_MOST_TURNS = 2  # a process takes seconds


def run_module(module: str, *arguments: str, **environment: str) -> str:
    """Run `python -m module` to its end, and return what it printed."""
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment})
    if done.returncode:
        said = (done.stderr + done.stdout).strip()[-3000:]
        raise StereoError(f"{module} ended with status {done.returncode}:\n{said}")
    return done.stdout


def flags(settings: Settings) -> list[str]:
    """The command-line flags for the settings that are not at their defaults."""
    words = []
    for declared in settings.declarations():
        value, name = getattr(settings, declared.name), declared.name.replace("_", "-")
        if value != declared.default:
            words.append(f"--{'' if value else 'no-'}{name}" if declared.kind is bool else f"--{name}={value}")
    return words


def command(case: Case, options: Options) -> Iterator[Row]:
    """Ours also writes sigma, confidence, status and an overview with colour bars."""
    settings = options.settings_for(case, max(options.threads))
    with TemporaryDirectory() as folder:
        files = write_pair(case.size, Path(folder))
        run = ["run", *files[:2], "--calibration", *files[2:], "--out", f"{folder}/out", "--force", *flags(settings)]
        contenders = partial(run_module, _COMMAND, *run), _script("opencv_files", files, settings)
        ours_ms, peer_ms = in_turns(contenders, [()], min(options.turns, _MOST_TURNS))
    yield {"size": str(case), "threads": settings.threads, "s": ours_ms / 1e3, "OpenCV s": peer_ms / 1e3}


def start(case: Case, options: Options) -> Iterator[Row]:
    """The cold start has an empty cache of its own, so the user's is left alone."""
    settings = options.settings_for(case, max(options.threads))
    with TemporaryDirectory() as folder:
        first_depth = _script("first_depth", write_pair(case.size, Path(folder)), settings)
        contenders = first_depth, partial(run_module, _COMMAND, "--help")
        warm_ms, help_ms = in_turns(contenders, [()], min(options.turns, _MOST_TURNS))
        cold_s = seconds_of(partial(first_depth, NUMBA_CACHE_DIR=folder))
    yield {
        "size": str(case),
        "first depth, cold cache, s": cold_s,
        "first depth, warm cache, s": warm_ms / 1e3,
        "stereo-depth --help, s": help_ms / 1e3,
    }


def _script(name: str, files: list[str], settings: Settings) -> "partial[str]":
    return partial(run_module, _SCRIPTS, name, *files, json.dumps(asdict(settings)))

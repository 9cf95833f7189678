"""What tells one job from another, so that a finished one is not redone and a changed one is."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .folders import is_image
from .options import Job
from .sequences import find_layout

_HASHED_BYTES = 1 << 20


def describe(job: Job) -> dict[str, Any]:
    """All that decides a job's result, as JSON holds it. The input counts by its paths and `_digest`."""
    described = asdict(job)
    del described["out"], described["force"], described["settings"]["threads"]
    described["input_digest"] = _digest(job)
    return dict(json.loads(json.dumps(described, default=lambda path: str(path.resolve()))))


def _digest(job: Job) -> str:
    """Of each input file's name and size and, but for a folder's many images, of its first and last megabyte."""
    layout = None if job.source.calibration or not job.paths[0].is_dir() else find_layout(job.paths[0])
    others = [Path(path) for path in (job.mask, job.settings.model_file) if path]
    inputs = [*job.paths, *(layout.calibration if layout else job.source.calibration), *others]
    digest, out = hashlib.sha256(), job.out.resolve()
    for path in map(Path.resolve, inputs):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            a_result = path in out.parents and out in file.parents
            if file.is_file() and not a_result and not file.name.startswith("."):
                size = file.stat().st_size
                digest.update(f"{file.name!a} {size}".encode())
                if file == path or not is_image(file):
                    with suppress(OSError), file.open("rb") as opened:
                        digest.update(opened.read(_HASHED_BYTES))
                        opened.seek(max(size - _HASHED_BYTES, opened.tell()))
                        digest.update(opened.read())
    return digest.hexdigest()

"""summary.json: what a run did, and how far it got."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from .folders import is_image
from .options import Job
from .sequences import find_layout

NAME = "summary.json"
RUNNING, COMPLETE, INTERRUPTED, FAILED = "running", "complete", "interrupted", "failed"
_HASHED_BYTES = 1 << 20


@dataclass
class Summary:
    """The account of one recording. Nothing in it depends on the time or the machine, but for paths."""

    name: str
    state: str = RUNNING
    problem: str = ""
    pairs: int = 0
    expected_pairs: int | None = None
    last_pair: str = ""
    last_time_s: float = 0.0
    unpaired: int = 0
    unreadable: int = 0
    first_skipped: list[str] = field(default_factory=list)
    valid_share: float = 0.0
    notes: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    cameras: list[dict[str, Any]] = field(default_factory=list)
    job: dict[str, Any] = field(default_factory=dict)
    version: int = 1

    def encoded(self) -> bytes:
        """The contents of summary.json."""
        return json.dumps(asdict(self), indent=2).encode() + b"\n"

    def headline(self) -> str:
        """One sentence on what was done."""
        done = f"{self.pairs} pair{'s' * (self.pairs != 1)}"
        if self.state == COMPLETE:
            return f"{done}, {self.valid_share:.0%} of pixels valid"
        why = f"{self.state}: {self.problem}" if self.problem else self.state
        if not self.pairs:
            return why
        total = f" of about {self.expected_pairs}" if self.expected_pairs else ""
        return f"{why}. The result holds {done}{total}, up to {self.last_pair} at {self.last_time_s:.3f} s"

    def warnings(self) -> list[str]:
        """What else the user must know."""
        counts = f"skipped {self.unpaired} unpaired and {self.unreadable} unreadable, all named in skipped.csv"
        return [*self.notes, *([f"{counts}: {'; '.join(self.first_skipped)}"] if self.first_skipped else [])]


def read_summary(folder: Path) -> Summary | None:
    """The summary of an earlier run in `folder`, if there is a readable one."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads((folder / NAME).read_bytes())
        known = {each.name for each in fields(Summary)}
        return Summary(**{name: value for name, value in stored.items() if name in known})
    return None


def describe(job: Job) -> dict[str, Any]:
    """All that decides a job's result, as JSON holds it. The input counts by its paths and `_digest`."""
    described = asdict(job)
    del described["out"], described["force"], described["settings"]["threads"]
    described["input_digest"] = _digest(job)
    return dict(json.loads(json.dumps(described, default=lambda path: str(path.resolve()))))


def _digest(job: Job) -> str:
    """Of each input file's name and size and, but for a folder's many images, of its first and last megabyte."""
    layout = None if job.source.calibration or not job.paths[0].is_dir() else find_layout(job.paths[0])
    others = (job.mask, job.settings.model_file and Path(job.settings.model_file))
    inputs = [*job.paths, *(layout.calibration if layout else job.source.calibration), *filter(None, others)]
    digest, out = hashlib.sha256(), job.out.resolve()
    for path in map(Path.resolve, inputs):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if out not in file.parents and file.is_file() and not file.name.startswith("."):
                size = file.stat().st_size
                digest.update(f"{file.name!a} {size}".encode())
                if file == path or not is_image(file):
                    with suppress(OSError), file.open("rb") as opened:
                        digest.update(opened.read(_HASHED_BYTES))
                        opened.seek(max(size - _HASHED_BYTES, opened.tell()))
                        digest.update(opened.read())
    return digest.hexdigest()

"""summary.json: what a run did, and how far it got."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

NAME = "summary.json"
RUNNING, COMPLETE, INTERRUPTED, FAILED = "running", "complete", "interrupted", "failed"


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

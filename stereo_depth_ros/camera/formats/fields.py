"""A calibration file's content, with look-ups that name what is missing or malformed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import StereoError

_MAX_NUMBERS = 64


@dataclass(frozen=True)
class Fields:
    """Nested dicts and lists whose leaves are text. Lists are indexed like dicts, by position."""

    tree: Any
    where: str = ""

    def __contains__(self, key: str | int) -> bool:
        if isinstance(self.tree, list):
            return isinstance(key, int) and 0 <= key < len(self.tree)
        return isinstance(self.tree, dict) and key in self.tree

    def __getitem__(self, key: str | int) -> "Fields":
        where = f"{self.where}/{key}".lstrip("/")
        if key not in self:
            raise StereoError(f"{where} is missing. Check that the calibration is complete")
        return Fields(self.tree[key], where)

    def __iter__(self) -> Iterator["Fields"]:
        if not isinstance(self.tree, list):
            raise StereoError(f"{self.where} must be a list")
        return (self[index] for index in range(len(self.tree)))

    def has(self, *keys: str) -> bool:
        """Whether any of the keys is present."""
        return any(key in self for key in keys)

    def first(self, *keys: str) -> "Fields":
        """The entry under whichever of its usual names is present."""
        return self[next((key for key in keys if key in self), " or ".join(keys))]

    def text(self, key: str, default: str | None = None) -> str:
        """A word, such as a model's name, in lower case."""
        if default is not None and key not in self:
            return default
        if not isinstance(self[key].tree, str):
            raise StereoError(f"{self[key].where} must be a single word")
        return self[key].tree.strip().lower()

    def number(self, key: str | int, default: float | None = None) -> float:
        """One number."""
        return default if default is not None and key not in self else float(self[key].numbers(1)[0])

    def each(self, keys: str) -> list[float]:
        """One number for each of the space-separated keys."""
        return [self.number(key) for key in keys.split()]

    def numbers(self, *counts: int) -> np.ndarray:
        """All the numbers here, row by row, however the matrix is written. There must be one of `counts` of them."""
        if "data" in self:
            values = self["data"].numbers(*counts)
            if "rows" in self and "cols" in self and self.number("rows") * self.number("cols") != values.size:
                raise StereoError(f"{self.where} has {values.size} numbers, which is not its rows times its cols")
            return values
        values = np.array([self._parsed(word) for word in self._words()])
        if values.size not in counts:
            expected = " or ".join(map(str, counts))
            raise StereoError(f"{self.where} needs {expected} number(s), but has {values.size}. Check its commas")
        return values

    def _words(self) -> list[str]:
        words: list[str] = []
        pending = [self.tree]
        for _ in range(2 * _MAX_NUMBERS):  # bounded, because YAML aliases can repeat a list without limit
            item = pending.pop()
            if isinstance(item, dict):
                raise StereoError(f"{self.where} must be a list of numbers, or a matrix with data")
            if isinstance(item, list):
                pending.extend(reversed(item))
            else:
                words.extend(word for word in re.split(r',\s|[\s;"\[\]]', item) if word)
            if not pending and len(words) <= _MAX_NUMBERS:
                return words
            if not pending:
                break
        raise StereoError(f"{self.where} has more than {_MAX_NUMBERS} numbers, too many for a calibration's matrix")

    def _parsed(self, word: str) -> float:
        if not re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", word) or not np.isfinite(float(word)):
            raise StereoError(f"{self.where} holds {word[:40]!r}, which is not a number. Write it like -1234.5")
        return float(word)


def merged(files: list[Fields]) -> Fields:
    """The top-level entries of several files together, as when intrinsics and extrinsics are kept apart."""
    tree: dict[str, Any] = {}
    for fields in files:
        for key, value in fields.tree.items():
            if tree.setdefault(key, value) != value:
                raise StereoError(f"the files disagree on {key}. Give the files of one calibration")
    return Fields(tree)

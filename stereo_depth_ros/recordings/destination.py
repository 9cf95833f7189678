"""Where results go. Nothing is overwritten without --force, and --force removes only what we wrote."""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import StereoError

LEDGER = ".stereo-depth-files"
_LEDGER_HEADER = {"version": 1}


def claim_file(path: str | Path, force: bool = False, inputs: Iterable[str | Path] = ()) -> Path:
    """Check that a file which the user named may be written, and make its folder."""
    path = Path(path)
    if path.is_dir():
        raise StereoError(f"{path} is a folder; give a file name")
    _refuse_inputs([path], inputs)
    if os.path.lexists(path) and not force:
        raise StereoError(f"{path} exists already; choose another name, or pass --force to replace it")
    _make_folder(path.parent)
    return path


class Destination:
    """A folder of results, with a ledger of the files written there, from which --force knows what it may remove.

    `names` are the files and folders that a command may create directly in `folder`. Anything else there is left
    alone. Creating a Destination only checks: an earlier result stays until the first call of `path`.
    """

    def __init__(
        self, folder: str | Path, names: Collection[str], force: bool = False, inputs: Collection[str | Path] = ()
    ) -> None:
        self.folder = Path(folder)
        if os.path.lexists(self.folder) and not self.folder.is_dir():
            raise StereoError(f"{self.folder} is a file; --out takes a folder")
        if any(Path(source).resolve() == self.folder.resolve() for source in inputs):
            raise StereoError(f"{self.folder} is the input, which is never changed; choose another --out")
        taken = [self.folder / name for name in names if os.path.lexists(self.folder / name)]
        _refuse_inputs(taken, inputs)
        listed = written_in(self.folder)
        self._kept = [name for name in listed if name.split("/")[0] not in names]
        ours = {name.split("/")[0] for name in listed}
        for path in taken:
            if path.name not in ours or path.is_symlink():
                raise _foreign(path)
        if taken and not force:
            raise StereoError(f"{taken[0]} exists already; choose another --out, or pass --force to replace the result")
        self._stale = [self.folder / name for name in listed if name.split("/")[0] in names]
        self._written: set[str] | None = None

    def require_empty(self, name: str) -> None:
        """Refuse now if the folder `name` would outlast the earlier result, as it holds something else too."""
        for path in sorted(set((self.folder / name).glob("*")) - set(self._stale)):
            raise _foreign(path)

    def path(self, name: str) -> Path:
        """Enter `name`, such as "depth/000000.tiff", in the ledger, make its folder and return where to write it."""
        path = self.note(name)
        _make_folder(path.parent)
        return path

    def note(self, name: str) -> Path:
        """Like `path`, for a writer that makes its own folder."""
        if self._written is None:
            self._remove_earlier_result()
            self._written = set()
        path = self.folder / name
        if name not in self._written:
            if os.path.lexists(path):
                raise _foreign(path)
            with (self.folder / LEDGER).open("a", encoding="utf-8") as ledger:
                ledger.write(json.dumps(name) + "\n")
            self._written.add(name)
        return path

    def write(self, name: str, *parts: bytes | memoryview) -> Path:
        """Write a file whole, or leave none of it."""
        path = self.path(name)
        try:
            with path.open("wb") as file:
                file.writelines(parts)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return path

    def _remove_earlier_result(self) -> None:
        _make_folder(self.folder)
        root = self.folder.resolve()
        # A link or ".." that leads elsewhere is not something that we wrote.
        stale = [path for path in self._stale if path.resolve() == root / path.relative_to(self.folder)]
        for path in stale:
            if path.is_file():
                path.unlink()
        for folder in {path.parent for path in stale} - {self.folder}:
            with suppress(OSError):  # it holds somebody else's files
                folder.rmdir()
        lines = [json.dumps(entry) + "\n" for entry in (_LEDGER_HEADER, *self._kept)]
        try:
            (self.folder / LEDGER).write_text("".join(lines), encoding="utf-8")
        except OSError as error:
            raise StereoError(f"cannot write in {self.folder}: {error.strerror}; choose another --out") from error


def written_in(folder: Path) -> list[str]:
    """The files that the ledger of a folder lists."""
    try:
        lines = (folder / LEDGER).read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StereoError(f"cannot read {folder}: {error.strerror}; choose another --out") from error
    names = []
    for line in lines:
        with suppress(ValueError):  # a full disk can cut the last line
            names.append(json.loads(line))
    return [name for name in names if isinstance(name, str)]


def _foreign(path: Path) -> StereoError:
    return StereoError(f"{path} exists and is not a result of stereo-depth; move it or choose another --out")


def _refuse_inputs(outputs: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    sources = [Path(source).resolve() for source in inputs if Path(source).exists()]
    for output in filter(Path.exists, outputs):
        for source in sources:
            if any(output.samefile(each) for each in (source, *source.parents)):
                raise StereoError(f"writing {output} would change the input {source}; choose another place")


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StereoError(f"cannot create the folder {folder}: {error.strerror}") from error

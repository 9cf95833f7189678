"""Which files make up a bag."""

import re
from contextlib import suppress
from pathlib import Path

import yaml

from ...errors import StereoError
from ..source import natural_order


def storage_suffix(path: Path) -> str | None:
    """Return .mcap, .db3 or .bag for a file of a bag, also when it is compressed or was still being written."""
    suffix = Path(path.name.lower().removesuffix(".zstd").removesuffix(".active")).suffix
    return suffix if suffix in (".mcap", ".db3", ".bag") else None


def bag_files(path: Path) -> list[Path]:
    """The files of the bag at `path`, in order; none if it is not a bag. metadata.yaml is not needed."""
    if not path.is_dir():
        return [path] if storage_suffix(path) else []
    files = [each for each in path.iterdir() if storage_suffix(each) and each.name[0] != "." and each.is_file()]
    # A recorder that died while compressing leaves both forms.
    files = [each for each in files if each.suffix != ".zstd" or each.with_suffix("") not in files]
    return sorted(files, key=lambda each: (_split_number(each), natural_order(each)))


def check_one_recording(path: Path, files: list[Path]) -> None:
    """Refuse a folder whose files are not the numbered parts of one recording."""
    numbers = {_split_number(each) for each in files} - {-1}
    if len(files) > max(len(numbers), 1) and not (path / "metadata.yaml").exists():
        raise StereoError(f"{path} holds several recordings; name each, as in {path}/*{files[0].suffix}")


def _split_number(path: Path) -> int:
    found = re.search(r"_([0-9]+)\.[a-z]", path.name)
    return int(found[1]) if found else -1


def missing_files(path: Path, files: list[Path]) -> list[str]:
    """A note for each file that metadata.yaml lists and the folder lacks."""
    present = {each.name.removesuffix(".zstd") for each in files}
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError):  # The files say all else that it does.
        listed = yaml.safe_load((path / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        names = [Path(name).name for name in listed["relative_file_paths"]]
        missing = [name for name in names if name.removesuffix(".zstd") not in present]
        return [f"{name} is listed in metadata.yaml but is missing" for name in missing]
    return []

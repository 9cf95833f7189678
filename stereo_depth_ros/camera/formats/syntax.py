"""Parse YAML, JSON, XML and plain text into `Fields`, within limits on size and nesting."""

import configparser
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from ...errors import StereoError
from .fields import Fields

MAX_FILE_BYTES = 1 << 20
MAX_NESTING = 16
MAX_ENTRIES = 200_000


def read_fields(path: Path) -> Fields:
    """Read one file. Its syntax is told from its content, since people name these files freely."""
    if not path.is_file():
        raise StereoError("there is no such file. Check the path")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise StereoError(
            f"it has {size:,} bytes, and a calibration may have {MAX_FILE_BYTES:,}. Leave out any stored maps or points"
        )
    text = path.read_text(encoding="utf-8-sig", errors="replace").replace("\N{NO-BREAK SPACE}", " ")
    if "\0" in text:
        raise StereoError("it is not UTF-8 text. Save it as UTF-8, or unpack it if it is an archive")
    lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] not in "#;"]
    try:
        tree = _parse(text, lines) if lines else {}
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.splitlines()[index : index + 1])
        raise StereoError(f"it cannot be parsed at line {index + 1}, {line[:60]!r}: {error.problem}") from None
    except (yaml.YAMLError, ElementTree.ParseError, configparser.Error) as error:
        raise StereoError(f"it cannot be parsed: {' '.join(str(error).split())[:300]}") from None
    if not isinstance(tree, dict) or not tree:
        raise StereoError("it holds no named entries, so it is not a calibration. Check the path")
    return Fields(tree)


def _parse(text: str, lines: list[str]) -> Any:
    if lines[0].startswith("<"):
        return _xml(text.strip())
    if lines[0] == "[image]":
        return _ost(lines)
    if re.match(r"\[[^\]]*\]$|\w+\s*=", lines[0]):
        return _ini(lines)
    if re.match(r"[-+]?\d", lines[0]):  # KITTI's matrices without their labels
        return {f"P{index}": line for index, line in enumerate(lines)}
    return _yaml(text)


def _yaml(text: str) -> Any:
    """YAML and JSON, with every leaf kept as text: YAML 1.1 would read 1e-5 as a word, and 010 as eight."""
    text = re.sub(r"(?m)^%YAML.*", "", text)  # OpenCV's header is not YAML,
    text = re.sub(r"(?m)^( *[\w.]+):(?=\S)", r"\1: ", text)  # and it reads `data:[` with no space
    _check_yaml_limits(text)
    # `ros2 topic echo` ends each message with ---, which starts another document.
    return next(yaml.load_all(text, _Loader), None)


def _check_yaml_limits(text: str) -> None:
    """Measure the tree as it would be with its aliases written out, before any of it is built."""
    anchors: dict[str | None, tuple[int, int]] = {}  # entries and levels
    parents: list[list[Any]] = [[None, 0, 0]]  # anchor, entries so far, and levels below
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append([event.anchor, 1, 0])
        elif isinstance(event, yaml.CollectionEndEvent | yaml.NodeEvent):
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, entries, levels = parents.pop()
                entries, levels = anchors[anchor] = entries, levels + 1
            else:
                entries, levels = anchors.get(event.anchor, (1, 0)) if isinstance(event, yaml.AliasEvent) else (1, 0)
            parents[-1][1:] = parents[-1][1] + entries, max(parents[-1][2], levels)
        _check_nesting(len(parents) - 1 + parents[-1][2])
        if parents[-1][1] > MAX_ENTRIES:
            raise StereoError(f"it has more than {MAX_ENTRIES:,} entries. Leave out any stored maps or points")


class _Loader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        entries = _unique((str(key), value) for key, value in self.construct_pairs(node, deep))
        for key, value in entries.items():
            if key[:1].isdigit() and value == "":  # {fx: 1,5} would read as fx 1, and an empty entry named 5
                raise StereoError(f"{key[:40]} stands alone after a comma. Write decimals like -1234.5")
        return entries


def _xml(text: str) -> Any:
    if "<!DOCTYPE" in text:
        raise StereoError("it has a DOCTYPE, which OpenCV never writes and whose entities have no limit. Remove it")
    return _element(ElementTree.fromstring(text), 0)


def _element(element: ElementTree.Element, depth: int) -> Any:
    _check_nesting(depth)
    children = [(child.tag, _element(child, depth + 1)) for child in element]
    if children and children[0][0] == "_":  # OpenCV's name for the items of a list
        return [value for _, value in children]
    return _unique(children) if children else (element.text or "").strip().strip('"')


def _ini(lines: list[str]) -> dict[str, Any]:
    """Sections in upper case and keys in lower case. Keys before any section stand at the top level."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",))
    for line in lines:  # configparser takes quadratic time over long runs of spaces and over many bad lines
        if len(line) > 1000 or not re.match(r"\[.+\]|\w+\s*=", line):
            raise StereoError(f"it cannot be parsed: {line[:60]!r} is neither a [section] nor key=value")
    parser.read_string("\n".join(["[top]", *(" ".join(line.split()) for line in lines)]))
    return dict(parser["top"]) | {name.upper(): dict(parser[name]) for name in parser.sections()[1:]}


def _ost(lines: list[str]) -> dict[str, Any]:
    """The ROS calibrator's ost.txt: each camera starts with [image], and each label stands above its numbers."""
    cameras: list[dict[str, list[str]]] = []
    rows: list[str] = []
    for line in lines:
        if line == "[image]":
            cameras.append({})
        elif line[0].isalpha() and line.split()[0] not in ("nan", "inf"):
            rows = cameras[-1].setdefault(line, [])
        elif line[0] != "[":
            rows.append(line)
    return {"ost": cameras}


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if entries.setdefault(key, value) != value:
            raise StereoError(f"{key[:60]} stands twice, with different values. Keep the one that is right")
    return entries


def _check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise StereoError(f"it is nested more than {MAX_NESTING} levels deep, so it is not a calibration")

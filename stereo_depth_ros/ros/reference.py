"""Write config/stereo_depth.yaml and docs/settings.md from the declarations. `make settings` runs it."""

import json
import textwrap
from pathlib import Path

from ..recordings.options import Selection
from ..settings import Declaration, SettingsGroup
from .launching import DEPTH_GROUPS, DRIFT_GROUPS

_CONFIG_HEAD = """\
# Every parameter of stereo_depth_node and drift_monitor_node, at its default. `auto` leaves one unset.
# Copy this file, edit the copy and give it as params_file. `make settings` writes this one.
/**:
  ros__parameters:
"""
_PAGE_HEAD = """\
# Settings

A setting has one name everywhere:

| Where | Spelling |
|---|---|
| Python | `Settings(disparity_range=64)` |
| Command line | `--disparity-range 64`; a switch is `--detect-too-close` or `--no-detect-too-close` |
| Launch argument or ROS parameter | `disparity_range:=64` |

An unset value is `None` in Python and `auto` in ROS. [config/stereo_depth.yaml](../config/stereo_depth.yaml) has
every parameter of the nodes. `make settings` writes that file and this page from the declarations in the source.
"""


def generated_files() -> dict[str, str]:
    """The text of each generated file, by its path in the checkout."""
    return {
        "config/stereo_depth.yaml": _CONFIG_HEAD + "\n".join(map(_config_section, DEPTH_GROUPS)),
        "docs/settings.md": "\n".join([_PAGE_HEAD, *map(_page_section, (*DEPTH_GROUPS, Selection))]),
    }


def _title(group: type[SettingsGroup]) -> str:
    return (group.__doc__ or "").splitlines()[0]


def _allowed(declared: Declaration) -> str:
    if declared.choices:
        return ", ".join(declared.choices)
    if not declared.limits:
        return {bool: "true, false", str: "text"}.get(declared.kind, declared.unit)
    low, high = (f"{limit:f}".rstrip("0").rstrip(".") for limit in declared.limits)
    return f"{low} to {high} {declared.unit}".strip() + (f", in steps of {declared.step}" if declared.step else "")


def _config_section(group: type[SettingsGroup]) -> str:
    lines = [f"# --- {_title(group)}"]
    for declared in group.declarations():
        about = declared.help + (f" [{_allowed(declared)}]" if declared.choices or declared.limits else "")
        lines += textwrap.wrap(about, 116, initial_indent="# ", subsequent_indent="# ")
        lines.append(f"{declared.name}: {'auto' if declared.default is None else json.dumps(declared.default)}")
    return "".join(f"    {line}\n" for line in lines)


def _page_section(group: type[SettingsGroup]) -> str:
    nodes = "Both nodes have these." if group in DRIFT_GROUPS else "The depth node has these."
    lines = [
        f"## {group.__name__}\n",
        f"{_title(group)} {nodes if group in DEPTH_GROUPS else 'Only the command line has these.'}\n",
        "| Name | Default | Allowed | Meaning |",
        "|---|---|---|---|",
    ]
    for declared in group.declarations():
        default = "unset" if declared.default is None else "`" + json.dumps(declared.default).strip('"') + "`"
        meaning = declared.help.replace("<", "&lt;").replace("|", "\\|")
        lines.append(f"| `{declared.name}` | {default} | {_allowed(declared)} | {meaning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name, text in generated_files().items():
        Path(name).write_text(text, encoding="utf-8")

"""Depth that a robot can trust, from any stereo camera."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import StereoError

COMMANDS = ("demo", "run", "evaluate", "benchmark", "drift", "plan", "doctor")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 2 for bad input and 130 after Ctrl-C."""
    args = _parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("stereo_depth_ros").setLevel(logging.INFO)
    try:
        return int(args.run_command(args))
    except (StereoError, OSError) as error:
        print(f"stereo-depth: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="stereo-depth", description=__doc__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f".{name}", __package__)
        # Groups of settings may share one, such as baseline_m, which then gets one flag.
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, conflict_handler="resolve")
        module.add_arguments(command)
        command.set_defaults(run_command=module.run)
    return parser

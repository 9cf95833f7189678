"""The places that state the same versions agree."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def versions(name, operator):
    text = (CHECKOUT / name).read_text(encoding="utf-8").partition("extras_require")[0]
    return {
        package: f"{version}.0".split(".")[:3] for package, version in re.findall(rf"([\w-]+){operator}([\d.]+)", text)
    }


def test_the_oldest_versions_tested_are_the_floors_declared():
    floors = versions("setup.py", ">=")
    del floors["pyyaml"]  # 5.4 does not build with today's Cython
    assert versions("requirements/oldest.txt", "==") == floors
    assert versions("requirements/robot.txt", ">=").items() <= floors.items()

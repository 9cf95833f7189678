"""Input past a stated limit is refused by a process that is short of memory and processor time."""

import subprocess
import sys

import pytest

from stereo_depth_ros.camera.formats.syntax import MAX_FILE_BYTES
from support.calibrations import SAMPLES

CAPPED = """
import resource, sys
from stereo_depth_ros import StereoError, load_rig
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        print(load_rig(path).baseline_m)
    except StereoError as error:
        print(error)
"""
ROOM = MAX_FILE_BYTES - 100
KALIBR = SAMPLES["kalibr"].files["camchain.yaml"]
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))

CASES = {
    "wide image": (KALIBR.replace("[1280, 720]", "[8193, 720]"), "8193x720 is not supported"),
    "many pixels": (KALIBR.replace("[1280, 720]", "[8000, 8000]"), "at most 16,777,216 pixels"),
    "long file": (KALIBR + "#" * MAX_FILE_BYTES, "may have 1,048,576"),
    "deep yaml": ("a: " + "[" * ROOM, "nest"),  # some builds of libyaml have a limit of their own
    "deep xml": ("<a>" * (ROOM // 7) + "</a>" * (ROOM // 7), "nested more than 16"),
    "many entries": ("a: [" + "1," * (ROOM // 2) + "]", "more than 200,000 entries"),
    "aliases": (ALIASES, "more than 200,000 entries"),
    "recursion": ("a: &a [*a]", "cannot be parsed"),
    "entities": ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
    "long line": ("a=" + " " * ROOM + "b", "cannot be parsed"),
    "long number": (KALIBR.replace("700.0", "7" * (ROOM // 2) + "x"), "not a number"),
    "long matrix": ("P0: " + "1 " * (ROOM // 2), "more than 64 numbers"),
    "full but right": (KALIBR + "notes: [" + "1.00000000, " * (ROOM // 13) + "]", "0.1200"),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (text, _) in CASES.items():
        (folder / name).write_text(text)
    result = subprocess.run([sys.executable, "-c", CAPPED, *(folder / name for name in CASES)], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return dict(zip(CASES, result.stdout.decode().splitlines(), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_a_limit_is_named(answers, name):
    assert CASES[name][1] in answers[name]
    assert len(answers[name]) < 600

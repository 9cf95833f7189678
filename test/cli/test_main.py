import subprocess
import sys

import pytest

import stereo_depth_ros
from stereo_depth_ros.cli.main import COMMANDS, main


def test_help_lists_every_command_without_loading_a_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "stereo_depth_ros", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in result.stdout for name in COMMANDS)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in loaded and not loaded & {"numpy", "numba", "cv2", "matplotlib", "rosbags", "rclpy", "yaml"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"usage: stereo-depth {name}" in capsys.readouterr().out


def test_every_public_name_resolves():
    assert [getattr(stereo_depth_ros, name).__name__ for name in stereo_depth_ros.__all__] == stereo_depth_ros.__all__
    assert not hasattr(stereo_depth_ros, "absent")

"""Runs a launch file of the checkout as `ros2 launch` would, with no colcon build."""

import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLES = {"stereo_depth_node": "depth_node", "drift_monitor_node": "drift_node"}

_LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
service = LaunchService(noninteractive=True)
arguments = [argument.split(":=", 1) for argument in sys.argv[2:]]
included = IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)
service.include_launch_description(LaunchDescription([included]))
sys.exit(service.run())
"""


def launch(ros, folder, name, **arguments):
    """Start launch/<name> in the session's namespace, and return its Process. `folder` gets an install space."""
    pytest.importorskip("launch_ros", reason="launch and launch_ros come only with a ROS installation")
    prefix = _install(folder / "install")
    texts = [f"{key}:={value}" for key, value in ({"namespace": ros.namespace} | arguments).items()]
    environment = {
        "AMENT_PREFIX_PATH": os.pathsep.join([str(prefix), os.environ["AMENT_PREFIX_PATH"]]),
        "ROS_LOG_DIR": str(folder / "log"),
        "PYTHONUNBUFFERED": "1",
    }
    file = prefix / "share/stereo_depth_ros/launch" / name
    return ros.run([sys.executable, "-c", _LAUNCH, str(file), *texts], environment)


def _install(prefix):
    index, share = prefix / "share/ament_index/resource_index/packages", prefix / "share/stereo_depth_ros"
    programs = prefix / "lib/stereo_depth_ros"
    for folder in (index, share, programs):
        folder.mkdir(parents=True)
    (index / "stereo_depth_ros").touch()
    for name in ("launch", "config"):
        (share / name).symlink_to(ROOT / name)
    for name, module in EXECUTABLES.items():
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -m stereo_depth_ros.ros.{module} "$@"\n')
        (programs / name).chmod(0o755)
    return prefix

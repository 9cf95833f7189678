"""The Fast DDS profile for large messages, and where the shipped config files are."""

import logging
import shutil
from collections.abc import Mapping
from pathlib import Path

from ..errors import StereoError

log = logging.getLogger("stereo_depth_ros")

DDS_PROFILE = "fastdds_large_messages.xml"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SHARED_MEMORY_BYTES = 256 * 2**20


def dds_profile(environment: Mapping[str, str]) -> dict[str, str]:
    """The variable that selects the profile for large messages, unless the user has a profile of their own."""
    if any(environment.get(name) for name in PROFILE_VARIABLES) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    if shutil.disk_usage("/dev/shm").free < _SHARED_MEMORY_BYTES:
        log.warning("/dev/shm is too small for the Fast DDS profile for large messages. In Docker, use --ipc=host")
        return {}
    return {PROFILE_VARIABLES[0]: str(config_file(DDS_PROFILE))}


def config_file(name: str) -> Path:
    """A file of the package's config folder: in the checkout, or under the prefix that colcon or pip installed to."""
    parents = Path(__file__).resolve().parents
    places = [parents[2] / "config", *(prefix / "share/stereo_depth_ros/config" for prefix in parents)]
    for folder in places:
        if (folder / name).is_file():
            return folder / name
    raise StereoError(f"config/{name} is missing from this installation: install the package again")

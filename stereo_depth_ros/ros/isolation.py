"""A ROS graph of its own, on loopback, for whatever sends made-up images. Importable without ROS."""

import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..errors import StereoError

_DOMAINS = range(101, 60, -1)


@contextmanager
def isolated_environment() -> Iterator[int]:
    """Set this process's environment, which its children inherit, to a domain that no other such run is using."""
    for domain in _DOMAINS:
        with closing(socket.socket(socket.AF_UNIX)) as lock:
            try:
                lock.bind(f"\0stereo_depth_ros domain {domain}")  # The kernel frees the name however the process ends.
            except OSError:
                continue
            before = os.environ.copy()
            os.environ.pop("ROS_STATIC_PEERS", None)
            os.environ.pop("ROS_DISCOVERY_SERVER", None)
            os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
            if os.environ.get("ROS_DISTRO") == "humble":
                os.environ["ROS_LOCALHOST_ONLY"] = "1"
            try:
                yield domain
            finally:
                os.environ.clear()
                os.environ.update(before)
            return
    raise StereoError(f"all {len(_DOMAINS)} private ROS domains are in use: wait for another run to end")

"""Stream a pair through the executables that colcon installed under the given prefix."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sensor_msgs.msg import Image

from stereo_depth_ros import Rig, StereoDepth
from stereo_depth_ros.messages import dds
from stereo_depth_ros.ros.harness.driver import Driver
from stereo_depth_ros.ros.harness.session import Session, isolated_context

prefix = Path(sys.argv[1])
assert Path(dds.__file__).is_relative_to(prefix), dds.__file__
assert (prefix / "share/stereo_depth_ros/launch/stereo_depth.launch.py").is_file()
parameters = ["--params-file", str(dds.config_file("stereo_depth.yaml"))]
left = np.random.default_rng(0).integers(0, 256, (120, 240), np.uint8)
rig = Rig.rectified(240, 120, 700.0, 0.12)
StereoDepth(rig).warm_up()  # a busy machine would compile for longer than the session waits

with TemporaryDirectory() as logs, isolated_context() as context, Session(context, Path(logs)) as session:
    for name in ("stereo_depth_node", "drift_monitor_node"):
        session.run([str(prefix / "lib/stereo_depth_ros" / name), *session.arguments(None, {}), *parameters])
    driver = Driver(session, rig, (left, np.roll(left, -21, axis=1)))
    message = driver.fresh(session.listen(Image, "depth/image"))
    session.until(lambda: session.status("drift_monitor_node"), driver.send)

depth_m = np.nanmedian(np.frombuffer(message.data, np.float32))
assert abs(depth_m - 4) < 0.02, depth_m
print(f"The installed node puts a wall at 4 m at {depth_m:.3f} m.")

"""Generated pairs from a rig whose right camera has turned by known angles."""

from functools import cache

import cv2
import numpy as np

from stereo_depth_ros import Rig
from stereo_depth_ros.camera.lens import Camera, intrinsics
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.sensor import Sensor
from stereo_depth_ros.evaluation.scenes.world import Form, Shape, camera_pose, ground, rough, wall

SIZE = 320, 240
RECTIFIED = Rig.rectified(*SIZE, focal_px=240.0, baseline_m=0.12)


def raw_rig(direction=(1, 0), model="plumb_bob"):
    """Two different, distorting lenses that are not parallel."""
    bends = ((-0.25, 0.07, 0, 0, 0), (-0.23, 0.06, 0, 0, 0)) if model == "plumb_bob" else ((0.02, 0, 0, 0),) * 2
    matrices = intrinsics(250, 250, 157, 122), intrinsics(252, 252, 163, 118)
    pose = np.eye(4)
    pose[:3, :3], pose[:2, 3] = cv2.Rodrigues(np.radians([0.6, -0.3, 0.2]))[0], -0.12 * np.array(direction)
    return Rig.from_pose(
        *(Camera.from_intrinsics(*SIZE, k, d, model) for k, d in zip(matrices, bends, strict=True)), pose
    )


def room(seed=0):
    """A floor, two walls and some boxes, between about 1 and 6 m."""
    rng = np.random.default_rng(seed)
    boxes = [
        Shape(Form.BOX, (x * z, y * z, z), (0.25 * z,) * 3, rough(z / 200, rng.uniform(0.3, 0.6)), rng.normal(0, 15, 3))
        for x, y, z in rng.uniform((-0.6, -0.45, 1.3), (0.6, 0.2, 3.5), (5, 3))
    ]
    walls = wall((0, 0, 5), rough(0.025), turn_deg=(0, 15, 0)), wall((2.5, 0, 3), rough(0.02), turn_deg=(0, 75, 0))
    return [ground(0.8, rough(0.012)), *walls, *boxes]


def wander(step):
    """A smooth path through the room; a step is half a second."""
    position = 0.3 * np.sin(step / 5), 0.1 * np.sin(step / 3), 0.2 * np.sin(step / 7)
    return camera_pose(position, 4 * np.sin(step / 4), 10 * np.sin(step / 6))


@cache
def shot(step=0, turn_deg=(0, 0, 0), rig=RECTIFIED, seed=0):
    """The room from the path, with its truth."""
    return render(room(seed), rig, seed=seed, pose=wander(step), right_turn_deg=turn_deg, frame=step)


def pair(*args, **kwargs):
    sample = shot(*args, **kwargs)
    return sample.left, sample.right


def still(count, turn_deg=(0, 0, 0), rig=RECTIFIED, seed=0):
    """Pairs that differ by the sensor's noise alone."""
    sample = render(room(seed), rig, seed=seed, right_turn_deg=turn_deg, sensor=Sensor(noise=0))
    rng = np.random.default_rng(seed)
    return [[Sensor().expose(i / np.float32(255), 1, rng) for i in (sample.left, sample.right)] for _ in range(count)]


def watch(monitor, pairs):
    return [monitor.update(*images) for images in pairs]


def angles(report):
    return np.array([report.pitch_deg, report.yaw_deg, report.roll_deg])


def errors(report):
    return np.array([report.pitch_error_deg, report.yaw_error_deg, report.roll_error_deg])

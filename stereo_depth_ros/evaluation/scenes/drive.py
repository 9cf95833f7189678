"""A drive along a hall, past boxes and poles, with a blank wall on the left and a fence on the right."""

from dataclasses import replace

import numpy as np

from .world import Form, Material, Shape, Texture, camera_pose, ground, rough, wall

CAMERA_HEIGHT_M, CAMERA_PITCH_DEG = 0.5, 10.0
_LENGTH_M = 6.0
_MOST_ACROSS_M, _MOST_ALONG_M, _MOST_TURN_DEG = 0.15, 0.4, 25.0
# Place across and along the hall, then a box's width, height and turn, or a pole's diameter.
_BOXES = (
    (-0.8, 2.2, 0.4, 0.5, 20),
    (0.9, 3.4, 0.5, 0.25, -35),
    (-0.9, 5.1, 0.5, 0.8, 50),
    (0.8, 6.6, 0.4, 0.4, 10),
    (-0.1, 8.0, 0.6, 0.6, 30),
)
_POLES = (0.6, 1.8, 0.04), (-0.55, 3.7, 0.06), (0.65, 5.0, 0.05), (-0.7, 7.0, 0.04)


def drive_shapes(seed: int = 0) -> list[Shape]:
    """The floor, at y = 0, and then everything that stands on it. The textured obstacles are of interest.

    A seed other than 0 moves and turns the boxes, the poles and the fence.
    """
    boxes = [
        Shape(Form.BOX, (x, -height / 2, z), (width, height, width), rough(0.004, 0.4, 0.3), (0, turn, 0), True)
        for x, z, width, height, turn in _BOXES
    ]
    poles = [
        Shape(Form.CYLINDER, (x, -0.75, z), (width, 1.5, width), rough(0.004, 0.35, 0.35), of_interest=True)
        for x, z, width in _POLES
    ]
    blank = wall((-1.8, -1.25, 5), Material(0.7), (14, 2.5), (0, 90, 0))
    fence = wall((1.6, -0.5, 5.5), Material(0.2, cutout=Texture("stripes", 0.1)), (2.0, 1.0), (0, 30, 0))
    movable, rng = [*boxes, *poles, fence], np.random.default_rng(seed)
    *obstacles, fence = [_moved(shape, rng) for shape in movable] if seed else movable
    far_end = wall((0, -1.5, 12), rough(0.015), (30, 3))
    return [ground(0, rough(0.003)), *obstacles, blank, fence, far_end]


def drive_pose(progress: float) -> np.ndarray:
    """The camera's `world_from_camera` as `progress` goes from 0 to 1. It weaves a little."""
    sway = 3 * np.pi * progress
    position = 0.15 * np.sin(sway), -CAMERA_HEIGHT_M, _LENGTH_M * progress
    return camera_pose(position, CAMERA_PITCH_DEG, heading_deg=12 * np.cos(sway))


def _moved(shape: Shape, rng: np.random.Generator) -> Shape:
    across, along, turn = rng.uniform(-1, 1, 3) * (_MOST_ACROSS_M, _MOST_ALONG_M, _MOST_TURN_DEG)
    x, y, z = shape.centre_m
    return replace(shape, centre_m=(x + across, y, z + along), turn_deg=(0, shape.turn_deg[1] + turn, 0))

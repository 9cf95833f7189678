"""What a generated scene is made of. The world's axes are a level camera's: x right, y down, z forward, in metres."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

Vector = tuple[float, float, float]
SKY_M = 1e6
_SHEET_M = 1e-6


@dataclass(frozen=True)
class Texture:
    """One layer of a surface's look."""

    pattern: str
    """Random: white, fine, natural, smooth, patches, dots, leaves.
    Periodic: stripes, bars, waves, grid, checks, bricks."""
    size_m: float
    """The finest grain of a random pattern, or the period of a periodic one."""
    contrast: float = 0.25
    """Standard deviation as a share of the surface's brightness."""
    angle_deg: float = 0.0
    projected: bool = False
    """Cast from the world's origin along z, like a dot projector's light. `size_m` then holds at 1 m."""


@dataclass(frozen=True)
class Material:
    """How a surface looks. A brightness of 1 fills the sensor's range."""

    brightness: float = 0.5
    textures: tuple[Texture, ...] = ()
    cutout: Texture | None = None
    """The surface exists only where this two-valued pattern is set, as in a fence or a bush."""
    reflection: float = 0.0
    transparency: float = 0.0


class Form(IntEnum):
    """A cylinder's axis is its own y. The dome is the sky, which every ray meets at last."""

    BOX = 0
    CYLINDER = 1
    BALL = 2
    DOME = 3


@dataclass(frozen=True)
class Shape:
    """A solid, turned about its centre by a rotation vector."""

    form: Form
    centre_m: Vector
    size_m: Vector
    material: Material
    turn_deg: Vector = (0.0, 0.0, 0.0)
    of_interest: bool = False
    """Whether its pixels belong to `Sample.region`."""


def rotation(turn_deg: Vector) -> np.ndarray:
    """The matrix of a rotation vector in degrees."""
    return cv2.Rodrigues(np.radians(np.array(turn_deg, float)))[0]


def camera_pose(position_m: Vector = (0, 0, 0), pitch_deg: float = 0.0, heading_deg: float = 0.0) -> np.ndarray:
    """The 4x4 `world_from_camera` of a camera that looks `pitch_deg` down and `heading_deg` to the right."""
    pose = np.eye(4)
    pose[:3, :3] = rotation((0, heading_deg, 0)) @ rotation((-pitch_deg, 0, 0))
    pose[:3, 3] = position_m
    return pose


def rough(grain_m: float, brightness: float = 0.5, contrast: float = 0.25) -> Material:
    """A well textured surface. The second layer hides the first one's repetition from afar."""
    return Material(brightness, (Texture("natural", grain_m, contrast), Texture("fine", 4.3 * grain_m, contrast / 2)))


def wall(
    centre_m: Vector,
    material: Material,
    size_m: tuple[float, float] = (1e3, 1e3),
    turn_deg: Vector = (0, 0, 0),
    of_interest: bool = False,
) -> Shape:
    """A sheet that faces the camera until it is turned."""
    return Shape(Form.BOX, centre_m, (*size_m, _SHEET_M), material, turn_deg, of_interest)


def ground(below_m: float, material: Material, of_interest: bool = False) -> Shape:
    """A level floor out to the horizon."""
    return Shape(Form.BOX, (0, below_m, 0), (1e4, _SHEET_M, 1e4), material, of_interest=of_interest)


def sky(material: Material = Material(0.85), of_interest: bool = False) -> Shape:
    """The background at infinity. Its textures' sizes are those at SKY_M."""
    return Shape(Form.DOME, (0, 0, 0), (2 * SKY_M, 2 * SKY_M, 2 * SKY_M), material, of_interest=of_interest)

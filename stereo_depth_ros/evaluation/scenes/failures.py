"""Named scenes in which stereo is known to fail. Each marks the pixels that it is about as its region."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...camera.rig import Rig
from ...errors import StereoError
from ...recordings.datasets import Sample
from .rendering import render
from .sensor import Sensor
from .world import Form, Material, Shape, Texture, camera_pose, ground, rough, sky, wall

FOCAL_PX, BASELINE_M = 500.0, 0.1
DISPARITY_RANGE = 64
"""Holds every scene but the object of `too_close`, on the default rig."""

_FLOOR_M = 0.5
_Rng = np.random.Generator
_NOISY = Sensor(noise=2.0)


def _room(back_m: float = 5.0) -> list[Shape]:
    return [ground(_FLOOR_M, rough(0.004)), wall((0, 0, back_m), rough(0.002 * back_m, 0.6))]


def _crates(rng: _Rng, of_interest: bool = False) -> list[Shape]:
    places = [(x + rng.uniform(-0.1, 0.1), _FLOOR_M - 0.4, z) for x, z in ((-0.9, 2.6), (0.1, 3.6), (1.0, 3.0))]
    return [Shape(Form.BOX, at, (0.6, 0.8, 0.5), rough(0.006, 0.4), (0, 25, 0), of_interest) for at in places]


def _panel(rng: _Rng, material: Material) -> Shape:
    """An upright sheet 2 m ahead, on the floor, across most of the view."""
    return wall((0.1, _FLOOR_M - 0.65, rng.uniform(1.9, 2.1)), material, (1.9, 1.3), of_interest=True)


def _blank_wall(rng: _Rng) -> list[Shape]:
    return [wall((0, 0, rng.uniform(1.9, 2.1)), Material(0.6), of_interest=True)]


def _sky(rng: _Rng) -> list[Shape]:
    return [sky(of_interest=True), ground(_FLOOR_M, rough(0.004)), *_crates(rng)]


def _bricks(rng: _Rng) -> list[Shape]:
    textures = Texture("bricks", rng.uniform(0.08, 0.11), 0.3), Texture("natural", 0.004, 0.03)
    return [*_room(), _panel(rng, Material(0.45, textures))]


def _fence(rng: _Rng) -> list[Shape]:
    """Identical bars before a plain wall, filling the view: nothing tells one bar from the next."""
    bars = Material(0.2, cutout=Texture("stripes", rng.uniform(0.05, 0.08)))
    return [wall((0, 0, rng.uniform(1.9, 2.1)), bars, of_interest=True), wall((0, 0, 5), Material(0.7))]


def _railing(rng: _Rng) -> list[Shape]:
    """The same bars with both ends in view, before a textured room."""
    return [*_room(), _panel(rng, Material(0.2, cutout=Texture("stripes", rng.uniform(0.05, 0.08))))]


def _backlight(rng: _Rng) -> list[Shape]:
    dark = [replace(crate, material=rough(0.006, 0.07)) for crate in _crates(rng, of_interest=True)]
    return [sky(Material(3.0)), ground(_FLOOR_M, rough(0.004, 0.15)), *dark]


def _wet_floor(rng: _Rng) -> list[Shape]:
    floor = ground(_FLOOR_M, replace(rough(0.004, 0.35, 0.1), reflection=0.5), of_interest=True)
    return [floor, _room()[1], *_crates(rng)]


def _glass(rng: _Rng) -> list[Shape]:
    return [*_room(), *_crates(rng), _panel(rng, Material(reflection=0.08, transparency=0.9))]


def _mirror(rng: _Rng) -> list[Shape]:
    return [*_room(), wall((0, 0, -1), rough(0.01)), _panel(rng, Material(reflection=0.95))]


def _thin_poles(rng: _Rng) -> list[Shape]:
    """Each is 6 px wide on the default rig."""
    poles = []
    for bearing, depth_m in (-0.35, 1.5), (-0.1, 2.5), (0.15, 1.2), (0.4, 2.0):
        centre, width_m = ((bearing + rng.uniform(-0.02, 0.02)) * depth_m, -0.5, depth_m), 6 * depth_m / FOCAL_PX
        material = rough(1.5 * depth_m / FOCAL_PX, 0.45, 0.35)
        poles.append(Shape(Form.CYLINDER, centre, (width_m, 2.0, width_m), material, of_interest=True))
    return [*_room(), *poles]


def _slanted_ground(rng: _Rng) -> list[Shape]:
    return [ground(rng.uniform(0.75, 0.85), rough(0.003), of_interest=True)]


def _ir_dots(rng: _Rng) -> list[Shape]:
    lit = Material(0.3, (Texture("dots", 2 / FOCAL_PX, 0.6, projected=True),))
    return [replace(shape, material=lit, of_interest=True) for shape in (*_room(), *_crates(rng))]


def too_close_shapes(times_range: float) -> list[Shape]:
    """A textured board in a room, at `times_range` times the largest disparity that the default search reaches."""
    depth_m = FOCAL_PX * BASELINE_M / (times_range * (DISPARITY_RANGE - 1))
    size_m = 0.55 * depth_m, 0.55 * depth_m
    return [*_room(), wall((0.15 * depth_m, 0, depth_m), rough(depth_m / FOCAL_PX), size_m, of_interest=True)]


@dataclass(frozen=True)
class _Recipe:
    shapes: Callable[[_Rng], list[Shape]]
    sensor: Sensor = _NOISY
    pitch_deg: float = 0.0


_RECIPES = {
    "blank_wall": _Recipe(_blank_wall),
    "sky": _Recipe(_sky),
    "bricks": _Recipe(_bricks),
    "fence": _Recipe(_fence),
    "railing": _Recipe(_railing),
    "backlight": _Recipe(_backlight, Sensor(noise=2.0, right_gain=0.85, glare=0.3)),
    "wet_floor": _Recipe(_wet_floor),
    "glass": _Recipe(_glass),
    "mirror": _Recipe(_mirror),
    "thin_poles": _Recipe(_thin_poles),
    "slanted_ground": _Recipe(_slanted_ground, pitch_deg=25.0),
    "ir_dots": _Recipe(_ir_dots),
    "too_close": _Recipe(lambda rng: too_close_shapes(rng.uniform(1.2, 3.0))),
}
FAILURE_SCENES = tuple(_RECIPES)


def default_rig() -> Rig:
    """The rectified VGA rig for which the scenes are laid out."""
    return Rig.rectified(width=640, height=480, focal_px=FOCAL_PX, baseline_m=BASELINE_M)


def failure_scene(name: str, seed: int = 0, rig: Rig | None = None) -> Sample:
    """One of FAILURE_SCENES. The seed moves its textures, its noise and a little of its layout."""
    if name not in _RECIPES:
        raise StereoError(f"There is no generated scene called {name!r}. Choose from {', '.join(_RECIPES)}")
    recipe = _RECIPES[name]
    shapes, pose = recipe.shapes(np.random.default_rng(seed)), camera_pose(pitch_deg=recipe.pitch_deg)
    return render(shapes, rig or default_rig(), name=name, seed=seed, pose=pose, sensor=recipe.sensor)

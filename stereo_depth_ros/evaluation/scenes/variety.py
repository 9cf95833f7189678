"""Random scenes of every kind that a robot meets, for fitting and checking the confidence model."""

from dataclasses import dataclass, replace

import numpy as np

from ...camera.rig import Rig
from ...recordings.datasets import Sample
from .rendering import nearest_depth_m, render
from .sensor import Sensor
from .world import SKY_M, Form, Material, Shape, Texture, Vector, camera_pose, ground, sky, wall

_PERIODIC = ("stripes", "bars", "waves", "grid", "checks", "bricks")
_CAMERA_HEIGHT_M = 1.0


@dataclass(frozen=True)
class _Chance:
    """Draws the parts of a scene. Sizes are drawn in pixels, so that every part matters at its own distance."""

    rng: np.random.Generator
    focal_px: float
    half_view: float

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def scale(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def one_in(self, count: float) -> bool:
        return bool(self.rng.random() * count < 1)

    def turn(self, pitch_deg: float, yaw_deg: float, roll_deg: float) -> Vector:
        return self.between(-pitch_deg, pitch_deg), self.between(-yaw_deg, yaw_deg), self.between(-roll_deg, roll_deg)

    def place(self, depth_m: float) -> Vector:
        across = self.half_view * depth_m
        return self.between(-across, across), self.between(-0.6 * across, min(0.6 * across, _CAMERA_HEIGHT_M)), depth_m

    def grain(self, depth_m: float, contrast: float) -> tuple[Texture, ...]:
        pattern = str(self.rng.choice(["natural", "fine", "smooth", "patches"], p=[0.35, 0.2, 0.2, 0.25]))
        size_m, angle = self.scale(0.8, 3) * depth_m / self.focal_px, self.between(0, 90) * self.one_in(2)
        coarse = Texture("natural", size_m * self.between(3, 7), contrast * self.between(0, 0.5))
        return Texture(pattern, size_m, contrast, angle), coarse

    def periodic(self, depth_m: float, patterns: tuple[str, ...] = _PERIODIC) -> Texture:
        angle = self.rng.choice([0, self.between(-6, 6), self.between(0, 180), 90], p=[0.55, 0.2, 0.15, 0.1])
        period_m = self.scale(4, 60) * depth_m / self.focal_px
        return Texture(str(self.rng.choice(patterns)), period_m, self.scale(0.08, 0.6), float(angle))

    def faint_grain(self, depth_m: float) -> tuple[Texture, ...]:
        return self.grain(depth_m, self.scale(0.005, 0.12)) if self.one_in(2) else ()

    def material(self, depth_m: float, kind: str = "") -> Material:
        kinds, shares = ["strong", "faint", "blank", "speckled", "periodic"], [0.44, 0.22, 0.1, 0.1, 0.14]
        kind = kind or str(self.rng.choice(kinds, p=shares))
        textures: tuple[Texture, ...] = ()
        if kind in ("strong", "faint"):
            textures = self.grain(depth_m, self.scale(0.08, 0.5) if kind == "strong" else self.scale(0.008, 0.08))
        elif kind == "speckled":
            size_m = self.scale(1, 4) * depth_m / self.focal_px
            textures = (Texture("white" if self.one_in(2) else "dots", size_m, self.scale(0.08, 0.6)),)
        elif kind == "periodic":
            textures = (self.periodic(depth_m), *self.faint_grain(depth_m))
        return Material(self.between(0.12, 0.8), textures)


def _solid(chance: _Chance, depth_m: float) -> Shape:
    form = Form(chance.rng.choice(3, p=[0.6, 0.2, 0.2]))
    width, height, length = (chance.scale(0.06, 0.5) * depth_m for _ in range(3))
    x, y, z = chance.place(depth_m)
    standing = chance.one_in(2)
    turn = chance.turn(0, 60, 0) if standing else chance.turn(40, 60, 40)
    centre = x, _CAMERA_HEIGHT_M - height / 2 if standing else y, z
    return Shape(form, centre, (width, height, length), chance.material(depth_m), turn)


def _pole(chance: _Chance, depth_m: float) -> Shape:
    width = chance.scale(2, 20) * depth_m / chance.focal_px
    turn = chance.turn(20, 0, 90) if chance.one_in(4) else chance.turn(2, 0, 3)
    size = width, chance.between(0.4, 2) * depth_m, width
    return Shape(Form.CYLINDER, chance.place(depth_m), size, chance.material(depth_m), turn)


def _bush(chance: _Chance, depth_m: float) -> list[Shape]:
    (x, y, z), size = chance.place(depth_m), chance.scale(0.15, 0.5) * depth_m
    leaves = Texture("leaves", chance.scale(0.6, 1.5) * depth_m / chance.focal_px)
    material = replace(chance.material(depth_m, "strong"), cutout=leaves)
    shifts = chance.rng.uniform(-0.4 * size, 0.4 * size, (3, 3))
    return [Shape(Form.BALL, (x + dx, y + dy, z + dz), (size, size, size / 2), material) for dx, dy, dz in shifts]


def _periodic_sheet(chance: _Chance, depth_m: float, fills_view: bool) -> Shape:
    material = chance.material(depth_m, "periodic")
    if chance.one_in(2):
        bars = chance.periodic(depth_m, ("stripes", "bars", "grid"))
        material = Material(material.brightness, chance.faint_grain(depth_m), cutout=bars)
    turn = (0.0, 0.0, 0.0) if chance.one_in(2) else chance.turn(8, 25, 0)
    if fills_view:
        return wall((0, 0, depth_m), material, turn_deg=turn)
    size = chance.scale(0.15, 1.5) * depth_m, chance.scale(0.15, 1) * depth_m
    return wall(chance.place(depth_m), material, size, turn)


def _clutter(chance: _Chance, near_m: float, far_m: float, amount: float) -> list[Shape]:
    def depths(most: int) -> list[float]:
        return [chance.scale(near_m, far_m) for _ in range(round(chance.between(0, most) * amount))]

    shapes = [_solid(chance, depth) for depth in depths(16)] + [_pole(chance, depth) for depth in depths(7)]
    shapes += [ball for depth in depths(4) * chance.one_in(2) for ball in _bush(chance, depth)]
    return shapes + [_periodic_sheet(chance, depth, False) for depth in depths(2) * chance.one_in(2)]


def _floor(chance: _Chance) -> Shape:
    material = chance.material(2.5)
    return ground(_CAMERA_HEIGHT_M, replace(material, reflection=chance.between(0.03, 0.25) * chance.one_in(8)))


def _sides(chance: _Chance, one_in: float) -> list[Shape]:
    places = [side * chance.scale(1.2, 6) for side in (-1, 1) if chance.one_in(one_in)]
    return [wall((x, 0, 0), chance.material(3 * abs(x)), (200, chance.scale(4, 20)), (0, 90, 0)) for x in places]


def _road(chance: _Chance) -> list[Shape]:
    clouds = (Texture("smooth", 2 * SKY_M / chance.focal_px, chance.scale(0.005, 0.1)),) * chance.one_in(3)
    above = sky(Material(chance.scale(0.6, 2.0), clouds))
    return [above, _floor(chance), *_sides(chance, 2), *_clutter(chance, 3, 40, 1.3)]


def _room(chance: _Chance) -> list[Shape]:
    far_m = chance.scale(3.5, 12)
    back = wall((0, 0, far_m), chance.material(far_m), turn_deg=chance.turn(0, 30, 0))
    return [back, _floor(chance), *_sides(chance, 2), *_clutter(chance, 2, far_m, 1)]


def _one_surface(chance: _Chance) -> list[Shape]:
    turn = (0.0, 0.0, 0.0) if chance.one_in(3) else chance.turn(35, 30, 0)
    kind = "blank" if chance.one_in(5) else "speckled" if chance.one_in(4) else ""
    return [wall((0, 0, 4), chance.material(4, kind), turn_deg=turn), *_clutter(chance, 2, 4, 0.3 * chance.one_in(2))]


def _fence(chance: _Chance) -> list[Shape]:
    far_m = chance.scale(4, 30)
    behind = wall((0, 0, far_m), chance.material(far_m, "blank" if chance.one_in(3) else ""))
    sheet = _periodic_sheet(chance, 3, fills_view=not chance.one_in(3))
    return [behind, sheet, *[_floor(chance)] * chance.one_in(3), *_clutter(chance, 2, 4, 0.3 * chance.one_in(2))]


def random_scene(seed: int, size: tuple[int, int] = (480, 320), disparity_range: int = 64) -> Sample:
    """A rectified pair of a road, a room, one surface or a fence, with every disparity inside the range."""
    rng = np.random.default_rng([seed, 1])
    focal_px = size[0] * rng.uniform(0.6, 1.3)
    chance = _Chance(rng, focal_px, size[0] / 2 / focal_px)
    layout = (_road, _room, _one_surface, _fence)[rng.choice(4, p=[0.32, 0.36, 0.14, 0.18])]
    shapes = layout(chance)
    pose = camera_pose(pitch_deg=chance.between(-3, 20) if layout in (_road, _room) else 0)

    def rig(baseline_m: float) -> Rig:
        return Rig.rectified(width=size[0], height=size[1], focal_px=focal_px, baseline_m=baseline_m)

    largest_px = chance.between(0.45 if layout in (_road, _room) else 0.1, 1) * (disparity_range - 2)
    baseline_m = largest_px * nearest_depth_m(shapes, rig(0.1), seed, pose) / focal_px
    sensor = Sensor(
        noise=chance.scale(0.4, 4),
        blur_px=chance.between(0.3, 0.9) * chance.one_in(3),
        right_gain=chance.scale(0.93, 1.07),
        glare=chance.between(0.2, 0.8) * chance.one_in(8),
    )
    return render(shapes, rig(baseline_m), name=f"random_{seed}", seed=seed, pose=pose, sensor=sensor)

"""The ray caster. Vectors are tuples, which numba keeps in registers; `shapes` and `layers` come from records.py."""

import math
from typing import Any

import numpy as np

from ...compiling import kernel
from .patterns import TILE
from .world import SKY_M, Form, Vector

_CYLINDER, _BALL, _DOME = int(Form.CYLINDER), int(Form.BALL), int(Form.DOME)
_BLOCK_PX = 16
_TO_LIGHT = (-0.36, -0.8, -0.48)
_step = kernel(forceinline=True)


@_step
def _dot(a: Any, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_step
def _along(start: Any, step: Any, t: float) -> Vector:
    return start[0] + t * step[0], start[1] + t * step[1], start[2] + t * step[2]


@_step
def _at(rays: np.ndarray, y: int, x: int) -> Vector:
    return rays[y, x, 0], rays[y, x, 1], rays[y, x, 2]


@_step
def _to_unit(shape: Any, v: Vector) -> Vector:
    m = shape.unit_from_world
    return (
        m[0, 0] * v[0] + m[0, 1] * v[1] + m[0, 2] * v[2],
        m[1, 0] * v[0] + m[1, 1] * v[1] + m[1, 2] * v[2],
        m[2, 0] * v[0] + m[2, 1] * v[1] + m[2, 2] * v[2],
    )


@_step
def _entry(shape: Any, origin: Vector, ray: Vector) -> tuple[float, int]:
    """Where the ray enters the shape (inf if never), and through the face of which axis (-1 if a curved one)."""
    if shape.form == _DOME:
        return SKY_M / math.sqrt(_dot(ray, ray)), -1
    o, d = _to_unit(shape, _along(origin, shape.centre, -1.0)), _to_unit(shape, ray)
    enter, leave, face = -math.inf, math.inf, -1
    if shape.form == _CYLINDER or shape.form == _BALL:
        y = 1.0 if shape.form == _BALL else 0.0
        round_o, round_d = (o[0], y * o[1], o[2]), (d[0], y * d[1], d[2])
        a, b = _dot(round_d, round_d), _dot(round_o, round_d)
        square = b * b - a * (_dot(round_o, round_o) - 1)
        if square <= 0:
            return math.inf, face
        enter, leave = (-b - math.sqrt(square)) / a, (-b + math.sqrt(square)) / a
    for axis in range(3):
        inverse = 1 / (d[axis] + 1e-300)
        middle, reach = -o[axis] * inverse, abs(inverse)
        if middle - reach > enter:
            enter, face = middle - reach, axis
        leave = min(leave, middle + reach)
    return (enter if enter <= leave else math.inf), face


@_step
def _next_hit(shapes: np.ndarray, origin: Vector, ray: Vector, beyond: float) -> tuple[int, float, int]:
    hit, nearest, nearest_face = -1, math.inf, -1
    for index in range(len(shapes)):
        t, face = _entry(shapes[index], origin, ray)
        if beyond < t < nearest:
            hit, nearest, nearest_face = index, t, face
    return hit, nearest, nearest_face


@_step
def _normal(shape: Any, point: Vector, face: int) -> tuple[Vector, int]:
    """The outward unit normal, and the shape's axis nearest to it, along which the texture is laid on."""
    p = _to_unit(shape, _along(point, shape.centre, -1.0))
    if face >= 0:
        n = p[0] * (face == 0), p[1] * (face == 1), p[2] * (face == 2)
    else:
        n = p[0], p[1] * (shape.form != _CYLINDER), p[2]
        face = 2 if abs(n[2]) >= max(abs(n[0]), abs(n[1])) else int(abs(n[1]) > abs(n[0]))
    m = shape.unit_from_world
    world = (
        m[0, 0] * n[0] + m[1, 0] * n[1] + m[2, 0] * n[2],
        m[0, 1] * n[0] + m[1, 1] * n[1] + m[2, 1] * n[2],
        m[0, 2] * n[0] + m[1, 2] * n[1] + m[2, 2] * n[2],
    )
    return _along((0.0, 0.0, 0.0), world, 1 / math.sqrt(_dot(world, world))), face


@_step
def _on_surface(shape: Any, v: Vector, axis: int) -> tuple[float, float]:
    unit, half = _to_unit(shape, v), shape.half_size
    return (unit[2] * half[2] if axis == 0 else unit[0] * half[0]), (
        unit[2] * half[2] if axis == 1 else unit[1] * half[1]
    )


@_step
def _summed(tables: np.ndarray, k: int, u: float, v: float) -> float:
    i, j = min(int(v), TILE - 1), min(int(u), TILE - 1)
    top = tables[k, i, j] + (u - j) * (tables[k, i, j + 1] - tables[k, i, j])
    bottom = tables[k, i + 1, j] + (u - j) * (tables[k, i + 1, j + 1] - tables[k, i + 1, j])
    return top + (v - i) * (bottom - top)


@_step
def _integral(tables: np.ndarray, k: int, u: float, v: float) -> float:
    """The sum of the endlessly repeated tile from the origin to (u, v)."""
    if u < TILE and v < TILE:
        return _summed(tables, k, u, v)
    across, down, u, v = u // TILE, v // TILE, u % TILE, v % TILE
    strips = across * _summed(tables, k, float(TILE), v) + down * _summed(tables, k, u, float(TILE))
    return _summed(tables, k, u, v) + strips + across * down * tables[k, TILE, TILE]


@_step
def _filtered(tables: np.ndarray, layer: Any, spot: Any) -> float:
    """The layer's mean over a pixel. `spot` is a place on the surface and its steps to the next column and row."""
    (u, v), (ux, vx), (uy, vy) = spot
    c, s, k = layer.cos, layer.sin, layer.table
    wide = math.sqrt(max((c * ux + s * vx) ** 2 + (c * uy + s * vy) ** 2, 1.0))
    tall = math.sqrt(max((c * vx - s * ux) ** 2 + (c * vy - s * uy) ** 2, 1.0))
    u, v = c * u + s * v + layer.u0 - wide / 2, c * v - s * u + layer.v0 - tall / 2
    u, v = u - TILE * np.floor(u / TILE), v - TILE * np.floor(v / TILE)
    lower = _integral(tables, k, u + wide, v + tall) - _integral(tables, k, u, v + tall)
    return (lower - _integral(tables, k, u + wide, v) + _integral(tables, k, u, v)) / (wide * tall)


@_step
def _spot(shape: Any, axis: int, point: Vector, step_x: Vector, step_y: Vector) -> Any:
    place = _on_surface(shape, _along(point, shape.centre, -1.0), axis)
    return place, _on_surface(shape, step_x, axis), _on_surface(shape, step_y, axis)


@_step
def _footprint(ray: Vector, spread: Vector, normal: Vector, t: float) -> Vector:
    """How far the hit moves over the surface when the ray changes by `spread`."""
    return _along((0.0, 0.0, 0.0), _along(spread, ray, -_dot(normal, spread) / (_dot(normal, ray) - 1e-9)), t)


@_step
def _look(shape: Any, layers: np.ndarray, tables: np.ndarray, ray: Vector, spread: Any, hit: Any) -> Any:
    """A surface's brightness, the share of the pixel that it covers, and its normal."""
    point, t, face = hit
    normal, axis = _normal(shape, point, face)
    x, y = _footprint(ray, spread[0], normal, t), _footprint(ray, spread[1], normal, t)
    spot, z = _spot(shape, axis, point, x, y), max(point[2], 1e-6)
    cover = 1.0 if shape.cutout_layer < 0 else _filtered(tables, layers[shape.cutout_layer], spot)
    tone = 1.0
    for index in range(shape.first_layer, shape.end_layer):
        layer, where = layers[index], spot
        if layer.projected:
            where = (point[0] / z, point[1] / z), (spread[0][0], spread[0][1]), (spread[1][0], spread[1][1])
        tone += layer.gain * (_filtered(tables, layer, where) - layer.mean)
    return shape.brightness * max(tone, 0.02) * (0.85 + 0.25 * _dot(normal, _TO_LIGHT)), cover, normal


@_step
def _radiance(
    near: np.ndarray,
    shapes: np.ndarray,
    layers: np.ndarray,
    tables: np.ndarray,
    origin: Vector,
    ray: Vector,
    spread: Any,
) -> float:
    """Follow a ray through every see-through surface among `near`, with one reflection at each."""
    total, weight, t = 0.0, 1.0, 0.0
    while weight > 1e-3:
        index, t, face = _next_hit(near, origin, ray, t)
        if index < 0:
            break
        shape, point = near[index], _along(origin, ray, t)
        own, cover, normal = _look(shape, layers, tables, ray, spread, (point, t, face))
        seen = own * (1 - shape.reflection - shape.transparency)
        if shape.reflection > 0:
            bounced = _along(ray, normal, -2 * _dot(ray, normal))
            index, further, face = _next_hit(shapes, point, bounced, 1e-4)
            if index >= 0:
                hit = _along(point, bounced, further), t + further, face
                seen += shape.reflection * _look(shapes[index], layers, tables, bounced, spread, hit)[0]
        total += weight * cover * seen
        weight *= 1 - cover * (1 - shape.transparency)
    return total


@kernel
def _in_view(shapes: np.ndarray, origin: Vector, rays: np.ndarray, top: int, left: int) -> np.ndarray:
    """Indices of the shapes that a block of rays may meet: those not wholly beyond one side of its pyramid."""
    low_x = low_y = math.inf
    high_x = high_y = -math.inf
    for y in range(max(top - 1, 0), min(top + _BLOCK_PX + 1, rays.shape[0])):
        for x in range(max(left - 1, 0), min(left + _BLOCK_PX + 1, rays.shape[1])):
            dx, dy, dz = _at(rays, y, x)
            if dz <= 1e-3:
                return np.arange(len(shapes))
            low_x, high_x, low_y, high_y = (
                min(low_x, dx / dz),
                max(high_x, dx / dz),
                min(low_y, dy / dz),
                max(high_y, dy / dz),
            )
    keep = np.ones(len(shapes), np.bool_)
    for index in range(len(shapes)):
        corners = shapes[index].corners
        for side in (1.0, 0.0, -low_x), (-1.0, 0.0, high_x), (0.0, 1.0, -low_y), (0.0, -1.0, high_y):
            inside = False
            for corner in range(8):
                inside |= _dot(side, _along(corners[corner], origin, -1.0)) >= 0
            keep[index] &= inside
    return np.flatnonzero(keep)


@kernel
def cast_distance(
    shapes: np.ndarray, layers: np.ndarray, tables: np.ndarray, origin: Vector, rays: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each ray, the multiple of it that reaches the first surface (glass counts), and that shape's index."""
    height, width, _ = rays.shape
    distance, which = np.empty((height, width)), np.empty((height, width), np.int32)
    for top in range(0, height, _BLOCK_PX):
        for left in range(0, width, _BLOCK_PX):
            indices = _in_view(shapes, origin, rays, top, left)
            near = shapes[indices]
            for y in range(top, min(top + _BLOCK_PX, height)):
                for x in range(left, min(left + _BLOCK_PX, width)):
                    ray, still = _at(rays, y, x), (0.0, 0.0, 0.0)
                    index, t, face = _next_hit(near, origin, ray, 0.0)
                    while index >= 0 and near[index].cutout_layer >= 0:
                        hit = _along(origin, ray, t), t, face
                        if _look(near[index], layers, tables, ray, (still, still), hit)[1] >= 0.5:
                            break
                        index, t, face = _next_hit(near, origin, ray, t)
                    distance[y, x], which[y, x] = t, indices[index] if index >= 0 else -1
    return distance, which


@kernel
def cast_image(
    shapes: np.ndarray, layers: np.ndarray, tables: np.ndarray, origin: Vector, rays: np.ndarray, outline: np.ndarray
) -> np.ndarray:
    """The radiance along `rays`, less their border of one pixel. Pixels on an `outline` take more samples."""
    height, width, _ = rays.shape
    image = np.zeros((height, width), np.float32)
    for top in range(1, height - 1, _BLOCK_PX):
        for left in range(1, width - 1, _BLOCK_PX):
            near = shapes[_in_view(shapes, origin, rays, top, left)]
            for y in range(top, min(top + _BLOCK_PX, height - 1)):
                for x in range(left, min(left + _BLOCK_PX, width - 1)):
                    centre = _at(rays, y, x)
                    spread = _along(_at(rays, y, x + 1), centre, -1.0), _along(_at(rays, y + 1, x), centre, -1.0)
                    # A lattice with one sample in each of `count` rows and columns, centred on the pixel.
                    count, stride = (17, 4) if outline[y, x] else (3, 1)
                    for k in range(count):
                        dx, dy = (k + 0.5) / count - 0.5, ((k * stride + stride + 1) % count + 0.5) / count - 0.5
                        ray = _along(_along(centre, spread[0], dx), spread[1], dy)
                        image[y, x] += _radiance(near, shapes, layers, tables, origin, ray, spread) / count
    return image[1:-1, 1:-1]

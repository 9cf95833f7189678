"""Shapes as the flat records that the ray caster reads."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from .patterns import TILE, pattern_bank
from .world import Shape, Texture, rotation

_UNIT_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))

_SHAPE = np.dtype(
    [
        ("form", "i8"),
        ("centre", "f8", 3),
        ("half_size", "f8", 3),
        ("unit_from_world", "f8", (3, 3)),
        ("corners", "f8", (8, 3)),
        ("brightness", "f8"),
        ("reflection", "f8"),
        ("transparency", "f8"),
        ("first_layer", "i8"),
        ("end_layer", "i8"),
        ("cutout_layer", "i8"),
    ]
)
_LAYER = np.dtype(
    [("table", "i8"), ("projected", "i8")] + [(name, "f8") for name in ("cos", "sin", "u0", "v0", "mean", "gain")]
)


def _layer(texture: Texture, rng: np.random.Generator) -> tuple[float, ...]:
    pattern = pattern_bank()[0][texture.pattern]
    texels_per_m, angle = pattern.feature_texels / texture.size_m, np.radians(texture.angle_deg)
    axes = texels_per_m * np.cos(angle), texels_per_m * np.sin(angle)
    gain = texture.contrast / pattern.deviation
    return pattern.index, texture.projected, *axes, *rng.uniform(0, TILE, 2), pattern.mean, gain


def to_records(shapes: Sequence[Shape], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The records of the shapes and of their texture layers. The seed slides each texture over its surface."""
    rng = np.random.default_rng(seed)
    records = []
    layers: list[tuple[float, ...]] = []
    for shape in shapes:
        material, turn, half = shape.material, rotation(shape.turn_deg), np.array(shape.size_m) / 2
        first = len(layers)
        layers += [_layer(texture, rng) for texture in material.textures]
        end = len(layers)
        if material.cutout:
            layers.append(_layer(material.cutout, rng))
        corners = (_UNIT_CORNERS * half) @ turn.T + shape.centre_m
        geometry = shape.form, shape.centre_m, half, turn.T / half[:, None], corners
        look = material.brightness, material.reflection, material.transparency
        records.append((*geometry, *look, first, end, end if material.cutout else -1))
    return np.array(records, _SHAPE), np.array(layers, _LAYER)

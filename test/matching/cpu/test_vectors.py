"""Each vector operation equals NumPy. One kernel holds many operations, since compiling is what takes time."""

import numba
import numpy as np
import pytest

from stereo_depth_ros.depth import lanes
from stereo_depth_ros.depth.lanes import F, get, get_coarse, maximum, minimum, put, put_three, ramp, where
from stereo_depth_ros.matching.cpu import vectors
from stereo_depth_ros.matching.cpu.vectors import LANES, load, span, spread, store

compiled = numba.njit(error_model="numpy")


def applied(operations, a, b, count, dtype):
    """The `count` results of `operations(a, b)`, a vector at a time."""

    @compiled
    def apply(a, b, out):
        for x in range(0, len(a), LANES):
            for index, result in enumerate(operations(load(a, span(x)), load(b, span(x)))):
                put(out, span(index * len(a) + x), result)

    out = np.zeros(count * len(a), dtype)
    apply(a, b, out)
    return out.reshape(count, -1)


@lanes.formula
def comparisons(a, b, yes, no):
    return (
        where(a < b, yes, no),
        where(a <= b, yes, no),
        where(a > b, yes, no),
        where(a >= b, yes, no),
        where(a == b, yes, no),
        where(a != b, yes, no),
        where((a < b) & (a > 3), yes, no),
        where((a < b) | (3 > b), yes, no),  # noqa: SIM300 (a scalar on the left is another case)
    )


@lanes.formula
def shared_byte_operations(a, b):
    arithmetic = a + b, a - b, a * b, a & b, a | b, a ^ b, a >> 3, 200 - a, minimum(a, b), maximum(a, b), minimum(a, 9)
    return arithmetic + comparisons(a, b, a, b)


@lanes.formula
def byte_operations(a, b):
    own = vectors.add_saturating(a, b), vectors.subtract_saturating(a, b), vectors.average(a, b), vectors.count_bits(a)
    return shared_byte_operations(a, b) + own + (spread(vectors.least(a ^ b)), spread(vectors.first_lane(b > a)))


def test_bytes_on_every_pair_of_values():
    a, b = np.indices((256, 256), np.uint8).reshape(2, -1)
    wide, later = a.astype(int), (b > a).reshape(-1, LANES)
    expected = [
        *shared_byte_operations(a, b),
        np.minimum(wide + b, 255),
        np.maximum(wide - b, 0),
        (wide + b + 1) // 2,
        np.unpackbits(a[:, None], 1).sum(1),
        (a ^ b).reshape(-1, LANES).min(1).repeat(LANES),
        np.where(later.any(1), later.argmax(1), LANES).repeat(LANES),
    ]
    np.testing.assert_array_equal(applied(byte_operations, a, b, len(expected), np.uint8), expected)


@lanes.formula
def word_operations(a, b):
    a, b = vectors.widen(a), vectors.widen(b)
    return a * b, vectors.subtract_saturating(a + 200, b + b), minimum((a + b + a) >> 1, 300)


def test_widened_bytes_do_not_wrap():
    a, b = np.indices((256, 256)).reshape(2, -1)
    expected = a * b, np.maximum(a + 200 - 2 * b, 0), np.minimum(a + b // 2, 300)
    actual = applied(word_operations, a.astype(np.uint8), b.astype(np.uint8), len(expected), np.uint16)
    np.testing.assert_array_equal(actual, expected)


@lanes.formula
def float_operations(a, b):
    x, y = where(a == a, a, F(1)), where(b == b, b, F(2))
    arithmetic = a + b, a - b, a * b, a / b, F(2) / a, abs(a), lanes.sqrt(a), lanes.floor(a)
    limits = minimum(x, y), maximum(x, y), lanes.clamp(x, F(-1), F(2)), where(a < b, F(5), F(6))
    return arithmetic + limits + comparisons(a, b, a, F(7))


def test_floats_with_infinities_and_nan():
    special = [0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-30, 3e38, np.inf, -np.inf, np.nan]
    values = np.concatenate([special, np.random.default_rng(0).normal(0, 9, 2 * LANES - len(special))]).astype(F)
    a, b = (each.ravel() for each in np.meshgrid(values, values))
    with np.errstate(all="ignore"):
        expected = float_operations(a, b)
    np.testing.assert_array_equal(applied(float_operations, a, b, len(expected), F), expected)


@lanes.formula
def plane_operations(words, weights, out, small, x, step):
    a, b = lanes.weighted_sums((get(words, x + 3), ramp(x - 1)), weights, 1)
    put(out, x, a)
    put(out, x + 100, b)
    put(out, x + 200, get_coarse(words, 5, x, step))
    put(small, x, ramp(x) * F(2.75))


@compiled
def on_planes(words, weights, out, small, step):
    for x in range(0, 2 * LANES, LANES):
        plane_operations(words, weights, out, small, span(x), step)
    store(small, 99, load(words, 7) & 255)


@pytest.mark.parametrize("step", [1, 2, 4, 8])
def test_planes_of_other_types_and_coarser_rows(step):
    rng = np.random.default_rng(step)
    inputs = rng.integers(0, 2**16, 100, np.uint16), rng.uniform(0.1, 1, 7).astype(F)
    actual, expected = ((np.zeros(300, F), np.zeros(100, np.uint8)) for _ in range(2))
    on_planes(*inputs, *actual, step)
    plane_operations(*inputs, *expected, np.arange(2 * LANES), step)
    expected[1][99] = inputs[0][7] & 255
    np.testing.assert_allclose(actual[0], expected[0], rtol=1e-6)
    np.testing.assert_array_equal(actual[1], expected[1])


@lanes.formula
def image_operations(grey, floats, triples, y, x):
    value, other = get(grey, (y, x)), get(floats, (y, x))
    put(grey, (y, x), other)
    put(floats, (y, x), value + F(0.5))
    put_three(triples, (y, x), value, other, ramp(x))


@compiled
def on_row(grey, floats, triples, y):
    for x in range(0, grey.shape[1], LANES):
        image_operations(grey, floats, triples, y, span(x))


def test_a_row_of_any_width_leaves_its_neighbours_alone():
    rng = np.random.default_rng(0)
    for width in range(1, 2 * LANES + 2):
        shape = 3, width
        actual = rng.integers(0, 256, shape, np.uint8), rng.uniform(0, 255, shape).astype(F), np.ones((*shape, 3), F)
        expected = [image.copy() for image in actual]
        on_row(*actual, 1)
        image_operations(*expected, 1, np.arange(width))
        for pair in zip(actual, expected, strict=True):
            np.testing.assert_array_equal(*pair)

"""The few operations that per-pixel formulas are made of.

A formula is written once and runs in three ways: on SIMD vectors in the CPU kernels (`matching/cpu`
lowers these names), on one pixel a thread in CUDA, and as it stands on NumPy arrays of indices and values.
It has no branches on data, and wraps its constants in `F` so that no step widens to float64.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

F = np.float32

Lanes = Any
"""The values of some neighbouring pixels, or their indices: a vector, a scalar or an array."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


def formula(function: _Function) -> _Function:
    """Let kernels inline a function, which stays callable from Python."""
    register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)
    return function


def get(plane: Any, index: Lanes) -> Lanes:
    """Read a flat plane, or an image at `(y, x)`, as float32."""
    return F(plane[index])


def get_coarse(plane: Any, start: Any, x: Lanes, step: int) -> Lanes:
    """Read a row whose elements each cover `step` pixels (1, 2, 4 or 8), at pixel `x`."""
    return F(plane[start + x // step])


def put(plane: Any, index: Lanes, value: Lanes) -> None:
    """Write where `get` reads, truncating if the plane holds integers."""
    plane[index] = value


def put_three(image: Any, index: Lanes, a: Lanes, b: Lanes, c: Lanes) -> None:
    """Write a pixel of a float32 image with three channels."""
    y, x = index
    image[y, x, 0], image[y, x, 1], image[y, x, 2] = a, b, c


def ramp(index: Lanes) -> Lanes:
    """The indices themselves, as float32."""
    return F(index)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller of two numbers, neither of them NaN."""
    return np.minimum(a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger of two numbers, neither of them NaN."""
    return np.maximum(a, b)


def where(condition: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    """`yes` where the condition holds, else `no`."""
    chosen: Any = np.where(condition, yes, no)
    return chosen[()]  # a scalar stays one


def floor(a: Lanes) -> Lanes:
    """The largest whole number that is not above `a`."""
    return np.floor(a)


def sqrt(a: Lanes) -> Lanes:
    """The square root."""
    return np.sqrt(a)


def weighted_sums(terms: tuple[Lanes, ...], weights: Any, start: int) -> tuple[Lanes, Lanes]:
    """Two linear units at once, which halves the loads. Weights are in pairs from `start`: biases, then terms'."""
    a, b = weights[start], weights[start + 1]
    for term in terms:
        start += 2
        a, b = a + term * weights[start], b + term * weights[start + 1]
    return a, b


@formula
def clamp(a: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """The nearest number from `low` to `high`."""
    return minimum(maximum(a, low), high)


@formula
def exp(a: Lanes) -> Lanes:
    """`(1 + a / 64) ** 64`, which is near enough to the exponential, in plain multiplications."""
    power = F(1) + clamp(a, F(-16), F(16)) * F(1 / 64)
    for _ in range(6):
        power = power * power
    return power

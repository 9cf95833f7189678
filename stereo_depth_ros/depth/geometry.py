"""From disparity to metres. The difference between the principal points is taken off here, and only here."""

from typing import Any, NamedTuple

from .lanes import F, Lanes, formula, get, put, put_three, ramp, where
from .pixels import NAN, Match
from .status import Status

_INF = F("inf")


class Ranging(NamedTuple):
    """A judged match, the rig's constants, and the image to fill."""

    match: Match
    infinity: F  # the disparity of a point at infinity
    focal_baseline: F
    out: Any


@formula
def _depth(data: Ranging, at: Any) -> Lanes:
    depth = data.focal_baseline / (get(data.match.disparity, at) - data.infinity)
    return where(get(data.match.status, at) == F(0), depth, NAN)


@formula
def depth(data: Ranging, y: int, x: Lanes) -> None:
    """Z in metres, with the special values of REP 117."""
    status = get(data.match.status, (y, x))
    finite_or_far = where(status == F(Status.TOO_FAR.value), _INF, _depth(data, (y, x)))
    put(data.out, (y, x), where(status == F(Status.TOO_CLOSE.value), -_INF, finite_or_far))


@formula
def sigma_z(data: Ranging, y: int, x: Lanes) -> None:
    """`Z² σ_d / (f B)`."""
    z = _depth(data, (y, x))
    put(data.out, (y, x), z * z * get(data.match.sigma_d, (y, x)) * (F(1) / data.focal_baseline))


@formula
def points(data: tuple[Ranging, Any], y: int, x: Lanes) -> None:
    """A pixel's point, by a 3 x 3 matrix that takes `(u, v, 1)` to its ray. `out` has three numbers a pixel."""
    ranging, rays = data
    z, u, v = _depth(ranging, (y, x)), ramp(x), F(y)
    put_three(
        ranging.out,
        (y, x),
        z * (u * rays[0] + (v * rays[1] + rays[2])),
        z * (u * rays[3] + (v * rays[4] + rays[5])),
        z * (u * rays[6] + (v * rays[7] + rays[8])),
    )

"""Points in space, with their covariance, from pixels matched between two or more calibrated views.

Each method is a weighted least-squares fit of the same equations: a point at (X, Y, Z) in a camera's frame lies on
the ray (x, y, 1) if X - x Z and Y - y Z are zero. They differ in the 2x2 weight of each view's pair of equations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import StereoError
from .lens import Camera, checked_pose
from .rig import Rig

METHODS = ("reprojection", "midpoint", "linear")

_REFINEMENTS = 6
_MIN_PARALLAX_RAD = 1e-6


@dataclass(frozen=True)
class Triangulation:
    """Each is NaN for a point that has under two views or no parallax, or that lies behind a camera that saw it."""

    points: np.ndarray  # N x 3
    covariance: np.ndarray  # N x 3 x 3, to first order, from the pixels' noise alone
    error_px: np.ndarray  # N; RMS over the views of the distance between a pixel and its point's image


def triangulate(
    views: Rig | Sequence[tuple[Camera, ArrayLike]],
    pixels: ArrayLike,
    method: str = "reprojection",
    sigma_px: ArrayLike = 1.0,
) -> Triangulation:
    """Locate N points from their raw, distorted `pixels` (views x N x 2; NaN where a view lacks the point).

    `views` are cameras, each with its 4x4 pose `camera_from_world`; or a rig, whose world is the rectified left frame.
    `sigma_px` is the noise of a pixel's coordinate: one number, or views x N.
    """
    if method not in METHODS:
        raise StereoError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    sightings = _Sightings(_rig_views(views) if isinstance(views, Rig) else views, pixels, sigma_px)
    with np.errstate(all="ignore"):  # points that cannot be located turn NaN on the way
        points, covariance = sightings.nearest_to_rays(_equal if method == "linear" else _perpendicular)
        for _ in range(_REFINEMENTS if method == "reprojection" else 0):
            points, covariance = sightings.refined(points)
        error_px = sightings.error_px(points)
    lost = ~np.isfinite(error_px)
    points[lost] = covariance[lost] = np.nan
    return Triangulation(points, covariance, error_px)


def _rig_views(rig: Rig) -> list[tuple[Camera, ArrayLike]]:
    centres = np.zeros(3), np.eye(3)[int(rig.vertical)] * rig.baseline_m
    cameras = rig.left, rig.right
    return [(c, c.r.T @ np.column_stack([np.eye(3), -centre])) for c, centre in zip(cameras, centres, strict=True)]


class _Sightings:
    """The checked input. Arrays are views x N x ..., and a pixel that is not `seen` has no weight."""

    def __init__(self, views: Sequence[tuple[Camera, ArrayLike]], pixels: ArrayLike, sigma_px: ArrayLike) -> None:
        if len(views) < 2:
            raise StereoError(f"triangulation needs two views or more, not {len(views)}")
        self.cameras = [camera for camera, _ in views]
        poses = np.array([checked_pose(f"the pose of view {i}", pose) for i, (_, pose) in enumerate(views)])
        self.rotations, self.translations = poses[:, None, :3, :3], poses[:, None, :3, 3]
        self.pixels, self.sigma_px = _checked_pixels(len(views), pixels, sigma_px)
        usable = np.where(np.isfinite(self.pixels), self.pixels, 0)
        self.rays = np.array([camera.unproject(uv) for camera, uv in zip(self.cameras, usable, strict=True)])
        # A pixel outside the lens model has no ray that leads back to it.
        self.seen = (abs(self._images(self.rays) - self.pixels) < 0.01).all(axis=-1)

    def nearest_to_rays(self, weights: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The points that fit the measured rays' equations best under `weights`, and their covariance."""
        rows = _equations(self.rays)
        gain = self._gain(rows, weights(rows))
        points = np.einsum("vnij,vnjk,vnk->ni", gain, rows, -self.translations)
        noise = np.linalg.inv(self._slopes(self.rays)) * self._in_cameras(points)[..., 2:, None]
        return points, self._covariance(gain @ noise)

    def refined(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One Gauss-Newton step on the error in pixels, and the covariance there."""
        local = self._in_cameras(points)
        rays = local / local[..., 2:]
        rows = self._slopes(rays) @ _equations(rays) / local[..., 2:, None]
        gain = self._gain(rows, np.eye(2) / self.sigma_px[..., None, None] ** 2)
        return points + np.einsum("vnij,vnj->ni", gain, self._misses(local)), self._covariance(gain)

    def error_px(self, points: np.ndarray) -> np.ndarray:
        """The RMS reprojection error; NaN for a point behind a camera that saw it."""
        return np.sqrt((self._misses(self._in_cameras(points)) ** 2).sum(axis=(0, 2)) / self.seen.sum(axis=0))

    def _in_cameras(self, points: np.ndarray) -> np.ndarray:
        local = (self.rotations @ points[..., None])[..., 0] + self.translations
        return np.where(self.seen[..., None], np.where(local[..., 2:] > 0, local, np.nan), (0, 0, 1))

    def _images(self, local: np.ndarray) -> np.ndarray:
        return np.array([camera.project(points) for camera, points in zip(self.cameras, local, strict=True)])

    def _slopes(self, rays: np.ndarray) -> np.ndarray:
        return np.array([camera.slopes(view) for camera, view in zip(self.cameras, rays, strict=True)])

    def _misses(self, local: np.ndarray) -> np.ndarray:
        return np.where(self.seen[..., None], self.pixels - self._images(local), 0)

    def _gain(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """How the least-squares point moves with the right-hand side of each view's equations (views x N x 3 x 2)."""
        design = rows @ self.rotations
        weighted = design.swapaxes(-1, -2) @ weights * self.seen[..., None, None]
        normal = np.nan_to_num((weighted @ design).sum(axis=0), posinf=0, neginf=0)
        strengths = np.linalg.eigvalsh(normal)
        solvable = (strengths[:, 0] > (_MIN_PARALLAX_RAD / 2) ** 2 * strengths[:, 2])[:, None, None]
        return np.where(solvable, np.linalg.inv(np.where(solvable, normal, np.eye(3))), np.nan) @ weighted

    def _covariance(self, per_pixel: np.ndarray) -> np.ndarray:
        spread = per_pixel * self.sigma_px[..., None, None]
        return np.einsum("vnik,vnjk->nij", spread, spread)


def _equations(rays: np.ndarray) -> np.ndarray:
    """The 2x3 rows that give X - x Z and Y - y Z."""
    return np.eye(2, 3) - rays[..., :2, None] * np.eye(3)[2]


def _equal(rows: np.ndarray) -> np.ndarray:
    return np.eye(2)


def _perpendicular(rows: np.ndarray) -> np.ndarray:
    """The weights under which the cost is the squared distance from the ray."""
    return np.linalg.inv(rows @ rows.swapaxes(-1, -2))


def _checked_pixels(count: int, pixels: ArrayLike, sigma_px: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    try:
        pixels, sigmas = np.asarray(pixels, float), np.asarray(sigma_px, float)
    except (TypeError, ValueError):
        raise StereoError("pixels and sigma_px must be arrays of numbers. Put NaN where a view lacks a point") from None
    if pixels.ndim != 3 or pixels.shape[::2] != (count, 2):
        raise StereoError(f"pixels must be {count} views x N points x 2, not of shape {pixels.shape}")
    if sigmas.shape not in ((), pixels.shape[:2]):
        raise StereoError(f"sigma_px must be one number or of shape {pixels.shape[:2]}, not of shape {sigmas.shape}")
    sigmas = np.where(np.isfinite(pixels).all(axis=-1), sigmas, 1.0)
    if not (np.isfinite(sigmas) & (sigmas > 0)).all():
        raise StereoError("sigma_px must be a positive number for every pixel that is given")
    return pixels, sigmas

"""What one frame proves about the space ahead: where something is, and how far each direction is free."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..depth.frame import DepthFrame
from ..depth.status import Status
from .kernels import neighbourhood_support, tile_bounds
from .mounting import level_from_rectified, pixel_rays
from .settings import NavigationSettings

_LEAST_SUPPORT = 0.1
_LEAST_MEASURED_AROUND_RAY = 0.75
_NARROWEST_GAP_TILES = 7
_LEAST_SHARE_OF_RAYS = 0.1
_SMALLEST_TILE_PX = 4
_SPARSEST = 8
_LARGEST_ISLAND_PX = 100
_LEVELS_A_PX, _NO_LEVEL = 4, -(2**15)


@dataclass(frozen=True, eq=False)
class Survey:
    """The work that `obstacles`, `clearing` and `scan` share. Points are in the rectified left optical frame."""

    frame: DepthFrame
    settings: NavigationSettings
    trusted: bool
    """Whether `drift.pairs.check_frame` accepts the pair. Its depth alone cannot always show that it is swapped."""

    @cached_property
    def level_from_rectified(self) -> np.ndarray:
        """The rotation into the scan's frame."""
        return level_from_rectified(self.frame.rig, self.settings)

    @cached_property
    def tile_px(self) -> int:
        """The side of a voxel at full range, as the image shows it."""
        side = round(self.frame.rig.focal_px * self.settings.voxel_size_m / self.settings.costmap_range_m)
        return min(max(side, _SMALLEST_TILE_PX), *self.frame.status.shape)

    @cached_property
    def believable(self) -> bool:
        """Whether the pair may show free space. One image on both sides has no disparity, whatever the scene."""
        disparity = self.frame.disparity[::8, ::8]
        return self.trusted and bool((np.abs(disparity) < 0.5).sum() <= 0.9 * np.isfinite(disparity).sum())

    @cached_property
    def surface_points(self) -> np.ndarray:
        """Points off the floor whose confidence, sigma and neighbours justify a mark."""
        frame = self.frame
        rows, columns = self._marking_pixels()
        rays = pixel_rays(frame.rig, columns, rows)
        keep = self._may_mark(rays * self._depth_m(frame.disparity[rows, columns])[:, None])
        support, disparity = neighbourhood_support(frame.disparity, rows[keep], columns[keep])
        points = rays[keep] * self._depth_m(disparity)[:, None]
        return points[(support >= _LEAST_SUPPORT) & self._may_mark(points)]

    @cached_property
    def close_points(self) -> np.ndarray:
        """Points off the floor that are nearer than the search range, where the coarse search puts them."""
        rows, columns = self._listed(self.frame.status[self._grid] == int(Status.TOO_CLOSE))
        if not len(rows):
            return np.empty((0, 3))
        points = pixel_rays(self.frame.rig, columns, rows) * self.frame.close_depth[rows, columns, None]
        return points[self._may_mark(points)]

    @cached_property
    def rays(self) -> np.ndarray:
        """A unit vector through the middle of each tile of the image."""
        rows, columns = (
            (np.arange(side // self.tile_px) + 0.5) * self.tile_px - 0.5 for side in self.frame.status.shape
        )
        rays = pixel_rays(self.frame.rig, columns, rows[:, None]).reshape(-1, 3)
        return rays / np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]

    @cached_property
    def free_m(self) -> np.ndarray:
        """How far each of `rays` is surely free, or NaN.

        A ray stops at the nearest thing in its own tile and the eight around it, since a matcher misplaces outlines by
        a few pixels. Those tiles must be mostly measured, since a hole in them may be an obstacle. So must a wider
        strip, inside the image: a ray between two slats of a fence would clear the fence's own cells.
        """
        frame = self.frame
        maps = frame.disparity, frame.sigma_d, frame.confidence, frame.status
        measured, nearest = tile_bounds(*maps, self.settings.obstacle_min_confidence, self.tile_px)
        strip = cv2.blur(measured, (_NARROWEST_GAP_TILES, 1), borderType=cv2.BORDER_CONSTANT)
        known = np.minimum.reduce([measured, cv2.blur(measured, (3, 3)), strip]).ravel() >= _LEAST_MEASURED_AROUND_RAY
        # Swapped or unrelated images still match here and there, by chance.
        if not self.believable or known.mean() < _LEAST_SHARE_OF_RAYS:
            return np.full(len(known), np.nan)
        depth = self._depth_m(cv2.dilate(nearest, np.ones((3, 3), np.uint8)).ravel())
        return np.where(known & (depth > 0), np.minimum(depth / self.rays[:, 2], self.settings.costmap_range_m), np.nan)

    def height_m(self, points: np.ndarray) -> np.ndarray:
        """The points' heights above the floor."""
        return points @ self.level_from_rectified[2] + (self.settings.camera_height_m or 0.0)

    @cached_property
    def _grid(self) -> tuple[slice, slice]:
        """The pixels that may mark. They are close, since a box's side or top is a thin line when seen edge-on."""
        every = slice(None, None, max(self.tile_px // 3, 2))
        return every, every

    def _listed(self, on_grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.nonzero(on_grid)
        return rows * self._grid[0].step, columns * self._grid[1].step

    def _marking_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        frame, settings, grid = self.frame, self.settings, self._grid
        depth = self._depth_m(frame.disparity[grid])
        sigma_z = depth**2 * frame.sigma_d[grid] / (frame.rig.focal_px * frame.rig.baseline_m)
        sure = (frame.confidence[grid] >= settings.obstacle_min_confidence) & (sigma_z <= settings.obstacle_max_sigma_m)
        # A near voxel covers many pixels. Keeping every n-th diagonal still meets each thin pole and rail.
        every = np.fmax(np.minimum(settings.costmap_range_m / depth, _SPARSEST), 1).astype(np.int32)
        diagonal = np.add.outer(*(np.arange(side, dtype=np.int32) for side in depth.shape))
        return self._listed(sure & self._on_large_surface() & (diagonal % every == 0))

    def _on_large_surface(self) -> np.ndarray:
        """Valid pixels of the grid, but for small islands: a look-alike patch can be wrong with full confidence."""
        valid, step = self.frame.status[self._grid] == int(Status.VALID), self._grid[0].step
        levels = np.where(valid, self.frame.disparity[self._grid] * _LEVELS_A_PX, _NO_LEVEL).astype(np.int16)
        cv2.filterSpeckles(levels, _NO_LEVEL, _LARGEST_ISLAND_PX // step**2, _LEVELS_A_PX * step)
        return levels != _NO_LEVEL

    def _depth_m(self, disparity: np.ndarray) -> np.ndarray:
        rig = self.frame.rig
        parallax = disparity - rig.disparity_offset
        return rig.focal_px * rig.baseline_m / np.where(parallax > 0, parallax, np.nan)

    def _may_mark(self, points: np.ndarray) -> np.ndarray:
        near = np.einsum("ij,ij->i", points, points) <= self.settings.costmap_range_m**2
        return near & (self.height_m(points) >= self.settings.obstacle_min_height_m) if self.settings.mounted else near


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    values, where = np.zeros((1, 1), np.float32), np.zeros(1, np.intp)
    neighbourhood_support(values, where, where)
    tile_bounds(values, values, values, np.zeros((1, 1), np.uint8), 1.0, 1)

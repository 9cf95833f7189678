"""The small cloud that marks a costmap."""

import numpy as np

from .survey import Survey


def obstacles(survey: Survey) -> np.ndarray:
    """One finite point (N x 3, float32) for each voxel that holds an obstacle: the mean of what was seen in it."""
    points = np.concatenate([survey.surface_points, survey.close_points])
    size_m = survey.settings.voxel_size_m
    half = int(survey.settings.costmap_range_m / size_m) + 1
    voxels = np.floor(points @ survey.level_from_rectified.T / size_m).astype(np.int64) + half
    keys = (voxels[:, 0] * 2 * half + voxels[:, 1]) * 2 * half + voxels[:, 2]
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(voxel, axis) / counts for axis in points.T]).astype(np.float32)

"""The cloud whose rays clear a costmap."""

import numpy as np

from .survey import Survey


def clearing(survey: Survey) -> np.ndarray:
    """Finite end points (N x 3, float32) of rays from the camera through space that was measured to be free."""
    known = np.isfinite(survey.free_m)
    return (survey.rays[known] * survey.free_m[known, None]).astype(np.float32)

"""The calib.txt of Middlebury 2014 and later, and of ETH3D."""

import numpy as np

from ...errors import StereoError
from ..rig import Rig
from .fields import Fields, merged
from .request import Request, rectified_camera


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return fields.has("cam0", "doffs")


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of rectified images. The format's baseline is in millimetres."""
    fields = merged(files)
    left, right = (fields[name].numbers(9).reshape(3, 3) for name in ("cam0", "cam1"))
    offset = right[0, 2] - left[0, 2]
    if abs(fields.number("doffs", offset) - offset) > 0.05:
        raise StereoError(f"doffs is {fields.number('doffs'):g}, but cam1 and cam0 give {offset:g}. Correct one")
    size = fields.each("width height") if "width" in fields else request.size_for(left)
    tx = -right[0, 0] * fields.number("baseline") / 1000
    return request.rig([rectified_camera(size, np.column_stack([k, [t, 0, 0]])) for k, t in ((left, 0), (right, tx))])

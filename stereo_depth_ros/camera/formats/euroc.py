"""EuRoC's sensor.yaml, one file a camera, which Kimera-VIO also uses."""

import numpy as np

from ..rig import Rig
from .fields import Fields
from .kalibr import read_camera
from .request import Request, stored_pose


def recognises(fields: Fields) -> bool:
    """Whether a file is in this format."""
    return "T_BS" in fields


def read(files: list[Fields], request: Request) -> Rig:
    """The rig of two files, left first."""
    body_from = [stored_pose(fields["T_BS"]) for fields in files]
    return request.rig([read_camera(fields) for fields in files], np.linalg.inv(body_from[-1]) @ body_from[0])

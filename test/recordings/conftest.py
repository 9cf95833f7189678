import pytest

from stereo_depth_ros.camera.formats import save_ros_yaml
from support.messages import SMALL_RIG


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def calibration(tmp_path):
    """The flag for SMALL_RIG's files."""
    (tmp_path / "calibration").mkdir()
    return ["--calibration", *save_ros_yaml(SMALL_RIG, tmp_path / "calibration")]

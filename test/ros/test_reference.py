from pathlib import Path

import pytest
import yaml

from stereo_depth_ros.ros.launching import DEPTH_GROUPS
from stereo_depth_ros.ros.reference import generated_files

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("name", generated_files())
def test_a_generated_file_is_up_to_date(name):
    assert (CHECKOUT / name).read_text(encoding="utf-8") == generated_files()[name], "run `make settings`"


def test_the_config_file_reads_back_as_every_default():
    stored = yaml.safe_load((CHECKOUT / "config/stereo_depth.yaml").read_bytes())["/**"]["ros__parameters"]
    defaults = {declared.name: declared.default for group in DEPTH_GROUPS for declared in group.declarations()}
    assert stored == {name: "auto" if default is None else default for name, default in defaults.items()}

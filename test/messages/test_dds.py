from pathlib import Path
from xml.etree import ElementTree

import pytest

from stereo_depth_ros.messages.dds import DDS_PROFILE, dds_profile

CONFIG = Path(__file__).resolve().parents[2] / "config"


@pytest.mark.parametrize("variable", ["FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"])
def test_a_users_dds_profile_is_left_alone(variable):
    assert dds_profile({variable: "mine.xml"}) == {}


@pytest.mark.parametrize(("needed_bytes", "used"), [(0, True), (2**60, False)])
def test_the_dds_profile_is_used_where_shared_memory_has_room(monkeypatch, needed_bytes, used):
    monkeypatch.setattr("stereo_depth_ros.messages.dds._SHARED_MEMORY_BYTES", needed_bytes)
    assert list(dds_profile({}).values()) == [str(CONFIG / DDS_PROFILE)] * used


def test_the_dds_profile_opens_no_way_off_localhost():
    assert [element.text for element in ElementTree.parse(CONFIG / DDS_PROFILE).findall(".//{*}type")] == ["SHM"]

import pytest

from stereo_depth_ros import StereoError
from stereo_depth_ros.ros.replay import plan_replay
from support.bags import stereo_messages, wall_pairs, write_bag


def test_the_bag_decides_how_the_nodes_read_and_a_choice_is_listed_as_arguments(tmp_path):
    front = stereo_messages(wall_pairs(1), namespace="/front", image="image_rect", compressed=True)
    bag = str(write_bag(tmp_path / "drive", front + stereo_messages(wall_pairs(1), namespace="/rear"), "ros1"))
    with pytest.raises(StereoError, match="choice") as error:
        plan_replay({"bag": bag}, {})
    choices = [dict([line.strip().split(":=")]) for line in str(error.value).splitlines()[1:]]
    plans = [plan_replay({"bag": bag, "rate": "0.5", "drift_monitor": "false", **c}, {}) for c in choices]
    decided = [
        [nodes[key] for key in ("image_transport", "rectified", "use_sim_time", "rviz_frame")] for nodes, _ in plans
    ]
    assert decided == [["compressed", "true", "true", "left_optical"], ["raw", "false", "true", "left_optical"]]
    assert (plans[0][1].values["rate"], plans[0][1].values["wait_for"]) == (0.5, "stereo_depth_node")


def test_a_bag_without_calibration_names_the_launch_arguments(tmp_path):
    bag = str(write_bag(tmp_path / "drive", stereo_messages(wall_pairs(1))[::2]))
    with pytest.raises(StereoError, match="calibration_file with its files, or info_topics:=LEFT,RIGHT"):
        plan_replay({"bag": bag}, {})
    assert plan_replay({"bag": bag, "calibration_file": "rig.yaml"}, {})[1].values["bag"] == bag


def test_what_is_no_bag_is_refused(tmp_path):
    with pytest.raises(StereoError, match="is not a bag"):
        plan_replay({"bag": str(tmp_path)}, {})

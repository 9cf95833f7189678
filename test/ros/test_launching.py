"""What the launch file's arguments mean. No ROS is needed."""

from pathlib import Path

import pytest
import yaml

from stereo_depth_ros import StereoError
from stereo_depth_ros.messages.outputs import OUTPUTS
from stereo_depth_ros.ros.launching import launch_arguments, plan_nodes


def plan(**given):
    return plan_nodes({name: default for name, (default, _) in launch_arguments().items()} | given, {})


def test_by_default_both_nodes_start_with_their_own_defaults():
    assert [(node.executable, node.values) for node in plan()] == [
        ("stereo_depth_node", {}),
        ("drift_monitor_node", {}),
    ]


def test_arguments_are_typed_and_reach_the_nodes_that_have_them():
    depth, drift = plan(
        approximate_sync="True",
        disparity_range="64",
        max_depth_m="1e1",
        mask_file="12",
        P1="200.0",
        use_sim_time="true",
    )
    assert drift.values == {"approximate_sync": True, "mask_file": "12", "use_sim_time": True}
    assert depth.values == drift.values | {"disparity_range": 64, "max_depth_m": 10.0, "P1": "200.0"}


def test_qos_overrides_pass_through():
    overrides = {"qos_overrides./points2.publisher.depth": "3", "qos_overrides./points2.publisher.history": "keep_last"}
    assert list(plan(**overrides)[0].values.values()) == [3, "keep_last"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"disparity_range": "100"}, "multiple of 16"),
        ({"use_color": "maybe"}, "true or false"),
        ({"scale": "half"}, "a number"),
        ({"params_file": "absent.yaml"}, "does not exist"),
    ],
)
def test_a_bad_argument_starts_nothing(given, said):
    with pytest.raises(StereoError, match=said):
        plan(**given)


def test_rectified_images_get_stereo_image_procs_names_only_with_raw_input():
    assert dict(plan(left_namespace="/cam0/")[0].remappings)["rectified/left/image_color"] == "/cam0/image_rect_color"
    for given in ({"launch_image_proc": "False"}, {"rectified": "true"}):
        for node in plan(right_namespace="cam1", **given):
            assert node.values == {"rectified": True}
            assert dict(node.remappings)["right/image_rect"] == "cam1/image_rect"
            assert "rectified/left/image" not in dict(node.remappings)


def test_rviz_shows_topics_that_exist():
    rviz = plan(rviz="true", drift_monitor="false", rviz_frame="eye")[1]
    assert rviz.arguments[2:] == ["-f", "eye"]
    displays = yaml.safe_load(Path(rviz.arguments[1]).read_text())["Visualization Manager"]["Displays"]
    assert {display["Topic"]["Value"] for display in displays} - set(OUTPUTS) == {"drift/image"}

from pathlib import Path

import pytest
import yaml

from stereo_depth_ros.messages.outputs import OUTPUTS
from stereo_depth_ros.navigation.settings import NavigationSettings

ROOT = Path(__file__).parents[2]


def test_the_voxel_layer_fits_the_outputs_and_avoids_nav2s_traps():
    costmap = yaml.safe_load((ROOT / "config/nav2_voxel_layer.yaml").read_text())["local_costmap"]["local_costmap"]
    layer, ours = costmap["ros__parameters"]["stereo_layer"], NavigationSettings()
    marking, clearing = (layer[name] for name in layer["observation_sources"].split())
    for source in marking, clearing:
        assert OUTPUTS[source["topic"][1:]].type == f"sensor_msgs/msg/{source['data_type']}"
        assert source["expected_update_rate"] > 0
        # Nav2 refuses a whole number where it expects a float.
        assert not any(type(value) is int for value in source.values())
    assert (marking["marking"], marking["clearing"], clearing["marking"], clearing["clearing"]) == (1, 0, 0, 1)
    assert marking["obstacle_max_range"] < clearing["raytrace_max_range"] <= ours.costmap_range_m
    assert clearing["min_obstacle_height"] < -ours.costmap_range_m
    assert clearing["max_obstacle_height"] > layer["max_obstacle_height"] + ours.costmap_range_m
    assert layer["z_voxels"] <= 16
    assert layer["z_voxels"] * layer["z_resolution"] >= marking["max_obstacle_height"]


def started_nodes(**arguments):
    """Visit the launch file's actions as launch does, but keep its nodes from starting."""
    launch_ros = pytest.importorskip("launch_ros", reason="launch and launch_ros come with a ROS installation")
    from launch.launch_description_sources import get_launch_description_from_python_launch_file

    from launch import LaunchContext

    context, nodes = LaunchContext(), {}
    context.launch_configurations.update(arguments)

    def visit(entity):
        if isinstance(entity, launch_ros.actions.Node):
            entity._perform_substitutions(context)
            nodes[entity.node_executable] = entity
        else:
            for child in entity.visit(context) or ():
                visit(child)

    visit(get_launch_description_from_python_launch_file(str(ROOT / "launch/rtabmap.launch.py")))
    return nodes


@pytest.mark.parametrize(
    ("arguments", "image", "odometry"),
    [
        ({"namespace": "front", "left_namespace": "cam0"}, "cam0/image_rect", True),
        ({"launch_image_proc": "false", "visual_odometry": "false"}, "rectified/left/image", False),
    ],
)
def test_rtabmap_listens_where_the_depth_node_publishes(arguments, image, odometry):
    nodes = started_nodes(**arguments)
    assert ("rgbd_odometry" in nodes) == odometry
    slam, depth = nodes["rtabmap"], nodes["stereo_depth_node"]
    assert slam.expanded_node_namespace == depth.expanded_node_namespace
    topics = dict(slam.expanded_remapping_rules)
    assert topics["rgb/image"] == image
    assert dict(depth.expanded_remapping_rules).get("rectified/left/image", "rectified/left/image") == image
    assert {topics["rgb/camera_info"], "depth/image"} <= set(OUTPUTS)

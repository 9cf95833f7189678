"""Example: stereo depth feeding RTAB-Map. Takes every argument of stereo_depth.launch.py.

Checked against the source of rtabmap_ros for Humble and Jazzy, but not run with it.
"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription
from stereo_depth_ros.ros import launching

HERE = Path(__file__).parent


def _rtabmap_nodes(context):
    given = context.launch_configurations
    depth_node = launching.plan_nodes(given, context.environment)[0]
    image = dict(depth_node.remappings).get("rectified/left/image", "rectified/left/image")
    # The image, its camera_info and the depth share one stamp, so they are matched exactly.
    shared = {
        "frame_id": given["base_frame"],
        "approx_sync": False,
        "use_sim_time": depth_node.values.get("use_sim_time", False),
    }

    def node(package, executable, **parameters):
        return Node(
            package=package,
            executable=executable,
            namespace=depth_node.namespace,
            parameters=[shared | parameters],
            remappings=[("rgb/image", image), ("rgb/camera_info", "rectified/left/camera_info")],
            additional_env=depth_node.environment,
            output="screen",
        )

    slam = {"subscribe_depth": True, "database_path": given["database_path"]}
    if IfCondition(LaunchConfiguration("visual_odometry")).evaluate(context):
        return [
            node("rtabmap_odom", "rgbd_odometry"),
            node("rtabmap_slam", "rtabmap", subscribe_odom_info=True, **slam),
        ]
    return [node("rtabmap_slam", "rtabmap", odom_frame_id="odom", **slam)]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("base_frame", default_value="base_link", description="The robot's frame."),
            DeclareLaunchArgument(
                "visual_odometry", default_value="true", description="false takes the robot's own odom frame from tf."
            ),
            DeclareLaunchArgument(
                "database_path", default_value="~/.ros/rtabmap.db", description="The map. An existing one is extended."
            ),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(HERE / "stereo_depth.launch.py"))),
            OpaqueFunction(function=_rtabmap_nodes),
        ]
    )

"""Play a bag through both nodes on simulated time. Every argument of stereo_depth.launch.py is accepted too."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from stereo_depth_ros.ros import replay


def _replay(context):
    texts = context.launch_configurations
    arguments, player = replay.plan_replay(texts, context.environment)
    nodes = PythonLaunchDescriptionSource(str(Path(__file__).with_name("stereo_depth.launch.py")))
    watched = texts["rviz"].lower() in ("true", "1")
    return [
        IncludeLaunchDescription(nodes, launch_arguments=arguments.items()),
        Node(
            package=player.package,
            executable=player.executable,
            namespace=player.namespace,
            parameters=[{name: ParameterValue(v, value_type=type(v)) for name, v in player.values.items()}],
            additional_env=player.environment,
            output="screen",
            on_exit=None if watched else Shutdown(),
        ),
    ]


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(each.name, default_value=None if each.name == "bag" else "", description=each.help)
        for each in replay.PlayerSettings.declarations()
    ]
    rviz = DeclareLaunchArgument("rviz", default_value="false", description="Start RViz, and stay after the bag ends.")
    return LaunchDescription([*arguments, rviz, OpaqueFunction(function=_replay)])

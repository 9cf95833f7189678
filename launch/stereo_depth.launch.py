"""Start the depth node and the drift monitor. Every setting, and every argument of stereo_image_proc, is accepted."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from stereo_depth_ros.ros import launching


def _nodes(context):
    return [
        Node(
            package=plan.package,
            executable=plan.executable,
            namespace=plan.namespace,
            parameters=[*plan.files, {name: ParameterValue(v, value_type=type(v)) for name, v in plan.values.items()}],
            remappings=plan.remappings,
            arguments=plan.arguments,
            additional_env=plan.environment,
            output="screen",
        )
        for plan in launching.plan_nodes(context.launch_configurations, context.environment)
    ]


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in launching.launch_arguments().items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])

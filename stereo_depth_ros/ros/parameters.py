"""Groups of settings as ROS parameters: declared with descriptors, checked before they apply, changeable."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import StereoError
from ..settings import Declaration, SettingsGroup
from .settings import INAPPLICABLE

log = logging.getLogger("stereo_depth_ros")

Group = TypeVar("Group", bound=SettingsGroup)
Groups = Mapping[type, Any]

# A parameter cannot be None: rclpy deletes one that is set to that, and YAML files cannot say it.
_UNSET = ("", "auto")


class Parameters:
    """The node's current settings, as `parameters[Group]`. Bad values at the start raise a StereoError.

    `on_change` gets every group as it would be after a change. It applies them, or refuses with a StereoError.
    """

    def __init__(
        self, node: Node, groups: Iterable[type[SettingsGroup]], on_change: Callable[[Groups], None] | None = None
    ) -> None:
        self._on_change = on_change
        self.groups: Groups = {
            group: group(**{declared.name: declare(node, declared) for declared in group.declarations()})
            for group in groups
        }
        node.add_on_set_parameters_callback(self._set)

    def __getitem__(self, group: type[Group]) -> Group:
        return self.groups[group]

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        given = {parameter.name: parameter.value for parameter in parameters}
        try:
            proposed = {group: _changed(settings, given) for group, settings in self.groups.items()}
            if self._on_change and proposed != self.groups:
                self._on_change(proposed)
        except StereoError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.groups = proposed
        return SetParametersResult(successful=True)


def declare(node: Node, declared: Declaration, read_only: bool = False) -> Any:
    """Declare one setting as a parameter, and return its checked value."""
    default = _UNSET[declared.kind is not str] if declared.default is None else declared.default
    # Typing is dynamic so that `max_depth_m:=5` works, which ROS would refuse for not being 5.0.
    parameter = node.declare_parameter(declared.name, default, ParameterDescriptor(dynamic_typing=True))
    value = declared.checked(_value(declared, parameter.value))
    # Only now, or ROS would check the start value first, in words that name no remedy.
    node.set_descriptor(declared.name, _descriptor(declared, parameter, read_only))
    return value


def declare_inapplicable(node: Node) -> None:
    """Accept stereo_image_proc's parameters for OpenCV's matchers, and say once that they do nothing."""
    said: set[str] = set()

    def warn(parameters: list[Parameter]) -> SetParametersResult:
        names = {p.name for p in parameters if p.name in INAPPLICABLE and p.value != ""} - said
        if names:
            log.warning(
                "%s: settings of OpenCV's matchers do not apply here and are ignored. Use preset and min_confidence",
                ", ".join(sorted(names)),
            )
        said.update(names)
        return SetParametersResult(successful=True)

    about = "stereo_image_proc's setting for OpenCV's matchers. It has no effect."
    declared: Any = [(name, "", ParameterDescriptor(description=about, dynamic_typing=True)) for name in INAPPLICABLE]
    warn(node.declare_parameters("", declared))
    node.add_on_set_parameters_callback(warn)


def _changed(settings: SettingsGroup, given: dict[str, Any]) -> SettingsGroup:
    changes = {d.name: _value(d, given[d.name]) for d in settings.declarations() if d.name in given}
    return replace(settings, **changes) if changes else settings


def _value(declared: Declaration, value: Any) -> Any:
    if value is None:
        raise StereoError(f"{declared.name} cannot be deleted: give it a value")
    return None if declared.default is None and value in _UNSET else value


def _descriptor(declared: Declaration, parameter: Parameter, read_only: bool) -> ParameterDescriptor:
    constraints = [f"One of {', '.join(declared.choices)}."] if declared.choices else []
    if declared.default is None:
        constraints.append('"auto" or "" leaves it unset.')
    descriptor = ParameterDescriptor(
        name=declared.name,
        type=parameter.type_.value,
        description=f"{declared.help} [{declared.unit}]" if declared.unit else declared.help,
        additional_constraints=" ".join(constraints),
        read_only=read_only,
        dynamic_typing=True,
    )
    if declared.limits and declared.kind is int:
        low, high = map(int, declared.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=declared.step or 1)]
    elif declared.limits:
        limits = FloatingPointRange(from_value=float(declared.limits[0]), to_value=float(declared.limits[1]))
        descriptor.floating_point_range = [limits]
    return descriptor

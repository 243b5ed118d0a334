"""A second face for a number, since Blender fixes each property's unit when it is declared."""

from typing import Any

from bpy.props import FloatProperty

from .flags import KEYABLE

LINEAR_ALIASES = {
    "lower": "lower_travel",
    "upper": "upper_travel",
    "motor_speed": "motor_travel_speed",
    "motor_target": "motor_travel_target",
}
"""A joint's angles, and the names under which a panel shows and keys them as lengths."""


def linear_alias(of: str, name: str, description: str, unit: Any = "LENGTH") -> Any:
    return FloatProperty(
        name=name,
        description=description,
        unit=unit,
        soft_min=-100.0,
        soft_max=100.0,
        step=1,
        precision=3,
        get=lambda group: getattr(group, of),
        set=lambda group, value: setattr(group, of, value),
        **KEYABLE,
    )

"""How far a joint may move."""

import math
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

from .aliases import linear_alias
from .flags import KEYABLE, STEADY
from .watching import WATCHED

# Files hold the numbers, so an item keeps its number for good.
FREEDOMS = (
    ("LOCKED", "Locked", "Does not move this way", 0),
    ("LIMITED", "Limited", "Moves between two limits", 1),
    ("FREE", "Free", "Moves without limit", 2),
)
DEGREES = tuple(f"{motion}_{axis}" for motion in ("linear", "angular") for axis in "xyz")
"""The names of a six-degree joint's freedoms."""


def _limits(flags: dict[str, Any]) -> Any:
    """The limits that an Empty's joint, which can key them, shares with a bone's."""
    angle = {"subtype": "ANGLE", "soft_min": -math.pi, "soft_max": math.pi, "step": 100, **flags}

    class Limits:
        use_limit: BoolProperty(
            name="Limit", description="Stop the joint's turn or travel at two ends", **flags
        )
        lower: FloatProperty(
            name="Lower",
            description="The furthest turn clockwise, seen from the tip of the axis",
            default=-math.pi / 4,
            **angle,
        )
        upper: FloatProperty(
            name="Upper",
            description="The furthest turn anticlockwise, seen from the tip of the axis",
            default=math.pi / 4,
            **angle,
        )
        use_cone: BoolProperty(
            name="Cone", description="Stop the swing away from the joint's axis at a cone", **flags
        )
        cone_angle: FloatProperty(
            name="Angle",
            description="The furthest swing from the cone's centre",
            subtype="ANGLE",
            default=math.pi / 4,
            min=0.0,
            max=math.pi,
            step=100,
            **flags,
        )

    return Limits


SteadyLimits: Any = _limits(WATCHED)
_KeyableLimits: Any = _limits(KEYABLE)


def _freedom(verb: str, axis: str) -> Any:
    return EnumProperty(
        name=f"{verb} {axis}",
        description=f"Whether Body B may {verb.lower()} on the Empty's {axis} axis",
        items=FREEDOMS,
        **STEADY,
    )


def _ends(name: str, what: str, subtype: Any, default: float) -> Any:
    return FloatVectorProperty(
        name=name,
        description=f"The furthest {what} each limited axis, from the starting pose",
        subtype=subtype,
        default=(default,) * 3,
        step=100 if subtype == "EULER" else 1,
        precision=3,
        **KEYABLE,
    )


class JointLimits(_KeyableLimits):
    lower_travel: linear_alias("lower", "Lower", "The furthest travel backwards, from the start")
    upper_travel: linear_alias("upper", "Upper", "The furthest travel forwards, from the start")
    linear_x: _freedom("Move", "X")
    linear_y: _freedom("Move", "Y")
    linear_z: _freedom("Move", "Z")
    angular_x: _freedom("Turn", "X")
    angular_y: _freedom("Turn", "Y")
    angular_z: _freedom("Turn", "Z")
    linear_lower: _ends("Lower", "travel backwards along", "TRANSLATION", -0.5)
    linear_upper: _ends("Upper", "travel forwards along", "TRANSLATION", 0.5)
    angular_lower: _ends("Lower", "turn clockwise about", "EULER", -math.pi / 4)
    angular_upper: _ends("Upper", "turn anticlockwise about", "EULER", math.pi / 4)

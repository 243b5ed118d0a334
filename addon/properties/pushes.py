"""The keyable pushes that objects and bones share."""

from typing import Any

from bpy.props import FloatVectorProperty

from .flags import KEYABLE


def push(name: str, description: str) -> Any:
    return FloatVectorProperty(
        name=name,
        description=description,
        subtype="XYZ",
        soft_min=-1e6,
        soft_max=1e6,
        step=1000,
        precision=2,
        **KEYABLE,
    )


class Pushes:
    force: push(
        "Force (N)",
        "A steady push on the centre of mass, along the world's axes. It takes 9.81 N to lift "
        "each kilogram",
    )
    torque: push("Torque (N m)", "A steady twist about the world's axes")
    impulse: push(
        "Impulse (N s)",
        "A kick along the world's axes, given once on each of its keyframes, or on the first "
        "frame if it has none. It adds impulse ÷ mass to the velocity",
    )

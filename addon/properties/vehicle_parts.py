"""`obj.tumble.wheel`, and `obj.tumble.mount`: how a part was before it joined a vehicle."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from .flags import STEADY


def _switch(name: str, description: str, *, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, **STEADY)


def _length(name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        subtype="DISTANCE",
        default=0.3,
        min=1e-6,
        soft_max=10.0,
        step=1,
        precision=3,
        **STEADY,
    )


class TumbleWheel(PropertyGroup):
    chassis: PointerProperty(
        name="Chassis", description="The vehicle that this wheel is on", type=Object, **STEADY
    )
    leading: _switch("Leading", "Presets take it for a front wheel")
    driven: _switch("Driven", "The engine turns this wheel", default=True)
    steered: _switch("Steered", "This wheel turns with the steering")
    braked: _switch("Braked", "Brake slows this wheel", default=True)
    handbrake: _switch("Handbrake", "Handbrake locks this wheel")
    grip: FloatProperty(
        name="Grip",
        description="Multiplies the vehicle's grip. Less on the rear wheels makes it drift",
        default=1.0,
        min=0.001,
        soft_max=2.0,
        **STEADY,
    )
    use_radius: _switch("Set Radius", "Roll on a radius of your own, and not the measured one")
    radius: _length("Radius", "From the axle to the road")
    use_width: _switch("Set Width", "Collide with a width of your own, and not the measured one")
    width: _length("Width", "Of the tyre, along its axle")


class TumbleMount(PropertyGroup):
    """What Remove Vehicle gives back."""

    chassis: PointerProperty(type=Object, **STEADY)
    body_type: StringProperty(**STEADY)
    moved: BoolProperty(**STEADY)
    """Whether it was given another parent."""
    parent: PointerProperty(type=Object, **STEADY)
    parent_type: StringProperty(**STEADY)
    parent_bone: StringProperty(**STEADY)

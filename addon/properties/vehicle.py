"""`chassis.tumble.vehicle`: how a vehicle is built."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty
from bpy.types import PropertyGroup

from ...solver import VehicleSpec
from .flags import STEADY
from .vehicle_controls import VehicleControls
from .vehicle_presets import PRESETS, apply_preset
from .versions import stamp


def _number(name: str, description: str, default: float, **limits: Any) -> Any:
    limits.setdefault("min", 0.0)
    return FloatProperty(name=name, description=description, default=default, **limits, **STEADY)


class TumbleVehicle(VehicleControls, PropertyGroup):
    enabled: BoolProperty(
        name="Vehicle", description="This object is a vehicle's chassis", update=stamp, **STEADY
    )
    preset: EnumProperty(
        name="Preset",
        description="Choosing one sets the engine, brakes, suspension, steering and tyres to suit "
        "the vehicle's size, and says which wheels are driven",
        items=PRESETS,
        update=apply_preset,
        **STEADY,
    )
    size: _number("Size", "How many times a road vehicle's size presets take it for", 1.0, min=1e-6)
    wheel_count: IntProperty(
        name="Wheels", description="How many it was made with, to tell when one is lost", **STEADY
    )
    forward: FloatVectorProperty(
        name="Forward",
        description="Where the vehicle faces, along the chassis's own axes",
        subtype="XYZ",
        default=(0.0, -1.0, 0.0),
        **STEADY,
    )
    up: FloatVectorProperty(
        name="Up",
        description="Where its roof is, along the chassis's own axes",
        subtype="XYZ",
        default=(0.0, 0.0, 1.0),
        **STEADY,
    )
    center_of_mass_offset: FloatVectorProperty(
        name="Center of Mass Offset",
        description="Move the point where it balances forward, left and up. Raise it for a "
        "vehicle that rolls over",
        subtype="TRANSLATION",
        soft_min=-10.0,
        soft_max=10.0,
        step=1,
        precision=3,
        **STEADY,
    )
    clearance: _number(
        "Clearance",
        "The chassis's collider is cut off this many wheel radii above the road, so that it "
        "does not drag",
        0.5,
        soft_max=2.0,
    )
    frequency: _number(
        "Frequency (Hz)",
        "Bounces a second, whatever the mass: 1 wallows and 3 is a racing car",
        1.5,
        min=0.01,
        soft_min=0.5,
        soft_max=10.0,
    )
    damping_ratio: _number(
        "Damping", "At 0 it bounces on and on, and at 1 it does not overshoot", 0.35, soft_max=2.0
    )
    use_travel: BoolProperty(
        name="Set Travel",
        description="Say how far the wheels move. Otherwise it is 0.45 of their radius",
        **STEADY,
    )
    travel: _number(
        "Travel",
        "How far a wheel can rise, and drop, from where it was modelled",
        0.15,
        subtype="DISTANCE",
        soft_max=2.0,
        step=1,
        precision=3,
    )
    anti_roll: _number(
        "Anti-Roll", "More of it makes the body lean less in a bend", 0.6, soft_max=5.0
    )
    max_steer: _number(
        "Steering Lock",
        "How far the steered wheels turn at full Steering",
        VehicleSpec.max_steer,
        subtype="ANGLE",
        max=1.5,
        soft_max=1.05,
        step=100,
    )
    ackermann: _number(
        "Ackermann",
        "At 1 the inner wheel turns further, so that no tyre scrubs. At 0 both turn alike",
        1.0,
        subtype="FACTOR",
        max=1.0,
    )
    power: _number(
        "Power (kW/t)",
        "How hard it pulls at speed, for each tonne: a lorry has 20 and a racing car 500",
        90.0,
        soft_max=1000.0,
        step=100,
        precision=0,
    )
    # Blender's own unit would show these multiplied by the unit scale.
    acceleration: _number(
        "Pull (m/s²)",
        "The most acceleration that the engine gives. More than the tyres can take spins them",
        4.5,
        min=0.001,
        soft_max=30.0,
        step=10,
    )
    top_speed: _number(
        "Top Speed (m/s)",
        "The engine takes it no faster. 28 is 100 km/h",
        55.0,
        min=0.001,
        soft_max=150.0,
        step=100,
        precision=1,
    )
    braking: _number(
        "Braking (m/s²)",
        "How hard full Brake slows it, if the tyres hold",
        10.0,
        min=0.001,
        soft_max=30.0,
        step=10,
    )
    anti_lock: BoolProperty(
        name="Anti-Lock",
        description="Keep braked wheels turning. Turn it off for a skid",
        default=True,
        **STEADY,
    )
    grip: _number(
        "Grip",
        "The tyres' friction on an ordinary surface: 0.2 is as on ice, and 1.5 a racing slick",
        1.1,
        min=0.001,
        soft_max=3.0,
    )
    sliding_grip: _number(
        "Sliding Grip",
        "The share of the grip that is left in a skid. Less makes a slide harder to catch",
        0.8,
        subtype="FACTOR",
        max=1.0,
    )
    rolling_drag: _number(
        "Rolling Drag",
        "Slows it as it coasts: the slope, as rise over run, on which it just stays put",
        0.015,
        soft_max=0.5,
        step=0.5,
        precision=3,
    )

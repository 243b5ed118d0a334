"""`chassis.tumble.vehicle` and its presets, `obj.tumble.wheel` and `obj.tumble.mount`."""

import math
from dataclasses import replace
from typing import Any

from bpy.props import CollectionProperty
from bpy.types import Mesh, Object, PropertyGroup

from ...solver import VEHICLE_PRESETS, VehicleSpec
from ..blender.evaluation import scene_of
from ..blender.scene_settings import metres_per_unit
from .access import chassis_of, is_wheel, tumble_of, wheels_of
from .baked_values import TRACK_TRAVEL, add_baked_values
from .declarations import (
    amount,
    angle,
    choice,
    curve,
    distance,
    factor,
    integer,
    number,
    pointer,
    speed,
    string,
    switch,
    vector,
)
from .migrations import stamp_version

PRESETS = (
    ("CAR", "Car", "Soft and sure-footed, with every wheel driven", 0),
    ("SPORTS_CAR", "Sports Car", "Firm and fast, with the rear wheels driven", 1),
    ("TRUCK", "Truck", "Slow to start and to stop, with the rear wheels driven", 2),
    ("BUGGY", "Buggy", "Bouncy and easy to slide, with every wheel driven", 3),
    ("MOTORCYCLE", "Motorcycle", "Quick, with the rear wheel driven", 4),
    ("TRAILER", "Trailer", "Neither driven nor steered. Hitch it with a joint", 5),
    ("TRACKED", "Tracked", "A tank or a bulldozer, which steers by its tracks", 6),
)
_STARTS = (
    ("SPEED", "Start Speed", "Start at the speed below, which is at rest if that is zero", 0),
    ("PATH", "Path's Speed", "Start at the speed that is wanted on the path", 1),
)
TUNING = (
    *("frequency", "damping_ratio", "anti_roll", "max_steer", "ackermann", "power"),
    *("acceleration", "top_speed", "braking", "anti_lock", "grip", "sliding_grip", "rolling_drag"),
    *("air_drag", "downforce"),
)
"""The settings that a `VehicleSpec` has under the same names."""

_PATH_SPEED = 8.0
"""In m/s, at a road vehicle's size."""
_ALL_DRIVEN = ("CAR", "BUGGY", "TRACKED")
_UNSTEERED = ("TRAILER", "TRACKED")
_TRAILER = replace(VEHICLE_PRESETS["car"], frequency=1.8, damping_ratio=0.45, anti_roll=1.0)


def _scaled_preset(preset: str, size: float) -> VehicleSpec:
    """Under the same gravity, a model `size` times as large takes √size times as long."""
    spec, slower = VEHICLE_PRESETS.get(preset.lower(), _TRAILER), math.sqrt(size)
    return replace(
        spec,
        frequency=spec.frequency / slower,
        power=spec.power * slower,
        top_speed=spec.top_speed * slower,
        air_drag=spec.air_drag / size,
        downforce=spec.downforce / size,
    )


def _apply_preset(vehicle: Any, _context: object) -> None:
    spec = _scaled_preset(vehicle.preset, vehicle.size)
    for name in TUNING:
        setattr(vehicle, name, getattr(spec, name))
    wheels = [tumble_of(obj).wheel for obj in wheels_of(vehicle.id_data)]
    if vehicle.preset in _UNSTEERED or not any(wheel.steered for wheel in wheels):
        for wheel in wheels:
            wheel.steered = is_steered(vehicle.preset, leading=wheel.leading)
    for wheel in wheels:
        wheel.driven = is_driven(vehicle.preset, leading=wheel.leading)
    if vehicle.preset == "TRACKED":
        add_baked_values(vehicle.id_data, TRACK_TRAVEL)


def _give_speed(vehicle: Any, _context: object) -> None:
    """A path with no speed would leave it standing. That speed goes again with the path."""
    usual = _PATH_SPEED * math.sqrt(vehicle.size) / metres_per_unit(scene_of(vehicle.id_data))
    usual = vehicle.start_speed or usual
    if vehicle.path is not None and not vehicle.is_property_set("speed"):
        vehicle.speed = usual
    elif vehicle.path is None and math.isclose(vehicle.speed, usual, rel_tol=1e-6):
        vehicle.property_unset("speed")


def is_steered(preset: str, *, leading: bool) -> bool:
    return leading and preset not in _UNSTEERED


def is_driven(preset: str, *, leading: bool) -> bool:
    return preset != "TRAILER" and (preset in _ALL_DRIVEN or not leading)


class VehicleControls:
    throttle: factor(
        "Throttle",
        "1 is full power, and -1 is full power in reverse. On a path the driver sets it",
        min=-1.0,
        keyable=True,
    )
    brake: factor("Brake", "Slows the wheels that are braked. 1 is an emergency stop", keyable=True)
    handbrake: factor(
        "Handbrake", "Locks the wheels that have a handbrake, to park or to drift", keyable=True
    )
    steering: factor(
        "Steering",
        "1 is full lock to the left, and -1 to the right. On a path the driver steers",
        min=-1.0,
        keyable=True,
    )
    balance: factor(
        "Balance",
        "How firmly a vehicle with its wheels in one line is held up. Key it to 0 for a fall",
        default=1.0,
        keyable=True,
    )
    path: curve(
        "Path",
        "A curve for a driver to follow, from its nearest point towards its end",
        update=_give_speed,
    )
    speed: speed(
        "Speed",
        "The speed that the driver wants on the path. Below zero it reverses",
        soft_min=-30.0,
        soft_max=100.0,
        keyable=True,
    )
    follow_path: switch(
        "Follow Path",
        "Let the driver steer and set the speed. Key this off to hand the vehicle "
        "over to Throttle and Steering",
        default=True,
        keyable=True,
    )
    path_position: amount(
        "Position",
        "Each key is a mark: on its frame the vehicle is to be this far along the path. 1 is the "
        "path's end, or one lap",
        min=-0.2,
        soft_min=0.0,
        soft_max=1.0,
        step=1,
        precision=3,
        keyable=True,
    )
    drift_angle: angle(
        "Drift Angle",
        "The driver holds a slide, with the nose this far to the left of the path. Below zero it "
        "points to the right",
        min=-1.2,
        max=1.2,
        soft_min=-math.radians(45),
        soft_max=math.radians(45),
        keyable=True,
    )
    air_control: factor(
        "Level in Air",
        "How firmly it is turned in a jump, so as to land on its wheels",
        keyable=True,
    )
    slow_for_bends: switch(
        "Plan Speed",
        "Slow down for bends, crests and slippery ground, so as to stay on the path. Turn it off "
        "to run wide",
        default=True,
    )
    cornering: factor(
        "Cornering",
        "The share of the tyres' grip that the driver dares to use in a bend, and in "
        "stopping at the path's end",
        default=0.6,
        min=0.05,
    )
    use_armature: switch(
        "Armature", "Bake onto an armature for game engines, with a root and a bone for each wheel"
    )
    use_skid_marks: switch("Skid Marks", "Have the bake lay curves where the tyres slide")
    start_at: choice("Start At", "How fast it goes on the first frame", items=_STARTS)
    start_speed: speed(
        "Start Speed",
        "Forward speed on the first frame, with the wheels already rolling",
        soft_min=-30.0,
        soft_max=100.0,
    )


class TumbleVehicle(VehicleControls, PropertyGroup):
    enabled: switch("Vehicle", "This object is a vehicle's chassis", update=stamp_version)
    preset: choice(
        "Preset",
        "Choosing one sets the engine, brakes, suspension, steering and tyres to suit "
        "the vehicle's size, and says which wheels are driven",
        items=PRESETS,
        update=_apply_preset,
    )
    size: number(
        "Size", "How many times a road vehicle's size presets take it for", default=1.0, min=1e-6
    )
    wheel_count: integer("Wheels", "How many it was made with, to tell when one is lost")
    forward: vector(
        "Forward",
        "Where the vehicle faces, along the chassis's own axes",
        subtype="XYZ",
        default=(0.0, -1.0, 0.0),
    )
    up: vector(
        "Up",
        "Where its roof is, along the chassis's own axes",
        subtype="XYZ",
        default=(0.0, 0.0, 1.0),
    )
    center_of_mass_offset: vector(
        "Center of Mass Offset",
        "Move the point where it balances forward, left and up. Raise it for a "
        "vehicle that rolls over",
        subtype="TRANSLATION",
        soft_min=-10.0,
        soft_max=10.0,
        step=1,
        precision=3,
    )
    use_cargo: switch(
        "Carries Cargo",
        "Keep a pickup's bed hollow, and start a load at the vehicle's speed",
    )
    clearance: amount(
        "Clearance",
        "The chassis's collider is cut off this many wheel radii above the road, so that it "
        "does not drag",
        default=0.5,
        soft_max=2.0,
    )
    frequency: number(
        "Frequency (Hz)",
        "Bounces a second, whatever the mass: 1 wallows and 3 is a racing car",
        default=1.5,
        min=0.01,
        soft_min=0.5,
        soft_max=10.0,
    )
    damping_ratio: amount(
        "Damping",
        "At 0 it bounces on and on, and at 1 it does not overshoot",
        default=0.35,
        soft_max=2.0,
    )
    use_travel: switch(
        "Set Travel", "Say how far the wheels move. Otherwise it is 0.45 of their radius"
    )
    travel: distance(
        "Travel",
        "How far a wheel can rise, and drop, from where it was modelled",
        default=0.15,
        soft_max=2.0,
        step=1,
        precision=3,
    )
    anti_roll: amount(
        "Anti-Roll", "More of it makes the body lean less in a bend", default=0.6, soft_max=5.0
    )
    max_steer: angle(
        "Steering Lock",
        "How far the steered wheels turn at full Steering",
        default=VehicleSpec.max_steer,
        min=0.0,
        max=1.5,
        soft_max=1.05,
    )
    ackermann: factor(
        "Ackermann",
        "At 1 the inner wheel turns further, so that no tyre scrubs. At 0 both turn alike",
        default=1.0,
    )
    power: amount(
        "Power (kW/t)",
        "How hard it pulls at speed, for each tonne: a lorry has 20 and a racing car 500",
        default=90.0,
        soft_max=1000.0,
        step=100,
        precision=0,
    )
    # Blender's own unit would show these multiplied by the unit scale.
    acceleration: number(
        "Pull (m/s²)",
        "The most acceleration that the engine gives. More than the tyres can take spins them",
        default=4.5,
        min=0.001,
        soft_max=30.0,
        step=10,
    )
    top_speed: number(
        "Top Speed (m/s)",
        "The engine takes it no faster. 28 is 100 km/h",
        default=55.0,
        min=0.001,
        soft_max=150.0,
        step=100,
        precision=1,
    )
    braking: number(
        "Braking (m/s²)",
        "How hard full Brake slows it, if the tyres hold",
        default=10.0,
        min=0.001,
        soft_max=30.0,
        step=10,
    )
    anti_lock: switch(
        "Anti-Lock", "Keep braked wheels turning. Turn it off for a skid", default=True
    )
    grip: number(
        "Grip",
        "The tyres' friction on an ordinary surface: 0.2 is as on ice, and 1.5 a racing slick",
        default=1.1,
        min=0.001,
        soft_max=3.0,
    )
    sliding_grip: factor(
        "Sliding Grip",
        "The share of the grip that is left in a skid. Less makes a slide harder to catch",
        default=0.8,
    )
    rolling_drag: amount(
        "Rolling Drag",
        "Slows it as it coasts: the slope, as rise over run, on which it just stays put",
        default=0.015,
        soft_max=0.5,
        step=0.5,
        precision=3,
    )
    air_drag: amount(
        "Air Drag",
        "Slows it at speed: the share of its weight at 100 km/h. A car has 0.025",
        soft_max=0.5,
        step=0.5,
        precision=3,
    )
    downforce: amount(
        "Downforce",
        "Presses it onto the road at speed: the share of its weight at 100 km/h. A racing car "
        "has 0.25",
        soft_max=2.0,
        step=1,
    )
    track_thickness: amount(
        "Thickness",
        "How far the belts hold the wheels off the road, in wheel radii. Make Vehicle measures it",
        soft_max=1.0,
        step=1,
        precision=3,
    )


def _length(name: str, description: str) -> Any:
    return distance(name, description, default=0.3, min=1e-6, soft_max=10.0, step=1, precision=3)


class TumbleWheel(PropertyGroup):
    chassis: pointer("Chassis", "The vehicle that this wheel is on")
    leading: switch("Leading", "Presets take it for a front wheel")
    driven: switch("Driven", "The engine turns this wheel", default=True)
    steered: switch("Steered", "This wheel turns with the steering")
    braked: switch("Braked", "Brake slows this wheel", default=True)
    handbrake: switch("Handbrake", "Handbrake locks this wheel")
    grip: number(
        "Grip",
        "Multiplies the vehicle's grip. Less on the rear wheels makes it drift",
        default=1.0,
        min=0.001,
        soft_max=2.0,
    )
    use_radius: switch("Set Radius", "Roll on a radius of your own, and not the measured one")
    radius: _length("Radius", "From the axle to the road")
    use_width: switch("Set Width", "Collide with a width of your own, and not the measured one")
    width: _length("Width", "Of the tyre, along its axle")


def _is_own_wheel(mount: Any, obj: Object) -> bool:
    return is_wheel(obj) and chassis_of(obj) == chassis_of(mount.id_data)


class TumbleMount(PropertyGroup):
    """How a component is mounted, and what Remove Vehicle gives back."""

    wheel: pointer(
        "Steers With",
        "A wheel that this part steers and springs with, as a fork or a mudguard does",
        poll=_is_own_wheel,
    )
    steering_wheel: switch("Steering Wheel", "This part turns about its column with the steering")
    steering_ratio: amount(
        "Ratio",
        "The steering wheel turns this many times as far as the road wheels. A kart has 2",
        default=12.0,
        max=100.0,
        soft_max=25.0,
        step=50,
        precision=1,
    )
    chassis: pointer()
    body_type: string()
    moved: switch(description="It was given another parent")
    parent: pointer()
    parent_type: string()
    parent_bone: string()


class TumbleIdleModifier(PropertyGroup):
    show_render: switch()


class TumbleSeparation(PropertyGroup):
    """Of an object that held several wheels, or of a copy that has one of them."""

    mesh: pointer(description="The whole one", type=Mesh)
    modifiers: CollectionProperty(type=TumbleIdleModifier, description="Applied and turned off")
    source: pointer(description="What a copy was taken from")

"""Blasts, and how bodies feel Blender's force fields."""

from typing import Any

from bpy.types import Collection, Object, PropertyGroup

from .access import tumble_of
from .declarations import amount, distance, factor, number, pointer, speed, switch
from .migrations import stamp_version

FIELD_KINDS = ("force", "wind", "vortex", "turbulence", "drag", "harmonic")
"""Each is a weight here and in Blender's effector weights, and in capitals a field's type."""


def is_blast(obj: Object) -> bool:
    return obj.type == "EMPTY" and tumble_of(obj).blast.enabled


def _show_radius(blast: Any, _context: object) -> None:
    obj = blast.id_data
    if blast.enabled and obj.empty_display_type == "SPHERE":
        obj.empty_display_size = blast.radius


class TumbleBlast(PropertyGroup):
    enabled: switch(
        "Blast", "Throw the bodies around this Empty when it fires", update=stamp_version
    )
    fire: switch(
        "Fire",
        "The blast goes off on each keyframe where this is on, or on the first frame "
        "if it has none",
        default=True,
        keyable=True,
    )
    speed: speed(
        "Speed",
        "How fast a body at the centre is thrown, whatever its mass. Below zero, "
        "bodies are sucked in",
        default=10.0,
        soft_min=0.0,
        soft_max=10000.0,
        keyable=True,
    )
    radius: distance(
        "Radius",
        "Bodies beyond this feel nothing. It grows with the Empty's scale",
        default=6.0,
        soft_max=10000.0,
        step=10,
        update=_show_radius,
        keyable=True,
    )
    falloff: amount(
        "Falloff",
        "How the speed fades towards the radius: 0 not at all, 1 evenly, and more "
        "keeps the blast close",
        default=1.0,
        soft_max=4.0,
        max=100.0,
        keyable=True,
    )
    lift: factor(
        "Lift",
        "Aim the throw upwards, so that bodies leave the ground. At 0 they fly "
        "straight away from the centre, and at 1 straight up",
        default=0.4,
        keyable=True,
    )
    spin: amount(
        "Spin",
        "How much the thrown bodies tumble",
        default=1.0,
        soft_max=4.0,
        max=100.0,
        keyable=True,
    )


def _weight(name: str, description: str) -> Any:
    return amount(name, description, default=1.0, soft_max=10.0, step=10, precision=3, keyable=True)


class TumbleFieldResponse(PropertyGroup):
    weight: _weight("Field Weight", "How strongly force fields push this. At 0 it ignores them")
    blast_weight: _weight("Blast Weight", "How fast blasts throw this. At 0 it ignores them")


class TumbleSceneFields(PropertyGroup):
    collection: pointer(
        "Collection", "Feel only the force fields in this collection", type=Collection
    )
    scale: amount(
        "Strength Scale",
        "The newtons in each unit of a field's Strength. It leaves drag as it is",
        default=1.0,
        soft_max=100000.0,
        step=100,
        precision=3,
        keyable=True,
    )
    ignore_mass: switch(
        "Ignore Mass",
        "Move every body as if it weighed 1 kg, so that a Strength of 9.81 lifts anything",
    )
    use_builtin_rate: switch(
        "Match Built-in",
        "Read fields as Blender's own rigid bodies do: in scene units, and weaker at "
        "a higher frame rate",
    )
    builtin_rate: number(
        "Built-in Frame Rate",
        "The frame rate at which the fields were tuned for Blender's own rigid bodies",
        default=24.0,
        min=0.001,
        soft_min=1.0,
        soft_max=240.0,
        step=100,
    )
    all: _weight("All", "How strongly every force field acts")
    force: _weight("Force", "How strongly Force fields act")
    wind: _weight("Wind", "How strongly Wind fields act")
    vortex: _weight("Vortex", "How strongly Vortex fields act")
    turbulence: _weight("Turbulence", "How strongly Turbulence fields act")
    drag: _weight("Drag", "How strongly Drag fields act")
    harmonic: _weight("Harmonic", "How strongly Harmonic fields act")

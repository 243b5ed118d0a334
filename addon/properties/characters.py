"""`obj.tumble.character`: how an object walks, and where to."""

import math
from typing import Any

from bpy.types import Object, PropertyGroup

from ..blender.scene_settings import metres_per_unit
from .baked_values import GAIT, add_baked_values, remove_gait
from .colliders import CollisionLayers
from .declarations import amount, choice, curve, integer, pointer, speed, switch, vector
from .migrations import upgrade

CHARACTER_TYPES = (
    ("NONE", "None", "Not a character", 0),
    ("KINEMATIC", "Kinematic", "Goes just as it is told wherever there is room", 1),
    ("FLOATING", "Floating", "Has weight: it speeds up, slows down and can be knocked about", 2),
)
_FORWARDS = (
    ("AUTO", "Automatic", "As its left and right bones say, or else -Y. A cut-out faces right", 0),
    *(
        (f"{word}_{axis}", f"{sign}{axis}", f"Its own {sign}{axis} axis", 1 + place + 3 * side)
        for side, (word, sign) in enumerate((("POS", "+"), ("NEG", "-")))
        for place, axis in enumerate("XYZ")
    ),
)
_HUMAN_SIZED = "step_height speed float_height cling_distance skin radius height release_speed"


def _on_type_change(character: Any, context: Any) -> None:
    obj = character.id_data
    upgrade(obj)
    if character.type == "NONE":
        remove_gait(obj)
        return
    add_baked_values(obj, GAIT)
    # The defaults are meant in metres, whatever a unit is.
    metres = metres_per_unit(next(iter(obj.users_scene), context.scene))
    for name in _HUMAN_SIZED.split() if metres != 1 else ():
        if not character.is_property_set(name):
            setattr(character, name, getattr(character, name) / metres)


def _on_goal_change(character: Any, _context: Any) -> None:
    """Walk or Run gives its pace as both Velocity and Speed, which must not add up."""
    is_pace = math.isclose(character.velocity.length, character.speed, rel_tol=1e-5)
    if (character.path or character.target) and character.is_property_set("speed") and is_pace:
        character.velocity = (0, 0, 0)


def _number(name: str, description: str, default: float, soft_max: float, **more: Any) -> Any:
    return amount(name, description, default=default, soft_max=soft_max, **{"max": 1e9, **more})


def _length(name: str, description: str, default: float, **more: Any) -> Any:
    return _number(name, description, default, 500.0, subtype="DISTANCE", step=1, **more)


def _is_another(character: Any, obj: Object) -> bool:
    return obj != character.id_data


class CharacterControls:
    velocity: vector(
        "Velocity",
        "The way to walk and how fast, along the world's axes. Only its level part "
        "counts. It is added to the walk along a path or towards a target",
        subtype="VELOCITY",
        step=10,
        precision=2,
        keyable=True,
    )
    path: curve(
        "Path",
        "A curve to walk along, from its nearest point towards its end",
        update=_on_goal_change,
    )
    target: pointer(
        "Target",
        "An object to walk straight towards, if there is no path. It may move",
        poll=_is_another,
        update=_on_goal_change,
    )
    speed: speed(
        "Speed",
        "Along the path or towards the target. Below zero it goes the other way",
        default=1.4,
        keyable=True,
    )
    stop_distance: _length("Stop At", "It stops this far from the middle of its target", 0.0)
    face_travel: switch("Face Travel", "Turn to face the way that it is told to go", default=True)
    facing: vector(
        "Facing",
        "Unless this is zero, turn to face this way, along the world's axes",
        subtype="XYZ",
        soft_min=-1.0,
        soft_max=1.0,
        keyable=True,
    )
    jump: _length(
        "Jump",
        "The height of a jump, made once on each of its keyframes, or on the first frame if it "
        "has none",
        0.0,
        keyable=True,
    )


class CharacterFloating:
    use_float_height: switch("Own Float Height", "Hover, or crouch, instead of standing")
    float_height: _length("Float Height", "Of the capsule's middle above the ground", 1.05)
    cling_distance: _length("Cling", "How far the ground may drop and still draw it down", 1.0)
    spring_strength: _number(
        "Spring", "How firmly it is held at its height, in m/s² for each metre", 400.0, 2000.0
    )
    spring_dampening: _number("Damping", "How soon it stops bobbing", 1.2, 5.0)
    acceleration: _number(
        "Acceleration", "In m/s², on the ground. It is double when turning back", 60.0, 200.0
    )
    air_acceleration: _number("In the Air", "Its acceleration there, in m/s²", 20.0, 200.0)
    free_fall_extra_gravity: _number(
        "Extra Gravity", "In m/s², in a fall that no jump began. 0 falls as a prop does", 60.0, 200
    )
    tilt_offset_angvel: _number(
        "Righting Speed", "The fastest that it comes upright after a knock, in rad/s", 5.0, 50.0
    )
    tilt_offset_angacl: _number(
        "Righting Strength", "How hard it is held upright, in rad/s²", 500.0, 2000.0
    )


class TumbleCharacter(CharacterControls, CharacterFloating, CollisionLayers, PropertyGroup):
    type: choice("Type", "How it walks", items=CHARACTER_TYPES, update=_on_type_change)
    step_height: _length("Step Height", "The tallest ledge that it walks up", 0.3)
    max_slope: _number(
        "Max Slope",
        "The steepest ground that it can walk up or stand on",
        math.pi / 4,
        math.pi / 2,
        max=math.pi / 2,
        subtype="ANGLE",
        step=100,
    )
    mass: _number(
        "Mass (kg)",
        "A heavier one is harder to fell. If it floats, it also shoves harder",
        70.0,
        1000.0,
        min=1e-6,
    )
    coyote_time: _number(
        "Coyote Time",
        "It can still jump for this long after walking off an edge",
        0.15,
        1.0,
        subtype="TIME_ABSOLUTE",
        step=1,
    )
    turning_angvel: _number("Turning Speed", "The fastest that it turns, in rad/s", 10.0, 100.0)
    skin: _length("Skin", "The gap that its capsule keeps from every surface", 0.02, min=1e-5)
    push_force: _number("Push (N)", "The most with which it shoves a prop", 8000.0, 1e5, step=1000)
    forward: choice("Forward", "Which side is its front", items=_FORWARDS)
    use_radius: switch("Own Radius", "Set the capsule's radius instead of fitting it")
    radius: _length("Radius", "Of the capsule, whatever the object's scale", 0.3, min=1e-4)
    use_height: switch("Own Height", "Set the capsule's height instead of fitting it")
    height: _length("Height", "From its feet to the top of the capsule", 1.8, min=1e-4)
    use_release_frame: switch("Release on Frame", "Turn into its ragdoll on a frame")
    release_frame: integer("Release Frame", "The last frame on which it walks", default=48)
    use_release_speed: switch("Release by Hit", "Turn into its ragdoll when it is hit hard")
    release_speed: _number(
        "Release Speed",
        "The least blow that fells it, as the speed that the blow would give it",
        2.0,
        20.0,
        min=1e-3,
        unit="VELOCITY",
        step=10,
    )

"""Add and remove a ragdoll's parts by hand, and find what each is joined to."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object, PoseBone, PropertyGroup
from mathutils import Vector

from ....solver.algebra import checks
from ....solver.algebra.arrays import Floats
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import scene_context, scene_of
from ...blender.hierarchy import bone_above
from ...blender.matrices import rotation_of
from ...blender.scene_settings import metres_per_unit
from ...properties.access import is_linked, pose_bones, ragdoll_bones, tumble_of
from ...properties.ragdolls import PinSettings, scale_masses, store_corners
from ...properties.watchers import unwatched

MUSCLE_SETTINGS = ("use_follow", "follow", "use_strength", "strength", "use_relax")
_SLIMNESS = 0.2
"""A new part's radius over its length."""
_DENSITY = 1000.0
_LEAST_MASS_SHARE = 0.05
"""Of the part above. A speck on a heavy limb would whip about."""
_CONE, _TWIST = math.radians(45), math.radians(20)


def why_uneditable(armature: Any) -> str | None:
    """Why an object's ragdoll cannot be fitted or changed at all, if it cannot."""
    if armature is None or armature.type != "ARMATURE":
        what = f'"{armature.name}" is not an armature' if armature else "Nothing is selected"
        return f"{what}. Select the character's armature"
    if armature.data.is_editmode:
        return f'"{armature.name}" is in Edit Mode. Switch to Object Mode or Pose Mode'
    if is_linked(armature):
        return (
            f'"{armature.name}" is linked from another file and cannot be edited. '
            "Use Object > Library Override > Make, or edit it in its own file"
        )
    return None


def check_editable(armature: Any) -> None:
    if reason := why_uneditable(armature):
        raise SceneError(reason, armature)


def has_parts(armature: Object) -> bool:
    return any(tumble_of(bone).body.enabled for bone in pose_bones(armature))


def has_free_root(armature: Object) -> bool:
    """With none, only some bones were fitted, and they hang from the animation."""
    return any(tumble_of(bone).joint.type == "NONE" for bone in ragdoll_bones(armature))


def named_bones(armature: Any, names: Iterable[str]) -> list[PoseBone]:
    """Parents first."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in armature.pose.bones:
            raise SceneError(
                f'"{armature.name}" has no bone "{name}". Check its spelling', armature
            )
    bones = (armature.pose.bones[name] for name in dict.fromkeys(names))
    return sorted(bones, key=lambda bone: len(bone.parent_recursive))


def rest_rotation(bone: Any) -> Floats:
    """(3, 3), from a pose bone's own axes to the armature's."""
    return rotation_of(np.array(bone.bone.matrix_local))


def parent_part(bone: Any) -> str | None:
    """The part that a bone's joint leads to, if it is not the rig's animation."""
    armature, chosen = bone.id_data, tumble_of(bone).joint.parent
    others = {part.name for part in ragdoll_bones(armature)} - {bone.name}
    if chosen in others:
        return chosen
    return bone_above(armature, chosen if chosen in armature.pose.bones else bone.name, others)


def joint_parent(bone: Any) -> str | None:
    """The part, or else the animated bone, that a part is joined to. None is the armature."""
    chosen = tumble_of(bone).joint.parent
    if chosen == bone.name or chosen not in bone.id_data.pose.bones:
        chosen = bone.parent.name if bone.parent else None
    return parent_part(bone) or chosen


@unwatched()
def set_ragdoll_parts(armature: Object, bones: Iterable[str], *, enabled: bool = True) -> None:
    """Simulate these bones, or stop. One that was never a part gets a shape, mass and joint."""
    check_editable(armature)
    had_parts = has_parts(armature)
    with scene_context(scene_of(armature), [armature]):
        for bone in named_bones(armature, bones):
            if enabled:
                _set_defaults(bone)
            tumble_of(bone).body.enabled = enabled
    if has_parts(armature) != had_parts:
        tumble_of(armature).ragdoll.enabled = not had_parts


@unwatched()
def set_animated_colliders(armature: Object, bones: Iterable[str], *, enabled: bool = True) -> None:
    """Let the parts land on these bones, or not. One that has no shape gets a capsule."""
    check_editable(armature)
    with scene_context(scene_of(armature), [armature]):
        for bone in named_bones(armature, bones):
            if enabled:
                _set_defaults(bone)
            tumble_of(bone).use_collider = enabled


def set_ragdoll_mass(armature: Object, mass: float) -> None:
    """Scale the parts' masses so that they add up to `mass`, in kg."""
    check_editable(armature)
    with scene_errors():
        checks.positive(mass, f'The mass of "{armature.name}"')
    scale_masses(armature, mass)


@unwatched()
def remove_ragdoll(armature: Object) -> None:
    """Forget the ragdoll's settings. Keys stay, and so does a bake until it is cleared."""
    check_editable(armature)
    for bone in pose_bones(armature):
        reset_settings(tumble_of(bone), (*MUSCLE_SETTINGS, *PinSettings.__annotations__, "pin"))
        reset_settings(tumble_of(bone), ("use_collider", "body", "collider", "joint"))
    reset_settings(tumble_of(armature).ragdoll)


def reset_settings(group: Any, names: Iterable[str] | None = None) -> None:
    """These, or all that are stored, go back to their defaults."""
    for name in list(names or group.keys()):
        if name == "points":
            store_corners(group.points, [])
        elif isinstance(inner := getattr(group, name, None), PropertyGroup):
            reset_settings(inner)
        elif name in group.bl_rna.properties and group.is_property_set(name):
            group.property_unset(name)


def _reach(bone: Any) -> Vector:
    """From its head to where the limb goes on. An imported bone's tail can point anywhere."""
    into_bone = bone.matrix_local.inverted()
    ends = [into_bone @ child.head_local for child in bone.children]
    ends = [end for end in ends if end.length > 0.05 * bone.length]
    middle = sum(ends, Vector()) / max(len(ends), 1)
    return middle if middle.length > 0.05 * bone.length else Vector((0, bone.length, 0))


def _set_defaults(bone: Any) -> None:
    """Unless it has had a shape before."""
    if any(map(tumble_of(bone).collider.is_property_set, ("length", "radius", "size", "offset"))):
        return
    armature, settings, reach = bone.id_data, tumble_of(bone), _reach(bone.bone)
    collider, joint, direction = settings.collider, settings.joint, reach.normalized()
    radius = _SLIMNESS * reach.length
    collider.length, collider.radius, collider.offset = reach.length, radius, reach / 2
    collider.size = (2 * radius, reach.length, 2 * radius)
    collider.rotation = Vector((0, 1, 0)).rotation_difference(direction).to_euler()

    metres = armature.matrix_world.median_scale * metres_per_unit(scene_of(armature))
    mass = _DENSITY * math.pi * radius**2 * (reach.length - radius * 2 / 3) * metres**3
    if above := parent_part(bone):
        mass = max(mass, _LEAST_MASS_SHARE * tumble_of(armature.pose.bones[above]).body.mass)
    settings.body.mass = mass

    joint.type = "BALL" if bone.parent else "NONE"
    joint.axis = joint.cone_axis = direction
    joint.use_cone, joint.cone_angle = True, _CONE
    joint.use_limit, joint.lower, joint.upper = True, -_TWIST, _TWIST

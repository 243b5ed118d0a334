"""Faces of a ragdoll that are worked out from its bones, and never saved."""

from typing import Any

from bpy.props import FloatProperty, IntProperty
from bpy.types import Object

from .access import pose_bones, tumble_of
from .flags import STEADY
from .watching import unwatched


def _bodies(armature: Object) -> list[Any]:
    bodies = (tumble_of(bone).body for bone in pose_bones(armature))
    return [body for body in bodies if body.enabled]


def total_mass(armature: Object) -> float:
    return sum(body.mass for body in _bodies(armature))


@unwatched()
def share_mass(armature: Object, mass: float) -> None:
    """Scale the parts' masses to a new total."""
    before = total_mass(armature)
    for body in _bodies(armature):
        body.mass *= mass / before


def _active_part(ragdoll: Any) -> int:
    armature = ragdoll.id_data
    active = armature.data.bones.active if armature.pose else None
    return armature.pose.bones.find(active.name) if active else -1


def _activate_part(ragdoll: Any, index: int) -> None:
    armature = ragdoll.id_data
    if 0 <= index < len(pose_bones(armature)):
        chosen = armature.pose.bones[index]
        for bone in pose_bones(armature):
            bone_state(bone).select = bone == chosen
        armature.data.bones.active = chosen.bone


def bone_state(bone: Any) -> Any:
    """Whatever has `select` and `hide`, which Blender 5 moved to the pose bone."""
    return bone if hasattr(bone, "select") else bone.bone


class PartViews:
    # An override must not record this, or loading it would scale the parts a second time.
    mass: FloatProperty(
        name="Total Mass (kg)",
        description="Of all the parts together. Changing it scales every part's mass",
        min=1e-6,
        soft_min=0.1,
        soft_max=1000.0,
        step=100,
        options=set(),
        get=lambda ragdoll: total_mass(ragdoll.id_data),
        set=lambda ragdoll, mass: share_mass(ragdoll.id_data, mass),
    )
    active_bone_index: IntProperty(
        name="Active Part",
        description="The bone whose settings are shown",
        get=_active_part,
        set=_activate_part,
        **STEADY,
    )

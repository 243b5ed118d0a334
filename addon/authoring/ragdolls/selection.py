"""Read and set which of a rig's bones are selected."""

from typing import Any

from ...blender.errors import SceneError
from ...properties.access import armatures_of, pose_bones, ragdoll_bones, tumble_of
from ...properties.ragdolls import bone_state
from .mirroring import Opposites


def rig_of(obj: Any) -> Any:
    """The armature that deforms or carries a mesh, or None."""
    if obj.type != "MESH":
        return None
    rigs = armatures_of(obj)
    if obj.parent is not None and obj.parent_type in ("BONE", "ARMATURE"):
        rigs.append(obj.parent)
    return next(iter(rigs), None)


def active_bone(armature: Any) -> Any:
    """The pose bone, even if it is hidden or the armature is not in Pose Mode."""
    active = armature.data.bones.active if armature and armature.pose else None
    return armature.pose.bones.get(active.name) if active else None


def active_side(armature: Any) -> str:
    active = active_bone(armature)
    return "LEFT" if active is None or Opposites(armature).is_left(active.name) else "RIGHT"


def selected_bones(armature: Any) -> list[str]:
    """Those that show as selected, or else the active one, which the panel shows."""
    names = [bone.name for bone in pose_bones(armature) if _shows_selected(bone)]
    if not names and (active := active_bone(armature)) is not None:
        names = [active.name]
    if not names:
        raise SceneError(
            f'No bone of "{armature.name}" is selected. Select some in Pose Mode', armature
        )
    return names


def bones_to_fit(armature: Any) -> list[str]:
    """Hidden bones may have been left selected long ago, so they count only if no other is."""
    bones = [bone for bone in pose_bones(armature) if bone_state(bone).select]
    return [bone.name for bone in list(filter(_shows_selected, bones)) or bones]


def select_parts(armature: Any) -> None:
    """A generated rig keeps its deform bones out of sight, so they are shown as well."""
    for bone in pose_bones(armature):
        is_part = tumble_of(bone).body.enabled
        if is_part:
            bone_state(bone).hide = False
            _show_collection(armature.data, bone.bone)
        bone_state(bone).select = is_part
    active = active_bone(armature)
    if active is None or not tumble_of(active).body.enabled:
        armature.data.bones.active = ragdoll_bones(armature)[0].bone


def _in_sight(bone: Any) -> bool:
    return not bone.collections or any(each.is_visible_effectively for each in bone.collections)


def _shows_selected(bone: Any) -> bool:
    return bone_state(bone).select and not bone_state(bone).hide and _in_sight(bone.bone)


def _show_collection(data: Any, bone: Any) -> None:
    collection = None if _in_sight(bone) else bone.collections[0]
    if collection is not None and data.collections.is_solo_active:
        collection.is_solo = True
    while collection is not None:
        collection.is_visible, collection = True, collection.parent

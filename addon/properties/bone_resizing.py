"""Keep a ragdoll's shapes on its bones when the armature's scale is applied.

Blender then resizes the bones, and tells nobody. So each part remembers its length, and the rig its
span. Only a scale changes them all alike: subdividing, say, leaves the span.
"""

from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ..blender.meshes import read_array
from ..blender.pose_override import is_overriding
from .access import is_linked, pose_bones, tumble_of
from .watchers import unwatched

_SAME = 1e-3


def remember_sizes(armature: Any) -> None:
    """Its shapes suit its bones as they now are."""
    _remember(_sizes(armature))


def _remember(sizes: list[tuple[Any, float]]) -> None:
    for owner, size in sizes:
        if abs(owner.known_size - size) > 1e-6 * size:
            owner.known_size = size


@persistent
def follow_resizing(*_: object) -> None:
    for armature in bpy.data.objects:
        if armature.pose is not None and not is_linked(armature):
            _follow(armature)


@persistent
def after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    app: Any = bpy.app
    is_edit = depsgraph.mode == "VIEWPORT" and not app.is_job_running("RENDER")
    if is_edit and not is_overriding() and depsgraph.id_type_updated("ARMATURE"):
        updated = {each.id.original for each in depsgraph.updates if each.id}
        for armature in bpy.data.objects:
            if armature.data in updated and armature.pose is not None and not is_linked(armature):
                _follow(armature)


def _follow(armature: Any) -> None:
    sizes = _sizes(armature)
    growth = np.array([size / owner.known_size for owner, size in sizes if owner.known_size])
    if len(growth) > 1 and np.ptp(growth) < _SAME * growth[0] and abs(growth[0] - 1) > _SAME:
        with unwatched():
            for part, _ in sizes[1:]:
                _scale(part, float(growth.mean()))
    _remember(sizes)


def _sizes(armature: Any) -> list[tuple[Any, float]]:
    """The ragdoll with its span, and then each bone that has a shape, with its length."""
    if armature.data.is_editmode or not _is_set(armature, "ragdoll"):
        return []
    made = (bone for bone in pose_bones(armature) if bone.bone)
    parts = [bone for bone in made if _is_set(bone, "collider") or _is_set(bone, "body")]
    if not parts:
        return []
    bones = armature.data.bones
    ends = np.vstack(
        [read_array(bones, end, 3, np.float32) for end in ("head_local", "tail_local")]
    )
    span = float(np.linalg.norm(ends - ends[0], axis=1).max())
    return [(tumble_of(armature).ragdoll, span), *((tumble_of(b), b.bone.length) for b in parts)]


def _is_set(owner: Any, group: str) -> bool:
    """Found out without making it, as reading it would."""
    return owner.is_property_set("tumble") and bool(tumble_of(owner).get(group))


def _scale(part: Any, factor: float) -> None:
    for name in ("length", "radius", "offset", "size"):
        setattr(part.collider, name, getattr(part.collider, name) * factor)
    part.body.center_of_mass = part.body.center_of_mass * factor

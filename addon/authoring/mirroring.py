"""Copy a part's settings to the opposite bone, whatever the two bones' rolls."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..basics.errors import SceneError
from ..properties.access import pose_bones, ragdoll_bones, tumble_of
from ..properties.corners import store_corners
from ..properties.watching import unwatched
from .opposites import Opposites
from .parts import check_editable, named_bones

_FLIPS = np.array([[-1.0, 1, 1], [1, 1, -1], [1, -1, 1], [-1, -1, -1]])
"""The ways to mirror a shape in its own axes. All leave a box or a capsule as it is."""
_PLAIN_JOINT = (
    *("type", "use_limit", "use_cone", "cone_angle", "friction", "tolerate_start"),
    *("use_bearing_friction", "bearing_friction"),
)


@unwatched()
def mirror_parts(
    armature: Object, bones: Iterable[str] | None = None, *, side: str = "LEFT"
) -> list[str]:
    """Copy these bones' settings, or all those of one side, and name the bones that took them.

    Where both of a pair are given, the one on `side` is copied.
    """
    check_editable(armature)
    if side not in ("LEFT", "RIGHT"):
        raise SceneError(f'The side must be "LEFT" or "RIGHT", not {side!r}')
    chosen = pose_bones(armature) if bones is None else named_bones(armature, bones)
    parts = {bone.name for bone in ragdoll_bones(armature)}
    names = {bone.name for bone in chosen}
    pairs = []
    if parts:
        opposites = Opposites(armature)
        for bone in chosen:
            other = opposites.of(bone.name)
            if other is None or parts.isdisjoint((bone.name, other)):
                continue
            if other not in names or opposites.is_left(bone.name) == (side == "LEFT"):
                pairs.append(_Pair(opposites, bone, other))
    if not pairs:
        which = "part" if bones is None else "chosen part"
        raise SceneError(
            f'No {which} of "{armature.name}" has an opposite. '
            "Choose a limb, or give the two sides names that end in .L and .R"
        )
    for pair in pairs:
        pair.copy_all()
    return [pair.target_name for pair in pairs]


def mirror_edit(group: Any) -> None:
    """While Mirror Edits is on, pass a part's changed body, collider or joint to its opposite."""
    armature = group.id_data
    if armature.type != "ARMATURE" or not tumble_of(armature).ragdoll.use_mirror:
        return
    parts = {bone.name: bone for bone in ragdoll_bones(armature)}
    for name, bone in parts.items():
        for section, copy in _SECTIONS.items():
            if getattr(tumble_of(bone), section) == group:
                opposites = Opposites(armature)
                if (other := opposites.of(name)) in parts:
                    with unwatched():
                        copy(_Pair(opposites, bone, other))


def _copy(source: Any, target: Any, names: Iterable[str]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def _tidy(values: Floats) -> Floats:
    """Without the rounding noise that would show in the panel."""
    return np.where(np.abs(values) < 1e-6 * np.abs(values).max(), 0.0, values)


def _straightening(opposites: Opposites, source: Any, target: Any, reflection: Floats) -> Floats:
    """The turn from a limb's mirror image onto its opposite, which may rest in another pose."""
    children = sorted(source.children, key=lambda child: -len(child.children_recursive))
    for child in children:
        twin = target.children.get(opposites.of(child.name) or "")
        reach = child.head_local - source.head_local
        if twin is not None and reach.length > 0.05 * source.length:
            image = Vector((reflection @ np.array(reach)).tolist())
            turn = image.rotation_difference(twin.head_local - target.head_local)
            return np.array(turn.to_matrix())
    if source.parent and target.parent and source.parent != target.parent:
        return _straightening(opposites, source.parent, target.parent, reflection)
    return np.eye(3)


class _Pair:
    def __init__(self, opposites: Opposites, source: Any, target_name: str) -> None:
        target = source.id_data.pose.bones[target_name]
        self.target_name, self._opposites, self._armature = target_name, opposites, source.id_data
        self._source, self._target = tumble_of(source), tumble_of(target)
        reflection = np.eye(3) - 2 * np.outer(opposites.normal, opposites.normal)
        reflection = _straightening(opposites, source.bone, target.bone, reflection) @ reflection
        start, end = (
            matrices.rotation_part(np.array(bone.bone.matrix_local)) for bone in (source, target)
        )
        self._across = _tidy(end.T @ reflection @ start)

    def _image(self, vector: Any) -> Floats:
        """From the source bone's space to the target's."""
        return _tidy(self._across @ np.array(vector))

    def copy_all(self) -> None:
        self._target.body.enabled = self._source.body.enabled
        if self._source.body.enabled:
            _copy(self._source, self._target, ("use_follow", "follow", "use_strength", "strength"))
            for copy in _SECTIONS.values():
                copy(self)

    def copy_body(self) -> None:
        source, target = self._source.body, self._target.body
        target.mass, target.center_of_mass = source.mass, self._image(source.center_of_mass)

    def copy_collider(self) -> None:
        source, target = self._source.collider, self._target.collider
        _copy(source, target, ("shape", "length", "radius", "size"))
        target.offset = self._image(source.offset)
        # A mirrored frame is no rotation until one axis is flipped: the one that turns it least.
        frame = self._across @ np.array(source.rotation.to_matrix())
        flip = _FLIPS[(_FLIPS @ frame.diagonal()).round(5).argmax()]
        target.rotation = Matrix(_tidy(frame * flip).tolist()).to_euler()
        store_corners(target.points, [flip * np.array(point.co) for point in source.points])

    def copy_joint(self) -> None:
        source, target = self._source.joint, self._target.joint
        _copy(source, target, _PLAIN_JOINT)
        is_bone = source.parent in self._armature.pose.bones
        target.parent = (self._opposites.of(source.parent) if is_bone else None) or source.parent
        target.cone_axis = self._image(source.cone_axis)
        # A mirror reverses every turn. A hinge's axis can take that up, but a ball's is its limb.
        if source.type == "HINGE":
            target.axis = self._image(-source.axis)
            target.lower, target.upper = source.lower, source.upper
        else:
            target.axis = self._image(source.axis)
            target.lower, target.upper = 0.0 - source.upper, 0.0 - source.lower


_SECTIONS = {"body": _Pair.copy_body, "collider": _Pair.copy_collider, "joint": _Pair.copy_joint}

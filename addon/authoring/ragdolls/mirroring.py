"""Find each bone's opposite, and copy a part's settings to it, whatever the two bones' rolls."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...properties.access import collider_bones, pose_bones, ragdoll_bones, tumble_of
from ...properties.ragdolls import LIMBS, store_corners
from ...properties.watchers import unwatched
from ..vector_math import MirrorPlane
from .parts import MUSCLE_SETTINGS, check_editable, named_bones, rest_rotation

_NEAR = 0.01
"""How far from its mirror image a bone may be, as a share of the skeleton's size."""
_MOST_PLANES = 200
_SIDE_WORDS = {"Left": "Right", "left": "right", "LEFT": "RIGHT", "左": "右", "L": "R", "l": "r"}
_SIDE_MARK = re.compile(
    r"Left|Right|left|right|LEFT|RIGHT|左|右"
    r"|(?<![A-Za-z])[LRlr](?![A-Za-z])"  # J_Bip_L_Hand
    r"|(?<![A-Za-z])[LRlr](?=[A-Z])"  # lShin
    r"|(?<=[a-z0-9])[LR](?![a-z])"  # ShinL
)
_FLIPPED = _SIDE_WORDS | {right: left for left, right in _SIDE_WORDS.items()}
_FLIPS = np.array([[-1.0, 1, 1], [1, 1, -1], [1, -1, 1], [-1, -1, -1]])
"""The ways to mirror a shape in its own axes. All leave a box or a capsule as it is."""
_SECTIONS = ("body", "collider", "joint")
_PLAIN_JOINT = (
    *("type", "use_limit", "use_cone", "cone_angle", "friction", "tolerate_start"),
    *("use_ellipse", "side_angle", "use_bearing_friction", "bearing_friction", "at_tail"),
)


@unwatched()
def mirror_parts(
    armature: Any, bones: Iterable[str] | None = None, *, side: str = "LEFT"
) -> list[str]:
    """Copy these bones' settings, or all those of one side, and name the bones that took them.

    Where both of a pair are given, the one on `side` is copied.
    """
    check_editable(armature)
    if side not in ("LEFT", "RIGHT"):
        raise SceneError(f'The side must be "LEFT" or "RIGHT", not {side!r}')
    chosen = pose_bones(armature) if bones is None else named_bones(armature, bones)
    parts = {bone.name for bone in (*ragdoll_bones(armature), *collider_bones(armature))}
    names = {bone.name for bone in chosen}
    pairs = []
    if parts:
        opposites = Opposites(armature)
        for bone in chosen:
            other = opposites.of(bone.name)
            if other is None or parts.isdisjoint((bone.name, other)):
                continue
            if other not in names or opposites.is_left(bone.name) == (side == "LEFT"):
                pairs.append((bone, other))
    if not pairs:
        which = "part" if bones is None else "chosen part"
        raise SceneError(
            f'No {which} of "{armature.name}" has an opposite. '
            "Choose a limb, or give the two sides names that end in .L and .R",
            armature,
        )
    for bone, other in pairs:
        source, target = tumble_of(bone), tumble_of(armature.pose.bones[other])
        target.body.enabled, target.use_collider = source.body.enabled, source.use_collider
        if bone.name in parts:
            _copy(source, target, MUSCLE_SETTINGS)
            _mirror(opposites, bone, other, _SECTIONS)
    return [other for _, other in pairs]


def mirror_edit(group: Any) -> None:
    """While Mirror Edits is on, pass a part's changed body, collider or joint to its opposite."""
    armature = group.id_data
    if armature.type != "ARMATURE" or not tumble_of(armature).ragdoll.use_mirror:
        return
    parts = {bone.name: bone for bone in (*ragdoll_bones(armature), *collider_bones(armature))}
    for name, bone in parts.items():
        for section in _SECTIONS:
            if getattr(tumble_of(bone), section) == group:
                opposites = Opposites(armature)
                if (other := opposites.of(name)) in parts:
                    with unwatched():
                        _mirror(opposites, bone, other, [section])


class Opposites:
    """Bones are paired by the mapping, then by name, and the rest by position."""

    def __init__(self, armature: Any) -> None:
        self._bones = bones = armature.data.bones
        self._heads = {bone.name: np.array(bone.head_local) for bone in bones}
        self._places = np.array(list(self._heads.values()))
        self._near = _NEAR * float(np.linalg.norm(np.ptp(self._places, axis=0)))
        self._pairs: dict[str, str] = {}
        self._lefts: set[str] = set()
        mapping = tumble_of(armature).ragdoll.mapping
        for limb in LIMBS:
            self._pair(getattr(mapping, f"{limb}_l"), getattr(mapping, f"{limb}_r"))
        for name in self._heads:
            for other, is_left in _flipped_names(name):
                self._pair(*((name, other) if is_left else (other, name)))
        self.plane = self._plane_of_pairs() or self._plane_of_places()
        """Its normal points to the left side."""

    def of(self, name: str) -> str | None:
        if name in self._pairs:
            return self._pairs[name]
        if abs(self.plane.side(self._heads[name])) < self._near:
            return None
        bone, image = self._bones[name], self.plane.mirror(self._heads[name])
        near = np.flatnonzero(np.linalg.norm(self._places - image, axis=1) < self._near)
        free = [self._bones[int(index)] for index in near]
        free = [other for other in free if other.name not in self._pairs and other != bone]

        def unlikeness(other: Any) -> tuple[float, ...]:
            """Helper bones often share a head with the limb that they help."""
            return (
                abs(len(other.parent_recursive) - len(bone.parent_recursive)),
                abs(len(other.children) - len(bone.children)),
                other.use_deform != bone.use_deform,
                np.linalg.norm(self._heads[other.name] - image) + abs(other.length - bone.length),
            )

        return min(free, key=unlikeness).name if free else None

    def is_left(self, name: str) -> bool:
        if name in self._pairs:
            return name in self._lefts
        return bool(self.plane.side(self._heads[name]) > 0)

    def _pair(self, left: str, right: str) -> None:
        if left != right and all(n in self._heads and n not in self._pairs for n in (left, right)):
            self._pairs |= {left: right, right: left}
            self._lefts.add(left)

    def _plane_of_pairs(self) -> MirrorPlane | None:
        """The plane that most pairs agree on, since some limbs may be posed in the rest pose."""
        lefts = sorted(self._lefts)
        left = np.array([self._heads[name] for name in lefts]).reshape(-1, 3)
        right = np.array([self._heads[self._pairs[name]] for name in lefts]).reshape(-1, 3)
        apart = np.linalg.norm(left - right, axis=1) > self._near / 10
        if not apart.any():
            return None
        normals, middles = matrices.unit((left - right)[apart]), (left + right)[apart] / 2
        best = np.minimum(np.linalg.norm(normals[:, None] - normals, axis=2), 0.05).sum(1).argmin()
        return MirrorPlane(normals[best], float(np.median(middles @ normals[best])))

    def _plane_of_places(self) -> MirrorPlane:
        """Try the plane between each two siblings, and keep the one that pairs most bones."""

        def paired(plane: MirrorPlane) -> int:
            gaps = np.linalg.norm(plane.mirror(self._places)[:, None] - self._places, axis=2)
            return int((gaps.min(1) < self._near).sum())

        planes = islice(self._likely_planes(), _MOST_PLANES)
        return max(planes, key=paired, default=MirrorPlane(np.array([1.0, 0.0, 0.0]), 0.0))

    def _likely_planes(self) -> Iterator[MirrorPlane]:
        """Between bones that could be opposites: as deep in the tree, and as long."""
        levels: dict[int, list[Any]] = {}
        for bone in self._bones:
            levels.setdefault(len(bone.parent_recursive), []).append(bone)
        for _, level in sorted(levels.items()):
            for place, one in enumerate(level):
                for other in level[:place]:
                    a, b = self._heads[one.name], self._heads[other.name]
                    if abs(one.length - other.length) < self._near < np.linalg.norm(a - b):
                        # A model that faces -Y has its left at +X.
                        is_left = (a - b)[np.abs(a - b).argmax()] > 0
                        yield MirrorPlane.between(*((a, b) if is_left else (b, a)))


def _flipped_names(name: str) -> Iterator[tuple[str, bool]]:
    """What the opposite might be called, and whether this bone would then be the left one."""
    blenders = bpy.utils.flip_name(name)
    found = [
        (name[: mark.start()] + _FLIPPED[mark[0]] + name[mark.end() :], mark[0] in _SIDE_WORDS)
        for mark in _SIDE_MARK.finditer(name)
    ]
    yield from sorted(found, key=lambda each: each[0] != blenders)
    yield blenders, name.lower() < blenders.lower()


def _mirror(opposites: Opposites, bone: Any, other: str, sections: Container[str]) -> None:
    """Give the other bone the mirror image of a bone's body, collider or joint."""
    bones = bone.id_data.pose.bones
    reflection = (
        _straightening(opposites, bone.bone, bones[other].bone) @ opposites.plane.reflection
    )
    across = _tidy(rest_rotation(bones[other]).T @ reflection @ rest_rotation(bone))
    source, target = tumble_of(bone), tumble_of(bones[other])
    if "body" in sections:
        target.body.mass = source.body.mass
        target.body.center_of_mass = _tidy(across @ source.body.center_of_mass[:])
    if "collider" in sections:
        _mirror_collider(source.collider, target.collider, across)
    if "joint" in sections:
        parent = source.joint.parent
        target.joint.parent = (opposites.of(parent) if parent in bones else None) or parent
        _mirror_joint(source.joint, target.joint, across)


def _mirror_collider(source: Any, target: Any, across: Floats) -> None:
    """`across` (3, 3) takes the source bone's space to the target's."""
    _copy(source, target, ("shape", "length", "radius", "size"))
    target.offset = _tidy(across @ source.offset[:])
    # A mirrored frame is no rotation until one axis is flipped: the one that turns it least.
    frame = across @ np.array(source.rotation.to_matrix())
    flip = _FLIPS[(_FLIPS @ frame.diagonal()).round(5).argmax()]
    target.rotation = Matrix(_tidy(frame * flip).tolist()).to_euler()
    store_corners(target.points, [flip * np.array(point.co) for point in source.points])


def _mirror_joint(source: Any, target: Any, across: Floats) -> None:
    _copy(source, target, _PLAIN_JOINT)
    target.cone_axis = _tidy(across @ source.cone_axis[:])
    target.side_axis = _tidy(across @ source.side_axis[:])
    # A mirror reverses every turn. A hinge's axis can take that up, but a ball's is its limb.
    if source.type == "HINGE":
        target.axis = _tidy(-across @ source.axis[:])
        target.lower, target.upper = source.lower, source.upper
    else:
        target.axis = _tidy(across @ source.axis[:])
        target.lower, target.upper = 0.0 - source.upper, 0.0 - source.lower


def _copy(source: Any, target: Any, names: Iterable[str]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def _tidy(values: Floats) -> Floats:
    """Without the rounding noise that would show in the panel."""
    return np.where(np.abs(values) < 1e-6 * np.abs(values).max(), 0.0, values)


def _straightening(opposites: Opposites, source: Any, target: Any) -> Floats:
    """The turn from a limb's mirror image onto its opposite, which may rest in another pose."""
    children = sorted(source.children, key=lambda child: -len(child.children_recursive))
    for child in children:
        twin = target.children.get(opposites.of(child.name) or "")
        reach = child.head_local - source.head_local
        if twin is not None and reach.length > 0.05 * source.length:
            image = Vector((opposites.plane.reflection @ np.array(reach)).tolist())
            turn = image.rotation_difference(twin.head_local - target.head_local)
            return np.array(turn.to_matrix())
    if source.parent and target.parent and source.parent != target.parent:
        return _straightening(opposites, source.parent, target.parent)
    return np.eye(3)

"""Find the objects that an exporter would write wrongly, and what to write in their place."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Flags
from ..blender import actions, matrices
from ..blender.geometry import OWN_FACES, REALIZED, may_instance
from ..blender.object_types import GEOMETRY_TYPES, instanced_collection
from ..blender.scene_settings import scene_frames
from ..blender.temporary_changes import set_temporarily
from ..properties.access import character_of, is_ragdoll, pose_bones
from .mesh_tracks import MOST_POINTS, POINTS_PER_POSE, MeshRecorder, MeshTrack
from .ribbons import ribbon_tracks

_FINISHING = frozenset(
    {
        *("BEVEL", "COLLISION", "CORRECTIVE_SMOOTH", "DATA_TRANSFER", "DECIMATE", "EDGE_SPLIT"),
        *("MASK", "MIRROR", "MULTIRES", "PARTICLE_SYSTEM", "SMOOTH", "SOLIDIFY", "SUBSURF"),
        *("TRIANGULATE", "WEIGHTED_NORMAL", "WELD"),
    }
)
"""Modifiers that add no motion, and give nearly the same before an armature as after it."""


@dataclass
class Replacement:
    """What is written in place of an object's geometry. A blank one is nothing."""

    faces: list[MeshTrack] = field(default_factory=list)
    instances: list[MeshTrack] = field(default_factory=list)
    rig: Object | None = None
    """The armature that deforms `faces`."""
    through: str = ""
    """If set, the kind of node that takes the object's geometry while the exporter plays it."""


def shows_geometry(obj: Object) -> bool:
    return obj.type in GEOMETRY_TYPES or may_instance(obj)


class Replacements:
    """`shown` is when each object is seen, and `switches` is that for its instances."""

    def __init__(
        self,
        scene: Scene,
        shown: dict[Object, Flags],
        switches: dict[Object, Flags],
        has_skins: bool,
        caches_points: bool,
    ) -> None:
        self._shown, self.caches_points = dict(shown), caches_points
        self._count = len(scene_frames(scene))
        self._recorder = MeshRecorder(scene, switches)
        self.by_object = {obj: Replacement() for obj, flags in shown.items() if not flags.any()}
        self.too_large: list[str] = []
        seen = [obj for obj in shown if obj not in self.by_object]
        self.hidden_rigs = {} if caches_points else self._hidden_rigs(seen)
        """Bones pay no heed to their skin's scale, so it is hidden by theirs."""
        self.hidden = {obj: shown[obj] for obj in seen if not self._shown[obj].all()}

        for obj in seen:
            if stretches := ribbon_tracks(obj, scene_frames(scene)):
                self.by_object[obj] = Replacement([], stretches)
        instancers = {obj for obj in seen if _has_instances(obj) and obj not in self.by_object}
        suspects = [obj for obj in seen if obj.type == "MESH" and self._is_suspect(obj)]
        skins = self._skins([o for o in suspects if has_skins and o not in self.hidden])
        unskinned = [obj for obj in suspects if not caches_points and obj not in skins]
        faces, instances = self._recorder.record(unskinned, instancers)
        for obj in dict.fromkeys([*suspects, *(obj for obj in seen if obj in instancers)]):
            replacement = Replacement(skins.get(obj, faces.get(obj, [])), instances.get(obj, []))
            replacement.rig = _skin_modifier(obj).object if obj in skins else None
            if chosen := self._choose(obj, replacement):
                self.by_object[obj] = chosen

    def _hidden_rigs(self, seen: list[Object]) -> dict[Object, Flags]:
        """Those whose skins and props all come and go together. These then count as shown."""
        rigs = {
            skin.object: self._shown[obj]
            for obj in seen
            if not self._shown[obj].all() and (skin := _skin_modifier(obj))
        }
        found = {}
        for rig, flags in rigs.items():
            below = set(rig.children_recursive)
            skins = {obj for obj in seen if (skin := _skin_modifier(obj)) and skin.object == rig}
            members = skins | below.intersection(seen)
            if not rig.library and all((self._shown[obj] == flags).all() for obj in members):
                found[rig] = flags
                self._shown.update(dict.fromkeys(members, flags | True))
        return found

    def _is_suspect(self, obj: Object) -> bool:
        # The USD exporter writes no skin that has a second modifier.
        is_odd = obj in self.hidden or (self.caches_points and len(obj.modifiers) > 1)
        return bool(is_odd and _skin_modifier(obj)) or _has_instances(obj) or not _is_plain(obj)

    def _skins(self, objects: list[Object]) -> dict[Object, list[MeshTrack]]:
        """The faces of those that can stay skins, as they are before their bones move them."""
        modifiers = {obj: skin for obj in objects if (skin := _skin_modifier(obj))}
        with ExitStack() as stack:
            for obj, skin in modifiers.items():
                # Triangulate chooses its diagonals by the shape, so the faces would not stay.
                for each in (skin, *(each for each in obj.modifiers if each.type == "TRIANGULATE")):
                    set_temporarily(stack, each, "show_viewport", False)
            faces, _ = self._recorder.record(modifiers, ())
        return {
            obj: tracks
            for obj, tracks in faces.items()
            if len(tracks) == 1 and tracks[0].shown(self._count).all()
            if _skins_last(obj) or not tracks[0].deforms
        }

    def _choose(self, obj: Any, recorded: Replacement) -> Replacement | None:
        """None if the exporter is to have the object itself."""
        instances, rig = recorded.instances, recorded.rig
        is_still = all(track.is_still(self._count) for track in (*recorded.faces, *instances))
        can_realize = may_instance(obj) and not (obj.is_instancer or obj.particle_systems)
        can_realize &= sum(len(track.shapes[0]) for track in instances) <= MOST_POINTS
        is_cut_short = obj in self._recorder.too_large
        if is_still and can_realize and not (rig or is_cut_short) and _can_join(instances):
            return Replacement(through=REALIZED)
        if is_cut_short or len(instances) * self._count * POINTS_PER_POSE > MOST_POINTS:
            if self.caches_points and can_realize and not is_still:
                return Replacement(through=REALIZED)
            self.too_large.append(obj.name)
            return None
        if obj.type != "MESH" or not _shows_itself(obj):
            is_native = obj.type not in ("MESH", "META") and not instanced_collection(obj)
            return None if is_native and not instances else Replacement([], instances)
        # With modifiers, an exporter drops either them or the shape keys.
        is_needed = instances or obj.data.shape_keys or (obj in self.hidden and _skin_modifier(obj))
        if not self.caches_points:
            return recorded if is_needed or not is_still else None
        if rig:
            return recorded
        is_bent = any(each.type == "ARMATURE" for each in obj.modifiers) and not _skin_modifier(obj)
        is_needed = is_needed or is_bent or added_material_slots(obj) > 0
        return Replacement([], instances, through=OWN_FACES) if is_needed else None


def added_material_slots(obj: Object) -> int:
    """How many its nodes add."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return len(evaluated.material_slots) - len(obj.material_slots)


def _has_instances(obj: Object) -> bool:
    """Blender lists the faces of a curve or a text as an instance too."""
    return obj.type != "MESH" or obj.is_instancer or bool(obj.particle_systems) or may_instance(obj)


def _shows_itself(obj: Object) -> bool:
    return obj.show_instancer_for_render or not (obj.is_instancer or obj.particle_systems)


def _can_join(instances: list[MeshTrack]) -> bool:
    """Joining would turn a mirrored instance inside out, and drop a light."""
    return bool(instances) and all(
        len(track.shapes[0]) and not matrices.is_mirrored(track.poses[0]) for track in instances
    )


def _skin_modifier(obj: Object) -> Any:
    """Its Armature modifier, if the mesh is to be written as the skin of those bones."""
    found = [each for each in _enabled(obj) if each.type == "ARMATURE" and each.object]
    if obj.type != "MESH" or len(found) != 1 or not found[0].use_vertex_groups:
        return None
    modifier, rig = found[0], found[0].object
    is_linear = not (
        modifier.use_deform_preserve_volume
        or modifier.use_bone_envelopes
        or modifier.vertex_group
        or any(each.bone.use_deform and each.bone.bbone_segments > 1 for each in pose_bones(rig))
    )
    # A character is of more use with its bones, even where a file bends it a little differently.
    return modifier if is_linear or is_ragdoll(rig) or character_of(rig) else None


def _is_plain(obj: Object) -> bool:
    """Whether only its skin and shape keys deform it, in ways that files have too."""
    keys = getattr(obj.data, "shape_keys", None)
    skin = _skin_modifier(obj)
    if keys is None:
        is_keyed = any(path.startswith("modifiers") for path in actions.animated_paths(obj))
        is_finished = all(each == skin or _is_finishing(each) for each in _enabled(obj))
        return is_finished and bool(skin) and not is_keyed if obj.modifiers else _is_rigid(obj)
    return (
        all(each == skin for each in obj.modifiers)
        and _is_rigid(obj)
        and keys.use_relative
        and not obj.show_only_shape_key
        and all(
            not block.vertex_group and block.relative_key == keys.reference_key
            for block in keys.key_blocks[1:]
        )
    )


def _skins_last(obj: Object) -> bool:
    """Whether all else that moves its points does so before its bones."""
    modifiers = _enabled(obj)
    return all(map(_is_finishing, modifiers[modifiers.index(_skin_modifier(obj)) + 1 :]))


def _is_rigid(obj: Object) -> bool:
    """A parent can deform its child without a modifier."""
    return obj.parent is None or obj.parent_type not in ("ARMATURE", "LATTICE")


def _is_finishing(modifier: Any) -> bool:
    tree = getattr(modifier, "node_group", None)
    return modifier.type in _FINISHING or bool(tree and tree.name.startswith("Smooth by Angle"))


def _enabled(obj: Object) -> list[Any]:
    return [each for each in obj.modifiers if each.show_viewport]

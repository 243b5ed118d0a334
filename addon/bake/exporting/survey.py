"""Find the objects that an exporter would write wrongly, and what they do show."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Flags
from ...basics import matrices
from ...properties.access import GEOMETRY_TYPES, shown_collection
from ...reading.instances import may_instance
from .content import Abilities
from .deformers import is_plain, skin_modifier, skins_last
from .pieces import MOST_POINTS, POINTS_A_POSE, Piece, Sampler
from .temporary import set_for_now


@dataclass
class Look:
    """What is written in place of an object's geometry. A blank one is nothing."""

    faces: list[Piece] = field(default_factory=list)
    instances: list[Piece] = field(default_factory=list)
    rig: Object | None = None
    """The armature that deforms `faces`."""
    live: str = ""
    """ "FACES" or "ALL": what Geometry Nodes take from the object, while the exporter plays it."""


def shows_geometry(obj: Object) -> bool:
    return obj.type in GEOMETRY_TYPES or may_instance(obj)


class Survey:
    """`shown` is when each object is seen, and `switches` is that for its instances."""

    def __init__(
        self,
        scene: Scene,
        shown: dict[Object, Flags],
        switches: dict[Object, Flags],
        abilities: Abilities,
    ) -> None:
        caches_points = abilities.caches_points
        self._shown, self._caches_points = dict(shown), caches_points
        self._count = scene.frame_end - scene.frame_start + 1
        self._sampler = Sampler(scene, switches)
        self.looks = {obj: Look() for obj, flags in shown.items() if not flags.any()}
        self.too_large: list[str] = []
        seen = [obj for obj in shown if obj not in self.looks]
        self.hidden_rigs = {} if caches_points else self._hidden_rigs(seen)
        """Bones pay no heed to their skin's scale, so it is hidden by theirs."""
        self.hidden = {obj: shown[obj] for obj in seen if not self._shown[obj].all()}

        instancers = {obj for obj in seen if _has_instances(obj)}
        doubtful = [obj for obj in seen if obj.type == "MESH" and self._is_doubtful(obj)]
        skins = self._skins([o for o in doubtful if abilities.has_skins and o not in self.hidden])
        unskinned = [obj for obj in doubtful if not caches_points and obj not in skins]
        faces, instances = self._sampler.sample(unskinned, instancers)
        for obj in dict.fromkeys([*doubtful, *(obj for obj in seen if obj in instancers)]):
            look = Look(skins.get(obj, faces.get(obj, [])), instances.get(obj, []))
            look.rig = skin_modifier(obj).object if obj in skins else None
            if chosen := self._choose(obj, look):
                self.looks[obj] = chosen

    def _hidden_rigs(self, seen: list[Object]) -> dict[Object, Flags]:
        """Those whose skins and props all come and go together. These then count as shown."""
        rigs = {
            skin.object: self._shown[obj]
            for obj in seen
            if not self._shown[obj].all() and (skin := skin_modifier(obj))
        }
        found = {}
        for rig, flags in rigs.items():
            below = set(rig.children_recursive)
            skins = {obj for obj in seen if (skin := skin_modifier(obj)) and skin.object == rig}
            worn = skins | below.intersection(seen)
            if not rig.library and all((self._shown[obj] == flags).all() for obj in worn):
                found[rig] = flags
                self._shown.update(dict.fromkeys(worn, flags | True))
        return found

    def _is_doubtful(self, obj: Object) -> bool:
        # The USD exporter writes no skin that has a second modifier.
        is_odd = obj in self.hidden or (self._caches_points and len(obj.modifiers) > 1)
        return bool(is_odd and skin_modifier(obj)) or _has_instances(obj) or not is_plain(obj)

    def _skins(self, objects: list[Object]) -> dict[Object, list[Piece]]:
        """The faces of those that can stay skins, as they are before their bones move them."""
        modifiers = {obj: skin for obj in objects if (skin := skin_modifier(obj))}
        with ExitStack() as stack:
            for obj, skin in modifiers.items():
                # Triangulate chooses its diagonals by the shape, so the faces would not stay.
                for each in (skin, *(each for each in obj.modifiers if each.type == "TRIANGULATE")):
                    set_for_now(stack, each, "show_viewport", False)
            faces, _ = self._sampler.sample(modifiers, ())
        return {
            obj: pieces
            for obj, pieces in faces.items()
            if len(pieces) == 1 and pieces[0].shown(self._count).all()
            if skins_last(obj) or not pieces[0].deforms
        }

    def _choose(self, obj: Any, look: Look) -> Look | None:
        """None if the exporter is to have the object itself."""
        has_faces = obj.type == "MESH" and _shows_itself(obj)
        is_still = all(piece.is_still(self._count) for piece in (*look.faces, *look.instances))
        can_realize = may_instance(obj) and not (obj.is_instancer or obj.particle_systems)
        can_realize &= sum(len(piece.shapes[0]) for piece in look.instances) <= MOST_POINTS
        is_cut_short = obj in self._sampler.too_large
        if is_still and can_realize and not (look.rig or is_cut_short) and _can_join(look):
            return Look(live="ALL")
        if is_cut_short or len(look.instances) * self._count * POINTS_A_POSE > MOST_POINTS:
            if self._caches_points and can_realize and not is_still:
                return Look(live="ALL")
            self.too_large.append(obj.name)
            return None
        if not has_faces:
            is_native = not look.instances and obj.type not in ("MESH", "META")
            return None if is_native and not shown_collection(obj) else Look([], look.instances)
        # With modifiers, an exporter drops either them or the shape keys.
        is_misread = obj.data.shape_keys or (obj in self.hidden and skin_modifier(obj))
        if self._caches_points:
            if look.rig:
                return look
            is_bent = any(each.type == "ARMATURE" for each in obj.modifiers)
            slots = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).material_slots
            is_painted = len(slots) > len(obj.material_slots)
            is_misread = is_misread or is_painted or (is_bent and not skin_modifier(obj))
            return Look([], look.instances, live="FACES") if look.instances or is_misread else None
        return look if look.instances or is_misread or not is_still else None


def _has_instances(obj: Object) -> bool:
    """Blender lists the faces of a curve or a text as an instance too."""
    return obj.type != "MESH" or obj.is_instancer or bool(obj.particle_systems) or may_instance(obj)


def _shows_itself(obj: Object) -> bool:
    return obj.show_instancer_for_render or not (obj.is_instancer or obj.particle_systems)


def _can_join(look: Look) -> bool:
    """Joining would turn a mirrored instance inside out, and drop a light."""
    return bool(look.instances) and all(
        len(piece.shapes[0]) and not matrices.is_mirrored(piece.poses[0])
        for piece in look.instances
    )

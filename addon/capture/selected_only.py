"""What a bake of the selected objects leaves as it is, and how that still takes part."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

import numpy as np
from bpy.types import Object, Scene

from ...solver.algebra.arrays import Floats
from ..blender.dependencies import reachable
from ..blender.errors import SceneError
from ..blender.evaluation import view_layer_of
from ..properties.access import (
    armatures_of,
    is_joint,
    is_simulated,
    is_wheel,
    own_parent,
    ragdoll_bones,
    tumble_of,
)
from ..properties.bone_aliases import alias_path
from .samples import Samples


def unselected_objects(scene: Scene) -> frozenset[Object]:
    """Nothing unless Selected Only is on.

    A vehicle or a ragdoll goes as a whole, and so does all that is parented to what is baked.
    """
    if not tumble_of(scene).output.use_selected:
        return frozenset()
    sources = generated_sources(scene)
    chosen = {owner_of(obj, sources) for obj in view_layer_of(scene).objects.selected} - {None}
    if not chosen:
        raise SceneError(
            f'Nothing that can move is selected in the scene "{scene.name}". '
            "Select an active object, a ragdoll or a vehicle, or turn off Selected Only"
        )

    def is_baked(obj: Object | None) -> bool:
        return obj is not None and not chosen.isdisjoint(_owner_chain(obj, sources))

    def takes_part(obj: Object) -> bool:
        joint = tumble_of(obj).joint
        return is_baked(obj) or (is_joint(obj) and (is_baked(joint.a) or is_baked(joint.b)))

    return frozenset(obj for obj in scene.objects if not takes_part(obj))


def group_by_owner(scene: Scene, objects: Iterable[Object]) -> dict[Object | None, list[Object]]:
    """Under the body, ragdoll or vehicle that each goes with, or a joint under both of its own.
    Scenery is under None."""
    sources, groups = generated_sources(scene), defaultdict(list)
    for obj in objects:
        joint = tumble_of(obj).joint
        sides = filter(None, (joint.a, joint.b)) if is_joint(obj) else [obj]
        for owner in {owner_of(side, sources) for side in sides} - {None} or [None]:
            groups[owner].append(obj)
    return dict(groups)


def generated_sources(scene: Scene) -> dict[Object, Object]:
    return {note.made: note.source for note in tumble_of(scene).extras if note.made}


def owner_of(obj: Object, sources: dict[Object, Object]) -> Object | None:
    return next(filter(_is_whole, _owner_chain(obj, sources)), None)


def _is_whole(obj: Object) -> bool:
    return is_simulated(obj) and not is_wheel(obj)


def _owner_chain(obj: Object, sources: dict[Object, Object]) -> Iterator[Object]:
    """The object, and all that it goes along with, the nearest first."""

    def links(each: Object) -> list[Object | None]:
        settings, skinned_to = tumble_of(each), () if is_simulated(each) else armatures_of(each)
        return [
            settings.wheel.chassis,
            settings.mount.wheel,
            sources.get(each),
            own_parent(each),
            *skinned_to,
        ]

    return reachable([obj], links)


def follow_unselected(samples: Samples, objects: list[Object], alone: Container[Object]) -> None:
    """Have what is left alone follow whatever it plays now, which may be its bake."""
    always = np.ones(samples.count)
    for obj in (obj for obj in objects if obj in alone and is_simulated(obj)):
        samples.settings[obj, "tumble.body.animated"] = always.astype(bool)
        set_follow(samples, obj, always)


def set_follow(samples: Samples, armature: Object, follow: Floats) -> None:
    """In place of the artist's, on all of its parts."""
    samples.settings[armature, "tumble.ragdoll.follow"] = follow
    samples.settings[armature, "tumble.ragdoll.sway"] = np.zeros_like(follow)
    for bone in ragdoll_bones(armature):
        samples.settings[armature, alias_path(f"{bone.path_from_id()}.tumble.follow")] = follow

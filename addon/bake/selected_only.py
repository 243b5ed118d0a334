"""Leave out of a Selected Only bake what its bodies never come near, which changes no motion.

Each bake notes the box that an object's bodies stay in. Whatever is clear of the selected objects'
old boxes is left out. If they then go near it after all, the scene is baked with nothing left out.
"""

from collections.abc import Callable, Container
from itertools import pairwise

import numpy as np
from bpy.types import Object, Scene

from ...solver import Recording
from ...solver.algebra.arrays import Flags, Floats
from ..blender import actions
from ..blender.time_slicing import Steps
from ..capture.inputs import scene_inputs
from ..capture.selected_only import group_by_owner, unselected_objects
from ..capture.shot_builder import ShotBuilder
from ..properties.access import has_collider, is_compound_child, is_joint, is_simulated, tumble_of
from .artist_state import ownership
from .pieces import piece_sources

Boxes = dict[Object, Floats]
"""(2, 3): the lowest and the highest corner, in metres."""

unchanged_checks: list[Callable[[Scene, list[Object]], Steps[Container[Object]]]] = []
"""Each says which of some bodies, ragdolls and vehicles still play just what was baked."""


def find_distant(scene: Scene) -> Steps[Boxes]:
    """The objects to leave out, each with the box of the body, ragdoll or vehicle that owns it."""
    if not (alone := unselected_objects(scene)) or not unchanged_checks:
        return {}
    groups = group_by_owner(scene, dict.fromkeys(scene_inputs(scene)))
    groups.pop(None, None)
    boxes = {obj: _noted_box(members) for obj, members in groups.items() if obj}
    known = {obj: box for obj, box in boxes.items() if box is not None}
    before = [box for obj, box in known.items() if obj not in alone]
    free = [obj for obj in known if all(_is_free(each, obj, alone) for each in groups[obj])]
    met = _overlaps([known[obj] for obj in free], before)
    far = [obj for obj, is_met in zip(free, met, strict=True) if not is_met]
    for check in unchanged_checks if far else ():
        unchanged = yield from check(scene, far)
        far = [obj for obj in far if obj in unchanged]
    return {each: known[obj] for obj in far for each in groups[obj]}


def _noted_box(members: list[Object]) -> Floats | None:
    stashes = [tumble_of(obj).stash for obj in members if is_simulated(obj)]
    if not (stashes and all(stash.is_property_set("box") for stash in stashes)):
        return None
    return _bounds(np.reshape([stash.box[:] for stash in stashes], (-1, 3)))


def _is_free(obj: Object, owner: Object, alone: Container[Object]) -> bool:
    """Whether nothing but its own keys can have moved it out of its box."""
    if obj not in alone:
        return False
    if is_joint(obj) or not is_simulated(obj):
        return is_compound_child(obj) or not has_collider(obj)
    is_plain = ownership.plays_bake(obj) and actions.plays_plainly(obj.animation_data)
    return is_plain and obj.parent in (None, owner) and not any(c.enabled for c in obj.constraints)


def _bounds(points: Floats) -> Floats:
    return np.array([points.min(0), points.max(0)])


def _overlaps(boxes: list[Floats], others: list[Floats]) -> Flags:
    """For each box, whether it overlaps any of the others."""
    (low, high), met = np.reshape(boxes, (-1, 2, 3)).swapaxes(0, 1), np.zeros(len(boxes), bool)
    for other in others:
        met |= ((low <= other[1]) & (high >= other[0])).all(axis=1)
    return met


def _motion_bounds(builder: ShotBuilder, recording: Recording) -> Boxes:
    """Of each simulated object, with room for how far it strays between two frames."""
    positions, simulated = recording.positions, {node.obj for node in builder.simulated}
    simulated |= piece_sources(builder).keys()
    reach = builder.reaches[:, None] + np.zeros(3)
    for before, after in pairwise(positions):
        reach = np.maximum(reach, builder.reaches[:, None] + np.abs(after - before))
    ends, boxes = np.stack([positions.min(0) - reach, positions.max(0) + reach], 1), Boxes()
    for node, box in zip(builder.nodes, ends, strict=True):
        if node.obj in simulated:
            boxes[node.obj] = _bounds(np.r_[box, boxes[node.obj]]) if node.obj in boxes else box
    return boxes


def stays_clear(distant: Boxes, builder: ShotBuilder, recording: Recording) -> bool:
    moved = _motion_bounds(builder, recording) if distant else {}
    return not _overlaps([*distant.values()], [*moved.values()]).any()


def note_boxes(builder: ShotBuilder, recording: Recording) -> None:
    for obj, box in _motion_bounds(builder, recording).items() if len(builder.reaches) else ():
        if (stash := tumble_of(obj).stash).is_set:
            stash.box = box.ravel().tolist()

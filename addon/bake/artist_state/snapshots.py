"""What each watched object was like after the last edit.

It is stored on the object, since Blender takes an edit's undo step before it tells of the edit.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.actions import active_curves, animated_paths
from ...blender.dependencies import reachable
from ...blender.object_types import PENCIL_TYPES
from ...properties.access import has_collider, is_linked, tumble_of
from . import transforms, undo
from .transforms import DELTAS, TRANSFORM, Parenting, Values

_POINT_SHARES = (np.linspace(0, 1, 8) ** 1.3).tolist()
"""Where in the list of its points they are sampled. Even steps would follow a grid's diagonal."""
_ENDS = np.cumsum([3, 3, 4, 4, 3, 3, 3, 4])
_pauses: list[None] = []


class Snapshot(NamedTuple):
    """An object just before the edit."""

    parenting: Parenting
    values: Values
    points: Floats | None

    @classmethod
    def of(cls, obj: Any, frame: float | None) -> "Snapshot":
        """Playback tells nobody, so the keys say where it was on a `frame`."""
        known = tumble_of(obj).known_transform
        values = dict(zip(TRANSFORM, np.split(np.array(known.numbers), _ENDS), strict=True))
        if frame is not None and not (known.is_unkeyed and known.frame == np.float32(frame)):
            values = transforms.keyed_values(obj, values, active_curves(obj), frame)
        parent = obj.parent if known.parent else None
        # Once appended, it would find a namesake. A parent that is not found was renamed.
        if known.session == obj.session_uid:
            parent = bpy.data.objects.get(known.parent, parent)
        kind, inverse = "BONE" if known.parent_bone else "OBJECT", np.reshape(known.inverse, (4, 4))
        points = np.reshape(known.landmarks, (-1, 3)) if known.has_landmarks else None
        return cls(Parenting(parent, kind, known.parent_bone, (0, 0, 0), inverse), values, points)


@contextmanager
def ignoring_edits() -> Iterator[None]:
    """What changes meanwhile is no edit."""
    _pauses.append(None)
    try:
        yield
    finally:
        _pauses.pop()


def is_ignoring_edits() -> bool:
    return bool(_pauses)


def has_own_shape(obj: Object) -> bool:
    """Whether something of its collider or mass distribution is set by hand, in its own space."""
    if not has_collider(obj):
        return False
    collider, body = tumble_of(obj).collider, tumble_of(obj).body
    is_placed = any(collider.offset) or any(collider.rotation)
    return is_placed or collider.use_size or body.use_center_of_mass or body.use_inertia


def has_snapshot(obj: Object) -> bool:
    return _has_settings(obj) and tumble_of(obj).known_transform.is_set


def needs_watching(obj: Object) -> bool:
    return _has_settings(obj) and (tumble_of(obj).stash.is_set or has_own_shape(obj))


def _has_settings(obj: Object) -> bool:
    return obj.is_property_set("tumble") and not is_linked(obj)


def _numbers(obj: Object) -> tuple[float, ...]:
    return sum([getattr(obj, name)[:] for name in TRANSFORM], ())


def matches_snapshot(obj: Object) -> bool:
    return bool(tumble_of(obj).known_transform.numbers[:] == _numbers(obj))


def has_same_deltas(obj: Object) -> bool:
    deltas = tuple(number for name in DELTAS for number in getattr(obj, name))
    return bool(tumble_of(obj).known_transform.numbers[_ENDS[4] : _ENDS[7]] == deltas)


def take_snapshot(obj: Any, unkeyed_on: float | None = None) -> None:
    """With `unkeyed_on`, it stands on that frame where its keys do not put it."""
    known = tumble_of(obj).known_transform
    known.is_set, known.numbers, known.display_size = True, _numbers(obj), obj.empty_display_size
    known.session, known.parent, known.parent_bone = obj.session_uid, "", ""
    if obj.parent is not None:
        known.parent, known.inverse = obj.parent.name, np.ravel(obj.matrix_parent_inverse)
        known.parent_bone = obj.parent_bone if obj.parent_type == "BONE" else ""
    known.is_unkeyed, known.frame = unkeyed_on is not None, unkeyed_on or 0
    points = sample_points(obj)
    known.has_landmarks = points is not None
    if points is not None:
        known.landmarks = points.ravel().tolist()


def with_ancestors(objects: Iterable[Object]) -> list[Object]:
    """Also through the parents that a bake took off."""

    def parents(obj: Object) -> Iterator[Object]:
        both = obj.parent, tumble_of(obj).stash.parenting.parent
        return (parent for parent in both if parent and not is_linked(parent))

    return list(reachable(objects, parents))


def snapshot_scene(scene: Scene) -> None:
    """After Tumble itself has changed it. What need not be watched any more is forgotten."""
    undo.forget()
    shared = {obj for each in bpy.data.scenes if each != scene for obj in each.objects}
    needed = with_ancestors(filter(needs_watching, scene.objects))
    for obj in needed:
        take_snapshot(obj)
    for obj in filter(has_snapshot, set(scene.objects).difference(needed)):
        if obj in shared:
            take_snapshot(obj)
        else:
            tumble_of(obj).property_unset("known_transform")


def sample_points(obj: Any) -> Floats | None:
    """(8, 3) in its own space, which Set Origin and Apply leave in place in the world. An object
    without points borrows those of a child."""
    if (found := _own_sample_points(obj)) is not None:
        return found
    still = (each for each in obj.children if not animated_paths(each))
    for child in (each for each in still if each.parent_type == "OBJECT"):
        if (found := sample_points(child)) is not None:
            local = child.matrix_parent_inverse @ child.matrix_basis
            return matrices.transform(np.array(local), found)
    return None


def _own_sample_points(obj: Any) -> Floats | None:
    data = obj.data
    if obj.type == "MESH":
        return _pick(data.vertices, "co")
    if obj.type in ("CURVE", "SURFACE"):
        splines = data.splines
        handles = [at.handle_left for each in splines for at in each.bezier_points]
        points = [at.co for each in splines for at in each.bezier_points or each.points]
        return _pick(points + handles)
    if obj.type == "FONT":
        found = _pick(getattr(obj.to_mesh(), "vertices", ()), "co")
        obj.to_mesh_clear()
        return found
    if obj.type == "ARMATURE":
        return _pick([end for each in data.bones for end in (each.head_local, each.tail_local)])
    if obj.type == "META":
        return _pick(data.elements, "co")
    if obj.type == "LATTICE":
        return _pick(data.points, "co_deform")
    if obj.type in PENCIL_TYPES:
        frame: Any = next((frame for layer in data.layers for frame in layer.frames), None)
        if hasattr(frame, "strokes"):
            return _pick([at for each in frame.strokes for at in each.points], "co")
        data = frame and frame.drawing
    position = getattr(data, "attributes", {}).get("position")
    return _pick(position.data, "vector") if position else None


def _pick(items: Sequence[Any], name: str = "") -> Floats | None:
    last = len(items) - 1
    if last < 0:
        return None
    picked = (items[round(share * last)] for share in _POINT_SHARES)
    return np.array([(getattr(item, name) if name else item)[:3] for item in picked])

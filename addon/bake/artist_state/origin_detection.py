"""Notice the edits that change an object's transform and leave it where it is in the world.

Blender tells nobody of Set Origin, Apply or Keep Transform. They are known by their effect: the
object's data, its deltas or its parent's space has changed, and the rest makes up for that.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.actions import active_curves
from ...blender.evaluation import view_layer_of
from ...blender.fcurves import keyed_frames
from ...capture.nodes import Node
from ...properties import migrations
from ...properties.access import tumble_of
from . import snapshots, transforms
from .origin_rewriting import CORNERS, OriginChange, apply_change
from .snapshots import Snapshot, has_snapshot, sample_points
from .transforms import Parenting, Values, basis, is_same


def follow_origin_changes(scene: Scene, objects: Iterable[Object]) -> tuple[list[Object], bool]:
    """Take in whatever was done to these. Returns those that stand off their keys, and whether
    there was anything to follow."""
    objects = list(objects)
    # An Empty's sample points are its child's.
    objects += [obj.parent for obj in objects if obj.parent and obj.parent.type == "EMPTY"]
    watched = [obj for obj in dict.fromkeys(objects) if has_snapshot(obj)]
    migrations.upgrade_saved(watched)
    with snapshots.ignoring_edits():
        detector = _Detector(scene)
        changes = detector.changes(watched)
        for change in filter(None, changes.values()):
            apply_change(change)
    watched = list(changes)
    needed = snapshots.with_ancestors([*watched, *filter(snapshots.needs_watching, objects)])
    unkeyed = set(filter(detector.is_unkeyed, watched))
    whole = [obj for obj in watched if not detector.is_halfway(obj, changes)]
    for obj in [*whole, *(obj for obj in needed if not has_snapshot(obj))]:
        snapshots.take_snapshot(obj, scene.frame_current_final if obj in unkeyed else None)
    return list(unkeyed), any(changes.values())


class _Detector:
    def __init__(self, scene: Scene) -> None:
        self._frame, self._layer = scene.frame_current_final, view_layer_of(scene)
        self._before = cache(partial(Snapshot.of, frame=self._frame))
        self._earlier = cache(self._earlier_state)
        self._applied: set[Object] = set()
        self._moves_origins = scene.tool_settings.use_transform_data_origin

    def changes(self, objects: list[Object]) -> dict[Object, OriginChange | None]:
        """Also of their hidden children, if Blender may have changed those with them."""
        found: dict[Object, OriginChange | None] = dict.fromkeys(objects)
        queue = transforms.parents_first(objects)
        for obj in queue:
            change = found[obj] = self._change(obj)
            if is_applied := change is not None and change.has_new_origin:
                self._applied.add(obj)
            hidden = (each for each in self._hidden_children.get(obj, ()) if each not in found)
            queue += [each for each in hidden if is_applied or not snapshots.matches_snapshot(each)]
        return found

    @cached_property
    def _hidden_children(self) -> dict[Object, list[Object]]:
        """No update names them."""
        found: dict[Object, list[Object]] = {}
        for obj in bpy.data.objects:
            if obj.parent and has_snapshot(obj) and not self._is_shown(obj):
                found.setdefault(obj.parent, []).append(obj)
        return found

    def is_unkeyed(self, obj: Any) -> bool:
        curves = active_curves(obj).items() if self._is_shown(obj) else ()
        return any(
            getattr(obj, path)[index] != curve.evaluate(self._frame)
            for (path, index), curve in curves
            if path in transforms.TRANSFORM
        )

    def is_halfway(self, obj: Any, changes: dict[Object, OriginChange | None]) -> bool:
        """Affect Only Origins moves an object in one update, and its data back in a later one.
        Its children's inverses may change in between."""
        if not (self._moves_origins and obj and has_snapshot(obj)) or changes.get(obj):
            return False
        before = basis(self._before(obj).values, obj.rotation_mode)
        is_dragged = obj.data is not None and obj.select_get(view_layer=self._layer)
        is_moved = is_dragged and not is_same(before, obj.matrix_basis)
        return is_moved or self.is_halfway(obj.parent, changes)

    def _is_shown(self, obj: Object) -> bool:
        """Blender does not play the keys of what is hidden."""
        return obj.visible_get(view_layer=self._layer)

    def _earlier_state(self, node: Node) -> tuple[Parenting, Floats]:
        if node.bone or not has_snapshot(node.obj):
            return transforms.present(node)
        before = self._before(node.obj)
        return before.parenting, basis(before.values, node.owner.rotation_mode)

    def _possible_values(self, obj: Object) -> Iterator[Values]:
        """What is hidden stands as it did on some earlier frame."""
        values, curves = self._before(obj).values, active_curves(obj)
        yield values
        if any(curve.modifiers for curve in curves.values()):
            yield transforms.keyed_values(obj, values, curves, self._frame, plain=True)
        if curves and not self._is_shown(obj):
            yield Snapshot.of(obj, None).values
            for frame in keyed_frames(curves.values()):
                yield Snapshot.of(obj, frame).values

    def _change(self, obj: Any) -> OriginChange | None:
        points, noted = sample_points(obj), tumble_of(obj).known_transform
        is_alone = obj.parent is None and not noted.parent and snapshots.has_same_deltas(obj)
        if is_alone and points is not None and tuple(points.ravel()) == noted.landmarks[:]:
            return None
        before, parenting = self._before(obj), Parenting.of(obj)
        now, mode = np.array(obj.matrix_basis), obj.rotation_mode
        old, new = before.points, points
        has_points = old is not None and new is not None
        if old is None or new is None:
            old = new = CORNERS
        space = np.eye(4)
        if parenting.parent is not None or before.parenting.parent is not None:
            space = matrices.inverse(transforms.space(parenting, transforms.present))
            space = space @ transforms.space(before.parenting, self._earlier)
        plain = OriginChange(obj, before.values, before.parenting, space, np.eye(4), self._frame)
        is_reshaped = not is_same(old, new)
        is_shifted = plain.has_new_parent or plain.has_new_deltas or not is_same(space, np.eye(4))
        for values in self._possible_values(obj) if is_reshaped or is_shifted else ():
            own = basis(values, mode)
            kept = space @ own
            # Keep Transform cannot keep the skew that a generated parent gave it.
            is_kept = plain.has_left_generated_parent and is_same(kept[:, 3], now[:, 3])
            if is_kept or _coincide(matrices.transform(now, new), matrices.transform(kept, old)):
                origin = matrices.inverse(kept) @ now if is_reshaped else np.eye(4)
                # A nudge to a parent or a delta looks alike, but nothing makes up for it.
                has_new_inverse = not is_same(parenting.inverse, before.parenting.inverse)
                is_made_up = is_same(own, now) if plain.has_new_deltas else not is_same(own, now)
                change = plain._replace(values=values, origin=origin)
                is_real = plain.has_new_parent or has_new_inverse or is_made_up
                return change if is_real or change.has_new_origin else None
        if not has_points and _is_applied(obj, before.values):
            origin = matrices.inverse(space @ basis(before.values, mode)) @ now
            return plain._replace(origin=origin)
        if obj.parent in self._applied and not is_reshaped:
            if obj.parent_type == "BONE":  # The bone has changed too.
                space = now @ matrices.inverse(basis(before.values, mode))
            return None if is_same(space, np.eye(4)) else plain._replace(space=space)
        return None


def _is_applied(obj: Any, before: Values) -> bool:
    """An object without points shows Apply only by a size, so a mere parent counts as applied
    whenever its transform is reset: to the artist's eye, the baked children have not moved."""
    now = transforms.values_of(obj)
    changed = [name for name in now if not is_same(now[name], before[name])]
    rest = {name: obj.bl_rna.properties[name].default_array[:] for name in changed}
    if not changed or not all(is_same(now[name], rest[name]) for name in changed):
        return False
    if obj.empty_display_size != tumble_of(obj).known_transform.display_size:
        return True
    children = (each for each in obj.children if has_snapshot(each))
    is_made_up_for = [
        not is_same(Snapshot.of(each, None).parenting.inverse, each.matrix_parent_inverse)
        for each in children
    ]
    return any(is_made_up_for) or not (is_made_up_for or snapshots.needs_watching(obj))


def _coincide(points: Floats, others: Floats) -> bool:
    size = 1e-3 * np.ptp(others, axis=0).max() + 1e-6 * (1 + np.abs(others).max())
    return bool(np.abs(points - others).max() <= size)

"""Find each object's pieces: what they show, where they are, when they appear, and attributes."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils.kdtree import KDTree

from ....solver.algebra.arrays import Floats
from ...authoring.bodies import piece_mode
from ...blender import matrices
from ...blender.actions import animated_paths
from ...blender.attributes import realized_copy, values_on
from ...blender.dependencies import Dependencies
from ...blender.errors import ProblemLog, SceneError
from ...blender.evaluation import play_frame
from ...blender.geometry import Geometry
from ...blender.instances import (
    MOST_PIECES,
    Instance,
    InstanceList,
    InstanceReader,
    Path,
    Template,
    instances_children,
    is_emitter,
    revealed,
    shows_objects,
    too_many_pieces,
    with_new_instances,
)
from ...blender.loose_parts import loose_parts
from ...blender.meshes import points_of, read_array
from ...blender.scene_settings import baked_frames
from ...blender.time_slicing import Steps
from ...blender.tri_mesh import join_meshes
from ...properties.access import is_active, is_hidden_source, tumble_of
from ..nodes import has_zero_scale
from .modes import objects_to_split

_IDENTITY = np.eye(4)

Parts = list[tuple[Template, Floats]]
"""What a piece shows, each with its (4, 4) matrix in the piece."""


def parts_key(parts: Parts) -> object:
    """Equal for equal ones, whose matrices differ in their last digits."""
    return tuple((template, (matrix.round(4) + 0.0).tobytes()) for template, matrix in parts)


@dataclass(eq=False)
class Piece:
    parts: Parts
    geometry: Geometry
    poses: dict[int, Floats]
    """(4, 4) in its object's space, from each frame on which that changes. Frames count from 0."""
    frames: range
    """Those on which its object shows it."""
    attributes: dict[str, Floats] = field(default_factory=dict)
    motion: Floats | None = None
    """(2, 3): a particle's velocity and spin, in the world."""


@dataclass
class Pieces:
    """Of one object."""

    by_key: dict[object, Piece] = field(default_factory=dict)
    is_emitter: bool = False
    """They are on its particles, vertices or faces, and its own mesh is not among them."""
    has_own_faces: bool = False
    has_unmeshed: bool = False

    def shows_emitter(self, obj: Object) -> bool:
        return self.is_emitter and self.has_own_faces and obj.show_instancer_for_render


class PieceReader:
    """Reads frames in order, and takes each piece as it is when it first shows."""

    def __init__(self, frame_count: int = 1, instances: InstanceReader | None = None) -> None:
        self._count, self._instances = frame_count, instances or InstanceReader()
        self.found: dict[Object, Pieces] = {}
        self._joined: dict[object, Geometry] = {}
        self._loose = cache(loose_parts)
        self._new: dict[Object, list[tuple[Piece, Instance, int]]] = {}
        """Each with its first mesh, and a point of its own in that."""
        self._lists: dict[Object, InstanceList] = {}
        self._numbers: dict[Object, set[Path]] = defaultdict(set)

    def read(self, depsgraph: Depsgraph, objects: Collection[Object], frame: int = 0) -> None:
        self._lists = self._instances.read(depsgraph, objects)
        for obj, listed in self._lists.items():
            pieces = self.found.setdefault(obj, Pieces())
            pieces.is_emitter |= _emits(obj, listed)
            own = (each.template for each in listed.instances[:1] if not each.path)
            pieces.has_own_faces |= any(len(each.geometry.triangles) for each in own)
            pieces.has_unmeshed |= listed.has_unmeshed
            self._numbers[obj] |= listed.numbers
            self._take(obj, depsgraph, frame)

    def to_read(self, depsgraph: Depsgraph, changed: list[Object]) -> list[Object]:
        """Of pieces that do not follow their instances, only new ones matter."""
        free = (o for o in changed if piece_mode(o) == "INSTANCES" and not self._follows(o))
        seen = {obj: self._numbers[obj] for obj in free}
        grown = with_new_instances(depsgraph, seen)
        return [obj for obj in changed if obj in grown or obj not in seen]

    def _follows(self, obj: Object) -> bool:
        is_animated = tumble_of(obj).body.animated or "tumble.body.animated" in animated_paths(obj)
        return (is_animated or not is_active(obj)) and not self._instances.copies_meshes

    def split(self) -> dict[Object, Pieces]:
        """Without those that Auto leaves whole."""
        return {
            obj: pieces
            for obj, pieces in self.found.items()
            if len(pieces.by_key) > (0 if pieces.is_emitter or _is_asked(obj) else 1)
        }

    def _take(self, obj: Object, depsgraph: Depsgraph, frame: int) -> None:
        known, new, shown = self.found[obj].by_key, [], set()
        to_own = matrices.inverse(np.array(obj.evaluated_get(depsgraph).matrix_world))
        follows = self._follows(obj)
        for key, (members, first, point) in self._groups(obj, depsgraph).items():
            if (piece := known.get(key)) is not None and not follows:
                continue
            pose = to_own @ members[0].matrix
            if not np.isfinite(pose).all():
                raise SceneError(f'An instance of "{obj.name}" is at no finite place. Mend it', obj)
            if has_zero_scale(pose):  # Nodes hide an instance so.
                continue
            shown.add(key)
            if piece is None:
                parts = _parts_of(members)
                known[key] = Piece(
                    parts, self._join(parts), {frame: pose}, range(frame, self._count)
                )
                new.append((known[key], first, point))
            else:
                piece.frames = range(piece.frames.start, self._count)
                last = next(reversed(piece.poses.values()))
                if np.abs(pose - last).max() > 1e-6 * np.abs(last).max():
                    piece.poses[frame] = pose
        for key in known.keys() - shown if follows else ():
            frames = known[key].frames
            known[key].frames = range(frames.start, min(frames.stop, frame))
        if len(known) > MOST_PIECES:
            raise too_many_pieces(obj)
        self._new[obj] = new

    def _groups(
        self, obj: Object, depsgraph: Depsgraph
    ) -> dict[object, tuple[list[Instance], Instance, int]]:
        listed = self._lists[obj]
        if piece_mode(obj) == "INSTANCES":
            groups = listed.groups(obj)
            # Points that nodes pass on beside the instances are no thing.
            if _is_emitting(obj, listed) or not self.found[obj].has_own_faces:
                groups.pop((), None)
            return {path: (members, members[0], 0) for path, members in groups.items()}
        found: dict[object, tuple[list[Instance], Instance, int]] = {}
        for whole in listed.instances:
            if whole.path or not _is_emitting(obj, listed):
                for template, middle, point in self._loose(whole.template, obj, depsgraph):
                    matrix = whole.matrix @ matrices.compose(np.eye(3), middle)
                    found[whole.path, point] = (
                        [Instance(template, matrix, whole.path)],
                        whole,
                        point,
                    )
            if len(found) > MOST_PIECES:
                raise too_many_pieces(obj)
        return found

    def _join(self, parts: Parts) -> Geometry:
        if len(parts) == 1:
            return parts[0][0].geometry
        if (key := parts_key(parts)) not in self._joined:
            whole = join_meshes([each.geometry.transformed(matrix) for each, matrix in parts])
            self._joined[key] = Geometry(whole.points, whole.triangles)
        return self._joined[key]

    def read_attributes(
        self, obj: Any, names: Collection[str], realized: Callable[[Object], Object]
    ) -> None:
        """For the pieces that the last frame added."""
        listed, new = self._lists[obj], self._new[obj]
        if not new or not is_active(obj):
            return
        if listed.has_particles:
            _read_motions(_evaluated(obj), new)
            return
        if instances_children(obj):
            mesh, rows = _evaluated(obj).data, [first.path[0] for _, first, _ in new]
            values = values_on(mesh, names, "FACE" if obj.instance_type == "FACES" else "POINT")
        else:
            mesh = _evaluated(realized(obj)).data
            values = values_on(mesh, names, "POINT")
            rows = _realized_rows(obj, listed, new, points_of(mesh)) if values else []
        for name, column in values.items():
            for (piece, _, _), value in zip(new, column[rows].astype(float), strict=True):
                piece.attributes[name] = value


def _evaluated(obj: Object) -> Any:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def _is_asked(obj: Object) -> bool:
    return tumble_of(obj).body.pieces in ("INSTANCES", "LOOSE_PARTS")


def _emits(obj: Object, listed: InstanceList) -> bool:
    on_children = instances_children(obj) and any(each.path for each in listed.instances)
    return listed.has_particles or on_children


def _is_emitting(obj: Object, listed: InstanceList) -> bool:
    """Its particles may be still to come."""
    has_others = any(each.path for each in listed.instances[:2])
    return _emits(obj, listed) or (
        is_emitter(obj) and not instances_children(obj) and not has_others
    )


def _parts_of(members: list[Instance]) -> Parts:
    first, *others = members
    to_first = matrices.inverse(first.matrix) if others else _IDENTITY
    seen = (each for each in others if not has_zero_scale(each.matrix))
    return [(first.template, _IDENTITY), *((e.template, to_first @ e.matrix) for e in seen)]


def _births(evaluated: Any, frames: range) -> float:
    """How many of its particles show as objects, on any of the frames."""
    count = 0.0
    for each in filter(shows_objects, evaluated.particle_systems):
        born, dies = (read_array(each.particles, name, 1) for name in ("birth_time", "die_time"))
        is_seen = (born <= frames[-1]) & (dies > frames[0])
        count += is_seen.sum() * each.settings.display_percentage / 100
    return count


def _read_motions(evaluated: Any, new: list[tuple[Piece, Instance, int]]) -> None:
    motions = [
        np.stack([read_array(each.particles, n, 3) for n in ("velocity", "angular_velocity")], 1)
        * [[1.0], [each.settings.use_rotations]]
        if each.settings.type == "EMITTER"
        else ()
        for each in evaluated.particle_systems
    ]
    for piece, (_, _, path), _ in new:
        if len(path) > 1 and path[1] < len(motions[path[0]]):
            piece.motion = motions[path[0]][path[1]]


def _realized_rows(
    obj: Object, listed: InstanceList, new: list[tuple[Piece, Instance, int]], points: Floats
) -> list[int]:
    """Each piece's point among those of the realized copy."""
    is_loose = piece_mode(obj) == "LOOSE_PARTS"
    sizes = [len(each.template.geometry.points) if is_loose else 1 for each in listed.instances]
    if sum(sizes) == len(points):
        starts = dict(zip(map(id, listed.instances), np.cumsum([0, *sizes]).tolist(), strict=False))
        return [starts[id(first)] + point for _, first, point in new]
    tree = KDTree(len(points))  # It also has what is hidden in a collection.
    for row, place in enumerate(matrices.transform(np.array(obj.matrix_world), points).tolist()):
        tree.insert(place, row)
    tree.balance()
    places = (matrices.transform(e.matrix, e.template.geometry.points[at]) for _, e, at in new)
    return [tree.find(place.tolist())[1] for place in places]


def attribute_names(obj: Object) -> tuple[str, str, str]:
    """Of its pieces' velocity, density and first frame."""
    body = tumble_of(obj).body
    return body.velocity_attribute, body.density_attribute, body.frame_attribute


def _play_particles(scene: Scene, emitters: list[Object], first: int) -> None:
    """Up to the `first` frame, since they know only the frame before.

    What Blender shows on frames 1 and 2 depends on its cache. After an edit there, particles that
    were born earlier stay on their emitter. And one that is born exactly on frame 2 is shown two
    frames ahead until that frame is cached. So those frames are cached anew.
    """
    start = min(scene.frame_start, first)
    if start <= 2:
        scene.frame_set(2)
        for obj in emitters:
            obj.update_tag()
        for frame in (1, 2, 1):
            scene.frame_set(frame)
    for frame in range(start, first + 1):
        scene.frame_set(frame)


def read_pieces(
    scene: Scene,
    objects: Collection[Object],
    problems: ProblemLog,
    instances: InstanceReader | None = None,
    names: Collection[str] | None = None,
    frames: range | None = None,
) -> Steps[dict[Object, Pieces]]:
    """Of those that are in pieces, with the attributes of these `names` or else of their settings.

    The scene must be on its first frame, and is left there. It plays only if pieces may change.
    """
    if not (objects := objects_to_split(scene, objects, problems)):
        return {}
    frames, may_deform = frames or baked_frames(scene), Dependencies().may_deform
    reader, timed = PieceReader(len(frames), instances), list(filter(may_deform, objects))
    with revealed(scene, objects), ExitStack() as stack:

        @cache
        def realized(obj: Object) -> Object:
            return realized_copy(stack, scene, obj, first_points=piece_mode(obj) == "INSTANCES")

        def read(chosen: list[Object], index: int) -> None:
            reader.read(bpy.context.evaluated_depsgraph_get(), chosen, index)
            split = reader.found if timed else reader.split()
            for obj in filter(split.__contains__, chosen):
                if wanted := attribute_names(obj) if names is None else names:
                    reader.read_attributes(obj, wanted, realized)

        if emitters := [obj for obj in timed if obj.particle_systems]:
            _play_particles(scene, emitters, frames[0])
        for obj in timed:  # Or it would be played until too many were born.
            if _births(_evaluated(obj), frames) > MOST_PIECES:
                raise too_many_pieces(obj)
        read(objects, 0)
        for index, frame in enumerate(frames[1:] if timed else (), 1):
            yield
            updated = play_frame(scene, frame)
            changed = [obj for obj in timed if updated.get(obj)]
            if changed := reader.to_read(bpy.context.evaluated_depsgraph_get(), changed):
                read(changed, index)
        if timed:
            scene.frame_set(frames[0])
    bpy.context.evaluated_depsgraph_get()
    return reader.split()


def is_in_pieces(scene: Scene, obj: Object, depsgraph: Depsgraph) -> bool:
    return is_hidden_source(obj) or standing_pieces(scene, obj, depsgraph) is not None


def standing_pieces(scene: Scene, obj: Object, depsgraph: Depsgraph) -> Pieces | None:
    """As it shows them now, if it is in pieces and visible. This changes nothing."""
    if not objects_to_split(scene, [obj], ProblemLog()):
        return None
    reader = PieceReader()
    reader.read(depsgraph, [obj])
    return reader.split().get(obj)

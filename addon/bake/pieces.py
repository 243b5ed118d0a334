"""An object that is in pieces bakes to an ordinary object for each, with ordinary keys."""

from collections import defaultdict
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene

from ...solver import Recording
from ...solver.algebra.arrays import Flags, Floats
from ..blender import matrices
from ..blender.actions import animated_paths
from ..blender.attributes import instancer_attribute_names
from ..blender.errors import ProblemLog, SceneError
from ..blender.geometry import OWN_FACES, node_copy
from ..blender.instances import InstanceReader
from ..blender.meshes import joined_mesh
from ..blender.time_slicing import Steps
from ..capture.nodes import Node
from ..capture.pieces.reading import Parts, Piece, parts_key, read_pieces
from ..capture.samples import Samples
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of
from .artist_state import generated_objects
from .artist_state.ownership import BAKE_MARK
from .keyframes import KeysByNode, TransformKeys

_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")
_SWITCHES = (*(f"visible_{ray}" for ray in _RAYS), "is_holdout", "is_shadow_catcher")
_STEP = (-0.55, -0.45)
"""In frames. A piece appears half way between two, while the shutter is closed."""


def piece_sources(builder: ShotBuilder) -> dict[Object, list[int]]:
    """The objects whose pieces are to be keyed, each with its bodies."""
    found = defaultdict(list)
    for index in filter(builder.moves, builder.pieces):
        found[builder.nodes[index].obj].append(index)
    return {source: bodies for source, bodies in found.items() if source not in builder.locked}


def add_pieces(scene: Scene, builder: ShotBuilder, recording: Recording) -> Steps[KeysByNode]:
    """The scene must be on its first frame as the artist made it."""
    if not (sources := piece_sources(builder)):
        return {}
    names, keyed = instancer_attribute_names(), {}
    with ExitStack() as stack:
        stack.callback(_remove_new_unused, set(bpy.data.meshes))
        # Read again, as a capture must leave no meshes behind.
        reader = InstanceReader(copies_meshes=True)
        found = yield from read_pieces(scene, sources, ProblemLog(), reader, names)
        for source, bodies in sources.items():
            pieces = list(found[source].by_key.values()) if source in found else []
            if len(pieces) != len(bodies):
                raise SceneError(f'The pieces of "{source.name}" changed during the bake', source)
            maker = _PieceObjects(scene, source, names)
            rendered = _rendered(scene, builder.samples, source)
            for index, piece in zip(bodies, pieces, strict=True):
                body, name = builder.pieces[index], builder.shot.bodies[index].name
                metres, origin = builder.samples.metres, piece.parts[0][0].mesh_origin
                obj = maker.add(name, piece, body.stretch / metres)
                places, turns = recording.positions[:, index], recording.rotations[:, index]
                if origin is not None:
                    places = places + matrices.from_quaternions(turns) @ body.stretch @ origin
                keys = keyed[Node(obj)] = _keys(obj, places / metres, turns)
                _key_presence(keys, body.present & rendered, builder.samples.steps)
                yield
            if found[source].shows_emitter(source):
                maker.add_emitter()
    return keyed


def _remove_new_unused(before: set[Mesh]) -> None:
    bpy.data.batch_remove(
        [each for each in bpy.data.meshes if not each.users and each not in before]
    )


def _rendered(scene: Scene, samples: Samples, source: Object) -> Flags:
    """(frames or 1,): by its keys or driver."""
    if "hide_render" not in animated_paths(source):
        return np.ones(1, bool)
    flags = []
    for frame in samples.frames:
        scene.frame_set(frame)
        flags.append(not source.hide_render)
    scene.frame_set(samples.frames[0])
    return np.repeat(flags, samples.steps)[: samples.count]


def _keys(obj: Object, location: Floats, turns: Floats) -> TransformKeys:
    turns = matrices.without_flips(turns, turns[0])
    obj.location, obj.rotation_quaternion = location[0].tolist(), turns[0].tolist()
    return TransformKeys(Node(obj), {"location": location, "rotation_quaternion": turns})


def _key_presence(keys: TransformKeys, shown: Flags, steps: int) -> None:
    if shown.all():
        return
    changes = np.flatnonzero(shown[1:] != shown[:-1]) + 1
    states = np.append(shown[0], shown[changes[:, None] + (-1, 0)])
    keys.own_times["scale"] = np.append(0, changes[:, None] + np.multiply(_STEP, steps)).clip(0)
    keys.values["scale"] = np.outer(
        np.where(states, 1, matrices.HIDDEN_SCALE), keys.node.obj.scale[:]
    )


def _is_untouched(obj: Any) -> bool:
    """Whether its transform and its mesh alone say what it shows."""
    has_extras = obj.parent or obj.constraints or obj.modifiers or obj.animation_data
    deltas = obj.delta_location[:] + obj.delta_rotation_quaternion[:] + obj.delta_scale[:]
    return not has_extras and obj.mode == "OBJECT" and deltas == (0, 0, 0, 1, 0, 0, 0, 1, 1, 1)


class _PieceObjects:
    """Makes the objects of one source, which look as its instances do."""

    def __init__(self, scene: Scene, source: Object, shaded_by: set[str]) -> None:
        self._scene, self._source, self._shaded_by = scene, source, shaded_by
        self._collection: Collection = generated_objects.pieces_collection(scene, source)
        notes = (
            each for each in tumble_of(scene).extras if each.is_piece and each.source == source
        )
        self._earlier = {each.name: each.made for each in notes}
        self._joined: dict[object, Mesh] = {}
        self._switches = {name: getattr(source, name) for name in _SWITCHES}
        is_keyed = "hide_render" in animated_paths(source)
        self._switches["hide_render"] = source.hide_render and not is_keyed

    def add(self, name: str, piece: Piece, stretch: Floats) -> Object:
        """An object cannot hold a skew, so that is in its mesh."""
        scale, skew = np.diag(stretch), np.eye(3)
        if not matrices.is_orthogonal(stretch, matrices.EXACT_TOLERANCE):
            skew = stretch / scale[:, None]
        mesh, obj = self._mesh(piece.parts, skew), self._earlier.get(name)
        # Blender takes far longer to delete thousands of objects than to give them new keys.
        if obj is not None and _is_untouched(obj):
            obj.data = mesh
        else:
            obj = bpy.data.objects.new(name, mesh)
        obj.rotation_mode, obj.scale = "QUATERNION", scale.tolist()
        self._dress(obj, piece.parts[0][0].origin)
        # Where there is no instancer, a shader reads the object's properties instead.
        for attribute in self._shaded_by.intersection(piece.attributes):
            value = piece.attributes[attribute].tolist()
            obj[attribute] = value if len(value) > 1 else value[0]
        generated_objects.adopt(self._scene, obj, self._source, name, self._collection, piece=True)
        return obj

    def _mesh(self, parts: Parts, skew: Floats) -> Mesh | None:
        if len(parts) == 1 and (skew == np.eye(3)).all():
            return parts[0][0].mesh
        placed = [(each, matrices.compose(skew, np.zeros(3)) @ matrix) for each, matrix in parts]
        if (key := parts_key(placed)) not in self._joined:
            meshes = [(each.mesh, matrix) for each, matrix in placed]
            self._joined[key] = joined_mesh(self._source.name, meshes)
        return self._joined[key]

    def _dress(self, obj: Object, origin: Object) -> None:
        own = {"color": origin.color[:], "pass_index": origin.pass_index}
        for name, value in (self._switches | own).items():
            if (getattr(obj, name)[:] if name == "color" else getattr(obj, name)) != value:
                setattr(obj, name, value)

    def add_emitter(self) -> None:
        """Hiding the source hides its own faces too, so another object shows those."""
        source, name = self._source, f"{self._source.name} Emitter"
        obj: Any = node_copy(source, name, OWN_FACES)
        obj.modifiers[0].node_group[BAKE_MARK] = True
        obj.constraints.new("COPY_TRANSFORMS").target = source
        self._dress(obj, source)
        generated_objects.adopt(self._scene, obj, source, name, self._collection)

"""An object that is in pieces bakes to an ordinary object for each, with ordinary keys."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene

from ...solver import Recording
from ...solver.algebra.arrays import Flags, Floats
from ..blender import matrices
from ..blender.actions import animated_paths
from ..blender.attributes import instancer_attribute_names
from ..blender.errors import ProblemLog, SceneError
from ..blender.geometry import OWN_FACES, copy_slots, node_copy, slot_materials
from ..blender.instances import InstanceReader
from ..blender.meshes import joined_mesh, set_materials
from ..blender.time_slicing import Steps
from ..blender.wording import names_text
from ..capture.nodes import Node
from ..capture.pieces.reading import Parts, Piece, parts_key, read_pieces
from ..capture.samples import Samples
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of
from .artist_state import generated_objects
from .artist_state.ownership import BAKE_MARK
from .artist_state.piece_edits import SWITCHES, Given, MeshEdits, set_looks
from .keyframes import KeysByNode, TransformKeys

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
                emitter = maker.add_emitter()
                if not rendered.all():
                    keys = keyed[Node(emitter)] = TransformKeys(Node(emitter), {})
                    _key_presence(keys, rendered, builder.samples.steps)
            if maker.outdated:
                builder.warn(
                    source,
                    f'"{source.name}" has another shape, but the meshes that you edited stay: '
                    f"{names_text(maker.outdated, 3)}. Delete a piece to have it made anew",
                )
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


def _with_materials(mesh: Mesh, materials: list[Any]) -> Mesh:
    """A copy."""
    copy: Any = mesh.copy()
    while len(copy.materials) > len(materials):
        copy.materials.pop()
    set_materials(copy, materials)
    return copy


def _number(name: str) -> str:
    """Of a piece, or "Emitter". It is the same after its source is renamed."""
    return name.rpartition(" ")[2]


class _PieceObjects:
    """Makes the objects of one source, which look as its instances do. Those of its last bake are
    used again, with all that the artist has done to them."""

    def __init__(self, scene: Scene, source: Object, shaded_by: set[str]) -> None:
        self._scene, self._source, self._shaded_by = scene, source, shaded_by
        self._collection: Collection = generated_objects.pieces_collection(scene, source)
        present = set(scene.objects)
        self._earlier = {
            _number(note.name): (note.made, Given.read(note))
            for note in tumble_of(scene).extras
            if note.source == source and note.made in present and generated_objects.is_reused(note)
        }
        self._joined: dict[object, Mesh] = {}
        self._repainted: dict[object, Mesh] = {}
        self._edits = MeshEdits()
        self._switches = {name: getattr(source, name) for name in SWITCHES}
        self._switches["hide_render"] &= "hide_render" not in animated_paths(source)
        self.outdated: list[str] = []
        """The pieces whose edited mesh was of another shape than the source now gives."""

    def add(self, name: str, piece: Piece, stretch: Floats) -> Object:
        """An object cannot hold a skew, so that is in its mesh."""
        scale, skew = np.diag(stretch), np.eye(3)
        if not matrices.is_orthogonal(stretch, matrices.EXACT_TOLERANCE):
            skew = stretch / scale[:, None]
        mesh: Any = self._mesh(piece.parts, skew)
        origin = piece.parts[0][0].origin
        obj, before = self._earlier.get(_number(name), (None, Given()))
        if obj is None:
            self._collection.objects.link(obj := bpy.data.objects.new(name, mesh))
        given = Given(
            self._looks(origin) | {"scale": scale.astype(np.float32).tolist()},
            sorted({*before.properties, *self._shaded_by.intersection(piece.attributes)}),
            self._edits.digest(mesh),
            materials=mesh.materials[:],
            shared_mesh=mesh if mesh == origin.data else None,
        )
        given = self._give_mesh(obj, mesh, before, given)
        obj.rotation_mode = "QUATERNION"
        set_looks(obj, given.looks | before.edited_looks(obj))
        # Where there is no instancer, a shader reads the object's properties instead.
        for attribute in self._shaded_by.intersection(piece.attributes):
            value = piece.attributes[attribute].tolist()
            obj[attribute] = value if len(value) > 1 else value[0]
        generated_objects.adopt_reused(self._scene, obj, self._source, name, given).is_piece = True
        return obj

    def _give_mesh(self, obj: Any, mesh: Mesh, before: Given, given: Given) -> Given:
        """Returns what to tell its later edits by."""
        if self._edits.is_reshaped(obj, before) or obj.mode == "EDIT":
            if obj.data != mesh and given.digest != before.digest:
                self.outdated.append(obj.name)
            return replace(before, looks=given.looks, properties=given.properties)
        if self._edits.is_repainted(obj, before):
            materials = obj.data.materials[:]
            if (key := (mesh, *materials)) not in self._repainted:
                self._repainted[key] = _with_materials(mesh, materials)
            mesh = self._repainted[key]
        if obj.data != mesh:
            obj.data = mesh
        return replace(given, vertex_groups=len(obj.vertex_groups))

    def _mesh(self, parts: Parts, skew: Floats) -> Mesh | None:
        if len(parts) == 1 and (skew == np.eye(3)).all():
            return parts[0][0].mesh
        placed = [(each, matrices.compose(skew, np.zeros(3)) @ matrix) for each, matrix in parts]
        if (key := parts_key(placed)) not in self._joined:
            meshes = [(each.mesh, matrix) for each, matrix in placed]
            self._joined[key] = joined_mesh(self._source.name, meshes)
        return self._joined[key]

    def _looks(self, origin: Object) -> dict[str, Any]:
        return self._switches | {"color": [*origin.color], "pass_index": origin.pass_index}

    def add_emitter(self) -> Object:
        """Hiding the source hides its own faces too, so another object shows those."""
        source, name = self._source, f"{self._source.name} Emitter"
        obj, before = self._earlier.get(_number(name), (None, Given()))
        given = Given(self._looks(source), materials=slot_materials(source))
        if obj is None:
            obj = cast(Any, node_copy(source, name, OWN_FACES))
            obj.modifiers[0].node_group[BAKE_MARK] = True
            copying = obj.constraints.new("COPY_TRANSFORMS")
            copying.target, copying.mix_mode = source, "BEFORE_FULL"  # Its own scale may hide it.
            self._collection.objects.link(obj)
        elif slot_materials(obj) == before.materials != given.materials:
            copy_slots(source, obj)
        set_looks(obj, given.looks | before.edited_looks(obj))
        generated_objects.adopt_reused(self._scene, obj, source, name, given)
        return obj

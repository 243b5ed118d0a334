"""Describe one data-block's settings and contents as plain values, the same on every frame."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import (
    ID,
    Bone,
    Depsgraph,
    Image,
    Mesh,
    NlaStrip,
    NodesModifier,
    Object,
    PoseBone,
    PropertyGroup,
    Scene,
    ShapeKey,
    bpy_struct,
)
from mathutils import Euler, Matrix, Quaternion, Vector

from ...bake.artist_state import ownership
from ...blender import actions
from ...blender.attributes import attributes_digest, read_attributes
from ...blender.image_outlines import image_of, opaque_loops, pixels_of
from ...blender.meshes import corners_of, points_of, read_array
from ...blender.object_types import PENCIL_TYPES
from ...blender.planar_geometry import grease_pencil_state
from ...blender.polygons import as_pairs
from ...blender.scene_settings import plane_of
from ...capture.pieces.modes import may_split
from ...capture.pieces.reading import attribute_names
from ...properties.access import has_collider
from ...properties.bone_aliases import alias_path
from ...properties.ragdolls import TumbleBonePoint

_POSE = "location rotation_mode rotation_euler rotation_quaternion rotation_axis_angle scale"
_ONLY: dict[type, list[str]] = {
    Scene: ["use_gravity", "gravity", "tumble"],
    Object: f"""{_POSE} delta_location delta_rotation_euler delta_rotation_quaternion delta_scale
        parent parent_type parent_bone parent_vertices matrix_parent_inverse data instance_type
        instance_collection modifiers constraints field pose tumble""".split(),
    PoseBone: f"{_POSE} constraints tumble".split(),
    Bone: "matrix_local length use_connect use_inherit_rotation inherit_scale".split(),  # noqa: SIM905
    Mesh: [],
    Image: ["filepath"],
    ShapeKey: ["value", "mute", "vertex_group"],
}
_NESTED = frozenset(
    """modifiers constraints targets splines points bezier_points key_blocks bones nodes inputs
    variables elements strips settings collision_settings field pose driver properties""".split()  # noqa: SIM905
)
_DISPLAY_ONLY = re.compile(
    r"name|label|tag|active.*|is_active|select.*|hide.*|color.*|use_fake_user|use_extra_user"
    r"|trail_count"  # Blender changes this when it opens a file.
    r"|lock(?!_axis|_location_|_rotation_).*|show_(?!viewport).*|use_pin_to_last|open_.*|use_mirror.*|.*display.*|texspace.*"
)
_NODE_LAYOUT = frozenset({"location", "location_absolute", "width", "height", "parent"})
_NOT_INPUTS = re.compile(
    r"version|stash|readings|problems|overlay|status|extras|blurred|pieces|known_.*|report|events"
    r"|takes|aim|retime|clips|use_selected|use_markers|mark.*|name|active_bone_index|use_mirror"
)
"""Of Tumble's own: what a bake writes, and what changes none."""
_SYNONYMS = (
    ("field.strength", "field.linear_drag", "field.guide_minimum"),
    ("field.harmonic_damping", "field.quadratic_drag"),
)
_SAME = {name: names for names in _SYNONYMS for name in names}
_KEY_ARRAYS = {"co": 2, "handle_left": 2, "handle_right": 2, "interpolation": 1, "easing": 1}
_SIMPLE, _ROWS = {str, int, bool, float}, {Vector, Euler, Quaternion}
_OWNERS = {Object, PoseBone}
_FEW_VERTICES, _FEW_PIXELS = 1000, 256 * 256
"""So few are read every time."""

_digests: dict[int, tuple[object, int]] = {}
"""Of weights and pixels, which are slow to read, each with what it was read for."""
_names: dict[tuple[type, Any], list[tuple[str, Any]]] = {}


class _Place(int):
    def __repr__(self) -> str:
        return f"\0{int(self)}\0"  # No other value's text has that mark.


def input_texts(block: Any, places: Mapping[Any, int]) -> tuple[str, str]:
    """Its inputs with these places, and with none."""
    text = repr(list(BlockInputs(block, places)))
    chunks = text.split("\0")
    return "".join(chunks), "None".join(chunks[::2])


class BlockInputs:
    """A keyed or driven value is left out, and its curves stand for it."""

    def __init__(self, block: Any, places: Mapping[Any, int]) -> None:
        """`places` number the blocks that matter most, since a new name changes nothing."""
        self._block, self._places = block, places
        animation: Any = getattr(block, "animation_data", None)
        self._animation = animation
        self._animated: dict[str, set[int]] = defaultdict(set)
        self._curves: list[Any] = []
        if animation is not None:
            baked = ownership.baked_paths(block) if isinstance(block, Object) else set()
            for player in actions.action_users(block):
                self._note(actions.played_fcurves(player), baked if player == animation else set())
            self._note(animation.drivers, set())

    def __iter__(self) -> Iterator[Any]:
        block = self._block
        yield from self._settings(block, "")
        yield from self._shape(block)
        for curve in self._curves:
            yield curve.data_path, curve.array_index, curve.mute, curve.extrapolation
            for name, size in _KEY_ARRAYS.items():
                yield _attribute_digest(curve.keyframe_points, name, size, "f" if size > 1 else "i")
            for each in filter(None, (curve.driver, *curve.modifiers)):
                yield from self._settings(each, None)
        if self._curves:
            yield [getattr(self._animation, name) for name in ("use_nla", *actions.PLAIN_PLAYBACK)]
            for track in self._animation.nla_tracks:
                yield from self._settings(track, None)

    def _note(self, curves: Any, baked: set[str]) -> None:
        for curve in curves:
            path = curve.data_path
            for each in _SAME.get(path) or (path,):
                self._animated[each].add(curve.array_index)
            if path not in baked and not path.startswith(("hide_", "color", "tumble.retime.")):
                self._curves.append(curve)

    def _settings(self, item: Any, path: str | None) -> list[Any]:
        """`path` leads to the item, and is None if nothing in it can be keyed."""
        found: list[Any] = []
        for name, default in _settings_of(item):
            value = getattr(item, name)
            if value is None or ((is_simple := type(value) in _SIMPLE) and value == default):
                continue
            if is_simple or type(value) in _ROWS:
                plain = value if is_simple else value[:]
            elif isinstance(value, ID):
                found.append((name, _Place(self._places[value]) if value in self._places else None))
                continue
            elif name in _NESTED or isinstance(value, PropertyGroup):
                found += self._nested(
                    value, None if path is None else f"{path}.{name}" if path else name
                )
                continue
            else:
                plain = _plain(value)
            if self._animated:
                plain = self._unkeyed(plain, f"{path}.{name}" if path else name)
            if plain is not None and plain != default:
                found.append((name, plain))
        # Until 5.2, a modifier's inputs are custom properties.
        kind = type(item)
        if kind in _OWNERS or (kind is NodesModifier and not hasattr(item, "properties")):
            for name in sorted(name for name in item.keys() if not name.startswith("tumble")):  # noqa: SIM118
                if (plain := self._unkeyed(_plain(item[name]), f'{path}["{name}"]')) is not None:
                    found.append((name, plain))
        return found

    def _nested(self, value: Any, path: str | None) -> list[Any]:
        if isinstance(value, bpy_struct):
            return [(path, each) for each in self._settings(value, path)]
        found: list[Any] = []
        for item in value[:]:
            found.append(type(item).__name__)
            found += self._settings(item, _path_to(item) if path and self._animated else None)
            if type(item) is ShapeKey and len(item.data):
                found.append(_attribute_digest(item.data, "co", 3))
        return found

    def _unkeyed(self, value: Any, path: str) -> Any:
        if not self._animated:
            return value
        keyed = self._animated.get(path)
        if not keyed and path.startswith("pose."):
            keyed = self._animated.get(alias_path(path))
        if not keyed:
            return value
        if isinstance(value, tuple):
            return tuple(each for index, each in enumerate(value) if index not in keyed) or None
        return None

    def _shape(self, block: Any) -> Iterator[Any]:
        if isinstance(block, Mesh):
            yield _array_digest(points_of(block)), _array_digest(corners_of(block))
        elif isinstance(block, Image):
            yield _pixels_digest(block)
        elif isinstance(block, Object) and block.type == "MESH" and _reads_weights(block):
            yield _weights_digest(block.data)
        if isinstance(block, Object) and may_split(block):
            yield from _piece_inputs(block)
        if (
            isinstance(block, Object)
            and has_collider(block)
            and any(map(plane_of, bpy.data.scenes))
        ):
            yield from _planar_inputs(block)
        for link in getattr(block, "links", ()):
            yield link.from_node.name, link.from_socket.identifier, link.is_muted
            yield link.to_node.name, link.to_socket.identifier


def _reads_weights(obj: Any) -> bool:
    deforms = obj.modifiers or obj.data.shape_keys or obj.parent_type == "ARMATURE"
    return bool(deforms and obj.vertex_groups)


def _piece_inputs(obj: Any) -> Iterator[Any]:
    """What only pieces are made from. Without these, a whole body's bake stays as it was noted."""
    yield obj.tumble.body.pieces, obj.show_instancer_for_render
    yield obj.use_instance_vertices_rotation, obj.use_instance_faces_scale, obj.instance_faces_scale
    yield [(each.seed, each.child_seed) for each in obj.particle_systems]
    if obj.type == "MESH":
        yield attributes_digest(read_attributes(obj.data, attribute_names(obj)))


def _planar_inputs(obj: Any) -> Iterator[Any]:
    """What only a 2D outline is made from."""
    if obj.type in PENCIL_TYPES:
        yield from grease_pencil_state(obj.data)
    elif image := image_of(obj):
        yield image.filepath, image.alpha_mode, obj.empty_display_size, obj.empty_image_offset[:]
        yield from (as_pairs(loop).tolist() for loop in opaque_loops(image) or ())
        yield _pixels_digest(image)


def forget_types() -> None:
    _names.clear()


def _settings_of(item: Any) -> list[tuple[str, Any]]:
    """The name and default of each. Defaults are left out, so that a newer version may add some."""
    kind, is_group = type(item), isinstance(item, PropertyGroup)
    touched = tuple(item.keys()) if is_group else None  # Most never were.
    # The groups that Blender makes for a node tree's inputs change with the tree.
    if (kind, touched) not in _names or (is_group and kind.__module__ == "bpy.types"):
        known = item.bl_rna.properties
        names = _ONLY.get(kind)
        if names is None:
            chosen = (each for each in known if touched is None or each.identifier in touched)
            names = [each.identifier for each in chosen if _matters(item, each)]
        _names[kind, touched] = [(name, _default(item, known[name])) for name in names]
    return _names[kind, touched]


def _matters(item: Any, setting: Any) -> bool:
    name = setting.identifier
    if type(item).__name__.startswith("Tumble"):
        return setting.is_runtime and not _NOT_INPUTS.fullmatch(name)
    if _DISPLAY_ONLY.fullmatch(name) or (hasattr(item, "outputs") and name in _NODE_LAYOUT):
        return False
    if isinstance(item, NlaStrip) and name in ("strip_time", "influence"):  # Set by playing.
        return False
    if isinstance(item, PropertyGroup):
        return setting.is_runtime
    return name in _NESTED or not setting.is_readonly


def _default(item: Any, setting: Any) -> Any:
    if setting.type == "ENUM" and type(item).__module__.endswith("types"):
        return None  # Blender warns when asked for some of its own.
    if getattr(setting, "is_array", False):
        return tuple(setting.default_array)
    return getattr(setting, "default", None)


def _plain(value: Any) -> Any:
    """None if it is not made of numbers or text."""
    if value is None or type(value) in _SIMPLE:
        return value
    if type(value) in _ROWS:
        return value[:]
    if type(value) is Matrix:
        return tuple([row[:] for row in value[:]])
    if isinstance(value, set):
        return tuple(sorted(value))
    if hasattr(value, "keys") or not hasattr(value, "__len__"):
        return None
    return tuple(map(_plain, value))


def _path_to(item: Any) -> str | None:
    if isinstance(item, TumbleBonePoint):  # Never keyed, and each search goes through all of them.
        return None
    try:
        return item.path_from_id()
    except ValueError:
        return None


def _attribute_digest(items: Any, name: str, size: int, kind: str = "f") -> bytes:
    return _array_digest(read_array(items, name, size, np.dtype(kind).type))


def _array_digest(values: Any) -> bytes:
    return hashlib.sha256(values.tobytes()).digest()


def _weights_digest(mesh: Any) -> int:
    """Zero if there are none."""
    count = len(mesh.vertices)
    if count <= _FEW_VERTICES:
        return _read_weights_digest(mesh)
    return _cached_digest(mesh, count, _read_weights_digest)


def _pixels_digest(image: Any) -> int:
    """Zero for a film, whose pixels go with the frame."""
    if image.source not in ("FILE", "GENERATED", "TILED"):
        return 0
    width, height = image.size
    if width * height <= _FEW_PIXELS or image.is_dirty:  # Blender does not report every stroke.
        _digests.pop(image.session_uid, None)
        return _read_pixels_digest(image)
    made = image.generated_type, image.generated_color[:]
    return _cached_digest(image, (image.filepath, width, height, made), _read_pixels_digest)


def note_edits(depsgraph: Depsgraph) -> None:
    if _digests and (depsgraph.id_type_updated("MESH") or depsgraph.id_type_updated("IMAGE")):
        for update in depsgraph.updates:
            if isinstance(update.id, Mesh | Image):
                original: Any = update.id.original
                _digests.pop(original.session_uid, None)


def forget_digests() -> None:
    _digests.clear()


def _cached_digest(block: Any, state: object, read: Callable[[Any], int]) -> int:
    if _digests.get(block.session_uid, (None,))[0] != state:
        _digests[block.session_uid] = state, read(block)
    return _digests[block.session_uid][1]


def _read_weights_digest(mesh: Any) -> int:
    copy: Any = bmesh.new()  # Its weights are several times as quick to read.
    try:
        copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = copy.verts.layers.deform.active
        members = [] if layer is None else [vertex[layer].items() for vertex in copy.verts]
    finally:
        copy.free()
    pairs = np.fromiter(chain.from_iterable(chain.from_iterable(members)), np.float32)
    vertices = np.arange(len(members), dtype=np.float32).repeat(list(map(len, members)))
    return zlib.crc32(np.column_stack([vertices, pairs.reshape(-1, 2)]).tobytes())


def _read_pixels_digest(image: Any) -> int:
    pixels: Any = pixels_of(image)
    return 0 if pixels is None else zlib.crc32(pixels)

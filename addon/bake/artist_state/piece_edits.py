"""What the artist has done to baked pieces and their emitter's stand-in, other than to keys.

A piece's note says what the bake gave it. Whatever differs from that is the artist's.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import bpy
from bpy.types import Collection, Mesh, Object, Scene, Screen, WindowManager, WorkSpace

from ...blender.attributes import attributes_digest, read_attributes
from ...blender.geometry import slot_materials
from ...blender.wording import names_text
from .ownership import BAKE_MARK

_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")
SWITCHES = (*(f"visible_{ray}" for ray in _RAYS), "is_holdout", "is_shadow_catcher", "hide_render")
_ARRAYS = ("color", "scale")
_NO_DELTAS = (0, 0, 0, 1, 0, 0, 0, 1, 1, 1)
_LISTS = (Collection, Scene, Screen, WindowManager, WorkSpace)
"""These only list an object, and do not need it."""
_KEPT_NAME = "Tumble Edited Pieces"


def looks_of(obj: Object) -> dict[str, Any]:
    """The properties that a bake sets on a piece."""
    single = {name: getattr(obj, name) for name in (*SWITCHES, "pass_index")}
    return single | {name: [*getattr(obj, name)] for name in _ARRAYS}


def set_looks(obj: Object, looks: dict[str, Any]) -> None:
    for name, value in looks_of(obj).items():
        if looks.get(name, value) != value:
            setattr(obj, name, looks[name])


@dataclass
class Given:
    """What a bake gave a piece. A note of an older release has none of it."""

    looks: dict[str, Any] = field(default_factory=dict)
    properties: list[str] = field(default_factory=list)
    """The names of its custom ones."""
    digest: str = ""
    """Of its mesh."""
    vertex_groups: int = 0
    materials: list[Any] = field(default_factory=list)
    shared_mesh: Mesh | None = None
    """Its mesh, if that is the instanced object's own."""

    @classmethod
    def read(cls, note: Any) -> "Given":
        materials = [each.material for each in note.materials]
        return cls(**json.loads(note.given or "{}"), materials=materials, shared_mesh=note.mesh)

    def write(self, note: Any) -> None:
        """Pointers follow a rename."""
        plain = dict(vars(self))
        note.mesh = plain.pop("shared_mesh")
        for material in plain.pop("materials"):
            note.materials.add().material = material
        note.given = json.dumps(plain)

    def edited_looks(self, obj: Object) -> dict[str, Any]:
        return {
            name: now for name, now in looks_of(obj).items() if self.looks.get(name, now) != now
        }


class MeshEdits:
    """Reads each mesh once, however many pieces share it."""

    def __init__(self) -> None:
        self.digest = cache(_digest)

    def is_reshaped(self, obj: Any, given: Given) -> bool:
        if not given.digest or obj.data == given.shared_mesh:
            return False
        if obj.mode == "EDIT":
            obj.update_from_editmode()
        has_other_groups = len(obj.vertex_groups) != given.vertex_groups
        return has_other_groups or self.digest(obj.data) != given.digest

    def is_repainted(self, obj: Any, given: Given) -> bool:
        is_known = bool(given.digest) and obj.data != given.shared_mesh
        return is_known and obj.data.materials[:] != given.materials


def _digest(mesh: Any) -> str:
    """Without what Edit Mode adds by itself."""
    topology = (".corner_vert", ".edge_verts")
    names = [name for name in mesh.attributes.keys() if name[0] != "." or name in topology]  # noqa: SIM118
    shape_keys = len(mesh.shape_keys.key_blocks) if mesh.shape_keys else 0
    return f"{attributes_digest(read_attributes(mesh, names))[:12].hex()} {shape_keys}"


def edited_pieces(scene: Scene, pieces: dict[Any, Given]) -> Iterator[Object]:
    """Those that hold the artist's work. Their bake must be off. Of those that share an edited
    mesh, one is enough."""
    if not pieces:
        return
    data: Any = bpy.data
    present, meshes, seen = set(scene.objects), MeshEdits(), set()
    users = data.user_map(subset=list(pieces))
    for obj, given in pieces.items():
        is_needed = any(not isinstance(each, _LISTS) for each in users[obj])
        if obj in present and (
            is_needed
            or _has_additions(obj, given)
            or (
                obj.data not in seen
                and (meshes.is_reshaped(obj, given) or meshes.is_repainted(obj, given))
            )
        ):
            seen.add(obj.data)
            yield obj


def _has_additions(obj: Any, given: Given) -> bool:
    deltas = obj.delta_location[:] + obj.delta_rotation_quaternion[:] + obj.delta_scale[:]
    custom = (name for name in obj.keys() if name not in obj.bl_rna.properties)  # noqa: SIM118
    # An emitter's stand-in is made with one modifier, one constraint, and its source's slots.
    trees = (getattr(each, "node_group", None) for each in obj.modifiers)
    own = int(any(tree and BAKE_MARK in tree for tree in trees))
    if own and given.looks:
        is_painted = slot_materials(obj) != given.materials
    else:
        is_painted = any(slot.link == "OBJECT" for slot in obj.material_slots)
    return bool(
        (obj.parent or obj.animation_data or is_painted)
        or not len(obj.constraints) == len(obj.modifiers) == own
        or (deltas != _NO_DELTAS or given.edited_looks(obj))
        or (given.looks and any(name not in given.properties for name in custom))
    )


def set_aside(scene: Scene, edited: list[Any]) -> str:
    """Make ordinary, hidden objects of pieces that no bake needs. Returns the warning."""
    home = scene.collection.children.get(_KEPT_NAME)
    if home is None or home.library is not None:
        scene.collection.children.link(home := bpy.data.collections.new(_KEPT_NAME))
        home.hide_viewport = home.hide_render = True
    names = names_text([obj.name for obj in edited], 3)
    for obj in edited:
        for collection in obj.users_collection:
            collection.objects.unlink(obj)
        home.objects.link(obj)
        obj.property_unset("tumble")
        obj.name = f"Edited {obj.name}"  # The next bake needs its name.
    return (
        f"Pieces that you edited or attached things to are kept in the hidden collection "
        f'"{home.name}": {names}'
    )

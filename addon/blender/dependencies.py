"""What each object is made from, whether its shape can change, and hiding what is not needed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import bpy
from bpy.types import ID, Image, Material, NodeTree, Object, Scene

from .actions import animated_paths
from .object_types import instanced_collection
from .temporary_changes import set_temporarily

_TIMED_MODIFIERS = frozenset(
    {"BUILD", "CLOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
    | {"PARTICLE_INSTANCE", "PARTICLE_SYSTEM", "SOFT_BODY", "WAVE"}
)
_SELF_CONTAINED_MODIFIERS = frozenset(
    {"BEVEL", "COLLISION", "DECIMATE", "EDGE_SPLIT", "MULTIRES", "REMESH", "SKIN", "SMOOTH"}
    | {"SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD", "WIREFRAME"}
)
"""These read nothing but their own settings."""
_TIMED_NODES = ("SceneTime", "SimulationOutput", "GeometryNodeBake", "ActiveCamera")


def reachable(starts: Iterable[Any], links: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """These, and all that their links lead to, the nearest first. A link may be None."""
    found = list(dict.fromkeys(starts))
    seen = {None, *found}
    for each in found:
        yield each
        for link in links(each):
            if link not in seen:
                seen.add(link)
                found.append(link)


def modifiers_of(obj: Object) -> set[str]:
    """The kinds that are in effect. Some kinds of parent act as one."""
    kinds: set[str] = {modifier.type for modifier in obj.modifiers if modifier.show_viewport}
    if obj.parent is not None and obj.parent_type in ("ARMATURE", "LATTICE"):
        kinds.add(obj.parent_type)
    return kinds


class Dependencies:
    @cached_property
    def _uses(self) -> dict[ID, list[ID]]:
        uses = defaultdict(list)
        data: Any = bpy.data
        for block, users in data.user_map().items():
            if not isinstance(block, Scene | Material):
                for user in users:
                    uses[user].append(block)
        return uses

    def ignore(self, user: ID, block: ID) -> None:
        self._uses[user] = [each for each in self._uses.get(user, ()) if each != block]

    def sources(self, blocks: Iterable[ID]) -> set[ID]:
        """These, and all that they refer to, however indirectly."""
        return set(reachable(blocks, lambda block: self._uses.get(block, ())))

    def may_deform(self, obj: Object) -> bool:
        """False is certain, and true is only likely."""
        kinds = modifiers_of(obj)
        if kinds & _TIMED_MODIFIERS or obj.type == "META":
            return True
        if any(path.startswith(("modifiers", "instance_")) for path in animated_paths(obj)):
            return True
        data: Any = obj.data
        if any(map(_is_timed, (data, getattr(data, "shape_keys", None)))):
            return True
        reads_others = (
            bool(kinds - _SELF_CONTAINED_MODIFIERS)
            or obj.type in ("CURVE", "FONT")
            or instanced_collection(obj) is not None
        )
        if not reads_others:
            return False
        others = self.sources([obj]) - {obj}
        if any(map(_is_timed, others)):
            return True
        feels_place = any(map(_is_global, obj.modifiers)) or any(map(_tells_place, others))
        return feels_place and _is_timed(obj)


def _is_global(modifier: Any) -> bool:
    spaces = ("texture_coords", "space", "mask_tex_mapping")
    return any(getattr(modifier, name, "") == "GLOBAL" for name in spaces)


def _tells_place(block: ID) -> bool:
    """Whether a modifier could learn from it where its own object is."""
    if isinstance(block, NodeTree):
        return any(node.bl_idname == "GeometryNodeSelfObject" for node in block.nodes)
    return isinstance(block, Object)


def _is_timed(block: Any) -> bool:
    paths = animated_paths(block) if hasattr(block, "animation_data") else ()
    if any(not path.startswith(("tumble.", "hide_")) for path in paths):
        return True
    if isinstance(block, Object):
        cached = any(each.type == "TRANSFORM_CACHE" for each in block.constraints)
        return cached or bool(block.rigid_body or modifiers_of(block) & _TIMED_MODIFIERS)
    if isinstance(block, NodeTree):
        return any(node.bl_idname.endswith(_TIMED_NODES) for node in block.nodes)
    return isinstance(block, Image) and block.source in ("SEQUENCE", "MOVIE")


_SIMULATIONS = frozenset({"CLOTH", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY"})
_INFLUENCES = frozenset({"COLLISION", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM"})


@contextmanager
def hide_unrelated(scene: Scene, needed: Iterable[Object]) -> Iterator[None]:
    """Disable the unrelated objects that deform. Those that do not cost nothing as they are, and
    would be worked out again on coming back."""
    idle = _unrelated_objects(scene, needed)
    layers = [layer for home in bpy.data.scenes for layer in home.view_layers] if idle else []
    selected = [(obj, layer) for layer in layers for obj in layer.objects.selected if obj in idle]
    with ExitStack() as stack:
        for obj, layer in selected:
            stack.callback(obj.select_set, True, view_layer=layer)
        for obj in idle:
            set_temporarily(stack, obj, "hide_viewport", True)
        yield


def _unrelated_objects(scene: Scene, needed: Iterable[Object]) -> set[Object]:
    dependencies, needed = Dependencies(), set(needed)
    found = [
        obj
        for obj in scene.objects
        if obj not in needed and not obj.hide_viewport and obj.mode == "OBJECT"
        if dependencies.may_deform(obj) or (obj.pose and obj.animation_data)
        if "hide_viewport" not in animated_paths(obj)
    ]
    if not found:
        return set()
    related = dependencies.sources(needed)
    # Cloth and the like feel colliders and fields without naming them.
    if any(isinstance(each, Object) and modifiers_of(each) & _SIMULATIONS for each in related):
        related |= dependencies.sources(obj for obj in found if _is_influence(obj))
    return {obj for obj in found if obj not in related}


def _is_influence(obj: Object) -> bool:
    return bool(modifiers_of(obj) & _INFLUENCES) or bool(obj.field and obj.field.type != "NONE")

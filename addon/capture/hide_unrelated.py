"""Keep Blender from working out, on every frame, what the simulation has no use for."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Object, Scene

from ..blender.actions import animated_paths
from ..blender.dependencies import Dependencies, modifiers_of
from ..blender.temporary_changes import set_temporarily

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

"""Decide what drops, what goes along with it, and what is in the way."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bpy.types import Object, Scene

from ...blender.evaluation import view_layer_of
from ...capture.colliders.shapes import has_shape
from ...properties.access import (
    chassis_of,
    generated_objects_of,
    has_collider,
    is_body,
    is_compound_child,
    is_wheel,
    tumble_of,
)
from .placement import why_immovable


class SettleObjects(NamedTuple):
    groups: dict[Object, list[Object]]
    """Each object that drops, with all that gives it its shape."""
    obstacles: list[Object]
    warnings: list[str]


def lineage(obj: Object | None) -> Iterator[Object]:
    while obj is not None:
        yield obj
        obj = obj.parent


def settle_objects(scene: Scene, objects: Iterable[Object]) -> SettleObjects:
    layer, extras = view_layer_of(scene), generated_objects_of(scene)
    chosen = dict.fromkeys(_whole(obj) for obj in objects if obj not in extras)
    # An Empty that is selected along with its children only gathers them.
    gatherers = {above for obj in chosen for above in lineage(obj.parent) if not has_shape(above)}
    groups: dict[Object, list[Object]] = {}
    warnings = []
    for obj in sorted(chosen, key=lambda each: each.name):
        if obj in gatherers and not is_body(obj):
            continue
        if reason := why_immovable(obj):
            warnings.append(f'"{obj.name}" stays where it is, because {reason}')
        else:
            groups[obj] = []
    obstacles: list[Object] = []
    for obj in scene.objects:
        if obj in extras or not has_shape(obj):
            continue
        above_it = (*lineage(obj), chassis_of(obj))
        owner = next((above for above in above_it if above in groups), None)
        if owner == obj:
            groups[obj].append(obj)
        elif owner is not None and is_compound_child(obj):
            groups[owner].append(obj)
        elif obj.visible_get(view_layer=layer) and _is_solid(obj):
            (obstacles if owner is None else groups[owner]).append(obj)
    return SettleObjects(
        {obj: members for obj, members in groups.items() if members}, obstacles, warnings
    )


def _whole(obj: Object) -> Object:
    """A part stands for its body, and a wheel for its vehicle."""
    if is_wheel(obj):
        return chassis_of(obj) or obj
    return next(filter(is_body, lineage(obj)), obj) if is_compound_child(obj) else obj


def _is_solid(obj: Object) -> bool:
    settings = tumble_of(obj)
    if has_collider(obj):
        return settings.body.enabled and settings.collider.enabled and not settings.collider.trigger
    return not (obj.hide_render and obj.display_type in ("WIRE", "BOUNDS"))  # A Boolean's cutter.

"""Which figures and vehicles are selected, and what belongs to each."""

from collections import defaultdict
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...authoring.vehicles.paths import vehicle_of
from ...bake.artist_state.ownership import is_generated, is_reparented
from ...blender import actions
from ...blender.dependencies import reachable
from ...blender.errors import SceneError
from ...blender.evaluation import view_layer_of
from ...blender.hierarchy import lineage
from ...capture.nodes import Node
from ...properties.access import (
    armatures_of,
    chassis_of,
    is_active,
    is_body,
    is_character,
    is_joint,
    is_ragdoll,
    is_vehicle,
    is_wheel,
    pose_bones,
    tumble_of,
)
from ..replacements import shows_geometry
from ..visibility import in_rendered_collections

_ATTACHING = ("ARMATURE", "CHILD_OF", "COPY_TRANSFORMS")


class Figure(NamedTuple):
    head: Object
    """Its armature, or a vehicle's chassis."""
    members: list[Object]
    """All that is written of it, each after what holds it."""

    @property
    def rigs(self) -> list[Object]:
        return [obj for obj in self.members if pose_bones(obj)]


def selected_figures(scene: Scene) -> list[Figure]:
    layer = view_layer_of(scene)
    selected = [obj for obj in layer.objects if obj.select_get(view_layer=layer)]
    heads = dict.fromkeys(head for obj in selected for head in _heads(obj))
    if not heads:
        raise SceneError(
            f"{'No figure or vehicle' if selected else 'Nothing'} is selected. Select an armature, "
            "one of its meshes, or a part of a vehicle"
        )
    held = defaultdict(list)
    for obj in scene.objects:
        if (holder := holder_of(obj)) and not _stands_alone(obj):
            held[holder.obj].append(obj)
    below = {head: list(reachable([head], held.__getitem__)) for head in heads}
    rendered, helpers = in_rendered_collections(layer), _helpers(scene)

    def is_written(obj: Object) -> bool:
        if pose_bones(obj) or obj in heads:
            return True
        if obj not in rendered or obj in helpers:
            return False
        if shows_geometry(obj):
            return not obj.hide_render or "hide_render" in actions.animated_paths(obj)
        return obj.type == "EMPTY" and not is_joint(obj)

    figures: list[Figure] = []
    for head in sorted(heads, key=lambda head: -len(below[head])):
        if not any(head in figure.members for figure in figures):
            figures.append(Figure(head, list(filter(is_written, below[head]))))
    return figures


def has_selected_figure(scene: Scene) -> bool:
    return any(map(_heads, view_layer_of(scene).objects.selected))


def skinning_rig(obj: Any) -> Object | None:
    """The armature that deforms it."""
    if obj.parent and obj.parent_type == "ARMATURE":
        return obj.parent
    return next(iter(armatures_of(obj)), None)


def holder_of(obj: Any) -> Node | None:
    """The object or bone that it goes with."""
    if rig := skinning_rig(obj):
        return Node(rig)
    if obj.parent and is_generated(obj.parent) and pose_bones(obj.parent):
        return Node(obj).parent
    if is_wheel(obj):
        return Node(tumble_of(obj).wheel.chassis)
    for target in _targets(obj, _ATTACHING) if shows_geometry(obj) else ():
        if target.target.pose and target.subtarget in target.target.pose.bones:
            return Node(target.target, target.subtarget)
    if is_reparented(obj):
        own = tumble_of(obj).stash.parenting
        return own.parent and Node(own.parent, own.parent_bone if own.parent_type == "BONE" else "")
    return Node(obj).parent


def _heads(obj: Object) -> list[Object]:
    """Of the figure that it belongs to, or else of those that it holds."""
    for each in reachable([obj], lambda each: [(holder := holder_of(each)) and holder.obj]):
        if chassis := chassis_of(each) or (each == obj and vehicle_of(obj)):
            holder = holder_of(chassis)
            return [holder.obj if holder and is_generated(holder.obj) else chassis]
        if pose_bones(each):
            return [each]
    if obj.type == "EMPTY" or is_character(obj):
        below = obj.children_recursive
        if found := [each for each in below if pose_bones(each) or is_vehicle(each)]:
            return [head for each in found for head in _heads(each)]
    # After Finalize, a vehicle is only a keyed object with others under it.
    keyed = [each for each in lineage(obj) if actions.has_transform_keys(each)]
    is_scenery = not shows_geometry(obj) or (is_body(obj) and not is_active(obj))
    return [] if is_scenery else keyed[-1:]


def _stands_alone(obj: Any) -> bool:
    """Such as a rider, who does not come along with what he rides."""
    if is_vehicle(obj):
        return not (obj.parent and is_generated(obj.parent))
    return is_ragdoll(obj) or is_character(obj)


def _helpers(scene: Scene) -> set[Any]:
    """The shapes of controls, and the Empties that only steer something."""
    bones = [bone for obj in scene.objects for bone in pose_bones(obj)]
    steering = {each.target for owner in (*bones, *scene.objects) for each in _targets(owner)}
    steering |= {getattr(each, "pole_target", None) for bone in bones for each in bone.constraints}
    steering |= {obj for obj in scene.objects if obj.field and obj.field.type != "NONE"}
    empties = {obj for obj in steering if obj and not shows_geometry(obj)}
    return empties | {bone.custom_shape for bone in bones}


def _targets(owner: Any, kinds: tuple[str, ...] = ()) -> list[Any]:
    """Its constraints that have a target, or for an Armature constraint its list of them."""
    chosen = (each for each in owner.constraints if not kinds or each.type in kinds)
    found = (target for each in chosen for target in getattr(each, "targets", [each]))
    return [each for each in found if getattr(each, "target", None)]

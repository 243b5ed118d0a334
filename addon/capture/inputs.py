"""Which objects a capture reads."""

from collections.abc import Iterator

from bpy.types import Object, Scene

from ..authoring.ragdolls.skinning import is_moved_by
from ..properties import access
from .force_fields import field_objects
from .joints.placement import held_without_bodies, markers_of
from .pieces.modes import template_children
from .ragdolls.directing import pin_targets


def physics_objects(scene: Scene) -> list[Object]:
    """Every object that has a part in the simulation."""
    extras = access.generated_objects_of(scene)
    return [
        obj
        for obj in scene.objects
        if obj not in extras
        if access.has_collider(obj) or access.is_joint(obj) or access.is_simulated(obj)
    ]


def referenced_objects(objects: list[Object]) -> list[Object]:
    """What is read but not simulated: a joint's ends and armatures, paths, targets and forks."""
    joints = filter(access.is_joint, objects)
    ends = [end for obj in joints for end in (*markers_of(obj), *held_without_bodies(obj))]
    vehicles = list(filter(access.is_vehicle, objects))
    paths = [access.tumble_of(obj).vehicle.path for obj in vehicles]
    walks = [access.tumble_of(obj).character for obj in objects if access.is_character(obj)]
    paths += [walk.path or walk.target for walk in walks]
    followers = [part for obj in vehicles for part in access.steered_components(obj)]
    above = [access.own_parent(part) for part in followers]  # Keys are relative to it.
    return [obj for obj in (*ends, *paths, *followers, *above, *pin_targets(objects)) if obj]


def scene_inputs(scene: Scene) -> list[Object]:
    """Every object that a bake reads."""
    objects = physics_objects(scene)
    return [
        *objects,
        *referenced_objects(objects),
        *field_objects(scene),
        *_measured_objects(scene, objects),
    ]


def _measured_objects(scene: Scene, objects: list[Object]) -> Iterator[Object]:
    """What is only measured, on the first frame: props, and whatever is on a wheel or a fork."""
    for obj in objects:
        yield from template_children(obj)
        if access.is_character(obj):
            yield from access.character_objects(obj)
        if access.is_ragdoll(obj) and access.tumble_of(obj).ragdoll.use_props:
            yield from (each for each in scene.objects if is_moved_by(each, obj))
        elif access.is_wheel(obj):
            yield from obj.children_recursive
        elif access.is_vehicle(obj):
            for follower in access.steered_components(obj):
                yield from follower.children_recursive

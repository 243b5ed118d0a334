"""Read a whole scene."""

from collections.abc import Container, Iterator

from bpy.types import Depsgraph, Object, Scene

from ...solver.algebra.errors import naming
from ..authoring.ragdolls.skinning import is_moved_by
from ..blender.steps import Steps
from ..properties import access, bone_renames, bone_resizing, migrations
from .between_frames import add_poses_between_frames
from .bodies import add_bodies
from .characters.build import (
    add_character,
    direct_characters,
    hold_at_start,
    idle_ragdolls,
    without_worn,
)
from .cuts import find_shape_cuts, read_late_poses
from .force_fields import add_fields, field_objects
from .glue import add_glue
from .joints.build import add_joints
from .joints.placement import end_markers, held_armatures
from .nodes import Node
from .problems import check_triangles, warn_of_feedback
from .ragdolls.build import add_parts, add_ragdoll
from .ragdolls.props import add_props
from .samples import sample_scene, with_subframes
from .selected_only import follow_unselected
from .shot_builder import ShotBuilder
from .vehicles.build import add_vehicle
from .vehicles.problems import whole_vehicles
from .world import empty_shot, world_warnings


def physics_objects(scene: Scene) -> list[Object]:
    """Every object that has a part in the simulation."""
    extras = access.generated_objects_of(scene)
    return [
        obj
        for obj in scene.objects
        if obj not in extras
        if access.has_collider(obj) or access.is_joint(obj) or access.is_simulated(obj)
    ]


def referenced_objects(cast: list[Object]) -> list[Object]:
    """What is read but not simulated: a joint's ends and armatures, paths, targets and forks."""
    joints = filter(access.is_joint, cast)
    ends = [end for obj in joints for end in (*end_markers(obj), *held_armatures(obj))]
    vehicles = list(filter(access.is_vehicle, cast))
    paths = [access.tumble_of(obj).vehicle.path for obj in vehicles]
    walks = [access.tumble_of(obj).character for obj in cast if access.is_character(obj)]
    paths += [walk.path or walk.target for walk in walks]
    followers = [part for obj in vehicles for part in access.steered_components(obj)]
    above = [part.parent for part in followers]  # Keys are relative to it.
    return [obj for obj in (*ends, *paths, *followers, *above) if obj]


def scene_inputs(scene: Scene) -> list[Object]:
    """Every object that a bake reads."""
    cast = physics_objects(scene)
    return [
        *cast,
        *referenced_objects(cast),
        *field_objects(scene),
        *_measured_objects(scene, cast),
    ]


def _measured_objects(scene: Scene, cast: list[Object]) -> Iterator[Object]:
    """What is only measured, on the first frame: props, and whatever is on a wheel or a fork."""
    for obj in cast:
        if access.is_character(obj):
            yield from access.character_objects(obj)
        if access.is_ragdoll(obj) and access.tumble_of(obj).ragdoll.use_props:
            yield from (each for each in scene.objects if is_moved_by(each, obj))
        elif access.is_wheel(obj):
            yield from obj.children_recursive
        elif access.is_vehicle(obj):
            for follower in access.steered_components(obj):
                yield from follower.children_recursive


def capture_scene(
    scene: Scene,
    depsgraph: Depsgraph,
    without: Container[Object] = (),
    alone: frozenset[Object] = frozenset(),
) -> Steps[ShotBuilder]:
    """The scene must be staged as the artist made it, with no bake playing but that of the
    objects to be left `alone`."""
    newer = migrations.upgrade_saved([scene, *scene.objects])
    bone_renames.follow_renames()
    bone_resizing.follow_resizing()
    cast = [obj for obj in physics_objects(scene) if obj not in without]
    bodies = [obj for obj in cast if access.has_collider(obj)]
    characters = [obj for obj in cast if access.is_character(obj)]
    idle = idle_ragdolls(characters)
    ragdolls = [obj for obj in cast if access.is_ragdoll(obj) and obj not in idle]
    simulated = [Node(obj, bone.name) for obj in ragdolls for bone in access.ragdoll_bones(obj)]
    simulated += [Node(obj) for obj in bodies if access.is_active(obj)]
    simulated += map(Node, characters)
    yield
    vehicles = whole_vehicles([obj for obj in scene.objects if obj not in without])
    check_triangles(bodies, depsgraph)
    watched = [*_sampled_nodes(cast, simulated), *map(Node, field_objects(scene))]
    samples = yield from sample_scene.steps(scene, watched, bodies)
    find_shape_cuts(scene, samples)
    samples = with_subframes(scene, samples, access.tumble_of(scene).output.subframes + 1)
    yield from read_late_poses(scene, samples, alone)
    animated = dict(samples.rigid)
    follow_unselected(samples, cast, alone)
    hold_at_start(samples, characters, alone)
    builder = ShotBuilder(empty_shot(scene, samples), samples, simulated)
    if newer:
        builder.warnings.append(migrations.NEWER_WARNING)
    builder.warnings += world_warnings(scene, samples)
    for armature in ragdolls:
        add_parts(builder, armature)
        yield
    for obj in characters:
        add_character(builder, obj, depsgraph, plays=obj in alone)
        yield
    bodies = without_worn(builder, bodies) if characters else bodies
    yield from add_bodies.steps(builder, bodies, depsgraph)
    for armature in ragdolls:
        with naming(f'Ragdoll "{armature.name}"'):
            add_ragdoll(builder, armature)
        yield
    for chassis, wheels in vehicles.items():
        if chassis not in alone:
            add_vehicle(builder, chassis, wheels, depsgraph)
            yield
    yield from add_joints.steps(
        builder, [obj for obj in cast if access.is_joint(obj) and obj not in alone]
    )
    for armature, rig in zip(ragdolls, builder.shot.rigs, strict=True):
        with naming(f'Ragdoll "{armature.name}"'):
            add_props(builder, armature, rig, depsgraph)
        yield
    direct_characters(builder)
    add_glue(builder, bodies)
    add_fields(builder, scene)
    builder.leave_alone(alone)
    yield
    add_poses_between_frames(builder, scene, animated)
    warn_of_feedback(builder, [obj for obj in (*bodies, *characters) if obj not in alone])
    return builder


def _sampled_nodes(cast: list[Object], simulated: list[Node]) -> Iterator[Node]:
    yield from map(Node, cast + referenced_objects(cast))
    for obj in [*filter(access.is_ragdoll, cast), *referenced_objects(cast)]:
        yield from (Node(obj, bone.name) for bone in access.pose_bones(obj))
    for node in simulated:
        yield node
        if (parent := node.parent) is not None:
            yield parent  # Keys are relative to it.

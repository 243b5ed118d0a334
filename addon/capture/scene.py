"""A whole scene to a shot: sample it once, and then add each kind of thing in turn."""

from collections.abc import Container, Iterator

from bpy.types import Depsgraph, Object, Scene

from ..blender.errors import ProblemLog
from ..blender.time_map import TimeMap
from ..blender.time_slicing import Steps
from ..properties import access, bone_renames, bone_resizing
from ..properties.access import is_water
from .animation_cuts import find_shape_cuts, read_late_poses
from .between_frames import add_poses_between_frames
from .bodies import add_bodies
from .characters.build import (
    add_character,
    direct_character,
    hold_at_start,
    idle_ragdolls,
    without_character_colliders,
)
from .colliders.shapes import ShapeFitter
from .force_fields import add_fields, field_objects, shaped_fields
from .glue import add_glue
from .inputs import physics_objects, referenced_objects
from .joints.build import add_joints
from .nodes import Node
from .pieces.build import add_pieces, baked_pieces, played_pieces, warn_of_copies, whole_bodies
from .pieces.reading import read_pieces
from .problems import check_triangles
from .pushes import add_ragdoll_pushes
from .ragdolls.animated_colliders import add_animated_colliders
from .ragdolls.build import add_parts, add_ragdoll
from .ragdolls.directing import direct_ragdoll, hold_parents_still, pin_targets
from .ragdolls.props import add_props
from .ropes import add_rope
from .samples import sample_scene, with_subframes
from .selected_only import follow_unselected
from .shot_builder import ShotBuilder
from .shot_warnings import warn_of_feedback
from .vehicles.build import add_vehicle
from .vehicles.cargo import start_cargo
from .vehicles.problems import whole_vehicles
from .world import empty_shot, warn_of_world


def capture_scene(
    scene: Scene,
    depsgraph: Depsgraph,
    problems: ProblemLog,
    without: Container[Object] = (),
    alone: frozenset[Object] = frozenset(),
    frames: range | None = None,
    times: TimeMap | None = None,
) -> Steps[ShotBuilder]:
    """Call this within `evaluate_scene`, with no bake playing but that of the objects to be left
    `alone`. An object's error goes to `problems`. One that ends the capture is raised.
    The `frames` are by default those of a bake. `times` are those of a retime that it plays."""
    bone_renames.follow_renames()
    bone_resizing.follow_resizing()
    objects = [obj for obj in physics_objects(scene) if obj not in without]
    bodies = list(filter(access.has_collider, objects))
    played = played_pieces(scene, alone, without)
    pieces = yield from read_pieces(
        scene, [obj for obj in bodies if obj not in played], problems, frames=frames
    )
    bodies = whole_bodies(bodies, pieces, played)
    characters = list(filter(access.is_character, objects))
    idle = idle_ragdolls(characters)
    ragdolls = [obj for obj in objects if access.is_ragdoll(obj) and obj not in idle]
    simulated = [Node(obj, bone.name) for obj in ragdolls for bone in access.ragdoll_bones(obj)]
    simulated += map(Node, [*filter(access.is_active, bodies), *characters])
    yield
    vehicles = whole_vehicles([obj for obj in scene.objects if obj not in without], problems)
    check_triangles(bodies, depsgraph)

    nodes = [*_sampled_nodes(objects, simulated), *map(Node, field_objects(scene))]
    nodes += [Node(each) for made in played.values() for each in made]
    meshes = dict.fromkeys([*bodies, *shaped_fields(scene)])
    samples = yield from sample_scene(scene, nodes, meshes, problems, frames)
    find_shape_cuts(scene, samples, problems)
    samples = with_subframes(scene, samples, problems)
    samples.times = times
    yield from read_late_poses(scene, samples, alone, problems)
    animated = dict(samples.rigid)
    follow_unselected(samples, objects, alone)
    hold_at_start(samples, characters, alone)

    builder = ShotBuilder(empty_shot(scene, samples), samples, simulated, problems)
    builder.has_water = any(map(is_water, objects))
    warn_of_world(builder, scene)
    warn_of_copies(builder, bodies)
    for armature in ragdolls:
        builder.attempt(armature, add_parts, armature)
        yield
    for obj in characters:
        builder.attempt(obj, add_character, obj, depsgraph, plays=obj in alone)
        yield
    bodies = without_character_colliders(builder, bodies) if characters else bodies
    yield from add_bodies.steps(builder, bodies, shapes := ShapeFitter(depsgraph))
    pieces |= {obj: baked_pieces(samples, obj, made, shapes) for obj, made in played.items()}
    for obj, own in pieces.items():
        yield from add_pieces(builder, obj, own, shapes)
    for armature in ragdolls:
        builder.attempt(armature, add_ragdoll, armature)
        yield
    for chassis, wheels in vehicles.items():
        if chassis not in alone:
            builder.attempt(chassis, add_vehicle, chassis, wheels, depsgraph)
        if problems.is_left_out(chassis):
            problems.leave_out(*wheels)
        yield
    joints = [obj for obj in objects if access.is_joint(obj) and obj not in alone]
    yield from add_joints(builder, joints)
    for armature in filter(access.is_rope, ragdolls):
        builder.attempt(armature, add_rope, armature)
    start_cargo(builder, [chassis for chassis in vehicles if chassis in alone])
    for armature in ragdolls:
        builder.attempt(armature, direct_ragdoll, armature, plays=armature in alone)
        builder.attempt(armature, add_props, armature, depsgraph)
        builder.attempt(armature, add_ragdoll_pushes, armature)
        yield
    for armature in (obj for obj in ragdolls if obj not in alone):
        builder.attempt(armature, add_animated_colliders, armature)
        yield
    for place, entry in enumerate(builder.shot.characters):
        builder.attempt(builder.nodes[entry.body].obj, direct_character, place)
    add_glue(builder, list(dict.fromkeys([*bodies, *pieces])))
    add_fields(builder, scene)
    builder.leave_alone(alone)
    yield
    add_poses_between_frames(builder, scene, animated)
    hold_parents_still(builder)
    animated_objects = dict.fromkeys([*bodies, *characters, *pin_targets(objects)])
    warn_of_feedback(builder, [obj for obj in animated_objects if obj not in alone])
    return builder


def _sampled_nodes(objects: list[Object], simulated: list[Node]) -> Iterator[Node]:
    yield from map(Node, objects + referenced_objects(objects))
    for obj in [*filter(access.is_ragdoll, objects), *referenced_objects(objects)]:
        yield from (Node(obj, bone.name) for bone in access.pose_bones(obj))
    for node in simulated:
        yield node
        if (parent := node.parent) is not None:
            yield parent  # Keys are relative to it.

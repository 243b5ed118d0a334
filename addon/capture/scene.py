"""Read a whole scene."""

from collections.abc import Container, Iterator

from bpy.types import Depsgraph, Object, Scene

from ...solver.algebra.checks import naming
from ..authoring.fitting.surfaces import is_moved
from ..basics.steps import Steps
from ..properties import access, renames, resizing, versions
from .between import add_between
from .bodies import add_bodies
from .characters.casting import hold_at_start, idle_ragdolls, without_worn
from .characters.walks import add_character, direct_characters
from .cuts import find_shape_cuts, read_late_poses
from .draft import Draft
from .fields import add_fields, field_objects
from .glue import add_glue
from .joint_sides import held_armatures
from .joint_sites import end_markers
from .joints import add_joints
from .nodes import Node
from .problems import warn_of_feedback
from .props import add_props
from .ragdolls import add_parts, add_rig
from .samples import sample
from .selection import lead
from .subframes import with_subframes
from .triangle_count import check_triangles
from .vehicle_problems import whole_vehicles
from .vehicles import add_vehicle
from .world import empty_shot, world_warnings


def players(scene: Scene) -> list[Object]:
    """Every object that has a part in the simulation."""
    extras = access.extras_of(scene)
    return [
        obj
        for obj in scene.objects
        if obj not in extras
        if access.has_collider(obj) or access.is_joint(obj) or access.is_simulated(obj)
    ]


def markers(cast: list[Object]) -> list[Object]:
    """What is read but not simulated: a joint's ends and armatures, paths, targets and forks."""
    joints = filter(access.is_joint, cast)
    ends = [end for obj in joints for end in (*end_markers(obj), *held_armatures(obj))]
    vehicles = list(filter(access.is_vehicle, cast))
    paths = [access.tumble_of(obj).vehicle.path for obj in vehicles]
    walks = [access.tumble_of(obj).character for obj in cast if access.is_character(obj)]
    paths += [walk.path or walk.target for walk in walks]
    followers = [part for obj in vehicles for part in access.followers_of(obj)]
    above = [part.parent for part in followers]  # Keys are relative to it.
    return [obj for obj in (*ends, *paths, *followers, *above) if obj]


def everyone(scene: Scene) -> list[Object]:
    """Every object that a bake reads."""
    cast = players(scene)
    return [*cast, *markers(cast), *field_objects(scene), *_dressing(scene, cast)]


def _dressing(scene: Scene, cast: list[Object]) -> Iterator[Object]:
    """What is only measured, on the first frame: props, and whatever is on a wheel or a fork."""
    for obj in cast:
        if access.is_character(obj):
            yield from access.worn_by(obj)
        if access.is_ragdoll(obj) and access.tumble_of(obj).ragdoll.use_props:
            yield from (each for each in scene.objects if is_moved(each, obj))
        elif access.is_wheel(obj):
            yield from obj.children_recursive
        elif access.is_vehicle(obj):
            for follower in access.followers_of(obj):
                yield from follower.children_recursive


def capture(
    scene: Scene,
    depsgraph: Depsgraph,
    without: Container[Object] = (),
    alone: frozenset[Object] = frozenset(),
) -> Steps[Draft]:
    """The scene must be staged as the artist made it, with no bake playing but that of the
    objects to be left `alone`."""
    newer = versions.upgrade_saved([scene, *scene.objects])
    renames.follow_renames()
    resizing.follow_resizing()
    cast = [obj for obj in players(scene) if obj not in without]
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
    watched = [*_watched(cast, simulated), *map(Node, field_objects(scene))]
    samples = yield from sample.steps(scene, watched, bodies)
    find_shape_cuts(scene, samples)
    samples = with_subframes(scene, samples, access.tumble_of(scene).output.subframes + 1)
    yield from read_late_poses(scene, samples, alone)
    animated = dict(samples.rigid)
    lead(samples, cast, alone)
    hold_at_start(samples, characters, alone)
    draft = Draft(empty_shot(scene, samples), samples, simulated)
    if newer:
        draft.warnings.append(versions.NEWER_WARNING)
    draft.warnings += world_warnings(scene, samples)
    for armature in ragdolls:
        add_parts(draft, armature)
        yield
    for obj in characters:
        add_character(draft, obj, depsgraph, plays=obj in alone)
        yield
    bodies = without_worn(draft, bodies) if characters else bodies
    yield from add_bodies.steps(draft, bodies, depsgraph)
    for armature in ragdolls:
        with naming(f'Ragdoll "{armature.name}"'):
            add_rig(draft, armature)
        yield
    for chassis, wheels in vehicles.items():
        if chassis not in alone:
            add_vehicle(draft, chassis, wheels, depsgraph)
            yield
    yield from add_joints.steps(
        draft, [obj for obj in cast if access.is_joint(obj) and obj not in alone]
    )
    for armature, rig in zip(ragdolls, draft.shot.rigs, strict=True):
        with naming(f'Ragdoll "{armature.name}"'):
            add_props(draft, armature, rig, depsgraph)
        yield
    direct_characters(draft)
    add_glue(draft, bodies)
    add_fields(draft, scene)
    draft.leave_alone(alone)
    yield
    add_between(draft, scene, animated)
    warn_of_feedback(draft, [obj for obj in (*bodies, *characters) if obj not in alone])
    return draft


def _watched(cast: list[Object], simulated: list[Node]) -> Iterator[Node]:
    yield from map(Node, cast + markers(cast))
    for obj in [*filter(access.is_ragdoll, cast), *markers(cast)]:
        yield from (Node(obj, bone.name) for bone in access.pose_bones(obj))
    for node in simulated:
        yield node
        if (parent := node.parent) is not None:
            yield parent  # Keys are relative to it.

"""Read a whole scene."""

from collections.abc import Iterator

from bpy.types import Depsgraph, Object, Scene

from ...solver import Settings3, Shot, Track
from ..basics.units import frame_rate
from ..properties import access, renames, versions
from .bodies import add_bodies
from .colliders import Shapes
from .draft import Draft
from .fields import add_fields, field_objects
from .glue import add_glue
from .joint_sides import held_armatures
from .joint_sites import end_markers
from .joints import add_joints
from .nodes import Node
from .problems import check_numbers, warn_of_feedback
from .props import add_props
from .ragdolls import add_parts, add_rig
from .samples import Samples, sample
from .vehicle_problems import whole_vehicles
from .vehicles import add_vehicle


def players(scene: Scene) -> list[Object]:
    """Every object that has a part in the simulation."""
    extras = access.extras_of(scene)
    return [
        obj
        for obj in scene.objects
        if obj not in extras
        if access.has_collider(obj) or access.is_joint(obj) or access.is_ragdoll(obj)
    ]


def markers(cast: list[Object]) -> list[Object]:
    """What is read but not simulated: a joint's ends and armatures, a vehicle's path and fork."""
    joints = filter(access.is_joint, cast)
    ends = [end for obj in joints for end in (*end_markers(obj), *held_armatures(obj))]
    vehicles = list(filter(access.is_vehicle, cast))
    paths = [access.tumble_of(obj).vehicle.path for obj in vehicles]
    followers = [part for obj in vehicles for part in access.followers_of(obj)]
    above = [part.parent for part in followers]  # Keys are relative to it.
    return [obj for obj in (*ends, *paths, *followers, *above) if obj]


def capture(scene: Scene, depsgraph: Depsgraph) -> Draft:
    """The scene must be staged as the artist made it, with no bake playing."""
    newer = versions.upgrade_saved([scene, *scene.objects])
    renames.follow_renames()
    cast = players(scene)
    bodies = [obj for obj in cast if access.has_collider(obj)]
    ragdolls = [obj for obj in cast if access.is_ragdoll(obj)]
    simulated = [Node(obj, bone.name) for obj in ragdolls for bone in access.ragdoll_bones(obj)]
    simulated += [Node(obj) for obj in bodies if access.is_active(obj)]
    for obj in cast:
        check_numbers(obj)
    vehicles = whole_vehicles(list(scene.objects))
    samples = sample(scene, [*_watched(cast, simulated), *map(Node, field_objects(scene))])
    draft = Draft(_empty_shot(scene, samples), samples, simulated)
    if newer:
        draft.warnings.append(versions.NEWER_WARNING)
    if scene.render.frame_map_old != scene.render.frame_map_new:
        draft.warnings.append(
            f'Time Stretching in "{scene.name}" puts the bake out of step with other animation. '
            "Turn it off while baking"
        )
    for armature in ragdolls:
        add_parts(draft, armature)
    add_bodies(draft, bodies, Shapes(depsgraph))
    for armature in ragdolls:
        add_rig(draft, armature)
    for chassis, wheels in vehicles.items():
        add_vehicle(draft, chassis, wheels, depsgraph)
    add_joints(draft, [obj for obj in cast if access.is_joint(obj)])
    for armature, rig in zip(ragdolls, draft.shot.rigs, strict=True):
        add_props(draft, armature, rig, depsgraph)
    add_glue(draft, bodies)
    add_fields(draft, scene)
    warn_of_feedback(draft, bodies)
    return draft


def _watched(cast: list[Object], simulated: list[Node]) -> Iterator[Node]:
    yield from map(Node, cast + markers(cast))
    for obj in [*filter(access.is_ragdoll, cast), *markers(cast)]:
        yield from (Node(obj, bone.name) for bone in access.pose_bones(obj))
    for node in simulated:
        yield node
        if (parent := node.parent) is not None:
            yield parent  # Keys are relative to it.


def _empty_shot(scene: Scene, samples: Samples) -> Shot:
    # Gravity is read as m/s² whatever the unit scale, since Blender does not rescale its default.
    gravity = samples.setting(scene, "gravity") * samples.setting(scene, "use_gravity")[:, None]
    world = access.tumble_of(scene)
    settings = Settings3(
        gravity[0],
        substeps=world.substeps,
        iterations=world.iterations,
        sleep_time=Settings3.sleep_time if world.use_sleep else 0.0,
    )
    shot = Shot(frame_count=len(samples.frames), frame_rate=frame_rate(scene), settings=settings)
    if (gravity != gravity[0]).any():
        shot.tracks.append(Track("world", 0, "gravity", gravity))
    return shot

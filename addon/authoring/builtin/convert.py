"""Convert a scene's built-in simulation, and then remove it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender.errors import SceneError
from ...blender.evaluation import evaluate_hidden, view_layer_of
from ...blender.modes import as_active_object, temporary_scene
from ...properties.access import has_collider, is_joint, is_linked, tumble_of
from .animation import SettingCopier
from .bodies import bounce_shares, convert_body
from .colliders import compound_root
from .joints import ConvertedJoint, convert_constraint, convert_motor
from .notes import Notes
from .world import BuiltinWorld

_ROLES = {"rigid_body": "collection", "rigid_body_constraint": "constraints"}


@dataclass(frozen=True)
class ConversionReport:
    bodies: list[Object] = field(default_factory=list)
    joints: list[Object] = field(default_factory=list)
    """Their Empties."""
    warnings: list[str] = field(default_factory=list)
    """What had no equal."""


def has_builtin(scene: Scene) -> bool:
    return scene.rigidbody_world is not None or any(
        getattr(obj, role) and not _is_leftover(obj, role)
        for obj in scene.objects
        for role in _ROLES
    )


def _is_leftover(obj: Any, role: str) -> bool:
    """A converted library override gets its built-in settings back when the file is opened."""
    if obj.override_library is None:
        return False
    bodies = [obj] if role == "rigid_body" else filter(None, _sides(obj))
    return all(map(has_collider, bodies))


def convert_builtin(scene: Scene) -> ConversionReport:
    """Make the scene's built-in rigid bodies and constraints Tumble's, and remove the built-in."""
    if not has_builtin(scene):
        return ConversionReport()
    if scene.library is not None:
        raise SceneError(f'The scene "{scene.name}" is linked from another file. Make it local')
    notes, idle = Notes(), set[Object]()
    bodies, holders = (_gather(scene, role, idle, notes) for role in _ROLES)
    for block in (scene, *bodies, *holders):
        if block.animation_data and block.animation_data.use_tweak_mode:
            raise SceneError(
                f'"{block.name}" has an NLA strip in Tweak Mode. Leave Tweak Mode',
                block if isinstance(block, Object) else None,
            )
    for obj in bodies:
        if getattr(obj.data, "is_editmode", False):
            raise SceneError(f'"{obj.name}" is in Edit Mode. Switch to Object Mode', obj)
    with evaluate_hidden(scene, bodies + holders), _unsimulated(scene):
        carrier = SettingCopier(scene, [scene, *dict.fromkeys(bodies + holders)], notes)
        world = BuiltinWorld(scene, carrier, notes, idle)
        converted = _convert_bodies(bodies, holders, world)
        joints = _convert_constraints(holders, world)
        if bodies or scene.rigidbody_world:
            world.convert()
        carrier.finish()
        remove_builtin(scene, bodies, holders, notes)
    notes.save(scene)
    return ConversionReport(converted, joints, notes.lines())


def _gather(scene: Scene, role: str, idle: set[Object], notes: Notes) -> list[Any]:
    """The objects to convert. Those that the built-in did not simulate also go in `idle`."""
    members = _members(scene, role)
    elsewhere = {
        obj for other in bpy.data.scenes if other != scene for obj in _members(other, role)
    }
    found = []
    for obj in scene.objects:
        if getattr(obj, role) is None or (obj not in members and _is_leftover(obj, role)):
            continue
        if is_linked(obj):
            notes.add(obj, "is linked from another file. Make it local, and convert again")
        elif obj not in members and obj in elsewhere:
            notes.add(obj, "is simulated only in another scene, so it is left as it is")
        else:
            found.append(obj)
            if scene.rigidbody_world is not None and obj not in members:
                idle.add(obj)
    for obj in sorted(members - set(scene.objects), key=lambda each: each.name):
        if getattr(obj, role) is not None:
            notes.add(obj, "is not in this scene. Link it to the scene, and convert again")
    return found


def _members(scene: Scene, role: str) -> set[Object]:
    group = getattr(scene.rigidbody_world, _ROLES[role], None)
    return set(group.all_objects) if group else set()


@contextmanager
def _unsimulated(scene: Scene) -> Iterator[None]:
    """On the first frame, with every object where the artist put it and not where a cache did."""
    frame, subframe, world = scene.frame_current, scene.frame_subframe, scene.rigidbody_world
    enabled = world is not None and world.enabled
    with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
        try:
            if world is not None:
                world.enabled = False
                for obj in _members(scene, "rigid_body"):
                    obj.update_tag(refresh={"OBJECT"})
            scene.frame_set(scene.frame_start)
            yield
        finally:
            if scene.rigidbody_world is not None:
                scene.rigidbody_world.enabled = enabled
            scene.frame_set(frame, subframe=subframe)


def _convert_bodies(bodies: list[Any], holders: list[Any], world: BuiltinWorld) -> list[Object]:
    joined = {side for obj in holders for side in _sides(obj)}
    wholes = [obj for obj in bodies if compound_root(obj) == obj]
    shares = bounce_shares(wholes, joined, world.notes)
    converted = []
    for obj in bodies:
        if has_collider(obj):
            world.notes.add(obj, "was a Tumble body already, and keeps those settings")
        elif (root := compound_root(obj)) not in shares:
            world.notes.add(obj, "is part of a compound that was not converted, so it is no body")
        else:
            convert_body(obj, world, shares[root])
            converted.append(obj)
            if obj in world.idle:
                tumble_of(obj).body.enabled = False
                world.notes.add(obj, "was not in the world's collection, so In Simulation is off")
    return converted


def _convert_constraints(holders: list[Any], world: BuiltinWorld) -> list[Object]:
    motors = [obj for obj in holders if obj.rigid_body_constraint.type == "MOTOR"]
    by_pair: dict[frozenset[Object], list[ConvertedJoint]] = defaultdict(list)
    for obj in holders:
        if obj.rigid_body_constraint.type != "MOTOR":
            by_pair[_sides(obj)].append(convert_constraint(obj, world))
    empties = [made.empty for group in by_pair.values() for made in group]
    for obj in motors:
        empties += convert_motor(obj, by_pair[_sides(obj)], world)
    return list(filter(is_joint, empties))


def _sides(holder: Any) -> frozenset[Object]:
    return frozenset((holder.rigid_body_constraint.object1, holder.rigid_body_constraint.object2))


def remove_builtin(scene: Scene, bodies: list[Any], holders: list[Any], notes: Notes) -> None:
    """Blender crashes on a constraint that outlives its bodies, so the order matters."""
    world: Any = scene.rigidbody_world
    groups = {world.collection, world.constraints} - {None} if world else set()
    with _strays_released(set(bodies), set(holders)) as strays:
        for other in bpy.data.scenes:
            if other.rigidbody_world is None or other.library is not None:
                continue
            left = set()
            if other != scene:
                left |= _leave(other, "collection", set(bodies), notes)
                left |= _leave(other, "constraints", set(holders), notes)
            if left or not strays.isdisjoint(other.objects):
                _rebuild(other)
            groups |= left
        if world is not None:
            world.collection = None  # Or its bodies would go now, and other scenes' with them.
            with bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)):
                bpy.ops.rigidbody.world_remove()
        # Each operator call evaluates the context's scene, which would take minutes for a wall.
        with temporary_scene() as bare:
            for obj in holders:
                with as_active_object(bare, obj):
                    bpy.ops.rigidbody.constraint_remove()
            for obj in bodies:
                with as_active_object(bare, obj):
                    bpy.ops.rigidbody.object_remove()
    housed = {obj for each in bpy.data.scenes for obj in each.objects}
    data: Any = bpy.data
    for group, users in data.user_map(subset=groups).items() if groups else ():
        if (
            not users
            and housed.issuperset(group.objects)
            and not group.children
            and not group.library
        ):
            bpy.data.collections.remove(group)


@contextmanager
def _strays_released(bodies: set[Any], holders: set[Any]) -> Iterator[set[Any]]:
    """Constraints that stay let go meanwhile, but keep their bodies for a later conversion."""
    grips = [
        (obj, side, getattr(obj.rigid_body_constraint, side))
        for obj in bpy.data.objects
        if obj.rigid_body_constraint is not None and obj not in holders
        for side in ("object1", "object2")
        if getattr(obj.rigid_body_constraint, side) in bodies
    ]
    for obj, side, _ in grips:
        setattr(obj.rigid_body_constraint, side, None)
    try:
        yield {obj for obj, _, _ in grips}
    finally:
        for obj, side, body in grips:
            setattr(obj.rigid_body_constraint, side, body)


def _rebuild(scene: Any) -> None:
    """A world forgets what has left it only on the step after its first frame."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    first = scene.rigidbody_world.point_cache.frame_start
    scene.frame_set(first)
    scene.frame_set(first + 1)
    scene.frame_set(frame, subframe=subframe)


def _leave(other: Any, role: str, leaving: set[Any], notes: Notes) -> set[Any]:
    """Blender gives a rigid body back to whatever stays in a world's collection.

    That collection may be one that the artist sees, so the world gets another. Returns the old.
    """
    group = getattr(other.rigidbody_world, role)
    if group is None or leaving.isdisjoint(group.all_objects):
        return set()
    rest = bpy.data.collections.new(group.name)
    for obj in group.all_objects:
        if obj in leaving:
            notes.add(obj, f'has left the built-in simulation of "{other.name}". Convert that too')
        else:
            rest.objects.link(obj)
    setattr(other.rigidbody_world, role, rest)
    return {group}

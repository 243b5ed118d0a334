"""Convert a scene's built-in simulation, and then remove it."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender.errors import SceneError
from ...blender.evaluation import evaluate_hidden, view_layer_of
from ...blender.modes import as_active_object, check_not_tweaking, temporary_scene
from ...blender.temporary_changes import restore_frame_later, set_temporarily
from ...properties.access import has_collider, is_linked
from .animation import SettingCopier
from .bodies import convert_bodies
from .joints import convert_constraints, sides_of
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
    bodies = [obj] if role == "rigid_body" else filter(None, sides_of(obj))
    return all(map(has_collider, bodies))


def convert_builtin(scene: Scene) -> ConversionReport:
    """Make the scene's built-in rigid bodies and constraints Tumble's, and remove the built-in."""
    if not has_builtin(scene):
        return ConversionReport()
    if scene.library is not None:
        raise SceneError(f'The scene "{scene.name}" is linked from another file. Make it local')
    notes, idle = Notes(), set[Object]()
    bodies, constraints = (_gather(scene, role, idle, notes) for role in _ROLES)
    for block in (scene, *bodies, *constraints):
        check_not_tweaking(block)
    for obj in bodies:
        if getattr(obj.data, "is_editmode", False):
            raise SceneError(f'"{obj.name}" is in Edit Mode. Switch to Object Mode', obj)
    with evaluate_hidden(scene, bodies + constraints), ExitStack() as stack:
        _stop_simulation(stack, scene)
        copier = SettingCopier(scene, [scene, *dict.fromkeys(bodies + constraints)], notes)
        world = BuiltinWorld(scene, copier, notes, idle)
        joined = {side for obj in constraints for side in sides_of(obj)}
        converted = convert_bodies(bodies, joined, world)
        joints = convert_constraints(constraints, world)
        if bodies or scene.rigidbody_world:
            world.convert()
        copier.finish()
        _remove_builtin(scene, bodies, constraints, notes)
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


def _stop_simulation(stack: ExitStack, scene: Scene) -> None:
    """On the first frame, with every object where the artist put it and not where a cache did."""
    stack.enter_context(bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)))
    restore_frame_later(stack, scene)
    if (world := scene.rigidbody_world) is not None:
        stack.callback(_resume, scene, world.enabled)
        world.enabled = False
        for obj in _members(scene, "rigid_body"):
            obj.update_tag(refresh={"OBJECT"})
    scene.frame_set(scene.frame_start)


def _resume(scene: Scene, enabled: bool) -> None:
    if scene.rigidbody_world is not None:  # The conversion has failed.
        scene.rigidbody_world.enabled = enabled


def _remove_builtin(scene: Scene, bodies: list[Any], constraints: list[Any], notes: Notes) -> None:
    """Blender crashes on a constraint that outlives its bodies, so the order matters."""
    world: Any = scene.rigidbody_world
    groups = {world.collection, world.constraints} - {None} if world else set()
    with ExitStack() as stack:
        staying = _detach_others(stack, set(bodies), set(constraints))
        for other in bpy.data.scenes:
            if other.rigidbody_world is None or other.library is not None:
                continue
            left = set()
            if other != scene:
                left |= _leave(other, "collection", set(bodies), notes)
                left |= _leave(other, "constraints", set(constraints), notes)
            if left or not staying.isdisjoint(other.objects):
                _rebuild(other)
            groups |= left
        if world is not None:
            world.collection = None  # Or its bodies would go now, and other scenes' with them.
            bpy.ops.rigidbody.world_remove()
        # Each operator call evaluates the context's scene, which would take minutes for a wall.
        with temporary_scene() as bare:
            for obj in constraints:
                with as_active_object(bare, obj):
                    bpy.ops.rigidbody.constraint_remove()
            for obj in bodies:
                with as_active_object(bare, obj):
                    bpy.ops.rigidbody.object_remove()
    linked = {obj for each in bpy.data.scenes for obj in each.objects}
    data: Any = bpy.data
    for group, users in data.user_map(subset=groups).items() if groups else ():
        if not (users or group.children or group.library) and linked.issuperset(group.objects):
            bpy.data.collections.remove(group)


def _detach_others(stack: ExitStack, bodies: set[Any], constraints: set[Any]) -> set[Any]:
    """Constraints that stay let go meanwhile, but keep their bodies for a later conversion."""
    staying = set()
    for obj, side in product(set(bpy.data.objects) - constraints, ("object1", "object2")):
        if getattr(obj.rigid_body_constraint, side, None) in bodies:
            set_temporarily(stack, obj.rigid_body_constraint, side, None)
            staying.add(obj)
    return staying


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

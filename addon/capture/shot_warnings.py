"""Problems that need the whole shot: numbers that the solver refuses, overlaps, weak fields, and
animation that depends on the simulation."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...solver import PhysicsError, World3
from ...solver.algebra.vectors import length
from ...solver.shots.first_frame import overlaps_in
from ...solver.shots.force_fields.weak_fields import weak_fields
from ...solver.shots.run import Run, build_world_stepwise
from ..blender.time_slicing import Steps
from ..blender.wording import length_text, names_text
from ..properties.access import armatures_of, has_collider, tumble_of
from .nodes import Node, driver_targets
from .ragdolls.bone_dependencies import targets_of
from .shot_builder import ShotBuilder

_DEEP = 0.1
"""Of the thinner body's least width."""
_MOST_NAMED = 10


def check_shot(builder: ShotBuilder, scene: Scene) -> Steps[None]:
    """Have the solver set the shot up, and keep that run for the bake."""
    world = None
    try:
        for world in build_world_stepwise(builder.shot):  # noqa: B007
            yield
        builder.run = Run(builder.shot, world)
        reach, centre = map(builder.run.core.state.bodies.column, ("reach", "centre"))
        builder.reaches = (reach + length(centre))[: len(builder.nodes)]
        yield
        _warn_of_overlaps(builder, builder.run)
    except PhysicsError as error:
        builder.problems.add_error(builder.scene_error(error))
        _find_other_refusals(builder)
        return
    _warn_of_weak_fields(builder, scene)
    if left := [obj for obj in scene.objects if _is_in_builtin(obj) and not has_collider(obj)]:
        builder.warn(
            left[0],
            f"{names_text([obj.name for obj in left], 1)} {'are' if left[1:] else 'is'} only in "
            "Blender's own rigid body simulation, which Tumble's bodies pass through. "
            "Use Convert Built-in Physics",
        )


def _find_other_refusals(builder: ShotBuilder) -> None:
    """The solver stops at its first, so offer it each body and joint in turn."""
    world, nodes = World3(plane=builder.shot.plane), builder.nodes

    def add_body(_: ShotBuilder, each: Any) -> object:
        return world.add(each.collider, each.body, position=each.position, name=each.name)

    def add_joint(_: ShotBuilder, joint: Any) -> None:
        builder.problems.require(*(nodes[i].obj for i in (joint.a, joint.b) if i is not None))
        world.add_joint(joint)

    for node, entry in zip(nodes, builder.shot.bodies, strict=True):
        if builder.attempt(node.obj, add_body, entry) is None:
            world.add(None)  # The joints go by the bodies' numbers.
    for index, placement in builder.joint_placements.items():
        builder.attempt(placement.empty, add_joint, builder.shot.joints[index])


def _warn_of_overlaps(builder: ShotBuilder, run: Run) -> None:
    found = overlaps_in(run)
    kept = np.array([not builder.problems.is_left_out(node.obj) for node in builder.nodes], bool)
    deep = found[(found["share"] > _DEEP) & kept[found["a"]] & kept[found["b"]]]
    for place, overlap in enumerate(deep[: _MOST_NAMED + 1]):
        pair = sorted((int(overlap[side]) for side in "ba"), key=lambda at: not builder.moves(at))
        first, second = map(builder.label_of, pair)
        if place == _MOST_NAMED and len(deep) > place + 1:
            message = (
                f"{len(deep) - place} more pairs overlap deeply at the start, such as "
                f"{first} and {second}. Move them apart, or choose closer shapes"
            )
        else:
            message = (
                f"{first} overlaps {second} by {length_text(overlap['depth'])} at "
                "the start, and will be pushed out. Move them apart, or choose a closer shape"
            )
        builder.warn(builder.nodes[pair[0]].obj, message)


def _warn_of_weak_fields(builder: ShotBuilder, scene: Scene) -> None:
    settings = tumble_of(scene).fields
    for field, body, mass, factor in weak_fields(builder.shot):
        if field.kind == "drag" and settings.use_builtin_rate:
            continue  # That caps drag, so no value would do.
        obj = next(node.obj for node in builder.samples.world if node.obj.name == field.name)
        strength = np.abs(builder.samples.series(obj, "field.strength")).max()
        name, wanted = (
            ("Linear Drag", factor) if field.kind == "drag" else ("Strength", factor * strength)
        )
        other = "" if settings.ignore_mass else ", or turn on Ignore Mass"
        builder.warn(
            obj,
            f'The force field "{field.name}" is far too weak to move anything: '
            f"{builder.label_of(body)} weighs {_two_digits(mass)} kg. "
            f"Try a {name} of {_two_digits(wanted)}{other}",
        )


def _two_digits(number: float) -> str:
    return np.format_float_positional(float(f"{number:.2g}"), trim="-")


def warn_of_feedback(builder: ShotBuilder, objects: list[Object]) -> None:
    """The solver never calls back into Blender, so only parenting can follow its result."""
    simulated = set(builder.simulated)
    ragdolls = {node.obj for node in simulated if node.bone}
    for obj in filterfalse(builder.problems.is_left_out, objects):
        node = Node(obj)
        if _is_in_builtin(obj):
            harm = "hides the bake" if node in simulated else "may move it"
            builder.warn(
                obj,
                f"{node.label} is also in Blender's own rigid body simulation, which {harm}. "
                "Remove its Rigid Body",
            )
        if node in simulated and builder.shot.bodies[builder.indices[node]].motion is None:
            continue
        # A rig's own constraints and drivers are part of what carries the object.
        sources = [
            source
            for above in node.lineage()
            for source in _sources(above)
            if source.obj != above.obj
        ]
        if node in simulated and node.parent is not None:
            sources.append(node.parent)
        for source in sources:
            if source.obj != obj and (source.obj in ragdolls or builder.host(source)):
                builder.warn(
                    obj,
                    f'{node.label} follows "{source.obj.name}", which is simulated, but the '
                    "simulation sees it as if that had not moved. Use a joint instead",
                )
                break


def _sources(node: Node) -> Iterator[Node]:
    """The objects that a node's constraints, drivers and armature modifiers read."""
    constraints = (each for each in node.owner.constraints if each.enabled)
    targets = [target for each in constraints for target, _ in targets_of(each)]
    if not node.bone:
        targets += [*armatures_of(node.obj), *(each.id for each in driver_targets(node.obj))]
    return (Node(target) for target in targets if isinstance(target, Object))


def _is_in_builtin(obj: Object) -> bool:
    """Rigid Body settings do nothing outside a world, as on a converted library override."""
    if obj.rigid_body is None:
        return False
    worlds = (scene.rigidbody_world for scene in bpy.data.scenes)
    collections = (world.collection for world in worlds if world and world.collection)
    return any(each.all_objects.get(obj.name) for each in collections)

"""Put characters in the shot: their capsules, where they go, and their release into ragdolls."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ....solver import Body3, Capsule, Collider3, FloatingWalk, KinematicWalk, ShotCharacter, Sphere
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.scene_settings import effective_gravity, plane_of
from ...properties.access import is_character, ragdoll_of, tumble_of
from ..colliders.compounds import layers_of
from ..nodes import Node
from ..paths import route_along
from ..pushes import kicks
from ..samples import Samples, collapse_if_constant
from ..selected_only import set_follow
from ..shot_builder import ShotBuilder
from .dimensions import CharacterSize, measure_character
from .problems import warn_of_character

_LONGEST_LEGS = 0.6
"""In heights: the most by which a floating capsule clears the ground."""
_THICKEST_SKIN = 0.1
"""In radii."""
_SHARED = "max_slope coyote_time turning_angvel"
_FLOATING = """spring_strength spring_dampening acceleration air_acceleration
    free_fall_extra_gravity tilt_offset_angvel tilt_offset_angacl"""


def add_character(
    builder: ShotBuilder,
    obj: Object,
    depsgraph: Depsgraph,
    *,
    plays: bool = False,
    size: CharacterSize | None = None,
) -> None:
    """One that `plays` its animation, which may be its bake, is only an obstacle."""
    scene: Any = depsgraph.scene
    node, up, plane = Node(obj), up_in(scene), plane_of(scene)
    if plays and _has_release(obj):  # Its limbs are the obstacle.
        builder.indices[node] = builder.add_body(node, None, motion=builder.motion(node))
        return
    builder.check_scale(node)
    size = size or measure_character(obj, up, depsgraph)
    walk = _add_capsule(builder, obj, size, up, from_above=bool(plane and up[plane.depth]))
    index = builder.indices[node]
    if plays:
        builder.update_body(index, body=None, motion=builder.motion(node))
    else:
        builder.shot.characters.append(ShotCharacter(index, walk, forward=size.forward))


def _add_capsule(
    builder: ShotBuilder, obj: Object, size: CharacterSize, up: Floats, *, from_above: bool
) -> KinematicWalk | FloatingWalk:
    """Standing at its own height leaves the object's feet on the ground."""
    node, settings, metres = Node(obj), tumble_of(obj).character, builder.samples.metres
    radius = (settings.radius if settings.use_radius else size.radius) * metres
    height = (settings.height if settings.use_height else size.height) * metres
    if from_above:  # Only its width is seen.
        height = 2 * radius
    if min(radius, height) <= 1e-4 * max(radius, height):
        raise SceneError(
            f"The character {node.label} has no height or no width. Set its capsule's size", obj
        )
    floats, step = settings.type == "FLOATING", settings.step_height * metres
    skin = min(settings.skin * metres, _THICKEST_SKIN * min(radius, height / 2))
    gap = 0.0 if from_above else min(step, _LONGEST_LEGS * height) if floats else skin
    half = (height - gap) / 2
    radius, start = min(radius, half), builder.samples.start(node)
    centre = size.feet * metres + up * (0.0 if from_above else gap + half)
    collider = Collider3(
        Capsule(radius, half - radius) if half > radius * (1 + 1e-6) else Sphere(radius),
        matrices.transform(matrices.inverse(start), centre),
        rotation=rotations.aligning(np.eye(3)[1], up @ start[:3, :3]),
        friction=0.0 if floats else Collider3.friction,
        layers=layers_of(settings),
    )
    builder.stretches[node] = builder.samples.stretch(node)[None]
    builder.add_body(node, collider, Body3(settings.mass, kinematic=not floats))
    numbers: dict[str, Any] = {name: getattr(settings, name) for name in _SHARED.split()}
    numbers["mask"] = collider.layers.mask
    if not floats:
        return KinematicWalk(
            step_height=step,
            skin=skin,
            push_force=settings.push_force,
            mass=settings.mass,
            **numbers,
        )
    return FloatingWalk(
        float_height=settings.float_height * metres if settings.use_float_height else gap + half,
        cling_distance=settings.cling_distance * metres,
        **{name: getattr(settings, name) for name in _FLOATING.split()},
        **numbers,
    )


def direct_character(builder: ShotBuilder, place: int) -> None:
    """By its place in the shot. All bodies must be there already, with the ragdolls' props."""
    entry = builder.shot.characters[place]
    obj = builder.nodes[entry.body].obj
    directed = replace(entry, **_directions(builder, obj), **_release(builder, obj, entry.body))
    builder.shot.characters[place] = directed
    warn_of_character(builder, obj, directed)


def _directions(builder: ShotBuilder, obj: Object) -> dict[str, Any]:
    samples, settings = builder.samples, tumble_of(obj).character

    def keyed(name: str) -> Any:
        return collapse_if_constant(samples.series(obj, f"tumble.character.{name}"))

    jumps = kicks(samples, obj, "tumble.character.jump").clip(0) * samples.metres
    route = route_along(builder, settings.path, obj)
    return {
        "velocity": keyed("velocity") * samples.metres,
        "speed": keyed("speed") * samples.metres,
        "route": route,
        "target": None if route else _target(builder, obj, settings.target),
        "stop_distance": settings.stop_distance * samples.metres,
        "facing": keyed("facing"),
        "face_travel": settings.face_travel,
        "jumps": jumps if jumps.any() else None,
    }


def _target(builder: ShotBuilder, obj: Object, target: Object | None) -> Any:
    """The body that it goes along with, or else its place on each frame."""
    if target is None:
        return None
    label, node = f'"{target.name}", the target of "{obj.name}",', Node(target)
    if not target.users_collection and target.library is None:
        raise SceneError(f"{label} has been deleted. Choose another, or none", obj)
    if Node(obj) in node.lineage():
        raise SceneError(
            f"{label} goes along with it, and can never be reached. Choose another", obj
        )
    builder.problems.require(target)
    host = builder.host(node)
    if target in builder.ragdolls and host is None:
        host = Node(target, next(iter(builder.ragdolls[target].hierarchy.parts)))
    if host is not None:
        return builder.body_of(host)
    return collapse_if_constant(builder.samples.world[node][:, :3, 3]) * builder.samples.metres


def _release(builder: ShotBuilder, obj: Object, capsule: int) -> dict[str, Any]:
    settings, armature, samples = tumble_of(obj).character, ragdoll_of(obj), builder.samples
    builder.problems.require(armature)
    if not _has_release(obj) or armature not in builder.rigs:
        return {}
    rig = builder.rigs[armature]
    builder.shot.ignored_pairs += [(capsule, limb.body) for limb in builder.shot.rigs[rig].limbs]
    frame = max(samples.index_of(settings.release_frame), 0)
    speed = settings.release_speed * samples.metres
    return {
        "rig": rig,
        "release_frame": frame if settings.use_release_frame else None,
        "release_speed": speed if settings.use_release_speed else None,
    }


def up_in(scene: Scene) -> Floats:
    """Against gravity, as the solver has it."""
    gravity, plane = effective_gravity(scene, np.array(scene.gravity)), plane_of(scene)
    if scene.use_gravity and gravity.any():
        return -matrices.unit(gravity)
    return np.eye(3)[2 if plane is None or plane.name == "XY" else plane.up]


def _has_release(character: Object) -> bool:
    settings = tumble_of(character).character
    wanted = settings.use_release_frame or settings.use_release_speed
    return wanted and ragdoll_of(character) is not None


def idle_ragdolls(characters: list[Object]) -> set[Object | None]:
    """Those that their characters are never released into, whose bones a bake leaves alone."""
    return {ragdoll_of(obj) for obj in characters if not _has_release(obj)}


def hold_at_start(samples: Samples, characters: list[Object], alone: Container[Object]) -> None:
    """The walk takes the place of a character's own motion, so all that it carries loses that."""
    for obj in sorted(characters, key=lambda obj: len(list(Node(obj).lineage()))):
        root = Node(obj)
        if obj in alone:
            continue
        if samples.moves(root):
            back = samples.rigid[root][0] @ matrices.inverse(samples.rigid[root])
            for node in [node for node in samples.world if root in node.lineage()]:
                samples.world[node] = back @ samples.world[node]
                samples.rigid[node] = back @ samples.rigid[node]
        if _has_release(obj) and (armature := ragdoll_of(obj)) is not None:
            set_follow(samples, armature, np.ones(samples.count))


def without_character_colliders(builder: ShotBuilder, bodies: list[Object]) -> list[Object]:
    """A character collides as its capsule alone."""
    kept = []
    for obj in bodies:
        host = builder.host(Node(obj))
        if host is None or host.bone or not is_character(host.obj):
            kept.append(obj)
        else:
            builder.warn(
                obj,
                f'"{obj.name}" is carried by the character {host.label}, which collides as its '
                "capsule alone. Set its body type to None, or make it active and use a joint",
            )
    return kept

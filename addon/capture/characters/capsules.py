"""A character's body, and the walk that suits it."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ....solver import Body3, Capsule, Collider3, FloatingWalk, KinematicWalk, Sphere
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.errors import SceneError
from ...basics.planes import felt_gravity, plane_of
from ...properties.access import tumble_of
from ..compounds import layers_of
from ..draft import Draft
from ..nodes import Node
from .build import Build

_LONGEST_LEGS = 0.6
"""In heights: the most by which a floating capsule clears the ground."""
_THICKEST_SKIN = 0.1
"""In radii."""
_SHARED = "max_slope coyote_time turning_angvel"
_FLOATING = """spring_strength spring_dampening acceleration air_acceleration
    free_fall_extra_gravity tilt_offset_angvel tilt_offset_angacl"""


def up_in(scene: Scene) -> Floats:
    """Against gravity, as the solver has it."""
    gravity, plane = felt_gravity(scene, np.array(scene.gravity)), plane_of(scene)
    if scene.use_gravity and gravity.any():
        return -matrices.unit(gravity)
    return np.eye(3)[2 if plane is None or plane.name == "XY" else plane.up]


def add_capsule(
    draft: Draft, obj: Object, build: Build, up: Floats, *, from_above: bool
) -> KinematicWalk | FloatingWalk:
    """Standing at its own height leaves the object's feet on the ground."""
    node, settings, metres = Node(obj), tumble_of(obj).character, draft.samples.metres
    radius = (settings.radius if settings.use_radius else build.radius) * metres
    height = (settings.height if settings.use_height else build.height) * metres
    if from_above:  # Only its width is seen.
        height = 2 * radius
    if min(radius, height) <= 1e-4 * max(radius, height):
        raise SceneError(
            f"The character {node.label} has no height or no width. Set its capsule's size"
        )
    floats, step = settings.type == "FLOATING", settings.step_height * metres
    skin = min(settings.skin * metres, _THICKEST_SKIN * min(radius, height / 2))
    gap = 0.0 if from_above else min(step, _LONGEST_LEGS * height) if floats else skin
    half = (height - gap) / 2
    radius, start = min(radius, half), draft.samples.start(node)
    centre = build.feet * metres + up * (0.0 if from_above else gap + half)
    collider = Collider3(
        Capsule(radius, half - radius) if half > radius * (1 + 1e-6) else Sphere(radius),
        matrices.transform(matrices.inverse(start), centre),
        rotation=rotations.aligning(np.eye(3)[1], up @ start[:3, :3]),
        friction=0.0 if floats else Collider3.friction,
        layers=layers_of(settings),
    )
    draft.stretches[node] = draft.samples.stretch(node)[None]
    draft.add_body(node, collider, Body3(settings.mass, kinematic=not floats))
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

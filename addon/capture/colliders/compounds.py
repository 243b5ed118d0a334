"""Several objects as one collider: a body, and the children that are fixed to it."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ....solver import Body3, Collider3, Compound3, Layers, Part3, World3
from ....solver.algebra import rotations
from ....solver.algebra.arrays import IDENTITY, ZERO, Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.geometry import Geometry
from ...blender.object_types import PENCIL_TYPES
from ...properties.access import (
    is_active,
    is_body,
    is_compound_child,
    is_trigger,
    is_water,
    tumble_of,
)
from ...properties.colliders import to_bits
from ..nodes import Node
from ..shot_builder import ShotBuilder
from ..vehicles.beds import around_bed
from .mesh_volume import volume_of
from .primitives import FittedShape
from .shapes import ShapeFitter, has_shape

_OWN_KEYS = ("collider.friction", "collider.restitution", "collider.enabled", "body.enabled")
_TILT = 0.02
SURFACE_VELOCITY = "tumble.collider.surface_velocity"


def layers_of(settings: Any) -> Layers:
    return Layers(to_bits(settings.layers[:]), to_bits(settings.mask[:]))


def has_surface_velocity(builder: ShotBuilder, node: Node) -> bool:
    return not builder.samples.is_zero(node.obj, SURFACE_VELOCITY)


def fit_of(
    builder: ShotBuilder,
    node: Node,
    shapes: ShapeFitter,
    stretch: Floats,
    *,
    dynamic: bool,
    piece: tuple[Geometry, Floats] | None = None,
) -> FittedShape:
    """A `piece` has its own geometry, and its own (3, 3) turn in the world."""
    if dynamic and tumble_of(node.obj).collider.shape == "MESH" and not shapes.plane:
        builder.warn(
            node.obj,
            f"{node.label} moves with the simulation, so it collides as its convex hull and not "
            "as a mesh. Choose another shape",
        )
    if shapes.plane and piece is None:
        _warn_of_fixed_outline(builder, node)
    geometry, turn = piece or (None, builder.samples.rigid[node][0, :3, :3])
    fit = shapes.fit(node.obj, stretch, dynamic=dynamic, turn=turn, geometry=geometry)
    return around_bed(builder, node, shapes, stretch, fit)


def group_children(builder: ShotBuilder, objects: list[Object]) -> dict[Node, list[Node]]:
    """Each body, and each ragdoll's part that has some, with the objects that join its collider."""
    owners = set(builder.simulated) | {Node(obj) for obj in objects if is_body(obj)}
    groups: dict[Node, list[Node]] = {}
    for node in map(Node, objects):
        owner = next((above for above in builder.lineage(node) if above in owners), None)
        if owner is None:
            message = (
                f"{node.label} is a part, but has no body above it in this scene. "
                "Parent it to an active or passive object, or make it a body itself"
            )
            builder.problems.add_error(SceneError(message, node.obj))
            continue
        host = builder.host(owner) or owner
        children = groups.setdefault(host, [])
        if host != node and (has_shape(node.obj) or not node.obj.children):
            children.append(node)
    return groups


def compound_collider(
    builder: ShotBuilder,
    host: Node,
    own: Collider3 | None,
    children: list[Node],
    shapes: ShapeFitter,
) -> Collider3:
    """The host's collider with the children added. A host with no shape has only those."""
    found = (builder.attempt(node.obj, _child_shape, host, node, shapes) for node in children)
    parts = list(filter(None, found))
    if own is None:
        if not parts:
            builder.problems.require(*(node.obj for node in children))
            raise SceneError(f"{host.label} has nothing solid in it. Give it a part", host.obj)
        return Collider3(Compound3(parts))
    if not parts:
        return own
    whole = Compound3([Part3(own.shape, own.offset, own.rotation), *parts])
    return replace(own, shape=whole, offset=ZERO, rotation=IDENTITY)


def add_to_part(
    builder: ShotBuilder, host: Node, children: list[Node], shapes: ShapeFitter
) -> None:
    """Give a ragdoll's part the shapes and the weight of what is parented to it."""
    own, body = builder.collider_and_body(index := builder.indices[host])
    whole = compound_collider(builder, host, own, children, shapes)
    added = whole.shape.parts[1:] if isinstance(whole.shape, Compound3) else ()
    if heavy := [child for child in added if child.density]:
        assert body.mass is not None
        load = World3(plane=builder.shot.plane).add(Collider3(Compound3(heavy)), Body3())
        mass, density = body.mass + load.mass, body.mass / volume_of(own.shape)
        moment = body.mass * np.array(body.center_of_mass) + load.mass * load.center_of_mass
        body = replace(body, mass=mass, density=density, center_of_mass=moment / mass)
    builder.update_body(index, collider=whole, body=body)


def _is_solid(builder: ShotBuilder, host: Node, node: Node) -> bool:
    """Whether the child joins in. Warns of whatever only a body of its own could do."""
    samples, collider = builder.samples, tumble_of(node.obj).collider

    def warn(fault: str) -> None:
        advice = "Make it active and use a joint"
        builder.warn(node.obj, f"{node.label} is carried by {host.label} and {fault}. {advice}")

    relative = np.linalg.inv(samples.rigid[host]) @ samples.rigid[node]
    if not np.allclose(relative, relative[0], atol=1e-3):
        warn("moves against it, but its collider stays as on the first frame")
    if any((node.obj, f"tumble.{path}") in samples.settings for path in _OWN_KEYS):
        warn("has keyed settings, which stay as on the first frame")
    if has_surface_velocity(builder, node):
        warn("takes its Surface Velocity from it")
    if is_compound_child(node.obj):
        return collider.enabled
    if is_trigger(node.obj):
        warn("cannot be a trigger or water, so it is left out")
    if layers_of(collider) != Layers() or collider.rolling_resistance:
        warn("takes its layers and rolling resistance from it")
    return collider.enabled and tumble_of(node.obj).body.enabled and not is_trigger(node.obj)


def _child_shape(builder: ShotBuilder, host: Node, node: Node, shapes: ShapeFitter) -> Part3 | None:
    if not _is_solid(builder, host, node):
        return None
    samples, settings = builder.samples, tumble_of(node.obj)
    active = builder.is_simulated(host)
    fit = fit_of(builder, node, shapes, samples.stretch(node), dynamic=active or is_water(host.obj))
    place, density = np.linalg.inv(samples.start(host)) @ samples.start(node), 0.0
    # What is passive weighs nothing, and nor do its own children.
    bodies = (above for above in builder.lineage(node) if above == host or is_body(above.obj))
    if active and ((owner := next(bodies, host)) == host or is_active(owner.obj)):
        body = settings.body
        density = body.density if body.use_density else body.mass / volume_of(fit.shape)
    return Part3(
        fit.shape,
        matrices.transform(place, np.array(fit.offset)),
        rotations.multiply(matrices.to_quaternions(place), np.array(fit.rotation)),
        settings.collider.friction,
        settings.collider.restitution,
        density,
    )


def _warn_of_fixed_outline(builder: ShotBuilder, node: Node) -> None:
    assert builder.plane is not None
    obj: Any = node.obj
    samples = builder.samples
    faults = []
    is_scenery = builder.host(node) is None
    if is_scenery and (obj in samples.shapes or samples.changes_scale(node)):
        faults.append("changes shape or scale")
    if obj.type in PENCIL_TYPES and any(len(layer.frames) > 1 for layer in obj.data.layers):
        faults.append("has several drawings")
    depths = samples.rigid[node][:, builder.plane.depth, :3]
    tilted = np.abs(depths - depths[0]).max(axis=1) > _TILT
    if is_active(obj):
        tilted = tilted & samples.series(obj, "tumble.body.animated")
    if tilted.any() and tumble_of(obj).collider.shape != "SPHERE":
        faults.append("is animated to turn out of the plane")
    for fault in faults:
        builder.warn(
            obj,
            f"{node.label} {fault}, but in 2D its collider keeps one outline. "
            "Move and turn it only in the plane, or use several objects",
        )

"""Objects to bodies."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...solver import Body3, Collider3, Compound3, Part3
from ...solver.algebra import rotations
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..properties.access import is_active, tumble_of
from .colliders import Shapes
from .draft import Draft
from .nodes import Node, carrier

_WEIGHTLESS = 1e-9
"""In kg/m³, as a part's density must be above zero."""


def add_bodies(draft: Draft, objects: list[Object], shapes: Shapes) -> None:
    """Ragdolls must be in the draft already, since a passive collider may ride on a bone."""
    simulated = set(draft.simulated)
    riders: dict[Node, list[Node]] = defaultdict(list)
    for obj in objects:
        node = Node(obj)
        draft.check_scale(node)
        _warn_of_growth(draft, node)
        if is_active(obj):
            _add_active(draft, node, shapes)
        elif (host := carrier(node, simulated)) is not None:
            riders[host].append(node)
        else:
            collider = _collider(draft, node, shapes, draft.samples.stretch(node), dynamic=False)
            draft.add_body(
                node, collider, motion=draft.motion(node) if draft.samples.moves(node) else None
            )
    for host, nodes in riders.items():
        _attach(draft, host, nodes, shapes)


def _add_active(draft: Draft, node: Node, shapes: Shapes) -> None:
    samples, settings = draft.samples, tumble_of(node.obj).body
    stretch = samples.stretch(node)
    square = np.diag(np.diag(stretch))
    if (np.abs(stretch - square) > matrices.EVEN * matrices.scales(stretch)).any():
        draft.warnings.append(
            f"{node.label} is skewed by an unevenly scaled parent, which keys cannot hold, so it "
            "is baked without the skew. Apply the parent's scale to keep it"
        )
    body = Body3(
        None if settings.use_density else settings.mass,
        density=settings.density,
        velocity=np.array(settings.velocity) * samples.metres,
        angular_velocity=tuple(settings.angular_velocity),
        linear_damping=settings.linear_damping,
        angular_damping=settings.angular_damping,
    )
    followed = samples.setting(node.obj, "tumble.body.animated")
    motion = draft.motion(node, followed) if followed.any() else None
    draft.add_body(node, _collider(draft, node, shapes, square, dynamic=True), body, motion)


def _collider(
    draft: Draft, node: Node, shapes: Shapes, stretch: Floats, *, dynamic: bool
) -> Collider3:
    settings = tumble_of(node.obj).collider
    kind = settings.shape or "AUTO"  # A shape from a newer Tumble reads as an empty string.
    if kind == "MESH" and dynamic:
        kind = "HULL"
        draft.warnings.append(
            f"{node.label} moves with the simulation, so it collides as its convex hull and not "
            "as a mesh. Choose another shape"
        )
    fit = shapes.fit(node.obj, kind, stretch, dynamic=dynamic)
    return Collider3(
        fit.shape,
        fit.offset,
        rotation=fit.rotation,
        friction=settings.friction,
        restitution=settings.restitution,
    )


def _attach(draft: Draft, host: Node, riders: list[Node], shapes: Shapes) -> None:
    """Make passive colliders weightless parts of the simulated body that they hang under."""
    samples, index = draft.samples, draft.indices[host]
    entry = draft.shot.bodies[index]
    own = entry.collider
    assert own is not None
    parts = [Part3(own.shape, own.offset, own.rotation)]
    for node in riders:
        collider = _collider(draft, node, shapes, samples.stretch(node), dynamic=True)
        place = np.linalg.inv(samples.start(host)) @ samples.start(node)
        offset = matrices.transform(place, np.array(collider.offset))
        rotation = rotations.multiply(matrices.to_quaternions(place), np.array(collider.rotation))
        surface = (collider.friction, collider.restitution)
        parts.append(Part3(collider.shape, offset, rotation, *surface, density=_WEIGHTLESS))
        draft.indices[node] = index
        relative = np.linalg.inv(samples.rigid[host]) @ samples.rigid[node]
        if not np.allclose(relative, relative[0], atol=1e-3):
            draft.warnings.append(
                f"{node.label} moves against {host.label}, which carries it, but its collider "
                "stays as on the first frame. Make it active and use a joint"
            )
    whole = replace(own, shape=Compound3(parts), offset=(0, 0, 0), rotation=(1, 0, 0, 0))
    draft.shot.bodies[index] = replace(entry, collider=whole)


def _warn_of_growth(draft: Draft, node: Node) -> None:
    if draft.samples.moves(node):
        sizes = matrices.scales(draft.samples.world[node])
        if not np.allclose(sizes, sizes[0], rtol=1e-3, atol=0):
            draft.warnings.append(
                f"{node.label} changes scale, but its collider keeps the size of the first frame"
            )

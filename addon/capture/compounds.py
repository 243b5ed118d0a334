"""Several objects as one collider: a body, its parts, and the passive objects that ride on it."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...solver import Body3, Collider3, Compound3, Layers, Part3, ShotBody, World3
from ...solver.algebra import rotations
from ...solver.algebra.arrays import IDENTITY, ZERO, Floats
from ..basics import matrices
from ..basics.errors import SceneError
from ..properties.access import is_active, is_body, is_part, tumble_of
from ..properties.layers import to_bits
from .colliders import Shapes, has_shape
from .draft import Draft
from .flat.warnings import check_flat
from .mass import volume_of
from .nodes import Node
from .primitives import Fit

_OWN_KEYS = ("collider.friction", "collider.restitution", "collider.enabled", "body.enabled")


def layers_of(settings: Any) -> Layers:
    return Layers(to_bits(settings.layers[:]), to_bits(settings.mask[:]))


def fit_of(draft: Draft, node: Node, shapes: Shapes, stretch: Floats, *, dynamic: bool) -> Fit:
    if dynamic and tumble_of(node.obj).collider.shape == "MESH" and not shapes.plane:
        draft.warnings.append(
            f"{node.label} moves with the simulation, so it collides as its convex hull and not "
            "as a mesh. Choose another shape"
        )
    if shapes.plane:
        check_flat(draft, node)
    turn = draft.samples.rigid[node][0, :3, :3]
    return shapes.fit(node.obj, stretch, dynamic=dynamic, turn=turn)


def group_pieces(draft: Draft, objects: list[Object]) -> dict[Node, list[Node]]:
    """Each body, and each bone that carries something, with the objects that join its collider."""
    owners = set(draft.simulated) | {Node(obj) for obj in objects if is_body(obj)}
    groups: dict[Node, list[Node]] = {}
    for node in map(Node, objects):
        owner = next((above for above in draft.lineage(node) if above in owners), None)
        if owner is None:
            raise SceneError(
                f"{node.label} is a part, but has no body above it in this scene. "
                "Parent it to an active or passive object, or make it a body itself"
            )
        host = draft.host(owner) or owner
        pieces = groups.setdefault(host, [])
        if host != node and (has_shape(node.obj) or not node.obj.children):
            pieces.append(node)
    return groups


def compound(
    draft: Draft, host: Node, own: Collider3 | None, pieces: list[Node], shapes: Shapes
) -> Collider3:
    """The host's collider with the pieces added. A host with no shape has only those."""
    parts = [_part(draft, host, node, shapes) for node in pieces if _is_solid(draft, host, node)]
    if own is None:
        if not parts:
            raise SceneError(f"{host.label} has nothing solid in it. Give it a part")
        return Collider3(Compound3(parts))
    if not parts:
        return own
    whole = Compound3([Part3(own.shape, own.offset, own.rotation), *parts])
    return replace(own, shape=whole, offset=ZERO, rotation=IDENTITY)


def with_pieces(draft: Draft, host: Node, pieces: list[Node], shapes: Shapes) -> ShotBody:
    """A ragdoll's part, with the shapes and the weight of what is parented to it."""
    entry = draft.shot.bodies[draft.indices[host]]
    own, body = entry.collider, entry.body
    assert own is not None
    assert body is not None
    whole = compound(draft, host, own, pieces, shapes)
    added = whole.shape.parts[1:] if isinstance(whole.shape, Compound3) else ()
    if heavy := [part for part in added if part.density]:
        assert body.mass is not None
        load = World3(plane=draft.shot.plane).add(Collider3(Compound3(heavy)), Body3())
        mass = body.mass + load.mass
        centre = (
            body.mass * np.array(body.center_of_mass) + load.mass * load.center_of_mass
        ) / mass
        density = body.mass / volume_of(own.shape)
        body = replace(body, mass=mass, density=density, center_of_mass=centre)
    return replace(entry, collider=whole, body=body)


def _is_solid(draft: Draft, host: Node, node: Node) -> bool:
    """Whether the piece joins in. Warns of whatever only a body of its own could do."""
    samples, settings = draft.samples, tumble_of(node.obj)
    relative = np.linalg.inv(samples.rigid[host]) @ samples.rigid[node]
    rider = not is_part(node.obj)
    faults = {
        "moves against it, but its collider stays as on the first frame": not np.allclose(
            relative, relative[0], atol=1e-3
        ),
        "has keyed settings, which stay as on the first frame": any(
            (node.obj, f"tumble.{path}") in samples.settings for path in _OWN_KEYS
        ),
        "cannot be a trigger, so it is left out": rider and settings.collider.trigger,
        "takes its layers and rolling resistance from it": rider
        and (layers_of(settings.collider) != Layers() or settings.collider.rolling_resistance),
    }
    draft.warnings += [
        f"{node.label} is carried by {host.label} and {fault}. Make it active and use a joint"
        for fault, found in faults.items()
        if found
    ]
    solid = not rider or (settings.body.enabled and not settings.collider.trigger)
    return solid and settings.collider.enabled


def _part(draft: Draft, host: Node, node: Node, shapes: Shapes) -> Part3:
    samples, settings = draft.samples, tumble_of(node.obj)
    active = bool(host.bone) or is_active(host.obj)
    fit = fit_of(draft, node, shapes, samples.stretch(node), dynamic=active)
    place = np.linalg.inv(samples.start(host)) @ samples.start(node)
    density = 0.0
    # What is passive weighs nothing, and nor do its own parts.
    bodies = (above for above in draft.lineage(node) if above == host or is_body(above.obj))
    if active and next(bodies) == host:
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

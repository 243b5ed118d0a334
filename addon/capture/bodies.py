"""Objects to bodies."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...solver import Body3, Collider3
from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..properties.access import is_active, tumble_of
from .colliders import Shapes, has_shape
from .compounds import compound, fit_of, group_pieces, layers_of, with_pieces
from .draft import Draft
from .nodes import Node
from .problems import warn_of_deforming
from .pushes import add_pushes

_SURFACE = ("friction", "restitution", "rolling_resistance")
_MOTION = ("linear_damping", "angular_damping", "gravity_scale", "frozen")


def add_bodies(draft: Draft, objects: list[Object], shapes: Shapes) -> None:
    """Ragdolls must be in the draft already, since a collider may ride on a bone."""
    for node in map(Node, objects):
        draft.check_scale(node)
        _warn_of_growth(draft, node)
        warn_of_deforming(draft, node.obj)
    for host, pieces in group_pieces(draft, objects).items():
        if host.bone:
            index = draft.indices[host]
            draft.shot.bodies[index] = with_pieces(draft, host, pieces, shapes)
        else:
            index = _add_body(draft, host, pieces, shapes)
        draft.indices.update(dict.fromkeys(pieces, index))


def _add_body(draft: Draft, node: Node, pieces: list[Node], shapes: Shapes) -> int:
    samples, index, active = draft.samples, len(draft.nodes), is_active(node.obj)
    stretch = _unskewed(draft, node) if active else samples.stretch(node)
    settings = tumble_of(node.obj).collider
    own = None
    if has_shape(node.obj) or not pieces:
        fit = fit_of(draft, node, shapes, stretch, dynamic=active)
        own = Collider3(fit.shape, fit.offset, rotation=fit.rotation)
    surface = {name: samples.series(node.obj, f"tumble.collider.{name}") for name in _SURFACE}
    collider = replace(
        compound(draft, node, own, pieces, shapes),
        trigger=settings.trigger,
        layers=layers_of(settings),
        **draft.starting_values("body", index, surface),
    )
    if not (present := samples.series(node.obj, "tumble.body.enabled")).all():
        draft.add_track("body", index, "present", present)
    if not active:
        return draft.add_body(
            node, collider, motion=draft.motion(node) if samples.moves(node) else None
        )
    add_pushes(draft, node.obj, index)
    followed = samples.setting(node.obj, "tumble.body.animated")
    motion = draft.motion(node, followed) if followed.any() else None
    return draft.add_body(node, collider, _body(draft, node.obj, index, stretch), motion)


def _body(draft: Draft, obj: Object, index: int, stretch: Floats) -> Body3:
    samples, settings = draft.samples, tumble_of(obj).body
    keyable = {name: samples.series(obj, f"tumble.body.{name}") for name in _MOTION}
    centre = stretch @ np.array(settings.center_of_mass) if settings.use_center_of_mass else None
    return Body3(
        None if settings.use_density else settings.mass,
        density=settings.density,
        velocity=np.array(settings.velocity) * samples.metres,
        angular_velocity=tuple(settings.angular_velocity),
        center_of_mass=centre,
        inertia=tuple(settings.inertia) if settings.use_inertia else None,
        lock_rotation=settings.lock_rotation,
        lock_linear=tuple(settings.lock_linear),
        lock_angular=tuple(settings.lock_angular),
        gyroscopic=settings.gyroscopic,
        ccd=settings.continuous,
        start_asleep=settings.start_asleep,
        **draft.starting_values("body", index, keyable),
    )


def _unskewed(draft: Draft, node: Node) -> Floats:
    stretch = draft.samples.stretch(node)
    square = np.diag(np.diag(stretch))
    if (np.abs(stretch - square) > matrices.EVEN * matrices.scales(stretch)).any():
        draft.warnings.append(
            f"{node.label} is skewed by an unevenly scaled parent, which keys cannot hold, so it "
            "is baked without the skew. Apply the parent's scale to keep it"
        )
    return square


def _warn_of_growth(draft: Draft, node: Node) -> None:
    if draft.samples.moves(node):
        sizes = matrices.scales(draft.samples.world[node])
        if not np.allclose(sizes, sizes[0], rtol=1e-3, atol=0):
            draft.warnings.append(
                f"{node.label} changes scale, but its collider keeps the size of the first frame"
            )

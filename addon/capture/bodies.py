"""Objects to bodies."""

from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object

from ...solver import Body3, Circle, Collider3, Sphere
from ...solver.algebra.arrays import Flags, Floats
from ..authoring.materials import ball_restitution_of
from ..basics.steps import Steps, stepwise
from ..properties.access import is_active, tumble_of
from ..reading.geometry import GeometryReader
from .colliders import Shapes, has_shape
from .compounds import compound, fit_of, group_pieces, layers_of, with_pieces
from .deforming import add_runs, deforms, fitted_run, is_mesh, mesh_runs
from .draft import Draft
from .nodes import Node
from .pushes import add_pushes
from .rigidity import check_rigid, check_simulated
from .sizes import settle_size

_SURFACE = {
    name: f"tumble.collider.{name}" for name in ("friction", "restitution", "rolling_resistance")
}
_MOTION = {
    name: f"tumble.body.{name}"
    for name in ("linear_damping", "angular_damping", "gravity_scale", "frozen")
}


@stepwise
def add_bodies(
    draft: Draft, objects: list[Object], depsgraph: Depsgraph, shapes: Shapes | None = None
) -> Steps[None]:
    """Ragdolls must be in the draft already, since a collider may ride on a bone."""
    shapes, reader = shapes or Shapes(depsgraph), GeometryReader(depsgraph)
    for host, pieces in group_pieces(draft, objects).items():
        yield
        if not host.bone and not is_active(host.obj):
            _add_passive(draft, host, pieces, shapes, reader)
            continue
        for node in pieces if host.bone else (host, *pieces):
            check_simulated(draft, node, host)
        if host.bone:
            index = draft.indices[host]
            draft.shot.bodies[index] = with_pieces(draft, host, pieces, shapes)
        else:
            index = _add_active(draft, host, pieces, shapes)
        draft.indices.update(dict.fromkeys(pieces, index))


def _add_passive(
    draft: Draft, host: Node, pieces: list[Node], shapes: Shapes, reader: GeometryReader
) -> None:
    """Whatever changes shape is a body of its own, and the rest are one."""
    members = [host, *pieces] if has_shape(host.obj) or not pieces else pieces
    rigid = [node for node in members if shapes.plane or not deforms(draft, node)]
    for node in (node for node in members if node not in rigid):
        runs = mesh_runs(draft, node, reader) if is_mesh(node) else []
        if not runs:
            check_rigid(draft, node, "has a simple shape", growing=True)
            largest = _largest(draft, node)
            kind = "HULL" if tumble_of(node.obj).collider.shape == "MESH" else ""
            fit = shapes.fit(node.obj, largest, dynamic=False, kind=kind)
            runs = [fitted_run(draft, fit, largest)]
        for index, present in add_runs(draft, node, runs):
            entry = draft.shot.bodies[index]
            assert entry.collider is not None
            collider = _with_settings(draft, index, entry.collider, host, node, present)
            draft.shot.bodies[index] = replace(entry, collider=collider)
    for node in rigid:
        if not shapes.plane:
            check_rigid(draft, node, "has a simple shape")
        elif node != host or not np.linalg.det(_largest(draft, node)):
            draft.check_scale(node)
    if rigid or host not in draft.indices:
        others = [node for node in rigid if node != host]
        stretch = draft.samples.stretch(host) if host in rigid else None
        if stretch is not None and not np.linalg.det(stretch):  # In 2D, it grows from nothing.
            stretch = _largest(draft, host)
        whole = _collider(draft, host, stretch, others, shapes) if rigid else None
        motion = draft.motion(host) if draft.samples.moves(host) else None
        index = draft.add_body(host, whole, motion=motion)
        draft.indices.update(dict.fromkeys([host, *others], index))


def _largest(draft: Draft, node: Node) -> Floats:
    stretches = draft.samples.stretches(node)
    return stretches[np.abs(np.linalg.det(stretches)).argmax()]


def _add_active(draft: Draft, node: Node, pieces: list[Node], shapes: Shapes) -> int:
    index, settings = len(draft.nodes), tumble_of(node.obj).body
    followed = draft.samples.setting(node.obj, "tumble.body.animated")
    stretch = settle_size(draft, node, followed, alone=not pieces)
    own = stretch if has_shape(node.obj) or not pieces else None
    collider = _collider(draft, node, own, pieces, shapes)
    add_pushes(draft, node.obj, index)
    motion = None
    if followed.any():
        return_time = settings.return_time if settings.use_return_time else None
        motion = replace(draft.motion(node, followed), return_time=return_time)
    return draft.add_body(node, collider, _body(draft, node.obj, index, stretch), motion)


def _collider(
    draft: Draft, node: Node, stretch: Floats | None, pieces: list[Node], shapes: Shapes
) -> Collider3:
    """Of the next body. With no `stretch` it has only the pieces."""
    own = None
    if stretch is not None:
        fit = fit_of(draft, node, shapes, stretch, dynamic=is_active(node.obj))
        own = Collider3(fit.shape, fit.offset, rotation=fit.rotation)
    whole = compound(draft, node, own, pieces, shapes)
    return _with_settings(draft, len(draft.nodes), whole, node, node, np.ones(1, bool))


def _with_settings(
    draft: Draft, index: int, collider: Collider3, host: Node, node: Node, present: Flags
) -> Collider3:
    """The surface is the node's, and the rest is its host's."""
    samples, settings = draft.samples, tumble_of(host.obj).collider
    if not (present := present & samples.series(host.obj, "tumble.body.enabled")).all():
        draft.add_track("body", index, "present", present)
    is_round = isinstance(collider.shape, Sphere | Circle)
    return replace(
        collider,
        ball_restitution=ball_restitution_of(node.obj) if is_round else 0.0,
        trigger=settings.trigger,
        layers=layers_of(settings),
        **draft.body_settings(index, node.obj, _SURFACE),
        **draft.body_settings(index, host.obj, {"collides": "tumble.collider.enabled"}),
    )


def _body(draft: Draft, obj: Object, index: int, stretch: Floats) -> Body3:
    samples, settings = draft.samples, tumble_of(obj).body
    centre = stretch @ np.array(settings.center_of_mass) if settings.use_center_of_mass else None
    return Body3(
        None if settings.use_density else settings.mass,
        density=settings.density,
        velocity=np.array(settings.velocity[:]) * samples.metres,
        angular_velocity=settings.angular_velocity[:],
        center_of_mass=centre,
        inertia=tuple(settings.inertia) if settings.use_inertia else None,
        lock_rotation=settings.lock_rotation,
        lock_linear=settings.lock_linear[:],
        lock_angular=settings.lock_angular[:],
        gyroscopic=settings.gyroscopic,
        ccd=settings.continuous,
        start_asleep=settings.start_asleep,
        wait_for_trigger=settings.wait_for_trigger,
        **draft.body_settings(index, obj, _MOTION),
    )

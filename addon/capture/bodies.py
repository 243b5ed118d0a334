"""Objects to active and passive bodies."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...solver import Body3, Circle, Collider3, Sphere
from ...solver.algebra.arrays import Flags, Floats
from ..authoring.materials import ball_restitution_of
from ..blender import matrices
from ..blender.geometry import has_geometry
from ..blender.time_slicing import Steps, stepwise
from ..properties.access import is_vehicle, is_water, is_wheel, tumble_of
from .colliders.compounds import (
    SURFACE_VELOCITY,
    add_to_part,
    compound_collider,
    fit_of,
    group_children,
    has_surface_velocity,
    layers_of,
)
from .colliders.deforming import deforming_meshes, deforms, fitted_run, is_mesh, mesh_runs
from .colliders.shapes import ShapeFitter, has_shape
from .nodes import Node, scales_itself
from .pushes import add_pushes
from .shot_builder import ShotBuilder
from .vehicles.beds import note_bed
from .water import level_motion, with_displacement

_MATERIAL = {
    name: f"tumble.collider.{name}" for name in ("friction", "restitution", "rolling_resistance")
}
_MOTION = {
    name: f"tumble.body.{name}"
    for name in ("linear_damping", "angular_damping", "gravity_scale", "frozen")
}
_FLUID = ("fluid_density", "fluid_drag")
_GUIDES = {
    **dict.fromkeys(("BOOLEAN", "CAST", "CURVE", "HOOK", "LATTICE", "SCREW"), "object"),
    "ARRAY": "offset_object",
    "DISPLACE": "texture_coords_object",
    "MIRROR": "mirror_object",
    "SHRINKWRAP": "target",
    "SIMPLE_DEFORM": "origin",
}
"""By modifier: the object whose place shapes the mesh."""


@stepwise
def add_bodies(builder: ShotBuilder, objects: list[Object], shapes: ShapeFitter) -> Steps[None]:
    """Ragdolls' parts must be in the shot already, since a collider may be parented to a bone."""
    for host, children in group_children(builder, objects).items():
        yield
        add_compound(builder, host, children, shapes)


def add_compound(
    builder: ShotBuilder, host: Node, children: list[Node], shapes: ShapeFitter
) -> None:
    """One body, with any children that join its collider. It moves if the builder simulates it."""
    add = _add_simulated if builder.is_simulated(host) else _add_passive
    add = _add_water if is_water(host.obj) else add
    builder.attempt(host.obj, add, host, children, shapes)
    if builder.problems.is_left_out(host.obj):
        builder.problems.leave_out(*(node.obj for node in children))


def _add_simulated(
    builder: ShotBuilder, host: Node, children: list[Node], shapes: ShapeFitter
) -> None:
    if not host.bone:
        _check_simulated(builder, host, host)
    for node in children:
        builder.attempt(node.obj, _check_simulated, node, host)
    (add_to_part if host.bone else _add_active)(builder, host, children, shapes)
    builder.indices.update(dict.fromkeys(children, builder.indices[host]))


def _add_passive(
    builder: ShotBuilder, host: Node, children: list[Node], shapes: ShapeFitter
) -> None:
    """Whatever changes shape or is a belt is a body of its own, and the rest are one."""
    rigid = []
    for node in [host, *children] if has_shape(host.obj) or not children else children:
        if not shapes.plane and deforms(builder, node):
            builder.attempt(node.obj, _add_deforming, node, host, shapes)
            continue
        if node != host and has_surface_velocity(builder, node):
            builder.attempt(node.obj, _add_belt, node, host, shapes)
            continue
        rigid.append(node)
        if not shapes.plane:
            builder.attempt(node.obj, _check_rigid, node, "has a simple shape")
        elif node != host or not np.linalg.det(_largest(builder, node)):
            builder.attempt(node.obj, ShotBuilder.check_scale, node)
        builder.problems.require(host.obj)
    if rigid or host not in builder.indices:
        others = [node for node in rigid if node != host]
        stretch = builder.samples.stretch(host) if host in rigid else None
        if stretch is not None and not np.linalg.det(stretch):  # In 2D, it grows from nothing.
            stretch = _largest(builder, host)
        whole = _collider(builder, host, stretch, others, shapes) if rigid else None
        index = builder.add_scenery(host, whole)
        builder.indices.update(dict.fromkeys([host, *others], index))


def _add_water(builder: ShotBuilder, host: Node, children: list[Node], shapes: ShapeFitter) -> None:
    _check_rigid(builder, host, "is water", growing=True)
    stretch = _largest(builder, host)
    own = stretch if has_shape(host.obj) or not children else None
    index = builder.add_scenery(host, _collider(builder, host, own, children, shapes))
    if builder.samples.changes_scale(host):
        builder.update_body(index, motion=level_motion(builder, host, stretch))
    builder.indices.update(dict.fromkeys(children, index))


def _add_belt(builder: ShotBuilder, node: Node, host: Node, shapes: ShapeFitter) -> None:
    _check_rigid(builder, node, "has a simple shape")
    fit = fit_of(builder, node, shapes, builder.samples.stretch(node), dynamic=False)
    collider = Collider3(fit.shape, fit.offset, rotation=fit.rotation)
    present = np.array([tumble_of(node.obj).collider.enabled])
    builder.add_scenery(node, with_settings(builder, collider, host, node, present))


def _add_deforming(builder: ShotBuilder, node: Node, host: Node, shapes: ShapeFitter) -> None:
    runs = mesh_runs(builder, node, shapes.reader) if is_mesh(node) else []
    if not runs:
        _check_rigid(builder, node, "has a simple shape", growing=True)
        largest = _largest(builder, node)
        kind = "HULL" if tumble_of(node.obj).collider.shape == "MESH" else ""
        fit = shapes.fit(node.obj, largest, dynamic=False, kind=kind)
        runs = [fitted_run(builder, fit, largest)]
    colliders = deforming_meshes(builder, node, runs)
    for mesh, deformation, present in colliders:
        collider = with_settings(builder, Collider3(mesh), host, node, present)
        builder.update_body(builder.add_scenery(node, collider), deformation=deformation)
    if len(colliders) > 1:  # A joint needs something that is always there.
        builder.indices[node] = builder.add_scenery(node)


def _largest(builder: ShotBuilder, node: Node) -> Floats:
    stretches = builder.samples.stretches(node)
    return stretches[np.abs(np.linalg.det(stretches)).argmax()]


def _add_active(
    builder: ShotBuilder, node: Node, children: list[Node], shapes: ShapeFitter
) -> None:
    index, settings = len(builder.nodes), tumble_of(node.obj).body
    followed = builder.samples.setting(node.obj, "tumble.body.animated")
    stretch = _simulated_stretch(builder, node, followed, alone=not children)
    own = stretch if has_shape(node.obj) or not children else None
    note_bed(builder, node, children, shapes)
    collider = _collider(builder, node, own, children, shapes)
    add_pushes(builder, node, index)
    motion = None
    if followed.any():
        return_time = settings.return_time if settings.use_return_time else None
        motion = replace(builder.motion(node, followed), return_time=return_time)
    body = body_for(builder, node.obj, index, stretch)
    is_one_mesh = builder.has_water and has_geometry(node.obj) and not children
    surface = (shapes.reader.read(node.obj), stretch) if is_one_mesh else None
    body = with_displacement(builder, node, body, collider, surface)
    builder.add_body(node, collider, body, motion)


def _collider(
    builder: ShotBuilder,
    node: Node,
    stretch: Floats | None,
    children: list[Node],
    shapes: ShapeFitter,
) -> Collider3:
    """For the next body. With no `stretch` it has only the children."""
    own = None
    if stretch is not None:
        fit = fit_of(builder, node, shapes, stretch, dynamic=builder.is_simulated(node))
        own = Collider3(fit.shape, fit.offset, rotation=fit.rotation)
    whole = compound_collider(builder, node, own, children, shapes)
    return with_settings(builder, whole, node, node, np.ones(1, bool))


def with_settings(
    builder: ShotBuilder, collider: Collider3, host: Node, node: Node, present: Flags
) -> Collider3:
    """For the next body. The material is the node's, and the rest is its host's."""
    samples, settings, index = builder.samples, tumble_of(host.obj).collider, len(builder.nodes)
    if not (present := present & samples.series(host.obj, "tumble.body.enabled")).all():
        builder.add_track("body", index, "present", present)
    is_round = isinstance(collider.shape, Sphere | Circle)
    return replace(
        collider,
        ball_restitution=ball_restitution_of(node.obj) if is_round else 0.0,
        trigger=settings.trigger,
        **{name: getattr(settings, name) for name in _FLUID if is_water(host.obj)},
        layers=layers_of(settings),
        **_surface_velocity(builder, index, node),
        **builder.body_settings(index, node.obj, _MATERIAL),
        **builder.body_settings(index, host.obj, {"collides": "tumble.collider.enabled"}),
    )


def _surface_velocity(builder: ShotBuilder, index: int, node: Node) -> dict[str, Any]:
    """The object's axes give its direction, so a mirror turns it round. Scale does not count."""
    if not has_surface_velocity(builder, node):
        return {}
    axes = matrices.unit(_largest(builder, node).T) * builder.samples.metres
    series = builder.samples.series(node.obj, SURFACE_VELOCITY) @ axes
    return builder.starting_values("body", index, {"surface_velocity": series})


def body_for(builder: ShotBuilder, obj: Object, index: int, stretch: Floats) -> Body3:
    samples, settings = builder.samples, tumble_of(obj).body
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
        **builder.body_settings(index, obj, _MOTION),
    )


def _simulated_stretch(builder: ShotBuilder, node: Node, followed: Flags, *, alone: bool) -> Floats:
    """Note how to show it, and return the (3, 3) stretch of its collider.

    A body that is `alone`, with no children, may grow while it is animated, and is simulated at the
    size at which it is let go. Once free it keeps its size, whatever its parents do.
    """
    samples = builder.samples
    stretches = samples.stretches(node)
    first = stretches[0]
    if is_vehicle(node.obj) or is_wheel(node.obj):
        if not matrices.is_orthogonal(first):
            builder.warn(
                node.obj,
                f"{node.label} is skewed by an unevenly scaled parent, which a vehicle's part "
                "cannot be, so it is baked without the skew. Clear its parent",
            )
        first = np.diag(np.diag(first))
    builder.stretches[node] = first[None]
    if not samples.changes_scale(node):
        return first

    held = stretches[matrices.last_true_indices(followed | (np.arange(len(followed)) == 0))]
    grows = (
        alone
        and matrices.is_orthogonal(held, matrices.EXACT_TOLERANCE)
        and np.linalg.det(held).all()
    )
    shown = stretches if scales_itself(node.obj) else held if grows else first[None]
    if grows and not scales_itself(node.obj):
        builder.stretches[node] = held
    release = 0 if followed.all() else int(followed.argmin())
    size = held[release] if grows else first
    free = np.broadcast_to(shown, held.shape)[release:]
    if np.abs(free - size).max() > 1e-3 * np.abs(size).max():
        frame = samples.frame_of(max(release - 1, 0) if grows else 0)
        builder.warn(
            node.obj,
            f"{node.label} changes scale, but its collider keeps the size of frame {frame}. "
            "Scale it only before it is let go, or make it passive",
        )
    return size


def _check_rigid(builder: ShotBuilder, node: Node, reason: str, *, growing: bool = False) -> None:
    """One that is `growing` may start from nothing."""
    if not growing or not np.linalg.det(builder.samples.stretches(node)).any():
        builder.check_scale(node)
    if node.obj in builder.samples.shapes:
        builder.warn(
            node.obj,
            f"{node.label} deforms, but {reason}, so its collider keeps the shape of the first "
            "frame. Only a passive body whose shape is Auto or Mesh follows its mesh",
        )


def _check_simulated(builder: ShotBuilder, node: Node, host: Node) -> None:
    """Of an active body, or of a collider that is fixed to a simulated `host`."""
    _check_rigid(builder, node, "is simulated" if node == host else f"is carried by {host.label}")
    if node != host and scales_itself(node.obj) and builder.samples.changes_scale(node):
        builder.warn(
            node.obj,
            f"{node.label} changes scale, but its collider keeps the size of the first frame",
        )
    modifiers: Any = node.obj.modifiers
    for modifier in (each for each in modifiers if each.show_viewport and each.type in _GUIDES):
        guide = getattr(modifier, _GUIDES[modifier.type])
        if guide is not None and builder.host(Node(guide)) is None:
            builder.warn(
                node.obj,
                f'{node.label} will change shape as it moves, since its modifier "{modifier.name}" '
                f'uses an object that stays behind. Apply it, or parent "{guide.name}" to '
                f"{node.label}",
            )

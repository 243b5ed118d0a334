"""Pieces to bodies. Each has the settings of its object."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ....solver import Body3, Collider3
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Flags, Floats
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.fcurves import interpolate_rows
from ...blender.instances import instances_children
from ...blender.matrices import HIDDEN_SCALE
from ...blender.time_slicing import Steps, run_to_end
from ...properties.access import is_active, piece_objects_of, tumble_of
from ..bodies import body_for, with_settings
from ..colliders.compounds import fit_of
from ..colliders.shapes import ShapeFitter
from ..nodes import Node, world_of
from ..pushes import add_pushes
from ..samples import Samples
from ..shot_builder import PieceBody, ShotBuilder
from ..single_frame import single_frame_builder
from ..water import with_displacement
from .modes import template_children
from .reading import Piece, Pieces

_LONGEST_NAME = 50
"""In bytes. Blender cuts a name at 63, which must leave the number."""


def piece_name(obj: Object, number: int) -> str:
    stem = obj.name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    return f"{stem} Piece {number + 1:03}"


def played_pieces(
    scene: Scene, alone: Container[Object], without: Container[Object]
) -> dict[Object, list[Object]]:
    """The baked pieces of each active object that a bake leaves `alone`."""
    found = defaultdict(list)
    for made, source in piece_objects_of(scene).items():
        if source in alone and source not in without and is_active(source) and made in alone:
            found[source].append(made)
    return dict(found)


def whole_bodies(
    bodies: list[Object], pieces: dict[Object, Pieces], played: Iterable[Object]
) -> list[Object]:
    """Those that collide as themselves. A passive emitter that is seen does, beside its pieces."""
    split = {*pieces, *played}
    split.update(*map(template_children, tuple(split)))
    for obj, own in pieces.items():
        if own.shows_emitter(obj) and not is_active(obj):
            split.remove(obj)
    return [obj for obj in bodies if obj not in split]


def warn_of_copies(builder: ShotBuilder, bodies: list[Object]) -> None:
    for obj in filter(is_active, bodies):
        if obj.parent is not None and instances_children(obj.parent):
            builder.warn(
                obj,
                f'The copies of "{obj.name}" on "{obj.parent.name}" all move as one. To make each '
                f'a body, make "{obj.parent.name}" active, with its Pieces at Auto',
            )


def add_pieces(
    builder: ShotBuilder, obj: Object, pieces: Pieces, shapes: ShapeFitter
) -> Steps[None]:
    node = Node(obj)
    builder.attempt(obj, ShotBuilder.check_scale, node)
    if pieces.has_unmeshed and is_active(obj):
        builder.warn(
            obj,
            f"{node.label} also shows hair, points, volumes or lights. Only meshes are pieces, so "
            "its bake hides those. Move them to another object",
        )
    for number, piece in enumerate(pieces.by_key.values()):
        builder.attempt(obj, _add_piece, node, number, piece, shapes)
        yield
    if not is_active(obj) and node not in builder.indices:  # For a joint to hold.
        builder.indices[node] = builder.add_scenery(node)


def standing_bodies(scene: Scene, obj: Object, pieces: Pieces, shapes: ShapeFitter) -> ShotBuilder:
    """Only these, where their object now stands."""
    builder = single_frame_builder(scene, 0, {Node(obj): world_of(Node(obj))}, [])
    still = {
        key: replace(each, poses={0: next(iter(each.poses.values()))})
        for key, each in pieces.by_key.items()
    }
    run_to_end(add_pieces(builder, obj, Pieces(still), shapes))
    builder.problems.raise_errors()
    return builder


def baked_pieces(
    samples: Samples, obj: Object, made: Iterable[Object], shapes: ShapeFitter
) -> Pieces:
    """As the objects of its bake play them."""
    found, to_own = Pieces(), matrices.inverse(samples.world[Node(obj)])
    for each in made:
        world = samples.world[Node(each)]
        poses = np.broadcast_to(to_own @ world, (samples.count, 4, 4))[:: samples.steps]
        sizes = matrices.scales(poses).max(axis=1)
        seen = np.flatnonzero(sizes > math.sqrt(HIDDEN_SCALE) * sizes.max()).tolist()
        if seen and sizes.max() > 10 * HIDDEN_SCALE:
            frames, geometry = range(seen[0], seen[-1] + 1), shapes.reader.read(each)
            found.by_key[each] = Piece([], geometry, {at: poses[at] for at in seen}, frames)
    return found


def _add_piece(
    builder: ShotBuilder, node: Node, number: int, piece: Piece, shapes: ShapeFitter
) -> None:
    samples, obj, index = builder.samples, node.obj, len(builder.nodes)
    is_dynamic, present = is_active(obj), _present(samples, obj, piece)
    followed = samples.series(obj, "tumble.body.animated") if is_dynamic else np.ones(1, bool)
    first = int(present.argmax())
    poses = _world_poses(samples, node, piece, first, follows=bool(followed.any()))
    # What grows while it is animated is simulated at the size at which it is let go.
    free = np.flatnonzero(present & ~followed)
    sized = poses[min(free[0] if len(free) else first, len(poses) - 1)]
    if not np.linalg.det(sized):
        raise SceneError(f"The scale of {node.label} is zero where a piece of it starts", obj)
    turn = matrices.rotation_of(sized)
    stretch = turn.T @ sized[:3, :3] * samples.metres
    rigid = (
        matrices.without_scale(poses)
        if len(poses) > 1
        else matrices.compose(turn, sized[:3, 3])[None]
    )
    fit = fit_of(builder, node, shapes, stretch, dynamic=is_dynamic, piece=(piece.geometry, turn))
    collider = Collider3(fit.shape, fit.offset, rotation=fit.rotation)
    collider = with_settings(builder, collider, node, node, present)
    name, start = piece_name(obj, number), rigid[0].copy()
    start[:3, 3] *= samples.metres
    is_fixed = not is_dynamic and len(piece.poses) == 1
    if is_fixed:  # In its object's frame it moves as that does, between frames too.
        place = matrices.inverse(samples.start(node)) @ start
        offset = matrices.transform(place, np.array(collider.offset))
        turned = rotations.multiply(matrices.to_quaternions(place), np.array(collider.rotation))
        builder.add_scenery(node, replace(collider, offset=offset, rotation=turned), name)
    else:
        body, motion = None, builder.motion_of(rigid) if followed.any() else None
        if is_dynamic:
            add_pushes(builder, node, index)
            body = _with_attributes(
                samples, node, piece, body_for(builder, obj, index, stretch), first
            )
        if is_dynamic and motion:
            settings = tumble_of(obj).body
            return_time = settings.return_time if settings.use_return_time else None
            followed = samples.setting(obj, "tumble.body.animated")
            motion = replace(motion, followed=followed, return_time=return_time)
        body = body and with_displacement(builder, node, body, collider, (piece.geometry, stretch))
        builder.add_body(node, collider, body, motion, name, start)
    size = np.ptp(piece.geometry.points, axis=0) * matrices.scales(stretch)
    builder.pieces[index] = PieceBody(number, stretch, size, present, is_fixed)


def _present(samples: Samples, obj: Object, piece: Piece) -> Flags:
    """(frames,) or (1,). An active piece that has appeared stays."""
    first, stop = piece.frames.start, len(samples.frames) if is_active(obj) else piece.frames.stop
    if (frame := _attribute(obj, piece, tumble_of(obj).body.frame_attribute)) is not None:
        first = max(first, math.ceil(frame[0] - 1e-3) - samples.frames.start)
    if first == 0 and stop == len(samples.frames):
        return np.ones(1, bool)
    times = np.arange(samples.count) / samples.steps
    return (first <= times) & (times < stop)


def _world_poses(
    samples: Samples, node: Node, piece: Piece, first: int, *, follows: bool
) -> Floats:
    """(frames or 1, 4, 4). One that does not follow starts where its object is as it appears."""
    world, poses = samples.world[node], np.array(list(piece.poses.values()))
    if not follows:
        return world[min(first, len(world) - 1)] @ poses[:1]
    if len(poses) > 1:
        held = np.searchsorted(list(piece.poses), np.arange(len(samples.frames)), "right") - 1
        poses = interpolate_rows(poses[held.clip(0)], np.arange(samples.count) / samples.steps)
    return world @ poses


def _with_attributes(samples: Samples, node: Node, piece: Piece, body: Body3, first: int) -> Body3:
    settings = tumble_of(node.obj).body
    added, spin = (None, None) if piece.motion is None else piece.motion
    if spin is not None:
        body = replace(body, angular_velocity=body.angular_velocity + spin)
    if (velocity := _attribute(node.obj, piece, settings.velocity_attribute, 3)) is not None:
        world = samples.world[node]
        added = velocity @ matrices.unit(world[min(first, len(world) - 1), :3, :3].T)
    if added is not None:
        body = replace(body, velocity=np.array(body.velocity) + added * samples.metres)
    # Instances that never had the attribute get a zero when they are joined to others.
    density = _attribute(node.obj, piece, settings.density_attribute)
    if density is not None and density[0] > 0:
        body = replace(body, mass=None, density=float(density[0]))
    return body


def _attribute(obj: Object, piece: Piece, name: str, width: int = 1) -> Floats | None:
    value, kind = piece.attributes.get(name), "number" if width == 1 else "vector"
    if value is not None and (len(value) != width or not np.isfinite(value).all()):
        raise SceneError(
            f'The attribute "{name}" of "{obj.name}" must be a finite {kind} for each piece. '
            "Mend it, or name another under Piece Attributes",
            obj,
        )
    return value

"""The wireframes of bodies, ragdolls, vehicles, characters and glue."""

from dataclasses import replace
from typing import cast

import numpy as np
from bpy.types import Object

from ...solver import Collider3, Glue, Shape3, starting_bonds
from ...solver.algebra.arrays import Floats
from ...solver.compiling import provider
from ...solver.rigs.vehicles.assembly import TRAVEL
from ...solver.shots.recording import State
from ...solver.world.entity_definition import EntityDefinition
from ..authoring.vehicles.model import axes_of
from ..authoring.vehicles.tracks import road_wheels
from ..blender import matrices
from ..blender.matrices import transform
from ..capture.characters.build import add_character, up_in
from ..capture.characters.dimensions import CharacterSize, measure_character
from ..capture.colliders.primitives import FittedShape
from ..capture.nodes import MovingNodes, Node, world_of
from ..capture.pieces.reading import is_in_pieces, standing_pieces
from ..capture.ragdolls.animated_colliders import add_animated_shapes
from ..capture.ragdolls.build import add_part_joint, add_ragdoll
from ..capture.ragdolls.props import add_props
from ..capture.shot_builder import ShotBuilder
from ..capture.vehicles.build import mount_wheels
from ..capture.vehicles.wheels import measure_wheel
from ..properties import access
from . import glyphs
from .colliders import collider_lines, projected_collider_lines
from .frame_capture import FrameCapture, body_to_local
from .joints import add_bone_joints, add_pins
from .pieces import pieces_wireframe
from .wireframes import LineSet, VelocityOrigin, Wireframe, anchor_id

_MARK = 0.05
"""The size of a mark, in its body's reaches."""
_BROKEN = 1.02
"""Glued pieces keep their distance exactly, so a bond that is stretched this much has broken."""


def body_wireframe(capture: FrameCapture, objects: list[Object]) -> Wireframe:
    """A body, and then the objects that join its collider."""
    if pieces := standing_pieces(capture.scene, objects[0], capture.depsgraph):
        return pieces_wireframe(capture, objects[0], pieces)
    return _wireframe(capture, capture.builder(objects, world_of), objects)


def ragdoll_wireframe(capture: FrameCapture, objects: list[Object]) -> Wireframe:
    """An armature, and then the colliders that ride on its parts."""
    armature, builder = objects[0], capture.builder(objects, world_of)
    ragdoll = builder.ragdolls[armature]
    if capture.skips_props:
        for name in ragdoll.hierarchy.parts:
            add_part_joint(builder, ragdoll, Node(armature, name))
    else:
        add_ragdoll(builder, armature)
    add_animated_shapes(builder, armature)
    first_prop, joints = len(builder.nodes), builder.shot.joints[:]
    if not capture.skips_props:
        add_props(builder, armature, capture.depsgraph)
    wireframe = _wireframe(capture, builder, objects, first_prop)
    add_bone_joints(wireframe, builder, joints, capture.settings.joint_scale)
    add_pins(wireframe, armature, capture.settings.joint_scale)
    return wireframe


def vehicle_wireframe(capture: FrameCapture, objects: list[Object]) -> Wireframe:
    """A chassis, and then its wheels and the compound children of both."""
    chassis, builder = Node(objects[0]), capture.builder(objects, capture.starts)
    wheels = [Node(obj) for obj in objects[1:] if access.is_wheel(obj) and access.is_active(obj)]
    start, axes = builder.samples.start(chassis), axes_of(chassis.obj)
    discs = []
    for node in wheels:  # A mesh is read where it is now, spun and steered.
        back = capture.starts(node) @ matrices.inverse(world_of(node))
        _, left, up = matrices.unit(axes @ start[:3, :3].T @ back[:3, :3])
        disc = measure_wheel(node.obj, left, up, capture.depsgraph)
        centre, axis = transform(back, disc.centre), matrices.unit(back[:3, :3] @ disc.axis)
        discs.append(replace(disc, centre=centre, axis=axis))
    travel = mount_wheels(builder, chassis.obj, discs)[0].travel if discs else None
    wireframe, metres = _wireframe(capture, builder, objects), builder.samples.metres
    is_tracked = discs and access.tumble_of(chassis.obj).vehicle.preset == "TRACKED"
    sprung = road_wheels(discs, start[:3, :3] @ axes[2]) if is_tracked else discs
    for node, disc in zip(wheels, discs, strict=True):
        radius, tyre = disc.radius * metres, _collider_of(builder, node)
        reach = TRAVEL * radius if travel is None else travel
        lines = transform(glyphs.along(axes[2]), glyphs.travel(-reach, reach, 0.2 * radius))
        lines += transform(matrices.inverse(start), disc.centre * metres)
        lines = transform(body_to_local(builder, chassis), lines)
        line_set, key = _line_set("travel", lines, chassis, chassis.obj), anchor_id(node)
        if disc in sprung:
            wireframe.line_sets.append(line_set._replace(owner=node.obj.session_uid))
        fitted = FittedShape(cast(Shape3, tyre.shape), tyre.offset, tyre.rotation)
        wireframe.fits[key] = wireframe.fits[key]._replace(fitted=fitted)
    return wireframe


def character_wireframe(capture: FrameCapture, objects: list[Object]) -> Wireframe:
    """Its capsule, and an arrow at its feet for the way that it faces."""
    obj, node = objects[0], Node(objects[0])
    builder, size = capture.builder([], capture.starts, read=[obj]), _starting_size(capture, obj)
    add_character(builder, obj, capture.depsgraph, size=size)
    turn = builder.samples.start(node)[:3, :3]
    capsule = projected_collider_lines(_collider_of(builder, node), turn, capture.shapes.plane)
    capsule = transform(body_to_local(builder, node), capsule)
    arrow = size.feet + glyphs.arrow(2 * size.radius * size.forward, size.radius)
    lines = np.concatenate([capsule, transform(matrices.inverse(capture.starts(node)), arrow)])
    return Wireframe([_line_set("colliders", lines, node, obj)], {anchor_id(node): State.AWAKE})


def _starting_size(capture: FrameCapture, obj: Object) -> CharacterSize:
    """A bake measures the first frame's pose, and by now it may be crouching or lying."""
    now = world_of(Node(obj))
    known = None if capture.starts.is_now else capture.character_sizes.get(obj.session_uid)
    if known is None or not np.allclose(matrices.scales(known[1]), matrices.scales(now), 1e-3):
        known = measure_character(obj, up_in(capture.scene), capture.depsgraph), now
        capture.character_sizes[obj.session_uid] = known
    size, then = known
    back = capture.starts(Node(obj)) @ matrices.inverse(then)
    return size._replace(feet=transform(back, size.feet), forward=back[:3, :3] @ size.forward)


def glue_wireframe(capture: FrameCapture, objects: list[Object]) -> Wireframe:
    """The bodies of one group, with their compound children."""
    if provider.is_compiling():  # A wall would take many seconds.
        return Wireframe()
    objects = [obj for obj in objects if not is_in_pieces(capture.scene, obj, capture.depsgraph)]
    builder, line_sets = capture.builder(objects, capture.starts), []
    glues, bodies = (
        [access.tumble_of(obj).glue for obj, _ in builder.simulated],
        builder.shot.bodies,
    )
    gap = max((each.gap * builder.samples.metres for each in glues if each.use_gap), default=None)
    centres = [
        transform(
            body_to_local(builder, node), EntityDefinition.of(each.collider, each.body).centre
        )
        for node, each in zip(builder.nodes, bodies, strict=True)
    ]
    for pair in starting_bonds(builder.shot, Glue(range(len(centres)), gap=gap)).tolist():
        a, b = sorted(pair, key=lambda index: bodies[index].body is None)
        near, far = builder.nodes[a], builder.nodes[b]
        start, end = transform(capture.starts(near), centres[a]), centres[b]
        if bodies[b].body is None:  # The middle of a floor may be anywhere, so go to its bounds.
            lines = collider_lines(_collider_of(builder, far))
            lines = transform(body_to_local(builder, far), lines)
            end = transform(matrices.inverse(capture.starts(far)), start)
            end = np.clip(end, lines.min((0, 1)), lines.max((0, 1)))
        length = float(np.linalg.norm(transform(capture.starts(far), end) - start))
        bond = _line_set("glue", np.array([[centres[a], end]]), near, far.obj)
        line_sets.append(bond._replace(far=anchor_id(far), longest=_BROKEN * length))
    return Wireframe(line_sets)


def _wireframe(
    capture: FrameCapture, builder: ShotBuilder, objects: list[Object], first_prop: float = np.inf
) -> Wireframe:
    """The builder's colliders, and but for props their centres of mass and starting velocity."""
    members, fits = [obj.session_uid for obj in objects], capture.shapes.fits
    fits = {(uid, ""): fits[uid, ""] for uid in members if (uid, "") in fits}
    wireframe, metres = Wireframe(fits=fits, members=members), builder.samples.metres
    for index, (node, entry) in enumerate(zip(builder.nodes, builder.shot.bodies, strict=True)):
        collider, body, key = entry.collider, entry.body, anchor_id(node)
        if collider is None or not (node.bone or access.tumble_of(node.obj).body.enabled):
            continue
        # A prop may have the frame of another bone than its part's.
        turn = matrices.from_quaternions(np.array(entry.rotation))
        frame = matrices.compose(turn, np.array(entry.position))
        to_own = (
            body_to_local(builder, node) @ matrices.inverse(builder.samples.start(node)) @ frame
        )
        lines = projected_collider_lines(collider, turn, capture.shapes.plane)
        layer = "triggers" if collider.trigger or collider.fluid_density else "colliders"
        outline = _line_set(layer, transform(to_own, lines), node, objects[0])
        if collider.collides:
            wireframe.line_sets.append(outline)
        if index >= first_prop:
            continue
        moves = node in MovingNodes() if body is None else not body.frozen
        wireframe.states[key] = State.AWAKE if moves else State.STATIC
        if body is None:
            continue
        if body.start_asleep:
            wireframe.starts_asleep.append(key)
        centre = transform(to_own, EntityDefinition.of(collider, body).centre)
        reach = float(np.linalg.norm(np.ptp(lines, axis=(0, 1)))) / 2 / metres
        mark = _at(outline, "centers", centre, glyphs.diamond(_MARK * reach))
        wireframe.line_sets.append(mark._replace(part=key if node.bone else None))
        if index == 0:
            drive, seconds = _start_drive(node.obj, turn), capture.settings.arrow_time
            wireframe.velocity_origin = VelocityOrigin(key, centre, drive)
            arrow = glyphs.arrow((np.array(body.velocity) / metres + drive) * seconds, reach / 2)
            curl = glyphs.curl(np.array(body.angular_velocity) * seconds, 1.1 * reach)
            if len(arrows := np.concatenate([arrow, curl])):
                wireframe.line_sets.append(_at(outline, "velocities", centre, arrows))
    return wireframe


def _collider_of(builder: ShotBuilder, node: Node) -> Collider3:
    return cast(Collider3, builder.shot.bodies[builder.indices[node]].collider)


def _line_set(layer: str, lines: Floats, node: Node, related: Object) -> LineSet:
    return LineSet(layer, lines, anchor_id(node), node.obj.session_uid, (related.session_uid, 0))


def _at(like: LineSet, layer: str, point: Floats, lines: Floats) -> LineSet:
    """Lines that move with a point, but do not turn."""
    return like._replace(layer=layer, lines=np.broadcast_to(point, lines.shape), shift=lines)


def _start_drive(obj: Object, turn: Floats) -> Floats:
    if not access.is_vehicle(obj):
        return np.zeros(3)
    return turn @ axes_of(obj)[0] * access.tumble_of(obj).vehicle.start_speed

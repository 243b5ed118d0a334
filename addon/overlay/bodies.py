"""The wireframes of bodies, ragdolls, vehicles, characters and glue."""

from dataclasses import replace
from typing import cast

import numpy as np
from bpy.types import Object

from ...solver import Glue, Shape3, ShotBody, starting_bonds
from ...solver.algebra.arrays import Floats
from ...solver.compiling import provider
from ...solver.rigs.vehicles.assembly import TRAVEL
from ...solver.shots.recording import State
from ...solver.world.entity_definition import EntityDefinition
from ..blender import matrices
from ..capture.characters.build import add_character, up_in
from ..capture.characters.dimensions import CharacterSize, measure_character
from ..capture.colliders.primitives import FittedShape
from ..capture.nodes import MovingNodes, Node
from ..capture.ragdolls.build import add_part_joint, add_ragdoll
from ..capture.ragdolls.props import add_props
from ..capture.shot_builder import ShotBuilder
from ..capture.vehicles.build import axes_of, mount_wheels
from ..capture.vehicles.wheels import measure_wheel
from ..properties import access
from . import glyphs
from .colliders import collider_lines, projected_collider_lines
from .frame_capture import FrameCapture, body_to_local
from .joints import add_bone_joints
from .start_poses import world_of
from .wireframes import BodyStatus, ColliderFit, LineSet, VelocityOrigin, Wireframe, anchor_id

_MARK = 0.05
"""The size of a mark, in its body's reaches."""
_PARTED = 1.02
"""Glued pieces keep their distance exactly, so a bond that is stretched this much has broken."""


def body_wireframe(drafter: FrameCapture, objects: list[Object]) -> Wireframe:
    """A body, and then the objects that join its collider."""
    builder = drafter.builder(objects, world_of)
    return _wireframe(drafter, builder, objects)


def ragdoll_wireframe(drafter: FrameCapture, objects: list[Object]) -> Wireframe:
    """An armature, and then the colliders that ride on its parts."""
    armature, builder = objects[0], drafter.builder(objects, world_of)
    figure = builder.ragdolls[armature]
    if drafter.is_hasty:
        for name in figure.hierarchy.parts:
            add_part_joint(builder, figure, Node(armature, name))
    else:
        add_ragdoll(builder, armature)
    parts, joints = len(builder.nodes), builder.shot.joints[:]
    if not drafter.is_hasty:
        add_props(builder, armature, drafter.depsgraph)
    sketch = _wireframe(drafter, builder, objects, parts)
    add_bone_joints(sketch, builder, joints, drafter.settings.joint_scale)
    return sketch


def vehicle_wireframe(drafter: FrameCapture, objects: list[Object]) -> Wireframe:
    """A chassis, and then its wheels and the parts of both."""
    chassis, builder = Node(objects[0]), drafter.builder(objects, drafter.starts)
    wheels = [Node(obj) for obj in objects[1:] if access.is_wheel(obj) and access.is_active(obj)]
    start, axes = builder.samples.start(chassis), axes_of(chassis.obj)
    discs = []
    for node in wheels:  # A mesh is read where it is now, spun and steered.
        back = drafter.starts(node) @ matrices.inverse(world_of(node))
        _, left, up = matrices.unit(axes @ start[:3, :3].T @ back[:3, :3])
        disc = measure_wheel(node.obj, left, up, drafter.depsgraph)
        centre, axis = glyphs.placed(back, disc.centre), matrices.unit(back[:3, :3] @ disc.axis)
        discs.append(replace(disc, centre=centre, axis=axis))
    spec = mount_wheels(builder, chassis.obj, discs)[0] if discs else None
    sketch, metres = _wireframe(drafter, builder, objects), builder.samples.metres
    for node, disc in zip(wheels, discs, strict=True):
        radius, tyre = disc.radius * metres, builder.shot.bodies[builder.indices[node]].collider
        assert spec is not None
        assert tyre is not None
        reach = TRAVEL * radius if spec.travel is None else spec.travel
        lines = glyphs.placed(glyphs.along(axes[2]), glyphs.travel(-reach, reach, 0.2 * radius))
        lines += glyphs.placed(matrices.inverse(start), disc.centre * metres)
        lines, kin = (
            glyphs.placed(body_to_local(builder, chassis), lines),
            (chassis.obj.session_uid, 0),
        )
        sketch.strokes.append(
            LineSet("travel", lines, anchor_id(chassis), node.obj.session_uid, kin)
        )
        fit = FittedShape(cast(Shape3, tyre.shape), tyre.offset, tyre.rotation)
        sketch.bulks[anchor_id(node)] = sketch.bulks[anchor_id(node)]._replace(fit=fit)
    return sketch


def glue_wireframe(drafter: FrameCapture, objects: list[Object]) -> Wireframe:
    """The bodies of one group, with their parts."""
    if provider.is_compiling():  # A wall would take many seconds.
        return Wireframe()
    builder, sketch = drafter.builder(objects, drafter.starts), Wireframe()
    glues = [access.tumble_of(node.obj).glue for node in builder.simulated]
    gap = max((each.gap * builder.samples.metres for each in glues if each.use_gap), default=None)
    centres = [
        glyphs.placed(
            body_to_local(builder, node), EntityDefinition.of(entry.collider, entry.body).centre
        )
        for node, entry in zip(builder.nodes, builder.shot.bodies, strict=True)
    ]
    for pair in starting_bonds(builder.shot, Glue(range(len(centres)), gap=gap)).tolist():
        a, b = sorted(pair, key=lambda index: builder.shot.bodies[index].body is None)
        near, far = builder.nodes[a], builder.nodes[b]
        start, end = glyphs.placed(drafter.starts(near), centres[a]), centres[b]
        if builder.shot.bodies[b].body is None:  # The middle of a floor may be anywhere.
            end = _nearest(
                builder, far, glyphs.placed(matrices.inverse(drafter.starts(far)), start)
            )
        length = float(np.linalg.norm(glyphs.placed(drafter.starts(far), end) - start))
        stroke = LineSet(
            "glue", np.array([[centres[a], end]]), anchor_id(near), near.obj.session_uid
        )
        kin = (far.obj.session_uid, 0)
        sketch.strokes.append(
            stroke._replace(kin=kin, far=anchor_id(far), longest=_PARTED * length)
        )
    return sketch


def _nearest(builder: ShotBuilder, node: Node, point: Floats) -> Floats:
    """Within the bounds of a node's collider, in its own coordinates."""
    collider = builder.shot.bodies[builder.indices[node]].collider
    assert collider is not None
    lines = glyphs.placed(body_to_local(builder, node), collider_lines(collider))
    return np.clip(point, lines.min((0, 1)), lines.max((0, 1)))


def _wireframe(
    drafter: FrameCapture, builder: ShotBuilder, objects: list[Object], parts: int = -1
) -> Wireframe:
    """The draft's bodies after its `parts` are props."""
    keys = [anchor_id(Node(obj)) for obj in objects]
    bulks: dict = drafter.shapes.bulks
    sketch = Wireframe(
        bulks={key: bulks[key] for key in keys if isinstance(bulks.get(key), ColliderFit)}
    )
    sketch.members, kin = [key[0] for key in keys], (objects[0].session_uid, 0)
    for index, (node, entry) in enumerate(zip(builder.nodes, builder.shot.bodies, strict=True)):
        if entry.collider is None or not _is_present(node):
            continue
        # A prop may have the frame of another bone than its part's.
        turn = matrices.from_quaternions(np.array(entry.rotation))
        frame = matrices.compose(turn, np.array(entry.position))
        to_own = (
            body_to_local(builder, node) @ matrices.inverse(builder.samples.start(node)) @ frame
        )
        lines = projected_collider_lines(entry.collider, turn, drafter.shapes.plane)
        stroke = LineSet(
            "colliders", glyphs.placed(to_own, lines), anchor_id(node), anchor_id(node)[0], kin
        )
        if entry.collider.collides:
            sketch.strokes.append(
                stroke._replace(layer="triggers") if entry.collider.trigger else stroke
            )
        if 0 <= parts <= index:
            continue
        if entry.body is None:
            sketch.bodies[anchor_id(node)] = BodyStatus(
                None, State.AWAKE if node in MovingNodes() else State.STATIC
            )
            continue
        centre = glyphs.placed(to_own, EntityDefinition.of(entry.collider, entry.body).centre)
        state = State.STATIC if entry.body.frozen else State.AWAKE
        sketch.bodies[anchor_id(node)] = BodyStatus(centre, state, entry.body.start_asleep)
        reach = float(np.linalg.norm(np.ptp(lines, axis=(0, 1)))) / 2 / builder.samples.metres
        sketch.strokes.append(_at(stroke, "centers", centre, glyphs.diamond(_MARK * reach)))
        if index == 0:
            sketch.launch = VelocityOrigin(
                anchor_id(node), centre, drive := _drive(node.obj, entry)
            )
            velocity = np.array(entry.body.velocity) / builder.samples.metres + drive
            seconds, spin = drafter.settings.arrow_time, np.array(entry.body.angular_velocity)
            arrow = glyphs.arrow(velocity * seconds, reach / 2)
            arrows = np.concatenate([arrow, glyphs.curl(spin * seconds, 1.1 * reach)])
            sketch.strokes += [_at(stroke, "velocities", centre, arrows)] if len(arrows) else []
    return sketch


def _is_present(node: Node) -> bool:
    return bool(node.bone) or access.tumble_of(node.obj).body.enabled


def _at(like: LineSet, layer: str, point: Floats, lines: Floats) -> LineSet:
    return like._replace(layer=layer, lines=np.broadcast_to(point, lines.shape), shift=lines)


def _drive(obj: Object, entry: ShotBody) -> Floats:
    if not access.is_vehicle(obj):
        return np.zeros(3)
    forward = matrices.from_quaternions(np.array(entry.rotation)) @ axes_of(obj)[0]
    return forward * access.tumble_of(obj).vehicle.start_speed


_standing: dict[int, tuple[CharacterSize, Floats]] = {}
"""By `session_uid`: each as it was last seen on the first frame, and its matrix then."""


def character_wireframe(drafter: FrameCapture, objects: list[Object]) -> Wireframe:
    obj, node = objects[0], Node(objects[0])
    builder, build = drafter.builder([], drafter.starts, read=[obj]), _build(drafter, obj)
    add_character(builder, obj, drafter.depsgraph, build=build)
    collider, start = builder.shot.bodies[0].collider, builder.samples.start(node)
    assert collider is not None
    to_own, key = body_to_local(builder, node), anchor_id(node)
    capsule = glyphs.placed(
        to_own, projected_collider_lines(collider, start[:3, :3], drafter.shapes.plane)
    )
    arrow = build.feet + glyphs.arrow(2 * build.radius * build.forward, build.radius)
    lines = np.concatenate([capsule, glyphs.placed(matrices.inverse(drafter.starts(node)), arrow)])
    sketch = Wireframe(members=[key[0]])
    sketch.strokes.append(LineSet("colliders", lines, key, key[0], (key[0], 0)))
    sketch.bodies[key] = BodyStatus(glyphs.placed(to_own, np.array(collider.offset)), State.AWAKE)
    return sketch


def forget_characters() -> None:
    _standing.clear()


def _build(drafter: FrameCapture, obj: Object) -> CharacterSize:
    """A bake measures the first frame's pose, and by now it may be crouching or lying."""
    now = world_of(Node(obj))
    known = _standing.get(obj.session_uid) if not drafter.starts.is_now else None
    if known is None or not np.allclose(matrices.scales(known[1]), matrices.scales(now), 1e-3):
        known = measure_character(obj, up_in(drafter.scene), drafter.depsgraph), now
        _standing[obj.session_uid] = known
    build, then = known
    back = drafter.starts(Node(obj)) @ matrices.inverse(then)
    return build._replace(
        feet=matrices.transform(back, build.feet), forward=back[:3, :3] @ build.forward
    )

"""Sketch bodies, ragdolls, vehicles and glue."""

from dataclasses import replace
from typing import cast

import numpy as np
from bpy.types import Object

from ...solver import Glue, Shape3, ShotBody, starting_bonds
from ...solver.algebra.arrays import Floats
from ...solver.compiling import provider
from ...solver.rigs.vehicles.assembly import TRAVEL
from ...solver.shots.recording import State
from ...solver.world.blueprint import Blueprint
from ..basics import matrices
from ..capture.draft import Draft
from ..capture.nodes import Movers, Node
from ..capture.primitives import Fit
from ..capture.props import add_props
from ..capture.ragdoll_joints import add_part_joint
from ..capture.ragdolls import add_rig
from ..capture.vehicles import axes_of, mount_wheels
from ..capture.wheels import measure
from ..properties import access
from . import glyphs
from .drafts import Drafter, inward
from .joints import add_bone_joints
from .outlines import outline
from .silhouettes import seen_outline
from .starts import world_of
from .strokes import Body, Bulk, Launch, Sketch, Stroke, key_of

_MARK = 0.05
"""The size of a mark, in its body's reaches."""
_PARTED = 1.02
"""Glued pieces keep their distance exactly, so a bond that is stretched this much has broken."""


def sketch_body(drafter: Drafter, objects: list[Object]) -> Sketch:
    """A body, and then the objects that join its collider."""
    draft = drafter.draft(objects, world_of)
    return _sketch(drafter, draft, objects)


def sketch_ragdoll(drafter: Drafter, objects: list[Object]) -> Sketch:
    """An armature, and then the colliders that ride on its parts."""
    armature, draft = objects[0], drafter.draft(objects, world_of)
    figure = draft.figures[armature]
    if drafter.is_hasty:
        for name in figure.anatomy.parts:
            add_part_joint(draft, figure, Node(armature, name))
    else:
        add_rig(draft, armature)
    parts, joints = len(draft.nodes), draft.shot.joints[:]
    if not drafter.is_hasty:
        add_props(draft, armature, draft.shot.rigs[0], drafter.depsgraph)
    sketch = _sketch(drafter, draft, objects, parts)
    add_bone_joints(sketch, draft, joints, drafter.settings.joint_scale)
    return sketch


def sketch_vehicle(drafter: Drafter, objects: list[Object]) -> Sketch:
    """A chassis, and then its wheels and the parts of both."""
    chassis, draft = Node(objects[0]), drafter.draft(objects, drafter.starts)
    wheels = [Node(obj) for obj in objects[1:] if access.is_wheel(obj) and access.is_active(obj)]
    start, axes = draft.samples.start(chassis), axes_of(chassis.obj)
    discs = []
    for node in wheels:  # A mesh is read where it is now, spun and steered.
        back = drafter.starts(node) @ matrices.inverse(world_of(node))
        _, left, up = matrices.unit(axes @ start[:3, :3].T @ back[:3, :3])
        disc = measure(node.obj, left, up, drafter.depsgraph)
        centre, axis = glyphs.placed(back, disc.centre), matrices.unit(back[:3, :3] @ disc.axis)
        discs.append(replace(disc, centre=centre, axis=axis))
    spec = mount_wheels(draft, chassis.obj, discs)[0] if discs else None
    sketch, metres = _sketch(drafter, draft, objects), draft.samples.metres
    for node, disc in zip(wheels, discs, strict=True):
        radius, tyre = disc.radius * metres, draft.shot.bodies[draft.indices[node]].collider
        assert spec is not None
        assert tyre is not None
        reach = TRAVEL * radius if spec.travel is None else spec.travel
        lines = glyphs.placed(glyphs.along(axes[2]), glyphs.travel(-reach, reach, 0.2 * radius))
        lines += glyphs.placed(matrices.inverse(start), disc.centre * metres)
        lines, kin = glyphs.placed(inward(draft, chassis), lines), (chassis.obj.session_uid, 0)
        sketch.strokes.append(Stroke("travel", lines, key_of(chassis), node.obj.session_uid, kin))
        fit = Fit(cast(Shape3, tyre.shape), tyre.offset, tyre.rotation)
        sketch.bulks[key_of(node)] = sketch.bulks[key_of(node)]._replace(fit=fit)
    return sketch


def sketch_glue(drafter: Drafter, objects: list[Object]) -> Sketch:
    """The bodies of one group, with their parts."""
    if provider.is_compiling():  # A wall would take many seconds.
        return Sketch()
    draft, sketch = drafter.draft(objects, drafter.starts), Sketch()
    glues = [access.tumble_of(node.obj).glue for node in draft.simulated]
    gap = max((each.gap * draft.samples.metres for each in glues if each.use_gap), default=None)
    centres = [
        glyphs.placed(inward(draft, node), Blueprint.of(entry.collider, entry.body).centre)
        for node, entry in zip(draft.nodes, draft.shot.bodies, strict=True)
    ]
    for pair in starting_bonds(draft.shot, Glue(range(len(centres)), gap=gap)).tolist():
        a, b = sorted(pair, key=lambda index: draft.shot.bodies[index].body is None)
        near, far = draft.nodes[a], draft.nodes[b]
        start, end = glyphs.placed(drafter.starts(near), centres[a]), centres[b]
        if draft.shot.bodies[b].body is None:  # The middle of a floor may be anywhere.
            end = _nearest(draft, far, glyphs.placed(matrices.inverse(drafter.starts(far)), start))
        length = float(np.linalg.norm(glyphs.placed(drafter.starts(far), end) - start))
        stroke = Stroke("glue", np.array([[centres[a], end]]), key_of(near), near.obj.session_uid)
        kin = (far.obj.session_uid, 0)
        sketch.strokes.append(stroke._replace(kin=kin, far=key_of(far), longest=_PARTED * length))
    return sketch


def _nearest(draft: Draft, node: Node, point: Floats) -> Floats:
    """Within the bounds of a node's collider, in its own coordinates."""
    collider = draft.shot.bodies[draft.indices[node]].collider
    assert collider is not None
    lines = glyphs.placed(inward(draft, node), outline(collider))
    return np.clip(point, lines.min((0, 1)), lines.max((0, 1)))


def _sketch(drafter: Drafter, draft: Draft, objects: list[Object], parts: int = -1) -> Sketch:
    """The draft's bodies after its `parts` are props."""
    keys = [key_of(Node(obj)) for obj in objects]
    bulks: dict = drafter.shapes.bulks
    sketch = Sketch(bulks={key: bulks[key] for key in keys if isinstance(bulks.get(key), Bulk)})
    sketch.members, kin = [key[0] for key in keys], (objects[0].session_uid, 0)
    for index, (node, entry) in enumerate(zip(draft.nodes, draft.shot.bodies, strict=True)):
        if entry.collider is None or not _is_present(node):
            continue
        # A prop may have the frame of another bone than its part's.
        turn = matrices.from_quaternions(np.array(entry.rotation))
        frame = matrices.compose(turn, np.array(entry.position))
        to_own = inward(draft, node) @ matrices.inverse(draft.samples.start(node)) @ frame
        lines = seen_outline(entry.collider, turn, drafter.shapes.plane)
        stroke = Stroke(
            "colliders", glyphs.placed(to_own, lines), key_of(node), key_of(node)[0], kin
        )
        if entry.collider.collides:
            sketch.strokes.append(
                stroke._replace(layer="triggers") if entry.collider.trigger else stroke
            )
        if 0 <= parts <= index:
            continue
        if entry.body is None:
            sketch.bodies[key_of(node)] = Body(
                None, State.AWAKE if node in Movers() else State.STATIC
            )
            continue
        centre = glyphs.placed(to_own, Blueprint.of(entry.collider, entry.body).centre)
        state = State.STATIC if entry.body.frozen else State.AWAKE
        sketch.bodies[key_of(node)] = Body(centre, state, entry.body.start_asleep)
        reach = float(np.linalg.norm(np.ptp(lines, axis=(0, 1)))) / 2 / draft.samples.metres
        sketch.strokes.append(_at(stroke, "centers", centre, glyphs.diamond(_MARK * reach)))
        if index == 0:
            sketch.launch = Launch(key_of(node), centre, drive := _drive(node.obj, entry))
            velocity = np.array(entry.body.velocity) / draft.samples.metres + drive
            seconds, spin = drafter.settings.arrow_time, np.array(entry.body.angular_velocity)
            arrow = glyphs.arrow(velocity * seconds, reach / 2)
            arrows = np.concatenate([arrow, glyphs.curl(spin * seconds, 1.1 * reach)])
            sketch.strokes += [_at(stroke, "velocities", centre, arrows)] if len(arrows) else []
    return sketch


def _is_present(node: Node) -> bool:
    return bool(node.bone) or access.tumble_of(node.obj).body.enabled


def _at(like: Stroke, layer: str, point: Floats, lines: Floats) -> Stroke:
    return like._replace(layer=layer, lines=np.broadcast_to(point, lines.shape), shift=lines)


def _drive(obj: Object, entry: ShotBody) -> Floats:
    if not access.is_vehicle(obj):
        return np.zeros(3)
    forward = matrices.from_quaternions(np.array(entry.rotation)) @ axes_of(obj)[0]
    return forward * access.tumble_of(obj).vehicle.start_speed

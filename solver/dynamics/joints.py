"""Add joints to a world, change them, measure them and break them."""

from __future__ import annotations

import math

from ..algebra import tolerances as tol
from ..algebra.vec import Vec, greater, lesser
from ..compiling import Table, entry, inline, kernel, record
from ..joints.coordinates import JointPose, is_angular, joint_pose, value_of
from ..joints.rows import Coordinate, Role
from .bodies import wake
from .constraints import Block
from .machine_joints import remember
from .state import Joint, JointRow, JointSettings, State, anchors_of, step_end
from .step_context import Island


@record
class JointUpdate:
    """What a joint is to become."""

    settings: JointSettings
    rows: Table[JointRow]


@entry
def append_joint(state: State, a: int, b: int) -> int:
    """It has no rows yet, and is not enabled."""
    joint, index = state.joints.append(), len(state.joints) - 1
    joint.a, joint.b = a, b
    if a >= 0:
        joint.following_a, state.bodies[a].first_joint = state.bodies[a].first_joint, 2 * index
    if b >= 0:
        joint.following_b, state.bodies[b].first_joint = state.bodies[b].first_joint, 2 * index + 1
    for side in range(2):
        if (b if side else a) >= 0:  # A swing that begins with a long step loses speed in it.
            state.bodies[b if side else a].pace = math.inf
    return index


@entry
def change_joint(state: State, index: int, update: JointUpdate) -> None:
    """Rows that it had before keep their state."""
    joint, rows = state.joints[index], state.joint_rows
    for number in range(len(update.rows)):
        new = update.rows[number]
        new.force, new.last_rate, new.room = 0.0, 0.0, 0.0
        new.excess = math.inf if update.settings.tolerant else 0.0
        for place in range(joint.first_row, joint.first_row + joint.row_count):
            old = rows[place]
            if old.coordinate == new.coordinate and old.role == new.role:
                new.force = old.force
                new.last_rate = old.last_rate
                new.excess = old.excess
                new.room = old.room
    if len(update.rows) > joint.row_room:
        joint.first_row, joint.row_room = len(rows), len(update.rows)
        rows.resize(len(rows) + len(update.rows))
    joint.row_count, before = len(update.rows), prevents_collision(joint)
    for number in range(joint.row_count):
        rows[joint.first_row + number] = update.rows[number]
    joint.settings = update.settings
    joint.settings.enabled &= not joint.broken
    if not joint.settings.enabled:
        joint.force, joint.torque, joint.tension, joint.is_engaged = 0.0, 0.0, 0.0, False
    if state.time:
        wake(state, joint.a)
        wake(state, joint.b)
    state.filters += int(prevents_collision(joint) != before)


@inline
def prevents_collision(joint: Joint) -> bool:
    """Whether it keeps its two bodies from colliding."""
    return joint.settings.enabled and not joint.settings.collide


@kernel
def measure(state: State, joint: Joint) -> JointPose:
    on_a, on_b = anchors_of(state, joint)
    a = state.bodies[joint.a]
    b = state.bodies[joint.b]
    return joint_pose(
        a.rotation * joint.settings.frame_a, b.rotation * joint.settings.frame_b, on_b - on_a
    )


@entry
def coordinate_of(state: State, index: int, coordinate: int) -> float:
    joint = state.joints[index]
    if joint.curve.steps and coordinate == Coordinate.OFFSET_Z:
        remember(state, joint, 0.0)
        return joint.curve.travel
    return value_of(measure(state, joint), coordinate, joint.turns)


@kernel
def planned_load(state: State, island: Island, block: Block, with_motors: bool) -> Vec:
    """The joint's mean force and torque over the planned step, and the force along a distance."""
    joint, force, torque, tension = state.joints[block.source], 0.0, 0.0, 0.0
    for number in range(joint.row_count):
        own = state.joint_rows[joint.first_row + number]
        impulse = island.constraints.rows[block.first + number].impulse
        if with_motors or (own.role != Role.MOTOR and own.role != Role.SERVO):
            if is_angular(own.coordinate):
                torque += impulse * impulse
            else:
                force += impulse * impulse
            is_rope = own.coordinate == Coordinate.DISTANCE or own.coordinate == Coordinate.PULLEY
            tension += abs(impulse) if is_rope else 0.0
    return Vec(math.sqrt(force), math.sqrt(torque), tension) * (1.0 / island.duration)


@kernel
def planned_strain(state: State, island: Island, block: Block) -> tuple[float, float]:
    """Smoothed, so that a blow does the same at any length of step."""
    joint, load = state.joints[block.source], planned_load(state, island, block, False)
    fresh = lesser(island.duration / tol.STRAIN_TIME, 1.0)
    force = joint.strain_force + fresh * (load.x - joint.strain_force)
    return force, joint.strain_torque + fresh * (load.y - joint.strain_torque)


@inline
def is_breakable(joint: Joint) -> bool:
    return joint.settings.break_force < math.inf or joint.settings.break_torque < math.inf


@kernel
def _overload(state: State, island: Island, block: Block) -> float:
    if block.pair >= 0 or not is_breakable(state.joints[block.source]):
        return 0.0
    force, torque = planned_strain(state, island, block)
    settings = state.joints[block.source].settings
    return greater(
        force / (settings.break_force + 1e-300), torque / (settings.break_torque + 1e-300)
    )


@kernel
def break_joints(state: State, island: Island, breakings: int) -> bool:
    """Break the island's most overloaded joints, which may well spare the others."""
    blocks, worst = island.constraints.blocks, 0.0
    for number in range(island.contact_blocks, len(blocks)):
        worst = greater(worst, _overload(state, island, blocks[number]))
    share = 0.95 if breakings < 2 else 0.5 if breakings < tol.CAREFUL_BREAKS else 0.0
    for number in range(island.contact_blocks, len(blocks) if worst > 1.0 else 0):
        block, overload = blocks[number], _overload(state, island, blocks[number])
        if overload > 1.0 and overload >= share * worst:
            joint, event = state.joints[block.source], state.events.breaks.append()
            event.force, event.torque = planned_strain(state, island, block)
            event.time, event.joint = step_end(state, island), block.source
            joint.settings.enabled = False
            joint.broken = True
            joint.force = 0.0
            joint.torque = 0.0
            state.filters += 1
    return worst > 1.0

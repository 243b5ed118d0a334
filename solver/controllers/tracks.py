"""Play a shot's keyed settings into a world."""

from __future__ import annotations

from enum import IntEnum

from ..algebra.vec import ZERO, Spatial, Vec, blend, is_zero, lerp
from ..compiling import Table, kernel, record
from ..dynamics.bodies import (
    refresh,
    set_gravity,
    set_surface,
    set_surface_velocity,
    wake,
    wake_neighbours,
)
from ..dynamics.joints import JointUpdate, change_joint
from ..dynamics.solver_bodies import add_impulse
from ..dynamics.state import JointRow, JointSettings, Mode, State
from .glue.bonds import Glue
from .glue.breaking import set_strengths
from .grabs import Grab, keep_hold
from .timeline import Timeline, around
from .vehicles.state import VehicleTable


class Setting(IntEnum):
    """Those from FORCE on are pushes, which act anew in each tick."""

    GRAVITY = 0
    GRAVITY_SCALE = 1
    LINEAR_DAMPING = 2
    ANGULAR_DAMPING = 3
    FRICTION = 4
    RESTITUTION = 5
    ROLLING_RESISTANCE = 6
    COLLIDES = 7
    FROZEN = 8
    PRESENT = 9
    THROTTLE = 10
    BRAKE = 11
    HANDBRAKE = 12
    STEERING = 13
    SPEED = 14
    FOLLOW_PATH = 15
    BALANCE = 16
    DRIFT_ANGLE = 17
    AIR_CONTROL = 18
    SURFACE_VELOCITY = 19
    FORCE = 20
    TORQUE = 21
    WAKE = 22
    IMPULSE = 23
    ANGULAR_IMPULSE = 24


@record
class Channel:
    setting: int
    index: int
    first: int
    """Of its frames among the values, in which a number is the x of a vector."""
    is_flag: bool
    is_applied: bool
    applied: Vec


@record
class JointKey:
    settings: JointSettings
    first_row: int
    row_count: int


@record
class JointChannel:
    joint: int
    first: int
    """Of its frames among the spans: two keys each, between which its rows change evenly."""
    applied: int = -1
    grab: Grab


@record
class GlueChannel:
    first_bond: int
    end_bond: int
    first: int
    """Of its frames among the strengths, with one for each of its bonds."""


@record
class Keys:
    channels: Table[Channel]
    """With the pushes last, so that a body thawed on this frame feels them."""
    values: Table[Vec]
    joints: Table[JointChannel]
    spans: Table[int]
    joint_keys: Table[JointKey]
    joint_rows: Table[JointRow]
    update: JointUpdate
    glues: Table[GlueChannel]
    strengths: Table[float]
    last_frame: int = -1


@kernel
def apply_keys(
    state: State,
    fleet: VehicleTable,
    glue: Glue,
    keys: Keys,
    timeline: Timeline,
    position: float,
    pushes: bool,
) -> None:
    """For the tick whose middle is on that frame."""
    frame, following, share = around(timeline, position)
    for index in range(len(keys.joints)):
        _change_joint(state, keys, keys.joints[index], frame, share)
    for index in range(len(keys.glues) if frame != keys.last_frame else 0):
        own = keys.glues[index]
        first = own.first + frame * (own.end_bond - own.first_bond)
        set_strengths(state, glue, own.first_bond, own.end_bond, keys.strengths, first)
    for index in range(len(keys.channels)):
        channel = keys.channels[index]
        value = keys.values[channel.first + frame]
        value = (
            value if channel.is_flag else lerp(value, keys.values[channel.first + following], share)
        )
        if channel.setting >= Setting.IMPULSE:
            value = impulse_until(keys, channel, frame)
        if channel.setting >= Setting.FORCE:
            if pushes and not is_zero(value):
                _push(state, channel, value)
        elif not (channel.is_applied and is_zero(value - channel.applied)):
            channel.is_applied, channel.applied = True, value
            if channel.setting == Setting.GRAVITY:
                set_gravity(state, value)
            elif channel.setting == Setting.SURFACE_VELOCITY:
                wake_neighbours(state, channel.index)
                set_surface_velocity(state, channel.index, value)
            elif channel.setting < Setting.THROTTLE:
                _set_on_body(state, channel.index, channel.setting, value.x)
            else:
                _set_on_vehicle(state, fleet, channel.index, channel.setting, value.x)
    if pushes:
        keys.last_frame = frame


@kernel
def impulse_until(keys: Keys, channel: Channel, frame: int) -> Vec:
    """Of the frames up to this one, whose impulses have not been given yet."""
    impulse = ZERO
    for entered in range(keys.last_frame + 1, frame + 1):
        impulse += keys.values[channel.first + entered]
    return impulse


@kernel
def _push(state: State, channel: Channel, value: Vec) -> None:
    body, setting = state.bodies[channel.index], channel.setting
    is_linear = setting == Setting.FORCE or setting == Setting.IMPULSE
    push = Spatial(value, ZERO) if is_linear else Spatial(ZERO, value)
    if setting >= Setting.IMPULSE:
        add_impulse(state, channel.index, push)
    elif body.mode == Mode.DYNAMIC:
        body.load += push * (0.0 if setting == Setting.WAKE else 1.0)
        wake(state, channel.index)


@kernel
def _set_on_body(state: State, index: int, setting: int, number: float) -> None:
    body = state.bodies[index]
    wake_neighbours(state, index)
    if setting == Setting.GRAVITY_SCALE:
        body.gravity_scale = number
    elif setting == Setting.LINEAR_DAMPING:
        body.linear_damping = number
    elif setting == Setting.ANGULAR_DAMPING:
        body.angular_damping = number
    elif setting == Setting.FROZEN:
        body.frozen = number != 0.0
    elif setting == Setting.PRESENT:
        body.present = number != 0.0
    elif setting == Setting.COLLIDES:
        for proxy in range(body.first_proxy, body.first_proxy + body.proxy_count):
            state.colliders.proxies[proxy].collides = number != 0.0
    else:
        friction = number if setting == Setting.FRICTION else -1.0
        restitution = number if setting == Setting.RESTITUTION else -1.0
        set_surface(
            state,
            index,
            friction,
            restitution,
            number if setting == Setting.ROLLING_RESISTANCE else -1.0,
        )
    refresh(state, index)


@kernel
def _set_on_vehicle(
    state: State, fleet: VehicleTable, index: int, setting: int, number: float
) -> None:
    car = fleet.cars[index]
    if setting == Setting.THROTTLE:
        car.throttle = number
    elif setting == Setting.BRAKE:
        car.brake = number
    elif setting == Setting.HANDBRAKE:
        car.handbrake = number
    elif setting == Setting.STEERING:
        car.steering = number
    elif setting == Setting.SPEED:
        car.speed = number
    elif setting == Setting.FOLLOW_PATH:
        car.follow_path = number != 0.0
    elif setting == Setting.DRIFT_ANGLE:
        car.drift_angle = number
    elif setting == Setting.AIR_CONTROL:
        car.air_control = number
    else:
        car.balance = number
    if state.time:
        wake(state, car.chassis)


@kernel
def _change_joint(
    state: State, keys: Keys, channel: JointChannel, frame: int, share: float
) -> None:
    start, end = keys.spans[channel.first + 2 * frame], keys.spans[channel.first + 2 * frame + 1]
    if start == end == channel.applied:
        return
    a, b, update = keys.joint_keys[start], keys.joint_keys[end], keys.update
    channel.applied, update.settings = start if start == end else -1, a.settings
    update.settings.break_force = blend(a.settings.break_force, b.settings.break_force, share)
    update.settings.break_torque = blend(a.settings.break_torque, b.settings.break_torque, share)
    update.rows.clear()
    for number in range(a.row_count):
        update.rows.push(keys.joint_rows[a.first_row + number])
        row, later = update.rows[number], keys.joint_rows[b.first_row + number]
        row.target = blend(row.target, later.target, share)
        row.speed = blend(row.speed, later.speed, share)
        row.strength = blend(row.strength, later.strength, share)
        row.damping = blend(row.damping, later.damping, share)
        row.stiffness = blend(row.stiffness, later.stiffness, share)
        row.ratio = blend(row.ratio, later.ratio, share)
    keep_hold(state, channel.joint, channel.grab, update)
    change_joint(state, channel.joint, update)

"""The whole state of a world. A copy of it goes on exactly as the original does."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import Annotated

from ..algebra import tolerances as tol
from ..algebra.vec import (
    AXES,
    IDENTITY,
    ONES,
    Mat,
    Pose,
    Quat,
    Spatial,
    Vec,
    combine,
    dot,
    is_zero,
    reject,
)
from ..collision.broad_phase import Colliders, Proxy
from ..collision.manifolds import ManifoldBuilder
from ..collision.queries import Query
from ..compiling import SHARED, Table, Team, inline, record
from ..compiling.parallel_for import Atomic
from .step_context import Contact, Island, Schedule

WORLD = -1
"""The bodies' blank row: a static body at the origin."""


class Mode(IntEnum):
    STATIC = 0
    KINEMATIC = 1
    DYNAMIC = 2
    ABSENT = 3


@record
class BodyStep:
    """A body's way through its last step."""

    body: int
    start: float
    """Seconds into the tick."""
    duration: float
    position: Vec
    rotation: Quat = IDENTITY
    velocity: Spatial
    """These three are those at its start."""
    displacement: Spatial
    fall: Vec
    """The acceleration that curves its way, if it flies freely."""
    bounce: Spatial
    """The velocity that an impact gave it, and how many seconds into the step."""
    bounce_time: float


@record
class Body:
    mode: int
    host: int = WORLD
    """Itself, or the body that it is welded to and rides on. Rows act on the host."""
    awake: bool
    """Only ever true of a dynamic body."""
    driven: bool
    """It is kinematic, or rides on what is, and is on the move in this tick."""
    waiting: bool
    """Nothing but a trigger wakes it."""
    pinned: bool
    """It rides on something that cannot be pushed."""
    clock: int
    """How far into the tick it has got, in its finest steps."""
    step_length: int
    """The length of its next step in those, or 0 while that is yet to be chosen."""
    slot: int
    """In its island's constraints."""
    visit: int = -1
    is_listed: bool
    first_proxy: int
    proxy_count: int
    first_joint: int = -1
    """Of the list of its joints: twice a joint, plus 1 for its side B."""
    next_rider: int = -1
    """From a host, this leads through all that ride on it."""
    mass: float = math.inf
    position: Vec
    """Of the centre of mass."""
    velocity: Spatial
    rotation: Quat = IDENTITY
    slack: float
    """How much more widely its contacts are looked for."""
    ccd: bool = True
    gravity_scale: float = 1.0
    load: Spatial
    """The force and torque of this tick: what a script applied, and what controllers add."""
    newly_posed: bool
    """Whatever it overlaps in the next tick is forgiven."""
    has_stepped: bool
    """A stepped animation has put it here. What it overlaps is moved aside within the tick."""
    own_leeway: float
    """How far it may pass into its own family, and into scenery."""
    scenery_leeway: float
    yield_time: float
    """For this many seconds more, it may grind into others that yield: least along `yield_axis`."""
    family: int = -1
    """Bodies of one family are never eased out of each other."""
    assembly: int = -1
    """What a rider sits on, with all that is jointed to that, shares one number."""
    rides: int = -1
    """The assembly that it passes through."""
    reach: float = 1.0
    """From the centre of mass to the farthest point."""
    thickness: float = 1.0
    slop: float = 1.0
    turn_radius: float
    """How far its surface can advance per radian of turn."""
    coasting: Spatial
    """The velocity with which the last step ended, before anyone changed it."""
    applied: Spatial
    tick_position: Vec
    """Where it was as the tick began."""
    axes: Mat = AXES
    centre: Vec
    """The centre of mass in the body's own frame."""
    moments: Vec = ONES
    principal: Mat = AXES
    """The axes of `moments`, in the body's frame."""
    least_mass: float
    """What its mass and moments were raised to in the last step, to still a taut joint."""
    least_moment: float
    braced_mass: float
    """What it was raised to under a crushing load."""
    wobbles: bool
    is_wheel: bool
    axle: Vec
    """In its own frame, what a wheel or a rod may spin about far faster than it turns otherwise."""
    free: Spatial = Spatial(ONES, ONES)
    """Zero on each locked axis."""
    volume: float
    """What it displaces when it is right under."""
    displacer: int = -1
    fluid_density: float
    fluid_drag: float
    releases: bool
    """As a trigger, it ends a body's waiting. A mere fluid does not."""
    stirred: int
    """As a fluid: its `revision` when it last acted."""
    linear_damping: float
    angular_damping: float
    slackness: float = 1.0
    """The share of that which acts."""
    roof: Vec
    """The way up of a chassis that stands on its wheels. Its underside then slides easily."""
    traction: float = 1.0
    """Multiplies the friction of its contacts."""
    step: BodyStep
    pace: float
    """The quickest swing or spring of its joints in the last step, in rad/s."""
    substep_rate: float = tol.FASTEST_RATE
    """The least with which the soft step takes it next, in Hz."""
    searches: int
    breakings: int
    """These two count the tries of this step."""
    ring: int = WORLD
    """The next of those that took their last step together, and so sleep and wake together."""
    is_pushed: bool = True
    """By a contact or a joint, in the last step."""
    has_met_limit: bool
    """A joint of its linkage has turned as far as it may."""
    acceleration: Spatial
    """In the last step, and for how long it has held steady."""
    steady_time: float
    excess: float
    """In J/kg: what its islands have gained from nowhere, and not lost again."""
    rest_time: float
    rest_position: Vec
    rest_rotation: Quat
    revision: int
    """Goes up whenever it is changed or put elsewhere."""
    clear_revision: int = -1
    """That, when it last lay deep in nothing static."""
    was_put_back: bool
    """A step once took its middle into scenery, so it may lie right at that without a contact."""
    was_moved: bool
    """A script has put it elsewhere, so triggers sense it even if it is static."""
    present: bool = True
    frozen: bool
    kinematic: bool
    start_asleep: bool
    held: Spatial
    """What it goes on with once it is thawed or brought back."""
    launch: Spatial
    """The velocity that it gets when a trigger ends its waiting."""
    deforming: bool
    """Its mesh changes shape in this tick."""
    walks: bool
    """A controller keeps it upright and moves it about."""
    yield_axis: Vec
    seat: Vec
    """A rider's centre of mass and rotation, in its host's frame."""
    seat_rotation: Quat = IDENTITY
    bridge: int = -1
    """It stands for pinned bodies that pass loads on. All that touch them are one island."""
    visitor: int = -1
    """On a bridge: the first to have touched it, in the round numbered `visit`."""
    mover: int
    """Its slot in a projection."""


@record
class JointRow:
    """See `joints.rows.Row`, whose fields come first."""

    coordinate: int
    role: int
    target: float
    speed: float
    strength: float
    stiffness: float
    damping: float
    least_load: float
    most_load: float
    squeeze: float
    ratio: float
    force: float
    excess: float
    """How far a limit is held open for a pose that started beyond it."""
    room: float
    """How far it is opened for an animation that goes beyond it."""
    last_rate: float
    """The row's speed at the end of the last step."""
    start_error: float
    start_rate: float
    direction: Vec
    bend: float
    """The speed that its path's curve adds. These four are as the step began."""


@record
class JointSettings:
    """All that a script or a key may change, but for the rows."""

    anchor_a: Vec
    """From each body's centre of mass, in its frame."""
    anchor_b: Vec
    frame_a: Quat = IDENTITY
    frame_b: Quat = IDENTITY
    over_a: Vec
    """A pulley's fixed points."""
    over_b: Vec
    enabled: bool
    collide: bool
    tolerant: bool
    break_force: float = math.inf
    break_torque: float = math.inf


@record
class Curve:
    """That of a path joint, among the state's `curve_poses`."""

    first: int
    steps: int
    spacing: float
    closed: bool
    travel: float
    """With all laps."""
    frame: Quat = IDENTITY
    """The curve's, in B."""


@record
class Joint:
    a: int = WORLD
    b: int = WORLD
    following_a: int = -1
    following_b: int = -1
    settings: JointSettings
    first_row: int
    row_count: int
    row_room: int
    broken: bool
    slackness: float = 1.0
    """The share of its bearing's friction that acts."""
    turns: Vec
    curve: Curve
    is_engaged: bool
    """A coupling or a path joint has been measured since it was enabled."""
    gauged: Vec
    """A coupling's measure of A and of B after the last step, and by how much it has slipped."""
    sight_a: Vec
    """The direction in the world against which an axle turns, where the other side gives none."""
    sight_b: Vec
    force: float
    """What it bore in the last step, and the part of that on a rod or a rope."""
    torque: float
    tension: float
    strain_force: float
    """The same without motors, smoothed over the strain time."""
    strain_torque: float
    last_duration: float = 1.0
    gap: float
    """How far its lengths were out at the end of the last step."""
    load: Vec
    """As planned: see `planned_load`."""
    work: float
    """In J: what it gave in the last step, at most, and what its springs then held."""
    stored: float
    pace: float
    is_limb: bool
    distance: float
    """These four are as the step began. Levers lead from each host to its anchor."""
    lever_a: Vec
    lever_b: Vec
    arm_a: Vec
    """To B's anchor, where a row acts on both."""
    visit: int = -1


@record
class Touch:
    """One manifold of two bodies that touch. The normal points from a to b."""

    time: float
    a: int
    b: int
    point: Vec
    normal: Vec
    depth: float
    impulse: float
    began: bool


@record
class Overlap:
    time: float
    trigger: int
    other: int


@record
class Break:
    time: float
    joint: int
    force: float
    torque: float


@record
class Events:
    touches: Table[Touch]
    overlaps: Table[Overlap]
    breaks: Table[Break]
    reports_all: bool
    """Of what goes on in the next tick, and not only of what begins in it."""
    reports_overlaps: bool
    """The same for triggers alone."""


@record
class ThreadScratch:
    """What one thread works in, and what it finds for the rest of the world."""

    island: Island
    listed: Table[int]
    contacts: Table[Contact]
    touches: Table[Touch]
    keys: Table[int]
    """By which the contacts, or the touches, are put in order."""
    escaped: Table[int]
    """Proxies that have left their fat boxes."""
    trace: Table[BodyStep]


@record
class Helper:
    worker: ThreadScratch
    collider: ManifoldBuilder


@record
class HelperSlot:
    helper: Annotated[Helper, SHARED]


@record
class ThreadPool:
    """The process's threads. One world at a time has their help, for a tick."""

    is_taken: Atomic
    team: Team
    seats: Table[HelperSlot]
    """For each thread but the caller's."""
    alone: Team


@record
class State:
    bodies: Table[Body]
    joints: Table[Joint]
    joint_rows: Table[JointRow]
    curve_poses: Table[Pose]
    colliders: Colliders
    displacers: Table[Proxy]
    """Shapes that displace fluid in place of their bodies' colliders."""
    ignored: Table[int]
    """Sorted keys of the pairs of bodies that were told not to collide."""
    filters: int
    """Goes up whenever that or a joint changes which bodies collide."""
    gravity: Vec
    gravity_size: float
    depth: Vec
    """The normal of a 2D world's plane. Zero in 3D."""
    metre: float = 1.0
    substeps: int = 1
    iterations: int = 1
    sleep_time: float
    sleep_threshold: float = -1.0
    newton_loops: float = 1.0
    """Scales the closed loops that Newton's method takes on. Below zero it takes none."""
    time: float
    duration: float = 1.0
    """Of this tick, or the last."""
    clock: int
    visit: int
    stale: bool = True
    """Whether anything was added, moved or changed since the last tick."""
    has_triggers: bool
    has_fluids: bool
    rewound: float
    """The seconds by which the bodies are posed before the last tick's end, for a frame."""
    is_first_round: bool
    blown_up: int = -1
    """The body that a step would have flung beyond what numbers can hold."""
    schedule: Schedule
    worker: ThreadScratch
    events: Events
    is_tracing: bool
    trace: Table[BodyStep]
    """Every step of the last tick, while that is set."""
    query: Query
    pool: Annotated[ThreadPool, SHARED]
    team: Annotated[Team, SHARED]


@inline
def is_movable(body: Body) -> bool:
    """Whether a push would move it."""
    return body.mode == Mode.DYNAMIC and not (body.waiting or body.pinned)


@inline
def is_asleep(body: Body) -> bool:
    return is_movable(body) and not body.awake


@inline
def host_of(state: State, index: int) -> Body:
    return state.bodies[state.bodies[index].host]


@inline
def slot_of(host: Body) -> int:
    return host.slot if host.awake else 0


@inline
def in_plane(state: State, motion: Spatial) -> Spatial:
    """Without what a 2D world cannot feel."""
    if is_zero(state.depth):
        return motion
    return Spatial(
        reject(motion.linear, state.depth), state.depth * dot(motion.angular, state.depth)
    )


@inline
def is_working(state: State, joint: Joint) -> bool:
    a, b = state.bodies[joint.a], state.bodies[joint.b]
    is_there = a.mode != Mode.ABSENT and b.mode != Mode.ABSENT
    return joint.settings.enabled and is_there and a.host != b.host


@inline
def next_joint(state: State, edge: int) -> int:
    joint = state.joints[edge >> 1]
    return joint.following_b if edge & 1 else joint.following_a


@inline
def other_side(state: State, edge: int) -> int:
    joint = state.joints[edge >> 1]
    return joint.a if edge & 1 else joint.b


@inline
def elapsed(state: State) -> float:
    """Seconds into the tick."""
    return state.clock * state.duration / tol.FINEST


@inline
def step_end(state: State, island: Island) -> float:
    """The world's time at the end of the island's step."""
    return state.time + elapsed(state) + island.duration


@inline
def anchors_of(state: State, joint: Joint) -> tuple[Vec, Vec]:
    """In world space. In 2D they have no depth."""
    a, b = state.bodies[joint.a], state.bodies[joint.b]
    on_a = reject(a.position + combine(a.axes, joint.settings.anchor_a), state.depth)
    return on_a, reject(b.position + combine(b.axes, joint.settings.anchor_b), state.depth)

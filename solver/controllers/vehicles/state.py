"""Every vehicle and wheel of a world."""

from __future__ import annotations

from enum import IntEnum

from ...algebra.vec import AXES, IDENTITY, Mat, Quat, Vec, at_lever, combine, product
from ...compiling import Table, entry, inline, kernel, record, value
from ...dynamics.state import JointRow, State

SPRING, ENGINE, BRAKE = 6, 7, 8
"""The rows of a wheel's joint that change as it drives."""
LEAST_GRAVITY = 0.1
"""That a driver reckons with."""


class SpeedLimit(IntEnum):
    """Why a driver goes slower than it was asked to."""

    NONE = 0
    BEND = 1
    CREST = 2
    GRIP = 3
    """A bend on a slippery surface."""
    END = 4


@record
class PlannedSpeed:
    square: float
    """Of the highest."""
    reason: int


@record
class Sample:
    """Of a route. The last of a closed one repeats the first."""

    place: Vec
    """On the ground, once the route has been surveyed."""
    tangent: Vec
    up: Vec
    """The way from which the route is seen to steer by it."""
    normal: Vec
    friction: float
    """These two are the ground's. This is below zero where there is none."""
    onward: PlannedSpeed
    backward: PlannedSpeed


@value
class Mark:
    """A time, and the metres of its route that a vehicle should have behind it by then."""

    time: float
    along: float


@record
class Driver:
    """A trim is what it has found it must add, as for a trailer."""

    first: int
    steps: int
    """Between its route's samples; none where it has no route."""
    spacing: float = 1.0
    closed: bool
    slows: bool
    limits_start: bool
    cornering: float
    """These three are as in its `Route`."""
    is_planned: bool
    start: int
    """The step that the vehicle was nearest to then."""
    progress: float
    """In steps."""
    laps: float
    along: float
    """The metres from the route's start to the vehicle's middle, with all laps."""
    gear: float
    """1 for nose first, -1 for tail first, and 0 until it has joined its route."""
    way: float = 1.0
    """1 for towards the route's end."""
    lock_trim: float
    pedal_trim: float
    next_mark: int
    end_mark: int
    cruise: float
    """The speed that meets the next mark, and the time at which that is worked out again."""
    review: float
    drift: float
    """The angle that it aims at for now."""
    drift_rate: float
    cornering_now: float
    """The share of the grip that the route takes here, to the left."""
    stray: float
    """This and the rest are for the record; see `DRIVE`."""
    wanted: float
    allowed: float
    nose_angle: float


@record
class VehicleState:
    """Lengths and directions are in the chassis's frame, from its centre of mass."""

    chassis: int = -1
    first_wheel: int
    wheel_count: int
    axes: Mat = AXES
    """Forward, left and up."""
    pivot: Vec
    """On the ground amid the unsteered wheels, where it never moves sideways."""
    middle: float
    """How far ahead of the pivot the middle of all wheels is."""
    wheelbase: float = 1.0
    """From the pivot to the farthest steered wheel."""
    mass: float
    """All that its wheels carry."""
    height: float
    """Of the centre of mass, over the ground."""
    started: bool
    start_speed: float
    """The fastest of its train's."""
    train: int
    """The first of the vehicles that were hitched together at the start."""
    tempo: float = 1.0
    """Multiplies its driver's times and speeds, so that a toy and a giant are driven alike."""
    half_track: float
    attitude: int = -1
    """The joint that turns its chassis, and the turn that this leads to in this tick."""
    aim: Vec
    turn_inertia: float
    """The greatest about its centre of mass, with its wheels."""
    leans: bool
    """Its wheels are in one line."""
    lean: float
    """What its rider aims at, to the left."""
    lean_inertia: float
    """About the line between the tyres."""
    driver: Driver
    # As in `VehicleSpec`.
    frequency: float
    damping_ratio: float
    own_start_speed: float
    anti_roll: float
    max_steer: float
    ackermann: float
    power: float
    acceleration: float
    top_speed: float
    braking: float
    anti_lock: bool
    grip: float
    rolling_drag: float
    tracked: bool
    air_drag: float
    """This and the next are accelerations, over the square of the speed."""
    downforce: float
    # As in `Vehicle3`.
    throttle: float
    brake: float
    handbrake: float
    steering: float
    speed: float
    follow_path: bool = True
    balance: float = 1.0
    drift_angle: float
    air_control: float
    # What is asked of it in this tick, by those or by its driver.
    asked_throttle: float
    asked_brake: float
    asked_steer: float
    """The angle of a wheel in the middle of the steered axle."""
    asked_turn: float
    """Of a tracked one, in rad/s."""
    sliding: float
    """How far it is in a drift, from 0 to 1."""
    # Of a tracked one.
    track_speed: float
    """The mean of the two."""
    turn: float
    turn_trim: float
    scrub: float
    """How much more its tracks must differ than they would if none slid sideways."""
    # How it stands and moves at the start of this tick.
    world_axes: Mat
    world_pivot: Vec
    velocity: Vec
    """Of the pivot, along its axes."""
    spin: Vec
    """In world space."""
    up: Vec
    """What a rider takes for up, which on a wall or in a loop is not gravity's."""
    airborne: float
    """The seconds since a wheel bore a load."""


@record
class WheelState:
    """A mounted wheel."""

    car: int = -1
    body: int = -1
    joint: int = -1
    mate: int = -1
    """The wheel across from it, or itself."""
    ground: int = -1
    """The body that it last stood on."""
    ground_speed: float
    """The way that it points, over that."""
    radius: float
    ahead: float
    """Of the pivot, and to its left."""
    aside: float
    frame: Quat = IDENTITY
    """Of its joint in the chassis, unsteered: X is the suspension and Z the axle, to the left."""
    steered: bool
    driven: bool
    braked: bool
    handbraked: bool
    is_raised: bool
    """It guides a track, and carries nothing."""
    belt: int = -1
    """The proxy of its track."""
    grip: float
    load: float
    """The mass that it carries at rest, with its own."""
    stiffness: float
    rest: float
    """The travel at which its spring is slack."""
    steer: float
    spin: float
    """Its whole turn so far, forward."""
    brake_share: float


@record
class Reading:
    """See `WHEEL`."""

    body: int
    spin: float
    steer: float
    travel: float
    load: float
    skid: float
    ground: int
    point: Vec
    normal: Vec


@record
class DriveReading:
    """See `DRIVE`."""

    following: bool
    share: float
    along: float
    stray: float
    speed: float
    wanted: float
    allowed: float
    limit: int
    drift: float
    left_track: float
    right_track: float


@record
class VehicleTable:
    cars: Table[VehicleState]
    hubs: Table[WheelState]
    sprung: int
    """How many of the cars have had their springs set."""
    has_new_routes: bool
    samples: Table[Sample]
    marks: Table[Mark]
    readings: Table[Reading]
    drives: Table[DriveReading]


@inline
def row_of(state: State, joint: int, number: int) -> JointRow:
    return state.joint_rows[state.joints[joint].first_row + number]


@kernel
def update_world_frame(state: State, car: VehicleState) -> None:
    chassis = state.bodies[car.chassis]
    arm = combine(chassis.axes, car.pivot)
    car.world_axes = product(car.axes, chassis.axes)
    car.world_pivot = chassis.position + arm
    car.velocity, car.spin = (
        car.world_axes @ at_lever(chassis.velocity, arm),
        chassis.velocity.angular,
    )


@inline
def middle_of(car: VehicleState) -> Vec:
    """On the ground amid all its wheels."""
    return car.world_pivot + car.world_axes.x * car.middle


@entry
def forward_speed(state: State, car: VehicleState) -> float:
    update_world_frame(state, car)
    return car.velocity.x

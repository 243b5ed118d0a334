"""Every vehicle and wheel of a world."""

from __future__ import annotations

from ...algebra.vec import AXES, IDENTITY, Mat, Quat, Vec, at_lever, combine, product
from ...compiling import Table, entry, inline, kernel, record, value
from ...dynamics.state import JointRow, State

SPRING, ENGINE, BRAKE = 6, 7, 8
"""The rows of a wheel's joint that change as it drives."""


@value
class Sample:
    """Of a route, in the ground's frame. A limit is the square of the highest speed, either way."""

    place: Vec
    tangent: Vec
    onward_limit: float
    backward_limit: float


@record
class Driver:
    """A trim is what it has found it must add, as for a trailer."""

    first: int
    steps: int
    """Between its route's samples; none where it has no route."""
    spacing: float = 1.0
    closed: bool
    progress: float
    """In steps."""
    gear: float
    """1 for nose first, -1 for tail first, and 0 until it has joined its route."""
    way: float = 1.0
    """1 for towards the route's end."""
    lock_trim: float
    pedal_trim: float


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
    lean_joint: int = -1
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
    # As in `Vehicle3`.
    throttle: float
    brake: float
    handbrake: float
    steering: float
    speed: float
    follow_path: bool = True
    balance: float = 1.0
    # What is asked of it in this tick, by those or by its driver.
    asked_throttle: float
    asked_brake: float
    asked_steer: float
    """The angle of a wheel in the middle of the steered axle."""
    # How it stands and moves at the start of this tick.
    world_axes: Mat
    world_pivot: Vec
    velocity: Vec
    """Of the pivot, along its axes."""
    spin: Vec
    """In world space."""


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
class VehicleTable:
    cars: Table[VehicleState]
    hubs: Table[WheelState]
    sprung: int
    """How many of the cars have had their springs set."""
    ground: Mat
    """The frame in which routes lie: two level directions and up, or a 2D world's two axes."""
    samples: Table[Sample]
    readings: Table[Reading]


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


@entry
def forward_speed(state: State, car: VehicleState) -> float:
    update_world_frame(state, car)
    return car.velocity.x

"""What a shot keeps of its ragdolls while it plays."""

from __future__ import annotations

import math

from ...algebra.vec import Pose, Quat, Vec
from ...compiling import Table, record, value
from ..pose_tracks import PoseTracks


@value
class Effort:
    follow: float
    strength: float
    arrival: float
    """The time at which a follow that is rising reaches 1, or else infinity."""
    keyed: float
    """The follow that was asked for, before a light blow or a recovery changed it."""


@record
class PoweredLimb:
    body: int
    joint: int
    """The one that it hangs from, or -1; and likewise its guide's and its muscle's."""
    guide: int = -1
    muscle: int = -1
    above: int = -1
    """The limb that it hangs from."""
    base: int
    """The first limb of its arm, leg or tail: of the chain that it is in, up to a fork."""
    hanger: int = -2
    """The body, or the world, from which its whole chain hangs. Less than that if it is free."""
    cancels_sag: bool
    motion: int = -1
    first_effort: int
    """Of its frames among the efforts, and among the anchors if it has any."""
    first_anchor: int = -1
    track: int
    parent_track: int
    is_carried: bool
    """It is a limp limb of a character."""
    mass: float
    moment: float
    spread: float
    """The square of the whole ragdoll's radius of gyration about it."""
    stiffness: float
    """These three are its muscle's, at a strength of 1."""
    damping: float
    sway_damping: float
    follow: float
    """As in the last tick."""
    strength: float
    frame: Quat
    """Its joint's own frame in it, and that frame as turned to the hinge's present pin."""
    seated: Quat
    is_hinge: bool
    hinge_axis: Vec
    turns: Vec
    """Of the animation."""
    lying: Quat
    """Its bend as it last began to get up, and the one that it was then to reach."""
    risen: Quat
    rest: Quat
    """From here on they are a humanoid's. Its bend at rest, and the figure's axes in it then."""
    upright: Quat
    is_neck: bool
    trunk_share: float
    """Of the bend of the neck, or of the spine."""
    load: float
    """What presses on it from outside, and the normal of that."""
    normal: Vec


@record
class Seat:
    """Of a whole figure that rides on a parent."""

    body: int = -1
    up: Vec
    """In that body's frame."""
    ticks: int
    """Since the start."""
    velocity: Vec
    """Under the figure's root, as the last tick began."""
    slip: Vec
    """The velocity that the figure would have against its seat, had it only sat and held on."""
    knock: float
    """The speed that other things have lately given the figure, beyond what it can hold."""
    is_leaving: bool
    """It was thrown, and still passes through its parent."""


@record
class PoweredRagdoll:
    first: int
    end: int
    """Its limbs are those from `first` up to this one."""
    root: int = -1
    """The heaviest limb that hangs from nothing."""
    mass: float
    assembly: int = -1
    """That of the parent on which it follows its animation."""
    seat: Seat
    hit_speed: float = math.inf
    aligns: bool
    follow: float = -1.0
    """The highest of its limbs' in the last tick."""
    is_living: bool
    tone: float
    """The least strength of its limbs."""


@record
class Chain:
    """An arm or a leg."""

    upper: int
    lower: int
    end: int
    """The hand or the foot, or -1."""
    side: float
    """1 on the left, and -1 on the right."""
    first: Vec
    """Its two bones and the axis of its flexion, in the upper limb at rest."""
    second: Vec
    axis: Vec
    tip: Vec
    """The wrist or the ankle, in the lower limb."""
    length: float
    neutral: Quat
    """The upper limb's bend from which it swings without twisting."""
    habit: Vec
    """This figure's own way of holding it, in lengths."""
    sole: float
    """How far the ankle is above the ground, and how far behind where the weight belongs."""
    arch: float
    leverage: float
    """How far either way of that the foot can press without tipping."""
    plant: Vec
    """Where the ankle stands, or last stood."""
    bearing: float = 0.5
    """The share of the weight that it is to carry."""
    airborne: float


@record
class Humanoid:
    """A ragdoll with reflexes or balance.

    Their lengths are in legs, which are 0.8 of the height of its centre of mass. Times are in the
    root of a leg over gravity (0.3 s for an adult), and torques in its weight times a leg
    (570 N m). So figures of any size and mass move alike.
    """

    ragdoll: int
    pelvis: int
    chest: int
    head: int
    first_chain: int
    """Its left leg, its right leg, and then any arms."""
    end_chain: int
    first_level: int
    leg: float
    """These three are its units of length, time and torque."""
    time: float
    torque: float
    stance: float
    """How far apart it puts its feet."""
    slowness: float
    """These two are its own: how slowly it reacts, and the side of the leg that leads."""
    leading: float
    centre: Vec
    velocity: Vec
    """Against the last ground that it touched."""
    ground_velocity: Vec
    airborne: float
    """These three are times: since it touched the ground, has lain still, and fell on its trunk."""
    calm: float
    bruised: float
    alert: float
    """These four go from 0 to 1."""
    flail: float
    curl: float
    ease: float
    phase: float
    impact: Vec
    """Into the surface that it is about to meet, and its velocity along that."""
    drift: Vec
    hope: float
    """Of staying up. Without any it still stumbles on, but braces for the fall."""
    footing: float = -1.0
    """These three go from 0 to 1: how far it is on its feet, how hard it tries, and its alarm."""
    hold: float
    alarm: float
    capture: Vec
    """Where it would have to stand to come to rest."""
    swing: int = -1
    """The leg that is stepping, how much of that step has passed, and where it goes."""
    stride: float
    foothold: Vec
    step_time: float = 1.0
    has_stepped: bool
    sway: float


@record
class PinTrack:
    body: int
    joint: int
    """To its target, or to the world."""
    first_weight: int
    holds_position: bool
    holds_rotation: bool
    mass: float
    """These two are those of its whole ragdoll, about the limb."""
    inertia: float
    weight: float
    """As in the last tick."""
    goal: Pose
    """In the target's frame, from its centre of mass."""


@record
class Release:
    """See `RELEASE`."""

    body: int
    frame: int
    end: int


@record
class PoweredRagdolls:
    releases: Table[Release]
    ragdolls: Table[PoweredRagdoll]
    pins: Table[PinTrack]
    pin_weights: Table[float]
    humanoids: Table[Humanoid]
    chains: Table[Chain]
    levels: Table[float]
    """Reflexes and balance, frame by frame."""
    limbs: Table[PoweredLimb]
    efforts: Table[Effort]
    pose_tracks: PoseTracks
    """Of centres of mass."""
    anchors: Table[Vec]
    blended: Table[Pose]
    """This and the next are room to work in."""
    lifts: Table[float]

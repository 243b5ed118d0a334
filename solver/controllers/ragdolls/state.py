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
    hit_speed: float = math.inf
    aligns: bool
    follow: float = -1.0
    """The highest of its limbs' in the last tick."""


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
    limbs: Table[PoweredLimb]
    efforts: Table[Effort]
    pose_tracks: PoseTracks
    """Of centres of mass."""
    anchors: Table[Vec]
    blended: Table[Pose]
    """This and the next are room to work in."""
    lifts: Table[float]

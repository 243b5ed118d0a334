"""Everything that a simulation needs, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from ..algebra.arrays import IDENTITY, ZERO, Flags, Floats, Quaternion, Vector
from ..dynamics.body_settings import Body3
from ..dynamics.world_settings import Settings3
from ..joints.joint import Joint3
from ..rigs.characters.spec import FloatingWalk, KinematicWalk
from ..rigs.vehicles.spec import Route, VehicleSpec, Wheel
from ..shapes.collider import Collider3
from .force_fields.records import Blast, ForceField


@dataclass(frozen=True, eq=False)
class Motion:
    """An animation for a body to follow: its frame's world pose on every frame of the shot."""

    positions: Floats
    """(frames, 3)"""
    rotations: Floats
    """(frames, 4)"""
    followed: Flags | None = None
    """(frames,): where the pose is the animation's. None is everywhere. After the last such
    frame a dynamic body goes on freely with the velocity that it had."""
    return_time: float | None = 0.0
    """The seconds in which a body that was let go eases back, from the first frame that is
    followed again. None suits it to the distance."""
    between: Floats | None = None
    """(n, 8): more poses, each as a frame, a position and a rotation, with the frames rising. From
    each pose to the next it turns the shorter way. One at a whole frame makes that frame a cut: the
    body arrives at this pose, and is then at the frame's own at once."""


@dataclass(frozen=True, eq=False)
class Deformation:
    """How the `MeshShape` that is a body's whole collider changes its shape."""

    vertices: Floats
    """(frames, vertices, 3), in the shape's own frame. float32 is kept as it is."""
    first_frame: int = 0
    """The shot's frame on which these begin. Before and after them, the nearest one holds."""
    cuts: Flags | None = None
    """(frames,): where it takes its shape at once, having held the one before."""


@dataclass(frozen=True, eq=False)
class ShotBody:
    """An entity at the start. With no body it is scenery, which moves only by a `motion`."""

    name: str
    collider: Collider3 | None
    body: Body3 | None = None
    _: KW_ONLY
    position: Vector = ZERO
    rotation: Quaternion = IDENTITY
    motion: Motion | None = None
    deformation: Deformation | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """A keyed setting, sampled on every frame.

    Numbers are interpolated between frames, and flags hold until the next frame.
    """

    target: Literal["world", "body", "joint", "vehicle"]
    index: int
    """Into the shot's bodies, joints or vehicles; ignored for the world."""
    setting: str
    """Of the world: `gravity`. Of a joint: any field but its sides, anchors and axes. Of a body:
    `force`, `torque`, `gravity_scale`, `linear_damping`, `angular_damping`, `friction`,
    `restitution`, `rolling_resistance`, `surface_velocity`,
    `collides`, `frozen`, `wake`; `impulse` and
    `angular_impulse`, each given once on its frame; and `present`, which takes it out of the world
    while false. Of a vehicle: any of its controls."""
    values: Floats
    """(frames,) or (frames, n)"""


@dataclass(frozen=True, eq=False)
class Pin:
    """Holds a limb, and all that hangs on it, against the world."""

    weight: float | Floats = 1.0
    """One number or (frames,). 1 holds it fast, less is a spring, and 0 lets go."""
    _: KW_ONLY
    holds_position: bool = True
    holds_rotation: bool = True
    point: Vector = ZERO
    """What is held in place, in the limb's own frame."""
    target: int | None = None
    """The body that it is drawn to. With none it stays where it is as the weight leaves 0."""
    position: Vector = ZERO
    """This and the next are what it is drawn to, in the target's frame."""
    rotation: Quaternion = IDENTITY


@dataclass(frozen=True, eq=False)
class Limb:
    """A part of a rig. Its body's `motion` is the animation, or with none its starting pose."""

    body: int
    """Into the shot's bodies."""
    joint: int | None = None
    """Into the shot's joints: the one whose side b is this body, and whose side a is its parent."""
    _: KW_ONLY
    follow: float | Floats = 0.0
    """One number or (frames,). 1 is exactly the animation, and 0 is free."""
    strength: float | Floats = 0.0
    """One number or (frames,): muscle towards the animated pose. 0 is limp, and 1 can stand."""
    anchors: Floats | None = None
    """(frames, 3): the joint's `anchor_a`, where the animation moves it within the parent."""
    bears_weight: bool = False
    """Its joint carries the rest of the figure when that stands, as a knee does."""
    pin: Pin | None = None
    role: str = ""
    """Its name in a humanoid, as `ragdoll_parts` gives them: "head", "thigh_l" and so on."""


@dataclass(frozen=True, eq=False)
class Rig:
    """Jointed bodies that follow one animation, or pull towards it, as far as they are told to."""

    limbs: list[Limb]
    _: KW_ONLY
    parent: int | None = None
    """A body that takes the animation along. The motions are as if that stayed where it starts."""
    hit_speed: float | None = None
    """In m/s: a blow that would give the whole this much ends its follow, until that next rises."""
    aligns_recovery: bool = False
    """When its follow returns from 0, the animation is moved to where it lies."""
    cancels_sag: bool = False
    """Limbs with strength that hang from something else, as a tail does, feel no weight."""
    reflexes: float | Floats = 0.0
    """One number or (frames,), from 0 to 1: how well a humanoid protects itself as it falls."""
    balance: float | Floats = 0.0
    """Likewise: how well it keeps its feet."""
    seed: int = 0
    """Chooses its own habits in both."""


@dataclass(frozen=True, eq=False)
class ShotVehicle:
    """Its chassis and its wheels' bodies are indices into the shot's bodies."""

    chassis: int
    wheels: list[Wheel]
    spec: VehicleSpec = field(default_factory=VehicleSpec)
    _: KW_ONLY
    route: Route | None = None
    marks: Floats | None = None
    """(n, 2): a frame, and the share of its route that it should have behind it by then."""
    throttle: float = 0.0
    """This and the rest are its controls at the start, as on a `Vehicle3`."""
    brake: float = 0.0
    handbrake: float = 0.0
    steering: float = 0.0
    speed: float = 0.0
    follow_path: bool = True
    balance: float = 1.0
    drift_angle: float = 0.0
    air_control: float = 0.0


@dataclass(frozen=True, eq=False)
class ShotCharacter:
    """Makes one of the shot's bodies walk, as a `Character3`. It goes at `velocity`, plus `speed`
    along its route or towards its target. What can be keyed is one value, or one for each frame."""

    body: int
    walk: KinematicWalk | FloatingWalk = field(default_factory=KinematicWalk)
    _: KW_ONLY
    forward: Vector = (0.0, -1.0, 0.0)
    """The way that it faces at the start, in world space."""
    velocity: Vector = ZERO
    speed: float | Floats = 0.0
    route: Route | None = None
    target: int | Vector | None = None
    """A body of the shot, or a place."""
    stop_distance: float = 0.0
    """How far short of its target it stops."""
    facing: Vector = ZERO
    """The way to turn to. While that is zero, it faces where it goes if `face_travel` is set."""
    face_travel: bool = True
    jumps: Floats | None = None
    """(frames,): the height of the jump that it tries on each, or zero."""
    rig: int | None = None
    """Its ragdoll, whose limbs' motions are as if the character stayed at its starting pose."""
    release_frame: int | None = None
    release_speed: float | None = None
    """In m/s: a blow that would give it this much releases it into its ragdoll."""


@dataclass(frozen=True, eq=False)
class Glue:
    """Breakable bonds between each two of some bodies that touch at the start."""

    bodies: Sequence[int]
    strength: float | Floats | None = None
    """In Pa: one number, (bodies,) or (frames, bodies). A bond takes the lesser of its two.
    None is that of mortar."""
    gap: float | None = None
    """The widest that it bridges. None suits it to the bodies' sizes."""
    ductility: float | Floats = 0.0
    """One number or (bodies,): the radians through which a bond bends before it breaks."""
    holds_weight: bool | None = None
    """Bonds that could not bear the weight of what is glued are made strong enough. None is
    true unless a strength is given."""


@dataclass(eq=False)
class Shot:
    """Frame 0 is the starting pose. A joint's sides are indices into `bodies`, or None."""

    bodies: list[ShotBody] = field(default_factory=list)
    joints: list[Joint3] = field(default_factory=list)
    _: KW_ONLY
    frame_count: int = 250
    frame_rate: float = 24.0
    time_scale: float | Floats = 1.0
    """One number or (frames,): the simulated seconds in each second of playback."""
    pre_roll: float = 0.0
    """The most seconds for which the first frame settles, with all animation held, beforehand."""
    loop: bool = False
    """The last frame's pose and speed meet the first's, for all that can loop."""
    plane: str | None = None
    """One of "XY", "XZ" and "YZ" for a 2D shot; see `World3`."""
    settings: Settings3 = field(default_factory=Settings3)
    tracks: list[Track] = field(default_factory=list)
    ignored_pairs: list[tuple[int, int]] = field(default_factory=list)
    """Bodies that never collide with each other."""
    rigs: list[Rig] = field(default_factory=list)
    vehicles: list[ShotVehicle] = field(default_factory=list)
    characters: list[ShotCharacter] = field(default_factory=list)
    glues: list[Glue] = field(default_factory=list)
    fields: list[ForceField] = field(default_factory=list)
    blasts: list[Blast] = field(default_factory=list)

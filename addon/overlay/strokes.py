"""Lines that are tied to objects and bones. They hold no Blender data, which an undo would free."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ...solver.algebra.arrays import Floats
from ..capture.nodes import Node
from ..capture.primitives import Fit

Key: TypeAlias = tuple[int, str]
"""An object's `session_uid`, and a bone's name or nothing."""
WORLD: Key = (0, "")


def key_of(node: Node) -> Key:
    return node.obj.session_uid, node.bone


@dataclass(frozen=True, eq=False)
class Pivot:
    """A joint, as each of its two sides holds it."""

    owner: Key
    """The Empty or the bone that has its settings."""
    kind: str
    sides: tuple[Key, Key]
    frames: Floats
    """(2, 4, 4): from metres along the joint's axes to each side's own coordinates."""
    size: float
    """Of its drawing, in metres."""
    sense: float = 1.0
    """-1 for a mirrored bone, whose angles count the other way."""


class Stroke(NamedTuple):
    layer: str
    lines: Floats
    """(segments, 2, 3), in the anchor's own coordinates."""
    anchor: Key | Pivot
    """A pivot stands for its first frame, swung to where the second points but not twisted."""
    owner: int
    """The object that must be visible."""
    kin: tuple[int, int] = (0, 0)
    """Other objects whose selection shows it."""
    far: Key | None = None
    """What the second end of each segment is tied to, if not the anchor."""
    shift: Floats | None = None
    """Added to the lines along the world's axes."""
    longest: float = 0.0
    """If set, it is gone when stretched further."""


class Body(NamedTuple):
    """In its own coordinates."""

    centre: Floats | None
    state: int
    """When there is no recording to tell."""
    starts_asleep: bool = False


class Bulk(NamedTuple):
    """What an object's own collider was fitted to."""

    fit: Fit
    stretch: Floats
    middle: Floats
    size: Floats


class Launch(NamedTuple):
    """Where the arrow of a starting velocity begins."""

    anchor: Key
    centre: Floats
    drive: Floats
    """What a vehicle's starting speed adds to its body's velocity."""


@dataclass
class Sketch:
    """The drawing of one body, ragdoll, vehicle, joint or group of glued pieces."""

    strokes: list[Stroke] = field(default_factory=list)
    bodies: dict[Key, Body] = field(default_factory=dict)
    bulks: dict[Key, Bulk] = field(default_factory=dict)
    pivots: list[Pivot] = field(default_factory=list)
    launch: Launch | None = None
    members: list[int] = field(default_factory=list)
    """Objects whose selection counts for the first of them."""

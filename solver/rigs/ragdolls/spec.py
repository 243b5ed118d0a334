"""A humanoid's proportions, and the parts and joints that follow from them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector, Y
from ...algebra.errors import naming
from ...dynamics.body_settings import Body3
from ...joints.ball import BallJoint3
from ...joints.hinge import HingeJoint3
from ...shapes.collider import Collider3, Layers
from ...shapes.shapes3 import Box3, Capsule
from .joint_ranges import joint_for

UPRIGHT = np.array([math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0])
"""A standing part's rotation: its X is the figure's left, Y is up and Z is forward."""

_REFERENCE_HEIGHT = 1.8
# Length and radius at that height, and share of the mass.
_PROPORTIONS = {
    "pelvis": (0.30, 0.13, 0.15),
    "spine": (0.44, 0.16, 0.35),
    "head": (0.24, 0.12, 0.08),
    "upper_arm": (0.30, 0.05, 0.03),
    "forearm": (0.28, 0.045, 0.02),
    "thigh": (0.45, 0.08, 0.10),
    "shin": (0.45, 0.06, 0.06),
}
# Hands and feet take their weight from the limbs, and feet their height from the legs.
_WITH_EXTREMITIES = _PROPORTIONS | {
    "forearm": (0.26, 0.045, 0.014),
    "hand": (0.18, 0.045, 0.006),
    "thigh": (0.42, 0.08, 0.10),
    "shin": (0.41, 0.06, 0.045),
    "foot": (0.27, 0.05, 0.015),
}
_HAND_THICKNESS, _ANKLE_HEIGHT = 0.8, 1.4
"""In radii."""
# Weight sits a little off the bone (left, up and forward, in radii). Without that, a limp figure
# that stands exactly upright balances on its straight legs, or folds in perfect symmetry.
_WEIGHT_OFFSET = {"pelvis": (0.1, 0, -0.3), "spine": (0, 0, -0.05), "head": (-0.1, 0, 0.2)}


@dataclass(frozen=True)
class RagdollBone:
    """One part's size in metres. None is the default, scaled by the figure's height."""

    length: float | None = None
    """From tip to tip, or from joint to joint."""
    radius: float | None = None
    """Half its width."""


@dataclass(frozen=True, kw_only=True)
class RagdollSpec:
    """A figure that stands along Z and faces -Y, with +X on its left."""

    position: Vector = ZERO
    """The point on the ground between the feet."""
    rotation: Quaternion = IDENTITY
    height: float = _REFERENCE_HEIGHT
    mass: float = 70.0
    friction: float = 0.6
    damping: float = 0.5
    """Slows each part's turning, per second. It falls as fast as anything else."""
    layers: Layers = field(default_factory=Layers)
    pelvis: RagdollBone = RagdollBone()
    spine: RagdollBone = RagdollBone()
    head: RagdollBone = RagdollBone()
    upper_arm: RagdollBone = RagdollBone()
    forearm: RagdollBone = RagdollBone()
    thigh: RagdollBone = RagdollBone()
    shin: RagdollBone = RagdollBone()
    extremities: bool = False
    """Adds hands and feet, and gives the joints a person's ranges."""
    hand: RagdollBone = RagdollBone()
    foot: RagdollBone = RagdollBone()


@dataclass(frozen=True)
class RagdollPart:
    """One part of a standing figure, in world space."""

    name: str
    parent: str | None
    length: float
    radius: float
    position: Floats
    """Its middle."""
    rotation: Floats
    collider: Collider3
    body: Body3
    joint: BallJoint3 | HingeJoint3 | None
    """From the parent (a) to this part (b), with both sides left empty."""


@dataclass(frozen=True)
class _Placement:
    """Positions are (left, up, forward) from between the feet."""

    kind: str
    parent: str | None
    centre: Floats
    pivot: Floats
    joint: BallJoint3 | HingeJoint3 | None = None


def ragdoll_parts(spec: RagdollSpec) -> list[RagdollPart]:
    """Eleven parts, or fifteen with `extremities`, parents first. Limbs end in `_l` and `_r`."""
    with naming("Ragdoll"):
        checks.expect(spec, RagdollSpec, "its spec")
        proportions = _WITH_EXTREMITIES if spec.extremities else _PROPORTIONS
        sizes = _sizes(spec, proportions)
        mass = checks.positive(spec.mass, "mass")
        origin = checks.vector(spec.position, "position")
        rotation = rotations.multiply(checks.quaternion(spec.rotation, "rotation"), UPRIGHT)
    placements = _placements(sizes)
    parts = []
    for name, place in placements.items():
        length, radius = sizes[place.kind]
        joint = place.joint
        if joint is not None and place.parent is not None:
            joint = replace(
                joint,
                anchor_a=tuple(place.pivot - placements[place.parent].centre),
                anchor_b=tuple(place.pivot - place.centre),
                rest_rotation=IDENTITY,
                tolerate_start=True,
                name=name,
            )
        body = Body3(
            mass * proportions[place.kind][2],
            angular_damping=spec.damping,
            center_of_mass=[radius * share for share in _WEIGHT_OFFSET.get(place.kind, ZERO)],
        )
        shape, offset = _shape(place.kind, length, radius, covers_joint=spec.extremities)
        collider = Collider3(shape, offset, friction=spec.friction, layers=spec.layers)
        position = origin + rotations.rotate(rotation, place.centre)
        parts.append(
            RagdollPart(
                name, place.parent, length, radius, position, rotation, collider, body, joint
            )
        )
    return parts


def _shape(
    kind: str, length: float, radius: float, *, covers_joint: bool
) -> tuple[Box3 | Capsule, Vector]:
    """With its offset."""
    if kind == "hand":  # Its palm is towards the thigh.
        return Box3((_HAND_THICKNESS * radius / 2, length / 2, radius)), ZERO
    if kind == "foot":
        return Box3((radius, _ANKLE_HEIGHT * radius / 2, length / 2)), ZERO
    if covers_joint and kind not in ("pelvis", "spine", "head"):
        # Its upper end is a ball about the joint, so that a bent knee is as thick as the leg.
        return Capsule(radius, max(length - radius, 0.0) / 2), (0.0, min(radius, length) / 2, 0.0)
    return Capsule(radius, max(length / 2 - radius, 0.0)), ZERO


def _sizes(
    spec: RagdollSpec, proportions: dict[str, tuple[float, float, float]]
) -> dict[str, tuple[float, float]]:
    scale = checks.positive(spec.height, "height") / _REFERENCE_HEIGHT
    sizes = {}
    for kind, (length, radius, _) in proportions.items():
        bone = checks.expect(getattr(spec, kind), RagdollBone, kind)
        sizes[kind] = (
            checks.positive(
                length * scale if bone.length is None else bone.length, f"{kind} length"
            ),
            checks.positive(
                radius * scale if bone.radius is None else bone.radius, f"{kind} radius"
            ),
        )
    return sizes


def _placements(sizes: dict[str, tuple[float, float]]) -> dict[str, _Placement]:
    """Stack the parts from the ground up, so that any sizes still meet at their joints."""
    length = {kind: size[0] for kind, size in sizes.items()}
    radius = {kind: size[1] for kind, size in sizes.items()}
    has_extremities = "foot" in sizes
    ankle = _ANKLE_HEIGHT * radius["foot"] if has_extremities else 0.0
    knee = ankle + length["shin"]
    hip = knee + length["thigh"]
    pelvis = hip + length["pelvis"] / 3
    waist = pelvis + 0.4 * length["pelvis"]
    neck = waist + length["spine"]
    shoulder = neck - length["spine"] * 2 / 11
    shoulder_side = radius["spine"] + 1.2 * radius["upper_arm"]
    hip_side = max(radius["pelvis"] / 1.3, 1.25 * radius["thigh"], 1.25 * radius["shin"])

    def part(kind: str, parent: str, side: float, height: float) -> _Placement:
        pivot = np.array([side, height, 0.0])
        reach = length[kind] / 2 * (1 if kind in ("spine", "head") else -1) * np.array(Y)
        if kind == "foot":
            reach = np.array([0.0, -ankle / 2, length[kind] / 4])
        joint = joint_for(kind, math.copysign(1.0, side), anatomical=has_extremities)
        return _Placement(kind, parent, pivot + reach, pivot, joint)

    root = np.array([0.0, pelvis, 0.0])
    result = {
        "pelvis": _Placement("pelvis", None, root, root),
        "spine": part("spine", "pelvis", 0, waist),
        "head": part("head", "spine", 0, neck),
    }
    elbow = shoulder - length["upper_arm"]
    for suffix, sign in (("_l", 1.0), ("_r", -1.0)):
        arm, leg = sign * shoulder_side, sign * hip_side
        limbs = (
            ("upper_arm", "spine", arm, shoulder),
            ("forearm", f"upper_arm{suffix}", arm, elbow),
            ("hand", f"forearm{suffix}", arm, elbow - length["forearm"]),
            ("thigh", "pelvis", leg, hip),
            ("shin", f"thigh{suffix}", leg, knee),
            ("foot", f"shin{suffix}", leg, ankle),
        )
        result |= {limb[0] + suffix: part(*limb) for limb in limbs if limb[0] in sizes}
    return result

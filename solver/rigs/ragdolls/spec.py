"""A humanoid's proportions, and the parts and joints that follow from them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...algebra import checks, rotations
from ...algebra.arrays import IDENTITY, ZERO, Floats, Quaternion, Vector, X, Y
from ...algebra.errors import naming
from ...dynamics.body_settings import Body3
from ...joints.ball import BallJoint3
from ...joints.hinge import HingeJoint3
from ...shapes.collider import Collider3, Layers
from ...shapes.shapes3 import Capsule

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
# Weight sits a little off the bone (left, up and forward, in radii). Without that, a limp figure
# that stands exactly upright balances on its straight legs, or folds in perfect symmetry.
_WEIGHT_OFFSET = {"pelvis": (0.1, 0, -0.3), "spine": (0, 0, -0.05), "head": (-0.1, 0, 0.2)}
_FULL_BEND = 2.6


@dataclass(frozen=True)
class RagdollBone:
    """One part's size in metres. None is the default, scaled by the figure's height."""

    length: float | None = None
    """From tip to tip."""
    radius: float | None = None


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


@dataclass(frozen=True)
class RagdollPart:
    """One part of a standing figure, in world space."""

    name: str
    parent: str | None
    length: float
    radius: float
    position: Floats
    """The capsule's centre."""
    rotation: Floats
    collider: Collider3
    body: Body3
    joint: BallJoint3 | HingeJoint3 | None
    """From the parent (a) to this part (b), with both sides left empty."""


@dataclass(frozen=True)
class _Placement:
    """Positions are (left, up, 0) from between the feet."""

    kind: str
    parent: str | None
    centre: Floats
    pivot: Floats
    joint: BallJoint3 | HingeJoint3 | None


def ragdoll_parts(spec: RagdollSpec) -> list[RagdollPart]:
    """The eleven parts, parents first. Limbs end in `_l` and `_r`."""
    with naming("Ragdoll"):
        sizes = _sizes(checks.expect(spec, RagdollSpec, "its spec"))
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
        capsule = Capsule(radius, max(length / 2 - radius, 0.0))
        body = Body3(
            mass * _PROPORTIONS[place.kind][2],
            angular_damping=spec.damping,
            center_of_mass=[radius * share for share in _WEIGHT_OFFSET.get(place.kind, ZERO)],
        )
        collider = Collider3(capsule, friction=spec.friction, layers=spec.layers)
        position = origin + rotations.rotate(rotation, place.centre)
        parts.append(
            RagdollPart(
                name, place.parent, length, radius, position, rotation, collider, body, joint
            )
        )
    return parts


def _sizes(spec: RagdollSpec) -> dict[str, tuple[float, float]]:
    scale = checks.positive(spec.height, "height") / _REFERENCE_HEIGHT
    sizes = {}
    for kind, (length, radius, _) in _PROPORTIONS.items():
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
    hip = length["shin"] + length["thigh"]
    pelvis = hip + length["pelvis"] / 3
    waist = pelvis + 0.4 * length["pelvis"]
    neck = waist + length["spine"]
    shoulder = neck - length["spine"] * 2 / 11
    shoulder_side = radius["spine"] + 1.2 * radius["upper_arm"]
    hip_side = max(radius["pelvis"] / 1.3, 1.25 * radius["thigh"], 1.25 * radius["shin"])

    def part(
        kind: str, parent: str, side: float, height: float, joint: BallJoint3 | HingeJoint3
    ) -> _Placement:
        pivot = np.array([side, height, 0.0])
        reach = length[kind] / 2 * (1 if kind in ("spine", "head") else -1)
        return _Placement(kind, parent, pivot + reach * np.array(Y), pivot, joint)

    def limb(cone: float, twist: float, centre: Vector) -> BallJoint3:
        return BallJoint3(axis_a=centre, axis_b=(0, -1, 0), cone_angle=cone, twist_angle=twist)

    root = np.array([0.0, pelvis, 0.0])
    result = {
        "pelvis": _Placement("pelvis", None, root, root, None),
        "spine": part("spine", "pelvis", 0, waist, BallJoint3(cone_angle=0.4, twist_angle=0.4)),
        "head": part("head", "spine", 0, neck, BallJoint3(cone_angle=0.7, twist_angle=1.0)),
    }
    # A right-handed turn about the figure's left swings a hanging limb backward.
    knee = HingeJoint3(axis_a=X, axis_b=X, min_angle=0.0, max_angle=_FULL_BEND)
    elbow = replace(knee, axis_a=(-1, 0, 0), axis_b=(-1, 0, 0))
    hip_joint = limb(1.05, 0.5, (0.0, -math.cos(math.pi / 6), math.sin(math.pi / 6)))
    for suffix, sign in (("_l", 1.0), ("_r", -1.0)):
        arm, leg = sign * shoulder_side, sign * hip_side
        shoulder_joint = limb(1.5, 0.8, (sign * math.sqrt(0.5), -math.sqrt(0.5), 0.0))
        elbow_height = shoulder - length["upper_arm"]
        result |= {
            f"upper_arm{suffix}": part("upper_arm", "spine", arm, shoulder, shoulder_joint),
            f"forearm{suffix}": part("forearm", f"upper_arm{suffix}", arm, elbow_height, elbow),
            f"thigh{suffix}": part("thigh", "pelvis", leg, hip, hip_joint),
            f"shin{suffix}": part("shin", f"thigh{suffix}", leg, length["shin"], knee),
        }
    return result

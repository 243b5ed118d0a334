"""Fit a cut-out. Its limbs are moved apart in depth, which makes it a skeleton that the ordinary
planners know. Their joints are then projected back into the plane, and each part gets a slab."""

import copy
from dataclasses import replace

import numpy as np

from .....solver.algebra.arrays import Floats
from .....solver.rigs.ragdolls.planar import ball_range, hinge_range
from .....solver.shapes.outline import convex_corners
from ....blender.matrices import unit
from ...vector_math import length
from .colliders import bare_shape
from .humanoid_parts import plan_humanoid
from .humanoid_roles import Humanoid, Stance, find_humanoid
from .limb_recognition import Roles
from .plan import Joint, Part, Plan, Shape
from .skeleton import Skeleton
from .skin_samples import PlanarView

_WAYS = {"RIGHT": 1, "LEFT": -1, "FRONT": 0}
_APART = 10.0
"""Of the skeleton's size: so far that no stride hides which way is across."""
_BROAD = 0.3
"""Shoulders this many trunks apart are seen from the front."""
_CLEAR_SIGN = 0.03
_LEAN = 0.3
"""In radii. Without it a straight chain would balance on its end."""
_LAYERS = {"near": "r", "front": "r", "fore": "r", "far": "l", "back": "l", "rear": "l"}
_MOST_CORNERS = 12
_SHARED = 0.9
"""A point is also a part's if that has this share of the strongest one's weight."""
_SLIVER = 0.02


def find_planar_humanoid(skeleton: Skeleton, view: PlanarView, given: Roles) -> Humanoid:
    """Limbs may be named by their layer, as near and far ones, where none has a side."""
    twins = skeleton.twins
    tops = [bone for bone in twins if skeleton.parent[bone] not in twins and bone < twins[bone]]
    solid = _spread(skeleton, tops, [twins[bone] for bone in tops], view.normal)
    if not any(name.side for name in skeleton.words):
        solid.words = [
            replace(name, side=next(filter(None, map(_LAYERS.get, name.words)), None))
            for name in skeleton.words
        ]
    return Humanoid(skeleton, find_humanoid(solid, given).roles)


def _spread(skeleton: Skeleton, lefts: list[int], rights: list[int], left: Floats) -> Skeleton:
    solid, shift = copy.copy(skeleton), np.zeros(skeleton.heads.shape)
    for tops, sign in ((lefts, 1), (rights, -1)):
        for top in tops:
            shift[skeleton.subtree(top)] = sign * _APART * skeleton.size * left
    solid.heads, solid.tails = skeleton.heads + shift, skeleton.tails + shift
    solid.centres = skeleton.centres + shift
    return solid


def plan_planar_humanoid(body: Humanoid, view: PlanarView, facing: str) -> Plan:
    skeleton, roles = body.skeleton, body.roles
    ahead = unit(np.cross(view.normal, body.trunk))
    ahead *= np.copysign(1, ahead @ view.right)
    way = _WAYS[facing] if facing in _WAYS else _way_faced(body, ahead)
    if way:
        left = unit(np.cross(body.trunk, way * ahead))
    else:
        left = ahead * np.copysign(1, (body.across("upper_arm") + body.across("shin")) @ ahead)
    lefts, rights = ([roles[f"{limb}_{side}"] for limb in ("upper_arm", "thigh")] for side in "lr")
    solid = Humanoid(_spread(skeleton, lefts, rights, left), roles)
    up = solid.stance().up
    plan = plan_humanoid(solid, Stance(left, up, unit(np.cross(left, up))))
    shifts = solid.skeleton.heads - skeleton.heads
    for part in plan.parts:
        part.start, part.end = part.start - shifts[part.bone], part.end - shifts[part.bone]
    return plan


def _way_faced(body: Humanoid, ahead: Floats) -> int:
    """1 for along `ahead`, -1 for against it, and 0 for seen from the front."""
    toes = [unit(body.toe(side)) @ ahead for side in "lr" if f"foot_{side}" in body.roles]
    in_profile = len(toes) == 2 and (min(toes) > 0.4 or max(toes) < -0.4)
    if length(body.across("upper_arm")) > _BROAD * length(body.trunk) and not in_profile:
        return 0
    return -1 if body.signs_of_facing() @ ahead < -_CLEAR_SIGN else 1


def project_part(part: Part, view: PlanarView) -> Part:
    along = view.project(part.along)
    across, lean = unit(np.cross(along, view.normal)), view.project(part.lean)
    if length(lean) < 1e-6:
        lean = _LEAN * across
    is_edge_on = abs(part.across @ view.normal) > 0.7
    radii = part.radii[::-1] if is_edge_on else part.radii
    joint = part.joint and _planar_hinge(part.joint, view.normal)
    return replace(part, across=across, radii=radii, joint=joint, lean=lean)


def _planar_hinge(joint: Joint, normal: Floats) -> Joint:
    limits = joint.lower, joint.upper
    if joint.cone is None:
        lower, upper = hinge_range(joint.axis, limits, normal)
    else:
        centre = joint.cone.centre
        reach = joint.cone.reach(np.cross(normal, centre))
        lower, upper = ball_range(joint.axis, centre, reach, limits, normal)
    assert lower is not None
    assert upper is not None
    return Joint("HINGE", normal, min(lower, 0.0), max(upper, 0.0))


def fit_planar_colliders(skeleton: Skeleton, plan: Plan, view: PlanarView) -> dict[int, Shape]:
    """Each at the depth of its bone."""
    clouds, shapes = _clouds(skeleton, plan.parts), {}
    for part in plan.parts:
        shape = _slab(part, clouds.get(part.bone, np.zeros((0, 3))))
        shape = shape or bare_shape(replace(part, radii=(part.radii[0],) * 2))
        depth = (skeleton.origins[part.bone] - shape.middle) @ view.normal
        shapes[part.bone] = replace(shape, corners=shape.corners + depth * view.normal)
    return shapes


def _clouds(skeleton: Skeleton, parts: list[Part]) -> dict[int, Floats]:
    """Without what is named as a prop, unless the part has nothing else."""
    if (skin := skeleton.skin) is None:
        return {}
    bones, everything = {part.bone for part in parts}, range(len(skeleton.names))
    owners = np.array([skeleton.nearest(bone, bones) for bone in everything], object)[skin.bones]
    is_prop = np.array([name.is_prop for name in skeleton.words])[skin.bones]
    loose = skin.is_prop | ((skin.weights * is_prop).sum(1) > 0.5)
    weights = np.array([(skin.weights * (owners == part.bone)).sum(1) for part in parts])
    held = (weights > 0) & (weights >= _SHARED * weights.max(0))
    return {
        part.bone: skin.points[own & ~loose if (own & ~loose).any() else own]
        for part, own in zip(parts, held, strict=True)
    }


def _slab(part: Part, cloud: Floats) -> Shape | None:
    """As thick as it is narrow, so that it weighs what a limb of that outline would."""
    if len(cloud) < 3:
        return None
    axes = part.axes
    corners = convex_corners(cloud @ axes[:, 0] + 1j * (cloud @ axes[:, 1]))
    while len(corners) > _MOST_CORNERS:
        before, after = np.roll(corners, 1) - corners, np.roll(corners, -1) - corners
        corners = np.delete(corners, np.abs((before * after.conj()).imag).argmin())
    if len(corners) < 3:
        return None
    sides = np.roll(corners, -1) - corners
    width = np.ptp((corners * (sides.conj() / np.abs(sides))[:, None]).imag, axis=1).min()
    if width < _SLIVER * part.length:
        return None
    slab = [(each.real, each.imag, side * width) for each in corners for side in (-0.5, 0.5)]
    return Shape("HULL", np.array(slab) @ axes.T, axes)

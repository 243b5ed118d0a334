"""Plan a flat figure. Its limbs are paired and moved apart in depth, which makes it a figure that
the ordinary planners know, and their joints are then pressed back into the plane."""

import copy
from dataclasses import replace
from itertools import combinations

import numpy as np

from .....solver.algebra.arrays import Floats
from .....solver.rigs.ragdolls.planar import ball_range, hinge_range
from .....solver.shapes.outline import convex_corners
from ....blender.matrices import unit
from ...vector_math import frame_along, length
from .colliders import bare_shape
from .humanoid_limbs import Roles
from .humanoid_parts import plan_humanoid
from .humanoid_roles import find_roles, find_stance, middle, signs_of_facing, toe
from .plan import Joint, Part, Plan, Shape
from .planar_skin import View
from .skeleton import Skeleton, Symmetry

_APART = 10.0
"""Of the figure's size: so far that no stride hides which way is across."""
_ALIKE = 0.2
"""The share by which the bones of two limbs may differ in length."""
_BROAD = 0.3
"""Shoulders this many trunks apart are seen from the front."""
_CLEAR_SIGN = 0.03
_LEAN = 0.3
"""In radii. Without it a straight chain would balance on its end."""
_LAYERS = {"near": "r", "front": "r", "fore": "r", "far": "l", "back": "l", "rear": "l"}


def pair_limbs(figure: Skeleton, view: View) -> Symmetry:
    """Branches from one bone that are alike, however they are posed."""
    twins: dict[int, int] = {}
    for bone in figure.members:
        paths = [figure.longest_path(child)[0] for child in figure.children[bone]]
        offers = [(_unlikeness(figure, a, b), a, b) for a, b in combinations(paths, 2)]
        for cost, a, b in sorted(offers):
            if cost < _ALIKE and twins.keys().isdisjoint([*a, *b]):
                twins |= dict(zip([*a, *b], [*b, *a], strict=True))
    return Symmetry(view.normal, 0.0, twins)


def _unlikeness(figure: Skeleton, a: list[int], b: list[int]) -> float:
    if len(a) != len(b):
        return np.inf
    one, other = (
        np.linalg.norm(np.diff([*figure.heads[path], figure.tip(path[-1])], axis=0), axis=1)
        for path in (a, b)
    )
    cost = np.abs(one - other).sum() + 0.2 * length(figure.heads[a[0]] - figure.heads[b[0]])
    return float(cost / (one.sum() + 1e-300))


def flat_roles(figure: Skeleton, view: View, given: Roles) -> Roles:
    """Limbs may be named by their layer, as near and far ones, where none has a side."""
    symmetry = pair_limbs(figure, view)
    twins = symmetry.twins
    tops = [bone for bone in twins if figure.parent[bone] not in twins and bone < twins[bone]]
    solid = _spread(figure, tops, [twins[bone] for bone in tops], view.normal)
    if not any(name.side for name in figure.words):
        solid.words = [
            replace(name, side=next(filter(None, map(_LAYERS.get, name.words)), None))
            for name in figure.words
        ]
    return find_roles(solid, symmetry, given)


def _spread(figure: Skeleton, lefts: list[int], rights: list[int], left: Floats) -> Skeleton:
    solid, shift = copy.copy(figure), np.zeros(figure.heads.shape)
    for tops, sign in ((lefts, 1), (rights, -1)):
        for top in tops:
            shift[figure.subtree(top)] = sign * _APART * figure.size * left
    solid.heads, solid.tails = figure.heads + shift, figure.tails + shift
    solid.centres = figure.centres + shift
    return solid


def plan_flat_humanoid(figure: Skeleton, roles: Roles, view: View) -> Plan:
    trunk = middle(figure, roles, "upper_arm") - middle(figure, roles, "thigh")
    ahead = unit(np.cross(view.normal, trunk))
    ahead *= np.copysign(1, ahead @ view.right)
    way = {"RIGHT": 1.0, "LEFT": -1.0, "FRONT": 0.0}.get(view.facing)
    way = _way_faced(figure, roles, ahead, length(trunk)) if way is None else way
    if not way:
        spans = [
            figure.heads[roles[f"{limb}_l"]] - figure.heads[roles[f"{limb}_r"]]
            for limb in ("upper_arm", "shin")
        ]
        left = ahead * np.copysign(1, np.sum(spans, 0) @ ahead)
    else:
        left = unit(np.cross(trunk, way * ahead))
    lefts, rights = ([roles[f"{limb}_{side}"] for limb in ("upper_arm", "thigh")] for side in "lr")
    solid = _spread(figure, lefts, rights, left)
    stance = find_stance(solid, roles)
    stance = replace(stance, left=left, forward=unit(np.cross(left, stance.up)))
    plan = plan_humanoid(solid, roles, stance)
    shifts = solid.heads - figure.heads
    for part in plan.parts:
        part.start, part.end = part.start - shifts[part.bone], part.end - shifts[part.bone]
    return plan


def _way_faced(figure: Skeleton, roles: Roles, ahead: Floats, trunk: float) -> float:
    """1 for along `ahead`, -1 for against it, and 0 for seen from the front."""
    shoulders = figure.heads[roles["upper_arm_l"]] - figure.heads[roles["upper_arm_r"]]
    feet = [roles[role] for role in ("foot_l", "foot_r") if role in roles]
    toes = np.array([unit(toe(figure, foot) - figure.heads[foot]) @ ahead for foot in feet])
    in_profile = len(toes) == 2 and (toes.min() > 0.4 or toes.max() < -0.4)
    if length(shoulders) > _BROAD * trunk and not in_profile:
        return 0.0
    return -1.0 if signs_of_facing(figure, roles) @ ahead < -_CLEAR_SIGN else 1.0


def press(plan: Plan, view: View) -> Plan:
    return replace(plan, parts=[_pressed(part, view) for part in plan.parts])


def _pressed(part: Part, view: View) -> Part:
    along = view.pressed(part.end - part.start)
    across, lean = unit(np.cross(along, view.normal)), view.pressed(part.lean)
    if length(lean) < 1e-6:
        lean = _LEAN * across
    is_edge_on = abs(part.across @ view.normal) > 0.7
    girth = part.girth[::-1] if is_edge_on else part.girth
    joint = part.joint and _hinge(part.joint, view.normal)
    return replace(part, across=across, girth=girth, joint=joint, lean=lean)


def _hinge(joint: Joint, normal: Floats) -> Joint:
    limits = joint.lower, joint.upper
    if joint.centre is None:
        lower, upper = hinge_range(joint.axis, limits, normal)
    else:
        lower, upper = ball_range(joint.axis, joint.centre, joint.cone, limits, normal)
    assert lower is not None
    assert upper is not None
    return Joint("HINGE", normal, min(lower, 0.0), max(upper, 0.0))


_MOST_CORNERS = 12
_SHARED = 0.9
"""A point is also a part's if that has this share of the strongest one's weight."""
_SLIVER = 0.02


def fit_flat_colliders(figure: Skeleton, plan: Plan, view: View) -> dict[int, Shape]:
    """Each at the depth of its bone."""
    clouds, shapes = _clouds(figure, plan.parts), {}
    for part in plan.parts:
        shape = _slab(part, clouds.get(part.bone, np.zeros((0, 3)))) or _bare(part)
        corners = shape.corners + view.normal * (
            (figure.origins[part.bone] - shape.middle) @ view.normal
        )
        shapes[part.bone] = Shape(shape.type, corners, shape.axes, shape.radius)
    return shapes


def _bare(part: Part) -> Shape:
    part.girth = (part.girth[0],) * 2
    return bare_shape(part)


def _clouds(figure: Skeleton, parts: list[Part]) -> dict[int, Floats]:
    """Without what is named as a prop, unless the part has nothing else."""
    if (skin := figure.skin) is None:
        return {}
    bones, everything = {part.bone for part in parts}, range(len(figure.names))
    owners = np.array([figure.nearest(bone, bones) for bone in everything], object)[skin.bones]
    is_prop = np.array([name.is_prop for name in figure.words])[skin.bones]
    loose = (skin.prop > 0) | ((skin.weights * is_prop).sum(1) > 0.5)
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
    axes = frame_along(part.end - part.start, part.across)
    corners = convex_corners(cloud @ axes[:, 0] + 1j * (cloud @ axes[:, 1]))
    while len(corners) > _MOST_CORNERS:
        before, after = np.roll(corners, 1) - corners, np.roll(corners, -1) - corners
        corners = np.delete(corners, np.abs((before * after.conj()).imag).argmin())
    if len(corners) < 3:
        return None
    sides = np.roll(corners, -1) - corners
    width = np.ptp((corners * (sides.conj() / np.abs(sides))[:, None]).imag, axis=1).min()
    if width < _SLIVER * length(part.end - part.start):
        return None
    slab = [(each.real, each.imag, side * width) for each in corners for side in (-0.5, 0.5)]
    return Shape("HULL", np.array(slab) @ axes.T, axes)

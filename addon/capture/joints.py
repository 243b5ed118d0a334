"""Empties to joints."""

from typing import Any, cast

from bpy.types import Object

from ... import solver
from ..basics import matrices
from ..basics.errors import SceneError
from ..basics.steps import Steps, stepwise
from ..properties.access import tumble_of
from ..properties.joint_limits import DEGREES
from .draft import Draft, JointSite
from .joint_settings import JointSettings, Series, bearing_of
from .joint_sides import find_side
from .joint_sites import end_markers, find_site
from .loads import Loads, Sides
from .nodes import Node


@stepwise
def add_joints(draft: Draft, empties: list[Object]) -> Steps[None]:
    simulated = set(draft.simulated)
    found = {empty: _sides(draft, Node(empty), simulated) for empty in empties}
    pairs = {empty: sides for empty, sides in found.items() if sides is not None}
    # A spring on a hand has the whole figure to carry.
    within_ragdolls = [cast(Sides, (joint.a, joint.b)) for joint in draft.shot.joints]
    loads = Loads(draft, [*pairs.values(), *within_ragdolls])
    for number, (empty, sides) in enumerate(pairs.items()):
        index, site = len(draft.shot.joints), find_site(draft, loads, empty, sides)
        settings = JointSettings(draft, loads, number, site)
        kind, fixed, keyable = _describe(settings, site)
        start = draft.starting_values("joint", index, settings.common() | keyable)
        draft.shot.joints.append(
            kind(*sides, *site.frames[:, :3, 3], name=empty.name, **fixed, **start)
        )
        draft.sites[index] = site
        yield


def _describe(read: JointSettings, site: JointSite) -> tuple[Any, dict[str, Any], Series]:
    """The solver's kind of joint, its fixed fields and its keyable ones."""
    axis_a, axis_b = site.frames[:, :3, 2]
    pivot = {"axis_a": axis_a, "axis_b": axis_b, **bearing_of(read.own)}
    match read.own.type:
        case "BALL" if read.plane:
            return solver.HingeJoint3, pivot, read.swing()
        case "BALL":
            return solver.BallJoint3, pivot, read.limits("min_twist", "max_twist") | read.cone()
        case "HINGE":
            return solver.HingeJoint3, pivot, read.limits("min_angle", "max_angle") | read.motor()
        case "SLIDER":
            keyable = read.limits("min", "max", linear=True) | read.motor(linear=True)
            spring = read.spring() if read.own.use_spring else {}
            return solver.PrismaticJoint3, {"axis": axis_a}, keyable | spring
        case "WHEEL":
            fixed = {"axis": site.frames[0, :3, 0], "axle": axis_a}
            keyable = read.limits("min", "max", linear=True) | read.motor()
            return solver.WheelJoint3, fixed, keyable | read.plain("frequency", "damping_ratio")
        case "DISTANCE":
            return solver.DistanceJoint3, {}, read.rod_or_rope()
        case "SPRING":
            return solver.SpringJoint3, {}, {"rest_length": read.length()} | read.spring()
        case "SIX_DOF":
            # A mode from a newer Tumble reads as an empty string.
            modes = [solver.DofMode[getattr(read.own, name) or "LOCKED"] for name in DEGREES]
            frame = matrices.to_quaternions(site.frames[0])
            return solver.SixDofJoint3, {"frame": frame, "dof": modes}, read.six_degrees()
    return solver.FixedJoint3, {}, {}


def _sides(draft: Draft, node: Node, simulated: set[Node]) -> Sides | None:
    """None for a joint that does nothing."""
    settings = tumble_of(node.obj).joint
    a = find_side(draft, node, settings.a, settings.bone_a)
    b = find_side(draft, node, settings.b, settings.bone_b)
    if a is not None and a == b:
        raise SceneError(
            f"The joint {node.label} has {draft.nodes[a].label} on both sides. "
            "Choose another body for one, or leave it empty for the world"
        )
    if not any(side is not None and draft.nodes[side] in simulated for side in (a, b)):
        draft.warnings.append(
            f"The joint {node.label} holds no active body and does nothing. Choose its bodies"
        )
        return None
    draft.check_scale(node)
    pin = Node(end_markers(node.obj)[a is not None] or node.obj)
    if None in (a, b) and draft.samples.moves(pin) and draft.host(pin) is None:
        # A pin in the world goes wherever its Empty is animated.
        index = draft.add_body(pin, None, motion=draft.motion(pin))
        return (index, b) if a is None else (a, index)
    return a, b

"""An armature to bodies and joints. A part's frame is its bone's, without the scale."""

from itertools import combinations
from random import Random
from typing import Any

import numpy as np
from bpy.types import Object

from .... import solver
from ....solver.algebra.arrays import Floats
from ....solver.rigs.ragdolls.planar import planar_hinge
from ...authoring.ragdolls.cones import Cone
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.meshes import read_array
from ...properties.access import character_of, is_rope, ragdoll_bones, tumble_of
from ...properties.ragdolls import part_roles
from ..colliders.compounds import layers_of
from ..colliders.primitives import FittedShape
from ..joints.build import bearing_of, check_range
from ..nodes import Node
from ..samples import collapse_if_constant
from ..shot_builder import ShotBuilder
from ..water import figure_buoyancy
from .directing import ride
from .hierarchy import PartHierarchy
from .planar import keep_in_plane, offset_leg_masses
from .poses import RagdollPoses
from .problems import warn_of_ragdoll
from .rest_pose import RestPose

BODY_SETTINGS = {"gravity_scale": "tumble.ragdoll.gravity_scale"}
_BUILD = 0.06
"""In bone lengths: how far a seed moves a part's weight, so that even corpses differ."""


def add_parts(builder: ShotBuilder, armature: Object) -> None:
    _check(armature)
    hierarchy = PartHierarchy(armature)
    parts = [Node(armature, name) for name in hierarchy.parts]
    for node in parts:
        builder.check_invertible(node)  # Keys on a bone divide by its parent's scale.
    keep_in_plane(builder, hierarchy)
    poses = RagdollPoses(hierarchy, builder.samples, builder.shot.frame_rate)
    builder.ragdolls[armature] = poses
    trying = {name for name in hierarchy.parts if poses.tries(name)}
    # A muscle aims at a pose against the part above, so it needs that one's animation too.
    trying |= {hierarchy.joined.get(name, name) for name in trying}
    for node in parts:
        _add_part(builder, node, animated=node.bone in trying and builder.samples.moves(node))


def add_ragdoll(builder: ShotBuilder, armature: Object) -> None:
    """The objects must be in the shot already, since a part may hold one or hang from one."""
    poses = builder.ragdolls[armature]
    parts = [Node(armature, name) for name in poses.hierarchy.parts]
    rest = RestPose(builder, poses.hierarchy)
    bearers, roles, limbs = rest.weight_bearers(), part_roles(armature), []
    for node in parts:
        joint, anchors = add_part_joint(builder, poses, node)
        limb = solver.Limb(
            builder.indices[node],
            joint,
            follow=collapse_if_constant(poses.follow[node.bone]),
            strength=collapse_if_constant(poses.strength[node.bone]),
            anchors=anchors,
            bears_weight=node.bone in bearers,
            role=roles.get(node.bone, ""),
        )
        limbs.append(limb)
    offset_leg_masses(builder, [node for node in parts if node.bone in bearers])
    builder.rigs[armature] = len(builder.shot.rigs)
    builder.shot.rigs.append(solver.Rig(limbs))
    if builder.shot.plane is None:
        builder.shot.ignored_pairs += sorted({*rest.overlaps(), *rest.short_legs(roles)})
    elif not is_rope(armature):  # Each is on a layer of its own.
        builder.shot.ignored_pairs += combinations([limb.body for limb in limbs], 2)
    warn_of_ragdoll(builder, poses)


def _check(armature: Object) -> None:
    data: Any = armature.data
    if not ragdoll_bones(armature):
        raise SceneError(
            f'No bone of "{armature.name}" is a ragdoll part. Turn its ragdoll off, '
            "or turn on Ragdoll Part for some bones",
            armature,
        )
    if data.is_editmode:
        raise SceneError(
            f'"{armature.name}" is in Edit Mode, where it has no pose. Leave it', armature
        )
    if data.pose_position == "REST":
        raise SceneError(
            f'"{armature.name}" shows its Rest Position. Switch it to Pose Position', armature
        )


def _add_part(builder: ShotBuilder, node: Node, *, animated: bool) -> None:
    ragdoll, settings = tumble_of(node.obj).ragdoll, tumble_of(node.owner)
    stretch = builder.samples.stretch(node)
    collider = bone_collider(node, stretch)
    keyed = builder.body_settings(len(builder.nodes), node.obj, BODY_SETTINGS)
    centre = np.array(settings.body.center_of_mass[:])
    if ragdoll.seed:
        random = Random(f"{ragdoll.seed} {node.bone}")
        centre += [random.uniform(-_BUILD, _BUILD) * node.owner.bone.length for _ in range(3)]
    body = solver.Body3(
        settings.body.mass,
        velocity=np.array(ragdoll.velocity[:]) * builder.samples.metres,
        angular_damping=ragdoll.damping,
        center_of_mass=collider.offset + stretch @ centre,
        buoyancy=figure_buoyancy(node, settings.body.mass, collider.shape),
        **keyed,
    )
    builder.add_body(node, collider, body, builder.motion(node) if animated else None)


def bone_collider(node: Node, stretch: Floats) -> solver.Collider3:
    """`stretch` (3, 3) takes the bone's coordinates to its body's."""
    ragdoll, (shape, offset, rotation) = tumble_of(node.obj).ragdoll, _bone_shape(node, stretch)
    return solver.Collider3(
        shape, offset, rotation=rotation, friction=ragdoll.friction, layers=layers_of(ragdoll)
    )


def _bone_shape(node: Node, stretch: Floats) -> FittedShape:
    settings = tumble_of(node.owner).collider
    placed = stretch @ np.array(settings.rotation.to_matrix())
    offset = stretch @ np.array(settings.offset[:])
    if settings.shape == "HULL" and len(settings.points):
        return FittedShape(solver.ConvexHull(_corners(node, settings) @ placed.T), offset)
    across, along, deep = sizes = matrices.scales(placed)
    rotation = matrices.to_quaternions(matrices.rotation_of(placed))
    if settings.shape in ("BOX", "HULL"):  # A hull that was never fitted fills its size.
        return FittedShape(
            solver.Box3(tuple(np.array(settings.size[:]) * sizes / 2)), offset, rotation
        )
    if settings.shape == "SPHERE":
        return FittedShape(solver.Sphere(settings.radius * np.cbrt(sizes.prod())), offset)
    radius = settings.radius * np.sqrt(across * deep)
    half_height = max(settings.length * along / 2 - radius, 0.0)
    return FittedShape(solver.Capsule(radius, half_height), offset, rotation)


def _corners(node: Node, settings: Any) -> Floats:
    corners = read_array(settings.points, "co", 3, np.float32).astype(float)
    if not np.isfinite(corners).all() or np.linalg.matrix_rank(corners - corners[0], 1e-6) < 3:
        raise SceneError(
            f"The hull of {node.label} is flat. Fit the ragdoll again, or choose another shape",
            node.obj,
        )
    return corners * np.array(settings.size[:])


def add_part_joint(
    builder: ShotBuilder, poses: RagdollPoses, node: Node
) -> tuple[int | None, Floats | None]:
    """The joint's place in the shot if the part has one, and its anchors if they move."""
    samples, hierarchy, side = builder.samples, poses.hierarchy, None
    if node.bone in hierarchy.joined:
        parent = Node(node.obj, hierarchy.joined[node.bone])
        anchors = poses.anchors(node.bone)
    elif node.bone in hierarchy.hung_from:
        parent = Node(node.obj, hierarchy.hung_from[node.bone])
        builder.check_scale(parent)
        host = builder.host(parent)
        # A character takes its ragdoll along in a way of its own.
        holder = host if host and character_of(node.obj) else parent
        frame = samples.rigid[holder]
        local = matrices.inverse(frame) @ poses.world(node.bone)
        anchors = poses.without_noise(local[:, :3] @ hierarchy.joint_points[node.bone])
        if holder == parent and (host or len(anchors) > 1):
            # Scenery that goes with the part's own head passes on its speed and its cuts.
            motion = builder.motion_of(frame @ matrices.compose(np.eye(3), anchors - anchors[0]))
            side, anchors = builder.add_body(parent, None, motion=motion), anchors[:1]
            builder.pivots[side] = node
            if host:  # Jointed to that, the chain would pass on what its animation does to it.
                ride(builder, host, [side])
                builder.shot.ignored_pairs.append((builder.body_of(host), builder.indices[node]))
    else:
        return None, None
    anchors = anchors * samples.metres
    _add_joint(
        builder, parent, builder.body_for_joint(parent) if side is None else side, node, anchors[0]
    )
    return len(builder.shot.joints) - 1, anchors if len(anchors) > 1 else None


def _add_joint(builder: ShotBuilder, parent: Node, side: int, node: Node, anchor: Floats) -> None:
    samples, settings = builder.samples, tumble_of(node.owner).joint
    mirrored = matrices.is_mirrored(samples.stretch(node))
    mirror = np.array([-1.0 if mirrored else 1.0, 1.0, 1.0])
    # Limits count from the rest pose, whatever pose the ragdoll starts in.
    rest = mirror[:, None] * (_rest_rotation(parent).T @ _rest_rotation(node)) * mirror
    if builder.nodes[side] != parent:  # The armature is parented to another body.
        rest = samples.start(builder.nodes[side])[:3, :3].T @ samples.start(parent)[:3, :3] @ rest
    has_cone = settings.type == "BALL" and settings.use_cone
    centre = settings.cone_axis if has_cone else settings.axis
    lower = upper = None
    if settings.use_limit:
        lower, upper = settings.lower, settings.upper
        check_range(node, np.array([lower]), np.array([upper]))
        if mirrored:
            lower, upper = -upper, -lower
    fields: dict[str, Any] = {
        "name": f"{node.obj.name}/{node.bone}",
        "a": side,
        "b": builder.indices[node],
        "anchor_a": anchor,
        "anchor_b": builder.ragdolls[node.obj].pivot(node.bone) * samples.metres,
        "axis_a": rest @ (mirror * np.array(centre[:])),
        "axis_b": mirror * np.array(settings.axis[:]),
        "rest_rotation": matrices.to_quaternions(rest),
        "friction": settings.friction,
        "tolerate_start": settings.tolerate_start,
        **bearing_of(settings),
    }
    if has_cone:
        fields["cone_angle"] = settings.cone_angle
    if has_cone and settings.use_ellipse:
        fields["side_angle"] = settings.side_angle
        fields["side_axis"] = rest @ (mirror * Cone.of_bone(settings).side_axis)
    joint = (
        solver.HingeJoint3(min_angle=lower, max_angle=upper, **fields)
        if settings.type == "HINGE"
        else solver.BallJoint3(min_twist=lower, max_twist=upper, **fields)
    )
    if builder.plane is not None:
        a, b = (np.array(builder.shot.bodies[fields[each]].rotation) for each in "ab")
        joint = planar_hinge(joint, a, b, builder.plane)
    builder.shot.joints.append(joint)


def _rest_rotation(node: Node) -> Floats:
    if not node.bone:
        return np.eye(3)
    return matrices.rotation_of(np.array(node.owner.bone.matrix_local))

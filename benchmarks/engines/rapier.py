"""Rapier on one thread. Only its steps are timed, not the calls that feed and read it."""

from typing import Any

import numpy as np
import rapier3d as rapier

from tumble.solver import Box3, Capsule, HingeJoint3, Shot, ShotBody, Sphere
from tumble.solver.algebra.arrays import Floats, X

from ..geometry import joint_pose, starting_poses, turn_limits
from ..meter import Meter
from . import Poses, Tuning


def play(shot: Shot, meter: Meter, tuning: Tuning | None = None) -> Poses:
    world = rapier.PhysicsWorld(gravity=tuple(shot.settings.gravity))
    world.set_num_threads(1)
    steps = _tune(world.integration_parameters, tuning or Tuning(), shot.frame_rate)
    starts = [_isometry(pose) for pose in starting_poses(shot)]
    handles = [
        world.add_body(_body(body, shot).position(start), [_collider(body)])
        for body, start in zip(shot.bodies, starts, strict=True)
    ]
    joints: list[Any] = shot.joints
    for joint in joints:
        world.impulse_joints.insert(handles[joint.a], handles[joint.b], _joint(joint, shot, starts))
    poses = [starting_poses(shot)]
    for _ in range(shot.frame_count - 1):
        with meter.running():
            for _ in range(steps):
                world.step()
        poses.append(np.array([_pose(world.rigid_bodies[handle]) for handle in handles]))
    return lambda: np.array(poses)


def _tune(settings: Any, tuning: Tuning, frame_rate: float) -> int:
    """Returns the steps to a frame."""
    steps = round(tuning.hz / frame_rate)
    settings.dt = 1 / (frame_rate * steps)
    settings.warmstart_joints |= tuning.warm_joints
    if tuning.iterations:
        settings.num_solver_iterations = tuning.iterations
    if tuning.contact_hz:
        stiff = rapier.SpringCoefficients(tuning.contact_hz, 10.0)
        settings.contact_softness = settings.static_contact_softness = stiff
    if tuning.recycle:
        settings.normalized_contact_recycle_distance = tuning.recycle
    return steps


def _isometry(pose: Floats) -> Any:
    return rapier.Isometry3(tuple(pose[:3]), rapier.Rotation3(*pose[3:]))


def _pose(body: Any) -> list[float]:
    place, turn = body.translation, body.rotation
    return [place.x, place.y, place.z, turn.w, turn.i, turn.j, turn.k]


def _body(source: ShotBody, shot: Shot) -> Any:
    if source.body is None:
        return rapier.RigidBody.fixed()
    body = rapier.RigidBody.dynamic().angular_damping(source.body.angular_damping)
    return body.can_sleep(shot.settings.sleep_time > 0)


def _collider(source: ShotBody) -> Any:
    assert source.collider
    shape: Any = source.collider.shape
    if isinstance(shape, Box3):
        collider = rapier.Collider.cuboid(*shape.half)
    elif isinstance(shape, Sphere):
        collider = rapier.Collider.ball(shape.radius)
    elif isinstance(shape, Capsule):
        collider = rapier.Collider.capsule_y(shape.half_height, shape.radius)
    else:
        collider = rapier.Collider.convex_hull(np.asarray(shape.points, np.float32))
    collider = collider.friction(source.collider.friction)
    return collider.mass(source.body.mass) if source.body else collider


def _joint(source: Any, shot: Shot, starts: list[Any]) -> Any:
    axes, pivot = rapier.JointAxesMask, _isometry(joint_pose(shot, source, X))
    is_hinge = isinstance(source, HingeJoint3)
    joint = rapier.GenericJointBuilder(
        axes.LOCKED_REVOLUTE_AXES if is_hinge else axes.LOCKED_SPHERICAL_AXES
    )
    joint = joint.local_frame1(starts[source.a].inverse() * pivot)
    joint = joint.local_frame2(starts[source.b].inverse() * pivot)
    if limits := turn_limits(source):
        joint = joint.limits(rapier.JointAxis.ANG_X, *limits)
    if cone := getattr(source, "cone_angle", None):
        joint = joint.coupled_axes(axes.ANG_Y | axes.ANG_Z)
        joint = joint.limits(rapier.JointAxis.ANG_Y, -cone, cone)
    return joint.contacts_enabled(False).build()

"""Blender's own rigid bodies at their defaults, played once from an empty cache."""

import math
from typing import Any

import bpy
import numpy as np

from tumble.solver import HingeJoint3, Shot, ShotBody
from tumble.solver.algebra.arrays import X, Z

from ..geometry import joint_pose, turn_limits
from ..meter import Meter
from . import Poses
from .objects import SHAPE_NAMES, Objects

_AXES = {"x": X, "z": Z}


def play(shot: Shot, meter: Meter) -> Poses:
    objects, poses = staged(shot), []
    for frame in objects.frames:
        with meter.running():
            objects.scene.frame_set(frame)
        poses.append(objects.poses())
        if frame == 1:
            meter.setup_seconds = meter.seconds
    return lambda: np.array(poses)


def staged(shot: Shot) -> Objects:
    objects = Objects(shot)
    joints = [objects.add(joint_pose(shot, joint, _AXES[_axis(joint)])) for joint in shot.joints]
    bpy.ops.rigidbody.world_add()
    world = objects.scene.rigidbody_world
    world.point_cache.frame_end = shot.frame_count
    # Given a whole collection, Blender makes its members' settings in one pass.
    world.collection, world.constraints = _collection(objects.bodies), _collection(joints)
    for obj, body in zip(objects.bodies, shot.bodies, strict=True):
        _set_body(obj.rigid_body, body)
    for obj, joint in zip(joints, shot.joints, strict=True):
        _set_joint(obj.rigid_body_constraint, joint, objects.bodies)
    return objects


def _collection(members: list[Any]) -> Any:
    collection = bpy.data.collections.new("Physics")
    for obj in members:
        collection.objects.link(obj)
    return collection


def _set_body(settings: Any, source: ShotBody) -> None:
    assert source.collider
    settings.type = "ACTIVE" if source.body else "PASSIVE"
    shape = SHAPE_NAMES[type(source.collider.shape)]
    settings.collision_shape = "CONVEX_HULL" if shape == "HULL" else shape
    # A pair takes the product, where Tumble takes the geometric mean.
    settings.friction = math.sqrt(source.collider.friction)
    if body := source.body:
        settings.mass = body.mass
        if body.angular_damping:
            settings.angular_damping = 1 - math.exp(-body.angular_damping)


def _set_joint(settings: Any, source: Any, bodies: list[Any]) -> None:
    settings.object1, settings.object2 = bodies[source.a], bodies[source.b]
    turn, cone = turn_limits(source), getattr(source, "cone_angle", None)
    # It counts angles clockwise.
    ranges = {f"ang_{_axis(source)}": (-turn[1], -turn[0])} if turn else {}
    if isinstance(source, HingeJoint3):
        settings.type = "HINGE"
    elif turn or cone:
        settings.type = "GENERIC"
        ranges |= dict.fromkeys(("lin_x", "lin_y", "lin_z"), (0.0, 0.0))
        if cone:  # It has none, so each way of swinging gets its own limit.
            ranges |= dict.fromkeys(("ang_y", "ang_z"), (-cone, cone))
    else:
        settings.type = "POINT"
    for name, ends in ranges.items():
        setattr(settings, f"use_limit_{name}", True)
        for end, value in zip(("lower", "upper"), ends, strict=True):
            setattr(settings, f"limit_{name}_{end}", value)


def _axis(joint: Any) -> str:
    """A hinge turns about Z. A twist goes on X, the first of the Euler angles."""
    return "z" if isinstance(joint, HingeJoint3) else "x"

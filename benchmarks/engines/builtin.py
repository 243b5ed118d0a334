"""Blender's own rigid bodies at their defaults, played once from an empty cache."""

import math
from typing import Any

import bpy
import numpy as np

from tumble.solver import HingeJoint3, Shot, ShotBody
from tumble.solver.algebra.arrays import X

from ..geometry import joint_pose, turn_limits
from ..meter import Meter
from . import Poses
from .objects import SHAPE_NAMES, Objects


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
    joints = [objects.add(joint_pose(shot, joint, X)) for joint in shot.joints]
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
    if not (turn := turn_limits(source)) and not isinstance(source, HingeJoint3):
        settings.type = "POINT"
        return
    # It has no cone, and it counts angles clockwise.
    settings.type, swing = "GENERIC", getattr(source, "cone_angle", 0.0)
    ranges = dict.fromkeys(("lin_x", "lin_y", "lin_z"), (0.0, 0.0))
    ranges |= dict.fromkeys(("ang_y", "ang_z"), (-swing, swing))
    if turn:
        ranges["ang_x"] = -turn[1], -turn[0]
    for name, ends in ranges.items():
        setattr(settings, f"use_limit_{name}", True)
        for end, value in zip(("lower", "upper"), ends, strict=True):
            setattr(settings, f"limit_{name}_{end}", value)

"""Tumble's Bake button: from reading the scene to the last key. The poses are the keys' own."""

from typing import Any

import bpy

from tumble import addon
from tumble.solver import HingeJoint3, Shot, ShotBody
from tumble.solver.algebra.arrays import Z

from ..geometry import joint_pose, turn_limits
from ..meter import Meter
from ..stages import OTHER, install_clocks
from . import Poses
from .objects import SHAPE_NAMES, Objects


def play(shot: Shot, meter: Meter) -> Poses:
    objects = staged(shot)
    baked(meter)
    return objects.played


def baked(meter: Meter) -> None:
    operators: Any = bpy.ops
    install_clocks(meter)
    with meter.running():
        outcome = operators.tumble.bake()
    if outcome != {"FINISHED"}:
        raise RuntimeError(f"The bake ended as {outcome}")
    meter.stages[OTHER] = meter.seconds - sum(meter.stages.values())


def staged(shot: Shot) -> Objects:
    addon.register()
    objects = Objects(shot)
    objects.scene.tumble.use_sleep = shot.settings.sleep_time > 0
    for obj, body in zip(objects.bodies, shot.bodies, strict=True):
        _set_body(obj.tumble, body)
    for joint in shot.joints:
        _add_joint(objects, shot, joint)
    objects.scene.frame_set(1)
    return objects


def _set_body(settings: Any, source: ShotBody) -> None:
    assert source.collider
    settings.body.type = "ACTIVE" if source.body else "PASSIVE"
    settings.collider.shape = SHAPE_NAMES[type(source.collider.shape)]
    settings.collider.friction = source.collider.friction
    if body := source.body:
        settings.body.use_density, settings.body.mass = False, body.mass
        settings.body.angular_damping = body.angular_damping


def _add_joint(objects: Objects, shot: Shot, source: Any) -> None:
    joint = objects.add(joint_pose(shot, source, Z)).tumble.joint
    joint.type = "HINGE" if isinstance(source, HingeJoint3) else "BALL"
    joint.a, joint.b = objects.bodies[source.a], objects.bodies[source.b]
    if limits := turn_limits(source):
        joint.use_limit, joint.lower, joint.upper = True, *limits
    if cone := getattr(source, "cone_angle", None):
        joint.use_cone, joint.cone_angle = True, cone

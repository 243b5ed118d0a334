"""No setting is offered that does nothing: each one changes the shot, and so do its keys."""

import pickle

import numpy as np
import pytest
from bpy.types import PropertyGroup

from stagehand import add, configure, joint, key, ragdoll, shot
from tumble.addon.properties.joint_limits import DEGREES
from vehicle_builder import car, curve

LIMITED = dict.fromkeys(DEGREES, "LIMITED")
ON = dict.fromkeys(("use_limit", "use_motor", "use_spring"), True)
STRONG = dict.fromkeys(
    (
        "use_motor_strength",
        "use_stiffness",
        "use_break_force",
        "use_break_torque",
        "use_break_impulse",
    ),
    True,
)
SETUPS = {
    "body": [
        {},
        {"use_density": False, "use_center_of_mass": True, "use_inertia": True},
        {"animated": True, "use_return_time": True},
    ],
    "collider": [{"use_size": True, "size": (1, 2, 3)}],
    "joint": [
        {"type": "SLIDER", "motor_mode": "TARGET", **ON, **STRONG},
        {"type": "BALL", "use_cone": True, "use_bearing_friction": True},
        {"type": "WHEEL"},
        {"type": "DISTANCE", "use_length": True},
        {"type": "SIX_DOF", **LIMITED, **ON, **STRONG},
    ],
}
BONE = 'pose.bones["thigh.L"].tumble'
RAGDOLL_SETUPS = {
    "tumble.ragdoll": [{}],
    BONE: [{"use_follow": True, "use_strength": True, "follow": 0.5, "strength": 0.5}],
    f"{BONE}.body": [{}],
    f"{BONE}.collider": [{}, {"shape": "BOX"}],
    f"{BONE}.joint": [{"use_bearing_friction": True}],
}


def another_value(group, described, spare):
    value = getattr(group, described.identifier)
    if described.type == "POINTER":
        return spare
    if described.type == "STRING":
        return "head"
    if described.type == "ENUM":
        return next(
            item.identifier
            for item in list(described.enum_items)[::-1]
            if item.identifier not in (value, "PART")
        )
    change = (lambda old: not old) if described.type == "BOOLEAN" else (lambda old: old + 0.25)
    return [change(old) for old in value] if described.array_length else change(value)


def editing_aids(group):
    """What only helps to edit a ragdoll's other settings."""
    is_ragdoll = group == group.id_data.tumble.ragdoll
    return {"use_mirror", "active_bone_index", "mass"} if is_ragdoll else {"known_as"}


def idle_settings(group, setups, spare=None, only=None):
    """The names of a group's own settings that change nothing under any of the setups."""
    declared = group.bl_rna.properties
    idle = (
        {
            item.identifier
            for item in declared
            if item.is_runtime
            and item.type != "COLLECTION"
            and not (
                item.type == "POINTER"
                and isinstance(getattr(group, item.identifier), PropertyGroup)
            )
        }
        - {"name"}
        - editing_aids(group)
    )
    assert len(idle) >= 4
    idle &= only or idle
    for setup in setups:
        configure(group, **setup)
        before = pickle.dumps(shot())
        for name in sorted(idle):
            described, old = declared[name], getattr(group, name)
            old = tuple(old) if getattr(described, "array_length", 0) else old
            new = another_value(group, described, spare)
            setattr(group, name, new)
            works = pickle.dumps(shot()) != before
            if works and described.is_animatable:
                key(group, name, {2: new, 1: old})
                works = changes_in_time(shot())
                group.id_data.animation_data_clear()
            setattr(group, name, old)
            assert pickle.dumps(shot()) == before, name
            idle -= {name} if works else set()
    return idle


def changes_in_time(taken):
    limbs = [limb for rig in taken.rigs for limb in rig.limbs]
    efforts = any(np.ptp(limb.follow) or np.ptp(limb.strength) for limb in limbs)
    return bool(efforts or taken.tracks or any(body.motion for body in taken.bodies))


@pytest.mark.parametrize("section", SETUPS)
def test_every_setting_reaches_the_shot(scene, section):
    scene.frame_end = 3
    obj, spare = add(), add(location=(1, 2, 3))
    owner = joint("BALL", None, obj, (0, 0, 2)) if section == "joint" else obj
    group = getattr(owner.tumble, section)
    idle = idle_settings(group, SETUPS[section], spare)
    if section == "joint":
        assert idle == {"bone_a", "bone_b"}
        owner.location = (0, 0, 0)
        idle = idle_settings(group, [{"type": "BALL", "a": ragdoll(), "b": ragdoll()}], only=idle)
    assert idle == set()


@pytest.mark.parametrize("section", RAGDOLL_SETUPS)
def test_every_setting_of_a_ragdoll_and_its_bones_reaches_the_shot(scene, section):
    scene.frame_end = 3
    add(location=(5, 0, 0))  # Something must move while the ragdoll is off.
    rig = ragdoll()
    add(body="NONE", parent=rig, parent_type="BONE", parent_bone="forearm.L", scale=(0.1, 2, 0.1))
    group = rig.path_resolve(section)
    assert idle_settings(group, RAGDOLL_SETUPS[section]) == set()


def test_every_setting_of_a_vehicle_and_its_wheels_reaches_the_shot(scene):
    scene.frame_end = 3
    body, wheels = car(path=curve([(0, 0), (0, -9)]), speed=3, clearance=1.2, use_travel=True)
    vehicle, wheel = body.tumble.vehicle, wheels[0].tumble.wheel
    # These are read by the bake, or by the presets, or say what a thing is.
    elsewhere = {"use_armature", "use_skid_marks", "preset", "size", "enabled", "wheel_count"}
    tried = set(vehicle.bl_rna.properties.keys()) - elsewhere
    pedals = dict.fromkeys(("balance", "ackermann"), 0.5)
    setup = {**pedals, "travel": 0.1, "cornering": 0.5}
    assert idle_settings(vehicle, [setup], curve([(0, 0), (5, -9)]), only=tried) == set()
    tried = set(wheel.bl_rna.properties.keys()) - {"chassis", "leading"}
    sizes = {"use_radius": True, "radius": 0.3, "use_width": True, "width": 0.1}
    assert idle_settings(wheel, [sizes], only=tried) == set()


def test_a_hulls_corners_reach_the_shot():
    collider = configure(
        ragdoll().pose.bones["pelvis"].tumble.collider, shape="HULL", size=(1, 2, 3)
    )
    corners = np.vstack([np.eye(3), np.zeros(3)]) - 0.5
    for corner in corners:
        collider.points.add().co = corner
    np.testing.assert_allclose(
        shot().bodies[0].collider.shape.points, corners * (1, 2, 3), atol=1e-6
    )

"""No setting is offered that does nothing: each one changes the shot, and so do its keys."""

import pickle

import pytest

from stagehand import add, configure, empty, joint, key, shot
from tumble.addon.properties.joint_limits import DEGREES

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
    "body": [{}, {"use_density": False, "use_center_of_mass": True, "use_inertia": True}],
    "collider": [{"use_size": True, "size": (1, 2, 3)}],
    "joint": [
        {"type": "SLIDER", "motor_mode": "TARGET", **ON, **STRONG},
        {"type": "BALL", "use_cone": True, "use_bearing_friction": True},
        {"type": "WHEEL"},
        {"type": "DISTANCE", "use_length": True},
        {"type": "SIX_DOF", **LIMITED, **ON, **STRONG},
    ],
}


def another_value(group, described, spare):
    value = getattr(group, described.identifier)
    if described.type == "POINTER":
        return spare
    if described.type == "ENUM":
        return next(
            item.identifier
            for item in list(described.enum_items)[::-1]
            if item.identifier not in (value, "PART")
        )
    change = (lambda old: not old) if described.type == "BOOLEAN" else (lambda old: old + 0.25)
    return [change(old) for old in value] if described.array_length else change(value)


@pytest.mark.parametrize("section", SETUPS)
def test_every_setting_reaches_the_shot(scene, section):
    scene.frame_end = 3
    obj, spare = add(), add(location=(1, 2, 3))
    owner = joint("BALL", None, obj, (0, 0, 2)) if section == "joint" else obj
    declared = getattr(empty().tumble, section).bl_rna.properties
    idle = {item.identifier for item in declared if item.is_runtime} - {"name"}
    assert len(idle) >= 11
    for setup in SETUPS[section]:
        group = configure(getattr(owner.tumble, section), **setup)
        before = pickle.dumps(shot())
        for name in sorted(idle):
            described, old = declared[name], getattr(group, name)
            old = tuple(old) if getattr(described, "array_length", 0) else old
            new = another_value(group, described, spare)
            setattr(group, name, new)
            works = pickle.dumps(shot()) != before
            if works and described.is_animatable:
                key(group, name, {2: new, 1: old})
                taken = shot()
                works = bool(taken.tracks or any(body.motion for body in taken.bodies))
                owner.animation_data_clear()
            setattr(group, name, old)
            assert pickle.dumps(shot()) == before, name
            idle -= {name} if works else set()
    assert idle == set()

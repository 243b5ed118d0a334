"""Shots of an animated humanoid, for the tests of rigs."""

from dataclasses import replace

import numpy as np

from staging import X, rotate, turn
from tumble.solver import (
    Box3,
    Collider3,
    Motion,
    RagdollSpec,
    Rig,
    Settings3,
    Shot,
    ShotBody,
    add_limbs,
    ragdoll_parts,
)
from tumble.solver.algebra import rotations

STILL = (1.0, 0.0, 0.0, 0.0)


def standing(_time):
    return np.zeros(3), {}


def running(time):
    """Along -Y at 3 m/s, clear of the floor. Bends are each part's turn in its parent."""
    swing = np.sin(8 * time)
    bends = {"spine": turn((0, 1, 0), 0.15 * swing)}
    for side, sign in (("_l", 1), ("_r", -1)):
        bends["thigh" + side] = turn(X, -0.2 + 0.5 * sign * swing)
        bends["shin" + side] = turn(X, 0.7 + 0.5 * sign * np.cos(8 * time))
        bends["upper_arm" + side] = turn((1, 0, -0.5 * sign * swing), -0.6 * sign * swing)
        bends["forearm" + side] = turn(X, -1.0)
    return np.array([0, -3 * time, 0.1]), bends


def posed(parts, shift, bends):
    poses = {}
    for part in parts:
        bend = np.array(bends.get(part.name, STILL))
        if part.parent is None:
            poses[part.name] = part.position + shift, rotations.multiply(part.rotation, bend)
            continue
        place, above = poses[part.parent]
        own = rotations.multiply(above, bend)
        pivot = place + rotate(above, np.array(part.joint.anchor_a))
        poses[part.name] = pivot - rotate(own, np.array(part.joint.anchor_b)), own
    return poses


def figure_shot(
    animation=standing, seconds=2.0, *, follow=0.0, strength=0.0, rate=24.0, mass=70.0, floor=True
):
    """`follow` and `strength` are numbers, or functions of the time and the part's name.

    With no floor there is no gravity either. Also returns each part's index by its name.
    """
    times = np.arange(round(seconds * rate) + 1) / rate
    parts = ragdoll_parts(RagdollSpec(mass=mass, extremities=True))
    poses = [posed(parts, *animation(time)) for time in times]
    index = {part.name: place for place, part in enumerate(parts)}
    settings = Settings3() if floor else Settings3((0, 0, 0))
    shot, limbs = Shot(frame_count=len(times), frame_rate=rate, settings=settings), []
    for limb in add_limbs(shot, parts):
        motion = Motion(*(np.array([pose[limb.role][k] for pose in poses]) for k in (0, 1)))
        start = {"position": motion.positions[0], "rotation": motion.rotations[0]}
        shot.bodies[limb.body] = replace(shot.bodies[limb.body], **start, motion=motion)
        efforts = {
            name: np.array([value(time, limb.role) for time in times]) if callable(value) else value
            for name, value in (("follow", follow), ("strength", strength))
        }
        limbs.append(replace(limb, **efforts))
    shot.rigs.append(Rig(limbs))
    if floor:
        shot.bodies.append(ShotBody("floor", Collider3(Box3((50, 50, 1))), position=(0, 0, -1)))
    return shot, index


def ramp(*keys):
    """From (time, value) pairs."""
    return lambda time, _name: np.interp(time, *np.transpose(keys))


def errors(shot, recording):
    """(frame, limb): metres and degrees from the animation."""
    motions = [shot.bodies[limb.body].motion for limb in shot.rigs[0].limbs]
    count = len(motions)
    apart = recording.positions[:, :count] - np.stack([each.positions for each in motions], 1)
    wanted = np.stack([each.rotations for each in motions], 1)
    turned = rotations.turn_between(wanted.T, recording.rotations[:, :count].T)
    return np.linalg.norm(apart, axis=2), np.degrees(np.linalg.norm(turned, axis=0).T)

"""Small takes of each kind, for locking and retiming. Each returns its hero and what else moves."""

import bpy

import instancers
import rig_builder
from control_rigs import ik_person
from scene_builder import add, configure, floor, joint, key, ragdoll
from tumble.addon import api
from vehicle_builder import car, road
from walkers import mannequin


def skittle():
    floor()
    ball = add("uv_sphere", location=(-2, 0, 0.8))
    ball.tumble.body.velocity = (6, 0, 0)
    return ball, add(location=(0.3, 0.2, 0.5))


def batted():
    """By a keyed paddle, a kick and a keyed setting."""
    floor()
    paddle = add(body="PASSIVE", scale=(0.2, 3, 1))
    key(paddle, "location", {1: (-2, 0, 0.6), 12: (1, 0, 0.6)})
    hero, other = add(location=(0, 0, 0.5)), add(location=(1.6, 0.3, 0.5))
    key(hero.tumble.body, "gravity_scale", {5: 1, 15: 0.3})
    key(other.tumble.body, "impulse", {4: (0, 0, 2000)})
    return hero, other


def pendulums():
    hero, other = add(location=(1.5, 0, 5)), add(location=(3, 0, 5))
    joint("BALL", None, hero, (0, 0, 5))
    joint("BALL", hero, other, (2.25, 0, 5))
    return hero, other


def glued():
    floor()
    blocks = [add(location=(x, 0, 2 + x / 5), rotation_euler=(0, 0, 0)) for x in range(3)]
    api.glue(blocks)
    for block in blocks:
        block.tumble.glue.strength = 60
    return blocks[0], blocks[2]


def figure():
    floor()
    rig = ragdoll()
    key(rig, "location", {1: (0, 0, 0), 24: (0, -1, 0)})
    key(rig.tumble.ragdoll, "follow", {6: 1, 7: 0})
    return rig, add(location=(0, -0.8, 1), scale=(0.3,) * 3)


def rig_with_controls():
    floor()
    rig = ik_person()
    rig_builder.activate(rig)
    api.fit_ragdoll(rig)
    return rig, add(location=(0, -0.6, 1), scale=(0.3,) * 3)


def vehicle(**settings):
    road()
    chassis, _ = car(start_speed=12, steering=0.5, handbrake=1, use_skid_marks=True, **settings)
    return chassis, add(location=(0, -6, 0.25), scale=(0.5,) * 3)


def vehicle_with_armature():
    return vehicle(use_armature=True)


def walker():
    floor()
    hero = mannequin("KINEMATIC")
    configure(hero.tumble.character, velocity=(0, -1.5, 0), use_release_frame=True, release_frame=9)
    return hero, add(location=(0, -1, 0.2), scale=(0.4,) * 3)


def pieces():
    floor().location.z = -1
    source = instancers.bricks()
    return source, add(location=(0.1, 0, 3), scale=(0.4,) * 3)


TAKES = [
    *(skittle, batted, pendulums, glued, figure, rig_with_controls),
    *(vehicle, vehicle_with_armature, walker, pieces),
]


def shown(but=()):
    """Every object and bone that holds a bake, by name."""
    baked = [obj for obj in bpy.context.scene.objects if obj.tumble.stash.is_set and obj not in but]
    baked.sort(key=lambda obj: obj.name)
    return [*baked, *(bone for obj in baked if obj.pose for bone in obj.pose.bones)]

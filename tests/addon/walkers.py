"""Build characters, and things for them to walk on."""

import bpy
import numpy as np
from mathutils import Matrix

from scene_builder import add, configure, key, ragdoll

KINDS = ("KINEMATIC", "FLOATING")


def slab(low, high, body="PASSIVE"):
    low, high = np.array(low, float), np.array(high, float)
    return add(body=body, location=(low + high) / 2, scale=high - low)


def ground(frames=48):
    bpy.context.scene.frame_end = frames
    return slab((-40, -40, -1), (40, 40, 0))


def dummy(kind, at=(0, 0, 0), **settings):
    """A box of a person's size, with its origin at its feet."""
    obj = add(body="NONE", location=at)
    obj.data.transform(Matrix.Diagonal((0.6, 0.4, 1.8, 1)) @ Matrix.Translation((0, 0, 0.5)))
    return walking(obj, kind, **settings)


def walking(obj, kind, **settings):
    configure(obj.tumble.character, type=kind, **settings)
    return obj


def mannequin(kind, **settings):
    """Its thighs swing, in its active action."""
    figure = ragdoll()
    for name, side in (("thigh.L", 1), ("thigh.R", -1)):
        bone = figure.pose.bones[name]
        swings = {
            1 + 6 * beat: (1, 0.15 * side * (0, 1, 0, -1)[beat % 4], 0, 0) for beat in range(13)
        }
        key(bone, "rotation_quaternion", swings)
    return walking(figure, kind, **settings)

"""A figure's skin neither sinks into the floor nor floats over it."""

import math
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

import rig_builder as rigs
from scene_builder import add, floor, ragdoll, skin_points, world
from tumble.addon import api


def attach(obj, rig, bone):
    place = world(obj)
    obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    obj.matrix_world = place.T


def fitted(rig):
    api.fit_ragdoll(rig)
    return rig


def knight():
    """Stout, with a helmet of a metre across and a round shield."""
    bones = rigs.human_bones()
    rig = rigs.build([replace(b, girth=b.girth and (1.5 * b.girth[0], b.girth[1])) for b in bones])
    attach(add("uv_sphere", "NONE", location=(0, 0, 1.95)), rig, "head")
    shield = add("cylinder", "NONE", name="Shield", location=(0.65, 0, 1.55))
    shield.scale = (0.5, 0.5, 0.02)
    attach(shield, rig, "forearm.L")
    return fitted(rig)


FIGURES = {
    "mannequin": ragdoll,
    "extremities": lambda: ragdoll(extremities=True),
    "mixamo": lambda: fitted(rigs.humanoid("mixamo", scale=0.01, turn=(math.pi / 2, 0, 0))),
    "knight": knight,
}


def lowest(rig):
    bpy.context.view_layer.update()
    return min(skin_points(mesh)[:, 2].min() for mesh in rig.children)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("figure", FIGURES)
def test_the_skin_lands_and_rests_on_the_floor(scene, figure, seed):
    scene.frame_end = 72
    rig, dice = FIGURES[figure](), np.random.default_rng(seed)
    floor()
    if seed:  # The first only collapses, on to its knees.
        rig.rotation_euler.rotate(Quaternion(dice.normal(size=4)).normalized())
        rig.location.z += 0.5 - lowest(rig)

    api.bake(scene)

    heights = []
    for frame in (*range(1, 36), 72):
        scene.frame_set(frame)
        heights.append(lowest(rig))
    assert min(heights) > -0.01
    assert heights[-1] < 0.01

"""An absurd number in a scene, or in a call, is refused at once and by name."""

import math

import bpy
import pytest

from scene_builder import add, configure, floor, ragdoll
from tumble.addon import api
from tumble.solver import RagdollBone, RagdollSpec


def thigh(scene):
    return scene.objects["Ragdoll"].pose.bones["thigh.L"]


@pytest.mark.parametrize(
    ("owner", "values", "words"),
    [
        (lambda it: it.render, {"fps": 1, "fps_base": 1e6}, 'frame rate of the scene "Scene"'),
        (lambda it: it, {"gravity": (0, 0, -1e20)}, "gravity must be within"),
        (lambda it: it.objects["Cube"], {"location": (0, 0, 1e20)}, '"Cube": position'),
        (lambda it: it.objects["Cube"], {"scale": (1e15,) * 3}, '"Cube": the box'),
        (lambda it: it.objects["Cube"], {"scale": (1, 1, 1e20)}, '"Cube" .* beside another axis'),
        (lambda it: it.objects["Cube"].tumble.body, {"velocity": (1e20, 0, 0)}, '"Cube": velocity'),
        (lambda it: it.objects["Ragdoll"], {"location": (0, 0, 1e20)}, '"Ragdoll": .* within'),
        (lambda it: thigh(it).tumble.collider, {"radius": 1e20}, '"Ragdoll": .* radius'),
    ],
)
def test_in_a_scene(scene, owner, values, words):
    floor(), ragdoll(), add(location=(3, 0, 1))
    configure(owner(scene), **values)
    with pytest.raises(api.SceneError, match=words):
        api.bake(scene)
    assert not api.is_baked(scene)


CALLS = {
    "size of a tile": lambda scene, number: api.add_tile_map(scene, size=number),
    "time limit": lambda scene, number: api.settle(scene, [scene.objects[0]], time_limit=number),
    "takes": api.make_takes,
    "cannot bear": lambda scene, number: api.glue(scene.objects[:2], number),
    "cannot weigh": lambda scene, number: api.fit_ragdoll(scene.objects["Ragdoll"], mass=number),
    'mass of "Ragdoll"': lambda scene, it: api.set_ragdoll_mass(scene.objects["Ragdoll"], it),
    'mass of "Cube"': lambda scene, number: api.make_vehicle(scene.objects["Cube"], mass=number),
    "height": lambda scene, number: api.add_ragdoll(scene, RagdollSpec(height=number)),
}


@pytest.mark.parametrize("words", CALLS)
def test_in_a_call(scene, words):
    add(), add(), ragdoll()
    for number in (1e300, -1e300, 10**400, math.inf, math.nan):
        with pytest.raises(api.SceneError, match=words):
            CALLS[words](scene, number)
    assert len(bpy.data.objects) == 4


@pytest.mark.parametrize("length", [1e-7, 1e8, 1e20])
def test_a_ragdoll_that_would_lose_a_bone_is_not_begun(scene, length):
    with pytest.raises(api.SceneError, match="ragdoll's"):
        api.add_ragdoll(scene, RagdollSpec(shin=RagdollBone(length=length)))
    assert not bpy.data.armatures


@pytest.mark.parametrize("height", [1e-4, 1e4])
def test_a_ragdoll_may_be_very_small_or_large(scene, height):
    assert len(api.add_ragdoll(scene, RagdollSpec(height=height)).pose.bones) == 11

"""Every Python example in the manual runs, and does what its page says.

A page's stage is a generator. It sets the scene and yields once for each example, which then runs
among the names in `given`. A page without a stage must need nothing.
"""

import itertools
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

import builtin_builder
import manual
import rig_builder
import rigger
import vehicle_builder
import walkers
from scene_builder import add, floor, play, ragdoll, world
from tumble.addon import api

# tests/solver/test_manual.py runs the solver's pages, and test_extension.py the command's script.
PAGES = [
    page
    for page in manual.PAGES
    if manual.examples(page) and not page.name.startswith(("solver", "command.md"))
]
STAGES = {}


def stage(generator):
    STAGES[generator.__name__] = generator
    return generator


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples(page, scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = SimpleNamespace(bpy=bpy, api=api, scene=scene)
    examples = manual.examples(page)
    steps = STAGES[page.stem](given) if page.stem in STAGES else itertools.repeat(0, len(examples))
    for _, example in zip(steps, examples, strict=True):
        exec(compile(example, page.name, "exec"), vars(given))


def test_every_function_of_the_api_is_in_the_manual():
    text = "".join(page.read_text(encoding="utf-8") for page in manual.PAGES)
    functions = [name for name in vars(api) if name.islower() and not name.startswith("_")]
    assert "bake" in functions
    assert [name for name in functions if f"{name}(" not in text] == []


def dropped_cube():
    floor()
    return add(location=(0, 0, 1))


@stage
def holding(given):
    cube = dropped_cube()
    yield
    assert given.scene.frame_end > 60
    assert play(cube)[-1, 0, 2, 3] == pytest.approx(0.5, abs=0.01)


def baked_and_saved(scene):
    dropped_cube()
    api.bake(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("shot.blend").resolve()))


def start_again(frames):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames


@stage
def aiming(given):
    given.scene.frame_end, given.die = 48, dropped_cube()
    yield
    assert play(given.die)[-1, 0, :2, 3] == pytest.approx((1, 0), abs=0.02)


@stage
def driving(given):
    vehicle_builder.road()
    given.scene.frame_end, given.chassis = 90, vehicle_builder.car()[0]
    yield
    assert given.report.frames == range(1, 86)
    assert play(given.chassis)[-1, 0, 0, 3] > 3


@stage
def characters(given):
    walkers.ground(frames=46)
    vehicle_builder.curve([(0, 0), (0, -20)], name="Route")
    given.figure = walkers.dummy("NONE")
    yield
    _, along, height = play(given.figure)[-1, 0, :3, 3]
    assert along == pytest.approx(-3.75, abs=0.2)
    assert height > 0.3


@stage
def concave(given):
    given.obj = add("torus", make={"major_segments": 12, "minor_segments": 4})
    yield
    assert api.cut_concave(given.scene)["Torus"] > 3


@stage
def converting(given):
    cube = builtin_builder.rigid(mass=7)
    yield
    assert (cube.tumble.body.type, cube.tumble.body.mass) == ("ACTIVE", 7)


@stage
def events(given):
    baked_and_saved(given.scene)
    yield
    assert "Cube" in Path("shot_events.csv").read_text(encoding="utf-8-sig")


@stage
def export(given):
    baked_and_saved(given.scene)
    yield
    assert Path("shot.fbx").read_bytes().startswith(b"Kaydara FBX")
    assert Path(given.report.path).samefile("shot.usdz")
    rigger.animate(rig := rig_builder.quadruped())
    yield
    assert Path("horse.glb").read_bytes().startswith(b"glTF")
    assert given.report.clips == (rig.animation_data.action.name,)


@stage
def fields(given):
    yield
    assert given.positions[-1, 0, 0] > 10


@stage
def fitting(given):
    given.armature = rig_builder.build(rig_builder.chain_bones(name="tail"))
    for place, bone in enumerate(given.armature.data.bones):
        bone.name = f"tail.{place:03}"
    yield
    assert "tail.001" in given.report.parts
    assert not given.armature.pose.bones["tail.004"].tumble.body.enabled


@stage
def formats(given):
    yield
    yield
    assert given.heights[-1] == pytest.approx(3 - 9.81 / 2, abs=0.01)


@stage
def live(given):
    given.scene.frame_end = 40
    cube = dropped_cube()
    yield
    assert (api.bake_status(given.scene), world(cube)[2, 3]) == ("NOT_BAKED", 1)


@stage
def materials(given):
    given.objects, given.source = [add()], add()
    yield
    assert api.material_of(given.source) == api.material_of(given.objects[0]) == "STEEL"
    given.objects = [add()]
    vehicle_builder.select(given.source, add())
    yield
    assert {api.material_of(obj) for obj in given.scene.objects} == {"STEEL"}


@stage
def overlay(given):
    yield
    assert not given.scene.tumble.overlay.show_centers


@stage
def problems(given):
    add().scale.x = 0
    yield
    assert given.problem.object.name == "Cube"


@stage
def scripting(given):
    yield
    assert play(bpy.data.objects["Ragdoll"].pose.bones["pelvis"])[-1, 0, 1, 3] > 0.5
    assert Path("hit.glb").stat().st_size > 0
    yield

    start_again(28)
    rigger.animate(rig_builder.humanoid(name="Armature"))
    yield
    heights = play(given.head)[:, 0, 2, 3]
    assert heights[-1] < heights[19] - 0.1

    start_again(12)
    vehicle_builder.road()
    vehicle_builder.curve([(0, 0), (0, -100)], name="Curve")
    body, wheels = vehicle_builder.model()
    vehicle_builder.select(body, *wheels)
    yield
    assert play(body)[-1, 0, 1, 3] < -4

    start_again(12)
    dropped_cube()
    yield
    assert "Cube" in bpy.context.scene.timeline_markers[0].name


@stage
def posing(given):
    floor()
    given.book = add(location=(0, 2, 0.5))
    given.figure = ragdoll(extremities=True)
    yield
    assert given.report.moved == ["Cube"]
    assert given.book.location[:] == pytest.approx((3, 2, 0.5), abs=0.01)
    assert world(given.figure.pose.bones["hand.L"])[2, 3] > 1.3


@stage
def settling(given):
    given.objects = [dropped_cube()]
    yield
    assert given.report.settled == ["Cube"]
    assert given.objects[0].location.z == pytest.approx(0.5, abs=0.01)


@stage
def takes(given):
    floor().name = "Basket"
    add("uv_sphere", name="Ball", location=(0, 0, 1))
    api.save_shot(given.scene, "shot.tumble")
    yield
    with np.load("seven.npz") as file:
        assert file["positions"] == pytest.approx(given.recording.positions, abs=1e-5)

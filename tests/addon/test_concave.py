"""Concave bodies keep their hollows, weigh what their meshes do, and are cut only once."""

import math
import sys
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from scene_builder import add, configure, empty, floor, play, reload, shot, shot_body
from tumble.addon import api
from tumble.addon.capture.concave import decomposition
from tumble.addon.capture.concave.pieces import cut_concave, cut_steps
from tumble.addon.ui.concave import status_of
from tumble.solver import Box3, MeshShape, World3

RING = {"major_radius": 0.5, "minor_radius": 0.1, "major_segments": 8, "minor_segments": 4}


@pytest.fixture
def cuts(monkeypatch):
    """One entry for each call of the library."""
    calls, real = [], decomposition.decompose
    monkeypatch.setattr(
        decomposition,
        "decompose",
        lambda *mesh, **settings: calls.append(1) or real(*mesh, **settings),
    )
    return calls


def concave(obj):
    obj.tumble.collider.shape = "CONCAVE"
    return obj


def ring(body="ACTIVE", **properties):
    return concave(add("torus", body, make=RING, **properties))


def copy(obj, **properties):
    twin = obj.copy()
    bpy.context.scene.collection.objects.link(twin)
    return configure(twin, **properties)


def edit(obj, change):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    result = change(mesh)
    mesh.to_mesh(obj.data)
    obj.data.update()
    return result


def entity(obj):
    body = shot_body(obj)
    return World3().add(body.collider, body.body)


def status(obj):
    return status_of(obj, bpy.context.evaluated_depsgraph_get())[0]


def test_linked_rings_hang_together_from_one_cut_at_any_scale(scene, cuts, capfd):
    scene.frame_end = 16
    ring("PASSIVE", rotation_euler=(math.pi / 2, 0, 0))
    upper = ring(location=(0, 0, -0.7), rotation_euler=(0, math.pi / 2, 0))
    lower = copy(upper, location=(0, 0, -1.4), rotation_euler=(math.pi / 2, 0, 0))
    lower.scale = (-1, 1, 0.8)
    tiny = copy(upper, location=(5, 0, 0), scale=(0.02, 0.02, 0.02))
    part = copy(upper, parent=empty(location=(900, 0, 0)), scale=(100, 100, 100))
    part.tumble.body.type, part.parent.tumble.body.type = "PART", "ACTIVE"
    mass = edit(upper, lambda mesh: mesh.calc_volume()) * upper.tumble.body.density
    assert api.mass_of(upper) == pytest.approx(mass, rel=1e-4)
    assert (status(upper), cuts) == ("Not cut. The next bake cuts it", [])
    capfd.readouterr()

    masses = [entity(obj).mass for obj in (upper, lower, tiny, part.parent)]

    assert capfd.readouterr() == ("", "")
    assert masses == pytest.approx(mass * np.array([1, 0.8, 0.02**3, 100**3]), rel=1e-3)
    assert entity(upper).center_of_mass == pytest.approx((0, 0, 0), abs=0.002)
    for obj in (tiny, part.parent, part):
        bpy.data.objects.remove(obj)
    api.bake(scene)
    # Each link adds twice the radius of its hole, which is between 0.37 and 0.4.
    assert play(upper, lower)[-1, :, 2, 3] == pytest.approx((-0.78, -1.56), abs=0.07)
    assert cuts == [1]


def test_an_open_box_with_a_flipped_face_holds_a_ball(scene):
    scene.frame_end = 16
    floor()
    box = concave(add(location=(0, 0, 0.52)))

    def open_up(mesh):
        mesh.faces.remove(max(mesh.faces, key=lambda face: face.normal.z))
        next(iter(mesh.faces)).normal_flip()

    edit(box, open_up)
    ball = add("uv_sphere", location=(0, 0, 1), scale=(0.4, 0.4, 0.4))

    api.bake(scene)

    assert play(box, ball)[-1, :, 2, 3] == pytest.approx((0.5, 0.21), abs=0.025)
    # Five sheets, a hundredth of its size thick.
    assert entity(box).mass == pytest.approx(0.05 * box.tumble.body.density, rel=1e-3)
    assert entity(box).center_of_mass == pytest.approx((0, 0, -0.1), abs=0.005)


def test_a_ring_with_a_missing_face_keeps_its_hole_and_its_size(scene, cuts):
    obj = ring()
    configure(obj.tumble.concave, tolerance=6, max_pieces=6)
    volume = edit(obj, lambda mesh: mesh.calc_volume())
    edit(obj, lambda mesh: mesh.faces.remove(min(mesh.faces, key=lambda face: face.calc_area())))

    body, world = shot_body(obj), World3()
    mass = world.add(body.collider, body.body).mass

    points = np.concatenate([part.shape.points for part in body.collider.shape.parts])
    assert (len(body.collider.shape.parts) <= 6, cuts) == (True, [1])
    assert np.ptp(points, axis=0) == pytest.approx((1.2, 1.2, 0.2), abs=0.01)
    assert world.raycast(origin=(0.1, 0.1, 1), delta=(0, 0, -2)) is None
    assert mass == pytest.approx(volume * obj.tumble.body.density, rel=0.01)


def test_pieces_are_saved_and_only_a_change_needs_the_library(scene, tmp_path, monkeypatch):
    obj = ring(name="Ring")
    assert bpy.ops.tumble.cut_concave() == {"FINISHED"}
    saved = obj.tumble.concave.pieces
    obj.tumble.concave.pieces = "[[damaged"
    count = cut_concave(scene)["Ring"]
    assert obj.tumble.concave.pieces == saved
    monkeypatch.setitem(sys.modules, "coacd", None)

    obj = reload(tmp_path).objects["Ring"]

    assert status(obj) == f"{count} pieces"
    obj.data.vertices[3].co.x += 1e-7  # As another machine might round it.
    assert len(shot_body(obj).collider.shape.parts) == count > 3
    for owner, name, value in (
        (obj.tumble.concave, "tolerance", 5),
        (obj.tumble.concave, "max_pieces", 5),
        (obj.data.vertices[3], "co", obj.data.vertices[3].co * 1.001),
    ):
        old = np.array(getattr(owner, name)).tolist()
        setattr(owner, name, value)
        with pytest.raises(api.SceneError, match=r'"Ring" is Concave.*coacd'):
            shot()
        assert status(obj) == "Cutting needs the coacd library"
        setattr(owner, name, old)
    assert status(obj) == f"{count} pieces"


def test_passive_convex_and_boxed_meshes_need_no_library(scene, monkeypatch):
    monkeypatch.setitem(sys.modules, "coacd", None)
    scenery, cube, cross = ring("PASSIVE"), concave(add()), concave(add(scale=(2, 1, 1)))
    for matrix in (Matrix.Translation((0.5, 0, 0)), Matrix.Translation((0, 3, 0))):
        edit(cross, lambda mesh, at=matrix: bmesh.ops.create_cube(mesh, size=0.999, matrix=at))

    assert isinstance(shot_body(scenery).collider.shape, MeshShape)
    assert isinstance(shot_body(cube).collider.shape, Box3)
    assert len(shot_body(cross).collider.shape.parts) == 3
    # Two of its three boxes overlap by half.
    assert entity(cross).mass == pytest.approx(2 * 2.5 * cross.tumble.body.density, rel=0.02)


def test_the_saved_pieces_do_not_put_a_bake_out_of_date(scene):
    scene.frame_end = 2
    obj = ring()
    api.bake(scene)
    assert obj.tumble.concave.pieces
    obj.tumble.concave.pieces = ""
    assert api.bake_status(scene) == "BAKED"


def test_a_cut_can_be_stopped_and_a_broken_library_is_reported(scene, tmp_path, monkeypatch):
    obj = ring(name="Ring")
    steps = cut_steps(scene)
    assert next(steps) == ("Ring", 0, 1)
    steps.close()
    assert obj.tumble.concave.pieces == ""

    (tmp_path / "coacd.py").write_text("raise OSError('wrong processor')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(api.SceneError, match=r'"Ring" could not be cut.*wrong processor'):
        shot()

    from_ctypes = "Could not find module 'lib_coacd.dll' (or one of its dependencies)."
    (tmp_path / "coacd.py").write_text(f"raise FileNotFoundError({from_ctypes!r})")
    with pytest.raises(api.SceneError, match=r'"Ring".*Microsoft.*Visual C\+\+ Redistributable$'):
        shot()


def test_the_pieces_do_not_depend_on_the_number_of_threads(scene, monkeypatch):
    """On Apple Silicon nothing can set that number, so no platform's result may rest on it."""
    obj, found = concave(add("torus")), set()
    obj.tumble.concave.max_pieces = 6  # So that pieces are joined too.
    for threads in ("1", "3", "16"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        obj.tumble.concave.pieces = ""
        assert cut_concave(scene) == {"Torus": 6}
        found.add(obj.tumble.concave.pieces)
    assert len(found) == 1


def test_the_sample_rings_swing_in_the_wind_and_stay_linked_without_the_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "coacd", None)
    path = Path(__file__).parents[2] / "sample_blends" / "rings_in_wind.blend"
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = configure(bpy.context.scene, frame_end=22)
    rings = [obj for obj in scene.objects if obj.name.startswith("Ring") and obj.location.y > 0]

    assert api.bake(scene).warnings == []

    places = play(*sorted(rings, key=lambda obj: -obj.location.z))[..., :3, 3]
    assert np.linalg.norm(np.diff(places, axis=1), axis=2).max() < 0.5  # Twice the hole's radius.
    assert places[-1, -1, 0] > 0.5
    assert places[-1, 0, 2] > 2.7

"""Water from the button to the bake, against Archimedes."""

import math
from itertools import product

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose

import overlay_reader
from scene_builder import add, baked_path, configure, key, ragdoll, shot, weight, world
from tumble.addon import api
from tumble.addon.blender.tri_mesh import TriMesh
from tumble.addon.capture.colliders import mesh_volume


@pytest.fixture(autouse=True)
def long_enough(scene):
    scene.render.fps, scene.frame_end = 2, 61


def floater(density, primitive="cube", **properties):
    obj = add(primitive, **properties)
    obj.tumble.body.density = density
    return obj


def raft(density=250, **properties):
    """It floats with its origin 0.1 above the surface at the default density."""
    return floater(density, scale=(1, 1, 0.4), **properties)


def share_under(obj):
    """Of its mesh's volume, on the last frame."""
    bpy.context.scene.frame_set(bpy.context.scene.frame_end)
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.transform(obj.matrix_world)
    whole, all_of_it = mesh.calc_volume(), [*mesh.verts, *mesh.edges, *mesh.faces]
    bmesh.ops.bisect_plane(mesh, geom=all_of_it, plane_no=(0, 0, 1), clear_outer=True)
    return mesh.calc_volume() / whole  # The cut lies in a plane through the origin, and adds none.


@pytest.mark.parametrize(("dimensions", "unit"), [("3D", 1), ("3D", 0.1), ("2D", 1)])
def test_bodies_float_at_the_depth_that_their_density_gives(scene, dimensions, unit):
    scene.tumble.dimensions, scene.unit_settings.scale_length = dimensions, unit
    bpy.ops.tumble.add_water()
    bpy.context.object.scale = (3, 3, 1)
    densities = (100, 500, 900)
    bodies = [raft(each, location=(3 * at, 0, 1)) for at, each in enumerate(densities)]
    assert api.bake(scene).warnings == []
    assert_allclose(list(map(share_under, bodies)), np.array(densities) / 1000, atol=0.002)


@pytest.mark.parametrize(
    ("primitive", "density"),
    list(product(("torus", "uv_sphere", "cone", "cylinder", "ico_sphere"), (200, 500, 800))),
)
def test_it_is_the_mesh_that_displaces_water_and_not_its_hull(scene, primitive, density):
    api.add_water(scene).scale = (3, 3, 3)
    body = floater(density, primitive, location=(0, 0, 1))
    api.bake(scene)
    assert share_under(body) == pytest.approx(density / 1000, abs=0.02)


@pytest.mark.parametrize("density", [150, 400, 700])
def test_suzanne_has_her_own_waterline_however_she_is_stretched(scene, density):
    api.add_water(scene).scale = (3, 3, 3)
    head = floater(density, "monkey", location=(0, 0, 1), scale=(-1, 0.7, 1.2))
    head.modifiers.new("Closed", "REMESH").voxel_size = 0.05
    bpy.ops.object.modifier_apply(modifier="Closed")
    api.bake(scene)
    assert share_under(head) == pytest.approx(density / 1000, abs=0.02)


def test_a_concave_ring_has_its_meshs_waterline(scene):
    pytest.importorskip("coacd")
    api.add_water(scene)
    ring = floater(200, "torus", make={"major_segments": 16, "minor_segments": 8})
    ring.tumble.collider.shape = "CONCAVE"
    api.bake(scene)
    assert share_under(ring) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("dimensions", ["3D", "2D"])
@pytest.mark.parametrize(
    ("primitive", "properties"),
    [
        ("plane", {"scale": (9, 9, 9)}),
        ("grid", {"scale": (-5, 5, 1), "rotation_euler": (math.pi, 0, 0)}),
        (
            "cube",
            {"scale": (9, 4, -9), "rotation_euler": (math.pi / 2, 0, 0), "location": (0, 0, -2)},
        ),
        ("cone", {"scale": (9, 9, -3), "location": (0, 0, -3)}),
    ],
)
def test_a_plane_or_any_closed_mesh_becomes_water(scene, primitive, properties, dimensions):
    scene.tumble.dimensions = dimensions
    pool = add(primitive, "NONE", **properties)
    bpy.ops.tumble.make_water()
    inside, beside = raft(location=(0, 0, 2)), raft(location=(12, 0, 2))
    report = api.bake(scene)
    assert share_under(inside) == pytest.approx(0.25, abs=0.002)
    assert world(beside)[2, 3] < -100
    assert {(each.trigger, each.other) for each in report.entries} == {(pool.name, inside.name)}
    assert len(overlay_reader.lines()["triggers"])


def test_a_moat_has_a_dry_middle(scene):
    pytest.importorskip("coacd")
    make = {"major_radius": 6, "minor_radius": 2, "major_segments": 8, "minor_segments": 4}
    moat = add("torus", "NONE", make=make, location=(0, 0, -2))
    api.make_water([moat])
    wet, dry = raft(location=(6, 0, 0)), raft()
    api.bake(scene)
    assert share_under(wet) == pytest.approx(0.25, abs=0.01)
    assert world(dry)[2, 3] < -100


def test_a_keyed_current_takes_it_along_and_water_that_is_scaled_up_lifts_it(scene):
    pool = configure(add(body="NONE"), scale=(99, 99, 2), location=(0, 0, -1))
    api.make_water([pool])
    key(pool.tumble.collider, "surface_velocity", {10: (0, 0, 0), 11: (0, 0.5, 0)})
    key(pool, "scale", {20: (99, 99, 2), 40: (99, 99, 6)})
    path = baked_path(raft())
    assert_allclose(path[9], (0, 0, 0.1), atol=0.01)
    assert_allclose(path[-1] - path[-3], (0, 0.5, 0), atol=0.01)
    assert path[-1, 2] == pytest.approx(2.1, abs=0.01)


def test_water_releases_what_waits_only_if_it_is_a_trigger_too(scene):
    pool, boat = api.add_water(scene), raft(location=(0, 0, -1))
    boat.tumble.body.wait_for_trigger = True
    assert baked_path(boat)[-1, 2] == -1
    pool.tumble.collider.trigger = True
    assert baked_path(boat)[-1, 2] == pytest.approx(0.1, abs=0.01)
    pool.tumble.collider.trigger = False
    add(body="PASSIVE", location=(0, 0, -1)).tumble.collider.trigger = True
    assert baked_path(boat)[-1, 2] == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(("extremities", "mass"), [(True, 70), (False, 140)])
def test_a_ragdoll_has_a_persons_density_whatever_it_weighs(scene, extremities, mass):
    pool, figure = api.add_water(scene), ragdoll(extremities=extremities)
    pool.scale, figure.tumble.ragdoll.mass, scene.frame_end = (9, 9, 30), mass, 121
    for density, floats in ((1000, True), (970, False)):
        pool.tumble.collider.fluid_density = density
        api.bake(scene)
        scene.frame_set(scene.frame_end)
        top = max(world(bone)[2, 3] for bone in figure.pose.bones)
        assert -0.15 < top < 0.15 if floats else top < -2


def steel_boat():
    """4 by 2 by 1, open at the top, of 1 cm plate."""
    boat = add()
    mesh = bmesh.new()
    mesh.from_mesh(boat.data)
    bmesh.ops.scale(mesh, vec=(4, 2, 1), verts=mesh.verts[:])
    mesh.faces.remove(max(mesh.faces, key=lambda face: face.calc_center_median().z))
    mesh.to_mesh(boat.data)
    configure(boat.modifiers.new("Plate", "SOLIDIFY"), thickness=0.01, use_even_offset=True)
    return api.set_material([boat], "STEEL")[0]


def test_a_steel_boat_floats_if_it_is_watertight(scene):
    api.add_water(scene)
    boat = steel_boat()
    assert baked_path(boat)[-1, 2] < -10
    boat.tumble.body.use_watertight = True
    assert 0.5 - baked_path(boat)[-1, 2] == pytest.approx(api.mass_of(boat) / 8000, rel=0.02)


def test_a_hollow_boat_settles_by_the_weight_of_its_cargo(scene):
    pytest.importorskip("coacd")
    api.add_water(scene)
    boat = steel_boat()
    boat.modifiers[0].thickness, boat.tumble.collider.shape = 0.05, "CONCAVE"
    configure(boat.tumble.body, density=2000, use_watertight=True)
    for cargo in (0, 1000):
        if cargo:
            weight(cargo, scale=(0.4, 0.4, 0.4))
        draft = 0.5 - baked_path(boat)[-1, 2]
        assert draft == pytest.approx((api.mass_of(boat) + cargo) / 8000, abs=0.005)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_mesh_is_mended_once_for_its_weight_and_its_waterline(scene, monkeypatch, is_open):
    mended, mend = [], mesh_volume.mend_mesh
    monkeypatch.setattr(mesh_volume, "mend_mesh", lambda *mesh: mended.append(1) or mend(*mesh))
    monkeypatch.setattr(mesh_volume, "_known", {})
    api.add_water(scene)
    for x, stretch in enumerate((1, 1, -2)):
        ring = add("torus", location=(5 * x, 0, 0), scale=(stretch, 1, 1))
        ring.data.transform(Matrix.Translation((0.5, 0, 0)))
        if is_open:
            mesh = bmesh.new()
            mesh.from_mesh(ring.data)
            bmesh.ops.delete(mesh, geom=[each for each in mesh.verts if each.co.z > 0.01])
            mesh.to_mesh(ring.data)
    shapes = [each.body.displaces for each in shot().bodies if each.body]
    assert len(mended) == 1
    if is_open:
        assert shapes == [None] * 3
    else:
        first, _, mirrored = (TriMesh(each.vertices, each.indices) for each in shapes)
        assert first.points.mean(axis=0) == pytest.approx((0.5, 0, 0), abs=0.02)
        assert mirrored.volume == pytest.approx(2 * first.volume, rel=0.1)

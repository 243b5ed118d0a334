"""Scenes that between them show every panel, with every optional row. Names are kept short."""

import bpy

import builtin_builder
import rig_builder
import vehicle_builder
from scene_builder import add, configure, floor, joint, ragdoll
from tumble.addon import api
from tumble.addon.properties.access import piece_objects_of
from tumble.addon.properties.joint_types import JOINT_TYPES
from vehicle_builder import select

BOTH = ("PHYSICS", "SIDEBAR")


def switch_on(*groups, but=()):
    for group in groups:
        for each in group.bl_rna.properties:
            if each.identifier.startswith("use_") and each.identifier not in but:
                setattr(group, each.identifier, True)


def bodies(scene):
    cube = add()
    yield "body", *BOTH
    api.glue([cube, add(location=(1, 0, 0))])
    select(cube)
    configure(cube.tumble.collider, shape="CONCAVE")
    yield "glued", *BOTH
    switch_on(cube.tumble.body, cube.tumble.collider, cube.tumble.glue, but=["use_fluid"])
    configure(cube.tumble.body, pieces="LOOSE_PARTS", use_density=False)
    select(cube, api.add_aim_target(cube, (3, 0, 0)))
    cube.tumble.aim.target.name = "Mark"
    yield "pieces", *BOTH
    select(api.add_water(scene))
    yield "water", *BOTH
    select(api.add_blast(scene))
    yield "blast", *BOTH
    select(curve := vehicle_builder.curve([(0, 0), (0, 3)]))
    yield "curve", "PHYSICS"
    select(api.make_rope(scene, curve, 4))
    yield "rope", *BOTH


def joints(_scene):
    a, b = add(name="A"), add(name="B", location=(2, 0, 0))
    for kind in list(JOINT_TYPES)[1:]:
        select(empty := joint(kind, a, b))
        switch_on(settings := empty.tumble.joint, but=["use_rope", "use_stiffness"])
        settings.use_stiffness, settings.linear_x = kind == "SIX_DOF", "LIMITED"
        settings.motor_mode = "TARGET" if kind in ("SLIDER", "WHEEL") else settings.motor_mode
        yield kind.lower(), *BOTH[: 1 + (kind == "HINGE")]


def held_pieces(scene):
    bricks = add(name="Wall")
    bricks.modifiers.new("Array", "ARRAY").relative_offset_displace = 0, 0, 1.1
    bricks.tumble.body.pieces, scene.frame_end = "LOOSE_PARTS", 3
    api.bake(scene)
    low, high = sorted(piece_objects_of(scene), key=lambda piece: piece.name)
    select(api.add_joint(scene, low, high, "HINGE"))
    yield "held-piece", *BOTH
    api.clear_bake(scene)


def figures(_scene):
    select(rig := rig_builder.humanoid())
    yield "armature", "PHYSICS"
    api.fit_ragdoll(rig)
    configure(rig.tumble.ragdoll, release_on_hit=True, sway=0.5)
    rig.data.bones.active = configure(rig.data.bones["thigh.L"], name="leg")
    switch_on(rig.pose.bones["leg"].tumble.joint)
    bpy.ops.object.mode_set(mode="POSE")
    yield "ragdoll", "BONE", *BOTH
    bpy.ops.object.mode_set(mode="OBJECT")
    api.set_character_type([rig], "FLOATING")
    rig.tumble.character.target = add(name="Goal")
    select(rig)
    yield "floating", *BOTH
    configure(rig.tumble.character, type="KINEMATIC")
    api.remove_ragdoll(rig)
    yield "kinematic", "PHYSICS"


def vehicles(_scene):
    chassis, wheels = vehicle_builder.car()
    select(wheels[0])
    yield "tyre", *BOTH
    api.add_path(chassis).name = "Path"
    select(chassis)
    chassis.tumble.vehicle.preset = "TRACKED"
    yield "tank", "PHYSICS"
    chassis.tumble.vehicle.preset = "MOTORCYCLE"
    yield "motorcycle", *BOTH


def bakes(scene):
    builtin_builder.rigid().modifiers.new("Wire", "WIREFRAME")
    bpy.context.object.rigid_body.use_deactivation = True
    yield "built-in", "SIDEBAR"
    api.convert_builtin(scene)
    bpy.data.texts.get("Tumble Conversion") or bpy.data.texts.new("Tumble Conversion")
    floor()
    add(location=(0, 0, 0.2))
    rig = ragdoll(location=(3, 0, 1))
    scene.frame_end, scene.unit_settings.scale_length = 24, 0.5
    switch_on(scene.tumble, scene.tumble.output, but=["use_loop", "use_selected"])
    configure(scene.tumble, frame_end=24)
    configure(scene.tumble.takes, count=2, body=rig)
    api.bake(scene)
    api.make_takes(scene)
    api.check(scene)
    yield "baked", "SCENE", "SIDEBAR"
    api.lock_bake(scene, [rig])
    yield "locked", "SCENE", "SIDEBAR"
    api.unlock_bake(scene)
    api.retime(scene)
    yield "retimed", "SCENE", "SIDEBAR"


def flat(scene):
    api.clear_bake(scene)
    configure(scene.tumble, dimensions="2D", plane="XY")
    select(tiles := api.add_tile_map(scene))
    tiles.tumble.tiles.text.name = "Map"
    yield "tiles", "SCENE", *BOTH


def every_panel():
    """Sets each scene up in turn, and yields its name and the tabs to look at."""
    for scenes in (bodies, joints, held_pieces, figures, vehicles, bakes, flat):
        bpy.data.batch_remove(list(bpy.data.objects))
        yield from scenes(bpy.context.scene)

"""For each group of stored settings, the small scenes in which its settings have something to do.

A showcase builds its scene and yields trials, between which it may change the scene.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from unittest import mock

import bpy
import numpy as np

import instancers
import overlay_reader
import rig_builder
from panel_recorder import draw_panels
from rigger import constrain
from rope_builder import line, ring, skin_of
from scene_builder import add, configure, empty, floor, joint, key, keys_of, ragdoll
from tumble.addon import api
from tumble.addon.bake import pipeline
from tumble.addon.capture.concave import decomposition
from tumble.addon.overlay import drawing
from tumble.addon.overlay import takes as take_drawing
from tumble.addon.properties.force_fields import FIELD_KINDS
from tumble.addon.properties.joint_types import DEGREES
from tumble.addon.properties.ragdolls import ROLES
from tumble.addon.tools.aiming import aim
from vehicle_builder import box, car, curve, road
from walkers import dummy, mannequin


def the_shot():
    return pickle.dumps(pipeline.prepare(bpy.context.scene).shot)


def the_bake():
    scene = bpy.context.scene
    api.bake(scene)
    found = {obj.name: obj.animation_data and keys_of(obj) for obj in scene.objects}
    api.clear_bake(scene)
    return found


def the_viewport():
    """All that the overlay would send to the graphics card, and the handles that it has."""
    card, context = mock.MagicMock(), mock.MagicMock(scene=bpy.context.scene, mode="OBJECT")
    context.preferences.system.pixel_size = 1
    with mock.patch.multiple(drawing, gpu=card, _offset_projection=card.lift, gpu_batch=card.batch):
        if drawing.is_shown(context):
            drawing._paint(
                context,
                drawing.visible_lines(context.scene, overlay_reader.refreshed_cache().buffers),
                {},
            )
    lines = [np.array(call.args[1]).tolist() for call in card.batch.call_args_list]
    looks = [call.args for call in card.shader.from_builtin().uniform_float.call_args_list[1:]]
    handles = [each.label for obj in context.scene.objects for each in overlay_reader.handles(obj)]
    return lines, looks, handles, [each.text for each in overlay_reader.path_labels()]


class Trial(NamedTuple):
    group: Any
    values: dict[str, Any] = {}
    """To try, where just any other value will not do."""
    outcome: Callable[[], Any] = the_shot
    only: str = ""
    """The settings to try, if not all."""


SHOWCASES = {}


def shows(kind):
    return lambda showcase: SHOWCASES.setdefault(kind, showcase)


def trials(group, *setups, **values):
    for setup in setups or ({},):
        yield Trial(configure(group, **setup), values)


def on(names):
    return dict.fromkeys(names.split(), True)


def scenery():
    return add(body="PASSIVE", location=(9, 9, 0))


@shows("TumbleBody")
def _(scene):
    add(location=(5, 0, 0))  # Something must move while the body is passive.
    api.add_water(scene)
    own = {"use_density": False, **on("use_center_of_mass use_inertia")}
    yield from trials(add().tumble.body, {}, own, on("animated use_return_time"), type="PASSIVE")
    source = instancers.row(velocity=[(1, 0, 0)] * 3, density=[1, 2, 3], first_frame=[1, 2, 3])
    yield Trial(instancers.bricks(source).tumble.body, {"pieces": "WHOLE"})
    yield from trials(add("torus", location=(0, 5, 0)).tumble.body, {})


@shows("TumbleCollider")
def _(scene):
    yield from trials(add().tumble.collider, {"use_size": True, "size": (1, 2, 3)})
    (pool,) = api.make_water([add("plane", "NONE", location=(5, 0, 0))])
    yield from trials(pool.tumble.collider, on("use_fluid_depth"))


@shows("TumbleJoint")
def _(scene):
    spare = scenery()
    pin = joint("BALL", None, add(), (0, 0, 2))
    strong = on(
        "use_limit use_motor use_spring use_motor_strength use_stiffness use_break_force "
        "use_break_torque use_break_impulse"
    )
    yield from trials(
        pin.tumble.joint,
        {"type": "SLIDER", "motor_mode": "TARGET", **strong},
        {"type": "BALL", **on("use_cone use_ellipse use_bearing_friction")},
        {"type": "WHEEL"},
        {"type": "DISTANCE", "use_length": True},
        {"type": "SIX_DOF", **dict.fromkeys(DEGREES, "LIMITED"), **strong},
        a=spare,
        b=add(location=(1, 2, 3)),
        type="FIXED",
        end_a=spare,
        end_b=spare,
    )
    configure(pin.tumble.joint, a=add(location=(4, 0, 0)), path=curve([(0, 0), (0, -9)]))
    others = {"over_a": spare, "over_b": spare, "path": curve([(0, 0), (5, -9)])}
    for kind, names in (("PULLEY", "ratio radius over_a over_b"), ("PATH", "path use_align")):
        yield Trial(configure(pin.tumble.joint, type=kind), others, only=names)
    pin.location = (0, 0, 0)
    yield from trials(pin.tumble.joint, {"type": "BALL", "a": ragdoll(), "b": ragdoll()})


def armed_doll():
    add(location=(5, 0, 0))  # Something must move while the ragdoll is off.
    rig = ragdoll()
    add(body="NONE", parent=rig, parent_type="BONE", parent_bone="forearm.L", scale=(0.1, 2, 0.1))
    return rig


def thigh():
    return armed_doll().pose.bones["thigh.L"]


@shows("TumbleRagdoll")
def _(scene):
    rig = armed_doll()
    settings = rig.tumble.ragdoll
    left, right = (rig.pose.bones[f"shin.{side}"].tumble.body for side in "LR")

    def mirrored():
        right.mass = 1
        left.mass = 7
        return right.mass

    def active_bone():
        return rig.data.bones.active.name

    settings.active_bone_index = 0
    yield Trial(settings, {}, active_bone, "active_bone_index")
    yield Trial(settings, {}, mirrored, "use_mirror")
    constrain(rig.pose.bones["head"], "COPY_ROTATION", rig, subtarget="thigh.L")
    yield Trial(settings, {}, the_bake, "bake_to use_layer")
    settings.mass, settings.release_on_hit = 64, True
    yield Trial(settings, {"mass": 128})
    yield Trial(configure(settings, follow=1), {}, the_shot, "sway")
    api.set_ragdoll_parts(rig, ["pelvis"], enabled=False)
    api.set_animated_colliders(rig, ["pelvis"])
    yield Trial(settings, {}, only="use_animated_colliders")


@shows("TumbleMapping")
def _(scene):

    rig = rig_builder.humanoid(skin=False)
    api.fit_ragdoll(rig)
    mapping = rig.tumble.ragdoll.mapping

    def fitted():
        """It reads each role's bone, and so cannot take one that is missing."""
        try:
            return api.fit_ragdoll(rig).parts
        except api.SceneError as error:
            if "Nowhere" not in str(error):
                raise
            return None

    yield Trial(mapping, dict.fromkeys(ROLES, "Nowhere"), fitted)


@shows("TumbleBone")
def _(scene):
    own = {"follow": 0.5, "strength": 0.5, "pin": 0.5, **on("use_follow use_strength")}
    yield from trials((bone := thigh()).tumble, own, pin_target=scenery())
    api.set_ragdoll_parts(bone.id_data, ["pelvis"], enabled=False)
    yield Trial(bone.id_data.pose.bones["pelvis"].tumble, {}, only="use_collider")
    bones = bone.id_data.pose.bones
    key(bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 3: (1, 1, 0, 0)})
    api.set_ragdoll_parts(bone.id_data, ["head"], enabled=False)
    yield Trial(
        configure(bones["spine"].tumble, use_follow=True, use_strength=True),
        {},
        the_bake,
        "use_relax",
    )


@shows("PoseBone")
def _(scene):
    bone = thigh()
    configure(bone.tumble, **on("use_follow use_strength"))
    yield Trial(bone)


@shows("TumbleBoneBody")
def _(scene):
    yield Trial(thigh().tumble.body)


@shows("TumbleBoneCollider")
def _(scene):
    yield from trials(thigh().tumble.collider, {}, {"shape": "BOX"})


@shows("TumbleBonePoint")
def _(scene):
    collider = configure(thigh().tumble.collider, shape="HULL")
    for corner in np.vstack([np.eye(3), np.zeros(3)]) - 0.5:
        collider.points.add().co = corner
    yield Trial(collider.points[0])


@shows("TumbleBoneJoint")
def _(scene):
    yield from trials(thigh().tumble.joint, on("use_ellipse use_bearing_friction"))


@shows("TumbleCharacter")
def _(scene):
    marks = {"target": empty(location=(1, 2, 0)), "path": curve([(0, 0), (0, -9)])}
    own = on("use_radius use_height use_float_height")
    obj = dummy("FLOATING", target=empty(), height=2.5, radius=0.4, skin=0.01, **own)
    values = {**marks, "forward": "POS_X"}
    yield from trials(obj.tumble.character, {}, {"type": "KINEMATIC"}, **values)
    figure = mannequin("KINEMATIC", release_frame=1, **on("use_release_frame use_release_speed"))
    yield Trial(figure.tumble.character)


def after_its_preset(vehicle):
    def outcome():
        vehicle.preset = vehicle.preset
        return the_shot()

    return outcome


def once_keyed(group, name):
    def outcome():
        group.keyframe_insert(name, frame=1.5)
        found = the_shot()
        group.keyframe_delete(name, frame=1.5)
        return found

    return outcome


@shows("TumbleVehicle")
def _(scene):
    body, _ = car(path=curve([(0, 0), (0, -9)]), speed=3, clearance=1.2, use_travel=True)
    vehicle = body.tumble.vehicle
    yield Trial(vehicle, {}, after_its_preset(vehicle), "size")
    yield Trial(vehicle, {}, lambda: api.check(scene), "wheel_count")
    yield Trial(vehicle, {}, the_shot, "preset")
    yield Trial(vehicle, {}, once_keyed(vehicle, "path_position"), "path_position")
    setup = {"balance": 0.5, "ackermann": 0.5, "travel": 0.1, "cornering": 0.5}
    yield from trials(vehicle, setup, path=curve([(0, 0), (5, -9)]))
    yield Trial(configure(vehicle, preset="TRACKED"), {}, the_shot, "track_thickness")
    road()
    scene.frame_end = 6
    configure(vehicle, preset="CAR", path=None, start_speed=15, handbrake=1)
    yield Trial(vehicle, {}, the_bake, "use_armature use_skid_marks")
    add(location=(0, 0, 1.6))
    yield Trial(vehicle, {}, the_shot, "use_cargo")


@shows("TumbleWheel")
def _(scene):
    body, wheels = car(preset="SPORTS_CAR")
    wheel = wheels[0].tumble.wheel
    yield Trial(wheel, {}, after_its_preset(body.tumble.vehicle), "leading")
    sizes = {"radius": 0.3, "width": 0.1, **on("use_radius use_width")}
    yield Trial(wheel, {}, lambda: api.check(scene), "chassis")
    yield from trials(wheel, sizes)


@shows("TumbleMount")
def _(scene):
    body, wheels = car(steering=1)
    guard = configure(box((0.2, 0.4, 0.02), (0.75, -1.25, 0.1)), parent=body)
    yield Trial(guard.tumble.mount, {"wheel": wheels[0]}, the_bake)
    yield Trial(configure(guard.tumble.mount, steering_wheel=True), {}, the_bake, "steering_ratio")


@shows("TumbleConcave")
def _(scene):
    ring = add("torus", make={"major_segments": 8, "minor_segments": 3})
    ring.tumble.collider.shape = "CONCAVE"

    def cut(points, _triangles, **settings):
        asked.append(settings)
        yield
        return [points]

    def what_the_library_is_asked():
        asked.clear()
        ring.tumble.concave.pieces = ""
        with (
            mock.patch.object(decomposition, "decompose", cut),
            mock.patch("tumble.addon.capture.concave.pieces.has_coacd", return_value=True),
        ):
            api.cut_concave(scene)
        return asked[:]

    asked = []
    yield Trial(ring.tumble.concave, {}, what_the_library_is_asked)


def glued_pair():
    pair = [add(location=(x, 0, 2)) for x in (0, 1)]
    return api.glue(pair, 100)


@shows("TumbleGlue")
def _(scene):
    glue = configure(glued_pair()[0].tumble.glue, use_gap=True)
    yield Trial(glue)
    yield Trial(configure(glue, use_strength=False), only="factor")


@shows("TumbleBlast")
def _(scene):
    add(location=(1, 0, 0))
    blast = api.add_blast(scene)
    blast.animation_data_clear()
    yield Trial(configure(blast.tumble.blast, fire=False), only="fire")
    api.fire_on(blast, 2)
    yield Trial(blast.tumble.blast)


def in_every_field():
    for kind in FIELD_KINDS:
        bpy.ops.object.effector_add(type=kind.upper())
    return add(location=(1, 0, 0))


@shows("TumbleFieldResponse")
def _(scene):
    api.fire_on(api.add_blast(scene), 2)
    yield Trial(in_every_field().tumble.fields)


@shows("TumbleSceneFields")
def _(scene):
    in_every_field()
    elsewhere = bpy.data.collections.new("Elsewhere")
    yield from trials(scene.tumble.fields, on("use_builtin_rate"), collection=elsewhere)


@shows("TumbleRope")
def _(scene):
    rope = api.make_rope(scene, line([(0, 0, 2), (1, 0, 2)]), 4)
    yield Trial(rope.tumble.rope, only="thickness stiffness drag")

    def rebuilt():
        api.rebuild_rope(scene, rope)
        return rope.data.bones[-1].tail_local[:], len(skin_of(rope).data.vertices)

    others = {"curve": line([(0, 0, 2), (2, 0, 2)]), "link": ring()}
    yield Trial(rope.tumble.rope, others, rebuilt, "curve links link")


@shows("TumbleTiles")
def _(scene):
    scene.tumble.dimensions = "2D"
    add(location=(5, 0, 3))
    obj, text = api.add_tile_map(scene), bpy.data.texts.new("Other")
    text.write("#.#")
    images = [bpy.data.images.new("Tiles", width, 1) for width in (2, 3)]
    for image in images:
        image.pixels[:4] = (1, 1, 1, 1)

    def rebuilt():
        if obj.tumble.tiles.enabled:
            api.rebuild_tile_map(obj)
        return bpy.ops.tumble.rebuild_tile_map.poll(), the_shot()

    bpy.context.view_layer.objects.active = obj
    for source in ("TEXT", "IMAGE"):
        tiles = configure(obj.tumble.tiles, image=images[0], source=source)
        yield Trial(tiles, {"text": text, "image": images[1]}, rebuilt)


@shows("TumbleScene")
def _(scene):
    add()
    scene.unit_settings.scale_length = 0.5
    own = {"use_frame_range": True, "frame_end": 4}
    yield from trials(scene.tumble, own, {"dimensions": "2D", "plane": "XY"})


@shows("TumbleOutput")
def _(scene):
    floor()
    add(location=(0, 0, 0.55)).tumble.body.angular_velocity = (0, 0, 9)
    add(location=(3, 0, 0.9))
    output = scene.tumble.output
    yield Trial(output, {}, the_shot, "pre_roll use_selected subframes")

    scene.frame_end = 9
    loose = {"max_distance": 0.5, "max_angle": 0.7}
    yield Trial(
        configure(output, use_reduction=True), loose, the_bake, f"use_reduction {' '.join(loose)}"
    )

    add(body="PASSIVE", location=(3, 0, 0.1), scale=(1, 1, 0.2)).tumble.collider.trigger = True
    joint("BALL", None, add(location=(6, 0, 3)), (6, 0, 4), use_break_force=True, break_force=1)
    configure(output, use_markers=True, marker_speed=0.1)
    api.bake(scene)
    few = {"marker_speed": 99, "marker_limit": 1}
    yield Trial(output, few, lambda: [each.name for each in scene.timeline_markers])


@shows("TumbleRetime")
def _(scene):
    add()
    bpy.ops.object.camera_add()
    key(camera := bpy.context.object, "location", {1: (0, 0, 0), 3: (1, 0, 0)})

    def the_retime():
        api.bake(scene)
        api.retime(scene)
        found = scene.frame_end, keys_of(camera)
        api.clear_bake(scene)
        return found

    yield Trial(scene.tumble.retime, {}, the_retime)


@shows("TumbleTakes")
def _(scene):
    scene.frame_end = 4
    rig, goal = ragdoll(), empty(location=(9, 0, 0))
    takes = configure(scene.tumble.takes, number=2, count=1)
    yield Trial(takes, {}, the_shot, "number variation seed")

    def made():
        api.discard_takes(scene)
        return api.make_takes(scene).takes

    def paths():
        return len(take_drawing._shown(mock.MagicMock(scene=scene))[1])

    yield Trial(takes, {}, made, "count")
    yield Trial(takes, {}, paths, "show_paths")
    configure(takes, body=rig, target=goal)
    bpy.context.view_layer.update()
    yield Trial(takes, {"body": None, "target": None}, lambda: api.ranked_takes(scene))


@shows("TumbleAim")
def _(scene):
    floor()
    settings = add(location=(0, 0, 0.5)).tumble.aim
    settings.target, other = empty(location=(0.01, 0, 0), rotation_euler=(2, 0, 0)), empty()

    def first_search():
        """What it is asked for."""
        with mock.patch.object(aim._Search, "steps", autospec=True) as steps:
            steps.side_effect = InterruptedError
            with suppress(InterruptedError):
                api.aim(scene)
            search, _, aims = steps.call_args.args
            return repr((aims, search.seed, search.seconds))

    yield Trial(settings, {"target": other}, first_search, "target use_rotation time_limit")
    yield Trial(configure(settings, use_tolerance=True), {}, first_search)


@shows("TumbleProblems")
def _(scene):
    for index in range(7):
        add(location=(3 * index, 0, 0), scale=(0, 1, 1))
    api.check(scene)

    def listed():
        return draw_panels("TUMBLE_PT_problems").shown

    yield Trial(scene.tumble.problems, {}, listed)


@shows("TumbleOverlay")
def _(scene):
    floor()
    (body := car(path=curve([(5, 0), (5, -9)]))[0]).location.x = 5
    api.add_mark(body, (5, -9, 0), 99)
    add(location=(0, 9, 5)).tumble.body.start_asleep = True
    scenery().tumble.collider.trigger = True
    joint("HINGE", None, glued_pair()[0], (0, 0, 3), use_limit=True)
    add(location=(-5, 0, 0.5)).tumble.body.velocity = (1, 0, 0)
    overlay = configure(scene.tumble.overlay, show_glue=True)
    yield Trial(overlay, {}, the_viewport)
    api.bake(scene)
    scene.frame_set(2)
    yield Trial(overlay, {}, the_viewport)

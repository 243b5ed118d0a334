"""Random edits on a baked scene, then Clear, equal the same on a twin that was never baked."""

import os
import random

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose

from scene_builder import add, configure, curves, empty, floor, key, ragdoll, skin_points
from tumble.addon import api
from vehicle_builder import select

LAST = 8


def vector(dice, reach=2):
    return tuple(round(dice.uniform(-reach, reach), 2) for _ in range(3))


def build(dice):
    floor()
    for number in range(4):
        obj = add(name=f"Body {number}", location=np.add(vector(dice), (8 * number, 0, 6)))
        configure(obj, rotation_euler=vector(dice), scale=(dice.choice((1, 1.5)),) * 3)
        obj.rotation_mode = dice.choice(("XYZ", "ZXY", "QUATERNION"))
        if dice.random() < 0.3:
            obj.parent = empty(location=vector(dice), rotation_euler=vector(dice, 0.3))
        if dice.random() < 0.3:
            key(obj, "color", {1: (1, 0, 0, 1), LAST: (0, 1, 0, 1)})
        for _ in range(dice.choice((0, 0, 2))):
            obj.constraints.new("LIMIT_LOCATION").enabled = dice.random() < 0.5
    rig = configure(ragdoll(location=(0, 9, 1)), name="Rig")
    rig.tumble.ragdoll.follow = 1
    key(rig.pose.bones["shin.L"], "rotation_quaternion", {1: (1, 0, 0, 0), LAST: (0.8, 0.6, 0, 0)})


class Artist:
    """Each edit is made on the first frame, where the two scenes look the same."""

    def __init__(self, dice, scene):
        self.dice, self.scene = dice, scene

    def edit(self):
        bodies = [obj for obj in self.scene.objects if obj.type == "MESH" and "Body" in obj.name]
        obj = self.dice.choice(sorted(bodies, key=lambda obj: obj.name))
        name = self.dice.choice([name for name in dir(self) if name.startswith("do_")])
        select(obj)
        getattr(self, name)(obj)
        bpy.context.view_layer.update()
        self.scene.frame_set(self.dice.randint(1, LAST))
        self.scene.frame_set(1)
        return name, obj.name

    def do_move(self, obj):
        bpy.ops.transform.translate(value=vector(self.dice))

    def do_turn(self, obj):
        bpy.ops.transform.rotate(value=self.dice.uniform(-1, 1), orient_axis="Y")

    def do_scale(self, obj):
        obj.scale *= 1.25

    def do_key_place(self, obj):
        frame = self.dice.choice((1, 1, 4, LAST + 5))
        self.scene.frame_set(frame)
        key(obj, "location", {frame: vector(self.dice, 9)})
        if frame != 1:
            obj["looks other"] = True

    def do_key_colour(self, obj):
        key(obj, "color", {self.dice.randint(1, LAST): (self.dice.random(), 0, 0, 1)})

    def do_pose(self, obj):
        bone = self.scene.objects["Rig"].pose.bones[self.dice.choice(("shin.L", "head"))]
        turn = np.array((3, *vector(self.dice, 1)))
        frame = self.dice.choice((1, 3, LAST))
        self.scene.frame_set(frame)
        key(bone, "rotation_quaternion", {frame: turn / np.linalg.norm(turn)})

    def do_duplicate(self, obj):
        bpy.ops.object.duplicate()
        bpy.ops.transform.translate(value=(0, -4, 0))

    def do_rename(self, obj):
        obj.name += " renamed"

    def do_change_type(self, obj):
        obj.tumble.body.type = self.dice.choice(("NONE", "PASSIVE", "ACTIVE"))

    def do_clear_keys(self, obj):
        if not self.looks_other(obj):
            obj.animation_data_clear()

    def do_clear_parent(self, obj):
        bpy.ops.object.parent_clear(type=self.dice.choice(("CLEAR", "CLEAR_KEEP_TRANSFORM")))

    def do_parent(self, obj):
        select(empty(location=vector(self.dice), rotation_euler=vector(self.dice)), obj)
        bpy.ops.object.parent_set(keep_transform=self.dice.random() < 0.5)

    def do_move_parent(self, obj):
        if obj.parent:
            obj.parent.location = vector(self.dice)

    def do_set_origin(self, obj):
        if not self.looks_other(obj):
            self.scene.cursor.location = vector(self.dice, 9)
            bpy.ops.object.origin_set(type="ORIGIN_CURSOR")

    def do_apply(self, obj):
        choices = {name: self.dice.random() < 0.6 for name in ("location", "rotation", "scale")}
        if not self.looks_other(obj):
            bpy.ops.object.transform_apply(**choices)

    def do_constraints(self, obj):
        if obj.constraints:
            obj.constraints.remove(obj.constraints[0])
        else:
            obj.constraints.new("LIMIT_SCALE").enabled = self.dice.random() < 0.5

    def looks_other(self, obj):
        """With no bake a later key shows on the first frame too, so an edit there is another."""
        return obj.get("looks other", False)


def outcome(seed, *, baked):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, dice = configure(bpy.context.scene, frame_end=LAST), random.Random(seed)
    build(dice)
    scene.frame_set(1)
    if baked:
        api.bake(scene)
    artist = Artist(dice, scene)
    done = [artist.edit() for _ in range(10)]
    api.clear_bake(scene)
    objects = sorted(scene.objects, key=lambda obj: obj.name)
    facts = [
        (
            obj.name,
            obj.parent and obj.parent.name,
            [(each.type, each.enabled) for each in obj.constraints],
            sorted(
                (curve.data_path, curve.array_index, [each.co.x for each in curve.keyframe_points])
                for curve in (curves(obj) if obj.animation_data else ())
            ),
        )
        for obj in objects
    ]
    shown = []
    for frame in (1, 3, 4, LAST, LAST + 5):
        scene.frame_set(frame)
        shown += [skin_points(obj).ravel() for obj in objects if obj.type == "MESH"]
        shown += [obj.color[:] for obj in objects]
    return done, facts, np.concatenate(shown)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TUMBLE_SOAK", "12"))))
def test_edits_and_clear_equal_the_edits_alone(seed):
    done, facts, shown = outcome(seed, baked=True)
    _, twin_facts, twin_shown = outcome(seed, baked=False)
    assert facts == twin_facts, done
    assert_allclose(shown, twin_shown, atol=2e-4, err_msg=str(done))

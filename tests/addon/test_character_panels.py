"""A character's panels show every setting, and each of those does something."""

import pickle
from types import MethodType, SimpleNamespace

import bpy

from stagehand import empty, shot
from test_bone_panels import Layout
from test_every_setting import another_value
from tumble.addon.ui import character_panels
from vehicle_builder import select
from walkers import dummy, mannequin


def drawn(obj):
    select(obj)
    layout = Layout([], [])
    for panel in character_panels.CLASSES[:-1]:
        if panel.poll(bpy.context):
            drawing = SimpleNamespace(layout=layout)
            for name in ("split_layout", "draw_character"):
                setattr(drawing, name, MethodType(getattr(panel, name, print), drawing))
            panel.draw(drawing, bpy.context)
    return set(layout.shown)


def test_every_setting_is_shown_for_the_kind_that_uses_it():
    figure = mannequin("FLOATING", target=empty())
    floating, kinematic = drawn(figure.children[0]), drawn(dummy("KINEMATIC"))
    declared = figure.tumble.character.bl_rna.properties
    assert floating | kinematic == {each.identifier for each in declared if each.is_runtime} - {
        "name"
    }
    assert kinematic - floating == {"skin", "push_force"}
    assert "acceleration" not in kinematic
    assert drawn(dummy("NONE")) == {"type"}


def test_every_setting_that_is_shown_reaches_the_shot(scene):
    scene.frame_end = 2
    own = dict.fromkeys(("use_radius", "use_height", "use_float_height"), True)
    obj, mark = dummy("FLOATING", target=empty(), **own), empty(location=(1, 2, 0))
    character, tried = obj.tumble.character, {"type", "path"}
    character.height, character.radius, character.skin = 2.5, 0.4, 0.01
    for character.type in ("FLOATING", "KINEMATIC"):
        before = pickle.dumps(shot())
        for name in sorted(name for name in drawn(obj) - tried if "release" not in name):
            described, old = character.bl_rna.properties[name], getattr(character, name)
            old = tuple(old) if getattr(described, "array_length", 0) else old
            new = "POS_X" if name == "forward" else another_value(character, described, mark)
            setattr(character, name, new)
            assert pickle.dumps(shot()) != before, name
            setattr(character, name, old)
            tried.add(name)

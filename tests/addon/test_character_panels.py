"""A character's panels show every setting."""

from types import MethodType, SimpleNamespace

import bpy

from stagehand import empty
from test_bone_panels import Layout
from tumble.addon.ui import characters
from vehicle_builder import select
from walkers import dummy, mannequin


def drawn(obj):
    select(obj)
    layout = Layout([], [])
    for panel in characters.CLASSES[:-1]:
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

"""A character's panels show every setting."""

from panel_recorder import draw_panels
from scene_builder import empty
from tumble.addon.properties.baked_values import GAIT, path_of
from vehicle_builder import select
from walkers import dummy, mannequin


def drawn(obj):
    select(obj)
    return set(draw_panels("TUMBLE_PT_character").shown) - set(map(path_of, GAIT))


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

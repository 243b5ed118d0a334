"""Make water."""

from typing import Any

from ..authoring.water import add_water, can_be_water, make_water
from .base import OBJECT_MODE, TumbleOperator, select_if_visible


class TUMBLE_OT_make_water(TumbleOperator):
    bl_label = "Make Water"
    bl_description = (
        "Make the selected objects water, in which bodies float. A closed mesh is full of it, and "
        "a plane is its surface"
    )
    needs = {"Select a mesh": lambda context: any(map(can_be_water, context.selected_objects))}

    def run(self, context: Any) -> None:
        make_water(context.selected_objects)


class TUMBLE_OT_add_water(TumbleOperator):
    bl_label = "Add Water"
    bl_description = "Add a box of water, in which bodies float. Its surface is at the 3D cursor"
    modes = OBJECT_MODE

    def run(self, context: Any) -> None:
        select_if_visible(context, add_water(context.scene))

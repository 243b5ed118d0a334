"""Make bodies from the selection, and copy settings across it."""

from typing import Any

from bpy.types import Object

from ..authoring.bodies import can_collide, set_body_type
from ..authoring.copy_settings import can_copy_from, copy_settings, copy_targets
from ..bake.artist_state.hidden_sources import select_source, source_of_piece
from ..blender.wording import counted
from ..properties.bodies import BODY_TYPES
from ..properties.declarations import choice
from .base import OBJECT_MODE, TumbleOperator
from .selection import active_object

_TOOLTIPS = {
    "ACTIVE": "Make the selected objects fall and collide",
    "PASSIVE": "Make the selected objects obstacles, which stay put or follow their own animation",
    "PART": "Make the selected objects pieces of the bodies that they are parented to",
    "NONE": "Take the selected objects out of the simulation",
}


def selected_bodies(context: Any) -> list[Object]:
    """The selected objects that are bodies or children of compounds, or could be."""
    return list(filter(can_collide, context.selected_objects))


class TUMBLE_OT_set_body_type(TumbleOperator):
    bl_label = "Set Body Type"
    bl_description = "Set the part that the selected objects play in the simulation"
    needs = {"Select a mesh, curve or text object": selected_bodies}

    type: choice("Type", "What the objects become", items=BODY_TYPES, default="ACTIVE")

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _TOOLTIPS[properties.type]

    def run(self, context: Any) -> None:
        set_body_type(selected_bodies(context), self.type)


class TUMBLE_OT_select_source(TumbleOperator):
    bl_label = "Select Source"
    bl_description = "Show and select the object that this baked piece was made from, to edit it"
    modes = OBJECT_MODE
    needs = {
        "Make a baked piece the active object": lambda context: (
            context.object and source_of_piece(context.scene, context.object)
        )
    }

    def run(self, context: Any) -> None:
        select_source(context.scene, context.object)


class TUMBLE_OT_copy_to_selected(TumbleOperator):
    bl_label = "Copy to Selected"
    bl_description = (
        "Give the active object's body or joint settings to the other selected objects. "
        "Joints keep their own bodies, and keys are not copied"
    )
    needs = {
        "Select a body or a joint last": lambda context: can_copy_from(active_object(context)),
        "Also select the objects to copy to: Empties for a joint, or else meshes": lambda context: (
            copy_targets(active_object(context), context.selected_objects)
        ),
    }

    def run(self, context: Any) -> None:
        count = len(copy_settings(active_object(context), context.selected_objects))
        self.inform(f"Copied to {counted(count, 'object')}")

"""The button that makes characters."""

from typing import Any

from bpy.props import EnumProperty

from ..authoring.characters import character_roots, set_character_type
from ..properties.characters import CHARACTER_TYPES
from .base import TumbleOperator


class TUMBLE_OT_make_character(TumbleOperator):
    bl_idname = "tumble.make_character"
    bl_label = "Make Character"
    bl_description = (
        "Let the selected objects or figures walk the scene. Direct them in the Physics tab"
    )

    type: EnumProperty(
        name="Type",
        description="How the character is held up",
        items=CHARACTER_TYPES,
        default="KINEMATIC",
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if not character_roots(context.selected_objects):
            return "Select an object or an armature that can be edited"
        return None

    def run(self, context: Any) -> None:
        set_character_type(context.selected_objects, self.type)


CLASSES = (TUMBLE_OT_make_character,)

"""The button that makes characters."""

from typing import Any

from ..authoring.characters import character_roots, set_character_type
from ..properties.characters import CHARACTER_TYPES
from ..properties.declarations import choice
from .base import TumbleOperator


class TUMBLE_OT_make_character(TumbleOperator):
    bl_label = "Make Walker"
    bl_description = (
        "Let the selected objects or figures walk over stairs and slopes, at a velocity or "
        "along a path"
    )
    needs = {
        "Select an object or an armature that can be edited": lambda context: character_roots(
            context.selected_objects
        )
    }

    type: choice("Type", "How the character is held up", items=CHARACTER_TYPES, default="KINEMATIC")

    def run(self, context: Any) -> None:
        set_character_type(context.selected_objects, self.type)

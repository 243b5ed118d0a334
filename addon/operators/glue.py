"""Glue the selection together."""

from typing import Any

from ..authoring.bodies import piece_mode
from ..authoring.glue import can_be_glued, glue, glued_with, is_glued, unglue
from ..blender.wording import counted
from ..properties.access import is_active
from ..properties.declarations import amount
from ..properties.glue import MORTAR
from .base import TumbleOperator


def _has_two_pieces(context: Any) -> bool:
    pieces = filter(can_be_glued, context.selected_objects)
    first = next(pieces, None)
    return bool(first and (next(pieces, None) or piece_mode(first) != "WHOLE"))


class TUMBLE_OT_glue(TumbleOperator):
    bl_label = "Glue"
    bl_description = (
        "Join the selected objects with breakable bonds wherever they touch. "
        "Select a passive object too, to fix them to it"
    )
    needs = {"Select two or more pieces": _has_two_pieces}

    strength: amount(
        "Strength (kPa)",
        "The pull that a bond bears for its area. If it is not given, the material decides",
        default=MORTAR,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def run(self, context: Any) -> None:
        given: Any = self.properties
        strength = self.strength if given.is_property_set("strength") else None
        pieces = glue(context.selected_objects, strength)
        fixed = next((obj for obj in pieces if not is_active(obj)), None)
        anchor = f', fixed to the passive "{fixed.name}"' if fixed else ""
        self.inform(f"Glued {counted(len(pieces), 'object')}{anchor}")


class TUMBLE_OT_unglue(TumbleOperator):
    bl_label = "Unglue"
    bl_description = "Take the glue off the selected objects. They stay bodies"
    needs = {"Select a glued object": lambda context: any(map(is_glued, context.selected_objects))}

    def run(self, context: Any) -> None:
        unglue(context.selected_objects)


class TUMBLE_OT_select_glued(TumbleOperator):
    bl_label = "Select Group"
    bl_description = "Select all of this glue group. Then hold Alt to change a setting on them all"
    needs = {"Select a glued object": lambda context: context.object and is_glued(context.object)}

    def run(self, context: Any) -> None:
        for obj in glued_with(context.object, context.selectable_objects):
            obj.select_set(True)

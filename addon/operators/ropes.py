"""Make a rope, tie its ends, build it again and remove it."""

from typing import Any

import bpy

from ..authoring.ropes.ends import rope_of, tie_rope, untie_rope, untied_warnings
from ..authoring.ropes.make import make_rope, rebuild_rope, remove_rope
from ..blender.errors import SceneError
from ..properties.access import is_plain_empty, tumble_of
from ..properties.declarations import choice, string
from ..properties.ropes import LINKS
from .base import OBJECT_MODE, TumbleOperator, select_if_visible
from .joints import selected_sides
from .selection import active_object

_END = choice(
    "End",
    "Which of the rope's ends",
    items=(
        ("FIRST", "First", "At the curve's first point", 0),
        ("LAST", "Last", "At the curve's last point", 1),
    ),
)


def _holders(context: Any) -> list[tuple[Any, str]]:
    empties = filter(is_plain_empty, context.selected_objects)
    return [*selected_sides(context), *((obj, "") for obj in empties)]


class TUMBLE_OT_make_rope(TumbleOperator):
    bl_label = "Make Rope"
    bl_description = (
        "Make a rope or a chain along the active curve. Each end is tied to the selected object "
        "that it is near, and the first is otherwise pinned"
    )
    modes = OBJECT_MODE
    needs = {
        "Select a curve": lambda context: (obj := active_object(context)) and obj.type == "CURVE"
    }

    links: LINKS
    link: string(
        "Link Object",
        "The object to repeat as a chain's link. Leave it empty for a smooth skin",
        options={"SKIP_SAVE"},
    )

    def draw(self, _context: Any) -> None:
        layout = self.split_layout()
        layout.prop(self, "links")
        layout.prop_search(self, "link", bpy.data, "objects")

    def run(self, context: Any) -> None:
        curve, link = active_object(context), bpy.data.objects.get(self.link)
        if self.link and link is None:
            raise SceneError(f'There is no "{self.link}" in this file. Choose an object')
        sides = [side for side in _holders(context) if side[0] not in (curve, link)]
        rope = make_rope(context.scene, curve, self.links, link=link, tie_to=sides)
        select_if_visible(context, rope)
        self.warn(untied_warnings(context.scene, rope, [obj for obj, _ in sides]))


class RopeOperator(TumbleOperator):
    modes = OBJECT_MODE
    needs = {"Select a rope": lambda context: bool(rope_of(context.object))}

    def run(self, context: Any) -> None:
        rope = rope_of(context.object)
        assert rope is not None
        self.run_on(context, rope)

    def run_on(self, context: Any, rope: Any, /) -> None:
        """Do the work, or raise a SceneError."""


class TUMBLE_OT_tie_rope(RopeOperator):
    bl_label = "Tie"
    bl_description = "Tie this end to the other selected object, or else pin it where it is"

    end: _END

    def run_on(self, context: Any, rope: Any) -> None:
        others = [side for side in _holders(context) if side[0] != rope]
        tie_rope(context.scene, rope, self.end, *(others[0] if others else (None, "")))


class TUMBLE_OT_untie_rope(RopeOperator):
    bl_label = "Untie"
    bl_description = "Let this end hang free"

    end: _END

    def run_on(self, _context: Any, rope: Any) -> None:
        untie_rope(rope, self.end)


class TUMBLE_OT_rebuild_rope(RopeOperator):
    bl_label = "Rebuild"
    bl_description = "Make the links and the skin again from these, in place of any edits to them"
    needs = {
        **RopeOperator.needs,
        "Clear the bake first": lambda context: (
            not tumble_of(rope_of(context.object) or context.object).stash.is_set
        ),
    }

    def run_on(self, context: Any, rope: Any) -> None:
        rebuild_rope(context.scene, rope)


class TUMBLE_OT_remove_rope(RopeOperator):
    bl_label = "Remove Rope"
    bl_description = "Delete the rope and the joints that hold it, and show its curve again"

    def run_on(self, context: Any, rope: Any) -> None:
        if (curve := remove_rope(context.scene, rope)) is not None:
            select_if_visible(context, curve)

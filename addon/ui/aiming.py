"""Aim, in the sidebar and the Physics tab."""

from typing import Any

from bpy.types import Object

from ..authoring.aim_targets import has_face, target_of, thrown_object
from ..operators.aiming import TUMBLE_OT_aim, aimed_objects
from ..operators.selection import active_object
from ..properties.access import tumble_of
from ..tools.aiming.aim import miss_text
from ..tools.aiming.attempts import ShownAttempt, offered_miss
from .base import PropertiesPanel, SidebarPanel, draw_note, draw_optional

_MOST_LISTED = 5


def _subject(context: Any) -> Object | None:
    """What is thrown, also while its target is the active object."""
    if (obj := active_object(context)) is None:
        return None
    return thrown_object(obj) or next(iter(aimed_objects(context)), None)


class TUMBLE_PT_aim(SidebarPanel):
    bl_label = "Aim"
    bl_parent_id = "TUMBLE_PT_tools"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        _draw_aim(self.split_layout(decorate=False), context)


class TUMBLE_PT_object_aim(PropertiesPanel):
    bl_label = "Tumble Aim"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _subject(context) is not None

    def draw(self, context: Any) -> None:
        _draw_aim(self.split_layout(decorate=False), context)


def _draw_aim(layout: Any, context: Any) -> None:
    if (obj := _subject(context)) is not None:
        _draw_settings(layout, obj)
    if obj is None or target_of(obj) is None:
        layout.operator("tumble.add_aim_target", icon="ADD")
    row, miss = layout.row(), offered_miss(context.scene)
    row.scale_y = 1.3
    if (progress := TUMBLE_OT_aim.progress()) is not None:
        row.progress(factor=progress.share, text=progress.text)
        layout.label(text="Esc keeps the best")
    elif miss is None:
        row.operator("tumble.aim", icon="TRACKER")
    else:
        row.operator("tumble.aim", text="Aim Again", icon="TRACKER").seed = miss.seed + 1
        _draw_miss(layout, miss)


def _draw_settings(layout: Any, obj: Object) -> None:
    settings = tumble_of(obj).aim
    layout.prop(settings, "target")
    if target_of(obj) is None:
        return
    layout.prop(settings, "use_rotation")
    if has_face(obj):
        row = layout.row(align=True)
        row.operator("tumble.lay_aim_target", text="Face Up").face_up = True
        row.operator("tumble.lay_aim_target", text="Face Down").face_up = False
    draw_optional(layout, settings, "tolerance")
    layout.prop(settings, "time_limit")


def _draw_miss(layout: Any, miss: ShownAttempt) -> None:
    missed = [pair for pair in zip(miss.names, miss.endings, strict=True) if not pair[1].hit]
    for name, ending in missed[:_MOST_LISTED]:
        draw_note(layout, f'At best "{name}" ends {miss_text(ending)}', "ERROR")
    row = layout.row(align=True)
    row.operator("tumble.accept_miss", text="Accept", icon="CHECKMARK")
    row.operator("tumble.discard_miss", text="Discard", icon="X")

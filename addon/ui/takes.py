"""Takes, and shots as files: in the sidebar and the Scene tab."""

from typing import Any

from bpy.types import Scene

from ..blender.wording import length_text
from ..operators.bake import BackgroundOperator
from ..properties.access import tumble_of
from ..tools.takes.choosing import ranked_takes, take_body_index
from ..tools.takes.take_store import TakeStore, shown_take_store
from .base import ExportSection, ToolSection, draw_props

_MOST_RANKED, _MOST_NUMBERED = 8, 48
_COLUMNS = 4


class TUMBLE_PT_takes(ToolSection):
    bl_label = "Takes"

    def draw_header_preset(self, context: Any) -> None:
        """Even when closed, it says that the bake is not of the scene as it stands."""
        if (number := tumble_of(context.scene).takes.number) > 1:
            self.layout.label(text=f"Take {number}  ")

    def draw(self, context: Any) -> None:
        layout, scene = self.split_layout(decorate=False), context.scene
        settings, store = tumble_of(scene).takes, shown_take_store(scene)
        draw_props(layout.column(align=True), settings, "count", "variation", "seed")
        row = layout.row(align=True)
        # Blender would leave the button grey afterwards, for as long as the pointer stays on it.
        if (progress := BackgroundOperator.progress()) is not None:
            row.progress(factor=progress.share, text=progress.text)
            return
        row.operator("tumble.make_takes", icon="SEQUENCE")
        if store is None:
            layout.prop(settings, "number")
            return
        row.operator("tumble.discard_takes", text="", icon="X")
        if store.is_stale:
            row = layout.row()
            row.alert = True
            row.label(text="The takes are out of date", icon="ERROR")
            layout.prop(settings, "number")
            return
        _draw_choice(layout.column(align=True), scene, store)
        _draw_ranking_settings(layout, settings, store)


def _draw_choice(layout: Any, scene: Scene, store: TakeStore) -> None:
    ranking, shown = ranked_takes(scene), tumble_of(scene).takes.number
    is_ranked = ranking[0].distance is not None
    most = _MOST_RANKED if is_ranked else _MOST_NUMBERED
    place = next((index for index, each in enumerate(ranking) if each.number == shown), 0)
    first = place // most * most
    grid = layout.grid_flow(
        row_major=True, columns=1 if is_ranked else _COLUMNS, even_columns=True, align=True
    )
    for number, distance in ranking[first : first + most]:
        text = str(number)
        if distance is not None:
            text = f"Take {number}: {length_text(distance * store.metres)}"
        grid.operator("tumble.show_take", text=text, depress=number == shown).number = number
    if len(ranking) > most:
        layout.label(text=f"{first + 1} to {min(first + most, len(ranking))} of {len(ranking)}")
    layout.separator()
    row = layout.row(align=True)
    row.scale_y = 1.3
    row.operator("tumble.step_take", text="", icon="TRIA_LEFT").step = -1
    row.operator("tumble.keep_take", text=f"Keep Take {shown}", icon="CHECKMARK")
    row.operator("tumble.step_take", text="", icon="TRIA_RIGHT").step = 1


def _draw_ranking_settings(layout: Any, settings: Any, store: TakeStore) -> None:
    draw_props(layout, settings, "show_paths", "body")
    if settings.body is not None and settings.body.pose is not None:
        layout.prop_search(settings, "bone", settings.body.pose, "bones")
    body = take_body_index(store, settings.body, settings.bone)
    if settings.body is not None and (body is None or not store.moves(body)):
        layout.label(text="That does not move", icon="ERROR")
    row = layout.row()
    row.active = settings.body is not None
    row.prop(settings, "target")


class TUMBLE_PT_shot_files(ExportSection):
    bl_label = "Outside Blender"

    def draw(self, context: Any) -> None:
        column = self.split_layout(decorate=False).column(align=True)
        column.operator("tumble.save_shot", text="Save Shot...", icon="FILE_TICK")
        column.operator("tumble.bake_recording", text="Bake Recording...", icon="IMPORT")
        column.operator("tumble.load_takes", text="Load Takes...", icon="FILE_FOLDER")
        column.operator("tumble.load_aim", text="Load Aim...", icon="TRACKER")

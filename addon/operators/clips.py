"""Bake a rig's clips, each to an action of its own."""

from typing import Any

import bpy
from bpy.types import PropertyGroup, UIList

from ..bake.clip_baking import bake_clips, clips_of
from ..bake.clips import baked_clips
from ..blender.wording import counted
from ..properties.access import is_ragdoll, tumble_of
from ..properties.declarations import integer, switch
from .bake import NOT_BAKING
from .base import OBJECT_OR_POSE_MODE, SolverOperator
from .selection import active_rig


def _choose_all(settings: Any, _context: Any) -> None:
    for clip in settings.clips:
        clip.use = settings.use_all


class TUMBLE_PG_clip_choice(PropertyGroup):
    """An action, by `name`."""

    use: switch("Bake", "Bake this clip", default=True)


class TUMBLE_UL_clips(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, clip: Any, icon: Any, active: Any, name: Any
    ) -> None:
        layout.prop(clip, "use", text=clip.name, translate=False)
        is_baked = any(each.name == clip.name for each in baked_clips(active_rig(context)))
        layout.label(icon="KEYFRAME_HLT" if is_baked else "BLANK1")


class TUMBLE_OT_bake_clips(SolverOperator):
    bl_label = "Bake Clips"
    bl_description = (
        "Bake each chosen clip of this rig over its own frames, to an action of its own. "
        "The clips and the scene's bake stay as they are"
    )
    bl_options = {"UNDO"}
    modes = OBJECT_OR_POSE_MODE
    needs = NOT_BAKING | {
        "Select a rig that has a ragdoll": lambda context: (
            (rig := active_rig(context)) and is_ragdoll(rig)
        )
    }

    clips: bpy.props.CollectionProperty(
        name="Clips",
        description="The clips to choose from. With none, all are baked",
        type=TUMBLE_PG_clip_choice,
        options={"SKIP_SAVE"},
    )
    index: integer("Clip", "The one that is highlighted", default=-1, options={"HIDDEN"})
    use_all: switch(
        "All", "Choose every clip, or none", default=True, update=_choose_all, options={"SKIP_SAVE"}
    )

    def start(self, context: Any) -> set[Any]:
        found, baked = clips_of(active_rig(context)), baked_clips(active_rig(context))
        if bpy.app.background or not found:
            return self.execute(context)
        self.clips.clear()
        self.use_all = not baked or baked.keys() >= set(found)
        for action in found:
            clip = self.clips.add()
            clip.name, clip.use = action.name, self.use_all or action in baked
        return context.window_manager.invoke_props_dialog(self, confirm_text="Bake")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        row = layout.row()
        row.prop(self, "use_all")
        row.prop(tumble_of(context.scene), "use_loop", text="Loop Cycles")
        rows = min(len(self.clips), 16)
        layout.template_list("TUMBLE_UL_clips", "", self, "clips", self, "index", rows=rows)

    def run(self, context: Any) -> None:
        chosen = [clip.name for clip in self.clips if clip.use] if self.clips else None
        manager = context.window_manager
        manager.progress_begin(0, 1)
        try:
            report = bake_clips(
                active_rig(context),
                chosen,
                progress=lambda done, total: manager.progress_update(done / total),
            )
        finally:
            manager.progress_end()
        for clip in report.clips:
            self.inform(f'"{clip.source}" is baked to "{clip.result}"{", looped" * clip.looped}')
        summary = f"Baked {counted(len(report.clips), 'clip')} in {report.seconds:.1f} s"
        self.inform(summary, report.warnings)

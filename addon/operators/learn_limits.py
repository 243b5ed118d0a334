"""Learn a ragdoll's joint limits from its clips."""

import math
from typing import Any

import bpy

from ..authoring.ragdolls.selection import selected_bones
from ..blender.wording import counted
from ..properties.declarations import angle, switch
from ..tools.learn_limits import DEFAULT_MARGIN, learn_limits
from .ragdolls import RigOperator


class TUMBLE_OT_learn_limits(RigOperator):
    bl_label = "Learn Limits"
    bl_description = "Play the rig's clips, and let each joint move as far as it does in them"

    all_actions: switch(
        "All Actions",
        "Besides its own action and NLA strips, play every action in the file "
        "that animates this rig's bones",
    )
    only_selected: switch("Only Selected", "Leave other bones as they are")
    replace: switch(
        "Replace Limits", "Allow only what the clips do. Otherwise the present limits are widened"
    )
    margin: angle(
        "Margin",
        "How much further than in the clips a joint may go",
        default=DEFAULT_MARGIN,
        min=0.0,
        max=math.pi / 2,
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        # Not the redo panel: it would be out of reach if the rig has no clips of its own.
        if bpy.app.background:
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self, confirm_text="Learn")

    def run(self, context: Any) -> None:
        obj = context.object
        learned = learn_limits(
            obj,
            selected_bones(obj) if self.only_selected else None,
            all_actions=self.all_actions,
            replace=self.replace,
            margin=self.margin,
        )
        source = counted(len(learned.clips), "clip") if learned.clips else "the scene's animation"
        self.inform(
            f"Learned {counted(len(learned.bones), 'joint')} from {source}", learned.warnings
        )

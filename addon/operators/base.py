"""What the operators share."""

from typing import Any

import bpy
from bpy.types import Operator

from ..basics.errors import SceneError
from ..basics.previews import without_preview

# From 4.5, Blender warns of a path that starts with // unless its property says that it may.
RELATIVE_PATH: dict[str, Any] = {
    "options": {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
}


class TumbleOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why the button is greyed, if it is."""
        return None

    def run(self, context: Any) -> None:
        """Do the work, or raise a SceneError."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = cls.obstacle(context)
        if reason is not None:
            cls.poll_message_set(reason)
        return reason is None

    def execute(self, context: Any) -> set[Any]:
        try:
            with without_preview():
                self.run(context)
        except SceneError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

"""What the buttons that need a ground share."""

from collections.abc import Iterable

from bpy.types import Object

from ..authoring.ground import make_ground
from ..blender.wording import names_text
from ..properties.declarations import switch


class Grounding:
    use_ground: switch(
        "Solid Ground",
        "Make the scenery under it passive, or add a floor if there is none",
        options={"SKIP_SAVE"},
    )

    def ground(self, objects: Iterable[Object]) -> str:
        """Returns what to add to the button's message."""
        names = [obj.name for obj in make_ground(objects)] if self.use_ground else []
        return f". It stands on {names_text(names, 2)}, now passive" if names else ""

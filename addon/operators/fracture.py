"""Cut the selection into glued pieces, and bring it back."""

from collections.abc import Callable, Mapping
from typing import Any

from bpy.types import Object

from ..authoring.linking import select_only
from ..properties.declarations import integer, switch
from ..tools.fracture.fracture import (
    DEFAULT_PIECES,
    MOST_PIECES,
    can_fracture,
    fracture,
    original_of,
    unfracture,
)
from ..tools.fracture.shatter import shatter
from .base import OBJECT_MODE, TumbleOperator
from .ground import Grounding


def _select(context: Any, objects: list[Object]) -> None:
    context.view_layer.update()
    if shown := [obj for obj in objects if obj.visible_get()]:
        select_only(shown[0])
    for obj in shown:
        obj.select_set(True)


class Cutting:
    modes: tuple[str, ...] = OBJECT_MODE
    needs: Mapping[str, Callable[[Any], object]] = {
        "Select a mesh, a curve or a text that can be a body": lambda context: any(
            map(can_fracture, context.selected_objects)
        )
    }

    pieces: integer(
        "Pieces",
        "How many to cut each object into",
        default=DEFAULT_PIECES,
        min=2,
        soft_max=500,
        max=MOST_PIECES,
    )
    seed: integer("Seed", "Another number gives other cracks", min=0, soft_max=100)


class TUMBLE_OT_shatter(Cutting, Grounding, TumbleOperator):
    bl_label = "Shatter"
    bl_description = (
        "Fracture each selected object, and add a blast that bursts it on this frame. "
        "To have something else break it, use Fracture"
    )

    def run(self, context: Any) -> None:
        made = shatter(context.selected_objects, self.pieces, self.seed)
        frame, ground = context.scene.frame_current, self.ground(made)
        _select(context, made)
        self.inform(f"{len(made)} pieces burst on frame {frame}{ground}. Bake to see it")


class TUMBLE_OT_fracture(Cutting, Grounding, TumbleOperator):
    bl_label = "Fracture"
    bl_description = (
        "Cut each selected object into glued pieces, which look whole until something breaks "
        "them. The original is hidden and kept"
    )

    use_cursor: switch("Finer at Cursor", "Make the pieces smallest around the 3D cursor")

    def run(self, context: Any) -> None:
        focus = context.scene.cursor.location[:] if self.use_cursor else None
        made = fracture(context.selected_objects, self.pieces, self.seed, focus=focus)
        _select(context, made)
        self.inform(f"Made {len(made)} pieces{self.ground(made)}")


class TUMBLE_OT_unfracture(TumbleOperator):
    bl_label = "Unfracture"
    bl_description = "Bring back the original of the selected pieces, and delete all of its pieces"
    modes = OBJECT_MODE
    needs = {
        "Select a piece that Fracture made": lambda context: any(
            map(original_of, context.selected_objects)
        )
    }

    def run(self, context: Any) -> None:
        _select(context, unfracture(context.selected_objects))

"""A concave collider's pieces."""

from typing import Any

from bpy.types import Object

from ..blender.errors import SceneError
from ..blender.geometry import GeometryReader
from ..blender.scene_settings import plane_of
from ..capture.concave import pieces as store
from ..capture.concave.cut_scene import is_concave, needs_pieces
from ..capture.concave.cutter import has_coacd
from ..capture.concave.pieces import can_be_cut, cut_request
from ..operators.concave import TUMBLE_OT_cut_concave
from ..operators.wording import counted
from ..properties.access import tumble_of
from .base import PropertiesPanel, draw_note

_MOST_CHECKED_VERTICES = 20_000
"""Comparing a larger mesh with its pieces would make the panel lag."""


def status_of(obj: Object, depsgraph: Any) -> tuple[str, str]:
    """A line and its icon. This never cuts."""
    settings = tumble_of(obj).concave
    if len(getattr(obj.evaluated_get(depsgraph).data, "vertices", ())) > _MOST_CHECKED_VERTICES:
        if settings.pieces:
            return "Cut. A bake checks for changes", "CHECKMARK"
    else:
        try:
            geometry = GeometryReader(depsgraph).read(obj)
        except SceneError:  # The bake will say what is wrong.
            return "It has no mesh to cut", "ERROR"
        if not can_be_cut(geometry):
            return "It has no faces, so it is its hull", "INFO"
        order = cut_request(obj, geometry)
        if pieces := store.find_pieces(obj, order.signature):
            limit = ", the most allowed" if len(pieces) >= settings.max_pieces else ""
            return f"{counted(len(pieces), 'piece')}{limit}", "CHECKMARK"
        if order.cutter.is_convex:
            return "Convex already", "CHECKMARK"
    if not has_coacd():
        return "Cutting needs the coacd library", "ERROR"
    return f"{'Changed' if settings.pieces else 'Not cut'}. The next bake cuts it", "INFO"


class TUMBLE_PT_concave(PropertiesPanel):
    bl_label = "Convex Pieces"
    bl_parent_id = "TUMBLE_PT_collider"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and is_concave(obj) and not plane_of(context.scene)

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(), context.object
        if not needs_pieces(obj):
            draw_note(layout, "Passive, so it collides as its mesh", "INFO")
            return
        layout.prop(tumble_of(obj).concave, "tolerance")
        layout.prop(tumble_of(obj).concave, "max_pieces")
        if (progress := TUMBLE_OT_cut_concave.progress) is not None:
            layout.progress(factor=progress.share, text=progress.text, translate=False)
            return
        text, icon = status_of(obj, context.evaluated_depsgraph_get())
        layout.label(text=text, icon=icon)
        layout.operator("tumble.cut_concave", icon="MOD_EXPLODE")


CLASSES = (TUMBLE_PT_concave,)

"""A concave collider's pieces."""

from typing import Any

import bpy
from bpy.types import Object

from ..blender.errors import SceneError
from ..blender.geometry import GeometryReader
from ..blender.scene_settings import plane_of
from ..blender.wording import counted
from ..capture.concave.decomposition import has_coacd
from ..capture.concave.pieces import can_be_cut, cut_request, is_concave, needs_pieces
from ..capture.pieces.modes import may_split
from ..operators.concave import TUMBLE_OT_cut_concave
from ..properties.access import tumble_of
from .base import ObjectPanel, draw_note, draw_props

_MOST_CHECKED_VERTICES = 20_000
"""Comparing a larger mesh with its pieces would make the panel lag."""


def status_of(obj: Object, depsgraph: Any) -> tuple[str, str]:
    """A line and its icon. This never cuts."""
    settings = tumble_of(obj).concave
    count = len(getattr(obj.evaluated_get(depsgraph).data, "vertices", ()))
    request = None
    if count > _MOST_CHECKED_VERTICES or may_split(obj):
        if settings.pieces:
            return "Cut. A bake checks for changes", "CHECKMARK"
    else:
        try:
            geometry = GeometryReader(depsgraph).read(obj)
        except SceneError:  # The bake will say what is wrong.
            return "It has no mesh to cut", "ERROR"
        if not can_be_cut(geometry):
            return "It has no faces, so it is its hull", "INFO"
        request = cut_request(obj, geometry)
        if pieces := request.saved(obj):
            limit = ", the most allowed" if len(pieces) == settings.max_pieces else ""
            return f"{counted(len(pieces), 'piece')}{limit}", "CHECKMARK"
        if request.cutter.is_convex:
            return "Convex already", "CHECKMARK"
    if not has_coacd() and (request is None or request.cutter.needs_coacd):
        return "Cutting needs the coacd library", "ERROR"
    return f"{'Changed' if settings.pieces else 'Not cut'}. The next bake cuts it", "INFO"


class TUMBLE_PT_concave(ObjectPanel):
    bl_label = "Convex Pieces"
    bl_parent_id = "TUMBLE_PT_collider"
    group = "concave"
    is_shown = staticmethod(lambda obj: is_concave(obj) and not plane_of(bpy.context.scene))

    def draw_settings(self, layout: Any, concave: Any, context: Any) -> None:
        obj = context.object
        if not needs_pieces(obj):
            draw_note(layout, "Passive, so it collides as its mesh", "INFO")
            return
        draw_props(layout, concave, "tolerance", "max_pieces")
        if (progress := TUMBLE_OT_cut_concave.progress()) is not None:
            layout.progress(factor=progress.share, text=progress.text, translate=False)
            return
        text, icon = status_of(obj, context.evaluated_depsgraph_get())
        layout.label(text=text, icon=icon)
        layout.operator("tumble.cut_concave", icon="MOD_EXPLODE")

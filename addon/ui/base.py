"""What the panels share: base classes, common rows and wrapped text."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import blf
import bpy
from bpy.types import Panel

from ..properties.joints import LINEAR_ALIASES

_MARGINS = {"UI": 66, "WINDOW": 52}
"""The pixels of each kind of region that a line in a box cannot use."""
_ICON_WIDTH = 20


def wrap_text(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Lines that each fit. A word that is too long by itself is cut."""
    while text:
        end = next((end for end in range(2, len(text) + 1) if not fits(text[:end])), None)
        if end is None:
            yield text
            return
        space = text.rfind(" ", 1, end)
        cut = space if space > 0 else end - 1
        yield text[:cut]
        text = text[cut:].lstrip()


def draw_note(layout: Any, text: str, icon: str) -> None:
    column = layout.column(align=True)
    for place, line in enumerate(wrap_text(text, fitter(bpy.context, _ICON_WIDTH))):
        column.label(text=line, icon="BLANK1" if place else icon, translate=False)


def fitter(context: Any, indent: int = 0) -> Callable[[str], bool]:
    """Tells whether a line fits the region that is being drawn."""
    region, preferences = context.region, context.preferences
    if region is None:
        return lambda line: True
    scale = preferences.system.ui_scale or 1.0
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))  # Zoomed.
    room = right - left - (_MARGINS.get(region.type, 0) + indent) * scale
    blf.size(0, preferences.ui_styles[0].widget.points * scale)
    measure: Any = blf.dimensions
    return lambda line: measure(0, line)[0] <= room


class PropertiesPanel(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"

    def split_layout(self) -> Any:
        layout: Any = self.layout
        layout.use_property_split = True
        return layout


def draw_limits(layout: Any, joint: Any, *, cone_axis: bool = False, flat: bool = False) -> None:
    """Of an Empty's joint or a bone's."""
    is_ball = joint.type == "BALL"
    if is_ball and (joint.use_cone or not flat):
        layout.prop(joint, "use_cone", text="Limit Swing")
        column = layout.column()
        column.active = joint.use_cone
        column.prop(joint, "cone_angle", text="Cone Angle")
        if cone_axis:
            column.prop(joint, "cone_axis")
    motion = {"BALL": "Angle" if flat else "Twist", "HINGE": "Angle"}.get(joint.type, "Travel")
    layout.prop(joint, "use_limit", text=f"Limit {motion}")
    column = layout.column(align=True)
    column.active = joint.use_limit
    column.alert = joint.use_limit and joint.lower > joint.upper
    for end in ("lower", "upper"):
        column.prop(joint, LINEAR_ALIASES[end] if motion == "Travel" else end)


def draw_bearing(layout: Any, joint: Any) -> None:
    """Of an Empty's ball or hinge, or a bone's."""
    layout.prop(joint, "use_bearing_friction")
    if joint.use_bearing_friction:
        layout.prop(joint, "bearing_friction")


def draw_optional(
    layout: Any, group: Any, name: str, text: str, alias: tuple[Any, str] | None = None
) -> None:
    """A setting, or its alias, and on the same row the `use_` box that switches it on."""
    shown = alias or (group, name)
    row = layout.row(align=True, heading=text)
    row.use_property_decorate = False
    row.prop(group, f"use_{name}", text="")
    value = row.row(align=True)
    value.active = getattr(group, f"use_{name}")
    value.prop(*shown, text="")
    row.prop_decorator(*shown)


def draw_axes(
    layout: Any, group: Any, name: str, text: str, axes: Iterable[int] = range(3)
) -> None:
    row = layout.row(align=True, heading=text)
    for index in axes:
        row.prop(group, name, index=index, text="XYZ"[index], toggle=True)


def draw_layers(layout: Any, group: Any) -> None:
    layout.use_property_split = False
    layout.prop(group, "layers")
    layout.prop(group, "mask")

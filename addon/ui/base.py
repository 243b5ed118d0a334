"""What the panels share."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Panel

from ..properties.aliases import LINEAR_ALIASES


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

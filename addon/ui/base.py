"""What the panels share."""

from typing import Any

from bpy.types import Panel


class PropertiesPanel(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"

    def split_layout(self) -> Any:
        layout: Any = self.layout
        layout.use_property_split = True
        return layout


def draw_limits(layout: Any, joint: Any, *, cone_axis: bool = False) -> None:
    """Of an Empty's joint or a bone's."""
    is_ball = joint.type == "BALL"
    if is_ball:
        layout.prop(joint, "use_cone", text="Limit Swing")
        column = layout.column()
        column.active = joint.use_cone
        column.prop(joint, "cone_angle", text="Cone Angle")
        if cone_axis:
            column.prop(joint, "cone_axis")
    layout.prop(joint, "use_limit", text="Limit Twist" if is_ball else "Limit Angle")
    column = layout.column(align=True)
    column.active = joint.use_limit
    column.alert = joint.use_limit and joint.lower > joint.upper
    column.prop(joint, "lower")
    column.prop(joint, "upper")

"""Bodies and joints in the Physics tab."""

from typing import Any

from ..authoring.bodies import can_be_body
from ..properties.access import GEOMETRY_TYPES, is_active, is_body, is_joint, tumble_of
from .base import PropertiesPanel, draw_limits


class TUMBLE_PT_body(PropertiesPanel):
    bl_label = "Tumble Body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and (obj.type in GEOMETRY_TYPES or is_body(obj))

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(), context.object
        body = tumble_of(obj).body
        if not is_body(obj) and obj.library is None and not can_be_body(obj):
            layout.label(text="Its ragdoll collides for it", icon="ARMATURE_DATA")
            return
        layout.prop(body, "type")
        if is_active(obj):
            layout.prop(body, "use_density")
            if body.use_density:
                layout.prop(body, "density", text="kg per m³")
            else:
                layout.prop(body, "mass")
            layout.prop(body, "animated")


class TUMBLE_PT_collider(PropertiesPanel):
    bl_label = "Collider"
    bl_parent_id = "TUMBLE_PT_body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_body(context.object)

    def draw(self, context: Any) -> None:
        layout, collider = self.split_layout(), tumble_of(context.object).collider
        layout.prop(collider, "shape")
        if collider.shape == "MESH" and is_active(context.object):
            layout.label(text="An active mesh collides as its convex hull", icon="INFO")
        layout.prop(collider, "friction")
        layout.prop(collider, "restitution")


class TUMBLE_PT_motion(PropertiesPanel):
    bl_label = "Motion"
    bl_parent_id = "TUMBLE_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_active(context.object)

    def draw(self, context: Any) -> None:
        layout, body = self.split_layout(), tumble_of(context.object).body
        layout.prop(body, "velocity", text="Velocity")
        layout.prop(body, "angular_velocity", text="Spin / s")
        column = layout.column(align=True)
        column.prop(body, "linear_damping", text="Damping")
        column.prop(body, "angular_damping", text="Angular")


class TUMBLE_PT_joint(PropertiesPanel):
    bl_label = "Tumble Joint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and context.object.type == "EMPTY"

    def draw(self, context: Any) -> None:
        layout, joint = self.split_layout(), tumble_of(context.object).joint
        layout.prop(joint, "type")
        if is_joint(context.object):
            layout.prop(joint, "a", placeholder="World")
            layout.prop(joint, "b", placeholder="World")
            layout.prop(joint, "collide")


class TUMBLE_PT_joint_limits(PropertiesPanel):
    bl_label = "Limits"
    bl_parent_id = "TUMBLE_PT_joint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_joint(context.object)

    def draw(self, context: Any) -> None:
        draw_limits(self.split_layout(), tumble_of(context.object).joint)


CLASSES = (
    TUMBLE_PT_body,
    TUMBLE_PT_collider,
    TUMBLE_PT_motion,
    TUMBLE_PT_joint,
    TUMBLE_PT_joint_limits,
)

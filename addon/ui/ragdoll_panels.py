"""A ragdoll and its active bone in the Physics tab."""

from typing import Any

from ..properties.access import is_ragdoll, ragdoll_bones, tumble_of
from .base import PropertiesPanel, draw_bearing, draw_layers, draw_limits


class TUMBLE_PT_ragdoll(PropertiesPanel):
    bl_label = "Tumble Ragdoll"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and (is_ragdoll(obj) or bool(ragdoll_bones(obj)))

    def draw_header(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(tumble_of(context.object).ragdoll, "enabled", text="")

    def draw(self, context: Any) -> None:
        layout, ragdoll = self.split_layout(), tumble_of(context.object).ragdoll
        layout.active = ragdoll.enabled
        layout.prop(ragdoll, "friction")
        layout.prop(ragdoll, "damping")


class TUMBLE_PT_ragdoll_bone(PropertiesPanel):
    bl_label = "Active Bone"
    bl_parent_id = "TUMBLE_PT_ragdoll"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(), context.object
        active = obj.data.bones.active
        if active is None or active.name not in obj.pose.bones:
            layout.label(text="Select a bone in Pose Mode", icon="INFO")
            return
        layout.label(text=active.name, icon="BONE_DATA", translate=False)
        settings = tumble_of(obj.pose.bones[active.name])
        layout.prop(settings.body, "enabled")
        if not settings.body.enabled:
            return
        layout.prop(settings.body, "mass")
        layout.prop(settings.body, "center_of_mass")
        for name in ("length", "radius", "offset"):
            layout.prop(settings.collider, name)
        layout.separator()
        layout.prop(settings.joint, "type", text="Joint")
        if settings.joint.type != "NONE":
            layout.prop(settings.joint, "axis")
            draw_limits(layout, settings.joint, cone_axis=True)
            layout.prop(settings.joint, "friction")
            draw_bearing(layout, settings.joint)
            layout.prop(settings.joint, "tolerate_start")


class TUMBLE_PT_ragdoll_layers(PropertiesPanel):
    bl_label = "Collision Layers"
    bl_parent_id = "TUMBLE_PT_ragdoll"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_layers(self.layout, tumble_of(context.object).ragdoll)


CLASSES = (TUMBLE_PT_ragdoll, TUMBLE_PT_ragdoll_bone, TUMBLE_PT_ragdoll_layers)

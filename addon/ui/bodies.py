"""A body in the Physics tab."""

from typing import Any

from bpy.types import Object

from ..authoring.bodies import can_be_body
from ..blender.errors import SceneError
from ..blender.object_types import has_geometry
from ..blender.scene_settings import plane_of
from ..capture.colliders.mass import mass_of
from ..capture.colliders.shapes import has_shape
from ..capture.nodes import Node
from ..operators.wording import mass_text
from ..properties.access import (
    chassis_of,
    compound_children,
    has_collider,
    is_active,
    is_body,
    is_character,
    is_compound_child,
    is_joint,
    is_wheel,
    tumble_of,
)
from .base import PropertiesPanel, draw_axes, draw_layers, draw_note, draw_optional
from .planar import draw_vector, shown_axes
from .sidebar import material_label

_MOST_WEIGHED_VERTICES = 5000
_MOST_WEIGHED_PARTS = 20
_IN_2D = {
    "BOX": "a rectangle",
    "SPHERE": "a circle",
    "CAPSULE": "a capsule",
    "CYLINDER": "a circle or a rectangle",
    "CONE": "a triangle or a circle",
    "HULL": "its outline, with no hollows",
    "MESH": "its outline, with no inside",
}


def _draw_mass(layout: Any, obj: Object, depsgraph: Any) -> None:
    """The mass that the density gives, unless working it out would make the panel lag."""
    pieces = [obj, *compound_children(obj)]
    meshes = (piece.evaluated_get(depsgraph).data for piece in pieces)
    vertices = sum(len(getattr(mesh, "vertices", ())) for mesh in meshes)
    if len(pieces) > _MOST_WEIGHED_PARTS or vertices > _MOST_WEIGHED_VERTICES:
        return
    try:
        mass = mass_of(obj)
    except SceneError:  # The bake will say what is wrong.
        return
    split = layout.split(factor=0.4)
    name = split.row()
    name.alignment = "RIGHT"
    name.label(text="Mass")
    split.label(text=mass_text(mass))


class TUMBLE_PT_body(PropertiesPanel):
    bl_label = "Tumble Body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if obj is None or (is_wheel(obj) and is_active(obj) and chassis_of(obj)):
            return False
        if is_character(obj):
            return False
        plain_empty = obj.type == "EMPTY" and not is_joint(obj)
        return has_geometry(obj) or plain_empty or has_collider(obj)

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(), context.object
        body = tumble_of(obj).body
        if not (has_collider(obj) or obj.library or obj.type == "EMPTY" or can_be_body(obj)):
            draw_note(layout, "Its armature collides for it", "ARMATURE_DATA")
            return
        layout.prop(body, "type")
        owner = next((node for node in Node(obj).lineage() if node.bone or is_body(node.obj)), None)
        if is_compound_child(obj) and owner is None:
            layout.label(text="Parent it to a body", icon="ERROR")
        elif is_body(obj) and not has_shape(obj) and not obj.children:
            draw_note(layout, "Give it parts, or set its collider's size", "ERROR")
        if has_collider(obj):
            layout.menu("TUMBLE_MT_materials", text=material_label(obj), icon="MATERIAL")
        if has_collider(obj) and owner is not None and is_active(owner.obj):
            layout.prop(body, "use_density")
            if body.use_density:
                layout.prop(body, "density", text="kg per m³")
                _draw_mass(layout, obj, context.evaluated_depsgraph_get())
            else:
                layout.prop(body, "mass")
        if is_active(obj):
            layout.prop(body, "animated")
        if is_body(obj):
            layout.prop(body, "enabled")


class TUMBLE_PT_collider(PropertiesPanel):
    bl_label = "Collider"
    bl_parent_id = "TUMBLE_PT_body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_collider(context.object)

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(), context.object
        collider = tumble_of(obj).collider
        layout.use_property_decorate = is_body(obj)  # A part's keys would not count.
        if has_shape(obj):
            layout.prop(collider, "shape")
            if plane_of(context.scene):
                kind = "AUTO" if collider.shape == "MESH" and is_active(obj) else collider.shape
                draw_note(layout, f"In 2D: {_IN_2D.get(kind, 'its outline')}", "INFO")
            elif collider.shape == "MESH" and is_active(obj):
                draw_note(layout, "An active mesh collides as its convex hull", "INFO")
        if is_compound_child(obj) or not collider.trigger:
            if has_shape(obj):
                layout.prop(collider, "friction")
                layout.prop(collider, "restitution")
            if is_body(obj):
                layout.prop(collider, "rolling_resistance", text="Roll Friction")
        if is_body(obj):
            layout.prop(collider, "enabled")
            layout.prop(collider, "trigger")


class TUMBLE_PT_collider_place(PropertiesPanel):
    bl_label = "Size and Offset"
    bl_parent_id = "TUMBLE_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, collider = self.split_layout(), tumble_of(context.object).collider
        layout.prop(collider, "use_size")
        if collider.use_size:
            layout.prop(collider, "size")
        if has_shape(context.object):
            layout.prop(collider, "offset")
            layout.prop(collider, "rotation")


class TUMBLE_PT_collider_layers(PropertiesPanel):
    bl_label = "Collision Layers"
    bl_parent_id = "TUMBLE_PT_collider"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_body(context.object)

    def draw(self, context: Any) -> None:
        draw_layers(self.layout, tumble_of(context.object).collider)


class ActiveBodyPanel(PropertiesPanel):
    bl_parent_id = "TUMBLE_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_active(context.object)


class TUMBLE_PT_motion(ActiveBodyPanel):
    bl_label = "Motion"

    def draw(self, context: Any) -> None:
        layout, body = self.split_layout(), tumble_of(context.object).body
        turning = shown_axes(context.scene, turning=True)
        draw_vector(layout, body, "velocity", "Velocity", shown_axes(context.scene))
        draw_vector(layout, body, "angular_velocity", "Spin / s", turning)
        column = layout.column(align=True)
        column.prop(body, "linear_damping", text="Damping")
        column.prop(body, "angular_damping", text="Angular")
        layout.prop(body, "gravity_scale")
        if not plane_of(context.scene):
            layout.prop(body, "gyroscopic")
        layout.prop(body, "continuous")
        draw_optional(layout, body, "return_time", "Return Time")


class TUMBLE_PT_forces(ActiveBodyPanel):
    bl_label = "Forces"

    def draw(self, context: Any) -> None:
        layout, body = self.split_layout(), tumble_of(context.object).body
        moving, turning = shown_axes(context.scene), shown_axes(context.scene, turning=True)
        names = body.bl_rna.properties
        draw_vector(layout, body, "force", names["force"].name, moving)
        draw_vector(layout, body, "torque", names["torque"].name, turning)
        draw_note(layout, "Each key of an impulse is one kick", "KEYFRAME")
        draw_vector(layout, body, "impulse", names["impulse"].name, moving)
        draw_vector(layout, body, "angular_impulse", "Angular (N m s)", turning)


class TUMBLE_PT_holds(ActiveBodyPanel):
    bl_label = "Locks and Sleep"

    def draw(self, context: Any) -> None:
        layout, body = self.split_layout(), tumble_of(context.object).body
        draw_axes(layout, body, "lock_linear", "Lock Movement", shown_axes(context.scene))
        if not body.lock_rotation:
            turning = shown_axes(context.scene, turning=True)
            draw_axes(layout, body, "lock_angular", "Lock Turning", turning)
        for name in ("lock_rotation", "frozen", "start_asleep", "wait_for_trigger", "wake"):
            layout.prop(body, name)


class TUMBLE_PT_balance(ActiveBodyPanel):
    bl_label = "Balance"

    def draw(self, context: Any) -> None:
        layout, body = self.split_layout(), tumble_of(context.object).body
        for name in ("center_of_mass", "inertia"):
            layout.prop(body, f"use_{name}")
            if getattr(body, f"use_{name}"):
                layout.prop(body, name)


CLASSES = (
    TUMBLE_PT_body,
    TUMBLE_PT_collider,
    TUMBLE_PT_collider_place,
    TUMBLE_PT_collider_layers,
    TUMBLE_PT_motion,
    TUMBLE_PT_forces,
    TUMBLE_PT_holds,
    TUMBLE_PT_balance,
)

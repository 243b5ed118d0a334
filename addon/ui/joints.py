"""A joint in the Physics tab."""

import math
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..bake.joint_readings import read_joint
from ..blender.scene_settings import metres_per_unit, plane_of
from ..properties.access import held_piece, is_joint, tumble_of
from ..properties.joint_types import DEGREES, motor_degree, type_of
from ..properties.joints import LINEAR_ALIASES
from .base import (
    ObjectPanel,
    draw_axes,
    draw_note,
    draw_optional,
    draw_prop,
    draw_props,
    draw_switched,
)

_SIDES = {"WHEEL": ("Chassis", "Wheel"), "RACK": ("Pinion", "Rack")}


def _value_text(scene: Scene, name: str, value: float) -> str:
    if name in ("angle", "swing"):
        return f"{math.degrees(value):z.1f}°"
    metres = round(value * metres_per_unit(scene), 5)
    return bpy.utils.units.to_string(scene.unit_settings.system, "LENGTH", metres, precision=4)


def _draw_reading(layout: Any, scene: Scene, empty: Object) -> None:
    reading = read_joint(scene, empty)
    if reading is None:
        return
    names = () if reading.broken else type_of(tumble_of(empty).joint).readings
    shown = (name for name in names if name != "swing" or not plane_of(scene))
    texts = [f"{name.title()} {_value_text(scene, name, getattr(reading, name))}" for name in shown]
    if texts:
        layout.label(text=",  ".join(texts), icon="DRIVER_ROTATIONAL_DIFFERENCE")
    if (stored := tumble_of(empty).readings).broke:
        draw_note(layout, f"Breaks on frame {stored.break_frame}", "UNLINKED")


def _draw_side(layout: Any, joint: Any, side: str, label: str) -> None:
    layout = layout.column(align=True)
    blank = "The Path's Own" if (joint.type, side) == ("PATH", "a") else "World"
    layout.prop(joint, side, placeholder="Needed" if type_of(joint).ratio else blank, text=label)
    draw_held(layout, joint, side)


def draw_held(layout: Any, joint: Any, side: str) -> None:
    """Which bone or piece of the object on that side."""
    obj, name = getattr(joint, side), f"bone_{side}"
    if obj is not None and obj.type == "ARMATURE":
        layout.prop_search(joint, name, obj.data, "bones", text="Bone")
    elif obj is not None and held_piece(obj, getattr(joint, name)):
        layout.prop(joint, name, text="Piece")


def _can_move(context: Any, degree: int) -> bool:
    """In a plane, nothing slides along the Empty's deepest axis or turns about the other two."""
    if (plane := plane_of(context.scene)) is None:
        return True
    depths = [
        abs(axis.normalized()[plane.depth]) for axis in context.object.matrix_world.to_3x3().col
    ]
    return (degree % 3 == depths.index(max(depths))) == (degree >= 3)


def draw_limits(layout: Any, joint: Any, *, cone_axis: bool = False, planar: bool = False) -> None:
    """Of an Empty's joint or a bone's."""
    is_ball = joint.type == "BALL"
    if is_ball and (joint.use_cone or not planar):
        layout.prop(joint, "use_cone", text="Limit Swing")
        column = layout.column()
        column.active = joint.use_cone
        column.prop(joint, "cone_angle", text="Cone Angle")
        if cone_axis:
            column.prop(joint, "cone_axis")
        if not planar:
            column.prop(joint, "use_ellipse")
        if joint.use_ellipse and not planar:
            column.prop(joint, "side_angle")
            if cone_axis:
                column.prop(joint, "side_axis")
    motion = "Twist" if is_ball and not planar else (type_of(joint).limit or "").title()
    layout.prop(joint, "use_limit", text=f"Limit {motion}")
    column = layout.column(align=True)
    column.active = joint.use_limit
    column.alert = joint.use_limit and joint.lower > joint.upper
    for end in ("lower", "upper"):
        column.prop(joint, LINEAR_ALIASES[end] if motion == "Travel" else end)


def _draw_motor_goal(layout: Any, joint: Any) -> None:
    slides, speed = motor_degree(joint) < 3, "Speed"
    if joint.motor_mode == "TARGET":
        layout.prop(joint, "motor_travel_target" if slides else "motor_target")
        speed = "Top Speed"
    if slides:
        layout.prop(joint, "motor_travel_speed", text=speed)
    else:
        draw_prop(layout, joint, "motor_speed", text=f"{speed} / s")


def draw_joint_basics(layout: Any, joint: Any) -> None:
    layout.prop(joint, "type")
    if type_of(joint).motor:
        layout.prop(joint, "use_motor")
        if joint.use_motor:
            _draw_motor_goal(layout, joint)
    draw_optional(layout, joint, "break_force", "Breaks (N)")


class TUMBLE_PT_joint(ObjectPanel):
    bl_label = "Tumble Joint"
    group = "joint"
    is_shown = staticmethod(lambda obj: obj.type == "EMPTY")

    def draw_settings(self, layout: Any, joint: Any, context: Any) -> None:
        layout.prop(joint, "type")
        if not is_joint(context.object):
            return
        kind = type_of(joint)
        if joint.type == "PATH":
            draw_props(layout, joint, "path", "use_align")
        for side, label in zip("ab", _SIDES.get(joint.type, ("Body A", "Body B")), strict=True):
            _draw_side(layout, joint, side, label)
        if kind.ratio:
            layout.prop(joint, kind.ratio)
        if joint.type == "WHEEL" and not plane_of(context.scene):
            layout.prop(joint, "axle")
        if kind.has_ends:
            layout.prop(joint, "end_a", placeholder="Center" if joint.a else "This Empty")
            layout.prop(joint, "end_b", placeholder="Center" if joint.b else "This Empty")
        if joint.type == "PULLEY":
            layout.prop(joint, "over_a", placeholder="Above Body A")
            layout.prop(joint, "over_b", placeholder="Above Body B")
        elif kind.has_ends:
            draw_optional(layout, joint, "length")
        if joint.type == "DISTANCE":
            layout.prop(joint, "use_rope")
        layout.prop(joint, "enabled")
        if not kind.ratio and joint.type != "PATH":  # Those always take hold where the bodies are.
            layout.prop(joint, "use_grab")
        layout.prop(joint, "collide")
        is_rod = joint.type == "DISTANCE" and not joint.use_rope and not joint.use_limit
        if kind.friction and not is_rod:
            draw_prop(layout, joint, "friction", text=f"Friction ({kind.friction})")
        if kind.has_bearing:
            draw_switched(layout, joint, "bearing_friction")
        _draw_reading(layout, context.scene, context.object)


def _has(feature: str) -> Any:
    """An `is_shown` for the joints whose type has a motor or a spring."""
    return staticmethod(lambda obj: bool(getattr(type_of(tumble_of(obj).joint), feature)))


class JointPanel(ObjectPanel):
    bl_parent_id = "TUMBLE_PT_joint"
    bl_options = {"DEFAULT_CLOSED"}
    group = "joint"


class TUMBLE_PT_joint_limits(JointPanel):
    bl_label = "Limits"
    bl_options = set()

    @staticmethod
    def is_shown(obj: Object) -> bool:
        joint = tumble_of(obj).joint
        return bool(type_of(joint).limit) and not (joint.type == "DISTANCE" and joint.use_rope)

    def draw_settings(self, layout: Any, joint: Any, context: Any) -> None:
        if type_of(joint).limit != "SIX_AXES":
            draw_limits(layout, joint, planar=plane_of(context.scene) is not None)
            return
        for place, name in enumerate(DEGREES):
            if not _can_move(context, place):
                continue
            layout.prop(joint, name)
            if getattr(joint, name) == "LIMITED":
                column, motion = layout.column(align=True), name.partition("_")[0]
                for end in ("lower", "upper"):
                    column.prop(joint, f"{motion}_{end}", index=place % 3, text=end.title())


class TUMBLE_PT_joint_motor(JointPanel):
    bl_label = "Motor"
    is_shown = _has("motor")

    def draw_header(self, context: Any) -> None:
        self.layout.prop(self.settings(context), "use_motor", text="")

    def draw_settings(self, layout: Any, joint: Any, context: Any) -> None:
        layout.active = joint.use_motor
        degree = motor_degree(joint)
        slides = degree < 3
        if type_of(joint).motor == "SIX_AXES":
            row = layout.row()
            row.alert = joint.use_motor and getattr(joint, DEGREES[degree]) == "LOCKED"
            row.prop(joint, "motor_axis")
        layout.row().prop(joint, "motor_mode", expand=True)
        _draw_motor_goal(layout, joint)
        draw_optional(layout, joint, "motor_strength", f"Strength ({'N' if slides else 'N m'})")


class TUMBLE_PT_joint_spring(JointPanel):
    bl_label = "Spring"
    is_shown = _has("spring")

    def draw_header(self, context: Any) -> None:
        if type_of(joint := self.settings(context)).spring == "OPTIONAL":
            self.layout.prop(joint, "use_spring", text="")

    def draw_settings(self, layout: Any, joint: Any, context: Any) -> None:
        layout.active = joint.use_spring or type_of(joint).spring == "ALWAYS"
        if joint.type == "SIX_DOF":
            draw_axes(layout, joint, "spring_linear")
            draw_axes(layout, joint, "spring_angular")
        names = ["frequency", "damping_ratio"]
        if joint.type != "WHEEL":
            layout.prop(joint, "use_stiffness")
            if joint.use_stiffness:
                names = ["stiffness", "damping"]
                names += [f"angular_{name}" for name in names if joint.type == "SIX_DOF"]
        draw_props(layout, joint, *names)


class TUMBLE_PT_joint_spring_axes(JointPanel):
    bl_label = "Scale per Axis"
    bl_parent_id = "TUMBLE_PT_joint_spring"
    is_shown = staticmethod(lambda obj: tumble_of(obj).joint.type == "SIX_DOF")

    def draw_settings(self, layout: Any, joint: Any, context: Any) -> None:
        layout.active = joint.use_spring
        for motion in ("linear", "angular"):
            for name in ("stiffness", "damping"):
                draw_prop(layout, joint, f"{motion}_{name}_scale")


class TUMBLE_PT_joint_breaking(JointPanel):
    bl_label = "Breaking"
    is_shown = staticmethod(is_joint)

    def draw_settings(self, layout: Any, joint: Any, context: Any) -> None:
        draw_optional(layout, joint, "break_force")
        if not type_of(joint).has_ends:
            draw_optional(layout, joint, "break_torque")
        draw_optional(layout, joint, "break_impulse")

"""A vehicle, and each of its wheels, in the Physics tab."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..authoring.vehicles.planar import is_top_down
from ..blender import matrices
from ..blender.actions import animated_paths
from ..blender.scene_settings import plane_of
from ..properties.access import (
    chassis_of,
    components_of,
    is_vehicle,
    is_wheel,
    tumble_of,
    wheels_of,
)
from .base import PropertiesPanel, draw_note, draw_optional

_ROLES = (
    ("driven", "AUTO"),
    ("steered", "CON_ROTLIKE"),
    ("braked", "PAUSE"),
    ("handbrake", "LOCKED"),
)
_SIDEWAYS = ("steering", "balance", "anti_roll")
"""What a 2D scene has no use for."""


def _chassis(context: Any) -> Any:
    """Any part of a vehicle shows its settings, as the chassis may be hard to click on."""
    return chassis_of(context.object) if context.object else None


def _steers() -> bool:
    return plane_of(bpy.context.scene) is None


def _roles() -> list[tuple[str, str]]:
    return [role for role in _ROLES if role[0] != "steered" or _steers()]


def _facing(chassis: Object) -> str:
    """The world's axis that is nearest to its forward."""
    turn = matrices.rotation_of(np.array(chassis.matrix_world))
    forward = turn @ np.array(tumble_of(chassis).vehicle.forward)
    axis = int(np.abs(forward).argmax())
    return ("-" if forward[axis] < 0 else "+") + "XYZ"[axis]


class TUMBLE_PT_vehicle(PropertiesPanel):
    bl_label = "Tumble Vehicle"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _chassis(context) is not None

    def draw(self, context: Any) -> None:
        layout, chassis = self.split_layout(), _chassis(context)
        vehicle, body = tumble_of(chassis).vehicle, tumble_of(chassis).body
        if not is_vehicle(context.object):
            layout.label(text=f"Chassis: {chassis.name}", icon="AUTO", translate=False)
        if context.object in components_of(chassis):
            layout.prop(tumble_of(context.object).mount, "wheel")
        if len(wheels_of(chassis)) < vehicle.wheel_count:
            draw_note(layout, "A wheel is missing. Make Vehicle again", "ERROR")
        if is_top_down(context.scene):
            draw_note(layout, "It cannot drive in a top-down scene", "ERROR")
        layout.prop(vehicle, "preset")
        if not body.use_density:
            layout.prop(body, "mass")
        layout.label(text=f"Faces {_facing(chassis)}", icon="FORWARD")
        row = layout.row(align=True)
        row.operator("tumble.flip_forward", icon="ARROW_LEFTRIGHT")
        row.operator("tumble.remove_vehicle", text="Remove", icon="X")


class VehiclePanel(PropertiesPanel):
    bl_parent_id = "TUMBLE_PT_vehicle"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        chassis = _chassis(context)
        self.draw_vehicle(self.split_layout(), tumble_of(chassis).vehicle, chassis)

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        raise NotImplementedError


def _draw_all(layout: Any, group: Any, *names: str) -> None:
    for name in names:
        if name not in _SIDEWAYS or _steers():
            layout.prop(group, name)


class TUMBLE_PT_vehicle_drive(VehiclePanel):
    bl_label = "Drive"
    bl_options = set()

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        column = layout.column()
        column.active = not (vehicle.path and vehicle.follow_path)
        _draw_all(column, vehicle, "throttle", "steering")
        _draw_all(layout, vehicle, "brake", "handbrake")
        two_wheeler = vehicle.wheel_count == 2 and vehicle.preset != "TRAILER"
        if two_wheeler or vehicle.preset == "MOTORCYCLE":
            _draw_all(layout, vehicle, "balance")
        row = layout.row()
        row.active = not (vehicle.path and vehicle.start_at == "PATH")
        row.prop(vehicle, "start_speed")


class TUMBLE_PT_vehicle_path(VehiclePanel):
    bl_label = "Path"

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        layout.prop(vehicle, "path")
        if vehicle.path is None:
            layout.operator("tumble.add_path", icon="CURVE_BEZCURVE")
            return
        layout.prop(vehicle, "speed")
        if not vehicle.speed and "tumble.vehicle.speed" not in animated_paths(chassis):
            draw_note(layout, "With no speed it stays put", "INFO")
        _draw_all(layout, vehicle, "start_at", "follow_path", "slow_for_bends", "cornering")


class TUMBLE_PT_vehicle_engine(VehiclePanel):
    bl_label = "Engine and Brakes"

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        _draw_all(layout, vehicle, "power", "acceleration", "top_speed")
        layout.separator()
        _draw_all(layout, vehicle, "braking", "anti_lock")


class TUMBLE_PT_vehicle_suspension(VehiclePanel):
    bl_label = "Suspension"

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        _draw_all(layout, vehicle, "frequency", "damping_ratio")
        draw_optional(layout, vehicle, "travel", "Travel")
        _draw_all(layout, vehicle, "anti_roll", "clearance")
        column = layout.column(align=True)
        column.label(text="Center of Mass Offset")
        for index, text in enumerate(("Forward", "Left", "Up")):
            if text != "Left" or _steers():
                column.prop(vehicle, "center_of_mass_offset", index=index, text=text)


class TUMBLE_PT_vehicle_steering(VehiclePanel):
    bl_label = "Steering"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return _steers()

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        _draw_all(layout, vehicle, "max_steer", "ackermann")


class TUMBLE_PT_vehicle_tyres(VehiclePanel):
    bl_label = "Tyres"

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        _draw_all(layout, vehicle, "grip", "sliding_grip", "rolling_drag")


class TUMBLE_PT_vehicle_wheels(VehiclePanel):
    bl_label = "Wheels"

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        layout.use_property_split = False
        column = layout.column(align=True)
        for obj in sorted(wheels_of(chassis), key=lambda obj: not tumble_of(obj).wheel.leading):
            row = column.row(align=True)
            row.label(text=obj.name, translate=False)
            for name, icon in _roles():
                row.prop(tumble_of(obj).wheel, name, text="", icon=icon)


class TUMBLE_PT_vehicle_output(VehiclePanel):
    bl_label = "Bake"

    def draw_vehicle(self, layout: Any, vehicle: Any, chassis: Object) -> None:
        _draw_all(layout, vehicle, "use_armature", "use_skid_marks")


class TUMBLE_PT_wheel(PropertiesPanel):
    bl_label = "Tumble Wheel"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and is_wheel(context.object)

    def draw(self, context: Any) -> None:
        layout, wheel = self.split_layout(), tumble_of(context.object).wheel
        if _chassis(context) is None:
            draw_note(layout, "Its chassis has been deleted", "ERROR")
        _draw_all(layout.column(align=True), wheel, *(name for name, _ in _roles()))
        layout.prop(wheel, "grip")
        draw_optional(layout, wheel, "radius", "Radius")
        if _steers():
            draw_optional(layout, wheel, "width", "Width")


CLASSES = (
    TUMBLE_PT_wheel,
    TUMBLE_PT_vehicle,
    TUMBLE_PT_vehicle_drive,
    TUMBLE_PT_vehicle_path,
    TUMBLE_PT_vehicle_engine,
    TUMBLE_PT_vehicle_suspension,
    TUMBLE_PT_vehicle_steering,
    TUMBLE_PT_vehicle_tyres,
    TUMBLE_PT_vehicle_wheels,
    TUMBLE_PT_vehicle_output,
)

"""A vehicle, and each of its wheels, in the Physics tab."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..authoring.vehicles.marks import MARKS
from ..authoring.vehicles.paths import vehicle_of
from ..authoring.vehicles.planar import is_top_down
from ..blender import matrices
from ..blender.actions import animated_paths
from ..blender.scene_settings import plane_of
from ..properties.access import (
    chassis_of,
    components_of,
    is_vehicle,
    is_wheel,
    steered_components,
    tumble_of,
    wheels_of,
)
from ..properties.baked_values import TRACK_TRAVEL
from .base import ObjectPanel, draw_baked_values, draw_note, draw_optional, draw_props
from .buttons import draw_buttons

_ROLE_ICONS = {"driven": "AUTO", "steered": "CON_ROTLIKE", "braked": "PAUSE", "handbrake": "LOCKED"}
_SIDEWAYS = ("steering", "steered", "balance", "anti_roll", "drift_angle")
"""What a 2D scene has no use for."""


def _steers() -> bool:
    return plane_of(bpy.context.scene) is None


def _usable(*names: str) -> list[str]:
    return [name for name in names if name not in _SIDEWAYS or _steers()]


def _is_tracked(chassis: Object) -> bool:
    return tumble_of(chassis).vehicle.preset == "TRACKED"


def _roles(chassis: Object) -> list[str]:
    return [name for name in _usable(*_ROLE_ICONS) if name != "steered" or not _is_tracked(chassis)]


def _facing(chassis: Object) -> str:
    """The world's axis that is nearest to its forward."""
    turn = matrices.rotation_of(np.array(chassis.matrix_world))
    forward = turn @ np.array(tumble_of(chassis).vehicle.forward)
    axis = int(np.abs(forward).argmax())
    return ("-" if forward[axis] < 0 else "+") + "XYZ"[axis]


def draw_driving(layout: Any, vehicle: Any) -> None:
    column = layout.column()
    column.active = not (vehicle.path and vehicle.follow_path)
    draw_props(column, vehicle, *_usable("throttle", "steering"))
    layout.prop(vehicle, "path")
    if vehicle.path is not None:
        layout.prop(vehicle, "speed")
        keyed = animated_paths(vehicle.id_data)
        if not vehicle.speed and keyed.isdisjoint(("tumble.vehicle.speed", MARKS)):
            draw_note(layout, "With no speed it stays put", "INFO")
    draw_buttons(layout, "drive")


class TUMBLE_PT_wheel(ObjectPanel):
    bl_label = "Tumble Wheel"
    group = "wheel"
    is_shown = staticmethod(is_wheel)

    def draw_settings(self, layout: Any, wheel: Any, context: Any) -> None:
        if chassis_of(context.object) is None:
            draw_note(layout, "Its chassis has been deleted", "ERROR")
        draw_props(layout.column(align=True), wheel, *_roles(wheel.chassis))
        layout.prop(wheel, "grip")
        draw_optional(layout, wheel, "radius")
        if _steers():
            draw_optional(layout, wheel, "width")


class TUMBLE_PT_vehicle(ObjectPanel):
    bl_label = "Tumble Vehicle"
    group = "vehicle"
    # Its components and its path show its settings, as the chassis may be hard to click on.
    owner_of = staticmethod(vehicle_of)

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        chassis, body = vehicle.id_data, tumble_of(vehicle.id_data).body
        if not is_vehicle(context.object):
            layout.label(text=f"Chassis: {chassis.name}", icon="AUTO", translate=False)
        if context.object in (*components_of(chassis), *steered_components(chassis)):
            layout.prop(mount := tumble_of(context.object).mount, "wheel")
            if _steers() and mount.wheel is None:
                layout.prop(mount, "steering_wheel")
        if len(wheels_of(chassis)) < vehicle.wheel_count:
            draw_note(layout, "A wheel is missing. Make Vehicle again", "ERROR")
        if is_top_down(context.scene):
            draw_note(layout, "It cannot drive in a top-down scene", "ERROR")
        layout.prop(vehicle, "preset")
        if not body.use_density:
            layout.prop(body, "mass")
        layout.prop(vehicle, "use_cargo")
        layout.label(text=f"Faces {_facing(chassis)}", icon="FORWARD")
        row = layout.row(align=True)
        row.operator("tumble.flip_forward", icon="ARROW_LEFTRIGHT")
        row.operator("tumble.remove_vehicle", text="Remove", icon="X")


class VehiclePanel(ObjectPanel):
    bl_parent_id = "TUMBLE_PT_vehicle"
    bl_options = {"DEFAULT_CLOSED"}
    group = "vehicle"
    owner_of = staticmethod(vehicle_of)


class TUMBLE_PT_vehicle_drive(VehiclePanel):
    bl_label = "Drive"
    bl_options = set()

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        if vehicle.path is None:
            draw_buttons(layout, "add_path", "add_lap")
        draw_driving(layout, vehicle)
        draw_props(layout, vehicle, "brake", "handbrake")
        two_wheeler = vehicle.wheel_count == 2 and vehicle.preset != "TRAILER"
        if two_wheeler or vehicle.preset == "MOTORCYCLE":
            draw_props(layout, vehicle, *_usable("balance"))
        layout.prop(vehicle, "air_control")
        row = layout.row()
        row.active = not (vehicle.path and vehicle.start_at == "PATH")
        row.prop(vehicle, "start_speed")


class TUMBLE_PT_vehicle_path(VehiclePanel):
    bl_label = "On the Path"
    is_shown = staticmethod(lambda obj: tumble_of(obj).vehicle.path is not None)

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        if not _is_tracked(vehicle.id_data):
            draw_props(layout, vehicle, *_usable("drift_angle"))
        draw_props(layout, vehicle, "start_at", "follow_path", "slow_for_bends", "cornering")


class TUMBLE_PT_vehicle_marks(VehiclePanel):
    bl_label = "Marks"
    bl_parent_id = "TUMBLE_PT_vehicle_path"
    bl_options = set()

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        layout.prop(vehicle, "path_position")
        layout.operator("tumble.add_mark", icon="PIVOT_CURSOR")


class TUMBLE_PT_vehicle_engine(VehiclePanel):
    bl_label = "Engine and Brakes"

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        draw_props(layout, vehicle, "power", "acceleration", "top_speed")
        layout.separator()
        draw_props(layout, vehicle, "braking", "anti_lock")


class TUMBLE_PT_vehicle_suspension(VehiclePanel):
    bl_label = "Suspension"

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        draw_props(layout, vehicle, "frequency", "damping_ratio")
        draw_optional(layout, vehicle, "travel")
        draw_props(layout, vehicle, *_usable("anti_roll", "clearance"))
        column = layout.column(align=True)
        column.label(text="Center of Mass Offset")
        for index, text in enumerate(("Forward", "Left", "Up")):
            if text != "Left" or _steers():
                column.prop(vehicle, "center_of_mass_offset", index=index, text=text)


class TUMBLE_PT_vehicle_steering(VehiclePanel):
    bl_label = "Steering"
    is_shown = staticmethod(lambda obj: _steers() and not _is_tracked(obj))

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        draw_props(layout, vehicle, "max_steer", "ackermann")
        for obj in steered_components(vehicle.id_data):
            if (mount := tumble_of(obj).mount).wheel is None:
                layout.label(text=obj.name, icon="MESH_TORUS", translate=False)
                draw_props(layout, mount, "steering_wheel", "steering_ratio")


class TUMBLE_PT_vehicle_tyres(VehiclePanel):
    bl_label = "Tyres"
    rows = ("grip", "sliding_grip", "rolling_drag")


class TUMBLE_PT_vehicle_tracks(VehiclePanel):
    bl_label = "Tracks"
    is_shown = staticmethod(_is_tracked)

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        layout.prop(vehicle, "track_thickness")
        draw_baked_values(layout, vehicle.id_data, TRACK_TRAVEL)


class TUMBLE_PT_vehicle_air(VehiclePanel):
    bl_label = "Aerodynamics"
    rows = ("air_drag", "downforce")


class TUMBLE_PT_vehicle_wheels(VehiclePanel):
    bl_label = "Wheels"

    def draw_settings(self, layout: Any, vehicle: Any, context: Any) -> None:
        layout.use_property_split = False
        column = layout.column(align=True)
        wheels = wheels_of(vehicle.id_data)
        for obj in sorted(wheels, key=lambda obj: not tumble_of(obj).wheel.leading):
            row = column.row(align=True)
            row.label(text=obj.name, translate=False)
            for name in _roles(vehicle.id_data):
                row.prop(tumble_of(obj).wheel, name, text="", icon=_ROLE_ICONS[name])


class TUMBLE_PT_vehicle_output(VehiclePanel):
    bl_label = "Bake"
    rows = ("use_armature", "use_skid_marks")

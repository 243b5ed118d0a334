"""Make Vehicle, and the buttons of a vehicle's panel."""

from typing import Any

from ..authoring.linking import select_only
from ..authoring.vehicles.make import flip_forward, make_vehicle, remove_vehicle
from ..authoring.vehicles.marks import add_mark
from ..authoring.vehicles.paths import add_lap, add_path, vehicle_of
from ..blender.scene_settings import baked_frames, plane_of
from ..blender.wording import mass_text
from ..properties.access import is_linked, tumble_of
from ..properties.declarations import amount, choice
from ..properties.vehicles import PRESETS
from .base import OBJECT_MODE, TumbleOperator, select_if_visible
from .ground import Grounding
from .selection import active_object, chosen_objects

_AUTOMATIC = (
    "AUTO",
    "Automatic",
    "A car, motorcycle, trailer or tank, by where its wheels are",
    99,
)


class TUMBLE_OT_make_vehicle(Grounding, TumbleOperator):
    bl_label = "Make Vehicle"
    bl_description = (
        "Find the wheels among the selected objects, and mount them on the active one. "
        "The other parts ride on it"
    )
    modes = OBJECT_MODE
    needs = {"Select a vehicle's wheels and then its body": chosen_objects}

    preset: choice(
        "Preset",
        "How it is to drive",
        items=(_AUTOMATIC, *PRESETS),
        default="AUTO",
        options={"SKIP_SAVE"},
    )
    mass: amount(
        "Mass (kg)",
        "Of the chassis with all that rides on it. Zero suits it to the size",
        soft_max=50000.0,
        step=1000,
        precision=1,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Any) -> None:
        selected, active = context.selected_objects, context.object
        # A box selection leaves the active object as it was, and that may be anything.
        related = active is not None and any(obj in selected for obj in active.children_recursive)
        if selected and active not in selected and not related:
            active = max(selected, key=lambda obj: obj.dimensions.length)
        report = make_vehicle(active, selected, preset=self.preset, mass=self.mass)
        if report.chassis.visible_get():
            context.view_layer.objects.active = report.chassis
        kind = report.preset.lower().replace("_", " ").replace("tracked", "tracked vehicle")
        facts = f"{len(report.wheels)} wheels, {mass_text(report.mass)}"
        facts += self.ground([report.chassis])
        self.inform(f'"{report.chassis.name}" is a {kind}: {facts}', report.warnings)


def _chassis(context: Any) -> Any:
    obj = active_object(context)
    return obj and vehicle_of(obj)


class VehicleOperator(TumbleOperator):
    modes = OBJECT_MODE
    needs = {
        "Select a vehicle. Make Vehicle turns a model into one": _chassis,
        "The vehicle is linked from another file": lambda context: not is_linked(_chassis(context)),
    }


class TUMBLE_OT_remove_vehicle(VehicleOperator):
    bl_label = "Remove Vehicle"
    bl_description = "Make it a plain model again, with the parents that its parts had before"
    needs = {
        **VehicleOperator.needs,
        "Clear the bake first": lambda context: not tumble_of(_chassis(context)).stash.is_set,
    }

    def run(self, context: Any) -> None:
        remove_vehicle(_chassis(context))


class TUMBLE_OT_flip_forward(VehicleOperator):
    bl_label = "Flip Forward"
    bl_description = "Take the other end for the front. The wheels there become the steered ones"

    def run(self, context: Any) -> None:
        flip_forward(_chassis(context))


class TUMBLE_OT_add_path(VehicleOperator):
    bl_label = "Add Path"
    bl_description = "Add a curve that leads away from the vehicle, and have it follow that"

    def run(self, context: Any) -> None:
        select_only(add_path(_chassis(context)))


class TUMBLE_OT_add_lap(VehicleOperator):
    bl_label = "Add Lap"
    bl_description = (
        "Have the vehicle lap the closed curve or the circuit that it stands on, or on open ground "
        "an oval. The frame range is lengthened to hold a lap"
    )
    needs = {
        **VehicleOperator.needs,
        "A vehicle cannot turn round in 2D": lambda context: not plane_of(context.scene),
    }

    def run(self, context: Any) -> None:
        select_if_visible(context, curve := add_lap(_chassis(context)))
        self.inform(f'It laps "{curve.name}" by frame {baked_frames(context.scene)[-1]}')


class TUMBLE_OT_add_mark(VehicleOperator):
    bl_label = "Mark at Cursor"
    bl_description = (
        "Have the vehicle be at the path's nearest point to the 3D cursor on this frame"
    )
    needs = {
        **VehicleOperator.needs,
        "Give the vehicle a path first": lambda context: tumble_of(_chassis(context)).vehicle.path,
    }

    def run(self, context: Any) -> None:
        add_mark(_chassis(context))

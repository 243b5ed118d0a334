"""Seat Rider and Unseat Rider."""

from typing import Any

from bpy.types import Object

from ..authoring.ragdolls.parts import has_parts
from ..authoring.ragdolls.selection import rig_of
from ..blender.wording import names_text
from ..properties.access import chassis_of, components_of
from ..properties.riders import is_seated
from ..tools.riders.seating import seat_rider, unseat_rider
from .base import OBJECT_MODE, TumbleOperator
from .selection import chosen_objects

_MOST_NAMED = 3


def _rigs(context: Any) -> list[Object]:
    """A click on a figure selects its skin."""
    found = {obj if obj.type == "ARMATURE" else rig_of(obj) for obj in chosen_objects(context)}
    return sorted(filter(None, found), key=lambda rig: rig.name_full)


def _chassis(context: Any) -> Any:
    return next(filter(None, map(chassis_of, chosen_objects(context))), None)


def _riders(context: Any) -> list[Object]:
    """The vehicle's own armature is none."""
    chassis = _chassis(context)
    own = {chassis, *filter(None, map(rig_of, [chassis, *components_of(chassis)]))}
    return [rig for rig in _rigs(context) if rig not in own or has_parts(rig)]


class TUMBLE_OT_seat_rider(TumbleOperator):
    bl_label = "Seat Rider"
    bl_description = (
        "Put the selected figures in the active vehicle, to ride it until a crash throws them. "
        "One that you have already posed in it stays as it is"
    )
    modes = OBJECT_MODE
    needs = {
        "Select a figure, and then a vehicle": lambda context: (
            _chassis(context) and _riders(context)
        )
    }

    def run(self, context: Any) -> None:
        chassis, riders = _chassis(context), _riders(context)
        warnings = [text for rig in riders for text in seat_rider(rig, chassis).warnings]
        names = names_text([rig.name for rig in riders], _MOST_NAMED)
        self.inform(f'Seated {names} on "{chassis.name}"', warnings)


class TUMBLE_OT_unseat_rider(TumbleOperator):
    bl_label = "Unseat Rider"
    bl_description = "Give the selected riders back the place, pose and settings that they had"
    modes = OBJECT_MODE
    needs = {"Select a seated figure": lambda context: any(map(is_seated, _rigs(context)))}

    def run(self, context: Any) -> None:
        for rig in filter(is_seated, _rigs(context)):
            unseat_rider(rig)

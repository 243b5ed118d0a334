"""Drive a vehicle from the keyboard."""

from collections.abc import Generator
from typing import Any

from ..authoring.vehicles.paths import vehicle_of
from ..blender.errors import SceneError
from ..tools.background_bake import Progress
from ..tools.drive.drive import DriveReport
from ..tools.drive.interactive import drive_in_real_time
from .real_time import RealTimeOperator
from .selection import active_object
from .vehicles import VehicleOperator


class TUMBLE_OT_drive(RealTimeOperator):
    bl_label = "Drive It"
    bl_description = (
        "Drive the vehicle from this frame on with the arrow keys or W, A, S and D, and Space for "
        "the handbrake. Enter keeps the drive as keys on its controls"
    )
    needs = {**VehicleOperator.needs, **RealTimeOperator.needs}
    status_prefix, cancel_message = "Driving: ", "Drive cancelled"
    key_names = {"W": "UP", "A": "LEFT", "S": "DOWN", "D": "RIGHT", "SPACE": "SPACE"}
    key_names |= {f"{name}_ARROW": name for name in ("UP", "LEFT", "DOWN", "RIGHT")}

    def run(self, context: Any) -> None:
        raise SceneError("Drive It needs a keyboard. In a script, use api.drive")

    def steps(self, context: Any) -> Generator[Progress, None, DriveReport | None]:
        chassis: Any = vehicle_of(active_object(context))
        return drive_in_real_time(chassis, context.screen, self.pressed, lambda: self.is_confirmed)

    def announce(self, scene: Any, report: DriveReport) -> None:
        first, last = report.frames[0], report.frames[-1]
        self.inform(f"Keyed the drive on frames {first} to {last}. Bake to play it")

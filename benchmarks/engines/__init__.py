"""The engines. Each is a module here with the name that it has in `ENGINES`, or one of the `WAYS`.

Its `play(shot, meter)` runs the shot, with the meter running over the work that counts. It returns
a function that gives the poses, (frames, bodies, 7), since reading them can be slow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import NamedTuple

from tumble.solver.algebra.arrays import Floats

Poses = Callable[[], Floats]
STEPS_A_FRAME = 3
"""For game engines: at 24 fps, the fewest that are no longer than their usual 1/60 s."""


class Tuning(NamedTuple):
    """Of Rapier. None leaves its default."""

    hz: int = 24 * STEPS_A_FRAME
    iterations: int | None = None
    contact_hz: float | None = None
    recycle: float | None = None
    """How far a pair may move on its old contacts, in metres."""
    warm_joints: bool = False


@dataclass(frozen=True)
class Engine:
    title: str
    package: str
    is_tumble: bool = False
    tunes: str = ""
    """The engine that this one is, with each scene's own tuning. It has no module."""

    @property
    def installed(self) -> bool:
        return find_spec(self.package) is not None


ENGINES = {
    "bake": Engine("Tumble, whole bake", "bpy", is_tumble=True),
    "instances": Engine("Tumble, whole bake of instances", "bpy", is_tumble=True),
    "solver": Engine("Tumble, simulation", "numpy", is_tumble=True),
    "builtin": Engine("Built-in, simulation", "bpy"),
    "builtin_keys": Engine("Built-in, Bake to Keyframes", "bpy"),
    "rapier": Engine("Rapier", "rapier3d"),
    "rapier_tuned": Engine("Rapier, tuned", "rapier3d", tunes="rapier"),
    "munk": Engine("Pymunk", "pymunk"),
    "script": Engine("World3, from a Python loop", "numpy", is_tumble=True),
    "command": Engine("The command", "bpy", is_tumble=True),
    "props": Engine("Cubes in Blender", "bpy", is_tumble=True),
    "figures": Engine("Fitted figures in Blender", "bpy", is_tumble=True),
}

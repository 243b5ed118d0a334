"""The switch between 3D and 2D, and the rows that differ in a plane."""

from typing import Any

from ..basics.planes import plane_of
from ..properties.access import tumble_of


def draw_dimensions(layout: Any, scene: Any) -> None:
    world, plane = tumble_of(scene), plane_of(scene)
    layout.row().prop(world, "dimensions", expand=True)
    if plane is None:
        return
    layout.prop(world, "plane")
    if plane.name == "XY":
        layout.prop(world, "top_down")
        if not world.top_down and not any(scene.gravity[:2]):
            layout.label(text="Gravity along Z pulls along Y", icon="INFO")

"""Give objects the density and the surface of a real material."""

from typing import Any

from ..authoring.materials import MATERIALS, can_take_material, has_animated_surface, set_material
from ..properties.declarations import choice
from .base import TumbleOperator

_TOOLTIPS = {
    name: f"{each.density:g} kg/m³, friction {each.friction:g}, bounciness {each.restitution:g}"
    for name, each in MATERIALS.items()
}
_ITEMS = [(name, MATERIALS[name].label, _TOOLTIPS[name], n) for n, name in enumerate(MATERIALS)]


def _targets(context: Any) -> list[Any]:
    """The Physics tab shows an object whether it is selected or not."""
    space = context.space_data
    shown = [context.object] if space and space.type == "PROPERTIES" and context.object else []
    selected = context.selected_objects
    return selected if set(shown) <= set(selected) else shown


class TUMBLE_OT_set_material(TumbleOperator):
    bl_label = "Set What It Is Made Of"
    bl_description = "Give the selected objects the density and the surface of a real material"
    needs = {
        "Select a mesh, curve or text object that is not linked": lambda context: any(
            map(can_take_material, _targets(context))
        )
    }

    material: choice("Made Of", "What the objects are made of", items=_ITEMS)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _TOOLTIPS[properties.material]

    def run(self, context: Any) -> None:
        for obj in filter(has_animated_surface, set_material(_targets(context), self.material)):
            self.report(
                {"WARNING"},
                f'Keys or drivers on the surface of "{obj.name}" override the material. Clear them',
            )

"""Give objects the density and the surface of a real material."""

from typing import Any

from ..authoring.materials import MATERIALS, can_take_material, has_animated_surface, set_material
from ..properties.declarations import choice
from .base import TumbleOperator

_ITEMS = [
    (
        name,
        each.label,
        f"{each.density:g} kg/m³, friction {each.friction:g}, bounciness {each.restitution:g}",
        number,
    )
    for number, (name, each) in enumerate(MATERIALS.items())
]


def _targets(context: Any) -> list[Any]:
    """The Physics tab shows an object whether it is selected or not."""
    space = context.space_data
    shown = [context.object] if space and space.type == "PROPERTIES" and context.object else []
    selected = context.selected_objects
    return selected if set(shown) <= set(selected) else shown


class TUMBLE_OT_set_material(TumbleOperator):
    bl_idname = "tumble.set_material"
    bl_label = "Set Material"
    bl_description = "Give the selected objects the density and the surface of a real material"

    material: choice("Material", "What the objects are made of", items=_ITEMS)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text, _ in _ITEMS if name == properties.material)

    @classmethod
    def why_disabled(cls, context: Any) -> str | None:
        if any(map(can_take_material, _targets(context))):
            return None
        return "Select a mesh, curve or text object that is not linked"

    def run(self, context: Any) -> None:
        for obj in filter(has_animated_surface, set_material(_targets(context), self.material)):
            self.report(
                {"WARNING"},
                f'Keys or drivers on the surface of "{obj.name}" override the material. Clear them',
            )

"""Set up many objects at once."""

from typing import Any

from bpy.props import EnumProperty

from ..authoring.copy_settings import can_copy_from, copy_settings, copy_targets
from ..authoring.materials import MATERIALS, can_take_material, has_animated_surface, set_material
from .base import TumbleOperator
from .wording import counted

_ITEMS = [
    (
        name,
        each.label,
        f"{each.density:g} kg/m³, friction {each.friction:g}, bounciness {each.restitution:g}",
        number,
    )
    for number, (name, each) in enumerate(MATERIALS.items())
]


def _chosen(context: Any) -> list[Any]:
    """The Physics tab shows an object whether it is selected or not."""
    space = context.space_data
    shown = [context.object] if space and space.type == "PROPERTIES" and context.object else []
    selected = context.selected_objects
    return selected if set(shown) <= set(selected) else shown


class TUMBLE_OT_set_material(TumbleOperator):
    bl_idname = "tumble.set_material"
    bl_label = "Set Material"
    bl_description = "Give the selected objects the density and the surface of a real material"

    material: EnumProperty(
        name="Material", description="What the objects are made of", items=_ITEMS
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text, _ in _ITEMS if name == properties.material)

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if any(map(can_take_material, _chosen(context))):
            return None
        return "Select a mesh, curve or text object that is not linked"

    def run(self, context: Any) -> None:
        for obj in filter(has_animated_surface, set_material(_chosen(context), self.material)):
            self.report(
                {"WARNING"},
                f'Keys or drivers on the surface of "{obj.name}" override the material. Clear them',
            )


class TUMBLE_OT_copy_to_selected(TumbleOperator):
    bl_idname = "tumble.copy_to_selected"
    bl_label = "Copy to Selected"
    bl_description = (
        "Give the active object's body or joint settings to the other selected objects. "
        "Joints keep their own bodies, and keys are not copied"
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if not can_copy_from(context.object):
            return "Make a body or a joint the active object"
        if not copy_targets(context.object, context.selected_objects):
            return "Also select the objects to copy to: Empties for a joint, or else meshes"
        return None

    def run(self, context: Any) -> None:
        count = len(copy_settings(context.object, context.selected_objects))
        self.report({"INFO"}, f"Copied to {counted(count, 'object')}")


CLASSES = (TUMBLE_OT_set_material, TUMBLE_OT_copy_to_selected)

"""Which objects a button acts on, and a panel shows."""

from typing import Any

from ..authoring.ragdolls.selection import rig_of


def active_object(context: Any) -> Any:
    """Blender leaves an object active after Select None or a box selection of others. In the
    viewport the selection counts instead. The Physics tab and scripts keep to the active object,
    and so does one that cannot be selected."""
    obj, space = context.object, context.space_data
    if space is None or space.type != "VIEW_3D" or context.mode != "OBJECT":
        return obj
    if obj is not None and obj.select_get():
        return obj
    is_out_of_reach = obj is not None and (obj.hide_select or not obj.visible_get())
    return next(iter(context.selected_objects), obj if is_out_of_reach else None)


def active_rig(context: Any) -> Any:
    """A click on a figure selects its skin. Any other object stands for itself."""
    obj = active_object(context)
    return obj and (rig_of(obj) or obj)


def chosen_objects(context: Any) -> list[Any]:
    """The active one first."""
    return list(dict.fromkeys(filter(None, (active_object(context), *context.selected_objects))))

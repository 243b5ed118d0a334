"""The few settings that matter for the active object, as the Physics tab draws them."""

from typing import Any

from bpy.types import Object

from ..authoring.characters import character_root
from ..authoring.copy_settings import can_copy_from, copy_targets
from ..authoring.glue import is_glued
from ..authoring.ragdolls.parts import has_parts
from ..authoring.ragdolls.selection import rig_of
from ..authoring.ropes.ends import rope_of
from ..authoring.vehicles.paths import vehicle_of
from ..bake.artist_state.hidden_sources import source_of_piece
from ..operators.selection import active_object
from ..properties.access import has_collider, is_active, is_character, is_joint, is_water, tumble_of
from ..properties.force_fields import is_blast
from ..tools.fracture.fracture import original_of
from .base import draw_note
from .bodies import draw_mass
from .buttons import draw_buttons
from .characters import draw_walk
from .colliders import draw_surface, draw_water
from .force_fields import draw_blast
from .glue import draw_glue_strength
from .joints import draw_joint_basics
from .materials import draw_material_menu
from .ragdolls import draw_muscles
from .ropes import draw_rope
from .vehicles import draw_driving


def draw_selected(layout: Any, context: Any) -> None:
    if (active := active_object(context)) is None:
        draw_note(layout, "Select something to see its settings", "INFO")
        return
    obj = source_of_piece(context.scene, active) or active
    if rope := rope_of(obj):
        _draw_name(layout, rope, "CURVE_DATA")
        draw_rope(layout, tumble_of(rope).rope)
    elif is_character(root := character_root(obj)) or _ragdoll_of(obj):
        _draw_figure(layout, root, _ragdoll_of(obj))
    elif chassis := vehicle_of(obj):
        _draw_name(layout, chassis, "AUTO")
        draw_driving(layout, tumble_of(chassis).vehicle)
    elif is_joint(obj):
        _draw_name(layout, obj, "RIGID_BODY_CONSTRAINT")
        draw_joint_basics(layout, tumble_of(obj).joint)
    elif is_blast(obj):
        _draw_name(layout, obj, "LIGHT_SUN")
        draw_blast(layout, tumble_of(obj).blast)
    elif has_collider(obj):
        _draw_name(layout, obj, "OBJECT_DATA")
        _draw_body(layout, obj, context)
    else:
        draw_note(layout, f'"{obj.name}" is not set up yet', "INFO")
    if can_copy_from(active) and copy_targets(active, context.selected_objects):
        draw_buttons(layout, "copy_to_selected")


def _ragdoll_of(obj: Object) -> Object | None:
    """A click on a figure selects its skin. A body on one of its bones stands for itself."""
    rig = obj if has_collider(obj) else rig_of(obj) or obj
    return rig if has_parts(rig) else None


def _draw_name(layout: Any, obj: Object, icon: str) -> None:
    layout.label(text=obj.name, icon=icon, translate=False)


def _draw_figure(layout: Any, root: Object, rig: Object | None) -> None:
    _draw_name(layout, rig or root, "OUTLINER_OB_ARMATURE")
    if is_character(root):
        draw_walk(layout, tumble_of(root).character)
    if rig is not None:
        draw_muscles(layout, rig)


def _draw_body(layout: Any, obj: Object, context: Any) -> None:
    if is_water(obj):
        draw_water(layout, tumble_of(obj).collider)
        return
    draw_material_menu(layout, obj)
    draw_mass(layout, obj, context)
    draw_surface(layout, obj)
    if is_glued(obj) and is_active(obj):
        draw_glue_strength(layout, obj)
    if undoing := ["unglue"] * is_glued(obj) + ["unfracture"] * bool(original_of(obj)):
        draw_buttons(layout, *undoing)

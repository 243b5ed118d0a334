"""A ragdoll in the Physics tab."""

from typing import Any, ClassVar

from bpy.types import UIList

from ..authoring.ragdolls.parts import has_free_root, has_parts
from ..authoring.ragdolls.presets import missing_roles
from ..authoring.ragdolls.selection import rig_of
from ..authoring.ropes.ends import rope_of
from ..bake.artist_state.nla_layer import layer_strip
from ..blender.scene_settings import plane_of
from ..blender.wording import mass_text
from ..properties.access import character_of, is_ragdoll, pose_bones, tumble_of
from ..properties.ragdolls import LIMBS, SIDES, TRUNK
from ..properties.riders import is_seated
from .base import ObjectPanel, draw_layers, draw_note, draw_prop, draw_props, label_of, named_row
from .buttons import draw_button, draw_buttons

_OPTIONAL_ROLES = ("spine", "chest", "neck", "hand", "foot")


def _fit_label(obj: Any) -> str:
    if obj is None or not has_parts(obj):
        return "Make Ragdoll"
    return "Fit Again" if has_free_root(obj) else "Fit Whole Rig"


def shows_animated_colliders(context: Any) -> bool:
    """Whether any of the figure stays on its animation, and could be landed on."""
    obj = context.object
    return has_parts(obj) and not has_free_root(obj) and plane_of(context.scene) is None


def draw_fit(layout: Any, obj: Any, *, scale: float = 1.0) -> Any:
    """The way to a ragdoll. Returns the first row."""
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y = scale
    draw_button(row, "fit_ragdoll", text=_fit_label(obj)).selected_only = False
    if obj is not None and obj.mode == "POSE":
        button = column.operator("tumble.fit_ragdoll", text="Fit Selected Bones", icon="BONE_DATA")
        button.selected_only = True
    return row


def draw_muscles(layout: Any, obj: Any) -> None:
    ragdoll = tumble_of(obj).ragdoll
    if character_of(obj) is None:
        layout.prop(ragdoll, "follow")
        if is_seated(obj) or ragdoll.sway:
            layout.prop(ragdoll, "sway")
    layout.prop(ragdoll, "strength")
    if not missing_roles(obj) or ragdoll.reflexes or ragdoll.balance:
        draw_props(layout, ragdoll, "reflexes", "balance")


class TUMBLE_PT_ragdoll(ObjectPanel):
    bl_label = "Tumble Ragdoll"
    group = "ragdoll"

    @staticmethod
    def is_shown(obj: Any) -> bool:
        return (obj.type == "ARMATURE" or rig_of(obj) is not None) and rope_of(obj) is None

    def draw_header(self, context: Any) -> None:
        if is_ragdoll(context.object) or has_parts(context.object):
            self.layout.prop(self.settings(context), "enabled", text="")

    def draw_settings(self, layout: Any, ragdoll: Any, context: Any) -> None:
        obj = context.object
        if not has_parts(obj):
            if (rig := rig_of(obj)) is not None:
                verb = "is" if has_parts(rig) else "goes"
                draw_note(layout, f'Its ragdoll {verb} on "{rig.name}"', "ARMATURE_DATA")
                layout.operator("tumble.select_rig", icon="RESTRICT_SELECT_OFF")
            else:
                draw_fit(layout, obj, scale=1.5)
            draw_buttons(layout, "go_limp", "knock_down")
            return
        if is_seated(obj):
            layout.operator("tumble.unseat_rider", icon="LOOP_BACK")
        layout.active = ragdoll.enabled
        draw_muscles(layout, obj)
        row = named_row(layout, "Preset")
        row.operator_menu_enum("tumble.set_ragdoll_preset", "preset", text="Choose...")
        draw_buttons(layout, "go_limp", "knock_down")
        if character_of(obj) is not None:
            draw_note(layout, "It walks until its character is released", "INFO")
        else:
            layout.prop(ragdoll, "release_on_hit")
            if ragdoll.release_on_hit:
                layout.prop(ragdoll, "hit_speed")
            layout.prop(ragdoll, "align_recovery")
        layout.separator()
        if obj.override_library is None:
            layout.prop(ragdoll, "mass", text="Mass (kg)")
        else:
            row = named_row(layout, "Mass (kg)")
            row.operator("tumble.set_ragdoll_mass", text=f"{ragdoll.mass:.2f}")
        draw_props(layout, ragdoll, "friction", "damping", "use_props")
        if shows_animated_colliders(context):
            layout.prop(ragdoll, "use_animated_colliders")
        layout.separator()
        draw_props(layout, ragdoll, "bake_to", "use_layer")
        if (strip := layer_strip(obj)) is not None:
            layout.prop(strip, "influence")
        layout.separator()
        row = layout.row()
        row.operator("tumble.fit_ragdoll", text=_fit_label(obj)).selected_only = False
        row.operator("tumble.remove_ragdoll")
        layout.operator("tumble.bake_clips", text="Bake Clips...", icon="ACTION")


class RagdollPanel(ObjectPanel):
    bl_parent_id = "TUMBLE_PT_ragdoll"
    bl_options = {"DEFAULT_CLOSED"}
    group = "ragdoll"
    is_shown: ClassVar[Any] = staticmethod(has_parts)


class TUMBLE_PT_ragdoll_motion(RagdollPanel):
    bl_label = "Motion"

    def draw_settings(self, layout: Any, ragdoll: Any, context: Any) -> None:
        draw_props(layout, ragdoll, "velocity", "gravity_scale", "density", "seed")
        draw_note(layout, "Each key of an impulse is one blast", "KEYFRAME")
        draw_prop(layout, ragdoll, "impulse")


class TUMBLE_PT_ragdoll_mapping(RagdollPanel):
    """It shows before a fit too, for a rig whose bones have to be named by hand."""

    bl_label = "Mapping"
    is_shown = staticmethod(lambda obj: obj.type == "ARMATURE")

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(decorate=False), context.object
        mapping = tumble_of(obj).ragdoll.mapping
        groups = [list(TRUNK), *([f"{limb}_{side}" for limb in LIMBS] for side in SIDES)]
        chosen = [getattr(mapping, role) for group in groups for role in group]
        if not any(chosen):
            draw_note(layout, "Make Ragdoll fills this in for a humanoid", "INFO")
        for title, group in zip(("Trunk", *SIDES.values()), groups, strict=True):
            column = layout.column(align=True)
            column.label(text=title)
            for role in group:
                name, row = getattr(mapping, role), column.row(align=True)
                if name:
                    row.alert = name not in obj.data.bones or chosen.count(name) > 1
                else:
                    row.alert = any(chosen) and not role.startswith(_OPTIONAL_ROLES)
                icon = "ERROR" if row.alert else "BONE_DATA"
                text = label_of(mapping, role).removeprefix(f"{title} ")
                row.prop_search(mapping, role, obj.data, "bones", text=text, icon=icon)
        row = layout.row()
        for label, use_mapping in ((_fit_label(obj), True), ("Detect Afresh", False)):
            button = row.operator("tumble.fit_ragdoll", text=label)
            button.use_mapping, button.selected_only = use_mapping, False


class TUMBLE_PT_ragdoll_layers(RagdollPanel):
    bl_label = "Collision Layers"

    def draw(self, context: Any) -> None:
        draw_layers(self.layout, self.settings(context))


class TUMBLE_UL_parts(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, bone: Any, icon: Any, active: Any, name: Any
    ) -> None:
        split = layout.split(factor=0.7)
        split.label(text=bone.name, icon="BONE_DATA", translate=False)
        row = split.row()
        row.alignment = "RIGHT"
        row.label(text=mass_text(tumble_of(bone).body.mass))

    def filter_items(self, _context: Any, pose: Any, _name: Any) -> tuple[list[int], list[int]]:  # type: ignore[override]
        wanted = self.filter_name.lower()
        shown = (tumble_of(b).body.enabled and wanted in b.name.lower() for b in pose.bones)
        return [self.bitflag_filter_item if each else 0 for each in shown], []


class TUMBLE_PT_ragdoll_parts(RagdollPanel):
    bl_label = ""

    def draw_header(self, context: Any) -> None:
        count = sum(tumble_of(bone).body.enabled for bone in pose_bones(context.object))
        self.layout.label(text=f"Parts ({count})")

    def draw_settings(self, layout: Any, ragdoll: Any, context: Any) -> None:
        obj = context.object
        layout.template_list(
            "TUMBLE_UL_parts", "", obj.pose, "bones", ragdoll, "active_bone_index", rows=5
        )
        row = layout.row()
        row.operator("tumble.select_ragdoll_parts", icon="RESTRICT_SELECT_OFF")
        row.operator("tumble.learn_limits", icon="CON_ROTLIMIT")
        if obj.mode == "POSE":
            row = layout.row(align=True)
            for text, enabled in (("Add Selected", True), ("Remove Selected", False)):
                row.operator("tumble.set_ragdoll_parts", text=text).enabled = enabled
            layout.operator("tumble.fit_ragdoll", text="Fit Selected Bones").selected_only = True
        draw_mirror(layout, ragdoll)


def draw_mirror(layout: Any, ragdoll: Any) -> None:
    row = layout.row()
    row.use_property_split = False
    row.operator_menu_enum("tumble.mirror_parts", "source", text="Mirror", icon="MOD_MIRROR")
    row.prop(ragdoll, "use_mirror")

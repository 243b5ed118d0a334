"""A character, in the Physics tab."""

from typing import Any

from bpy.types import Menu

from ..authoring.characters import character_root
from ..bake.clip_baking import clips_of
from ..blender.clips import REPEATS
from ..operators.selection import active_rig
from ..properties.access import is_character, is_joint, ragdoll_of, tumble_of
from ..properties.baked_values import GAIT
from .base import (
    ObjectPanel,
    PropertiesPanel,
    draw_baked_values,
    draw_layers,
    draw_note,
    draw_optional,
    draw_prop,
    draw_props,
)
from .buttons import draw_button

_GAITS = ("run", "sprint", "jog", "gallop", "trot", "walk")
_COLUMN = 20


def _gait_order(name: str) -> int:
    return next((place for place, word in enumerate(_GAITS) if word in name.lower()), len(_GAITS))


class TUMBLE_MT_walks(Menu):
    bl_label = "Walk or Run"
    bl_description = "Have the figure go over the ground, by one of its clips or by a velocity"
    bl_options = {"SEARCH_ON_KEY_PRESS"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rig = active_rig(context)
        clips: Any = clips_of(rig) if rig and rig.pose else []
        names = sorted((clip.name for clip in clips if REPEATS not in clip), key=_gait_order)
        row = layout.row()
        column = row.column()
        draw_button(column, "make_character")
        if not (rig and rig.pose):
            column.label(text="Select a figure to list its clips", icon="INFO")
        elif not names:
            column.label(text=f'"{rig.name}" has no clips', icon="INFO", translate=False)
        for place, name in enumerate(names, 1):
            column = column if place % _COLUMN else row.column()
            draw_button(column, "walk_with_clip", text=name, translate=False).clip = name


def draw_walk(layout: Any, character: Any) -> None:
    draw_props(layout, character, "velocity", "path")
    if character.path or character.target:
        layout.prop(character, "speed")


class TUMBLE_PT_character(PropertiesPanel):
    bl_label = "Tumble Character"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and (is_character(obj) or not is_joint(obj))

    def draw(self, context: Any) -> None:
        layout, obj = self.split_layout(), character_root(context.object)
        character = tumble_of(obj).character
        if obj != context.object:
            layout.label(text=f"Figure: {obj.name}", icon="ARMATURE_DATA", translate=False)
        layout.prop(character, "type")
        if is_character(obj):
            draw_props(layout, character, "step_height", "max_slope", "mass")


class CharacterPanel(ObjectPanel):
    bl_parent_id = "TUMBLE_PT_character"
    bl_options = {"DEFAULT_CLOSED"}
    group = "character"
    owner_of = staticmethod(character_root)
    is_shown = staticmethod(is_character)


class TUMBLE_PT_character_walk(CharacterPanel):
    bl_label = "Walk"
    bl_options = set()

    def draw_settings(self, layout: Any, character: Any, context: Any) -> None:
        draw_walk(layout, character)
        row = layout.row()
        row.active = character.path is None
        row.prop(character, "target")
        if character.target and not character.path:
            layout.prop(character, "stop_distance")
        layout.separator()
        draw_props(layout, character, "jump", "coyote_time")


class TUMBLE_PT_character_facing(CharacterPanel):
    bl_label = "Facing"

    def draw_settings(self, layout: Any, character: Any, context: Any) -> None:
        layout.prop(character, "forward")
        row = layout.row()
        row.active = not any(character.facing)
        row.prop(character, "face_travel")
        draw_props(layout, character, "facing", "turning_angvel")


class TUMBLE_PT_character_capsule(CharacterPanel):
    bl_label = "Capsule"

    def draw_settings(self, layout: Any, character: Any, context: Any) -> None:
        draw_optional(layout, character, "radius")
        draw_optional(layout, character, "height")
        if character.type == "KINEMATIC":
            draw_props(layout, character, "skin", "push_force")
        draw_layers(layout.column(), character)


class TUMBLE_PT_character_floating(CharacterPanel):
    bl_label = "Floating"
    is_shown = staticmethod(lambda obj: tumble_of(obj).character.type == "FLOATING")

    def draw_settings(self, layout: Any, character: Any, context: Any) -> None:
        draw_props(layout.column(align=True), character, "acceleration", "air_acceleration")
        layout.prop(character, "free_fall_extra_gravity")
        layout.separator()
        draw_optional(layout, character, "float_height")
        layout.prop(character, "cling_distance")
        draw_props(layout.column(align=True), character, "spring_strength", "spring_dampening")
        column = layout.column(align=True)
        draw_prop(column, character, "tilt_offset_angvel")
        column.prop(character, "tilt_offset_angacl", text="Strength")


class TUMBLE_PT_character_release(CharacterPanel):
    bl_label = "Release into Ragdoll"

    def draw_settings(self, layout: Any, character: Any, context: Any) -> None:
        column = layout.column()
        column.active = ragdoll_of(character.id_data) is not None
        draw_optional(column, character, "release_frame", "On Frame")
        draw_optional(column, character, "release_speed", "By Hit")
        if not column.active:
            draw_note(layout, "It needs an armature with a ragdoll", "INFO")


class TUMBLE_PT_character_gait(CharacterPanel):
    bl_label = "Baked Values"

    def draw_settings(self, layout: Any, character: Any, context: Any) -> None:
        draw_baked_values(layout, character.id_data, GAIT)

"""A ragdoll's active bone, under the ragdoll in the Physics tab and in the Bone tab."""

from typing import Any

from ..authoring.ragdolls.parts import has_parts, joint_parent, parent_part
from ..authoring.ragdolls.selection import active_bone
from ..blender.scene_settings import plane_of
from ..properties.access import tumble_of
from .base import PropertiesPanel, draw_note, draw_optional, draw_prop, draw_props, draw_switched
from .joints import draw_limits
from .ragdolls import draw_mirror, shows_animated_colliders

_SIZES = {"CAPSULE": ("length", "radius"), "SPHERE": ("radius",)}


def _active_part(context: Any) -> Any:
    """The active bone, if it is a part."""
    bone = active_bone(context.object)
    return bone if bone is not None and tumble_of(bone).body.enabled else None


def _may_collide(context: Any, bone: Any) -> bool:
    """Whether a bone that is no part can be an animated collider."""
    return shows_animated_colliders(context) and parent_part(bone) is None


def _draw_switch(layout: Any, operator: str, text: str, bone: Any, *, is_on: bool) -> None:
    """A button and not the property, so that a new shape is sized to its bone."""
    icon = "CHECKBOX_HLT" if is_on else "CHECKBOX_DEHLT"
    switch = layout.operator(f"tumble.{operator}", text=text, icon=icon)
    switch.bone, switch.enabled = bone.name, not is_on


def _turns_in_plane(context: Any, bone: Any) -> bool:
    """Whether its joint is a hinge about the depth of a 2D scene."""
    plane, joint = plane_of(context.scene), tumble_of(bone).joint
    axis = (context.object.matrix_world @ bone.matrix).to_3x3() @ joint.axis
    return bool(plane and joint.type == "HINGE" and abs(axis.normalized()[plane.depth]) > 0.99)


class _Bone(PropertiesPanel):
    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if cls.bl_context == "bone":
            return active_bone(obj) is not None and obj.mode != "EDIT"
        return has_parts(obj)

    def draw(self, context: Any) -> None:
        layout, bone = self.split_layout(), active_bone(context.object)
        if bone is None:
            draw_note(layout, "Choose one under Parts, or in Pose Mode", "INFO")
            return
        settings, ragdoll = tumble_of(bone), tumble_of(context.object).ragdoll
        row = layout.row()
        if self.bl_context != "bone":
            row.label(text=bone.name, icon="BONE_DATA", translate=False)
        _draw_switch(row, "set_ragdoll_parts", "Ragdoll Part", bone, is_on=settings.body.enabled)
        if not settings.body.enabled:
            if _may_collide(context, bone):
                text, is_on = "Animated Collider", settings.use_collider
                _draw_switch(layout, "set_animated_colliders", text, bone, is_on=is_on)
            return
        layout.prop(settings.body, "mass")
        for name in ("follow", "strength"):
            draw_optional(layout, settings, name, f"Own {name.title()}", (bone, f"tumble_{name}"))
        layout.column(heading="Relax").prop(settings, "use_relax", text="Bones Below")
        if self.bl_context == "bone":
            draw_mirror(layout, ragdoll)


class _Part(PropertiesPanel):
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _active_part(context) is not None


class _Shape(_Part):
    bl_label = "Shape"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if (bone := active_bone(context.object)) is None:
            return False
        settings = tumble_of(bone)
        return settings.body.enabled or (settings.use_collider and _may_collide(context, bone))

    def draw(self, context: Any) -> None:
        layout, settings = self.split_layout(), tumble_of(active_bone(context.object))
        collider = settings.collider
        layout.prop(collider, "shape")
        if collider.shape == "HULL" and not collider.points:
            draw_note(layout, "No skin was fitted, so it is a box", "INFO")
        draw_props(layout, collider, *_SIZES.get(collider.shape, ("size",)), "offset")
        if collider.shape != "SPHERE":
            layout.prop(collider, "rotation")
        if settings.body.enabled:
            draw_prop(layout, settings.body, "center_of_mass")


class _Joint(_Part):
    bl_label = "Joint"

    def draw(self, context: Any) -> None:
        layout, bone = self.split_layout(), _active_part(context)
        joint, data = tumble_of(bone).joint, context.object.data
        layout.prop(joint, "type")
        if joint.type == "NONE":
            layout.label(text="It falls freely", icon="INFO")
            return
        row = layout.row()
        row.alert = joint.parent == bone.name or joint.parent not in ("", *data.bones.keys())
        row.prop_search(joint, "parent", data, "bones")
        above = joint_parent(bone) or context.object.name
        if parent_part(bone) is None:
            draw_note(layout, f'Held by the animation of "{above}"', "ANIM")
        elif above != joint.parent:
            layout.label(text=f'Joined to "{above}"', icon="LINKED")
        layout.prop(joint, "at_tail")
        if not _turns_in_plane(context, bone):
            if plane_of(context.scene) is not None:
                draw_note(layout, "In 2D it turns only in the plane", "INFO")
            layout.prop(joint, "axis")
        draw_prop(layout, joint, "friction")
        draw_switched(layout, joint, "bearing_friction")


class _Limits(_Part):
    bl_label = "Limits"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and tumble_of(_active_part(context)).joint.type != "NONE"

    def draw(self, context: Any) -> None:
        layout, joint = self.split_layout(), tumble_of(_active_part(context)).joint
        draw_limits(layout, joint, cone_axis=True)
        if joint.use_limit or (joint.use_cone and joint.type == "BALL"):
            draw_prop(layout, joint, "tolerate_start")


class _Pin(_Part):
    bl_label = "Pin"

    def draw(self, context: Any) -> None:
        layout, bone = self.split_layout(), _active_part(context)
        settings = tumble_of(bone)
        layout.prop(bone, "tumble_pin")
        draw_props(layout.column(heading="Hold"), settings, "pin_position", "pin_rotation")
        draw_props(layout, settings, "pin_head_tail", "pin_target")
        leader = settings if settings.use_follow else tumble_of(context.object).ragdoll
        if settings.pin and leader.follow == 1:
            draw_note(layout, "At Follow 1 it ignores the pin", "INFO")
        if settings.pin_target is None or not settings.pin_target.users_collection:
            layout.operator("tumble.add_pin", icon="PINNED")


class _Pushes(_Part):
    bl_label = "Pushes"

    def draw(self, context: Any) -> None:
        layout, bone = self.split_layout(), _active_part(context)
        draw_note(layout, "Each key of an impulse is one punch", "KEYFRAME")
        draw_props(layout, bone, "tumble_impulse", "tumble_force", "tumble_torque")


class TUMBLE_PT_ragdoll_bone(_Bone):
    bl_label = "Active Bone"
    bl_parent_id = "TUMBLE_PT_ragdoll"


class TUMBLE_PT_bone(_Bone):
    bl_label = "Tumble Ragdoll"
    bl_context = "bone"


def _sections(parent: Any) -> list[type]:
    """Blender takes a class for each place that a panel shows in."""
    place = {"bl_context": parent.bl_context, "bl_parent_id": parent.__name__}
    sections = {"shape": _Shape, "joint": _Joint, "limits": _Limits, "pin": _Pin, "pushes": _Pushes}
    return [type(f"{parent.__name__}_{name}", (base,), place) for name, base in sections.items()]


SECTIONS = (*_sections(TUMBLE_PT_ragdoll_bone), *_sections(TUMBLE_PT_bone))

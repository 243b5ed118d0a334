"""A body in the Physics tab."""

from typing import Any

from bpy.types import Object

from ..authoring.bodies import can_be_body
from ..bake.artist_state.hidden_sources import source_of_piece
from ..blender.errors import SceneError
from ..blender.object_types import has_geometry
from ..blender.scene_settings import plane_of
from ..blender.wording import mass_text
from ..capture.colliders.mass import mass_of
from ..capture.colliders.shapes import has_shape
from ..capture.nodes import Node
from ..capture.pieces.modes import may_split
from ..properties.access import (
    chassis_of,
    compound_children,
    has_collider,
    is_active,
    is_body,
    is_character,
    is_compound_child,
    is_hidden_source,
    is_joint,
    is_linked,
    is_wheel,
    tumble_of,
)
from .base import (
    ObjectPanel,
    draw_axes,
    draw_note,
    draw_optional,
    draw_prop,
    draw_props,
    draw_switched,
    fitted_label,
    label_of,
    named_row,
)
from .materials import draw_material_menu

_MOST_WEIGHED_VERTICES = 5000
_MOST_WEIGHED_OBJECTS = 20


def _draw_weighed_mass(layout: Any, obj: Object, depsgraph: Any) -> None:
    """The mass that the density gives, unless working it out would make the panel lag."""
    if may_split(obj):  # Each piece has its own.
        return
    objects = [obj, *compound_children(obj)]
    meshes = (each.evaluated_get(depsgraph).data for each in objects)
    vertices = sum(len(getattr(mesh, "vertices", ())) for mesh in meshes)
    if len(objects) > _MOST_WEIGHED_OBJECTS or vertices > _MOST_WEIGHED_VERTICES:
        return
    try:
        mass = mass_of(obj)
    except SceneError:  # The bake will say what is wrong.
        return
    named_row(layout, "Mass").label(text=mass_text(mass))


def _owner_of(obj: Object) -> Node | None:
    """The body or the bone that it is, or is a part of."""
    return next((node for node in Node(obj).lineage() if node.bone or is_body(node.obj)), None)


def draw_mass(layout: Any, obj: Object, context: Any) -> None:
    body, owner = tumble_of(obj).body, _owner_of(obj)
    if owner is None or not is_active(owner.obj):
        return
    layout.prop(body, "use_density")
    if body.use_density:
        layout.prop(body, "density", text="kg per m³")
        _draw_weighed_mass(layout, obj, context.evaluated_depsgraph_get())
    else:
        layout.prop(body, "mass")


class TUMBLE_PT_body(ObjectPanel):
    bl_label = "Tumble Body"
    group = "body"

    @staticmethod
    def is_shown(obj: Object) -> bool:
        if is_character(obj) or (is_wheel(obj) and is_active(obj) and chassis_of(obj)):
            return False
        plain_empty = obj.type == "EMPTY" and not is_joint(obj)
        return has_geometry(obj) or plain_empty or has_collider(obj)

    def draw_settings(self, layout: Any, body: Any, context: Any) -> None:
        obj = context.object
        if source := source_of_piece(context.scene, obj):
            draw_note(layout, f'A baked piece of "{source.name}", which has its settings', "INFO")
            layout.operator("tumble.select_source", icon="RESTRICT_SELECT_OFF")
            return
        if not (has_collider(obj) or is_linked(obj) or obj.type == "EMPTY" or can_be_body(obj)):
            draw_note(layout, "Its armature collides for it", "ARMATURE_DATA")
            return
        layout.prop(body, "type")
        owner = _owner_of(obj)
        if is_compound_child(obj) and owner is None:
            layout.label(text="Parent it to a body", icon="ERROR")
        elif is_body(obj) and not has_shape(obj) and not obj.children:
            draw_note(layout, "Give it parts, or set its collider's size", "ERROR")
        if is_body(obj) and has_geometry(obj):
            layout.prop(body, "pieces")
        if is_hidden_source(obj):
            draw_note(layout, "Hidden while its pieces are baked", "HIDE_ON")
        if has_collider(obj):
            draw_material_menu(layout, obj)
            draw_mass(layout, obj, context)
            if owner and is_active(owner.obj) and body.use_density and not plane_of(context.scene):
                layout.prop(body, "use_mesh_volume")
        if is_active(obj):
            layout.prop(body, "animated")
        if is_body(obj):
            layout.prop(body, "enabled")


def _shown_axes(scene: Any, *, turning: bool = False) -> list[int]:
    """Those that bodies can move along, or turn about."""
    if (plane := plane_of(scene)) is None:
        return [0, 1, 2]
    return [plane.depth] if turning else [plane.right, plane.up]


def _draw_vector(layout: Any, group: Any, name: str, axes: list[int], text: str = "") -> None:
    """Blender itself names no axes on a vector of angles."""
    column, text = layout.column(align=True), text or label_of(group, name)
    text = fitted_label(column, text, " X")
    for axis in axes:
        label = f"{text} {'XYZ'[axis]}" if axis == axes[0] else "XYZ"[axis]
        column.prop(group, name, index=axis, text=label)


class ActiveBodyPanel(ObjectPanel):
    bl_parent_id = "TUMBLE_PT_body"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1  # After the collider.
    group = "body"
    is_shown = staticmethod(is_active)


class TUMBLE_PT_piece_attributes(ActiveBodyPanel):
    bl_label = "Piece Attributes"
    is_shown = staticmethod(lambda obj: is_active(obj) and may_split(obj))
    rows = ("velocity_attribute", "density_attribute", "frame_attribute")


class TUMBLE_PT_motion(ActiveBodyPanel):
    bl_label = "Motion"

    def draw_settings(self, layout: Any, body: Any, context: Any) -> None:
        turning = _shown_axes(context.scene, turning=True)
        _draw_vector(layout, body, "velocity", _shown_axes(context.scene))
        _draw_vector(layout, body, "angular_velocity", turning, "Spin / s")
        column = layout.column(align=True)
        column.prop(body, "linear_damping", text="Damping")
        column.prop(body, "angular_damping", text="Angular")
        layout.prop(body, "gravity_scale")
        if not plane_of(context.scene):
            draw_props(layout, body, "use_watertight", "gyroscopic")
        draw_prop(layout, body, "continuous")
        draw_optional(layout, body, "return_time")


class TUMBLE_PT_forces(ActiveBodyPanel):
    bl_label = "Forces"

    def draw_settings(self, layout: Any, body: Any, context: Any) -> None:
        moving, turning = _shown_axes(context.scene), _shown_axes(context.scene, turning=True)
        _draw_vector(layout, body, "force", moving)
        _draw_vector(layout, body, "torque", turning)
        draw_note(layout, "Each key of an impulse is one kick", "KEYFRAME")
        _draw_vector(layout, body, "impulse", moving)
        _draw_vector(layout, body, "angular_impulse", turning, "Angular (N m s)")


class TUMBLE_PT_holds(ActiveBodyPanel):
    bl_label = "Locks and Sleep"

    def draw_settings(self, layout: Any, body: Any, context: Any) -> None:
        draw_axes(layout, body, "lock_linear", _shown_axes(context.scene))
        if not body.lock_rotation:
            turning = _shown_axes(context.scene, turning=True)
            draw_axes(layout, body, "lock_angular", turning)
        draw_props(
            layout, body, "lock_rotation", "frozen", "start_asleep", "wait_for_trigger", "wake"
        )


class TUMBLE_PT_balance(ActiveBodyPanel):
    bl_label = "Balance"

    def draw_settings(self, layout: Any, body: Any, context: Any) -> None:
        draw_switched(layout, body, "center_of_mass")
        draw_switched(layout, body, "inertia")

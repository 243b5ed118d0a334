"""Show the active object's handles in the viewport, and drag them."""

import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import Gizmo, GizmoGroup, Object, Operator, Scene
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector

from ..authoring.ragdolls.selection import active_bone
from ..blender.matrices import transform
from ..blender.scene_settings import metres_per_unit, plane_of
from ..capture.nodes import Node, world_of
from ..properties import access
from ..tools.ui_state import is_posing_tool_active, redraw
from . import glyphs
from .draw_cache import DrawCache
from .drawing import is_at_start, is_shown, refresh_draw_cache
from .handles import (
    Handle,
    HandleEdit,
    Ray,
    collider_handles,
    limit_handles,
    part_handles,
    tyre_handles,
)
from .wireframes import WORLD, AnchorId, Wireframe, anchor_id

_ASIDE = 26.0
"""In pixels. At rest, a velocity's handle keeps clear of the middle, where an object is grabbed."""
_PRECISE = 0.1
_RADIUS, _REACH = 5.0, 11.0
"""In pixels: of a dot, and of where the mouse catches it."""
_END_ON = math.cos(math.radians(20))
_RIM = glyphs.arc(1.0)
_DISC = np.concatenate([_RIM, np.zeros_like(_RIM[:, :1])], axis=1).reshape(-1, 3).tolist()


def _may_have_handles(obj: Any) -> bool:
    if obj is None or obj.mode not in ("OBJECT", "POSE") or access.is_linked(obj):
        return False
    return access.has_collider(obj) or access.is_joint(obj) or access.is_ragdoll(obj)


def handles_of(scene: Scene, cache: DrawCache, obj: Object) -> list[tuple[str, Handle]]:
    """Each with its colour. A ragdoll in Pose Mode has those of its active bone."""
    settings, metres = access.tumble_of(scene).overlay, metres_per_unit(scene)
    bone = active_bone(obj) if obj.mode == "POSE" else None
    node, found = Node(obj, bone.name if bone else ""), []
    for wireframe in cache.wireframes_of(obj):
        if settings.use_size_gizmos and settings.show_colliders:
            color = "static" if access.tumble_of(obj).body.type == "PASSIVE" else "awake"
            found += [(color, each) for each in _sizes(scene, wireframe, node, metres)]
        if settings.use_limit_gizmos and settings.show_limits:
            found += [("limits", each) for each in _limits(scene, cache, wireframe, node)]
        if settings.use_velocity_gizmo and settings.show_velocities and not node.bone:
            found += [("velocities", each) for each in _velocity(scene, cache, wireframe, obj)]
    return [(color, each) for color, each in found if np.isfinite(each.point).all()]


def _sizes(scene: Scene, wireframe: Wireframe, node: Node, metres: float) -> Iterator[Handle]:
    if node.bone and anchor_id(node) in wireframe.states:
        yield from part_handles(node)
    elif (fit := wireframe.fits.get(anchor_id(node))) and access.is_wheel(node.obj):
        yield from tyre_handles(node, fit, metres)
    elif fit:
        yield from collider_handles(node, fit, plane_of(scene))


def _pose(scene: Scene, cache: DrawCache, key: AnchorId) -> Any:
    if key == WORLD:
        return np.eye(4)
    place = cache.buffers.places.get(key[0])
    obj: Any = None if place is None else scene.objects[place]
    if obj is None or (key[1] and not (obj.pose and key[1] in obj.pose.bones)):
        return np.full((4, 4), np.nan)
    return world_of(Node(obj, key[1]))


def _limits(scene: Scene, cache: DrawCache, wireframe: Wireframe, node: Node) -> Iterator[Handle]:
    for pivot in wireframe.pivots:
        if pivot.owner == anchor_id(node):
            poses = np.array([_pose(scene, cache, key) for key in pivot.sides])
            joint = access.tumble_of(node.owner).joint
            yield from limit_handles(pivot, joint, poses, metres_per_unit(scene))


def _velocity(
    scene: Scene, cache: DrawCache, wireframe: Wireframe, obj: Object
) -> Iterator[Handle]:
    origin = wireframe.velocity_origin
    if origin is None or origin.anchor[0] != obj.session_uid or not is_at_start(scene, [obj], [0]):
        return
    if access.is_character(obj):  # It walks, and is not thrown.
        return
    group = "ragdoll" if access.is_ragdoll(obj) else "body"
    seconds = access.tumble_of(scene).overlay.arrow_time
    start = transform(_pose(scene, cache, origin.anchor), origin.centre)
    yield Handle(
        "Starting Velocity",
        "VELOCITY",
        np.array(getattr(access.tumble_of(obj), group).velocity),
        lambda now: start + (now + origin.drive) * seconds,
        lambda now: {f"{group}.velocity": now},
    )


def active_handles(context: Any) -> list[tuple[str, Handle]]:
    return handles_of(context.scene, refresh_draw_cache(context), context.object)


def screen_position(context: Any, handle: Handle) -> Any:
    """Where it is shown, or None if behind the eye."""
    point = handle.point.tolist()
    spot = view3d_utils.location_3d_to_region_2d(context.region, context.region_data, point)
    if spot is not None and handle.is_free and not handle.value.any():
        spot += Vector((_ASIDE, _ASIDE)) * context.preferences.system.ui_scale
    return spot


def _ray_through(context: Any, spot: Any) -> Ray:
    view = (context.region, context.region_data, spot)
    origin = view3d_utils.region_2d_to_origin_3d(*view)
    direction = np.array(view3d_utils.region_2d_to_vector_3d(*view))
    return Ray(np.array(origin), direction / np.linalg.norm(direction))


def _readout(context: Any, handle: Handle, value: Any) -> str:
    if handle.unit == "ROTATION":
        return f"{handle.label}: {math.degrees(value):.1f}°"
    units, scale = context.scene.unit_settings, metres_per_unit(context.scene)
    numbers = (
        bpy.utils.units.to_string(units.system, handle.unit, each * scale, precision=4)
        for each in np.atleast_1d(value)
    )
    return f"{handle.label}: {', '.join(numbers)}"


class TUMBLE_OT_drag_handle(Operator):
    """Drag to change this setting"""

    bl_idname = "tumble.drag_handle"
    bl_label = "Drag Handle"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    index: IntProperty(  # type: ignore[valid-type]
        name="Handle", description="Which of the active object's handles to drag", min=0
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Drag a handle of the active body or joint in the 3D Viewport")
        return context.region_data is not None and _may_have_handles(context.object)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        handles = active_handles(context)[properties.index :] if cls.poll(context) else []
        return _readout(context, handles[0][1], handles[0][1].value) if handles else ""

    def invoke(self, context: Any, event: Any) -> Any:
        handles = active_handles(context)[self.index :]
        if not handles or (spot := screen_position(context, handles[0][1])) is None:
            return {"CANCELLED"}
        self._handle, self._spot = handles[0][1], spot
        self._value, self._edit = self._handle.value, HandleEdit(context.object, self._handle)
        self._mouse = Vector((event.mouse_x, event.mouse_y))
        self._axis: int | None = None
        self._moved = False
        context.window_manager.modal_handler_add(self)
        keys = "Ctrl: snap    Shift: slowly    Esc: cancel"
        axes = "X, Y, Z: along an axis    " if self._handle.is_free else ""
        context.workspace.status_text_set(axes + keys)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._leave(context)
            return {"FINISHED" if self._moved else "CANCELLED"}
        if event.type in ("X", "Y", "Z") and event.value == "PRESS":
            axis = "XYZ".index(event.type)
            self._axis = None if axis == self._axis else axis
        elif event.type not in ("MOUSEMOVE", "LEFT_CTRL", "RIGHT_CTRL"):
            return {"RUNNING_MODAL"}
        mouse, handle = Vector((event.mouse_x, event.mouse_y)), self._handle
        self._moved |= mouse != self._mouse
        self._spot += (mouse - self._mouse) * (_PRECISE if event.shift else 1.0)
        self._mouse = mouse
        if self._moved:
            self._value = handle.follow(_ray_through(context, self._spot), self._value, self._axis)
            value = handle.snap(self._value) if event.ctrl else self._value
            self._edit.set(value)
            context.area.header_text_set(_readout(context, handle, value))
            redraw(views=True)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        self._edit.cancel()
        self._leave(context)

    def _leave(self, context: Any) -> None:
        context.area.header_text_set(None)
        context.workspace.status_text_set(None)
        redraw(views=True)


class TUMBLE_GT_handle(Gizmo):
    bl_idname = "TUMBLE_GT_handle"
    __slots__ = ("disc", "spot")

    def setup(self: Any) -> None:
        self.disc, self.spot = self.new_custom_shape("TRIS", _DISC), (0.0, 0.0)

    def draw(self: Any, _context: Any) -> None:
        color, bright = self.color[:], self.color_highlight[:]
        self.color = self.color_highlight = (0.0, 0.0, 0.0)
        self.draw_custom_shape(self.disc, matrix=self.matrix_basis @ Matrix.Scale(1.3, 4))
        self.color, self.color_highlight = color, bright
        self.draw_custom_shape(self.disc, matrix=self.matrix_basis)

    def test_select(self: Any, context: Any, location: Any) -> int:
        reach = _REACH * context.preferences.system.ui_scale
        nearest = min(math.dist(location, each.spot) for each in self.group.gizmos if not each.hide)
        return 0 if math.dist(location, self.spot) <= min(reach, nearest) else -1


class TUMBLE_GGT_handles(GizmoGroup):
    bl_label = "Tumble"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        if not _may_have_handles(obj) or not is_shown(context) or is_posing_tool_active(context):
            return False
        return obj.visible_get(viewport=context.space_data) and (
            obj.select_get() or obj.mode == "POSE"
        )

    def setup(self, context: Any) -> None:
        pass

    def draw_prepare(self: Any, context: Any) -> None:
        handles = [] if context.screen.is_animation_playing else active_handles(context)
        while len(self.gizmos) < len(handles):
            index, gizmo = len(self.gizmos), self.gizmos.new(TUMBLE_GT_handle.bl_idname)
            gizmo.target_set_operator(TUMBLE_OT_drag_handle.bl_idname).index = index
            gizmo.color_highlight, gizmo.alpha, gizmo.alpha_highlight = (1.0, 1.0, 1.0), 1.0, 1.0
            gizmo.use_draw_scale, gizmo.use_draw_modal = False, True
        for index, gizmo in enumerate(self.gizmos):
            shown = index < len(handles) and _place(context, gizmo, *handles[index])
            if gizmo.hide == shown:
                gizmo.hide = not shown


def _place(context: Any, gizmo: Any, color: str, handle: Handle) -> bool:
    """False if it cannot be dragged from this side."""
    if (spot := screen_position(context, handle)) is None:
        return False
    ray, point = _ray_through(context, spot), handle.point
    if handle.unit == "LENGTH":
        step = handle.place(handle.value + 1) - point
        if abs(step @ ray.direction) > _END_ON * np.linalg.norm(step):
            return False
    point = point - ray.across(point - ray.origin)
    beside = spot + Vector((_RADIUS * context.preferences.system.ui_scale, 0))
    radius, facing = _ray_through(context, beside).miss(point), context.region_data.view_matrix
    turn = facing.inverted().to_quaternion()
    gizmo.matrix_basis = Matrix.LocRotScale(Vector(point.tolist()), turn, [radius] * 3)
    gizmo.spot, gizmo.color = spot[:], getattr(context.scene.tumble.overlay, f"color_{color}")[:3]
    return True

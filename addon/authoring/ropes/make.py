"""A curve to an armature whose bones are a rope's links, with its skin, and back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ....solver import RopeSpec
from ....solver.algebra.arrays import Floats
from ....solver.rigs.ropes.spec import MOST_LINKS, RopeLink, rope_links
from ...blender import matrices
from ...blender.centre_lines import centre_lines, is_lap, line_length, longest_first
from ...blender.errors import SceneError, scene_errors
from ...blender.evaluation import on_first_frame, scene_context
from ...blender.modes import editing_bones
from ...blender.object_types import has_geometry
from ...blender.rope_skins import LinkModel, bevel_width, build_chain, read_link
from ...blender.scene_settings import metres_per_unit, plane_of
from ...properties.access import has_collider, is_linked, is_rope, tumble_of
from ...properties.bone_resizing import remember_sizes
from ...properties.ropes import set_thickness
from ...properties.watchers import unwatched
from ..linking import hide_in_viewport, link_beside
from ..vector_math import frame_along
from .ends import (
    ENDS,
    check_rope,
    end_bone,
    end_place,
    joints_of,
    nearest_holders,
    note_body,
    tie_of,
    tie_rope,
)

_FEWEST_LINKS = 2
"""So that each end has its own."""
_LEVEL = 0.02
"""In a rope's lengths: heights that differ by less are the same."""


class _Plan(NamedTuple):
    line: Floats
    """In the world, in scene units."""
    up: Floats
    """The curve's Z, along which Blender extrudes it."""
    links: list[RopeLink]
    """In metres."""
    model: LinkModel | None
    scale: float
    """Of the model."""


def make_rope(
    scene: Scene,
    curve: Object,
    links: int = 0,
    *,
    link: Object | None = None,
    tie_to: Iterable[Object | tuple[Object, str]] = (),
) -> Object:
    """A rope along a curve, which is hidden. Returns its armature, whose child is the skin.

    With a `link` object it is a chain of those. Each end is tied to whichever of `tie_to`, objects
    or (armature, bone), it is near. The first is otherwise pinned, or tied to the curve's parent.
    """
    with _planned(scene, curve, links, link, None, is_new=True) as plan:
        sides = (each if isinstance(each, tuple) else (each, "") for each in tie_to)
        holders = nearest_holders(scene, plan.line, line_length(plan.line), sides)
        name = "Rope" if link is None else "Chain"
        rope: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
        skin: Any = bpy.data.objects.new(f"{rope.name} Skin", bpy.data.meshes.new(name))
        rope.data.display_type, rope.location, skin.parent = "STICK", plan.line[0], rope
        skin.modifiers.new("Armature", "ARMATURE").object = rope
        settings, ragdoll = tumble_of(rope).rope, tumble_of(rope).ragdoll
        settings.curve, settings.links, settings.link = curve, links, link
        settings.stash.is_set, settings.stash.skin = True, skin
        ragdoll.enabled, ragdoll.use_props = True, False
        if link is not None:
            settings.stiffness = 0.0
        for obj in (rope, skin):
            link_beside(scene, obj, curve)
        _build(scene, rope, plan, matrices.compose(np.eye(3), plan.line[0]))
    _hide_curve(scene, rope)
    _tie_ends(scene, rope, plan.line, holders)
    return rope


def _tie_ends(
    scene: Scene, rope: Any, line: Floats, holders: dict[str, tuple[Object, str]]
) -> None:
    """It hangs from an end that is its highest point."""
    plane, slack = plane_of(scene), _LEVEL * line_length(line)
    depths = np.max(heights := line[:, plane.up if plane else 2]) - heights
    hangs_from_last = "FIRST" in holders and depths[-1] < slack < depths.max()
    parent = tumble_of(rope).rope.curve.parent
    bone = tumble_of(rope).rope.curve.parent_bone if parent and parent.pose else ""
    if parent is not None and (has_collider(parent) or bone):
        holders.setdefault("FIRST", (parent, bone))
    elif parent is not None:
        with scene_context(scene, [parent]), on_first_frame(scene):
            rope.parent, rope.matrix_parent_inverse = parent, parent.matrix_world.inverted_safe()
    tie_rope(scene, rope, "FIRST", *holders.get("FIRST", (None, "")), fixed=depths[0] < slack)
    if is_lap(line):
        tie_rope(scene, rope, "LAST", rope, end_bone(rope, "FIRST").name)
    elif "LAST" in holders or (hangs_from_last and depths[0] > slack):
        tie_rope(scene, rope, "LAST", *holders.get("LAST", (None, "")), fixed=hangs_from_last)


def rebuild_rope(scene: Scene, rope: Any) -> None:
    """Make its bones and its skin again, from its curve, Links and Link Object as they now are."""
    check_rope(rope)
    settings = tumble_of(rope).rope
    if tumble_of(rope).stash.is_set:
        raise SceneError(f'"{rope.name}" is baked. Clear the bake first', rope)
    if settings.curve is None or settings.stash.skin not in rope.children or rope.data.users > 1:
        raise SceneError(
            f'"{rope.name}" needs a curve, its own skin and its own bones. Make it again', rope
        )
    with scene_context(scene, [rope]), on_first_frame(scene):
        world = np.array(rope.matrix_world)
    thickness = None if settings.link else settings.thickness * matrices.scales(world).mean()
    with _planned(scene, settings.curve, settings.links, settings.link, thickness) as plan:
        ties, mass = [tie_of(rope, end) for end in ENDS], tumble_of(rope).ragdoll.mass
        _build(scene, rope, plan, world)
    tumble_of(rope).ragdoll.mass = mass
    for obj in joints_of(rope):  # A joint along it goes on to hold the nearest link.
        joint = tumble_of(obj).joint
        if obj in ties:
            end = ENDS[ties.index(obj)]
            joint.bone_b, obj.location = end_bone(rope, end).name, end_place(rope, end)
        elif joint.a != joint.b:
            setattr(joint, "bone_a" if joint.a == rope else "bone_b", "")
    if settings.stash.hidden != settings.curve:
        _show_curve(scene, rope)
        _hide_curve(scene, rope)


def remove_rope(scene: Scene, rope: Any) -> Object | None:
    """Delete it, its skin and the joints that hold it. Returns its curve, which shows again."""
    check_rope(rope)
    stash, curve = tumble_of(rope).rope.stash, tumble_of(rope).rope.curve
    _show_curve(scene, rope)
    gone = [rope, *joints_of(rope), *(obj for obj in rope.children if obj == stash.skin)]
    for child in (obj for obj in rope.children if obj not in gone):
        child.parent, child.matrix_world = None, child.matrix_world.copy()
    for note in stash.bodies:
        if note.obj and tumble_of(note.obj).body.type == note.given:
            tumble_of(note.obj).body.type = note.type
    data = [obj.data for obj in gone if obj.data and obj.data.users == 1]
    bpy.data.batch_remove([*gone, *data])
    return curve


@contextmanager
def _planned(
    scene: Scene,
    curve: Any,
    count: int,
    link: Object | None,
    thickness: float | None,
    *,
    is_new: bool = False,
) -> Iterator[_Plan]:
    """Whatever can go wrong does so here, before anything is changed.

    A rope of an older release may follow the longest of several splines.
    """
    if curve.type != "CURVE":
        raise SceneError(f'"{curve.name}" is not a curve. Draw one along the rope', curve)
    if link is not None and (link == curve or not has_geometry(link) or link.type == "EMPTY"):
        raise SceneError(f'"{link.name}" cannot be a link. Choose a mesh', link)
    if count and not _FEWEST_LINKS <= count <= MOST_LINKS:
        raise SceneError(f"A rope must have from {_FEWEST_LINKS} to {MOST_LINKS} links", curve)
    with scene_context(scene, filter(None, (curve, link))), on_first_frame(scene):
        world = np.array(curve.matrix_world)
        if not (lines := longest_first(centre_lines(curve), world)):
            raise SceneError(f'"{curve.name}" has no length. Give it two points or more', curve)
        if is_new and len(lines) > 1:
            raise SceneError(
                f'"{curve.name}" has {len(lines)} splines, and a rope follows one. '
                "Separate them in Edit Mode, and make a rope of each",
                curve,
            )
        model = read_link(link, bpy.context.evaluated_depsgraph_get()) if link else None
    try:
        line, metres, scale = lines[0], metres_per_unit(scene), 1.0
        if model is not None:
            fitting = max(round(line_length(line) / model.pitch), _FEWEST_LINKS)
            count = count or min(fitting, MOST_LINKS)
            scale = line_length(line) / count / model.pitch
            thickness = model.width * scale
        thickness = thickness or bevel_width(curve) * float(matrices.scales(world).mean())
        spec = RopeSpec(line * metres, count or None, thickness=thickness * metres or None)
        with scene_errors():
            links = rope_links(spec)
        plane = plane_of(scene)
        yield _Plan(line, np.eye(3)[plane.depth] if plane else world[:3, 2], links, model, scale)
    finally:
        if model is not None:
            bpy.data.meshes.remove(model.mesh)


@unwatched()
def _build(scene: Scene, rope: Any, plan: _Plan, world: Floats) -> None:
    metres, into = metres_per_unit(scene), matrices.inverse(world)
    heads = np.array([*(each.position / metres for each in plan.links), plan.line[-1]])
    knots, size = matrices.transform(into, heads), float(matrices.scales(into).mean())
    turns = matrices.from_quaternions(np.array([each.rotation for each in plan.links]))
    first = frame_along(turns[0, :, 1], np.cross(turns[0, :, 1], plan.up) + 1e-9 * turns[0, :, 0])
    ups = turns @ (first[:, 2] @ turns[0]) @ into[:3, :3].T
    with editing_bones(rope):
        bones, above = rope.data.edit_bones, None
        for bone in bones[:]:
            bones.remove(bone)
        for place, up in enumerate(ups):
            bone = bones.new(f"link.{place + 1:03}")
            bone.head, bone.tail = knots[place : place + 2]
            bone.align_roll(Vector(up.tolist()))
            bone.parent, bone.use_connect, above = above, above is not None, bone
    for bone, each in zip(rope.pose.bones, plan.links, strict=True):
        part = tumble_of(bone)
        part.body.enabled, part.body.mass = True, each.body.mass
        part.joint.type = "BALL" if bone.parent else "NONE"
        part.collider.offset = (0.0, bone.bone.length / 2, 0.0)
    set_thickness(tumble_of(rope).rope, plan.links[0].thickness / metres * size)
    remember_sizes(rope)
    if plan.model is not None:
        build_chain(tumble_of(rope).rope.stash.skin, plan.model, plan.scale * size)


def _hide_curve(scene: Scene, rope: Object) -> None:
    stash, curve = tumble_of(rope).rope.stash, tumble_of(rope).rope.curve
    if is_linked(curve):
        return
    was_rendered = any(each.was_rendered for each in _others_hiding(scene, rope, curve))
    stash.hidden, stash.was_rendered = curve, was_rendered or not curve.hide_render
    before = tumble_of(curve).body.type
    if has_collider(curve):
        tumble_of(curve).body.type = "NONE"
    note_body(rope, curve, before)
    curve.hide_render = True
    hide_in_viewport(curve, True)


def _show_curve(scene: Scene, rope: Object) -> None:
    stash = tumble_of(rope).rope.stash
    curve, stash.hidden = stash.hidden, None
    if curve is not None and not _others_hiding(scene, rope, curve):
        curve.hide_render = not stash.was_rendered
        hide_in_viewport(curve, False)


def _others_hiding(scene: Scene, rope: Object, curve: Object) -> list[Any]:
    """The stashes of the other ropes that were made from it."""
    others = (tumble_of(obj).rope.stash for obj in scene.objects if is_rope(obj) and obj != rope)
    return [each for each in others if each.hidden == curve]

"""A rope's two ends. What ties one is an ordinary joint, with the rope as its Body B."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....solver.algebra.arrays import Floats
from ...blender.actions import animated_settings
from ...blender.errors import SceneError
from ...blender.evaluation import on_first_frame, scene_context
from ...blender.wording import names_text
from ...properties.access import (
    armatures_of,
    is_active,
    is_joint,
    is_plain_empty,
    is_rope,
    piece_objects_of,
    tumble_of,
)
from ..joints import add_joint, check_side, distances_to
from ..linking import link_beside
from ..ragdolls.parts import check_editable

ENDS = ("FIRST", "LAST")
_WITHIN_REACH = 0.1
"""Of the rope's length: an object that is further from both ends is not tied."""


def rope_of(obj: Object | None) -> Object | None:
    """The rope that it is, or is the skin of."""
    return next(filter(is_rope, [obj, *armatures_of(obj)]), None) if obj else None


def check_rope(rope: Object) -> None:
    if not is_rope(rope):
        raise SceneError(f'"{rope.name}" is not a rope. Use Make Rope on a curve', rope)
    check_editable(rope)


def joints_of(rope: Object) -> list[Object]:
    joints = (obj for obj in bpy.data.objects if is_joint(obj) and obj.users_collection)
    return [obj for obj in joints if rope in (tumble_of(obj).joint.a, tumble_of(obj).joint.b)]


def end_bone(rope: Any, end: str) -> Any:
    if end not in ENDS:
        raise SceneError(f"A rope has no end {end!r}. Choose FIRST or LAST", rope)
    return rope.data.bones[0 if end == "FIRST" else -1]


def end_place(rope: Object, end: str) -> Any:
    """In the rope's own space."""
    bone = end_bone(rope, end)
    return bone.head_local if end == "FIRST" else bone.tail_local


def tie_of(rope: Object, end: str) -> Object | None:
    name = end_bone(rope, end).name
    joints = ((obj, tumble_of(obj).joint) for obj in rope.children if is_joint(obj))
    return next((obj for obj, its in joints if its.b == rope and its.bone_b == name), None)


def tie_rope(
    scene: Scene,
    rope: Object,
    end: str = "LAST",
    to: Object | None = None,
    bone: str = "",
    *,
    fixed: bool = False,
) -> Object:
    """Tie the FIRST or the LAST end, where it is, to the world, an object or a bone.

    Returns the joint's Empty. An object that is no body becomes active, or passive if it is
    animated or to be `fixed`. The end goes along with a plain Empty.
    """
    check_rope(rope)
    old, before = tie_of(rope, end), to and tumble_of(to).body.type
    body = None if to and is_plain_empty(to) else to
    empty: Any = add_joint(scene, body, rope, bone_a=bone, bone_b=end_bone(rope, end).name)
    if body != to:
        tumble_of(empty).joint.a = to
    if to is not None and before == "NONE" and is_active(to) and (fixed or _is_animated(to)):
        tumble_of(to).body.type = "PASSIVE"
    if old is not None:
        bpy.data.objects.remove(old)
    empty.name, empty.parent = f"{rope.name} {end.title()} End", rope
    empty.location = end_place(rope, end)
    empty.users_collection[0].objects.unlink(empty)
    link_beside(scene, empty, rope)
    empty.empty_display_size = 3 * tumble_of(rope).rope.thickness
    if to is not None and before:
        note_body(rope, to, before)
    return empty


def _is_animated(obj: Object) -> bool:
    return bool(obj.constraints or animated_settings(obj, "location|rotation"))


def untie_rope(rope: Object, end: str = "FIRST") -> None:
    """Let the FIRST or the LAST end hang free."""
    check_rope(rope)
    if (empty := tie_of(rope, end)) is not None:
        bpy.data.objects.remove(empty)


def note_body(rope: Object, obj: Object, before: str) -> None:
    if (now := tumble_of(obj).body.type) != before:
        note = tumble_of(rope).rope.stash.bodies.add()
        note.obj, note.type, note.given = obj, before, now


def untied_warnings(scene: Scene, rope: Object, wanted: list[Object]) -> list[str]:
    """Of the objects that a new rope was to be tied to."""
    tied = {tumble_of(obj).joint.a for obj in joints_of(rope)}
    tied |= {piece for piece, source in piece_objects_of(scene).items() if source in tied}
    names = [obj.name for obj in dict.fromkeys(wanted) if obj not in tied and obj != rope.parent]
    text = (
        f"Not tied to {names_text(names, 3)}: each end takes only the nearest object within "
        f"{_WITHIN_REACH:.0%} of the rope's length. Use Tie under First End or Last End"
    )
    return [text] if names else []


def nearest_holders(
    scene: Scene, line: Floats, length: float, sides: Iterable[tuple[Object, str]]
) -> dict[str, tuple[Object, str]]:
    """By end: the object or bone to tie it to. The nearest pair is matched first."""
    sides, points = list(sides), dict(zip(ENDS, line[[0, -1]], strict=True))
    with scene_context(scene, [obj for obj, _ in sides]), on_first_frame(scene):
        for side in (each for each in sides if not is_plain_empty(each[0])):
            check_side(*side)
        gaps = {(end, side): distances_to(points[end], *side) for end in ENDS for side in sides}
    found: dict[str, tuple[Object, str]] = {}
    for end, side in sorted(gaps, key=gaps.__getitem__):
        if gaps[end, side][0] < _WITHIN_REACH * length and side not in found.values():
            found.setdefault(end, side)
    return found

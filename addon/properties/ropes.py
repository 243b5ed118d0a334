"""`armature.tumble.rope`. Its mass, friction and layers are those of its ragdoll."""

from typing import Any

from bpy.types import PropertyGroup

from ...solver import RopeSpec
from ...solver.rigs.ropes.spec import MOST_LINKS
from ..blender.rope_skins import build_skin
from .access import ragdoll_bones, tumble_of
from .declarations import (
    amount,
    curve,
    distance,
    integer,
    list_of,
    pointer,
    string,
    subgroup,
    switch,
)
from .watchers import unwatched

LINKS = integer(
    "Links",
    "More bend more finely, and bake more slowly. 0 suits the number to the rope",
    min=0,
    max=MOST_LINKS,
)


def _thickness(rope: Any) -> float:
    parts = ragdoll_bones(rope.id_data)
    return 2 * tumble_of(parts[0]).collider.radius if parts else 0.0


def set_thickness(rope: Any, thickness: float) -> None:
    """A link's capsule reaches past both of its joints."""
    for bone in ragdoll_bones(rope.id_data):
        collider = tumble_of(bone).collider
        with unwatched():
            collider.radius, collider.length = thickness / 2, bone.bone.length + thickness
    skin = rope.stash.skin
    if skin and skin.parent == rope.id_data and not (rope.link or skin.data.library):
        build_skin(skin, rope.curve, thickness)


class TumbleChangedBodyStash(PropertyGroup):
    obj: pointer()
    type: string(description="Its type of body before")
    given: string(description="The one that the rope gave it")


class TumbleRopeStash(PropertyGroup):
    """What Remove takes away, and gives back."""

    is_set: switch()
    skin: pointer()
    hidden: pointer(description="The curve that the skin stands in for")
    was_rendered: switch()
    bodies: list_of(TumbleChangedBodyStash)


class TumbleRope(PropertyGroup):
    curve: curve("Curve", "The line along which the rope starts, from its first point on")
    links: LINKS
    link: pointer(
        "Link Object",
        "Is repeated along the rope, each other one turned a quarter. Leave it empty for a "
        "smooth skin",
        poll=lambda _rope, obj: obj.type in ("MESH", "CURVE", "SURFACE", "FONT"),
    )
    thickness: distance(
        "Thickness",
        "Of what collides, and of a smooth skin",
        min=1e-5,
        soft_max=1.0,
        step=0.1,
        precision=3,
        override=set(),
        get=_thickness,
        set=set_thickness,
    )
    stiffness: amount(
        "Stiffness",
        "How many thicknesses of it can stick out over an edge before they droop: a chain is 0, "
        "rope 10, a hose 30 and steel cable 100",
        default=RopeSpec.stiffness,
        soft_max=200.0,
        max=1e4,
        step=100,
        precision=1,
    )
    drag: amount(
        "Air Drag",
        "Brings a swing to rest. At 1 the rope loses 63% of its speed each second",
        default=RopeSpec.drag,
        soft_max=10.0,
    )
    stash: subgroup(TumbleRopeStash)

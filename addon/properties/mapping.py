"""`armature.tumble.ragdoll.mapping`: which bone plays each part of a humanoid."""

from bpy.props import StringProperty
from bpy.types import PropertyGroup

from .flags import STEADY
from .renames import remember

TRUNK = ("pelvis", "spine", "chest", "neck", "head")
LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
SIDES = {"l": "Left", "r": "Right"}
ROLES = {role: role.title() for role in TRUNK} | {
    f"{limb}_{side}": f"{word} {limb.replace('_', ' ').title()}"
    for side, word in SIDES.items()
    for limb in LIMBS
}
"""Each part's property, and its label."""


class TumbleMapping(PropertyGroup):
    __annotations__ = {
        role: StringProperty(  # type: ignore[func-returns-value]
            name=label,
            description=f"The bone that is the {label.lower()}. Fit again after changing it",
            update=remember,
            **STEADY,
        )
        for role, label in ROLES.items()
    }

"""The one group that each kind of Blender data gets, under the name `tumble`."""

from typing import Any

from bpy.types import Object, PoseBone, PropertyGroup, Scene

from .aiming import TumbleAim
from .bodies import TumbleBody
from .characters import TumbleCharacter
from .clips import TumbleClip
from .colliders import TumbleCollider
from .concave import TumbleConcave
from .declarations import integer, list_of, number, string, subgroup, switch
from .force_fields import TumbleBlast, TumbleFieldResponse
from .fracture import TumbleFracture
from .glue import TumbleGlue
from .joints import TumbleJoint, TumbleReadings
from .ragdolls import (
    AnimationFollowing,
    PinSettings,
    TumbleBoneBody,
    TumbleBoneCollider,
    TumbleBoneJoint,
    TumbleRagdoll,
)
from .riders import TumbleRiderStash
from .ropes import TumbleRope
from .scene import TumbleScene
from .stash import TumbleKnownTransform, TumbleObjectStash, TumblePoseStash, TumbleStashedVisibility
from .tiles import TumbleTiles
from .vehicles import TumbleMount, TumbleSeparation, TumbleVehicle, TumbleWheel


class TumbleObject(PropertyGroup):
    version: integer("Format Version", options={"HIDDEN"})
    body: subgroup(TumbleBody)
    collider: subgroup(TumbleCollider)
    joint: subgroup(TumbleJoint)
    ragdoll: subgroup(TumbleRagdoll)
    rope: subgroup(TumbleRope)
    vehicle: subgroup(TumbleVehicle)
    character: subgroup(TumbleCharacter)
    wheel: subgroup(TumbleWheel)
    concave: subgroup(TumbleConcave)
    glue: subgroup(TumbleGlue)
    aim: subgroup(TumbleAim)
    fracture: subgroup(TumbleFracture)
    blast: subgroup(TumbleBlast)
    fields: subgroup(TumbleFieldResponse)
    tiles: subgroup(TumbleTiles)
    mount: subgroup(TumbleMount)
    separation: subgroup(TumbleSeparation)
    unseated: subgroup(TumbleRiderStash)
    readings: subgroup(TumbleReadings)
    clips: list_of(TumbleClip)
    stash: subgroup(TumbleObjectStash)
    known_transform: subgroup(TumbleKnownTransform)
    known_visibility: subgroup(TumbleStashedVisibility)


class TumbleBone(AnimationFollowing, PinSettings, PropertyGroup):
    use_follow: switch("Own Follow", "Give this bone a Follow other than the rig's")
    use_strength: switch("Own Strength", "Give this bone a Strength other than the rig's")
    use_relax: switch(
        "Relax Bones Below",
        "While this part is limp, stop the animation of the unsimulated bones that it carries, "
        "and let fingers and toes go slack. Turn it off to animate a corpse's face or hand",
        default=True,
    )
    use_collider: switch(
        "Animated Collider", "While this bone is not simulated, let the parts land on its shape"
    )
    known_as: string("Name in Settings", options={"HIDDEN"})
    known_size: number("Length When Shaped", options={"HIDDEN"})
    body: subgroup(TumbleBoneBody)
    collider: subgroup(TumbleBoneCollider)
    joint: subgroup(TumbleBoneJoint)
    stash: subgroup(TumblePoseStash)


ROOTS: dict[Any, Any] = {Object: TumbleObject, PoseBone: TumbleBone, Scene: TumbleScene}

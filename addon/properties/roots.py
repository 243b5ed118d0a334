"""The one group that each kind of Blender data gets, under the name `tumble`."""

from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from .body import TumbleBody
from .collider import TumbleCollider
from .flags import KEYABLE, LIST, STEADY
from .joint import TumbleJoint
from .ragdoll import Effort, TumbleBoneBody, TumbleBoneCollider, TumbleBoneJoint, TumbleRagdoll
from .readings import TumbleReadings
from .stash import TumbleExtra, TumbleObjectStash, TumblePoseStash, TumbleStashedBlur
from .vehicle import TumbleVehicle
from .vehicle_parts import TumbleMount, TumbleSeparation, TumbleWheel


class TumbleObject(PropertyGroup):
    version: IntProperty(name="Format Version", options={"HIDDEN"}, **KEYABLE)
    body: PointerProperty(type=TumbleBody, **KEYABLE)
    collider: PointerProperty(type=TumbleCollider, **KEYABLE)
    joint: PointerProperty(type=TumbleJoint, **KEYABLE)
    ragdoll: PointerProperty(type=TumbleRagdoll, **KEYABLE)
    vehicle: PointerProperty(type=TumbleVehicle, **KEYABLE)
    wheel: PointerProperty(type=TumbleWheel, **KEYABLE)
    mount: PointerProperty(type=TumbleMount, **STEADY)
    separation: PointerProperty(type=TumbleSeparation, **STEADY)
    readings: PointerProperty(type=TumbleReadings, **STEADY)
    stash: PointerProperty(type=TumbleObjectStash, **STEADY)


class TumbleBone(Effort, PropertyGroup):
    use_follow: BoolProperty(
        name="Own Follow", description="Give this bone a Follow other than the rig's", **STEADY
    )
    use_strength: BoolProperty(
        name="Own Strength", description="Give this bone a Strength other than the rig's", **STEADY
    )
    known_as: StringProperty(name="Name in Settings", options={"HIDDEN"}, **KEYABLE)
    body: PointerProperty(type=TumbleBoneBody, **KEYABLE)
    collider: PointerProperty(type=TumbleBoneCollider, **KEYABLE)
    joint: PointerProperty(type=TumbleBoneJoint, **KEYABLE)
    stash: PointerProperty(type=TumblePoseStash, **STEADY)


class TumbleScene(PropertyGroup):
    version: IntProperty(name="Format Version", options={"HIDDEN"}, **KEYABLE)
    extras: CollectionProperty(type=TumbleExtra, **LIST)
    blurred: CollectionProperty(type=TumbleStashedBlur, **LIST)
    use_sleep: BoolProperty(
        name="Sleep at Rest",
        description="Hold bodies still once they have come to rest, until something touches them",
        default=True,
        **STEADY,
    )
    substeps: IntProperty(
        name="Steps",
        description="Take this many times the steps that the solver chooses for the scene. "
        "Slower, and rarely needed",
        default=1,
        min=1,
        soft_max=8,
        max=1000,
        **STEADY,
    )
    iterations: IntProperty(
        name="Effort",
        description="Allow this many times the work on the contacts of each step. "
        "Slower, and rarely needed",
        default=1,
        min=1,
        soft_max=8,
        max=1000,
        **STEADY,
    )

"""The one group that each kind of Blender data gets, under the name `tumble`."""

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from .bake import TumbleOutput, TumbleStatus
from .bodies import TumbleBody
from .characters import TumbleCharacter
from .colliders import TumbleCollider
from .concave import TumbleConcave
from .declarations import KEYABLE, LIST, UNKEYABLE
from .force_fields import TumbleBlast, TumbleFieldResponse, TumbleSceneFields
from .glue import TumbleGlue
from .joints import TumbleJoint, TumbleReadings
from .overlay import TumbleOverlay
from .problems import TumbleProblems
from .ragdolls import (
    AnimationFollowing,
    TumbleBoneBody,
    TumbleBoneCollider,
    TumbleBoneJoint,
    TumbleRagdoll,
)
from .stash import (
    TumbleExtra,
    TumbleKnownTransform,
    TumbleObjectStash,
    TumblePoseStash,
    TumbleStashedBlur,
)
from .takes import TumbleTakes
from .tiles import TumbleTiles
from .vehicles import TumbleMount, TumbleSeparation, TumbleVehicle, TumbleWheel

_FRAMES: dict[str, Any] = {"min": -1048574, "max": 1048574}
GRAVITY_UNITS = (
    ("METRES", "Metres", "Read it as m/s², so that things fall as real ones of their size do", 0),
    ("SCENE", "Scene Units", "Read it as Blender's own rigid bodies do", 1),
)
DIMENSIONS = (
    ("3D", "3D", "Bodies move and turn freely", 0),
    ("2D", "2D", "Bodies move in one plane and collide by their outlines, at whatever depth", 1),
)
PLANE_NAMES = (
    ("XZ", "Front (XZ)", "As seen from the front: X is right and Z is up", 0),
    ("XY", "Top (XY)", "As seen from the top: X is right and Y is up", 1),
    ("YZ", "Side (YZ)", "As seen from the right: Y is right and Z is up", 2),
)


class TumbleObject(PropertyGroup):
    version: IntProperty(name="Format Version", options={"HIDDEN"}, **KEYABLE)
    body: PointerProperty(type=TumbleBody, **KEYABLE)
    collider: PointerProperty(type=TumbleCollider, **KEYABLE)
    joint: PointerProperty(type=TumbleJoint, **KEYABLE)
    ragdoll: PointerProperty(type=TumbleRagdoll, **KEYABLE)
    vehicle: PointerProperty(type=TumbleVehicle, **KEYABLE)
    character: PointerProperty(type=TumbleCharacter, **KEYABLE)
    wheel: PointerProperty(type=TumbleWheel, **KEYABLE)
    concave: PointerProperty(type=TumbleConcave, **KEYABLE)
    glue: PointerProperty(type=TumbleGlue, **KEYABLE)
    blast: PointerProperty(type=TumbleBlast, **KEYABLE)
    fields: PointerProperty(type=TumbleFieldResponse, **KEYABLE)
    tiles: PointerProperty(type=TumbleTiles, **UNKEYABLE)
    mount: PointerProperty(type=TumbleMount, **UNKEYABLE)
    separation: PointerProperty(type=TumbleSeparation, **UNKEYABLE)
    readings: PointerProperty(type=TumbleReadings, **UNKEYABLE)
    stash: PointerProperty(type=TumbleObjectStash, **UNKEYABLE)
    known_transform: PointerProperty(type=TumbleKnownTransform, **UNKEYABLE)


class TumbleBone(AnimationFollowing, PropertyGroup):
    use_follow: BoolProperty(
        name="Own Follow", description="Give this bone a Follow other than the rig's", **UNKEYABLE
    )
    use_strength: BoolProperty(
        name="Own Strength",
        description="Give this bone a Strength other than the rig's",
        **UNKEYABLE,
    )
    known_as: StringProperty(name="Name in Settings", options={"HIDDEN"}, **KEYABLE)
    known_size: FloatProperty(name="Length When Shaped", options={"HIDDEN"}, **KEYABLE)
    body: PointerProperty(type=TumbleBoneBody, **KEYABLE)
    collider: PointerProperty(type=TumbleBoneCollider, **KEYABLE)
    joint: PointerProperty(type=TumbleBoneJoint, **KEYABLE)
    stash: PointerProperty(type=TumblePoseStash, **UNKEYABLE)


class TumbleScene(PropertyGroup):
    version: IntProperty(name="Format Version", options={"HIDDEN"}, **KEYABLE)
    extras: CollectionProperty(type=TumbleExtra, **LIST)
    blurred: CollectionProperty(type=TumbleStashedBlur, **LIST)
    fields: PointerProperty(type=TumbleSceneFields, **KEYABLE)
    problems: PointerProperty(type=TumbleProblems, **UNKEYABLE)
    output: PointerProperty(type=TumbleOutput, **UNKEYABLE)
    overlay: PointerProperty(type=TumbleOverlay, **UNKEYABLE)
    takes: PointerProperty(type=TumbleTakes, **UNKEYABLE)
    status: PointerProperty(type=TumbleStatus, **UNKEYABLE)
    dimensions: EnumProperty(
        name="Dimensions", description="How bodies can move", items=DIMENSIONS, **UNKEYABLE
    )
    plane: EnumProperty(
        name="Plane", description="The plane that 2D bodies move in", items=PLANE_NAMES, **UNKEYABLE
    )
    top_down: BoolProperty(
        name="Table Top",
        description="Treat the XY plane as a table seen from above, on which nothing falls. "
        "Otherwise gravity along Z pulls along Y, down the picture",
        **UNKEYABLE,
    )
    use_frame_range: BoolProperty(
        name="Own Range",
        description="Bake other frames than the scene's. These may begin before frame 0",
        **UNKEYABLE,
    )
    frame_start: IntProperty(
        name="Start", description="The first frame to bake", default=1, **_FRAMES, **UNKEYABLE
    )
    frame_end: IntProperty(
        name="End", description="The last frame to bake", default=250, **_FRAMES, **UNKEYABLE
    )
    time_scale: FloatProperty(
        name="Time Scale",
        description="How fast the simulation's time passes. Key it below 1 for slow motion, or to "
        "0 to stop time",
        default=1.0,
        min=0.0,
        soft_max=4.0,
        max=1000.0,
        step=5,
        precision=3,
        **KEYABLE,
    )
    gravity_units: EnumProperty(
        name="Gravity In",
        description="How the scene's gravity is read where the Unit Scale is not 1",
        items=GRAVITY_UNITS,
        **UNKEYABLE,
    )
    use_sleep: BoolProperty(
        name="Sleep at Rest",
        description="Hold bodies still once they have come to rest, until something touches them",
        default=True,
        **UNKEYABLE,
    )
    substeps: IntProperty(
        name="Steps",
        description="Take this many times the steps that the solver chooses for the scene. "
        "Slower, and rarely needed",
        default=1,
        min=1,
        soft_max=8,
        max=1000,
        **UNKEYABLE,
    )
    iterations: IntProperty(
        name="Effort",
        description="Allow this many times the work on the contacts of each step. "
        "Slower, and rarely needed",
        default=1,
        min=1,
        soft_max=8,
        max=1000,
        **UNKEYABLE,
    )

"""`scene.tumble.takes`: which take the scene plays, and how takes are made and judged."""

from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from ...solver.shots.takes.take import MOST_VARIATION
from .declarations import KEYABLE, UNKEYABLE


class TumbleTakes(PropertyGroup):
    number: IntProperty(
        name="Take",
        description="The take that Live shows and Bake keys. Take 1 is the scene as it is",
        default=1,
        min=1,
        **UNKEYABLE,
    )
    count: IntProperty(
        name="Takes",
        description="How many takes to make",
        default=8,
        min=1,
        soft_max=32,
        max=9999,
        **UNKEYABLE,
    )
    variation: FloatProperty(
        name="Variation",
        description="How much the starting poses, velocities and friction differ between takes",
        default=1.0,
        min=0.0,
        soft_max=5.0,
        max=MOST_VARIATION,
        step=10,
        **UNKEYABLE,
    )
    seed: IntProperty(
        name="Seed", description="Another number gives another set of takes", min=0, **UNKEYABLE
    )
    body: PointerProperty(
        name="Body",
        description="The object or ragdoll whose path is drawn for each take, and by whose last "
        "place they are ranked",
        type=Object,
        **KEYABLE,
    )
    bone: StringProperty(
        name="Bone", description="The ragdoll's part to follow, if not its first", **UNKEYABLE
    )
    target: PointerProperty(
        name="Target",
        description="Put first the takes in which the body ends nearest to this object",
        type=Object,
        **KEYABLE,
    )
    show_paths: BoolProperty(
        name="Paths",
        description="Draw each take's paths: those of the Body, or else of what is selected, or "
        "else of what differs most",
        default=True,
        **UNKEYABLE,
    )


CLASSES = (TumbleTakes,)

"""`scene.tumble.takes`: which take the scene plays, and how takes are made and judged."""

from bpy.types import PropertyGroup

from ...solver.shots.takes.take import MOST_VARIATION
from .declarations import amount, integer, pointer, string, switch


class TumbleTakes(PropertyGroup):
    number: integer(
        "Take",
        "The take that Live shows and Bake keys. Take 1 is the scene as it is",
        default=1,
        min=1,
    )
    count: integer("Takes", "How many takes to make", default=8, min=1, soft_max=32, max=9999)
    variation: amount(
        "Variation",
        "How much the starting poses, velocities and friction differ between takes",
        default=1.0,
        soft_max=5.0,
        max=MOST_VARIATION,
        step=10,
    )
    seed: integer("Seed", "Another number gives another set of takes", min=0)
    body: pointer(
        "Body",
        "The object or ragdoll whose path is drawn for each take, and by whose last "
        "place they are ranked",
    )
    bone: string("Bone", "The ragdoll's part to follow, if not its first")
    target: pointer("Target", "Put first the takes in which the body ends nearest to this object")
    show_paths: switch(
        "Paths",
        "Draw each take's paths: those of the Body, or else of what is selected, or "
        "else of what differs most",
        default=True,
    )

"""`scene.tumble`: the settings of the whole simulation, and the scene's other groups."""

from typing import Any

from bpy.types import PropertyGroup

from .bake import TumbleOutput, TumbleStatus
from .declarations import amount, choice, integer, list_of, subgroup, switch
from .force_fields import TumbleSceneFields
from .overlay import TumbleOverlay
from .retiming import TumbleRetime
from .stash import TumbleExtra, TumbleStashedBlur
from .takes import TumbleTakes

_FRAMES: dict[str, Any] = {"min": -1048574, "max": 1048574}
_GRAVITY_UNITS = (
    ("METRES", "Metres", "Read it as m/s², so that things fall as real ones of their size do", 0),
    ("SCENE", "Scene Units", "Read it as Blender's own rigid bodies do", 1),
)
_DIMENSIONS = (
    ("3D", "3D", "Bodies move and turn freely", 0),
    ("2D", "2D", "Bodies move in one plane and collide by their outlines, at whatever depth", 1),
)
_PLANES = (
    ("XZ", "Front (XZ)", "As seen from the front: X is right and Z is up", 0),
    ("XY", "Top (XY)", "As seen from the top: X is right and Y is up", 1),
    ("YZ", "Side (YZ)", "As seen from the right: Y is right and Z is up", 2),
)


class TumbleProblems(PropertyGroup):
    page: integer("Page", "Which of the problems to show", default=1, min=1)


class TumbleScene(PropertyGroup):
    version: integer("Format Version", options={"HIDDEN"})
    extras: list_of(TumbleExtra)
    blurred: list_of(TumbleStashedBlur)
    fields: subgroup(TumbleSceneFields)
    problems: subgroup(TumbleProblems)
    output: subgroup(TumbleOutput)
    overlay: subgroup(TumbleOverlay)
    retime: subgroup(TumbleRetime)
    takes: subgroup(TumbleTakes)
    status: subgroup(TumbleStatus)
    dimensions: choice("Dimensions", "How bodies can move", items=_DIMENSIONS)
    plane: choice("Plane", "The plane that 2D bodies move in", items=_PLANES)
    top_down: switch(
        "Table Top",
        "Treat the XY plane as a table seen from above, on which nothing falls. "
        "Otherwise gravity along Z pulls along Y, down the picture",
    )
    use_frame_range: switch(
        "Own Range", "Bake other frames than the scene's. These may begin before frame 0"
    )
    frame_start: integer("Start", "The first frame to bake", default=1, **_FRAMES)
    frame_end: integer("End", "The last frame to bake", default=250, **_FRAMES)
    use_loop: switch(
        "Loop",
        "Make the last frame's pose and speed meet the first's, for an animation that is a cycle. "
        "What cannot loop plays once, and the report names it",
    )
    time_scale: amount(
        "Time Scale",
        "How fast the simulation's time passes. Key it below 1 for slow motion, or to "
        "0 to stop time",
        default=1.0,
        soft_max=4.0,
        max=1000.0,
        step=5,
        precision=3,
        keyable=True,
    )
    gravity_units: choice(
        "Gravity In",
        "How the scene's gravity is read where the Unit Scale is not 1",
        items=_GRAVITY_UNITS,
    )
    use_sleep: switch(
        "Sleep at Rest",
        "Hold bodies still once they have come to rest, until something touches them",
        default=True,
    )
    substeps: integer(
        "Steps",
        "Take this many times the steps that the solver chooses for the scene. "
        "Slower, and rarely needed",
        default=1,
        min=1,
        soft_max=8,
        max=1000,
    )
    iterations: integer(
        "Effort",
        "Allow this many times the work on the contacts of each step. Slower, and rarely needed",
        default=1,
        min=1,
        soft_max=8,
        max=1000,
    )

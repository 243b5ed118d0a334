"""`scene.tumble.overlay`: what the viewport shows. None of it changes a simulation."""

from functools import partial
from typing import Any

from bpy.types import PropertyGroup

from ...solver.world.debug_draw import DebugColors
from .declarations import choice, duration, factor, number, switch, vector

_SCOPES = (
    ("ALL", "All", "Every visible body and joint", 0),
    ("SELECTED", "Selected", "The selected objects, with their parts, wheels and joints", 1),
)


_switch = partial(switch, default=True)


def _color(name: str, description: str, default: tuple[float, ...]) -> Any:
    return vector(
        name, description, subtype="COLOR_GAMMA", size=4, default=default, min=0.0, max=1.0
    )


class TumbleOverlay(PropertyGroup):
    enabled: _switch("Overlay", "Draw what the simulation sees in the viewport")
    scope: choice("Show For", "What to draw for", items=_SCOPES)
    use_active_only: _switch(
        "Detail for Active Only",
        "Draw limits only for the active joint or body. Draw a ragdoll's other parts faintly, "
        "without their joints and centers of mass",
    )

    show_colliders: _switch("Colliders", "Outline the shapes that really collide")
    show_contacts: _switch(
        "Contacts", "Mark where awake bodies touch, while a preview or a fresh bake is in memory"
    )
    show_centers: _switch("Centers of Mass", "Mark the point about which each body balances")
    show_joints: _switch("Joints", "Draw each joint's axis, and what it joins")
    show_limits: _switch("Limits", "Draw the arcs, cones and travel that joints may move within")
    show_travel: _switch("Wheel Travel", "Draw how far each vehicle's wheel can rise and drop")
    show_paths: _switch(
        "Vehicle Paths",
        "Draw a vehicle's marks, and after a check, preview or bake, its planned speed: green at "
        "full speed, and red where it is slow",
    )
    show_velocities: _switch("Velocities", "Draw arrows for starting velocity and spin")
    show_glue: _switch("Glue", "Join glued pieces with a line until they part", default=False)

    use_size_gizmos: _switch("Collider Size", "Show handles to size the active collider")
    use_limit_gizmos: _switch("Joint Limits", "Show handles on the active joint's limits")
    use_velocity_gizmo: _switch("Velocity", "Show a handle on the active body's starting velocity")

    line_width: number(
        "Line Width",
        "The thickness of the overlay's lines",
        subtype="PIXEL",
        default=1.5,
        min=0.5,
        soft_max=5.0,
        max=20.0,
    )
    hidden_opacity: factor(
        "Behind Surfaces",
        "How strongly colliders show where something is in front of them",
        default=0.25,
    )
    joint_scale: number(
        "Joint Size",
        "Enlarge or shrink the axes, arcs and cones, which suit their bodies' sizes",
        default=1.0,
        min=0.01,
        soft_min=0.25,
        soft_max=4.0,
    )
    arrow_time: duration(
        "Arrow Time",
        "An arrow shows how far its body would move or turn in this time",
        default=0.25,
        min=0.001,
        soft_max=2.0,
    )

    color_awake: _color("Awake", "Bodies that are simulating or animated", DebugColors.awake)
    color_asleep: _color("Asleep", "Bodies that have come to rest", DebugColors.asleep)
    color_static: _color("Static", "Colliders that do not move", DebugColors.static)
    color_contacts: _color("Contacts", "Contact points and their normals", DebugColors.contacts)
    color_triggers: _color("Triggers", "Colliders that let bodies through", (0.2, 0.9, 0.4, 1.0))
    color_selected: _color("Selected", "The rim on selected colliders", (1.0, 1.0, 1.0, 0.6))
    color_centers: _color("Centers of Mass", "The marks at centers of mass", (1.0, 1.0, 1.0, 1.0))
    color_joints: _color("Joints", "Joints' axes and links", (0.1, 0.9, 0.9, 1.0))
    color_limits: _color("Limits", "Joints' limits and wheels' travel", (1.0, 0.9, 0.2, 1.0))
    color_velocities: _color("Velocities", "Arrows of velocity and spin", (1.0, 0.35, 0.9, 1.0))
    color_glue: _color("Glue", "Bonds between glued pieces", (0.6, 1.0, 0.2, 1.0))

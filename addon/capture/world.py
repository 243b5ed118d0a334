"""What holds for a whole scene: its time and its gravity."""

import numpy as np
from bpy.types import Scene

from ...solver import Settings3, Shot, Track
from ...solver.algebra.arrays import Floats
from ..blender.object_types import instanced_collection
from ..blender.scene_settings import effective_gravity, frame_rate, plane_of
from ..properties.access import has_collider, is_simulated, tumble_of
from .samples import Samples, collapse_if_constant
from .shot_builder import ShotBuilder

_EARTH = 9.81
_STRONG = 10.001
"""In g."""


def empty_shot(scene: Scene, samples: Samples) -> Shot:
    gravity, world = _gravity(scene, samples), tumble_of(scene)
    settings = Settings3(
        gravity[0],
        substeps=world.substeps,
        iterations=world.iterations,
        sleep_time=Settings3.sleep_time if world.use_sleep else 0.0,
    )
    plane = plane_of(scene)
    shot = Shot(
        plane=plane.name if plane else None,
        frame_count=samples.count,
        frame_rate=frame_rate(scene) * samples.steps,
        pre_roll=world.output.pre_roll,
        loop=world.use_loop,
        time_scale=collapse_if_constant(samples.series(scene, "tumble.time_scale")),
        settings=settings,
    )
    if (gravity != gravity[0]).any():
        shot.tracks.append(Track("world", 0, "gravity", gravity))
    return shot


def warn_of_world(builder: ShotBuilder, scene: Scene) -> None:
    samples = builder.samples
    if scene.render.frame_map_old != scene.render.frame_map_new:
        builder.warn(
            None,
            f'Time Stretching in "{scene.name}" puts the bake out of step with other animation. '
            "Turn it off while baking",
        )
    if (strength := np.linalg.norm(_gravity(scene, samples), axis=1).max() / _EARTH) > _STRONG:
        in_units = samples.metres < 1 and tumble_of(scene).gravity_units != "SCENE"
        advice = "If it is meant in scene units, set Gravity In to Scene Units"
        builder.warn(
            None,
            f'Gravity in "{scene.name}" is {strength:.0f} times the Earth\'s. '
            f"{advice if in_units else 'Lower it, unless that is meant'}",
        )
    _warn_of_instanced_bodies(builder, scene)


def _gravity(scene: Scene, samples: Samples) -> Floats:
    """(frames, 3), in m/s². Blender does not rescale its default with the Unit Scale."""
    gravity = samples.setting(scene, "gravity") * samples.setting(scene, "use_gravity")[:, None]
    gravity = effective_gravity(scene, gravity)
    return gravity * samples.metres if tumble_of(scene).gravity_units == "SCENE" else gravity


def _warn_of_instanced_bodies(builder: ShotBuilder, scene: Scene) -> None:
    """One warning for each collection, however often it is shown."""
    shown = {(instanced_collection(obj), has_collider(obj)): obj for obj in scene.objects}
    for (collection, is_solid), obj in shown.items():
        inside = collection.all_objects if collection else ()
        if lost := next(filter(is_simulated if is_solid else has_collider, inside), None):
            fault = "collides as one shape" if is_solid else "is not simulated"
            other = "" if is_solid else ", or make the instance itself a body"
            builder.warn(
                obj,
                f'"{obj.name}" is an instance of a collection that holds the body "{lost.name}", '
                f"and {fault}. Use Make Instances Real{other}",
            )

"""Measure a wheel, put its cylinder in the shot, and find what steers with it."""

from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object

from ....solver import Body3, Cylinder, Wheel
from ....solver.algebra import rotations
from ....solver.algebra.arrays import Floats, Y
from ...authoring.object_meshes import object_mesh
from ...authoring.vehicles.discs import MOST_ASKEW, Disc, disc_about, disc_across, discs_of
from ...authoring.vehicles.ground import OFF_GROUND
from ...authoring.vehicles.steered_components import AT_HUB, HUGGING, fork_line
from ...authoring.vehicles.tracks import road_level, road_wheels
from ...blender import matrices
from ...blender.errors import SceneError
from ...blender.scene_settings import plane_of
from ...properties.access import steered_components, tumble_of
from ..nodes import Node
from ..problems import check_keyable
from ..shot_builder import ShotBuilder, WheelFollower

_THINNEST = 0.05
"""In radii, for a wheel that is modelled flat."""
_TWIN = 0.9
"""A child with this share of the radius belongs to the tread."""
_SHARED_TRACKS = ("present", "frozen", "gravity_scale")


def measure_wheel(obj: Object, left: Floats, up: Floats, depsgraph: Depsgraph) -> Disc:
    """In world space and scene units, with the radius that it rolls on."""
    settings, surface = tumble_of(obj).wheel, object_mesh(obj, depsgraph)
    if surface is None:
        raise SceneError(f'The wheel "{obj.name}" has no faces. Give it some, or delete it', obj)
    if (plane := plane_of(depsgraph.scene)) is not None:  # Camber and steering count for nothing.
        left = np.eye(3)[plane.depth]
        discs = [each for each in [disc_about(surface, left)] if each.is_round]
        disc = next(iter(discs), None)
    else:
        disc = disc_across(discs := discs_of(surface), left)
    if disc is None and not settings.use_radius:
        if discs and abs(discs[0].axis @ left) <= MOST_ASKEW:
            raise SceneError(
                f'The wheel "{obj.name}" does not lie across the vehicle. Turn it, or if you '
                "have applied the body's rotation, use Make Vehicle again",
                obj,
            )
        raise SceneError(f'The wheel "{obj.name}" is not round. Mend it, or set its Radius', obj)
    disc = disc or disc_about(surface, left)
    for mesh in filter(None, (object_mesh(child, depsgraph) for child in obj.children_recursive)):
        twin = disc_about(mesh, disc.axis)
        if twin.is_round and twin.radius > _TWIN * disc.radius and disc.adjoins(twin):
            disc = disc.widened(twin)
    disc = replace(disc, width=settings.width if settings.use_width else disc.width)
    radius = settings.radius if settings.use_radius else disc.rolling_radius(up)
    return replace(disc, radius=radius, width=max(disc.width, _THINNEST * radius))


def with_belts(discs: list[Disc], up: Floats, thickness: float) -> list[Disc]:
    """Each is larger by the belt that runs round it, and one that is near the road just touches
    it. `thickness` is in radii."""
    thickness *= float(np.median([disc.radius for disc in discs]))
    road = road_level(discs, up) - thickness
    near = OFF_GROUND * (max(disc.radius for disc in road_wheels(discs, up)) + thickness)

    def grown(disc: Disc) -> Disc:
        height, radius = float(disc.centre @ up) - road, disc.radius + thickness
        return replace(disc, radius=height if height < radius + near else radius)

    return [disc if tumble_of(disc.obj).wheel.use_radius else grown(disc) for disc in discs]


def add_wheel(builder: ShotBuilder, disc: Disc, chassis: int, mass: float) -> Wheel:
    """The wheel is in the shot as a plain body already. It takes its chassis's settings."""
    obj, metres, shot = disc.obj, builder.samples.metres, builder.shot
    index, into_own = builder.indices[Node(obj)], np.linalg.inv(builder.samples.start(Node(obj)))
    chassis_collider, chassis_body = builder.collider_and_body(chassis)
    collider = replace(
        builder.collider_and_body(index)[0],
        shape=Cylinder(disc.radius * metres, disc.width * metres / 2),
        offset=matrices.transform(into_own, disc.centre * metres),
        rotation=rotations.aligning(np.array(Y), into_own[:3, :3] @ disc.axis),
        layers=chassis_collider.layers,
        trigger=False,
    )
    names = ("gravity_scale", "frozen", "start_asleep", "ccd")
    body = Body3(mass, **{name: getattr(chassis_body, name) for name in names})
    builder.update_body(index, collider=collider, body=body, motion=None)
    shot.tracks += [
        replace(track, index=index)
        for track in shot.tracks
        if (track.target, track.index) == ("body", chassis) and track.setting in _SHARED_TRACKS
    ]
    own = tumble_of(obj).wheel
    roles = ("driven", "steered", "braked", "handbrake", "grip")
    return Wheel(index, **{name: getattr(own, name) for name in roles})


def add_followers(
    builder: ShotBuilder, chassis: Object, discs: list[Disc], depsgraph: Depsgraph
) -> None:
    followers = steered_components(chassis)
    for disc in discs:
        own = [obj for obj in followers if tumble_of(obj).mount.wheel == disc.obj]
        points = {obj: _points(obj, depsgraph) for obj in own}
        reach = {obj: disc.offsets(points[obj])[1] / disc.radius for obj in own}
        hinged = [obj for obj in own if reach[obj].max() > HUGGING]
        fork = min(hinged, key=lambda obj: reach[obj].min(), default=None)
        line = fork_line(points[fork], disc) if fork else None
        for obj in own:
            check_keyable(obj)
            builder.check_scale(Node(obj))
            each = WheelFollower(Node(obj), Node(disc.obj), line, "FREELY")
            if obj in hinged:
                each = each._replace(springs="ALONG_FORK" if reach[obj].min() < AT_HUB else "NOT")
            builder.followers.append(each)


def _points(obj: Object, depsgraph: Depsgraph) -> Floats:
    """With all that hangs under it, or its origin if none of that shows."""
    family = (obj, *obj.children_recursive)
    surfaces = filter(None, (object_mesh(each, depsgraph) for each in family))
    origin = np.array(obj.matrix_world)[None, :3, 3]
    return np.concatenate([each.points for each in surfaces] or [origin])

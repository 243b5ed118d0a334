"""What starts at rest on a vehicle, or just above it, starts with that vehicle's speed."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....solver import ShotVehicle, VehicleSpec
from ....solver.algebra.graphs import components
from ....solver.shots.aiming.throws import heading_of
from ...authoring.vehicles.model import axes_of
from ...blender import matrices
from ...properties.access import is_character, is_vehicle, is_wheel, tumble_of
from ..nodes import Node
from ..ragdolls.rest_pose import bounds_in, is_3d_shape, shape_of
from ..shot_builder import ShotBuilder


def start_cargo(builder: ShotBuilder, played: list[Object]) -> None:
    """Call this after the joints. What is jointed takes its speed from its joint. `played` are
    the vehicles that only play their bake."""
    vehicles = {each.chassis: each for each in builder.shot.vehicles}
    for obj in (obj for obj in played if Node(obj) in builder.indices):
        (forward, _, up), speed = axes_of(obj), tumble_of(obj).vehicle.start_speed
        spec = VehicleSpec(forward=forward, up=up, start_speed=speed * builder.samples.metres)
        vehicles[builder.indices[Node(obj)]] = ShotVehicle(builder.indices[Node(obj)], [], spec)
    for index, speed in _start_speeds(builder, vehicles).items():
        chassis, collider = builder.nodes[index], builder.collider_and_body(index)[0]
        if not (speed and tumble_of(chassis.obj).vehicle.use_cargo and is_3d_shape(collider.shape)):
            continue
        axes, start = matrices.compose(axes_of(chassis.obj), np.zeros(3)), builder.samples.start
        low, high = bounds_in(shape_of(collider), axes)
        high[2] += high[1] - low[1]
        inward = axes @ matrices.inverse(start(chassis))
        for load in _loose_bodies(builder):
            node, body = builder.nodes[load], builder.collider_and_body(load)[1]
            middle = builder.samples.stretch(node) @ np.mean(node.obj.bound_box, axis=0)
            place = matrices.transform(inward @ start(node), middle)
            if load in builder.pieces:
                place = matrices.transform(inward, np.array(builder.shot.bodies[load].position))
            if ((low < place) & (place < high)).all():
                velocity = heading_of(builder.shot, vehicles[index]) * speed
                builder.update_body(load, body=replace(body, velocity=velocity))


def _loose_bodies(builder: ShotBuilder) -> list[int]:
    jointed = {side for joint in builder.shot.joints for side in (joint.a, joint.b)}
    return [
        index
        for index, (node, entry) in enumerate(zip(builder.nodes, builder.shot.bodies, strict=True))
        if entry.body and not (entry.motion or np.any(entry.body.velocity) or index in jointed)
        if not (node.bone or is_vehicle(node.obj) or is_wheel(node.obj) or is_character(node.obj))
    ]


def _start_speeds(builder: ShotBuilder, vehicles: dict[int, ShotVehicle]) -> dict[int, float]:
    """By chassis. A trailer has that of what tows it."""
    own = {index: each.spec.start_speed for index, each in vehicles.items()}
    hitches = [(each.a, each.b) for each in builder.shot.joints if each.a in own and each.b in own]
    trains = components(np.array(hitches, int).reshape(-1, 2).T, len(builder.nodes))
    return {
        index: max((own[each] for each in own if trains[each] == trains[index]), key=abs)
        for index in own
    }

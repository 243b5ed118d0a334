"""Measure the column of each steering wheel."""

from bpy.types import Depsgraph, Object

from ....solver.algebra.arrays import Floats
from ...authoring.object_meshes import object_mesh
from ...authoring.vehicles.steering_wheel import column_of
from ...blender import matrices
from ...properties.access import steered_components, tumble_of
from ..nodes import Node
from ..problems import check_keyable
from ..shot_builder import ShotBuilder, SteeringWheel


def add_steering_wheels(
    builder: ShotBuilder, chassis: Object, to_driver: Floats, depsgraph: Depsgraph
) -> None:
    """`to_driver` is back and up, which tells the two ends of a column apart."""
    for obj in steered_components(chassis):
        if (mount := tumble_of(obj).mount).wheel is not None:
            continue
        check_keyable(obj)
        builder.check_scale(node := Node(obj))
        family = (obj, *obj.children_recursive)
        if not (meshes := [mesh for each in family if (mesh := object_mesh(each, depsgraph))]):
            builder.warn(obj, f'The steering wheel "{obj.name}" has no faces, so it does not turn')
            continue
        if not matrices.is_orthogonal(builder.samples.stretch(node)):
            builder.warn(
                obj,
                f'The steering wheel "{obj.name}" is skewed by an unevenly scaled parent, and is '
                "baked without the skew. Apply the parent's scale",
            )
        disc = column_of(obj, meshes)
        column = disc.axis if disc.axis @ to_driver > 0 else -disc.axis
        builder.followers.append(
            SteeringWheel(
                node, Node(chassis), disc.centre, column, disc.radius, mount.steering_ratio
            )
        )

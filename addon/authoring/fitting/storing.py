"""Write a fit on to the bones, in place of the one before."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.skeleton import bone_above
from ...properties.access import tumble_of
from ...properties.corners import store_corners
from ...properties.mapping import ROLES
from .by_names import Roles
from .figure import Figure
from .parts import Part, Shape


def store_parts(
    armature: Any,
    figure: Figure,
    parts: list[Part],
    shapes: dict[int, Shape],
    masses: dict[int, float],
) -> None:
    """Follow, strength and pushes are the artist's animation, so they stay."""
    for bone in armature.pose.bones:
        _forget(tumble_of(bone))
    names = {figure.names[part.bone] for part in parts}
    for part in parts:
        name, shape = figure.names[part.bone], shapes[part.bone]
        bone = armature.pose.bones[name]
        settings = tumble_of(bone)
        inward = matrices.rotation_part(np.array(bone.bone.matrix_local)).T
        settings.body.enabled, settings.body.mass = True, masses[part.bone]
        settings.body.center_of_mass = inward @ part.lean * shape.size.min() / 2
        _store_shape(settings.collider, shape, inward, figure.origins[part.bone])
        _store_joint(settings.joint, part, inward)
        if (
            part.parent is not None
            and bone_above(armature, name, names) != figure.names[part.parent]
        ):
            settings.joint.parent = figure.names[part.parent]
    tumble_of(armature).ragdoll.enabled = True


def store_mapping(armature: Any, figure: Figure, roles: Roles) -> None:
    for role in ROLES:
        name = figure.names[roles[role]] if role in roles else ""
        setattr(tumble_of(armature).ragdoll.mapping, role, name)


def _forget(settings: Any) -> None:
    for group, names in (
        (settings.body, ("enabled", "mass", "center_of_mass")),
        (settings.collider, settings.collider.keys()),
        (settings.joint, settings.joint.keys()),
    ):
        for name in list(names):
            if name == "points":
                store_corners(group.points, [])
            elif name in group.bl_rna.properties and group.is_property_set(name):
                group.property_unset(name)


def _store_shape(collider: Any, shape: Shape, inward: Floats, head: Floats) -> None:
    size = shape.size
    collider.shape, collider.offset = shape.type, inward @ (shape.middle - head)
    collider.rotation = Matrix((inward @ shape.axes).tolist()).to_euler()
    # All of them, so that another shape chosen later is about the right size.
    collider.size, collider.length, collider.radius = size, size[1], (size[0] + size[2]) / 4
    if shape.type == "HULL":
        store_corners(collider.points, list((shape.corners - shape.middle) @ shape.axes / size))


def _store_joint(stored: Any, part: Part, inward: Floats) -> None:
    joint = part.joint
    if joint is None:
        return
    stored.type, stored.axis = joint.type, inward @ joint.axis
    stored.use_limit, stored.lower, stored.upper = True, joint.lower, joint.upper
    stored.cone_axis = inward @ (joint.axis if joint.centre is None else joint.centre)
    if joint.centre is not None:
        stored.use_cone, stored.cone_angle = True, joint.cone

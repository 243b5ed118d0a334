"""An armature to a rig of bodies. A part's frame is its bone's, without the scale."""

from itertools import combinations
from typing import Any

import numpy as np
from bpy.types import Object

from ...solver import Body3, Collider3, Limb, Rig
from ..basics.errors import SceneError
from ..properties.access import ragdoll_bones, tumble_of
from .anatomy import Anatomy
from .bone_shapes import bone_shape
from .compounds import layers_of
from .draft import Draft
from .figure import Figure
from .flat_limbs import keep_in_plane, unbalance
from .nodes import Node
from .pushes import add_ragdoll_pushes
from .ragdoll_joints import add_part_joint
from .ragdoll_problems import warn_of_ragdoll
from .rest_pose import RestPose
from .samples import collapsed


def add_parts(draft: Draft, armature: Object) -> None:
    _check(armature)
    anatomy = Anatomy(armature)
    parts = [Node(armature, name) for name in anatomy.parts]
    for node in parts:
        draft.check_invertible(node)  # Keys on a bone divide by its parent's scale.
    keep_in_plane(draft, anatomy)
    draft.figures[armature] = figure = Figure(anatomy, draft.samples, draft.shot.frame_rate)
    trying = {name for name in anatomy.parts if figure.tries(name)}
    # A muscle aims at a pose against the part above, so it needs that one's animation too.
    trying |= {anatomy.joined.get(name, name) for name in trying}
    for node in parts:
        _add_part(draft, node, animated=node.bone in trying and draft.samples.moves(node))


def add_rig(draft: Draft, armature: Object) -> None:
    """The objects must be in the draft, since a part may carry one or hang from one."""
    figure = draft.figures[armature]
    parts = [Node(armature, name) for name in figure.anatomy.parts]
    rest = RestPose(draft, figure.anatomy)
    bearers, limbs = rest.weight_bearers(), []
    for node in parts:
        joint, anchors = add_part_joint(draft, figure, node)
        limb = Limb(
            draft.indices[node],
            joint,
            follow=collapsed(figure.follow[node.bone]),
            strength=collapsed(figure.strength[node.bone]),
            anchors=anchors,
            bears_weight=node.bone in bearers,
        )
        limbs.append(limb)
    unbalance(draft, [node for node in parts if node.bone in bearers])
    draft.shot.rigs.append(Rig(limbs))
    if draft.shot.plane is None:
        draft.shot.ignored_pairs += rest.overlaps()
    else:  # Each is on a layer of its own.
        draft.shot.ignored_pairs += combinations([limb.body for limb in limbs], 2)
    add_ragdoll_pushes(draft, armature, parts)
    warn_of_ragdoll(draft, figure)


def _check(armature: Object) -> None:
    data: Any = armature.data
    if not ragdoll_bones(armature):
        raise SceneError(
            f'No bone of "{armature.name}" is a ragdoll part. Turn its ragdoll off, '
            "or turn on Ragdoll Part for some bones"
        )
    if data.is_editmode:
        raise SceneError(f'"{armature.name}" is in Edit Mode, where it has no pose. Leave it')
    if data.pose_position == "REST":
        raise SceneError(f'"{armature.name}" shows its Rest Position. Switch it to Pose Position')


def _add_part(draft: Draft, node: Node, *, animated: bool) -> None:
    ragdoll, settings = tumble_of(node.obj).ragdoll, tumble_of(node.owner)
    stretch = draft.samples.stretch(node)
    shape, offset, rotation = bone_shape(node, stretch)
    collider = Collider3(
        shape, offset, rotation=rotation, friction=ragdoll.friction, layers=layers_of(ragdoll)
    )
    body = Body3(
        settings.body.mass,
        velocity=np.array(ragdoll.velocity[:]) * draft.samples.metres,
        angular_damping=ragdoll.damping,
        center_of_mass=offset + stretch @ np.array(settings.body.center_of_mass[:]),
    )
    draft.add_body(node, collider, body, draft.motion(node) if animated else None)

"""A ragdoll that follows its animation on a simulated parent."""

from ...blender import matrices
from ...properties.access import character_of
from ..nodes import Node
from ..shot_builder import ShotBuilder
from .poses import RagdollPoses


def simulated_parent(builder: ShotBuilder, poses: RagdollPoses) -> Node | None:
    """What takes the animation along. A character does that in a way of its own."""
    above = Node(poses.armature).parent
    follows = any(follow.any() for follow in poses.follow.values())
    return builder.host(above) if above and follows and not character_of(poses.armature) else None


def hold_parents_still(builder: ShotBuilder) -> None:
    """The solver takes a rider's animation as if its parent stayed where it starts."""
    samples = builder.samples
    for rig in builder.shot.rigs:
        if rig.parent is None or not samples.moves(parent := builder.nodes[rig.parent]):
            continue
        back = samples.rigid[parent][0] @ matrices.inverse(samples.rigid[parent])
        for limb in rig.limbs:
            body = builder.shot.bodies[limb.body]
            own = body.motion or builder.motion(builder.nodes[limb.body])
            turns = matrices.from_quaternions(own.rotations)
            poses = back @ matrices.compose(turns, own.positions / samples.metres)
            builder.update_body(limb.body, motion=builder.motion_of(poses))

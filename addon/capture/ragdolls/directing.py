"""How a ragdoll is directed: its pins, its parent, hits, getting up, reflexes and balance."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....solver import Body3, Limb, Pin, Rig
from ....solver.algebra.arrays import Floats
from ...authoring.ragdolls.presets import missing_roles
from ...blender import matrices
from ...blender.errors import SceneError
from ...properties.access import character_of, is_ragdoll, ragdoll_bones, tumble_of
from ..nodes import Node
from ..samples import collapse_if_constant
from ..shot_builder import ShotBuilder
from .poses import RagdollPoses


def direct_ragdoll(builder: ShotBuilder, armature: Object, *, plays: bool = False) -> None:
    """Call this once it is in the shot, and before its props are. One that only `plays` its
    earlier bake is never knocked off that."""
    rigs, place, ragdoll = builder.shot.rigs, builder.rigs[armature], tumble_of(armature).ragdoll
    parent = _simulated_parent(builder, builder.ragdolls[armature])
    limbs, poses = rigs[place].limbs, builder.ragdolls[armature]
    if (poses.reflexes.any() or poses.balance.any()) and (missing := missing_roles(armature)):
        raise SceneError(
            f'Reflexes and Balance need a humanoid, and "{armature.name}" has no {missing[0]}. '
            "Set them to 0, or name that bone under Mapping and fit again",
            armature,
        )
    is_released = ragdoll.release_on_hit and not plays
    rigs[place] = Rig(
        [replace(limb, pin=_pin_of(builder, builder.nodes[limb.body])) for limb in limbs],
        parent=None if parent is None else builder.body_of(parent),
        hit_speed=ragdoll.hit_speed * builder.samples.metres if is_released else None,
        aligns_recovery=ragdoll.align_recovery,
        cancels_sag=bool(poses.hierarchy.hung_from),
        reflexes=collapse_if_constant(poses.reflexes),
        balance=collapse_if_constant(poses.balance),
        seed=ragdoll.seed,
    )


def ride(builder: ShotBuilder, host: Node, bodies: list[int]) -> None:
    """Make scenery a rider at Follow 1, which a simulated body takes along and does not feel."""
    for index in bodies:
        builder.update_body(index, body=Body3(1.0))
    limbs = [Limb(index, follow=1.0) for index in bodies]
    builder.shot.rigs.append(Rig(limbs, parent=builder.body_of(host)))


def pin_targets(objects: list[Object]) -> list[Object]:
    bones = (bone for obj in filter(is_ragdoll, objects) for bone in ragdoll_bones(obj))
    return [target for bone in bones if (target := tumble_of(bone).pin_target) is not None]


def _pin_of(builder: ShotBuilder, node: Node) -> Pin | None:
    samples, settings = builder.samples, tumble_of(node.owner)
    if samples.is_zero(node.obj, path := f"{node.owner.path_from_id()}.tumble.pin"):
        return None
    target = None
    offset: Floats = np.eye(4)
    if settings.pin_target is not None:
        if not settings.pin_target.users_collection and settings.pin_target.library is None:
            raise SceneError(
                f'The {node.label} is pinned to "{settings.pin_target.name}", which has been '
                "deleted. Choose another Target, or set its Pin to 0",
                node.obj,
            )
        target = builder.body_for_joint(Node(settings.pin_target))
        if target == builder.indices[node]:
            raise SceneError(
                f'The {node.label} is pinned to "{settings.pin_target.name}", which it carries '
                "itself. Clear that object's parent, or choose another Target",
                node.obj,
            )
        holder = samples.start(builder.nodes[target])
        offset = matrices.inverse(holder) @ samples.start(Node(settings.pin_target))
    return Pin(
        collapse_if_constant(np.clip(samples.setting(node.obj, path), 0.0, 1.0)),
        holds_position=settings.pin_position,
        holds_rotation=settings.pin_rotation,
        point=samples.stretch(node)[:, 1] * (settings.pin_head_tail * node.owner.bone.length),
        target=target,
        position=offset[:3, 3],
        rotation=matrices.to_quaternions(offset),
    )


def _simulated_parent(builder: ShotBuilder, poses: RagdollPoses) -> Node | None:
    """What takes the animation along. A character does that in a way of its own."""
    above = Node(poses.armature).parent
    follows = poses.hierarchy.hung_from or any(follow.any() for follow in poses.follow.values())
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

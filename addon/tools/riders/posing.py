"""Give a rig's controls, or its bones, the values that put its parts somewhere."""

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ....solver.algebra.arrays import Floats
from ...bake.ragdolls.bones import BoneTransforms
from ...bake.ragdolls.controls.rig import Rig, Values
from ...bake.ragdolls.controls.solve import RigSolver
from ...blender import matrices
from ...blender.dependencies import hide_unrelated
from ...blender.rotation_modes import rotation_property, rotation_values
from ...blender.time_slicing import run_to_end
from ...capture.nodes import Node
from ...capture.ragdolls.hierarchy import PartHierarchy
from ...capture.ragdolls.poses import RagdollPoses
from ...capture.samples import Samples
from ...properties.access import pose_bones

_UNCHANGED = 0.005
"""Of the rig's tolerance. A control that differs by less is left as the artist has it."""


def pose_parts(
    scene: Scene, hierarchy: PartHierarchy, frames: dict[str, Floats], held: dict[str, Floats]
) -> bool:
    """The parts' (4, 4) `frames` are in the armature's space, and the other bones that are `held`
    in their part's. Returns whether the rig could take them all."""
    armature, frame, still = hierarchy.armature, scene.frame_current, np.eye(4)[None]
    bones = {bone.name: bone for bone in pose_bones(armature)}
    nodes = [Node(armature), *(Node(armature, name) for name in bones)]
    poses = np.array([np.eye(4), *(bone.matrix for bone in bones.values())])
    samples = Samples.at_rest(scene, range(frame, frame + 1), nodes, poses)
    ragdoll = RagdollPoses(hierarchy, samples, 1.0)
    ragdoll.keys_only = True
    ragdoll.mounts |= {name: each[None] for name, each in held.items()}
    bodies = {name: each[None] for name, each in frames.items()}
    wanted = BoneTransforms(ragdoll, set(), bodies, still, still)
    values, is_exact = solve_controls(scene, samples, ragdoll, wanted)
    set_controls(armature, values)
    return is_exact


def solve_controls(
    scene: Scene, samples: Samples, ragdoll: RagdollPoses, wanted: BoneTransforms
) -> tuple[Values, bool]:
    """For samples of one frame: the values that change, and whether they give the whole pose."""
    rig = Rig(scene, samples, ragdoll, wanted)
    with hide_unrelated(scene, [ragdoll.armature]):
        run_to_end(rig.read_animation())
        solver = RigSolver(rig)
        solution = run_to_end(solver.solve({}))
    if solution is None:
        return {}, False
    values = {
        name: value
        for name, value in solution.values[0].items()
        if rig.change(name, value, rig.authored_values(name)[0]) > _UNCHANGED * rig.tolerance
    }
    return values, solver.bare.isdisjoint(ragdoll.hierarchy.dependencies.sources)


def set_controls(armature: Object, values: Values) -> list[PoseBone]:
    """Returns their bones."""
    bones = [Node(armature, name).owner for name in values]
    for bone, (location, rotation, _) in zip(bones, values.values(), strict=True):
        turn = matrices.from_quaternions(np.array([rotation]))
        path = rotation_property(bone.rotation_mode)
        before = np.array(getattr(bone, path))
        setattr(bone, path, rotation_values(bone.rotation_mode, turn, before)[0])
        bone.location = location
    return bones

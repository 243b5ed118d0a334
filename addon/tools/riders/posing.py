"""Give a rig's controls, or its bones, the values that put its parts somewhere."""

import numpy as np
from bpy.types import Scene

from ....solver.algebra.arrays import Floats
from ...bake.ragdolls.bones import BoneTransforms
from ...bake.ragdolls.controls.rig import Rig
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
    rig = Rig(scene, samples, ragdoll, BoneTransforms(ragdoll, set(), bodies, still, still))
    with hide_unrelated(scene, [armature]):
        run_to_end(rig.read_animation())
        solver = RigSolver(rig)
        solution = run_to_end(solver.solve({}))
    for name, (location, rotation, _) in solution.values[0].items() if solution else ():
        bone = bones[name]
        turn = matrices.from_quaternions(np.array([rotation]))
        path = rotation_property(bone.rotation_mode)
        before = np.array(getattr(bone, path))
        setattr(bone, path, rotation_values(bone.rotation_mode, turn, before)[0])
        bone.location = location
    return solution is not None and solver.bare.isdisjoint(hierarchy.dependencies.sources)

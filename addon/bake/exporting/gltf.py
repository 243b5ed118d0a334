"""glTF: Blender's exporter, and then what it leaves out or gets wrong."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ...basics import matrices
from ...basics.units import frame_rate, metres_per_unit
from .between import Keys
from .glb import Glb

_Y_UP = matrices.compose(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))


def write_gltf(scene: Scene, path: Path, fast: list[Keys]) -> list[Keys]:
    with tempfile.TemporaryDirectory() as folder:
        sampled = Path(folder, "sampled.glb")
        bpy.ops.export_scene.gltf(
            filepath=str(sampled),
            export_format="GLB",
            use_active_scene=True,
            export_apply=True,
            # Sampling the scene takes in passive objects too, however they are moved.
            export_animation_mode="SCENE",
            export_anim_scene_split_object=False,
            export_frame_range=True,
        )
        file = Glb(sampled)
    scene.frame_set(scene.frame_start)
    # The exporter multiplies by the frame rate's Base where it should divide.
    file.end_at(scene.frame_end / frame_rate(scene))
    missed = [keys for keys in fast if not _fill_in(scene, file, keys)]
    file.remove_flips()
    if metres_per_unit(scene) != 1:  # glTF is in metres, and the exporter writes scene units.
        file.scale_all(scene.name, metres_per_unit(scene))
    file.write(path)
    return missed


def _fill_in(scene: Scene, file: Glb, keys: Keys) -> bool:
    """Whether the file now has all the keys that it needs."""
    node = file.find(keys.node.obj.name, keys.node.bone)
    if node is None:
        return True
    seconds = np.arange(scene.frame_start, scene.frame_end + 1) / frame_rate(scene)
    places, turns, scales = (
        file.values(node, path, seconds) for path in ("translation", "rotation", "scale")
    )
    rotations = matrices.from_quaternions(np.roll(turns, 1, axis=1))
    written, frames = matrices.compose(rotations * scales[:, None], places), keys.frames()
    # The exporter renames an object's own axes, but not a bone's.
    poses = keys.filled_in(written, frames, np.eye(4) if keys.node.bone else _Y_UP)
    if poses is None or not scales[0].all():
        return False
    turns = np.roll(matrices.to_quaternions(poses[:, :3, :3] / scales[0]), -1, axis=1)
    channels = {"translation": poses[:, :3, 3], "rotation": turns}
    file.set_keys(node, frames / frame_rate(scene), channels)
    return True

"""glTF: Blender's exporter, and then what it leaves out or gets wrong."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ....solver.algebra.arrays import Floats
from ...basics import matrices
from ...basics.units import frame_rate, metres_per_unit
from .between import Keys
from .content import Content
from .glb import Glb
from .visibility import HIDDEN_SCALE

_Y_UP = matrices.compose(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))


def write_gltf(content: Content, path: Path) -> list[Keys]:
    scene = content.scene
    with tempfile.TemporaryDirectory() as folder:
        sampled = Path(folder, "sampled.glb")
        bpy.ops.export_scene.gltf(
            filepath=str(sampled),
            export_format="GLB",
            use_active_scene=True,
            collection=content.collection.name,
            export_apply=True,
            # Sampling the scene takes in passive objects too, however they are moved.
            export_animation_mode="SCENE",
            export_anim_scene_split_object=False,
            export_frame_range=True,
        )
        file = Glb(sampled)
    scene.frame_set(scene.frame_start)
    # The exporter multiplies by the frame rate's Base where it should divide.
    file.retime(range(scene.frame_start, scene.frame_end + 1), frame_rate(scene))
    missed = [keys for keys in content.fast if not _fill_in(scene, file, keys)]
    for obj, shown in content.shown.items():
        if (node := file.find(obj.name)) is not None:
            scales = file.values(node, "scale", _seconds(scene))
            scales[~shown] *= HIDDEN_SCALE
            file.set_keys(node, _seconds(scene), {"scale": scales}, "STEP")
            if obj.type != "ARMATURE":  # Importers work out a skin from its bones at rest.
                file.rest_at(node, scales[0])
    file.remove_idle_weights()
    file.remove_flips()
    file.name_scene(scene.name)
    if metres_per_unit(scene) != 1:  # glTF is in metres, and the exporter writes scene units.
        file.scale_all(scene.name, metres_per_unit(scene))
    file.write(path)
    return missed


def _seconds(scene: Scene) -> Floats:
    return np.arange(scene.frame_end - scene.frame_start + 1) / frame_rate(scene)


def _fill_in(scene: Scene, file: Glb, keys: Keys) -> bool:
    """Whether the file now has all the keys that it needs."""
    node = file.find(keys.name, keys.node.bone)
    if node is None:
        return True
    seconds = _seconds(scene)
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
    file.set_keys(node, (frames - scene.frame_start) / frame_rate(scene), channels)
    return True

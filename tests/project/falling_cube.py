"""The smallest scene worth baking, and a way to read the result."""

import json
import struct

import bpy

FRAMES = 24
RESTING_HEIGHT = 0.5


def build(frames=FRAMES):
    """A unit cube half a metre above a floor."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames
    bpy.ops.mesh.primitive_cube_add(size=4, location=(0, 0, -2))
    bpy.context.object.name = "Floor"
    bpy.context.object.tumble.body.type = "PASSIVE"
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 1))
    bpy.context.object.tumble.body.type = "ACTIVE"


def save(path, compress=False):
    bpy.context.preferences.filepaths.file_preview_type = "NONE"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=compress)
    return path


def heights(path):
    """Open a .blend and play it: the cube's height on each frame."""
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    played = []
    for frame in range(1, FRAMES + 1):
        bpy.context.scene.frame_set(frame)
        played.append(bpy.data.objects["Cube"].matrix_world.translation.z)
    return played


def clips(path):
    """For each clip in a GLB, the names of the nodes that it moves."""
    data = path.read_bytes()
    magic, _, size, text_size = struct.unpack_from("<4sIII", data)
    assert (magic, size) == (b"glTF", len(data))
    gltf = json.loads(data[20 : 20 + text_size])
    return [
        {gltf["nodes"][channel["target"]["node"]]["name"] for channel in clip["channels"]}
        for clip in gltf.get("animations", [])
    ]

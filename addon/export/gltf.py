"""glTF: run Blender's exporter, and then mend what it leaves out or gets wrong."""

import base64
import json
import struct
from functools import cache
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.matrices import HIDDEN_SCALE
from ..blender.rotation_modes import quaternion_values
from ..blender.scene_settings import frame_rate, metres_per_unit, scene_frames
from .games.channels import compact
from .games.preparation import GameContent
from .preparation import ExportContent
from .subframe_keys import SubframeKeys

_FLOAT = 5126
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_WIDTHS = {name: width for width, name in _TYPES.items()}
_UNMOVED = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_Y_UP = matrices.compose(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))


def write_gltf(content: ExportContent, path: Path) -> list[SubframeKeys]:
    scene = content.scene
    file = _run_exporter(
        collection=content.collection.name,
        export_apply=True,
        # Sampling the scene takes in passive objects too, however they are moved.
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_frame_range=True,
    )
    scene.frame_set(scene.frame_start)
    # The exporter multiplies by the frame rate's Base where it should divide.
    file.retime(scene_frames(scene), frame_rate(scene))
    missed = [keys for keys in content.subframe_keys if not _fill_in(scene, file, keys)]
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


def write_game_gltf(content: GameContent, path: Path) -> None:
    file = _run_exporter(export_animations=False, export_all_influences=True)
    file.name_scene(content.name)
    find = cache(file.find)
    for clip in content.clips:
        file.start_clip(clip.name)
        for node, move in clip.moves.items():
            index = find(node.rig.name, node.name) if node.rig else find(node.name)
            assert index is not None, node.name
            # The exporter renames an object's own axes, but not a bone's.
            axes = np.eye(3) if node.rig else _Y_UP[:3, :3]
            places, rotations, scales = move.in_file(file.rest_of(index), axes)
            three = places, np.roll(quaternion_values(rotations), -1, axis=1), scales
            for name, values in compress(zip(_UNMOVED, three, strict=True), clip.keyed[node]):
                seconds, keys = compact(clip.seconds, values)
                file.set_keys(index, seconds, {name: keys})
        for node, values in clip.shapes.items():
            if (index := find(node.name)) is not None:
                seconds, keys = compact(clip.seconds, values)
                file.set_keys(index, seconds, {"weights": keys.reshape(-1, 1)})
    file.write(path)


def _run_exporter(**options: Any) -> "_Glb":
    with TemporaryDirectory() as folder:
        path = Path(folder, "sampled.glb")
        bpy.ops.export_scene.gltf(
            filepath=str(path), export_format="GLB", use_active_scene=True, **options
        )
        return _Glb(path)


def _seconds(scene: Scene) -> Floats:
    return np.arange(len(scene_frames(scene))) / frame_rate(scene)


def _fill_in(scene: Scene, file: "_Glb", keys: SubframeKeys) -> bool:
    """Whether the file now has all the keys that it needs."""
    node = file.find(keys.name, keys.node.bone)
    if node is None:
        return True
    places, turns, scales = (file.values(node, path, _seconds(scene)) for path in _UNMOVED)
    # The exporter renames an object's own axes, but not a bone's.
    axes = np.eye(4) if keys.node.bone else _Y_UP
    if (filled := keys.fill_in(places, np.roll(turns, 1, axis=1), scales, axes)) is None:
        return False
    frames, places, turns = filled
    channels = {"translation": places, "rotation": np.roll(turns, -1, axis=1)}
    file.set_keys(node, (frames - scene.frame_start) / frame_rate(scene), channels)
    return True


class _Glb:
    """A .glb file that has been written, whose clip is to be edited."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self._tree: dict[str, Any] = json.loads(data[20 : 20 + size])
        self._buffer = bytearray(data[28 + size :])
        clips = self._tree.get("animations", [])
        empty: dict[str, Any] = {"name": "Scene", "channels": [], "samplers": []}
        self._clip: dict[str, Any] = clips[0] if clips else empty
        targets = ((each["target"], each["sampler"]) for each in self._clip["channels"])
        self._samplers: dict[tuple[int, str], dict[str, Any]] = {
            (target.get("node"), target["path"]): self._clip["samplers"][sampler]
            for target, sampler in targets
        }
        self._times: dict[bytes, int] = {}

    def start_clip(self, name: str) -> None:
        """Add one, and edit that from now on."""
        self._clip, self._samplers = {"name": name, "channels": [], "samplers": []}, {}
        self._tree.setdefault("animations", []).append(self._clip)

    def rest_of(self, node: int) -> Floats:
        """(4, 4), without its scale."""
        own = self._tree["nodes"][node]
        place, turn, _ = (np.array(own.get(path, still), float) for path, still in _UNMOVED.items())
        return matrices.compose(matrices.from_quaternions(matrices.unit(np.roll(turn, 1))), place)

    def find(self, name: str, bone: str = "") -> int | None:
        """The node of an object, or of one of its bones."""
        nodes = self._tree["nodes"]
        joints = {joint for skin in self._tree.get("skins", ()) for joint in skin["joints"]}
        named = (index for index, node in enumerate(nodes) if node.get("name") == name)
        found = next((index for index in named if index not in joints), None)
        if found is None or not bone:
            return found
        below = list(nodes[found].get("children", ()))
        for index in below:
            if index in joints:
                if nodes[index].get("name") == bone:
                    return index
                below += nodes[index].get("children", ())
        return None

    def values(self, node: int, path: str, seconds: Floats) -> Floats:
        """(seconds, width): the key that is nearest to each time."""
        sampler = self._samplers.get((node, path))
        if sampler is None:
            still = self._tree["nodes"][node].get(path, _UNMOVED[path])
            return np.tile(np.array(still, float), (len(seconds), 1))
        times = self._numbers(sampler["input"])[:, 0]
        nearest = np.interp(seconds, times, np.arange(len(times))).round().astype(int)
        return self._numbers(sampler["output"])[nearest]

    def set_keys(
        self, node: int, seconds: Floats, channels: dict[str, Floats], blend: str = "LINEAR"
    ) -> None:
        if (times := self._times.get(seconds.tobytes())) is None:
            times = self._times[seconds.tobytes()] = self._store(seconds[:, None])
        for path, values in channels.items():
            sampler = self._samplers.setdefault((node, path), {})
            if not sampler:  # The exporter drops what looks still on whole frames.
                clip, target = self._clip, {"node": node, "path": path}
                clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
                clip["samplers"].append(sampler)
                self._tree.setdefault("animations", [clip])
            sampler.update(input=times, output=self._store(values), interpolation=blend)

    def retime(self, frames: range, rate: float) -> None:
        """Start the clip at zero. Its keys are on whole frames, and the latest is on the last."""
        inputs = {sampler["input"] for sampler in self._clip["samplers"]}
        times = {index: self._numbers(index) for index in inputs}
        end = max((each.max() for each in times.values()), default=0)
        for index, each in times.items():
            self._overwrite(index, (np.rint(each * frames[-1] / (end or 1)) - frames[0]) / rate)

    def remove_idle_weights(self) -> None:
        """The exporter keys the shape keys that modifiers made it drop, which is not valid."""

        def is_idle(target: dict[str, Any]) -> bool:
            mesh = self._tree["nodes"][target["node"]].get("mesh")
            has_targets = mesh is not None and "weights" in self._tree["meshes"][mesh]
            return target["path"] == "weights" and not has_targets

        channels = self._clip["channels"]
        channels[:] = [each for each in channels if not is_idle(each["target"])]
        if not channels:
            self._tree.pop("animations", None)

    def rest_at(self, node: int, scale: Floats) -> None:
        """Its scale in a viewer that does not play the clip."""
        self._tree["nodes"][node]["scale"] = scale.tolist()

    def name_scene(self, name: str) -> None:
        self._tree["scenes"][0]["name"] = self._clip["name"] = name

    def remove_flips(self) -> None:
        """Some players blend q and -q the long way round, which shows as a twitch."""
        for (_, path), sampler in self._samplers.items():
            if path == "rotation":
                turns = self._numbers(sampler["output"])
                self._overwrite(sampler["output"], matrices.without_flips(turns, turns[0]))

    def scale_all(self, name: str, factor: float) -> None:
        """Hang everything from one scaled node."""
        nodes, scene = self._tree["nodes"], self._tree["scenes"][self._tree.get("scene", 0)]
        nodes.append({"name": name, "scale": [factor] * 3, "children": scene["nodes"]})
        scene["nodes"] = [len(nodes) - 1]

    def write(self, path: Path) -> None:
        """As a .glb, or as a .gltf that holds its own data."""
        as_text = path.suffix.lower() == ".gltf"
        if self._buffer:
            self._tree["buffers"] = [buffer := dict[str, Any](byteLength=len(self._buffer))]
            if as_text:
                encoded = base64.b64encode(self._buffer).decode()
                buffer["uri"] = f"data:application/octet-stream;base64,{encoded}"
        if as_text:
            path.write_text(json.dumps(self._tree, indent=1), encoding="utf-8")
            return
        text = json.dumps(self._tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        if self._buffer:
            chunks += struct.pack("<I4s", len(self._buffer), b"BIN\0") + self._buffer
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)

    def _place(self, index: int) -> slice:
        accessor = self._tree["accessors"][index]
        view = self._tree["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return slice(start, start + 4 * accessor["count"] * _WIDTHS[accessor["type"]])

    def _numbers(self, index: int) -> Floats:
        stored = np.frombuffer(self._buffer[self._place(index)], "<f4")
        return stored.reshape(self._tree["accessors"][index]["count"], -1).astype(float)

    def _overwrite(self, index: int, values: Floats) -> None:
        stored = values.astype("<f4")
        self._buffer[self._place(index)] = stored.tobytes()
        self._tree["accessors"][index].update(
            min=stored.min(axis=0).tolist(), max=stored.max(axis=0).tolist()
        )

    def _store(self, values: Floats) -> int:
        """Add (count, width) numbers, and return their accessor."""
        views, accessors = (self._tree.setdefault(key, []) for key in ("bufferViews", "accessors"))
        accessor = {"componentType": _FLOAT, "count": len(values), "type": _TYPES[values.shape[1]]}
        accessors.append({"bufferView": len(views), **accessor})
        views.append({"buffer": 0, "byteOffset": len(self._buffer), "byteLength": 4 * values.size})
        self._buffer += bytes(4 * values.size)
        self._overwrite(len(accessors) - 1, values)
        return len(accessors) - 1

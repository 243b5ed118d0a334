"""Replace channels of the clip in a .glb file that has been written."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ...solver.algebra.arrays import Floats

_FLOAT = 5126
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_UNMOVED = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Glb:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self._tree: dict[str, Any] = json.loads(data[20 : 20 + size])
        self._buffer = bytearray(data[28 + size :])

    @property
    def seconds(self) -> tuple[float, float] | None:
        """When the clip starts and ends, if there is one."""
        clips = self._tree.get("animations", [])
        times = [
            self._tree["accessors"][each["input"]] for clip in clips for each in clip["samplers"]
        ]
        if not times:
            return None
        return min(each["min"][0] for each in times), max(each["max"][0] for each in times)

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

    def first_value(self, node: int, path: str) -> Floats:
        sampler = self._sampler(node, path)
        if sampler is None:
            return np.array(self._tree["nodes"][node].get(path, _UNMOVED[path]), float)
        accessor = self._tree["accessors"][sampler["output"]]
        view = self._tree["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return np.array(struct.unpack_from(f"<{len(_UNMOVED[path])}f", self._buffer, start))

    def set_keys(self, node: int, seconds: Floats, channels: dict[str, Floats]) -> None:
        times = self._store(seconds[:, None])
        for path, values in channels.items():
            sampler = self._sampler(node, path)
            if sampler is None:  # The exporter drops what looks still on whole frames.
                clip, sampler = self._tree["animations"][0], {}
                target = {"node": node, "path": path}
                clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
                clip["samplers"].append(sampler)
            sampler.update(input=times, output=self._store(values), interpolation="LINEAR")

    def write(self, path: Path) -> None:
        self._tree["buffers"][0]["byteLength"] = len(self._buffer)
        text = json.dumps(self._tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self._buffer), b"BIN\0") + self._buffer
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)

    def _sampler(self, node: int, path: str) -> dict[str, Any] | None:
        clip = self._tree["animations"][0]
        for channel in clip["channels"]:
            if (channel["target"].get("node"), channel["target"]["path"]) == (node, path):
                return clip["samplers"][channel["sampler"]]
        return None

    def _store(self, values: Floats) -> int:
        """Add (count, width) numbers, and return their accessor."""
        stored = values.astype("<f4")
        views, accessors = self._tree["bufferViews"], self._tree["accessors"]
        views.append({"buffer": 0, "byteOffset": len(self._buffer), "byteLength": stored.nbytes})
        self._buffer += stored.tobytes()
        accessors.append(
            {
                "bufferView": len(views) - 1,
                "componentType": _FLOAT,
                "count": len(stored),
                "type": _TYPES[stored.shape[1]],
                "min": stored.min(axis=0).tolist(),
                "max": stored.max(axis=0).tolist(),
            }
        )
        return len(accessors) - 1

"""Play a .glb as its specification says, with nothing of Blender's or Tumble's."""

import json
import struct

import numpy as np

_KINDS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


class Player:
    def __init__(self, path):
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self.tree, self._buffer = json.loads(data[20 : 20 + size]), data[28 + size :]
        self.nodes = self.tree["nodes"]
        self.clips = {clip["name"]: clip for clip in self.tree.get("animations", ())}
        self.parents = {c: i for i, node in enumerate(self.nodes) for c in node.get("children", ())}
        self.meshes = {node["name"]: i for i, node in enumerate(self.nodes) if "mesh" in node}
        joints = [joint for skin in self.tree.get("skins", ()) for joint in skin["joints"]]
        self.joints = {self.nodes[joint]["name"]: joint for joint in joints}

    def parent_of(self, node):
        return self.nodes[self.parents[node]]["name"]

    def roots(self):
        joints = self.joints.values()
        return [name for name, joint in self.joints.items() if self.parents[joint] not in joints]

    def seconds(self, clip):
        return max(self._read(each["input"]).max() for each in self.clips[clip]["samplers"])

    def seek(self, clip, time):
        self._state = [dict(node) for node in self.nodes]
        for channel in self.clips[clip]["channels"] if clip else ():
            sampler, target = self.clips[clip]["samplers"][channel["sampler"]], channel["target"]
            times = self._read(sampler["input"])[:, 0]
            keys = self._read(sampler["output"]).reshape(len(times), -1)
            self._state[target["node"]][target["path"]] = [
                np.interp(time, times, k) for k in keys.T
            ]
        self._worlds = {}

    def world(self, node):
        """With Z up."""
        if node not in self._worlds:
            own, local = self._state[node], np.eye(4)
            turn = np.array(own.get("rotation", (0, 0, 0, 1)))
            *axis, w = turn / np.linalg.norm(turn)
            cross = np.cross(np.eye(3), axis)
            local[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * own.get("scale", 1)
            local[:3, 3] = own.get("translation", 0)
            above = self.world(self.parents[node]) if node in self.parents else _Z_UP
            self._worlds[node] = above @ local
        return self._worlds[node]

    def points(self, name):
        index = self.meshes[name]
        node = self._state[index]
        mesh, found = self.tree["meshes"][node["mesh"]], []
        for primitive in mesh["primitives"]:
            own = {key: self._read(value) for key, value in primitive["attributes"].items()}
            points, weights = own["POSITION"], node.get("weights", mesh.get("weights", ()))
            for weight, target in zip(weights, primitive.get("targets", ()), strict=True):
                points = points + weight * self._read(target["POSITION"])
            moves = self._skinning(node["skin"], own) if "skin" in node else self.world(index)
            found.append((moves[..., :3, :3] @ points[..., None])[..., 0] + moves[..., :3, 3])
        return np.concatenate(found)

    def _skinning(self, index, own):
        skin = self.tree["skins"][index]
        binds = self._read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        moves = np.array([self.world(joint) for joint in skin["joints"]]) @ binds
        joints, weights = (
            np.hstack([own[key] for key in sorted(own) if key.startswith(kind)])
            for kind in ("JOINTS", "WEIGHTS")
        )
        return np.einsum("vk,vkij->vij", weights, moves[joints.astype(int)])

    def _read(self, index):
        own = self.tree["accessors"][index]
        width = _WIDTHS[own["type"]]
        values = np.zeros((own["count"], width))
        if "bufferView" in own:
            values[:] = self._view(own, own["componentType"], values.size).reshape(-1, width)
        if sparse := own.get("sparse"):
            count, rows = sparse["count"], sparse["indices"]
            changed = self._view(sparse["values"], own["componentType"], count * width)
            values[self._view(rows, rows["componentType"], count)] = changed.reshape(-1, width)
        return values

    def _view(self, user, kind, count):
        start = self.tree["bufferViews"][user["bufferView"]].get("byteOffset", 0)
        return np.frombuffer(self._buffer, _KINDS[kind], count, start + user.get("byteOffset", 0))

"""Give an FBX file one take for each clip, made from the take of one frame that it has."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress, count
from typing import Any

import numpy as np

from ...solver.algebra.arrays import Floats
from ..blender import matrices
from ..blender.rotation_modes import rotation_matrices, rotation_values
from .fbx_tree import FbxTree, find, name_of
from .games.channels import Channels, compact

_KINDS = (b"AnimationStack", b"AnimationLayer", b"AnimationCurveNode", b"AnimationCurve")
_TRANSFORM = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")

Address = tuple[str, str, str]
"""An object's name, a bone's or none, and the name of a property or a shape key."""


def replace_takes(file: FbxTree, clips: list[Channels]) -> None:
    template = _Template(file)
    for clip in clips:
        template.add_take(clip)
    counts = Counter(each.id for each in find(file.root, b"Objects", None))
    for kind in find(file.root, b"Definitions", b"ObjectType"):
        if kind.props[0] in _KINDS:
            find(kind, b"Count")[0].props[0] = counts[kind.props[0]]
    for total in find(file.root, b"Definitions", b"Count"):
        kinds = find(file.root, b"Definitions", b"ObjectType", b"Count")
        total.props[0] = sum(each.props[0] for each in kinds)


class _Template:
    """The file's own take, which is taken out of it. It has a curve for all that can move."""

    def __init__(self, file: FbxTree) -> None:
        self._elements = file.objects
        (self._objects,), (self._links,), (self._takes,) = (
            find(file.root, name) for name in (b"Objects", b"Connections", b"Takes")
        )
        self._above, self._below = defaultdict(list), defaultdict(list)
        for link in self._links.elems:
            self._above[link.props[1]].append(link)
            self._below[link.props[2]].append(link)
        own = {key: each for key, each in file.objects.items() if each.id in _KINDS}
        self._stack, self._layer = (find(self._objects, kind)[0] for kind in _KINDS[:2])
        (self._take,) = find(self._takes, b"Take")
        self._nodes = defaultdict(list)
        for node in find(self._objects, b"AnimationCurveNode"):
            (link,) = (each for each in self._above[node.props[0]] if each.props[0] == b"OP")
            self._nodes[self._address(link)].append((node, link))
        self._takes.elems.remove(self._take)
        self._objects.elems[:] = [each for each in self._objects.elems if each.props[0] not in own]
        self._links.elems[:] = [each for each in self._links.elems if each.props[1] not in own]
        self._keys = (key for key in count(1_000_000) if key not in file.objects)

    def add_take(self, clip: Channels) -> None:
        name, end = clip.name.encode(), int(_ticks(clip.seconds)[-1])
        stack, layer = self._add(self._stack), self._add(self._layer)
        for each in (stack, layer):
            each.props[1] = name + b"\0" + each.props[1].partition(b"\0")[2]
        for each in find(stack, b"Properties70", b"P"):
            each.props[4] = end if each.props[0].endswith(b"Stop") else 0
        self._takes.elems.append(take := _copy(self._take))
        take.props[0], find(take, b"FileName")[0].props[0] = name, name + b".tak"
        for span in (each for each in take.elems if b"Time" in each.id):
            span.props[:] = 0, end
        (plain,) = self._above[self._layer.props[0]]
        self._link(plain, layer, stack.props[0])
        for address, sampled in self._channels(clip):
            seconds, values = compact(clip.seconds, sampled)
            for template, link in self._nodes[address]:
                self._link(plain, node := self._add(template), layer.props[0])
                self._link(link, node, link.props[2])
                for inner, column in zip(self._curve_links(template), values.T, strict=True):
                    self._link(inner, curve := self._add(self._source(inner)), node.props[0])
                    find(curve, b"KeyTime")[0].props[0] = _ticks(seconds)
                    find(curve, b"KeyValueFloat")[0].props[0] = column.astype(np.float32)
                    find(curve, b"KeyAttrRefCount")[0].props[0] = np.array([len(column)], np.int32)

    def _channels(self, clip: Channels) -> Iterator[tuple[Address, Floats]]:
        for node, move in clip.moves.items():
            owner = (node.rig.name, node.name) if node.rig else (node.name, "")
            addresses = [(*owner, name) for name in _TRANSFORM]
            place, angles = self._rest(addresses[0]), np.radians(self._rest(addresses[1]))
            rest = matrices.compose(rotation_matrices("XYZ", angles), place)
            places, rotations, scales = move.in_file(rest, np.eye(3))
            three = places, np.degrees(rotation_values("XYZ", rotations, angles)), scales
            yield from compress(zip(addresses, three, strict=True), clip.keyed[node])
        for node, values in clip.shapes.items():
            for name, column in zip(node.mesh.shapes if node.mesh else (), values.T, strict=True):
                yield (node.name, "shape", name), 100 * column[:, None]

    def _rest(self, address: Address) -> Floats:
        curves = map(self._source, self._curve_links(self._nodes[address][0][0]))
        return np.array([find(curve, b"KeyValueFloat")[0].props[0][0] for curve in curves])

    def _curve_links(self, node: Any) -> list[Any]:
        """In the order X, Y, Z."""
        return sorted(self._below[node.props[0]], key=lambda link: link.props[3])

    def _source(self, link: Any) -> Any:
        return self._elements[link.props[1]]

    def _address(self, link: Any) -> Address:
        """A shape key has two curves: one on its channel, and one on its mesh."""
        target, name = self._elements[link.props[2]], link.props[3].decode()
        owner = target
        while owner.id != b"Model" or owner.props[2] == b"LimbNode":
            above = (self._elements[each.props[2]] for each in self._above[owner.props[0]])
            owner = next(each for each in above if owner.id != b"Model" or each.id == b"Model")
        if target.id == b"Model":
            return name_of(owner), "" if owner is target else name_of(target), name
        return name_of(owner), "shape", name_of(target) if target.id == b"Deformer" else name

    def _add(self, template: Any) -> Any:
        self._objects.elems.append(element := _copy(template))
        element.props[0] = next(self._keys)
        return element

    def _link(self, like: Any, source: Any, target: int) -> None:
        self._links.elems.append(link := _copy(like))
        link.props[1:3] = source.props[0], target


def _ticks(seconds: Floats) -> Any:
    from io_scene_fbx import fbx_utils

    return np.rint(seconds * fbx_utils.FBX_KTIME).astype(np.int64)


def _copy(element: Any) -> Any:
    return element._replace(props=list(element.props), elems=list(map(_copy, element.elems)))

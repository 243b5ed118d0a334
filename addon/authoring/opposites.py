"""Find each bone's opposite, and the plane between them. Places are those of the rest pose."""

import re
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...solver.algebra.arrays import Floats
from ..basics import matrices
from ..properties.access import tumble_of
from ..properties.mapping import LIMBS

_NEAR = 0.01
"""How far from its mirror image a bone may be, as a share of the skeleton's size."""
_MOST_PLANES = 200
_SIDE_WORDS = {"Left": "Right", "left": "right", "LEFT": "RIGHT", "左": "右", "L": "R", "l": "r"}
_SIDE_MARK = re.compile(
    r"Left|Right|left|right|LEFT|RIGHT|左|右"
    r"|(?<![A-Za-z])[LRlr](?![A-Za-z])"  # J_Bip_L_Hand
    r"|(?<![A-Za-z])[LRlr](?=[A-Z])"  # lShin
    r"|(?<=[a-z0-9])[LR](?![a-z])"  # ShinL
)
_FLIPPED = _SIDE_WORDS | {right: left for left, right in _SIDE_WORDS.items()}


def _flipped_names(name: str) -> Iterator[tuple[str, bool]]:
    """What the opposite might be called, and whether this bone would then be the left one."""
    blenders = bpy.utils.flip_name(name)
    found = [
        (name[: mark.start()] + _FLIPPED[mark[0]] + name[mark.end() :], mark[0] in _SIDE_WORDS)
        for mark in _SIDE_MARK.finditer(name)
    ]
    yield from sorted(found, key=lambda each: each[0] != blenders)
    yield blenders, name.lower() < blenders.lower()


class Opposites:
    """Bones are paired by the mapping, then by name, and the rest by position."""

    def __init__(self, armature: Any) -> None:
        self._bones = bones = armature.data.bones
        self._heads = {bone.name: np.array(bone.head_local) for bone in bones}
        self._places = np.array(list(self._heads.values()))
        self._near = _NEAR * float(np.linalg.norm(np.ptp(self._places, axis=0)))
        self._pairs: dict[str, str] = {}
        self._lefts: set[str] = set()
        mapping = tumble_of(armature).ragdoll.mapping
        for limb in LIMBS:
            self._pair(getattr(mapping, f"{limb}_l"), getattr(mapping, f"{limb}_r"))
        for name in self._heads:
            for other, is_left in _flipped_names(name):
                self._pair(*((name, other) if is_left else (other, name)))
        self.normal, self._distance = self._plane_of_pairs() or self._plane_of_places()
        """The plane's normal, which points to the left side."""

    def of(self, name: str) -> str | None:
        if name in self._pairs:
            return self._pairs[name]
        height = self._height(name)
        if abs(height) < self._near:
            return None
        bone, image = self._bones[name], self._heads[name] - 2 * height * self.normal
        near = np.flatnonzero(np.linalg.norm(self._places - image, axis=1) < self._near)
        free = [self._bones[int(index)] for index in near]
        free = [other for other in free if other.name not in self._pairs and other != bone]

        def unlikeness(other: Any) -> tuple[float, ...]:
            """Helper bones often share a head with the limb that they help."""
            return (
                abs(len(other.parent_recursive) - len(bone.parent_recursive)),
                abs(len(other.children) - len(bone.children)),
                other.use_deform != bone.use_deform,
                np.linalg.norm(self._heads[other.name] - image) + abs(other.length - bone.length),
            )

        return min(free, key=unlikeness).name if free else None

    def is_left(self, name: str) -> bool:
        return name in self._lefts if name in self._pairs else self._height(name) > 0

    def _height(self, name: str) -> float:
        return float(self._heads[name] @ self.normal - self._distance)

    def _pair(self, left: str, right: str) -> None:
        if left != right and all(n in self._heads and n not in self._pairs for n in (left, right)):
            self._pairs |= {left: right, right: left}
            self._lefts.add(left)

    def _plane_of_pairs(self) -> tuple[Floats, float] | None:
        """The plane that most pairs agree on, since some limbs may be posed in the rest pose."""
        lefts = sorted(self._lefts)
        left = np.array([self._heads[name] for name in lefts]).reshape(-1, 3)
        right = np.array([self._heads[self._pairs[name]] for name in lefts]).reshape(-1, 3)
        apart = np.linalg.norm(left - right, axis=1) > self._near / 10
        if not apart.any():
            return None
        normals, middles = matrices.unit((left - right)[apart]), (left + right)[apart] / 2
        best = np.minimum(np.linalg.norm(normals[:, None] - normals, axis=2), 0.05).sum(1).argmin()
        return normals[best], float(np.median(middles @ normals[best]))

    def _plane_of_places(self) -> tuple[Floats, float]:
        """Try the plane between each two siblings, and keep the one that pairs most bones."""
        best, most = (np.array([1.0, 0.0, 0.0]), 0.0), 0
        places = self._places
        for one, other in list(self._twins())[:_MOST_PLANES]:
            normal = matrices.unit(one - other)
            # A figure that faces -Y has its left at +X.
            normal = normal * np.sign(normal[np.abs(normal).argmax()])
            distance = float((one + other) @ normal / 2)
            heights = places @ normal - distance
            images = places - 2 * heights[:, None] * normal
            gaps = np.linalg.norm(images[:, None] - places, axis=2).min(1)
            count = int((gaps < self._near).sum())
            if count > most:
                best, most = (normal, distance), count
        return best

    def _twins(self) -> Iterator[tuple[Floats, Floats]]:
        """The heads of bones that could be opposites: as deep in the tree, and as long."""
        levels: dict[int, list[Any]] = {}
        for bone in self._bones:
            levels.setdefault(len(bone.parent_recursive), []).append(bone)
        for _, level in sorted(levels.items()):
            for place, one in enumerate(level):
                for other in level[:place]:
                    heads = self._heads[one.name], self._heads[other.name]
                    alike = abs(one.length - other.length) < self._near
                    if alike and np.linalg.norm(heads[0] - heads[1]) > self._near:
                        yield heads

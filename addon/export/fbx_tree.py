"""An FBX file that has been written, as a tree of elements to edit."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...solver.algebra.arrays import Flags
from ..blender.matrices import HIDDEN_SCALE

_CONSTANT = 1 << 1


class FbxTree:
    def __init__(self, path: Path) -> None:
        from io_scene_fbx import parse_fbx  # The add-on may be off when Tumble loads.

        self.root, self._version = parse_fbx.parse(str(path))
        self.objects = {each.props[0]: each for each in find(self.root, b"Objects", None)}

    def start_at_zero(self) -> None:
        spans = [each for each in find(self.root, b"Takes", b"Take", None) if b"Time" in each.id]
        start = spans[0].props[0] if spans else 0
        for span in spans:
            span.props[:] = [time - start for time in span.props]
        for each in find(self.root, b"Objects", b"AnimationStack", b"Properties70", b"P"):
            if each.props[1] == b"KTime":
                each.props[4] -= start
        for times in find(self.root, b"Objects", b"AnimationCurve", b"KeyTime"):
            times.props[0] = np.maximum(np.array(times.props[0], np.int64) - start, 0)

    def hide(self, shown: dict[str, Flags]) -> None:
        """Scale these objects to a point, in one step. Their keys are evenly spaced."""
        sources = defaultdict(list)
        links = [each.props for each in find(self.root, b"Connections", b"C")]
        for _, source, target, *_ in links:
            sources[target].append(self.objects.get(source))
        for _, source, target, *name in links:
            if name != [b"Lcl Scaling"] or (model := self.objects[target]).props[2] == b"LimbNode":
                continue
            if (flags := shown.get(name_of(model))) is None:
                continue
            for curve in sources[source]:
                (values,), (kinds,) = (find(curve, n) for n in (b"KeyValueFloat", b"KeyAttrFlags"))
                count = len(values.props[0])
                frames = np.arange(count) * (len(flags) - 1) // max(count - 1, 1)
                factors = np.where(flags[frames], 1, HIDDEN_SCALE)
                values.props[0] = (values.props[0] * factors).astype(np.float32)
                kinds.props[0] = np.array([_CONSTANT], np.int32)

    def drop_repeated_keys(self) -> None:
        """The exporter keys everything on every frame. Of a run of equal keys, its ends will do."""
        for curve in find(self.root, b"Objects", b"AnimationCurve"):
            names = (b"KeyTime", b"KeyValueFloat", b"KeyAttrRefCount")
            (times,), (values,), (count,) = (find(curve, name) for name in names)
            changes = np.diff(values.props[0], prepend=np.nan, append=np.nan) != 0
            kept = changes[:-1] | changes[1:]
            for each in (times, values):
                each.props[0] = np.array(each.props[0])[kept]
            count.props[0] = np.array([kept.sum()], np.int32)

    def list_armatures_first(self) -> None:
        """Blender's importer passes over an armature if the one before it follows its own skin."""
        empties = {key for key, each in self.objects.items() if each.props[2] == b"Null"}
        for links in find(self.root, b"Connections"):
            links.elems.sort(key=lambda link: link.props[1] not in empties)

    def move(self, old: Path, new: Path) -> None:
        """The names of embedded textures hold the folder that the file was written in."""
        before, after = (os.fsencode(each) for each in (old, new))
        for kind in (b"Texture", b"Video"):
            for each in _descendants(find(self.root, b"Objects", kind)):
                for index, code in enumerate(each.props_type):
                    if chr(code) == "S":
                        each.props[index] = each.props[index].replace(before, after)

    def write(self, path: Path) -> None:
        from io_scene_fbx import data_types, encode_bin

        types = {code: name.lower() for name, code in vars(data_types).items() if type(code) is int}

        def encoded(element: Any) -> Any:
            result = encode_bin.FBXElem(element.id)
            for code, value in zip(element.props_type, element.props, strict=True):
                getattr(result, f"add_{types[code]}")(value)
            result.elems.extend(map(encoded, element.elems))
            return result

        encode_bin.write(str(path), encoded(self.root), self._version)


def find(element: Any, *names: bytes | None) -> list[Any]:
    """The elements at the end of a path of names, where None is any."""
    found = [element]
    for name in names:
        found = [each for parent in found for each in parent.elems if name in (None, each.id)]
    return found


def name_of(element: Any) -> str:
    return str(element.props[1].partition(b"\0")[0].decode())


def _descendants(elements: list[Any]) -> Iterator[Any]:
    for each in elements:
        yield each
        yield from _descendants(each.elems)

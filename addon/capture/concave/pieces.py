"""Objects' convex pieces: from the .blend, which keeps them as JSON, or else by cutting."""

import json
import time
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....solver import PhysicsError
from ....solver.algebra.arrays import Floats, Ints
from ....solver.compiling.launching import dll_advice
from ...blender.errors import ProblemLog, SceneError
from ...blender.geometry import Geometry, GeometryReader
from ...blender.object_types import has_geometry
from ...blender.scene_settings import plane_of
from ...blender.time_slicing import Steps, run_to_end
from ...properties.access import has_collider, is_simulated, is_water, tumble_of
from ..colliders.primitives import bounds
from ..evaluation import evaluate_scene
from ..nodes import Node
from ..pieces.modes import may_split
from ..pieces.reading import read_pieces
from ..problems import check_scene_size, check_triangles
from .decomposition import ConvexPiece, CutError, Cutter, has_coacd

_Result = TypeVar("_Result")
_FORMAT = 2
"""In format 1, CoACD cut extruded outlines too."""
_USUAL_SECONDS = 5.0
_MOST_KEPT = 256


class MeshSignature(NamedTuple):
    """Not a hash, since modifiers round differently from one machine or Blender to the next."""

    values: Floats
    slack: Floats

    def matches(self, values: Floats) -> bool:
        alike = values.shape == self.values.shape
        return alike and bool((np.abs(values - self.values) <= self.slack).all())


def _mesh_signature(points: Floats, triangles: Ints, tolerance: float, most: int) -> MeshSignature:
    middle, half = bounds(points)
    size = half.max()
    standard = (points - middle) / size
    rounding = 3e-7 * (1 + np.abs(middle).max() / size)
    # Each vertex has its own weights, so moving any one shows in these sums.
    sums = (np.cos(np.outer((1.0, 2.3), np.arange(len(points)))) @ standard).ravel()
    # Areas tell of faces that have changed, but hardly of how a quad is split.
    a, b, c = standard[triangles].swapaxes(0, 1)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    faces = (areas.sum(), *(areas @ (a + b + c) / 3))
    groups = (
        ((_FORMAT, len(points), len(triangles), most, tolerance), 1e-7),
        ((*middle, size), 4 * rounding * size),
        (sums, 4 * rounding * np.sqrt(len(points))),
        (faces, 1e-3 * areas.sum()),
    )
    return MeshSignature(
        np.concatenate([values for values, _ in groups]),
        np.concatenate([np.full(len(values), slack) for values, slack in groups]),
    )


def _save_pieces(obj: Object, signature: MeshSignature, pieces: list[ConvexPiece]) -> None:
    rows = [[piece.fill, *piece.points.ravel().tolist()] for piece in pieces]
    short = [[float(f"{number:.8g}") for number in row] for row in rows]
    text = json.dumps([signature.values.tolist(), *short], separators=(",", ":"))
    if may_split(obj):  # It has a line for each of its meshes.
        lines = dict.fromkeys([*tumble_of(obj).concave.pieces.splitlines(), text])
        text = "\n".join(list(lines)[-_MOST_KEPT:])
    if tumble_of(obj).concave.pieces != text:
        tumble_of(obj).concave.pieces = text


def _load_pieces(obj: Object, signature: MeshSignature) -> list[ConvexPiece] | None:
    """The object's pieces, unless they are of another mesh or other settings."""
    saved = filter(None, map(_parse_pieces, tumble_of(obj).concave.pieces.splitlines()))
    return next((pieces for values, pieces in saved if signature.matches(values)), None)


def _find_pieces(obj: Object, signature: MeshSignature) -> list[ConvexPiece] | None:
    """The same, or else those of any object in the file with an equal mesh."""
    for holder in (obj, *bpy.data.objects):
        if (pieces := _load_pieces(holder, signature)) is not None:
            return pieces
    return None


@lru_cache(maxsize=_MOST_KEPT)
def _parse_pieces(text: str) -> tuple[Floats, list[ConvexPiece]] | None:
    """Damaged text counts as none."""
    try:
        values, *rows = (np.array(row, float) for row in json.loads(text))
        pieces = [ConvexPiece(row[1:].reshape(-1, 3), float(row[0])) for row in rows]
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError):
        return None
    finite = all(np.isfinite(row).all() for row in rows)
    solid = all(len(piece.points) >= 4 and piece.fill > 0 for piece in pieces)
    return (values, pieces) if pieces and finite and solid else None


@dataclass(frozen=True)
class CutRequest:
    """One mesh with one set of settings, however many objects share them."""

    geometry: Geometry = field(compare=False)
    digest: bytes
    tolerance: float
    most: int

    @cached_property
    def signature(self) -> MeshSignature:
        mesh = self.geometry
        return _mesh_signature(mesh.points, mesh.triangles, self.tolerance, self.most)

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(self.geometry.points, self.geometry.triangles, self.tolerance, self.most)

    def saved(self, obj: Object) -> list[ConvexPiece] | None:
        """Those of format 1 serve wherever CoACD would cut it today."""
        if (pieces := _find_pieces(obj, self.signature)) is not None:
            return pieces
        older = self.signature._replace(values=np.append(1, self.signature.values[1:]))
        pieces = _find_pieces(obj, older)
        return pieces if pieces and self.cutter.needs_coacd else None

    def steps(self, obj: Object) -> Steps[list[ConvexPiece]]:
        """Yield while cutting. The pieces are left on the object, and a convex mesh has none."""
        pieces = self.saved(obj)
        if pieces is None:
            pieces = yield from self._cut(obj)
        if not pieces:
            return []
        _save_pieces(obj, self.signature, pieces)
        # As they were saved, so that the next bake is the same as this one.
        return _load_pieces(obj, self.signature) or pieces

    def _cut(self, obj: Object) -> Steps[list[ConvexPiece]]:
        try:
            if self.cutter.needs_coacd and not has_coacd():
                raise SceneError(
                    f'"{obj.name}" is Concave, and cutting it into pieces needs the coacd library, '
                    "which is not installed. Install the Tumble zip for your platform (or pip "
                    "install coacd), or choose another shape",
                    obj,
                )
            return (yield from self.cutter.cut())
        except (CutError, PhysicsError) as error:
            advice = dll_advice(str(error)) or "Clean up its mesh, or choose another shape"
            raise SceneError(
                f'"{obj.name}" could not be cut into convex pieces ({error}). {advice}', obj
            ) from None


@lru_cache(maxsize=8)
def _first_equal(request: CutRequest) -> CutRequest:
    """It has worked out its signature, and perhaps much more."""
    return request


def can_be_cut(geometry: Geometry) -> bool:
    return bool(len(geometry.triangles) and np.ptp(geometry.points, axis=0).any())


def cut_request(obj: Object, geometry: Geometry) -> CutRequest:
    settings = tumble_of(obj).concave
    tolerance, most = settings.tolerance / 100, settings.max_pieces
    return _first_equal(CutRequest(geometry, geometry.digest, tolerance, most))


def pieces_for(obj: Object, geometry: Geometry, *, may_cut: bool) -> list[ConvexPiece]:
    """Without `may_cut` nothing is written, and an uncut mesh is one piece of the right mass."""
    request = cut_request(obj, geometry)
    if may_cut:
        return _with_progress(request.steps(obj))
    return request.saved(obj) or request.cutter.stand_in


def guessed_share(seconds: float) -> float:
    """Of a cut that has run so long. CoACD does not say how much is left."""
    return seconds / (seconds + _USUAL_SECONDS)


def _with_progress(steps: Generator[Any, None, _Result]) -> _Result:
    """Run to the end, with a count at the mouse pointer if that takes any time."""
    manager: Any = bpy.context.window_manager
    began = None
    try:
        while True:
            next(steps)
            if began is None:
                began = time.perf_counter()
                manager.progress_begin(0, 1)
            manager.progress_update(guessed_share(time.perf_counter() - began))
    except StopIteration as end:
        return end.value
    finally:
        steps.close()
        if began is not None:
            manager.progress_end()


class CutProgress(NamedTuple):
    name: str
    """Of the object that is being cut."""
    done: int
    total: int


def is_concave(obj: Object) -> bool:
    return has_collider(obj) and has_geometry(obj) and tumble_of(obj).collider.shape == "CONCAVE"


def needs_pieces(obj: Object) -> bool:
    """Whether it is concave, and simulated or water. Other scenery collides as its mesh."""
    return is_concave(obj) and any(
        is_simulated(node.obj) or is_water(node.obj) for node in Node(obj).lineage()
    )


def cut_steps(
    scene: Scene, objects: Iterable[Object] | None = None
) -> Generator[CutProgress, None, dict[str, int]]:
    """`cut_concave`, yielding while it waits. Stopping early keeps what is finished."""
    chosen = [obj for obj in (scene.objects if objects is None else objects) if needs_pieces(obj)]
    if not chosen or plane_of(scene):  # An outline is split as it is read.
        return {}
    check_scene_size(scene)
    with evaluate_scene(scene, chosen) as depsgraph:
        split = run_to_end(read_pieces(scene, chosen, ProblemLog()))
        check_triangles(whole := [obj for obj in chosen if obj not in split], depsgraph)
        reader = GeometryReader(depsgraph)
        meshes = dict.fromkeys((obj, reader.read(obj)) for obj in whole)
    for obj, own in split.items():
        meshes |= dict.fromkeys((obj, each.geometry) for each in own.by_key.values())
    counts = dict.fromkeys((obj.name for obj in chosen), 1)
    for done, (obj, geometry) in enumerate(meshes):
        if not can_be_cut(geometry):
            continue
        steps = cut_request(obj, geometry).steps(obj)
        try:
            while True:
                next(steps)
                yield CutProgress(obj.name, done, len(meshes))
        except StopIteration as end:
            counts[obj.name] = max(len(end.value), counts[obj.name])
        finally:
            steps.close()
    return counts


def cut_concave(scene: Scene, objects: Iterable[Object] | None = None) -> dict[str, int]:
    """Cut the scene's concave bodies, or only `objects`, and return each one's count by name.

    A bake does this itself. Pieces that are up to date are kept.
    """
    return _with_progress(cut_steps(scene, objects))

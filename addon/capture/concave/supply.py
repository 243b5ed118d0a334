"""Get an object's pieces: from the file if they are there, and otherwise by cutting."""

import time
from collections.abc import Generator
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Object

from ....solver import PhysicsError
from ....solver.compiling.launching import dll_advice
from ...basics.errors import SceneError
from ...properties.access import tumble_of
from ...reading.geometry import Geometry
from . import library, store
from .cutting import Cutter, Piece

_Result = TypeVar("_Result")
_USUAL_SECONDS = 5.0


class Order:
    """One mesh with one set of settings, however many objects share them."""

    def __init__(self, geometry: Geometry, tolerance: float, most: int) -> None:
        self._given = (geometry.points, geometry.triangles, tolerance, most)
        self.signature = store.signature_of(*self._given)

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(*self._given)

    @cached_property
    def stand_in(self) -> list[Piece]:
        return [] if self.cutter.is_convex else self.cutter.stand_in()

    def steps(self, obj: Object) -> Generator[None, None, list[Piece]]:
        """Yield while cutting. The pieces are left on the object, and a convex mesh has none."""
        pieces = store.find(obj, self.signature)
        if pieces is None:
            pieces = yield from self._cut(obj)
        if not pieces:
            return []
        store.save(obj, self.signature, pieces)
        # As they were saved, so that the next bake is the same as this one.
        return store.load(obj, self.signature) or pieces

    def _cut(self, obj: Object) -> Generator[None, None, list[Piece]]:
        try:
            if self.cutter.needs_library and not library.is_installed():
                raise SceneError(
                    f'"{obj.name}" is Concave, and cutting it into pieces needs the coacd library, '
                    "which is not installed. Install the Tumble zip for your platform (or pip "
                    "install coacd), or choose another shape"
                )
            return (yield from self.cutter.cut())
        except (library.CutError, PhysicsError) as error:
            advice = dll_advice(str(error)) or "Clean up its mesh, or choose another shape"
            raise SceneError(
                f'"{obj.name}" could not be cut into convex pieces ({error}). {advice}'
            ) from None


class _Keyed:
    """Makes equal geometry equal as a key."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry

    def __hash__(self) -> int:
        return hash(self.geometry.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and other.geometry.digest == self.geometry.digest


@lru_cache(maxsize=8)
def _order(key: _Keyed, tolerance: float, most: int) -> Order:
    return Order(key.geometry, tolerance, most)


def can_be_cut(geometry: Geometry) -> bool:
    return bool(len(geometry.triangles) and np.ptp(geometry.points, axis=0).any())


def order_for(obj: Object, geometry: Geometry) -> Order:
    settings = tumble_of(obj).concave
    return _order(_Keyed(geometry), settings.tolerance / 100, settings.max_pieces)


def pieces_for(obj: Object, geometry: Geometry, *, may_cut: bool) -> list[Piece]:
    """Without `may_cut` nothing is written, and an uncut mesh is one piece of the right mass."""
    order = order_for(obj, geometry)
    if may_cut:
        return with_progress(order.steps(obj))
    return store.find(obj, order.signature) or order.stand_in


def guessed_share(seconds: float) -> float:
    """Of a cut that has run so long. The library does not say how much is left."""
    return seconds / (seconds + _USUAL_SECONDS)


def with_progress(steps: Generator[Any, None, _Result]) -> _Result:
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

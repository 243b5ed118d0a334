"""A scene's wireframes, kept up to date in small steps so that no redraw waits long."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ..blender.actions import animated_paths
from ..blender.dependencies import Dependencies
from ..capture.colliders.deforming import is_mesh
from ..capture.colliders.shapes import ShapeCache
from ..capture.nodes import Node
from ..properties.access import has_collider, is_active, tumble_of
from .drawables import Drawable, Fingerprint, common_settings, drawables_of, fingerprint_of
from .frame_capture import CharacterSizes, FrameCapture
from .wireframes import LineBuffers, Wireframe, read_ids

_FEW = 30
"""So many edited drawables are looked at on every redraw."""
_REST = 15
"""After a scan of the whole scene, wait this many times as long as it took."""
_QUICK = 0.04
"""In seconds. Slower work waits until the artist pauses."""
_PAUSE = 0.3


@dataclass
class _Entry:
    wireframe: Wireframe = field(default_factory=Wireframe)
    fingerprint: Fingerprint | None = None
    changed: bool = True
    reshaped: bool = False
    keyed: bool = False
    deforms: bool = False
    seconds: float = 0.0
    """That it took to build."""

    def compare(self, now: Fingerprint) -> None:
        if self.fingerprint is None or not now.matches(self.fingerprint):
            self.fingerprint, self.changed = now, True


class DrawCache:
    """It holds no Blender data."""

    def __init__(self) -> None:
        self.entries: dict[Drawable, _Entry] = {}
        self.buffers = LineBuffers([], np.zeros(0, np.int32))
        self.stale = True
        """Whether anything in the scene may have changed."""
        self._edited: set[int] = set()
        self._reshaped: set[int] = set()
        self._users: dict[int, list[Drawable]] = {}
        self._shapes: ShapeCache = {}
        self._character_sizes: CharacterSizes = {}
        self._common: tuple[Any, ...] = ()
        self._frame, self._glue = math.nan, False
        self._next_scan = self._last_edit = -math.inf

    def note_edits(self, depsgraph: Any) -> None:
        self.stale = True
        if not self.entries:
            return
        self._last_edit = time.perf_counter()
        for update in depsgraph.updates:
            if (uid := update.id.original.session_uid) in self._users:
                self._edited.add(uid)
                if update.is_updated_geometry:
                    self._reshaped.add(uid)

    def wireframes_of(self, obj: Object) -> list[Wireframe]:
        return [self.entries[each].wireframe for each in self._users.get(obj.session_uid, ())]

    def refresh(
        self, scene: Scene, depsgraph: Depsgraph, seconds: float = math.inf, playing: bool = False
    ) -> bool:
        """Work for about that long, and say whether all is done."""
        began, patient = time.perf_counter(), seconds == math.inf
        glue = tumble_of(scene).overlay.show_glue
        scans = patient or (self.stale and began >= self._next_scan) or glue != self._glue
        if not self.entries and not scans:
            return not self.stale
        ids = read_ids(scene)
        scans = scans or not np.array_equal(ids, self.buffers.ids)
        self._note_frame(scene, began)
        edited = {drawable for uid in self._edited for drawable in self._users.get(uid, ())}
        edited = edited if len(edited) <= _FEW else set()
        self._edited.clear()
        due = self._due(began, patient=patient, playing=playing)
        if scans or edited or due:
            capture = FrameCapture(scene, depsgraph, self._shapes, self._character_sizes)
            by_id = dict(zip(ids.tolist(), scene.objects, strict=True))
            moved = scans and self._list_drawables(scene, ids)
            for drawable in self.entries if scans else edited:
                self.entries[drawable].compare(fingerprint_of(capture, drawable, by_id))
            if scans:
                now = time.perf_counter()
                self._next_scan = now + (now - began) * _REST * (4 if playing else 1)
                self.stale, self._glue = False, glue
            due = self._due(began, patient=patient, playing=playing)
            capture.skips_props = not patient and not playing and began <= self._last_edit + _PAUSE
            self._rebuild(capture, due, by_id, time.perf_counter() + seconds)
            if moved or due:
                self.buffers = LineBuffers(
                    [entry.wireframe for entry in self.entries.values()], ids
                )
        return not self.stale and not any(p.changed or p.reshaped for p in self.entries.values())

    def _note_frame(self, scene: Scene, now: float) -> None:
        for uid in self._reshaped:
            for drawable in self._users.get(uid, ()):
                self.entries[drawable].reshaped = True
        self._reshaped.clear()
        if scene.frame_current_final != self._frame:
            self._frame, self._last_edit = scene.frame_current_final, now
            for drawable, entry in self.entries.items():
                entry.changed |= entry.deforms
                if entry.keyed:
                    self._edited.add(drawable.objects[0])

    def _list_drawables(self, scene: Scene, ids: Any) -> bool:
        """Whether there are other drawables or objects than before."""
        before = self.entries
        self.entries = {each: before.get(each) or _Entry() for each in drawables_of(scene)}
        self._users = {}
        common = common_settings(scene)
        for drawable, entry in self.entries.items():
            entry.changed |= common != self._common
            for uid in (*drawable.objects, *drawable.related):
                self._users.setdefault(uid, []).append(drawable)
        self._common = common
        return before.keys() != self.entries.keys() or not np.array_equal(ids, self.buffers.ids)

    def _due(self, now: float, *, patient: bool, playing: bool) -> list[Drawable]:
        # A preview marks what it poses as reshaped on every frame.
        due = [s for s, p in self.entries.items() if p.changed or (p.reshaped and not playing)]
        if patient or now > self._last_edit + _PAUSE:
            return due
        due = [each for each in due if self.entries[each].changed or not each.is_ragdoll]
        if len(ragdolls := [each for each in due if each.is_ragdoll]) == 1 and not playing:
            return ragdolls
        quick = [each for each in due if self.entries[each].seconds < _QUICK]
        if sum(self.entries[each].seconds for each in quick) < _QUICK:
            return quick
        return [each for each in quick if not self.entries[each].seconds]

    def _rebuild(
        self, capture: FrameCapture, due: list[Drawable], by_id: dict[int, Object], until: float
    ) -> None:
        dependencies = Dependencies()
        for drawable in due:
            began, entry = time.perf_counter(), self.entries[drawable]
            objects = [by_id[uid] for uid in drawable.objects]
            try:
                with np.errstate(all="ignore"):
                    entry.wireframe = drawable.build(capture, objects)
            except (ValueError, LookupError, ArithmeticError):  # The check says what is wrong.
                entry.wireframe = Wireframe()
            entry.changed, entry.reshaped = False, capture.skips_props and drawable.is_ragdoll
            entry.keyed = any("tumble" in path for obj in objects for path in animated_paths(obj))
            entry.deforms = _is_scenery(objects[0]) and any(map(dependencies.may_deform, objects))
            entry.seconds = time.perf_counter() - began
            if began + entry.seconds > until:
                break
        if due:
            self._forget_unused_shapes()

    def _forget_unused_shapes(self) -> None:
        fits = (fit for entry in self.entries.values() for fit in entry.wireframe.fits.values())
        used = {id(fit.fitted.shape) for fit in fits}
        for key in [key for key, (fit, _) in self._shapes.items() if id(fit.shape) not in used]:
            del self._shapes[key]


def _is_scenery(obj: Object) -> bool:
    """Whether its collider follows its mesh."""
    return has_collider(obj) and not is_active(obj) and is_mesh(Node(obj))


draw_caches: dict[int, DrawCache] = {}
"""By the `session_uid` of their scene."""


def draw_cache_of(scene: Scene) -> DrawCache:
    if scene.session_uid not in draw_caches:
        draw_caches[scene.session_uid] = DrawCache()
    return draw_caches[scene.session_uid]

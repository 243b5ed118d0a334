"""A scene's sketches, kept up to date in small steps so that no redraw waits long."""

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
from .frame_capture import FrameCapture
from .wireframes import LineBuffers, Wireframe, read_ids

_FEW = 30
"""So many edited subjects are looked at on every redraw."""
_REST = 15
"""After a look at the whole scene, wait this many times as long as it took."""
_QUICK = 0.04
"""In seconds. Slower work waits until the artist pauses."""
_PAUSE = 0.3


@dataclass
class _Entry:
    sketch: Wireframe = field(default_factory=Wireframe)
    signature: Fingerprint | None = None
    changed: bool = True
    reshaped: bool = False
    keyed: bool = False
    deforms: bool = False
    seconds: float = 0.0
    """That it took to sketch."""


class DrawCache:
    """It holds no Blender data."""

    def __init__(self) -> None:
        self.pages: dict[Drawable, _Entry] = {}
        self.layout = LineBuffers([], np.zeros(0, np.int32))
        self.stale = True
        """Whether anything in the scene may have changed."""
        self._edited: set[int] = set()
        self._reshaped: set[int] = set()
        self._users: dict[int, list[Drawable]] = {}
        self._fits: ShapeCache = {}
        self._common: tuple[Any, ...] = ()
        self._frame, self._glue = math.nan, False
        self._next_look = self._last_edit = -math.inf

    def note_edits(self, depsgraph: Any) -> None:
        self.stale = True
        if not self.pages:
            return
        self._last_edit = time.perf_counter()
        for update in depsgraph.updates:
            if (uid := update.id.original.session_uid) in self._users:
                self._edited.add(uid)
                if update.is_updated_geometry:
                    self._reshaped.add(uid)

    def sketches_of(self, obj: Object) -> list[Wireframe]:
        return [self.pages[each].sketch for each in self._users.get(obj.session_uid, ())]

    def refresh(
        self,
        scene: Scene,
        depsgraph: Depsgraph,
        seconds: float = math.inf,
        *,
        playing: bool = False,
    ) -> bool:
        """Work for about that long, and say whether all is done."""
        began, patient = time.perf_counter(), seconds == math.inf
        glue = tumble_of(scene).overlay.show_glue
        look = patient or (self.stale and began >= self._next_look) or glue != self._glue
        if not self.pages and not look:
            return not self.stale
        ids = read_ids(scene)
        look = look or not np.array_equal(ids, self.layout.ids)
        self._note_frame(scene, began)
        edited = {subject for uid in self._edited for subject in self._users.get(uid, ())}
        edited = edited if len(edited) <= _FEW else set()
        self._edited.clear()
        due = self._due(began, patient=patient, playing=playing)
        if look or edited or due:
            drafter = FrameCapture(scene, depsgraph, self._fits)
            by_id = dict(zip(ids.tolist(), scene.objects, strict=True))
            moved = look and self._list(scene, ids)
            for subject in self.pages if look else edited:
                self._compare(drafter, subject, by_id)
            if look:
                now = time.perf_counter()
                self._next_look = now + (now - began) * _REST * (4 if playing else 1)
                self.stale, self._glue = False, glue
            due = self._due(began, patient=patient, playing=playing)
            drafter.is_hasty = not patient and not playing and began <= self._last_edit + _PAUSE
            self._sketch(drafter, due, by_id, time.perf_counter() + seconds)
            if moved or due:
                self.layout = LineBuffers([page.sketch for page in self.pages.values()], ids)
        return not self.stale and not any(p.changed or p.reshaped for p in self.pages.values())

    def _note_frame(self, scene: Scene, now: float) -> None:
        for uid in self._reshaped:
            for subject in self._users.get(uid, ()):
                self.pages[subject].reshaped = True
        self._reshaped.clear()
        if scene.frame_current_final != self._frame:
            self._frame, self._last_edit = scene.frame_current_final, now
            for subject, page in self.pages.items():
                page.changed |= page.deforms
                if page.keyed:
                    self._edited.add(subject.objects[0])

    def _list(self, scene: Scene, ids: Any) -> bool:
        """Whether there are other subjects or objects than before."""
        before = self.pages
        self.pages = {each: before.get(each) or _Entry() for each in drawables_of(scene)}
        self._users = {}
        common = common_settings(scene)
        for subject, page in self.pages.items():
            page.changed |= common != self._common
            for uid in (*subject.objects, *subject.related):
                self._users.setdefault(uid, []).append(subject)
        self._common = common
        return before.keys() != self.pages.keys() or not np.array_equal(ids, self.layout.ids)

    def _compare(self, drafter: FrameCapture, subject: Drawable, by_id: dict[int, Object]) -> None:
        page, now = self.pages[subject], fingerprint_of(drafter, subject, by_id)
        if page.signature is None or not now.matches(page.signature):
            page.signature, page.changed = now, True

    def _due(self, now: float, *, patient: bool, playing: bool) -> list[Drawable]:
        # A preview marks what it poses as reshaped on every frame.
        due = [s for s, p in self.pages.items() if p.changed or (p.reshaped and not playing)]
        if patient or now > self._last_edit + _PAUSE:
            return due
        due = [each for each in due if self.pages[each].changed or not each.has_hasty_form]
        if len(ragdolls := [each for each in due if each.has_hasty_form]) == 1 and not playing:
            return ragdolls
        quick = [each for each in due if self.pages[each].seconds < _QUICK]
        if sum(self.pages[each].seconds for each in quick) < _QUICK:
            return quick
        return [each for each in quick if not self.pages[each].seconds]

    def _sketch(
        self, drafter: FrameCapture, due: list[Drawable], by_id: dict[int, Object], until: float
    ) -> None:
        reliance = Dependencies()
        for subject in due:
            began, page = time.perf_counter(), self.pages[subject]
            objects = [by_id[uid] for uid in subject.objects]
            try:
                with np.errstate(all="ignore"):
                    page.sketch = subject.sketcher(drafter, objects)
            except (ValueError, LookupError, ArithmeticError):  # The check says what is wrong.
                page.sketch = Wireframe()
            page.changed, page.reshaped = False, drafter.is_hasty and subject.has_hasty_form
            page.keyed = any("tumble" in path for obj in objects for path in animated_paths(obj))
            page.deforms = _is_scenery(objects[0]) and any(map(reliance.may_deform, objects))
            page.seconds = time.perf_counter() - began
            if began + page.seconds > until:
                break
        if due:
            self._forget_unused_shapes()

    def _forget_unused_shapes(self) -> None:
        bulks = (bulk for page in self.pages.values() for bulk in page.sketch.bulks.values())
        used = {id(bulk.fit.shape) for bulk in bulks}
        for key in [key for key, (fit, _) in self._fits.items() if id(fit.shape) not in used]:
            del self._fits[key]


def _is_scenery(obj: Object) -> bool:
    """Whether its collider follows its mesh."""
    return has_collider(obj) and not is_active(obj) and is_mesh(Node(obj))


_caches: dict[int, DrawCache] = {}


def draw_cache_of(scene: Scene) -> DrawCache:
    if scene.session_uid not in _caches:
        _caches[scene.session_uid] = DrawCache()
    return _caches[scene.session_uid]


def note_edits(scene: Scene, depsgraph: Depsgraph) -> None:
    if album := _caches.get(scene.session_uid):
        album.note_edits(depsgraph)


def mark_all_stale() -> None:
    for album in _caches.values():
        album.stale = True


def forget_all() -> None:
    _caches.clear()

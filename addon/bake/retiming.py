"""What the writing of a bake does besides, when that is a retime."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...solver import Recording
from ..blender import actions, matrices
from ..blender.fcurves import fill_curves
from ..blender.time_map import TimeMap
from ..blender.time_slicing import Steps
from ..capture.nodes import Node
from ..capture.shot_builder import ShotBuilder
from ..properties.access import tumble_of
from .artist_state import retimed
from .artist_state.ownership import baked_objects, is_retimed_copy
from .keyframes import KeysByNode, TransformKeys
from .locks import shown_bodies
from .markers import remove_markers


@dataclass
class Retime:
    times: TimeMap
    events: str
    """Those of the take at its own speed, packed."""
    motions: dict[str, str]
    """The take's digests, by object."""
    _copies: list[Any] = field(default_factory=list)

    def begin(self, stack: ExitStack, scene: Scene) -> Steps[None]:
        """Once the old bake is off. Only an error takes this back."""
        undo = stack.enter_context(ExitStack())

        def keep_changes(error: object, *_: object) -> None:
            if error is None:
                undo.pop_all()

        stack.push(keep_changes)
        self._copies = yield from retimed.play_copies(undo, scene, self.times)

    def key_locked(
        self, scene: Scene, builder: ShotBuilder, recording: Recording, keyed: KeysByNode
    ) -> None:
        """A locked bake is not written again. Its retimed copy takes the solver's poses, unless it
        is led."""
        pieces = shown_bodies(scene, builder).items() if builder.locked and builder.pieces else ()
        for obj, (body, *_) in pieces:
            if body in builder.pieces and obj in builder.locked:
                turns = matrices.without_flips(
                    recording.rotations[:, body], recording.rotations[0, body]
                )
                places = recording.positions[:, body] / builder.samples.metres
                keyed[Node(obj)] = TransformKeys(
                    Node(obj), {"location": places, "rotation_quaternion": turns}
                )
        keyed = {node: keys for node, keys in keyed.items() if node.obj not in builder.led_after}
        played = {obj: _retimed_curves(obj) for obj in {node.obj for node in keyed}}
        for node, keys in keyed.items():
            for name, values in keys.values.items() if keys.source is None else ():
                path, count = node.owner.path_from_id(name), values.shape[1]
                curves: list[Any] = [played[node.obj].get((path, index)) for index in range(count)]
                if None not in curves and len(values) > 1:
                    rows = np.arange(len(values)) if keys.times is None else keys.times
                    slopes = keys.slopes.get(name)
                    for curve in curves:
                        curve.keyframe_points.clear()
                    fill_curves(
                        curves,
                        self.times.frames.start + rows / self.times.steps,
                        values.T,
                        None if slopes is None else slopes.transpose(2, 0, 1) * self.times.steps,
                    )

    def end(self, scene: Scene) -> None:
        """Once the keys are written."""
        remove_markers(scene)  # So that only the artist's are moved.
        retimed.note_retime(scene, self.times, self._copies, self.events)
        for obj in baked_objects(scene):
            tumble_of(obj).stash.motion = self.motions.get(obj.name, "")


def _retimed_curves(obj: Object) -> actions.CurvesByAddress:
    is_copy = obj.animation_data and is_retimed_copy(obj.animation_data.action)
    return actions.active_curves(obj) if is_copy else {}

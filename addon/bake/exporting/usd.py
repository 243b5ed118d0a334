"""USD: Blender's exporter, with a hook that adds units, visibility and keys between frames."""

from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ....solver.algebra.arrays import Flags
from ...basics import matrices
from ...basics.units import metres_per_unit
from .between import Keys
from .content import Content
from .textures import has_usd_module
from .visibility import changes, shrink

_OBJECT_NAME = "userProperties:blender:object_name"
_INSTANT = 0.01
"""In frames."""


def write_usd(content: Content, path: Path) -> list[Keys]:
    scene, fast = content.scene, content.fast
    missed = list(fast)
    for obj, shown in content.shown.items():
        shrink(scene, obj, shown)

    def finish(stage: Any) -> None:
        stage.SetMetadata("metersPerUnit", metres_per_unit(scene))
        prims = {prim.GetAttribute(_OBJECT_NAME).Get(): prim for prim in stage.Traverse()}
        missed[:] = [
            keys
            for keys in fast
            if keys.name in prims and not _fill_in(scene, prims[keys.name], keys)
        ]
        for obj, shown in content.shown.items():
            if obj.name in prims:
                _hide(scene, prims[obj.name], shown)

    # Packing a USDZ leaves Blender in another folder.
    with _hooked(finish), chdir("."):
        bpy.ops.wm.usd_export(
            filepath=str(path),
            collection=content.collection.name,
            export_animation=True,
            # Quaternions, as the exporter's Euler angles jump by whole turns between frames.
            xform_op_mode="TOS",
            export_subdivision="TESSELLATE",
            convert_world_material=False,
        )
    return missed


@contextmanager
def _hooked(finish: Callable[[Any], None]) -> Iterator[None]:
    """Have the stage handed over before it is saved, where Blender has USD's Python module."""
    if not has_usd_module():
        yield
        return

    class Hook(bpy.types.USDHook):
        bl_idname = "tumble_export"
        bl_label = "Tumble"

        @staticmethod
        def on_export(context: Any) -> bool:
            finish(context.get_stage())
            return True

    bpy.utils.register_class(Hook)
    try:
        yield
    finally:
        bpy.utils.unregister_class(Hook)


def _hide(scene: Scene, prim: Any, shown: Flags) -> None:
    visibility, scale = map(prim.GetAttribute, ("visibility", "xformOp:scale"))
    for index in (0, *changes(shown)):
        frame = scene.frame_start + index
        visibility.Set("inherited" if shown[index] else "invisible", frame)
        if index:  # Or it would shrink in motion blur.
            scale.Set(scale.Get(frame - 1), frame - _INSTANT)


def _fill_in(scene: Scene, prim: Any, keys: Keys) -> bool:
    place, turn, scale = (
        prim.GetAttribute(f"xformOp:{name}") for name in ("translate", "orient", "scale")
    )
    if keys.node.bone or not (place and turn and scale):
        return False
    span, frames = range(scene.frame_start, scene.frame_end + 1), keys.frames()
    turns = [(each.real, *each.imaginary) for each in map(turn.Get, span)]
    places, scales = (np.array(list(map(each.Get, span)), float) for each in (place, scale))
    written = matrices.compose(matrices.from_quaternions(np.array(turns)) * scales[:, None], places)
    poses = keys.filled_in(written, frames, np.eye(4))
    if poses is None or not scales[0].all():
        return False
    filled = matrices.to_quaternions(poses[:, :3, :3] / scales[0])
    for attribute, values in (
        (place, poses[:, :3, 3]),
        (turn, matrices.without_flips(filled, filled[0])),
    ):
        kind = type(attribute.Get(span[0]))
        for frame, value in zip(frames.tolist(), values.tolist(), strict=True):
            attribute.Set(kind(*value), frame)
    return True

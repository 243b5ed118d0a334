"""USD: Blender's exporter, with a hook that adds the units and the keys between frames."""

from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...basics import matrices
from ...basics.units import metres_per_unit
from .between import Keys

_OBJECT_NAME = "userProperties:blender:object_name"


def write_usd(scene: Scene, path: Path, fast: list[Keys]) -> list[Keys]:
    missed = list(fast)

    def finish(stage: Any) -> None:
        stage.SetMetadata("metersPerUnit", metres_per_unit(scene))
        prims = {prim.GetAttribute(_OBJECT_NAME).Get(): prim for prim in stage.Traverse()}
        missed[:] = [
            keys
            for keys in fast
            if keys.node.obj.name in prims and not _fill_in(scene, prims[keys.node.obj.name], keys)
        ]

    # Packing a USDZ leaves Blender in another folder.
    with _hooked(finish), chdir("."):
        bpy.ops.wm.usd_export(
            filepath=str(path),
            export_animation=True,
            # Quaternions, as the exporter's Euler angles jump by whole turns between frames.
            xform_op_mode="TOS",
            convert_world_material=False,
        )
    return missed


@contextmanager
def _hooked(finish: Callable[[Any], None]) -> Iterator[None]:
    """Have the stage handed over before it is saved, where Blender has USD's Python module."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    if find_spec("pxr") is None:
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

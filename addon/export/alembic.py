"""Alembic, whose exporter can sample between frames by itself."""

from pathlib import Path

import bpy

from .preparation import ExportContent
from .subframe_keys import SubframeKeys, samples_per_frame


def write_alembic(content: ExportContent, path: Path) -> list[SubframeKeys]:
    scene, subframe_keys = content.scene, content.subframe_keys
    bpy.ops.wm.alembic_export(
        filepath=str(path),
        collection=content.collection.name,
        start=scene.frame_start,
        end=scene.frame_end,
        xsamples=samples_per_frame(subframe_keys),
        # The file has no bones, so their motion is in the skin's points.
        gsamples=samples_per_frame([keys for keys in subframe_keys if keys.node.bone]),
        face_sets=True,
        apply_subdiv=True,
        as_background_job=False,
    )
    return []

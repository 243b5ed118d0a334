"""Warn where a mesh will part from a collider that cannot change."""

from typing import Any

import numpy as np

from .draft import Draft
from .nodes import Node, scales_itself

_GUIDES = {
    **dict.fromkeys(("BOOLEAN", "CAST", "CURVE", "HOOK", "LATTICE", "SCREW"), "object"),
    "ARRAY": "offset_object",
    "DISPLACE": "texture_coords_object",
    "MIRROR": "mirror_object",
    "SHRINKWRAP": "target",
    "SIMPLE_DEFORM": "origin",
}
"""By modifier: the object whose place shapes the mesh."""


def check_rigid(draft: Draft, node: Node, reason: str, *, growing: bool = False) -> None:
    """One that is `growing` may start from nothing."""
    if not growing or not np.linalg.det(draft.samples.stretches(node)).any():
        draft.check_scale(node)
    if node.obj in draft.samples.shapes:
        draft.warnings.append(
            f"{node.label} deforms, but {reason}, so its collider keeps the shape of the first "
            "frame. Only a passive body whose shape is Auto or Mesh follows its mesh"
        )


def check_simulated(draft: Draft, node: Node, host: Node) -> None:
    """Of an active body, or of a collider that a simulated `host` carries."""
    check_rigid(draft, node, "is simulated" if node == host else f"is carried by {host.label}")
    if node != host and scales_itself(node.obj) and draft.samples.changes_scale(node):
        draft.warnings.append(
            f"{node.label} changes scale, but its collider keeps the size of the first frame"
        )
    modifiers: Any = node.obj.modifiers
    for modifier in (each for each in modifiers if each.show_viewport and each.type in _GUIDES):
        guide = getattr(modifier, _GUIDES[modifier.type])
        if guide is not None and draft.host(Node(guide)) is None:
            draft.warnings.append(
                f'{node.label} will change shape as it moves, since its modifier "{modifier.name}" '
                f'uses an object that stays behind. Apply it, or parent "{guide.name}" to '
                f"{node.label}"
            )

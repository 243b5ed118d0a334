"""Checks on objects that do not depend on their shape or joint."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ..basics.actions import animated_paths
from ..basics.errors import SceneError
from ..properties.access import is_linked, is_ragdoll, ragdoll_bones, tumble_of
from .draft import Draft
from .nodes import Node


def check_keyable(obj: Object) -> None:
    """Refuse an object on which keys could not be written, or would not play."""
    if is_linked(obj):
        raise SceneError(
            f'"{obj.name}" is linked from another file and cannot take keys. '
            "Make it local, or make an editable library override"
        )
    animation = obj.animation_data
    if animation is None:
        return
    if animation.use_tweak_mode:
        raise SceneError(f'"{obj.name}" has an NLA strip in Tweak Mode. Leave Tweak Mode')
    if any(track.is_solo for track in animation.nla_tracks):
        raise SceneError(f'A solo NLA track of "{obj.name}" would hide the bake. Turn Solo off')


def check_numbers(obj: Object) -> None:
    """Blender lets a script or a driver put NaN in a property."""
    nodes = [Node(obj)]
    if is_ragdoll(obj):
        nodes += [Node(obj, bone.name) for bone in ragdoll_bones(obj)]
    for node in nodes:
        own = tumble_of(node.owner)
        rigs = [own] if node.bone else [own.ragdoll, own.vehicle, own.wheel]
        for group in (own.body, own.collider, own.joint, *rigs):
            for name in group.keys():  # noqa: SIM118
                kind = group.bl_rna.properties.get(name)
                if kind and kind.type == "FLOAT" and np.isnan(getattr(group, name)).any():
                    raise SceneError(f"{kind.name} of {node.label} is not a number. Reset it")


def warn_of_deforming(draft: Draft, obj: Object) -> None:
    """Of a collider that shape keys or an animated rig bend, such as a walking character's."""
    shape_keys = getattr(obj.data, "shape_keys", None)
    modifiers: Any = obj.modifiers
    rigs = [item.object for item in modifiers if item.type == "ARMATURE" and item.show_viewport]
    posed = any(path.startswith("pose.") for rig in rigs if rig for path in animated_paths(rig))
    if posed or (shape_keys is not None and animated_paths(shape_keys)):
        draft.warnings.append(
            f'"{obj.name}" deforms, but its collider keeps the shape of the first frame. '
            "For a collider that follows a bone, parent a passive object to the bone"
        )


def warn_of_feedback(draft: Draft, objects: list[Object]) -> None:
    """The solver never calls back into Blender, so only parenting can follow its result."""
    simulated = set(draft.simulated)
    ragdolls = {node.obj for node in simulated if node.bone}
    for obj in objects:
        node = Node(obj)
        if node in simulated:
            if obj.rigid_body is not None:
                draft.warnings.append(
                    f"{node.label} is also in Blender's own rigid body simulation, which hides "
                    "the bake. Remove its Rigid Body"
                )
            if draft.shot.bodies[draft.indices[node]].motion is None:
                continue
        # A rig's own constraints and drivers are part of what carries the object.
        sources = [
            source
            for above in node.lineage()
            for source in _sources(above)
            if source.obj != above.obj
        ]
        if node in simulated and node.parent is not None:
            sources.append(node.parent)
        for source in sources:
            if source.obj != obj and (source.obj in ragdolls or draft.host(source)):
                draft.warnings.append(
                    f'{node.label} follows "{source.obj.name}", which is simulated, but the '
                    "simulation sees it as if that had not moved. Use a joint instead"
                )
                break


def _sources(node: Node) -> Iterator[Node]:
    """The objects that a node's constraints, drivers and armature modifiers read."""
    owner: Any = node.owner
    targets = [
        getattr(item, "target", None)
        for constraint in owner.constraints
        if constraint.enabled
        for item in getattr(constraint, "targets", [constraint])
    ]
    if not node.bone:
        targets += [item.object for item in owner.modifiers if item.type == "ARMATURE"]
        for curve in owner.animation_data.drivers if owner.animation_data else ():
            targets += [item.id for source in curve.driver.variables for item in source.targets]
    return (Node(target) for target in targets if isinstance(target, Object))

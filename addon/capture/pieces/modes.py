"""Which objects are to be split into pieces."""

from collections.abc import Iterable

from bpy.types import Object, Scene

from ...authoring.bodies import piece_mode
from ...blender.dependencies import Dependencies
from ...blender.errors import ProblemLog, SceneError
from ...blender.hierarchy import lineage
from ...blender.instances import instances_children, is_emitter
from ...properties import access
from ...properties.access import tumble_of
from ..nodes import scales_itself


def may_split(obj: Object) -> bool:
    return access.is_body(obj) and piece_mode(obj) != "WHOLE"


def template_children(obj: Object) -> list[Object]:
    """Those that are seen only as its pieces, on its vertices or faces."""
    return list(obj.children_recursive) if instances_children(obj) and may_split(obj) else []


def objects_to_split(scene: Scene, objects: Iterable[Object], problems: ProblemLog) -> list[Object]:
    """Auto leaves whole whatever has to be one body. With another setting that is an error."""
    if not (chosen := list(filter(may_split, objects))):
        return []
    reasons, by_piece, dependencies = dict[Object, str](), set[Object](), Dependencies()
    for obj in scene.objects:
        if access.is_joint(obj):
            joint = tumble_of(obj).joint
            for side, bone in ((joint.a, joint.bone_a), (joint.b, joint.bone_b)):
                if side and access.held_piece(side, bone):
                    by_piece.add(side)
                elif side and access.is_active(side):
                    reasons[side] = f'"{obj.name}" holds it, and not one of its baked pieces'
        elif access.is_compound_child(obj):
            reasons[next(filter(access.is_body, lineage(obj)), obj)] = "it has parts"
    found = []
    for obj in chosen:
        is_scenery = not access.is_active(obj)
        if access.is_vehicle(obj) or access.is_wheel(obj):
            reasons[obj] = "it belongs to a vehicle"
        elif is_scenery and any(map(access.is_simulated, lineage(obj))):
            reasons[obj] = "a simulated body carries it"
        if obj in reasons and (tumble_of(obj).body.pieces != "AUTO" or obj in by_piece):
            text = f'"{obj.name}" cannot be in pieces, as {reasons[obj]}. Set its Pieces to Whole'
            problems.add_error(SceneError(text, obj))
        elif obj not in reasons and not (is_scenery and _is_deforming_mesh(obj, dependencies)):
            found.append(obj)
    return found


def _is_deforming_mesh(obj: Object, dependencies: Dependencies) -> bool:
    """Such scenery collides as all that it shows, in the shape that it has on each frame."""
    is_mesh = tumble_of(obj).collider.shape in ("AUTO", "MESH", "CONCAVE") and not is_emitter(obj)
    return is_mesh and (any(map(scales_itself, lineage(obj))) or dependencies.may_deform(obj))

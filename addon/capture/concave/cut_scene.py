"""Cut concave bodies before a bake needs them."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

from bpy.types import Object, Scene

from ...blender.geometry import GeometryReader
from ...blender.object_types import has_geometry
from ...blender.scene_settings import plane_of
from ...properties.access import has_collider, is_simulated, tumble_of
from ..evaluation import evaluate_scene
from ..nodes import Node
from ..problems import check_scene_size, check_triangles
from .pieces import can_be_cut, cut_request, with_progress


class CutProgress(NamedTuple):
    name: str
    """Of the object that is being cut."""
    done: int
    total: int


def is_concave(obj: Object) -> bool:
    return has_collider(obj) and has_geometry(obj) and tumble_of(obj).collider.shape == "CONCAVE"


def needs_pieces(obj: Object) -> bool:
    """Whether it is concave and moves with the simulation. Scenery collides as its mesh."""
    return is_concave(obj) and any(is_simulated(node.obj) for node in Node(obj).lineage())


def cut_steps(
    scene: Scene, objects: Iterable[Object] | None = None
) -> Generator[CutProgress, None, dict[str, int]]:
    """`cut_concave`, yielding while it waits. Stopping early keeps what is finished."""
    chosen = [obj for obj in (scene.objects if objects is None else objects) if needs_pieces(obj)]
    if not chosen or plane_of(scene):  # An outline is split as it is read.
        return {}
    check_scene_size(scene)
    with evaluate_scene(scene, chosen) as depsgraph:
        check_triangles(chosen, depsgraph)
        reader = GeometryReader(depsgraph)
        meshes = {obj: reader.read(obj) for obj in chosen}
    counts = dict.fromkeys((obj.name for obj in chosen), 1)
    for done, (obj, geometry) in enumerate(meshes.items()):
        if not can_be_cut(geometry):
            continue
        steps = cut_request(obj, geometry).steps(obj)
        try:
            while True:
                next(steps)
                yield CutProgress(obj.name, done, len(meshes))
        except StopIteration as end:
            counts[obj.name] = max(len(end.value), 1)
        finally:
            steps.close()
    return counts


def cut_concave(scene: Scene, objects: Iterable[Object] | None = None) -> dict[str, int]:
    """Cut the scene's concave bodies, or only `objects`, and return each one's count by name.

    A bake does this itself. Pieces that are up to date are kept.
    """
    return with_progress(cut_steps(scene, objects))

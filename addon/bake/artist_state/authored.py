"""Show the scene without its bake: for a while, to replace the bake, or for good."""

from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bpy.types import ID, Object, PropertyGroup, Scene

from ...blender.dependencies import hide_unrelated
from ...blender.evaluation import view_layer_of, without_preview
from ...blender.modes import check_not_tweaking
from ...blender.time_slicing import Steps, run_to_end
from ...capture.inputs import scene_inputs
from ...properties.access import pose_bones, tumble_of
from . import retimed, snapshots
from .edits import Edits, read_edits
from .moves import show_moves
from .ownership import baked_objects
from .restore import Restorer
from .stash import discard_stashes


@contextmanager
def authored_state(
    scene: Scene, keep: Container[Object] = (), *, for_good: bool = False, clearing: bool = False
) -> Iterator[Restorer]:
    with ExitStack() as stack:
        yield run_to_end(show_authored(stack, scene, keep, for_good=for_good, clearing=clearing))


def show_authored(
    stack: ExitStack,
    scene: Scene,
    keep: Container[Object],
    *,
    for_good: bool = False,
    clearing: bool = False,
) -> Steps[Restorer]:
    """Show the scene without its bake, and at its own speed.

    The bake returns when the stack closes, or `for_good` only after an error. Objects in `keep` go
    on showing theirs.
    """
    objects = baked_objects(scene, keep)
    for obj in objects:
        check_not_tweaking(obj)
    stack.enter_context(without_preview())
    if objects:
        view_layer_of(scene).update()  # A script's last edit may be one to follow.
    stack.enter_context(snapshots.ignoring_edits())
    if objects:
        stack.enter_context(hide_unrelated(scene, [*objects, *scene_inputs(scene)]))
    undo = stack.enter_context(ExitStack())
    restorer = Restorer(scene, undo, for_good=for_good, clearing=clearing)
    retimed.play_sources(undo, scene, restorer)  # A bake may be among them.
    found = yield from read_edits.steps(scene, objects)
    if objects:
        undo.callback(show_moves, scene, [move for each in found for move in each.shown])

    def keep_changes(error: object, *_: object) -> None:
        if for_good and error is None:
            restorer.backup.save()
            undo.pop_all()

    stack.push(keep_changes)
    yield
    restorer.restore(found)
    retimed.play_sources(undo, scene, restorer)
    retimed.restore_scene(undo, scene)
    yield
    return restorer


def replace_bake(
    stack: ExitStack, scene: Scene, keep: Container[Object], *, for_good: bool = True
) -> Steps[Restorer]:
    """Until the stack closes, only the objects in `keep` hold a bake, and the rest may be given
    one. After an error, or if it is not `for_good`, they then have their old one again. Its actions
    are left in the file either way.
    """
    restorer = yield from show_authored(stack, scene, keep, for_good=for_good)
    old = baked_objects(scene, keep)
    owners: list[Any] = [owner for obj in old for owner in (obj, *pose_bones(obj))]
    stashes = []
    for owner in owners:
        stashes.append(_read_group(tumble_of(owner).stash))
        yield

    def roll_back(error: object, *_: object) -> None:
        if error is not None or not for_good:
            new = baked_objects(scene, keep)  # However far the writing has come.
            Restorer(scene, ExitStack(), for_good=True, clearing=True).restore([*map(Edits, new)])
            discard_stashes(new)
            for owner, values in zip(owners, stashes, strict=True):
                _write_group(tumble_of(owner).stash, values)

    discard_stashes(old)
    stack.push(roll_back)
    return restorer


def _read_group(group: Any) -> dict[str, Any]:
    """Of the properties that have been set."""
    found: dict[str, Any] = {}
    for name in group.keys():  # noqa: SIM118
        value: Any = getattr(group, name, None)
        if isinstance(value, PropertyGroup):
            found[name] = _read_group(value)
        elif isinstance(value, ID | str | int | float):
            found[name] = value
        elif hasattr(value, "add"):
            found[name] = [_read_group(item) for item in value]
        elif value is not None:
            found[name] = tuple(value)
    return found


def _write_group(group: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(value, dict):
            _write_group(getattr(group, name), value)
        elif isinstance(value, list):
            for item in value:
                _write_group(getattr(group, name).add(), item)
        else:
            setattr(group, name, value)

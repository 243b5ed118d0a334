"""A change to an animated value lasts only until the frame is set, as reading a scene does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy

from ...blender import actions

_ANIMATED = """objects scenes meshes curves lattices metaballs armatures shape_keys cameras lights
materials worlds textures node_groups particles speakers"""


@contextmanager
def keeping_unkeyed() -> Iterator[None]:
    """So that the artist can pose something, wait, and still key it."""
    held = [(owner, name, _value(owner, name)) for owner, name in _keyed_settings()]
    try:
        yield
    finally:
        for owner, name, value in held:
            if _value(owner, name) != value:
                if name.startswith("["):
                    owner[bpy.utils.unescape_identifier(name[2:-2])] = value
                    owner.id_data.update_tag()
                else:
                    setattr(owner, name, value)


def _keyed_settings() -> Iterator[tuple[Any, str]]:
    blocks = [block for kind in _ANIMATED.split() for block in getattr(bpy.data, kind)]
    trees = [getattr(block, "node_tree", None) for block in blocks]
    for block in (each for each in (*blocks, *trees) if each and each.animation_data):
        for path in {curve.data_path for curve in actions.all_played_fcurves(block)}:
            is_custom = path.endswith('"]')
            above, _, name = path.rpartition('["' if is_custom else ".")
            with suppress(ValueError):  # A curve may lead nowhere.
                block.path_resolve(path)
                yield block.path_resolve(above) if above else block, '["' * is_custom + name


def _value(owner: Any, name: str) -> Any:
    value = owner.path_resolve(name)
    return value if isinstance(value, str | int | float | set) else tuple(value)

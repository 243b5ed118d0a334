"""The second names under which panels show and key a bone's keyable settings.

Blender cannot make a data path to a group on a pose bone, so a field such as `tumble.follow` can
be neither keyed nor driven by hand. `tumble_follow`, on the bone itself, can.
"""

import re
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

from bpy.types import PoseBone

from ..blender.temporary_changes import add_property
from .access import tumble_of
from .bodies import AppliedForces
from .ragdolls import AnimationFollowing, PinWeight

_SOURCES = {
    "": AnimationFollowing.__annotations__ | PinWeight.__annotations__,
    "body": AppliedForces.__annotations__,
}
_ALIASED = re.compile(r"\]\.tumble\.(?:body\.)?(follow|strength|pin|force|torque|impulse)$")


@lru_cache(8192)
def alias_path(path: str) -> str:
    """The other data path under which a setting may be keyed, or the same if it has none."""
    return _ALIASED.sub(r"].tumble_\1", path)


def _alias(section: str, name: str, declared: Any) -> Any:
    def group(bone: Any) -> Any:
        return getattr(tumble_of(bone), section) if section else tumble_of(bone)

    return declared.function(
        **{key: value for key, value in declared.keywords.items() if key != "attr"},
        get=lambda bone: getattr(group(bone), name),
        set=lambda bone, value: setattr(group(bone), name, value),
    )


def register(stack: ExitStack) -> None:
    for section, declarations in _SOURCES.items():
        for name, declared in declarations.items():
            add_property(stack, PoseBone, f"tumble_{name}", _alias(section, name, declared))

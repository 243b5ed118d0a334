"""Keep Tumble's settings on library overrides.

Blender 5 makes a nested group only when it is written to. If the override alone has one, the whole
group is recorded as changed, and that cannot be loaded. So the linked object needs its groups too.
"""

from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import PropertyGroup

from .access import pose_bones, tumble_of


def _make_groups(group: Any) -> None:
    group.name = "made"  # Any write will do.
    group.property_unset("name")
    for item in group.bl_rna.properties:
        if item.type == "POINTER" and item.is_runtime:
            inner = getattr(group, item.identifier)
            if isinstance(inner, PropertyGroup):
                _make_groups(inner)


@persistent
def before_save(*_: object) -> None:
    for obj in bpy.data.objects:
        override: Any = obj.override_library
        if override is None or override.reference is None or obj.library is not None:
            continue
        for user in (obj, override.reference):
            for settings in (tumble_of(user), *map(tumble_of, pose_bones(user))):
                _make_groups(settings)
        # Undo steps may have recorded whole groups already.
        for rule in list(override.properties):
            if "tumble" in rule.rna_path and _is_group(obj, rule.rna_path):
                override.properties.remove(rule)
        override.operations_update()


def _is_group(obj: Any, path: str) -> bool:
    try:
        value = obj.path_resolve(path)
    except ValueError:
        return False
    return type(value).__module__.startswith(__package__ or __name__)

"""Keep Tumble's settings on library overrides.

Blender makes a nested group when it is first written. If only the override has one, Blender 5 records
the whole group as changed and cannot load that, so the linked object must have its groups too.
"""

from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import PropertyGroup

from .access import pose_bones, tumble_of


def _make_groups(group: Any) -> None:
    group.name = "made"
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

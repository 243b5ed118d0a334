"""Tumble as a Blender extension.

The add-on is imported on demand, so that tools which walk the checkout need no bpy.
"""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()

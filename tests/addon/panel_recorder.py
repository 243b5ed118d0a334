"""Blender draws nothing without a window, so a layout records what panels show."""

from copy import copy
from inspect import getattr_static

import bpy

from tumble.addon import ui


class Layout:
    """Fails on a property or an operator that does not exist, where Blender would only print."""

    use_property_split = use_property_decorate = False

    def __init__(self):
        self.shown, self.alarms, self.texts, self.alert = [], [], [], False

    def row(self, **_):
        inner = copy(self)  # It shares the lists.
        inner.alert = False
        return inner

    box = column = split = row

    def prop(self, owner, name, *_, **__):
        owner.path_resolve(name)
        self.shown.append(name)
        self.alarms += [name] * self.alert

    prop_search = prop

    def operator(self, name, *_, text="", **__):
        self.texts.append(text)
        self.shown.append(name)
        return bpy.context.window_manager.operator_properties_last(name)

    operator_menu_enum = operator

    def label(self, text="", **_):
        self.texts.append(text)

    def separator(self, *_, **__):
        pass

    prop_decorator = template_list = menu = separator


class _Instance:
    """Stands in for a panel, which only Blender can make."""

    def __init__(self, panel, layout):
        self._panel, self.layout = panel, layout

    def __getattr__(self, name):
        found = getattr_static(self._panel, name)
        return found.__get__(self, self._panel) if hasattr(found, "__get__") else found


def draw_panels(*names):
    """Draw those that poll, each with all its sub-panels, and return the layout."""
    layout, drawn = Layout(), set()
    for panel in ui.CLASSES:
        is_wanted = panel.__name__ in names or getattr(panel, "bl_parent_id", None) in drawn
        if is_wanted and (not hasattr(panel, "poll") or panel.poll(bpy.context)):
            drawn.add(panel.__name__)
            panel.draw(_Instance(panel, layout), bpy.context)
    return layout

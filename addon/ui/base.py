"""Base classes of the panels, common rows and wrapped text."""

from collections.abc import Iterable
from typing import Any, ClassVar

from bpy.types import Object, Panel

from ..properties.access import tumble_of
from ..properties.baked_values import path_of
from .text_fitting import ICON_WIDTH, fit_test, wrap_text

_LABEL_SHARE = 0.4
"""Of a split row, as Blender has it."""
_LABEL_PADDING, _BOX_PADDING = 6, 24
"""In pixels: beside a field's label, and for a checkbox."""


class TumblePanel(Panel):
    layout: Any

    def split_layout(self, *, decorate: bool = True) -> Any:
        self.layout.use_property_split, self.layout.use_property_decorate = True, decorate
        return self.layout


class SidebarPanel(TumblePanel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Tumble"


class PropertiesPanel(TumblePanel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"


class InSceneTab(PropertiesPanel):
    bl_context = "scene"
    bl_parent_id = "TUMBLE_PT_world"


class BakeSection(SidebarPanel):
    """Under Bake in the sidebar. The Scene tab gets a copy."""

    bl_parent_id = "TUMBLE_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}


class ExportSection(BakeSection):
    bl_parent_id = "TUMBLE_PT_export"


class ToolSection(BakeSection):
    bl_parent_id = "TUMBLE_PT_tools"


class ObjectPanel(PropertiesPanel):
    """In the Physics tab, for one group of `obj.tumble`."""

    group = ""
    is_shown: ClassVar[Any] = staticmethod(lambda obj: True)
    """Asked of the owner."""
    rows: tuple[str, ...] = ()
    """The settings of a panel that only lists them."""

    @staticmethod
    def owner_of(obj: Object) -> Object | None:
        """Whose settings are shown while it is the active object."""
        return obj

    @classmethod
    def poll(cls, context: Any) -> bool:
        owner = context.object and cls.owner_of(context.object)
        return owner is not None and cls.is_shown(owner)

    def settings(self, context: Any) -> Any:
        owner: Any = self.owner_of(context.object)
        return getattr(tumble_of(owner), self.group)

    def draw(self, context: Any) -> None:
        self.draw_settings(self.split_layout(), self.settings(context), context)

    def draw_settings(self, layout: Any, settings: Any, context: Any, /) -> None:
        draw_props(layout, settings, *self.rows)


def label_of(group: Any, name: str) -> str:
    return group.bl_rna.properties[name].name


def fitted_label(layout: Any, text: str, suffix: str = "") -> str:
    """What to show beside a field. A label that is too long for that gets a line of its own."""
    fits = fit_test(ICON_WIDTH * layout.use_property_decorate, _LABEL_SHARE, _LABEL_PADDING)
    if fits(text + suffix) or not layout.use_property_split:
        return text
    layout.label(text=text)
    return " "


def draw_prop(layout: Any, group: Any, name: str, text: str = "", **looks: Any) -> None:
    """As `layout.prop`, but its label is never cut."""
    setting = group.bl_rna.properties.get(name)
    text, column = text or setting.name, layout.column(align=True)
    if setting and setting.type == "BOOLEAN" and not setting.is_array:
        fits = fit_test(ICON_WIDTH * layout.use_property_decorate, 1 - _LABEL_SHARE, _BOX_PADDING)
        column.use_property_split = layout.use_property_split and fits(text)
    else:
        has_axes = getattr(setting, "is_array", False) and "index" not in looks
        text = fitted_label(column, text, " X" * (has_axes and "COLOR" not in setting.subtype))
    column.prop(group, name, text=text, **looks)


def draw_props(layout: Any, group: Any, *names: str) -> None:
    for name in names:
        draw_prop(layout, group, name)


def draw_switched(layout: Any, group: Any, name: str, *names: str) -> None:
    """A `use_` box, and under it while that is on the setting, or else these others."""
    draw_prop(layout, group, f"use_{name}")
    if getattr(group, f"use_{name}"):
        draw_props(layout.column(align=True) if names else layout, group, *names or [name])


def named_row(layout: Any, name: str) -> Any:
    """For what is no property, but must line up with those round it."""
    row = layout.row(align=True)
    split = row.split(factor=_LABEL_SHARE, align=True)
    if layout.use_property_decorate:
        row.label(icon="BLANK1")
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=name)
    return split.row(align=True)


def draw_optional(
    layout: Any, group: Any, name: str, text: str = "", alias: tuple[Any, str] | None = None
) -> None:
    """A setting, or its alias, and on the same row the `use_` box that switches it on."""
    shown = alias or (group, name)
    row = layout.row(align=True, heading=fitted_label(layout, text or label_of(group, name)))
    row.use_property_decorate = False
    row.prop(group, f"use_{name}", text="")
    value = row.row(align=True)
    value.active = getattr(group, f"use_{name}")
    value.prop(*shown, text="")
    row.prop_decorator(*shown)


def draw_axes(layout: Any, group: Any, name: str, axes: Iterable[int] = range(3)) -> None:
    row = layout.row(align=True, heading=fitted_label(layout, label_of(group, name)))
    for index in axes:
        row.prop(group, name, index=index, text="XYZ"[index], toggle=True)


def draw_layers(layout: Any, group: Any) -> None:
    layout.use_property_split = False
    draw_props(layout, group, "layers", "mask")


def draw_note(layout: Any, text: str, icon: str) -> None:
    column = layout.column(align=True)
    for place, line in enumerate(wrap_text(text, indent=ICON_WIDTH)):
        column.label(text=line, icon="BLANK1" if place else icon, translate=False)


def draw_baked_values(layout: Any, obj: Any, names: Iterable[str]) -> None:
    layout.use_property_decorate = False
    for name in names:
        if name in obj:
            text = name.removeprefix("tumble_").replace("_", " ").title()
            draw_prop(layout, obj, path_of(name), text)
    draw_note(layout, "Right-click one to Copy as New Driver", "DRIVER")

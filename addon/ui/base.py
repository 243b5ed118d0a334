"""Base classes of the panels, common rows and wrapped text."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

import blf
import bpy
from bpy.types import Object, Panel

from ..properties.access import tumble_of
from ..properties.baked_values import path_of

_MARGINS = {"UI": 66, "WINDOW": 52}
"""The pixels of each kind of region that a line in a box cannot use."""
_ICON_WIDTH = 20
_LABEL_SHARE = 0.4
"""Of a split row, as Blender has it."""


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


def draw_props(layout: Any, group: Any, *names: str) -> None:
    for name in names:
        layout.prop(group, name)


def draw_switched(layout: Any, group: Any, name: str, *names: str) -> None:
    """A `use_` box, and under it while that is on the setting, or else these others."""
    layout.prop(group, f"use_{name}")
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
    row = layout.row(align=True, heading=text or label_of(group, name))
    row.use_property_decorate = False
    row.prop(group, f"use_{name}", text="")
    value = row.row(align=True)
    value.active = getattr(group, f"use_{name}")
    value.prop(*shown, text="")
    row.prop_decorator(*shown)


def draw_axes(layout: Any, group: Any, name: str, axes: Iterable[int] = range(3)) -> None:
    row = layout.row(align=True, heading=label_of(group, name))
    for index in axes:
        row.prop(group, name, index=index, text="XYZ"[index], toggle=True)


def draw_layers(layout: Any, group: Any) -> None:
    layout.use_property_split = False
    draw_props(layout, group, "layers", "mask")


def wrap_text(text: str, fits: Callable[[str], bool] | None = None) -> Iterator[str]:
    """Lines that each fit, as Blender's labels do not wrap. A word that is too long is cut."""
    fits = fits or _fit_test()
    while text:
        end = next((end for end in range(2, len(text) + 1) if not fits(text[:end])), None)
        if end is None:
            yield text
            return
        space = text.rfind(" ", 1, end)
        cut = space if space > 0 else end - 1
        yield text[:cut]
        text = text[cut:].lstrip()


def draw_note(layout: Any, text: str, icon: str) -> None:
    column = layout.column(align=True)
    for place, line in enumerate(wrap_text(text, _fit_test(_ICON_WIDTH))):
        column.label(text=line, icon="BLANK1" if place else icon, translate=False)


def draw_baked_values(layout: Any, obj: Any, names: Iterable[str]) -> None:
    layout.use_property_decorate = False
    for name in names:
        if name in obj:
            text = name.removeprefix("tumble_").replace("_", " ").title()
            layout.prop(obj, path_of(name), text=text)
    draw_note(layout, "Right-click one to Copy as New Driver", "DRIVER")


def _fit_test(indent: int = 0) -> Callable[[str], bool]:
    """Tells whether a line fits the region that is being drawn."""
    context: Any = bpy.context
    region, preferences = context.region, context.preferences
    if region is None:
        return lambda line: True
    scale = preferences.system.ui_scale or 1.0
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))  # Zoomed.
    room = right - left - (_MARGINS.get(region.type, 0) + indent) * scale
    blf.size(0, preferences.ui_styles[0].widget.points * scale)
    measure: Any = blf.dimensions
    return lambda line: measure(0, line)[0] <= room
